// SPDX-License-Identifier: GPL-2.0-or-later
/* From addresses to functions. Symbol lists are loaded when the first address needs them. */
#pragma once

#include "base/map.h"
#include "model/capture.h"

/* Dense, from 1. Functions with the same name in the same module are one. */
typedef uint32_t RsFunctionId;

typedef struct {
	char *name; /* valid UTF-8; "0x..." if it is not known */
	char *module; /* NULL if the name is not known */
	bool is_label; /* a frame that is no function: a task, or "[kernel]" */
} RsFunction;

typedef struct RsSourceSymbols RsSourceSymbols;

typedef struct {
	const RsCapture *capture;
	const RsFile *kallsyms;
	RsMap *addresses; /* for each source */
	RsSourceSymbols *sources;
	GArray *functions;
	GHashTable *ids;
} RsSymbols;

/* `kallsyms` is NULL, or the user's replacement for the lists in the inputs. */
RsSymbols *rs_symbols_new(const RsCapture *capture, const RsFile *kallsyms);
void rs_symbols_free(RsSymbols *symbols);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RsSymbols, rs_symbols_free)

RsFunctionId rs_symbols_resolve_new(RsSymbols *symbols, unsigned int source, uint64_t address,
				    bool is_return);

RS_HOT_INLINE RsFunctionId rs_symbols_at(RsSymbols *symbols, unsigned int source, uint64_t address)
{
	RsFunctionId id = rs_map_find(&symbols->addresses[source], address);

	return G_LIKELY(id) ? id : rs_symbols_resolve_new(symbols, source, address, false);
}

/* A call may be a function's last instruction, so a return address is looked up minus one. */
RS_HOT_INLINE RsFunctionId rs_symbols_caller(RsSymbols *symbols, unsigned int source,
					     uint64_t return_address)
{
	RsFunctionId id = rs_map_find(&symbols->addresses[source], return_address - 1);

	return G_LIKELY(id) ? id : rs_symbols_resolve_new(symbols, source, return_address, true);
}

RsFunctionId rs_symbols_label(RsSymbols *symbols, const char *name);

static inline const RsFunction *rs_symbols_get(const RsSymbols *symbols, RsFunctionId id)
{
	return &g_array_index(symbols->functions, RsFunction, id);
}

/* One more than the highest id. */
static inline uint32_t rs_symbols_end(const RsSymbols *symbols)
{
	return symbols->functions->len;
}

/* Loads a source's kernel symbols, and says how many are usable. */
size_t rs_symbols_count_kernel(RsSymbols *symbols, unsigned int source);

/* Notes the lists that were damaged or hidden, and the addresses that got no name. */
void rs_symbols_add_health(const RsSymbols *symbols, RsHealth *health);
