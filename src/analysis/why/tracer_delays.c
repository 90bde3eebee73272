// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/why/tracer_delays.h"

#include "base/spill.h"

enum {
	CONTEXT,
	LATENCY
};

enum {
	IN_IRQ,
	IN_THREAD
};

static const RsProbe timerlat_probe = { "ftrace:timerlat", { "context", "timer_latency" } };

typedef enum {
	NOT_SEEN,
	DELAY,
	IRQ_LATENCY, /* the first part of a thread's */
	USER_LATENCY, /* a thread's, and its return to user space */
	TOTAL, /* of a period of osnoise, in which it has no place */
} Measure;

typedef struct {
	RsTaskId thread;
	RsCase irq; /* its timer's latency, if the thread has not run since; else it has no task */
} Cpu;

struct RsTracerDelays {
	const RsContext *context;
	const RsLatencyKinds *kinds;
	RsSwitchTime *switch_time;
	RsCaseFunc *take;
	void *data;
	RsProbes probes;
	Cpu *cpus;
	RsMap measures; /* by kind and key */
	bool are_named; /* by the user, so they count beside the scheduler's delays too */
	bool has_switched;
	RsSpill held; /* RsCase items, until it is known that there are no switches */
};

void rs_tracer_delays_subscribe(RsSubscription *subscription)
{
	rs_subscribe_to_probes(subscription, &timerlat_probe, 1);
}

RS_SNAPSHOT_KNOWS(sizeof(Cpu), 56);

/* The measures and the held delays come only from selected cases, which no read skips. */
static void visit_delays(void *data, RsSnapshot *snapshot)
{
	RsTracerDelays *delays = data;
	const RsContext *context = delays->context;

	rs_snapshot_flag(snapshot, &delays->has_switched);
	rs_probes_visit(&delays->probes, snapshot);
	RS_SNAPSHOT_ITEMS(snapshot, delays->cpus, context->capture->n_cpus);
	for (unsigned int i = 0; i < context->capture->n_cpus; i++) {
		const Cpu *cpu = &delays->cpus[i];

		rs_snapshot_expect(snapshot,
				   MAX(cpu->thread, cpu->irq.task) < context->tasks->count &&
					   cpu->irq.cpu <= i && !cpu->irq.finisher &&
					   !cpu->irq.overrun);
	}
}

RsTracerDelays *rs_tracer_delays_new(const RsContext *context, const RsLatencyKinds *kinds,
				     RsSwitchTime *switch_time, RsCaseFunc *take, void *data)
{
	RsTracerDelays *delays = g_new(RsTracerDelays, 1);

	*delays = (RsTracerDelays){ context,
				    kinds,
				    switch_time,
				    take,
				    data,
				    .cpus = g_new0(Cpu, context->capture->n_cpus),
				    .are_named = context->question->latency.kinds != NULL };
	rs_probes_init_roles(&delays->probes, context->capture, &timerlat_probe, 1);
	rs_map_init(&delays->measures);
	rs_spill_init(&delays->held, sizeof(RsCase));
	rs_carry_add(context->carry, "tracer delays", 0, visit_delays, delays);
	return delays;
}

void rs_tracer_delays_free(RsTracerDelays *delays)
{
	rs_probes_clear(&delays->probes);
	rs_map_clear(&delays->measures);
	rs_spill_clear(&delays->held);
	g_free(delays->cpus);
	g_free(delays);
}

static void take_timerlat(RsTracerDelays *delays, const RsHook *hook, const RsEvent *event)
{
	int64_t context = rs_hook_number(hook, CONTEXT, event);
	Cpu *cpu = &delays->cpus[event->cpu];

	cpu->irq = (RsCase){ .start = rs_hook_start(hook, LATENCY, 1, event),
			     .end = event->time,
			     .task = context == IN_IRQ ? event->task : 0,
			     .cpu = event->cpu,
			     .prio = RS_NO_PRIO,
			     .status = RS_CASE_UNFINISHED };
	if (context != IN_THREAD)
		return;
	cpu->thread = cpu->thread ? cpu->thread : event->task;
	rs_switch_time_add(delays->switch_time, (uint64_t)rs_hook_number(hook, LATENCY, event),
			   true);
}

void rs_tracer_delays_consume(RsTracerDelays *delays, const RsBatch *batch)
{
	RsEventList scratch;
	const RsEventList *records = rs_batch_list(batch, delays->probes.kinds, &scratch);

	delays->has_switched |= (batch->kinds & RS_KIND(RS_EVENT_SPAN)) != 0;
	for (size_t i = 0; i < records->count; i++) {
		const RsHook *hook = rs_probes_find(&delays->probes, records->events[i]);

		if (hook && records->events[i]->cpu != RS_NO_CPU)
			take_timerlat(delays, hook, records->events[i]);
	}
}

static uint64_t id_of(const RsCase *found)
{
	return (uint64_t)found->kind << 32 | found->key;
}

static Measure learn_measure(RsTracerDelays *delays, const RsCaseFinder *finder,
			     const RsCase *found)
{
	g_autoptr(GString) key = g_string_new(NULL);
	Measure measure = DELAY;

	rs_case_finder_append_key(finder, key, found->kind, found->key);
	if (g_str_has_prefix(key->str, "irq:"))
		measure = IRQ_LATENCY;
	else if (g_str_has_prefix(key->str, "user:"))
		measure = USER_LATENCY;
	else if (g_str_has_prefix(key->str, "period:") || g_str_has_prefix(key->str, "longest:"))
		measure = TOTAL;
	rs_map_add(&delays->measures, id_of(found), measure);
	return measure;
}

static void pass_on(RsTracerDelays *delays, const RsCase *found)
{
	if (delays->are_named)
		delays->take(delays->data, found);
	else if (!delays->has_switched)
		*(RsCase *)rs_spill_add(&delays->held) = *found;
}

/* The record of an IRQ's latency is written on top of whatever task the interrupt struck. */
RsCase rs_tracer_delay_with_victim(const RsTracerDelays *delays, RsCase delay)
{
	if (rs_map_find(&delays->measures, id_of(&delay)) == IRQ_LATENCY &&
	    delays->cpus[delay.cpu].thread)
		delay.task = delays->cpus[delay.cpu].thread;
	return delay;
}

static void pass_irq_on(RsTracerDelays *delays, RsCase found)
{
	found = rs_tracer_delay_with_victim(delays, found);
	pass_on(delays, &found);
}

void rs_tracer_delays_add(RsTracerDelays *delays, const RsCaseFinder *finder, const RsCase *found)
{
	Measure measure = rs_map_find(&delays->measures, id_of(found));
	bool has_keys = delays->context->question->latency.keys;

	if (G_UNLIKELY(measure == NOT_SEEN))
		measure = learn_measure(delays, finder, found);
	if (found->cpu == RS_NO_CPU)
		return;
	if (measure == DELAY || (measure == USER_LATENCY && has_keys))
		pass_on(delays, found);
	else if (measure == IRQ_LATENCY && (has_keys || found->status == RS_CASE_UNFINISHED))
		pass_irq_on(delays, *found);
}

static void release_held(RsTracerDelays *delays)
{
	g_autoptr(GError) error = NULL;
	RsSpillCursor cursor;
	const RsCase *found;
	RsSpill reversed;

	/* A spill is read backwards, so it takes two to keep the order. */
	rs_spill_init(&reversed, sizeof(RsCase));
	for (rs_spill_open(&cursor, &delays->held); (found = rs_spill_previous(&cursor));)
		*(RsCase *)rs_spill_add(&reversed) = *found;
	rs_spill_close(&cursor);
	for (rs_spill_open(&cursor, &reversed); (found = rs_spill_previous(&cursor));)
		delays->take(delays->data, found);
	rs_spill_close(&cursor);
	if (!rs_spill_is_whole(&delays->held, &error) || !rs_spill_is_whole(&reversed, &error))
		rs_health_add(delays->context->health, RS_HEALTH_UNSUPPORTED, RS_ANY_CPU,
			      RS_NO_COUNT, "some of the tracer's delays are left out: %s",
			      error->message);
	rs_spill_clear(&reversed);
}

/* If the IRQ's latency stopped the trace, the thread was at least that late. */
static void offer_last_irqs(const RsTracerDelays *delays, RsCaseFinder *finder, unsigned int kind)
{
	for (unsigned int number = 0; number < delays->context->capture->n_cpus; number++) {
		const Cpu *cpu = &delays->cpus[number];
		g_autofree char *key = g_strdup_printf("irq:%u", number);
		RsCase last = cpu->irq;

		last.kind = (uint8_t)kind;
		last.task = cpu->thread ? cpu->thread : last.task;
		if (cpu->irq.task)
			rs_case_finder_offer(finder, last, key);
	}
}

void rs_tracer_delays_finish(RsTracerDelays *delays, RsCaseFinder *finder)
{
	for (unsigned int kind = 0; kind < delays->kinds->count; kind++)
		if (g_str_equal(delays->kinds->items[kind]->name, "timerlat") &&
		    !delays->context->question->latency.keys)
			offer_last_irqs(delays, finder, kind);
	if (!delays->has_switched)
		release_held(delays);
}

RsActivity rs_tracer_delay_activity(const RsTracerDelays *delays, const RsCase *delay)
{
	const RsLatencyKind *kind = delays->kinds->items[delay->kind];

	if (!kind->is_of_tracer)
		return 0;
	if (kind->is_section)
		return RS_RUNS;
	return rs_map_find(&delays->measures, id_of(delay)) == IRQ_LATENCY ? RS_TIMER_IS_DUE : 0;
}

RsTaskId rs_tracer_thread(const RsTracerDelays *delays, unsigned int cpu)
{
	return delays->cpus[cpu].thread;
}
