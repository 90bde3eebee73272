// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/ftrace/source.h"

#include <inttypes.h>

#include "base/fail.h"
#include "base/limits.h"
#include "base/scan.h"
#include "base/text.h"
#include "import/ftrace/event_format.h"

#define SNIFF_STEP 32768
#define SNIFF_BUDGET (64 << 20)

RsFtrace *rs_ftrace_new(RsCapture *capture, const char *path, const char *format)
{
	RsFtrace *ftrace = RS_POOL_NEW(capture->pool, RsFtrace, 1);

	ftrace->capture = capture;
	ftrace->source = rs_capture_add_source(capture, path, format);
	RS_POOL_ADD(capture->pool, &ftrace->timebase, rs_timebase_clear);
	rs_schema_init(capture->pool, &ftrace->schema);
	return ftrace;
}

bool rs_page_size_is_possible(uint64_t size)
{
	return size >= RS_MIN_PAGE_SIZE && size <= RS_MAX_PAGE_SIZE;
}

bool rs_ftrace_read_header_page(RsPageLayout *layout, const char *text)
{
	RsFieldLine commit, data;

	if (!rs_format_find_line(text, "commit", &commit) ||
	    (commit.size != 4 && commit.size != 8) || !rs_format_find_line(text, "data", &data) ||
	    !rs_page_size_is_possible((uint64_t)data.offset + data.size))
		return false;
	layout->long_size = (uint8_t)commit.size;
	layout->size = data.offset + data.size;
	return true;
}

void rs_ftrace_read_clock(const char *text, char clock[RS_CLOCK_NAME_SIZE])
{
	const char *open = strchr(text, '[');
	size_t length = open ? strspn(open + 1, G_CSET_a_2_z G_CSET_DIGITS "_-") : 0;

	if (length && length < RS_CLOCK_NAME_SIZE && open[length + 1] == ']')
		g_strlcpy(clock, open + 1, length + 1);
}

void rs_ftrace_read_cmdlines(RsFtrace *ftrace, char *text)
{
	GHashTable *names = ftrace->source->saved_names;
	void *previous = NULL;
	const char *line;

	while ((line = rs_next_line(&text))) {
		int32_t tid = 0;
		const char *name = rs_scan_text(rs_scan_tid(line, &tid), " ");
		const char *start = name ? NULL : g_hash_table_lookup(names, previous);

		if (name && !g_str_equal(name, "<...>"))
			g_hash_table_insert(names, GINT_TO_POINTER(tid), g_strdup(name));
		/* The kernel does not escape a newline in a name. */
		if (start && *line && strlen(start) + strlen(line) < RS_LONGEST_COMM)
			g_hash_table_insert(names, previous, g_strconcat(start, "\n", line, NULL));
		if (name)
			previous = GINT_TO_POINTER(tid);
	}
}

void rs_ftrace_read_tgids(RsFtrace *ftrace, char *text)
{
	const char *line;

	while ((line = rs_next_line(&text))) {
		int32_t tid = 0, pid = 0;

		if (rs_scan_tid(rs_scan_blanks(rs_scan_tid(line, &tid)), &pid) && pid)
			g_hash_table_insert(ftrace->source->saved_pids, GINT_TO_POINTER(tid),
					    GINT_TO_POINTER(pid));
	}
}

bool rs_ftrace_add_cpu(RsFtrace *ftrace, const RsBuffer *buffer, uint64_t cpu, uint32_t page_size,
		       const RsPageExtent *extent, RsCpuStats stats, GError **error)
{
	const RsFile *file = extent->file;
	RsPageStream *stream;

	if (cpu >= RS_MAX_CPUS)
		return rs_fail(error, RS_ERROR_INPUT,
			       "CPU %" PRIu64 " is past the limit of %d CPUs", cpu, RS_MAX_CPUS);
	stream = g_new0(RsPageStream, 1);
	stream->stream.class = &rs_page_stream_class;
	stream->stream.buffer = buffer;
	stream->stream.cpu = (uint16_t)cpu;
	stream->stream.stored_size =
		MIN(extent->size, file->size - MIN(extent->offset, file->size));
	stream->schema = &ftrace->schema;
	stream->timebase = &ftrace->timebase;
	stream->layout = ftrace->layout;
	stream->layout.size = page_size;
	stream->extent = *extent;
	stream->counts = stats;
	return rs_capture_add_stream(ftrace->capture, &stream->stream, error);
}

/* Returns true if a block's switches show whether the kernel shifts prev_state. */
static bool judge_states(RsFtrace *ftrace, const RsBlock *block)
{
	bool has_zero = false;

	for (size_t i = 0; i < block->count; i++) {
		const RsEvent *event = &rs_block_events(block)[i];
		uint64_t raw;

		if (event->kind != RS_EVENT_SWITCH)
			continue;
		raw = rs_field_unsigned(&ftrace->schema.decoders[event->type].fields[RS_PREV_STATE],
					event->payload);
		if (rs_state_map_detect_bug(&ftrace->schema.states, raw,
					    event->change.prev_tid == 0))
			return true;
		has_zero |= !raw;
	}
	/* A kernel that shifts the states never writes zero. */
	return has_zero;
}

static bool sniff_states(RsFtrace *ftrace, const RsStream *stream, int64_t *budget)
{
	RsStreamOptions options = { .kinds = RS_KIND(RS_EVENT_SWITCH),
				    .decoder = RS_DECODER_WALK,
				    .block_size = SNIFF_STEP,
				    .largest_block = SNIFF_BUDGET };
	RsStreamStats stats = { .first_time = RS_AFTER_ALL_TIME,
				.type_counts = g_new0(uint64_t, ftrace->source->types->len) };
	void *reader = stream->class->open(stream, &options, &stats);
	RsWorkspace workspace = { 0 };
	RsBlock block = { 0 };
	bool settled = false;

	for (; !settled && !block.is_last && *budget > 0; *budget -= SNIFF_STEP) {
		stream->class->fill(reader, &block, &workspace);
		settled = judge_states(ftrace, &block);
	}
	stream->class->close(reader);
	rs_block_clear(&block);
	rs_workspace_clear(&workspace);
	g_free(stats.type_counts);
	return settled;
}

/* Distributions fixed the shifted prev_state at different times, so only the records can tell. */
static void find_state_bug(RsFtrace *ftrace)
{
	const RsSource *source = ftrace->source;
	int64_t budget = SNIFF_BUDGET;

	if (!rs_state_map_may_be_buggy(&ftrace->schema.states) ||
	    (source->kernel && !strstr(source->kernel, " 4.1")))
		return;
	for (unsigned int i = 0; i < ftrace->capture->streams->len; i++) {
		const RsStream *stream = rs_capture_stream(ftrace->capture, i);

		if (stream->buffer->source != source || !stream->stored_size)
			continue;
		if (budget <= 0 || sniff_states(ftrace, stream, &budget))
			break;
	}
	if (ftrace->schema.states.encoding == RS_STATES_SHIFTED)
		rs_ftrace_note(ftrace, RS_HEALTH_INCONSISTENT,
			       "this kernel writes task states one bit too high; that is "
			       "corrected, but idle kernel threads look preempted");
}

bool rs_ftrace_finish(RsFtrace *ftrace, const char *variant, GError **error)
{
	const RsPageLayout *layout = &ftrace->layout;
	RsSource *source = ftrace->source;

	source->variant =
		g_strdup_printf("%s, %d-bit, %s-endian, %u-byte pages%s", variant,
				8 * layout->long_size, layout->big_endian ? "big" : "little",
				layout->size, layout->old_format ? " in the old format" : "");
	if (!rs_schema_bind(&ftrace->schema, source, layout->long_size, layout->big_endian, error))
		return false;
	for (unsigned int i = 0; i < source->types->len; i++)
		if (rs_source_type(source, i)->kind == RS_EVENT_SWITCH &&
		    !ftrace->schema.states.from_format)
			rs_ftrace_note(ftrace, RS_HEALTH_UNSUPPORTED,
				       "the format of sched_switch does not name the task states; "
				       "only R, S and D are known");
	find_state_bug(ftrace);
	return true;
}
