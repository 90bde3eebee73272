// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Computes tables, and prints each row as the table's name and COLUMN=VALUE for what is known.
 *
 *   cc -o tables tables.c $(pkg-config --cflags --libs ringside)
 *   ./tables ../hog.dat latency,delays,health task=rt-victim top=1
 */
#include <inttypes.h>
#include <ringside/ringside.h>
#include <stdio.h>

typedef struct {
	RsSink sink; /* first, so that the callbacks can cast it */
	const RsTable *table;
} Printer;

static void begin(RsSink *sink, const RsTable *table)
{
	((Printer *)sink)->table = table;
}

static void print_cell(const RsColumn *column, RsCell cell)
{
	if (column->type >= RS_COLUMN_TEXT) {
		g_autofree char *escaped = g_strescape(cell.text, NULL);

		printf("\t%s=%s", column->name, escaped);
	} else if (column->type == RS_COLUMN_REAL) {
		printf("\t%s=%g", column->name, cell.fraction);
	} else {
		printf("\t%s=%" PRId64, column->name, cell.number);
	}
}

static void row(RsSink *sink, const RsCell *cells)
{
	const RsTable *table = ((Printer *)sink)->table;

	printf("%s", table->name);
	/* A column without a name only decorates the command's text. */
	for (size_t i = 0; i < table->n_columns; i++)
		if (table->columns[i].name && cells[i].known)
			print_cell(&table->columns[i], cells[i]);
	sink->failed = putchar('\n') == EOF;
}

static void end(G_GNUC_UNUSED RsSink *sink, G_GNUC_UNUSED uint64_t rows_left_out)
{
}

static bool print_tables(const char *path, const char *names, char **settings, GError **error)
{
	g_auto(GStrv) tables = g_strsplit(names, ",", 0);
	g_autoptr(RsOptions) options = rs_options_new();
	g_autoptr(RsTrace) trace = NULL;
	Printer printer = { .sink = { .begin = begin, .row = row, .end = end } };

	for (; *settings; settings++) {
		g_auto(GStrv) sides = g_strsplit(*settings, "=", 2);

		if (*sides && !rs_options_set(options, sides[0], sides[1] ? sides[1] : "", error))
			return false;
	}
	trace = rs_trace_open((const char *const[]){ path, NULL }, NULL, error);
	return trace && rs_trace_run(trace, options, (const char *const *)tables, &printer.sink,
				     NULL, error);
}

int main(int argc, char **argv)
{
	g_autoptr(GError) error = NULL;

	if (argc < 3) {
		g_printerr("usage: tables TRACE TABLE,... [OPTION=VALUE...]\n");
		return 2;
	}
	if (print_tables(argv[1], argv[2], argv + 3, &error))
		return 0;
	g_printerr("tables: %s\n", error->message);
	return 1;
}
