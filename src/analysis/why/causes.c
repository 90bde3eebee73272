// SPDX-License-Identifier: GPL-2.0-or-later
/* The causes of delay: for each, its events, its rule, its findings and how it is shown. */
#include "analysis/why/summary.h"

#define FINDINGS(...) ((const RsFinding[]){ __VA_ARGS__, { .name = NULL } })

/* The rule of any cause that takes exactly the time inside its intervals. */
static bool claim_interval(RsPiece *piece, RsCauseKey *key)
{
	const RsHistoryEntry *interval = piece->interval;

	if (!rs_entry_covers(interval, piece->to))
		return false;
	piece->from = MAX(piece->from, interval->start);
	key->task = interval->task;
	key->detail = interval->detail;
	return true;
}

static bool idles(const RsHistoryEntry *run)
{
	return run && run->task == rs_idle_task(run->cpu);
}

static bool claim_task(RsPiece *piece, RsCauseKey *key)
{
	key->task = piece->run ? piece->run->task : 0;
	key->remark = piece->entry->first_cpu == RS_NO_CPU ? RS_REMARK_NONE : RS_REMARK_NO_QUEUE;
	return key->task && key->task != piece->task;
}

static int64_t share_of_inversion(const RsCause *cause)
{
	return cause->is_in_chain || cause->is_victim ? 0 : cause->below;
}

static int64_t share_of_preemption(const RsCause *cause)
{
	return cause->above;
}

static int64_t share_of_contention(const RsCause *cause)
{
	return cause->length - cause->above;
}

static const RsFinding irq_storm[] = { { "irq_storm", .say = rs_say_interrupts },
				       { .name = NULL } };

static bool claim_idle(RsPiece *piece, RsCauseKey *key)
{
	if (!idles(piece->run))
		return false;
	if (piece->activity == RS_WAITS && rs_wait_is_held_back(piece->entry))
		key->remark = RS_REMARK_HELD_BACK;
	key->detail = piece->run->detail;
	return true;
}

static void say_idle(const RsSentence *sentence)
{
	g_string_append_printf(sentence->out, "CPU %u was still idle", sentence->largest->cpu);
	rs_say_time(sentence, " for ", sentence->sum);
	if (sentence->largest->key.remark == RS_REMARK_HELD_BACK)
		g_string_append(sentence->out, " although there was work for it");
}

static bool claim_running(RsPiece *piece, RsCauseKey *key)
{
	key->task = piece->task;
	return piece->run && piece->run->task == piece->task;
}

static int64_t share_of_wakers(const RsCause *cause)
{
	return cause->is_victim ? 0 : cause->length;
}

static int64_t share_of_victim(const RsCause *cause)
{
	return cause->is_victim ? cause->length : 0;
}

static bool keep_request(G_GNUC_UNUSED const RsContext *context, RsHistoryEntry *request,
			 const RsHook *hook, const RsEvent *record)
{
	request->disk = (uint32_t)rs_hook_number(hook, 0, record);
	return true;
}

static bool claim_sleep(RsPiece *piece, RsCauseKey *key)
{
	key->task = piece->entry->task;
	key->detail = piece->entry->detail;
	return true;
}

static bool claim_timer(RsPiece *piece, RsCauseKey *key)
{
	if (piece->activity == RS_SLEEPS)
		return piece->entry->ending == RS_ENDED_BY_TIMER && claim_sleep(piece, key);
	key->remark = RS_REMARK_LATE;
	if (piece->run) {
		key->task = idles(piece->run) || piece->is_summed ? 0 : piece->run->task;
		key->detail = piece->run->detail;
	}
	return true;
}

static void say_timer(const RsSentence *sentence)
{
	if (sentence->largest->key.remark != RS_REMARK_LATE) {
		rs_say_state(sentence);
		return;
	}
	rs_say_time(sentence, "the timer fired ", sentence->sum);
	g_string_append(sentence->out, " late");
}

static bool claim_unknown(RsPiece *piece, RsCauseKey *key)
{
	static const RsRemark remarks[] = { [RS_ENDED_BY_TASK] = RS_REMARK_NO_WAKER,
					    [RS_ENDED_BY_INTERRUPT] = RS_REMARK_INTERRUPT,
					    [RS_ENDED_FROM_AFAR] = RS_REMARK_NO_WAKER,
					    [RS_ENDED_UNRECORDED] = RS_REMARK_NO_WAKE,
					    [RS_NOT_ENDED] = RS_REMARK_NOT_WOKEN };

	if (piece->activity != RS_SLEEPS) {
		key->remark = RS_REMARK_NO_RECORD;
		return true;
	}
	key->remark = remarks[piece->entry->ending];
	return claim_sleep(piece, key);
}

/*
 * The rules are asked from the top down, with the last resorts after all the others. The first
 * that says yes gets the time. `unknown` always does, and must stay at the end.
 */
const RsCauseClass rs_causes[] = {
	{
		.name = "task",
		.during = RS_WAITS,
		.claim = claim_task,
		.is_last_resort = true,
		.findings = FINDINGS({ "priority_inversion",
				       rs_say_holders,
				       { "tasks of lower priority" },
				       .share = share_of_inversion,
				       .refines = "cpu_contention",
				       .lead = ", in a priority inversion: " },
				     { "preempted",
				       rs_say_holders,
				       { "tasks of higher priority" },
				       .share = share_of_preemption },
				     { "cpu_contention",
				       rs_say_holders,
				       { "other tasks" },
				       .share = share_of_contention }),
		.before_comm = "waiting for the CPU behind ",
		.without_comm = "waiting for the CPU behind a task",
		.meaning = "behind another task",
		.colour = "task",
		.legend_order = 1,
	},
	{
		.name = "hardirq",
		.level = RS_IN_HARDIRQ,
		.during = RS_ON_CPU,
		.claim = claim_interval,
		.findings = irq_storm,
		.letter = '!',
		.meaning = "hard interrupt",
		.colour = "hardirq",
		.legend_order = 3,
	},
	{
		.name = "softirq",
		.level = RS_IN_SOFTIRQ,
		.during = RS_ON_CPU,
		.claim = claim_interval,
		.findings = irq_storm,
		.letter = '~',
		.meaning = "soft interrupt",
		.colour = "softirq",
		.legend_order = 4,
	},
	{
		.name = "idle",
		.during = RS_RUNS | RS_WAITS,
		.claim = claim_idle,
		.findings = FINDINGS({ "idle_exit", .say = say_idle }),
		.without_detail = "the CPU was waking",
		.without_comm = "the CPU waking from idle",
		.letter = '.',
		.meaning = "CPU waking",
		.colour = "idle",
		.legend_order = 7,
	},
	{
		.name = "running",
		.during = RS_RUNS,
		.claim = claim_running,
		.findings = FINDINGS({ "slow_waker", rs_say_work, .share = share_of_wakers },
				     { "own_work", rs_say_work, .share = share_of_victim }),
		.before_comm = "the work of ",
		.without_comm = "its own work",
		.meaning = "at work",
		.colour = "running",
		.legend_order = 2,
	},
	{
		.name = "io",
		.pairs = rs_block_rules,
		.scope = RS_OF_MACHINE,
		.last_record = { "block:block_rq_complete", { "dev" } },
		.keep = keep_request,
		.during = RS_AWAITS_IO,
		.claim = claim_sleep,
		.findings = FINDINGS(
			{ "io_wait", rs_say_state,
			  .words = { " was blocked on I/O for ", ", until ", " answered" } }),
		.meaning = "blocked on I/O",
		.colour = "blocked",
		.legend_order = 5,
	},
	{
		.name = "timer",
		.during = RS_TIMER_IS_DUE | RS_SLEEPS,
		.claim = claim_timer,
		.findings =
			FINDINGS({ "timer", say_timer,
				   .words = { " slept on a timer for ", ", until ", " fired" } }),
		.before_comm = "a timer of ",
		.without_comm = "a timer of a task",
		.meaning = "timer",
		.colour = "timer",
		.legend_order = 6,
	},
	{
		.name = "unknown",
		.during = RS_ON_CPU | RS_AWAITS_IO | RS_SLEEPS | RS_NOT_SEEN,
		.claim = claim_unknown,
		.is_last_resort = true,
		.findings = FINDINGS({ "unknown", .say = rs_say_unknown }),
		.without_comm = "unknown",
		.letter = '?',
		.meaning = "unknown",
		.colour = "unknown",
		.legend_order = 8,
	},
};

const unsigned int rs_n_causes = G_N_ELEMENTS(rs_causes);

_Static_assert(G_N_ELEMENTS(rs_causes) <= RS_MAX_CAUSES, "raise RS_MAX_CAUSES");
