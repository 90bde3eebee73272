// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/pairs.h"

#include "analysis/openings.h"
#include "analysis/thresh.h"

#define NOT_SELECTED UINT32_MAX /* in the cache of keys, where 0 is no entry */
#define MOST_CACHED_KEYS (4 * RS_MAX_KEYS)

/* A hook's role is one of these, plus STEPS times its kind's index. */
typedef enum {
	ENDS,
	RESUMES,
	STARTS,
	STEPS
} Step;

/* When a task's calls last came after a gap, or 0. */
typedef struct {
	int64_t in_kernel, in_all;
} CallGaps;

struct RsPairs {
	const RsContext *context;
	const RsKinds *kinds;
	RsKeySet *keys;
	RsCaseFunc *take;
	void *data;

	RsProbes probes;
	RsOpenings open;
	RsMap cached_keys;
	RsSyscalls *syscalls;
	GString *name;
	int64_t overflows;

	/* Records are whole since these times. */
	int64_t *streams_since, *buffers_since;
	CallGaps *call_gaps; /* for each task */
	uint32_t task_capacity;
	bool *buffer_ended;
};

static void add_probe(RsProbes *probes, const char *events, const RsRule *rule, unsigned int kind,
		      Step step)
{
	RsProbe probe = { events, { NULL } };

	if (!events)
		return;
	memcpy(probe.fields, step == ENDS && rule->end_by[0] ? rule->end_by : rule->by,
	       sizeof(rule->by));
	if (step == STARTS || !rule->start)
		memcpy(probe.fields + RS_PAIRING_FIELDS, rule->named_by, sizeof(rule->named_by));
	rs_probes_add(probes, &probe, (int)(kind * STEPS + step), rule);
}

/* Ends come first, so that one event can end a case and start the next. */
static void bind(RsProbes *probes, const RsCapture *capture, const RsKinds *kinds, bool has_thresh)
{
	rs_probes_init(probes, capture);
	for (unsigned int kind = 0; kind < kinds->count; kind++) {
		for (const RsRule *rule = kinds->items[kind]->rules; rule && rule->end; rule++) {
			if (rule->is_for_thresh && !has_thresh)
				continue;
			add_probe(probes, rule->end, rule, kind, ENDS);
			add_probe(probes, rule->resume, rule, kind, RESUMES);
			add_probe(probes, rule->start, rule, kind, STARTS);
		}
	}
}

void rs_pairs_subscribe(const RsKinds *kinds, RsSubscription *subscription)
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

RsPairs *rs_pairs_new(const RsContext *context, const RsKinds *kinds, RsKeySet *keys,
		      RsCaseFunc *take, void *data)
{
	const RsCapture *capture = context->capture;
	RsPairs *pairs = g_new(RsPairs, 1);

	*pairs = (RsPairs){ .context = context,
			    .kinds = kinds,
			    .keys = keys,
			    .take = take,
			    .data = data,
			    .syscalls = rs_syscalls_new(context->symbols, context->question->arch),
			    .name = g_string_new(NULL),
			    .streams_since = new_times(capture->streams->len),
			    .buffers_since = new_times(capture->buffers->len),
			    .buffer_ended = g_new0(bool, capture->buffers->len) };
	bind(&pairs->probes, capture, kinds, context->question->has_thresh);
	rs_probes_keep_selected(&pairs->probes, context->reading);
	rs_map_init(&pairs->cached_keys);
	return pairs;
}

void rs_pairs_free(RsPairs *pairs)
{
	rs_probes_clear(&pairs->probes);
	rs_openings_clear(&pairs->open);
	rs_map_clear(&pairs->cached_keys);
	rs_syscalls_free(pairs->syscalls);
	g_string_free(pairs->name, TRUE);
	g_free(pairs->streams_since);
	g_free(pairs->buffers_since);
	g_free(pairs->call_gaps);
	g_free(pairs->buffer_ended);
	g_free(pairs);
}

RsKindSet rs_pairs_kinds(const RsPairs *pairs)
{
	return pairs->probes.kinds ? pairs->probes.kinds | RS_KINDS_BREAK : 0;
}

static unsigned int kind_of(const RsHook *hook)
{
	return (unsigned int)hook->role / STEPS;
}

static uint32_t key_of(RsPairs *pairs, const RsHook *hook, const RsEvent *event)
{
	const RsRule *rule = hook->data;
	uint64_t digest =
		rs_digest_add(rs_hook_digest(hook, RS_PAIRING_FIELDS, RS_NAMING_FIELDS, event),
			      (uint64_t)hook->number << 16 | (rule->key_has_cpu ? event->cpu : 0));
	uint32_t key = rs_map_find(&pairs->cached_keys, digest);

	if (G_LIKELY(key))
		return key == NOT_SELECTED ? 0 : key;
	rule->name(g_string_truncate(pairs->name, 0),
		   &(RsKeySource){ hook, event, pairs->context->symbols, pairs->syscalls });
	key = rs_key_set_add(&pairs->keys[kind_of(hook)], pairs->name->str);
	if (pairs->cached_keys.count < MOST_CACHED_KEYS)
		rs_map_add(&pairs->cached_keys, digest, key ? key : NOT_SELECTED);
	return key;
}

static uint64_t id_of(const RsHook *hook, const RsEvent *event)
{
	const RsRule *rule = hook->data;
	bool by_cpu = rule->scope == RS_SAME_CPU || rule->scope == RS_SAME_TASK_AND_CPU;
	uint64_t shared = rule->identify ? rule->identify(hook, event) :
					   rs_hook_digest(hook, 0, RS_PAIRING_FIELDS, event);

	return rs_digest_add(shared, (uint64_t)(rule->scope < RS_SAME_CPU ? event->task : 0) << 32 |
					     (by_cpu ? (uint32_t)event->cpu << 8 : 0) |
					     kind_of(hook));
}

static const RsHook *starter_of(const RsPairs *pairs, const RsOpening *opening)
{
	return pairs->probes.hooks->pdata[opening->value];
}

static unsigned int buffer_of(const RsPairs *pairs, unsigned int stream)
{
	return rs_capture_stream(pairs->context->capture, stream)->buffer->index;
}

static bool calls_broke(const RsPairs *pairs, const RsOpening *opening)
{
	const CallGaps *gaps =
		opening->task < pairs->task_capacity ? &pairs->call_gaps[opening->task] : NULL;
	int64_t since = !gaps ? 0 : opening->is_user_call ? gaps->in_all : gaps->in_kernel;

	return since && since > opening->start;
}

static bool touches_gap(const RsPairs *pairs, const RsOpening *opening)
{
	RsScope scope = ((const RsRule *)starter_of(pairs, opening)->data)->scope;

	if (scope == RS_SAME_CALL_STACK)
		return calls_broke(pairs, opening);
	if (scope == RS_SAME_CPU || scope == RS_SAME_TASK_AND_CPU)
		return pairs->streams_since[opening->stream] > opening->start;
	return pairs->buffers_since[buffer_of(pairs, opening->stream)] > opening->start;
}

static void yield(const RsPairs *pairs, const RsOpening *opening, int64_t end, RsTaskId finisher,
		  RsCaseStatus status)
{
	if (opening->is_ambiguous || end < opening->start || touches_gap(pairs, opening))
		status = RS_CASE_EXCLUDED;
	if (opening->key)
		pairs->take(pairs->data,
			    &(RsCase){ .start = opening->start,
				       .end = MAX(end, opening->start),
				       .task = opening->task,
				       .finisher = finisher,
				       .key = opening->key,
				       .cpu = opening->cpu,
				       .prio = RS_NO_PRIO,
				       .kind = (uint8_t)kind_of(starter_of(pairs, opening)),
				       .status = status });
}

/* Both families of system call events may be on: the second start is then the same one again. */
static bool goes_on(const RsPairs *pairs, const RsOpening *opening, const RsHook *hook,
		    uint32_t key)
{
	const RsRule *rule = hook->data;

	return !touches_gap(pairs, opening) &&
	       (opening->is_resumed || rule->repeat == RS_REPEAT_CONTINUES ||
		(starter_of(pairs, opening)->data != rule && opening->key == key));
}

static void give_up(void *data, const RsOpening *opening)
{
	RsPairs *pairs = data;

	pairs->overflows++;
	yield(pairs, opening, opening->start, 0, RS_CASE_EXCLUDED);
}

static void start(RsPairs *pairs, const RsHook *hook, const RsEvent *event)
{
	const RsRule *rule = hook->data;
	uint64_t id = id_of(hook, event);
	uint32_t key = key_of(pairs, hook, event);
	RsOpening *opening = rs_openings_find(&pairs->open, id);
	bool is_ambiguous = false;

	if (G_UNLIKELY(opening) && goes_on(pairs, opening, hook, key)) {
		opening->is_resumed = false;
		return;
	}
	if (G_UNLIKELY(opening)) {
		is_ambiguous = rule->repeat == RS_REPEAT_CONFUSES && !touches_gap(pairs, opening);
		yield(pairs, opening, event->time, 0, RS_CASE_EXCLUDED);
	} else {
		if (G_UNLIKELY(pairs->open.count == RS_MAX_OPENINGS))
			rs_openings_drop_older(&pairs->open, give_up, pairs);
		opening = rs_openings_add(&pairs->open, id);
	}
	*opening = (RsOpening){ .id = id,
				.start = event->time,
				.value = hook->number,
				.task = event->task,
				.key = key,
				.cpu = event->cpu,
				.stream = event->stream,
				.is_used = true,
				.is_user_call =
					rule->scope == RS_SAME_CALL_STACK && event->call.is_user,
				.is_ambiguous = is_ambiguous };
}

static void end(RsPairs *pairs, const RsHook *hook, const RsEvent *event)
{
	RsOpening *opening = rs_openings_find(&pairs->open, id_of(hook, event));
	bool in_task = !rs_event_level(event) && event->task > pairs->context->capture->n_cpus;

	if (!opening)
		return;
	if (hook->role % STEPS == RESUMES) {
		opening->is_resumed = true;
		return;
	}
	yield(pairs, opening, event->time, in_task ? event->task : 0,
	      pairs->buffer_ended[buffer_of(pairs, opening->stream)] ? RS_CASE_EXCLUDED :
								       RS_CASE_WHOLE);
	rs_openings_remove(&pairs->open, opening);
}

static int64_t measured_start(const RsHook *hook, const RsEvent *event)
{
	const RsRule *rule = hook->data;

	if (rule->is_for_thresh)
		return event->time - (int64_t)((uint64_t)rs_hook_number(hook, 1, event) -
					       (uint64_t)rs_hook_number(hook, 0, event));
	return rs_hook_start(hook, 0, rule->is_in_microseconds ? 1000 : 1, event);
}

/* A tracer has measured it already. */
static void take_measured(RsPairs *pairs, const RsHook *hook, const RsEvent *event)
{
	RsCase found = { .start = measured_start(hook, event),
			 .end = event->time,
			 .task = event->task,
			 .key = key_of(pairs, hook, event),
			 .cpu = event->cpu,
			 .prio = RS_NO_PRIO,
			 .kind = (uint8_t)kind_of(hook) };

	if (found.key)
		pairs->take(pairs->data, &found);
}

static void take_break(RsPairs *pairs, const RsEvent *event)
{
	unsigned int buffer = buffer_of(pairs, event->stream);

	if (event->kind == RS_EVENT_BUFFER_END) {
		pairs->buffer_ended[buffer] = true;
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
		RS_RESERVE(pairs->call_gaps, pairs->task_capacity, event->task + 1);
		pairs->call_gaps[event->task].in_kernel = event->time;
		if (!event->call.kept)
			pairs->call_gaps[event->task].in_all = event->time;
	}
	for (const RsHook *hook = rs_probes_find(&pairs->probes, event); hook; hook = hook->next) {
		if (hook->role % STEPS == STARTS)
			start(pairs, hook, event);
		else if (((const RsRule *)hook->data)->start)
			end(pairs, hook, event);
		else if (!((const RsRule *)hook->data)->is_for_thresh ||
			 (event->flags & RS_EVENT_THRESH))
			take_measured(pairs, hook, event);
	}
}

void rs_pairs_finish(RsPairs *pairs)
{
	for (uint32_t i = 0; i < pairs->open.n_slots; i++)
		if (pairs->open.slots[i].is_used)
			yield(pairs, &pairs->open.slots[i], pairs->context->reading->end, 0,
			      RS_CASE_UNFINISHED);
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
