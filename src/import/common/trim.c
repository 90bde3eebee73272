// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/common/trim.h"

#include <errno.h>
#include <unistd.h>

#include "base/fail.h"
#include "import/common/importer.h"

#define PIECE_SIZE (64 << 10)

uint64_t rs_trimmer_tell(const RsTrimmer *trimmer)
{
	return trimmer->at + trimmer->pending->len;
}

void rs_trimmer_seek(RsTrimmer *trimmer, uint64_t offset)
{
	GByteArray *pending = trimmer->pending;
	RsFile *to = trimmer->to;

	if (!trimmer->failure && (lseek(to->fd, (off_t)trimmer->at, SEEK_SET) < 0 ||
				  !rs_write_all(to->fd, pending->data, pending->len)))
		trimmer->failure = errno;
	to->size = MAX(to->size, rs_trimmer_tell(trimmer));
	g_byte_array_set_size(pending, 0);
	trimmer->at = offset;
}

void rs_trimmer_put(RsTrimmer *trimmer, const void *data, size_t size)
{
	g_byte_array_append(trimmer->pending, data, (guint)size);
	if (trimmer->pending->len >= PIECE_SIZE)
		rs_trimmer_seek(trimmer, rs_trimmer_tell(trimmer));
}

void rs_trimmer_put_number(RsTrimmer *trimmer, uint64_t number, unsigned int size, bool swap)
{
	uint8_t bytes[8];

	for (unsigned int i = 0; i < size; i++)
		bytes[swap != RS_HOST_IS_BIG ? size - 1 - i : i] = (uint8_t)(number >> 8 * i);
	rs_trimmer_put(trimmer, bytes, size);
}

bool rs_trimmer_may_go_on(const RsTrimmer *trimmer)
{
	return !trimmer->failure && !rs_cancel_triggered(trimmer->order->cancel);
}

void rs_trimmer_copy(RsTrimmer *trimmer, uint64_t offset, uint64_t size)
{
	uint8_t piece[PIECE_SIZE];
	size_t got = 1;

	for (uint64_t done = 0; done < size && got && rs_trimmer_may_go_on(trimmer); done += got) {
		got = rs_file_read(trimmer->from, offset + done, piece,
				   (size_t)MIN(size - done, sizeof(piece)));
		rs_trimmer_put(trimmer, piece, got);
	}
}

static bool trim_member(RsCapture *capture, const RsStream *stream, RsMember *member,
			const RsTrimOrder *order, GError **error)
{
	g_autoptr(RsFile) from = rs_member_open(member, error);
	g_autoptr(RsFile) to = from ? rs_file_new_temporary(member->path, error) : NULL;
	g_autoptr(GByteArray) pending = g_byte_array_new();
	RsTrimmer trimmer = { capture, stream->buffer->source, from, to, order, pending, 0, 0 };

	if (!to || !trimmer.source->importer->trim(&trimmer, stream))
		return to != NULL;
	rs_trimmer_seek(&trimmer, 0);
	if (!trimmer.failure && ftruncate(to->fd, (off_t)to->size))
		trimmer.failure = errno;
	if (trimmer.failure)
		return rs_fail(error, RS_ERROR_OUTPUT, "%s: cannot keep a copy in %s: %s",
			       member->path, g_get_tmp_dir(), g_strerror(trimmer.failure));
	if (rs_cancel_triggered(order->cancel))
		return rs_fail_cancelled(error);
	*member = (RsMember){ member->path, to, 0, to->size };
	g_ptr_array_add(capture->files, g_steal_pointer(&to));
	return true;
}

static bool has_stack_memory(const RsStream *stream)
{
	const RsImporterClass *importer = stream->buffer->source->importer;

	return stream->class && importer->has_stack_memory && importer->has_stack_memory(stream);
}

bool rs_capture_has_stack_memory(const RsCapture *capture)
{
	for (unsigned int i = 0; i < capture->streams->len; i++)
		if (has_stack_memory(rs_capture_stream(capture, i)))
			return true;
	return false;
}

static bool trim_source(RsCapture *capture, RsSource *source, const RsTrimOrder *order,
			GError **error)
{
	const RsStream *first = NULL;

	for (unsigned int i = 0; !first && i < capture->streams->len; i++)
		if (rs_capture_stream(capture, i)->buffer->source == source)
			first = rs_capture_stream(capture, i);
	if (!first || !source->importer->trim ||
	    !(order->cuts || (order->stacks && has_stack_memory(first))))
		return true;
	/* Importers keep open the files that hold events. */
	for (unsigned int i = 0; i < source->origin.members->len; i++)
		if (rs_source_files_member(&source->origin, i)->holder &&
		    !trim_member(capture, first, rs_source_files_member(&source->origin, i), order,
				 error))
			return false;
	return true;
}

bool rs_trim_capture(RsCapture *capture, const RsTrimOrder *order, GError **error)
{
	for (unsigned int i = 0; i < capture->sources->len; i++)
		if (!trim_source(capture, capture->sources->pdata[i], order, error))
			return false;
	return true;
}
