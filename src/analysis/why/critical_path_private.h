// SPDX-License-Identifier: GPL-2.0-or-later
/* Shared by the files of the walk. */
#pragma once

#include "analysis/why/claim.h"
#include "analysis/why/critical_path.h"
#include "base/heap.h"

/* One task in a chain of wakers. It stays in the chain back to the time `from`. */
typedef struct {
	RsTaskId task;
	int64_t from;
	RsHistoryEntry sleep; /* the sleep that the next level's task ended */
} Level;

typedef struct PathCursor PathCursor;
struct PathCursor {
	RsHeapItem item; /* its key is minus the time at which the activity began */
	RsWalkOrder order;
	RsCauseTotals *totals;
	int16_t prio; /* the victim's */
	int64_t now; /* the time after this has its causes */
	Level *chain;
	uint32_t depth, capacity;
	uint32_t holder; /* for a command: the level of the task that has its path */

	RsActivity activity; /* of the last task of the chain */
	RsHistoryEntry entry; /* the run, wait or sleep that the activity comes from */
	GList link; /* among the watchers of its CPU */
	GList activity_link;
	int64_t *idle_before; /* in a wait: each CPU's idle time after the wait's end */
	/* Summed delays that wait for the same CPU share a cursor, which counts `weight` times. */
	PathCursor *shared_wait;
	int64_t weight;
	bool is_shared_wait;
};

/*
 * A CPU's entries that were read last. They end at or after the walk's time, but may start after it
 * too.
 */
typedef struct {
	RsHistoryEntry run, call, late_stack;
	int64_t idle_after; /* the idle time of the runs after `run` */
	GQueue watchers;
} Cpu;

typedef struct {
	const RsTasks *tasks;
	RsHistory *history;
	RsHistoryEntry *task_entries; /* for each task, the entry that was read last */
	RsHistoryEntry *reasons; /* the same for RS_HISTORY_REASON; NULL before the first */
	uint64_t round; /* goes up each time that a chain is extended */
	uint64_t *followed_in; /* for each task, the last round that passed it */
	Cpu *cpus;
	unsigned int n_cpus;
	RsClaims claims;
	GQueue by_activity[RS_ACTIVITIES];
	RsHeap cursors;
	RsNextOrderFunc *next;
	void *data;
	RsWalkOrder coming;
	bool has_coming;
} Walk;

static inline bool is_idle(const Walk *walk, RsTaskId task)
{
	return task && task <= walk->n_cpus;
}

static inline RsTaskId last_task(const PathCursor *cursor)
{
	return cursor->chain[cursor->depth - 1].task;
}

/* In attribute.c. */
RsPiece rs_walk_piece(const PathCursor *cursor, int64_t from);
void rs_walk_settle(const Walk *walk, PathCursor *cursor, int64_t to);
int64_t rs_walk_idle_since(const Walk *walk, const Cpu *cpu, int64_t time);
void rs_walk_note_idle_cpus(const Walk *walk, PathCursor *cursor, bool is_over);

/* In command_chain.c, for an order with a lineage. */
void rs_command_begin(PathCursor *cursor);
void rs_command_pass_fork(PathCursor *cursor);
bool rs_command_hands_over(PathCursor *cursor, const RsHistoryEntry *sleep);
void rs_command_note_path(const Walk *walk, const PathCursor *cursor, int64_t from);

/* In waker_chain.c. */
int64_t rs_walk_enter(const Walk *walk, PathCursor *cursor, const RsHistoryEntry *entry);
void rs_walk_push(PathCursor *cursor, RsTaskId task, int64_t from);
const RsHistoryEntry *rs_walk_extend_chain(const Walk *walk, PathCursor *cursor);
