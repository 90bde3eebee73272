// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The cause `slack`: a sleeper's timer was between its softexpires and its expires. The kernel
 * programs the hardware for the later time, and fires the timer sooner only if another does.
 */
#include "analysis/why/evidence.h"
#include "analysis/why/summary.h"
#include "base/text.h"

static void *begin(RsHistorySink *sink)
{
	return rs_history_may_have(sink, "timer:hrtimer_start") ? g_memdup2(sink, sizeof(*sink)) :
								  NULL;
}

/* An interval must end with the sleep, so its `moved` says where the slack itself ends. */
static void describe(void *sink, RsKeptInterval *kept)
{
	const RsEvent *sleep = kept->event;
	const RsWaker *waker = sleep->waker;

	if (sleep->kind == RS_EVENT_OFF_CPU && waker && waker->has_due &&
	    waker->slack_end > waker->due)
		rs_history_offer_interval(sink,
					  (RsHistoryEntry){ .start = waker->due,
							    .end = sleep->time,
							    .moved = waker->slack_end,
							    .task = sleep->task,
							    .cpu = waker->cpu },
					  "");
}

static const RsFollower follower = { .begin = begin, .describe = describe, .end = g_free };

static bool claim_slack(RsPiece *piece, RsCauseKey *key)
{
	const RsHistoryEntry *interval = piece->interval;

	if (!rs_entry_covers(interval, piece->to) || interval->end != piece->entry->end)
		return false;
	if (piece->to <= interval->moved)
		return rs_claim_interval(piece, key);
	/* The time after `expires` has another cause, which must not reach back into the slack. */
	piece->from = MAX(piece->from, interval->moved);
	return false;
}

static void say_slack(const RsSentence *sentence)
{
	RsTaskId task = sentence->largest->key.task;

	g_string_append(sentence->out, "timer slack let the kernel put off ");
	if (task == sentence->explanation->victim) {
		g_string_append(sentence->out, "its wake-up");
	} else {
		g_string_append(sentence->out, "the wake-up of ");
		rs_say_subject(sentence, task);
	}
	rs_say_time(sentence, " by ", sentence->sum);
}

static void advise_slack(const RsSentence *sentence)
{
	const RsTasks *tasks = sentence->why->context->tasks;

	g_string_append_printf(
		sentence->out,
		"Lower /proc/%d/timerslack_ns, give the task a real-time policy, or wait on a "
		"timerfd, which has no slack; for other tasks, poll, select and epoll take at "
		"least "
		"0.1%% of their timeout as slack, up to 100 ms.",
		tasks->items[sentence->largest->key.task].tid);
}

static void prove_slack(RsEvidence *evidence, const RsProof *proof)
{
	const RsHistoryEntry *slack = &proof->interval;

	rs_evidence_add_entry(evidence, &proof->entry);
	g_string_append(rs_evidence_add(evidence, slack->start, slack->cpu, slack->task),
			" asked to be woken now (softexpires)");
	rs_append_duration(g_string_append(rs_evidence_add(evidence, slack->moved, slack->cpu, 0),
					   "the timer has used a slack of "),
			   slack->moved - slack->start);
}

const RsCauseClass rs_slack_cause = {
	.name = "slack",
	.follower = &follower,
	.scope = RS_OF_TASK,
	.during = RS_TIMER_IS_DUE | RS_SLEEPS,
	.claim = claim_slack,
	.prove = prove_slack,
	.findings = RS_FINDINGS(
		{ "timer_slack", say_slack, .rank = RS_RANK_POLICY, .advise = advise_slack }),
	.before_comm = "the timer slack of ",
	.without_comm = "timer slack",
	.meaning = "timer slack",
	.colour = "tint-2",
	.legend_order = 6,
};
