// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * model/ holds the types that importers, the tracker, passes and writers share.
 *
 *   capture.h  the inputs: each source has buffers, and each buffer has a stream per CPU
 *   stream.h   how an importer delivers a stream's events, a block at a time
 *   event.h    the one event type, and the batches in which passes receive it
 *   scan.h     the plan and the statistics of one read
 *   owner.h    which stream's records count, where several hold the same
 *   tasks.h, filter.h, health.h  the tasks seen, the user's filters, and notes on lost data
 *
 * A capture is what is known about the inputs before their events are read. It holds no events.
 * Once the importers have filled it in, only `import` changes it.
 */
#pragma once

#include "base/pool.h"
#include "model/field.h"
#include "model/health.h"
#include "model/recorded_symbols.h"
#include "model/sample.h"
#include "model/source_files.h"
#include "model/stream.h"
#include "model/symbol_cache.h"
#include "model/synthetic_symbols.h"

typedef enum {
	RS_WEIGHT_ONE,
	RS_WEIGHT_NS,
	RS_WEIGHT_EVENTS,
} RsWeightKind;

/* A driver's own marker event has these in place of atrace's text. Any may be absent. */
typedef struct {
	RsField phase; /* atrace's letter */
	RsField flags, begins; /* older forms of the phase */
	RsField pid, value;
} RsMarkerFields;

typedef struct {
	char *system, *name;
	char *format; /* the format file's text; NULL if the type is no tracepoint */
	RsEventKind kind;
	char *problem; /* why its records cannot be decoded, or NULL */
	RsField text[2]; /* SWITCH: the previous and next tasks' names; else the subject's */
	RsField repeats; /* CALL_HIT: how many calls the record stands for; absent means one */
	RsField stack; /* STACK: the first frame, which the others follow */
	RsMarkerFields marker; /* MARKER: if it has a pid, either `text` is the marker's name */
	RsField printed; /* the event's text as printed, if the input was text */
	bool is_user_stack;
	bool is_sampled; /* each record also comes as a TRACEPOINT_SAMPLE */
	RsWeightKind weight; /* what its samples weigh */
} RsEventType;

/* A file that the recorder put into an input. */
typedef struct {
	const char *path;
	uint64_t size;
	bool is_whole;
} RsEmbeddedFile;

/* What `trace-cmd record -A` says of a host or a guest. */
typedef struct {
	uint64_t id; /* of this recording, or 0 */
	bool is_guest;
	uint64_t host_id; /* of a guest's host's recording */
	GArray *guest_ids; /* uint64_t */
} RsMachine;

typedef struct RsImporterClass RsImporterClass;

/* One input. */
typedef struct RsSource RsSource;
typedef enum {
	RS_NO_SECTION,
	RS_IRQS_OFF,
	RS_PREEMPT_OFF,
} RsSectionType;

/* What the irqsoff and wake-up tracers say on top of their text. The first such header counts. */
typedef struct {
	bool is_there, is_complete;
	RsSectionType section;
	int64_t length;
	uint16_t cpu;
	char function[128]; /* that began the section */
} RsLatencyHeader;

struct RsSource {
	unsigned int index;
	char *path;
	const char *format;
	char *variant; /* the format's version, compression and layout, for people */
	char *kernel; /* its uname, or NULL */
	char *flaw; /* why events that were recorded may be missing from a text, or NULL */
	unsigned int n_cpus;
	unsigned int long_size; /* this and the next describe the kernel, if there are formats */
	bool big_endian;
	GArray *types; /* RsEventType */
	/* Lists a type's fields as RsNamedField items. A record may be too short to hold them. */
	GArray *(*list_fields)(const RsSource *source, const RsEventType *type);
	GHashTable *saved_names; /* tid to name, as the kernel remembered them at the end */
	GHashTable *saved_pids; /* tid to pid, likewise */
	GHashTable *jit_names; /* a 64-bit address to a name; g_free() releases both */
	RsBlob kallsyms, printk_formats;
	RsRecordedNames *recorded_names; /* or NULL */
	RsNamedCode *named_code; /* or NULL */
	GArray *embedded_files; /* RsEmbeddedFile */
	RsMachine machine;
	RsLatencyHeader latency_header;
	RsSourceFiles origin;
	const RsImporterClass *importer;
	void *importer_data;
};

#define RS_TOP_INSTANCE "top"

/*
 * A persistent buffer that outlived a reboot. The source's symbols, strings and saved task names
 * are the next boot's.
 */
typedef struct {
	uint64_t text; /* where _text was, or 0 if that is not given */
	int64_t moved_by; /* or else how far it has moved since, or 0 */
} RsLastBoot;

/* Streams that were recorded together, on one clock: an ftrace instance. */
struct RsBuffer {
	unsigned int index;
	const RsSource *source;
	char *name;
	char *clock;
	bool clock_is_time; /* it counts nanoseconds, or has been converted to them */
	bool clock_is_dated; /* the recorder tied it to the wall clock */
	bool clock_is_perf_default; /* close to ftrace's `local`, and equal to its `perf` */
	bool has_ragged_start; /* its CPUs were turned on one by one */
	bool follows_tasks; /* it has only the records of certain tasks, not those of whole CPUs */
	RsLastBoot *last_boot; /* NULL if it is from the boot that saved it */
	bool knows_date;
	int64_t date_offset; /* from its clock to the wall clock, if it knows */
	GArray *windows; /* what `import --time` kept, in order, on its own clock; NULL for all */
};

typedef struct RsVfs RsVfs;

typedef struct {
	RsPool *pool; /* owns all of this, and whatever the importers keep for their streams */
	GPtrArray *sources, *buffers, *streams;
	unsigned int n_cpus;
	RsHealth *health; /* what the importers noticed */
	GPtrArray *files;
	GArray *file_ids; /* a struct stat for each file that was noted */
	/* Stands for what those cannot show: the members that were chosen, and side files' texts.
	 */
	uint64_t digest;
	bool has_nameless_file; /* such as a pipe, and not one that was made from another input */
	RsSymbolCache *findings; /* of the stored captures among the inputs, or NULL */
	GArray *noted; /* RsMember: files that no source has claimed yet */
	RsVfs *vfs; /* set while files are read from an archive instead of the disk */
} RsCapture;

RsCapture *rs_capture_new(void);
void rs_capture_free(RsCapture *capture);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RsCapture, rs_capture_free)

RsSource *rs_capture_add_source(RsCapture *capture, const char *path, const char *format);
RsBuffer *rs_capture_add_buffer(RsCapture *capture, const RsSource *source, const char *name,
				const char *clock);

/* Returns the type's index, or -1 if the source has too many. */
int rs_source_add_type(RsSource *source, const char *system, const char *name, RsEventKind kind);

/*
 * Takes a stream that mixes all CPUs, and adds an empty stream per CPU for its events to refer to.
 */
bool rs_capture_add_shared_stream(RsCapture *capture, RsStream *stream, GError **error);

/* How many streams this stream's events can refer to: itself and those right after it. */
static inline unsigned int rs_stream_places(const RsStream *stream)
{
	return stream->cpu == RS_NO_CPU ? 1 + MAX(stream->buffer->source->n_cpus, 1) : 1;
}

/* Takes the stream, even when it fails. */
bool rs_capture_add_stream(RsCapture *capture, RsStream *stream, GError **error);

/* Notes that a file is part of the input, so that no output replaces it. */
void rs_capture_note_file(RsCapture *capture, const RsFile *file);

/* Notes a text that was read from a file whose size and times may not change, as in tracefs. */
void rs_capture_note_text(RsCapture *capture, const char *text);

/* Notes the file, and keeps it open for as long as the capture lasts. Passes NULL through. */
const RsFile *rs_capture_keep_file(RsCapture *capture, RsFile *file);

bool rs_capture_has_file(const RsCapture *capture, const struct stat *status);

/* How a noted file was when it was opened. It has no links if it was part of another file. */
static inline const struct stat *rs_capture_file_status(const RsCapture *capture,
							unsigned int index)
{
	return &g_array_index(capture->file_ids, struct stat, index);
}

static inline const RsSource *rs_capture_source(const RsCapture *capture, unsigned int index)
{
	return capture->sources->pdata[index];
}

static inline const RsBuffer *rs_capture_buffer(const RsCapture *capture, unsigned int index)
{
	return capture->buffers->pdata[index];
}

static inline const RsStream *rs_capture_stream(const RsCapture *capture, unsigned int index)
{
	return capture->streams->pdata[index];
}

#define RS_FOR_SOURCES(source, capture) \
	for (const RsSource *(source) = rs_capture_source_or_null(capture, 0); (source); \
	     (source) = rs_capture_source_or_null(capture, (source)->index + 1))

static inline const RsSource *rs_capture_source_or_null(const RsCapture *capture,
							unsigned int index)
{
	return index < capture->sources->len ? rs_capture_source(capture, index) : NULL;
}

static inline RsEventType *rs_source_type(const RsSource *source, unsigned int index)
{
	return &g_array_index(source->types, RsEventType, index);
}

static inline const RsSource *rs_event_source(const RsCapture *capture, const RsEvent *event)
{
	return rs_capture_stream(capture, event->stream)->buffer->source;
}

/* Returns the first window that ends after `time`, or NULL. The buffer must have windows. */
const RsWindow *rs_buffer_window_from(const RsBuffer *buffer, int64_t time);
bool rs_buffer_has_time(const RsBuffer *buffer, int64_t time);

/* "PATH", or "PATH, instance NAME", for messages. For g_free(). */
char *rs_buffer_describe(const RsBuffer *buffer);
