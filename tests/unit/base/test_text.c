// SPDX-License-Identifier: GPL-2.0-or-later
/* Numbers and untrusted strings, to and from text. */
#include "base/digits.h"
#include "base/names.h"
#include "base/printable.h"
#include "base/text.h"
#include "support/suite.h"

#define REFUSED (-1)

static void numbers_print_for_people(void)
{
	static const struct {
		void (*append)(GString *, int64_t);
		int64_t number;
		const char *wanted;
	} cases[] = {
		{ rs_append_duration, 0, "0 ns" },
		{ rs_append_duration, 999, "999 ns" },
		{ rs_append_duration, 1000, "1.00 us" },
		{ rs_append_duration, 9996, "10.0 us" },
		{ rs_append_duration, 99960, "100 us" },
		{ rs_append_duration, 999600, "1.00 ms" },
		{ rs_append_duration, 38400000, "38.4 ms" },
		{ rs_append_duration, 2500000000, "2.50 s" },
		{ rs_append_seconds, 14958254393007001, "14958254.393007" },
		{ rs_append_seconds, -1000, "-0.000001" },
		{ rs_append_count, 999, "999" },
		{ rs_append_count, 1234567, "1,234,567" },
		{ rs_append_count, -123456, "-123,456" },
		{ rs_append_signed, 0, "0" },
		{ rs_append_signed, INT64_MIN, "-9223372036854775808" },
		{ rs_append_signed, INT64_MAX, "9223372036854775807" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(GString) text = g_string_new("#");

		cases[i].append(text, cases[i].number);
		expect_text(text->str + 1, cases[i].wanted);
	}
}

static void durations_parse_exactly(void)
{
	static const struct {
		const char *text;
		int64_t default_unit, wanted;
	} cases[] = {
		{ "500us", 0, 500000 },
		{ "1.5ms", 0, 1500000 },
		{ ".25s", 0, 250000000 },
		{ "7", 1000, 7000 },
		{ "14958254.393007001", RS_NS_PER_SECOND, 14958254393007001 },
		{ "9223372036854775807ns", 0, INT64_MAX },
		{ "9223372036854775808ns", 0, REFUSED },
		{ "9223372036.9s", 0, REFUSED },
		{ "7", 0, REFUSED },
		{ "0", 0, 0 },
		{ "", 1, REFUSED },
		{ "ms", 1, REFUSED },
		{ "-1ms", 1, REFUSED },
		{ "1e3", 1, REFUSED },
		{ "1.2.3s", 1, REFUSED },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		int64_t ns;

		set_case("'%s'", cases[i].text);
		expect_int(rs_parse_duration(cases[i].text, cases[i].default_unit, &ns) ? ns :
											  REFUSED,
			   cases[i].wanted);
	}
}

static void control_characters_are_escaped(void)
{
	static const char *const cases[][2] = {
		{ "caf\xc3\xa9", "caf\xc3\xa9" },   { "a\nb\t", "a\\nb\\t" },
		{ "\x1b[2J\x7f", "\\x1b[2J\\x7f" }, { "cut\xc3", "cut\\xc3" },
		{ "\xc2\x9b", "\\u009b" },	    { "\xe2\x80\xa8", "\\u2028" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(GString) text = g_string_new(NULL);

		rs_append_escaped(text, cases[i][0]);
		expect_text(text->str, cases[i][1]);
	}
}

static void lines_and_prefixes(void)
{
	char text[] = "one\n\nlast", *rest = text;

	expect_text(rs_next_line(&rest), "one");
	expect_text(rs_next_line(&rest), "");
	expect_text(rs_next_line(&rest), "last");
	expect_text(rs_next_line(&rest), NULL);
	expect_text(rs_after_prefix("cpu12", "cpu"), "12");
	expect_text(rs_after_prefix("cp", "cpu"), NULL);
}

static void names_are_kept_once(void)
{
	RsNames *names = rs_names_new();
	uint32_t id = rs_names_add(names, "worker", 4);

	expect_text(rs_names_get(names, id), "work");
	expect_int(rs_names_add(names, "work\0xx", 7), id);
	expect(rs_names_add(names, "worker", 6) != id);
	expect_text(rs_names_get(names, 0), NULL);
	rs_names_free(names);
}

static void any_unprintable_byte_is_spotted(void)
{
	for (size_t length = 1; length <= 25; length++) {
		for (size_t i = 0; i < 256 * length; i++) {
			g_autofree char *text = g_strnfill(length, length % 2 ? ' ' : '~');

			text[i / 256] = (char)(i % 256);
			expect_int(rs_is_printable_ascii(text, length), !!g_ascii_isprint(i % 256));
		}
	}
}

int main(int argc, char **argv)
{
	static const Test tests[] = {
		TEST(numbers_print_for_people),
		TEST(durations_parse_exactly),
		TEST(control_characters_are_escaped),
		TEST(any_unprintable_byte_is_spotted),
		TEST(lines_and_prefixes),
		TEST(names_are_kept_once),
	};

	return RUN_TESTS(argc, argv, "text", tests);
}
