// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/fail.h"
#include "import/tracefs/tracefs.h"
#include "import/unpack/private.h"

#define MAX_LAYERS 6
#define TAR_MAGIC_AT 257

static Packing find_by_magic(const RsFile *file)
{
	static const struct {
		size_t at;
		const char *magic;
		Packing packing;
	} kinds[] = {
		{ TAR_MAGIC_AT, "ustar", PACKING_TAR },
		{ 0, "\x1f\x8b\x08", PACKING_GZIP },
		{ 0, "\xfd\x37zXZ", PACKING_XZ },
		{ 0, "\x28\xb5\x2f\xfd", PACKING_ZSTD },
		/* pzstd starts with a frame to skip. */
		{ 0, "\x50\x2a\x4d\x18", PACKING_ZSTD },
		{ 4, "1AY&SY", PACKING_BZIP2 },
		{ 0, "\x04\x22\x4d\x18", PACKING_LZ4 },
		{ 0, "\x02\x21\x4c\x18", PACKING_LZ4 },
		{ 0, "PK\x03\x04", PACKING_ZIP },
		{ 0, "PK\x05\x06", PACKING_ZIP },
		{ 0, "7z\xbc\xaf\x27\x1c", PACKING_7ZIP },
	};
	char start[TAR_MAGIC_AT + 8] = { 0 };

	rs_file_read(file, 0, start, sizeof(start));
	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
		const char *found = start + kinds[i].at;
		size_t length = strlen(kinds[i].magic);

		/* The NUL in a tar's magic tells it from text that has "mustard" there. */
		if (!memcmp(found, kinds[i].magic, length) &&
		    (kinds[i].packing != PACKING_TAR || !found[length] || !found[length + 2]))
			return kinds[i].packing;
	}
	return rs_atrace_find_stream(file) ? PACKING_ATRACE : PACKING_NONE;
}

static Packing find_packing(const RsFile *file)
{
	Packing packing = find_by_magic(file);

	/* A page starts with a timestamp, which can pass for any short magic number. */
	return packing == PACKING_NONE || packing == PACKING_TAR || !rs_raw_looks_like_pages(file) ?
		       packing :
		       PACKING_NONE;
}

bool rs_is_packed(const RsFile *file)
{
	return find_packing(file) != PACKING_NONE;
}

const char *const rs_compression_suffixes[] = { ".gz", ".xz", ".zst", ".bz2", ".lz4", NULL };

void rs_drop_compression_suffix(char *path)
{
	char *dot = strrchr(path, '.');

	if (dot && dot > path && dot[-1] != '/' && dot[-1] != '.' &&
	    g_strv_contains(rs_compression_suffixes, dot))
		*dot = '\0';
}

/* Adds the contents of one layer to `inner`. Returns false if the member is plain. */
static bool open_layer(Unpacker *unpacker, RsMember *member, GArray *inner)
{
	g_autoptr(RsFile) file = rs_member_open(member, &unpacker->error);
	Packing packing = file ? find_packing(file) : PACKING_NONE;

	if (packing == PACKING_NONE)
		return false;
	/* Importers look for `trace_pipe_raw`, not for `trace_pipe_raw.gz`. */
	if (packing < PACKING_TAR && unpacker->result->is_archive) {
		rs_drop_compression_suffix(member->path);
		rs_drop_compression_suffix(file->path);
	}
	unpacker->result->is_archive |= packing >= PACKING_TAR;
	if (packing >= PACKING_BZIP2) {
		rs_unpack_archive(unpacker, member, file, packing, inner);
	} else if (rs_unpacker_begin(unpacker)) {
		rs_unpack_stream(unpacker, file, packing);
		rs_unpacker_end(unpacker, inner, member->path);
	}
	return true;
}

static void clear_flaw(void *data)
{
	RsUnpackFlaw *flaw = data;

	g_free(flaw->path);
	g_free(flaw->detail);
}

RsUnpacked *rs_unpacked_new(void)
{
	RsUnpacked *unpacked = g_new0(RsUnpacked, 1);

	unpacked->members = rs_members_new();
	unpacked->flaws = g_array_new(FALSE, FALSE, sizeof(RsUnpackFlaw));
	g_array_set_clear_func(unpacked->flaws, clear_flaw);
	return unpacked;
}

/*
 * A copy of tracefs does not say how many CPUs it had, so a cut among them must be marked. The mark
 * is an empty member, so that `import` stores it too.
 */
static void mark_cut_among_cpus(GArray *members)
{
	RsMember last = g_array_index(members, RsMember, members->len - 1);
	const char *cpu = g_strrstr(last.path, "/per_cpu/cpu");
	g_autofree char *path = NULL;

	cpu = cpu ? cpu : g_strrstr(last.path, "/traces/cpu");
	if (!cpu)
		return;
	path = g_strdup_printf("%.*s/" RS_CUT_FILE, (int)(strchr(cpu + 1, '/') - last.path),
			       last.path);
	rs_members_add(members, path, last.holder, last.start, 0);
}

static RsUnpacked *unpack(Unpacker unpacker, GError **error)
{
	g_autoptr(RsUnpacked) result = rs_unpacked_new();
	g_autoptr(GArray) layer = rs_members_new();
	const RsFile *file = unpacker.input;

	unpacker.result = result;
	rs_members_add(layer, file->path, file, 0, file->size);
	for (int depth = 0; layer->len && !unpacker.error; depth++) {
		g_autoptr(GArray) outer = g_steal_pointer(&layer);

		layer = rs_members_new();
		for (unsigned int i = 0; i < outer->len && rs_unpacker_may_go_on(&unpacker); i++) {
			RsMember *member = &g_array_index(outer, RsMember, i);
			unsigned int flaws = result->flaws->len;

			if (!open_layer(&unpacker, member, layer))
				rs_members_add(result->members, member->path, member->holder,
					       member->start, member->size);
			else if (result->flaws->len > flaws && layer->len)
				mark_cut_among_cpus(layer);
		}
		if (depth == MAX_LAYERS && layer->len && !unpacker.error)
			rs_set_error(&unpacker.error, RS_ERROR_INPUT,
				     "%s: it is packed in more than the limit of %d layers",
				     file->path, MAX_LAYERS);
	}
	if (!unpacker.error)
		return g_steal_pointer(&result);
	g_propagate_error(error, unpacker.error);
	return NULL;
}

RsUnpacked *rs_unpack(RsCapture *capture, const RsFile *file, uint64_t sample_size,
		      const RsCancel *cancel, GError **error)
{
	return unpack((Unpacker){ .capture = capture,
				  .input = file,
				  .cancel = cancel,
				  .sample_size = sample_size },
		      error);
}

RsUnpacked *rs_unpack_into(RsFile *store, const RsFile *file, uint64_t sample_size, GError **error)
{
	return unpack((Unpacker){ .store = store, .input = file, .sample_size = sample_size },
		      error);
}

void rs_unpacked_free(RsUnpacked *unpacked)
{
	g_array_unref(unpacked->members);
	g_array_unref(unpacked->flaws);
	g_free(unpacked);
}
