// SPDX-License-Identifier: GPL-2.0-or-later
/* The task, CPU, flags and time that start a line of the kernel's or of trace-cmd's. */
#include "import/text/private.h"

#define SHORT_COMM_WIDTH 8
#define LONGEST_LEAD 320 /* an instance's name, or a file's, and a task's */
#define MOST_FLAGS 12

static uint8_t flags_of(uint64_t raw)
{
	return (uint8_t)((raw << 3) & (RS_KERNEL_CONTEXT_BITS << 3 | TEXT_NEED_RESCHED));
}

/* Kernels differ in the number and order of these letters, but agree on their meanings. */
const char *rs_text_scan_flags(const char *at, uint8_t *flags)
{
	const char *start = at;
	uint64_t raw = 0;

	*flags = 0;
	/* trace-cmd report -R */
	if (*at == '-') {
		at = rs_scan_hex(at + 1, &raw);
		*flags = flags_of(raw);
		return at;
	}
	if (rs_is_digit(*at))
		return NULL;
	/*
	 * Xenomai's Dovetail starts with '#' or '*' if interrupts are off in the CPU itself, and
	 * has
	 * '~' for the out-of-band stage, where both tasks and interrupts run.
	 */
	for (at += *at == '#' || *at == '*'; *at == '.' || g_ascii_isalnum(*at) || *at == '~';
	     at++) {
		if (*at == 'h' || *at == 'H' || *at == 'z' || *at == 'Z')
			*flags |= RS_EVENT_IN_HARDIRQ;
		if (*at == 's' || *at == 'H')
			*flags |= RS_EVENT_IN_SOFTIRQ;
		/* In the first column, 'b' means that bottom halves are off. */
		if (at == start + 1 && (*at == 'n' || *at == 'N' || *at == 'b' || *at == 'B'))
			*flags |= TEXT_NEED_RESCHED;
	}
	return at - start >= 3 && at - start <= MOST_FLAGS ? at : NULL;
}

static const char *scan_stamp(const char *at, TextPrefix *prefix)
{
	const char *end = at;

	if (!at)
		return NULL;
	while (rs_is_digit(*end))
		end++;
	if (*end == '.') {
		prefix->clock = TEXT_SECONDS;
		end = rs_scan_time(at, RS_IN_SECONDS, &prefix->time);
	} else if (rs_scan_text(end, "us")) {
		prefix->clock = TEXT_SINCE_START;
		end = rs_scan_text(rs_scan_time(at, RS_IN_US, &prefix->time), "us");
		/* A mark for a long delay. */
		end = end && *end && *end != ':' ? end + 1 : end;
	} else {
		prefix->clock = TEXT_COUNTS;
		end = rs_scan_time(at, RS_IN_NS, &prefix->time);
	}
	return rs_scan_text(end, ":");
}

/* "(  611)", or "(-----)" if the kernel does not know. */
static const char *scan_process(const char *at, int32_t *pid)
{
	*pid = RS_NO_PID;
	if (*at != '(')
		return at;
	at = rs_scan_blanks(at + 1);
	at = *at == '-' ? at + strspn(at, "-") : rs_scan_tid(at, pid);
	return rs_scan_blanks(rs_scan_text(at, ")"));
}

static const char *scan_after_name(const char *at, TextPrefix *prefix, size_t *comm_width)
{
	at = rs_scan_tid(at, &prefix->tid);
	at = at && rs_is_blank(*at) ? scan_process(rs_scan_padding(at), &prefix->pid) : NULL;
	if (!at)
		return NULL;
	*comm_width = *at == '[' ? TEXT_COMM_WIDTH : SHORT_COMM_WIDTH;
	if (*at == '[')
		at = rs_scan_blanks(rs_scan_text(rs_scan_decimal(at + 1, &prefix->cpu), "]"));
	else
		at = rs_scan_blanks(rs_scan_decimal(at, &prefix->cpu));
	/* From 4.13, for some releases, the process came after the CPU. */
	if (G_UNLIKELY(at && *at == '('))
		at = scan_process(at, &prefix->pid);
	prefix->flags = 0;
	prefix->has_flags = at && !rs_is_digit(*at);
	/* The latency format always has flags. This is perf's "worker-1 4242 1.000000:". */
	if (!prefix->has_flags && *comm_width == SHORT_COMM_WIDTH)
		return NULL;
	if (prefix->has_flags) {
		const char *end = rs_text_scan_flags(at, &prefix->flags);
		/* Real-time kernels have more columns, and one of them comes before the count. */
		size_t depth = end && end - at > 5 ? 4 : 3;

		if (end && *at != '-' && at + depth < end && rs_is_digit(at[depth]))
			prefix->preempt_count = (uint8_t)(at[depth] - '0');
		at = rs_scan_blanks(end);
	}
	return scan_stamp(at, prefix);
}

/* With the option `verbose`: "NAME TID CPU FLAGS PREEMPT INDEX [STAMP] 0.123ms (+0.004ms):". */
static const char *scan_verbose(const char *line, TextPrefix *prefix)
{
	const char *at =
		strnlen(line, TEXT_COMM_WIDTH) == TEXT_COMM_WIDTH ? line + TEXT_COMM_WIDTH : NULL;
	uint64_t flags = 0, unused;

	at = rs_scan_tid(rs_scan_blanks(at), &prefix->tid);
	at = rs_scan_decimal(rs_scan_blanks(at), &prefix->cpu);
	at = rs_scan_decimal(rs_scan_blanks(at), &flags);
	at = rs_scan_hex(rs_scan_blanks(rs_scan_hex(rs_scan_blanks(at), &unused)), &unused);
	at = rs_scan_text(rs_scan_hex(rs_scan_text(at, " ["), &unused), "] ");
	at = rs_scan_text(rs_scan_time(at, RS_IN_MS, &prefix->time), "ms (+");
	at = at ? rs_scan_text(strchr(at, ')'), "):") : NULL;
	if (!at)
		return NULL;
	prefix->comm =
		rs_span(MIN(rs_scan_blanks(line), line + TEXT_COMM_WIDTH), line + TEXT_COMM_WIDTH);
	prefix->flags = flags_of(flags);
	prefix->has_flags = true;
	prefix->clock = TEXT_SINCE_START;
	return rs_scan_blanks(at);
}

/* trace-cmd puts "INSTANCE: " before the name's column. A name's own colon is inside it. */
static void split_lead(const char *line, const char *dash, size_t width, TextPrefix *prefix)
{
	const char *start = rs_scan_padding(line);

	if ((size_t)(dash - start) > width + 2 && rs_scan_text(dash - width - 2, ": ")) {
		prefix->instance = rs_span(start, dash - width - 2);
		start = rs_scan_blanks(dash - width);
	}
	prefix->comm = rs_span(start, dash);
}

const char *rs_text_scan_prefix(const char *line, TextPrefix *prefix)
{
	size_t width = 0;

	/* A name can hold anything, so each dash is tried until the rest makes sense. */
	for (const char *dash = line; (dash = strchr(dash, '-')) && dash - line < LONGEST_LEAD;
	     dash++) {
		const char *rest = rs_scan_blanks(scan_after_name(dash + 1, prefix, &width));

		if (!rest)
			continue;
		split_lead(line, dash, width, prefix);
		/* trace-cmd report --ts-diff */
		return rs_scan_text(rest, "(+") ? rs_scan_blanks(rs_scan_token(rest)) : rest;
	}
	*prefix = (TextPrefix)TEXT_NO_PREFIX;
	return scan_verbose(line, prefix);
}

bool rs_text_split_task(RsStringView cell, TextPrefix *prefix)
{
	const char *dash = memrchr(cell.start, '-', cell.length);
	int32_t tid = RS_NO_TID;
	const char *end = dash ? rs_scan_blanks(rs_scan_tid(dash + 1, &tid)) : NULL;

	if (!end || end < cell.start + cell.length)
		return false;
	prefix->comm = rs_span(rs_scan_blanks(cell.start), dash);
	prefix->tid = tid;
	return true;
}
