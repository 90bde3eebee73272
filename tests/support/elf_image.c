// SPDX-License-Identifier: GPL-2.0-or-later
#include "support/elf_image.h"

#include <lzma.h>
#include <zlib.h>

#include "support/suite.h"

#define PAGE 0x1000
#define HEADERS_SIZE 0x400
#define NAMES_INDEX 1

static void free_section(void *section)
{
	bytes_clear(&((ImageSection *)section)->content);
	g_free(section);
}

Image *image_new(uint16_t machine, size_t word_size, bool big_endian)
{
	Image *image = g_new(Image, 1);

	*image = (Image){ machine, word_size, big_endian,
			  .sections = g_ptr_array_new_with_free_func(free_section) };
	image_section(image, ".shstrtab", SHT_STRTAB);
	put_fill(&image_code_section(image, ".text", IMAGE_TEXT)->content, 0x90, IMAGE_TEXT_SIZE);
	return image;
}

void image_free(Image *image)
{
	g_ptr_array_unref(image->sections);
	g_free(image);
}

ImageSection *image_section(Image *image, const char *name, uint32_t type)
{
	ImageSection *section;

	for (guint i = 0; i < image->sections->len; i++) {
		section = image->sections->pdata[i];
		if (g_str_equal(section->name, name))
			return section;
	}
	section = g_new(ImageSection, 1);
	g_ptr_array_add(image->sections, section);
	*section = (ImageSection){ name, type, .index = image->sections->len,
				   .content = bytes_new(image->big_endian) };
	if (type == SHT_STRTAB)
		put_string(&section->content, "");
	put_string(&((ImageSection *)image->sections->pdata[0])->content, name);
	return section;
}

ImageSection *image_code_section(Image *image, const char *name, uint64_t address)
{
	ImageSection *section = image_section(image, name, SHT_PROGBITS);

	section->flags = SHF_ALLOC | SHF_EXECINSTR;
	section->address = address;
	return section;
}

void image_code(Image *image, uint64_t address, const void *code, size_t size)
{
	memcpy(image_section(image, ".text", SHT_PROGBITS)->content.array->data +
		       (address - IMAGE_TEXT),
	       code, size);
}

static uint16_t section_index_of(const Image *image, uint64_t address)
{
	for (guint i = 0; i < image->sections->len; i++) {
		const ImageSection *section = image->sections->pdata[i];

		if (section->address && address - section->address < section->content.array->len)
			return section->index;
	}
	return address ? SHN_ABS : SHN_UNDEF;
}

uint32_t image_symbol(Image *image, uint32_t table, const char *name, uint64_t address,
		      uint64_t size, unsigned int binding, unsigned int type)
{
	ImageSection *names =
		image_section(image, table == SHT_SYMTAB ? ".strtab" : ".dynstr", SHT_STRTAB);
	ImageSection *symbols =
		image_section(image, table == SHT_SYMTAB ? ".symtab" : ".dynsym", table);
	size_t entry_size = image->word_size == 8 ? 24 : 16;
	Bytes *out = &symbols->content;

	symbols->link = names->index;
	if (!out->array->len)
		put_fill(out, 0, entry_size);
	put_number(out, 4, names->content.array->len);
	put_string(&names->content, name);
	if (image->word_size == 4) {
		put_number(out, 4, address);
		put_number(out, 4, size);
	}
	put_number(out, 1, binding << 4 | type);
	put_number(out, 1, STV_DEFAULT);
	put_number(out, 2, section_index_of(image, address));
	if (image->word_size == 8) {
		put_number(out, 8, address);
		put_number(out, 8, size);
	}
	return out->array->len / entry_size - 1;
}

void image_function(Image *image, const char *name, uint64_t address, uint64_t size)
{
	image_symbol(image, SHT_SYMTAB, name, address, size, STB_GLOBAL, STT_FUNC);
}

void image_relocation(Image *image, const char *section, uint64_t slot, const char *symbol,
		      uint64_t addend)
{
	bool has_addend = g_str_has_prefix(section, ".rela");
	Bytes *out = &image_section(image, section, has_addend ? SHT_RELA : SHT_REL)->content;
	uint64_t index =
		symbol ? image_symbol(image, SHT_DYNSYM, symbol, 0, 0, STB_GLOBAL, STT_FUNC) : 0;

	put_number(out, image->word_size, slot);
	put_number(out, image->word_size, index << (image->word_size == 8 ? 32 : 8) | 7);
	if (has_addend)
		put_number(out, image->word_size, addend);
}

void image_build_id(Image *image, const RsBuildId *id)
{
	Bytes *out = &image_section(image, ".note.gnu.build-id", SHT_NOTE)->content;

	put_number(out, 4, 4);
	put_number(out, 4, id->size);
	put_number(out, 4, NT_GNU_BUILD_ID);
	put_string(out, "GNU");
	put_data(out, id->bytes, id->size);
	put_padding(out, 4);
}

void image_debug_link(Image *image, const char *name, const Image *debug, uint32_t crc_error)
{
	Bytes *out = &image_section(image, ".gnu_debuglink", SHT_PROGBITS)->content;
	g_auto(Bytes) file = image_bytes(debug);

	put_string(out, name);
	put_padding(out, 4);
	put_number(out, 4, crc32(0, file.array->data, file.array->len) ^ crc_error);
}

void image_mini_debug_info(Image *image, const void *plain, size_t size)
{
	size_t capacity = lzma_stream_buffer_bound(size), used = 0;
	g_autofree uint8_t *packed = g_malloc(capacity);

	g_assert_cmpint(lzma_easy_buffer_encode(0, LZMA_CHECK_CRC32, NULL, plain, size, packed,
						&used, capacity),
			==, LZMA_OK);
	put_data(&image_section(image, ".gnu_debugdata", SHT_PROGBITS)->content, packed, used);
}

static void end_frame_entry(Bytes *out, size_t start)
{
	put_padding(out, 8);
	store_number(out, start, 4, out->array->len - start - 4);
}

void image_frame(Image *image, const char *section, uint64_t address, uint64_t size, bool is_signal,
		 const void *program, size_t program_size)
{
	Bytes *out = &image_section(image, section, SHT_PROGBITS)->content;
	bool is_eh = g_str_equal(section, ".eh_frame");
	size_t common = put_number(out, 4, 0), own;

	put_number(out, 4, is_eh ? 0 : UINT32_MAX);
	put_number(out, 1, 1);
	put_string(out, is_signal ? "zS" : "");
	put_number(out, 1, 1); /* the unit of code */
	put_number(out, 1, 0x80 - image->word_size); /* the unit of data: minus one word */
	put_number(out, 1, image->machine == EM_AARCH64 ? 30 : image->machine == EM_386 ? 8 : 16);
	put_fill(out, 0, is_signal);
	if (image->machine == EM_AARCH64)
		put_data(out, LITERAL("\x0c\x1f\x00")); /* CFA = sp */
	else if (image->machine == EM_386)
		put_data(out, LITERAL("\x0c\x04\x04\x88\x01")); /* CFA = esp + 4; eip at CFA - 4 */
	else
		put_data(out, LITERAL("\x0c\x07\x08\x90\x01")); /* CFA = rsp + 8; rip at CFA - 8 */
	end_frame_entry(out, common);

	own = put_number(out, 4, 0);
	put_number(out, 4, is_eh ? own + 4 - common : common);
	put_number(out, image->word_size, address);
	put_number(out, image->word_size, size);
	put_fill(out, 0, is_signal);
	put_data(out, program, program_size);
	end_frame_entry(out, own);
}

static void put_segment(Bytes *out, const Image *image, uint32_t flags, uint64_t offset,
			uint64_t size)
{
	bool is_gone = image->is_debug_only && flags & PF_X;

	put_number(out, 4, PT_LOAD);
	if (image->word_size == 8)
		put_number(out, 4, flags);
	put_number(out, image->word_size, is_gone ? 0 : offset);
	put_number(out, image->word_size, IMAGE_BASE + offset);
	put_number(out, image->word_size, 0);
	put_number(out, image->word_size, is_gone ? 0 : size);
	put_number(out, image->word_size, size);
	if (image->word_size == 4)
		put_number(out, 4, flags);
	put_number(out, image->word_size, PAGE);
}

/* Returns where the offset of the section headers belongs. */
static size_t put_headers(Bytes *out, const Image *image)
{
	bool is_64_bit = image->word_size == 8;
	size_t sections_at;

	put_data(out, LITERAL(ELFMAG));
	put_number(out, 1, is_64_bit ? ELFCLASS64 : ELFCLASS32);
	put_number(out, 1, image->big_endian ? ELFDATA2MSB : ELFDATA2LSB);
	put_number(out, 1, EV_CURRENT);
	put_padding(out, EI_NIDENT);
	put_number(out, 2, ET_DYN);
	put_number(out, 2, image->machine);
	put_number(out, 4, EV_CURRENT);
	put_number(out, image->word_size, 0);
	put_number(out, image->word_size, is_64_bit ? 64 : 52);
	sections_at = put_number(out, image->word_size, 0);
	put_number(out, 4, 0);
	put_number(out, 2, is_64_bit ? 64 : 52);
	put_number(out, 2, is_64_bit ? 56 : 32);
	put_number(out, 2, image->lacks_segments ? 0 : 2);
	put_number(out, 2, is_64_bit ? 64 : 40);
	put_number(out, 2, image->sections->len + 1);
	put_number(out, 2, NAMES_INDEX);
	put_segment(out, image, PF_R, 0, HEADERS_SIZE);
	put_segment(out, image, PF_R | PF_X, IMAGE_TEXT - IMAGE_BASE, IMAGE_CODE_END - IMAGE_TEXT);
	put_padding(out, image->is_debug_only ? HEADERS_SIZE : IMAGE_CODE_END - IMAGE_BASE);
	return sections_at;
}

Bytes image_bytes(const Image *image)
{
	g_auto(Bytes) table = bytes_new(image->big_endian);
	Bytes out = bytes_new(image->big_endian);
	size_t sections_at = put_headers(&out, image), name_at = 1;

	put_fill(&table, 0, image->word_size == 8 ? 64 : 40);
	for (guint i = 0; i < image->sections->len; i++) {
		const ImageSection *section = image->sections->pdata[i];
		const GByteArray *content = section->content.array;
		bool is_code = section->flags & SHF_EXECINSTR;
		size_t offset = is_code ? section->address - IMAGE_BASE : out.array->len;

		if (!is_code)
			put_data(&out, content->data, content->len);
		else if (!image->is_debug_only)
			memcpy(out.array->data + offset, content->data, content->len);
		put_padding(&out, 8);
		put_number(&table, 4, name_at);
		put_number(&table, 4, is_code && image->is_debug_only ? SHT_NOBITS : section->type);
		put_number(&table, image->word_size, section->flags);
		put_number(&table, image->word_size, section->address);
		put_number(&table, image->word_size, offset);
		put_number(&table, image->word_size, content->len);
		put_number(&table, 4, section->link);
		put_number(&table, 4, 0);
		put_number(&table, image->word_size, 4);
		put_number(&table, image->word_size, 0);
		name_at += strlen(section->name) + 1;
	}
	store_number(&out, sections_at, image->word_size, out.array->len);
	put_data(&out, table.array->data, table.array->len);
	return out;
}

const char *image_write(const Image *image, const char *name)
{
	g_auto(Bytes) file = image_bytes(image);

	return scratch_write(name, file.array->data, file.array->len);
}

RsBinary *image_load(const Image *image, const char *name)
{
	RsBinary *binary;

	isolate_caches();
	binary = rs_binary_open(&(RsSearchPaths){ 0 }, image_write(image, name), NULL);
	g_assert_nonnull(binary);
	return binary;
}

void isolate_caches(void)
{
	g_setenv("HOME", scratch_path("home"), TRUE);
	g_unsetenv("PERF_BUILDID_DIR");
	g_unsetenv("DEBUGINFOD_CACHE_PATH");
	g_unsetenv("XDG_CACHE_HOME");
}

void expect_function_at(const char *where, RsBinary *binary, uint64_t address, const char *wanted)
{
	g_autofree char *name =
		binary ? rs_binary_function_at(binary, address) : g_strdup("no binary");

	expect_text_at(where, "the function", name, wanted);
}
