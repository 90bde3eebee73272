// SPDX-License-Identifier: GPL-2.0-or-later
/* The functions of <ringside/plugin.h> that only plugins use. */
#include "analysis/pass.h"
#include "tracepoint/match.h"

static void bind(RsProbes *bound, const RsCapture *capture, const RsProbe *probes)
{
	rs_probes_init(bound, capture);
	for (int i = 0; probes[i].events; i++)
		rs_probes_add(bound, &probes[i], i, NULL);
}

void rs_subscribe(RsSubscription *subscription, const RsProbe *probes)
{
	RsProbes bound;

	bind(&bound, subscription->capture, probes);
	rs_probes_subscribe(&bound, subscription);
	rs_probes_clear(&bound);
}

bool rs_reading_needs(const RsReading *reading, const char *events, GError **error)
{
	g_auto(GStrv) names = g_strsplit(events, " ", 0);
	g_autofree char *options = g_strjoinv("' -e '", names);
	g_autofree char *record = g_strdup_printf("trace-cmd record -i -e '%s' COMMAND", options);
	RsNeed need = { .command = "a plugin's table",
			.events = events,
			.record = record,
			.types = { events } };

	return rs_need_is_met(&need, reading, error);
}

RsProbes *rs_probes_new(const RsContext *context, const RsProbe *probes)
{
	RsProbes *bound = g_new(RsProbes, 1);

	bind(bound, context->capture, probes);
	rs_probes_keep_selected(bound, context->reading);
	return bound;
}

void rs_probes_free(RsProbes *probes)
{
	if (probes)
		rs_probes_clear(probes);
	g_free(probes);
}

size_t rs_batch_size(const RsBatch *batch)
{
	return batch->count;
}

const RsEvent *rs_batch_event(const RsBatch *batch, size_t index)
{
	return batch->events[index];
}

const RsHook *rs_probes_match(RsProbes *probes, const RsEvent *event)
{
	if (event->kind == RS_EVENT_BUFFER_END)
		rs_probes_end_buffer(probes, event);
	return rs_probes_find(probes, event);
}

size_t rs_hook_probe(const RsHook *hook)
{
	return (size_t)hook->role;
}

const char *rs_hook_event_name(const RsHook *hook)
{
	return hook->type->name;
}

int64_t rs_hook_integer(const RsHook *hook, size_t field, const RsEvent *event)
{
	return rs_hook_number(hook, field, event);
}

int64_t rs_event_time(const RsEvent *event)
{
	return event->time;
}

unsigned int rs_event_cpu(const RsEvent *event)
{
	return event->cpu;
}

bool rs_event_is_gap(const RsEvent *event)
{
	return RS_KIND(event->kind) & RS_KINDS_BREAK;
}

int64_t rs_event_gap_end(const RsEvent *event)
{
	return event->kind == RS_EVENT_LOSS ? MAX(event->loss.until, event->time) : event->time;
}

unsigned int rs_context_cpus(const RsContext *context)
{
	return context->capture->n_cpus;
}

bool rs_context_counts_time(const RsContext *context)
{
	return context->reading->clock_is_time;
}

int64_t rs_context_start(const RsContext *context)
{
	return context->reading->start;
}

int64_t rs_context_end(const RsContext *context)
{
	return context->reading->end;
}

bool rs_context_selects(const RsContext *context, const RsEvent *event)
{
	return rs_selection_has(context->selection, event, event->time);
}

bool rs_context_selects_cpu(const RsContext *context, unsigned int cpu)
{
	return cpu < context->capture->n_cpus && rs_selection_has_cpu(context->selection, cpu);
}

int64_t rs_context_selected_time(const RsContext *context, int64_t from, int64_t to)
{
	return from < to ? rs_selection_overlap(context->selection, from, to) : 0;
}
