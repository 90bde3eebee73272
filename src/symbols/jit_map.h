// SPDX-License-Identifier: GPL-2.0-or-later
/* A perf-PID.map file, in which a JIT compiler names its code: "START SIZE NAME" on each line. */
#pragma once

#include <stdint.h>

typedef struct RsJitMap RsJitMap;

/* Takes the text. Where lines overlap, the later one wins. */
RsJitMap *rs_jit_map_new(char *text);
void rs_jit_map_free(RsJitMap *map);

/* NULL if no line covers the address. */
const char *rs_jit_map_find(const RsJitMap *map, uint64_t address);
