// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A sink that runs a writer behind its caller. The rows of a table that flows are copied into a few
 * chunks, from which another thread feeds the writer. All else reaches the writer on the caller's
 * thread, after those rows. So the output is the same, but a failure shows a few chunks later.
 * One thread at a time may use the sink.
 */
#pragma once

#include "output/writer.h"

typedef struct RsWriteBehind RsWriteBehind;

/* It belongs to the writer, but must be stopped before that is finished or freed. */
RsWriteBehind *rs_write_behind_new(RsWriter *writer);
RsSink *rs_write_behind_sink(RsWriteBehind *behind);

/* Gives the writer the rows that remain, even if their table has not ended and is gone. */
void rs_write_behind_stop(RsWriteBehind *behind);
