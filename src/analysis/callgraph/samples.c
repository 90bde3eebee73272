// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/callgraph/samples.h"

#define STACKS "stacks" /* kernel_stack and user_stack records count as one event */

/* A kernel_stack record, which a user_stack record may yet complete. */
typedef struct {
	GArray *frames;
	RsSampledEvent *event; /* NULL if none waits */
	RsTaskId task;
} HalfStack;

/* Memory that has not been freed yet. */
typedef struct {
	uint64_t address;
	int32_t pid;
	RsNodeId node;
	int64_t size;
} Allocation;

struct RsSampling {
	const RsContext *context;
	GPtrArray *events;
	RsMap by_type; /* the index of the event, plus one */
	HalfStack *halves; /* for each CPU */
	GHashTable *allocations;
	RsSampledEvent *allocating;
	int64_t without_cpu;
};

static guint hash_allocation(const void *data)
{
	return rs_hash64(((const Allocation *)data)->address);
}

static gboolean same_allocation(const void *a, const void *b)
{
	const Allocation *first = a, *second = b;

	return first->address == second->address && first->pid == second->pid;
}

RsSampling *rs_sampling_new(const RsContext *context)
{
	RsSampling *sampling = RS_POOL_NEW(context->pool, RsSampling, 1);

	sampling->context = context;
	sampling->events = RS_POOL_ADD(context->pool, g_ptr_array_new(), g_ptr_array_unref);
	sampling->halves = RS_POOL_NEW(context->pool, HalfStack, context->capture->n_cpus);
	sampling->allocations =
		RS_POOL_ADD(context->pool,
			    g_hash_table_new_full(hash_allocation, same_allocation, g_free, NULL),
			    g_hash_table_unref);
	rs_pool_init_map(context->pool, &sampling->by_type);
	return sampling;
}

static RsProfileUnit unit_of(const RsSampling *sampling, const RsEventType *type, RsEventKind kind)
{
	if (sampling->context->question->callgraph.weigh_samples)
		return RS_UNIT_SAMPLES;
	if (kind == RS_EVENT_ALLOCATION)
		return RS_UNIT_BYTES;
	if (type->weight == RS_WEIGHT_NS)
		return RS_UNIT_NS;
	return type->weight == RS_WEIGHT_EVENTS ? RS_UNIT_EVENTS : RS_UNIT_SAMPLES;
}

/* Inputs that sampled the same event share a profile. Returns its index. */
static unsigned int add_event(RsSampling *sampling, const RsEventType *type, RsEventKind kind)
{
	RsPool *pool = sampling->context->pool;
	RsProfileUnit unit = unit_of(sampling, type, kind);
	g_autofree char *name = kind == RS_EVENT_TRACEPOINT_SAMPLE ?
					g_strconcat(type->system, ":", type->name, NULL) :
					g_strdup(kind == RS_EVENT_STACK ? STACKS : type->name);
	RsSampledEvent *event;

	for (unsigned int i = 0; i < sampling->events->len; i++) {
		event = sampling->events->pdata[i];
		if (event->kind == kind && event->unit == unit && g_str_equal(event->name, name))
			return i;
	}
	event = RS_POOL_NEW(pool, RsSampledEvent, 1);
	event->name = rs_pool_add(pool, g_steal_pointer(&name), g_free);
	event->kind = kind;
	event->unit = unit;
	rs_profile_init(&event->profile, pool);
	g_ptr_array_add(sampling->events, event);
	return sampling->events->len - 1;
}

static RsSampledEvent *event_of(RsSampling *sampling, const RsSource *source, const RsEvent *record)
{
	uint64_t key = (uint64_t)source->index << 32 | record->type;
	uint32_t number = rs_map_find(&sampling->by_type, key);

	if (G_UNLIKELY(!number)) {
		number =
			1 + add_event(sampling, rs_source_type(source, record->type), record->kind);
		rs_map_add(&sampling->by_type, key, number);
	}
	return sampling->events->pdata[number - 1];
}

/* Only the innermost node gets the weight: finishing the profile adds it to those above. */
static RsNodeId add_stack(const RsSampling *sampling, RsProfile *profile, RsTaskId task,
			  const RsFunctionId *frames, int64_t weight)
{
	RsNodeId node = rs_profile_task_root(profile, task);

	if (*frames)
		node = rs_tree_path(&profile->tree, node, frames);
	else
		node = rs_tree_child(&profile->tree, node,
				     rs_functions_add(&sampling->context->symbols->functions,
						      "[no stack]", NULL, false));
	rs_accumulate(&profile->tree.nodes[node].total, weight);
	return node;
}

static void add_half(const RsSampling *sampling, HalfStack *half)
{
	if (half->event)
		add_stack(sampling, &half->event->profile, half->task,
			  (const RsFunctionId *)(void *)half->frames->data, 1);
	half->event = NULL;
}

static void take_stack(RsSampling *sampling, RsSampledEvent *event, const RsEvent *record,
		       bool is_user, bool selected)
{
	const RsFunctionId *frames = rs_symbols_frames(sampling->context->symbols, record);
	HalfStack *half = &sampling->halves[record->cpu];

	if (!is_user || half->task != record->task)
		add_half(sampling, half);
	if (!half->event) {
		if (!selected)
			return;
		half->frames = half->frames ? g_array_set_size(half->frames, 0) :
					      RS_POOL_ADD(sampling->context->pool,
							  g_array_new(TRUE, FALSE, sizeof(*frames)),
							  g_array_unref);
		half->event = event;
		half->task = record->task;
	}
	g_array_append_vals(half->frames, frames, (guint)rs_count_frames(frames));
	if (is_user)
		add_half(sampling, half);
}

static void take_allocation(RsSampling *sampling, RsSampledEvent *event, const RsEvent *record,
			    int64_t weight, bool selected)
{
	Allocation allocation = { ((const RsSample *)(const void *)record->payload)->address,
				  record->sample.pid, 0, weight };
	bool unfreed_only = sampling->context->question->callgraph.unfreed;

	if (unfreed_only)
		g_hash_table_remove(sampling->allocations, &allocation);
	if (!selected || record->sample.weight <= 0)
		return;
	allocation.node = add_stack(sampling, &event->profile, record->task,
				    rs_symbols_frames(sampling->context->symbols, record),
				    unfreed_only ? 0 : weight);
	sampling->allocating = event;
	if (unfreed_only)
		g_hash_table_add(sampling->allocations, g_memdup2(&allocation, sizeof(allocation)));
}

void rs_sampling_take(RsSampling *sampling, const RsEvent *record)
{
	const RsContext *context = sampling->context;
	const RsSource *source = rs_event_source(context->capture, record);
	RsSampledEvent *event = event_of(sampling, source, record);
	bool selected = rs_selection_has(context->selection, record, record->time);
	int64_t weight = event->unit == RS_UNIT_SAMPLES ? 1 : record->sample.weight;

	event->records++;
	event->turns += event->source && event->source != source;
	event->source = source;
	sampling->without_cpu += record->cpu == RS_NO_CPU;
	if (record->kind == RS_EVENT_STACK)
		take_stack(sampling, event, record,
			   rs_source_type(source, record->type)->is_user_stack, selected);
	else if (record->kind == RS_EVENT_ALLOCATION)
		take_allocation(sampling, event, record, weight, selected);
	else if (selected)
		add_stack(sampling, &event->profile, record->task,
			  rs_symbols_frames(context->symbols, record), weight);
}

void rs_sampling_finish(RsSampling *sampling)
{
	GHashTableIter unfreed;
	void *item;

	for (unsigned int cpu = 0; cpu < sampling->context->capture->n_cpus; cpu++)
		add_half(sampling, &sampling->halves[cpu]);
	for (unsigned int i = 0; i < sampling->events->len; i++) {
		const RsSampledEvent *event = sampling->events->pdata[i];

		if (event->turns >= sampling->context->capture->sources->len)
			rs_health_add(sampling->context->health, RS_HEALTH_DUPLICATE, RS_ANY_CPU,
				      RS_NO_COUNT,
				      "several inputs have samples of %s at the same time; all are "
				      "added up, so any that they share count twice",
				      event->name);
	}
	if (sampling->context->selection->cpus && sampling->without_cpu)
		rs_health_add(sampling->context->health, RS_HEALTH_FILTER, RS_ANY_CPU,
			      sampling->without_cpu,
			      "--cpu leaves out the samples that have no CPU; perf record "
			      "--sample-cpu records it");
	g_hash_table_iter_init(&unfreed, sampling->allocations);
	while (g_hash_table_iter_next(&unfreed, &item, NULL)) {
		const Allocation *allocation = item;

		rs_accumulate(&sampling->allocating->profile.tree.nodes[allocation->node].total,
			      allocation->size);
	}
}

/* "cycles" names "cycles:u", and "sched_switch" names "sched:sched_switch". */
static int match(const char *pattern, const RsSampledEvent *event)
{
	const char *colon = strchr(event->name, ':');
	g_autofree char *before = g_strndup(event->name, strcspn(event->name, ":"));

	if (rs_name_matches(pattern, event->name))
		return 2;
	return colon &&
	       rs_name_matches(pattern, event->kind == RS_EVENT_SAMPLE ? before : colon + 1);
}

RsSampledEvent *rs_sampling_choose(const RsSampling *sampling, RsKindSet kinds)
{
	const char *pattern = sampling->context->question->callgraph.event;
	RsSampledEvent *best = NULL;
	int best_rank = 0;

	for (unsigned int i = 0; i < sampling->events->len; i++) {
		RsSampledEvent *event = sampling->events->pdata[i];
		/* A counter or a timer says more about where time went than a tracepoint does. */
		int rank = pattern ? match(pattern, event) : 1 + (event->kind == RS_EVENT_SAMPLE);

		if ((kinds & RS_KIND(event->kind)) &&
		    (rank > best_rank ||
		     (best && rank == best_rank && event->records > best->records))) {
			best = event;
			best_rank = rank;
		}
	}
	return best;
}

char *rs_sampling_list(const RsSampling *sampling, RsKindSet kinds, const RsSampledEvent *except)
{
	GString *list = g_string_new(NULL);

	for (unsigned int i = 0; i < sampling->events->len; i++) {
		const RsSampledEvent *event = sampling->events->pdata[i];

		if ((kinds & RS_KIND(event->kind)) && event != except)
			g_string_append_printf(list, "%s%s", list->len ? ", " : "", event->name);
	}
	return g_string_free(list, FALSE);
}
