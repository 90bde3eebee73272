// SPDX-License-Identifier: GPL-2.0-or-later
#include "state/irq_state.h"

#include "analysis/latency/key_names.h"
#include "base/map.h"
#include "base/names.h"
#include "state/hrtimers.h"
#include "tracepoint/requirements.h"

#define MOST_NESTED 6
#define MOST_NAMES 65536
#define TIMERLAT_IN_IRQ 0

typedef enum {
	/* These have an entry and an exit. */
	HANDLER,
	VECTOR,
	IPI,
	SOFTIRQ,
	HRTIMER,
	WHEEL_TIMER,
	N_PAIRED,

	EXIT = N_PAIRED, /* plus one of those */
	ARMING = 2 * N_PAIRED,
	DISK,
	TIMERLAT,
	HARD_NOISE,
	SOFT_NOISE,
	NMI_NOISE,
} Role;

/* The places of the fields. The first is what an entry and its exit share. */
enum {
	TOKEN,
	NAME,
	TIME,
	FUNCTION
};

static const RsProbe probes_by_role[] = {
	[HANDLER] = { "irq:irq_handler_entry", { "irq", "?name" } },
	[EXIT + HANDLER] = { "irq:irq_handler_exit", { "irq" } },
	[VECTOR] = { "irq_vectors:*_entry", { "vector" } },
	[EXIT + VECTOR] = { "irq_vectors:*_exit", { "vector" } },
	[IPI] = { "ipi:ipi_entry", { "reason" } },
	[EXIT + IPI] = { "ipi:ipi_exit", { "reason" } },
	[SOFTIRQ] = { "irq:softirq_entry", { "vec" } },
	[EXIT + SOFTIRQ] = { "irq:softirq_exit", { "vec" } },
	[HRTIMER] = { "timer:hrtimer_expire_entry", { "hrtimer", NULL, "now", "?function" } },
	[EXIT + HRTIMER] = { "timer:hrtimer_expire_exit", { "hrtimer" } },
	[WHEEL_TIMER] = { "timer:timer_expire_entry", { "timer", NULL, NULL, "?function" } },
	[EXIT + WHEEL_TIMER] = { "timer:timer_expire_exit", { "timer" } },
	[ARMING] = { "timer:hrtimer_start", { "hrtimer", NULL, "expires" } },
	[DISK] = { "block:block_rq_complete", { "dev" } },
	[TIMERLAT] = { "ftrace:timerlat", { "context", NULL, "timer_latency" } },
	[HARD_NOISE] = { "osnoise:irq_noise", { "vector", "?desc", "duration" } },
	[SOFT_NOISE] = { "osnoise:softirq_noise", { "vector", NULL, "duration" } },
	[NMI_NOISE] = { "osnoise:nmi_noise", { NULL, NULL, "duration" } },
};

typedef struct {
	uint64_t token;
	Role role;
	RsLevel level;
	RsLevel flagged; /* what its record's flags said */
	RsWaker waker; /* of whatever it wakes */
} Frame;

typedef struct {
	RsTaskId task;
	unsigned int count;
	Frame frames[MOST_NESTED];
} Nest;

/* A disk's request. It speaks for the wake-ups after it, until its CPU turns to something else. */
typedef struct {
	bool is_fresh;
	uint32_t disk;
	RsTaskId task;
	RsLevel level;
} Completion;

typedef struct {
	Nest nest;
	Completion completion;
	int64_t since; /* pieces account for the time up to here */
	int64_t clear_since; /* the last exit that had no entry */
	bool knows_softirqs; /* it cannot be inside one whose entry is missing */
	bool has_timerlat; /* its timer has fired, and has not woken its thread yet */
	int64_t timerlat_due;

	/* From traced calls. */
	RsLevel call_level;
	uint32_t call_depth; /* of the interrupt's outermost function */
	int64_t call_time;
} Cpu;

struct RsInterrupts {
	RsProbes probes;
	RsPieceFunc *take_piece;
	void *data;
	Cpu *cpus;
	GHashTable *parked; /* nests by task: with PREEMPT_RT, a softirq can be preempted */
	bool has_parked;
	bool has_exits[N_PAIRED];
	bool has_softirq_entries;
	bool trusts_softirq_flag;
	RsTimers timers;
	RsNames *names;
	RsMap names_by_digest;
	GString *scratch;
};

/* The stable series had the fix at different times, so only 4.10 and later are trusted. */
static bool has_exact_softirq_flag(const RsCapture *capture)
{
	for (unsigned int i = 0; i < capture->sources->len; i++) {
		const char *uname = rs_capture_source(capture, i)->kernel;

		if (uname && g_regex_match_simple(" (4\\.[1-9]\\d|([5-9]|[1-9]\\d)\\.\\d+)\\.\\d",
						  uname, G_REGEX_RAW, 0))
			return true;
	}
	return false;
}

RsInterrupts *rs_interrupts_new(const RsCapture *capture, RsPieceFunc *take_piece, void *data)
{
	RsInterrupts *interrupts = g_new0(RsInterrupts, 1);

	rs_probes_init(&interrupts->probes, capture);
	for (size_t role = 0; role < G_N_ELEMENTS(probes_by_role); role++)
		rs_probes_add(&interrupts->probes, &probes_by_role[role], (int)role, NULL);
	rs_timers_init(&interrupts->timers, capture);
	interrupts->trusts_softirq_flag = has_exact_softirq_flag(capture);
	interrupts->take_piece = take_piece;
	interrupts->data = data;
	interrupts->cpus = g_new0(Cpu, capture->n_cpus);
	for (unsigned int cpu = 0; cpu < capture->n_cpus; cpu++)
		interrupts->cpus[cpu].since = interrupts->cpus[cpu].clear_since =
			RS_BEFORE_ALL_TIME;
	interrupts->parked = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	interrupts->names = rs_names_new();
	rs_map_init(&interrupts->names_by_digest);
	interrupts->scratch = g_string_new(NULL);
	return interrupts;
}

void rs_interrupts_free(RsInterrupts *interrupts)
{
	if (!interrupts)
		return;
	rs_probes_clear(&interrupts->probes);
	g_free(interrupts->cpus);
	g_hash_table_unref(interrupts->parked);
	rs_timers_clear(&interrupts->timers);
	rs_names_free(interrupts->names);
	rs_map_clear(&interrupts->names_by_digest);
	g_string_free(interrupts->scratch, TRUE);
	g_free(interrupts);
}

void rs_interrupts_foresee(RsInterrupts *interrupts, const RsReading *earlier)
{
	for (size_t role = 0; role < N_PAIRED; role++)
		interrupts->has_exits[role] =
			rs_reading_has_types(earlier, probes_by_role[EXIT + role].events, false);
	interrupts->has_softirq_entries =
		rs_reading_has_types(earlier, probes_by_role[SOFTIRQ].events, false);
}

void rs_interrupts_subscribe(RsSubscription *subscription)
{
	g_autoptr(RsInterrupts) interrupts = rs_interrupts_new(subscription->capture, NULL, NULL);

	rs_probes_subscribe(&interrupts->probes, subscription);
	subscription->kinds |= RS_KINDS_FOR_INTERRUPTS;
}

int64_t rs_interrupts_clear_since(const RsInterrupts *interrupts, unsigned int cpu)
{
	return interrupts->cpus[cpu].clear_since;
}

const char *rs_interrupts_name(const RsInterrupts *interrupts, uint32_t name)
{
	return rs_names_get(interrupts->names, name);
}

static void spell_name(GString *out, const RsHook *hook, const RsEvent *event)
{
	switch ((Role)hook->role) {
	case HANDLER:
	case HARD_NOISE:
		rs_append_irq_name(out, hook, TOKEN, event);
		break;
	case VECTOR:
		rs_append_vector_name(out, hook->type);
		break;
	case SOFTIRQ:
	case SOFT_NOISE:
		rs_append_softirq_name(out, rs_hook_number(hook, TOKEN, event));
		break;
	case IPI:
		g_string_append(out, "IPI");
		break;
	case NMI_NOISE:
		g_string_append(out, "NMI");
		break;
	default:
		g_string_append(out, hook->role == HRTIMER ? "hrtimer" : "TIMER");
	}
}

static bool is_timer(Role role)
{
	return role == HRTIMER || role == WHEEL_TIMER;
}

static uint32_t name_of(RsInterrupts *interrupts, const RsHook *hook, const RsEvent *event)
{
	uint64_t digest = rs_digest_add(
		is_timer(hook->role) ? 0 : rs_hook_digest(hook, TOKEN, 2, event), hook->number);
	uint32_t name = rs_map_find(&interrupts->names_by_digest, digest);

	if (G_LIKELY(name) || interrupts->names_by_digest.count == MOST_NAMES)
		return name;
	spell_name(g_string_truncate(interrupts->scratch, 0), hook, event);
	name = rs_names_add(interrupts->names, interrupts->scratch->str, SIZE_MAX);
	rs_map_add(&interrupts->names_by_digest, digest, name);
	return name;
}

static Frame *top_of(Nest *nest)
{
	return nest->count ? &nest->frames[nest->count - 1] : NULL;
}

static void yield(RsInterrupts *interrupts, const RsEvent *event, int64_t start, RsLevel level,
		  uint32_t name)
{
	Cpu *cpu = &interrupts->cpus[event->cpu];
	RsInterruptPiece piece = {
		MAX(start, cpu->since), event->time, event->task, name, event->cpu, level
	};

	if (level == RS_IN_TASK)
		return;
	/* A soft interrupt can move with its task to a CPU that has shown nothing yet. */
	if (interrupts->take_piece && piece.start < piece.end && piece.start != RS_BEFORE_ALL_TIME)
		interrupts->take_piece(interrupts->data, &piece);
	cpu->since = MAX(cpu->since, event->time);
}

/* Where only entries are recorded, nothing shows how long an interrupt lasted. */
static void yield_innermost(RsInterrupts *interrupts, const RsEvent *event)
{
	Cpu *cpu = &interrupts->cpus[event->cpu];
	const Frame *top = top_of(&cpu->nest);

	if (top && interrupts->has_exits[top->role])
		yield(interrupts, event, cpu->since, top->level, top->waker.name);
	cpu->since = MAX(cpu->since, event->time);
}

/* Only a soft interrupt can outlast its task's time on the CPU. */
static void hand_over(RsInterrupts *interrupts, Nest *nest, RsTaskId task)
{
	g_autofree void *parked = NULL;

	while (nest->count &&
	       (top_of(nest)->level == RS_IN_HARDIRQ || !interrupts->has_exits[top_of(nest)->role]))
		nest->count--;
	if (nest->count)
		g_hash_table_insert(interrupts->parked, GUINT_TO_POINTER(nest->task),
				    g_memdup2(nest, sizeof(*nest)));
	nest->count = 0;
	if (g_hash_table_steal_extended(interrupts->parked, GUINT_TO_POINTER(task), NULL, &parked))
		*nest = *(Nest *)parked;
	interrupts->has_parked = g_hash_table_size(interrupts->parked);
}

/* The CPU's nest, as that of the event's task. */
RS_HOT_INLINE Nest *nest_for(RsInterrupts *interrupts, const RsEvent *event)
{
	Nest *nest = &interrupts->cpus[event->cpu].nest;

	if (G_UNLIKELY(nest->count || interrupts->has_parked) && nest->task != event->task)
		hand_over(interrupts, nest, event->task);
	nest->task = event->task;
	return nest;
}

RsLevel rs_interrupts_level(RsInterrupts *interrupts, const RsEvent *record)
{
	RsLevel level = rs_event_level(record);
	const Nest *nest;

	if (G_LIKELY(level != RS_IN_SOFTIRQ || interrupts->trusts_softirq_flag) ||
	    !interrupts->has_softirq_entries || !interrupts->has_exits[SOFTIRQ] ||
	    record->cpu == RS_NO_CPU || !interrupts->cpus[record->cpu].knows_softirqs)
		return level;
	nest = nest_for(interrupts, record);
	for (unsigned int i = 0; i < nest->count; i++)
		if (nest->frames[i].level == RS_IN_SOFTIRQ)
			return level;
	return RS_IN_TASK;
}

static void take_switch(RsInterrupts *interrupts, const RsEvent *span)
{
	Cpu *cpu = &interrupts->cpus[span->cpu];
	Nest *nest = nest_for(interrupts, span);

	if (G_UNLIKELY(nest->count)) {
		/* The trace may stop inside an interrupt that never returns. */
		if (span->flags == RS_EVENT_PARTIAL)
			yield_innermost(interrupts, span);
		if (span->flags != RS_EVENT_SWITCHED)
			nest->count = 0;
		else if (top_of(nest)->level == RS_IN_SOFTIRQ)
			yield_innermost(interrupts, span);
		hand_over(interrupts, nest, 0);
	}
	cpu->since = MAX(cpu->since, span->time);
	cpu->knows_softirqs |= span->flags & RS_EVENT_SWITCHED;
	cpu->completion.is_fresh = false;
	cpu->call_level = RS_IN_TASK;
}

static void take_break(RsInterrupts *interrupts, const RsEvent *event)
{
	const RsCapture *capture = interrupts->probes.capture;

	for (unsigned int i = 0; i < capture->n_cpus; i++)
		if (event->kind == RS_EVENT_BUFFER_END || i == event->cpu)
			interrupts->cpus[i] =
				(Cpu){ .since = interrupts->cpus[i].since,
				       .clear_since = interrupts->cpus[i].clear_since };
	g_hash_table_remove_all(interrupts->parked);
	if (event->kind == RS_EVENT_LOSS)
		rs_timers_note_gap(&interrupts->timers, event->loss.until);
	else
		rs_probes_end_buffer(&interrupts->probes, event);
}

static RsWakerKind classify(const char *name)
{
	static const char *const timers[] = { "local_timer", "arch_timer", "riscv-timer",
					      "TIMER",	     "HRTIMER",	   NULL };

	return name && g_strv_contains(timers, name) ? RS_WOKEN_BY_TIMER : RS_WOKEN_BY_INTERRUPT;
}

/* An entry shows that the interrupts which it cannot be inside of have lost their exits. */
static bool can_hold(const RsInterrupts *interrupts, const Frame *outer, const Frame *inner)
{
	if (is_timer(inner->role))
		return !is_timer(outer->role) ? outer->flagged <= inner->flagged :
						outer->flagged < inner->flagged;
	return interrupts->has_exits[outer->role] && outer->level <= inner->level &&
	       inner->role != SOFTIRQ &&
	       (outer->role != inner->role || outer->token != inner->token);
}

static void enter(RsInterrupts *interrupts, const RsHook *hook, const RsEvent *event)
{
	Nest *nest = nest_for(interrupts, event);
	Frame frame = { .token = (uint64_t)rs_hook_number(hook, TOKEN, event),
			.role = hook->role,
			.level = hook->role == SOFTIRQ ? RS_IN_SOFTIRQ : RS_IN_HARDIRQ,
			.flagged = rs_event_level(event),
			.waker = { .kind = RS_WOKEN_BY_INTERRUPT,
				   .name = name_of(interrupts, hook, event) } };
	const Frame *outer;

	interrupts->has_softirq_entries |= frame.role == SOFTIRQ;
	while ((outer = top_of(nest)) &&
	       (nest->count == MOST_NESTED || !can_hold(interrupts, outer, &frame)))
		nest->count--;
	yield_innermost(interrupts, event);
	if (is_timer(frame.role)) {
		bool is_part = outer && outer->flagged == frame.flagged;

		frame.level = is_part ? outer->level : frame.flagged;
		frame.waker.name = is_part ? outer->waker.name : frame.waker.name;
		frame.waker.kind = RS_WOKEN_BY_TIMER;
		frame.waker.function = (uint64_t)rs_hook_number(hook, FUNCTION, event);
		if (frame.role == HRTIMER)
			frame.waker.has_due = rs_timers_expire(
				&interrupts->timers, frame.token, rs_hook_number(hook, TIME, event),
				event, &frame.waker.due, &frame.waker.armed_by);
	}
	nest->frames[nest->count++] = frame;
}

static void leave(RsInterrupts *interrupts, const RsHook *hook, const RsEvent *event)
{
	Nest *nest = nest_for(interrupts, event);
	uint64_t token = (uint64_t)rs_hook_number(hook, TOKEN, event);
	Role role = hook->role - EXIT;

	interrupts->has_exits[role] = true;
	interrupts->cpus[event->cpu].knows_softirqs |= role == SOFTIRQ;
	for (unsigned int i = nest->count; i-- > 0;) {
		if (nest->frames[i].role == role && nest->frames[i].token == token) {
			nest->count = i + 1;
			yield_innermost(interrupts, event);
			nest->count--;
			return;
		}
	}
	interrupts->cpus[event->cpu].clear_since = event->time;
}

/* Without exits, nothing says that an interrupt is still on, unless it wakes who set its timer. */
static const Frame *frame_of(RsInterrupts *interrupts, const RsEvent *wake)
{
	Nest *nest = nest_for(interrupts, wake);
	RsLevel level = rs_interrupts_level(interrupts, wake);
	const Frame *top;

	while ((top = top_of(nest)) && top->flagged > level)
		nest->count--;
	if (!top || top->flagged != level)
		return NULL;
	return interrupts->has_exits[top->role] || (level && top->waker.armed_by &&
						    top->waker.armed_by == wake->wake.task) ?
		       top :
		       NULL;
}

static void take_record(RsInterrupts *interrupts, const RsHook *hook, const RsEvent *event)
{
	Cpu *cpu = &interrupts->cpus[event->cpu];
	uint64_t token = (uint64_t)rs_hook_number(hook, TOKEN, event);

	cpu->completion.is_fresh &=
		hook->role >= ARMING || (rs_event_level(event) > cpu->completion.level);
	if (hook->role < EXIT) {
		enter(interrupts, hook, event);
	} else if (hook->role < ARMING) {
		leave(interrupts, hook, event);
	} else if (hook->role == ARMING) {
		rs_timers_arm(&interrupts->timers, token, rs_hook_number(hook, TIME, event), event,
			      rs_interrupts_level(interrupts, event));
	} else if (hook->role == DISK) {
		cpu->completion = (Completion){ true, (uint32_t)token, event->task,
						rs_interrupts_level(interrupts, event) };
	} else if (hook->role == TIMERLAT) {
		cpu->has_timerlat = token == TIMERLAT_IN_IRQ;
		cpu->timerlat_due = rs_hook_start(hook, TIME, 1, event);
	} else {
		yield(interrupts, event, rs_hook_start(hook, TIME, 1, event),
		      hook->role == SOFT_NOISE ? RS_IN_SOFTIRQ : RS_IN_HARDIRQ,
		      name_of(interrupts, hook, event));
	}
}

void rs_interrupts_take(RsInterrupts *interrupts, const RsEvent *event)
{
	const RsHook *hook;

	if (event->kind == RS_EVENT_SPAN)
		take_switch(interrupts, event);
	else if (event->kind != RS_EVENT_PICKED)
		take_break(interrupts, event);
	else if ((hook = rs_probes_find(&interrupts->probes, event)))
		take_record(interrupts, hook, event);
}

void rs_interrupts_take_call(RsInterrupts *interrupts, const RsEvent *event)
{
	RsLevel level = rs_interrupts_level(interrupts, event);
	bool is_exit = event->kind == RS_EVENT_CALL_EXIT;
	Cpu *cpu;

	if (event->call.is_user)
		return;
	cpu = &interrupts->cpus[event->cpu];
	if (level && level == cpu->call_level && !nest_for(interrupts, event)->count)
		yield(interrupts, event, cpu->call_time, level, 0);
	if (!cpu->call_level)
		cpu->call_depth = event->call.depth;
	cpu->call_level = is_exit && event->call.depth <= cpu->call_depth ? RS_IN_TASK : level;
	cpu->call_time = event->time;
}

/* Only sched_waking is sure to be written by the waker: the rest may be left to the other CPU. */
static bool may_be_delivery(const RsInterrupts *interrupts, const Frame *frame, const RsEvent *wake)
{
	const char *name = frame ? rs_interrupts_name(interrupts, frame->waker.name) : NULL;

	if (wake->kind != RS_EVENT_WAKEUP || rs_event_level(wake) == RS_IN_SOFTIRQ ||
	    (frame && is_timer(frame->role)))
		return false;
	if (!frame)
		return rs_event_level(wake) == RS_IN_HARDIRQ;
	return name &&
	       (g_str_has_prefix(name, "call_function") || g_str_equal(name, "reschedule") ||
		g_str_equal(name, "IPI") || g_str_equal(name, "EXT"));
}

RsWaker rs_interrupts_waker(RsInterrupts *interrupts, const RsEvent *wake)
{
	Cpu *cpu = &interrupts->cpus[wake->cpu];
	const Frame *frame = frame_of(interrupts, wake);
	RsLevel level = rs_interrupts_level(interrupts, wake);
	RsWaker waker = frame ? frame->waker : (RsWaker){ .kind = RS_WOKEN_BY_INTERRUPT };

	if (cpu->has_timerlat && level == RS_IN_HARDIRQ && !waker.has_due) {
		cpu->has_timerlat = false;
		return (RsWaker){ .kind = RS_WOKEN_BY_TIMER,
				  .has_due = true,
				  .due = cpu->timerlat_due };
	}
	if (may_be_delivery(interrupts, frame, wake))
		return (RsWaker){ .kind = RS_WOKEN_FROM_AFAR };
	if (!frame && level == RS_IN_TASK)
		waker.kind = wake->task > interrupts->probes.capture->n_cpus ? RS_WOKEN_BY_TASK :
									       RS_WOKEN_FROM_AFAR;
	else if (waker.kind == RS_WOKEN_BY_INTERRUPT)
		waker.kind = classify(rs_interrupts_name(interrupts, waker.name));
	waker.has_disk = cpu->completion.is_fresh && cpu->completion.task == wake->task &&
			 cpu->completion.level == level && waker.kind != RS_WOKEN_BY_TIMER &&
			 (frame || waker.kind == RS_WOKEN_BY_TASK);
	waker.disk = cpu->completion.disk;
	return waker;
}

const char *rs_waker_function_name(const RsWaker *waker, RsSymbols *symbols, const RsEvent *wake)
{
	unsigned int source = rs_event_source(symbols->capture, wake)->index;
	RsFunctionId function = rs_symbols_in_kernel(symbols, source, waker->function, false);

	return rs_symbols_get(symbols, function)->name;
}

/* A sample is taken by an interrupt of its own, unless that is a hardware counter's NMI. */
static bool took_sample(const RsInterrupts *interrupts, const Frame *frame, const RsEvent *sample)
{
	const RsSource *source = rs_event_source(interrupts->probes.capture, sample);
	const char *name = rs_interrupts_name(interrupts, frame->waker.name);

	return sample->kind == RS_EVENT_SAMPLE && frame->level == RS_IN_HARDIRQ &&
	       (rs_source_type(source, sample->type)->weight != RS_WEIGHT_EVENTS ||
		(name && strstr(name, "pmu")));
}

uint32_t rs_interrupts_under(const RsInterrupts *interrupts, const RsEvent *event, RsLevel *level)
{
	const Nest *nest = event->cpu == RS_NO_CPU ? NULL : &interrupts->cpus[event->cpu].nest;

	*level = rs_event_level(event);
	for (unsigned int i = nest && nest->task == event->task ? nest->count : 0; i-- > 0;) {
		const Frame *frame = &nest->frames[i];

		if (event->kind == RS_EVENT_STACK ? frame->level == *level :
						    !took_sample(interrupts, frame, event)) {
			*level = frame->level;
			return frame->waker.name;
		}
	}
	return 0;
}
