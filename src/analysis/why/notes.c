// SPDX-License-Identifier: GPL-2.0-or-later
/* What else is worth knowing about a delay: idle CPUs, a busy disk, what to record next time. */
#include "analysis/why/sleep_words.h"
#include "base/text.h"

#define LEAST_DIVISOR 5 /* a note needs this share of the delay behind it */
#define LEAST_IDLE_DIVISOR 20
#define MOST_ISSUERS 3

typedef struct {
	const RsWhy *why;
	const RsExplanation *explanation;
	GString *text;
	RsNoteFunc *take;
	void *data;
	bool is_minor; /* this and `remedy` apply to the next note */
	const char *remedy;
} Notes;

static const char *what_to_record(const RsReading *reading, RsRemark remark)
{
	switch (remark) {
	case RS_REMARK_NO_RECORD:
		return "it needs every switch of every CPU, with no -F, -P or -M and nothing lost; "
		       "record with: trace-cmd record -b 50000 -i -e sched -e irq -e irq_vectors "
		       "-e timer -e task COMMAND";
	case RS_REMARK_NO_NOISE:
		return "it needs the tracer's events; record again with -e osnoise";
	case RS_REMARK_NO_WAKE:
	case RS_REMARK_NO_WAKER:
		return "it needs sched_waking; record with: " RS_RECORD_WHY;
	case RS_REMARK_NO_QUEUE:
		return "a waiting task changed CPUs, and it needs sched_migrate_task to say when; "
		       "record with: " RS_RECORD_WHY;
	case RS_REMARK_NO_TIMER:
		if (rs_reading_has_types(reading, "timer:hrtimer_expire_entry", false))
			return "no timer confirms the throttling; that needs the kernel's symbols, "
			       "and a trace that outlasts the wait";
		return "no timer confirms the throttling; record with: " RS_RECORD_WHY;
	case RS_REMARK_INTERRUPT:
		if (rs_reading_has_types(reading, "timer:hrtimer_expire_exit", false) &&
		    rs_reading_has_types(reading, "irq:*_exit", false))
			return NULL;
		return "it needs interrupt and timer events; record with: " RS_RECORD_WHY;
	default:
		return NULL;
	}
}

const char *rs_why_remedy(const RsWhy *why, RsRemark remark)
{
	const RsReading *reading = why->context->reading;
	const char *remedy = what_to_record(reading, remark);

	return remedy && rs_find_flawed_source(reading->capture) ?
		       "it needs the text with its lines whole, and health shows one that is not" :
		       remedy;
}

/* 2 if the task ran there both before and after the delay, 1 if on one side only. */
static int evidence_for(const RsWhy *why, const RsCase *delay, const RsShare *idle)
{
	const RsWindow *period = rs_cpus_used_find(&why->cpus_used, idle->task, idle->place);

	return period ? 1 + (period->from <= delay->end && period->to >= delay->start) : 0;
}

const RsShare *rs_why_idle_cpu(const RsWhy *why, const RsExplanation *explanation)
{
	const RsShare *best = NULL;

	/* A limit is what kept the task waiting then, and not the lack of a CPU. */
	if (rs_cause_time(explanation, rs_cause_named("throttled")) > explanation->length / 2)
		return NULL;
	for (unsigned int i = 0; i < explanation->idle_cpus->len; i++) {
		const RsShare *idle = &g_array_index(explanation->idle_cpus, RsShare, i);

		if (idle->amount > explanation->length / LEAST_DIVISOR &&
		    (!best || evidence_for(why, &explanation->delay, idle) >
				      evidence_for(why, &explanation->delay, best)))
			best = idle;
	}
	return best;
}

static void give(Notes *notes, const char *kind, RsTaskId task, unsigned int cpu, int64_t length)
{
	notes->take(notes->data, &(RsNote){ kind, notes->text->str, task, (uint16_t)cpu, length,
					    notes->is_minor, notes->remedy });
	notes->is_minor = false;
	g_string_truncate(notes->text, 0);
}

/* An idle CPU is no help to a task that is throttled, or to a kernel thread of one CPU. */
static bool could_have_used(const RsWhy *why, const RsExplanation *explanation, const RsShare *idle)
{
	const char *name = rs_task_name(why->context->tasks, idle->task);
	const char *slash = name ? strchr(name, '/') : NULL;
	int64_t displaced = rs_cause_time(explanation, rs_cause_named("task")) +
			    rs_cause_time(explanation, rs_cause_named("hardirq")) +
			    rs_cause_time(explanation, rs_cause_named("softirq"));

	return displaced > explanation->length / LEAST_DIVISOR &&
	       (!slash || !g_ascii_isdigit(slash[1]));
}

bool rs_advise_on_affinity(const RsSentence *sentence)
{
	const RsShare *idle = rs_why_idle_cpu(sentence->why, sentence->explanation);

	if (!idle || idle->amount < sentence->sum / 2 ||
	    !could_have_used(sentence->why, sentence->explanation, idle) ||
	    evidence_for(sentence->why, &sentence->explanation->delay, idle) == 2)
		return false;
	g_string_append_printf(sentence->out,
			       "CPU %u was idle meanwhile: if the affinity or cpuset of ",
			       idle->place);
	rs_say_task(sentence, idle->task, RS_NO_PRIO);
	g_string_append(sentence->out, " keeps it off that CPU, widen it, or else run ");
	rs_say_task(sentence, sentence->largest->key.task, RS_NO_PRIO);
	g_string_append(sentence->out, " elsewhere or at a lower priority.");
	return true;
}

static void note_idle_cpu(Notes *notes)
{
	const RsCase *delay = &notes->explanation->delay;
	const RsShare *idle = rs_why_idle_cpu(notes->why, notes->explanation);
	const RsWindow *period =
		idle ? rs_cpus_used_find(&notes->why->cpus_used, idle->task, idle->place) : NULL;
	bool is_allowed = idle && evidence_for(notes->why, delay, idle) == 2;

	if (!idle)
		return;
	g_string_printf(notes->text, "CPU %u sat idle for ", idle->place);
	rs_append_duration(notes->text, idle->amount);
	rs_append_task(g_string_append(notes->text, " while "), notes->why->context->tasks,
		       idle->task);
	if (is_allowed)
		g_string_append(notes->text,
				" waited, although it ran there both before and after.");
	else if (period)
		g_string_append_printf(
			notes->text,
			" waited. It ran there only %s, so its affinity may have ruled that out.",
			period->to < delay->start ? "earlier" : "later");
	else
		g_string_append(notes->text,
				" waited. It never ran there, so its affinity may rule that out.");
	notes->is_minor = !is_allowed && !could_have_used(notes->why, notes->explanation, idle);
	give(notes, is_allowed ? "idle_cpu" : "other_idle_cpu", idle->task, idle->place,
	     idle->amount);
}

static void note_idle_state(Notes *notes)
{
	const RsExplanation *explanation = notes->explanation;

	if (!explanation->idle_state)
		return;
	g_string_printf(notes->text, "CPU %u had to leave %s.", explanation->idle_state_cpu,
			rs_names_get(notes->why->history.details, explanation->idle_state));
	notes->is_minor = rs_cause_time(explanation, rs_cause_named("idle")) +
				  rs_cause_time(explanation, rs_cause_named("timer")) <
			  explanation->length / LEAST_IDLE_DIVISOR;
	give(notes, "idle_state", 0, explanation->idle_state_cpu, -1);
}

/* Lists the tasks with most on the first share's device, and gives the note. */
static void give_rivals(Notes *notes, const char *kind, const GArray *shares)
{
	const RsShare *first = &g_array_index(shares, RsShare, 0);
	unsigned int named = 0;

	for (const RsShare *share = first; share < first + shares->len && named < MOST_ISSUERS;
	     share++) {
		if (share->place != first->place)
			continue;
		rs_append_count(g_string_append(notes->text, named++ ? ", " : ""), share->amount);
		rs_append_task(g_string_append(notes->text, " from "), notes->why->context->tasks,
			       share->task);
	}
	g_string_append_c(notes->text, '.');
	give(notes, kind, first->task, RS_NO_CPU, -1);
}

static void note_requests(Notes *notes)
{
	const GArray *requests = notes->explanation->requests;

	if (!requests->len || rs_cause_time(notes->explanation, rs_cause_named("io")) <=
				      notes->explanation->length / LEAST_DIVISOR)
		return;
	rs_append_device(g_string_assign(notes->text, "Meanwhile disk "),
			 g_array_index(requests, RsShare, 0).place);
	g_string_append(notes->text, " completed requests that other tasks had issued: ");
	give_rivals(notes, "disk", requests);
}

static void note_handles(Notes *notes)
{
	const GArray *handles = notes->explanation->handles;

	if (!handles->len)
		return;
	rs_append_device(g_string_assign(notes->text, "The commit on "),
			 g_array_index(handles, RsShare, 0).place);
	g_string_append(notes->text, " also wrote out other tasks' changes, counted in handles: ");
	give_rivals(notes, "journal", handles);
}

static void note_blind_sleep(Notes *notes)
{
	static const char remedy[] = "stacks would show where; add: " RS_RECORD_STACKS;
	const RsLink *blind = rs_find_blind_sleep(notes->explanation);

	if (!blind)
		return;
	rs_append_task(notes->text, notes->why->context->tasks, blind->longest.task);
	rs_append_duration(g_string_append(notes->text, " was blocked for "), blind->length);
	g_string_append_printf(notes->text, ", and %s", remedy);
	notes->remedy = remedy;
	give(notes, "stacks", blind->longest.task, RS_NO_CPU, blind->length);
	notes->remedy = NULL;
}

static void note_host(Notes *notes)
{
	const GArray *chain = notes->explanation->chain;
	const RsLink *last = chain->len ? &g_array_index(chain, RsLink, chain->len - 1) : NULL;

	if (!last || !last->longest.host || last->longest.ending != RS_ENDED_BY_INTERRUPT ||
	    last->longest.state == RS_STATE_BLOCKED ||
	    last->length <= notes->explanation->length / LEAST_DIVISOR)
		return;
	rs_append_task(g_string_assign(notes->text, "The softirq that woke "),
		       notes->why->context->tasks, last->longest.task);
	rs_append_task(g_string_append(notes->text, " ran on top of "), notes->why->context->tasks,
		       last->longest.host);
	g_string_append(notes->text, ". If that task raised it, as a sender over loopback does, "
				     "the wait was for that task.");
	give(notes, "softirq_host", last->longest.host, last->longest.cpu, last->length);
}

static void note_remarks(Notes *notes)
{
	const RsExplanation *explanation = notes->explanation;
	int64_t sums[RS_REMARKS] = { 0 };

	for (unsigned int i = 0; i < explanation->causes->len; i++)
		sums[rs_explanation_cause(explanation, i)->key.remark] +=
			rs_explanation_cause(explanation, i)->length;
	for (RsRemark remark = 0; remark < RS_REMARKS; remark++) {
		const char *remedy = sums[remark] ? rs_why_remedy(notes->why, remark) : NULL;

		/* Throttling that is most of the delay is its finding, which has its own doubt. */
		if (!remedy ||
		    (remark == RS_REMARK_NO_TIMER && sums[remark] > explanation->length / 2))
			continue;
		rs_append_duration(notes->text, sums[remark]);
		g_string_append_printf(notes->text, " is %s: %s",
				       remark < RS_REMARK_NO_RECORD ? "in doubt" : "unknown",
				       remedy);
		notes->remedy = remedy;
		give(notes, "record", 0, RS_NO_CPU, sums[remark]);
	}
}

void rs_why_list_notes(const RsWhy *why, const RsExplanation *explanation, RsNoteFunc *take,
		       void *data)
{
	g_autoptr(GString) text = g_string_new(NULL);
	Notes notes = { why, explanation, text, take, data, false, NULL };

	note_idle_cpu(&notes);
	note_idle_state(&notes);
	note_requests(&notes);
	note_handles(&notes);
	note_host(&notes);
	note_blind_sleep(&notes);
	note_remarks(&notes);
}
