// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/timeline/perfetto_bundles.h"

#define USUAL_PRIO 120
#define FLAG_HARDIRQ 0x08

/*
 * Perfetto reads prev_state as Linux 4.4 wrote it, unless the trace names a kernel. It has no
 * unknown state. TASK_NOLOAD stands for that, since no kernel reports it alone.
 */
static const uint16_t state_bits[] = {
	[RS_STATE_UNKNOWN] = 0x400, [RS_STATE_RUNNABLE] = 0,  [RS_STATE_PREEMPTED] = 0x800,
	[RS_STATE_SLEEPING] = 0x1,  [RS_STATE_BLOCKED] = 0x2, [RS_STATE_STOPPED] = 0x4,
	[RS_STATE_TRACED] = 0x8,    [RS_STATE_DEAD] = 0x10,   [RS_STATE_ZOMBIE] = 0x20,
	[RS_STATE_PARKED] = 0x200,  [RS_STATE_IDLE] = 0x402,
};

typedef struct {
	char idle_name[16];
} Cpu;

struct RsBundles {
	RsContents *contents;
	GString *name;
	Cpu *cpus;
	uint32_t cpu_capacity;
};

RsBundles *rs_bundles_new(const RsWriter *writer, RsContents *contents)
{
	RsBundles *bundles = RS_POOL_NEW(writer->pool, RsBundles, 1);

	bundles->contents = contents;
	bundles->name = rs_pool_string(writer->pool);
	rs_pool_add_growing(writer->pool, &bundles->cpus);
	return bundles;
}

static const char *idle_name_of(RsBundles *bundles, uint16_t cpu)
{
	RS_RESERVE(bundles->cpus, bundles->cpu_capacity, cpu + 1U);
	if (!*bundles->cpus[cpu].idle_name)
		g_snprintf(bundles->cpus[cpu].idle_name, sizeof(bundles->cpus->idle_name),
			   "swapper/%u", cpu);
	return bundles->cpus[cpu].idle_name;
}

/* When an event is drawn, and how the importer is to take it. */
typedef struct {
	int64_t time, delay;
	RsExportHint hint;
	bool is_hidden;
} Timing;

typedef struct {
	GString *out;
	size_t event, body;
	uint16_t cpu;
	Timing timing;
	uint64_t type;
} OpenEvent;

static OpenEvent open_event(RsBundles *bundles, uint16_t cpu, Timing timing, int32_t tid,
			    unsigned int field)
{
	OpenEvent open = { .out = rs_contents_begin_event(bundles->contents, cpu),
			   .cpu = cpu,
			   .timing = timing,
			   .type = field };

	open.event =
		rs_proto_open(open.out, timing.is_hidden ? RS_BUNDLE_HIDDEN_EVENT : BUNDLE_EVENT);
	rs_proto_number(open.out, FTRACE_TIMESTAMP, timing.time);
	rs_proto_number(open.out, FTRACE_PID, MAX(tid, 0));
	/* Attribute the wake-up to the interrupt, and not to the task that it interrupted. */
	if (tid == RS_NO_TID)
		rs_proto_number(open.out, FTRACE_COMMON_FLAGS, FLAG_HARDIRQ);
	open.body = rs_proto_open(open.out, field);
	return open;
}

static void close_event(RsBundles *bundles, const OpenEvent *open)
{
	rs_proto_close(open->out, open->body);
	if (open->timing.delay)
		rs_proto_number(open->out, RS_FTRACE_DELAY, open->timing.delay);
	if (open->timing.hint)
		rs_proto_number(open->out, RS_FTRACE_HINT, open->timing.hint);
	rs_proto_close(open->out, open->event);
	rs_contents_end_event(bundles->contents, open->cpu, open->timing.time, open->timing.delay,
			      open->type);
}

/* The kernel's events have a task's comm, pid and prio in three fields in a row. */
static void append_runner(RsBundles *bundles, GString *out, unsigned int comm_field,
			  const RsRunner *runner, uint16_t cpu)
{
	const char *no_task = runner->tid ? "(unknown)" : idle_name_of(bundles, cpu);

	rs_proto_text(out, comm_field, runner->task ? runner->comm : no_task);
	rs_proto_number(out, comm_field + 1, runner->tid);
	rs_proto_number(out, comm_field + 2,
			runner->task && runner->prio != RS_NO_PRIO ? runner->prio : USUAL_PRIO);
}

static void write_waking(RsBundles *bundles, const RsDrawnWaking *waking, Timing timing)
{
	OpenEvent open =
		open_event(bundles, waking->cpu, timing, waking->waker_tid, FTRACE_SCHED_WAKING);

	append_runner(bundles, open.out, WAKING_COMM, &waking->woken, waking->cpu);
	if (waking->target_cpu != RS_NO_CPU)
		rs_proto_number(open.out, WAKING_TARGET_CPU, waking->target_cpu);
	close_event(bundles, &open);
}

void rs_bundles_add_waking(RsBundles *bundles, const RsDrawnWaking *waking)
{
	write_waking(bundles, waking,
		     (Timing){ waking->time, waking->delay,
			       .hint = waking->is_early ? RS_HINT_NO_RECORD : RS_HINT_NONE });
}

/* An interrupt on the task's own CPU could not have struck so late, so it is left out. */
static void write_early_waking(RsBundles *bundles, const RsDrawnSwitch *change)
{
	RsDrawnWaking waking = change->waking;

	waking.cpu = change->cpu;
	waking.waker_tid = MAX(waking.waker_tid, 0);
	write_waking(bundles, &waking, (Timing){ change->time, change->delay, .is_hidden = true });
}

static void write_switch_as(RsBundles *bundles, const RsDrawnSwitch *change, RsTaskState state,
			    RsExportHint hint, bool is_hidden)
{
	OpenEvent open = open_event(bundles, change->cpu,
				    (Timing){ change->time, change->delay, hint, is_hidden },
				    change->prev.tid, FTRACE_SCHED_SWITCH);

	append_runner(bundles, open.out, SWITCH_PREV_COMM, &change->prev, change->cpu);
	rs_proto_number(open.out, SWITCH_PREV_STATE, state_bits[state]);
	append_runner(bundles, open.out, SWITCH_NEXT_COMM, &change->next, change->cpu);
	close_event(bundles, &open);
}

void rs_bundles_add_switch(RsBundles *bundles, const RsDrawnSwitch *change)
{
	if (!change->prev.tid && !change->next.tid)
		return;
	if (change->waking.is_early)
		write_early_waking(bundles, change);
	if (change->is_drawn_early) {
		RsDrawnSwitch early = *change;

		early.time--;
		write_switch_as(bundles, &early, early.state, RS_HINT_NO_RECORD, false);
	}
	if (change->is_drawn_unknown)
		write_switch_as(bundles, change, RS_STATE_UNKNOWN, RS_HINT_NO_RECORD, false);
	write_switch_as(bundles, change, change->state, change->hint,
			change->is_hidden || change->is_drawn_unknown);
	if (change->waking.is_held)
		rs_bundles_add_waking(bundles, &change->waking);
}

void rs_bundles_end_sleep(RsBundles *bundles, const RsDrawnSwitch *out, int64_t time)
{
	/* On the same CPU, and drawn later, it is sure to follow the switch. */
	write_waking(
		bundles,
		&(RsDrawnWaking){ .cpu = out->cpu, .target_cpu = RS_NO_CPU, .woken = out->prev },
		(Timing){ MAX(time, out->time + 1), MAX(out->time + 1 - time, 0), RS_HINT_LAST_SEEN,
			  true });
}

void rs_bundles_add_power(RsBundles *bundles, const RsActivity *value, unsigned int field)
{
	OpenEvent open =
		open_event(bundles, value->cpu, (Timing){ .time = value->start }, 0, field);

	rs_proto_number(open.out, POWER_STATE,
			(uint32_t)(int64_t)CLAMP(value->value, RS_NOT_IDLE, UINT32_MAX));
	rs_proto_number(open.out, POWER_CPU, value->cpu);
	close_event(bundles, &open);
}

void rs_bundles_add_edge(RsBundles *bundles, uint16_t cpu, int64_t time)
{
	OpenEvent open = open_event(bundles, cpu, (Timing){ time, 0, RS_HINT_NO_RECORD, true }, 0,
				    FTRACE_SCHED_SWITCH);

	close_event(bundles, &open);
}

static void write_handler_end(RsBundles *bundles, const RsActivity *handler, bool is_exit)
{
	Timing timing = { is_exit ? rs_activity_end(handler) : handler->start, 0,
			  is_exit && handler->is_partial ? RS_HINT_CLOSES : RS_HINT_NONE, true };
	unsigned int field = g_str_equal(handler->group, "softirq")    ? FTRACE_SOFTIRQ_ENTRY :
			     g_str_equal(handler->group, "irq")	       ? FTRACE_IRQ_ENTRY :
			     g_str_equal(handler->name, "local_timer") ? FTRACE_LOCAL_TIMER_ENTRY :
									 FTRACE_GENERIC;
	OpenEvent open = open_event(bundles, handler->cpu, timing, handler->tid,
				    field + (is_exit && field != FTRACE_GENERIC));

	if (field == FTRACE_GENERIC) {
		GString *name = g_string_append(g_string_assign(bundles->name, handler->name),
						is_exit ? "_exit" : "_entry");
		size_t member;

		open.type = rs_digest_add_text(0, name->str, name->len);
		rs_proto_text(open.out, GENERIC_NAME, name->str);
		member = rs_proto_open(open.out, GENERIC_FIELD);
		rs_proto_text(open.out, GENERIC_FIELD_NAME, "vector");
		rs_proto_number(open.out, GENERIC_FIELD_SIGNED, (int64_t)handler->value);
		rs_proto_close(open.out, member);
	} else {
		rs_proto_number(open.out, INTERRUPT_NUMBER, (int64_t)handler->value);
	}
	if (field == FTRACE_IRQ_ENTRY && !is_exit)
		rs_proto_text(open.out, INTERRUPT_NAME, handler->name);
	close_event(bundles, &open);
}

void rs_bundles_add_handler(RsBundles *bundles, const RsActivity *handler)
{
	write_handler_end(bundles, handler, false);
	write_handler_end(bundles, handler, true);
}

void rs_bundles_note_loss(RsBundles *bundles, uint16_t cpu)
{
	rs_contents_note_loss(bundles->contents, cpu);
}
