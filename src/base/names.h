// SPDX-License-Identifier: GPL-2.0-or-later
/* Strings kept once, in valid UTF-8, and known by small ids. Id 0 is "no name". */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/snapshot.h"

typedef struct RsNames RsNames;

RsNames *rs_names_new(void);
void rs_names_free(RsNames *names);

/* The text ends at a NUL or after `size` bytes. */
uint32_t rs_names_add(RsNames *names, const char *text, size_t size);

bool rs_names_has(const RsNames *names, const char *text);

/* How many ids there are, with 0. */
uint32_t rs_names_count(const RsNames *names);

/* NULL for id 0. The text lasts as long as `names`. */
const char *rs_names_get(const RsNames *names, uint32_t id);

/* Restores only into an earlier state of the same names. Returns how many ids there are. */
uint32_t rs_names_visit(RsNames *names, RsSnapshot *snapshot);
