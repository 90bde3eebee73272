// SPDX-License-Identifier: GPL-2.0-or-later
/* The causes `irqs_off` and `preempt_off`: the task on the CPU could not be disturbed. */
#include "analysis/latency/sections.h"
#include "analysis/why/summary.h"

extern const RsCauseClass rs_irqs_off_cause;

static void take_section(void *sink, RsCase section, const char *function)
{
	if (section.status != RS_CASE_EXCLUDED)
		rs_history_offer_interval(sink,
					  (RsHistoryEntry){ .start = section.start,
							    .end = section.end,
							    .task = section.task,
							    .cpu = section.cpu,
							    .disk = -1 },
					  function);
}

/* The irqsoff tracer and its kin name their section in the header, and need no events. */
static void *begin(RsHistorySink *sink, RsSectionType type, const char *events)
{
	const RsCapture *capture = sink->context->capture;
	bool may_have = rs_history_may_have(sink, events);

	for (unsigned int i = 0; i < capture->sources->len; i++)
		may_have |= rs_capture_source(capture, i)->latency_header.section == type;
	return may_have ? rs_sections_new(sink->context, type, take_section, sink) : NULL;
}

static void *begin_irqs(RsHistorySink *sink)
{
	return begin(sink, RS_IRQS_OFF, "preemptirq:irq_disable");
}

static void *begin_preempt(RsHistorySink *sink)
{
	return begin(sink, RS_PREEMPT_OFF, "preemptirq:preempt_disable");
}

static const RsFollower irqs_follower = {
	.name = "irqs off",
	.kinds = RS_KINDS_FOR_SECTIONS,
	.subscribe = rs_sections_subscribe_irqs,
	.begin = begin_irqs,
	.take = rs_sections_take,
	.end = rs_sections_free,
};

static const RsFollower preempt_follower = {
	.name = "preemption off",
	.kinds = RS_KINDS_FOR_SECTIONS,
	.subscribe = rs_sections_subscribe_preempt,
	.begin = begin_preempt,
	.take = rs_sections_take,
	.end = rs_sections_free,
};

static bool claim_section(RsPiece *piece, RsCauseKey *key)
{
	const RsHistoryEntry *run = piece->run;

	/* A task's own sections are part of its work, unless the delay is that section. */
	if (piece->activity == RS_RUNS && run && piece->entry->ending != RS_MEASURED)
		return false;
	/* A holder that would have kept the CPU anyway needs no such excuse. */
	if (piece->activity == RS_WAITS && run && rs_prio_is_real_time(run->prio) &&
	    !rs_prio_outranks(piece->entry->prio, run->prio))
		return false;
	return rs_claim_interval(piece, key);
}

static const char *what_was_off(const RsSentence *sentence)
{
	return rs_causes[sentence->largest->key.kind] == &rs_irqs_off_cause ? "interrupts" :
									      "preemption";
}

static const char *function_of(const RsSentence *sentence)
{
	const char *name =
		rs_names_get(sentence->why->history.details, sentence->largest->key.detail);

	return name ? name : "unknown";
}

static void say_section(const RsSentence *sentence)
{
	const RsCause *cause = sentence->largest;

	if (cause->is_victim)
		rs_say_subject(sentence, cause->key.task);
	else
		rs_say_task(sentence, cause->key.task, cause->prio);
	g_string_append_printf(sentence->out, " had %s off on CPU %u", what_was_off(sentence),
			       cause->cpu);
	rs_say_time(sentence, " for ", sentence->largest_share);
	g_string_append_printf(sentence->out, ", from %s on", function_of(sentence));
}

static int64_t share_of_keeping(const RsCause *cause)
{
	return cause->is_victim ? cause->length : cause->kept;
}

static bool was_not_preempted(const RsSentence *sentence)
{
	return sentence->largest->is_victim ? sentence->sum > sentence->explanation->length / 3 :
					      sentence->sum > sentence->explanation->length / 2 &&
						      rs_outlasts_switch(sentence, sentence->sum);
}

static void advise(const RsSentence *sentence)
{
	g_string_append_printf(sentence->out,
			       "Shorten the time for which %s has %s off, or keep its callers off "
			       "the CPUs that must respond quickly.",
			       function_of(sentence), what_was_off(sentence));
}

static const RsFinding findings[] = {
	{ "not_preempted", say_section, .share = share_of_keeping, .rank = RS_RANK_NOT_PREEMPTED,
	  .applies = was_not_preempted, .refines = "cpu_contention", .advise = advise },
	{ "cpu_contention", say_section, .advise = advise },
	{ .name = NULL },
};

const RsCauseClass rs_irqs_off_cause = {
	.name = "irqs_off",
	.follower = &irqs_follower,
	.during = RS_ON_CPU,
	.claim = claim_section,
	.findings = findings,
	.before_comm = "interrupts kept off by ",
	.without_comm = "interrupts being off",
	.letter = '%',
	.meaning = "interrupts off",
	.colour = "tint-1",
	.legend_order = 3,
};

/* Interrupts still come, so this makes no timer late. */
const RsCauseClass rs_preempt_off_cause = {
	.name = "preempt_off",
	.follower = &preempt_follower,
	.during = RS_RUNS | RS_WAITS,
	.claim = claim_section,
	.findings = findings,
	.before_comm = "preemption kept off by ",
	.without_comm = "preemption being off",
	.letter = '&',
	.meaning = "preemption off",
	.colour = "tint-3",
	.legend_order = 3,
};
