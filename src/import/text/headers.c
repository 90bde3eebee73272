// SPDX-License-Identifier: GPL-2.0-or-later
/* What tracers print round their events: headers, and notes on the buffers. */
#include "import/text/private.h"

static const char *after(const char *line, const char *words)
{
	return rs_scan_text(strstr(line, words), words);
}

static void keep_word(char **kept, const char *at)
{
	if (!at)
		return;
	g_free(*kept);
	*kept = g_strndup(at, (size_t)(rs_scan_token(at) - at));
}

static void note_cpus(Text *text, const char *at)
{
	uint64_t count = 0;

	if (rs_scan_decimal(at, &count) && count <= RS_MAX_CPUS)
		text->source->n_cpus = MAX(text->source->n_cpus, (unsigned int)count);
}

/* "# irqsoff latency trace v1.1.5", "# latency: 16 us, #4/4, CPU#1", "#  => started at: f". */
static void read_latency_header(Text *text, const char *line)
{
	RsLatencyHeader *header = &text->source->latency_header;
	const char *function = after(line, "=> started at: ");
	uint64_t length = 0, cpu = 0;

	if (strstr(line, " latency trace v")) {
		header->is_complete = header->is_there;
		header->is_there = true;
		text->section = rs_scan_text(line, "# irqsoff ") ? RS_IRQS_OFF :
				rs_scan_text(line, "# preempt")	 ? RS_PREEMPT_OFF :
								   RS_NO_SECTION;
	}
	if (header->is_complete)
		return;
	if (rs_scan_text(rs_scan_decimal(rs_scan_text(line, "# latency: "), &length), " us") &&
	    rs_scan_decimal(after(line, " CPU#"), &cpu) && cpu < RS_MAX_CPUS &&
	    length < RS_MAX_TIME / 1000) {
		header->section = text->section;
		header->length = (int64_t)length * 1000;
		header->cpu = (uint16_t)cpu;
	}
	if (function)
		g_strlcpy(header->function, function,
			  MIN(strcspn(function, "+ \t\r") + 1, sizeof(header->function)));
}

static void read_comment(Text *text, const char *line)
{
	const char *counts = after(line, "entries-written: ");
	uint64_t kept = 0, written = 0, cpu = 0;

	/* Perfetto's traceconv writes the same numbers, and the flags "....", for every trace. */
	if (counts && g_str_equal(counts, "30624/30624   #P:4")) {
		text->has_blank_flags = true;
		return;
	}
	counts = counts ? counts : after(rs_scan_text(line, "# latency: ") ? line : "", ", #");
	if (rs_scan_decimal(rs_scan_text(rs_scan_decimal(counts, &kept), "/"), &written) &&
	    written > kept)
		text->overwritten =
			MIN(text->overwritten + MIN(written - kept, RS_MAX_TIME), RS_MAX_TIME);
	text->has_wrapped |= written > kept;
	if (rs_scan_text(rs_scan_decimal(rs_scan_text(line, "##### CPU "), &cpu),
			 " buffer started")) {
		text->has_wrapped = true;
		rs_text_note_loss(text, (RsStringView){ 0 }, cpu, 0);
	}
	read_latency_header(text, line);
	note_cpus(text, after(line, "#P:"));
	keep_word(&text->tracer, rs_scan_text(line, "# tracer: "));
	keep_word(&text->release, strstr(line, " latency trace v") ? after(line, " on ") : NULL);
	keep_word(&text->release, rs_scan_text(line, "# os release : "));
	keep_word(&text->arch, rs_scan_text(line, "# arch : "));
	text->has_header |= text->tracer != NULL;
}

bool rs_text_read_header(Text *text, const char *line)
{
	static const char *const starts[] = {
		"version = ", "Dumping ftrace buffer", "(ftrace buffer empty)",
		"TRACE:",     "capturing trace...",    "Kernel buffer statistics:"
	};
	const char *start = rs_scan_blanks(line), *named, *end;
	uint64_t cpu;

	if (*start == '#') {
		/* An event's line whose start is garbled, or that someone has struck out. */
		if (rs_text_scan_prefix(start, &(TextPrefix)TEXT_NO_PREFIX))
			return false;
		read_comment(text, start);
		return true;
	}
	if (rs_text_read_stats(text, start))
		return true;
	/* perf script's warning: "Processed 9 events and lost 2 chunks!". */
	if (rs_scan_text(start, "Processed ") && strstr(start, " and lost ")) {
		rs_text_count_line(text, &text->unplaced_losses);
		return true;
	}
	/* trace-cmd report names each file, if it has several. */
	named = rs_scan_token(start);
	named = named > start && named[-1] == ':' ? rs_scan_blanks(named) : start;
	end = rs_scan_decimal(rs_scan_text(named, "cpus="), &cpu);
	if (end && !*end) {
		note_cpus(text, named + strlen("cpus="));
		text->has_header |= named == start;
		return true;
	}
	for (size_t i = 0; i < G_N_ELEMENTS(starts); i++)
		if (rs_scan_text(start, starts[i]))
			return true;
	/* A row of dashes is a separator, but grep prints "--" where it leaves lines out. */
	return (!start[strspn(start, "-")] && !g_str_equal(start, "--")) ||
	       rs_scan_text(rs_scan_decimal(rs_scan_text(named, "CPU "), &cpu), " is empty");
}
