// SPDX-License-Identifier: GPL-2.0-or-later
/* The writers, on a small table of awkward values. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "engine/sort_limit.h"
#include "output/writer.h"
#include "support/result.h"

static const RsColumn columns[] = {
	{ "name", RS_COLUMN_TEXT, "Name", RS_KEEP },
	{ "dur_ns", RS_COLUMN_DURATION, "Length", RS_KEEP },
	{ NULL, RS_COLUMN_SHARE, "Share", RS_KEEP },
	{ "partial", RS_COLUMN_BOOLEAN, NULL, RS_KEEP },
};
static const RsTable table = { .name = "things", .title = "Things", RS_COLUMNS(columns) };
static const RsStyle plain = { .width = 80 };

/* Returns the writer's errno. */
static int write_table(RsFormat format, const RsStyle *style, int fd, const char *name,
		       RsCell length)
{
	g_autoptr(RsWriter) writer = rs_writer_new(format, style, fd);

	writer->sink.begin(&writer->sink, &table);
	RS_ROW(&writer->sink, rs_text(name), length, rs_share(1, 4), rs_number(true));
	writer->sink.end(&writer->sink, 37);
	return rs_writer_finish(writer);
}

static char *render(RsFormat format, const RsStyle *style, const char *name, RsCell length)
{
	const char *path = scratch_write("output", "", 0);
	int fd = open(path, O_WRONLY);
	char *text = NULL;

	expect_int(write_table(format, style, fd, name, length), 0);
	close(fd);
	g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
	return text;
}

/* JSON leaves the spacing free. */
static char *render_compact_json(const char *name, RsCell length)
{
	g_autofree char *text = render(RS_FORMAT_JSON, &plain, name, length);
	g_auto(GStrv) words = g_strsplit_set(text, " \t\n", 0);

	return g_strjoinv("", words);
}

static void json_has_exact_integers_and_nulls(void)
{
	g_autofree char *known = render_compact_json("a", rs_number(1700000000000000001));
	g_autofree char *unknown = render_compact_json(NULL, rs_number_if(false, 0));

	expect_text(known, "{\"schema\":1,\"tables\":{\"things\":[{\"name\":\"a\",\"dur_ns\":"
			   "1700000000000000001,\"partial\":true}]}}");
	expect_contains(unknown, "{\"name\":null,\"dur_ns\":null,");
}

static void json_escapes_strings(void)
{
	g_autofree char *text = render_compact_json("operator\"\"\\\x01", rs_number(1));

	expect_contains(text, "\"operator\\\"\\\"\\\\\\u0001\"");
}

static void csv_quotes_and_disarms_formulas(void)
{
	static const char *const cases[][2] = {
		{ "plain", "plain" },	  { NULL, "" },		  { "a,b", "\"a,b\"" },
		{ "a\"b", "\"a\"\"b\"" }, { "a\nb", "\"a\nb\"" }, { "=1", "'=1" },
		{ "+1", "'+1" },	  { "-1", "'-1" },	  { "@a", "'@a" },
		{ "=a,b", "\"'=a,b\"" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *text = render(RS_FORMAT_CSV, &plain, cases[i][0], rs_number(-5));
		g_autofree char *wanted =
			g_strdup_printf("name,dur_ns,partial\n%s,-5,true\n", cases[i][1]);

		expect_text(text, wanted);
	}
}

static void text_has_units_and_no_control_characters(void)
{
	g_autofree char *text = render(RS_FORMAT_TEXT, &plain, "a\x1b[2Jb", rs_number(38400000));

	expect_contains(text, "a\\x1b[2Jb");
	expect_contains(text, "38.4 ms");
	expect_contains(text, "37");
	expect(!strchr(text, '\x1b'));
}

static void text_is_coloured_on_request(void)
{
	g_autofree char *text = render(RS_FORMAT_TEXT, &(RsStyle){ .width = 80, .colour = true },
				       "a", rs_number(1));

	expect_contains(text, "\x1b[");
}

static void failure_to_write_is_reported(void)
{
	int fd = open(scratch_write("read-only", "", 0), O_RDONLY);

	for (RsFormat format = RS_FORMAT_TEXT; format <= RS_FORMAT_CSV; format++)
		expect_int(write_table(format, &plain, fd, "a", rs_number(1)), EBADF);
	close(fd);
}

static void unsigned_column_sorts_as_unsigned(void)
{
	static const RsColumn pair[] = { { "id", RS_COLUMN_ID, "Id", RS_KEEP },
					 { "address", RS_COLUMN_UNSIGNED, "Address", RS_KEEP } };
	static const RsTable pairs = { .name = "pair", RS_COLUMNS(pair), .limit = RS_LIMIT_ALL };
	static const RsReading reading;
	g_autoptr(Result) result = result_new();
	g_autoptr(RsSortLimit) view = rs_sort_limit_new(
		&(RsViewOptions){ .sort = "address", .order = RS_SORT_DOWN, .top = 1 }, &reading,
		&result->sink);
	RsSink *sink = rs_sort_limit_sink(view);

	sink->begin(sink, &pairs);
	RS_ROW(sink, rs_number(1), rs_number(0x1000));
	RS_ROW(sink, rs_number(2), rs_number(-0x1000));
	sink->end(sink, 0);
	expect_rows(result, "pair", "id", "2");
}

int main(int argc, char **argv)
{
	static const Test tests[] = {
		TEST(json_has_exact_integers_and_nulls),
		TEST(json_escapes_strings),
		TEST(csv_quotes_and_disarms_formulas),
		TEST(text_has_units_and_no_control_characters),
		TEST(text_is_coloured_on_request),
		TEST(failure_to_write_is_reported),
		TEST(unsigned_column_sorts_as_unsigned),
	};

	return RUN_TESTS(argc, argv, "writers", tests);
}
