// SPDX-License-Identifier: GPL-2.0-or-later
/* Prints a capture's frames as libsysprof-capture reads them: a line each, with tabs between. */
#include <inttypes.h>
#include <stdio.h>
#include <sysprof-capture.h>

static bool list_mark(SysprofCaptureReader *reader)
{
	const SysprofCaptureMark *mark = sysprof_capture_reader_read_mark(reader);

	return mark && printf("mark\t%s\t%s\t%s\t%" PRId64 "\t%" PRId64 "\n", mark->group,
			      mark->name, mark->message, mark->frame.time, mark->duration) > 0;
}

static bool list_sample(SysprofCaptureReader *reader)
{
	const SysprofCaptureSample *sample = sysprof_capture_reader_read_sample(reader);

	if (!sample)
		return false;
	printf("sample\t%d", sample->frame.pid);
	for (unsigned int i = 0; i < sample->n_addrs; i++)
		printf("\t%" PRIx64, sample->addrs[i]);
	return puts("") >= 0;
}

static bool list_names(SysprofCaptureReader *reader)
{
	const SysprofCaptureJitmap *map = sysprof_capture_reader_read_jitmap(reader);
	SysprofCaptureJitmapIter names;
	SysprofCaptureAddress address;
	const char *name;

	if (!map)
		return false;
	sysprof_capture_jitmap_iter_init(&names, map);
	while (sysprof_capture_jitmap_iter_next(&names, &address, &name))
		printf("name\t%" PRIx64 "\t%s\n", address, name);
	return true;
}

static bool list_counter(SysprofCaptureReader *reader)
{
	const SysprofCaptureCounterDefine *list =
		sysprof_capture_reader_read_counter_define(reader);

	return list &&
	       printf("counter\t%u\t%s\n", list->counters[0].id, list->counters[0].name) > 0;
}

static bool list_value(SysprofCaptureReader *reader)
{
	const SysprofCaptureCounterSet *set = sysprof_capture_reader_read_counter_set(reader);

	return set && printf("value\t%u\t%" PRId64 "\n", set->values[0].ids[0],
			     set->values[0].values[0].v64) > 0;
}

static bool list_process(SysprofCaptureReader *reader)
{
	const SysprofCaptureProcess *process = sysprof_capture_reader_read_process(reader);

	return process && printf("process\t%d\t%s\n", process->frame.pid, process->cmdline) > 0;
}

static bool list_chunk(SysprofCaptureReader *reader)
{
	const SysprofCaptureFileChunk *chunk = sysprof_capture_reader_read_file(reader);

	return chunk && (!chunk->is_last || printf("file\t%s\n", chunk->path) > 0);
}

static bool list_frame(SysprofCaptureReader *reader, SysprofCaptureFrameType type)
{
	switch (type) {
	case SYSPROF_CAPTURE_FRAME_MARK:
		return list_mark(reader);
	case SYSPROF_CAPTURE_FRAME_SAMPLE:
		return list_sample(reader);
	case SYSPROF_CAPTURE_FRAME_JITMAP:
		return list_names(reader);
	case SYSPROF_CAPTURE_FRAME_CTRDEF:
		return list_counter(reader);
	case SYSPROF_CAPTURE_FRAME_CTRSET:
		return list_value(reader);
	case SYSPROF_CAPTURE_FRAME_PROCESS:
		return list_process(reader);
	case SYSPROF_CAPTURE_FRAME_FILE_CHUNK:
		return list_chunk(reader);
	case SYSPROF_CAPTURE_FRAME_METADATA:
		return sysprof_capture_reader_read_metadata(reader);
	default:
		return sysprof_capture_reader_skip(reader);
	}
}

int main(int argc, char **argv)
{
	SysprofCaptureReader *reader = argc == 2 ? sysprof_capture_reader_new(argv[1]) : NULL;
	SysprofCaptureFrameType type;
	bool sound = reader;

	while (sound && sysprof_capture_reader_peek_type(reader, &type))
		sound = list_frame(reader, type);
	if (reader)
		sysprof_capture_reader_unref(reader);
	return !sound;
}
