// SPDX-License-Identifier: GPL-2.0-or-later
/* What a delay, or many delays together, came from. */
#pragma once

#include "analysis/latency/interval.h"
#include "analysis/stacks/call_tree.h"
#include "analysis/why/history_entry.h"

/* What more there is to say of a cause than its detail. */
typedef enum {
	RS_REMARK_NONE,
	RS_REMARK_LATE, /* a timer was due but had not fired; the task held its CPU */
	RS_REMARK_HELD_BACK, /* the CPU idled although the task had been preempted, not woken */
	RS_REMARK_NO_QUEUE, /* the waiting task may still have been queued on another CPU */
	/* Why it is unknown. */
	RS_REMARK_NO_RECORD,
	RS_REMARK_NO_WAKE,
	RS_REMARK_NO_WAKER,
	RS_REMARK_NOT_WOKEN, /* by the end of the trace */

	RS_REMARK_INTERRUPT, /* one that is no known timer ended a sleep that was not a D sleep */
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
	int64_t above, below; /* of that: at a higher priority than the victim's, and a lower */
	RsNodeId stack;
	bool is_victim, is_in_chain; /* its task */

	/* Of its longest unbroken part. */
	int64_t longest;
	RsTaskId waiter; /* the victim, or the task that the victim was waiting for */
	uint16_t cpu;
	int16_t prio;
} RsCause;

/* The sleeps of one task that one waker ended. */
typedef struct {
	RsHistoryEntry longest; /* of those sleeps, cut to the delay */
	int64_t length;
	uint64_t count;
} RsLink;

/* An amount that belongs to a task and a place: a CPU, or a disk. */
typedef struct {
	RsTaskId task;
	uint32_t place;
	int64_t amount;
} RsShare;

typedef struct {
	RsCase delay;
	RsTaskId victim;
	int16_t prio;
	int64_t length;
	uint64_t count; /* of delays */
	uint64_t unfinished; /* of those */

	GArray *causes; /* RsCause, largest first */
	GArray *chain; /* RsLink, from the victim on, along the sleeps that took longest */
	struct RsCauseSequence *sequence; /* NULL unless it is wanted */
	/* RsShare items, largest first. */
	GArray *cpus; /* the time for which each mattered */
	GArray *idle_cpus; /* how long each other CPU sat idle while that task waited */
	GArray *requests; /* those that a disk completed while the chain waited for it, by issuer */
	uint32_t idle_state; /* a detail: what `idle_state_cpu` had to leave for the last wake-up */
	uint16_t idle_state_cpu;
} RsExplanation;

static inline const RsCause *rs_explanation_cause(const RsExplanation *explanation,
						  unsigned int index)
{
	return &g_array_index(explanation->causes, RsCause, index);
}
