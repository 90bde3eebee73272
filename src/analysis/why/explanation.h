// SPDX-License-Identifier: GPL-2.0-or-later
/* What a delay, or many delays together, came from. */
#pragma once

#include "analysis/latency/interval.h"
#include "analysis/stacks/call_tree.h"
#include "analysis/why/history_entry.h"

/* A remark qualifies a cause, beside its detail. */
typedef enum {
	RS_REMARK_NONE,
	RS_REMARK_LATE, /* a timer was due but had not fired; the task held its CPU */
	RS_REMARK_HELD_BACK, /* the CPU idled although the task had been preempted, not woken */
	RS_REMARK_NO_QUEUE, /* the waiting task may still have been queued on another CPU */
	RS_REMARK_NO_TIMER, /* none confirms the throttling */
	/* Why it is unknown. */
	RS_REMARK_NO_RECORD,
	RS_REMARK_NO_NOISE, /* osnoise's events are missing */
	RS_REMARK_STALL, /* they are there, and none covers it */
	RS_REMARK_NO_WAKE,
	RS_REMARK_NO_WAKER,
	RS_REMARK_NOT_WOKEN, /* by the end of the trace */

	RS_REMARK_INTERRUPT, /* an interrupt, but no known timer, ended an ordinary sleep */
	RS_REMARKS
} RsRemark;

typedef struct {
	uint8_t kind; /* an index into rs_causes */
	uint8_t remark;
	RsTaskId task;
	uint32_t detail;
} RsCauseKey;

typedef struct {
	RsCauseKey key;
	int64_t length;
	/* The parts of that in which its task held the CPU: */
	int64_t above; /* at a higher priority than the victim's */
	int64_t below; /* at a lower one, against a task that the victim was waiting for */
	int64_t kept; /* at a lower one, against the victim, which had been woken or was due */
	uint64_t stretches; /* of time without a break */
	int64_t longest_stretch;
	RsWindow stretch; /* the earliest */
	uint64_t
		intervals; /* of its own kind, such as an interrupt's parts between nested events */
	int64_t longest_interval, interval_start;
	RsNodeId stack;
	uint8_t stack_origin; /* an RsStackOrigin */
	/* The weight of that stack, and of all from its origin: a time, or a count of stacks. */
	int64_t in_stack, in_all_stacks;
	bool is_victim, is_in_chain; /* its task */

	/* These describe its longest unbroken piece. */
	int64_t longest;
	RsTaskId waiter; /* the victim, or the task that the victim was waiting for */
	uint16_t cpu;
	int16_t prio;
} RsCause;

/* The longest piece of one kind of cause, with the entries from which its rule decided. */
typedef struct {
	RsCauseKey key;
	int64_t from, to;
	RsHistoryEntry entry; /* the run, wait or sleep of the last task of the chain */
	RsHistoryEntry run, interval; /* each has no type if there was none */
	bool may_be_throttled; /* as in RsPiece */
} RsProof;

/* The sleeps of one task that one waker ended. */
typedef struct {
	RsHistoryEntry longest; /* the longest of them, cut to the delay */
	int64_t length;
	uint64_t count;
} RsLink;

/* An amount that belongs to a task and to a CPU or a disk, whose number is `place`. */
typedef struct {
	RsTaskId task;
	uint32_t place;
	int64_t amount;
} RsShare;

typedef struct RsExplanation {
	RsCase delay;
	const struct RsExplanation *earlier_job; /* the one behind an overrun, or NULL */
	bool is_earlier_job;
	RsTaskId victim;
	int16_t prio;
	int64_t length;
	uint64_t count; /* of delays */
	uint64_t unfinished; /* of those */

	const struct RsFinding *finding; /* NULL for many delays together, and so is `proofs` */
	GArray *causes; /* RsCause, largest first */
	GArray *proofs; /* RsProof, one for each kind of cause that took any time */
	GArray *chain; /* RsLink, from the victim on, along the sleeps that took longest */
	struct RsCauseSequence *sequence; /* NULL unless it is wanted */
	struct RsPath *path; /* NULL unless the delay is a command's */
	/* RsShare items, largest first. */
	GArray *cpus; /* how long the delay depended on each CPU */
	GArray *idle_cpus; /* how long each other CPU sat idle while that task waited */
	GArray *requests; /* those that the awaited disk completed meanwhile, by issuer */
	GArray *handles; /* in the transactions whose commit it waited for, by task and device */
	GArray *sites; /* how long the victim slept on each RsSiteId in `blocked_on` */
	uint32_t blocked_on; /* what the victim slept on: a name in the history's details, or 0 */
	uint32_t idle_state; /* the idle state that `idle_state_cpu` left for the last wake-up */
	uint16_t idle_state_cpu;
} RsExplanation;

/* Whether the victim's longest sleep was a D sleep. */
static inline bool rs_explanation_is_blocked(const RsExplanation *explanation)
{
	return explanation->chain->len &&
	       g_array_index(explanation->chain, RsLink, 0).longest.state == RS_STATE_BLOCKED;
}

static inline const RsCause *rs_explanation_cause(const RsExplanation *explanation,
						  unsigned int index)
{
	return &g_array_index(explanation->causes, RsCause, index);
}
