// SPDX-License-Identifier: GPL-2.0-or-later
/* Damaged binaries give fewer names and frames, but no crash, hang or leak. */
#include "support/elf_stack.h"
#include "support/suite.h"

#define SP UINT64_C(0x7fff0000)
#define SEEDS 600
#define HEADERS_SIZE 176
#define TABLES_START (IMAGE_CODE_END - IMAGE_BASE)

static const struct {
	RsArch arch;
	uint16_t machine, word_size;
	bool big_endian;
} kinds[] = {
	{ RS_ARCH_X86_64, EM_X86_64, 8, false },
	{ RS_ARCH_I386, EM_386, 4, false },
	{ RS_ARCH_ARM64, EM_AARCH64, 8, true },
	{ RS_ARCH_OTHER, EM_ARM, 4, true },
};

static Bytes full_file(size_t kind)
{
	g_autoptr(Image) image =
		image_new(kinds[kind].machine, kinds[kind].word_size, kinds[kind].big_endian);
	g_auto(Bytes) mini = { 0 };

	image_build_id(image, &(RsBuildId){ 4, { 1, 2, 3, 4 } });
	image_symbol(image, SHT_DYNSYM, "_ZN5codec7DecoderIlE4stepEl", IMAGE_TEXT, 0x40, STB_GLOBAL,
		     STT_FUNC);
	mini = image_bytes(image);
	image_mini_debug_info(image, mini.array->data, mini.array->len);
	image_debug_link(image, "app", image, 0);
	if (kind % 2)
		image_function(image, "_RNvNtCs1234_7mycrate3foo3bar", IMAGE_TEXT + 0x40, 0);
	put_data(&image_code_section(image, ".plt", IMAGE_PLT)->content,
		 LITERAL("\xff\x25\x12\x18\0\0\x66\x90"));
	image_relocation(image, ".rela.plt", 0x13018, "puts", 0);
	image_frame(image, ".eh_frame", IMAGE_TEXT, 0x40, false,
		    LITERAL("\x44\x0e\x20\x83\x02\x0a\x44\x0b"));
	image_frame(image, ".eh_frame", IMAGE_TEXT + 0x40, 0x40, true,
		    LITERAL("\x0f\x03\x77\x08\x06\x10\x10\x02\x77\x10"));
	image_frame(image, ".debug_frame", IMAGE_TEXT + 0x80, 0x40, false,
		    LITERAL("\x41\x0e\x10\x86\x02"));
	return image_bytes(image);
}

static void use(const GByteArray *file, RsArch arch, GRand *random)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(RsBinary) binary = rs_binary_open(
		&(RsSearchPaths){ 0 }, scratch_write("app", file->data, file->len), &error);
	Thread thread = { arch, .sp = SP, .fp = SP + 16, .link = STACK_BIAS + IMAGE_TEXT + 4 };
	uint64_t address, frames[STACK_MOST_FRAMES];

	expect(!binary != !error);
	if (!binary)
		return;
	for (size_t i = 0; i < STACK_WORDS; i++)
		thread.words[i] = g_rand_int_range(random, 0, 32) * 8 +
				  (g_rand_boolean(random) ? SP : STACK_BIAS + IMAGE_TEXT);
	rs_elf_symbols_find(&binary->symbols, "_text");
	g_free(rs_binary_function_at(binary, IMAGE_PLT));
	for (uint64_t offset = 0x1000; offset < 0x1100; offset += 0x18) {
		if (rs_binary_address_at(binary, offset, &address))
			g_free(rs_binary_function_at(binary, address));
		thread.pc = STACK_BIAS + IMAGE_BASE + offset;
		expect(unwind_thread(&thread, binary, frames) < STACK_MOST_FRAMES);
	}
}

static void mutated_and_cut_files_are_survived(void)
{
	isolate_caches();
	for (size_t kind = 0; kind < G_N_ELEMENTS(kinds); kind++) {
		g_auto(Bytes) sound = full_file(kind);

		for (guint32 seed = 0; seed < SEEDS; seed++) {
			g_autoptr(GRand) random = g_rand_new_with_seed(seed);
			g_autoptr(GByteArray) file = g_byte_array_new();

			set_case("kind %zu, seed %u", kind, seed);
			g_byte_array_append(file, sound.array->data, sound.array->len);
			for (guint32 i = 0; i <= seed % 8; i++) {
				int at = g_rand_int_range(random, TABLES_START - HEADERS_SIZE,
							  file->len);

				file->data[at < TABLES_START ? TABLES_START - 1 - at : at] =
					g_rand_int(random);
			}
			if (seed % 10 == 0)
				g_byte_array_set_size(file, g_rand_int_range(random, 0, file->len));
			use(file, kinds[kind].arch, random);
		}
	}
}

int main(int argc, char **argv)
{
	static const Test tests[] = {
		TEST(mutated_and_cut_files_are_survived),
	};

	return RUN_TESTS(argc, argv, "binary_damage", tests);
}
