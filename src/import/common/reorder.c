// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/common/reorder.h"

#include "import/common/restart_points.h"

#define MOST_HELD (24 << 20)
#define LEAST_GROWTH 3 /* between releases, or moving the rest would dominate */
#define READS_PER_BLOCK 16384 /* so that progress shows even when no event is wanted */

/* A run is a sequence of events that arrived in order. Each is stored before its payload. */
typedef struct {
	uint32_t at, end;
	uint32_t rank;
} Run;

/* A run's next event. */
typedef struct {
	int64_t time;
	uint64_t order; /* the run's rank, above its index */
} Head;

struct RsReorder {
	RsStreamStats *stats;
	RsReadMoreFunc *read_more;
	void *data;

	RsScratch store;
	size_t used, left_over; /* of the store: now, and after the last release */
	size_t largest; /* of the entries so far */
	Run *runs; /* in the order of the store. The last may be open, and have no `end` yet */
	uint32_t n_runs, runs_capacity;
	bool has_open_run;
	int64_t run_time; /* of its last event */
	uint32_t rank;
	int32_t writer; /* a tid that the last event shows to the tracker, or 0 */

	Head *heads; /* a heap, while a release is being sent */
	uint32_t n_heads, heads_capacity;
	int64_t excess; /* bytes to send even if earlier events may follow */
	int64_t settled, released_up_to, sent_up_to;
	bool is_sending, has_started, is_paused, ended;

	RsRestartPoints *points; /* or NULL */
	int64_t latest_added; /* in this piece of input */
	bool is_imperfect; /* some read may get an event out of order */
};

static RsEvent *event_at(const RsReorder *reorder, size_t offset)
{
	return (RsEvent *)(void *)(reorder->store.bytes + offset);
}

static size_t entry_size(size_t payload_size)
{
	return rs_round_up(sizeof(RsEvent), 8) + rs_round_up(payload_size, 8);
}

static uint8_t *payload_of(RsEvent *held)
{
	return (uint8_t *)held + rs_round_up(sizeof(*held), 8);
}

RsReorder *rs_reorder_new(RsStreamStats *stats, RsReadMoreFunc *read_more, void *data)
{
	RsReorder *reorder = g_new0(RsReorder, 1);

	reorder->stats = stats;
	reorder->read_more = read_more;
	reorder->data = data;
	reorder->settled = reorder->released_up_to = reorder->sent_up_to = RS_BEFORE_ALL_TIME;
	reorder->latest_added = RS_BEFORE_ALL_TIME;
	return reorder;
}

void rs_reorder_free(RsReorder *reorder)
{
	g_clear_pointer(&reorder->points, rs_restart_points_free);
	g_free(reorder->store.bytes);
	g_free(reorder->runs);
	g_free(reorder->heads);
	g_free(reorder);
}

static void close_run(RsReorder *reorder)
{
	if (reorder->has_open_run)
		reorder->runs[reorder->n_runs - 1].end = (uint32_t)reorder->used;
	reorder->has_open_run = false;
}

static void open_run(RsReorder *reorder)
{
	close_run(reorder);
	RS_RESERVE(reorder->runs, reorder->runs_capacity, reorder->n_runs + 1);
	reorder->runs[reorder->n_runs++] = (Run){ (uint32_t)reorder->used, 0, reorder->rank };
	reorder->has_open_run = true;
}

RsEvent *rs_reorder_draft(RsReorder *reorder, size_t payload_size)
{
	rs_scratch_reserve(&reorder->store, reorder->used + entry_size(payload_size));
	return event_at(reorder, reorder->used);
}

void *rs_reorder_keep(RsReorder *reorder, RsEvent *draft)
{
	size_t size = entry_size(draft->size);

	if (G_UNLIKELY(!reorder->has_open_run || draft->time < reorder->run_time))
		open_run(reorder);
	reorder->run_time = draft->time;
	reorder->writer = draft->kind == RS_EVENT_SWITCH ? draft->change.next_tid : draft->tid;
	reorder->used += size;
	reorder->largest = MAX(reorder->largest, size);
	return payload_of(draft);
}

/* Whether a read that had released all that it could would have sent this time already. */
static bool may_be_late(const RsReorder *reorder, int64_t time)
{
	return time <= reorder->settled && reorder->settled >= reorder->stats->first_time;
}

void *rs_reorder_add(RsReorder *reorder, const RsEvent *event)
{
	RsEvent *draft = rs_reorder_draft(reorder, event->size);

	/* A gap does not have the time of a record in this piece. */
	if (G_UNLIKELY(event->kind == RS_EVENT_LOSS)) {
		reorder->is_imperfect |= may_be_late(reorder, event->time);
		reorder->latest_added = MAX(reorder->latest_added, event->time);
	}
	*draft = *event;
	return rs_reorder_keep(reorder, draft);
}

void rs_reorder_add_writer(RsReorder *reorder, const RsEvent *record)
{
	if (record->tid <= 0 ||
	    (record->tid == reorder->writer && record->time >= reorder->run_time))
		return;
	rs_reorder_add(reorder, &(RsEvent){ .time = record->time,
					    .tid = record->tid,
					    .type = record->type,
					    .stream = record->stream,
					    .cpu = record->cpu,
					    .kind = RS_EVENT_WRITER });
}

bool rs_reorder_is_late(const RsReorder *reorder, int64_t time)
{
	return time < reorder->sent_up_to;
}

void rs_reorder_note_time(RsReorder *reorder, int64_t time)
{
	RsStreamStats *stats = reorder->stats;

	if (!reorder->has_started)
		stats->first_time = MIN(stats->first_time, time);
	stats->last_time = MAX(stats->last_time, time);
	stats->late_records += rs_reorder_is_late(reorder, time);
}

void rs_reorder_settle(RsReorder *reorder, int64_t time)
{
	reorder->settled = MAX(reorder->settled, time);
}

void rs_reorder_set_rank(RsReorder *reorder, uint64_t rank)
{
	close_run(reorder);
	reorder->rank = (uint32_t)rank;
	reorder->writer = 0;
}

void rs_reorder_pause(RsReorder *reorder)
{
	reorder->is_paused = true;
}

RS_HOT_INLINE bool precedes(Head a, Head b)
{
	return (a.time < b.time) | ((a.time == b.time) & (a.order < b.order));
}

RS_HOT_INLINE void sift_down(Head *heads, size_t count, size_t slot, Head head)
{
	for (size_t child; (child = 2 * slot + 1) < count; slot = child) {
		child += child + 1 < count && precedes(heads[child + 1], heads[child]);
		if (precedes(head, heads[child]))
			break;
		heads[slot] = heads[child];
	}
	heads[slot] = head;
}

/* An event later than the last noted time must wait, or it would be clamped to that time. */
static int64_t releasable(const RsReorder *reorder)
{
	return MIN(reorder->settled, reorder->stats->last_time);
}

static bool can_release(const RsReorder *reorder)
{
	return reorder->ended || reorder->used >= MOST_HELD ||
	       (releasable(reorder) > reorder->released_up_to &&
		reorder->settled >= reorder->stats->first_time &&
		reorder->used >= LEAST_GROWTH * reorder->left_over);
}

static void begin_release(RsReorder *reorder)
{
	close_run(reorder);
	reorder->n_heads = reorder->n_runs;
	RS_RESERVE(reorder->heads, reorder->heads_capacity, reorder->n_heads);
	for (uint32_t i = reorder->n_runs; i-- > 0;)
		sift_down(reorder->heads, reorder->n_heads, i,
			  (Head){ event_at(reorder, reorder->runs[i].at)->time,
				  (uint64_t)reorder->runs[i].rank << 32 | i });
	reorder->released_up_to = reorder->ended ? RS_AFTER_ALL_TIME : releasable(reorder);
	reorder->excess = reorder->used >= MOST_HELD ? (int64_t)reorder->used / 2 : 0;
	reorder->is_imperfect |= reorder->excess > 0;
	reorder->has_started = reorder->stats->first_time != RS_AFTER_ALL_TIME;
	reorder->is_sending = true;
}

/* Slides what has not been sent to the front of the store. */
static void end_release(RsReorder *reorder)
{
	uint32_t n_kept = 0, used = 0;

	for (uint32_t i = 0; i < reorder->n_runs; i++) {
		Run run = reorder->runs[i];
		uint32_t size = run.end - run.at;

		if (!size)
			continue;
		memmove(event_at(reorder, used), event_at(reorder, run.at), size);
		reorder->runs[n_kept++] = (Run){ used, used + size, run.rank };
		used += size;
	}
	reorder->n_runs = n_kept;
	reorder->used = reorder->left_over = used;
	reorder->is_sending = false;
}

RS_HOT_INLINE bool has_due(const RsReorder *reorder)
{
	return reorder->n_heads &&
	       (reorder->heads[0].time <= reorder->released_up_to || reorder->excess > 0);
}

/* The event stays where it is until the release ends. */
RS_HOT_INLINE RsEvent *take_earliest(RsReorder *reorder)
{
	Head head = reorder->heads[0];
	Run *run = &reorder->runs[(uint32_t)head.order];
	RsEvent *event = event_at(reorder, run->at);
	uint32_t size = (uint32_t)entry_size(event->size);

	run->at += size;
	reorder->excess -= size;
	if (G_LIKELY(run->at < run->end))
		head.time = event_at(reorder, run->at)->time;
	else
		head = reorder->heads[--reorder->n_heads];
	sift_down(reorder->heads, reorder->n_heads, 0, head);
	return event;
}

static void send(RsReorder *reorder, RsBlock *block, size_t block_size)
{
	const int64_t first = reorder->stats->first_time, last = reorder->stats->last_time;
	size_t room = MIN(block_size, reorder->used) + reorder->largest + 1;
	uint8_t *payload = rs_scratch_reserve(&block->data, room);
	RsEvent *event = rs_scratch_reserve(&block->storage, room);
	int64_t sent_up_to = reorder->sent_up_to;

	for (size_t size = 0; size < block_size && has_due(reorder);) {
		RsEvent *held = take_earliest(reorder);
		int64_t time = CLAMP(held->time, first, last);

		size += entry_size(held->size);
		/* Until some record has a time, there is no timeline to put events on. */
		if (!reorder->has_started)
			continue;
		*event = *held;
		event->time = time;
		event->flags = held->flags | (held->time < time ? RS_EVENT_POSTPONED : 0);
		event->payload = memcpy(payload, payload_of(held), held->size);
		payload += rs_round_up(held->size, 8);
		sent_up_to = MAX(sent_up_to, time);
		event++;
	}
	reorder->sent_up_to = sent_up_to;
	block->count = (size_t)(event - rs_block_events(block));
}

void rs_reorder_fill(RsReorder *reorder, RsBlock *block, size_t block_size)
{
	if (!reorder->is_sending) {
		reorder->is_paused = false;
		for (int i = 0; i < READS_PER_BLOCK && !reorder->is_paused && !can_release(reorder);
		     i++)
			reorder->ended = !reorder->read_more(reorder->data);
		if (can_release(reorder))
			begin_release(reorder);
	}
	block->count = 0;
	if (reorder->is_sending) {
		send(reorder, block, block_size);
		if (!has_due(reorder))
			end_release(reorder);
	}
	block->is_last = reorder->ended && !reorder->used;
	block->first_time = reorder->has_started ? reorder->stats->first_time : RS_AFTER_ALL_TIME;
	block->last_time = block->is_last ? reorder->stats->last_time : reorder->sent_up_to;
	if (block->is_last)
		reorder->stats->order_may_vary = reorder->is_imperfect;
}

void rs_reorder_allow_places(RsReorder *reorder, const RsStream *stream, RsVisitFunc *visit)
{
	reorder->points = rs_restart_points_new(stream, reorder->stats, visit, reorder->data);
	/* Only the end of the input can show otherwise. */
	reorder->stats->order_may_vary = true;
}

void rs_reorder_end_piece(RsReorder *reorder, int64_t earliest, int64_t latest, size_t size)
{
	reorder->is_imperfect =
		reorder->is_imperfect || may_be_late(reorder, earliest) ||
		!rs_restart_points_pass(reorder->points, MAX(latest, reorder->latest_added), size,
					reorder->settled);
	reorder->latest_added = RS_BEFORE_ALL_TIME;
}

void rs_reorder_forbid_places(RsReorder *reorder)
{
	reorder->is_imperfect = true;
}

/* A restored reader starts with an empty sorter, as it did at the start of the input. */
void rs_reorder_visit(RsReorder *reorder, RsSnapshot *snapshot)
{
	if (rs_snapshot_restores(snapshot)) {
		reorder->used = reorder->left_over = reorder->n_runs = reorder->n_heads = 0;
		reorder->settled = reorder->released_up_to = RS_BEFORE_ALL_TIME;
		reorder->sent_up_to = reorder->latest_added = RS_BEFORE_ALL_TIME;
		reorder->has_open_run = reorder->is_sending = reorder->has_started = false;
		reorder->ended = reorder->is_imperfect = false;
		reorder->writer = 0;
	}
	if (rs_snapshot_expect(snapshot, !reorder->is_imperfect))
		rs_restart_points_visit(reorder->points, reorder->sent_up_to, snapshot);
}
