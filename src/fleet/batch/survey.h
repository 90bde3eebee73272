// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What a found file holds. A worker unpacks it once and lists its traces; other workers then read
 * each of them from the same temporary file.
 */
#pragma once

#include <stdio.h>

#include "fleet/batch/find_traces.h"
#include "import/import.h"

/* A trace, or a recording that failed. */
typedef struct {
	const RsFound *found;
	char *member; /* its path in the archive, from a slash on; "" if it is all that was found */
	char *name, *location; /* those of `found`, and the member */
	char *digest; /* or NULL */
	char *problem; /* why it cannot be read, or NULL if it is worth trying */
	int64_t plain_size; /* of a file, unpacked */
	RsFile *scratch; /* a reference to what was unpacked, or NULL */
	GVariant *layout; /* its files in there; NULL if it is read from the disk */
} RsRecording;

RsRecording *rs_recording_new(const RsFound *found, const char *member, const char *digest,
			      const char *problem);
void rs_recording_free(void *data);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RsRecording, rs_recording_free)

RsCapture *rs_recording_import(const RsRecording *recording, const RsImportOptions *options,
			       GError **error);

/* The temporary file that a survey unpacks into. It lasts until its last reference is dropped. */
RsFile *rs_scratch_new(const RsFound *found, GError **error);
void rs_scratch_unref(RsFile *scratch);

/* In a worker. Only a packed file and a pipe need `scratch`. */
bool rs_survey_write(const RsFound *found, RsFile *scratch, bool wants_digests, FILE *out,
		     GError **error);

/* In its parent: RsRecording pointers, which the caller frees. NULL if the report is not whole. */
GPtrArray *rs_survey_read(const RsFound *found, RsFile *scratch, FILE *file);
