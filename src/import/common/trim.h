// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Leaves out of a source's files what is not to be stored. The files keep their formats.
 */
#pragma once

#include "model/capture.h"

typedef struct {
	/* The bulk of what lies outside the buffers' windows goes. Reading drops the rest. */
	bool cuts;
	/* Unless this is NULL, stack memory goes, and these unwound stacks take its place. */
	const RsFindings *stacks;
	const RsCancel *cancel;
} RsShrinkOrder;

bool rs_capture_has_stack_memory(const RsCapture *capture);

/* Puts smaller copies in the place of the sources' members. */
bool rs_shrink_capture(RsCapture *capture, const RsShrinkOrder *order, GError **error);

/* The making of one copy. */
typedef struct {
	const RsCapture *capture;
	const RsSource *source;
	const RsFile *from;
	RsFile *to;
	const RsShrinkOrder *order;
	GByteArray *pending; /* goes to `at` */
	uint64_t at;
	int failure; /* an errno */
} RsShrinker;

/* Where the next bytes go. What is never written is zeros, which compress to nothing. */
void rs_shrinker_seek(RsShrinker *shrinker, uint64_t offset);
uint64_t rs_shrinker_tell(const RsShrinker *shrinker);

void rs_shrinker_put(RsShrinker *shrinker, const void *data, size_t size);
void rs_shrinker_put_number(RsShrinker *shrinker, uint64_t number, unsigned int size, bool swap);

/* Puts a part of the original, as far as it is there. */
void rs_shrinker_copy(RsShrinker *shrinker, uint64_t offset, uint64_t size);

bool rs_shrinker_may_go_on(const RsShrinker *shrinker);

/* One for each format. False if the file stays as it is. */
bool rs_shrink_pages(RsShrinker *shrinker);
bool rs_shrink_perf(RsShrinker *shrinker, const RsStream *stream);
bool rs_shrink_syscap(RsShrinker *shrinker, const RsStream *stream);
