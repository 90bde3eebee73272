// SPDX-License-Identifier: GPL-2.0-or-later
/* Shared by event_pairs.c, which pairs, and pairs_section.c, which saves what is open. */
#pragma once

#include "analysis/latency/event_pairs.h"
#include "state/open_intervals.h"

#define MOST_CACHED_KEYS (4 * RS_MAX_KEYS)
#define TRAITS 4 /* the cache holds 1 + trait + TRAITS * key */
#define MOST_RECENT 64

/* A hook's role is one of these, plus STEPS times its kind's index. */
typedef enum {
	ENDS,
	RESUMES,
	STARTS,
	STEPS
} Step;

typedef struct {
	int64_t gap_in_kernel, gap_in_all; /* when its calls last came after a gap, or 0 */
	RsDeath exit; /* its latest call that never returns */
} TaskCalls;

typedef struct {
	uint32_t key; /* 0 if it is not selected */
	RsKeyTrait trait;
} Key;

/* The latest few open intervals of some sort. They may have ended since. */
typedef struct {
	struct {
		uint64_t id;
		RsExtent extent;
		int64_t start;
	} items[MOST_RECENT];
	unsigned int count;
} Recent;

/* The record from which a key was spelt. Its payload follows. */
typedef struct {
	uint32_t hook, size, cpu;
} Naming;

struct RsPairs {
	const RsContext *context;
	const RsLatencyKinds *kinds;
	RsKeySet *keys;
	RsCaseFunc *take;
	void *data;

	uint8_t tags[RS_MAX_KINDS];
	RsProbes probes;
	RsOpenIntervals open;
	RsMap cached_keys;
	RsSyscalls *syscalls;
	GString *name;
	GByteArray *namings; /* of the cached keys; NULL without checkpoints */
	int64_t overflows;
	RsOpenEnds ends;
	RsMap elusive; /* the kinds and keys of which an end went missing outside any gap */
	Recent requeued, execs;
	RsTaskId last_to_exec; /* its exit in the other family of system call events may still come
				*/

	/* No records are missing since these times. */
	int64_t *streams_since, *buffers_since;
	TaskCalls *calls;
	uint32_t task_capacity;
};

static inline unsigned int kind_of(const RsHook *hook)
{
	return (unsigned int)hook->role / STEPS;
}

static inline const RsHook *starter_of(const RsPairs *pairs, const RsOpenInterval *opening)
{
	return pairs->probes.hooks->pdata[opening->value];
}

static inline const RsPairRule *rule_of(const RsPairs *pairs, const RsOpenInterval *opening)
{
	return starter_of(pairs, opening)->data;
}

Key rs_pairs_key_of(RsPairs *pairs, const RsHook *hook, const RsEvent *event);

void rs_pairs_add_section(RsPairs *pairs);

/* Keeps a record whose key has just been spelt, if the read has checkpoints. */
void rs_pairs_keep_naming(RsPairs *pairs, const RsHook *hook, const RsEvent *event);
