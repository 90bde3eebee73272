// SPDX-License-Identifier: GPL-2.0-or-later
/* The cause `throttled`: a limit that the kernel enforces held the task back. */
#include <inttypes.h>

#include "analysis/why/evidence.h"
#include "analysis/why/summary.h"
#include "analysis/why/throttling.h"
#include "base/text.h"

static const struct {
	const char *by, *advice;
	const char *sleeps_in; /* the function that calls schedule_timeout() for a penalty */
} limits[RS_LIMITS] = {
	[RS_LIMIT_CPU_MAX] = { "by its cgroup's CPU quota (cpu.max)",
			       "Raise the cgroup's cpu.max or cpu.max.burst, or run fewer threads "
			       "in "
			       "it; nr_throttled in its cpu.stat counts these stalls.",
			       NULL },
	[RS_LIMIT_RT] = { "by the limit on real-time tasks",
			  "Let the real-time tasks on that CPU sleep more, move ordinary tasks off "
			  "it, or change kernel.sched_rt_runtime_us (since Linux 6.12, "
			  "sched/fair_server in debugfs).",
			  NULL },
	[RS_LIMIT_DEADLINE] = { "by its SCHED_DEADLINE runtime",
				"Give the task a sched_runtime that covers its longest job, or "
				"shorten that job.",
				NULL },
	[RS_LIMIT_MEMORY_HIGH] = { "by its cgroup's memory.high",
				   "Raise the cgroup's memory.high, or use less memory in it. If "
				   "high "
				   "does not rise in its memory.events, the limit is "
				   "memory.swap.high.",
				   "mem_cgroup_handle_over_high" },
	[RS_LIMIT_DIRTY_PAGES] = { "by the limit on dirty pages",
				   "Write more slowly or to a faster disk, or raise vm.dirty_bytes "
				   "or "
				   "vm.dirty_ratio, and the cgroup's memory limit if it has one.",
				   "balance_dirty_pages" },
};

/* These functions also reclaim and take locks, so only a timeout right inside them is a penalty. */
static RsLimit limit_in_stack(const RsStackSet *stacks, RsNodeId stack)
{
	bool callee_is_timeout = true;

	for (; stack && stack != stacks->root; stack = stacks->tree.nodes[stack].parent) {
		const char *name =
			rs_symbols_get(stacks->symbols, stacks->tree.nodes[stack].function)->name;

		for (RsLimit limit = RS_LIMIT_MEMORY_HIGH; callee_is_timeout && limit < RS_LIMITS;
		     limit++)
			if (g_str_has_prefix(name + strspn(name, "_"), limits[limit].sleeps_in))
				return limit;
		callee_is_timeout = strstr(name, "schedule_timeout");
	}
	return RS_LIMITS;
}

static bool claim_stretch(RsPiece *piece, RsCauseKey *key)
{
	RsThrottle throttle;

	if (!rs_entry_covers(piece->interval, piece->to))
		return false;
	throttle = rs_throttle_of(piece->interval);
	piece->may_be_throttled = throttle.doubt == RS_ONLY_SUSPECTED;
	if (piece->may_be_throttled)
		return false;
	if (piece->to > throttle.time.to) {
		/* The next rules get only the time after the stretch. */
		piece->from = MAX(piece->from, throttle.time.to);
		return false;
	}
	if (throttle.limit == RS_LIMIT_RT && piece->run && !rs_run_is_idle(piece->run) &&
	    rs_class_of_prio(piece->run->prio) < RS_CLASS_FAIR)
		return false;
	piece->stretch = throttle.time;
	if (!throttle.sign && throttle.doubt)
		key->remark = RS_REMARK_NO_TIMER;
	return rs_claim_interval(piece, key);
}

static bool claim_throttled(RsPiece *piece, RsCauseKey *key)
{
	const RsHistory *history = piece->history;
	const RsHistoryEntry *sleep = piece->entry;
	RsLimit limit;

	if (piece->activity == RS_WAITS || !sleep->stack)
		return claim_stretch(piece, key);
	limit = limit_in_stack(&history->stacks, sleep->stack);
	/* A stack that has the kernel's names, and shows no penalty, outweighs the events. */
	if (limit == RS_LIMITS)
		return !rs_stack_set_find(&history->stacks, sleep->stack, "schedule __schedule") &&
		       claim_stretch(piece, key);
	piece->stretch = (RsWindow){ sleep->start, sleep->end };
	key->task = sleep->task;
	key->detail = rs_names_add(history->details, rs_limit_names[limit], SIZE_MAX);
	return true;
}

static RsLimit limit_of(const RsWhy *why, RsCauseKey key)
{
	RsLimit limit = 0;

	while (!g_str_equal(rs_limit_names[limit], rs_names_get(why->history.details, key.detail)))
		limit++;
	return limit;
}

/* What the longest stretch rests on. A penalty that its stack shows needs nothing more. */
static RsThrottle throttle_in(const RsWhy *why, const RsProof *proof)
{
	RsThrottle throttle = { .limit = limit_of(why, proof->key) };

	if (proof->interval.type)
		throttle = rs_throttle_of(&proof->interval);
	if (limit_in_stack(&why->history.stacks, proof->entry.stack) != RS_LIMITS)
		throttle.doubt = RS_SURELY_THROTTLED;
	return throttle;
}

static RsThrottle throttle_of(const RsSentence *sentence)
{
	return throttle_in(sentence->why, rs_sentence_proof(sentence));
}

static void say_throttled(const RsSentence *sentence)
{
	RsLimit limit = limit_of(sentence->why, sentence->largest->key);
	const char *by = limits[limit].by;

	if (limit == RS_LIMIT_RT && throttle_of(sentence).sign == RS_SIGN_FAIR_SERVER)
		by = "by the fair server, which runs ordinary tasks ahead of real-time ones";
	else if (limit == RS_LIMIT_RT && throttle_of(sentence).sign == RS_SIGN_RT_PERIOD)
		by = "by the limit on real-time tasks (sched_rt_runtime_us)";
	else if (throttle_of(sentence).reason == RS_GAVE_UP)
		by = "until its next SCHED_DEADLINE period, because it called sched_yield()";
	else if (throttle_of(sentence).reason == RS_WOKE_TOO_LATE)
		by = "until its next SCHED_DEADLINE period, because it woke after its deadline";
	if (!rs_is_mostly_one(sentence)) {
		rs_say_time(sentence, "its chain of wakers was throttled for ", sentence->sum);
		g_string_append(sentence->out, ", most of all ");
		rs_say_task(sentence, sentence->largest->key.task, RS_NO_PRIO);
	} else {
		rs_say_subject(sentence, sentence->largest->key.task);
		rs_say_time(sentence, " was throttled for ", sentence->largest_share);
	}
	g_string_append_printf(sentence->out, " %s", by);
}

static void advise(const RsSentence *sentence)
{
	static const char *const by_reason[] = {
		[RS_GAVE_UP] = "That is how a deadline task ends a job. If it had work left, take "
			       "the call of sched_yield() out.",
		[RS_WOKE_TOO_LATE] = "Wake the task at the start of its period, or make its "
				     "sched_deadline as long as its sched_period.",
	};
	const char *advice = by_reason[throttle_of(sentence).reason];

	g_string_append(sentence->out,
			advice ? advice :
				 limits[limit_of(sentence->why, sentence->largest->key)].advice);
}

#define RECORD_TIMERS "record with -e timer and kernel symbols"

static const char *doubt_without_timer(RsLimit limit)
{
	if (limit == RS_LIMIT_DEADLINE)
		return "No dl_task_timer confirms this, and sched_yield() looks the "
		       "same; " RECORD_TIMERS " to tell.";
	if (limit == RS_LIMIT_RT)
		return "No timer confirms this, and a task that is frozen or kept off by core "
		       "scheduling looks the same; " RECORD_TIMERS " to tell.";
	return "No period timer confirms this, and a CPU that core scheduling keeps idle looks the "
	       "same; " RECORD_TIMERS ", or read the cgroup's cpu.stat, to tell.";
}

static void doubt(const RsSentence *sentence)
{
	static const char *const texts[] = {
		[RS_SURELY_THROTTLED] = "",
		[RS_OR_UNFINISHED] =
			"The trace ends before a timer could confirm this, and a task that is "
			"frozen "
			"or kept off by core scheduling looks the same; record for longer to tell.",
		[RS_OR_OUTWEIGHED] =
			"The tasks that ran instead got more than their nice values allow, but a "
			"higher cpu.weight would do that too; record nr_throttled in the cgroup's "
			"cpu.stat to tell.",
		[RS_OR_ITS_TURN] =
			"That is certain only from when its CPU went idle, and it may have been "
			"waiting behind other tasks until then; record throttled_usec in the "
			"cgroup's cpu.stat to tell.",
		[RS_OR_COINCIDENCE] =
			"It returned right after the timer that lifts that limit, but its CPU may "
			"just have been slow to switch; record for longer, and see if that recurs.",
		[RS_OR_YIELDED] = "It may instead have given up its runtime with sched_yield(); "
				  "record with -e raw_syscalls to tell.",
		[RS_OR_OTHER_SLEEP] = "The sleep follows reclaim in its cgroup, but may be another "
				      "timeout; record "
				      "stacks (-e sched_switch -R stacktrace) to tell.",
	};
	RsThrottle throttle = throttle_of(sentence);

	g_string_append(sentence->out, throttle.doubt == RS_OR_NO_TIMER ?
					       doubt_without_timer(throttle.limit) :
					       texts[throttle.doubt]);
}

static void prove_sign(RsEvidence *evidence, const RsThrottle *throttle, RsTaskId task)
{
	static const char *const texts[] = {
		[RS_SIGN_CFS_PERIOD] = "sched_cfs_period_timer refills the quota",
		[RS_SIGN_CFS_SLACK] = "sched_cfs_slack_timer hands out unused quota",
		[RS_SIGN_RT_PERIOD] = "sched_rt_period_timer refills the real-time runtime",
		[RS_SIGN_FAIR_SERVER] = "dl_task_timer starts the fair server",
		[RS_SIGN_DL_TIMER] = "dl_task_timer refills the task's runtime",
		[RS_SIGN_RECLAIM] = " ends reclaim in its cgroup",
		[RS_SIGN_DIRTY_PAUSE] = " is told to pause by balance_dirty_pages",
	};
	GString *text = rs_evidence_add(evidence, throttle->sign_time, throttle->sign_cpu,
					throttle->sign >= RS_SIGN_RECLAIM ? task : 0);

	g_string_append(text, texts[throttle->sign]);
	if (throttle->timer)
		g_string_append_printf(text, " (hrtimer 0x%" PRIx64 ")", throttle->timer);
}

static void prove(RsEvidence *evidence, const RsProof *proof)
{
	const RsHistoryEntry *entry = &proof->entry;
	RsThrottle throttle = throttle_in(evidence->why, proof);

	rs_evidence_add_entry(evidence, entry);
	if (throttle.sign)
		prove_sign(evidence, &throttle, entry->task);
	if (limit_in_stack(&evidence->why->history.stacks, entry->stack) != RS_LIMITS)
		g_string_append_printf(
			rs_evidence_add(evidence, entry->start, RS_NO_CPU, entry->task),
			" has %s on its stack", limits[throttle.limit].sleeps_in);
	if (entry->type != RS_HISTORY_WAIT)
		return;
	if (rs_run_is_idle(&proof->run))
		g_string_append(rs_evidence_add(evidence, MAX(proof->run.start, entry->start),
						proof->run.cpu, 0),
				"its CPU is idle");
	else
		rs_evidence_add_entry(evidence, &proof->run);
	if (throttle.doubt != RS_OR_UNFINISHED && throttle.sign)
		g_string_append(rs_evidence_add(evidence, entry->end, entry->cpu, entry->task),
				" stops waiting");
}

const RsCauseClass rs_throttled_cause = {
	.name = "throttled",
	.follower = &rs_throttling_follower,
	.scope = RS_OF_TASK,
	.during = RS_WAITS | RS_SLEEPS | RS_AWAITS_IO,
	.claim = claim_throttled,
	.prove = prove,
	.findings = RS_FINDINGS({ "throttled", say_throttled, .rank = RS_RANK_POLICY,
				  .advise = advise, .doubt = doubt }),
	.before_comm = "the throttling of ",
	.without_comm = "throttling",
	.meaning = "throttled",
	.colour = "tint-1",
	.legend_order = 9,
};
