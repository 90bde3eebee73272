// SPDX-License-Identifier: GPL-2.0-or-later
/* What the functions of one binary are called. */
#include "support/elf_image.h"
#include "support/suite.h"

#define T IMAGE_TEXT

static void every_layout_is_read(void)
{
	static const RsBuildId id = { 4, { 1, 2, 3, 4 } };

	for (int variant = 0; variant < 8; variant++) {
		g_autoptr(Image) image = image_new(EM_MIPS, variant & 1 ? 4 : 8, variant & 2);
		g_autoptr(RsBinary) binary = NULL;
		uint64_t address = 0;

		set_case("variant %d", variant);
		image->is_debug_only = variant & 4;
		image_build_id(image, &id);
		image_function(image, "work", T + 0x10, 0x20);
		image_symbol(image, SHT_SYMTAB, "_text", 0x500, 0, STB_GLOBAL, STT_NOTYPE);
		image_function(image, "imported", 0, 0);
		binary = image_load(image, "app");

		expect(!memcmp(&binary->build_id, &id, sizeof(id)));
		expect(rs_binary_address_at(binary, 0x1018, &address));
		expect_int(address, T + 0x18);
		expect(!rs_binary_address_at(binary, 0x800, &address));
		expect(!rs_binary_address_at(binary, 0x2000, &address));
		expect_function(binary, T + 0xf, NULL);
		expect_function(binary, T + 0x10, "work");
		expect_function(binary, T + 0x2f, "work");
		expect_function(binary, T + 0x30, NULL);
		expect_function(binary, 0x500, NULL);
		expect_int(rs_elf_symbols_find(&binary->symbols, "_text"), 0x500);
		expect_int(rs_elf_symbols_find(&binary->symbols, "imported"), 0);
	}
}

static void sections_stand_in_for_missing_segments(void)
{
	g_autoptr(Image) image = image_new(EM_X86_64, 8, false);
	g_autoptr(RsBinary) binary = NULL;
	uint64_t address = 0;

	image->lacks_segments = true;
	binary = image_load(image, "jitted-1-1.so");
	expect(rs_binary_address_at(binary, 0x1018, &address));
	expect_int(address, T + 0x18);
}

static void sizes_are_respected(void)
{
	g_autoptr(Image) image = image_new(EM_X86_64, 8, false);
	g_autoptr(RsBinary) binary = NULL;

	image_function(image, "last", T + 0x700, 0);
	image_function(image, "outer", T, 0x100);
	image_function(image, "inner", T + 0x20, 0x10);
	image_symbol(image, SHT_SYMTAB, "label", T + 0x40, 0, STB_LOCAL, STT_NOTYPE);
	image_symbol(image, SHT_SYMTAB, "assembly", T + 0x200, 0, STB_GLOBAL, STT_NOTYPE);
	image_symbol(image, SHT_SYMTAB, "table", T + 0x300, 8, STB_LOCAL, STT_OBJECT);
	binary = image_load(image, "app");

	expect_function(binary, T + 0x2f, "inner");
	expect_function(binary, T + 0x30, "outer");
	expect_function(binary, T + 0x40, "outer");
	expect_function(binary, T + 0x100, NULL);
	expect_function(binary, T + 0x2ff, "assembly");
	expect_function(binary, T + 0x300, NULL);
	expect_function(binary, T + IMAGE_TEXT_SIZE - 1, "last");
	expect_function(binary, T + IMAGE_TEXT_SIZE, NULL);
}

static void the_best_alias_is_chosen(void)
{
	static const struct {
		const char *name;
		unsigned int size, binding;
	} pairs[][2] = {
		{ { "__sized", 8, STB_LOCAL }, { "unsized", 0, STB_GLOBAL } },
		{ { "__global", 8, STB_GLOBAL }, { "weak", 8, STB_WEAK } },
		{ { "__weak", 8, STB_WEAK }, { "local", 8, STB_LOCAL } },
		{ { "malloc", 8, STB_GLOBAL }, { "__libc_malloc", 8, STB_GLOBAL } },
		{ { "pread64", 8, STB_GLOBAL }, { "pread", 8, STB_GLOBAL } },
	};

	for (size_t i = 0; i < 2 * G_N_ELEMENTS(pairs); i++) {
		g_autoptr(Image) image = image_new(EM_X86_64, 8, false);
		g_autoptr(RsBinary) binary = NULL;

		for (size_t j = i; j < i + 2; j++)
			image_symbol(image, SHT_SYMTAB, pairs[i / 2][j % 2].name, T,
				     pairs[i / 2][j % 2].size, pairs[i / 2][j % 2].binding,
				     STT_FUNC);
		binary = image_load(image, "app");
		expect_function(binary, T, pairs[i / 2][0].name);
	}
}

static void arm_marks_are_not_functions(void)
{
	g_autoptr(Image) image = image_new(EM_ARM, 4, false);
	g_autoptr(RsBinary) binary = NULL;

	image_function(image, "thumb", T + 1, 0x10);
	image_function(image, "unsized", T + 0x20, 0);
	image_symbol(image, SHT_SYMTAB, "$t", T + 0x10, 0, STB_LOCAL, STT_NOTYPE);
	image_symbol(image, SHT_SYMTAB, "$d.1", T + 0x30, 0, STB_LOCAL, STT_NOTYPE);
	binary = image_load(image, "app");
	expect_function(binary, T, "thumb");
	expect_function(binary, T + 0x10, NULL);
	expect_function(binary, T + 0x30, "unsized");
}

static void expect_shown_as(const char *name, const char *wanted)
{
	g_autoptr(Image) image = image_new(EM_X86_64, 8, false);
	g_autoptr(RsBinary) binary = NULL;

	image_function(image, name, T, 8);
	binary = image_load(image, "app");
	expect_function(binary, T, wanted);
}

static void names_are_demangled(void)
{
	expect_shown_as("memcpy@@GLIBC_2.14", "memcpy");
	expect_shown_as("_ZN5codec7DecoderIlE4stepEl", "codec::Decoder<long>::step");
	expect_shown_as("_ZN4disp4showEv@V1", "disp::show");
	expect_shown_as("_Z4emitIJilEEvDpT_", "emit<int, long>");
	expect_shown_as("_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write");
	expect_shown_as("_RNvNtCs1234_7mycrate3foo3bar", "mycrate::foo::bar");
	expect_shown_as("_Z", "_Z");
	expect_shown_as("_Rubbish", "_Rubbish");
}

/* Each level is a template of the level below, twice. */
static char *doubling_name(const char *start)
{
	static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
	const int levels = 34;
	GString *name = g_string_new(start);

	for (int i = 0; i < levels; i++)
		g_string_append(name, i ? "S0_I" : "1aI");
	g_string_append(name, "i");
	for (int i = 0; i < levels; i++)
		g_string_append_printf(name, "S%c_E", digits[i]);
	return g_string_free(g_string_append(name, "Evv"), FALSE);
}

static void explosive_names_stay_mangled(void)
{
	g_autofree char *doubling = doubling_name("_Z1fI"), *pack = doubling_name("_Z1fIDp");
	g_autofree char *pointers = g_strnfill(100000, 'P');
	g_autofree char *deep = g_strconcat("_Z1fI", pointers, "iEvv", NULL);

	expect_shown_as(doubling, doubling);
	expect_shown_as(pack, pack);
	expect_shown_as(deep, deep);
}

static void plt_entries_are_named(void)
{
	/* Each is one entry at 0x11800, which goes through the slot at 0x13018. */
	static const struct {
		uint16_t machine, word_size;
		const char *section, *relocations, *code;
		size_t size;
	} cases[] = {
		{ EM_X86_64, 8, ".plt", ".rela.plt",
		  LITERAL("\xff\x25\x12\x18\0\0\x68\1\0\0\0\xe9\0\0\0\0") },
		{ EM_X86_64, 8, ".plt.sec", ".rela.plt",
		  LITERAL("\xf3\x0f\x1e\xfa\xf2\xff\x25\x0d\x18\0\0\x0f\x1f\x44\0\0") },
		{ EM_X86_64, 8, ".plt", ".rela.plt",
		  LITERAL("\xf3\x0f\x1e\xfa\x68\1\0\0\0\xe9\0\0\0\0\x66\x90") },
		{ EM_X86_64, 8, ".plt.got", ".rela.dyn", LITERAL("\xff\x25\x12\x18\0\0\x66\x90") },
		{ EM_386, 4, ".plt", ".rel.plt",
		  LITERAL("\xff\x25\x18\x30\1\0\x68\x08\0\0\0\xe9\0\0\0\0") },
		{ EM_386, 4, ".plt", ".rel.plt",
		  LITERAL("\xff\xa3\x18\0\0\0\x68\x08\0\0\0\xe9\0\0\0\0") },
		{ EM_AARCH64, 8, ".plt", ".rela.plt",
		  LITERAL("\x10\0\0\xd0\x11\x0e\x40\xf9\x10\x62\0\x91\x20\x02\x1f\xd6") },
		{ EM_AARCH64, 8, ".plt", ".rela.plt",
		  LITERAL("\x5f\x24\x03\xd5\x10\0\0\xd0\x11\x0e\x40\xf9\x10\x62\0\x91"
			  "\x9f\x21\x03\xd5\x20\x02\x1f\xd6") },
		{ EM_ARM, 4, ".plt", ".rel.plt",
		  LITERAL("\0\xc6\x8f\xe2\x01\xca\x8c\xe2\x10\xf8\xbc\xe5") },
		{ EM_S390, 8, ".plt", ".rela.plt",
		  LITERAL("\xc0\x10\0\0\x0c\x0c\xe3\x10\x10\0\0\x04\x07\xf1\x0d\x10"
			  "\xe3\x10\x10\x0c\0\x14\xc0\xf4\0\0\0\0\0\0\0\x18") },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(Image) image = image_new(cases[i].machine, cases[i].word_size,
						   cases[i].machine == EM_S390);
		g_autoptr(RsBinary) binary = NULL;

		set_case("row %zu", i);
		put_data(&image_code_section(image, cases[i].section, IMAGE_PLT)->content,
			 cases[i].code, cases[i].size);
		image_section(image, ".got.plt", SHT_NOBITS)->address = 0x13000;
		image_relocation(image, cases[i].relocations, 0x13020, "other", 0);
		image_relocation(image, cases[i].relocations, 0x13018, "_ZN1a1bEv", 0);
		binary = image_load(image, "app");
		expect_function(binary, IMAGE_PLT, "a::b@plt");
		expect_function(binary, IMAGE_PLT + cases[i].size - 1, "a::b@plt");
		expect_function(binary, IMAGE_PLT + cases[i].size, NULL);
	}
}

static void indirect_plt_entries_are_named(void)
{
	g_autoptr(Image) image = image_new(EM_X86_64, 8, false);
	g_autoptr(RsBinary) binary = NULL;

	put_data(&image_code_section(image, ".plt", IMAGE_PLT)->content,
		 LITERAL("\xff\x25\x12\x18\0\0\x66\x90"));
	image_symbol(image, SHT_SYMTAB, "strlen", T, 8, STB_GLOBAL, STT_GNU_IFUNC);
	image_relocation(image, ".rela.plt", 0x13018, NULL, T);
	binary = image_load(image, "app");
	expect_function(binary, IMAGE_PLT, "strlen@plt");
}

int main(int argc, char **argv)
{
	static const Test tests[] = {
		TEST(every_layout_is_read),
		TEST(sections_stand_in_for_missing_segments),
		TEST(sizes_are_respected),
		TEST(the_best_alias_is_chosen),
		TEST(arm_marks_are_not_functions),
		TEST(names_are_demangled),
		TEST(explosive_names_stay_mangled),
		TEST(plt_entries_are_named),
		TEST(indirect_plt_entries_are_named),
	};

	return RUN_TESTS(argc, argv, "binary", tests);
}
