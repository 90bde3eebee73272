// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Merges the bundles of one lane by time. A recorder's follow one another, but those of `export`
 * and of track events overlap. A bundle is opened when its first event is due. If too many are
 * open, some leave memory, and are read again when their next event is due.
 */
#pragma once

#include "import/perfetto/bundle_events.h"

/* Adds an entry for each event of the bundle, in any order. False if it is malformed. */
typedef bool RsListFunc(RsContent *content, RsWire bundle);

typedef struct {
	int64_t time; /* of its next event */
	uint32_t bundle, taken;
	RsContent *content; /* NULL while it is not in memory */
} RsOpenBundle;

typedef struct {
	const RsPacketStore *store;
	const RsBundle *bundles;
	uint32_t n_bundles, n_opened;
	RsListFunc *list;
	RsOpenBundle *open; /* a heap */
	uint32_t n_open, open_capacity;
	RsContent *spare;
	RsScratch sorting;
	size_t held, most_held;
	uint64_t read_again, most_read_again;
	uint64_t used; /* the size of the bundles that were opened */
	int64_t lost_until; /* the last time in any bundle that could not be read */
	const char *damage; /* set when events were left out; the reader clears it */
} RsBundleQueue;

/* Events of one bundle, which come before all others. They last until the next call. */
typedef struct {
	const RsContent *content;
	uint32_t bundle;
	const RsEntry *next, *end;
} RsRun;

void rs_bundle_queue_init(RsBundleQueue *queue, const RsPerfettoStream *stream, RsListFunc *list);
void rs_bundle_queue_clear(RsBundleQueue *queue);

/* False at the end. The run is empty if `damage` was set. */
bool rs_bundle_queue_peek(RsBundleQueue *queue, RsRun *run);

/* Takes the events of the latest run up to its `next`. */
void rs_bundle_queue_advance(RsBundleQueue *queue, const RsRun *run);

void rs_bundle_queue_visit(RsBundleQueue *queue, RsSnapshot *snapshot);
