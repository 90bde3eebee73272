// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * perf without -a or -C records only while certain tasks run. So its sched_switch shows one of them
 * leaving, and nothing of what the next task does.
 */
#pragma once

#include "base/map.h"
#include "model/event.h"

#define RS_ARRIVALS_ARE_MISSING \
	"perf followed only certain tasks, so it shows when they left a CPU but not when they " \
	"came back; record with --switch-events, or with -a"

typedef struct {
	RsMap tids; /* those that have left a CPU so far */
	bool has_arrivals; /* each task's own SWITCH record tells when it comes */
} RsFollowed;

void rs_followed_init(RsFollowed *followed, bool has_arrivals);
void rs_followed_clear(RsFollowed *followed);

/* Takes the next task out of a switch, unless it will be seen to leave and has no other record. */
void rs_followed_trim(RsFollowed *followed, RsEvent *change);
