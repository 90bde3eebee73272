// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/elf_file.h"

#include <link.h>
#include <lzma.h>
#include <sys/auxv.h>
#include <zlib.h>

#include "base/fail.h"

#define CHUNK_SIZE 65536
#define LARGEST_NOTES (1 << 20)
#define LARGEST_EMBEDDED (64 << 20)
#define LZMA_MEMORY_LIMIT (128 << 20) /* xz -9 needs 65 MB */

static bool find_build_id(Elf_Data *notes, RsBuildId *id)
{
	size_t at = 0, name, content;
	GElf_Nhdr note;

	while (notes && (at = gelf_getnote(notes, at, &note, &name, &content))) {
		const char *bytes = notes->d_buf;

		if (note.n_type != NT_GNU_BUILD_ID || note.n_namesz != sizeof(ELF_NOTE_GNU) ||
		    memcmp(bytes + name, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU)) != 0)
			continue;
		id->size = MIN(note.n_descsz, sizeof(id->bytes));
		memcpy(id->bytes, bytes + content, id->size);
		return true;
	}
	return false;
}

/*
 * Sections come first, since a debug file's program headers may describe the binary instead.
 * dwelf_elf_gnu_build_id() sets no limit on the notes that it reads from an untrusted file.
 */
static void read_build_id(RsElf *elf)
{
	RsElfSection section = { 0 };
	uint64_t allowance = LARGEST_NOTES;
	GElf_Phdr segment;

	while (rs_elf_next_section(elf, &section)) {
		if (section.header.sh_type != SHT_NOTE || section.header.sh_size > allowance)
			continue;
		allowance -= section.header.sh_size;
		if (find_build_id(rs_elf_section_data(&section), &elf->build_id))
			return;
	}
	for (int i = 0; gelf_getphdr(elf->handle, i, &segment); i++) {
		if (segment.p_type != PT_NOTE || segment.p_filesz > allowance)
			continue;
		allowance -= segment.p_filesz;
		if (find_build_id(elf_getdata_rawchunk(
					  elf->handle, (int64_t)segment.p_offset, segment.p_filesz,
					  segment.p_align == 8 ? ELF_T_NHDR8 : ELF_T_NHDR),
				  &elf->build_id))
			return;
	}
}

static bool lacks_code(const RsElf *elf)
{
	RsElfSection section = { 0 };

	while (rs_elf_next_section(elf, &section))
		if (section.header.sh_flags & SHF_EXECINSTR && section.header.sh_size)
			return section.header.sh_type == SHT_NOBITS;
	return false;
}

/* Takes the file or the memory. */
static RsElf *begin(RsFile *file, GBytes *memory)
{
	RsElf *elf = g_new0(RsElf, 1);

	elf_version(EV_CURRENT);
	if (file) {
		elf->file = file;
		elf->origin = (RsElfOrigin){ g_strdup(file->path), NULL, file->device, file->inode,
					     file->size };
		elf->handle = elf_begin(file->fd, ELF_C_READ, NULL);
	} else {
		elf->origin = (RsElfOrigin){ .memory = memory, .size = g_bytes_get_size(memory) };
		elf->handle = elf_memory((char *)g_bytes_get_data(memory, NULL), elf->origin.size);
	}
	if (!elf->handle || !gelf_getehdr(elf->handle, &elf->header) ||
	    (elf->header.e_type != ET_EXEC && elf->header.e_type != ET_DYN)) {
		rs_elf_free(elf);
		return NULL;
	}
	read_build_id(elf);
	elf->is_debug_only = lacks_code(elf);
	return elf;
}

RsElf *rs_elf_open(const char *path, GError **error)
{
	RsFile *file = rs_file_open(path, error);
	RsElf *elf = file ? begin(file, NULL) : NULL;

	if (file && !elf)
		rs_set_error(error, RS_ERROR_INPUT, "%s: not an ELF executable or library", path);
	return elf;
}

static RsFile *reopen_file(const RsElfOrigin *origin)
{
	g_autoptr(RsFile) file = origin->path ? rs_file_open(origin->path, NULL) : NULL;

	if (!file || file->device != origin->device || file->inode != origin->inode ||
	    file->size != origin->size)
		return NULL;
	return g_steal_pointer(&file);
}

RsElf *rs_elf_reopen(const RsElfOrigin *origin)
{
	RsFile *file;

	if (origin->memory)
		return begin(NULL, g_bytes_ref(origin->memory));
	file = reopen_file(origin);
	return file ? begin(file, NULL) : NULL;
}

RsElf *rs_elf_open_host_vdso(void)
{
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
	size_t size;

	if (!header)
		return NULL;
	/* The kernel maps the whole file, and the section headers are its end. */
	size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
	return begin(NULL, g_bytes_new(header, size));
}

/* Only the pages that the decoder fills are ever touched. */
static GBytes *unpack_xz(const Elf_Data *packed)
{
	uint8_t *plain = g_try_malloc(LARGEST_EMBEDDED);
	uint64_t limit = LZMA_MEMORY_LIMIT;
	size_t used = 0, size = 0;

	if (!plain ||
	    lzma_stream_buffer_decode(&limit, 0, NULL, packed->d_buf, &used, packed->d_size, plain,
				      &size, LARGEST_EMBEDDED) != LZMA_OK) {
		g_free(plain);
		return NULL;
	}
	return g_bytes_new_take(g_realloc(plain, size), size);
}

RsElf *rs_elf_open_embedded(const RsElf *elf)
{
	RsElfSection section;
	const Elf_Data *packed = rs_elf_section_named(elf, ".gnu_debugdata", &section) ?
					 rs_elf_section_data(&section) :
					 NULL;
	GBytes *plain = packed ? unpack_xz(packed) : NULL;

	return plain ? begin(NULL, plain) : NULL;
}

void rs_elf_detach(RsElf *elf)
{
	if (elf->file)
		elf_cntl(elf->handle, ELF_C_FDDONE);
	g_clear_pointer(&elf->file, rs_file_free);
}

void rs_elf_free(RsElf *elf)
{
	if (!elf)
		return;
	elf_end(elf->handle);
	rs_file_free(elf->file);
	rs_elf_origin_clear(&elf->origin);
	g_free(elf);
}

RsElfOrigin rs_elf_origin_copy(const RsElfOrigin *origin)
{
	RsElfOrigin copy = *origin;

	copy.path = g_strdup(origin->path);
	copy.memory = origin->memory ? g_bytes_ref(origin->memory) : NULL;
	return copy;
}

void rs_elf_origin_clear(RsElfOrigin *origin)
{
	g_clear_pointer(&origin->path, g_free);
	g_clear_pointer(&origin->memory, g_bytes_unref);
}

size_t rs_elf_origin_read(const RsElfOrigin *origin, uint64_t offset, void *into, size_t size)
{
	g_autoptr(RsFile) file = reopen_file(origin);

	if (file)
		return rs_file_read(file, offset, into, size);
	if (!origin->memory || offset >= origin->size)
		return 0;
	size = MIN(size, origin->size - offset);
	memcpy(into, (const char *)g_bytes_get_data(origin->memory, NULL) + offset, size);
	return size;
}

static bool describe(const RsElf *elf, Elf_Scn *handle, RsElfSection *section)
{
	size_t names;

	if (!handle || !gelf_getshdr(handle, &section->header))
		return false;
	section->handle = handle;
	section->name = NULL;
	if (!elf_getshdrstrndx(elf->handle, &names))
		section->name = elf_strptr(elf->handle, names, section->header.sh_name);
	if (!section->name)
		section->name = "";
	return true;
}

bool rs_elf_next_section(const RsElf *elf, RsElfSection *section)
{
	return describe(elf, elf_nextscn(elf->handle, section->handle), section);
}

bool rs_elf_section_at(const RsElf *elf, size_t index, RsElfSection *section)
{
	return index && describe(elf, elf_getscn(elf->handle, index), section);
}

bool rs_elf_section_named(const RsElf *elf, const char *name, RsElfSection *section)
{
	for (section->handle = NULL; rs_elf_next_section(elf, section);)
		if (g_str_equal(section->name, name))
			return true;
	return false;
}

bool rs_elf_section_of_type(const RsElf *elf, uint32_t type, RsElfSection *section)
{
	for (section->handle = NULL; rs_elf_next_section(elf, section);)
		if (section->header.sh_type == type)
			return true;
	return false;
}

Elf_Data *rs_elf_section_data(const RsElfSection *section)
{
	Elf_Data *data = elf_getdata(section->handle, NULL);

	return data && data->d_buf && data->d_size ? data : NULL;
}

uint32_t rs_elf_crc(const RsElf *elf)
{
	g_autofree uint8_t *chunk = g_malloc(CHUNK_SIZE);
	uint32_t crc = 0;
	size_t size;

	for (uint64_t at = 0; (size = rs_file_read(elf->file, at, chunk, CHUNK_SIZE)); at += size)
		crc = crc32(crc, chunk, size);
	return crc;
}
