// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * systrace's "PROCESS DUMP": the output of ps before and after the recording. Each time there is a
 * table of processes and then one of threads.
 */
#include "import/text/private.h"

static bool read_heading(TextDump *dump, const char *line)
{
	const char *at = rs_scan_text(rs_scan_blanks(rs_scan_text(line, "USER ")), "PID ");

	if (!at)
		return false;
	at = rs_scan_blanks(at);
	if (rs_scan_text(at, "TID "))
		dump->table = TEXT_THREADS;
	else if (!rs_scan_text(at, "PPID "))
		return false;
	/* Before Android 8, `ps` and `ps -t` have the same heading. */
	else if (dump->table == TEXT_PROCESSES &&
		 rs_scan_text(rs_scan_blanks(rs_scan_token(at)), "VSIZE "))
		dump->table = TEXT_OLD_THREADS;
	else
		dump->table = TEXT_PROCESSES;
	dump->process = 0;
	return true;
}

static void note_pid(TextDump *dump, int32_t tid, int32_t pid)
{
	if (tid && pid)
		g_hash_table_insert(dump->pids, GINT_TO_POINTER(tid), GINT_TO_POINTER(pid));
}

/*
 * `ps -t` lists a process's threads below it, with the process as their parent. A child can stand
 * there too, but it was in the table before, or has an address space of another size.
 */
static void read_old_thread(TextDump *dump, int32_t tid, int32_t parent, const char *rest)
{
	uint64_t size = 0;

	rs_scan_decimal(rest, &size);
	if (GPOINTER_TO_INT(g_hash_table_lookup(dump->pids, GINT_TO_POINTER(tid))) == tid) {
		dump->process = tid;
		dump->size = size;
	} else if (parent == dump->process && size && size == dump->size) {
		note_pid(dump, tid, parent);
	}
}

static bool read_row(TextDump *dump, const char *line)
{
	int32_t first = 0, second = 0;
	const char *at = rs_scan_tid(rs_scan_blanks(rs_scan_token(line)), &first);

	at = at && rs_is_blank(*at) ? rs_scan_tid(rs_scan_blanks(at), &second) : NULL;
	if (!at || (*at && !rs_is_blank(*at)))
		return false;
	at = rs_scan_blanks(at);
	if (dump->table == TEXT_PROCESSES) {
		note_pid(dump, first, first);
	} else if (dump->table == TEXT_OLD_THREADS) {
		read_old_thread(dump, first, second, at);
	} else {
		note_pid(dump, second, first);
		if (second && *at)
			g_hash_table_insert(dump->names, GINT_TO_POINTER(second),
					    g_strndup(at, RS_LONGEST_COMM));
	}
	return true;
}

bool rs_text_read_dump(Text *text, const char *line)
{
	TextDump *dump = &text->dump;

	if (g_str_equal(line, "PROCESS DUMP")) {
		rs_text_end_stack(text);
		dump->table = TEXT_BEFORE_TABLES;
		return true;
	}
	if (!dump->table)
		return false;
	if (read_heading(dump, line) || (dump->table != TEXT_BEFORE_TABLES && read_row(dump, line)))
		return true;
	if (*line == '#' || rs_text_scan_prefix(line, &(TextPrefix)TEXT_NO_PREFIX) ||
	    strstr(line, "</script>"))
		dump->table = TEXT_NO_DUMP;
	return false;
}

void rs_text_apply_dump(Text *text)
{
	RsSource *source = text->source;
	GHashTableIter rows;
	void *tid, *value;

	/* Perfetto's traceconv puts its own row numbers where the threads' pids belong. */
	if (text->has_blank_flags)
		return;
	g_hash_table_iter_init(&rows, text->dump.pids);
	while (g_hash_table_iter_next(&rows, &tid, &value))
		if (!g_hash_table_contains(source->saved_pids, tid))
			g_hash_table_insert(source->saved_pids, tid, value);
	g_hash_table_iter_init(&rows, text->dump.names);
	while (g_hash_table_iter_next(&rows, &tid, &value))
		if (!g_hash_table_contains(source->saved_names, tid))
			g_hash_table_insert(source->saved_names, tid, g_strdup(value));
}
