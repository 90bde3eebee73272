// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The cause `slack`: a sleeper's timer was between its softexpires and its expires. The kernel
 * programs the hardware for the later time, and fires the timer sooner only if another does.
 */
#include "analysis/why/evidence.h"
#include "analysis/why/summary.h"
#include "base/text.h"
#include "state/hrtimers.h"

enum {
	TIMER,
	TIME,
	SOFT_TIME
};

static const RsProbe arming = { "timer:hrtimer_start", { "hrtimer", "expires", "softexpires" } };
static const RsProbe expiry = { "timer:hrtimer_expire_entry", { "hrtimer", "now" } };

typedef struct {
	const RsIntervalSink *sink;
	RsProbes probes;
	RsTimers timers;
	RsExpiry *latest; /* for each CPU */
} Slack;

static void *begin_following(const RsContext *context, const RsIntervalSink *sink)
{
	Slack *slack;

	if (!rs_reading_has_types(context->reading, arming.events, false))
		return NULL;
	slack = g_new(Slack, 1);
	slack->sink = sink;
	rs_probes_init(&slack->probes, context->capture);
	rs_probes_add(&slack->probes, &arming, 0, &arming);
	rs_probes_add(&slack->probes, &expiry, 0, &expiry);
	rs_timers_init(&slack->timers, context->capture);
	slack->latest = g_new0(RsExpiry, context->capture->n_cpus);
	return slack;
}

static void end_following(void *state)
{
	Slack *slack = state;

	rs_probes_clear(&slack->probes);
	rs_timers_clear(&slack->timers);
	g_free(slack->latest);
	g_free(slack);
}

static void take_record(Slack *slack, const RsEvent *record)
{
	const RsHook *hook = rs_probes_find(&slack->probes, record);
	uint64_t timer;
	int64_t time;

	if (!hook || record->cpu == RS_NO_CPU)
		return;
	timer = (uint64_t)rs_hook_number(hook, TIMER, record);
	time = rs_hook_number(hook, TIME, record);
	if (hook->data == &arming)
		rs_timers_arm(&slack->timers, timer, rs_hook_number(hook, SOFT_TIME, record), time,
			      record, RS_IN_TASK);
	else
		rs_timers_expire(&slack->timers, timer, time, record, &slack->latest[record->cpu]);
}

/* An interval must end with the sleep, so its `moved` says where the slack itself ends. */
static void take_sleep(const Slack *slack, const RsEvent *sleep)
{
	const RsWaker *waker = sleep->waker;
	const RsExpiry *fired = waker && waker->has_due ? &slack->latest[waker->cpu] : NULL;

	if (fired && fired->due == waker->due && fired->slack_end > fired->due)
		rs_interval_sink_add(slack->sink,
				     (RsHistoryEntry){ .start = fired->due,
						       .end = sleep->time,
						       .moved = fired->slack_end,
						       .task = sleep->task,
						       .cpu = waker->cpu },
				     "");
}

static void take_event(void *state, const RsEvent *event)
{
	Slack *slack = state;

	if (event->kind == RS_EVENT_PICKED)
		take_record(slack, event);
	else if (event->kind == RS_EVENT_BUFFER_END)
		rs_probes_end_buffer(&slack->probes, event);
	else
		take_sleep(slack, event);
}

/* The history has the timers' records already, for its wakers. */
static const RsFollower follower = {
	.kinds =
		RS_KIND(RS_EVENT_PICKED) | RS_KIND(RS_EVENT_BUFFER_END) | RS_KIND(RS_EVENT_OFF_CPU),
	.begin = begin_following,
	.take = take_event,
	.end = end_following,
};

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
		"timerfd, which has no slack; poll, select and epoll take 0.1%% of their timeout "
		"as slack in any case.",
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
