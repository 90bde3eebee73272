// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/latency/measure.h"

#include "analysis/latency/case_followers.h"
#include "base/heap.h"
#include "state/irq_names.h"
#include "state/irq_state.h"
#include "state/markers.h"

#define NOT_CHOSEN (-1)
#define CASES_AT_ONCE 128 /* few, since `check` has two finders for each rule */
#define SHORTEST_HANG_NS 100000000 /* a shorter D sleep is most likely ordinary I/O */
#define SHORTEST_STALL_NS 1000000

/* Sysprof's marks come at their starts. */
typedef struct {
	RsHeapItem item;
	RsCase found;
} EarlyCase;

struct RsCaseFinder {
	const RsContext *context;
	const RsLatencyKinds *kinds;
	RsCasesFunc *take;
	void *data;
	int64_t bar;
	RsWindow limit;
	bool is_filtered, is_timed; /* by anything but the bar, and by time */
	bool has_tag[UINT8_MAX + 1];
	int by_origin[RS_ORIGINS]; /* the kind's index, or NOT_CHOSEN */
	RsKeySet keys[RS_MAX_KINDS];
	bool *tasks_by_key; /* NULL, or whether --key selects each task */

	RsPairs *pairs;
	RsActivations *activations; /* this and the next are NULL unless jobs are followed */
	RsSeriesFinder *series;
	RsCaseFollowers followers;
	RsKindSet for_intervals, for_pairs, for_marks, for_followers;
	RsHeap early;
	bool keeps_order;

	bool spots_own_timers;

	size_t n_found;
	RsCase found[CASES_AT_ONCE];
};

static int find_origin(const RsLatencyKinds *kinds, RsCaseOrigin origin)
{
	for (unsigned int i = 0; i < kinds->count; i++)
		if (kinds->items[i]->origin == origin)
			return (int)i;
	return NOT_CHOSEN;
}

static bool has_origin(const RsLatencyKinds *kinds, RsCaseOrigin origin)
{
	return find_origin(kinds, origin) != NOT_CHOSEN;
}

static bool has_type(const RsCapture *capture, const char *events)
{
	for (unsigned int i = 0; i < capture->sources->len; i++)
		for (unsigned int type = 0; type < rs_capture_source(capture, i)->types->len;
		     type++)
			if (rs_type_matches(rs_source_type(rs_capture_source(capture, i), type),
					    events))
				return true;
	return false;
}

/* `why` passes over a sleep that the task's own timer ended. */
static bool spots_own_timers(const RsLatencyKinds *kinds, bool for_why)
{
	return for_why && has_origin(kinds, RS_FROM_SLEEPS) && !kinds->has_only_hangs;
}

static bool follows_jobs(const RsLatencyKinds *kinds, const RsCapture *capture)
{
	return (has_origin(kinds, RS_FROM_TIMERS) || has_origin(kinds, RS_FROM_JOBS) ||
		has_origin(kinds, RS_FROM_JOB_STARTS)) &&
	       has_type(capture, "timer:hrtimer_start");
}

static bool follows_timers(const RsLatencyKinds *kinds, bool for_why, const RsCapture *capture)
{
	int timers = find_origin(kinds, RS_FROM_TIMERS);

	return (timers != NOT_CHOSEN && has_type(capture, kinds->items[timers]->need.types[0])) ||
	       follows_jobs(kinds, capture) || spots_own_timers(kinds, for_why) ||
	       kinds->has_stalls;
}

static RsKindSet intervals_for(const RsLatencyKinds *kinds)
{
	RsKindSet intervals = 0;

	if (has_origin(kinds, RS_FROM_WAITS) || has_origin(kinds, RS_FROM_TIMERS) ||
	    has_origin(kinds, RS_FROM_SLEEPS))
		intervals |= RS_KIND(RS_EVENT_WAIT);
	if (has_origin(kinds, RS_FROM_PREEMPTIONS) || has_origin(kinds, RS_FROM_SLEEPS))
		intervals |= RS_KIND(RS_EVENT_OFF_CPU);
	return intervals;
}

static RsKindSet marks_for(const RsLatencyKinds *kinds)
{
	return has_origin(kinds, RS_FROM_MARKS) ? RS_KINDS_MARK : 0;
}

void rs_case_finder_subscribe(const RsLatencyKinds *kinds, const RsQuestion *question, bool for_why,
			      RsSubscription *subscription)
{
	rs_pairs_subscribe(kinds, subscription);
	if (follows_timers(kinds, for_why, subscription->capture))
		rs_interrupts_subscribe(subscription,
					RS_KIND(RS_EVENT_WAKER) | RS_KIND(RS_EVENT_MAP));
	if (follows_jobs(kinds, subscription->capture))
		rs_activations_subscribe(subscription);
	rs_case_followers_subscribe(kinds, subscription);
	subscription->kinds |= intervals_for(kinds) | marks_for(kinds);
	for (unsigned int i = 0; question->latency.keys && i < kinds->count; i++)
		subscription->needs_last_names |= rs_kind_is_by_task(kinds->items[i]);
}

void rs_append_task(GString *out, const RsTasks *tasks, RsTaskId task)
{
	const char *name = rs_task_name(tasks, task);

	g_string_append_printf(out, "%s:%d", name ? name : "", tasks->items[task].tid);
}

void rs_case_finder_append_key(const RsCaseFinder *cases, GString *out, unsigned int kind,
			       uint32_t key)
{
	if (rs_kind_is_by_task(cases->kinds->items[kind]))
		rs_append_task(out, cases->context->tasks, key);
	else
		g_string_append(out, rs_names_get(cases->keys[kind].names, key));
}

static void flush(RsCaseFinder *cases)
{
	if (cases->n_found)
		cases->take(cases->data, cases->found, cases->n_found);
	cases->n_found = 0;
}

/* A case is built in place, because copying one that was just written stalls the CPU. */
RS_HOT_INLINE RsCase *draft_of(RsCaseFinder *cases)
{
	return &cases->found[cases->n_found];
}

static bool is_selected(const RsCaseFinder *cases, const RsCase *found)
{
	const RsSelection *selection = cases->context->selection;

	return rs_selection_has_task(selection, found->task) &&
	       rs_selection_has_cpu(selection, found->cpu) && found->start <= cases->limit.to &&
	       found->end >= cases->limit.from && rs_selection_has_time(selection, found->start);
}

RS_HOT_INLINE void offer_draft(RsCaseFinder *cases)
{
	const RsCase *found = draft_of(cases);

	if ((rs_case_length(found) <= cases->bar && found->status != RS_CASE_EXCLUDED) ||
	    (cases->is_filtered && !is_selected(cases, found)))
		return;
	if (G_UNLIKELY(++cases->n_found == CASES_AT_ONCE))
		flush(cases);
}

static void offer(RsCaseFinder *cases, const RsCase *found)
{
	*draft_of(cases) = *found;
	offer_draft(cases);
}

RS_HOT_INLINE bool is_selected_by_key(const RsCaseFinder *cases, RsTaskId task)
{
	return G_LIKELY(!cases->tasks_by_key) ||
	       (task < cases->context->last_tasks->count && cases->tasks_by_key[task]);
}

static void take_pair(void *data, const RsCase *found)
{
	RsCaseFinder *cases = data;

	if (!cases->kinds->items[found->kind]->pairs_by_task ||
	    is_selected_by_key(cases, found->key))
		offer(cases, found);
}

static void take_job(void *data, const RsJobCase *job)
{
	RsCaseFinder *cases = data;

	if (cases->by_origin[job->origin] == NOT_CHOSEN ||
	    !is_selected_by_key(cases, job->found.task))
		return;
	*draft_of(cases) = job->found;
	draft_of(cases)->kind = (uint8_t)cases->by_origin[job->origin];
	offer_draft(cases);
}

const RsOverrun *rs_case_finder_overrun(const RsCaseFinder *cases, const RsCase *found)
{
	return rs_series_finder_overrun(cases->series, found);
}

static void take_mark(RsCaseFinder *cases, const RsEvent *event)
{
	const RsMark *mark = rs_event_mark(event);
	int kind = cases->by_origin[RS_FROM_MARKS];
	RsCase found = { .start = mark->start,
			 .end = mark->start + MAX(mark->duration, 0),
			 .task = mark->task,
			 .finisher = mark->finisher,
			 .cpu = mark->cpu,
			 .prio = RS_NO_PRIO,
			 .kind = (uint8_t)kind };

	if (mark->is_slice || mark->is_instant)
		return;
	found.key = rs_key_set_add(&cases->keys[kind], mark->labels.name);
	if (mark->duration < 0)
		rs_case_set_end(&found, mark->open_end);
	if (found.key && found.end > event->time && cases->keeps_order)
		rs_heap_add(&cases->early,
			    g_memdup2(&(EarlyCase){ { found.end }, found }, sizeof(EarlyCase)));
	else if (found.key)
		offer(cases, &found);
}

static void release_early(RsCaseFinder *cases, int64_t time)
{
	while (cases->early.count && rs_heap_least(&cases->early) <= time) {
		g_autofree EarlyCase *early = rs_heap_take(&cases->early);

		offer(cases, &early->found);
	}
}

static void select_tasks_by_key(RsCaseFinder *cases, const RsKeySet *keys)
{
	const RsTasks *tasks = cases->context->last_tasks;
	g_autoptr(GString) key = g_string_new(NULL);

	cases->tasks_by_key = g_new0(bool, tasks->count);
	for (RsTaskId task = 1; task < tasks->count; task++) {
		rs_append_task(g_string_truncate(key, 0), tasks, task);
		cases->tasks_by_key[task] = rs_key_set_selects(keys, key->str);
	}
}

/*
 * The early cases need no section. One that is wanted comes from a stretch that is read, and the
 * events that are skipped before its release yield no wanted case.
 */
static void add_sections(RsCaseFinder *cases)
{
	RsCarry *carry = cases->context->carry;

	if (cases->by_origin[RS_FROM_MARKS] != NOT_CHOSEN)
		rs_key_set_add_section(&cases->keys[cases->by_origin[RS_FROM_MARKS]], carry);
	/* This stands for the notes that take_timed_wait() makes. */
	if (cases->by_origin[RS_FROM_TIMERS] != NOT_CHOSEN)
		rs_carry_add(carry, "timed waits", 0, rs_visit_nothing, NULL);
}

RsCaseFinder *rs_case_finder_new(const RsContext *context, const RsLatencyKinds *kinds,
				 bool for_why, RsCasesFunc *take, void *data)
{
	const RsQuestion *question = context->question;
	RsCaseFinder *cases = g_new0(RsCaseFinder, 1);

	cases->context = context;
	cases->kinds = kinds;
	cases->take = take;
	cases->keeps_order = for_why;
	cases->data = data;
	cases->bar = question->latency.has_over ? question->latency.over : -1;
	cases->limit = (RsWindow){ RS_BEFORE_ALL_TIME, RS_AFTER_ALL_TIME };
	cases->is_timed = context->selection->has_windows;
	cases->is_filtered = cases->is_timed || question->names_tasks || question->names_cpus;
	for (RsCaseOrigin origin = 0; origin < RS_ORIGINS; origin++)
		cases->by_origin[origin] = find_origin(kinds, origin);
	for (unsigned int i = 0; i < kinds->count; i++) {
		cases->has_tag[rs_kind_tag(kinds->items[i])] = true;
		rs_key_set_init(&cases->keys[i], kinds->items[i], question->latency.keys);
		if (question->latency.keys && rs_kind_is_by_task(kinds->items[i]) &&
		    !cases->tasks_by_key)
			select_tasks_by_key(cases, &cases->keys[i]);
	}
	if (follows_jobs(kinds, context->capture)) {
		cases->series = rs_series_finder_new(context, for_why, take_job, cases);
		cases->activations =
			rs_activations_new(context, rs_series_finder_sink(cases->series));
	}
	cases->for_intervals = intervals_for(kinds);
	cases->pairs = rs_pairs_new(context, kinds, cases->keys, take_pair, cases);
	cases->for_pairs = rs_pairs_kinds(cases->pairs);
	rs_case_followers_init(&cases->followers, context, kinds, cases->keys, take_pair, cases);
	cases->for_followers = rs_case_followers_kinds(&cases->followers);
	cases->for_marks = marks_for(kinds) & RS_KIND(RS_EVENT_MARK_INTERVAL);
	cases->spots_own_timers = spots_own_timers(kinds, for_why);
	add_sections(cases);
	return cases;
}

void rs_case_finder_free(RsCaseFinder *cases)
{
	if (!cases)
		return;
	while (cases->early.count)
		g_free(rs_heap_take(&cases->early));
	rs_heap_clear(&cases->early);
	for (unsigned int i = 0; i < cases->kinds->count; i++)
		rs_key_set_clear(&cases->keys[i]);
	rs_pairs_free(cases->pairs);
	rs_case_followers_clear(&cases->followers);
	g_clear_pointer(&cases->activations, rs_activations_free);
	g_clear_pointer(&cases->series, rs_series_finder_free);
	g_free(cases->tasks_by_key);
	g_free(cases);
}

void rs_case_finder_raise_bar(RsCaseFinder *cases, int64_t length)
{
	cases->bar = MAX(cases->bar, length);
}

void rs_case_finder_limit(RsCaseFinder *cases, RsWindow time)
{
	cases->limit = time;
	cases->is_filtered = cases->is_timed = true;
}

/* False if the origin or the task is not chosen. */
RS_HOT_INLINE bool describe_interval(const RsCaseFinder *cases, RsCaseOrigin origin,
				     const RsEvent *interval, RsCase *found)
{
	RsTaskId task = interval->task;

	if (cases->by_origin[origin] == NOT_CHOSEN || !is_selected_by_key(cases, task))
		return false;
	*found = (RsCase){ .start = interval->interval.start,
			   .end = interval->time,
			   .task = task,
			   .key = task,
			   .cpu = interval->cpu,
			   .prio = interval->interval.prio,
			   .kind = (uint8_t)cases->by_origin[origin] };
	if (G_UNLIKELY(interval->flags))
		found->status =
			interval->flags == RS_EVENT_PARTIAL ? RS_CASE_UNFINISHED : RS_CASE_EXCLUDED;
	return true;
}

/*
 * Returns whether the wait is part of a timer's case. That of an overdue timer comes later, from
 * its task's series.
 */
static bool take_timed_wait(RsCaseFinder *cases, const RsEvent *wait, bool is_overdue)
{
	RsCase found = { .start = MIN(wait->waker->due, wait->interval.start),
			 .end = wait->time,
			 .task = wait->task };

	if (cases->by_origin[RS_FROM_TIMERS] != NOT_CHOSEN)
		rs_case_note_at_end(cases->context->carry, &found, RS_FROM_TIMERS);
	if (!describe_interval(cases, RS_FROM_TIMERS, wait, &found))
		return false;
	found.start = MIN(wait->waker->due, found.start);
	if (!is_overdue)
		offer(cases, &found);
	return true;
}

RS_HOT_INLINE void take_wait(RsCaseFinder *cases, const RsEvent *wait, bool is_overdue)
{
	RsCase found;
	bool is_timed = G_UNLIKELY(wait->interval.by_timer) && wait->waker->has_due &&
			take_timed_wait(cases, wait, is_overdue);

	if (describe_interval(cases, RS_FROM_WAITS, wait, draft_of(cases))) {
		draft_of(cases)->is_timed = is_timed;
		offer_draft(cases);
	}
	/* Without its wake event, the sleep before it has no interval of its own. */
	if (G_UNLIKELY(wait->interval.lacks_wake) && !cases->kinds->has_only_hangs &&
	    describe_interval(cases, RS_FROM_SLEEPS, wait, &found))
		offer(cases, &found);
}

/* Every idle daemon ends a trace asleep, so most unfinished sleeps do not count. */
static bool last_sleep_counts(const RsCaseFinder *cases, const RsEvent *sleep)
{
	bool is_blocked = sleep->interval.state == RS_STATE_BLOCKED;

	if (cases->kinds->has_only_hangs)
		return is_blocked && sleep->time - sleep->interval.start >= SHORTEST_HANG_NS;
	return is_blocked || cases->kinds->names_sleep ||
	       (cases->for_marks && sleep->interval.in_marker);
}

RS_HOT_INLINE bool is_stall(const RsEvent *sleep)
{
	if (rs_prio_is_real_time(sleep->interval.prio) && sleep->waker &&
	    sleep->waker->kind == RS_WOKEN_BY_TASK)
		return true;
	return sleep->interval.state == RS_STATE_BLOCKED &&
	       sleep->time - sleep->interval.start >= SHORTEST_STALL_NS;
}

RS_HOT_INLINE bool sleep_counts(const RsCaseFinder *cases, const RsEvent *sleep)
{
	if (G_UNLIKELY(sleep->flags == RS_EVENT_PARTIAL))
		return last_sleep_counts(cases, sleep);
	return !cases->kinds->has_only_hangs || (cases->kinds->has_stalls && is_stall(sleep));
}

/* A timer that is not known to be another's is taken for the task's own: most are. */
static bool is_own_timer(const RsCaseFinder *cases, const RsEvent *sleep, const RsCase *found)
{
	static const char *const sleepers[] = { "hrtimer_wakeup",   "process_timeout",
						"posix_timer_fn",   "it_real_fn",
						"timerfd_tmrproc",  "timerlat_irq",
						"alarmtimer_fired", NULL };
	const RsWaker *waker = sleep->waker;
	const char *name;

	/* A name that is missing makes a note, which must not depend on what the read skips. */
	if (cases->is_timed && !is_selected(cases, found))
		return false;
	if (waker->armed_by == sleep->task)
		return true;
	/* The kernel imposes such a timeout, as it does on a task over its memory limits. */
	if (sleep->interval.state == RS_STATE_BLOCKED)
		return false;
	if (!waker->function)
		return true;
	name = rs_waker_function_name(waker, cases->context->symbols);
	return g_strv_contains(sleepers, name) || g_str_has_prefix(name, "0x");
}

RS_HOT_INLINE void take_off_cpu(RsCaseFinder *cases, const RsEvent *interval)
{
	bool is_sleep = !rs_state_is_runnable(interval->interval.state);

	if ((is_sleep && !sleep_counts(cases, interval)) ||
	    !describe_interval(cases, is_sleep ? RS_FROM_SLEEPS : RS_FROM_PREEMPTIONS, interval,
			       draft_of(cases)))
		return;
	if (interval->interval.by_timer && cases->spots_own_timers && !interval->flags)
		draft_of(cases)->is_timed = is_own_timer(cases, interval, draft_of(cases));
	offer_draft(cases);
}

RS_HOT_INLINE void take_record(RsCaseFinder *cases, const RsEvent *event)
{
	if (G_UNLIKELY(cases->for_followers & RS_KIND(event->kind)))
		rs_case_followers_take(&cases->followers, event);
	rs_pairs_take(cases->pairs, event);
}

static bool may_be_a_case(const RsCaseFinder *cases, const RsReach *reach)
{
	const RsLatencyKinds *kinds = cases->kinds;

	if (reach->kind == RS_REACH_OF_PASS)
		return cases->has_tag[reach->state];
	if (reach->kind != RS_EVENT_OFF_CPU)
		return (cases->for_intervals | cases->for_marks) & RS_KIND(reach->kind);
	if (rs_state_is_runnable(reach->state))
		return cases->has_tag[RS_FROM_PREEMPTIONS];
	return cases->has_tag[RS_FROM_SLEEPS] &&
	       (!kinds->has_only_hangs || kinds->has_stalls ||
		(reach->state == RS_STATE_BLOCKED && (reach->flags & RS_EVENT_PARTIAL)));
}

bool rs_case_finder_needs(const RsCaseFinder *cases, const RsReach *reach)
{
	const RsSelection *selection = cases->context->selection;

	if (reach->start > cases->limit.to || reach->end < cases->limit.from)
		return false;
	if (reach->kind == RS_REACH_STRETCH)
		return rs_reach_is_selected(cases->context, reach, 0);
	return may_be_a_case(cases, reach) && rs_selection_has_task(selection, reach->task) &&
	       rs_selection_has_time(selection, reach->start);
}

void rs_case_finder_consume(RsCaseFinder *cases, const RsBatch *batch)
{
	RsEventList scratch;
	RsKindSet own =
		cases->for_intervals | cases->for_pairs | cases->for_marks | cases->for_followers;
	RsKindSet for_jobs =
		cases->activations ? rs_activations_kinds(cases->activations, batch) : 0;
	const RsEventList *list = rs_batch_list(batch, own | for_jobs, &scratch);

	for (size_t i = 0; i < list->count; i++) {
		const RsEvent *event = list->events[i];
		bool is_overdue = false;

		if (G_UNLIKELY(for_jobs & RS_KIND(event->kind))) {
			is_overdue = rs_activations_take(cases->activations, event);
			if (!(own & RS_KIND(event->kind)))
				continue;
		}
		if (G_UNLIKELY(cases->early.count))
			release_early(cases, event->time);
		if (event->kind == RS_EVENT_WAIT)
			take_wait(cases, event, is_overdue);
		else if (event->kind == RS_EVENT_OFF_CPU)
			take_off_cpu(cases, event);
		else if (event->kind == RS_EVENT_MARK_INTERVAL)
			take_mark(cases, event);
		else
			take_record(cases, event);
	}
	flush(cases);
}

void rs_case_finder_offer(RsCaseFinder *cases, RsCase found, const char *key)
{
	found.key = rs_key_set_add(&cases->keys[found.kind], key);
	if (found.key)
		offer(cases, &found);
	flush(cases);
}

void rs_case_finder_finish(RsCaseFinder *cases)
{
	release_early(cases, RS_AFTER_ALL_TIME);
	rs_pairs_finish(cases->pairs);
	rs_case_followers_finish(&cases->followers);
	if (cases->activations)
		rs_activations_finish(cases->activations);
	flush(cases);
}

void rs_case_finder_add_health(const RsCaseFinder *cases, RsHealth *health)
{
	rs_pairs_add_health(cases->pairs, health);
	rs_case_followers_add_health(&cases->followers, health);
	for (unsigned int i = 0; i < cases->kinds->count; i++)
		if (cases->keys[i].count > RS_MAX_KEYS)
			rs_health_add(
				health, RS_HEALTH_FILTER, RS_ANY_CPU, RS_NO_COUNT,
				"%s has more than %d keys; the rest share the row (others), and "
				"--key picks any out",
				cases->kinds->items[i]->name, RS_MAX_KEYS);
}

void rs_case_finder_note_none(const RsCaseFinder *cases)
{
	if (cases->context->question->latency.keys)
		rs_health_add(
			cases->context->health, RS_HEALTH_FILTER, RS_ANY_CPU, RS_NO_COUNT,
			"no case matches --key; 'ringside latency --kind all' lists the keys");
}
