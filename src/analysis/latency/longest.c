// SPDX-License-Identifier: GPL-2.0-or-later
/* What a report opens with when there are no scheduler events: the longest cases of any kind. */
#include "analysis/latency/measure.h"
#include "base/fail.h"

#define KEYS_OF_A_KIND 3
#define KEYS_INSIDE_PHASES 5

static const RsColumn columns[] = {
	{ "kind", RS_COLUMN_TEXT, "Kind", RS_KEEP },
	{ "key", RS_COLUMN_TEXT, "Key", RS_KEEP },
	{ "tid", RS_COLUMN_ID, NULL, RS_KEEP },
	{ "pid", RS_COLUMN_ID, NULL, RS_KEEP },
	{ "comm", RS_COLUMN_TEXT, "Task", RS_IF_ROOM },
	{ "cpu", RS_COLUMN_ID, "CPU", RS_IF_WIDE },
	{ "count", RS_COLUMN_COUNT, "Count", RS_IF_WIDE },
	{ "start_ns", RS_COLUMN_TIME, "Start", RS_IF_ROOM },
	{ "dur_ns", RS_COLUMN_DURATION, "Longest", RS_KEEP },
	{ "unfinished", RS_COLUMN_BOOLEAN, "Unfinished", RS_UNLESS_ZERO },
};

static const RsTable longest_table = { .name = "longest",
				       .title = "Longest cases",
				       RS_COLUMNS(columns),
				       .ranked_by = "dur_ns",
				       .limit = RS_LIMIT_TEXT,
				       .least_rows = 8 };

typedef struct {
	RsCase longest;
	uint64_t count;
} Key;

typedef struct {
	const RsContext *context;
	RsContext without_carry; /* for the finder, which may not last the read */
	RsLatencyKinds kinds;
	RsCaseFinder *cases; /* NULL once the trace has shown a scheduler */
	GArray *keys[RS_MAX_KINDS];
} Longest;

/* Traced calls have a table of their own in the report. */
static void choose_kinds(RsLatencyKinds *kinds, const RsQuestion *question)
{
	const RsLatencyKind *kind;

	for (size_t i = 0; (kind = rs_kind_at(question, i)); i++)
		if (kind->origin < RS_FROM_WAITS && !g_str_equal(kind->name, "function"))
			kinds->items[kinds->count++] = kind;
	kinds->is_optional = true;
}

static bool subscribe(const RsQuestion *question, RsSubscription *subscription,
		      G_GNUC_UNUSED GError **error)
{
	RsLatencyKinds kinds = { 0 };

	choose_kinds(&kinds, question);
	rs_case_finder_subscribe(&kinds, question, false, subscription);
	subscription->kinds |= RS_KIND(RS_EVENT_SPAN);
	subscription->needs = rs_needs_marked;
	return true;
}

/* perf adds forks and exits to every profile, and they are not what was asked for. */
static bool was_asked_for(const RsLatencyKind *kind, const RsReading *reading)
{
	return !kind->is_command || rs_reading_has_types(reading, "sched:sched_process_exit", true);
}

static bool can_answer(const RsQuestion *question, const RsReading *reading, GError **error)
{
	RsLatencyKinds all = { 0 }, kinds = { .is_optional = true };

	choose_kinds(&all, question);
	for (unsigned int i = 0; i < all.count; i++)
		if (was_asked_for(all.items[i], reading))
			kinds.items[kinds.count++] = all.items[i];
	if (rs_need_is_met(&rs_need_sched, reading, NULL))
		return rs_fail(error, RS_ERROR_MISSING,
			       "the table longest is for traces without scheduler events\n"
			       "For this one, run: ringside latency --kind all");
	return rs_kinds_are_answered(&kinds, question, reading, error);
}

static void take_cases(void *data, const RsCase *cases, size_t count)
{
	Longest *state = data;

	for (const RsCase *found = cases; found < cases + count; found++) {
		GArray *keys = state->keys[found->kind];
		Key *key;

		if (found->status == RS_CASE_EXCLUDED)
			continue;
		key = &g_array_index(g_array_set_size(keys, MAX(keys->len, found->key + 1)), Key,
				     found->key);
		if (!key->count++ || rs_case_length(found) > rs_case_length(&key->longest))
			key->longest = *found;
	}
}

static void *begin(const RsContext *context)
{
	Longest *state = g_new0(Longest, 1);

	state->context = context;
	choose_kinds(&state->kinds, context->question);
	rs_carry_add(context->carry, "time without switches", 0, rs_visit_nothing, NULL);
	state->without_carry = *context;
	state->without_carry.carry = NULL;
	state->cases =
		rs_case_finder_new(&state->without_carry, &state->kinds, false, take_cases, state);
	for (unsigned int i = 0; i < state->kinds.count; i++)
		state->keys[i] = g_array_new(FALSE, TRUE, sizeof(Key));
	return state;
}

static void destroy(void *data)
{
	Longest *state = data;

	rs_case_finder_free(state->cases);
	for (unsigned int i = 0; i < state->kinds.count; i++)
		g_array_unref(state->keys[i]);
	g_free(state);
}

static void consume(void *data, const RsBatch *batch)
{
	Longest *state = data;

	if (state->cases)
		rs_mark_stretch(state->context);
	for (size_t i = 0; state->cases && i < batch->spans.count; i++)
		if (batch->spans.events[i]->flags & RS_EVENT_SWITCHED)
			g_clear_pointer(&state->cases, rs_case_finder_free);
	if (state->cases)
		rs_case_finder_consume(state->cases, batch);
}

static void finish(void *data)
{
	Longest *state = data;

	if (state->cases)
		rs_case_finder_finish(state->cases);
}

static int longest_first(const void *a, const void *b)
{
	const Key *first = a, *second = b;

	return !first->count != !second->count ? RS_COMPARE(second->count, first->count) :
						 RS_COMPARE(rs_case_length(&second->longest),
							    rs_case_length(&first->longest));
}

static bool has_phases(const GArray *keys)
{
	for (unsigned int i = 0; i < keys->len; i++)
		if (g_array_index(keys, Key, i).longest.is_phase)
			return true;
	return false;
}

static void emit(void *data, const RsTable *table, RsSink *sink)
{
	const Longest *state = data;
	g_autoptr(GString) name = g_string_new(NULL);

	sink->begin(sink, table);
	for (unsigned int kind = 0; state->cases && kind < state->kinds.count; kind++) {
		GArray *keys = state->keys[kind];
		/* Phases are longer than what lies inside them, and must not crowd that out. */
		int phases = KEYS_OF_A_KIND;
		int others = has_phases(keys) ? KEYS_INSIDE_PHASES : KEYS_OF_A_KIND;

		if (!was_asked_for(state->kinds.items[kind], state->context->reading))
			continue;
		g_array_sort(keys, longest_first);
		for (unsigned int i = 0; i < keys->len; i++) {
			const Key *key = &g_array_index(keys, Key, i);
			const RsCase *found = &key->longest;

			if (!key->count)
				break;
			if ((found->is_phase ? phases-- : others--) <= 0)
				continue;
			rs_case_finder_append_key(state->cases, g_string_truncate(name, 0), kind,
						  found->key);
			RS_ROW(sink, rs_text(state->kinds.items[kind]->name), rs_text(name->str),
			       RS_TASK_CELLS(state->context->tasks, found->task),
			       rs_number_if(found->cpu != RS_NO_CPU, found->cpu),
			       rs_count(key->count), rs_number(found->start),
			       rs_number(rs_case_length(found)),
			       rs_number(found->status == RS_CASE_UNFINISHED));
		}
	}
	sink->end(sink, 0);
}

const RsPassClass rs_longest_pass = {
	.tables = (const RsTable *const[]){ &longest_table, NULL },
	.subscribe = subscribe,
	.can_answer = can_answer,
	.begin = begin,
	.consume = consume,
	.finish = finish,
	.emit = emit,
	.destroy = destroy,
};
