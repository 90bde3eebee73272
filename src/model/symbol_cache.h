// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What the resolver found with the help of files outside the trace. `import` stores it, so that the
 * capture needs none of those files. Documentation/syscap.md describes its text.
 */
#pragma once

#include <glib.h>

#include "model/sample.h"

typedef enum {
	RS_FOUND_IN_KERNEL = 'K', /* by source and address */
	RS_FOUND_IN_JIT_MAP = 'J', /* by source, pid and address */
	RS_FOUND_IN_BINARY = 'F', /* by binary and offset */
	RS_FOUND_BINARY = 'B', /* the binary itself could be used */
} RsFindingKind;

/* Zero what the kind does not go by. */
typedef struct {
	RsFindingKind kind;
	int source; /* its index, plus one */
	int32_t pid;
	uint64_t address;
	const char *binary;
} RsFindingKey;

typedef struct {
	RsFindingKey key;
	const char *name, *module; /* empty if there is none */
} RsFinding;

typedef struct RsFindings RsFindings;

RsFindings *rs_findings_new(void);
void rs_findings_free(RsFindings *findings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RsFindings, rs_findings_free)

/* These four take NULL for `findings`, which holds nothing and keeps nothing. */
void rs_findings_add(RsFindings *findings, RsFindingKey key, const char *name, const char *module);
const RsFinding *rs_findings_find(const RsFindings *findings, RsFindingKey key);
void rs_findings_add_stack(RsFindings *findings, uint64_t hash, const uint64_t *frames,
			   size_t count);
/* `frames` has room for RS_MAX_DEPTH. Returns 0 for a sample that is not known. */
size_t rs_findings_find_stack(const RsFindings *findings, uint64_t hash, uint64_t *frames);

/* What a sample's unwinding is stored under. Stored captures depend on its value. */
uint64_t rs_findings_hash(int32_t pid, const RsSample *sample);

/* These hand out the text a line at a time. */
typedef void RsLineFunc(void *data, const GString *line);
void rs_findings_write_names(const RsFindings *findings, RsLineFunc *put, void *data);
void rs_findings_write_stacks(const RsFindings *findings, RsLineFunc *put, void *data);

/* Adds a writable text, whose sources follow `sources_before` others. False if a line is bad. */
bool rs_findings_read(RsFindings *findings, char *text, unsigned int sources_before);
