// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The tasks on a command's critical path, in order, in a bounded number of steps.
 *
 * A hop is an unbroken time for which the path stays with one task. A long hop is a step. Short
 * hops in a row make one step together or, if that is still short, join their neighbour. So the
 * steps cover the delay exactly, and each says how much of it was its own task's.
 */
#pragma once

#include "analysis/why/explanation.h"
#include "base/map.h"
#include "model/tasks.h"

typedef struct {
	RsWindow time;
	RsTaskId task; /* 0 if no task has over half of it */
	uint32_t name; /* 0 if no name has, either */
	int64_t own; /* the time of that task or, without one, of all with that name */
	uint64_t hops;
} RsPathStep;

typedef struct RsPath {
	const RsTasks *tasks;
	int64_t shortest; /* of a step */
	GArray *steps; /* RsPathStep, the last first */
	RsPathStep hop; /* the one that is still growing */
	RsPathStep short_hops; /* those between that and the steps */
	GArray *shares; /* of the short hops: RsShare items, whose `place` is a name */
	RsMap share_index;
} RsPath;

RsPath *rs_path_new(const RsTasks *tasks, int64_t shortest);
void rs_path_free(RsPath *path);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RsPath, rs_path_free)

/* Each piece ends where the one before it started. */
void rs_path_add(RsPath *path, RsTaskId task, RsWindow time);
void rs_path_finish(RsPath *path);

/* The longest steps in one sentence. */
void rs_path_append_brief(const RsPath *path, GString *out);
