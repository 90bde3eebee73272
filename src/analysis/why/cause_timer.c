// SPDX-License-Identifier: GPL-2.0-or-later
/* The cause `timer`: a sleep that a timer ended, or a timer that fired late. */
#include "analysis/why/evidence.h"
#include "analysis/why/overrun.h"
#include "base/text.h"

static bool claim_timer(RsPiece *piece, RsCauseKey *key)
{
	if (piece->activity == RS_SLEEPS)
		return piece->entry->ending == RS_ENDED_BY_TIMER && rs_claim_sleep(piece, key);
	key->remark = RS_REMARK_LATE;
	if (piece->run) {
		key->task = rs_run_is_idle(piece->run) || piece->is_summed ? 0 : piece->run->task;
		key->detail = piece->run->detail;
	}
	return true;
}

static bool fired_late(const RsSentence *sentence)
{
	return sentence->largest->key.remark == RS_REMARK_LATE;
}

static void say_timer(const RsSentence *sentence)
{
	if (!fired_late(sentence)) {
		rs_say_state(sentence);
		return;
	}
	rs_say_time(sentence, "the timer fired ", sentence->sum);
	g_string_append(sentence->out, " late");
}

/* The trace shows that the timer had not fired, but seldom what held it up. */
static void doubt_timer(const RsSentence *sentence)
{
	const RsCause *cause = sentence->largest;
	GString *out = sentence->out;

	if (!fired_late(sentence))
		return;
	if (!cause->key.task) {
		g_string_append_printf(out, "Idle exit or a hypervisor may be why; %s to tell.",
				       cause->key.detail ? "run hwlat" : "record -e cpu_idle");
		return;
	}
	rs_say_task(sentence, cause->key.task, RS_NO_PRIO);
	g_string_append(out, " may have held off the timer's interrupt or its softirq, or a "
			     "hypervisor or firmware may have had the CPU; record with ");
	g_string_append_printf(out, "%s-e preemptirq, and try the hwlat tracer, to tell.",
			       rs_why_sees_interrupts(sentence->why) ? "" : "-e irq ");
}

static void advise_timer(const RsSentence *sentence)
{
	const char *advice = "The sleep was asked for, so shorten it or wait for the event itself; "
			     "record with -e sched_switch -R stacktrace to see who asked.";

	if (!fired_late(sentence) && !sentence->largest->is_victim) {
		rs_say_task(sentence, sentence->largest->key.task, RS_NO_PRIO);
		advice = " should not sleep while another task depends on it; record with -e "
			 "sched_switch -R stacktrace to see where both stopped.";
	} else if (fired_late(sentence) && sentence->largest->key.task) {
		advice = "Keep other work off this CPU; on PREEMPT_RT, also give the sleeper a "
			 "real-time policy, so that its timer does not wait for a softirq thread.";
	} else if (fired_late(sentence)) {
		advice = "Hold /dev/cpu_dma_latency at 0; in a guest, give the CPU a host core.";
	}
	g_string_append(sentence->out, advice);
}

static void prove_timer(RsEvidence *evidence, const RsProof *proof)
{
	rs_evidence_add_entry(evidence, &proof->entry);
	if (proof->key.remark != RS_REMARK_LATE)
		return;
	rs_append_duration(
		g_string_append(rs_evidence_add(evidence, proof->from, proof->entry.cpu, 0),
				"the timer is due, and does not fire for the next "),
		proof->to - proof->from);
	rs_evidence_add_entry(evidence, &proof->run);
}

const RsCauseClass rs_timer_cause = {
	.name = "timer",
	.during = RS_TIMER_IS_DUE | RS_SLEEPS,
	.claim = claim_timer,
	.prove = prove_timer,
	.findings = RS_FINDINGS(
		{ "timer", say_timer, .words = { " slept on a timer for ", ", until ", " fired" },
		  .advise = advise_timer, .doubt = doubt_timer, .doubts_machine = true },
		{ "overrun", rs_overrun_say, .share = rs_overrun_share, .is_of_any_cause = true,
		  .names_all_causes = true, .rank = RS_RANK_OVERRUN, .applies = rs_overrun_applies,
		  .refines = "own_work", .advise = rs_overrun_advise, .doubt = rs_overrun_doubt,
		  .prove = rs_overrun_prove }),
	.before_comm = "a timer of ",
	.without_comm = "a timer of a task",
	.meaning = "timer",
	.colour = "timer",
	.legend_order = 6,
};
