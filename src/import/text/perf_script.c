// SPDX-License-Identifier: GPL-2.0-or-later
/* The lines of perf script: "NAME [PID/]TID [CPU] TIME: PERIOD EVENT: ...", and frames below. */
#include "import/text/private.h"

#define LONGEST_COMM 64
#define LONGEST_EVENT_NAME 256
#define MOST_NOTES 3
#define LOWEST_CODE 0x100
#define PLACES 6
#define ADDRESS_WIDTH 16
#define MODIFIERS "ukhIGHpPSDWebRX"
#define FIRST_KERNEL_ADDRESS (UINT64_C(0xff) << 56)

typedef struct {
	TextPrefix prefix;
	uint64_t period; /* or 0 */
	RsStringView event;
	const char *rest;
	bool is_simpleperfs; /* a tab follows the task's name */
} Sample;

/* perf prints -1 for a task that is exiting. */
static const char *scan_id(const char *at, int32_t *id)
{
	*id = RS_NO_TID;
	return rs_scan_text(at, "-1") ? at + 2 : rs_scan_tid(at, id);
}

static const char *scan_place(const char *at, TextPrefix *prefix)
{
	const char *rest;

	prefix->pid = RS_NO_PID;
	prefix->cpu = TEXT_NO_CPU;
	at = scan_id(at, &prefix->tid);
	if (at && *at == '/') {
		prefix->pid = prefix->tid;
		at = scan_id(at + 1, &prefix->tid);
	}
	at = at && rs_is_blank(*at) ? rs_scan_blanks(at) : NULL;
	if (at && *at == '[') {
		rest = rs_scan_text(at, "[-01");
		at = rs_scan_blanks(
			rs_scan_text(rest ? rest : rs_scan_decimal(at + 1, &prefix->cpu), "]"));
	}
	/* The field `misc`. */
	return at && *at && strchr("KUHGg", *at) && rs_is_blank(at[1]) ? rs_scan_blanks(at + 1) :
									 at;
}

/* perf prints six places or nine, which tells its times from those of day and from versions. */
static const char *scan_stamp(const char *at, int64_t *time)
{
	const char *end = rs_scan_time(at, RS_IN_SECONDS, time);

	/* The totals of --off-cpu have made-up times from ~0 << 32 on, which are ignored. */
	if (!end && rs_scan_text(at, "184467440"))
		end = at + strspn(at, G_CSET_DIGITS ".");
	return end && end - at > PLACES && memchr(at, '.', (size_t)(end - at - PLACES)) ?
		       rs_scan_text(end, ":") :
		       NULL;
}

/* Early versions of simpleperf's report_sample.py do not pad the microseconds with zeros. */
static const char *scan_unpadded_stamp(const char *at, int64_t *time)
{
	uint64_t seconds = 0, us = 0;

	at = rs_scan_decimal(rs_scan_text(rs_scan_decimal(at, &seconds), "."), &us);
	if (!rs_scan_text(at, ":\t\t") || seconds >= RS_MAX_TIME / RS_NS_PER_SECOND ||
	    us >= G_USEC_PER_SEC)
		return NULL;
	*time = (int64_t)seconds * RS_NS_PER_SECOND + (int64_t)us * 1000;
	return at + 1;
}

static bool read_after_name(const char *at, Sample *sample)
{
	const char *rest, *end;

	at = scan_place(at, &sample->prefix);
	if (!at)
		return false;
	rest = scan_stamp(at, &sample->prefix.time);
	rest = rest ? rest : scan_unpadded_stamp(at, &sample->prefix.time);
	sample->prefix.clock = rest ? TEXT_SECONDS : TEXT_NO_TIME;
	at = rest ? rs_scan_blanks(rest) : at;
	sample->rest = at;
	rest = rs_scan_decimal(at, &sample->period);
	if (rest && (rs_is_blank(*rest) || !*rest))
		at = rs_scan_blanks(rest);
	else
		sample->period = 0;
	end = at + strcspn(at, " \t");
	if ((g_ascii_isalpha(*at) || rs_scan_text(at, "9p:")) && end - at <= LONGEST_EVENT_NAME &&
	    (end[-1] == ':' || rs_scan_text(at, "PERF_RECORD_"))) {
		sample->event = rs_span(at, end - (end[-1] == ':'));
		sample->rest = rs_scan_blanks(end);
		return true;
	}
	/* With no event's name, a number that only a name follows is an address. */
	sample->event = (RsStringView){ 0 };
	if (*at && !(rs_scan_hex(at, &(uint64_t){ 0 }) == end && *end))
		sample->period = 0;
	else
		sample->rest = at;
	return sample->prefix.clock;
}

/* A name can hold blanks and numbers, so each word is tried as the tid. */
static bool read_prefix(const char *line, Sample *sample)
{
	const char *start = rs_scan_blanks(line), *end = start;

	for (const char *at = start; *at && end - start <= LONGEST_COMM; at = rs_scan_blanks(end)) {
		if (read_after_name(at, sample)) {
			/* ":123" stands for a name that perf does not know. */
			sample->prefix.comm = rs_span(start, *start == ':' ? start : end);
			sample->is_simpleperfs = *end == '\t';
			return true;
		}
		end = rs_scan_token(at);
	}
	return false;
}

bool rs_text_scan_perf_prefix(const char *line, TextPrefix *prefix)
{
	Sample sample = { .prefix = TEXT_NO_PREFIX };
	bool is_found = read_prefix(line, &sample);

	*prefix = sample.prefix;
	return is_found;
}

/* The last bracketed part, which can hold brackets itself: "(/tmp/a.out (deleted))". */
static RsStringView cut_module(RsStringView *rest)
{
	const char *end = rest->start + rest->length, *at = end;

	for (int depth = 0; at > rest->start && end[-1] == ')';) {
		at--;
		depth += (*at == ')') - (*at == '(');
		if (depth)
			continue;
		if (at > rest->start && at[-1] != ' ')
			break;
		*rest = rs_span(rest->start, MAX(at - 1, rest->start));
		return rs_span(at + 1, end - 1);
	}
	return (RsStringView){ end, 0 };
}

static RsStringView name_module(RsStringView path, uint64_t address, bool *in_kernel)
{
	const char *slash, *suffix;

	path.length -= rs_string_view_ends_with(path, " (deleted)") ? strlen(" (deleted)") : 0;
	slash = memrchr(path.start, '/', path.length);
	path = slash ? rs_span(slash + 1, path.start + path.length) : path;
	suffix = memmem(path.start, path.length, ".ko", 3);
	*in_kernel = true;
	if (rs_scan_text(path.start, "[kernel.") || rs_scan_text(path.start, "vmlinux"))
		return rs_string_view_of(RS_KERNEL_MODULE);
	if (suffix && strchr(".)", suffix[3]))
		return rs_span(path.start, suffix);
	*in_kernel = address >= FIRST_KERNEL_ADDRESS;
	if (!path.length || rs_string_view_is(path, "[unknown]") ||
	    rs_string_view_is(path, "inlined"))
		return rs_string_view_of(*in_kernel ? RS_KERNEL_MODULE : "");
	return *in_kernel && path.length > 2 && *path.start == '[' ?
		       (RsStringView){ path.start + 1, path.length - 2 } :
		       path;
}

/* "ADDRESS NAME+0xOFFSET (MODULE)". */
static bool read_frame(Text *text, const char *line)
{
	uint64_t address = 0, context;
	const char *at = rs_scan_hex(rs_scan_blanks(line), &address), *plus;
	char hex[24];
	RsStringView name, module;
	bool in_kernel;

	if (!at || (*at && !rs_is_blank(*at)))
		return false;
	/* Without a timestamp, only a padded address and a name show that this is perf's text. */
	if (text->dialect != TEXT_PERF && !text->stack.prefix.clock &&
	    (at - line < ADDRESS_WIDTH || address < LOWEST_CODE || !*at ||
	     rs_scan_token(rs_scan_blanks(at))[-1] == ':'))
		return false;
	name = rs_string_view_of(rs_scan_blanks(at));
	module = cut_module(&name);
	if (text->is_unfinished && !module.length)
		return true;
	module = name_module(module, address, &in_kernel);
	plus = memrchr(name.start, '+', name.length);
	if (rs_scan_text(plus, "+0x"))
		name = rs_span(name.start, plus);
	if (!name.length || rs_string_view_is(name, "[unknown]"))
		name = (RsStringView){ hex,
				       (size_t)g_snprintf(hex, sizeof(hex),
							  "0x%" G_GINT64_MODIFIER "x", address) };
	text->stack.notes = 0;
	context = in_kernel ? RS_CONTEXT_KERNEL : RS_CONTEXT_USER;
	if (text->stack.context != context)
		rs_text_add_frame(text, text->stack.context = context);
	rs_text_add_frame(text, rs_named_code_add(text->source->named_code, name.start, name.length,
						  module.start, module.length));
	return true;
}

static int find_sample_type(Text *text, const Sample *sample, RsEventKind kind)
{
	RsStringView name = sample->event.length ? sample->event : rs_string_view_of("samples");
	uint64_t digest = rs_digest_add_text(0, name.start, name.length);
	uint32_t id = rs_map_find(&text->sample_type_ids, digest);
	TextSampleType type = { .has_periods = sample->period, .kind = kind };

	if (id)
		return (int)id - 1;
	if (!rs_text_has_room_for_type(text))
		return TEXT_NO_TYPE;
	type.name = rs_pool_add(text->pool, g_strndup(name.start, name.length), g_free);
	id = g_array_append_val(text->sample_types, type)->len;
	rs_map_add(&text->sample_type_ids, digest, id);
	return (int)id - 1;
}

/* The colon of "sched:sched_switch", but not of "cycles:u", "cpu/cycles:u/" or "mem:0x10:w". */
static const char *find_system_end(RsStringView event)
{
	const char *colon = event.length ? memchr(event.start, ':', event.length) : NULL;

	if (!colon || memchr(event.start, '/', event.length) || rs_scan_text(event.start, "mem:0x"))
		return NULL;
	return colon + 1 + strspn(colon + 1, MODIFIERS) < event.start + event.length ? colon : NULL;
}

/* Early versions of perf print no system. A sample has an address where a tracepoint has fields. */
static bool is_bare_tracepoint(const Sample *sample)
{
	return sample->prefix.clock && sample->event.length && !sample->period &&
	       *rs_scan_word(sample->rest) == '=';
}

static void read_record(Text *text, const Sample *sample)
{
	uint64_t count = 0;

	if (rs_string_view_is(sample->event, "PERF_RECORD_SWITCH") && sample->prefix.clock &&
	    sample->prefix.cpu != TEXT_NO_CPU && sample->prefix.tid > 0) {
		int type = find_sample_type(text, sample, RS_EVENT_SWITCH);

		if (type != TEXT_NO_TYPE)
			rs_text_read_own_switch(text, &sample->prefix, type, sample->rest);
		text->dialect = TEXT_PERF;
	}
	if (!rs_string_view_is(sample->event, "PERF_RECORD_LOST"))
		return;
	if (sample->prefix.cpu == TEXT_NO_CPU) {
		rs_text_count_line(text, &text->unplaced_losses);
		rs_text_note_break(text, true);
		return;
	}
	rs_scan_decimal(rs_scan_text(sample->rest, "lost "), &count);
	rs_text_note_loss(text, (RsStringView){ 0 }, sample->prefix.cpu, count);
}

static void begin_sample(Text *text, Sample *sample)
{
	/* simpleperf prints no fields here, so its tracepoints are samples like any other. */
	const char *colon =
		sample->is_simpleperfs && !*sample->rest ? NULL : find_system_end(sample->event);
	bool is_tracepoint = colon || is_bare_tracepoint(sample);
	int type;

	if (!sample->prefix.clock) {
		sample->prefix.time = (int64_t)text->line_number;
		text->stack.start.count = 0;
		rs_text_count_line(text, &text->stack.start);
		rs_text_keep_stranger(text);
	}
	if (colon && rs_text_is_atrace(text, sample->rest))
		type = rs_text_add_event(text, &sample->prefix, rs_string_view_of("ftrace"),
					 rs_string_view_of("print"), colon + 1);
	else if (colon)
		type = rs_text_add_event(
			text, &sample->prefix, rs_span(sample->event.start, colon),
			rs_span(colon + 1, sample->event.start + sample->event.length),
			sample->rest);
	else if (is_tracepoint)
		type = rs_text_add_event(text, &sample->prefix, (RsStringView){ 0 }, sample->event,
					 sample->rest);
	else
		type = find_sample_type(text, sample, RS_EVENT_SAMPLE);
	if (type == TEXT_NO_TYPE)
		return;
	rs_text_begin_stack(text, &sample->prefix,
			    is_tracepoint ? TEXT_TRACEPOINT_SAMPLE : TEXT_SAMPLE);
	text->stack.type = (unsigned int)type;
	text->stack.weight =
		sample->period && !is_tracepoint ? (int64_t)MIN(sample->period, INT64_MAX) : 1;
	if (!is_tracepoint)
		read_frame(text, sample->event.length ?
					 sample->event.start + sample->event.length + 1 :
					 sample->rest);
}

/* Below a frame, perf may print its source line and the registers. Other words end the stack. */
static bool read_below(Text *text, const char *line)
{
	if (rs_is_blank(*line) &&
	    (read_frame(text, line) ||
	     (text->stack.count && text->stack.notes++ < MOST_NOTES && !rs_text_has_parts(line))))
		return true;
	/* --show-round-events, and the field `srccode`. */
	if (rs_scan_text(line, "PERF_RECORD_") || *line == '|')
		return true;
	rs_text_end_stack(text);
	return false;
}

/* simpleperf pads an address to the column's width, which a kernel's address fills. */
static bool starts_with_address(const char *line)
{
	const char *end = rs_scan_hex(rs_scan_blanks(line), &(uint64_t){ 0 });

	return end && end - line == ADDRESS_WIDTH &&
	       (*end == '\t' || (*end == ' ' && !rs_is_blank(*line)));
}

/* report_sample.py --show_tracing_data lists a tracepoint's fields below its frames. */
static bool skip_fields(TextStack *stack, const char *line)
{
	if (stack->has_fields)
		return line[1] == '\t';
	stack->has_fields = line[1] == 't' && g_str_equal(line, "\ttracing data:");
	return stack->has_fields;
}

bool rs_text_read_perf(Text *text, const char *line)
{
	Sample sample = { .prefix = TEXT_NO_PREFIX };
	bool is_open =
		text->stack.kind == TEXT_SAMPLE || text->stack.kind == TEXT_TRACEPOINT_SAMPLE;

	if (is_open && *line == '\t' && skip_fields(&text->stack, line))
		return true;
	if (is_open && (*line == '\t' || starts_with_address(line)) && read_frame(text, line))
		return true;
	sample.prefix.time = text->stack.prefix.time;
	if (!read_prefix(line, &sample))
		return is_open && read_below(text, line);
	if (text->is_unfinished && !*sample.rest)
		return false;
	/* perf names the event in every line or in none, and likewise gives the time. */
	if (text->types->len &&
	    (!sample.event.length || (!sample.prefix.clock && text->clocks == 1U << TEXT_SECONDS)))
		return false;
	if (!sample.prefix.clock &&
	    (find_system_end(sample.event) || rs_scan_text(sample.event.start, "PERF_RECORD_")) &&
	    text->dialect != TEXT_PERF)
		return false;
	rs_text_end_stack(text);
	if (rs_scan_text(sample.event.start, "PERF_RECORD_"))
		read_record(text, &sample);
	else
		begin_sample(text, &sample);
	return true;
}
