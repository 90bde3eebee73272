// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds the user-space frames of a sample that carries registers and a copy of its stack.
 *
 * libdw parses the call-frame information, and this code applies it. libdwfl's own unwinder,
 * dwfl_getthread_frames(), runs 4.9 times the instructions on a recording of 311 samples. It
 * interprets the information anew for every frame, whereas unwind_cfi.c caches the rules for each
 * address. Without such information, unwind_prologue.c still finds the caller of a function that
 * has not set up its frame.
 */
#pragma once

#include "symbols/binary.h"

/* The binary that is mapped at a run-time address, and the address in its terms. May be NULL. */
typedef RsBinary *RsLocateFunc(void *data, uint64_t address, uint64_t *in_binary);

/* Fills in the sampled address, then the return addresses, and returns how many there are. */
size_t rs_unwind(const RsSample *sample, RsLocateFunc *locate, void *data, uint64_t *frames,
		 size_t most);
