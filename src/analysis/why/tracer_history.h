// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The history that the latency tracers' own records give. Without sched_switch, thread_noise says
 * who held a CPU. With or without it, the stack that a tracer writes after a delay says where.
 */
#pragma once

#include "analysis/why/follower.h"

extern const RsFollower rs_tracer_history_follower;

/* After the first read: whether a latency tracer wrote the trace. */
bool rs_reading_has_latency_tracer(const RsReading *reading);
