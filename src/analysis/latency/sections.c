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

/* A place in the kernel, as a record gives it. */
typedef struct {
	uint64_t value;
	uint32_t source;
	uint32_t is_address; /* else it is an offset */
} Place;

typedef struct {
	int64_t start;
	RsTaskId task; /* 0 if no section is open */
	uint32_t place;
	uint16_t stream;
} Open;

struct RsSections {
	const RsContext *context;
	RsSectionFunc *take;
	void *data;
	RsProbes probes;
	Open *cpus;
	RsMap traits; /* by place */
	GArray *places, *functions; /* a Place and its RsFunctionId have the same index */
	RsMap place_numbers; /* each is an index plus one */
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

static void add_section(RsSections *sections, RsSectionType type);

RsSections *rs_sections_new(const RsContext *context, RsSectionType type, RsSectionFunc *take,
			    void *data)
{
	RsSections *sections = g_new(RsSections, 1);

	*sections =
		(RsSections){ context, take, data, .cpus = g_new0(Open, context->capture->n_cpus),
			      .traced = find_traced(context->capture, type) };
	bind(&sections->probes, context->capture, type);
	rs_map_init(&sections->traits);
	rs_map_init(&sections->place_numbers);
	sections->places = g_array_new(FALSE, FALSE, sizeof(Place));
	sections->functions = g_array_new(FALSE, FALSE, sizeof(RsFunctionId));
	if (!sections->probes.kinds && !sections->traced)
		g_clear_pointer(&sections, rs_sections_free);
	else
		add_section(sections, type);
	return sections;
}

void rs_sections_free(void *state)
{
	RsSections *sections = state;

	rs_probes_clear(&sections->probes);
	rs_map_clear(&sections->traits);
	rs_map_clear(&sections->place_numbers);
	g_array_unref(sections->places);
	g_array_unref(sections->functions);
	g_free(sections->cpus);
	g_free(sections);
}

static const char *name_of(const RsSections *sections, uint32_t place)
{
	RsFunctionId function = g_array_index(sections->functions, RsFunctionId, place);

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

static Trait trait_of(RsSections *sections, uint32_t place)
{
	Trait trait = rs_map_find(&sections->traits, place);

	if (G_UNLIKELY(!trait)) {
		trait = classify(name_of(sections, place));
		rs_map_add(&sections->traits, place, trait);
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

static uint32_t find_place(RsSections *sections, Place place)
{
	RsSymbols *symbols = sections->context->symbols;
	uint32_t number = rs_map_number(
		&sections->place_numbers,
		rs_digest_add(rs_digest_add(0, place.source << 1 | place.is_address), place.value));
	RsFunctionId function;

	if (G_LIKELY(number <= sections->places->len))
		return number - 1;
	function = place.is_address ?
			   rs_symbols_in_kernel(symbols, place.source, place.value, false) :
			   resolve_offset(symbols, place.source, (int32_t)(uint32_t)place.value);
	g_array_append_val(sections->places, place);
	g_array_append_val(sections->functions, function);
	return number - 1;
}

static uint32_t place_in(RsSections *sections, const RsHook *hook, size_t field,
			 const RsEvent *event)
{
	return find_place(sections,
			  (Place){ (uint64_t)rs_hook_number(hook, field, event),
				   hook->source->index, hook->role == BEGINS_AT_ADDRESS });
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
			       name_of(sections, open->place));
	open->task = 0;
}

/*
 * A CPU idles with preemption off, and often with interrupts off too, yet delays nobody. So the
 * idle task's sections do not count, and nor do the scheduler's, which can hold a stay in idle.
 */
static void begin(RsSections *sections, const RsHook *hook, const RsEvent *event)
{
	uint32_t place = place_in(sections, hook, CALLER, event);

	close_open(sections, event->cpu, event->time, RS_CASE_EXCLUDED);
	if (trait_of(sections, place) == PRIMITIVE && rs_hook_number(hook, PARENT, event)) {
		uint32_t parent = place_in(sections, hook, PARENT, event);

		/* Without frame pointers the parent is NULL, whose offset from _stext is not 0. */
		place = trait_of(sections, parent) == NAMELESS ? place : parent;
	}
	if (event->task != rs_idle_task(event->cpu) && trait_of(sections, place) != SCHEDULER)
		sections->cpus[event->cpu] =
			(Open){ event->time, event->task, place, event->stream };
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

RS_SNAPSHOT_KNOWS(sizeof(RsSections) + sizeof(Open) + sizeof(Place) - sizeof(RsProbes), 136);

/* The ids of functions differ from run to run, so the places are looked up again. */
static void visit_sections(void *data, RsSnapshot *snapshot)
{
	RsSections *sections = data;
	const RsCapture *capture = sections->context->capture;
	g_autoptr(GArray) places = g_array_copy(sections->places);

	RS_SNAPSHOT_ITEMS(snapshot, sections->cpus, capture->n_cpus);
	rs_probes_visit(&sections->probes, snapshot);
	rs_snapshot_array(snapshot, places);
	for (unsigned int i = sections->places->len; i < places->len; i++)
		if (rs_snapshot_expect(snapshot, g_array_index(places, Place, i).source <
							 capture->sources->len))
			find_place(sections, g_array_index(places, Place, i));
	for (const Open *open = sections->cpus; open < sections->cpus + capture->n_cpus; open++)
		rs_snapshot_expect(snapshot,
				   open->task < sections->context->tasks->count &&
					   open->stream < capture->streams->len &&
					   (!open->task || open->place < sections->places->len));
}

/* A tracer's text holds a single section, and is not worth resuming. */
static void add_section(RsSections *sections, RsSectionType type)
{
	const RsContext *context = sections->context;

	if (!context->carry)
		return;
	if (sections->traced || !rs_kernel_names_are_fixed(context->symbols))
		rs_carry_add(context->carry, "sections that other files name", 0, NULL, NULL);
	else
		rs_carry_add(context->carry, "sections", type, visit_sections, sections);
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
