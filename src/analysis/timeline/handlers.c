// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/timeline/handlers.h"

#include "state/irq_names.h"

#define MOST_OPEN 64 /* on a CPU; softirqs can be preempted */
#define LONGEST_NAME 128

/* A role is one of these for an entry, and SORTS more for its exit. */
enum {
	IRQ,
	VECTOR,
	SOFTIRQ,
	SORTS
};

static const RsProbe probes[] = {
	[IRQ] = { "irq:irq_handler_entry", { "irq", "?name" } },
	[VECTOR] = { "irq_vectors:*_entry", { "vector" } },
	[SOFTIRQ] = { "irq:softirq_entry", { "vec" } },
	[SORTS + IRQ] = { "irq:irq_handler_exit", { "irq" } },
	[SORTS + VECTOR] = { "irq_vectors:*_exit", { "vector" } },
	[SORTS + SOFTIRQ] = { "irq:softirq_exit", { "vec" } },
};

typedef struct {
	int64_t start;
	int32_t number;
	RsTaskId task;
	uint16_t stream;
	uint8_t sort;
	char name[LONGEST_NAME];
} Open;

void rs_handlers_init(RsHandlers *handlers, RsActivityRows *rows)
{
	const RsContext *context = rows->context;
	const RsCapture *capture = context->capture;

	handlers->rows = rows;
	handlers->open = RS_POOL_NEW(context->pool, GArray *, capture->n_cpus);
	handlers->whole_since = RS_POOL_NEW(context->pool, int64_t, capture->streams->len);
	handlers->name = rs_pool_string(context->pool);
	for (unsigned int sort = 0; sort < SORTS; sort++)
		handlers->has_exits[sort == SOFTIRQ] |= rs_reading_has_types(
			context->last_reading, probes[SORTS + sort].events, true);
	for (unsigned int i = 0; i < capture->streams->len; i++)
		handlers->whole_since[i] = RS_BEFORE_ALL_TIME;
	rs_probes_init_roles(RS_POOL_ADD(context->pool, &handlers->probes, rs_probes_clear),
			     capture, probes, G_N_ELEMENTS(probes));
	rs_probes_keep_selected(&handlers->probes, context->reading);
}

static bool touches_gap(const RsHandlers *handlers, const Open *open)
{
	return handlers->whole_since[open->stream] > open->start;
}

/* A read that skips may not have seen an end that lies outside the window. */
static bool suits_windows(const RsActivityRows *rows, const RsActivity *row)
{
	const RsWindow *window = rs_activity_window_from(rows, row->start);

	return !rows->context->selection->has_windows ||
	       (!row->is_partial && window && window->from <= row->start &&
		rs_activity_end(row) < window->to);
}

/* If its end is not known, it has no length. */
static void send(RsHandlers *handlers, uint16_t cpu, unsigned int place, int64_t end,
		 bool is_partial)
{
	static const char *const groups[] = { "irq", "vector", "softirq" };
	const Open *open = &g_array_index(handlers->open[cpu], Open, place);
	g_autofree char *valid =
		g_utf8_validate(open->name, -1, NULL) ? NULL : g_utf8_make_valid(open->name, -1);
	bool has_end = end >= open->start && !touches_gap(handlers, open);
	RsActivity row = { .kind = RS_ACTIVITY_HANDLER,
			   .start = open->start,
			   .duration = has_end ? end - open->start : 0,
			   .is_partial = is_partial || !has_end,
			   .cpu = cpu,
			   .task = open->task,
			   .group = groups[open->sort],
			   .name = valid ? valid : open->name,
			   .has_value = true,
			   .value = open->number };

	if (suits_windows(handlers->rows, &row))
		rs_activity_offer(handlers->rows, &row);
	g_array_remove_index(handlers->open[cpu], place);
}

static void enter(RsHandlers *handlers, const RsHook *hook, const RsEvent *event, int32_t number)
{
	Open open = { event->time, number, event->task, event->stream, (uint8_t)hook->role, "" };
	GString *name = g_string_truncate(handlers->name, 0);

	if (hook->role == IRQ)
		rs_append_irq_name(name, hook, 0, event);
	else if (hook->role == VECTOR)
		rs_append_vector_name(name, hook->type);
	else
		rs_append_softirq_name(name, number);
	g_strlcpy(open.name, name->str, sizeof(open.name));
	if (handlers->open[event->cpu]->len == MOST_OPEN)
		send(handlers, event->cpu, 0, RS_BEFORE_ALL_TIME, true);
	g_array_append_val(handlers->open[event->cpu], open);
}

static void take_record(RsHandlers *handlers, const RsHook *hook, const RsEvent *event)
{
	GArray **all = &handlers->open[event->cpu];
	int32_t number = (int32_t)rs_hook_number(hook, 0, event);
	bool is_exit = hook->role >= SORTS;

	if (!handlers->has_exits[hook->role % SORTS == SOFTIRQ])
		return;
	if (!*all)
		*all = RS_POOL_ARRAY(handlers->rows->context->pool, Open);
	for (unsigned int i = (*all)->len; i-- > 0;) {
		const Open *open = &g_array_index(*all, Open, i);

		if (open->sort != hook->role % SORTS || open->number != number ||
		    open->task != event->task)
			continue;
		handlers->has_missed_exit |= !is_exit && !touches_gap(handlers, open);
		send(handlers, event->cpu, i, is_exit ? event->time : RS_BEFORE_ALL_TIME,
		     event->flags & RS_EVENT_PARTIAL);
		break;
	}
	if (!is_exit)
		enter(handlers, hook, event, number);
}

void rs_handlers_take(RsHandlers *handlers, const RsEvent *event)
{
	const RsHook *hook;

	if (event->kind == RS_EVENT_BUFFER_END)
		rs_probes_end_buffer(&handlers->probes, event);
	else if (event->kind == RS_EVENT_LOSS)
		handlers->whole_since[event->stream] =
			MAX(handlers->whole_since[event->stream], event->loss.until);
	else if (event->cpu != RS_NO_CPU && (hook = rs_probes_find(&handlers->probes, event)))
		take_record(handlers, hook, event);
}

/* One that is still open lasts to the trace's end, unless exits are known to go missing. */
void rs_handlers_finish(RsHandlers *handlers)
{
	const RsContext *context = handlers->rows->context;

	for (unsigned int cpu = 0; cpu < context->capture->n_cpus; cpu++)
		while (handlers->open[cpu] && handlers->open[cpu]->len)
			send(handlers, (uint16_t)cpu, 0,
			     handlers->has_missed_exit ? RS_BEFORE_ALL_TIME :
							 context->last_reading->end,
			     true);
}
