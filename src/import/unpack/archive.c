// SPDX-License-Identifier: GPL-2.0-or-later
#include <archive.h>
#include <archive_entry.h>
#include <gmodule.h>
#include <locale.h>
#include <stdio.h>

#include "base/fail.h"
#include "import/unpack/private.h"

#define LIBRARY "libarchive.so.13"
#define MAX_ENTRIES 1000000
#define MAX_PATH_PARTS 48
#define MAX_PATH_LENGTH 2048
#define ZIP_END_SIZE 22
#define ZIP64_LOCATOR_SIZE 20

/*
 * libarchive is loaded on first use, since it brings libxml2, ICU and libstdc++. Loading it at the
 * start takes `ringside --version` from 2.7 ms of CPU time to 5.3 ms (libarchive 3.6, x86-64).
 */
#define FOR_EACH_FUNCTION(DO) \
	DO(read_new) \
	DO(read_free) \
	DO(read_support_filter_bzip2) \
	DO(read_support_filter_lz4) \
	DO(read_support_format_raw) \
	DO(read_support_format_tar) \
	DO(read_support_format_zip) \
	DO(read_support_format_7zip) \
	DO(read_set_options) \
	DO(read_set_seek_callback) \
	DO(read_open2) \
	DO(read_next_header) \
	DO(read_data_block) \
	DO(filter_bytes) \
	DO(error_string) \
	DO(entry_pathname) \
	DO(entry_hardlink) \
	DO(entry_filetype) \
	DO(entry_size) \
	DO(entry_sparse_count) \
	DO(entry_is_encrypted)

#define DECLARE(name) __typeof__(archive_##name) *(name);
#define DESCRIBE(name) { "archive_" #name, (void **)&library.name },

static struct {
	FOR_EACH_FUNCTION(DECLARE)
} library;

typedef struct {
	Unpacker *unpacker;
	const RsMember *whole;
	const RsFile *file;
	Packing packing;
	struct archive *archive;
	GArray *members;
	GHashTable *by_path; /* a member's index, plus one */
	uint64_t offset; /* of libarchive's next read */
	uint64_t tar_end; /* of the last entry */
	bool ran_out;
	uint8_t in[UNPACK_PIECE_SIZE];
} Reading;

static void *load_library(G_GNUC_UNUSED void *unused)
{
	const struct {
		const char *name;
		void **slot;
	} functions[] = { FOR_EACH_FUNCTION(DESCRIBE) };
	GModule *module = g_module_open(LIBRARY, G_MODULE_BIND_LAZY | G_MODULE_BIND_LOCAL);

	for (size_t i = 0; module && i < G_N_ELEMENTS(functions); i++)
		if (!g_module_symbol(module, functions[i].name, functions[i].slot))
			return NULL;
	return module;
}

static la_ssize_t on_read(G_GNUC_UNUSED struct archive *archive, void *data, const void **piece)
{
	Reading *reading = data;
	size_t size;

	if (!rs_unpacker_may_go_on(reading->unpacker))
		return -1;
	size = rs_file_read(reading->file, reading->offset, reading->in, sizeof(reading->in));
	reading->offset += size;
	reading->ran_out = !size;
	*piece = reading->in;
	return (la_ssize_t)size;
}

static la_int64_t on_skip(G_GNUC_UNUSED struct archive *archive, void *data, la_int64_t wanted)
{
	Reading *reading = data;
	uint64_t size = reading->file->size;
	uint64_t step = MIN((uint64_t)wanted, size - MIN(reading->offset, size));

	reading->offset += step;
	return (la_int64_t)step;
}

static la_int64_t on_seek(G_GNUC_UNUSED struct archive *archive, void *data, la_int64_t offset,
			  int whence)
{
	Reading *reading = data;
	uint64_t base = whence == SEEK_END ? reading->file->size :
			whence == SEEK_CUR ? reading->offset :
					     0;

	if (base + (uint64_t)offset > INT64_MAX)
		return ARCHIVE_FATAL;
	reading->offset = base + (uint64_t)offset;
	return (la_int64_t)reading->offset;
}

/* A filter that would run another program answers with a warning, and is then not used. */
static bool open_archive(Reading *reading)
{
	struct archive *archive = reading->archive;
	int status;

	if (reading->packing == PACKING_TAR)
		status = library.read_support_format_tar(archive);
	else if (reading->packing == PACKING_ZIP)
		status = library.read_support_format_zip(archive);
	else if (reading->packing == PACKING_7ZIP)
		status = library.read_support_format_7zip(archive);
	else if (reading->packing == PACKING_BZIP2)
		status = library.read_support_filter_bzip2(archive);
	else
		status = library.read_support_filter_lz4(archive);
	/* `cat a.tar b.tar` would hide the second. */
	if (status == ARCHIVE_OK && reading->packing == PACKING_TAR)
		status = library.read_set_options(archive, "tar:read_concatenated_archives");
	if (status == ARCHIVE_OK)
		status = reading->packing < PACKING_TAR ?
				 library.read_support_format_raw(archive) :
				 library.read_set_seek_callback(archive, on_seek);
	return status == ARCHIVE_OK &&
	       library.read_open2(archive, reading, NULL, on_read, on_skip, NULL) == ARCHIVE_OK;
}

static void note_cut(const Reading *reading, const char *path)
{
	rs_unpacked_note(reading->unpacker->result, path, true, "it is cut short");
}

static void note_failure(const Reading *reading, const char *path)
{
	const char *reason = library.error_string(reading->archive);
	g_autofree char *detail =
		g_strdup_printf("it cannot be unpacked whole: %s", reason ? reason : "damaged");

	if (reading->ran_out)
		note_cut(reading, path);
	else
		rs_unpacked_note(reading->unpacker->result, path, false, g_strchomp(detail));
}

/* Returns a path below the archive's own, whatever the entry says, or NULL past the limits. */
static char *name_member(const Reading *reading, const char *name)
{
	g_autoptr(GString) path = g_string_new(reading->whole->path);
	g_auto(GStrv) parts = NULL;
	size_t depth = 0;

	if (path->len + strlen(name) > MAX_PATH_LENGTH)
		return NULL;
	parts = g_strsplit_set(name, reading->packing == PACKING_TAR ? "/" : "/\\", 0);
	for (char **part = parts; *part; part++) {
		if (!**part || g_str_equal(*part, ".") || g_str_equal(*part, ".."))
			continue;
		g_string_append_printf(path, "/%s", *part);
		depth++;
	}
	if (!depth)
		g_string_append(path, "/unnamed");
	return depth <= MAX_PATH_PARTS ? g_strdup(path->str) : NULL;
}

static bool put_hole(Unpacker *unpacker, la_int64_t size)
{
	static const uint8_t zeros[4096];

	for (; size > 0; size -= (la_int64_t)sizeof(zeros))
		if (!rs_unpacker_put(unpacker, zeros, (size_t)MIN((uint64_t)size, sizeof(zeros))))
			return false;
	return true;
}

/* Returns false if the rest of the archive cannot be read. */
static bool copy_content(Reading *reading, const char *path)
{
	Unpacker *unpacker = reading->unpacker;
	int status = ARCHIVE_OK;
	la_int64_t done = 0;

	if (!rs_unpacker_begin(unpacker))
		return false;
	while (status == ARCHIVE_OK) {
		const void *block = NULL;
		la_int64_t offset = done;
		size_t size = 0;

		/* A wrong checksum comes with the last block, as a warning or a failure. */
		status = library.read_data_block(reading->archive, &block, &size, &offset);
		if (status < ARCHIVE_FAILED ||
		    (offset > done && !put_hole(unpacker, offset - done)) ||
		    !rs_unpacker_put(unpacker, block, block ? size : 0))
			break;
		done = MAX(done, offset) + (la_int64_t)size;
	}
	rs_unpacker_end(unpacker, reading->members, path);
	if (status < ARCHIVE_OK)
		note_failure(reading, path);
	if (status == ARCHIVE_FATAL && !g_str_equal(path, reading->whole->path))
		note_failure(reading, reading->whole->path);
	return status != ARCHIVE_FATAL;
}

/* A tar holds its members whole, so they are read where they lie. */
static void point_at_content(Reading *reading, const char *path, uint64_t size)
{
	const RsMember *whole = reading->whole;
	uint64_t start = MIN((uint64_t)library.filter_bytes(reading->archive, 0), whole->size);

	rs_members_add(reading->members, path, whole->holder, whole->start + start,
		       MIN(size, whole->size - start));
	if (size > whole->size - start)
		note_cut(reading, path);
}

static void add_link(Reading *reading, const char *path, const char *target)
{
	g_autofree char *wanted = name_member(reading, target);
	size_t number =
		wanted ? GPOINTER_TO_SIZE(g_hash_table_lookup(reading->by_path, wanted)) : 0;

	if (number) {
		RsMember same = g_array_index(reading->members, RsMember, number - 1);

		rs_members_add(reading->members, path, same.holder, same.start, same.size);
	}
}

static bool take_entry(Reading *reading, struct archive_entry *entry)
{
	const char *name = library.entry_pathname(entry), *target = library.entry_hardlink(entry);
	g_autofree char *numbered = g_strdup_printf("member-%u", reading->members->len);
	g_autofree char *path = name_member(reading, name ? name : numbered);
	GError **error = &reading->unpacker->error;
	bool goes_on = true;

	if (++reading->unpacker->n_entries > MAX_ENTRIES)
		return rs_fail(error, RS_ERROR_INPUT, "%s: more than the limit of %d members",
			       reading->whole->path, MAX_ENTRIES);
	if (library.entry_is_encrypted(entry))
		return rs_fail(error, RS_ERROR_INPUT, "%s: it is encrypted; unpack it first",
			       reading->whole->path);
	if (!path && library.entry_filetype(entry) == AE_IFREG) {
		g_autofree char *stand_in = g_build_filename(reading->whole->path, numbered, NULL);

		rs_unpacked_note(reading->unpacker->result, stand_in, false,
				 "its name is past the limits, so it is left out");
	}
	if (path && target)
		add_link(reading, path, target);
	if (!path || target || library.entry_filetype(entry) != AE_IFREG)
		return true;
	if (reading->packing == PACKING_TAR && !library.entry_sparse_count(entry))
		point_at_content(reading, path, (uint64_t)MAX(library.entry_size(entry), 0));
	else
		goes_on = copy_content(reading, path);
	g_hash_table_insert(reading->by_path, g_steal_pointer(&path),
			    GSIZE_TO_POINTER(reading->members->len));
	return goes_on;
}

/* Looks for this zip's end record. That of a zip inside it does not count. */
static bool has_zip_directory(const RsFile *file)
{
	size_t size = (size_t)MIN(file->size, ZIP64_LOCATOR_SIZE + ZIP_END_SIZE + UINT16_MAX);
	g_autofree uint8_t *tail = g_malloc0(size + 1);
	uint64_t start = file->size - size;

	rs_file_read(file, start, tail, size);
	for (size_t at = 0; at + ZIP_END_SIZE <= size; at++) {
		uint32_t extent[2]; /* the directory's size and offset */

		if (memcmp(tail + at, "PK\x05\x06", 4) != 0)
			continue;
		memcpy(extent, tail + at + 12, sizeof(extent));
		if ((uint64_t)GUINT32_FROM_LE(extent[0]) + GUINT32_FROM_LE(extent[1]) ==
			    start + at ||
		    (at >= ZIP64_LOCATOR_SIZE &&
		     !memcmp(tail + at - ZIP64_LOCATOR_SIZE, "PK\x06\x07", 4)))
			return true;
	}
	return false;
}

/* libarchive does not report a missing zip directory, nor a tar without its final zeros. */
static bool lacks_end(const Reading *reading)
{
	if (reading->packing == PACKING_ZIP)
		return !has_zip_directory(reading->file);
	return reading->packing == PACKING_TAR &&
	       reading->file->size < reading->tar_end + RS_TAR_BLOCK;
}

static void read_entries(Reading *reading)
{
	struct archive_entry *entry;

	while (rs_unpacker_may_go_on(reading->unpacker)) {
		int status = library.read_next_header(reading->archive, &entry);

		if (status == ARCHIVE_EOF) {
			if (lacks_end(reading))
				note_cut(reading, reading->whole->path);
			return;
		}
		if (status != ARCHIVE_OK && status != ARCHIVE_WARN) {
			note_failure(reading, reading->whole->path);
			return;
		}
		if (reading->packing < PACKING_TAR) {
			copy_content(reading, reading->whole->path);
			return;
		}
		reading->tar_end = (uint64_t)library.filter_bytes(reading->archive, 0);
		if (!library.entry_sparse_count(entry))
			reading->tar_end += (uint64_t)MAX(library.entry_size(entry), 0);
		if (!take_entry(reading, entry))
			return;
	}
}

void rs_unpack_archive(Unpacker *unpacker, const RsMember *whole, const RsFile *file,
		       Packing packing, GArray *members)
{
	static GOnce loaded = G_ONCE_INIT;
	g_autoptr(GHashTable) by_path =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct archive *archive = g_once(&loaded, load_library, NULL) ? library.read_new() : NULL;
	Reading *reading;
	locale_t utf8, before;

	if (!archive) {
		rs_set_error(&unpacker->error, RS_ERROR_INPUT,
			     "%s: " LIBRARY
			     " cannot be loaded; install it, or unpack the file first",
			     whole->path);
		return;
	}
	reading = g_new0(Reading, 1);
	reading->archive = archive;
	reading->unpacker = unpacker;
	reading->whole = whole;
	reading->file = file;
	reading->packing = packing;
	reading->members = members;
	reading->by_path = by_path;

	/* libarchive drops the names that the locale cannot spell. */
	utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	before = uselocale(utf8);
	if (open_archive(reading))
		read_entries(reading);
	else
		note_failure(reading, whole->path);
	library.read_free(archive);
	g_free(reading);
	uselocale(before);
	if (utf8)
		freelocale(utf8);
}
