// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Whose act a softirq is. A task that sends over loopback raises NET_RX itself, and the softirq
 * then delivers its packet. One that a hard interrupt raised only borrows the task that it runs on.
 */
#pragma once

#include "model/event.h"

#define RS_SOFTIRQ_VECTORS 10

typedef struct {
	int64_t time; /* until then, the raiser itself was doing the work */
	RsTaskId task;
	uint8_t by; /* an RsRaiser */
} RsRaise;

/* One CPU's. Start it zeroed. */
typedef struct {
	RsRaise pending[RS_SOFTIRQ_VECTORS];
	unsigned int mask; /* of the vectors that are pending */
	/* With RPS, a softirq passes its packets on by queueing a function call for this CPU. */
	RsRaise sender;
	uint64_t csd;
	bool is_in_call;
} RsSoftirqRaises;

void rs_softirq_raise(RsSoftirqRaises *raises, uint64_t vector, RsRaise raise);

/* The softirq begins. Returns who raised it. */
RsRaise rs_softirq_begin(RsSoftirqRaises *raises, uint64_t vector);

/* A task that ran while a softirq was pending can have added work to it without raising it. */
void rs_softirq_note_run(RsSoftirqRaises *raises, RsTaskId task);
