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
	const RsSymbolCache *stacks;
	const RsCancel *cancel;
} RsTrimOrder;

bool rs_capture_has_stack_memory(const RsCapture *capture);

/* Puts smaller copies in the place of the sources' members. */
bool rs_trim_capture(RsCapture *capture, const RsTrimOrder *order, GError **error);

/* The making of one copy. */
typedef struct {
	const RsCapture *capture;
	const RsSource *source;
	const RsFile *from;
	RsFile *to;
	const RsTrimOrder *order;
	GByteArray *pending; /* goes to `at` */
	uint64_t at;
	int failure; /* an errno */
} RsTrimmer;

/* Where the next bytes go. What is never written is zeros, which compress to nothing. */
void rs_trimmer_seek(RsTrimmer *trimmer, uint64_t offset);
uint64_t rs_trimmer_tell(const RsTrimmer *trimmer);

void rs_trimmer_put(RsTrimmer *trimmer, const void *data, size_t size);
void rs_trimmer_put_number(RsTrimmer *trimmer, uint64_t number, unsigned int size, bool swap);

/* Puts a part of the original, as far as it is there. */
void rs_trimmer_copy(RsTrimmer *trimmer, uint64_t offset, uint64_t size);

bool rs_trimmer_may_go_on(const RsTrimmer *trimmer);
