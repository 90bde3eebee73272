// SPDX-License-Identifier: GPL-2.0-or-later
/* Encodes the kernel's events that perfetto_sched.c makes. */
#pragma once

#include "model/export_hints.h"
#include "output/timeline/perfetto_contents.h"

/* What runs on a CPU. If `task` is 0, tid 0 is the idle task and any other marks unknown time. */
typedef struct {
	const char *comm;
	RsTaskId task;
	int32_t tid;
	int16_t prio;
	bool was_running; /* its switch-in is made up */
	bool only_leaves; /* and it is known only at its switch-out */
} RsRunner;

typedef struct {
	bool is_held;
	bool is_early; /* it came before the switch-out at which its wait begins */
	int64_t time, delay, until;
	uint16_t cpu, target_cpu;
	int32_t waker_tid;
	RsRunner woken;
} RsDrawnWaking;

typedef struct {
	bool is_held;
	bool has_state; /* `state` is final */
	bool is_hidden;
	bool is_drawn_early; /* by a nanosecond */
	bool is_drawn_unknown; /* a hole follows, through which Perfetto would draw `state` */
	RsExportHint hint;
	int64_t time, delay;
	uint16_t cpu;
	RsRunner prev, next;
	RsTaskState state;
	RsDrawnWaking waking; /* a wake-up of `prev` that is early, or is drawn at the same time */
} RsDrawnSwitch;

typedef struct RsBundles RsBundles;

RsBundles *rs_bundles_new(const RsWriter *writer, RsContents *contents);
void rs_bundles_add_switch(RsBundles *bundles, const RsDrawnSwitch *change);
void rs_bundles_add_waking(RsBundles *bundles, const RsDrawnWaking *waking);
void rs_bundles_add_power(RsBundles *bundles, const RsActivity *value, unsigned int field);
void rs_bundles_note_loss(RsBundles *bundles, uint16_t cpu);

/* These are not drawn. A trace can start or end with idle time, which has no event. */
void rs_bundles_add_edge(RsBundles *bundles, uint16_t cpu, int64_t time);
void rs_bundles_add_handler(RsBundles *bundles, const RsActivity *handler);
void rs_bundles_end_sleep(RsBundles *bundles, const RsDrawnSwitch *out, int64_t time);
