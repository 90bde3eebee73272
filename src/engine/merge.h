// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads all of a capture's streams as one, in time order. Ties go to the earlier stream. */
#pragma once

#include "model/scan.h"

typedef struct {
	RsDecoder decoder;
	unsigned int jobs;
	void (*start)(void *data); /* the reading's start is known; batches follow */
	RsBatchFunc *consume;
	/* After each block, with the size of the input that it used up. False stops the merge. */
	bool (*advance)(void *data, uint64_t stored_size);
	void *data;
} RsMergeOptions;

/* Completes the reading. Returns false if it was stopped. */
bool rs_merge(RsReading *reading, const RsMergeOptions *options);
