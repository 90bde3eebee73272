// SPDX-License-Identifier: GPL-2.0-or-later
/* Kernel addresses, as each architecture's memory map has them and as formats spell them. */
#include "output/addresses.h"
#include "support/suite.h"

static void expect_masked(bool only_top_half, const char *text, const char *wanted)
{
	g_autoptr(RsPool) pool = rs_pool_new();
	g_autofree char *masked =
		rs_address_mask_text(rs_address_mask_new(pool, only_top_half, NULL), text);

	expect_text(masked, wanted ? wanted : text);
}

static void the_top_half_goes_in_any_spelling(void)
{
	static const char *const cases[][2] = {
		{ "mutex 0xffff888003a1b2c0", "mutex address#1" },
		{ "[<ffffffff81234567>] f+0x1a/0x30", "[<address#1>] f+0x1a/0x30" },
		{ "timer=FFFF800008123450,", "timer=address#1," },
		{ "ff11000103a1b2c0 0xf5ff000003a1b2c0", "address#1 address#2" },
		{ "nip c000000000123456.", "nip address#1." },
		{ "lock_ffff888003a1b2c0ULL", "lock_address#1ULL" },
		{ "inodeffff888003a1b2c0", "inodeaddress#1" },
		{ "ffff888003a1b2c0ffffffff81234567", "address#1address#2" },
		{ "cut at 0xffffffff9a2", "cut at address#1" },
		{ "0x8117bf25", "address#1" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		expect_masked(true, cases[i][0], cases[i][1]);
		expect_masked(false, cases[i][0], cases[i][1]);
	}
}

static void one_address_has_one_number(void)
{
	expect_masked(true,
		      "0xffffffff81000000;0xffffffff81000001;ffffffff81000000 "
		      "18446744071578845184 =-2130706432",
		      "address#1;address#2;address#1 address#1 =address#1");
}

static void low_addresses_go_unless_the_kernel_is_known_to_be_high(void)
{
	static const char *const cases[][2] = {
		{ "work=0xc1234560 function=c0305284", "work=address#1 function=address#2" },
		{ "at 0x80123456", "at address#1" },
		{ "=> 80123456 [<80123460>] call_site=80123464",
		  "=> address#1 [<address#2>] call_site=address#3" },
		{ "f;0x1a2b3c;0x3ff80012340", "f;address#1;address#2" },
		{ "ip 0000000000412346 call_site=2f1a3c", "ip address#1 call_site=address#2" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		expect_masked(false, cases[i][0], cases[i][1]);
		expect_masked(true, cases[i][0], NULL);
	}
}

static void other_numbers_and_names_stay(void)
{
	static const char *const texts[] = {
		"0x130a 0x7f2a59dcb000 main+0x123456",
		"dfd: 0xffffffffffffff9c ret=0xfffffff5 mask=ffffffff sector=18446744073709551615",
		"runtime=81234567 expires=1798178157715532487 delta=-4000000 at 1234.567890",
		"nightly/1a2b3c4d/trace.dat irq/45-fe300000.mmc name=e1000e facade",
		"bpf_prog_a1b2c3d4e5f60718_filter",
		"build id 9f86d081884c7d659a2feaa0c55ad015a3bf4f1b",
		"skip=81234567 ip=10.0.0.1",
		"0x 0",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
		expect_masked(false, texts[i], NULL);
}

int main(int argc, char **argv)
{
	static const Test tests[] = {
		TEST(the_top_half_goes_in_any_spelling),
		TEST(one_address_has_one_number),
		TEST(low_addresses_go_unless_the_kernel_is_known_to_be_high),
		TEST(other_numbers_and_names_stay),
	};

	return RUN_TESTS(argc, argv, "addresses", tests);
}
