// SPDX-License-Identifier: GPL-2.0-or-later
/* Names for the addresses of one input's kernel. Nothing is loaded until an address needs it. */
#pragma once

#include "model/capture.h"
#include "symbols/functions.h"
#include "symbols/options.h"

typedef struct RsKernel RsKernel;

RsKernel *rs_kernel_new(const RsCapture *capture, const RsSource *source,
			const RsSymbolOptions *options);
void rs_kernel_free(RsKernel *kernel);

/* Notes where the kernel's text, a module, or a function made at run time lies. */
void rs_kernel_map(RsKernel *kernel, RsMapChange change, const RsMapping *mapping);

/* The addresses will be those of the boot before. Call it before the first look-up. */
void rs_kernel_set_last_boot(RsKernel *kernel, const RsLastBoot *boot);

/* Forgets the code that was made at run time. */
void rs_kernel_rewind(RsKernel *kernel);

/* A return address is looked up minus one. An address without a symbol is named "0x...". */
RsFunctionId rs_kernel_resolve(RsKernel *kernel, RsFunctions *functions, uint64_t shown,
			       bool is_return);

/*
 * The same name, for g_free(), without any note in the health. It is only for the input's own
 * symbols of its own boot, since others are guesses that an address can overturn.
 */
char *rs_kernel_peek(RsKernel *kernel, uint64_t address);

/* Looks in kallsyms only. Returns the function that holds `address` and its start, or NULL. */
const char *rs_kernel_find_symbol(RsKernel *kernel, uint64_t address, uint64_t *start);

/* Moves a constant string's address to where printk_formats has it. False if that is unknown. */
bool rs_kernel_place_string(RsKernel *kernel, uint64_t *address);

/* Where _stext was. False if that is unknown. */
bool rs_kernel_find_text(RsKernel *kernel, uint64_t *address);

/* Whether its list has a symbol of this name. */
bool rs_kernel_has_symbol(RsKernel *kernel, const char *name);

/* How many usable symbols its list has. */
size_t rs_kernel_count_symbols(RsKernel *kernel);

void rs_kernel_add_health(const RsKernel *kernel, RsHealth *health);
