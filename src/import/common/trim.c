// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/common/trim.h"

#include <errno.h>
#include <unistd.h>

#include "base/fail.h"
#include "import/perf/strip_stacks.h"
#include "import/sysprof/stream.h"

#define PIECE_SIZE (64 << 10)

uint64_t rs_shrinker_tell(const RsShrinker *shrinker)
{
	return shrinker->at + shrinker->pending->len;
}

void rs_shrinker_seek(RsShrinker *shrinker, uint64_t offset)
{
	GByteArray *pending = shrinker->pending;
	RsFile *to = shrinker->to;

	if (!shrinker->failure && (lseek(to->fd, (off_t)shrinker->at, SEEK_SET) < 0 ||
				   !rs_write_all(to->fd, pending->data, pending->len)))
		shrinker->failure = errno;
	to->size = MAX(to->size, rs_shrinker_tell(shrinker));
	g_byte_array_set_size(pending, 0);
	shrinker->at = offset;
}

void rs_shrinker_put(RsShrinker *shrinker, const void *data, size_t size)
{
	g_byte_array_append(shrinker->pending, data, (guint)size);
	if (shrinker->pending->len >= PIECE_SIZE)
		rs_shrinker_seek(shrinker, rs_shrinker_tell(shrinker));
}

void rs_shrinker_put_number(RsShrinker *shrinker, uint64_t number, unsigned int size, bool swap)
{
	uint8_t bytes[8];

	for (unsigned int i = 0; i < size; i++)
		bytes[swap != RS_HOST_IS_BIG ? size - 1 - i : i] = (uint8_t)(number >> 8 * i);
	rs_shrinker_put(shrinker, bytes, size);
}

bool rs_shrinker_may_go_on(const RsShrinker *shrinker)
{
	return !shrinker->failure && !rs_cancel_triggered(shrinker->order->cancel);
}

void rs_shrinker_copy(RsShrinker *shrinker, uint64_t offset, uint64_t size)
{
	uint8_t piece[PIECE_SIZE];
	size_t got = 1;

	for (uint64_t done = 0; done < size && got && rs_shrinker_may_go_on(shrinker);
	     done += got) {
		got = rs_file_read(shrinker->from, offset + done, piece,
				   (size_t)MIN(size - done, sizeof(piece)));
		rs_shrinker_put(shrinker, piece, got);
	}
}

static bool shrink(RsShrinker *shrinker, const RsStream *stream)
{
	if (stream->class == &rs_perf_stream_class)
		return rs_shrink_perf(shrinker, stream);
	if (stream->class == &rs_syscap_stream_class)
		return stream->buffer->windows && rs_shrink_syscap(shrinker, stream);
	return rs_shrink_pages(shrinker);
}

static bool shrink_member(RsCapture *capture, const RsStream *stream, RsMember *member,
			  const RsShrinkOrder *order, GError **error)
{
	g_autoptr(RsFile) from = rs_member_open(member, error);
	g_autoptr(RsFile) to = from ? rs_file_new_temporary(member->path, error) : NULL;
	g_autoptr(GByteArray) pending = g_byte_array_new();
	RsShrinker shrinker = { capture, stream->buffer->source, from, to, order, pending, 0, 0 };

	if (!to || !shrink(&shrinker, stream))
		return to != NULL;
	rs_shrinker_seek(&shrinker, 0);
	if (!shrinker.failure && ftruncate(to->fd, (off_t)to->size))
		shrinker.failure = errno;
	if (shrinker.failure)
		return rs_fail(error, RS_ERROR_OUTPUT, "%s: cannot keep a copy in %s: %s",
			       member->path, g_get_tmp_dir(), g_strerror(shrinker.failure));
	if (rs_cancel_triggered(order->cancel))
		return rs_fail_cancelled(error);
	*member = (RsMember){ member->path, to, 0, to->size };
	g_ptr_array_add(capture->files, g_steal_pointer(&to));
	return true;
}

static bool has_stack_memory(const RsStream *stream)
{
	return stream->class == &rs_perf_stream_class &&
	       rs_perf_has_user_state(((const PerfStream *)stream)->perf);
}

bool rs_capture_has_stack_memory(const RsCapture *capture)
{
	for (unsigned int i = 0; i < capture->streams->len; i++)
		if (has_stack_memory(rs_capture_stream(capture, i)))
			return true;
	return false;
}

static bool shrink_source(RsCapture *capture, RsSource *source, const RsShrinkOrder *order,
			  GError **error)
{
	const RsStream *first = NULL;

	for (unsigned int i = 0; !first && i < capture->streams->len; i++)
		if (rs_capture_stream(capture, i)->buffer->source == source)
			first = rs_capture_stream(capture, i);
	if (!first || !(order->cuts || (order->stacks && has_stack_memory(first))))
		return true;
	/* Importers keep open the files that hold events. */
	for (unsigned int i = 0; i < source->origin.members->len; i++)
		if (rs_origin_member(&source->origin, i)->holder &&
		    !shrink_member(capture, first, rs_origin_member(&source->origin, i), order,
				   error))
			return false;
	return true;
}

bool rs_shrink_capture(RsCapture *capture, const RsShrinkOrder *order, GError **error)
{
	for (unsigned int i = 0; i < capture->sources->len; i++)
		if (!shrink_source(capture, capture->sources->pdata[i], order, error))
			return false;
	return true;
}
