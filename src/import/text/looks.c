// SPDX-License-Identifier: GPL-2.0-or-later
/* Says what lines that are not read look like. It only words messages, and changes no result. */
#include "import/text/private.h"

#include <inttypes.h>

#define MOST_KEPT 200 /* lines */
#define NOT_READ ", which Ringside does not read"
#define GIVE_PERF_DATA "; give the perf.data that it was made from"

/* The first that fits counts, so the more telling ones come first. */
static const struct {
	const char *pattern, *what;
} looks[] = {
	{ "(?i)^Content-Transfer-Encoding: *base64|^(?=.*[a-z])(?=.*\\d)[A-Za-z0-9+/]{60,}={0,2}$",
	  "base64, as in a mail's attachment; save the attachment, and give that" },
	{ "^\\s*\\d+,\\d+ +\\d+ +\\d+ +\\d+\\.\\d{9} +\\d+ +[A-Za-z]{1,2} ",
	  "the output of blkparse" NOT_READ "; it reads the text of the kernel's blk tracer" },
	{ "^I-pipe .*(service|trace)|^\\s*:[| ][ +*#!]{1,6}(func|begin|end|freeze) +-?\\d+",
	  "the output of I-pipe's own tracer" NOT_READ },
	{ "^(meta_info|sample):$", "the output of simpleperf report-sample" GIVE_PERF_DATA },
	{ "^\\s*\\d+\\.\\d+% +\\S|^\\s*[| ]*--\\d+\\.\\d+%--|^Overhead +\\S",
	  "the output of perf report" GIVE_PERF_DATA },
	{ "^\\s*Timer Latency$|^Operating System Noise$|^# RTLA ",
	  "rtla's own report; give the trace that its option -t saves" },
	{ "Performance counter stats for ", "the output of perf stat, which has no events" },
	{ "^\\s*Task +\\| +Runtime ms|^\\s*time +cpu +task name|^\\s*\\d+\\.\\d{6} \\[\\d{4}\\] ",
	  "a report of perf sched" GIVE_PERF_DATA },
	{ "^\\s*\\d+\\.\\d{3} \\( *(\\d+\\.\\d+ ms)? *\\): ", "the output of perf trace" NOT_READ },
	{ "^(\\[pid +\\d+\\] |\\d+ +)?([\\d:.]+ +)?\\w+\\(.*(\\) += (-?\\d|\\?)|<unfinished)|"
	  "^(\\d+ +)?([\\d:.]+ +)?execve\\(\"",
	  "the output of strace or ltrace" NOT_READ },
	{ "\\(\\+[\\d?]+\\.[\\d?]{9}\\) \\S+ ", "babeltrace's text of an LTTng trace" NOT_READ },
	{ "^\\s*(\\d+\\.\\d{3} +[mu]?s)? +\\[ *\\d+\\] \\| |^Total time +Self time|^SESS "
	  "timestamp=",
	  "uftrace's text; give the directory uftrace.data" },
	{ "^Attaching \\d+ probes?|^@\\w*(\\[.*\\])?:", "the output of bpftrace" NOT_READ },
	{ "^\\s*T: ?\\d+ \\( *\\d+\\) .*Max:|^RT[HDT]\\|",
	  "a latency test's summary, which has no events" },
	{ "^\\s*\\{ .* \\} hitcount:", "a hist trigger's table, which has no events" },
	{ "^\\s*Function +Hit +Time", "ftrace's function profile, which has no events" },
	{ "^\\s*field:.*offset:\\d+;", "an event's format file, which has no events" },
	{ "^[^ ;]+(;[^;]+)+ \\d+$", "folded stacks" GIVE_PERF_DATA },
	{ "^version https://git-lfs", "a Git LFS pointer; fetch the file with git lfs pull" },
	{ "^(\\d\\d-\\d\\d [\\d:.]+ +\\d+ +\\d+ [VDIWEF] |-+ beginning of )", "Android's logcat" },
	{ "^\\s*(\\[\\s*)?(\\{\\s*(\"|$)|\"[^\"]*\"\\s*:)", "JSON" },
	{ "^b?['\"].*\\\\n|\\\\n.*\\d\\.\\d{6}: |\\d\\.\\d{6}: .*\\\\n",
	  "a trace inside a quoted string, with \\n for its line ends" },
	{ "&(lt|gt|nbsp|#\\d+);|<br ?/?>|</(pre|div|span|td|p)>",
	  "HTML; copy the text from the browser, or save the raw file" },
	{ "^(\\S+:)?(\\d+[:-]|\\S+:) +\\S.*-\\d+ +(\\(.*\\) +)?\\[\\d+\\] .*\\d: \\w+: ",
	  "an event after grep's line number or file name; use grep -h, without -n" },
	{ "^\"?[^\\s,;]+\"?([,;\\t]\"?[^,;\\t]*){3,}$", "a table, such as CSV" },
	{ "^(From|To|Cc|Subject|Date|Received|Return-Path|Message-I[Dd]|MIME-Version|Content-\\w+)"
	  "[-\\w]*: |^From \\S+ ",
	  "a mail's header" },
	{ "^(diff --git |@@ -\\d|--- a/|\\+\\+\\+ b/)", "a patch" },
	{ "^(\\S+@\\S+( \\S+)?|\\S*:/\\S* ?)?[$#%] \\S", "a shell's prompt" },
	{ "^USER +PID ", "the output of ps" },
	{ "^\\s*(#include\\b|#!/)|\\) ?\\{$|\\);$",
	  "a program's source, or a part of a call graph" },
};

void rs_text_keep_line(const Text *text, TextLine *kept)
{
	const char *line = rs_scan_blanks(text->line ? text->line : "");
	size_t length = strnlen(line, TEXT_SHOWN_SIZE);

	kept->number = text->line_number;
	kept->is_logged = text->is_logged;
	kept->has_hole = text->has_hole;
	kept->is_unfinished = text->is_unfinished;
	kept->is_longer = length == TEXT_SHOWN_SIZE;
	length -= kept->is_longer;
	/* Reports hide a kernel address, but would not recognise the start of one. */
	for (int i = 0; kept->is_longer && i < 16 && g_ascii_isxdigit(line[length - 1]); i++)
		length--;
	memcpy(kept->start, line, length);
	kept->start[length] = '\0';
}

void rs_text_keep_stranger(Text *text)
{
	if (text->strangers->len == MOST_KEPT)
		return;
	g_array_set_size(text->strangers, text->strangers->len + 1);
	rs_text_keep_line(text,
			  &g_array_index(text->strangers, TextLine, text->strangers->len - 1));
}

/* Returns what the most telling of the lines looks like, and sets `telling`; or else NULL. */
static const char *recognise(const TextLine *lines, unsigned int count, const TextLine **telling)
{
	for (size_t i = 0; i < G_N_ELEMENTS(looks); i++) {
		g_autoptr(GRegex) regex = g_regex_new(looks[i].pattern, G_REGEX_RAW, 0, NULL);

		for (*telling = lines; *telling < lines + count; ++*telling)
			if (g_regex_match(regex, (*telling)->start, 0, NULL))
				return looks[i].what;
	}
	*telling = lines;
	return NULL;
}

static const char *describe_roughly(const TextLine *line)
{
	if (line->has_hole)
		return "zeros in place of text, as after a crash";
	if (rs_text_is_elision(line->start))
		return "a mark for lines that were left out";
	if (rs_text_is_spliced(line->start))
		return "two lines that have run together";
	if (rs_text_has_parts(line->start) && !rs_text_is_prose(line->start))
		return line->is_unfinished ? "an event that the file's end cuts off" :
					     "an event in an unknown form, or a part of one";
	if (rs_text_scan_prefix(line->start, &(TextPrefix)TEXT_NO_PREFIX))
		return "an event in an unknown form, or a part of one";
	if (line->is_logged)
		return "a message in a log";
	return rs_text_is_prose(line->start) ? "prose" : "text of an unknown kind";
}

const char *rs_text_describe_line(const TextLine *line)
{
	const TextLine *unused;
	const char *what = recognise(line, 1, &unused);

	return what ? what : describe_roughly(line);
}

void rs_text_show_line(GString *out, const TextLine *line)
{
	g_string_append_c(out, '"');
	rs_append_escaped(out, line->start);
	g_string_append(out, line->is_longer ? "...\"" : "\"");
}

void rs_text_list_line(GString *out, const TextLine *line)
{
	g_string_append_printf(out, "\nLine %" PRIu64 ": ", line->number);
	rs_text_show_line(out, line);
}

void rs_text_describe_strangers(const Text *text, GString *out)
{
	const TextLine *lines = (const TextLine *)text->strangers->data, *telling;
	const char *what;

	if (!text->strangers->len)
		return;
	if (text->wrapped.count) {
		telling = &text->wrapped.first;
		what = TEXT_WRAPPED;
	} else {
		what = recognise(lines, text->strangers->len, &telling);
	}
	if (!what && text->unreadable.count)
		telling = &text->unreadable.first;
	g_string_append_printf(out, ".\nIt looks like %s.",
			       what ? what : describe_roughly(telling));
	rs_text_list_line(out, lines);
	if (telling->number != lines->number)
		rs_text_list_line(out, telling);
}
