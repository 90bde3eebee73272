// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/latency/sections.h"

#include <inttypes.h>

#include "analysis/latency/case_followers.h"
#include "tracepoint/match.h"

#define KINDS_OF_TRACER \
	(RS_KIND(RS_EVENT_CALL_HIT) | RS_KIND(RS_EVENT_CALL_ENTRY) | RS_KIND(RS_EVENT_STACK))

typedef enum {
	BEGINS_AT_OFFSET, /* the kernel stores addresses as offsets from _stext */
	BEGINS_AT_ADDRESS, /* its text has the functions */
	ENDS,
} Role;

enum {
	CALLER,
	PARENT
};

typedef enum {
	ORDINARY = 1,
	PRIMITIVE, /* it only does what its caller asks */
	SCHEDULER,
	NAMELESS,
} Trait;

typedef struct {
	int64_t start;
	RsTaskId task; /* 0 if no section is open */
	RsFunctionId function;
	uint16_t stream;
} Open;

struct RsSections {
	const RsContext *context;
	RsSectionFunc *take;
	void *data;
	RsProbes probes;
	Open *cpus;
	RsMap traits; /* by function */
	RsMap functions; /* by source and offset */
	const RsSource *traced; /* the input with a tracer's section, until that has ended */
	RsTaskId traced_task;
};

static void bind(RsProbes *probes, const RsCapture *capture, RsSectionType type)
{
	bool is_irqs = type == RS_IRQS_OFF;
	const char *begins = is_irqs ? "preemptirq:irq_disable" : "preemptirq:preempt_disable";
	const char *ends = is_irqs ? "preemptirq:irq_enable" : "preemptirq:preempt_enable";

	rs_probes_init(probes, capture);
	rs_probes_add(probes, &(RsProbe){ begins, { "caller_offs", "parent_offs" } },
		      BEGINS_AT_OFFSET, NULL);
	rs_probes_add(probes, &(RsProbe){ begins, { "caller", "?parent" } }, BEGINS_AT_ADDRESS,
		      NULL);
	rs_probes_add(probes, &(RsProbe){ ends, { NULL } }, ENDS, NULL);
}

static const RsSource *find_traced(const RsCapture *capture, RsSectionType type)
{
	for (unsigned int i = 0; i < capture->sources->len; i++)
		if (rs_capture_source(capture, i)->latency_header.section == type)
			return rs_capture_source(capture, i);
	return NULL;
}

static void subscribe(RsSectionType type, RsSubscription *subscription)
{
	RsProbes probes;

	bind(&probes, subscription->capture, type);
	rs_probes_subscribe(&probes, subscription);
	if (probes.kinds)
		subscription->kinds |=
			RS_KIND(RS_EVENT_SPAN) | RS_KIND(RS_EVENT_MAP) | RS_KINDS_BREAK;
	if (find_traced(subscription->capture, type))
		subscription->kinds |= KINDS_OF_TRACER | RS_KINDS_BREAK;
	rs_probes_clear(&probes);
}

void rs_sections_subscribe_irqs(RsSubscription *subscription)
{
	subscribe(RS_IRQS_OFF, subscription);
}

void rs_sections_subscribe_preempt(RsSubscription *subscription)
{
	subscribe(RS_PREEMPT_OFF, subscription);
}

RsSections *rs_sections_new(const RsContext *context, RsSectionType type, RsSectionFunc *take,
			    void *data)
{
	RsSections *sections = g_new(RsSections, 1);

	*sections =
		(RsSections){ context, take, data, .cpus = g_new0(Open, context->capture->n_cpus),
			      .traced = find_traced(context->capture, type) };
	bind(&sections->probes, context->capture, type);
	rs_map_init(&sections->traits);
	rs_map_init(&sections->functions);
	if (!sections->probes.kinds && !sections->traced)
		g_clear_pointer(&sections, rs_sections_free);
	return sections;
}

void rs_sections_free(void *state)
{
	RsSections *sections = state;

	rs_probes_clear(&sections->probes);
	rs_map_clear(&sections->traits);
	rs_map_clear(&sections->functions);
	g_free(sections->cpus);
	g_free(sections);
}

static const char *name_of(const RsSections *sections, RsFunctionId function)
{
	return rs_symbols_get(sections->context->symbols, function)->name;
}

static Trait classify(const char *name)
{
	static const char *const schedulers[] = { "__schedule",	    "preempt_schedule",
						  "schedule_idle",  "schedule_rtlock",
						  "schedule_tail",  "schedule_preempt_disabled",
						  "__cond_resched", "_cond_resched" };
	static const char *const primitives[] = { "_raw_", "raw_spin_rq_", "__local_bh_",
						  "preempt_count_", "trace_hardirqs_" };

	for (size_t i = 0; i < G_N_ELEMENTS(schedulers); i++)
		if (g_str_has_prefix(name, schedulers[i]))
			return SCHEDULER;
	for (size_t i = 0; i < G_N_ELEMENTS(primitives); i++)
		if (g_str_has_prefix(name, primitives[i]))
			return PRIMITIVE;
	if (g_str_has_prefix(name, "0x"))
		return NAMELESS;
	return g_str_equal(name, "schedule") ? SCHEDULER : ORDINARY;
}

static Trait trait_of(RsSections *sections, RsFunctionId function)
{
	Trait trait = rs_map_find(&sections->traits, function);

	if (G_UNLIKELY(!trait)) {
		trait = classify(name_of(sections, function));
		rs_map_add(&sections->traits, function, trait);
	}
	return trait;
}

static RsFunctionId resolve_offset(RsSymbols *symbols, unsigned int source, int32_t offset)
{
	char name[sizeof("_stext+0x") + 8];
	uint64_t start;

	if (rs_kernel_find_text(symbols->kernels[source], &start))
		return rs_symbols_in_kernel(symbols, source, start + (uint64_t)(int64_t)offset,
					    true);
	g_snprintf(name, sizeof(name), "_stext+0x%" PRIx32, (uint32_t)offset);
	return rs_functions_add(&symbols->functions, name, NULL, false);
}

static RsFunctionId function_in(RsSections *sections, const RsHook *hook, size_t field,
				const RsEvent *event)
{
	RsSymbols *symbols = sections->context->symbols;
	uint64_t value = (uint64_t)rs_hook_number(hook, field, event);
	uint64_t key = (uint64_t)hook->source->index << 32 | (uint32_t)value;
	RsFunctionId function;

	if (hook->role == BEGINS_AT_ADDRESS)
		return rs_symbols_in_kernel(symbols, hook->source->index, value, false);
	function = rs_map_find(&sections->functions, key);
	if (G_UNLIKELY(!function)) {
		function = resolve_offset(symbols, hook->source->index, (int32_t)(uint32_t)value);
		rs_map_add(&sections->functions, key, function);
	}
	return function;
}

static void close_open(RsSections *sections, uint16_t cpu, int64_t end, RsCaseStatus status)
{
	Open *open = &sections->cpus[cpu];

	if (open->task && end >= open->start)
		sections->take(sections->data,
			       (RsCase){ .start = open->start,
					 .end = end,
					 .task = open->task,
					 .cpu = cpu,
					 .prio = RS_NO_PRIO,
					 .status = (uint8_t)status },
			       name_of(sections, open->function));
	open->task = 0;
}

/*
 * A CPU idles with preemption off, and often with interrupts off too, yet delays nobody. So the
 * idle task's sections do not count, and nor do the scheduler's, which can hold a stay in idle.
 */
static void begin(RsSections *sections, const RsHook *hook, const RsEvent *event)
{
	RsFunctionId function = function_in(sections, hook, CALLER, event);

	close_open(sections, event->cpu, event->time, RS_CASE_EXCLUDED);
	if (trait_of(sections, function) == PRIMITIVE && rs_hook_number(hook, PARENT, event)) {
		RsFunctionId parent = function_in(sections, hook, PARENT, event);

		/* Without frame pointers the parent is NULL, whose offset from _stext is not 0. */
		function = trait_of(sections, parent) == NAMELESS ? function : parent;
	}
	if (event->task != rs_idle_task(event->cpu) && trait_of(sections, function) != SCHEDULER)
		sections->cpus[event->cpu] =
			(Open){ event->time, event->task, function, event->stream };
}

static void take_break(RsSections *sections, const RsEvent *event)
{
	const RsCapture *capture = sections->context->capture;

	for (uint16_t cpu = 0; cpu < capture->n_cpus; cpu++) {
		uint16_t stream = sections->cpus[cpu].stream;

		if (event->kind == RS_EVENT_LOSS && stream == event->stream)
			close_open(sections, cpu, event->loss.until, RS_CASE_EXCLUDED);
		else if (event->kind == RS_EVENT_BUFFER_END &&
			 rs_capture_stream(capture, stream)->buffer ==
				 rs_capture_stream(capture, event->stream)->buffer)
			close_open(sections, cpu, event->time, RS_CASE_UNFINISHED);
	}
	if (event->kind == RS_EVENT_BUFFER_END)
		rs_probes_end_buffer(&sections->probes, event);
}

/* The header has the length even if the records are abridged. Their times count from its start. */
static void follow_tracer(RsSections *sections, const RsEvent *event)
{
	const RsLatencyHeader *header = &sections->traced->latency_header;
	bool is_own = (RS_KIND(event->kind) & KINDS_OF_TRACER) && event->cpu == header->cpu;

	if ((!is_own && event->kind != RS_EVENT_BUFFER_END) ||
	    rs_event_source(sections->context->capture, event) != sections->traced)
		return;
	if (is_own)
		sections->traced_task = event->task;
	if (!sections->traced_task || (is_own && event->time < header->length))
		return;
	sections->traced = NULL;
	sections->take(sections->data,
		       (RsCase){ .end = header->length,
				 .task = sections->traced_task,
				 .cpu = header->cpu,
				 .prio = RS_NO_PRIO },
		       *header->function ? header->function : "unknown");
}

void rs_sections_take(void *state, const RsEvent *event)
{
	RsSections *sections = state;
	const RsHook *hook = rs_probes_find(&sections->probes, event);

	if (G_UNLIKELY(sections->traced))
		follow_tracer(sections, event);
	if (RS_KIND(event->kind) & RS_KINDS_BREAK) {
		take_break(sections, event);
	} else if (event->cpu == RS_NO_CPU) {
		return;
	} else if (hook && hook->role != ENDS) {
		begin(sections, hook, event);
	} else if (hook && event->task == sections->cpus[event->cpu].task) {
		close_open(sections, event->cpu, event->time, RS_CASE_WHOLE);
	} else if (hook || (event->kind == RS_EVENT_SPAN && (event->flags & RS_EVENT_SWITCHED))) {
		/* Only the scheduler's own section goes on in another task. */
		sections->cpus[event->cpu].task = 0;
	}
}

static void add_case(void *data, RsCase section, const char *function)
{
	const RsCaseSink *sink = data;

	section.key = rs_key_set_add(sink->keys, function);
	rs_case_sink_add(sink, section);
}

static void *follow_irqs(const RsCaseSink *sink)
{
	return rs_sections_new(sink->context, RS_IRQS_OFF, add_case, (void *)sink);
}

static void *follow_preempt(const RsCaseSink *sink)
{
	return rs_sections_new(sink->context, RS_PREEMPT_OFF, add_case, (void *)sink);
}

const RsCaseFollower rs_irqs_off_follower = {
	.kinds = RS_KINDS_FOR_SECTIONS,
	.subscribe = rs_sections_subscribe_irqs,
	.begin = follow_irqs,
	.take = rs_sections_take,
	.destroy = rs_sections_free,
};

const RsCaseFollower rs_preempt_off_follower = {
	.kinds = RS_KINDS_FOR_SECTIONS,
	.subscribe = rs_sections_subscribe_preempt,
	.begin = follow_preempt,
	.take = rs_sections_take,
	.destroy = rs_sections_free,
};
