// SPDX-License-Identifier: GPL-2.0-or-later
/* The kernel does not escape a new line in a task's name. This puts such lines together again. */
#include "import/text/private.h"

#define MOST_BREAKS 45 /* three task names of nothing but newlines */

static bool is_start_of_column(const char *line, size_t length)
{
	return length && length < TEXT_COMM_WIDTH && *line == ' ';
}

/* Whether the last few characters follow "comm=", or stand where trace-cmd's plugin has a name. */
static bool may_end_in_name(const char *line, size_t length)
{
	const char *end = line + length, *at = end;

	if (!length || end[-1] == ']')
		return false;
	while (at > line && end - at < TEXT_COMM_WIDTH && at[-1] != '=' && at[-1] != '>' &&
	       (at[-1] != ' ' || at - line < 2 || at[-2] != ' '))
		at--;
	if (rs_string_view_ends_with(rs_span(line, at), "comm=") ||
	    rs_string_view_ends_with(rs_span(line, at), "==>"))
		return true;
	if (!rs_string_view_ends_with(rs_span(line, at), "  ") ||
	    memchr(at, '[', (size_t)(end - at)))
		return false;
	while (at > line && at[-1] == ' ')
		at--;
	return at > line && at[-1] == ':' &&
	       (strstr(line, ": sched_") || strstr(line, " sched:sched_"));
}

/* Where perf uses that plugin, one space comes before the name. */
static bool may_end_in_perf_name(const char *line, size_t length)
{
	const char *event = strstr(line, " sched:sched_");
	const char *name =
		event ? rs_scan_text(rs_scan_word(event + strlen(" sched:")), ": ") : NULL;

	return name && line + length - name < TEXT_COMM_WIDTH && !strchr(name, '[');
}

static bool continues(const Text *text, const char *next)
{
	const GString *held = text->joined;
	TextPrefix prefix = TEXT_NO_PREFIX;
	bool has_prefix = text->dialect == TEXT_PERF ? rs_text_scan_perf_prefix(next, &prefix) :
						       rs_text_scan_prefix(next, &prefix) != NULL;

	if (is_start_of_column(held->str, held->len))
		return has_prefix &&
		       held->len + 1 + (size_t)(prefix.comm.start - next) + prefix.comm.length ==
			       TEXT_COMM_WIDTH;
	/* A line that starts with a field was wrapped, and the break is no part of a name. */
	return *next && *rs_scan_word(next) != '=' && !has_prefix && !rs_is_blank(*next) &&
	       *next != '#' && !rs_scan_text(next, "CPU:") && !rs_scan_text(next, "=> ");
}

static bool may_be_broken(const Text *text, const char *line, size_t length)
{
	return is_start_of_column(line, length) || may_end_in_name(line, length) ||
	       (text->dialect == TEXT_PERF && may_end_in_perf_name(line, length));
}

static const char *next_line(Text *text)
{
	RsTextLines *lines = &text->lines;
	const char *line =
		text->next_line ? g_steal_pointer(&text->next_line) : rs_text_lines_next(lines);

	text->line_number = lines->number;
	text->is_unfinished = lines->is_unfinished;
	text->is_too_long = lines->is_too_long;
	text->is_logged = lines->is_logged;
	text->has_hole = lines->has_hole;
	if (G_LIKELY(!line || text->calls || lines->is_too_long ||
		     !may_be_broken(text, line, lines->length)))
		return line;
	g_string_assign(text->joined, line);
	for (int i = 0;
	     i < MOST_BREAKS && may_be_broken(text, text->joined->str, text->joined->len); i++) {
		text->next_line = rs_text_lines_next(lines);
		if (!text->next_line || lines->is_too_long || !continues(text, text->next_line))
			break;
		g_string_append(g_string_append_c(text->joined, '\n'),
				g_steal_pointer(&text->next_line));
		text->is_unfinished = lines->is_unfinished;
		text->has_hole |= lines->has_hole;
	}
	return rs_with_slack(text->joined);
}

const char *rs_text_next_line(Text *text)
{
	text->line = next_line(text);
	text->length = text->line == text->joined->str ? text->joined->len : text->lines.length;
	return text->line;
}
