// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/why/cause_totals.h"

#include "analysis/why/cause_sequence.h"
#include "analysis/why/path.h"

/* A stack is followed inwards for as long as it holds this share of its cause. */
#define LEAST_STACK_DIVISOR 4
/* A chain is followed for as long as a link holds this share of the delay. */
#define LEAST_LINK_DIVISOR 20

typedef struct {
	uint32_t cause;
	RsStackOrigin origin;
	RsNodeId stack;
	int64_t weight;
} StackWeight;

/* The lists share one index. A digest includes the number of its list. */
enum {
	CAUSES = RS_SHARE_LISTS,
	STACKS,
	LINKS,
	LISTS,
	CHAIN_MEMBERS = LISTS
};

struct RsCauseTotals {
	RsMap index;
	GArray *lists[LISTS];
};

RsCauseTotals *rs_cause_totals_new(void)
{
	RsCauseTotals *totals = g_new(RsCauseTotals, 1);

	rs_map_init(&totals->index);
	for (size_t list = 0; list < LISTS; list++)
		totals->lists[list] = g_array_new(FALSE, TRUE,
						  list == CAUSES ? sizeof(RsCause) :
						  list == STACKS ? sizeof(StackWeight) :
						  list == LINKS	 ? sizeof(RsLink) :
								   sizeof(RsShare));
	return totals;
}

static uint64_t digest_of(unsigned int list, uint32_t first, uint32_t second, uint32_t third)
{
	return rs_digest_add(rs_digest_add(list, (uint64_t)first << 32 | second), third);
}

/* Finds or adds an item, and returns its index. A new item is zeroed. */
static uint32_t find(RsCauseTotals *totals, unsigned int list, uint32_t first, uint32_t second,
		     uint32_t third)
{
	uint64_t digest = digest_of(list, first, second, third);
	uint32_t number = rs_map_find(&totals->index, digest);

	if (G_UNLIKELY(!number)) {
		number = g_array_set_size(totals->lists[list], totals->lists[list]->len + 1)->len;
		rs_map_add(&totals->index, digest, number);
	}
	return number - 1;
}

RsCause *rs_cause_totals_cause(RsCauseTotals *totals, RsCauseKey key)
{
	uint32_t at =
		find(totals, CAUSES, key.task, key.detail, (uint32_t)key.kind << 8 | key.remark);
	RsCause *cause = &g_array_index(totals->lists[CAUSES], RsCause, at);

	cause->key = key;
	return cause;
}

void rs_cause_totals_stack(RsCauseTotals *totals, const RsCause *cause, RsStackOrigin origin,
			   RsNodeId stack, int64_t weight)
{
	uint32_t index = (uint32_t)(cause - &g_array_index(totals->lists[CAUSES], RsCause, 0));
	uint32_t at = find(totals, STACKS, index, stack, origin);
	StackWeight *item = &g_array_index(totals->lists[STACKS], StackWeight, at);

	*item = (StackWeight){ index, origin, stack, item->weight };
	rs_accumulate(&item->weight, weight);
}

static bool is_in_chain(const RsCauseTotals *totals, RsTaskId task)
{
	return rs_map_find(&totals->index, digest_of(CHAIN_MEMBERS, task, 0, 0));
}

void rs_cause_totals_link(RsCauseTotals *totals, const RsHistoryEntry *sleep)
{
	uint32_t at = find(totals, LINKS, sleep->task, sleep->waker ? sleep->waker : sleep->detail,
			   sleep->ending);
	RsLink *link = &g_array_index(totals->lists[LINKS], RsLink, at);
	int64_t length = sleep->end - sleep->start;

	if (!link->count++ || length > link->longest.end - link->longest.start)
		link->longest = *sleep;
	link->length += length;
	if (sleep->waker && !is_in_chain(totals, sleep->waker))
		rs_map_add(&totals->index, digest_of(CHAIN_MEMBERS, sleep->waker, 0, 0), 1);
}

void rs_cause_totals_share(RsCauseTotals *totals, RsShareList list, RsTaskId task, uint32_t place,
			   int64_t amount)
{
	uint32_t index = find(totals, list, task, place, 0);
	RsShare *share = &g_array_index(totals->lists[list], RsShare, index);

	*share = (RsShare){ task, place, share->amount };
	rs_accumulate(&share->amount, amount);
}

static int by_cause_and_origin(const void *a, const void *b)
{
	const StackWeight *first = a, *second = b;

	return first->cause != second->cause ? RS_COMPARE(first->cause, second->cause) :
					       RS_COMPARE(first->origin, second->origin);
}

/* This uses the nodes' totals as scratch space, and leaves them zero again. */
static void find_heaviest(RsStackSet *stacks, const StackWeight *weights, size_t count,
			  RsCause *cause)
{
	bool weighs_time =
		weights->origin == RS_STACK_TRACED || weights->origin == RS_STACK_AT_REST;
	RsNode *nodes = stacks->tree.nodes;
	RsNodeId best = stacks->root;

	for (size_t i = 0; i < count; i++)
		for (RsNodeId node = weights[i].stack; node; node = nodes[node].parent)
			rs_accumulate(&nodes[node].total, weights[i].weight);
	for (;;) {
		RsNodeId heaviest = 0;

		RS_FOR_CHILDREN (child, &stacks->tree, best)
			heaviest = nodes[child].total > nodes[heaviest].total ? child : heaviest;
		if (!heaviest || nodes[heaviest].total < rs_tree_self(&stacks->tree, best) ||
		    nodes[heaviest].total <
			    (weighs_time ? cause->length : nodes[stacks->root].total) /
				    LEAST_STACK_DIVISOR)
			break;
		best = heaviest;
	}
	while (best != stacks->root &&
	       rs_symbols_get(stacks->symbols, nodes[best].function)->is_label)
		best = nodes[best].parent;
	cause->stack = best == stacks->root ? 0 : best;
	cause->stack_origin = weights->origin;
	cause->in_stack = nodes[best].total;
	cause->in_all_stacks = nodes[stacks->root].total;
	for (size_t i = 0; i < count; i++)
		for (RsNodeId node = weights[i].stack; node; node = nodes[node].parent)
			nodes[node].total = 0;
}

static void choose_stacks(RsCauseTotals *totals, RsStackSet *stacks)
{
	GArray *list = totals->lists[STACKS];

	g_array_sort(list, by_cause_and_origin);
	for (unsigned int first = 0, end; first < list->len; first = end) {
		const StackWeight *weights = &g_array_index(list, StackWeight, first);
		RsCause *cause = &g_array_index(totals->lists[CAUSES], RsCause, weights->cause);

		for (end = first;
		     end < list->len && !by_cause_and_origin(weights, weights + (end - first));)
			end++;
		if (!cause->stack)
			find_heaviest(stacks, weights, end - first, cause);
	}
}

static int longest_cause_first(const void *a, const void *b)
{
	return RS_COMPARE(((const RsCause *)b)->length, ((const RsCause *)a)->length);
}

static int longest_link_first(const void *a, const void *b)
{
	return RS_COMPARE(((const RsLink *)b)->length, ((const RsLink *)a)->length);
}

static int largest_share_first(const void *a, const void *b)
{
	return RS_COMPARE(((const RsShare *)b)->amount, ((const RsShare *)a)->amount);
}

static GArray *follow_chain(GArray *links, const RsExplanation *explanation)
{
	GArray *chain = g_array_new(FALSE, FALSE, sizeof(RsLink));
	g_autoptr(GHashTable) longest = g_hash_table_new(NULL, NULL);
	const RsLink *link;

	g_array_sort(links, longest_link_first);
	for (unsigned int i = links->len; i-- > 0;) {
		RsLink *item = &g_array_index(links, RsLink, i);

		g_hash_table_insert(longest, GUINT_TO_POINTER(item->longest.task), item);
	}
	for (RsTaskId task = explanation->victim;
	     (link = g_hash_table_lookup(longest, GUINT_TO_POINTER(task)));
	     task = link->longest.waker) {
		if (chain->len && link->length <= explanation->length / LEAST_LINK_DIVISOR)
			break;
		g_array_append_vals(chain, link, 1);
		g_hash_table_remove(longest, GUINT_TO_POINTER(task));
	}
	return chain;
}

void rs_cause_totals_finish(RsCauseTotals *totals, RsStackSet *stacks, RsExplanation *explanation)
{
	GArray *causes = totals->lists[CAUSES];

	choose_stacks(totals, stacks);
	for (unsigned int i = 0; i < causes->len; i++) {
		RsCause *cause = &g_array_index(causes, RsCause, i);

		cause->is_victim = cause->key.task == explanation->victim;
		cause->is_in_chain = is_in_chain(totals, cause->key.task);
	}
	g_array_sort(causes, longest_cause_first);
	/* A stack may have come for a cause that took no time. */
	while (causes->len && !g_array_index(causes, RsCause, causes->len - 1).length)
		g_array_set_size(causes, causes->len - 1);
	for (size_t list = 0; list < RS_SHARE_LISTS; list++)
		g_array_sort(totals->lists[list], largest_share_first);

	if (explanation->sequence)
		rs_cause_sequence_finish(explanation->sequence);
	if (explanation->path)
		rs_path_finish(explanation->path);
	explanation->causes = causes;
	explanation->chain = follow_chain(totals->lists[LINKS], explanation);
	explanation->cpus = totals->lists[RS_SHARES_OF_CPUS];
	explanation->idle_cpus = totals->lists[RS_SHARES_OF_IDLE_CPUS];
	explanation->requests = totals->lists[RS_SHARES_OF_REQUESTS];
	explanation->handles = totals->lists[RS_SHARES_OF_HANDLES];
	explanation->sites = totals->lists[RS_SHARES_OF_SITES];
	g_array_unref(totals->lists[STACKS]);
	g_array_unref(totals->lists[LINKS]);
	rs_map_clear(&totals->index);
	g_free(totals);
}

void rs_explanation_clear(RsExplanation *explanation)
{
	g_clear_pointer(&explanation->causes, g_array_unref);
	g_clear_pointer(&explanation->proofs, g_array_unref);
	g_clear_pointer(&explanation->chain, g_array_unref);
	g_clear_pointer(&explanation->sequence, rs_cause_sequence_free);
	g_clear_pointer(&explanation->path, rs_path_free);
	g_clear_pointer(&explanation->cpus, g_array_unref);
	g_clear_pointer(&explanation->idle_cpus, g_array_unref);
	g_clear_pointer(&explanation->requests, g_array_unref);
	g_clear_pointer(&explanation->handles, g_array_unref);
	g_clear_pointer(&explanation->sites, g_array_unref);
}
