// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/why/critical_path_private.h"
#include "analysis/why/sleep_clues.h"
#include "analysis/why/sleep_sites.h"
#include "base/fail.h"
#include "base/paged.h"

#define ENTRIES_BETWEEN_CHECKS 65536
#define LEAST_SITE_DIVISOR 10 /* `blocked_on` needs this share of the delay */

static GQueue *watchers_of(Walk *walk, const PathCursor *cursor)
{
	return &walk->cpus[cursor->entry.cpu].watchers;
}

static GQueue *peers_of(Walk *walk, const PathCursor *cursor)
{
	return &walk->by_activity[__builtin_ctz(cursor->activity)];
}

/* Drops the sites that took little time, and names the others. */
static void name_sites(const Walk *walk, RsExplanation *explanation)
{
	g_autoptr(GString) names = g_string_new(NULL);
	GArray *sites = explanation->sites;

	while (sites->len && g_array_index(sites, RsShare, sites->len - 1).amount <=
				     explanation->length / LEAST_SITE_DIVISOR)
		g_array_set_size(sites, sites->len - 1);
	for (unsigned int i = 0; i < sites->len; i++)
		g_string_append_printf(
			names, "%s%s", i ? ", " : "",
			rs_sleep_site((RsSiteId)g_array_index(sites, RsShare, i).place)->name);
	if (sites->len)
		explanation->blocked_on =
			rs_names_add(walk->history->details, names->str, SIZE_MAX);
}

static void free_cursor(Walk *walk, PathCursor *cursor)
{
	if (!cursor->order.shared) {
		cursor->order.explanation->prio = cursor->prio;
		rs_cause_totals_finish(cursor->totals, &walk->history->stacks,
				       cursor->order.explanation);
		name_sites(walk, cursor->order.explanation);
	}
	g_free(cursor->chain);
	g_free(cursor->idle_before);
	g_free(cursor);
}

static bool waits_alike(const PathCursor *shared_wait, const PathCursor *cursor)
{
	return shared_wait->is_shared_wait && shared_wait->totals == cursor->totals &&
	       rs_wait_is_held_back(&shared_wait->entry) == rs_wait_is_held_back(&cursor->entry) &&
	       (shared_wait->entry.first_cpu == RS_NO_CPU) ==
		       (cursor->entry.first_cpu == RS_NO_CPU);
}

static void join_shared_wait(Walk *walk, PathCursor *cursor)
{
	GQueue *watchers = watchers_of(walk, cursor);
	GList *link = watchers->head;

	while (link && !waits_alike(link->data, cursor))
		link = link->next;
	if (!link) {
		PathCursor *shared_wait = g_new(PathCursor, 1);

		*shared_wait = (PathCursor){ .order = cursor->order,
					     .totals = cursor->totals,
					     .prio = RS_NO_PRIO,
					     .now = cursor->now,
					     .activity = RS_WAITS,
					     .entry = cursor->entry,
					     .link.data = shared_wait,
					     .is_shared_wait = true };
		rs_walk_push(shared_wait, 0, RS_BEFORE_ALL_TIME);
		link = &shared_wait->link;
		g_queue_push_tail_link(watchers, link);
	}
	cursor->shared_wait = link->data;
	rs_walk_settle(walk, cursor->shared_wait, cursor->now);
	cursor->shared_wait->weight++;
}

static void leave_shared_wait(Walk *walk, PathCursor *cursor)
{
	PathCursor *shared_wait = g_steal_pointer(&cursor->shared_wait);

	cursor->now = -cursor->item.key;
	rs_walk_settle(walk, shared_wait, cursor->now);
	if (--shared_wait->weight)
		return;
	g_queue_unlink(watchers_of(walk, shared_wait), &shared_wait->link);
	free_cursor(walk, shared_wait);
}

static void begin_activity(Walk *walk, PathCursor *cursor)
{
	int64_t until;

	if (cursor->now <= cursor->order.delay.start) {
		free_cursor(walk, cursor);
		return;
	}
	walk->round++;
	until = rs_walk_enter(walk, cursor, rs_walk_extend_chain(walk, cursor));
	until = MAX(until, cursor->chain[cursor->depth - 1].from);
	if (cursor->order.explanation->path)
		rs_command_note_path(walk, cursor, until);
	g_queue_push_tail_link(peers_of(walk, cursor), &cursor->activity_link);
	/* A cause with intervals of its own may treat two waits for one CPU differently. */
	if (cursor->activity == RS_WAITS && cursor->order.shared &&
	    !(walk->history->interval_activities & RS_WAITS))
		join_shared_wait(walk, cursor);
	else if (cursor->activity & RS_ON_CPU)
		g_queue_push_tail_link(watchers_of(walk, cursor), &cursor->link);
	if (!cursor->order.shared && (cursor->activity & RS_ON_CPU))
		rs_cause_totals_share(cursor->totals, RS_SHARES_OF_CPUS, 0, cursor->entry.cpu,
				      cursor->now - until);
	cursor->item.key = -until;
	rs_heap_add(&walk->cursors, &cursor->item);
}

static void end_activity(Walk *walk, PathCursor *cursor)
{
	g_queue_unlink(peers_of(walk, cursor), &cursor->activity_link);
	if (cursor->shared_wait) {
		leave_shared_wait(walk, cursor);
	} else {
		rs_walk_settle(walk, cursor, -cursor->item.key);
		if (cursor->activity & RS_ON_CPU)
			g_queue_unlink(watchers_of(walk, cursor), &cursor->link);
	}
	if (cursor->activity == RS_WAITS && !cursor->order.shared)
		rs_walk_note_idle_cpus(walk, cursor, true);
	begin_activity(walk, cursor);
}

static void start_cursor(Walk *walk, const RsWalkOrder *order)
{
	PathCursor *cursor = g_new0(PathCursor, 1);
	RsExplanation *explanation = order->explanation;

	cursor->order = *order;
	cursor->totals = order->shared ? order->shared : rs_cause_totals_new();
	cursor->prio = order->delay.prio;
	cursor->now = order->delay.end;
	cursor->link.data = cursor->activity_link.data = cursor;
	cursor->weight = 1;
	rs_walk_push(cursor, rs_case_victim(&order->delay), order->delay.start);
	if (order->lineage)
		rs_command_begin(cursor);
	explanation->victim = order->shared ? 0 : cursor->chain[0].task;
	explanation->count++;
	explanation->unfinished += order->delay.status == RS_CASE_UNFINISHED;
	rs_accumulate(&explanation->length, rs_case_length(&order->delay));
	begin_activity(walk, cursor);
}

/* Moves every cursor back to this time. All entries that end later have been read. */
static void go_back_to(Walk *walk, int64_t time)
{
	for (;;) {
		int64_t next_change =
			walk->cursors.count ? -rs_heap_least(&walk->cursors) : RS_BEFORE_ALL_TIME;

		if (walk->has_coming && walk->coming.delay.end > MAX(time, next_change)) {
			start_cursor(walk, &walk->coming);
			walk->has_coming = walk->next(walk->data, &walk->coming);
		} else if (next_change > time) {
			end_activity(walk, rs_heap_take(&walk->cursors));
		} else {
			return;
		}
	}
}

static void meet_on_cpu(Walk *walk, const RsHistoryEntry *entry)
{
	const RsHistoryEntry *run =
		entry->cpu == RS_NO_CPU ? &walk->task_entries[entry->task] : entry;
	Cpu *cpu;

	/* A call in user space names no CPU, so it is where its task then ran. */
	if (run != entry && (run->type != RS_HISTORY_RUN || run->start > entry->end))
		return;
	cpu = &walk->cpus[run->cpu];
	for (GList *link = cpu->watchers.head; link; link = link->next)
		rs_walk_settle(walk, link->data, entry->end);
	if (entry->type == RS_HISTORY_RUN) {
		cpu->idle_after = rs_walk_idle_since(walk, cpu, entry->end);
		cpu->run = *entry;
	} else if (entry->type == RS_HISTORY_CALL) {
		cpu->call = *entry;
	} else if (entry->type == RS_HISTORY_LATE_STACK) {
		cpu->late_stack = *entry;
	} else {
		rs_claims_add(&walk->claims, entry);
	}
}

static void meet_stack(const Walk *walk, const RsHistoryEntry *sample)
{
	const RsHistoryEntry *run = &walk->task_entries[sample->task];

	/* perf leaves out the CPU unless it records them all. */
	if (run->type != RS_HISTORY_RUN || run->start > sample->end)
		return;
	for (GList *link = walk->cpus[run->cpu].watchers.head; link; link = link->next) {
		PathCursor *cursor = link->data;
		RsPiece piece = rs_walk_piece(cursor, sample->end);
		RsCauseKey key;

		piece.to = sample->end;
		piece.run = run;
		piece.is_in_task = true;
		if (sample->level)
			key = (RsCauseKey){ rs_cause_of_entry(sample), .detail = sample->detail };
		else
			key = rs_claims_ask(&walk->claims, &piece);
		if (key.kind != RS_CAUSE_UNKNOWN)
			rs_cause_totals_stack(cursor->totals,
					      rs_cause_totals_cause(cursor->totals, key),
					      sample->origin, sample->stack, cursor->weight);
	}
}

/* The block layer's own workers issue requests for anybody, the waiting task included. */
static bool dispatches_for_others(const Walk *walk, RsTaskId task)
{
	const char *name = rs_task_name(walk->tasks, task);

	return name && g_str_has_prefix(name, "kworker/") && strchr(name, 'H');
}

static void count_request(const Walk *walk, PathCursor *cursor, const RsHistoryEntry *request)
{
	if (!cursor->order.shared && cursor->entry.disk == request->disk &&
	    request->task != cursor->entry.task && !dispatches_for_others(walk, request->task))
		rs_cause_totals_share(cursor->totals, RS_SHARES_OF_REQUESTS, request->task,
				      (uint32_t)request->disk, 1);
}

static void meet_interval(Walk *walk, const RsHistoryEntry *interval)
{
	for (unsigned int bit = 0; bit < RS_ACTIVITIES; bit++) {
		if (!(rs_causes[interval->cause]->during & 1U << bit))
			continue;
		for (GList *link = walk->by_activity[bit].head; link; link = link->next) {
			rs_walk_settle(walk, link->data, interval->end);
			if (rs_causes[interval->cause]->during == RS_AWAITS_IO &&
			    interval->disk >= 0)
				count_request(walk, link->data, interval);
		}
	}
	rs_claims_add(&walk->claims, interval);
}

/* Counts them for the delays that are waiting for this commit. */
static void meet_handles(const Walk *walk, const RsHistoryEntry *handles)
{
	for (GList *link = walk->by_activity[__builtin_ctz(RS_RUNS)].head; link;
	     link = link->next) {
		const PathCursor *cursor = link->data;

		if (!cursor->order.shared && last_task(cursor) == handles->waker &&
		    handles->task != cursor->chain[0].task)
			rs_cause_totals_share(cursor->totals, RS_SHARES_OF_HANDLES, handles->task,
					      handles->detail, handles->count);
	}
}

static void meet(Walk *walk, const RsHistoryEntry *entry)
{
	RsHistoryEntry *task = &walk->task_entries[entry->task];

	switch (entry->type) {
	case RS_HISTORY_RUN:
		meet_on_cpu(walk, entry);
		*task = *entry;
		break;
	case RS_HISTORY_WAIT:
	case RS_HISTORY_SLEEP:
		/* A task can be first seen in a wake event while it has been running all along. */
		if (task->type != RS_HISTORY_RUN || task->start >= entry->end)
			*task = *entry;
		if (G_UNLIKELY(walk->reasons) && task->type == RS_HISTORY_SLEEP &&
		    walk->reasons[entry->task].type)
			rs_sleep_add_reason(task, &walk->reasons[entry->task]);
		break;
	case RS_HISTORY_REASON:
		if (!walk->reasons)
			walk->reasons = RS_PAGED_NEW(RsHistoryEntry, walk->tasks->count);
		walk->reasons[entry->task] = *entry;
		break;
	case RS_HISTORY_HANDLES:
		meet_handles(walk, entry);
		break;
	case RS_HISTORY_MOVE:
		if (task->type == RS_HISTORY_WAIT && task->start < entry->end &&
		    task->moved >= entry->end) {
			task->cpu = entry->cpu;
			task->moved = entry->moved;
		}
		break;
	case RS_HISTORY_STACK:
		meet_stack(walk, entry);
		break;
	case RS_HISTORY_INTERVAL:
		meet_interval(walk, entry);
		break;
	default:
		meet_on_cpu(walk, entry);
	}
}

bool rs_walk(const RsContext *context, RsHistory *history, RsNextOrderFunc *next, void *data,
	     GError **error)
{
	Walk walk = { .tasks = context->tasks,
		      .history = history,
		      .task_entries = RS_PAGED_NEW(RsHistoryEntry, context->tasks->count),
		      .followed_in = RS_PAGED_NEW(uint64_t, context->tasks->count),
		      .cpus = g_new0(Cpu, context->capture->n_cpus),
		      .n_cpus = context->capture->n_cpus,
		      .next = next,
		      .data = data };
	g_auto(RsSpillCursor) cursor = { 0 };
	const RsHistoryEntry *entry;
	bool cancelled = false;

	for (RsTaskId task = 0; task < context->tasks->count; task++) {
		rs_page_out_at(task);
		walk.task_entries[task].before = history->last_ends[task];
	}
	rs_claims_init(&walk.claims, walk.n_cpus, history->n_tasks);
	walk.has_coming = next(data, &walk.coming);
	rs_spill_open(&cursor, &history->entries);
	for (uint64_t count = 0; !cancelled && (entry = rs_spill_previous(&cursor)); count++) {
		go_back_to(&walk, entry->end);
		if (!walk.cursors.count && !walk.has_coming)
			break;
		meet(&walk, entry);
		if (count % ENTRIES_BETWEEN_CHECKS == 0) {
			rs_page_out();
			cancelled = rs_cancel_triggered(context->cancel);
		}
	}
	walk.has_coming &= !cancelled;
	go_back_to(&walk, RS_BEFORE_ALL_TIME);
	rs_heap_clear(&walk.cursors);
	rs_paged_free(walk.task_entries);
	rs_paged_free(walk.reasons);
	rs_paged_free(walk.followed_in);
	g_free(walk.cpus);
	rs_claims_clear(&walk.claims);
	return cancelled ? rs_fail_cancelled(error) : rs_spill_is_whole(&history->entries, error);
}
