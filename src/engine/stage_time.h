// SPDX-License-Identifier: GPL-2.0-or-later
/* Measures the stages of a read with one job, for G_MESSAGES_DEBUG=ringside-time. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <time.h>

#define RS_TIME_DOMAIN "ringside-time"

static inline bool rs_stages_are_timed(void)
{
	return !g_log_writer_default_would_drop(G_LOG_LEVEL_DEBUG, RS_TIME_DOMAIN);
}

/* This thread's CPU time in seconds. That takes a system call, so it is 0 unless it is wanted. */
static inline double rs_stage_clock(bool is_timed)
{
	struct timespec time = { 0 };

	if (is_timed)
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}
