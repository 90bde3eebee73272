// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/binary.h"

#include "symbols/demangle.h"
#include "symbols/elf_plt.h"

typedef struct {
	uint64_t offset, address, size;
	bool is_code;
} Segment;

/* objcopy rewrites the program headers of a debug file to fit what is left in it. */
static bool has_lost_offsets(const RsElf *elf)
{
	GElf_Phdr header;

	for (int i = 0; elf->is_debug_only && gelf_getphdr(elf->handle, i, &header); i++)
		if (header.p_type == PT_LOAD && header.p_flags & PF_X &&
		    header.p_filesz < header.p_memsz)
			return true;
	return false;
}

static void read_segments(RsBinary *binary, const RsElf *elf)
{
	bool must_rebuild = has_lost_offsets(elf);
	uint64_t end = 0;
	GElf_Phdr header;

	for (int i = 0; gelf_getphdr(elf->handle, i, &header); i++) {
		Segment segment = { header.p_offset, header.p_vaddr, header.p_filesz,
				    header.p_flags & PF_X };

		if (header.p_type != PT_LOAD)
			continue;
		/* Linkers put a segment at the first offset that is congruent with its address. */
		if (must_rebuild) {
			segment.offset = end + (header.p_vaddr - end) % MAX(header.p_align, 1);
			segment.size = header.p_memsz;
			end = segment.offset + segment.size;
		}
		g_array_append_val(binary->segments, segment);
		/* A writable segment's size in the file is lost, and so are later offsets. */
		if (must_rebuild && header.p_flags & PF_W)
			break;
	}
}

/* For files without program headers, as `perf inject --jit` has written. */
static void read_sections_as_segments(RsBinary *binary, const RsElf *elf)
{
	for (RsElfSection section = { 0 }; rs_elf_next_section(elf, &section);) {
		const GElf_Shdr *header = &section.header;
		Segment segment = { header->sh_offset, header->sh_addr, header->sh_size, true };

		if (header->sh_type == SHT_PROGBITS && header->sh_flags & SHF_EXECINSTR)
			g_array_append_val(binary->segments, segment);
	}
}

RsElf *rs_binary_open_debug_file(const RsBinary *binary, const RsElf *elf,
				 bool (*useful)(const RsElf *debug))
{
	RsSearchPaths paths = { .symfs = binary->symfs,
				.debug_dirs = (const char *const *)binary->debug_dirs };

	return rs_search_debug_file(&paths, binary->path, elf, useful);
}

static bool has_symtab(const RsElf *elf)
{
	RsElfSection section;

	return rs_elf_section_of_type(elf, SHT_SYMTAB, &section);
}

static void read_symbols(RsBinary *binary, const RsElf *elf)
{
	g_autoptr(RsElf) debug = NULL;
	g_autoptr(RsElf) embedded = NULL;

	if (rs_elf_symbols_add(&binary->symbols, elf, SHT_SYMTAB))
		return;
	debug = rs_binary_open_debug_file(binary, elf, has_symtab);
	if (debug && rs_elf_symbols_add(&binary->symbols, debug, SHT_SYMTAB)) {
		binary->debug_path =
			rs_pool_add(binary->pool, g_strdup(debug->origin.path), g_free);
		return;
	}
	/* MiniDebugInfo leaves out what the dynamic symbols name, so the two go together. */
	embedded = rs_elf_open_embedded(elf);
	if (embedded)
		rs_elf_symbols_add(&binary->symbols, embedded, SHT_SYMTAB);
	rs_elf_symbols_add(&binary->symbols, elf, SHT_DYNSYM);
}

static RsArch arch_of(const RsElf *elf)
{
	bool is_64_bit = elf->header.e_ident[EI_CLASS] == ELFCLASS64;

	if (elf->header.e_machine == EM_X86_64)
		return RS_ARCH_X86_64;
	if (elf->header.e_machine == EM_386)
		return RS_ARCH_I386;
	return elf->header.e_machine == EM_AARCH64 && is_64_bit ? RS_ARCH_ARM64 : RS_ARCH_OTHER;
}

static RsBinary *load(const RsSearchPaths *paths, const char *path, const RsElf *elf)
{
	RsPool *pool = rs_pool_new();
	RsBinary *binary = RS_POOL_NEW(pool, RsBinary, 1);

	*binary = (RsBinary){
		.pool = pool,
		.path = rs_pool_add(pool, g_strdup(path), g_free),
		.origin = rs_elf_origin_copy(&elf->origin),
		.build_id = elf->build_id,
		.arch = arch_of(elf),
		.is_big_endian = rs_elf_is_big_endian(elf),
		.is_debug_only = elf->is_debug_only,
		.segments = RS_POOL_ARRAY(pool, Segment),
		.symfs = rs_pool_add(pool, g_strdup(paths->symfs), g_free),
		.debug_dirs = RS_POOL_ADD(pool, g_strdupv((char **)paths->debug_dirs), g_strfreev),
	};
	RS_POOL_ADD(pool, &binary->origin, rs_elf_origin_clear);
	read_segments(binary, elf);
	if (!binary->segments->len)
		read_sections_as_segments(binary, elf);
	rs_elf_symbols_init(pool, &binary->symbols);
	read_symbols(binary, elf);
	rs_elf_symbols_finish(&binary->symbols);
	binary->plt = RS_POOL_ADD(pool, rs_plt_read(elf, &binary->symbols), g_array_unref);
	return binary;
}

RsBinary *rs_binary_find(const RsSearchPaths *paths, const char *path, const RsBuildId *build_id,
			 RsBinaryProblem *problem)
{
	g_autoptr(RsElf) elf = rs_search_binary(paths, path, build_id, problem);

	return elf ? load(paths, path, elf) : NULL;
}

RsBinary *rs_binary_open(const RsSearchPaths *paths, const char *path, GError **error)
{
	g_autofree char *absolute = g_canonicalize_filename(path, NULL);
	g_autoptr(RsElf) elf = rs_elf_open(path, error);

	return elf ? load(paths, absolute, elf) : NULL;
}

void rs_binary_free(RsBinary *binary)
{
	if (binary)
		rs_pool_free(binary->pool);
}

void rs_binary_narrow_audience(const RsBinary *binary, RsAudience *audience)
{
	rs_audience_narrow(audience, binary->origin.path);
	rs_audience_narrow(audience, binary->debug_path);
}

bool rs_binary_address_at(const RsBinary *binary, uint64_t offset, uint64_t *address)
{
	for (guint i = 0; i < binary->segments->len; i++) {
		const Segment *segment = &g_array_index(binary->segments, Segment, i);

		if (offset >= segment->offset && offset - segment->offset < segment->size) {
			*address = segment->address + (offset - segment->offset);
			return true;
		}
	}
	return false;
}

char *rs_binary_function_at(RsBinary *binary, uint64_t address)
{
	const RsRange *range = rs_ranges_find(binary->plt, address);

	if (range) {
		g_autofree char *target = rs_demangle(range->name);

		return g_strconcat(target, "@plt", NULL);
	}
	range = rs_ranges_find(binary->symbols.functions, address);
	return range ? rs_demangle(range->name) : NULL;
}

static const Segment *code_segment_of(const RsBinary *binary, uint64_t address)
{
	for (guint i = 0; i < binary->segments->len; i++) {
		const Segment *segment = &g_array_index(binary->segments, Segment, i);

		if (segment->is_code && address - segment->address < segment->size)
			return segment;
	}
	return NULL;
}

bool rs_binary_is_code(const RsBinary *binary, uint64_t address)
{
	return code_segment_of(binary, address);
}

size_t rs_binary_read_code(const RsBinary *binary, uint64_t address, uint8_t *into, size_t size)
{
	const Segment *segment = code_segment_of(binary, address);
	uint64_t within;

	if (!segment || binary->is_debug_only)
		return 0;
	within = address - segment->address;
	return rs_elf_origin_read(&binary->origin, segment->offset + within, into,
				  MIN(size, segment->size - within));
}

bool rs_binary_entry_of(const RsBinary *binary, uint64_t address, uint64_t *entry)
{
	const RsRange *stub = rs_ranges_find(binary->plt, address);

	if (!stub)
		return rs_elf_symbols_entry(&binary->symbols, address, entry);
	*entry = stub->start;
	return true;
}
