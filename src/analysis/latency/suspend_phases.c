// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The phases of the kind `suspend`. One event, suspend_resume, both begins and ends them. They pair
 * by name alone: timekeeping_freeze ends in another task, and with another number.
 */
#include <inttypes.h>

#include "analysis/latency/case_followers.h"
#include "tracepoint/print/printk.h"

#define MOST_OPEN 32 /* the kernel nests them three deep */

typedef struct {
	char *name;
	RsCase found;
	uint16_t stream;
	uint64_t number; /* of its record, among those of all phases */
} Phase;

typedef struct {
	const RsCaseSink *sink;
	GPtrArray *strings; /* an RsPrintk for each source */
	RsProbes probes;
	RsOpenEnds ends;
	Phase open[MOST_OPEN]; /* in the order of their starts */
	unsigned int n_open;
	uint64_t records;
} Phases;

RS_SNAPSHOT_KNOWS(sizeof(Phases) - sizeof(RsProbes) - sizeof(RsOpenEnds), 2336);

static void visit_phase(const Phases *phases, Phase *phase, RsSnapshot *snapshot)
{
	const RsContext *context = phases->sink->context;
	const char *name = rs_snapshot_text(snapshot, phase->name);

	RS_SNAPSHOT_STRUCT(snapshot, phase, RS_EXCEPT(phase->name));
	if (rs_snapshot_restores(snapshot))
		phase->name = g_strdup(name);
	rs_snapshot_expect(snapshot, name && phase->stream < context->capture->streams->len &&
					     phase->found.task < context->tasks->count &&
					     phase->found.key <= phases->sink->keys->count &&
					     (phase->found.cpu < context->capture->n_cpus ||
					      phase->found.cpu == RS_NO_CPU));
}

static void visit_phases(void *data, RsSnapshot *snapshot)
{
	Phases *phases = data;
	unsigned int count = phases->n_open;

	while (rs_snapshot_restores(snapshot) && phases->n_open)
		g_clear_pointer(&phases->open[--phases->n_open].name, g_free);
	RS_SNAPSHOT_VALUE(snapshot, phases->records);
	RS_SNAPSHOT_VALUE(snapshot, count);
	rs_probes_visit(&phases->probes, snapshot);
	rs_open_ends_visit(&phases->ends, snapshot);
	if (!rs_snapshot_expect(snapshot, count <= MOST_OPEN))
		return;
	for (phases->n_open = 0; phases->n_open < count; phases->n_open++)
		visit_phase(phases, &phases->open[phases->n_open], snapshot);
}

static void *begin(const RsCaseSink *sink)
{
	const RsContext *context = sink->context;
	Phases *phases = g_new0(Phases, 1);

	phases->sink = sink;
	phases->strings = rs_pool_pointers(context->pool, NULL);
	for (unsigned int i = 0; i < context->capture->sources->len; i++)
		g_ptr_array_add(
			phases->strings,
			rs_printk_new(context->pool, rs_capture_source(context->capture, i), NULL));
	rs_probes_init(&phases->probes, context->capture);
	rs_probes_add(&phases->probes, &(RsProbe){ "power:suspend_resume", { "action" } }, 0, NULL);
	rs_probes_keep_selected(&phases->probes, context->reading);
	rs_open_ends_init(&phases->ends, context->reading);
	rs_carry_add(context->carry, "suspend phases", rs_key_set_variant(sink->keys, 0),
		     visit_phases, phases);
	return phases;
}

static void destroy(void *data)
{
	Phases *phases = data;

	for (unsigned int i = 0; i < phases->n_open; i++)
		g_free(phases->open[i].name);
	rs_probes_clear(&phases->probes);
	rs_open_ends_clear(&phases->ends);
	g_free(phases);
}

static void close_phase(Phases *phases, unsigned int index, RsEnd end)
{
	Phase *phase = &phases->open[index];

	if (end.time < phase->found.start)
		end = (RsEnd){ phase->found.start, RS_END_IS_HIDDEN };
	rs_case_set_end(&phase->found, end);
	rs_case_sink_add(phases->sink, phase->found);
	g_free(phase->name);
	memmove(phase, phase + 1, (--phases->n_open - index) * sizeof(*phase));
}

/* The cuts that the tracker makes round the sleep itself are no gaps here. */
static bool touches_gap(const Phases *phases, const Phase *phase)
{
	const RsStream *stream = rs_capture_stream(phases->sink->context->capture, phase->stream);
	const RsOpenBuffer *buffer = &phases->ends.buffers[stream->buffer->index];

	return buffer->has_ended || buffer->gaps.end > phase->found.start;
}

static char *name_phase(const Phases *phases, const RsHook *hook, const RsEvent *event)
{
	size_t length;
	const char *name = rs_hook_text(hook, 0, event, &length);

	if (hook->is_text[0])
		return g_strndup(name, length);
	name = rs_printk_string(phases->strings->pdata[hook->source->index], event->suspend.action);
	return name ? g_strdup(name) : g_strdup_printf("0x%" PRIx64, event->suspend.action);
}

static void take_phase(Phases *phases, const RsHook *hook, const RsEvent *event)
{
	g_autofree char *name = name_phase(phases, hook, event);
	unsigned int index = 0;

	phases->records++;
	while (index < phases->n_open && !g_str_equal(phases->open[index].name, name))
		index++;
	if (index < phases->n_open) {
		bool is_whole =
			!event->suspend.begins && !touches_gap(phases, &phases->open[index]);

		phases->open[index].found.finisher = is_whole ? event->task : 0;
		close_phase(phases, index,
			    (RsEnd){ event->time, is_whole ? RS_END_IS_KNOWN : RS_END_IS_HIDDEN });
	}
	if (!event->suspend.begins)
		return;
	if (phases->n_open == MOST_OPEN)
		close_phase(phases, 0, RS_END_UNBOUNDED);
	phases->open[phases->n_open] =
		(Phase){ .found = { .start = event->time,
				    .task = event->task,
				    .key = rs_key_set_add(phases->sink->keys, name),
				    .cpu = event->cpu,
				    .prio = RS_NO_PRIO,
				    .is_phase = true },
			 .stream = event->stream,
			 .number = phases->records };
	phases->open[phases->n_open++].name = g_steal_pointer(&name);
}

static void take(void *data, const RsEvent *event)
{
	Phases *phases = data;
	const RsHook *hook = rs_probes_find(&phases->probes, event);

	if (event->kind == RS_EVENT_BUFFER_END)
		rs_probes_end_buffer(&phases->probes, event);
	if (RS_KIND(event->kind) & RS_KINDS_BREAK)
		rs_open_ends_take(&phases->ends, event);
	else if (hook)
		take_phase(phases, hook, event);
}

/*
 * A phase that fails may write no end, as suspend_enter does when a task will not freeze. So only
 * the last one to begin is known to go on, and only if no other has ended since.
 */
static void finish(void *data)
{
	Phases *phases = data;

	rs_open_ends_finish(&phases->ends, phases->sink->context->health);
	while (phases->n_open) {
		const Phase *phase = phases->open;

		close_phase(phases, 0,
			    rs_open_ends_find(&phases->ends, phase->found.start, phase->stream,
					      phase->number == phases->records ? RS_BY_ANY_TASK :
										 RS_OUT_OF_SIGHT,
					      (RsDeath){ 0 }));
	}
}

const RsCaseFollower rs_suspend_phase_follower = {
	.kinds = RS_KIND(RS_EVENT_SUSPEND) | RS_KINDS_BREAK,
	.begin = begin,
	.take = take,
	.finish = finish,
	.destroy = destroy,
};
