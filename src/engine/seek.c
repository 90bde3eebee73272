// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/seek.h"

#include <inttypes.h>

#include "engine/cache.h"

typedef struct {
	RsSeeker *seeker;
	RsReading *reading;
	const RsMergeOptions *options; /* the caller's */
	RsTracker *tracker;
	const RsSkipping *skipping;
	RsSnapshot *from; /* where the present leg starts, or NULL */
	uint64_t step, last_step;
	bool has_started;
} Journey;

uint64_t rs_capture_stored_size(const RsCapture *capture)
{
	uint64_t size = 0;

	for (unsigned int i = 0; i < capture->streams->len; i++)
		size += rs_capture_stream(capture, i)->stored_size;
	return size;
}

void rs_seeker_clear(RsSeeker *seeker)
{
	g_clear_pointer(&seeker->checkpoints, rs_checkpoints_free);
}

bool rs_seeker_applies(const RsSeeker *seeker)
{
	uint64_t least = seeker->request->seek.least_input;

	for (unsigned int i = 0; i < seeker->capture->streams->len; i++) {
		const RsStream *stream = rs_capture_stream(seeker->capture, i);

		if (!stream->class || !stream->class->visit || stream->buffer->windows)
			return false;
	}
	return least && rs_capture_stored_size(seeker->capture) >= least;
}

static void add_to_key(GChecksum *key, uint64_t value)
{
	g_checksum_update(key, (const guchar *)&value, sizeof(value));
}

static void describe_buffer(GChecksum *key, const RsBuffer *buffer, const RsBufferPlan *plan)
{
	uint64_t types = 0;

	add_to_key(key, plan->selected);
	add_to_key(key, plan->on_timeline);
	add_to_key(key, plan->kinds & RS_KINDS_UNDERIVED);
	add_to_key(key, (uint64_t)plan->offset);
	for (unsigned int type = 0; type < buffer->source->types->len; type++) {
		types = rs_digest_add(types, rs_source_type(buffer->source, type)->kind);
		types = rs_digest_add(types, plan->picked ? plan->picked[type] : 0);
	}
	add_to_key(key, types);
}

/* Renaming a directory changes no file in it, so the layout of the capture counts too. */
static void describe_read(GChecksum *key, const Journey *journey, RsKindSet wanted)
{
	const RsCapture *capture = journey->reading->capture;

	add_to_key(key, wanted & RS_KINDS_UNDERIVED);
	add_to_key(key, journey->skipping->windowed);
	add_to_key(key, journey->skipping->carriers);
	add_to_key(key, journey->options->decoder);
	add_to_key(key, capture->n_cpus);
	for (unsigned int i = 0; i < capture->buffers->len; i++)
		describe_buffer(key, rs_capture_buffer(capture, i), &journey->reading->plans[i]);
	for (unsigned int i = 0; i < capture->streams->len; i++) {
		add_to_key(key, rs_capture_stream(capture, i)->buffer->index);
		add_to_key(key, rs_capture_stream(capture, i)->cpu);
		add_to_key(key, rs_capture_stream(capture, i)->stored_size);
	}
}

/* In a snapshot, this follows the streams and the merge. */
static void visit_state(const Journey *journey, RsSnapshot *snapshot)
{
	rs_tracker_visit(journey->tracker, snapshot);
	if (journey->skipping->carry && !snapshot->has_failed)
		journey->skipping->carry(journey->skipping->data, snapshot);
}

/* The passes begin before any state is restored, and so see what they would in a straight read. */
static void start(void *data)
{
	Journey *journey = data;

	if (!journey->has_started)
		journey->options->start(journey->options->data);
	journey->has_started = true;
	if (journey->from)
		visit_state(journey, journey->from);
}

static void consume(void *data, const RsBatch *batch)
{
	const Journey *journey = data;

	journey->seeker->taker.events += batch->count;
	journey->options->consume(journey->options->data, batch);
}

static bool advance(void *data, uint64_t stored_size)
{
	const Journey *journey = data;

	rs_checkpointer_advance(&journey->seeker->taker, stored_size);
	return journey->options->advance(journey->options->data, stored_size);
}

static bool take_checkpoint(void *data, RsMerge *merge, bool is_over)
{
	Journey *journey = data;
	RsCheckpointer *taker = &journey->seeker->taker;
	RsSnapshot snapshot;

	journey->step++;
	if (taker->checkpoints && (is_over || rs_checkpointer_is_due(taker, journey->step))) {
		snapshot = rs_snapshot_to(taker->plain);
		rs_merge_save(merge, &snapshot);
		visit_state(journey, &snapshot);
		taker->checkpoints->start = journey->reading->start;
		rs_checkpointer_add(taker, journey->step, &snapshot);
	}
	return true;
}

static bool is_within_leg(void *data, G_GNUC_UNUSED RsMerge *merge, G_GNUC_UNUSED bool is_over)
{
	Journey *journey = data;

	return ++journey->step != journey->last_step;
}

/*
 * Reads from a checkpoint, or the start, to another checkpoint. Without `to` it reads to the end,
 * and takes checkpoints. Returns whether it got there.
 */
static bool read_leg(Journey *journey, const RsCheckpoint *from, const RsCheckpoint *to)
{
	g_autofree void *plain = from ? rs_checkpoint_unpack(from) : NULL;
	RsSnapshot snapshot = rs_snapshot_from(plain, plain ? from->plain_size : 0);
	RsMergeOptions options = { .decoder = journey->options->decoder,
				   .jobs = journey->options->jobs,
				   .start = start,
				   .consume = consume,
				   .advance = advance,
				   .data = journey,
				   .after_step = to ? is_within_leg : take_checkpoint,
				   .keeps_places = !to,
				   .from = from ? &snapshot : NULL };
	bool finished;

	journey->from = options.from;
	journey->step = from ? from->step : 0;
	journey->last_step = to ? to->step : 0;
	finished = rs_merge(journey->reading, &options);
	journey->from = NULL;
	journey->seeker->is_damaged = snapshot.has_failed;
	return to ? journey->step == journey->last_step : finished;
}

/* From the first window to the last. */
static RsWindow wanted_time(const RsSeeker *seeker)
{
	RsWindow all = { RS_BEFORE_ALL_TIME, RS_AFTER_ALL_TIME };
	RsSelection selection = { 0 };

	rs_selection_set_place(&selection, &seeker->request->filter, seeker->checkpoints->start);
	if (selection.n_windows)
		all = (RsWindow){ selection.windows[0].from,
				  selection.windows[selection.n_windows - 1].to };
	rs_selection_clear(&selection);
	return all;
}

/* Reads what is needed before the last checkpoint. */
static bool read_stretches(Journey *journey, bool is_survey)
{
	const RsCheckpoints *checkpoints = journey->seeker->checkpoints;
	const RsCheckpoint *items = checkpoints->items;
	uint32_t count = checkpoints->count, n_needed = 0;
	g_autofree bool *needed =
		is_survey ? g_new0(bool, count) :
			    rs_checkpoints_choose(checkpoints, wanted_time(journey->seeker));

	for (uint32_t i = 0; i < count; i++)
		n_needed += needed[i];
	g_log("ringside", G_LOG_LEVEL_DEBUG, "resuming, for %" PRIu32 " of %" PRIu32 " stretches",
	      n_needed, count);
	for (uint32_t first = 0, end; first < count; first = end + 1) {
		for (end = first; end < count && needed[end];)
			end++;
		if (end > first &&
		    !read_leg(journey, first ? &items[first - 1] : NULL, &items[end - 1]))
			return false;
	}
	return true;
}

/* A stream also looks cut short after an error of the disk, which may pass. */
static bool is_worth_keeping(const RsReading *reading)
{
	for (unsigned int i = 0; i < reading->capture->streams->len; i++)
		if (reading->stats[i].truncated)
			return false;
	return true;
}

/* A read that is stopped on the way leaves its checkpoints too, and a later one adds to them. */
static bool read_rest(Journey *journey, const char *directory)
{
	RsSeeker *seeker = journey->seeker;
	const RsSeekOptions *options = &seeker->request->seek;
	RsCheckpoints *checkpoints = seeker->checkpoints;
	uint32_t before = checkpoints->count;
	RsCheckpoint last;
	bool finished;

	rs_checkpointer_init(&seeker->taker, checkpoints, journey->skipping->windowed,
			     seeker->request, rs_capture_stored_size(seeker->capture));
	last = seeker->taker.last;
	finished = read_leg(journey, before ? &last : NULL, NULL);
	rs_checkpointer_clear(&seeker->taker);
	if (directory && checkpoints->count > before && is_worth_keeping(journey->reading))
		rs_cache_store(directory, options->most_cached, checkpoints);
	return finished;
}

bool rs_seeker_merge(RsSeeker *seeker, RsReading *reading, const RsMergeOptions *options,
		     RsTracker *tracker, RsKindSet wanted, const RsSkipping *skipping,
		     bool is_survey)
{
	Journey journey = { .seeker = seeker,
			    .reading = reading,
			    .options = options,
			    .tracker = tracker,
			    .skipping = skipping };
	g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
	const char *directory = seeker->request->seek.directory, *key;
	bool serves_main_read = is_survey && skipping->windowed && seeker->request->filter.windows;
	bool finished;

	if (directory && !rs_cache_identify(seeker->capture, checksum))
		directory = NULL;
	describe_read(checksum, &journey, wanted);
	key = g_checksum_get_string(checksum);
	if (!seeker->checkpoints || !g_str_equal(seeker->checkpoints->key, key)) {
		rs_seeker_clear(seeker);
		seeker->checkpoints = directory ? rs_cache_load(directory, key) : NULL;
	}
	if (!seeker->checkpoints)
		seeker->checkpoints = rs_checkpoints_new(key);
	if (seeker->checkpoints->count) {
		finished = read_stretches(&journey, is_survey) && read_rest(&journey, directory);
	} else {
		g_log("ringside", G_LOG_LEVEL_DEBUG, "reading the capture");
		finished = directory || serves_main_read ? read_rest(&journey, directory) :
							   rs_merge(reading, options);
	}
	if (seeker->is_damaged && directory)
		rs_cache_remove(directory, key);
	return finished;
}
