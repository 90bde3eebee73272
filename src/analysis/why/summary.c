// SPDX-License-Identifier: GPL-2.0-or-later
/* An explanation in words: its one sentence, and the details of its causes. */
#include "analysis/why/group_by_comm.h"
#include "analysis/why/why.h"
#include "base/text.h"

#define FRAMES_IN_SENTENCE 3
#define LEAST_SECOND_DIVISOR 10 /* a second group of causes is named from this share on */

/* The causes that speak for one finding. */
typedef struct {
	const RsWhy *why;
	const RsExplanation *explanation;
	RsFinding finding;
	const RsCause *largest;
	int64_t largest_share, sum;
	unsigned int count;
	GString *out;
} Group;

static const char *detail_text(const RsWhy *why, uint32_t detail)
{
	return rs_names_get(why->history.details, detail);
}

void rs_why_append_detail(const RsWhy *why, GString *out, RsCauseKey key)
{
	static const char *const remarks[RS_REMARKS] = {
		[RS_REMARK_LATE] = "fired late",
		[RS_REMARK_HELD_BACK] = "after a preemption",
		[RS_REMARK_NO_RECORD] = "no record of the task or its CPU",
		[RS_REMARK_NO_WAKE] = "its wake-up is not recorded",
		[RS_REMARK_NO_WAKER] = "its waker is not recorded",
		[RS_REMARK_NOT_WOKEN] = "not woken before the trace ended",
		[RS_REMARK_NO_QUEUE] = "or a task on the CPU that it came from",
		[RS_REMARK_INTERRUPT] = "woken by an interrupt",
	};
	const char *remark = remarks[key.remark], *detail = detail_text(why, key.detail);

	g_string_append_printf(out, "%s%s%s", remark ? remark : "", remark && detail ? ": " : "",
			       detail ? detail : "");
}

void rs_why_append_waker(const RsWhy *why, GString *out, const RsHistoryEntry *sleep)
{
	const char *detail = detail_text(why, sleep->detail);

	if (sleep->ending == RS_ENDED_BY_TASK)
		rs_append_task(out, why->context->tasks, sleep->waker);
	else if (sleep->ending == RS_ENDED_BY_TIMER)
		g_string_append(out, "a timer");
	else
		g_string_append(out, "an interrupt");
	if (detail)
		g_string_append_printf(out, " (%s)", detail);
}

static Group gather(const RsWhy *why, const RsExplanation *explanation, RsFinding finding,
		    GString *out)
{
	Group group = { why, explanation, finding, .out = out };

	for (unsigned int i = 0; i < explanation->causes->len; i++) {
		const RsCause *cause = rs_explanation_cause(explanation, i);
		int64_t share = rs_finding_share(explanation, cause, finding);

		group.sum += share;
		group.count += share > 0;
		if (share > group.largest_share) {
			group.largest = cause;
			group.largest_share = share;
		}
	}
	return group;
}

static bool is_mostly_one(const Group *group)
{
	return group->largest_share >= group->sum - group->sum / 4;
}

static void say(const Group *group, const char *words)
{
	g_string_append(group->out, words);
}

static void say_task(const Group *group, RsTaskId task, int16_t prio)
{
	rs_append_task(group->out, group->why->context->tasks, task);
	if (prio != RS_NO_PRIO)
		g_string_append_printf(group->out, " (prio %d)", prio);
}

static void say_time(const Group *group, const char *lead, int64_t length)
{
	rs_append_part(g_string_append(group->out, lead), length, group->explanation->length);
}

/* "it", or a task further down the chain. */
static void say_subject(const Group *group, RsTaskId task)
{
	if (task == group->explanation->victim) {
		say(group, "it");
		return;
	}
	say_task(group, task, RS_NO_PRIO);
	say(group, ", which it was waiting for,");
}

static void say_stack(const Group *group)
{
	if (group->largest->stack)
		rs_stack_set_append_brief(&group->why->history.stacks,
					  g_string_append(group->out, " in "),
					  group->largest->stack, FRAMES_IN_SENTENCE);
}

static void say_detail(const Group *group, const char *lead)
{
	const RsCauseKey *key = &group->largest->key;

	if (key->detail || key->remark)
		rs_why_append_detail(group->why, g_string_append(group->out, lead), *key);
}

/* Of many tasks: the pool that they mostly belong to, or else the largest. */
static void say_chief(const Group *group)
{
	const RsTasks *tasks = group->why->context->tasks;
	g_autoptr(GArray) pools = rs_group_namesakes(group->explanation, tasks);
	const RsCommGroups *pool = &g_array_index(pools, RsCommGroups, 0);

	while (!rs_finding_share(group->explanation, pool->largest, group->finding) &&
	       pool < &g_array_index(pools, RsCommGroups, pools->len - 1))
		pool++;
	say(group, ", most of all ");
	if (pool->count > 1 && pool->length <= group->sum &&
	    pool->length > 2 * group->largest_share) {
		g_string_append_printf(group->out, "%u %s tasks for ", pool->count,
				       rs_task_name(tasks, pool->largest->key.task));
		rs_append_duration(group->out, pool->length);
		return;
	}
	say_task(group, group->largest->key.task, group->largest->prio);
	rs_append_duration(g_string_append(group->out, " for "), group->largest_share);
}

static void say_holders(const Group *group)
{
	const RsCause *cause = group->largest;
	bool kept_victim = cause->waiter == group->explanation->victim;

	if (is_mostly_one(group))
		say_task(group, cause->key.task, cause->prio);
	else
		g_string_append_printf(
			group->out, "%u %s", group->count,
			group->finding == RS_FINDING_PREEMPTED ? "tasks of higher priority" :
			group->finding == RS_FINDING_INVERSION ? "tasks of lower priority" :
								 "other tasks");
	if (kept_victim) {
		say(group, " held");
	} else {
		say(group, " kept ");
		say_subject(group, cause->waiter);
		say(group, " off");
	}
	if (is_mostly_one(group)) {
		g_string_append_printf(group->out, " CPU %u", cause->cpu);
		say_time(group, " for ", group->largest_share);
		say_stack(group);
		return;
	}
	say_time(group, " the CPU for ", group->sum);
	say_chief(group);
}

static void say_interrupts(const Group *group)
{
	const RsCause *cause = group->largest;
	const char *name = detail_text(group->why, cause->key.detail);

	say_time(group, "interrupts took ", group->sum);
	if (!name)
		return;
	g_string_append_printf(group->out, ", %s the %s %s on CPU %u",
			       group->count > 1 ? "most of all" : "all of it",
			       rs_cause_name(cause->key.kind), name, cause->cpu);
	if (group->count > 1)
		rs_append_duration(g_string_append(group->out, " for "), cause->length);
}

static void say_work(const Group *group)
{
	RsTaskId task = group->largest->key.task;

	if (is_mostly_one(group)) {
		say_subject(group, task);
		say_time(group,
			 task == group->explanation->victim ? " was at work itself for " :
							      " was at work for ",
			 group->largest_share);
	} else {
		g_string_append_printf(group->out, "%u tasks that it was waiting for",
				       group->count);
		say_time(group, " were at work for ", group->sum);
		say_chief(group);
		return;
	}
	say_stack(group);
}

static void say_rest(const Group *group, const char *words)
{
	if (is_mostly_one(group))
		say_subject(group, group->largest->key.task);
	else
		say(group, "its chain of wakers");
	say_time(group, words, is_mostly_one(group) ? group->largest_share : group->sum);
	if (is_mostly_one(group))
		say_detail(group, ", until ");
}

/* Only a wake-up would say what it was waiting for, so its stack is all that there is. */
static void say_not_woken(const Group *group)
{
	say_subject(group, group->largest->key.task);
	say_time(group, " had not been woken for ", group->largest_share);
	say_stack(group);
}

static void say_group(const Group *group)
{
	const RsCause *cause = group->largest;

	/* A delay has a length, so the finding's group has a cause. */
	g_assert(cause);
	switch (group->finding) {
	case RS_FINDING_INVERSION:
	case RS_FINDING_PREEMPTED:
	case RS_FINDING_CONTENTION:
		say_holders(group);
		break;
	case RS_FINDING_IRQ_STORM:
		say_interrupts(group);
		break;
	case RS_FINDING_IDLE_EXIT:
		g_string_append_printf(group->out, "CPU %u was still idle", cause->cpu);
		say_time(group, " for ", group->sum);
		say(group, cause->key.remark == RS_REMARK_HELD_BACK ?
				   " although there was work for it" :
				   "");
		break;
	case RS_FINDING_SLOW_WAKER:
	case RS_FINDING_OWN_WORK:
		say_work(group);
		break;
	case RS_FINDING_IO_WAIT:
		say_rest(group, " was blocked on I/O for ");
		say(group, is_mostly_one(group) && cause->key.detail ? " answered" : "");
		break;
	case RS_FINDING_TIMER:
		if (cause->key.remark == RS_REMARK_LATE) {
			say_time(group, "the timer fired ", group->sum);
			say(group, " late");
			break;
		}
		say_rest(group, " slept on a timer for ");
		say(group, is_mostly_one(group) && cause->key.detail ? " fired" : "");
		break;
	default:
		if (cause->key.remark == RS_REMARK_NOT_WOKEN && is_mostly_one(group)) {
			say_not_woken(group);
			break;
		}
		say_time(group, "the trace does not explain ", group->sum);
		say_detail(group, " (");
		say(group, ")");
	}
}

static bool is_blocked(const RsLatencyKind *kind, const RsExplanation *explanation)
{
	return kind->origin == RS_FROM_SLEEPS && explanation->chain->len &&
	       g_array_index(explanation->chain, RsLink, 0).longest.state == RS_STATE_BLOCKED;
}

static const char *name_state(const RsLatencyKind *kind, const RsExplanation *explanation)
{
	if (kind->origin == RS_FROM_SLEEPS)
		return is_blocked(kind, explanation) ? "blocked" : "asleep";
	return rs_kind_is_by_task(kind) ? "waiting" : "in it";
}

static const char *lead_of(const RsLatencyKind *kind, const RsExplanation *explanation)
{
	if (is_blocked(kind, explanation))
		return "was blocked for";
	/* A timer's task has not run. */
	if (explanation->unfinished && kind->starts_when_due)
		return "waited";
	return kind->lead ? kind->lead : "spent";
}

static void say_delay(const RsWhy *why, GString *out, const RsExplanation *explanation)
{
	const RsCase *delay = &explanation->delay;
	const RsLatencyKind *kind = why->kinds.items[delay->kind];
	Group group = { why, explanation, .out = out };

	say_task(&group, explanation->victim, explanation->prio);
	g_string_append_printf(out, " %s ", lead_of(kind, explanation));
	rs_append_duration(g_string_append(out, explanation->unfinished ? "at least " : ""),
			   explanation->length);
	if (kind->trail) {
		g_string_append_printf(out, " %s ", kind->trail);
	} else {
		g_string_append_printf(out, " in the %s \"", kind->noun ? kind->noun : kind->name);
		rs_case_finder_append_key(why->cases, out, delay->kind, delay->key);
		g_string_append(out, "\" from ");
	}
	rs_append_seconds(out, delay->start - (why->context->question->relative ?
						       why->context->reading->start :
						       0));
	if (explanation->unfinished)
		g_string_append_printf(out, ", and was still %s when the trace ended",
				       name_state(kind, explanation));
}

void rs_why_append_summary(const RsWhy *why, GString *out, const RsExplanation *explanation)
{
	RsFinding finding = rs_finding_of(explanation);
	Group first = gather(why, explanation, finding, out), second = { .sum = 0 };

	say_delay(why, out, explanation);
	g_string_append(out,
			finding == RS_FINDING_INVERSION ? ", in a priority inversion: " : ": ");
	say_group(&first);
	for (RsFinding other = RS_FINDING_PREEMPTED; other < RS_FINDINGS; other++) {
		Group group = gather(why, explanation, other, out);

		/* An inversion's time is part of the contention. */
		if (other != finding && group.sum > second.sum &&
		    (finding != RS_FINDING_INVERSION || other != RS_FINDING_CONTENTION))
			second = group;
	}
	if (second.sum && second.sum >= explanation->length / LEAST_SECOND_DIVISOR) {
		g_string_append(out, "; ");
		say_group(&second);
	}
	g_string_append_c(out, '.');
}
