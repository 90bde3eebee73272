// SPDX-License-Identifier: GPL-2.0-or-later
/* The list of what a bundle holds. Documentation/import.md describes the format. */
#pragma once

#include "model/capture.h"

#define RS_STORED_VERSION 1
#define RS_STORED_VERSION_ID "ringside.format" /* a metadata frame */
#define RS_STORED_MANIFEST "/ringside/manifest.zst"
#define RS_STORED_SOURCES "/ringside/sources.zst"
#define RS_STORED_FINDINGS "/ringside/findings.zst"
#define RS_LARGEST_MANIFEST (16 << 20)

typedef struct {
	unsigned int buffer; /* among those of its source */
	RsWindow window; /* empty if nothing of the buffer is left */
} RsStoredWindow;

typedef struct {
	RsSourceFiles origin; /* the members have no holder; `start` is in RS_STORED_SOURCES */
	GArray *windows; /* RsStoredWindow */
} RsStoredSource;

GString *rs_manifest_write(const RsCapture *capture);

/* RsStoredSource items, from a writable text, and the size of their files. NULL if it is bad. */
GArray *rs_manifest_read(char *text, uint64_t *size);

/* Whether it keeps to the limits of the reader. */
bool rs_manifest_is_readable(const GString *text);
