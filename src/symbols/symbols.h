// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * symbols/ turns addresses into functions. The resolver in this file sees each batch before the
 * passes do, so it knows what was mapped where at the time of each event.
 *
 *   kernel.h     kernel addresses, from kallsyms or vmlinux, allowing for KASLR
 *   processes.h  user addresses: follows each process's maps to a binary or a JIT map
 *   binary.h     one ELF file's symbols and PLT; elf_search.h finds the file
 *   unwind.h     user stacks from sampled registers and a copy of the stack
 *   functions.h  the result: a dense id for each function
 */
#pragma once

#include "model/scan.h"
#include "symbols/kernel.h"
#include "symbols/processes.h"

#define RS_KINDS_WITH_STACK \
	(RS_KINDS_SAMPLE | RS_KIND(RS_EVENT_STACK) | RS_KIND(RS_EVENT_ALLOCATION))

typedef struct {
	RsPool *pool;
	const RsCapture *capture;
	const RsSymbolOptions *options;
	RsFunctions functions;
	RsFunctionId kernel_label, interrupt_label, trampoline;
	RsKernel **kernels; /* for each source */
	RsMap *kernel_addresses; /* for each source, a cache from address to function */
	RsProcesses *processes;
	RsFunctionId *frames; /* of the current batch */
	uint32_t n_frames, frame_capacity;
	uint64_t samples;
} RsSymbols;

/* The options must outlive the resolver. */
RsSymbols *rs_symbols_new(const RsCapture *capture, const RsSymbolOptions *options);
void rs_symbols_free(RsSymbols *symbols);

/* Call this once the read is planned, since the timeline may come from the previous boot. */
void rs_symbols_choose_boot(RsSymbols *symbols, const RsReading *reading);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RsSymbols, rs_symbols_free)

/* Follows the batch's maps, and resolves the stack of each event that has one and is of `kinds`. */
void rs_symbols_consume(RsSymbols *symbols, const RsBatch *batch, RsKindSet kinds);

/*
 * The same for one event. It returns a resolved copy, since several looks may share the event.
 * The frames last until the next call.
 */
RsEvent rs_symbols_take(RsSymbols *symbols, const RsEvent *event);

/* Prepares for another read from the start. Functions keep their ids. */
void rs_symbols_rewind(RsSymbols *symbols);

/* Innermost first, up to a 0. The label "[kernel]" follows the kernel's frames. */
static inline const RsFunctionId *rs_symbols_frames(const RsSymbols *symbols, const RsEvent *event)
{
	return symbols->frames + event->sample.resolved;
}

/* The stack from its first frame that is not the tracer's own. */
const RsFunctionId *rs_skip_tracer_frames(const RsSymbols *symbols, const RsFunctionId *frames);

/* The slow path of rs_symbols_in_kernel(). */
RsFunctionId rs_symbols_resolve_new(RsSymbols *symbols, unsigned int source, uint64_t address,
				    bool is_return);

/* A call may be a function's last instruction, so a return address is looked up minus one. */
RS_HOT_INLINE RsFunctionId rs_symbols_in_kernel(RsSymbols *symbols, unsigned int source,
						uint64_t address, bool is_return)
{
	RsFunctionId id = rs_map_find(&symbols->kernel_addresses[source], address - is_return);

	return G_LIKELY(id) ? id : rs_symbols_resolve_new(symbols, source, address, is_return);
}

static inline RsFunctionId rs_symbols_label(RsSymbols *symbols, const char *name)
{
	return rs_functions_add(&symbols->functions, name, NULL, true);
}

static inline const RsFunction *rs_symbols_get(const RsSymbols *symbols, RsFunctionId id)
{
	return &g_array_index(symbols->functions.items, RsFunction, id);
}

/* One more than the highest id. */
static inline uint32_t rs_symbols_end(const RsSymbols *symbols)
{
	return symbols->functions.items->len;
}

/* Notes the lists and binaries that could not be used, and the addresses that got no name. */
void rs_symbols_add_health(const RsSymbols *symbols, RsHealth *health);
