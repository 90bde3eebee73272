// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Prints the records that some filters select, with their fields. Ctrl-C cancels it.
 *
 *   cc -o records records.c $(pkg-config --cflags --libs ringside)
 *   ./records ../hog.dat type=sched_switch cpu=1 time=+100ms,+120ms
 */
#include <inttypes.h>
#include <ringside/ringside.h>
#include <signal.h>
#include <stdio.h>

static RsCancel cancel;

static void interrupt(G_GNUC_UNUSED int number)
{
	rs_cancel_trigger(&cancel);
}

static bool print_record(const RsRecord *record, G_GNUC_UNUSED void *data)
{
	const char *name;

	printf("%" PRId64 "\t%u\t%d\t%s:%s", rs_record_time(record), rs_record_cpu(record),
	       rs_record_tid(record), rs_record_system(record), rs_record_name(record));
	for (size_t i = 0; (name = rs_record_field_name(record, i)); i++) {
		RsCell value = rs_record_field(record, name);

		if (value.known && value.type == RS_COLUMN_TEXT) {
			/* A traced program chooses its own name, so it may hold anything. */
			g_autofree char *escaped = g_strescape(value.text, NULL);

			printf("\t%s=%s", name, escaped);
		} else if (value.known) {
			printf("\t%s=%" PRId64, name, value.number);
		}
	}
	return putchar('\n') != EOF;
}

static bool print_records(const char *path, char **filters, GError **error)
{
	g_autoptr(RsOptions) options = rs_options_new();
	g_autoptr(RsTrace) trace = NULL;

	for (; *filters; filters++) {
		g_auto(GStrv) sides = g_strsplit(*filters, "=", 2);

		if (*sides && !rs_options_set(options, sides[0], sides[1] ? sides[1] : "", error))
			return false;
	}
	trace = rs_trace_open((const char *const[]){ path, NULL }, &cancel, error);
	return trace && rs_trace_read(trace, options, print_record, NULL, &cancel, error);
}

int main(int argc, char **argv)
{
	g_autoptr(GError) error = NULL;

	if (argc < 2) {
		g_printerr("usage: records TRACE [OPTION=VALUE...]\n");
		return 2;
	}
	sigaction(SIGINT, &(struct sigaction){ .sa_handler = interrupt }, NULL);
	if (print_records(argv[1], argv + 2, &error))
		return 0;
	g_printerr("records: %s\n", error->message);
	return 1;
}
