// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes unpacked data to the temporary file, within limits that stop a decompression bomb. */
#include <errno.h>

#include "base/fail.h"
#include "import/unpack/private.h"

#define MAX_SIZE_GIB 1024
/* Real traces shrink 5 to 100 times; gzip shrinks mere zeros 1,030 times. */
#define MAX_RATIO 1000
#define ANY_RATIO_MIB 256
#define ROOM_CHECK_STEP (16 << 20)

bool rs_unpacker_may_go_on(Unpacker *unpacker)
{
	if (!unpacker->error && rs_cancel_triggered(unpacker->cancel))
		rs_set_error(&unpacker->error, RS_ERROR_CANCELLED, "cancelled");
	return !unpacker->error;
}

bool rs_unpacker_begin(Unpacker *unpacker)
{
	if (!unpacker->store) {
		unpacker->store = rs_file_new_temporary(unpacker->input->path, &unpacker->error);
		if (!unpacker->store)
			return false;
		g_ptr_array_add(unpacker->capture->files, unpacker->store);
	}
	unpacker->stream_start = unpacker->store->size;
	return true;
}

static bool has_room(Unpacker *unpacker)
{
	if (unpacker->store->size < unpacker->last_room_check + ROOM_CHECK_STEP)
		return true;
	unpacker->last_room_check = unpacker->store->size;
	return rs_file_may_grow(unpacker->store);
}

bool rs_unpacker_put(Unpacker *unpacker, const void *data, size_t size)
{
	const RsFile *input = unpacker->input;
	RsFile *store = unpacker->store;
	uint64_t total = store->size + size;

	if (!rs_unpacker_may_go_on(unpacker))
		return false;
	if (total >> 30 >= MAX_SIZE_GIB)
		return rs_fail(&unpacker->error, RS_ERROR_INPUT,
			       "%s: it unpacks to more than the limit of %d GiB", input->path,
			       MAX_SIZE_GIB);
	if (total >> 20 >= ANY_RATIO_MIB && total / MAX_RATIO > input->size)
		return rs_fail(&unpacker->error, RS_ERROR_INPUT,
			       "%s: it unpacks to more than the limit of %d times its size; if it "
			       "is a trace, unpack it first",
			       input->path, MAX_RATIO);
	if (!has_room(unpacker) || !rs_write_all(store->fd, data, size))
		return rs_fail(
			&unpacker->error, RS_ERROR_INPUT,
			"%s: cannot unpack it in %s: %s; set TMPDIR to a place with more room",
			input->path, g_get_tmp_dir(), g_strerror(errno));
	store->size = total;
	if (!unpacker->sample_size || total - unpacker->stream_start < unpacker->sample_size)
		return true;
	unpacker->result->is_sampled = true;
	return false;
}

void rs_unpacker_end(const Unpacker *unpacker, GArray *members, const char *path)
{
	rs_members_add(members, path, unpacker->store, unpacker->stream_start,
		       unpacker->store->size - unpacker->stream_start);
}

void rs_unpacked_note(RsUnpacked *unpacked, const char *path, bool is_cut, const char *detail)
{
	g_array_append_vals(unpacked->flaws,
			    &(RsUnpackFlaw){ g_strdup(path), is_cut, g_strdup(detail) }, 1);
}
