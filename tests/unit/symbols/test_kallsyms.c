// SPDX-License-Identifier: GPL-2.0-or-later
/* An address gets a name only where that name is sure. */
#include "support/suite.h"
#include "symbols/kallsyms.h"

static void addresses_find_their_functions(void)
{
	static const char text[] = "c0002000 t second\t/src/b.c:7\n"
				   "not a symbol\n"
				   "c0001000 T first\n"
				   "c0001000 T alias\n"
				   "c0001800 A absolute\n"
				   "c0001900 t $x\n"
				   "c0003000 D data\n"
				   "d0000000 t in_module\t[ext4]\n"
				   "d0000100 t last\t[ext4]";
	static const struct {
		uint64_t address;
		const char *name, *module;
	} cases[] = {
		{ 0xc0000fff, NULL, NULL },	{ 0xc0001000, "first", NULL },
		{ 0xc0001fff, "first", NULL },	{ 0xc0002000, "second", NULL },
		{ 0xc0003010, NULL, NULL },	{ 0xd00000ff, "in_module", "ext4" },
		{ 0xd0000100, "last", "ext4" }, { 0xe0000000, NULL, NULL },
		{ UINT64_MAX, NULL, NULL },
	};
	RsKallsyms *kallsyms = rs_kallsyms_new(g_strdup(text));

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		const char *name, *module;
		bool found = rs_kallsyms_find(kallsyms, cases[i].address, &name, &module);

		set_case("row %zu", i);
		expect_text(found ? name : NULL, cases[i].name);
		expect_text(found ? module : NULL, cases[i].module);
	}
	expect(!rs_kallsyms_is_hidden(kallsyms));
	rs_kallsyms_free(kallsyms);
}

static void hidden_addresses_differ_from_an_empty_list(void)
{
	for (int hidden = 0; hidden < 2; hidden++) {
		RsKallsyms *kallsyms =
			rs_kallsyms_new(g_strdup(hidden ? "00000000 T f\n00000000 T g\n" : ""));
		const char *name, *module;

		expect_int(rs_kallsyms_is_hidden(kallsyms), hidden);
		expect(!rs_kallsyms_find(kallsyms, 0x10, &name, &module));
		rs_kallsyms_free(kallsyms);
	}
}

int main(int argc, char **argv)
{
	static const Test tests[] = {
		TEST(addresses_find_their_functions),
		TEST(hidden_addresses_differ_from_an_empty_list),
	};

	return RUN_TESTS(argc, argv, "kallsyms", tests);
}
