// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/bundle_manifest.h"

#include <inttypes.h>
#include <limits.h>

#include "base/limits.h"
#include "base/text.h"
#include "base/words.h"

#define MOST_PATH_PARTS 64

static void write_path(GString *text, const char *keyword, const char *path)
{
	g_string_append(text, keyword);
	rs_append_word(text, path);
	g_string_append_c(text, '\n');
}

static void write_windows(GString *text, const RsBuffer *buffer, unsigned int number)
{
	for (unsigned int i = 0; buffer->windows && i < MAX(buffer->windows->len, 1); i++) {
		RsWindow window = buffer->windows->len ?
					  g_array_index(buffer->windows, RsWindow, i) :
					  (RsWindow){ 0, 0 };

		g_string_append_printf(text, "window %u %" PRId64 " %" PRId64 "\n", number,
				       window.from, window.to);
	}
}

static void write_source(GString *text, const RsCapture *capture, const RsSource *source)
{
	const RsSourceFiles *origin = &source->origin;

	g_string_append(text, "source\n");
	for (unsigned int i = 0; i < origin->inputs->len; i++)
		write_path(text, "input", origin->inputs->pdata[i]);
	if (origin->formats)
		write_path(text, "formats", origin->formats);
	if (origin->has_offset)
		g_string_append_printf(text, "offset %" PRId64 "\n", origin->offset);
	for (unsigned int i = 0, number = 0; i < capture->buffers->len; i++)
		if (rs_capture_buffer(capture, i)->source == source)
			write_windows(text, rs_capture_buffer(capture, i), number++);
	for (unsigned int i = 0; i < origin->members->len; i++) {
		g_string_append_printf(text, "file %" PRIu64,
				       rs_source_files_member(origin, i)->size);
		write_path(text, "", rs_source_files_member(origin, i)->path);
	}
}

GString *rs_manifest_write(const RsCapture *capture)
{
	GString *text = g_string_new(NULL);

	for (unsigned int i = 0; i < capture->sources->len; i++)
		write_source(text, capture, rs_capture_source(capture, i));
	return text;
}

static void clear_source(void *data)
{
	RsStoredSource *source = data;

	rs_source_files_clear(&source->origin);
	g_array_unref(source->windows);
}

/* Each part of a path becomes a directory in memory, so their number is bounded too. */
static const char *next_path(char **line)
{
	const char *path = rs_next_word(line);
	size_t parts = 0;

	for (const char *at = path; at && *at; at++)
		parts += *at == '/';
	return path && *path && strlen(path) < PATH_MAX && parts <= MOST_PATH_PARTS ? path : NULL;
}

static bool read_window(GArray *windows, char *line)
{
	const RsStoredWindow *before =
		windows->len ? &g_array_index(windows, RsStoredWindow, windows->len - 1) : NULL;
	RsStoredWindow stored;
	int64_t buffer;

	if (!rs_next_signed(&line, before ? before->buffer : 0, RS_MAX_STREAMS, &buffer) ||
	    !rs_next_signed(&line,
			    before && before->buffer == buffer ? before->window.to : -RS_MAX_TIME,
			    RS_MAX_TIME, &stored.window.from) ||
	    !rs_next_signed(&line, stored.window.from, RS_MAX_TIME, &stored.window.to))
		return false;
	stored.buffer = (unsigned int)buffer;
	g_array_append_val(windows, stored);
	return windows->len <= RS_MAX_WINDOWS;
}

static bool read_line(RsStoredSource *source, const char *keyword, char *line, uint64_t *size)
{
	RsSourceFiles *origin = &source->origin;
	const char *path;
	int64_t own_size = 0;

	if (g_str_equal(keyword, "window"))
		return read_window(source->windows, line);
	if (g_str_equal(keyword, "offset")) {
		origin->has_offset = true;
		return rs_next_signed(&line, -RS_MAX_TIME, RS_MAX_TIME, &origin->offset);
	}
	if (g_str_equal(keyword, "file") &&
	    !rs_next_signed(&line, 0, INT64_MAX - (int64_t)*size, &own_size))
		return false;
	path = next_path(&line);
	if (!path)
		return false;
	if (g_str_equal(keyword, "file"))
		rs_members_add(origin->members, path, NULL, *size, (uint64_t)own_size);
	else if (g_str_equal(keyword, "input"))
		g_ptr_array_add(origin->inputs, g_strdup(path));
	else if (g_str_equal(keyword, "formats") && !origin->formats)
		origin->formats = g_strdup(path);
	else
		return false;
	*size += (uint64_t)own_size;
	return origin->inputs->len <= RS_MAX_CPUS;
}

GArray *rs_manifest_read(char *text, uint64_t *size)
{
	g_autoptr(GArray) sources = g_array_new(FALSE, FALSE, sizeof(RsStoredSource));
	char *line;

	g_array_set_clear_func(sources, clear_source);
	*size = 0;
	while ((line = rs_next_line(&text))) {
		const char *keyword = strsep(&line, " ");
		RsStoredSource source;

		if (g_str_equal(keyword, "source") && sources->len < RS_MAX_STREAMS) {
			rs_source_files_init(&source.origin);
			source.windows = g_array_new(FALSE, FALSE, sizeof(RsStoredWindow));
			g_array_append_val(sources, source);
		} else if (*keyword &&
			   (!sources->len ||
			    !read_line(&g_array_index(sources, RsStoredSource, sources->len - 1),
				       keyword, line, size))) {
			return NULL;
		}
	}
	return sources->len ? g_steal_pointer(&sources) : NULL;
}

bool rs_manifest_is_readable(const GString *text)
{
	g_autoptr(GString) copy = g_string_new(text->str);
	uint64_t size;
	g_autoptr(GArray) sources = rs_manifest_read(copy->str, &size);

	return sources && text->len <= RS_LARGEST_MANIFEST;
}
