// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/capture.h"

#include "base/fail.h"
#include "base/limits.h"

typedef struct {
	dev_t device;
	ino_t inode;
} FileId;

static void clear_type(void *data)
{
	RsEventType *type = data;

	g_free(type->system);
	g_free(type->name);
	g_free(type->format);
	g_free(type->problem);
}

static void free_source(void *data)
{
	RsSource *source = data;

	if (source->importer_data)
		source->free_importer_data(source->importer_data);
	g_array_unref(source->types);
	g_hash_table_unref(source->saved_names);
	g_hash_table_unref(source->saved_pids);
	g_hash_table_unref(source->jit_names);
	rs_recorded_names_free(source->recorded_names);
	rs_named_code_free(source->named_code);
	g_array_unref(source->embedded_files);
	g_array_unref(source->machine.guest_ids);
	rs_source_files_clear(&source->origin);
	g_free(source->path);
	g_free(source->variant);
	g_free(source->kernel);
	g_free(source);
}

static void free_buffer(void *data)
{
	RsBuffer *buffer = data;

	g_clear_pointer(&buffer->windows, g_array_unref);
	g_free(buffer->last_boot);
	g_free(buffer->name);
	g_free(buffer->clock);
	g_free(buffer);
}

RsCapture *rs_capture_new(void)
{
	RsCapture *capture = g_new0(RsCapture, 1);

	capture->sources = g_ptr_array_new_with_free_func(free_source);
	capture->buffers = g_ptr_array_new_with_free_func(free_buffer);
	capture->streams = g_ptr_array_new_with_free_func(g_free);
	capture->files = g_ptr_array_new_with_free_func((GDestroyNotify)rs_file_free);
	capture->file_ids = g_array_new(FALSE, FALSE, sizeof(FileId));
	capture->noted = rs_members_new();
	capture->health = rs_health_new();
	return capture;
}

void rs_capture_free(RsCapture *capture)
{
	if (!capture)
		return;
	g_ptr_array_unref(capture->streams);
	g_ptr_array_unref(capture->buffers);
	g_ptr_array_unref(capture->sources);
	g_ptr_array_unref(capture->files);
	g_array_unref(capture->file_ids);
	g_array_unref(capture->noted);
	rs_symbol_cache_free(capture->findings);
	g_array_unref(capture->health);
	g_free(capture);
}

RsSource *rs_capture_add_source(RsCapture *capture, const char *path, const char *format)
{
	RsSource *source = g_new0(RsSource, 1);

	source->index = capture->sources->len;
	source->path = g_strdup(path);
	source->format = format;
	source->types = g_array_new(FALSE, TRUE, sizeof(RsEventType));
	g_array_set_clear_func(source->types, clear_type);
	source->saved_names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	source->saved_pids = g_hash_table_new(NULL, NULL);
	source->jit_names = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free);
	source->embedded_files = g_array_new(FALSE, FALSE, sizeof(RsEmbeddedFile));
	source->machine.guest_ids = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	rs_source_files_init(&source->origin);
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
	RsBuffer *buffer = g_new0(RsBuffer, 1);

	buffer->index = capture->buffers->len;
	buffer->source = source;
	buffer->name = g_strdup(*name ? name : RS_TOP_INSTANCE);
	buffer->clock = g_strdup(clock);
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
	FileId id = { file->device, file->inode };

	g_array_append_val(capture->file_ids, id);
	rs_members_add(capture->noted, file->path, NULL, 0, file->size);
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
		const FileId *id = &g_array_index(capture->file_ids, FileId, i);

		if (id->device == status->st_dev && id->inode == status->st_ino)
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
