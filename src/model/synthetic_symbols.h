// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Functions that an input names itself, as text does. Each gets a made-up address, which records
 * carry in place of a real one and which the resolver turns back into the name.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/pool.h"

#define RS_KERNEL_MODULE "[kernel]"

typedef struct {
	const char *name;
	const char *module; /* NULL if it is not known */
} RsNamedFunction;

typedef struct RsNamedCode RsNamedCode;

RsNamedCode *rs_named_code_new(RsPool *pool);

/* One function always gets the same address. A module of length 0 is not known. */
uint64_t rs_named_code_add(RsNamedCode *code, const char *name, size_t length, const char *module,
			   size_t module_length);

/* NULL for a real address, or if `code` is NULL. Return addresses, less one, are found too. */
const RsNamedFunction *rs_named_code_find(const RsNamedCode *code, uint64_t address);
