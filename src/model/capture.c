// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/capture.h"

#include "base/fail.h"
#include "base/limits.h"
#include "base/map.h"

static void clear_type(void *data)
{
	RsEventType *type = data;

	g_free(type->system);
	g_free(type->name);
	g_free(type->format);
	g_free(type->problem);
}

RsCapture *rs_capture_new(void)
{
	RsPool *pool = rs_pool_new();
	RsCapture *capture = RS_POOL_NEW(pool, RsCapture, 1);

	capture->pool = pool;
	capture->sources = rs_pool_pointers(pool, NULL);
	capture->buffers = rs_pool_pointers(pool, NULL);
	capture->streams = rs_pool_pointers(pool, g_free);
	capture->files = rs_pool_pointers(pool, (GDestroyNotify)rs_file_free);
	capture->file_ids = RS_POOL_ARRAY(pool, struct stat);
	capture->noted = RS_POOL_ADD(pool, rs_members_new(), g_array_unref);
	capture->health = RS_POOL_ADD(pool, rs_health_new(), g_array_unref);
	return capture;
}

void rs_capture_free(RsCapture *capture)
{
	if (capture)
		rs_pool_free(capture->pool);
}

RsSource *rs_capture_add_source(RsCapture *capture, const char *path, const char *format)
{
	RsSource *source = RS_POOL_NEW(capture->pool, RsSource, 1);

	source->index = capture->sources->len;
	source->path = rs_pool_add(capture->pool, g_strdup(path), g_free);
	source->format = format;
	source->types = RS_POOL_ARRAY(capture->pool, RsEventType);
	g_array_set_clear_func(source->types, clear_type);
	source->saved_names = rs_pool_table(capture->pool, NULL, NULL, NULL, g_free);
	source->saved_pids = rs_pool_table(capture->pool, NULL, NULL, NULL, NULL);
	source->jit_names =
		rs_pool_table(capture->pool, g_int64_hash, g_int64_equal, g_free, g_free);
	source->embedded_files = RS_POOL_ARRAY(capture->pool, RsEmbeddedFile);
	source->machine.guest_ids = RS_POOL_ARRAY(capture->pool, uint64_t);
	rs_pool_add_growing(capture->pool, &source->variant);
	rs_pool_add_growing(capture->pool, &source->kernel);
	rs_pool_add_growing(capture->pool, &source->flaw);
	rs_source_files_init(RS_POOL_ADD(capture->pool, &source->origin, rs_source_files_clear));
	g_ptr_array_add(capture->sources, source);
	return source;
}

static bool counts_nanoseconds(const char *clock)
{
	static const char *const clocks[] = { "local", "global", "perf",     "mono",	 "mono_raw",
					      "boot",  "tai",	 "tsc2nsec", "realtime", NULL };

	return g_strv_contains(clocks, clock);
}

RsBuffer *rs_capture_add_buffer(RsCapture *capture, const RsSource *source, const char *name,
				const char *clock)
{
	RsBuffer *buffer = RS_POOL_NEW(capture->pool, RsBuffer, 1);

	buffer->index = capture->buffers->len;
	buffer->source = source;
	buffer->name = rs_pool_add(capture->pool, g_strdup(*name ? name : RS_TOP_INSTANCE), g_free);
	buffer->clock = rs_pool_add(capture->pool, g_strdup(clock), g_free);
	buffer->clock_is_time = counts_nanoseconds(clock);
	g_ptr_array_add(capture->buffers, buffer);
	capture->n_cpus = MAX(capture->n_cpus, source->n_cpus);
	return buffer;
}

bool rs_capture_add_stream(RsCapture *capture, RsStream *stream, GError **error)
{
	RsSource *source = capture->sources->pdata[stream->buffer->source->index];

	if (capture->streams->len >= RS_MAX_STREAMS) {
		g_free(stream);
		return rs_fail(error, RS_ERROR_INPUT, "more than the limit of %d per-CPU buffers",
			       RS_MAX_STREAMS);
	}
	stream->index = (uint16_t)capture->streams->len;
	if (stream->cpu != RS_NO_CPU)
		source->n_cpus = MAX(source->n_cpus, stream->cpu + 1U);
	capture->n_cpus = MAX(capture->n_cpus, source->n_cpus);
	g_ptr_array_add(capture->streams, stream);
	return true;
}

bool rs_capture_add_shared_stream(RsCapture *capture, RsStream *stream, GError **error)
{
	const RsBuffer *buffer = stream->buffer;

	stream->cpu = RS_NO_CPU;
	if (!rs_capture_add_stream(capture, stream, error))
		return false;
	for (unsigned int cpu = 0; cpu < MAX(buffer->source->n_cpus, 1); cpu++) {
		RsStream follower = { .buffer = buffer, .cpu = (uint16_t)cpu };

		if (!rs_capture_add_stream(capture, g_memdup2(&follower, sizeof(follower)), error))
			return false;
	}
	return true;
}

int rs_source_add_type(RsSource *source, const char *system, const char *name, RsEventKind kind)
{
	RsEventType type = { .kind = kind };

	if (source->types->len >= UINT16_MAX)
		return -1;
	type.system = g_strdup(system);
	type.name = g_strdup(name);
	g_array_append_val(source->types, type);
	return (int)source->types->len - 1;
}

void rs_capture_note_file(RsCapture *capture, const RsFile *file)
{
	struct stat id;

	if (file->is_slice || fstat(file->fd, &id))
		id = (struct stat){ .st_dev = file->device, .st_ino = file->inode };
	g_array_append_val(capture->file_ids, id);
	capture->digest = rs_digest_add(rs_digest_add(capture->digest, file->start), file->size);
	capture->has_nameless_file |= !id.st_nlink && !file->is_derived;
	rs_members_add(capture->noted, file->path, NULL, 0, file->size);
}

void rs_capture_note_text(RsCapture *capture, const char *text)
{
	capture->digest = rs_digest_add_text(capture->digest, text, strlen(text));
}

const RsFile *rs_capture_keep_file(RsCapture *capture, RsFile *file)
{
	if (file) {
		rs_capture_note_file(capture, file);
		g_array_index(capture->noted, RsMember, capture->noted->len - 1).holder = file;
		g_ptr_array_add(capture->files, file);
	}
	return file;
}

bool rs_capture_has_file(const RsCapture *capture, const struct stat *status)
{
	for (unsigned int i = 0; i < capture->file_ids->len; i++) {
		const struct stat *id = rs_capture_file_status(capture, i);

		if (id->st_dev == status->st_dev && id->st_ino == status->st_ino)
			return true;
	}
	return false;
}

const RsWindow *rs_buffer_window_from(const RsBuffer *buffer, int64_t time)
{
	for (unsigned int i = 0; i < buffer->windows->len; i++)
		if (g_array_index(buffer->windows, RsWindow, i).to > time)
			return &g_array_index(buffer->windows, RsWindow, i);
	return NULL;
}

bool rs_buffer_has_time(const RsBuffer *buffer, int64_t time)
{
	const RsWindow *window = rs_buffer_window_from(buffer, time);

	return window && window->from <= time;
}

char *rs_buffer_describe(const RsBuffer *buffer)
{
	if (g_str_equal(buffer->name, RS_TOP_INSTANCE))
		return g_strdup(buffer->source->path);
	return g_strdup_printf("%s, instance %s", buffer->source->path, buffer->name);
}
