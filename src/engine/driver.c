// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/driver.h"

#include "base/fail.h"
#include "engine/merge.h"
#include "state/irq_state.h"
#include "state/tracker.h"

/* If the selected instances lack any of these, they come from the other buffers. */
#define STATE_KINDS ((RS_KINDS_TRACKED & ~RS_KIND(RS_EVENT_MARKER)) | RS_KIND(RS_EVENT_MIGRATE))

/* A smaller input is read before a thread for the tracker has paid for its memory. */
#define LEAST_TO_PIPELINE (4 << 20)

typedef struct {
	RsLook look;
	bool *is_past; /* for each CPU: one of its spans has ended after the last window */
	unsigned int cpus_left;
	bool is_done;
} Consumer;

typedef struct {
	RsDriver *driver;
	Consumer *consumers;
	size_t count;
	RsSymbols *symbols; /* or NULL */
	RsPipeline *pipeline;
	RsTracker *tracker; /* or NULL */
	RsJourney journey;
} Reader;

void rs_driver_init(RsDriver *driver, const RsCapture *capture, const RsRequest *request,
		    bool (*can_write)(void *data, GError **error), void *data)
{
	*driver = (RsDriver){ capture, request, can_write, data, .selected_kinds = STATE_KINDS };
	driver->seeker = (RsSeeker){ .capture = capture, .request = request };
	rs_carry_init(&driver->carry);
	rs_subscription_init(&driver->subscription, capture, false);
}

void rs_driver_clear(RsDriver *driver)
{
	rs_subscription_clear(&driver->subscription);
	rs_thresh_free(driver->thresh);
	rs_seeker_clear(&driver->seeker);
	rs_carry_clear(&driver->carry);
}

RsCarry *rs_driver_carry(RsDriver *driver)
{
	return !driver->thresh && rs_seeker_applies(&driver->seeker) ? &driver->carry : NULL;
}

void rs_read_clear(RsRead *read)
{
	g_clear_pointer(&read->health, g_array_unref);
	g_clear_pointer(&read->tasks, rs_tasks_free);
	g_clear_pointer(&read->reading, rs_reading_free);
}

void rs_driver_begin_phase(RsDriver *driver, double before, double share, uint64_t bytes)
{
	driver->before = before;
	driver->share = share;
	driver->bytes_done = 0;
	driver->bytes_in_all = bytes;
}

bool rs_driver_may_go_on(const RsDriver *driver, GError **error)
{
	if (rs_cancel_triggered(driver->request->cancel))
		return rs_fail_cancelled(error);
	if (driver->conflict.one)
		return rs_conflict_fail(&driver->conflict, error);
	if (driver->seeker.is_damaged)
		return rs_fail(error, RS_ERROR_INPUT,
			       "a checkpoint does not fit the trace, and has been dropped; run the "
			       "command again");
	return driver->can_write(driver->data, error);
}

bool rs_driver_advance(RsDriver *driver, uint64_t bytes)
{
	const RsRequest *request = driver->request;

	driver->bytes_done = MIN(driver->bytes_done + bytes, driver->bytes_in_all);
	if (request->progress)
		request->progress(request->progress_data,
				  driver->before + driver->share * (double)driver->bytes_done /
							   ((double)driver->bytes_in_all + 1));
	return rs_driver_may_go_on(driver, NULL);
}

/* A span is delivered at its end, so a window is complete only once every CPU has ended one. */
static void note_spans_past(Consumer *consumer, const RsBatch *batch)
{
	const RsWindows *windows = consumer->look.windows;
	int64_t end = windows->items[windows->count - 1].to;

	if (batch->events[batch->count - 1]->time <= end)
		return;
	for (size_t i = 0; i < batch->count; i++) {
		const RsEvent *span = batch->events[i];

		if (span->kind == RS_EVENT_SPAN && span->time > end &&
		    !consumer->is_past[span->cpu]) {
			consumer->is_past[span->cpu] = true;
			consumer->cpus_left--;
		}
	}
}

static void feed_looks(const Reader *reader, const RsBatch *batch)
{
	for (size_t i = 0; batch->count && i < reader->count; i++) {
		Consumer *consumer = &reader->consumers[i];

		if (consumer->is_done)
			continue;
		consumer->look.consume(consumer->look.data, batch);
		if (consumer->look.windows)
			note_spans_past(consumer, batch);
	}
}

/* Every look must resolve the stacks that precede a map before that map is applied. */
static void deliver(void *data, const RsBatch *batch)
{
	const Reader *reader = data;
	RsBatch part;

	if (!reader->symbols || !(batch->kinds & RS_KIND(RS_EVENT_MAP))) {
		feed_looks(reader, batch);
		return;
	}
	rs_batch_empty(&part);
	for (size_t i = 0; i < batch->count; i++) {
		if (batch->events[i]->kind != RS_EVENT_MAP) {
			rs_batch_append(&part, batch->events[i], batch->events[i]->kind);
			continue;
		}
		feed_looks(reader, &part);
		rs_batch_empty(&part);
		rs_symbols_take(reader->symbols, batch->events[i]);
	}
	feed_looks(reader, &part);
}

static void start(void *data)
{
	const Reader *reader = data;

	for (size_t i = 0; i < reader->count; i++)
		if (reader->consumers[i].look.start)
			reader->consumers[i].look.start(reader->consumers[i].look.data);
}

static void track(void *data, const RsBatch *batch)
{
	const Reader *reader = data;

	rs_tracker_consume(reader->tracker, batch);
}

static void restore_entries(void *data, const RsBatch *batch)
{
	rs_thresh_restore(((const Reader *)data)->driver->thresh, batch, track, data);
}

static void collect_exits(void *data, const RsBatch *batch)
{
	rs_thresh_collect(((const Reader *)data)->driver->thresh, batch);
}

static void discard(G_GNUC_UNUSED void *data, G_GNUC_UNUSED const RsBatch *batch)
{
}

static bool advance(void *data, uint64_t stored_size)
{
	const Reader *reader = data;
	bool goes_on = !reader->count;

	for (size_t i = 0; i < reader->count; i++) {
		reader->consumers[i].is_done = !reader->consumers[i].cpus_left;
		goes_on |= !reader->consumers[i].is_done;
	}
	return rs_driver_advance(reader->driver, stored_size) && goes_on;
}

/* The stage ahead stops by itself, so that the passes get the same events with any jobs. */
static bool has_no_conflict(void *data, G_GNUC_UNUSED uint64_t stored_size)
{
	const Reader *reader = data;

	return !reader->tracker || !rs_tracker_conflict(reader->tracker).one;
}

/* Only one thread at a time can decode a lone stream, so that needs a job to itself. */
static bool gains_from_thread(const RsCapture *capture, unsigned int jobs)
{
	unsigned int n_streams = 0;

	for (unsigned int i = 0; i < capture->streams->len; i++)
		n_streams += rs_capture_stream(capture, i)->class != NULL;
	return (n_streams > 1 || jobs > 2) && rs_capture_stored_size(capture) >= LEAST_TO_PIPELINE;
}

/* The entries that tracing_thresh.c makes up last only while the tracker takes them. */
static bool tracks_on_thread(const RsDriver *driver)
{
	unsigned int jobs = rs_request_jobs(driver->request);

	return jobs > 1 && !driver->thresh &&
	       (driver->request->always_pipelines || gains_from_thread(driver->capture, jobs));
}

static RsPipeline *new_pipeline(Reader *reader, const RsRead *read)
{
	const RsDriver *driver = reader->driver;

	return rs_pipeline_new(
		&(RsPipelineOptions){ .decoder = driver->request->decoder,
				      .jobs = rs_request_jobs(driver->request),
				      .has_thread = read->tasks && tracks_on_thread(driver),
				      .reading = read->reading,
				      .tasks = read->tasks,
				      .consume = deliver,
				      .advance = advance,
				      .data = reader });
}

/* Returns whether it reached the end. */
static bool merge(Reader *reader, RsBatchFunc *consume)
{
	RsMergeOptions options = { .pipeline = reader->pipeline,
				   .consume = consume,
				   .advance = has_no_conflict,
				   .data = reader };
	RsMerge *merge;
	bool is_finished;

	if (reader->tracker && rs_driver_carry(reader->driver))
		return rs_seeker_merge(&reader->driver->seeker, &options, &reader->journey);
	g_log("ringside", G_LOG_LEVEL_DEBUG, "reading the capture");
	merge = rs_merge_begin(&options);
	if (!merge)
		return false;
	rs_merge_set_horizon(merge, RS_AFTER_ALL_TIME);
	start(reader);
	is_finished = rs_merge_run(merge, RS_AFTER_ALL_TIME);
	rs_merge_free(merge);
	return is_finished;
}

static void merge_untracked(RsDriver *driver, const RsRead *read, RsBatchFunc *consume)
{
	Reader reader = { .driver = driver };

	reader.pipeline = new_pipeline(&reader, read);
	merge(&reader, consume);
	rs_pipeline_free(reader.pipeline);
}

static bool plan(const RsDriver *driver, RsRead *read, RsKindSet kinds, GError **error)
{
	const RsRequest *request = driver->request;
	RsKindSet borrowed = (STATE_KINDS & ~driver->selected_kinds) | RS_KIND(RS_EVENT_PICKED);

	rs_read_clear(read);
	read->reading = rs_reading_new(driver->capture);
	read->reading->unrecorded = driver->unrecorded;
	if (!rs_plan_buffers(read->reading, &request->filter, request->offsets, request->n_offsets,
			     error))
		return false;
	if (request->question.from_wakeup)
		kinds &= ~RS_KIND(RS_EVENT_WAKING);
	for (unsigned int i = 0; kinds && i < driver->capture->buffers->len; i++) {
		const RsSource *source = rs_capture_buffer(driver->capture, i)->source;
		RsBufferPlan *buffer = &read->reading->plans[i];

		if (!buffer->on_timeline)
			continue;
		buffer->picked = driver->subscription.picked[source->index];
		buffer->kinds = buffer->selected ? kinds : kinds & borrowed;
		if (rs_capture_buffer(driver->capture, i)->windows)
			buffer->kinds &= ~RS_KIND(RS_EVENT_WRITER);
	}
	return true;
}

bool rs_driver_count(RsDriver *driver, RsRead *read, RsKindSet kinds, GError **error)
{
	if (!plan(driver, read, kinds, error))
		return false;
	merge_untracked(driver, read, discard);
	return rs_driver_may_go_on(driver, error);
}

static bool is_needed(const void *data, const RsReach *reach)
{
	const Reader *reader = data;

	for (size_t i = 0; i < reader->count; i++)
		if (reader->consumers[i].look.needs(reader->consumers[i].look.data, reach))
			return true;
	return false;
}

/* Of the journey, the caller fills in only the flags. */
static bool read_for(RsDriver *driver, RsRead *read, RsSymbols *symbols, const RsLook *looks,
		     size_t count, RsJourney journey, GError **error)
{
	unsigned int n_cpus = driver->capture->n_cpus;
	Reader reader = { .driver = driver, .count = count, .symbols = symbols };
	RsKindSet kinds = driver->subscription.kinds & RS_KINDS_UNDERIVED;
	g_autoptr(RsPipeline) pipeline = NULL;
	g_autoptr(RsTracker) tracker = NULL;

	journey.needs = is_needed;
	for (size_t i = 0; i < count; i++) {
		kinds |= looks[i].kinds | (looks[i].windows ? RS_KIND(RS_EVENT_SPAN) : 0);
		journey.needs = looks[i].needs ? journey.needs : NULL;
	}
	if (!plan(driver, read, kinds | RS_KINDS_TRACKED | RS_KIND(RS_EVENT_WRITER), error))
		return false;
	read->reading->followed =
		rs_tracker_followed(kinds, driver->subscription.kinds,
				    journey.leaves_checkpoints && rs_driver_carry(driver));
	driver->carry.plan = rs_course_plan(read->reading);
	reader.consumers = g_new(Consumer, count);
	for (size_t i = 0; i < count; i++)
		reader.consumers[i] =
			(Consumer){ looks[i], g_new0(bool, n_cpus), MAX(n_cpus, 1), false };
	read->tasks = rs_tasks_new(n_cpus);
	read->health = rs_health_new();
	reader.pipeline = pipeline = new_pipeline(&reader, read);
	reader.tracker = tracker =
		rs_tracker_new(rs_pipeline_reading(pipeline), rs_pipeline_tasks(pipeline), kinds,
			       rs_pipeline_outlet(pipeline));
	journey.tracker = rs_tracker_carry(tracker);
	journey.passes = &driver->carry;
	journey.start = start;
	journey.wants_maps = kinds & RS_KIND(RS_EVENT_MAP);
	journey.data = &reader;
	reader.journey = journey;
	if (driver->thresh)
		rs_thresh_rewind(driver->thresh);
	if (merge(&reader, driver->thresh ? restore_entries : track)) {
		rs_tracker_finish(tracker);
		rs_reading_add_health(read->reading, read->health);
		rs_plan_add_health(read->reading, read->health);
		rs_tracker_add_health(tracker, read->health);
	}
	driver->conflict = rs_tracker_conflict(tracker);
	for (size_t i = 0; i < count; i++)
		g_free(reader.consumers[i].is_past);
	g_free(reader.consumers);
	g_array_set_size(driver->carry.sections, 0);
	return rs_driver_may_go_on(driver, error);
}

bool rs_driver_survey(RsDriver *driver, RsRead *read, bool is_looked_at, GError **error)
{
	return rs_driver_read(driver, read, NULL, is_looked_at, error);
}

bool rs_driver_read(RsDriver *driver, RsRead *read, const RsLook *look, bool is_looked_at,
		    GError **error)
{
	return read_for(driver, read, NULL, look, look != NULL,
			(RsJourney){ .leaves_checkpoints = true, .is_looked_at = is_looked_at },
			error);
}

bool rs_driver_look(RsDriver *driver, RsSymbols *symbols, const RsLook *looks, size_t count,
		    GError **error)
{
	g_auto(RsRead) read = { 0 };

	if (!count) {
		g_array_set_size(driver->carry.sections, 0);
		return true;
	}
	rs_symbols_rewind(symbols);
	return read_for(driver, &read, symbols, looks, count, (RsJourney){ 0 }, error);
}

bool rs_driver_learn(RsDriver *driver, const RsRead *read, bool *is_stale, GError **error)
{
	g_auto(RsRead) exits = { 0 };

	driver->selected_kinds = rs_reading_kinds(read->reading, true);
	/* In inputs other than ftrace's, one type of record can yield several kinds of event. */
	*is_stale = driver->request->filter.instances &&
		    (driver->capture->sources->len > 1 || (rs_reading_kinds(read->reading, false) &
							   STATE_KINDS & ~driver->selected_kinds));
	if (driver->subscription.kinds & RS_KINDS_FROM_INTERRUPTS)
		driver->unrecorded = rs_interrupts_check(read->reading);
	*is_stale |= driver->unrecorded != read->reading->unrecorded;
	if (driver->subscription.kinds & RS_KINDS_CALL)
		driver->thresh = rs_thresh_new(read->reading);
	if (!driver->thresh)
		return true;
	*is_stale = true;
	if (!plan(driver, &exits,
		  driver->subscription.kinds | RS_KINDS_TRACKED | RS_KIND(RS_EVENT_WRITER), error))
		return false;
	merge_untracked(driver, &exits, collect_exits);
	rs_thresh_collect(driver->thresh, NULL);
	return rs_driver_may_go_on(driver, error);
}
