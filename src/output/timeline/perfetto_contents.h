// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Gathers each CPU's events into bundles, and those into groups that a list of their contents
 * precedes. With these lists, the importer can open an export without reading it through.
 */
#pragma once

#include "output/timeline/perfetto.h"

RsContents *rs_contents_new(const RsWriter *writer);

/* Append one event of that CPU's bundle to this, and then call rs_contents_end_event(). */
GString *rs_contents_begin_event(RsContents *contents, uint16_t number);

/* The event is drawn at `time`, which is `delay` late. `type` is any number for its type. */
void rs_contents_end_event(RsContents *contents, uint16_t number, int64_t time, int64_t delay,
			   uint64_t type);
void rs_contents_note_loss(RsContents *contents, uint16_t cpu);

/* Where to append whole packets that the importer has no use for. */
GString *rs_contents_drawn_only(RsContents *contents);
void rs_contents_finish(RsContents *contents);
