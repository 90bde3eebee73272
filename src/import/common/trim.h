// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes smaller copies of a source's files, in their own formats, for `import` to store. */
#pragma once

#include "model/capture.h"

typedef struct {
	/* Drop most of what lies outside the buffers' windows. Reading drops the rest. */
	bool cuts;
	/* If this is set, replace stack memory with these unwound stacks. */
	const RsSymbolCache *stacks;
	const RsCancel *cancel;
} RsTrimOrder;

bool rs_capture_has_stack_memory(const RsCapture *capture);

/* Replaces the sources' members with their trimmed copies. */
bool rs_trim_capture(RsCapture *capture, const RsTrimOrder *order, GError **error);

/* The output of an importer's `trim`, for one file. */
typedef struct {
	const RsCapture *capture;
	const RsSource *source;
	const RsFile *from;
	RsFile *to;
	const RsTrimOrder *order;
	GByteArray *pending; /* not yet written; it belongs at offset `at` */
	uint64_t at;
	int failure; /* an errno */
} RsTrimmer;

/* Bytes that a seek skips stay zero, and so compress to nothing. */
void rs_trimmer_seek(RsTrimmer *trimmer, uint64_t offset);
uint64_t rs_trimmer_tell(const RsTrimmer *trimmer);

void rs_trimmer_put(RsTrimmer *trimmer, const void *data, size_t size);
void rs_trimmer_put_number(RsTrimmer *trimmer, uint64_t number, unsigned int size, bool swap);

/* Copies a range of the original, or as much of it as exists. */
void rs_trimmer_copy(RsTrimmer *trimmer, uint64_t offset, uint64_t size);

bool rs_trimmer_may_go_on(const RsTrimmer *trimmer);
