// SPDX-License-Identifier: GPL-2.0-or-later
/* What a cause of delay is. causes.c has the table of them, and nothing else lists them. */
#pragma once

#include "analysis/latency/kinds.h"
#include "analysis/pass.h"
#include "analysis/why/cpus_used.h"
#include "analysis/why/explanation.h"
#include "analysis/why/follower.h"
#include "analysis/why/history.h"

/* What the task that a delay depends on is doing. These are bits, so that they form sets. */
typedef enum {
	RS_RUNS = 1 << 0,
	RS_WAITS = 1 << 1, /* on the run queue of a known CPU */
	RS_TIMER_IS_DUE = 1 << 2, /* it sleeps on, although its timer should have fired */
	RS_AWAITS_IO = 1 << 3, /* in a D sleep that an interrupt ended */
	RS_SLEEPS = 1 << 4, /* in any other sleep whose waker cannot be followed */
	RS_NOT_SEEN = 1 << 5,
} RsActivity;

#define RS_ACTIVITIES 6
#define RS_ON_CPU (RS_RUNS | RS_WAITS | RS_TIMER_IS_DUE) /* these depend on what a CPU does */

/* A piece of a delay that needs a cause. A rule may raise `from`, to claim only the later part. */
typedef struct {
	int64_t from, to;
	RsTaskId task; /* the victim, or the task that it is waiting for */
	RsActivity activity;
	const RsHistoryEntry *entry; /* the task's run, wait or sleep */
	const RsHistoryEntry *run; /* what held the CPU; NULL if unknown, or if no CPU matters */
	/* The asked cause's first interval to end at or after `to`. It has no type if none does. */
	const RsHistoryEntry *interval;
	const RsHistory *history; /* off a CPU: it has the entry's stack, and the details */
	/* A rule may name the stretch that the piece is part of. The longest is then the proof. */
	RsWindow stretch;
	bool may_be_throttled; /* the rule of `throttled` says no, but cannot rule it out */
	bool is_summed; /* many delays are being added up */
	bool is_in_task; /* it is known to lie in no interrupt */
} RsPiece;

typedef struct RsSentence RsSentence;
typedef struct RsEvidence RsEvidence;

/* The findings that are tried before the largest cause's, in this order. */
typedef enum {
	RS_RANK_NONE,
	RS_RANK_POLICY, /* throttled, memory and timer_slack */
	RS_RANK_OVERRUN,
	RS_RANK_INVERSION,
	RS_RANK_NOT_PREEMPTED,
	RS_RANKS
} RsRank;

/* The one word for what made a delay. */
typedef struct RsFinding {
	const char *name;
	void (*say)(const RsSentence *sentence);
	const char *words[3]; /* for `say`; rs_say_state() needs all three */
	/* How much of a cause's time counts for this finding. NULL counts all of it. */
	int64_t (*share)(const RsCause *cause);
	bool is_of_any_cause; /* `share` is also asked about the causes that do not list it */
	/* What text calls it, where the name would overstate a small case. May be NULL. */
	const char *(*title)(const RsSentence *sentence);
	bool names_all_causes; /* so the sentence adds no second one after `say` */
	const char *lead; /* comes between the delay and its causes in the sentence; may be NULL */

	/* A ranked finding is chosen if `applies` says so or, without that, if it is the largest.
	 */
	RsRank rank;
	bool (*applies)(const RsSentence *sentence);
	/* It is a special case of the finding with this name, whose time it shares. */
	const char *refines;

	/* One sentence on what to change, or what to record next. `advise` words it from the delay.
	 */
	const char *advice;
	void (*advise)(const RsSentence *sentence);
	/*
	 * If another explanation fits too, appends a sentence that names it and says what to record
	 * to tell the two apart. The finding is then only likely. May be NULL.
	 */
	void (*doubt)(const RsSentence *sentence);
	bool doubts_machine; /* that explanation is that a hypervisor or firmware stalled the CPU */
	/* Collects its evidence. NULL leaves that to its largest cause. */
	void (*prove)(RsEvidence *evidence);
} RsFinding;

#define RS_FINDINGS(...) ((const RsFinding[]){ __VA_ARGS__, { .name = NULL } })

/* Whose time a cause's intervals can claim. */
typedef enum {
	RS_OF_CPU,
	RS_OF_TASK,
	RS_OF_MACHINE
} RsCauseScope;

typedef struct {
	const char *name;

	/* Its intervals, if any, are the interrupts of this level, a follower's, or event pairs. */
	RsLevel level;
	const RsFollower *follower;
	const RsPairRule *pairs; /* an interval's `detail` is the pair's key */
	const char *const *keys; /* globs for the keys to keep; NULL keeps all */
	RsCauseScope scope;
	/* May complete an interval from these fields of its last record, or return false to drop
	 * it. */
	RsProbe last_record;
	bool (*keep)(const RsContext *context, RsHistoryEntry *interval, const RsHook *hook,
		     const RsEvent *record);

	/* Its rule, which is asked during these activities, and fills in the key if it says yes. */
	RsActivity during;
	bool (*claim)(RsPiece *piece, RsCauseKey *key);
	bool is_last_resort;

	/* Adds the records behind its longest piece to the evidence. NULL adds the usual ones. */
	void (*prove)(RsEvidence *evidence, const RsProof *proof);

	const RsFinding *findings; /* up to one without a name; causes may share the array */
	const char *without_detail; /* what text says if it has neither a task nor a detail */
	/* For diff: what precedes its task's name, and the words if it has no task. */
	const char *before_comm, *without_comm;
	char letter; /* in the chart; without one, the task that runs is shown */
	const char *meaning, *colour; /* in the HTML report; colours.css has the colours */
	int legend_order;
} RsCauseClass;

#define RS_MAX_CAUSES 32

extern const RsCauseClass *const rs_causes[];
extern const unsigned int rs_n_causes;

#define RS_CAUSE_UNKNOWN (rs_n_causes - 1)

/* The rule of any cause that takes exactly the time inside its intervals. */
bool rs_claim_interval(RsPiece *piece, RsCauseKey *key);
/* Takes all of a sleep, and names the sleeper and what woke it. */
bool rs_claim_sleep(RsPiece *piece, RsCauseKey *key);

/* Nice values only weigh tasks against each other, so all fair tasks rank alike. */
static inline bool rs_prio_outranks(int16_t prio, int16_t other)
{
	return rs_prio_is_real_time(prio) && prio < other;
}

static inline bool rs_run_is_idle(const RsHistoryEntry *run)
{
	return run && run->task == rs_idle_task(run->cpu);
}

/* The task was preempted on this CPU and never moved, so an idle CPU is not just waking up. */
static inline bool rs_wait_is_held_back(const RsHistoryEntry *wait)
{
	return wait->ending == RS_ENDED_BY_PREEMPTION && wait->moved == wait->start &&
	       wait->first_cpu == RS_NO_CPU;
}
