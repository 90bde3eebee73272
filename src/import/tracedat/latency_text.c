// SPDX-License-Identifier: GPL-2.0-or-later
/* The latency tracers leave text in a trace.dat, in place of pages. */

#include "base/fail.h"
#include "import/text/text.h"
#include "import/tracedat/private.h"

#define PIECE_SIZE (1 << 20)
#define LARGEST_CHUNK (16 << 20)

static bool unpack(Dat *dat, const RsPageExtent *extent, RsFile *into, GError **error)
{
	static const RsPageOrder order = { .page_size = 1,
					   .wanted = PIECE_SIZE,
					   .largest_chunk = LARGEST_CHUNK };
	RsWorkspace workspace = { 0 };
	RsPageCursor cursor = { 0 };
	RsScratch piece = { 0 };
	RsPageFetch fetch;
	bool is_written;

	do {
		fetch = rs_pages_fetch(extent, &cursor, &order, &piece, &workspace);
		if (into->size + fetch.size > RS_MAX_SECTION_SIZE)
			is_written = rs_fail(error, RS_ERROR_INPUT,
					     "its text is past the limit of %d MiB, unpacked",
					     RS_MAX_SECTION_SIZE >> 20);
		else
			is_written = rs_file_append(into, piece.bytes, fetch.size, error);
	} while (is_written && !fetch.ended && !fetch.damage);
	if (fetch.damage)
		rs_dat_note(dat, RS_HEALTH_DAMAGED, "in its text, %s", fetch.damage);
	rs_workspace_clear(&workspace);
	g_free(piece.bytes);
	return is_written;
}

static RsFile *open_text(Dat *dat, GError **error)
{
	DatSection section = { .offset = dat->text_at,
			       .size = dat->file->size - MIN(dat->text_at, dat->file->size) };
	g_autoptr(RsFile) plain = NULL;

	if (dat->version == 7 && (!rs_dat_read_section_header(dat, dat->text_at, &section) ||
				  section.id != DAT_BUFFER_TEXT)) {
		rs_dat_fail_in("text", error);
		return NULL;
	}
	if (section.size > dat->file->size - section.offset)
		rs_dat_note(dat, RS_HEALTH_TRUNCATED, "its text is cut short");
	if (!section.compressed)
		return rs_file_slice(dat->file, section.offset, section.size, dat->file->path,
				     error);
	plain = rs_file_new_temporary(dat->file->path, error);
	return plain && unpack(dat,
			       &(RsPageExtent){ dat->file, section.offset, section.size, dat->codec,
						dat->swap },
			       plain, error) ?
		       g_steal_pointer(&plain) :
		       NULL;
}

bool rs_dat_has_only_text(Dat *dat)
{
	for (unsigned int i = 0; dat->text_at && i < dat->buffers->len; i++) {
		if (g_array_index(dat->buffers, DatBuffer, i).cpus->len) {
			rs_dat_note(dat, RS_HEALTH_UNSUPPORTED,
				    "beside its events it holds a latency tracer's text, which is "
				    "not read; trace-cmd report shows it");
			return false;
		}
	}
	return dat->text_at;
}

bool rs_dat_import_text(Dat *dat, GError **error)
{
	g_autoptr(RsFile) text = open_text(dat, error);

	if (!text)
		g_prefix_error(error, "%s: ", dat->file->path);
	return text && rs_text_import_into(dat->ftrace->capture, dat->ftrace->source, text,
					   dat->cancel, error);
}
