// SPDX-License-Identifier: GPL-2.0-or-later
/* What the checkpoints hold of the pairs of events. */
#include "analysis/latency/event_pairs_private.h"

void rs_pairs_keep_naming(RsPairs *pairs, const RsHook *hook, const RsEvent *event)
{
	Naming naming = { hook->number, event->size, event->cpu };

	/* A larger one cannot be saved. */
	if (!pairs->namings || pairs->namings->len > RS_LARGEST_SNAPSHOT)
		return;
	g_byte_array_append(pairs->namings, (const guint8 *)&naming, sizeof(naming));
	g_byte_array_append(pairs->namings, event->payload, naming.size);
}

/* Spelling the keys again also leaves the notes on symbols and system calls as they would be. */
static void visit_namings(RsPairs *pairs, RsSnapshot *snapshot)
{
	const GPtrArray *hooks = pairs->probes.hooks;
	RsEvent event = { 0 };
	Naming naming;

	rs_snapshot_expect(snapshot, pairs->cached_keys.count < MOST_CACHED_KEYS);
	if (!rs_snapshot_restores(snapshot)) {
		RS_SNAPSHOT_ITEMS(snapshot, pairs->namings->data, pairs->namings->len);
		return;
	}
	while (snapshot->left && !snapshot->has_failed) {
		g_autofree uint8_t *payload = NULL;

		RS_SNAPSHOT_VALUE(snapshot, naming);
		if (snapshot->has_failed ||
		    !rs_snapshot_expect(
			    snapshot,
			    naming.hook < hooks->len && naming.size <= snapshot->left &&
				    naming.size >= ((RsHook *)hooks->pdata[naming.hook])->min_size))
			return;
		event.payload = payload = g_malloc(naming.size);
		event.size = naming.size;
		event.cpu = (uint16_t)naming.cpu;
		RS_SNAPSHOT_ITEMS(snapshot, payload, naming.size);
		rs_pairs_key_of(pairs, hooks->pdata[naming.hook], &event);
	}
}

static bool is_sound(const RsPairs *pairs, const RsOpenInterval *opening)
{
	const RsContext *context = pairs->context;

	return (uint64_t)opening->value < pairs->probes.hooks->len &&
	       opening->stream < context->capture->streams->len &&
	       (opening->cpu < context->capture->n_cpus || opening->cpu == RS_NO_CPU) &&
	       (rule_of(pairs, opening)->name ?
			opening->key <= pairs->keys[kind_of(starter_of(pairs, opening))].count :
			opening->key < context->tasks->count);
}

RS_SNAPSHOT_KNOWS(sizeof(RsPairs) + sizeof(TaskCalls) - sizeof(RsProbes) - sizeof(RsOpenEnds) -
			  sizeof(RsDeath),
		  5376);

static void visit_pairs(void *data, RsSnapshot *snapshot)
{
	RsPairs *pairs = data;
	const RsCapture *capture = pairs->context->capture;

	RS_SNAPSHOT_VALUE(snapshot, pairs->overflows);
	RS_SNAPSHOT_VALUE(snapshot, pairs->requeued);
	RS_SNAPSHOT_VALUE(snapshot, pairs->execs);
	RS_SNAPSHOT_VALUE(snapshot, pairs->last_to_exec);
	rs_snapshot_expect(snapshot, MAX(pairs->requeued.count, pairs->execs.count) <= MOST_RECENT);
	RS_SNAPSHOT_ITEMS(snapshot, pairs->streams_since, capture->streams->len);
	RS_SNAPSHOT_ITEMS(snapshot, pairs->buffers_since, capture->buffers->len);
	rs_probes_visit(&pairs->probes, snapshot);
	rs_open_ends_visit(&pairs->ends, snapshot);
	rs_map_visit(&pairs->elusive, snapshot);
	rs_snapshot_expect(snapshot, rs_open_intervals_visit(&pairs->open, snapshot) <
					     pairs->context->tasks->count);
	RS_SNAPSHOT_GROWING(snapshot, pairs->calls, pairs->task_capacity);
	for (unsigned int kind = 0; kind < pairs->kinds->count; kind++)
		if (pairs->kinds->items[kind]->rules)
			rs_key_set_visit(&pairs->keys[kind], snapshot);
	for (uint32_t i = 0; i < pairs->open.n_slots; i++)
		rs_snapshot_expect(snapshot, !pairs->open.slots[i].is_used ||
						     is_sound(pairs, &pairs->open.slots[i]));
	visit_namings(pairs, snapshot);
}

static uint64_t add_words(uint64_t variant, const char *const *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		variant = rs_digest_add_text(variant, words[i], words[i] ? strlen(words[i]) : 0);
	return variant;
}

static uint64_t add_rule(uint64_t variant, const RsPairRule *rule)
{
	variant = add_words(variant, (const char *[]){ rule->start, rule->end, rule->resume }, 3);
	variant = add_words(variant, rule->by, RS_PAIRING_FIELDS);
	variant = add_words(variant, rule->end_by, RS_PAIRING_FIELDS);
	return rs_digest_add(rs_digest_add(variant, rule->scope), rule->repeat);
}

void rs_pairs_add_section(RsPairs *pairs)
{
	const RsContext *context = pairs->context;
	uint64_t variant = add_words(0, &context->question->latency.arch, 1);
	bool names_functions = false;

	for (unsigned int kind = 0; kind < pairs->kinds->count; kind++)
		for (const RsPairRule *rule = pairs->kinds->items[kind]->rules; rule && rule->end;
		     rule++)
			variant = rs_key_set_variant(&pairs->keys[kind],
						     add_rule(rs_digest_add(variant, kind), rule));
	for (unsigned int i = 0; i < pairs->probes.hooks->len; i++) {
		const RsPairRule *rule = ((RsHook *)pairs->probes.hooks->pdata[i])->data;

		names_functions |= rule->name == rs_key_function || rule->name == rs_key_syscall;
	}
	pairs->namings = g_byte_array_new();
	if (names_functions && !rs_kernel_names_are_fixed(context->symbols))
		rs_carry_add(context->carry, "pairs that other files name", 0, NULL, NULL);
	else
		rs_carry_add(context->carry, "pairs", variant, visit_pairs, pairs);
}
