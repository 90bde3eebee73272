// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/seek.h"

#include <inttypes.h>

#include "engine/cache.h"

typedef struct {
	RsSeeker *seeker;
	RsReading *reading;
	const RsMergeOptions *options; /* the caller's */
	const RsJourney *journey;
	const char *directory; /* NULL if checkpoints are not kept between runs */
	RsMerge *merge;
	GArray *sections;
	unsigned int n_ahead; /* the sections of the stage ahead, which come first */
	uint32_t passed; /* how many checkpoints lie behind the merge */
	RsCheckpointer taker;
	bool is_full; /* there can be no more checkpoints */
} Read;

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
	g_clear_pointer(&seeker->key, g_free);
}

bool rs_seeker_applies(const RsSeeker *seeker)
{
	uint64_t least = seeker->request->seek.least_input;

	for (unsigned int i = 0; i < seeker->capture->streams->len; i++) {
		const RsStream *stream = rs_capture_stream(seeker->capture, i);

		if ((stream->class && !stream->class->visit) || stream->buffer->windows)
			return false;
	}
	return least && rs_capture_stored_size(seeker->capture) >= least;
}

static void consume(void *data, const RsBatch *batch)
{
	Read *read = data;

	read->taker.events += batch->count;
	read->options->consume(read->options->data, batch);
}

static bool advance(void *data, uint64_t stored_size)
{
	Read *read = data;

	rs_checkpointer_advance(&read->taker, stored_size);
	return read->options->advance(read->options->data, stored_size);
}

static void visit_merge(void *merge, RsSnapshot *snapshot)
{
	rs_merge_visit(merge, snapshot);
}

static GArray *list_sections(const Read *read)
{
	const GArray *tracker = read->journey->tracker->sections;
	const GArray *passes = read->journey->passes->sections;
	RsCarry all;

	rs_carry_init(&all);
	rs_carry_add(&all, "merge", 0, visit_merge, read->merge);
	g_array_append_vals(all.sections, tracker->data, tracker->len);
	return g_array_append_vals(all.sections, passes->data, passes->len);
}

/* How far into the trace these checkpoints serve the read. */
static int64_t served_until(const void *data, const RsCheckpoints *checkpoints)
{
	const Read *read = data;
	uint32_t count = rs_checkpoints_holding(checkpoints, read->sections);

	return count && rs_course_is_taken_by(&checkpoints->course, read->reading) ?
		       rs_checkpoint_at(checkpoints, count - 1)->cut :
		       RS_BEFORE_ALL_TIME;
}

/* Leaves the seeker with the checkpoints that serve the read best, which may be new ones. */
static void find_checkpoints(Read *read)
{
	RsSeeker *seeker = read->seeker;
	g_autoptr(GChecksum) key = g_checksum_new(G_CHECKSUM_SHA256);

	read->directory = seeker->request->seek.directory;
	if (read->directory && !rs_cache_identify(seeker->capture, key))
		read->directory = NULL;
	rs_course_add_to_key(read->reading, seeker->request->decoder, key);
	if (!g_strcmp0(seeker->key, g_checksum_get_string(key)) &&
	    served_until(read, seeker->checkpoints) != RS_BEFORE_ALL_TIME)
		return;
	rs_seeker_clear(seeker);
	seeker->key = g_strdup(g_checksum_get_string(key));
	if (read->directory)
		seeker->checkpoints =
			rs_cache_load(read->directory, seeker->key, served_until, read);
	if (!seeker->checkpoints)
		seeker->checkpoints =
			rs_checkpoints_new(rs_course_plan(read->reading), read->sections);
}

/* The passes' visitors consult the tasks, so those are brought up to date first. */
static bool restore(const Read *read, uint32_t index)
{
	RsCheckpoints *checkpoints = read->seeker->checkpoints;
	const RsSection *sections = &g_array_index(read->sections, RsSection, 0);

	if (!rs_checkpoint_restore(checkpoints, index, sections, read->n_ahead))
		return false;
	rs_pipeline_catch_up(read->options->pipeline);
	return rs_checkpoint_restore(checkpoints, index, sections + read->n_ahead,
				     read->sections->len - read->n_ahead);
}

/* Puts the read just after a number of checkpoints, from where it will go on until `horizon`. */
static bool jump_past(Read *read, uint32_t count, int64_t horizon)
{
	if (read->passed != count && !restore(read, count - 1)) {
		read->seeker->is_damaged = true;
		return false;
	}
	read->passed = count;
	rs_merge_set_horizon(read->merge, horizon);
	return true;
}

typedef struct {
	const RsJourney *journey;
	bool reads_later; /* some stretch after the one in question */
} Choice;

/* A map holds for all that follows. The kernel's also name the addresses in the final tables. */
static bool is_needed(const void *data, const RsReach *reach)
{
	const Choice *choice = data;

	if (reach->kind != RS_EVENT_MAP)
		return choice->journey->needs(choice->journey->data, reach);
	return choice->journey->wants_maps && (choice->reads_later || reach->state);
}

/* Reads what is needed before the last checkpoint that serves. */
static bool read_stretches(Read *read, uint32_t count)
{
	RsCheckpoints *checkpoints = read->seeker->checkpoints;
	const RsJourney *journey = read->journey;
	g_autoptr(GArray) needed = g_array_new(FALSE, FALSE, sizeof(uint32_t));

	for (uint32_t i = count; i-- > 0;) {
		Choice choice = { journey,
				  needed->len || rs_checkpoint_at(checkpoints, count - 1)->cut !=
							 RS_AFTER_ALL_TIME };

		if (!journey->needs || rs_checkpoint_is_needed(checkpoints, i, is_needed, &choice))
			g_array_prepend_val(needed, i);
	}
	if (count && journey->needs)
		g_log("ringside", G_LOG_LEVEL_DEBUG, "resuming, for %u of %" PRIu32 " stretches",
		      needed->len, count);
	else
		g_log("ringside", G_LOG_LEVEL_DEBUG, "reading the capture");
	for (unsigned int i = 0; i < needed->len; i++) {
		uint32_t first = g_array_index(needed, uint32_t, i), last = first;
		int64_t cut;

		for (; i + 1 < needed->len && g_array_index(needed, uint32_t, i + 1) == last + 1;
		     i++)
			last++;
		cut = rs_checkpoint_at(checkpoints, last)->cut;
		if (!jump_past(read, first, cut) || !rs_merge_run(read->merge, cut))
			return false;
		read->passed = last + 1;
	}
	return jump_past(read, count, RS_AFTER_ALL_TIME);
}

/* Tells the tracker and the passes where their notes go, and from when. */
static void direct_reaches(const Read *read, GArray *ahead, GArray *behind)
{
	const RsCheckpoints *checkpoints = read->seeker->checkpoints;
	uint32_t count = ahead ? checkpoints->items->len : 0;
	RsCarry *tracker = read->journey->tracker, *passes = read->journey->passes;

	tracker->reaches = ahead;
	passes->reaches = behind;
	tracker->stretch_start = passes->stretch_start =
		count ? rs_checkpoint_at(checkpoints, count - 1)->cut : RS_BEFORE_ALL_TIME;
}

/* The stage behind has come to the cut. */
static void end_checkpoint(void *data)
{
	Read *read = data;

	read->journey->passes->stretch_start = read->taker.begun.cut;
	read->is_full = !rs_checkpointer_end(&read->taker);
}

static bool step_until(Read *read, bool (*is_there)(const RsCheckpointer *taker))
{
	while (!rs_merge_is_over(read->merge) && !is_there(&read->taker))
		if (!rs_merge_step(read->merge))
			return false;
	return true;
}

/* The stage ahead reads on for as long as checkpoints can be taken. False if it was stopped. */
static bool take_checkpoints(void *data)
{
	Read *read = data;
	RsCheckpoints *checkpoints = read->seeker->checkpoints;
	RsPipeline *pipeline = read->options->pipeline;

	for (int64_t cut = RS_BEFORE_ALL_TIME; cut != RS_AFTER_ALL_TIME;) {
		if (!step_until(read, rs_checkpointer_is_near) || !rs_pipeline_await_call(pipeline))
			return false;
		if (read->is_full)
			break;
		if (!step_until(read, rs_checkpointer_is_due))
			return false;
		cut = rs_merge_next_cut(read->merge);
		if (!rs_merge_until(read->merge, cut))
			return false;
		cut = rs_merge_is_over(read->merge) ? RS_AFTER_ALL_TIME : cut;
		checkpoints->step_back =
			MAX(checkpoints->step_back, rs_merge_step_back(read->merge));
		if (!rs_checkpointer_begin(&read->taker, cut))
			break;
		read->journey->tracker->stretch_start = cut;
		rs_pipeline_call(pipeline, end_checkpoint, read);
	}
	return true;
}

/* Only a read with the same plan and sections can add to checkpoints. */
static bool may_add_checkpoints(const Read *read)
{
	const RsCheckpoints *checkpoints = read->seeker->checkpoints;
	g_autoptr(RsCheckpoints) own =
		rs_checkpoints_new(rs_course_plan(read->reading), read->sections);

	return read->journey->leaves_checkpoints &&
	       (read->directory || read->journey->is_looked_at) &&
	       read->passed == checkpoints->items->len &&
	       !(read->passed && rs_merge_is_over(read->merge)) &&
	       rs_checkpoints_name(own) == rs_checkpoints_name(checkpoints);
}

static bool read_rest(Read *read)
{
	const RsSeeker *seeker = read->seeker;
	bool goes_on = true;

	if (may_add_checkpoints(read)) {
		rs_checkpointer_init(&read->taker, seeker->checkpoints, read->sections,
				     read->n_ahead, rs_capture_stored_size(seeker->capture));
		read->taker.spacing = seeker->request->seek.spacing;
		read->taker.is_sparse = !read->journey->is_looked_at && !read->journey->needs;
		direct_reaches(read, read->taker.reaches_ahead, read->taker.reaches_behind);
		goes_on = rs_pipeline_run(read->options->pipeline, take_checkpoints, read);
		direct_reaches(read, NULL, NULL);
		rs_checkpointer_clear(&read->taker);
	}
	return goes_on && rs_merge_run(read->merge, RS_AFTER_ALL_TIME);
}

/* A stream also looks cut short after an error of the disk, which may pass. */
static bool is_worth_keeping(const RsReading *reading)
{
	for (unsigned int i = 0; i < reading->capture->streams->len; i++)
		if (reading->stats[i].truncated)
			return false;
	return true;
}

static bool order_may_vary(const RsReading *reading)
{
	for (unsigned int i = 0; i < reading->capture->streams->len; i++)
		if (reading->stats[i].order_may_vary)
			return true;
	return false;
}

/* A read that is stopped on the way leaves its checkpoints too, and a later one adds to them. */
static void keep_checkpoints(const Read *read, bool is_finished)
{
	const RsSeeker *seeker = read->seeker;

	if (is_finished)
		rs_course_finish(&seeker->checkpoints->course, read->reading,
				 read->journey->tracker);
	if (read->directory && is_worth_keeping(read->reading))
		rs_cache_store(read->directory, seeker->request->seek.most_cached, seeker->key,
			       seeker->checkpoints);
}

/* The passes begin before any state is restored, and so see what they would in a straight read. */
bool rs_seeker_merge(RsSeeker *seeker, const RsMergeOptions *options, const RsJourney *journey)
{
	Read read = { seeker, rs_pipeline_reading(options->pipeline), options, journey,
		      .passed = 0 };
	RsMergeOptions own = { .pipeline = options->pipeline,
			       .consume = consume,
			       .advance = advance,
			       .data = &read,
			       .keeps_places = journey->leaves_checkpoints,
			       .largest_batch = seeker->request->seek.spacing };
	uint32_t before;
	bool is_finished;

	read.merge = rs_merge_begin(&own);
	if (!read.merge)
		return false;
	journey->start(journey->data);
	read.sections = list_sections(&read);
	read.n_ahead = read.sections->len - journey->passes->sections->len;
	find_checkpoints(&read);
	before = seeker->checkpoints->items->len;
	is_finished =
		read_stretches(&read, rs_checkpoints_holding(seeker->checkpoints, read.sections)) &&
		read_rest(&read);
	rs_merge_free(read.merge);
	g_array_unref(read.sections);
	if (seeker->is_damaged && read.directory)
		rs_cache_remove(read.directory, seeker->key, seeker->checkpoints);
	else if (seeker->checkpoints->items->len > before && order_may_vary(read.reading))
		rs_seeker_clear(seeker);
	else if (seeker->checkpoints->items->len > before)
		keep_checkpoints(&read, is_finished);
	return is_finished;
}
