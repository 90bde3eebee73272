// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the user-space frames of a sample that carries registers and a copy of its stack. */
#pragma once

#include "symbols/binary.h"

/* The binary that is mapped at a run-time address, and the address in its terms. May be NULL. */
typedef RsBinary *RsLocateFunc(void *data, uint64_t address, uint64_t *in_binary);

/* Fills in the sampled address, then the return addresses, and returns how many there are. */
size_t rs_unwind(const RsSample *sample, RsLocateFunc *locate, void *data, uint64_t *frames,
		 size_t most);
