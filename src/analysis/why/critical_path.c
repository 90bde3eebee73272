// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/why/critical_path_private.h"
#include "base/fail.h"

#define STRETCHES_BETWEEN_CHECKS 65536

/* Not for a walker at rest. */
static GQueue *watchers_of(Walk *walk, const Walker *walker)
{
	return walker->mode == AWAITS_DISK ? &walk->disk_watchers :
					     &walk->cpus[walker->stretch.cpu].watchers;
}

static void free_walker(Walk *walk, Walker *walker)
{
	if (!walker->order.shared) {
		walker->order.explanation->prio = walker->prio;
		rs_tally_finish(walker->tally, &walk->history->stacks, walker->order.explanation);
	}
	g_free(walker->chain);
	g_free(walker->idle_before);
	g_free(walker);
}

static bool waits_alike(const Walker *crowd, const Walker *walker)
{
	return crowd->is_crowd && crowd->tally == walker->tally &&
	       is_held_back(crowd) == is_held_back(walker) &&
	       (crowd->stretch.first_cpu == RS_NO_CPU) == (walker->stretch.first_cpu == RS_NO_CPU);
}

static void join_crowd(Walk *walk, Walker *walker)
{
	GQueue *watchers = watchers_of(walk, walker);
	GList *link = watchers->head;

	while (link && !waits_alike(link->data, walker))
		link = link->next;
	if (!link) {
		Walker *crowd = g_new(Walker, 1);

		*crowd = (Walker){ .order = walker->order,
				   .tally = walker->tally,
				   .prio = RS_NO_PRIO,
				   .now = walker->now,
				   .mode = WAITS,
				   .rest = walker->rest,
				   .stretch = walker->stretch,
				   .link.data = crowd,
				   .is_crowd = true };
		rs_walk_push(crowd, 0, RS_BEFORE_ALL_TIME);
		link = &crowd->link;
		g_queue_push_tail_link(watchers, link);
	}
	walker->crowd = link->data;
	rs_walk_settle(walk, walker->crowd, walker->now);
	walker->crowd->weight++;
}

static void leave_crowd(Walk *walk, Walker *walker)
{
	Walker *crowd = g_steal_pointer(&walker->crowd);

	walker->now = -walker->item.key;
	rs_walk_settle(walk, crowd, walker->now);
	if (--crowd->weight)
		return;
	g_queue_unlink(watchers_of(walk, crowd), &crowd->link);
	free_walker(walk, crowd);
}

static void choose_mode(Walk *walk, Walker *walker)
{
	int64_t until;

	if (walker->now <= walker->order.delay.start) {
		free_walker(walk, walker);
		return;
	}
	walk->round++;
	until = rs_walk_enter(walk, walker, rs_walk_extend_chain(walk, walker));
	until = MAX(until, walker->chain[walker->depth - 1].from);
	if (walker->mode == WAITS && walker->order.shared)
		join_crowd(walk, walker);
	else if (walker->mode != AT_REST)
		g_queue_push_tail_link(watchers_of(walk, walker), &walker->link);
	if (!walker->order.shared && walker->mode != AT_REST && walker->mode != AWAITS_DISK)
		rs_tally_share(walker->tally, RS_SHARES_OF_CPUS, 0, walker->stretch.cpu,
			       walker->now - until);
	walker->item.key = -until;
	rs_heap_add(&walk->walkers, &walker->item);
}

static void end_mode(Walk *walk, Walker *walker)
{
	if (walker->crowd) {
		leave_crowd(walk, walker);
	} else {
		rs_walk_settle(walk, walker, -walker->item.key);
		if (walker->mode != AT_REST)
			g_queue_unlink(watchers_of(walk, walker), &walker->link);
	}
	if (walker->mode == WAITS && !walker->order.shared)
		rs_walk_note_idle_cpus(walk, walker, true);
	choose_mode(walk, walker);
}

static void start_walker(Walk *walk, const RsWalkOrder *order)
{
	Walker *walker = g_new0(Walker, 1);
	RsExplanation *explanation = order->explanation;

	walker->order = *order;
	walker->tally = order->shared ? order->shared : rs_tally_new();
	walker->prio = order->delay.prio;
	walker->now = order->delay.end;
	walker->link.data = walker;
	walker->weight = 1;
	rs_walk_push(walker, rs_case_victim(&order->delay), order->delay.start);
	explanation->victim = order->shared ? 0 : last_task(walker);
	explanation->count++;
	explanation->unfinished += order->delay.status == RS_CASE_UNFINISHED;
	rs_accumulate(&explanation->length, rs_case_length(&order->delay));
	choose_mode(walk, walker);
}

/* Takes every step that comes after this time. All stretches that end later have been met. */
static void go_back_to(Walk *walk, int64_t time)
{
	for (;;) {
		int64_t next_mode =
			walk->walkers.count ? -rs_heap_least(&walk->walkers) : RS_BEFORE_ALL_TIME;

		if (walk->has_coming && walk->coming.delay.end > MAX(time, next_mode)) {
			start_walker(walk, &walk->coming);
			walk->has_coming = walk->next(walk->data, &walk->coming);
		} else if (next_mode > time) {
			end_mode(walk, rs_heap_take(&walk->walkers));
		} else {
			return;
		}
	}
}

static void meet_on_cpu(Walk *walk, const RsStretch *stretch)
{
	const RsStretch *run =
		stretch->cpu == RS_NO_CPU ? &walk->task_stretches[stretch->task] : stretch;
	Cpu *cpu;

	/* A call in user space names no CPU, so it is where its task then ran. */
	if (run != stretch && (run->type != RS_STRETCH_RUN || run->start > stretch->end))
		return;
	cpu = &walk->cpus[run->cpu];
	for (GList *link = cpu->watchers.head; link; link = link->next)
		rs_walk_settle(walk, link->data, stretch->end);
	if (stretch->type == RS_STRETCH_RUN) {
		cpu->idle_after = rs_walk_idle_since(walk, cpu, stretch->end);
		cpu->run = *stretch;
	} else {
		*(stretch->type == RS_STRETCH_CALL ? &cpu->call : &cpu->interrupt) = *stretch;
	}
}

static void meet_stack(const Walk *walk, const RsStretch *moment)
{
	const RsStretch *run = &walk->task_stretches[moment->task];

	/* perf leaves out the CPU unless it records them all. */
	if (run->type != RS_STRETCH_RUN || run->start > moment->end)
		return;
	for (GList *link = walk->cpus[run->cpu].watchers.head; link; link = link->next) {
		Walker *walker = link->data;
		RsCauseKey key = moment->level ? rs_walk_interrupt_key(moment) :
						 rs_walk_run_key(walk, walker, run);

		if (key.kind != RS_CAUSE_UNKNOWN)
			rs_tally_stack(walker->tally, rs_tally_cause(walker->tally, key),
				       moment->origin, moment->stack, walker->weight);
	}
}

/* The block layer's own workers issue requests for anybody, the waiting task included. */
static bool dispatches_for_others(const Walk *walk, RsTaskId task)
{
	const char *name = rs_task_name(walk->tasks, task);

	return name && g_str_has_prefix(name, "kworker/") && strchr(name, 'H');
}

static void meet_request(const Walk *walk, const RsStretch *request)
{
	for (GList *link = walk->disk_watchers.head; link; link = link->next) {
		Walker *walker = link->data;

		if (walker->stretch.disk == request->disk &&
		    request->task != walker->stretch.task &&
		    !dispatches_for_others(walk, request->task))
			rs_tally_share(walker->tally, RS_SHARES_OF_REQUESTS, request->task,
				       (uint32_t)request->disk, 1);
	}
}

static void meet(Walk *walk, const RsStretch *stretch)
{
	RsStretch *task = &walk->task_stretches[stretch->task];

	switch (stretch->type) {
	case RS_STRETCH_RUN:
		meet_on_cpu(walk, stretch);
		*task = *stretch;
		break;
	case RS_STRETCH_WAIT:
	case RS_STRETCH_SLEEP:
		/* A task can be first seen in a wake event while it has been running all along. */
		if (task->type != RS_STRETCH_RUN || task->start >= stretch->end)
			*task = *stretch;
		break;
	case RS_STRETCH_MOVE:
		if (task->type == RS_STRETCH_WAIT && task->start < stretch->end &&
		    task->moved >= stretch->end) {
			task->cpu = stretch->cpu;
			task->moved = stretch->moved;
		}
		break;
	case RS_STRETCH_STACK:
		meet_stack(walk, stretch);
		break;
	case RS_STRETCH_REQUEST:
		meet_request(walk, stretch);
		break;
	default:
		meet_on_cpu(walk, stretch);
	}
}

bool rs_walk(const RsContext *context, RsHistory *history, RsNextOrderFunc *next, void *data,
	     GError **error)
{
	Walk walk = { .tasks = context->tasks,
		      .history = history,
		      .task_stretches = g_new0(RsStretch, context->tasks->count),
		      .followed_in = g_new0(uint64_t, context->tasks->count),
		      .cpus = g_new0(Cpu, context->capture->n_cpus),
		      .n_cpus = context->capture->n_cpus,
		      .next = next,
		      .data = data };
	g_auto(RsSpillCursor) cursor = { 0 };
	const RsStretch *stretch;
	bool cancelled = false;

	for (RsTaskId task = 0; task < context->tasks->count; task++)
		walk.task_stretches[task].before = history->last_ends[task];
	walk.has_coming = next(data, &walk.coming);
	rs_spill_open(&cursor, &history->stretches);
	for (uint64_t count = 0; !cancelled && (stretch = rs_spill_previous(&cursor)); count++) {
		go_back_to(&walk, stretch->end);
		meet(&walk, stretch);
		cancelled = count % STRETCHES_BETWEEN_CHECKS == 0 &&
			    rs_cancel_triggered(context->cancel);
	}
	walk.has_coming &= !cancelled;
	go_back_to(&walk, RS_BEFORE_ALL_TIME);
	rs_heap_clear(&walk.walkers);
	g_free(walk.task_stretches);
	g_free(walk.followed_in);
	g_free(walk.cpus);
	return cancelled ? rs_fail_cancelled(error) : rs_spill_is_whole(&history->stretches, error);
}
