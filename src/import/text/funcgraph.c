// SPDX-License-Identifier: GPL-2.0-or-later
/* Parses function_graph's lines, with any of their columns. funcgraph_times.c times the calls. */
#include "import/text/private.h"

#define WIDEST_CELL 48
#define INDENT 2

typedef struct {
	TextPrefix prefix;
	int64_t duration; /* or TEXT_NO_DURATION */
	const char *rest;
	unsigned int margin; /* the blanks that `rest` starts with at depth 0 */
	unsigned int columns;
	int arrow; /* 1 into an interrupt, -1 out of it */
} Columns;

/* "+ 12.345 us", or nothing, or an arrow. Old kernels put the flags before it. */
static bool read_duration(RsStringView cell, Columns *columns)
{
	const char *at = rs_scan_padding(cell.start), *end = cell.start + cell.length, *rest;
	int64_t duration = TEXT_NO_DURATION;
	uint8_t flags = 0;

	rest = *at == '.' || g_ascii_isalpha(*at) ? rs_text_scan_flags(at, &flags) : NULL;
	at = rest && rest + 2 < end ? rs_scan_blanks(rest) : at;
	if (*at == '=' || *at == '<') {
		columns->arrow = rs_scan_text(at, "=====") ? 1 : rs_scan_text(at, "<====") ? -1 : 0;
		return columns->arrow;
	}
	if (at < end) {
		at = rs_scan_blanks(at + (!rs_is_digit(*at) && strchr("+!#*@$", *at)));
		at = rs_scan_text(rs_scan_blanks(rs_scan_time(at, RS_IN_US, &duration)), "us");
	}
	if (!at || rs_scan_padding(at) != end)
		return false;
	columns->prefix.flags |= flags;
	columns->prefix.has_flags |= rest != NULL;
	columns->duration = duration;
	return true;
}

static const char *find_bar(const char *at)
{
	const char *bar = strchr(at, '|');

	return bar && bar - at < WIDEST_CELL ? bar : NULL;
}

static void pass_column(Columns *columns, const char *rest, unsigned int margin)
{
	columns->rest = rest;
	columns->margin = margin;
	columns->columns++;
}

static void read_times(Columns *columns)
{
	TextPrefix *prefix = &columns->prefix;
	const char *at = rs_scan_padding(columns->rest), *end;
	int64_t time = 0;

	/* A number before ')' is the CPU, not a time. */
	if (!rs_is_digit(*at) || at[1] == ')')
		return;
	end = rs_scan_text(rs_scan_blanks(rs_scan_time(at, RS_IN_SECONDS, &time)), "|");
	if (end && memchr(at, '.', (size_t)(end - at))) {
		prefix->time = time;
		prefix->clock = TEXT_SECONDS;
		pass_column(columns, end, 2);
		at = rs_scan_padding(end);
	}
	/* A duration looks the same, but is the last column. */
	end = rs_scan_text(rs_scan_time(at, RS_IN_US, &time), " us |");
	if (!end || !find_bar(end))
		return;
	if (!prefix->clock) {
		prefix->time = time;
		prefix->clock = TEXT_SINCE_START;
	}
	pass_column(columns, end, 2);
}

static void read_columns(Columns *columns)
{
	uint64_t cpu = 0;
	uint8_t flags;
	const char *end, *bar;

	read_times(columns);
	end = rs_scan_text(rs_scan_decimal(rs_scan_padding(columns->rest), &cpu), ")");
	if (end) {
		columns->prefix.cpu = cpu;
		pass_column(columns, end, 1);
	}
	/* The task's column, and that of the flags, come before the duration's. */
	while ((bar = find_bar(columns->rest))) {
		const char *at = rs_scan_padding(columns->rest);

		if (rs_scan_text(at, "/*"))
			return;
		if (read_duration(rs_span(at, bar), columns)) {
			pass_column(columns, bar + 1, 2);
			return;
		}
		if (rs_scan_blanks(rs_text_scan_flags(at, &flags)) == bar) {
			columns->prefix.flags = flags;
			columns->prefix.has_flags = true;
		} else if (!rs_text_split_task(rs_span(at, bar), &columns->prefix)) {
			return;
		}
		pass_column(columns, bar + 1, 1);
	}
}

/* Only a comment or trace-cmd's figures follow a call, unless the next line has run into it. */
static bool runs_on(const char *tail)
{
	return *tail && strpbrk(tail, "|{};");
}

static bool read_exit(Text *text, TextPrefix *prefix, TextCall *call)
{
	const char *comment = call->own[1] ? strstr(call->own, "/*") : NULL;
	const char *at = rs_scan_blanks(rs_scan_text(comment, "/*"));

	if (at && (!strstr(at, "*/") || rs_scan_text(at, "ret=") ||
		   !rs_scan_function(at, text->source->named_code, &call->function)))
		call->function = 0;
	rs_text_leave(text, prefix, call);
	return true;
}

/* "f() {", "f(a=1);" and "}", each perhaps with a comment, or with trace-cmd's depth. */
static bool read_call(Text *text, Columns *columns)
{
	const char *own = rs_scan_padding(columns->rest), *at;
	size_t indent = (size_t)(own - columns->rest);
	TextCall call = { .duration = columns->duration, .own = own };

	indent -= MIN(indent, columns->margin);
	if (indent / INDENT >= RS_MAX_DEPTH)
		return false;
	call.depth = (unsigned int)(indent / INDENT);
	if (*own == '}')
		return !runs_on(own + 1) && read_exit(text, &columns->prefix, &call);
	at = rs_scan_text(rs_scan_function(own, text->source->named_code, &call.function), "(");
	while (at && !rs_scan_text(at, ");") && !rs_scan_text(at, ") {"))
		at = *at ? strchr(at + 1, ')') : NULL;
	if (!at)
		return false;
	call.is_leaf = at[1] == ';';
	if (runs_on(at + strlen(call.is_leaf ? ");" : ") {")))
		return false;
	rs_text_enter(text, &columns->prefix, &call);
	return true;
}

/* Other events come as comments. */
static bool read_comment(Text *text, TextPrefix *prefix, const char *start)
{
	RsStringView inner = rs_string_view_of(start);
	GString *own = g_string_truncate(text->comment, 0);
	const char *end = strstr(start, "*/");

	if (end && runs_on(end + 2))
		return false;
	inner.length -= rs_string_view_ends_with(inner, "*/") ? 2 : 0;
	while (inner.length && rs_is_blank(start[inner.length - 1]))
		inner.length--;
	g_string_append_len(own, start, (gssize)inner.length);
	/* Markers, and trace_printk(), come without the name of who wrote them. */
	if (own->len > 1 && start[1] != '|' &&
	    (strchr(own->str, ':') || *start == '<' || rs_scan_text(start, "sys_")) &&
	    rs_text_read_ftrace_event(text, prefix, rs_with_slack(own)))
		return true;
	return rs_text_read_ftrace_event(
		text, prefix, rs_with_slack(g_string_prepend(own, "tracing_mark_write: ")));
}

/* Without a column for the task, a banner shows each change: "0)  sh-12  =>  dd-34". */
static bool read_banner(Text *text, const Columns *columns, TextCpu *cpu)
{
	const char *arrow = columns->columns ? strstr(columns->rest, " => ") : NULL;
	TextPrefix before = columns->prefix, after = before;

	if (!arrow || !rs_text_split_task(rs_span(columns->rest, arrow), &before) ||
	    !rs_text_split_task(rs_string_view_of(arrow + 4), &after))
		return false;
	if (!cpu->knows_current)
		rs_text_name_current(text, cpu, before.tid);
	cpu->knows_current = true;
	cpu->current = after.tid;
	rs_text_save_task(text, &before);
	rs_text_save_task(text, &after);
	return true;
}

static bool read_rest(Text *text, Columns *columns, TextCpu *cpu)
{
	const char *own = rs_scan_padding(columns->rest);
	TextPrefix *prefix = &columns->prefix;

	if (columns->arrow || rs_scan_text(own, "=====") || rs_scan_text(own, "<====")) {
		cpu->context.hard = columns->arrow > 0 || *own == '=';
		return true;
	}
	if (prefix->tid == RS_NO_TID && cpu->knows_current)
		prefix->tid = cpu->current;
	if (text->stack.kind)
		rs_text_end_stack(text);
	/* Every record has the same columns, so one with fewer has lost its start. */
	if (G_UNLIKELY(columns->columns < text->graph_columns)) {
		if (read_banner(text, columns, cpu))
			return true;
		/* Another text, with other options, may have been appended. */
		if (columns->columns)
			text->graph_columns = columns->columns;
		return false;
	}
	text->graph_columns = columns->columns;
	if (rs_scan_text(own, "/*"))
		return read_comment(text, prefix, rs_scan_blanks(own + 2));
	return read_call(text, columns) || read_banner(text, columns, cpu);
}

bool rs_text_read_graph(Text *text, const char *line)
{
	Columns columns = { .prefix = TEXT_NO_PREFIX, .duration = TEXT_NO_DURATION, .rest = line };
	const char *own;
	TextCpu *cpu;

	read_columns(&columns);
	if (G_UNLIKELY(!columns.columns)) {
		own = rs_scan_blanks(line);
		if (text->has_graph_lines &&
		    (rs_scan_text(own, "(Overruns: ") || g_str_equal(own, "*/")))
			return true;
		/* Only the header tells such a line from a program's source. */
		if (g_strcmp0(text->tracer, "function_graph") != 0)
			return false;
	}
	/* A numbered list, or "| f();" in a program's output, must not pass for a record. */
	if (!text->has_graph_lines && columns.columns == 1 &&
	    (columns.prefix.cpu >= RS_MAX_CPUS || !strpbrk(columns.rest, "{};*>") ||
	     strspn(columns.rest, " ") < columns.margin))
		return false;
	/* The rest of a wrapped line, such as "4096)", must not add a CPU. */
	if (G_UNLIKELY(columns.columns < text->graph_columns) &&
	    columns.prefix.cpu >= MAX(text->source->n_cpus, 1) && !strstr(columns.rest, " => "))
		return false;
	cpu = rs_text_cpu(text, columns.prefix.instance, columns.prefix.cpu);
	if (!cpu || !read_rest(text, &columns, cpu))
		return false;
	text->has_graph_lines = true;
	return true;
}

static bool find_number(const char *own, const char *key, uint64_t *number)
{
	return rs_scan_integer(rs_scan_text(strstr(own, key), key), number);
}

static bool read_raw_call(Text *text, TextPrefix *prefix, bool is_exit, const char *own)
{
	TextCall call = { .duration = TEXT_NO_DURATION, .own = own };
	uint64_t depth, entered, left;

	if (!rs_scan_function(own + strlen("func="), text->source->named_code, &call.function) ||
	    !find_number(own, " depth=", &depth) || depth >= RS_MAX_DEPTH)
		return false;
	call.depth = (unsigned int)depth;
	if (find_number(own, " calltime=", &entered) && find_number(own, " rettime=", &left) &&
	    left - entered < RS_MAX_TIME)
		call.duration = (int64_t)(left - entered);
	(is_exit ? rs_text_leave : rs_text_enter)(text, prefix, &call);
	return true;
}

bool rs_text_read_graph_event(Text *text, TextPrefix *prefix, bool is_exit, const char *own)
{
	Columns columns = { .prefix = *prefix, .duration = TEXT_NO_DURATION };
	const char *bar = find_bar(own);

	if (rs_scan_text(own, "func="))
		return read_raw_call(text, prefix, is_exit, own);
	if (!bar || !read_duration(rs_span(own, bar), &columns))
		return false;
	pass_column(&columns, bar + 1, 2);
	return read_call(text, &columns);
}
