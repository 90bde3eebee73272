// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/why/tracer_history.h"

#include "analysis/stacks/kernel_frames.h"
#include "analysis/why/history.h"
#include "analysis/why/tracer_delays.h"

/* Records are written a little late, so the IRQ's and the thread's disagree on the due time. */
#define DUE_MARGIN_NS 250000
/* Once it has the CPU, timerlat's thread only reads the clock. */
#define LONGEST_RETURN_NS 500000
#define MOST_NESTED_INTERRUPTS 16384

/* These are the same in every record of every kernel. */
#define COMMON_FLAGS_OFFSET 2
#define FLAG_NEED_RESCHED 0x04

typedef enum {
	TIMERLAT,
	IRQ_NOISE,
	THREAD_NOISE,
	SAMPLE,
	HWLAT,
} Role;

enum {
	LENGTH,
	OTHER
};

static const RsProbe probes_by_role[] = {
	[TIMERLAT] = { "ftrace:timerlat", { "timer_latency", "context" } },
	[IRQ_NOISE] = { "osnoise:irq_noise", { "duration" } },
	[THREAD_NOISE] = { "osnoise:thread_noise", { "duration" } },
	[SAMPLE] = { "osnoise:sample_threshold", { "duration", "?interference" } },
	[HWLAT] = { "ftrace:hwlat", { "duration", "outer_duration" } },
};

typedef struct {
	int64_t since; /* who held it is recorded up to here */
	GArray *interrupts; /* an RsWindow for each since then */
	int64_t whole_since; /* the end of its latest gap */
	/* timerlat's latest period. */
	RsTaskId thread, struck; /* its own, and the task that its interrupt struck */
	int64_t due;
	enum {
		BETWEEN_PERIODS,
		IN_TIMER,
		AFTER_TIMER,
		AFTER_SWITCH
	} phase;
	RsStanding standing; /* of the task that holds the CPU */
} Cpu;

typedef struct {
	const RsContext *context;
	const RsHistorySink *sink;
	RsProbes probes;
	Cpu *cpus;
	bool has_switches, has_noise, has_timerlat;
} Tracers;

static void subscribe(RsSubscription *subscription)
{
	rs_subscribe_to_probes(subscription, probes_by_role, G_N_ELEMENTS(probes_by_role));
}

bool rs_reading_has_latency_tracer(const RsReading *reading)
{
	for (unsigned int i = 0; i < reading->capture->sources->len; i++)
		if (rs_capture_source(reading->capture, i)->latency_header.is_there)
			return true;
	return rs_reading_has_types(reading,
				    "ftrace:timerlat osnoise:sample_threshold ftrace:hwlat", false);
}

static void *begin(RsHistorySink *sink)
{
	const RsContext *context = sink->context;
	const RsReading *reading = context->reading;
	Tracers *history;

	if (!rs_reading_has_latency_tracer(reading))
		return NULL;
	history = g_new(Tracers, 1);
	*history = (Tracers){
		context,
		sink,
		.cpus = g_new(Cpu, context->capture->n_cpus),
		.has_switches = rs_reading_kinds(reading, false) & RS_KIND(RS_EVENT_SWITCH),
		.has_noise = rs_reading_has_types(reading, "osnoise:*_noise", false),
		.has_timerlat = rs_reading_has_types(reading, "ftrace:timerlat", false),
	};
	rs_probes_init_roles(&history->probes, context->capture, probes_by_role,
			     G_N_ELEMENTS(probes_by_role));
	for (unsigned int cpu = 0; cpu < context->capture->n_cpus; cpu++)
		history->cpus[cpu] =
			(Cpu){ RS_BEFORE_ALL_TIME, g_array_new(FALSE, FALSE, sizeof(RsWindow)),
			       .whole_since = RS_BEFORE_ALL_TIME,
			       .thread = rs_tracer_thread(sink->history->tracer_delays, cpu) };
	return history;
}

static void end(void *state)
{
	Tracers *history = state;

	for (unsigned int cpu = 0; cpu < history->context->capture->n_cpus; cpu++)
		g_array_unref(history->cpus[cpu].interrupts);
	rs_probes_clear(&history->probes);
	g_free(history->cpus);
	g_free(history);
}

/* Adds a task's run, wait or sleep that ends at the record, unless the scheduler's events do. */
static void add(const Tracers *history, RsHistoryEntry entry, const RsEvent *record)
{
	entry.end = record->time;
	entry.cpu = record->cpu;
	entry.prio = RS_NO_PRIO;
	if (entry.type == RS_HISTORY_WAIT)
		entry.first_cpu = RS_NO_CPU;
	entry.moved = entry.type == RS_HISTORY_SLEEP ? -1 : entry.start;
	if (!history->has_switches && entry.task && entry.start < entry.end)
		rs_history_offer(history->sink, entry);
}

static void add_wait(const Tracers *history, RsTaskId task, int64_t start, RsEnding ending,
		     const RsEvent *record)
{
	add(history,
	    (RsHistoryEntry){
		    .type = RS_HISTORY_WAIT, .task = task, .start = start, .ending = ending },
	    record);
}

static void move_on(Cpu *cpu, int64_t time)
{
	cpu->since = time;
	g_array_set_size(cpu->interrupts, 0);
}

static void add_run(const Tracers *history, int64_t start, RsStanding standing,
		    const RsEvent *record)
{
	add(history,
	    (RsHistoryEntry){ .type = RS_HISTORY_RUN,
			      .task = record->task,
			      .start = start,
			      .standing = standing },
	    record);
	move_on(&history->cpus[record->cpu], record->time);
}

static void take_timer(const Tracers *history, Cpu *cpu, int64_t due, const RsEvent *record)
{
	int64_t start = MAX(cpu->since, due - MIN(record->time - due, DUE_MARGIN_NS));

	cpu->due = due;
	cpu->struck = record->task;
	cpu->phase = IN_TIMER;
	cpu->standing = RS_STANDS_UNKNOWN;
	if (cpu->thread != record->task)
		add(history,
		    (RsHistoryEntry){ .type = RS_HISTORY_SLEEP,
				      .task = cpu->thread,
				      .start = start,
				      .ending = RS_ENDED_BY_TIMER,
				      .state = RS_STATE_SLEEPING },
		    record);
	/* No priority holds back an interrupt. */
	add_run(history, start, RS_STANDS_BELOW, record);
}

static void take_thread(const Tracers *history, Cpu *cpu, const RsEvent *record)
{
	if (cpu->phase == AFTER_SWITCH && record->time - cpu->since <= LONGEST_RETURN_NS)
		add_run(history, cpu->since, RS_STANDS_UNKNOWN, record);
	else if (cpu->phase == AFTER_SWITCH)
		add_wait(history, record->task, cpu->since, RS_STALLED, record);
	else if (cpu->phase != BETWEEN_PERIODS)
		add_wait(history, record->task, cpu->since, RS_MEASURED, record);
	move_on(cpu, record->time);
	cpu->thread = record->task;
	cpu->phase = BETWEEN_PERIODS;
}

/*
 * The timer's interrupt has just woken the thread. If that outranks the task on the CPU, the
 * kernel has set need_resched. Text without flags does not even say that this is an interrupt.
 */
static void take_timer_exit(Cpu *cpu, const RsEvent *record)
{
	cpu->phase = AFTER_TIMER;
	if (rs_event_level(record) == RS_IN_HARDIRQ && record->size > COMMON_FLAGS_OFFSET)
		cpu->standing = record->payload[COMMON_FLAGS_OFFSET] & FLAG_NEED_RESCHED ?
					RS_STANDS_BELOW :
					RS_STANDS_ABOVE;
}

/* A thread's noise leaves out the interrupts in it, so its run began earlier by those. */
static int64_t start_of_noise(const Cpu *cpu, int64_t start)
{
	for (unsigned int i = cpu->interrupts->len; i-- > 0;) {
		const RsWindow *interrupt = &g_array_index(cpu->interrupts, RsWindow, i);

		if (interrupt->to <= start ||
		    __builtin_sub_overflow(start, interrupt->to - interrupt->from, &start))
			break;
	}
	return MAX(start, cpu->since);
}

static void take_thread_noise(const Tracers *history, Cpu *cpu, int64_t start,
			      const RsEvent *record)
{
	if (!history->has_timerlat) {
		add_run(history, start_of_noise(cpu, start), RS_STANDS_UNKNOWN, record);
	} else if (cpu->phase != BETWEEN_PERIODS) {
		add_wait(history, cpu->thread, cpu->since, RS_ENDED_UNRECORDED, record);
		add_run(history, cpu->since, cpu->standing, record);
		/* The scheduler chooses whoever comes next while the thread is runnable. */
		cpu->standing = RS_STANDS_ABOVE;
		cpu->phase = AFTER_SWITCH;
	}
}

static void take_sample(const Tracers *history, Cpu *cpu, const RsHook *hook, const RsEvent *record)
{
	bool is_undisturbed =
		rs_field_exists(&hook->fields[OTHER]) && !rs_hook_number(hook, OTHER, record);
	int64_t start = rs_hook_start(hook, LENGTH, 1, record);

	add_wait(history, record->task, start,
		 (history->has_noise || is_undisturbed) && start >= cpu->whole_since ? RS_STALLED :
										       RS_MEASURED,
		 record);
	move_on(cpu, record->time);
}

static void take_record(const Tracers *history, const RsHook *hook, const RsEvent *record)
{
	Cpu *cpu = &history->cpus[record->cpu];
	int64_t start = rs_hook_start(hook, LENGTH, hook->role == HWLAT ? 1000 : 1, record);

	switch ((Role)hook->role) {
	case TIMERLAT:
		if (rs_hook_number(hook, OTHER, record))
			take_thread(history, cpu, record);
		else
			take_timer(history, cpu, start, record);
		break;
	case IRQ_NOISE:
		if (cpu->phase == IN_TIMER)
			take_timer_exit(cpu, record);
		break;
	case THREAD_NOISE:
		take_thread_noise(history, cpu, start, record);
		break;
	case SAMPLE:
		take_sample(history, cpu, hook, record);
		break;
	case HWLAT:
		add_wait(history, record->task,
			 MIN(start, rs_hook_start(hook, OTHER, 1000, record)), RS_STALLED, record);
	}
}

static const char *name_of(const Tracers *history, const RsFunctionId *frame)
{
	return rs_symbols_get(history->context->symbols, *frame)->name;
}

static const RsFunctionId *find_frame(const Tracers *history, const RsFunctionId *frames,
				      const char *prefix)
{
	for (; *frames; frames++)
		if (g_str_has_prefix(name_of(history, frames), prefix))
			return frames;
	return NULL;
}

/* Where the task could at last be preempted. NULL if it gave the CPU up itself. */
static const RsFunctionId *find_preemption(const Tracers *history, const RsFunctionId *frames)
{
	const RsFunctionId *struck = rs_find_interrupted_frames(history->context->symbols, frames);
	const RsFunctionId *at = find_frame(history, frames, "preempt_schedule");

	if (struck)
		return struck;
	at = at ? at : find_frame(history, frames, "__cond_resched");
	at = at ? at : find_frame(history, frames, "_cond_resched");
	while (at && *at &&
	       (g_str_has_prefix(name_of(history, at), "preempt_schedule") ||
		g_str_has_suffix(name_of(history, at), "_cond_resched")))
		at++;
	return at;
}

static void take_stack(const Tracers *history, const RsEvent *event)
{
	RsSymbols *symbols = history->context->symbols;
	const RsSource *source = rs_event_source(history->context->capture, event);
	const Cpu *cpu = &history->cpus[event->cpu];
	RsEvent resolved = rs_symbols_take(symbols, event);
	const RsFunctionId *frames = rs_symbols_frames(symbols, &resolved);
	RsHistoryEntry entry = { .type = RS_HISTORY_LATE_STACK,
				 .end = event->time,
				 .task = event->task,
				 .cpu = event->cpu,
				 .origin = RS_STACK_SAMPLED };

	if (find_frame(history, frames, "timerlat_irq")) {
		entry.task = cpu->struck;
		entry.start = cpu->due;
		frames = rs_find_interrupted_frames(symbols, frames);
	} else if (find_frame(history, frames, "probe_wakeup_sched_switch")) {
		const RsFunctionId *preempted = find_preemption(history, frames);

		/* The place where a task went to sleep says less about where it ran. */
		entry.origin = preempted ? entry.origin : RS_STACK_RECORDED;
		frames = preempted ? preempted : find_frame(history, frames, "schedule");
	} else if (!source->latency_header.section) {
		return;
	}
	if (frames && entry.task &&
	    (entry.stack = rs_stack_set_add(&history->sink->history->stacks, 0, frames)))
		rs_history_offer(history->sink, entry);
}

static void take(void *state, const RsEvent *event)
{
	Tracers *history = state;
	const RsHook *hook = rs_probes_find(&history->probes, event);
	Cpu *cpu = event->cpu == RS_NO_CPU ? NULL : &history->cpus[event->cpu];

	if (event->kind == RS_EVENT_BUFFER_END) {
		rs_probes_end_buffer(&history->probes, event);
	} else if (!cpu) {
		return;
	} else if (hook) {
		take_record(history, hook, event);
	} else if (event->kind == RS_EVENT_STACK) {
		take_stack(history, event);
	} else if (event->kind == RS_EVENT_LOSS) {
		move_on(cpu, event->loss.until);
		cpu->whole_since = event->loss.until;
		cpu->phase = BETWEEN_PERIODS;
		cpu->struck = 0;
	} else if (event->kind == RS_EVENT_INTERRUPT &&
		   cpu->interrupts->len < MOST_NESTED_INTERRUPTS) {
		g_array_append_vals(cpu->interrupts,
				    &(RsWindow){ event->interval.start, event->time }, 1);
	}
}

const RsFollower rs_tracer_history_follower = {
	.name = "latency tracers",
	.kinds = RS_KIND(RS_EVENT_PICKED) | RS_KIND(RS_EVENT_STACK) | RS_KIND(RS_EVENT_INTERRUPT) |
		 RS_KINDS_BREAK,
	.subscribe = subscribe,
	.begin = begin,
	.take = take,
	.end = end,
};
