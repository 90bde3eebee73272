// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/bundle/write.h"

#include "base/fail.h"
#include "base/limits.h"
#include "base/text.h"
#include "engine/bundle/sysprof_frames.h"
#include "engine/bundle/trim.h"
#include "engine/bundle/unwinding.h"
#include "import/bundle_manifest.h"
#include "import/common/trim.h"
#include "state/tracker.h"

#define PIECE_SIZE (64 << 10)
/* The samples that stand for traced calls get half of what the events take, within these. */
#define SMALLEST_BUDGET (64 << 10)
#define LARGEST_BUDGET (32 << 20)
/* So do spans and real samples, but below this they are all written. */
#define ALWAYS_AFFORDABLE (2 << 20)
#define SPAN_BYTES 112
#define TYPICAL_SAMPLE_BYTES 160

/* Each takes the same share of the progress. */
enum {
	SURVEY,
	UNWIND,
	PACK,
	DERIVE,
	PHASES
};

typedef struct {
	RsCapture *capture;
	const RsRequest *request;
	RsHealth *health;
	const char *name;
	RsPool *pool;
	RsSyscapWriter writer;
	int64_t start, end;
	double event_bytes; /* roughly, in the sources as they are stored */
	double switches, samples; /* in what is kept */
	RsDriver driver;
	RsRead read;
	RsTrimOrder shrinking;
	RsSymbolOptions options; /* with the symbol cache */
	RsSymbols *symbols;
	RsFrameRation ration;
	RsSysprofFrames *frames;
} Store;

static bool can_write(void *data, GError **error)
{
	const Store *store = data;

	return !store->writer.out.error ||
	       rs_fail(error, RS_ERROR_OUTPUT, "cannot write %s: %s", store->name,
		       g_strerror(store->writer.out.error));
}

static void begin_phase(Store *store, int phase, uint64_t bytes)
{
	rs_driver_begin_phase(&store->driver, (double)phase / PHASES, 1.0 / PHASES, bytes);
}

static void narrow_to_windows(Store *store, const RsReading *reading)
{
	double whole = (double)(store->end - store->start) + 1, kept;

	store->start = RS_AFTER_ALL_TIME;
	store->end = RS_BEFORE_ALL_TIME;
	for (unsigned int i = 0; i < store->capture->buffers->len; i++) {
		const GArray *windows = rs_capture_buffer(store->capture, i)->windows;
		int64_t offset = reading->plans[i].offset;

		for (unsigned int j = 0; windows && j < windows->len; j++) {
			store->start = MIN(store->start,
					   g_array_index(windows, RsWindow, j).from + offset);
			store->end =
				MAX(store->end, g_array_index(windows, RsWindow, j).to + offset);
		}
	}
	kept = MIN((double)(store->end - store->start) / whole, 1);
	store->event_bytes *= kept;
	store->switches *= kept;
	store->samples *= kept;
}

static void count_records(Store *store, const RsReading *reading)
{
	RS_FOR_SOURCES (source, store->capture) {
		for (unsigned int type = 0; type < source->types->len; type++) {
			RsEventKind kind = rs_source_type(source, type)->kind;

			if (kind == RS_EVENT_SWITCH || kind == RS_EVENT_SLICE)
				store->switches +=
					(double)rs_reading_type_count(reading, source, type);
			else if (kind == RS_EVENT_SAMPLE)
				store->samples =
					MAX(store->samples,
					    (double)rs_reading_type_count(reading, source, type));
		}
	}
}

/* The header needs the trace's start and end, and so does a window such as "+1s,+2s". */
static bool survey(Store *store, GError **error)
{
	const RsRequest *request = store->request;
	const RsReading *reading;

	begin_phase(store, SURVEY, rs_capture_stored_size(store->capture));
	if (!rs_plan_keep_offsets(store->capture, request->offsets, request->n_offsets, error) ||
	    !rs_driver_count(&store->driver, &store->read, RS_KINDS_TRACKED, error))
		return false;
	reading = store->read.reading;
	store->event_bytes = (double)store->driver.bytes_in_all;
	count_records(store, reading);
	store->start = reading->start;
	store->end = reading->end;
	if (!request->filter.windows)
		return true;
	if (!rs_cut_capture(store->capture, reading, &request->filter, &store->shrinking.cuts,
			    store->health, error))
		return false;
	narrow_to_windows(store, reading);
	return true;
}

static bool unwind(Store *store, GError **error)
{
	if (store->request->keeps_stack_memory || !rs_capture_has_stack_memory(store->capture))
		return true;
	begin_phase(store, UNWIND, rs_capture_stored_size(store->capture));
	store->shrinking.stacks = store->options.findings;
	return rs_unwind_capture(&store->driver, &store->options, store->health, error);
}

static bool pack_member(Store *store, RsPacker *packer, const RsMember *member, GError **error)
{
	g_autoptr(RsFile) file = rs_member_open(member, error);
	uint8_t piece[PIECE_SIZE];

	for (uint64_t at = 0; file && at < member->size; at += PIECE_SIZE) {
		size_t size = (size_t)MIN(member->size - at, PIECE_SIZE);

		if (rs_file_read(file, at, piece, size) < size)
			return rs_fail(error, RS_ERROR_INPUT,
				       "%s: it cannot be read to its end, so it cannot be stored",
				       member->path);
		rs_packer_put(packer, piece, size);
		if (!rs_driver_advance(&store->driver, size))
			return rs_driver_may_go_on(&store->driver, error);
	}
	return file != NULL;
}

/* These come first, so that a capture that is cut short keeps the most that matters. */
static bool pack_sources(Store *store, GError **error)
{
	g_autoptr(GString) manifest = rs_manifest_write(store->capture);
	g_autoptr(GPtrArray) members = g_ptr_array_new();
	RsFrame head = { .cpu = -1, .pid = -1, .time = store->start, .type = RS_FRAME_METADATA };
	RsPacker *packer;
	bool sound = true;

	if (!rs_manifest_is_readable(manifest))
		return rs_fail(error, RS_ERROR_INPUT,
			       "the inputs have too many files, or too deep paths, to be stored");
	begin_phase(store, PACK, 0);
	RS_FOR_SOURCES (source, store->capture) {
		const RsSourceFiles *origin = &source->origin;

		for (unsigned int j = 0; j < origin->members->len; j++) {
			g_ptr_array_add(members, rs_source_files_member(origin, j));
			store->driver.bytes_in_all += rs_source_files_member(origin, j)->size;
		}
	}
	rs_syscap_write_text(&store->writer, head, &(RsFrameMetadata){ RS_STORED_VERSION_ID },
			     sizeof(RsFrameMetadata), G_STRINGIFY(RS_STORED_VERSION));
	packer = rs_packer_new(&store->writer, RS_STORED_MANIFEST, store->start);
	rs_packer_put(packer, manifest->str, manifest->len);
	rs_packer_finish(packer);

	packer = rs_packer_new(&store->writer, RS_STORED_SOURCES, store->start);
	for (unsigned int i = 0; sound && i < members->len; i++)
		sound = pack_member(store, packer, members->pdata[i], error);
	rs_packer_finish(packer);
	return sound;
}

static void put_line(void *packer, const GString *line)
{
	rs_packer_put(packer, line->str, line->len);
}

static RsFrameRation plan_ration(const Store *store)
{
	uint64_t half = MIN(store->writer.size, (uint64_t)MAX(store->event_bytes, 0)) / 2;
	double budget = (double)MAX(half, ALWAYS_AFFORDABLE);
	double cpu_time = (double)(store->end - store->start) * store->capture->n_cpus;
	RsFrameRation ration = { .call_bytes = CLAMP(half, SMALLEST_BUDGET, LARGEST_BUDGET) };
	g_autoptr(GString) period = g_string_new(NULL);

	if (store->request->all_frames)
		return ration;
	if (store->switches * SPAN_BYTES > budget) {
		ration.span_period =
			(int64_t)MIN(cpu_time * SPAN_BYTES / budget + 1, (double)RS_MAX_TIME);
		rs_append_duration(period, ration.span_period);
		rs_health_add(store->health, RS_HEALTH_FILTER, RS_ANY_CPU, RS_NO_COUNT,
			      "to keep the file small, Sysprof is shown only some of the spans "
			      "under %s; Ringside still has all, and --all-frames shows all",
			      period->str);
	}
	if (store->samples * TYPICAL_SAMPLE_BYTES > budget) {
		ration.sample_stride =
			(uint64_t)(store->samples * TYPICAL_SAMPLE_BYTES / budget) + 1;
		rs_health_add(
			store->health, RS_HEALTH_FILTER, RS_ANY_CPU, RS_NO_COUNT,
			"to keep the file small, Sysprof is shown one sample in %" G_GUINT64_FORMAT
			"; Ringside still has all, and --all-frames shows all",
			ration.sample_stride);
	}
	return ration;
}

static void start_frames(void *data)
{
	Store *store = data;

	rs_symbols_choose_boot(store->symbols, store->read.reading);
	store->frames = rs_sysprof_frames_new(store->pool, &store->writer, store->read.reading,
					      store->read.tasks, store->symbols, &store->ration);
}

static void feed_frames(void *data, const RsBatch *batch)
{
	Store *store = data;

	rs_symbols_consume(store->symbols, batch, RS_KINDS_WITH_STACK);
	rs_sysprof_frames_consume(store->frames, batch);
}

/* One read both writes Sysprof's frames and looks up every address. */
static bool derive(Store *store, GError **error)
{
	RsLook look = { .kinds = RS_KINDS_FOR_SYSPROF,
			.start = start_frames,
			.consume = feed_frames,
			.data = store };
	RsPacker *packer;

	store->ration = plan_ration(store);
	store->symbols = rs_symbols_new(store->capture, &store->options);
	begin_phase(store, DERIVE, rs_capture_stored_size(store->capture));
	if (!rs_driver_read(&store->driver, &store->read, &look, false, error))
		return false;
	rs_sysprof_frames_finish(store->frames);
	rs_reading_add_health(store->read.reading, store->health);
	rs_plan_add_health(store->read.reading, store->health);
	rs_symbols_add_health(store->symbols, store->health);
	packer = rs_packer_new(&store->writer, RS_STORED_FINDINGS, store->start);
	rs_symbol_cache_write_names(store->options.findings, put_line, packer);
	/* Samples that have lost their stack memory hold their frames themselves. */
	if (!store->shrinking.stacks)
		rs_symbol_cache_write_stacks(store->options.findings, put_line, packer);
	rs_packer_finish(packer);
	rs_out_flush(&store->writer.out);
	return rs_driver_may_go_on(&store->driver, error);
}

/* Most traces do not say when they were recorded, but their files' times come close. */
static int64_t guess_date(const RsCapture *capture)
{
	const RsFile *first = capture->files->len ? capture->files->pdata[0] : NULL;
	struct stat status;

	return first && !fstat(first->fd, &status) ? status.st_mtime : 0;
}

bool rs_store(RsCapture *capture, const RsRequest *request, int fd, const char *name,
	      RsHealth *health, GError **error)
{
	Store store = { .capture = capture, .request = request, .health = health, .name = name };
	RsRequest reads = *request;
	bool done;

	store.pool = rs_pool_new();
	store.options = request->symbols;
	store.options.findings = rs_symbol_cache_new(store.pool);
	store.shrinking.cancel = request->cancel;
	/* The survey moves the offsets into the sources, so a read must not add them again. */
	reads.n_offsets = 0;
	rs_driver_init(&store.driver, capture, &reads, can_write, &store);
	rs_health_add_all(health, capture->health);
	done = survey(&store, error) && unwind(&store, error) &&
	       rs_trim_capture(capture, &store.shrinking, error);
	if (done) {
		rs_syscap_writer_init(&store.writer, store.pool, fd, guess_date(capture),
				      store.start, store.end);
		done = pack_sources(&store, error) && derive(&store, error);
	}
	rs_pool_free(store.pool);
	rs_symbols_free(store.symbols);
	rs_read_clear(&store.read);
	rs_driver_clear(&store.driver);
	if (request->progress)
		request->progress(request->progress_data, 1);
	return done;
}
