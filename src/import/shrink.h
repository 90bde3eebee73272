// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Leaves out of a source's files the bulk of what lies outside its buffers' windows. The files keep
 * their formats. Reading them through the windows drops the rest.
 */
#pragma once

#include "model/capture.h"

/* Puts smaller copies in the place of the source's members. */
bool rs_shrink_source(RsCapture *capture, RsSource *source, const RsCancel *cancel, GError **error);

/* The making of one copy. */
typedef struct {
	const RsCapture *capture;
	const RsSource *source;
	const RsFile *from;
	RsFile *to;
	const RsCancel *cancel;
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

/* One for each format. False if the file holds none of the source's events. */
bool rs_shrink_pages(RsShrinker *shrinker);
bool rs_shrink_perf(RsShrinker *shrinker, const RsStream *stream);
bool rs_shrink_syscap(RsShrinker *shrinker, const RsStream *stream);
