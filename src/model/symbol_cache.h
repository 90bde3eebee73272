// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The names and stacks that were resolved with files outside the trace. `import` stores them, so
 * that the capture needs none of those files. Documentation/import.md describes the text format.
 */
#pragma once

#include <glib.h>

#include "base/pool.h"
#include "model/sample.h"

typedef enum {
	RS_FOUND_IN_KERNEL = 'K', /* by source and address */
	RS_FOUND_IN_JIT_MAP = 'J', /* by source, pid and address */
	RS_FOUND_IN_BINARY = 'F', /* by binary and offset */
	RS_FOUND_BINARY = 'B', /* the binary itself could be used */
} RsCachedKind;

/* Members that the kind does not use must be zero. */
typedef struct {
	RsCachedKind kind;
	int source; /* its index, plus one */
	int32_t pid;
	uint64_t address;
	const char *binary;
} RsSymbolCacheKey;

typedef struct {
	RsSymbolCacheKey key;
	const char *name, *module; /* empty if there is none */
} RsCachedSymbol;

typedef struct RsSymbolCache RsSymbolCache;

RsSymbolCache *rs_symbol_cache_new(RsPool *pool);

/* These four accept a NULL cache, which finds nothing and stores nothing. */
void rs_symbol_cache_add(RsSymbolCache *findings, RsSymbolCacheKey key, const char *name,
			 const char *module);
const RsCachedSymbol *rs_symbol_cache_find(const RsSymbolCache *findings, RsSymbolCacheKey key);
void rs_symbol_cache_add_stack(RsSymbolCache *findings, uint64_t hash, const uint64_t *frames,
			       size_t count);
/* `frames` has room for RS_MAX_DEPTH. Returns 0 for a sample that is not known. */
size_t rs_symbol_cache_find_stack(const RsSymbolCache *findings, uint64_t hash, uint64_t *frames);

/* The key for a sample's unwound stack. It is stored in captures, so it must never change. */
uint64_t rs_symbol_cache_hash(int32_t pid, const RsSample *sample);

/* These hand out the text a line at a time. */
typedef void RsLineFunc(void *data, const GString *line);
void rs_symbol_cache_write_names(const RsSymbolCache *findings, RsLineFunc *put, void *data);
void rs_symbol_cache_write_stacks(const RsSymbolCache *findings, RsLineFunc *put, void *data);

/* Adds a writable text, whose sources follow `sources_before` others. False if a line is bad. */
bool rs_symbol_cache_read(RsSymbolCache *findings, char *text, unsigned int sources_before);
