// SPDX-License-Identifier: GPL-2.0-or-later
/* The causes `hardirq` and `softirq`. */
#include "analysis/why/summary.h"
#include "base/text.h"

#define FEWEST_IN_STORM 20
/* A tick or an IPI does so little that it hardly takes this long by itself. */
#define LONGEST_TICK_NS 500000

static const char *name_of(const RsSentence *sentence)
{
	return rs_names_get(sentence->why->history.details, sentence->largest->key.detail);
}

static bool is_one_long(const RsSentence *sentence)
{
	return sentence->largest->longest_stretch > sentence->sum / 2;
}

static bool came_often(const RsSentence *sentence)
{
	return !is_one_long(sentence) && sentence->largest->stretches >= FEWEST_IN_STORM;
}

/* One timer interrupt can run any number of timers, each of which splits it twice. */
static bool is_storm(const RsSentence *sentence)
{
	const RsCause *cause = sentence->largest;

	return came_often(sentence) ||
	       (name_of(sentence) && cause->intervals / cause->stretches > 2 * FEWEST_IN_STORM &&
		cause->longest_interval <= cause->length / 2);
}

static const char *title_interrupts(const RsSentence *sentence)
{
	return is_storm(sentence) ? "irq_storm" : "interrupts";
}

static void say_interrupts(const RsSentence *sentence)
{
	const RsCause *cause = sentence->largest;
	GString *out = sentence->out;

	rs_say_time(sentence, "interrupts took ", sentence->sum);
	if (!name_of(sentence))
		return;
	g_string_append_printf(out, ", %s the %s %s on CPU %u",
			       sentence->count > 1 ? "most of all" : "all of it",
			       rs_causes[cause->key.kind]->name, name_of(sentence), cause->cpu);
	if (sentence->count > 1)
		rs_append_duration(g_string_append(out, " for "), cause->length);
	if (came_often(sentence))
		g_string_append_printf(out, ", in %" G_GUINT64_FORMAT " bursts", cause->stretches);
	else if (is_one_long(sentence) &&
		 cause->longest_stretch < cause->length - cause->length / 20)
		rs_append_duration(g_string_append(out, ", at its longest for "),
				   cause->longest_stretch);
}

static bool may_be_stall(const RsSentence *sentence)
{
	static const char *const brief[] = {
		"local_timer", "arch_timer",	"riscv-timer",		"hrtimer",  "reschedule",
		"IPI",	       "call_function", "call_function_single", "irq_work", NULL
	};
	const RsCause *cause = sentence->largest;

	return name_of(sentence) && g_strv_contains(brief, name_of(sentence)) &&
	       MIN(cause->longest_stretch, cause->longest_interval) > LONGEST_TICK_NS &&
	       !is_storm(sentence);
}

static void doubt_interrupts(const RsSentence *sentence)
{
	if (may_be_stall(sentence))
		g_string_append(
			sentence->out,
			"In a virtual machine, such a long interrupt usually means that the "
			"host stalled the CPU; record sched_switch on the host to tell.");
}

/* No device raises these, so there is no interrupt to move. */
static const char *advice_on_own_softirq(const char *name)
{
	if (!g_strcmp0(name, "TIMER") || !g_strcmp0(name, "HRTIMER"))
		return "See which timers expire on this CPU (timer_expire_entry, "
		       "hrtimer_expire_entry), and move the tasks that set them elsewhere.";
	if (!g_strcmp0(name, "RCU"))
		return "Move this CPU's RCU callbacks to threads, with rcu_nocbs= or "
		       "rcutree.use_softirq=0 on the kernel's command line.";
	if (!g_strcmp0(name, "SCHED"))
		return "Take this CPU out of load balancing, with an isolated cpuset partition or "
		       "isolcpus=.";
	return NULL;
}

static void advise_on_interrupts(const RsSentence *sentence)
{
	const char *advice = "Move this interrupt to another CPU with /proc/irq/N/smp_affinity, or "
			     "make its handler a thread with threadirqs.";

	if (may_be_stall(sentence))
		advice = "In a virtual machine, give this CPU a core of its own on the host; "
			 "otherwise trace the handler with function_graph.";
	else if (advice_on_own_softirq(name_of(sentence)))
		advice = advice_on_own_softirq(name_of(sentence));
	else if (rs_causes[sentence->largest->key.kind]->level == RS_IN_SOFTIRQ)
		advice = "Move the interrupt that raises this softirq to another CPU, or have "
			 "softirqs run in threads with threadirqs.";
	else if (!g_strcmp0(name_of(sentence), "local_timer") ||
		 !g_strcmp0(name_of(sentence), "arch_timer"))
		advice = "See which timers expire on this CPU (hrtimer_expire_entry), and move the "
			 "tasks that set them elsewhere.";
	g_string_append(sentence->out, advice);
}

static const RsFinding irq_storm[] = {
	{ "irq_storm", .say = say_interrupts, .title = title_interrupts,
	  .advise = advise_on_interrupts, .doubt = doubt_interrupts, .doubts_machine = true },
	{ .name = NULL },
};

const RsCauseClass rs_hardirq_cause = {
	.name = "hardirq",
	.level = RS_IN_HARDIRQ,
	.during = RS_ON_CPU,
	.claim = rs_claim_interval,
	.findings = irq_storm,
	.letter = '!',
	.meaning = "hard interrupt",
	.colour = "hardirq",
	.legend_order = 3,
};

const RsCauseClass rs_softirq_cause = {
	.name = "softirq",
	.level = RS_IN_SOFTIRQ,
	.during = RS_ON_CPU,
	.claim = rs_claim_interval,
	.findings = irq_storm,
	.letter = '~',
	.meaning = "soft interrupt",
	.colour = "softirq",
	.legend_order = 4,
};
