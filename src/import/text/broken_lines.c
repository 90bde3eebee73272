// SPDX-License-Identifier: GPL-2.0-or-later
/* Tells the remains of a wrapped, cut or garbled event from the prose around a trace. */
#include "import/text/private.h"

#define STAMP_PLACES 6
#define CPU_DIGITS 3
#define LAST_PRIO 139
#define POINTER_DIGITS 8

static size_t digits_before(const char *line, const char *at)
{
	const char *start = at;

	while (start > line && rs_is_digit(start[-1]))
		start--;
	return (size_t)(at - start);
}

/* The colon of the next "1.234567:" or "1234us+:", or NULL. */
static const char *find_stamp(const char *line)
{
	for (const char *colon = line; (colon = strchr(colon, ':')); colon++) {
		size_t places = digits_before(line, colon);

		if (places >= STAMP_PLACES && colon - places > line && *(colon - places - 1) == '.')
			return colon;
		if (colon - line > 3 && rs_scan_text(colon - 3, "us") && rs_is_digit(colon[-4]))
			return colon;
	}
	return NULL;
}

/* "NAME-12 [0", "NAME-12 (  12)", or the latency format's "NAME-12   0d.". */
static bool has_task(const char *line)
{
	uint64_t unused;

	for (const char *dash = line; (dash = strchr(dash, '-')); dash++) {
		const char *at =
			rs_scan_blanks(rs_scan_text(rs_scan_decimal(dash + 1, &unused), " "));
		const char *flags = rs_scan_decimal(at, &unused);

		if (flags ? *flags == 'd' || rs_scan_text(flags, "..") ||
				    rs_scan_text(flags, "*.") || rs_scan_text(flags, "#.") :
			    at && (*at == '[' || *at == '(') && at[1] &&
				    strchr("0123456789 -", at[1]))
			return true;
	}
	return false;
}

static bool has_cpu(const char *line)
{
	for (const char *end = line; (end = strchr(end, ']')); end++)
		if (digits_before(line, end) == CPU_DIGITS && end - line > CPU_DIGITS &&
		    end[-CPU_DIGITS - 1] == '[' &&
		    (end - line == CPU_DIGITS + 1 || end[-CPU_DIGITS - 2] == ' '))
			return true;
	return false;
}

static bool has_any(const char *line, const char *const *parts)
{
	for (; *parts; parts++)
		if (strstr(line, *parts))
			return true;
	return false;
}

/* Counts the parts of an event's line that this line has. Prose may well quote one part. */
static unsigned int count_parts(const char *line)
{
	static const char *const fields[] = {
		"prev_pid=", "prev_state=", "next_pid=", "next_prio=",		"target_cpu=",
		"] S ==> ",  "] R ==> ",    "] D ==> ",	 "tracing_mark_write:", NULL
	};
	static const char *const losses[] = { "[LOST", "EVENTS]", "DROPPED]", NULL };
	static const char *const durations[] = { " us |", " us  |", " us   |", " us    |", NULL };
	static const char *const calls[] = { "();", "() {", "|  }", NULL };

	return (unsigned int)(has_task(line) + has_cpu(line) + (find_stamp(line) != NULL) +
			      has_any(line, fields) + 2 * has_any(line, losses) +
			      has_any(line, durations) + has_any(line, calls));
}

bool rs_text_is_spliced(const char *line)
{
	const char *first = find_stamp(line);

	/* A line that starts like a stack frame and has a timestamp is two lines in one. */
	if (first && G_UNLIKELY(rs_scan_text(line, "=> ") || rs_scan_text(line, " => ")))
		return true;
	return first && G_UNLIKELY(find_stamp(first + 1)) && (has_task(first) || has_cpu(first));
}

bool rs_text_has_parts(const char *line)
{
	return count_parts(line);
}

bool rs_text_may_lack_digits(const char *line)
{
	const char *last = strrchr(line, ' '), *end;
	uint64_t number = 0;

	/* A priority that has lost digits would make the task real-time. */
	end = rs_scan_decimal(rs_scan_text(last, " next_prio="), &number);
	if (end)
		return !*end && number >= 1 && number <= LAST_PRIO / 10;
	end = rs_scan_decimal(rs_scan_text(last, " target_cpu="), &number);
	end = end ? end : rs_scan_decimal(rs_scan_text(last, " CPU:"), &number);
	return end && !*end && digits_before(line, end) < CPU_DIGITS;
}

bool rs_text_ends_whole(const char *line)
{
	const char *last = strrchr(line, ' '), *end = strchr(line, '\0');

	if (rs_scan_text(last, " next_prio=") || rs_scan_text(last, " target_cpu=") ||
	    rs_scan_text(last, " CPU:"))
		return rs_is_digit(end[-1]) && !rs_text_may_lack_digits(line);
	return strchr("]){};", end[-1]) || rs_scan_text(last, " depth=") ||
	       g_str_has_suffix(line, "*/");
}

static bool has_controls(const char *line)
{
	for (; *line; line++)
		if (g_ascii_iscntrl(*line) && !g_ascii_isspace(*line) && !strchr("\033\a\b", *line))
			return true;
	return false;
}

static bool has_pointer(const char *line)
{
	for (const char *at = line; (at = strstr(at, "0x")); at++)
		if (strspn(at + 2, "0123456789abcdef") >= POINTER_DIGITS)
			return true;
	return false;
}

/* Two words of letters alone, as in a sentence or after a shell's prompt. */
bool rs_text_is_prose(const char *line)
{
	unsigned int words = 0;

	for (const char *at = rs_scan_blanks(line); *at; at = rs_scan_blanks(rs_scan_token(at))) {
		const char *end = at;

		while (g_ascii_isalpha(*end))
			end++;
		words += end - at >= 2 &&
			 end + (*end && strchr(".,:;!?", *end)) == rs_scan_token(at);
	}
	return words >= 2 && !strchr(line, '|') && !has_pointer(line);
}

/* The column of a task's name, with nothing after it. */
static bool is_lone_task(const char *line)
{
	const char *dash = strrchr(line, '-');

	return rs_scan_text(line, "  ") && !strchr(line, '=') &&
	       (strlen(line) <= TEXT_COMM_WIDTH ||
		(dash && !dash[1 + strspn(dash + 1, "0123456789 [(")]));
}

/* What a console or a log says in place of the lines that it could not keep up with. */
static bool tells_of_dropped_lines(const char *line)
{
	static const char *const phrases[] = { "printk messages dropped", "kmsg buffer overrun",
					       " kernel messages", NULL };

	return has_any(line, phrases);
}

/* What a person or a tool writes in place of the lines that it left out. grep writes "--". */
bool rs_text_is_elision(const char *line)
{
	static const char *const words[] = { "snip",   "omitted",   "removed", "deleted", "skipped",
					     "elided", "truncated", "lines",   NULL };
	g_autofree char *text = g_strstrip(g_ascii_strdown(line, -1));

	return g_str_equal(text, "--") || g_str_has_prefix(text + strspn(text, "[<( "), "...") ||
	       (*text && strchr("[<(-*", *text) && strchr("]>)-*", text[strlen(text) - 1]) &&
		has_any(text, words));
}

static bool is_chatter(const Text *text, const char *line)
{
	if (is_lone_task(line) || tells_of_dropped_lines(line) || rs_text_is_elision(line))
		return false;
	/* An event that no analysis knows may print several lines. */
	if (text->open_line + 1 == text->line_number &&
	    (text->is_printk || (rs_is_blank(*line) && strpbrk(line, G_CSET_a_2_z))))
		return true;
	return text->is_logged || rs_text_is_prose(line);
}

/* The records of tracers that are not read, and those that the kernel or trace-cmd cannot print. */
static bool is_foreign(const Text *text, const char *own)
{
	static const char *const starts[] = { "UNKNOWN TYPE ",	"Unknown type ", "[UNKNOWN ",
					      "[  ok  ] ",	"[ MISS ] ",	 "# ",
					      "Unknown action " };

	for (size_t i = 0; i < G_N_ELEMENTS(starts); i++)
		if (rs_scan_text(own, starts[i]))
			return true;
	return !g_strcmp0(text->tracer, "mmiotrace");
}

/* Directly below an event, less evidence is needed that a line was an event too. */
static bool follows_as_remnant(const Text *text, const char *line, unsigned int parts)
{
	return text->event_line + 1 == text->line_number &&
	       (text->is_unfinished || is_lone_task(line) || (parts && !rs_text_is_prose(line)));
}

void rs_text_step_over(Text *text, const char *line)
{
	TextPrefix prefix = TEXT_NO_PREFIX;
	const char *own = text->dialect == TEXT_PERF ? NULL : rs_text_scan_prefix(line, &prefix);
	bool has_prefix = own || (text->dialect == TEXT_PERF &&
				  rs_text_scan_perf_prefix(line, &prefix) && prefix.clock);
	bool has_begun = rs_event_spool_count(text->spool) || text->stack.kind;
	unsigned int parts = count_parts(line);
	bool is_harmless = !has_begun || (!parts && is_chatter(text, line));
	bool may_be_rest = !has_prefix && !has_controls(line) && !rs_text_is_elision(line);
	bool may_be_wrapped = may_be_rest && rs_text_may_be_wrapped(text, line);

	text->n_unread++;
	rs_text_keep_stranger(text);
	rs_text_read_mail_header(text, line);
	if (may_be_rest)
		rs_text_refuse_if_continued(text);
	if (may_be_wrapped && (parts || (!is_harmless && strpbrk(line, "=[]|<"))))
		rs_text_count_line(text, &text->wrapped);
	else if (may_be_wrapped && !text->maybe_wrapped)
		text->maybe_wrapped = text->line_number;
	if (own && is_foreign(text, own) && !text->is_unfinished) {
		rs_text_count_line(text, &text->unrelated);
	} else if (has_prefix && !rs_text_is_spliced(line)) {
		rs_text_note_unreadable(text, &prefix);
	} else if (text->broken_line && text->broken_line + 1 == text->line_number &&
		   !find_stamp(line) && !has_task(line) && !has_controls(line)) {
		/* This is the rest of a wrapped line, whose start gave the CPU. */
		text->broken_line++;
		rs_text_refuse_if_quoted(text, true);
		rs_text_count_line(text, &text->wrapped);
	} else if (parts >= 2U + rs_text_is_prose(line) || (has_begun && has_controls(line)) ||
		   (!is_harmless && follows_as_remnant(text, line, parts))) {
		rs_text_note_unreadable(text, NULL);
	} else if (is_harmless) {
		text->open_line += text->open_line + 1 == text->line_number;
		rs_text_count_line(text, &text->unrelated);
	} else {
		rs_text_count_line(text, &text->doubtful);
		rs_text_note_break(text, false);
	}
}
