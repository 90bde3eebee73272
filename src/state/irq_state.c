// SPDX-License-Identifier: GPL-2.0-or-later
#include "state/irq_names.h"
#include "state/irq_private.h"
#include "tracepoint/requirements.h"

#define MOST_NAMES 65536
#define TIMERLAT_IN_IRQ 0

#define ROLE_BIT(role) (1U << (role))

/* Indexes of a probe's fields. An entry and its exit have the same TOKEN. */
enum {
	TOKEN,
	NAME,
	TARGET = NAME,
	TIME,
	FUNCTION,
	SOFT_TIME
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
	[ARMING] = { "timer:hrtimer_start", { "hrtimer", NULL, "expires", NULL, "?softexpires" } },
	[DISK] = { "block:block_rq_complete", { "dev" } },
	[TIMERLAT] = { "ftrace:timerlat", { "context", NULL, "timer_latency" } },
	[HARD_NOISE] = { "osnoise:irq_noise", { "vector", "?desc", "duration" } },
	[SOFT_NOISE] = { "osnoise:softirq_noise", { "vector", NULL, "duration" } },
	[NMI_NOISE] = { "osnoise:nmi_noise", { NULL, NULL, "duration" } },
	[RAISE] = { "irq:softirq_raise", { "vec" } },
	[CALL_QUEUED] = { "csd:csd_queue_cpu", { "csd", [TARGET] = "cpu" } },
	[CALL_BEGINS] = { "csd:csd_function_entry", { "csd" } },
	[CALL_ENDS] = { "csd:csd_function_exit", { "csd" } },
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

/* The roles of entries and exits that the capture has a format for. */
static uint32_t roles_with_format(const RsCapture *capture)
{
	uint32_t roles = 0;

	RS_FOR_SOURCES (source, capture)
		for (unsigned int type = 0; type < source->types->len; type++)
			for (Role role = 0; role < ARMING; role++)
				if (rs_type_matches(rs_source_type(source, type),
						    probes_by_role[role].events))
					roles |= ROLE_BIT(role);
	return roles;
}

static bool corrects_softirq_flag(const RsCapture *capture, uint32_t roles)
{
	return (roles & ROLE_BIT(SOFTIRQ)) && (roles & ROLE_BIT(EXIT + SOFTIRQ)) &&
	       !has_exact_softirq_flag(capture);
}

bool rs_interrupts_may_mislead(const RsCapture *capture)
{
	uint32_t roles = roles_with_format(capture);

	return roles & roles >> EXIT;
}

uint32_t rs_interrupts_check(const RsReading *finished)
{
	const RsCapture *capture = finished->capture;
	uint32_t assumed = roles_with_format(capture) & ~finished->unrecorded, recorded = 0, wrong;

	for (Role role = 0; role < ARMING; role++)
		if ((assumed & ROLE_BIT(role)) &&
		    rs_reading_has_types(finished, probes_by_role[role].events, false))
			recorded |= ROLE_BIT(role);
	wrong = assumed & ~recorded;
	if ((recorded & wrong >> EXIT) ||
	    corrects_softirq_flag(capture, assumed) != corrects_softirq_flag(capture, recorded))
		return finished->unrecorded | wrong;
	return finished->unrecorded;
}

static void visit_stack(const RsInterrupts *interrupts, const IrqStack *stack, uint32_t n_names,
			RsSnapshot *snapshot)
{
	RsTaskId highest = stack->task;

	if (!rs_snapshot_expect(snapshot, stack->count <= MOST_NESTED))
		return;
	for (const Frame *frame = stack->frames; frame < stack->frames + stack->count; frame++) {
		rs_snapshot_expect(snapshot, frame->role < N_PAIRED && frame->name < n_names);
		highest = MAX(highest, MAX(frame->raise.task, frame->expiry.armed_by));
	}
	rs_snapshot_expect(snapshot, highest < interrupts->tasks->count);
}

static void visit_parked(RsInterrupts *interrupts, uint32_t n_names, RsSnapshot *snapshot)
{
	g_autoptr(GArray) stacks = g_array_new(FALSE, FALSE, sizeof(IrqStack));
	GHashTableIter iter;
	void *parked;

	g_hash_table_iter_init(&iter, interrupts->parked);
	while (g_hash_table_iter_next(&iter, NULL, &parked))
		g_array_append_vals(stacks, parked, 1);
	rs_snapshot_array(snapshot, stacks);
	if (!rs_snapshot_restores(snapshot))
		return;
	g_hash_table_remove_all(interrupts->parked);
	for (unsigned int i = 0; i < stacks->len; i++) {
		const IrqStack *stack = &g_array_index(stacks, IrqStack, i);

		visit_stack(interrupts, stack, n_names, snapshot);
		g_hash_table_insert(interrupts->parked, GUINT_TO_POINTER(stack->task),
				    g_memdup2(stack, sizeof(*stack)));
	}
}

RS_SNAPSHOT_KNOWS(sizeof(RsInterrupts) - sizeof(RsProbes) - sizeof(RsTimers) + sizeof(Cpu), 1000);

static void visit_interrupts(void *data, RsSnapshot *snapshot)
{
	RsInterrupts *interrupts = data;
	unsigned int n_cpus = interrupts->probes.capture->n_cpus;

	RS_SNAPSHOT_ITEMS(snapshot, interrupts->cpus, n_cpus);
	rs_snapshot_flag(snapshot, &interrupts->has_parked);
	rs_probes_visit(&interrupts->probes, snapshot);
	rs_snapshot_expect(snapshot, rs_timers_visit(&interrupts->timers, snapshot) <
					     interrupts->tasks->count);
	interrupts->n_names = rs_names_visit(interrupts->names, snapshot);
	rs_snapshot_expect(snapshot, rs_map_visit(&interrupts->names_by_digest, snapshot) <
					     interrupts->n_names);
	visit_parked(interrupts, interrupts->n_names, snapshot);
	for (unsigned int cpu = 0; cpu < n_cpus; cpu++)
		visit_stack(interrupts, &interrupts->cpus[cpu].stack, interrupts->n_names,
			    snapshot);
}

RsInterrupts *rs_interrupts_new(const RsReading *reading, const RsTasks *tasks,
				RsBatchBuilder *builder)
{
	const RsCapture *capture = reading->capture;
	RsInterrupts *interrupts = g_new0(RsInterrupts, 1);
	uint32_t roles = roles_with_format(capture) & ~reading->unrecorded;
	uint64_t variant = (uint64_t)roles << 1 | rs_interrupts_are_in_full(reading->followed);

	rs_probes_init_roles(&interrupts->probes, capture, probes_by_role,
			     G_N_ELEMENTS(probes_by_role));
	rs_timers_init(&interrupts->timers, capture);
	for (Role role = 0; role < N_PAIRED; role++)
		interrupts->has_exits[role] = roles & ROLE_BIT(EXIT + role);
	interrupts->trusts_softirq_flag = !corrects_softirq_flag(capture, roles);
	interrupts->finds_wakers = rs_interrupts_are_in_full(reading->followed);
	interrupts->follows_calls = interrupts->finds_wakers && (reading->followed & RS_KINDS_CALL);
	interrupts->tasks = tasks;
	interrupts->builder = builder;
	rs_carry_add(&builder->carry, "interrupts", variant, visit_interrupts, interrupts);
	rs_carry_add(&builder->carry, "wakers", variant, rs_irq_visit_wakers, interrupts);
	interrupts->cpus = g_new0(Cpu, capture->n_cpus);
	for (unsigned int cpu = 0; cpu < capture->n_cpus; cpu++)
		interrupts->cpus[cpu].since = RS_BEFORE_ALL_TIME;
	interrupts->parked = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	interrupts->names = rs_names_new();
	rs_map_init(&interrupts->names_by_digest);
	interrupts->scratch = g_string_new(NULL);
	return interrupts;
}

void rs_interrupts_free(RsInterrupts *interrupts)
{
	rs_probes_clear(&interrupts->probes);
	g_free(interrupts->cpus);
	rs_paged_free(interrupts->wakers);
	g_hash_table_unref(interrupts->parked);
	rs_timers_clear(&interrupts->timers);
	rs_names_free(interrupts->names);
	rs_map_clear(&interrupts->names_by_digest);
	g_string_free(interrupts->scratch, TRUE);
	g_free(interrupts);
}

void rs_interrupts_subscribe(RsSubscription *subscription, RsKindSet kinds)
{
	rs_subscribe_to_probes(subscription, probes_by_role, G_N_ELEMENTS(probes_by_role));
	subscription->kinds |= kinds | RS_KIND(RS_EVENT_PICKED) |
			       (kinds & RS_KIND(RS_EVENT_WAKER) ? RS_KINDS_WAKE : 0);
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

/* Sends an interval of an interrupt. It ends at the event, and lies on the event's task. */
static void send(RsInterrupts *interrupts, RsEventKind kind, const RsEvent *event, int64_t start,
		 uint32_t name, unsigned int flags)
{
	RsCarry *carry = &interrupts->builder->carry;

	if (start < event->time && rs_carry_is_before(carry, start))
		rs_carry_note(carry, (RsReach){ start, event->time, event->task, kind,
						.flags = (uint8_t)flags });
	if (rs_builder_wants(interrupts->builder, kind))
		*rs_builder_add(interrupts->builder, kind) =
			(RsEvent){ .time = event->time,
				   .irq_name = rs_names_get(interrupts->names, name),
				   .task = event->task,
				   .cpu = event->cpu,
				   .kind = kind,
				   .flags = (uint8_t)flags,
				   .interval = { .start = start, .name = name } };
}

static unsigned int flag_of(RsLevel level)
{
	return level == RS_IN_HARDIRQ ? RS_EVENT_IN_HARDIRQ : level ? RS_EVENT_IN_SOFTIRQ : 0;
}

static void yield(RsInterrupts *interrupts, const RsEvent *event, int64_t start, RsLevel level,
		  uint32_t name)
{
	Cpu *cpu = &interrupts->cpus[event->cpu];
	bool is_call = RS_KIND(event->kind) & RS_KINDS_CALL;
	bool is_cut_off = event->kind == RS_EVENT_SPAN && !(event->flags & RS_EVENT_SWITCHED);

	start = MAX(start, cpu->since);
	/* A soft interrupt can move with its task to a CPU that has shown nothing yet. */
	if (level && start < event->time && start != RS_BEFORE_ALL_TIME)
		send(interrupts, is_call ? RS_EVENT_FLAGGED_INTERRUPT : RS_EVENT_INTERRUPT, event,
		     start, name, flag_of(level) | (is_cut_off ? RS_EVENT_PARTIAL : 0));
	cpu->since = MAX(cpu->since, event->time);
}

/* Where only entries are recorded, nothing shows how long an interrupt lasted. */
RS_HOT_INLINE void yield_innermost(RsInterrupts *interrupts, const RsEvent *event)
{
	Cpu *cpu = &interrupts->cpus[event->cpu];
	const Frame *top = top_of(&cpu->stack);

	if (top && interrupts->has_exits[top->role])
		yield(interrupts, event, cpu->since, top->level, top->name);
	cpu->since = MAX(cpu->since, event->time);
}

/* Parks the last task's interrupts and restores this task's. Only a softirq can be preempted. */
void rs_irq_switch_stacks(RsInterrupts *interrupts, IrqStack *stack, RsTaskId task)
{
	g_autofree void *parked = NULL;

	while (stack->count && (top_of(stack)->level == RS_IN_HARDIRQ ||
				!interrupts->has_exits[top_of(stack)->role]))
		stack->count--;
	if (stack->count)
		g_hash_table_insert(interrupts->parked, GUINT_TO_POINTER(stack->task),
				    g_memdup2(stack, sizeof(*stack)));
	stack->count = 0;
	if (g_hash_table_steal_extended(interrupts->parked, GUINT_TO_POINTER(task), NULL, &parked))
		*stack = *(IrqStack *)parked;
	interrupts->has_parked = g_hash_table_size(interrupts->parked);
}

static RsLevel correct_level(const RsInterrupts *interrupts, RsEvent *record)
{
	RsLevel level = level_of(interrupts, record);

	if (level == RS_IN_TASK)
		record->flags &= ~RS_EVENT_IN_SOFTIRQ;
	return level;
}

static void leave_at_span_end(RsInterrupts *interrupts, const RsEvent *span)
{
	IrqStack *stack = stack_for(interrupts, span);

	if (!stack->count)
		return;
	/* The trace may stop inside an interrupt that never returns. */
	if (span->flags == RS_EVENT_PARTIAL)
		yield_innermost(interrupts, span);
	if (span->flags != RS_EVENT_SWITCHED)
		stack->count = 0;
	else if (top_of(stack)->level == RS_IN_SOFTIRQ)
		yield_innermost(interrupts, span);
	rs_irq_switch_stacks(interrupts, stack, 0);
}

static G_GNUC_NO_INLINE void end_eventful_span(RsInterrupts *interrupts, unsigned int number,
					       RsTaskId task, int64_t time, unsigned int flags)
{
	Cpu *cpu = &interrupts->cpus[number];

	if (cpu->stack.count || interrupts->has_parked)
		leave_at_span_end(interrupts, &(RsEvent){ .time = time,
							  .task = task,
							  .cpu = (uint16_t)number,
							  .kind = RS_EVENT_SPAN,
							  .flags = (uint8_t)flags });
	if (cpu->raises.mask && task != rs_idle_task(number))
		rs_softirq_note_run(&cpu->raises, task);
}

void rs_interrupts_end_span(RsInterrupts *interrupts, unsigned int number, RsTaskId task,
			    int64_t time, unsigned int flags)
{
	Cpu *cpu = &interrupts->cpus[number];

	if (G_UNLIKELY(cpu->stack.count | interrupts->has_parked | cpu->raises.mask))
		end_eventful_span(interrupts, number, task, time, flags);
	cpu->stack.task = task;
	cpu->hard_exit = 0;
	cpu->since = MAX(cpu->since, time);
	cpu->knows_softirqs |= flags & RS_EVENT_SWITCHED;
	cpu->completion.is_fresh = cpu->raises.is_in_call = false;
	cpu->call_level = RS_IN_TASK;
}

void rs_interrupts_take_break(RsInterrupts *interrupts, const RsEvent *event)
{
	const RsCapture *capture = interrupts->probes.capture;

	for (unsigned int i = 0; i < capture->n_cpus; i++)
		if (event->kind == RS_EVENT_BUFFER_END || i == event->cpu)
			interrupts->cpus[i] = (Cpu){ .since = interrupts->cpus[i].since };
	g_hash_table_remove_all(interrupts->parked);
	if (event->kind == RS_EVENT_LOSS)
		rs_timers_note_gap(&interrupts->timers, event->loss.until);
	else
		rs_probes_end_buffer(&interrupts->probes, event);
}

/* Whether `inner` can run inside `outer`. If not, the exit of `outer` is missing. */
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
	IrqStack *stack = stack_for(interrupts, event);
	Frame frame = { .token = (uint64_t)rs_hook_number(hook, TOKEN, event),
			.role = hook->role,
			.level = hook->role == SOFTIRQ ? RS_IN_SOFTIRQ : RS_IN_HARDIRQ,
			.flagged = rs_event_level(event),
			.name = name_of(interrupts, hook, event) };
	const Frame *outer;

	while ((outer = top_of(stack)) &&
	       (stack->count == MOST_NESTED || !can_hold(interrupts, outer, &frame)))
		stack->count--;
	yield_innermost(interrupts, event);
	if (frame.role == SOFTIRQ)
		frame.raise = rs_softirq_begin(&interrupts->cpus[event->cpu].raises, frame.token);
	/* A device can add work to a softirq that is under way, without raising it again. */
	if (G_UNLIKELY(outer) && outer->raise.by == RS_RAISER_TASK && frame.role == HANDLER &&
	    rs_irq_classify(rs_names_get(interrupts->names, frame.name)) != RS_WOKEN_BY_TIMER)
		top_of(stack)->raise.by = RS_RAISER_UNKNOWN;
	if (is_timer(frame.role)) {
		bool is_part = outer && outer->flagged == frame.flagged;

		frame.level = is_part ? outer->level : frame.flagged;
		frame.name = is_part ? outer->name : frame.name;
		frame.function = (uint64_t)rs_hook_number(hook, FUNCTION, event);
		if (frame.role == HRTIMER)
			frame.has_due = rs_timers_expire(&interrupts->timers, frame.token,
							 rs_hook_number(hook, TIME, event), event,
							 &frame.expiry);
	}
	stack->frames[stack->count++] = frame;
}

static void leave(RsInterrupts *interrupts, const RsHook *hook, const RsEvent *event)
{
	IrqStack *stack = stack_for(interrupts, event);
	uint64_t token = (uint64_t)rs_hook_number(hook, TOKEN, event);
	Role role = hook->role - EXIT;

	interrupts->cpus[event->cpu].knows_softirqs |= role == SOFTIRQ;
	for (unsigned int i = stack->count; i-- > 0;) {
		if (stack->frames[i].role == role && stack->frames[i].token == token) {
			stack->count = i + 1;
			yield_innermost(interrupts, event);
			if (stack->frames[--stack->count].level == RS_IN_HARDIRQ)
				interrupts->cpus[event->cpu].hard_exit = event->time;
			return;
		}
	}
	/* The CPU came into view inside this interrupt, so its start is not known. */
	send(interrupts, RS_EVENT_INTERRUPT, event, event->time, 0, RS_EVENT_UNSURE);
}

/* Whose act a record is. What a softirq does is its own raiser's act. */
static RsRaise find_actor(RsInterrupts *interrupts, const RsEvent *record)
{
	const RsSoftirqRaises *raises = &interrupts->cpus[record->cpu].raises;
	RsLevel level = level_of(interrupts, record);
	const Frame *top = top_of(stack_for(interrupts, record));

	if (raises->is_in_call)
		return (RsRaise){ record->time, raises->sender.task, RS_RAISER_TASK };
	if (level == RS_IN_HARDIRQ || (level && top && top->role != SOFTIRQ) ||
	    (!level && record->task == rs_idle_task(record->cpu)))
		return (RsRaise){ .by = RS_RAISER_NO_TASK };
	if (level && (!top || !interrupts->has_exits[SOFTIRQ]))
		return (RsRaise){ .by = RS_RAISER_UNKNOWN };
	if (level && top->raise.task != record->task)
		return top->raise;
	return (RsRaise){ record->time, record->task, level ? top->raise.by : RS_RAISER_TASK };
}

/* Follows a task's softirq to the CPU that RPS steers its packets to. */
static void take_remote_call(RsInterrupts *interrupts, const RsHook *hook, const RsEvent *event)
{
	uint64_t csd = (uint64_t)rs_hook_number(hook, TOKEN, event);
	uint64_t target = (uint64_t)rs_hook_number(hook, TARGET, event);
	RsSoftirqRaises *raises = &interrupts->cpus[event->cpu].raises;

	if (hook->role != CALL_QUEUED) {
		raises->is_in_call = hook->role == CALL_BEGINS && csd && csd == raises->csd &&
				     raises->sender.by == RS_RAISER_TASK;
		raises->csd = csd == raises->csd ? 0 : raises->csd;
	} else if (target < interrupts->probes.capture->n_cpus &&
		   level_of(interrupts, event) == RS_IN_SOFTIRQ) {
		interrupts->cpus[target].raises.sender = find_actor(interrupts, event);
		interrupts->cpus[target].raises.csd = csd;
	}
}

void rs_interrupts_take_picked(RsInterrupts *interrupts, const RsEvent *event)
{
	const RsHook *hook = rs_probes_find(&interrupts->probes, event);
	uint64_t token;
	Cpu *cpu;

	if (!hook)
		return;
	cpu = &interrupts->cpus[event->cpu];
	token = (uint64_t)rs_hook_number(hook, TOKEN, event);
	cpu->completion.is_fresh &=
		hook->role >= ARMING || (rs_event_level(event) > cpu->completion.level);
	if (hook->role < EXIT) {
		enter(interrupts, hook, event);
	} else if (hook->role < ARMING) {
		leave(interrupts, hook, event);
	} else if (hook->role == ARMING) {
		rs_timers_arm(&interrupts->timers, token, rs_hook_number(hook, SOFT_TIME, event),
			      rs_hook_number(hook, TIME, event), event,
			      level_of(interrupts, event));
	} else if (hook->role == DISK) {
		cpu->completion = (Completion){ true, (uint32_t)token, event->task,
						level_of(interrupts, event) };
	} else if (hook->role == RAISE) {
		rs_softirq_raise(&cpu->raises, token, find_actor(interrupts, event));
	} else if (hook->role >= CALL_QUEUED && hook->role <= CALL_ENDS) {
		take_remote_call(interrupts, hook, event);
	} else if (hook->role == TIMERLAT) {
		cpu->has_timerlat = token == TIMERLAT_IN_IRQ;
		cpu->timerlat_due = rs_hook_start(hook, TIME, 1, event);
	} else {
		yield(interrupts, event, rs_hook_start(hook, TIME, 1, event),
		      hook->role == SOFT_NOISE ? RS_IN_SOFTIRQ : RS_IN_HARDIRQ,
		      name_of(interrupts, hook, event));
	}
}

uint8_t rs_interrupts_call_flags(const RsInterrupts *interrupts)
{
	if (interrupts->follows_calls)
		return RS_EVENT_IN_HARDIRQ | RS_EVENT_IN_SOFTIRQ;
	return interrupts->trusts_softirq_flag ? 0 : RS_EVENT_IN_SOFTIRQ;
}

void rs_interrupts_take_call(RsInterrupts *interrupts, RsEvent *event)
{
	RsLevel level = correct_level(interrupts, event);
	bool is_exit = event->kind == RS_EVENT_CALL_EXIT;
	Cpu *cpu;

	if (event->call.is_user || !interrupts->follows_calls)
		return;
	cpu = &interrupts->cpus[event->cpu];
	if (level && level == cpu->call_level && !stack_for(interrupts, event)->count)
		yield(interrupts, event, cpu->call_time, level, 0);
	if (!cpu->call_level)
		cpu->call_depth = event->call.depth;
	cpu->call_level = is_exit && event->call.depth <= cpu->call_depth ? RS_IN_TASK : level;
	cpu->call_time = event->time;
}

/* Whether the interrupt is the one that took the sample, and not one that it struck. */
static bool took_sample(const RsInterrupts *interrupts, const Frame *frame, const RsEvent *sample)
{
	const RsSource *source = rs_event_source(interrupts->probes.capture, sample);
	const char *name = rs_names_get(interrupts->names, frame->name);

	return sample->kind == RS_EVENT_SAMPLE && frame->level == RS_IN_HARDIRQ &&
	       (rs_source_type(source, sample->type)->weight != RS_WEIGHT_EVENTS ||
		(name && strstr(name, "pmu")));
}

void rs_interrupts_take_stack(RsInterrupts *interrupts, RsEvent *event)
{
	const IrqStack *stack =
		event->cpu == RS_NO_CPU ? NULL : &interrupts->cpus[event->cpu].stack;
	RsLevel level;
	uint32_t name = 0;

	if (!rs_builder_wants(interrupts->builder, RS_EVENT_IRQ_CONTEXT))
		return;
	level = correct_level(interrupts, event);
	for (unsigned int i = stack && stack->task == event->task ? stack->count : 0; i-- > 0;) {
		const Frame *frame = &stack->frames[i];

		if (event->kind == RS_EVENT_STACK ? frame->level == level :
						    !took_sample(interrupts, frame, event)) {
			level = frame->level;
			name = frame->name;
			break;
		}
	}
	send(interrupts, RS_EVENT_IRQ_CONTEXT, event, event->time, name, flag_of(level));
}
