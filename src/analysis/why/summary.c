// SPDX-License-Identifier: GPL-2.0-or-later
/* An explanation in words: its one sentence, and the details of its causes. */
#include "analysis/why/summary.h"

#include "analysis/why/group_by_comm.h"
#include "analysis/why/sleep_words.h"
#include "base/text.h"

#define FRAMES_IN_SENTENCE 3
#define NEARLY_ALL_DIVISOR 20
#define FEWEST_SAMPLES 10 /* to speak for all of the time */
#define LEAST_SECOND_DIVISOR 10 /* a second group of causes is named from this share on */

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
		[RS_REMARK_NO_NOISE] = "the sources of noise are not recorded",
		[RS_REMARK_STALL] = "no task or interrupt",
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

bool rs_is_mostly_one(const RsSentence *sentence)
{
	return sentence->largest_share >= sentence->sum - sentence->sum / 4;
}

void rs_say_task(const RsSentence *sentence, RsTaskId task, int16_t prio)
{
	rs_append_task(sentence->out, sentence->why->context->tasks, task);
	if (prio != RS_NO_PRIO)
		g_string_append_printf(sentence->out, " (prio %d)", prio);
}

void rs_say_time(const RsSentence *sentence, const char *lead, int64_t length)
{
	rs_append_part(g_string_append(sentence->out, lead), length, sentence->explanation->length);
}

void rs_say_subject(const RsSentence *sentence, RsTaskId task)
{
	if (task == sentence->explanation->victim) {
		rs_say(sentence, "it");
		return;
	}
	rs_say_task(sentence, task, RS_NO_PRIO);
	rs_say(sentence, ", which it was waiting for,");
}

static bool is_nearly_all(int64_t part, int64_t whole)
{
	return part >= whole - whole / NEARLY_ALL_DIVISOR;
}

/* The words that put no more of the sentence's time in the stack than the trace shows there. */
static void say_how_much(const RsSentence *sentence)
{
	const RsCause *cause = sentence->largest;
	int64_t share = sentence->largest_share;
	/* If the sentence is about a part of the cause, the stack may be from the other part. */
	int64_t least = cause->in_stack - MAX(cause->length - share, 0);
	bool is_timed =
		cause->stack_origin == RS_STACK_TRACED || cause->stack_origin == RS_STACK_AT_REST;

	if (cause->stack_origin == RS_STACK_RECORDED || (is_timed && least <= 0)) {
		rs_say(sentence, ", and was seen");
	} else if (is_timed && !is_nearly_all(least, share)) {
		rs_append_duration(g_string_append(sentence->out, ", "), least);
		rs_say(sentence, " of it");
	} else if (!is_timed && (cause->in_stack < FEWEST_SAMPLES ||
				 !is_nearly_all(cause->in_stack, cause->in_all_stacks) ||
				 !is_nearly_all(cause->length, share))) {
		g_string_append_printf(sentence->out,
				       ", with %" G_GINT64_FORMAT " of %" G_GINT64_FORMAT " %s%s",
				       cause->in_stack, cause->in_all_stacks,
				       cause->stack_origin == RS_STACK_SAMPLED ? "sample" : "stack",
				       rs_plural((uint64_t)cause->in_all_stacks));
	}
}

void rs_say_stack(const RsSentence *sentence)
{
	if (!sentence->largest->stack)
		return;
	say_how_much(sentence);
	rs_stack_set_append_brief(&sentence->why->history.stacks,
				  g_string_append(sentence->out, " in "), sentence->largest->stack,
				  FRAMES_IN_SENTENCE);
}

static void say_detail(const RsSentence *sentence, const char *lead)
{
	const RsCauseKey *key = &sentence->largest->key;

	if (key->detail || key->remark)
		rs_why_append_detail(sentence->why, g_string_append(sentence->out, lead), *key);
}

void rs_say_chief(const RsSentence *sentence)
{
	const RsTasks *tasks = sentence->why->context->tasks;
	g_autoptr(GArray) pools = rs_group_by_comm(sentence->explanation, tasks);
	const RsCommGroup *pool = &g_array_index(pools, RsCommGroup, 0);

	while (!rs_finding_share(pool->largest, sentence->finding) &&
	       pool < &g_array_index(pools, RsCommGroup, pools->len - 1))
		pool++;
	if (pool->count > 1 && pool->count == sentence->count && pool->length == sentence->sum) {
		g_string_append_printf(sentence->out, ", all of them named %s",
				       rs_task_name(tasks, pool->largest->key.task));
		return;
	}
	rs_say(sentence, ", most of all ");
	if (pool->count > 1 && pool->length <= sentence->sum &&
	    pool->length > 2 * sentence->largest_share) {
		g_string_append_printf(sentence->out, "%u %s tasks for ", pool->count,
				       rs_task_name(tasks, pool->largest->key.task));
		rs_append_duration(sentence->out, pool->length);
		return;
	}
	rs_say_task(sentence, sentence->largest->key.task, sentence->largest->prio);
	rs_append_duration(g_string_append(sentence->out, " for "), sentence->largest_share);
}

void rs_say_holders(const RsSentence *sentence)
{
	const RsCause *cause = sentence->largest;
	bool kept_victim = cause->waiter == sentence->explanation->victim;

	if (rs_is_mostly_one(sentence))
		rs_say_task(sentence, cause->key.task, cause->prio);
	else
		g_string_append_printf(sentence->out, "%u %s", sentence->count,
				       sentence->finding->words[0]);
	if (kept_victim) {
		rs_say(sentence, " held");
	} else {
		rs_say(sentence, " kept ");
		rs_say_subject(sentence, cause->waiter);
		rs_say(sentence, " off");
	}
	if (rs_is_mostly_one(sentence)) {
		g_string_append_printf(sentence->out, " CPU %u", cause->cpu);
		rs_say_time(sentence, " for ", sentence->largest_share);
		rs_say_stack(sentence);
		return;
	}
	rs_say_time(sentence, " the CPU for ", sentence->sum);
	rs_say_chief(sentence);
}

void rs_say_state(const RsSentence *sentence)
{
	const char *const *words = sentence->finding->words;

	if (!rs_is_mostly_one(sentence)) {
		rs_say(sentence, "its chain of wakers");
		rs_say_time(sentence, words[0], sentence->sum);
		return;
	}
	rs_say_subject(sentence, sentence->largest->key.task);
	rs_say_time(sentence, words[0], sentence->largest_share);
	say_detail(sentence, words[1]);
	rs_say(sentence, sentence->largest->key.detail ? words[2] : "");
}

void rs_say_unknown(const RsSentence *sentence)
{
	/* Only a wake-up would say what it was waiting for, so its stack is all that there is. */
	if (sentence->largest->key.remark == RS_REMARK_NOT_WOKEN && rs_is_mostly_one(sentence)) {
		rs_say_subject(sentence, sentence->largest->key.task);
		rs_say_time(sentence, " had not been woken for ", sentence->largest_share);
		rs_say_stack(sentence);
		return;
	}
	if (sentence->largest->key.remark == RS_REMARK_STALL) {
		rs_say_time(sentence, "no task or interrupt accounts for ",
			    sentence->largest_share);
		rs_say(sentence, ", which points to hardware, firmware or a hypervisor");
		return;
	}
	rs_say_time(sentence, "the trace does not explain ", sentence->sum);
	say_detail(sentence, " (");
	rs_say(sentence, ")");
}

static bool is_blocked(const RsLatencyKind *kind, const RsExplanation *explanation)
{
	return kind->origin == RS_FROM_SLEEPS && rs_explanation_is_blocked(explanation);
}

static const char *name_state(const RsLatencyKind *kind, const RsExplanation *explanation)
{
	if (kind->origin == RS_FROM_SLEEPS)
		return is_blocked(kind, explanation) ? "blocked" : "asleep";
	if (kind->origin == RS_FROM_JOBS || explanation->delay.overrun)
		return "busy";
	if (kind->is_command)
		return "alive";
	return rs_kind_is_by_task(kind) || kind->starts_when_due ? "waiting" : "in it";
}

static const char *lead_of(const RsLatencyKind *kind, const RsExplanation *explanation)
{
	if (is_blocked(kind, explanation))
		return "was blocked for";
	/* The usual lead says that the task ran, and it has not. */
	if (explanation->unfinished && kind->starts_when_due && kind->origin != RS_FROM_JOBS)
		return "waited";
	return kind->lead ? kind->lead : "spent";
}

static void say_delay(const RsWhy *why, GString *out, const RsExplanation *explanation)
{
	const RsCase *delay = &explanation->delay;
	const RsLatencyKind *kind = why->kinds.items[delay->kind];
	RsSentence sentence = { why, explanation, .out = out };

	rs_say_task(&sentence, explanation->victim, explanation->prio);
	g_string_append_printf(out, " %s ", lead_of(kind, explanation));
	rs_append_duration(g_string_append(out, explanation->unfinished ? "at least " : ""),
			   explanation->length);
	/* A task that overran may never have slept, so no timer need have woken it. */
	if (delay->overrun && kind->origin == RS_FROM_TIMERS) {
		g_string_append(out, " after its next job was due at ");
	} else if (kind->trail) {
		g_string_append_printf(out, " %s ", kind->trail);
	} else {
		g_string_append_printf(out, " in the %s \"", kind->noun ? kind->noun : kind->name);
		rs_case_finder_append_key(why->cases, out, delay->kind, delay->key);
		g_string_append(out, "\" from ");
	}
	rs_append_seconds(out, delay->start - (why->context->question->relative ?
						       why->context->reading->start :
						       0));
	rs_say_blocked_on(&sentence);
	if (explanation->unfinished)
		g_string_append_printf(out, ", and was still %s when the trace ended",
				       name_state(kind, explanation));
}

static int64_t length_of(const RsLink *link)
{
	return MIN(link->length, link->longest.end - link->longest.start);
}

/* The stop by a signal that most of the delay went to, or NULL. */
static const RsLink *find_stop(const RsExplanation *explanation)
{
	for (unsigned int i = 0; !explanation->earlier_job && i < explanation->chain->len; i++) {
		const RsLink *link = &g_array_index(explanation->chain, RsLink, i);

		if (link->longest.state == RS_STATE_STOPPED &&
		    length_of(link) > explanation->length / 2)
			return link;
	}
	return NULL;
}

/* What the task that continued it did meanwhile is true, but is not the point. */
static void say_stop(const RsSentence *sentence, const RsLink *stop)
{
	rs_say_subject(sentence, stop->longest.task);
	rs_say_time(sentence, " was stopped by a signal for ", length_of(stop));
	if (stop->longest.ending != RS_ENDED_BY_TASK)
		return;
	rs_say(sentence, ", until ");
	rs_say_task(sentence, stop->longest.waker, RS_NO_PRIO);
	rs_say(sentence, " woke it");
}

void rs_say_causes(const RsWhy *why, GString *out, const RsExplanation *explanation)
{
	const RsFinding *finding = explanation->finding;
	RsSentence first = rs_sentence_of(why, explanation, finding, out), second = { .sum = 0 };

	/* A delay has a length, so its finding has a cause. */
	g_assert(first.largest);
	if (find_stop(explanation)) {
		say_stop(&first, find_stop(explanation));
		return;
	}
	finding->say(&first);
	if (finding->names_all_causes)
		return;
	for (unsigned int kind = 0; kind < rs_n_causes; kind++) {
		for (const RsFinding *other = rs_causes[kind]->findings; other->name; other++) {
			RsSentence sentence = rs_sentence_of(why, explanation, other, out);

			if (other != finding && !other->refines && sentence.sum > second.sum &&
			    (!finding->is_of_any_cause || sentence.largest != first.largest) &&
			    g_strcmp0(other->name, finding->refines) != 0)
				second = sentence;
		}
	}
	if (second.sum && second.sum >= explanation->length / LEAST_SECOND_DIVISOR) {
		g_string_append(out, "; ");
		second.finding->say(&second);
	}
}

void rs_why_append_summary(const RsWhy *why, GString *out, const RsExplanation *explanation)
{
	const RsFinding *finding = explanation->finding;
	RsSentence first = rs_sentence_of(why, explanation, finding, out);

	say_delay(why, out, explanation);
	g_string_append(out, finding->lead && !find_stop(explanation) ? finding->lead : ": ");
	rs_say_causes(why, out, explanation);
	g_string_append_c(out, '.');
	if (!rs_why_is_sure(why, explanation)) {
		g_string_append_c(out, ' ');
		finding->doubt(&first);
	}
}

const char *rs_why_title(const RsWhy *why, const RsExplanation *explanation)
{
	const RsFinding *finding = explanation->finding;
	RsSentence sentence = rs_sentence_of(why, explanation, finding, NULL);

	if (find_stop(explanation))
		return "stopped";
	return finding->title ? finding->title(&sentence) : finding->name;
}

bool rs_why_is_sure(const RsWhy *why, const RsExplanation *explanation)
{
	g_autoptr(GString) doubt = g_string_new(NULL);
	RsSentence sentence = rs_sentence_of(why, explanation, explanation->finding, doubt);

	if (explanation->finding->doubt && !find_stop(explanation))
		explanation->finding->doubt(&sentence);
	return !doubt->len;
}

void rs_why_append_advice(const RsWhy *why, GString *out, const RsExplanation *explanation)
{
	RsSentence sentence = rs_sentence_of(why, explanation, explanation->finding, out);

	if (find_stop(explanation))
		g_string_append(out, "Find out who sends the stop signal, such as a shell, a "
				     "debugger or a CPU limiter; record with -e signal to see.");
	else if (explanation->finding->advise)
		explanation->finding->advise(&sentence);
	else if (explanation->finding->advice)
		g_string_append(out, explanation->finding->advice);
}
