// SPDX-License-Identifier: GPL-2.0-or-later
/* The cause `idle`: the task was runnable on a CPU that ran nothing. */
#include "analysis/why/summary.h"

/* The deepest idle states take about this long to leave, and a wake-up to reach its queue. */
#define LONGEST_EXIT_NS 1000000

/* A CPU that goes idle with a task on its queue has passed that task over. It was not asleep. */
static bool was_passed_over(const RsPiece *piece)
{
	const RsHistoryEntry *wait = piece->entry;

	return rs_wait_is_held_back(wait) || (!piece->is_summed && wait->first_cpu == RS_NO_CPU &&
					      piece->run->start - wait->moved > LONGEST_EXIT_NS);
}

static bool claim_idle(RsPiece *piece, RsCauseKey *key)
{
	if (!rs_run_is_idle(piece->run))
		return false;
	if (piece->activity == RS_WAITS && was_passed_over(piece))
		key->remark = RS_REMARK_HELD_BACK;
	key->detail = piece->run->detail;
	return true;
}

static int64_t share_of_exit(const RsCause *cause)
{
	return cause->key.remark == RS_REMARK_HELD_BACK ? 0 : cause->length;
}

static int64_t share_of_holding_back(const RsCause *cause)
{
	return cause->length - share_of_exit(cause);
}

static void say_exit(const RsSentence *sentence)
{
	g_string_append_printf(sentence->out, "CPU %u was still idle", sentence->largest->cpu);
	rs_say_time(sentence, " for ", sentence->sum);
}

static void doubt_exit(const RsSentence *sentence)
{
	if (sentence->largest->longest_stretch <= LONGEST_EXIT_NS)
		return;
	g_string_append(sentence->out,
			"That is long for an idle state, so a hypervisor may not have run the CPU");
	g_string_append(sentence->out,
			rs_reading_has_types(sentence->why->context->reading,
					     "timer:hrtimer_expire_entry", false) ?
				"; record the steal time in /proc/stat to tell." :
				", or the task may have been throttled; record with -e cpu_idle -e "
				"timer -e irq_vectors to tell.");
}

static void say_held_back(const RsSentence *sentence)
{
	g_string_append_printf(sentence->out, "CPU %u went idle", sentence->largest->cpu);
	rs_say_time(sentence, " for ", sentence->sum);
	g_string_append(sentence->out, " although there was work for it");
}

static void doubt_held_back(const RsSentence *sentence)
{
	g_string_append(sentence->out,
			"The task may have been throttled or frozen, or have moved to another CPU; "
			"record with -e sched -e timer -e cgroup to tell.");
}

const RsCauseClass rs_idle_cause = {
	.name = "idle",
	.during = RS_RUNS | RS_WAITS,
	.claim = claim_idle,
	.findings = RS_FINDINGS(
		{ "idle_exit", say_exit, .share = share_of_exit, .doubt = doubt_exit,
		  .doubts_machine = true,
		  .advice =
			  "Hold /dev/cpu_dma_latency at 0 to keep the CPU out of deep idle states; "
			  "in a guest, give the virtual CPU a host CPU of its own." },
		{ "unknown", say_held_back, .share = share_of_holding_back,
		  .doubt = doubt_held_back,
		  .advice = "Look at nr_throttled in the cpu.stat of the task's cgroup, and at "
			    "sched_rt_runtime_us." }),
	.without_detail = "the CPU was waking",
	.without_comm = "the CPU waking from idle",
	.letter = '.',
	.meaning = "CPU waking",
	.colour = "idle",
	.legend_order = 7,
};
