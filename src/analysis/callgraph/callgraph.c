// SPDX-License-Identifier: GPL-2.0-or-later
/* The pass behind `callgraph`: it builds a profile from each kind of record, and shows one. */
#include "analysis/callgraph/funcgraph.h"
#include "analysis/callgraph/off_cpu.h"
#include "analysis/callgraph/samples.h"
#include "analysis/callgraph/tables.h"

#define HITS RS_KIND(RS_EVENT_CALL_HIT)

typedef struct {
	const RsContext *context;
	RsKindSet kinds;
	RsProfile calls, hits;
	RsCallStacks stacks;
	RsSampling *sampling;
	RsOffCpu *off_cpu; /* NULL unless that is the source */
	RsProfileView view;
	bool has_begun; /* it has seen a stack, a call or a map */
} Callgraph;

static const RsNeed *need(const RsQuestion *question)
{
	static const RsNeed *const needs[] = {
		[RS_STACKS_FIRST_PRESENT] = &rs_need_callgraph,
		[RS_STACKS_FROM_CALLS] = &rs_need_calls,
		[RS_STACKS_FROM_SAMPLES] = &rs_need_samples,
		[RS_STACKS_FROM_RECORDS] = &rs_need_stacks,
		[RS_STACKS_FROM_ALLOCATIONS] = &rs_need_allocations,
		[RS_STACKS_OFF_CPU] = &rs_need_off_cpu,
		[RS_STACKS_OF_TIME] = &rs_need_hot_functions,
	};

	return needs[question->callgraph.source];
}

static RsKindSet stack_kinds(const RsQuestion *question)
{
	return question->callgraph.source == RS_STACKS_OFF_CPU ? RS_KINDS_FOR_OFF_CPU :
								 need(question)->groups[0];
}

static bool subscribe(const RsQuestion *question, RsSubscription *subscription,
		      G_GNUC_UNUSED GError **error)
{
	subscription->kinds |= stack_kinds(question) | RS_KIND(RS_EVENT_MAP);
	if (stack_kinds(question) & RS_KINDS_CALL)
		rs_call_stacks_subscribe(subscription);
	/* Most traces of the scheduler have no stacks, and need not be read for a report's. */
	if (question->callgraph.source == RS_STACKS_OF_TIME)
		subscription->needs = rs_needs_marked;
	return true;
}

static bool can_answer(const RsQuestion *question, const RsReading *reading, GError **error)
{
	return rs_need_is_met(need(question), reading, error);
}

static void *begin(const RsContext *context)
{
	Callgraph *graph = RS_POOL_NEW(context->pool, Callgraph, 1);

	graph->context = context;
	graph->kinds = stack_kinds(context->question);
	if (context->question->callgraph.source == RS_STACKS_OFF_CPU)
		graph->off_cpu = rs_off_cpu_new(context);
	if (context->question->callgraph.source == RS_STACKS_OF_TIME)
		rs_carry_add(context->carry, "time with stacks", 0, rs_visit_nothing, NULL);
	graph->sampling = rs_sampling_new(context);
	rs_profile_init(&graph->calls, context->pool);
	rs_profile_init(&graph->hits, context->pool);
	rs_call_stacks_init(&graph->stacks, context, &graph->calls);
	return graph;
}

/* The plain function tracer knows one caller for each call, so its tree has two levels. */
static void take_hit(Callgraph *graph, const RsEvent *event)
{
	const RsSource *source = rs_event_source(graph->context->capture, event);
	const RsField *repeats = &rs_source_type(source, event->type)->repeats;
	RsSymbols *symbols = graph->context->symbols;
	RsCallTree *tree = &graph->hits.tree;
	RsNodeId node = rs_profile_task_root(&graph->hits, event->task);

	/* Text may leave the caller out. */
	if (event->hit.return_address)
		node = rs_tree_child(tree, node,
				     rs_symbols_in_kernel(symbols, source->index,
							  event->hit.return_address, true));
	node = rs_tree_child(
		tree, node,
		rs_symbols_in_kernel(symbols, source->index, event->hit.address, false));
	tree->nodes[node].calls +=
		rs_field_exists(repeats) ? (uint32_t)rs_field_unsigned(repeats, event->payload) : 1;
}

static void consume(void *state, const RsBatch *batch)
{
	Callgraph *graph = state;
	RsKindSet present = batch->kinds & graph->kinds;

	if (graph->off_cpu) {
		rs_off_cpu_consume(graph->off_cpu, batch);
		return;
	}
	graph->has_begun |= present || (batch->kinds & RS_KIND(RS_EVENT_MAP));
	if (graph->has_begun && graph->context->question->callgraph.source == RS_STACKS_OF_TIME)
		rs_mark_stretch(graph->context);
	/* Until the first call, the scheduler's intervals have nothing to add to. */
	if ((present & RS_KINDS_CALL) || graph->stacks.capacity)
		rs_call_stacks_consume(&graph->stacks, batch);
	present &= ~RS_KINDS_CALL;
	for (size_t i = 0; present && i < batch->count; i++) {
		const RsEvent *event = batch->events[i];

		if (!(RS_KIND(event->kind) & present))
			continue;
		if (event->kind != RS_EVENT_CALL_HIT)
			rs_sampling_take(graph->sampling, event);
		else if (rs_selection_has(graph->context->selection, event, event->time))
			take_hit(graph, event);
	}
}

static RsProfile *finish_calls(Callgraph *graph, RsKindSet present)
{
	const RsContext *context = graph->context;
	RsProfile *profile = present & RS_KINDS_CALL ? &graph->calls : &graph->hits;

	rs_call_stacks_finish(&graph->stacks);
	if (graph->stacks.undivided)
		rs_health_add(context->health, RS_HEALTH_NOT_RECORDED, RS_ANY_CPU,
			      graph->stacks.undivided,
			      "sleeps have no wake event, so in calls the wait for a CPU after "
			      "them counts as sleep");
	profile->has_calls = true;
	profile->knows_states =
		rs_reading_kinds(context->reading, false) & RS_KIND(RS_EVENT_SWITCH);
	profile->unit = profile == &graph->calls && context->reading->clock_is_time ? RS_UNIT_NS :
										      RS_UNIT_CALLS;
	return profile;
}

static RsProfile *finish_samples(Callgraph *graph, RsKindSet present)
{
	const RsContext *context = graph->context;
	const char *pattern = context->question->callgraph.event;
	RsKindSet kinds = present & RS_KINDS_SAMPLE	    ? RS_KINDS_SAMPLE :
			  present & RS_KIND(RS_EVENT_STACK) ? RS_KIND(RS_EVENT_STACK) :
							      present;
	RsSampledEvent *event = rs_sampling_choose(graph->sampling, kinds);
	g_autofree char *others = rs_sampling_list(graph->sampling, kinds, event);

	rs_sampling_finish(graph->sampling);
	if (!event) {
		rs_health_add(context->health, RS_HEALTH_FILTER, RS_ANY_CPU, RS_NO_COUNT,
			      "no sampled event matches '%s'; there is: %s",
			      pattern ? pattern : "*", others);
		return &graph->hits;
	}
	if (*others && !pattern)
		rs_health_add(context->health, RS_HEALTH_FILTER, RS_ANY_CPU, RS_NO_COUNT,
			      "the functions are those of %s; callgraph --event shows %s",
			      event->name, others);
	graph->view.event = kinds == RS_KINDS_SAMPLE ? event->name : NULL;
	event->profile.unit = event->unit;
	return &event->profile;
}

static void focus_on(Callgraph *graph, RsProfile *profile, const char *pattern)
{
	const RsContext *context = graph->context;
	uint32_t end = rs_symbols_end(context->symbols);
	bool *focus = RS_POOL_NEW(context->pool, bool, end);

	graph->view.focus = focus;
	for (RsFunctionId id = 1; id < end; id++) {
		const RsFunction *function = rs_symbols_get(context->symbols, id);

		focus[id] = !function->is_label && rs_name_matches(pattern, function->name);
	}
	graph->view.root = rs_profile_focused(profile, focus, context->question->callgraph.callers,
					      context->symbols);
	if (!profile->tree.nodes[graph->view.root].first_child)
		rs_health_add(context->health, RS_HEALTH_FILTER, RS_ANY_CPU, RS_NO_COUNT,
			      "no function matches '%s'", pattern);
}

static void finish(void *state)
{
	Callgraph *graph = state;
	const RsContext *context = graph->context;
	const RsQuestion *question = context->question;
	RsKindSet present = rs_reading_kinds(context->reading, true) & graph->kinds;
	RsProfile *profile = graph->off_cpu		      ? rs_off_cpu_finish(graph->off_cpu) :
			     present & (RS_KINDS_CALL | HITS) ? finish_calls(graph, present) :
								finish_samples(graph, present);

	rs_profile_finish(profile, context->tasks, context->symbols);
	if (question->callgraph.by_module)
		rs_profile_group_by_module(profile, context->symbols);
	graph->view.options = &question->callgraph;
	graph->view.symbols = context->symbols;
	graph->view.profile = profile;
	graph->view.root = question->callgraph.inverted ?
				   rs_profile_inverted(profile, context->symbols) :
				   profile->root;
	if (question->callgraph.callers || question->callgraph.callees)
		focus_on(graph, profile,
			 question->callgraph.callers ? question->callgraph.callers :
						       question->callgraph.callees);
	if (question->callgraph.min_ns && profile->unit != RS_UNIT_NS)
		rs_health_add(
			context->health, RS_HEALTH_FILTER, RS_ANY_CPU, RS_NO_COUNT,
			"--min is ignored: these weights are not times, so give a percentage");
}

static void emit(void *state, const RsTable *table, RsSink *sink)
{
	rs_profile_emit(&((Callgraph *)state)->view, table, sink);
}

const RsPassClass rs_callgraph_pass = {
	.tables = (const RsTable *const[]){ &rs_functions_table, &rs_tree_table, &rs_edges_table,
					    NULL },
	.subscribe = subscribe,
	.can_answer = can_answer,
	.begin = begin,
	.consume = consume,
	.finish = finish,
	.emit = emit,
};
