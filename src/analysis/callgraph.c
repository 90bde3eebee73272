// SPDX-License-Identifier: GPL-2.0-or-later
/* The pass behind `callgraph`: it builds a profile from each kind of record, and shows one. */
#include "analysis/call_stacks.h"
#include "analysis/profile_tables.h"

typedef struct {
	const RsContext *context;
	RsKindSet kinds;
	RsProfile calls, hits, samples;
	RsCallStacks stacks;
	RsFunctionId kernel_label;
	RsProfileView view;
	bool *focus;
} Callgraph;

static const RsNeed *need(const RsQuestion *question)
{
	if (question->source == RS_STACKS_FIRST_PRESENT)
		return &rs_need_callgraph;
	return question->source == RS_STACKS_FROM_CALLS ? &rs_need_calls : &rs_need_stacks;
}

static RsKindSet subscribe(const RsQuestion *question, G_GNUC_UNUSED bool filtered)
{
	return need(question)->groups[0];
}

static void *begin(const RsContext *context)
{
	Callgraph *graph = g_new0(Callgraph, 1);

	graph->context = context;
	graph->kinds = subscribe(context->question, false);
	graph->kernel_label = rs_symbols_label(context->symbols, "[kernel]");
	rs_profile_init(&graph->calls);
	rs_profile_init(&graph->hits);
	rs_profile_init(&graph->samples);
	rs_call_stacks_init(&graph->stacks, context, &graph->calls);
	return graph;
}

static void destroy(void *state)
{
	Callgraph *graph = state;

	rs_call_stacks_clear(&graph->stacks);
	rs_profile_clear(&graph->calls);
	rs_profile_clear(&graph->hits);
	rs_profile_clear(&graph->samples);
	g_free(graph->focus);
	g_free(graph);
}

/* The plain function tracer knows one caller for each call, so its tree has two levels. */
static void take_hit(Callgraph *graph, const RsEvent *event)
{
	const RsSource *source = rs_event_source(graph->context->capture, event);
	const RsField *repeats = &rs_source_type(source, event->type)->repeats;
	RsSymbols *symbols = graph->context->symbols;
	RsCallTree *tree = &graph->hits.tree;
	RsNodeId node = rs_profile_task_root(&graph->hits, event->task);

	node = rs_tree_child(tree, node,
			     rs_symbols_caller(symbols, source->index, event->hit.return_address));
	node = rs_tree_child(tree, node, rs_symbols_at(symbols, source->index, event->hit.address));
	tree->nodes[node].calls +=
		rs_field_exists(repeats) ? (uint32_t)rs_field_unsigned(repeats, event->payload) : 1;
}

static void take_sample(Callgraph *graph, const RsEvent *event)
{
	const RsSource *source = rs_event_source(graph->context->capture, event);
	const RsField *stack = &rs_source_type(source, event->type)->stack;
	RsCallTree *tree = &graph->samples.tree;
	RsNodeId node = rs_tree_child(tree, rs_profile_task_root(&graph->samples, event->task),
				      graph->kernel_label);

	/* Every frame of a stack record is a return address, the innermost too. */
	for (size_t frame = event->sample.n_frames;; frame--) {
		uint64_t address;

		rs_accumulate(&tree->nodes[node].total, (int64_t)event->sample.weight);
		if (!frame)
			break;
		address = rs_field_unsigned(stack, event->payload + (frame - 1) * stack->size);
		node = rs_tree_child(
			tree, node,
			rs_symbols_caller(graph->context->symbols, source->index, address));
	}
}

static void consume(void *state, const RsBatch *batch)
{
	Callgraph *graph = state;
	RsKindSet present = 0;

	for (size_t i = 0; i < batch->count; i++)
		present |= RS_KIND(batch->events[i]->kind);
	present &= graph->kinds;
	if (present & RS_KINDS_CALL)
		rs_call_stacks_consume(&graph->stacks, batch);

	for (size_t i = 0; (present & ~RS_KINDS_CALL) && i < batch->count; i++) {
		const RsEvent *event = batch->events[i];

		if (!(RS_KIND(event->kind) & present & ~RS_KINDS_CALL) ||
		    !rs_selection_has(graph->context->selection, event, event->time))
			continue;
		if (event->kind == RS_EVENT_CALL_HIT)
			take_hit(graph, event);
		else
			take_sample(graph, event);
	}
}

static RsProfile *finish_first_present(Callgraph *graph)
{
	const RsContext *context = graph->context;
	RsKindSet present = rs_reading_kinds(context->reading, true) & graph->kinds;
	RsProfile *profile = &graph->samples;
	RsProfileUnit unit = RS_UNIT_SAMPLES;

	if (present & RS_KINDS_CALL) {
		rs_call_stacks_finish(&graph->stacks);
		profile = &graph->calls;
		unit = context->reading->clock_is_time ? RS_UNIT_NS : RS_UNIT_CALLS;
	} else if (present & RS_KIND(RS_EVENT_CALL_HIT)) {
		profile = &graph->hits;
		unit = RS_UNIT_CALLS;
	}
	if ((present & RS_KINDS_CALL) == RS_KIND(RS_EVENT_CALL_EXIT))
		rs_health_add(context->health, RS_HEALTH_NOT_RECORDED, RS_ANY_CPU, RS_NO_COUNT,
			      "there are function exits but no entries, as with tracing_thresh, so "
			      "every call is partial, and only the tree has times");
	rs_profile_finish(profile, unit, context->tasks, context->symbols);
	return profile;
}

static void focus_on(Callgraph *graph, RsProfile *profile, const char *pattern)
{
	const RsContext *context = graph->context;
	uint32_t end = rs_symbols_end(context->symbols);

	graph->view.focus = graph->focus = g_new0(bool, end);
	for (RsFunctionId id = 1; id < end; id++) {
		const RsFunction *function = rs_symbols_get(context->symbols, id);

		graph->focus[id] = !function->is_label && rs_name_matches(pattern, function->name);
	}
	graph->view.root = (context->question->callers ? rs_profile_callers : rs_profile_callees)(
		profile, graph->focus, context->symbols);
	if (!profile->tree.nodes[graph->view.root].first_child)
		rs_health_add(context->health, RS_HEALTH_FILTER, RS_ANY_CPU, RS_NO_COUNT,
			      "no function matches '%s'", pattern);
}

static void finish(void *state)
{
	Callgraph *graph = state;
	const RsQuestion *question = graph->context->question;
	RsProfile *profile = finish_first_present(graph);

	graph->view =
		(RsProfileView){ question, graph->context->symbols, profile, profile->root, NULL };
	if (question->callers || question->callees)
		focus_on(graph, profile, question->callers ? question->callers : question->callees);
	if (question->min_ns && profile->unit != RS_UNIT_NS)
		rs_health_add(
			graph->context->health, RS_HEALTH_FILTER, RS_ANY_CPU, RS_NO_COUNT,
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
	.need = need,
	.begin = begin,
	.consume = consume,
	.finish = finish,
	.emit = emit,
	.destroy = destroy,
};
