// SPDX-License-Identifier: GPL-2.0-or-later
/* The cause `task`: another task held the CPU. */
#include "analysis/why/evidence.h"
#include "analysis/why/summary.h"

#define FEW_SWITCHES 3
#define MANY_SWITCHES 10
/* The fair scheduler lets no single task keep a CPU from another for this long at equal weights. */
#define LONGEST_FAIR_TURN_NS 25000000
#define FAR_NICER 5 /* levels, which leave a task a quarter of the CPU */
#define NICE_0_PRIO 120

static bool claim_task(RsPiece *piece, RsCauseKey *key)
{
	key->task = piece->run ? piece->run->task : 0;
	key->remark = piece->entry->first_cpu == RS_NO_CPU ? RS_REMARK_NONE : RS_REMARK_NO_QUEUE;
	return key->task && key->task != piece->task;
}

static void name(const RsSentence *sentence, const char *before, RsTaskId task, const char *after)
{
	rs_say(sentence, before);
	rs_say_task(sentence, task, RS_NO_PRIO);
	rs_say(sentence, after);
}

static bool is_of(const RsCause *cause, const char *kind)
{
	return g_str_equal(rs_causes[cause->key.kind]->name, kind);
}

static bool sees_timers(const RsSentence *sentence)
{
	return rs_reading_has_types(sentence->why->context->reading, "timer:hrtimer_expire_entry",
				    false);
}

static bool lacks_priorities(const RsSentence *sentence)
{
	return sentence->largest->prio == RS_NO_PRIO;
}

static bool has_most(const RsSentence *sentence)
{
	return sentence->sum > sentence->explanation->length / 2;
}

static void doubt_queue(const RsSentence *sentence)
{
	if (sentence->largest->key.remark == RS_REMARK_NO_QUEUE)
		rs_say(sentence,
		       "The wait may have been on another CPU, behind other tasks; record "
		       "sched_migrate_task to tell.");
}

static int64_t share_of_inversion(const RsCause *cause)
{
	return cause->is_in_chain || cause->is_victim ? 0 : cause->below;
}

static void advise_on_inversion(const RsSentence *sentence)
{
	name(sentence, "Let ", sentence->largest->waiter, " run at the priority of ");
	name(sentence, "", sentence->explanation->victim,
	     " while that waits for it; if they share a lock, make it a PTHREAD_PRIO_INHERIT "
	     "mutex.");
}

bool rs_outlasts_switch(const RsSentence *sentence, int64_t length)
{
	int64_t usual = rs_switch_time_usual(&sentence->why->switch_time);

	return length > (usual ? MANY_SWITCHES * usual : RS_LONGEST_SWITCH_NS);
}

static int64_t share_of_keeping(const RsCause *cause)
{
	return cause->kept;
}

static bool was_not_preempted(const RsSentence *sentence)
{
	/* With these events, a timer that is late in no section was not held off by the task. */
	bool may_hold_timers = !rs_reading_has_types(sentence->why->context->reading,
						     "preemptirq:irq_enable", false);

	return has_most(sentence) && rs_outlasts_switch(sentence, sentence->sum) &&
	       (is_of(sentence->largest, "task") ||
		(is_of(sentence->largest, "timer") && may_hold_timers));
}

static void say_not_preempted(const RsSentence *sentence)
{
	if (is_of(sentence->largest, "timer")) {
		rs_say_time(sentence, "the timer's interrupt came ", sentence->largest_share);
		name(sentence, " late, while ", sentence->largest->key.task, " ran");
		rs_say_stack(sentence);
		return;
	}
	rs_say_holders(sentence);
	if (rs_is_mostly_one(sentence))
		rs_say(sentence, ", despite its lower priority");
}

static void doubt_not_preempted(const RsSentence *sentence)
{
	const RsCause *cause = sentence->largest;

	if (is_of(cause, "timer"))
		rs_say(sentence, "Either that task had interrupts off, or firmware or a hypervisor "
				 "stalled the CPU; record -e preemptirq to tell.");
	else if (!lacks_priorities(sentence) && !sees_timers(sentence))
		rs_say(sentence, "Real-time throttling looks the same; record -e timer to tell.");
	else if (!rs_why_sees_interrupts(sentence->why))
		rs_say(sentence,
		       "Interrupts may have taken that time; record -e irq -e irq_vectors "
		       "to tell.");
	/* Interrupts that keep coming show that the CPU was running. */
	else if (cause->longest_stretch > cause->length / 2 || lacks_priorities(sentence))
		rs_say(sentence,
		       "Firmware or a hypervisor that stalls the CPU looks the same; record "
		       "-e preemptirq to tell.");
	else
		doubt_queue(sentence);
}

static void advise_on_not_preempted(const RsSentence *sentence)
{
	name(sentence, "Keep ", sentence->largest->key.task,
	     " off this CPU, or record -e preemptirq to see where it has interrupts or preemption "
	     "off; a kernel that is not preemptible needs preempt=full.");
}

static int64_t share_of_preemption(const RsCause *cause)
{
	return cause->above;
}

static void doubt_preemption(const RsSentence *sentence)
{
	if (lacks_priorities(sentence))
		rs_say(sentence, "The trace has no priorities, and an equal one fits too; record "
				 "-e sched to tell.");
	else
		doubt_queue(sentence);
}

static void advise_on_preemption(const RsSentence *sentence)
{
	if (rs_advise_on_affinity(sentence))
		return;
	name(sentence, "Give ", sentence->largest->waiter, " a higher priority than ");
	name(sentence, "", sentence->largest->key.task, ", or give them different CPUs.");
}

static int64_t share_of_contention(const RsCause *cause)
{
	return cause->length - cause->above;
}

static bool is_only_a_switch(const RsSentence *sentence)
{
	return sentence->largest->kept &&
	       sentence->sum <= FEW_SWITCHES * rs_switch_time_usual(&sentence->why->switch_time);
}

static void doubt_contention(const RsSentence *sentence)
{
	const RsCause *cause = sentence->largest;
	const RsProof *proof = rs_explanation_proof(sentence->explanation, cause->key.kind);
	bool waiter_is_real_time = rs_prio_is_real_time(proof->entry.prio);

	if (lacks_priorities(sentence) && !cause->kept)
		rs_say(sentence,
		       "The trace has no priorities, so preemption fits too; record -e sched "
		       "to tell.");
	else if (waiter_is_real_time && proof->entry.prio < proof->run.prio &&
		 proof->entry.ending == RS_ENDED_BY_PREEMPTION)
		rs_say(sentence,
		       "A real-time task gives way to a lower one only if it is throttled or "
		       "is being moved; record -e sched -e timer to tell.");
	else if (cause->kept && !is_only_a_switch(sentence))
		rs_say(sentence,
		       "The holder has the lower priority, so a short time with preemption off "
		       "fits too; record -e preemptirq to tell.");
	else if (proof->may_be_throttled)
		rs_say(sentence, "A cgroup's quota was refilled during that wait, so cpu.max "
				 "fits too; record nr_throttled in its cgroup's cpu.stat to tell.");
	else if (!waiter_is_real_time && !sees_timers(sentence) &&
		 MIN(proof->entry.end - proof->entry.start, cause->length) > LONGEST_FAIR_TURN_NS)
		rs_say(sentence, "A cgroup that has used up its cpu.max looks the same; record "
				 "-e timer to tell.");
	else
		doubt_queue(sentence);
}

/* Between ordinary tasks, only their weights let one keep the CPU for many turns. */
static bool advise_on_weights(const RsSentence *sentence, const RsProof *proof)
{
	const RsCause *cause = sentence->largest;

	if (!rs_is_mostly_one(sentence) || rs_prio_is_real_time(cause->prio) ||
	    MIN(proof->entry.end - proof->entry.start, cause->length) <= 4 * LONGEST_FAIR_TURN_NS)
		return false;
	if (proof->entry.prio - cause->prio >= FAR_NICER) {
		g_string_append_printf(sentence->out, "At nice %d, ",
				       proof->entry.prio - NICE_0_PRIO);
		name(sentence, "", cause->waiter, " gets few turns beside ");
		name(sentence, "", cause->key.task,
		     ": bring their nice values closer, or give them different CPUs.");
		return true;
	}
	name(sentence, "Equal weights would give ", cause->waiter,
	     " its turn sooner: see whether it is SCHED_IDLE, or its cgroup has a lower cpu.weight "
	     "than that of ");
	name(sentence, "", cause->key.task, "; or give them different CPUs.");
	return true;
}

static void advise_on_contention(const RsSentence *sentence)
{
	const RsCause *cause = sentence->largest;
	const RsProof *proof = rs_explanation_proof(sentence->explanation, cause->key.kind);

	if (is_only_a_switch(sentence))
		rs_say(sentence,
		       "Nothing needs changing: a switch can take this long in this trace.");
	else if (cause->kept)
		advise_on_not_preempted(sentence);
	else if (rs_prio_is_real_time(proof->entry.prio) || lacks_priorities(sentence))
		advise_on_preemption(sentence);
	else if (!advise_on_weights(sentence, proof) && !rs_advise_on_affinity(sentence))
		name(sentence, "Give ", cause->waiter,
		     " more CPUs to run on, a lower nice value or a real-time priority, or run "
		     "less beside it.");
}

const RsCauseClass rs_task_cause = {
	.name = "task",
	.during = RS_WAITS,
	.claim = claim_task,
	.is_last_resort = true,
	.findings = RS_FINDINGS({ "priority_inversion",
				  rs_say_holders,
				  { "tasks of lower priority" },
				  .share = share_of_inversion,
				  .is_of_any_cause = true,
				  .rank = RS_RANK_INVERSION,
				  .applies = has_most,
				  .refines = "cpu_contention",
				  .lead = ", in a priority inversion: ",
				  .advise = advise_on_inversion,
				  .doubt = doubt_queue },
				{ "not_preempted",
				  say_not_preempted,
				  { "tasks of lower priority" },
				  .share = share_of_keeping,
				  .is_of_any_cause = true,
				  .rank = RS_RANK_NOT_PREEMPTED,
				  .applies = was_not_preempted,
				  .refines = "cpu_contention",
				  .advise = advise_on_not_preempted,
				  .doubt = doubt_not_preempted },
				{ "preempted",
				  rs_say_holders,
				  { "tasks of higher priority" },
				  .share = share_of_preemption,
				  .advise = advise_on_preemption,
				  .doubt = doubt_preemption },
				{ "cpu_contention",
				  rs_say_holders,
				  { "other tasks" },
				  .share = share_of_contention,
				  .advise = advise_on_contention,
				  .doubt = doubt_contention }),
	.before_comm = "waiting for the CPU behind ",
	.without_comm = "waiting for the CPU behind a task",
	.meaning = "behind another task",
	.colour = "task",
	.legend_order = 1,
};
