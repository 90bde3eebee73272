// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds who or what caused a wake-up, from the interrupts that its CPU was inside. */
#include "state/irq_private.h"

#define IRQ_EXIT_NS 50000 /* irq_exit() takes less, even in an emulator */

RsWakerKind rs_irq_classify(const char *name)
{
	static const char *const timers[] = { "local_timer", "arch_timer", "riscv-timer",
					      "TIMER",	     "HRTIMER",	   NULL };

	return name && g_strv_contains(timers, name) ? RS_WOKEN_BY_TIMER : RS_WOKEN_BY_INTERRUPT;
}

/*
 * Returns the interrupt or timer that a wake event was written in, or NULL. If exits are not
 * recorded, only a timer that wakes the task which armed it is known to be still running.
 */
static const Frame *frame_of(RsInterrupts *interrupts, const RsEvent *wake, RsLevel level)
{
	IrqStack *stack = stack_for(interrupts, wake);
	const Frame *top;

	while ((top = top_of(stack)) && top->flagged > level)
		stack->count--;
	if (!top || top->flagged != level)
		return NULL;
	return interrupts->has_exits[top->role] || (level && top->expiry.armed_by &&
						    top->expiry.armed_by == wake->wake.task) ?
		       top :
		       NULL;
}

/* Only sched_waking is sure to be written by the waker: the rest may be left to the other CPU. */
static bool may_be_delivery(const Frame *frame, const char *name, const RsEvent *wake)
{
	if (wake->kind != RS_EVENT_WAKEUP || rs_event_level(wake) == RS_IN_SOFTIRQ ||
	    (frame && is_timer(frame->role)))
		return false;
	if (!frame)
		return rs_event_level(wake) == RS_IN_HARDIRQ;
	return name &&
	       (g_str_has_prefix(name, "call_function") || g_str_equal(name, "reschedule") ||
		g_str_equal(name, "IPI") || g_str_equal(name, "EXT"));
}

/* For a wake event that an interrupt or a timer may have written. */
static G_GNUC_NO_INLINE void blame_interrupt(RsInterrupts *interrupts, const RsEvent *wake,
					     RsWaker *waker)
{
	Cpu *cpu = &interrupts->cpus[wake->cpu];
	RsLevel level = level_of(interrupts, wake);
	const Frame *frame = frame_of(interrupts, wake, level);
	const char *name = frame ? rs_names_get(interrupts->names, frame->name) : NULL;

	waker->level = level;
	if (cpu->has_timerlat && level == RS_IN_HARDIRQ && !(frame && frame->has_due)) {
		cpu->has_timerlat = false;
		waker->kind = RS_WOKEN_BY_TIMER;
		waker->has_due = true;
		waker->due = waker->slack_end = cpu->timerlat_due;
	} else if (may_be_delivery(frame, name, wake)) {
		waker->kind = RS_WOKEN_FROM_AFAR;
	} else if (frame) {
		waker->kind = is_timer(frame->role) ? RS_WOKEN_BY_TIMER : rs_irq_classify(name);
		waker->interrupt = name;
		waker->function = frame->function;
		waker->armed_by = frame->expiry.armed_by;
		waker->has_due = frame->has_due;
		waker->due = frame->expiry.due;
		waker->slack_end = frame->expiry.slack_end;
	} else if (level) {
		waker->kind = RS_WOKEN_BY_INTERRUPT;
	}
	if (frame && frame->role == SOFTIRQ && waker->kind == RS_WOKEN_BY_INTERRUPT) {
		waker->raiser = frame->raise.by;
		waker->raised_by = frame->raise.task;
		waker->raised_at = frame->raise.time;
	}
}

static void find_waker(RsInterrupts *interrupts, const RsEvent *wake, RsWaker *waker)
{
	const Cpu *cpu = &interrupts->cpus[wake->cpu];
	bool is_idle = wake->task <= interrupts->probes.capture->n_cpus;

	*waker = (RsWaker){ .kind = is_idle ? RS_WOKEN_FROM_AFAR : RS_WOKEN_BY_TASK,
			    .task = wake->task,
			    .stream = wake->stream,
			    .cpu = wake->cpu,
			    .follows_interrupt =
				    cpu->hard_exit && wake->time - cpu->hard_exit < IRQ_EXIT_NS };
	if (cpu->stack.count || interrupts->has_parked || rs_event_level(wake))
		blame_interrupt(interrupts, wake, waker);
	if (G_LIKELY(!cpu->completion.is_fresh))
		return;
	waker->disk = cpu->completion.disk;
	waker->has_disk = cpu->completion.task == wake->task &&
			  cpu->completion.level == waker->level &&
			  (waker->kind == RS_WOKEN_BY_TASK ||
			   (waker->kind == RS_WOKEN_BY_INTERRUPT && waker->interrupt));
}

void rs_interrupts_note_waker(RsInterrupts *interrupts, RsTaskId task, const RsEvent *wake)
{
	if (!interrupts->finds_wakers)
		return;
	RS_RESERVE_PAGED(interrupts->wakers, interrupts->waker_capacity, task + 1);
	find_waker(interrupts, wake, &interrupts->wakers[task]);
}

bool rs_interrupts_get_waker(const RsInterrupts *interrupts, RsTaskId task, RsWaker *waker)
{
	if (task >= interrupts->waker_capacity)
		return false;
	*waker = interrupts->wakers[task];
	return true;
}

RS_SNAPSHOT_KNOWS(sizeof(RsWaker), 56);

/* While the wakers are copied, each holds the number of its interrupt's name in its place. */
void rs_irq_visit_wakers(void *data, RsSnapshot *snapshot)
{
	RsInterrupts *interrupts = data;

	if (!rs_snapshot_expect(snapshot, interrupts->waker_capacity <= RS_MOST_UNPAGED))
		return;
	for (uint32_t i = 0; i < interrupts->waker_capacity; i++) {
		RsWaker *waker = &interrupts->wakers[i];

		if (waker->interrupt)
			waker->interrupt = GUINT_TO_POINTER(
				rs_names_add(interrupts->names, waker->interrupt, SIZE_MAX));
	}
	RS_SNAPSHOT_GROWING(snapshot, interrupts->wakers, interrupts->waker_capacity);
	for (uint32_t i = 0; i < interrupts->waker_capacity; i++) {
		RsWaker *waker = &interrupts->wakers[i];
		uintptr_t name = (uintptr_t)waker->interrupt;

		rs_snapshot_expect(snapshot, name < interrupts->n_names &&
						     waker->kind <= RS_WOKEN_FROM_AFAR &&
						     MAX(waker->task, waker->armed_by) <
							     interrupts->tasks->count);
		waker->interrupt = name && name < interrupts->n_names ?
					   rs_names_get(interrupts->names, (uint32_t)name) :
					   NULL;
	}
}
