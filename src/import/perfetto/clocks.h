// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Converts the times of packets to the trace's clock. That is ftrace's, whose times stay as they
 * are, or else the boot clock. Snapshots tie each clock to the boot clock.
 */
#pragma once

#include "base/pool.h"
#include "import/perfetto/proto.h"
#include "import/perfetto/wire.h"

typedef struct {
	GArray *to_boot[FIRST_OWN_CLOCK]; /* for each built-in clock */
	GArray *to_ftrace; /* from the boot clock */
	uint64_t ftrace_clock; /* an FtraceClock, in which 0 is the boot clock */
	bool has_ftrace, has_snapshots;
	uint32_t only_clock; /* without either of those, the first that a packet used */
} RsClocks;

void rs_clocks_init(RsPool *pool, RsClocks *clocks);

/* These two return the memory that they took. */
size_t rs_clocks_take_snapshot(RsClocks *clocks, RsWire snapshot);
size_t rs_clocks_take_ftrace(RsClocks *clocks, uint64_t clock, uint64_t time, uint64_t boot_time);

void rs_clocks_finish(RsClocks *clocks);

/* False if nothing ties the clock to the trace's, or if the time is out of range. */
bool rs_clocks_convert(RsClocks *clocks, uint32_t clock, uint64_t time, int64_t *converted);

/* The trace's clock, as ftrace would name it. */
const char *rs_clocks_name(const RsClocks *clocks);

/* What to add to the trace's clock for the wall clock. False if that is not known. */
bool rs_clocks_date_offset(RsClocks *clocks, int64_t *offset);
