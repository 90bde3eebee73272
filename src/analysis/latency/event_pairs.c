// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/latency/event_pairs_private.h"
#include "base/paged.h"
#include "state/tracing_thresh.h"

static void add_probe(RsProbes *probes, const char *events, const RsPairRule *rule,
		      unsigned int kind, Step step)
{
	RsProbe probe = { events, { NULL } };

	if (!events)
		return;
	memcpy(probe.fields, step == ENDS && rule->end_by[0] ? rule->end_by : rule->by,
	       sizeof(rule->by));
	if (step == STARTS || !rule->start || (rule->trait && rule->scope == RS_SAME_TASK))
		memcpy(probe.fields + RS_PAIRING_FIELDS, rule->named_by, sizeof(rule->named_by));
	rs_probes_add(probes, &probe, (int)(kind * STEPS + step), rule);
}

/* Ends come first, so that one event can end a case and start the next. */
static void bind(RsProbes *probes, const RsCapture *capture, const RsLatencyKinds *kinds,
		 bool has_thresh)
{
	rs_probes_init(probes, capture);
	for (unsigned int kind = 0; kind < kinds->count; kind++) {
		for (const RsPairRule *rule = kinds->items[kind]->rules; rule && rule->end;
		     rule++) {
			if (rule->is_for_thresh && !has_thresh)
				continue;
			add_probe(probes, rule->end, rule, kind, ENDS);
			add_probe(probes, rule->resume, rule, kind, RESUMES);
			add_probe(probes, rule->start, rule, kind, STARTS);
		}
	}
}

void rs_pairs_subscribe(const RsLatencyKinds *kinds, RsSubscription *subscription)
{
	RsProbes probes;

	bind(&probes, subscription->capture, kinds, false);
	rs_probes_subscribe(&probes, subscription);
	/* Where the kernel's text lies comes in perf's maps. */
	subscription->kinds |= probes.kinds ? RS_KIND(RS_EVENT_MAP) : 0;
	rs_probes_clear(&probes);
}

static int64_t *new_times(unsigned int count)
{
	int64_t *times = g_new(int64_t, count);

	for (unsigned int i = 0; i < count; i++)
		times[i] = RS_BEFORE_ALL_TIME;
	return times;
}

RsPairs *rs_pairs_new(const RsContext *context, const RsLatencyKinds *kinds, RsKeySet *keys,
		      RsCaseFunc *take, void *data)
{
	const RsCapture *capture = context->capture;
	RsPairs *pairs = g_new(RsPairs, 1);

	*pairs = (RsPairs){ .context = context,
			    .kinds = kinds,
			    .keys = keys,
			    .take = take,
			    .data = data,
			    .syscalls = rs_syscalls_new(context->symbols,
							context->question->latency.arch),
			    .name = g_string_new(NULL),
			    .streams_since = new_times(capture->streams->len),
			    .buffers_since = new_times(capture->buffers->len) };
	bind(&pairs->probes, capture, kinds, context->question->has_thresh);
	rs_probes_keep_selected(&pairs->probes, context->reading);
	for (unsigned int kind = 0; kind < kinds->count; kind++)
		pairs->tags[kind] = rs_kind_tag(kinds->items[kind]);
	rs_map_init(&pairs->cached_keys);
	rs_map_init(&pairs->elusive);
	rs_open_ends_init(&pairs->ends, context->reading);
	if (context->carry && pairs->probes.kinds)
		rs_pairs_add_section(pairs);
	return pairs;
}

void rs_pairs_free(RsPairs *pairs)
{
	rs_probes_clear(&pairs->probes);
	rs_open_intervals_clear(&pairs->open);
	rs_map_clear(&pairs->cached_keys);
	rs_syscalls_free(pairs->syscalls);
	g_string_free(pairs->name, TRUE);
	g_clear_pointer(&pairs->namings, g_byte_array_unref);
	g_free(pairs->streams_since);
	g_free(pairs->buffers_since);
	rs_paged_free(pairs->calls);
	rs_map_clear(&pairs->elusive);
	rs_open_ends_clear(&pairs->ends);
	g_free(pairs);
}

RsKindSet rs_pairs_kinds(const RsPairs *pairs)
{
	return pairs->probes.kinds ? pairs->probes.kinds | RS_KINDS_BREAK : 0;
}

Key rs_pairs_key_of(RsPairs *pairs, const RsHook *hook, const RsEvent *event)
{
	const RsPairRule *rule = hook->data;
	uint64_t digest =
		rs_digest_add(rs_hook_digest(hook, RS_PAIRING_FIELDS, RS_NAMING_FIELDS, event),
			      (uint64_t)hook->number << 16 | (rule->key_has_cpu ? event->cpu : 0));
	uint32_t cached = rs_map_find(&pairs->cached_keys, digest);
	Key key;

	if (G_LIKELY(cached))
		return (Key){ (cached - 1) / TRAITS, (cached - 1) % TRAITS };
	if (!rule->name)
		return (Key){ event->task, RS_KEY_RETURNS };
	rule->name(g_string_truncate(pairs->name, 0),
		   &(RsKeySource){ hook, event, pairs->context->symbols, pairs->syscalls });
	key.key = rs_key_set_add(&pairs->keys[kind_of(hook)], pairs->name->str);
	key.trait = rule->trait ? rule->trait(pairs->name->str) : RS_KEY_RETURNS;
	if (pairs->cached_keys.count < MOST_CACHED_KEYS) {
		rs_map_add(&pairs->cached_keys, digest, 1 + key.trait + TRAITS * key.key);
		rs_pairs_keep_naming(pairs, hook, event);
	}
	return key;
}

static RsExtent extent_of(const RsHook *hook, const RsEvent *event)
{
	const RsPairRule *rule = hook->data;

	if (rule->locate)
		return rule->locate(hook, event);
	return (RsExtent){ .space = rs_hook_digest(hook, 0, RS_PAIRING_FIELDS, event),
			   .from = rule->is_inner ? rs_event_level(event) : 0 };
}

static uint64_t id_of(const RsHook *hook, const RsEvent *event, RsExtent extent)
{
	const RsPairRule *rule = hook->data;
	bool by_cpu = rule->scope == RS_SAME_CPU || rule->scope == RS_SAME_TASK_AND_CPU;

	return rs_digest_add(extent.space + extent.from,
			     (uint64_t)(rule->scope < RS_SAME_CPU ? event->task : 0) << 32 |
				     (by_cpu ? (uint32_t)event->cpu << 8 : 0) | kind_of(hook));
}

static uint64_t id_inside(uint64_t id)
{
	return rs_digest_add(id, 0);
}

static unsigned int buffer_of(const RsPairs *pairs, unsigned int stream)
{
	return rs_capture_stream(pairs->context->capture, stream)->buffer->index;
}

static TaskCalls calls_of(const RsPairs *pairs, RsTaskId task)
{
	return task < pairs->task_capacity ? pairs->calls[task] : (TaskCalls){ 0 };
}

static bool calls_broke(const RsPairs *pairs, const RsOpenInterval *opening)
{
	TaskCalls calls = calls_of(pairs, opening->task);
	int64_t since = opening->is_user_call ? calls.gap_in_all : calls.gap_in_kernel;

	return since && since > opening->start;
}

static bool touches_gap(const RsPairs *pairs, const RsOpenInterval *opening)
{
	RsScope scope = rule_of(pairs, opening)->scope;

	if (scope == RS_SAME_CALL_STACK)
		return calls_broke(pairs, opening);
	if (scope == RS_SAME_CPU || scope == RS_SAME_TASK_AND_CPU)
		return pairs->streams_since[opening->stream] > opening->start;
	return pairs->buffers_since[buffer_of(pairs, opening->stream)] > opening->start;
}

static RsCase case_of(const RsPairs *pairs, const RsOpenInterval *opening, int64_t end)
{
	return (RsCase){ .start = opening->start,
			 .end = MAX(end, opening->start),
			 .task = opening->task,
			 .key = opening->key,
			 .cpu = opening->cpu,
			 .prio = RS_NO_PRIO,
			 .kind = (uint8_t)kind_of(starter_of(pairs, opening)),
			 .status = opening->is_ambiguous || end < opening->start ?
					   RS_CASE_EXCLUDED :
					   RS_CASE_WHOLE };
}

static void yield(const RsPairs *pairs, const RsCase *found)
{
	if (!found->key)
		return;
	rs_case_note_at_end(pairs->context->carry, found, pairs->tags[found->kind]);
	pairs->take(pairs->data, found);
}

/* Excludes a case whose end is missing. `latest` is RS_AFTER_ALL_TIME if nothing bounds it. */
static void exclude(const RsPairs *pairs, const RsOpenInterval *opening, int64_t latest)
{
	RsCase found = case_of(pairs, opening, latest);

	found.status = RS_CASE_EXCLUDED;
	if (latest == RS_AFTER_ALL_TIME)
		rs_case_set_end(&found, RS_END_UNBOUNDED);
	for (unsigned int i = 0; i <= opening->others; i++)
		yield(pairs, &found);
}

static void give_up(void *data, const RsOpenInterval *opening)
{
	RsPairs *pairs = data;

	pairs->overflows++;
	exclude(pairs, opening, RS_AFTER_ALL_TIME);
}

static RsOpenInterval *add_opening(RsPairs *pairs, uint64_t id)
{
	if (G_UNLIKELY(pairs->open.count == RS_MAX_OPENINGS))
		rs_open_intervals_drop_older(&pairs->open, give_up, pairs);
	return rs_open_intervals_add(&pairs->open, id);
}

static void forget(Recent *recent, unsigned int index)
{
	memmove(&recent->items[index], &recent->items[index + 1],
		(--recent->count - index) * sizeof(*recent->items));
}

static void remember(Recent *recent, const RsOpenInterval *opening, RsExtent extent)
{
	if (recent->count == MOST_RECENT)
		forget(recent, 0);
	recent->items[recent->count].id = opening->id;
	recent->items[recent->count].start = opening->start;
	recent->items[recent->count++].extent = extent;
}

/* NULL if it has ended, and is then forgotten. */
static RsOpenInterval *recall(RsPairs *pairs, Recent *recent, unsigned int index)
{
	RsOpenInterval *opening = rs_open_intervals_find(&pairs->open, recent->items[index].id);

	if (opening && opening->start == recent->items[index].start)
		return opening;
	forget(recent, index);
	return NULL;
}

/* A requeued request can be merged into another, which then carries on from the earlier start. */
static void absorb_requeued(RsPairs *pairs, uint64_t id, RsExtent extent)
{
	for (unsigned int i = pairs->requeued.count; i-- > 0;) {
		RsExtent part = pairs->requeued.items[i].extent;
		RsOpenInterval *merged = recall(pairs, &pairs->requeued, i), *whole;

		if (!merged || part.space != extent.space ||
		    part.from - extent.from >= extent.length)
			continue;
		forget(&pairs->requeued, i);
		whole = rs_open_intervals_find(&pairs->open, id);
		if (merged == whole || !merged->is_resumed || merged->others)
			continue;
		if (merged->start < whole->start) {
			whole->start = merged->start;
			whole->task = merged->task;
			whole->cpu = merged->cpu;
		}
		rs_open_intervals_remove(&pairs->open, merged);
	}
}

/* Both families of system call events may be on: the second start is then the same one again. */
static bool goes_on(const RsPairs *pairs, const RsOpenInterval *opening, const RsHook *hook,
		    uint32_t key)
{
	const RsPairRule *rule = hook->data;

	return opening->is_resumed || (rule->repeat == RS_REPEAT_CONTINUES && !opening->is_inner) ||
	       (rule_of(pairs, opening) != rule && opening->key == key);
}

static uint64_t elusive_id(const RsPairs *pairs, const RsOpenInterval *opening)
{
	return (uint64_t)kind_of(starter_of(pairs, opening)) << 32 | opening->key;
}

/* Handles a start while another is open. Returns false if the new one replaces the old. */
static bool take_repeat(RsPairs *pairs, RsOpenInterval *opening, const RsHook *hook,
			const RsEvent *event, uint32_t key)
{
	const RsPairRule *rule = hook->data;

	if (touches_gap(pairs, opening)) {
		exclude(pairs, opening,
			rule->repeat == RS_REPEAT_REPLACES ? event->time : RS_AFTER_ALL_TIME);
		return false;
	}
	if (goes_on(pairs, opening, hook, key)) {
		opening->is_resumed = false;
		return true;
	}
	if (rule->repeat == RS_REPEAT_CONFUSES) {
		opening->is_ambiguous = true;
		opening->others += opening->others < UINT16_MAX;
		return true;
	}
	if (!rs_map_find(&pairs->elusive, elusive_id(pairs, opening)))
		rs_map_add(&pairs->elusive, elusive_id(pairs, opening), 1);
	exclude(pairs, opening, event->time);
	return false;
}

static void note_exit(RsPairs *pairs, const RsEvent *event)
{
	RS_RESERVE_PAGED(pairs->calls, pairs->task_capacity, event->task + 1);
	pairs->calls[event->task].exit =
		(RsDeath){ .time = event->time,
			   .whole_since = pairs->buffers_since[buffer_of(pairs, event->stream)],
			   .is_known = true };
}

static void start(RsPairs *pairs, const RsHook *hook, const RsEvent *event)
{
	const RsPairRule *rule = hook->data;
	RsExtent extent = extent_of(hook, event);
	uint64_t id = id_of(hook, event, extent);
	Key key = rs_pairs_key_of(pairs, hook, event);
	RsOpenInterval *opening = rs_open_intervals_find(&pairs->open, id);
	bool is_inner = rule->is_inner && rule->is_inner(hook, event);

	if (G_UNLIKELY(opening) && is_inner && !opening->is_inner) {
		opening->has_inner = true;
		id = id_inside(id);
		opening = rs_open_intervals_find(&pairs->open, id);
	}
	if (G_LIKELY(!opening) || !take_repeat(pairs, opening, hook, event, key.key)) {
		opening = opening ? opening : add_opening(pairs, id);
		*opening = (RsOpenInterval){ .id = id,
					     .start = event->time,
					     .value = hook->number,
					     .task = event->task,
					     .key = key.key,
					     .cpu = event->cpu,
					     .stream = event->stream,
					     .is_used = true,
					     .is_user_call = rule->scope == RS_SAME_CALL_STACK &&
							     event->call.is_user,
					     .is_inner = is_inner };
	}
	opening->length = extent.length;
	opening->may_exit = key.trait == RS_KEY_MAY_EXIT;
	if (G_UNLIKELY(key.trait == RS_KEY_EXITS)) {
		note_exit(pairs, event);
		rs_open_intervals_remove(&pairs->open, opening);
	} else if (G_UNLIKELY(key.trait == RS_KEY_EXECS)) {
		opening->is_exec = true;
		remember(&pairs->execs, opening, extent);
	} else if (G_UNLIKELY(pairs->requeued.count)) {
		absorb_requeued(pairs, id, extent);
	}
}

/* Without sched_process_exec, only this shows that a thread has taken over its leader's tid. */
static void take_lone_end(RsPairs *pairs, const RsHook *hook, const RsEvent *event)
{
	const RsTask *tasks = pairs->context->tasks->items;

	for (unsigned int i = pairs->execs.count; i-- > 0;) {
		RsOpenInterval *opening = recall(pairs, &pairs->execs, i);

		if (opening && !opening->maybe_end && event->task != pairs->last_to_exec &&
		    rule_of(pairs, opening) == hook->data && !touches_gap(pairs, opening) &&
		    rs_pairs_key_of(pairs, hook, event).trait == RS_KEY_EXECS &&
		    (tasks[opening->task].pid == RS_NO_PID ||
		     tasks[opening->task].pid == tasks[event->task].tid)) {
			opening->maybe_end = event->time;
		}
	}
}

/* The rest of a request that is completed in part goes on from its next sector. */
static void advance(RsPairs *pairs, RsOpenInterval *opening, const RsHook *hook,
		    const RsEvent *event, RsExtent done)
{
	RsOpenInterval rest = *opening;

	done.from += done.length;
	rest.id = id_of(hook, event, done);
	rest.length -= done.length;
	rest.is_resumed = true;
	rs_open_intervals_remove(&pairs->open, opening);
	opening = rs_open_intervals_find(&pairs->open, rest.id);
	if (opening) {
		opening->is_ambiguous = true;
		opening->others += opening->others < UINT16_MAX;
		opening->start = MIN(opening->start, rest.start);
	} else {
		*add_opening(pairs, rest.id) = rest;
	}
}

static void finish_case(RsPairs *pairs, RsOpenInterval *opening, const RsEvent *event)
{
	bool in_task = !rs_event_level(event) && event->task > pairs->context->capture->n_cpus;
	RsCase found = case_of(pairs, opening, event->time);

	found.finisher = in_task ? event->task : 0;
	if (touches_gap(pairs, opening) || (event->flags & RS_EVENT_PARTIAL) ||
	    pairs->ends.buffers[buffer_of(pairs, opening->stream)].has_ended)
		found.status = RS_CASE_EXCLUDED;
	yield(pairs, &found);
	if (G_UNLIKELY(opening->is_exec))
		pairs->last_to_exec = event->task;
	if (G_UNLIKELY(opening->others))
		opening->others--;
	else
		rs_open_intervals_remove(&pairs->open, opening);
}

static void end(RsPairs *pairs, const RsHook *hook, const RsEvent *event)
{
	RsExtent extent = extent_of(hook, event);
	RsOpenInterval *opening = rs_open_intervals_find(&pairs->open, id_of(hook, event, extent));

	if (G_UNLIKELY(!opening)) {
		take_lone_end(pairs, hook, event);
	} else if (G_UNLIKELY(opening->has_inner)) {
		opening->has_inner = false;
		opening = rs_open_intervals_find(&pairs->open, id_inside(opening->id));
	}
	if (!opening)
		return;
	if (hook->role % STEPS == RESUMES) {
		opening->is_resumed = true;
		remember(&pairs->requeued, opening, extent);
	} else if (G_UNLIKELY(extent.length < opening->length) && !opening->is_ambiguous) {
		advance(pairs, opening, hook, event, extent);
	} else {
		finish_case(pairs, opening, event);
	}
}

static int64_t measured_start(const RsHook *hook, const RsEvent *event)
{
	const RsPairRule *rule = hook->data;
	int64_t unit = rule->is_in_microseconds ? 1000 : 1;

	if (rule->is_for_thresh)
		return event->time - (int64_t)((uint64_t)rs_hook_number(hook, 1, event) -
					       (uint64_t)rs_hook_number(hook, 0, event));
	return MIN(rs_hook_start(hook, 0, unit, event),
		   rs_hook_start(hook, rule->takes_longer, unit, event));
}

/* Takes a record in which a tracer gives the length. */
static void take_measured(RsPairs *pairs, const RsHook *hook, const RsEvent *event)
{
	RsCase found = { .start = measured_start(hook, event),
			 .end = event->time,
			 .task = event->task,
			 .key = rs_pairs_key_of(pairs, hook, event).key,
			 .cpu = event->cpu,
			 .prio = RS_NO_PRIO,
			 .kind = (uint8_t)kind_of(hook) };

	yield(pairs, &found);
}

static void take_break(RsPairs *pairs, const RsEvent *event)
{
	unsigned int buffer = buffer_of(pairs, event->stream);

	rs_open_ends_take(&pairs->ends, event);
	if (event->kind == RS_EVENT_BUFFER_END) {
		rs_probes_end_buffer(&pairs->probes, event);
		return;
	}
	pairs->streams_since[event->stream] =
		MAX(pairs->streams_since[event->stream], event->loss.until);
	pairs->buffers_since[buffer] = MAX(pairs->buffers_since[buffer], event->loss.until);
}

void rs_pairs_take(RsPairs *pairs, const RsEvent *event)
{
	if (G_UNLIKELY(RS_KIND(event->kind) & RS_KINDS_BREAK)) {
		take_break(pairs, event);
		return;
	}
	if (G_UNLIKELY(event->flags & RS_EVENT_AFTER_GAP)) {
		RS_RESERVE_PAGED(pairs->calls, pairs->task_capacity, event->task + 1);
		pairs->calls[event->task].gap_in_kernel = event->time;
		if (!event->call.kept)
			pairs->calls[event->task].gap_in_all = event->time;
	}
	for (const RsHook *hook = rs_probes_find(&pairs->probes, event); hook; hook = hook->next) {
		if (hook->role % STEPS == STARTS)
			start(pairs, hook, event);
		else if (((const RsPairRule *)hook->data)->start)
			end(pairs, hook, event);
		else if (!((const RsPairRule *)hook->data)->is_for_thresh ||
			 (event->flags & RS_EVENT_THRESH))
			take_measured(pairs, hook, event);
	}
}

static RsEndPlace place_of_end(const RsPairs *pairs, const RsOpenInterval *opening)
{
	switch (rule_of(pairs, opening)->scope) {
	case RS_SAME_CPU:
	case RS_SAME_TASK_AND_CPU:
		return RS_ON_ITS_CPU;
	case RS_ANYWHERE:
		return RS_BY_ANY_TASK;
	default:
		return opening->is_user_call ? RS_BY_ITSELF : RS_BY_ITS_TASK;
	}
}

/* A task makes calls up to its last switch, and can hang in them. */
static RsDeath end_of_calls(const RsPairs *pairs, const RsOpenInterval *opening, bool has_switches)
{
	RsDeath death = rs_task_death(pairs->context->tasks, opening->task);
	RsDeath exit = calls_of(pairs, opening->task).exit;

	if (death.is_final || opening->is_user_call)
		return death;
	if (has_switches)
		return (RsDeath){ 0 };
	return exit.is_known && (!death.is_known || exit.time > death.time) ? exit : death;
}

static void close_open(const RsPairs *pairs, const RsOpenInterval *opening, bool has_switches)
{
	const RsPairRule *rule = rule_of(pairs, opening);
	RsCase found = case_of(pairs, opening, opening->start);
	RsEndPlace place = place_of_end(pairs, opening);
	RsDeath death = { 0 };

	if (opening->maybe_end) {
		found = case_of(pairs, opening, opening->maybe_end);
		yield(pairs, &found);
		return;
	}
	if (rule->scope == RS_SAME_CALL_STACK)
		death = end_of_calls(pairs, opening, has_switches);
	else if (rule->scope < RS_SAME_CPU)
		death = rs_task_death(pairs->context->tasks, opening->task);
	/* A dead task's last calls never return, and its last event starts no period. */
	if (death.is_known && ((rule->scope == RS_SAME_CALL_STACK && death.time < opening->start) ||
			       g_str_equal(rule->start, rule->end)))
		return;
	if (found.status == RS_CASE_EXCLUDED ||
	    rs_map_find(&pairs->elusive, elusive_id(pairs, opening)) ||
	    (rule->scope == RS_SAME_CALL_STACK && calls_broke(pairs, opening)) ||
	    (death.is_final && pairs->kinds->items[found.kind]->has_no_task))
		place = RS_OUT_OF_SIGHT;
	rs_case_set_end(&found, rs_open_ends_find(&pairs->ends, found.start, opening->stream, place,
						  death));
	if (opening->may_exit && found.status == RS_CASE_WHOLE)
		return;
	for (unsigned int i = 0; i <= opening->others; i++)
		yield(pairs, &found);
}

void rs_pairs_finish(RsPairs *pairs)
{
	bool has_switches =
		rs_reading_kinds(pairs->context->reading, false) & RS_KIND(RS_EVENT_SWITCH);

	rs_open_ends_finish(&pairs->ends, pairs->context->health);
	for (uint32_t i = 0; i < pairs->open.n_slots; i++)
		if (pairs->open.slots[i].is_used)
			close_open(pairs, &pairs->open.slots[i], has_switches);
}

void rs_pairs_add_health(const RsPairs *pairs, RsHealth *health)
{
	rs_syscalls_add_health(pairs->syscalls, health);
	if (pairs->probes.duplicates)
		rs_health_add(
			health, RS_HEALTH_DUPLICATE, RS_ANY_CPU, pairs->probes.duplicates,
			"events that start or end a latency were recorded twice; for each CPU, "
			"the first input or instance to have them is used");
	if (pairs->overflows)
		rs_health_add(health, RS_HEALTH_INCONSISTENT, RS_ANY_CPU, pairs->overflows,
			      "%d cases were open at once, so the older ones count as excluded",
			      RS_MAX_OPENINGS);
}
