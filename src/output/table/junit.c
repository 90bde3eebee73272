// SPDX-License-Identifier: GPL-2.0-or-later
/* The table `rules` as JUnit XML: a suite for each trace, and a case for each rule. */
#include "output/writer.h"
#include "output/xml.h"

typedef struct {
	RsWriter writer;
	const char *trace; /* of the open suite, whose counts come before its cases */
	GString *cases;
	unsigned int tests, failures, errors;
} Junit;

static const char *text_in(const RsWriter *writer, const RsCell *cells, const char *column)
{
	return cells[rs_table_find_column(writer->table, column)].text;
}

static void close_suite(Junit *junit)
{
	GString *out = junit->writer.out.text;

	if (!junit->trace)
		return;
	rs_append_xml_text(g_string_append(out, "  <testsuite name=\""), junit->trace);
	g_string_append_printf(out,
			       "\" tests=\"%u\" failures=\"%u\" errors=\"%u\">\n%s  </testsuite>\n",
			       junit->tests, junit->failures, junit->errors, junit->cases->str);
	junit->trace = NULL;
	g_string_truncate(junit->cases, 0);
	junit->tests = junit->failures = junit->errors = 0;
}

static void begin(RsWriter *writer)
{
	((Junit *)writer)->cases = rs_pool_string(writer->pool);
	g_string_append(writer->out.text, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites "
					  "name=\"ringside check\">\n");
}

static void row(RsWriter *writer, const RsCell *cells)
{
	const char *verdict = text_in(writer, cells, "verdict"),
		   *trace = text_in(writer, cells, "trace");
	bool has_failed = g_str_equal(verdict, "fail");
	const char *element = has_failed ? "failure" : "error";
	Junit *junit = (Junit *)writer;
	GString *out = junit->cases;
	g_auto(GStrv) lines = NULL;

	if (g_strcmp0(trace, junit->trace)) {
		close_suite(junit);
		junit->trace = rs_pool_add(writer->pool, g_strdup(trace), g_free);
	}
	junit->tests++;
	rs_append_xml_text(g_string_append(out, "    <testcase classname=\""), trace);
	rs_append_xml_text(g_string_append(out, "\" name=\""), text_in(writer, cells, "rule"));
	if (g_str_equal(verdict, "pass")) {
		g_string_append(out, "\"/>\n");
		return;
	}
	junit->failures += has_failed;
	junit->errors += !has_failed;
	g_string_append_printf(out, "\">\n      <%s type=\"%s\" message=\"", element, verdict);
	lines = g_strsplit(text_in(writer, cells, "detail"), "\n", 0);
	rs_append_xml_text(out, *lines);
	g_string_append(out, "\">");
	for (char **line = lines; *line; line++)
		rs_append_xml_text(g_string_append(out, line == lines ? "" : "\n"), *line);
	g_string_append_printf(out, "</%s>\n    </testcase>\n", element);
}

static void end(RsWriter *writer, G_GNUC_UNUSED uint64_t rows_left_out)
{
	close_suite((Junit *)writer);
	g_string_append(writer->out.text, "</testsuites>\n");
}

const RsWriterClass rs_junit_writer = {
	.size = sizeof(Junit),
	.begin = begin,
	.row = row,
	.end = end,
};
