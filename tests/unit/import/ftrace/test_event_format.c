// SPDX-License-Identifier: GPL-2.0-or-later
/* The reader of format text, which may be damaged. */
#include <string.h>

#include "import/ftrace/event_format.h"
#include "support/suite.h"

static const char sound[] =
	"name: example\nID: 42\nformat:\n"
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
	"\tfield:char comm[15 + sizeof(char)];\toffset:8;\tsize:16;\tsigned:0;\n"
	"\tfield:__data_loc char[] path;\toffset:24;\tsize:4;\tsigned:0;\n"
	"\tfield:const void * where;\toffset:32;\tsize:8;\tsigned:0;\n"
	"\tfield:int last;\toffset:40;\tsize:4;\tsigned:1;\n\n"
	"print fmt: \"%d\", REC->last / 0 + 1/0\n";

static int offset_of(const char *text, const char *name)
{
	RsFieldLine line;

	return rs_format_find_line(text, name, &line) ? (int)line.offset : -1;
}

static void fields_are_found(void)
{
	g_autofree char *name = NULL;
	RsFieldLine line;
	unsigned int id;

	expect(rs_format_identify(sound, &name, &id) && id == 42);
	expect_int(offset_of(sound, "common_type"), 0);
	expect_int(offset_of(sound, "where"), 32);
	expect(rs_format_find_line(sound, "comm", &line) && line.size == 16 && line.is_array);
	expect(rs_format_find_line(sound, "path", &line) && line.storage == RS_FIELD_DATA_LOC);
	expect(rs_format_find_line(sound, "last", &line) && line.offset == 40 && line.size == 4 &&
	       line.is_signed);
	expect(!rs_format_find_line(sound, "las", &line));
}

static void malformed_field_spares_the_others(void)
{
	static const char *const edits[][2] = {
		{ "(char)]", "(char)" },
		{ "offset:8", "offset:-8" },
		{ "offset:8", "offset:4294967304" },
		{ "size:16", "size:" },
		{ "char comm", "char \"comm" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(edits); i++) {
		g_autoptr(GString) text = g_string_new(sound);

		set_case("%s", edits[i][1]);
		g_string_replace(text, edits[i][0], edits[i][1], 1);
		expect_int(offset_of(text->str, "comm"), -1);
		expect_int(offset_of(text->str, "last"), 40);
	}
}

static void formats_without_a_usable_id_are_refused(void)
{
	static const char *const texts[] = { "", "name: x", "name: x\nID:\n",
					     "name: x\nID: 65536\n", "ID: 1\n" };

	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
		g_autofree char *name = NULL;
		unsigned int id;

		set_case("row %zu", i);
		expect(!rs_format_identify(texts[i], &name, &id));
	}
}

static void text_cut_anywhere_gives_no_wrong_offset(void)
{
	for (size_t length = 0; length < sizeof(sound); length++) {
		g_autofree char *text = g_strndup(sound, length);
		int offset = offset_of(text, "last");

		set_case("cut at %zu", length);
		expect(offset == 40 || (offset == -1 && !strstr(text, "print fmt")));
	}
}

static void corrupted_text_never_crashes(void)
{
	static const char troublemakers[] = "[]();:*\"'\\\n\t 09_/\xff";
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	const int rounds = 3000;
	int parsed = 0;

	for (int round = 0; round < rounds; round++) {
		g_autofree char *text = g_strdup(sound);

		for (int i = 0; i < 2; i++)
			text[g_rand_int(random) % strlen(sound)] =
				troublemakers[g_rand_int(random) % strlen(troublemakers)];
		parsed += offset_of(text, "last") == 40;
	}
	expect(parsed > rounds / 2);
}

int main(int argc, char **argv)
{
	static const Test tests[] = {
		TEST(fields_are_found),
		TEST(malformed_field_spares_the_others),
		TEST(formats_without_a_usable_id_are_refused),
		TEST(text_cut_anywhere_gives_no_wrong_offset),
		TEST(corrupted_text_never_crashes),
	};

	return RUN_TESTS(argc, argv, "format", tests);
}
