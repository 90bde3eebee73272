// SPDX-License-Identifier: GPL-2.0-or-later
/* The functions that addresses have been resolved to, and the labels that stand among them. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "model/synthetic_symbols.h"
#include "symbols/frame_roles.h"

/* Dense, from 1. Functions with the same name in the same module are one. */
typedef uint32_t RsFunctionId;

typedef struct {
	char *name; /* valid UTF-8; "0x..." if it is not known */
	char *module; /* NULL if it is not known */
	bool is_label; /* a frame that is no function: a task, or "[kernel]" */
} RsFunction;

typedef struct {
	GArray *items;
	GArray *roles; /* an RsFrameRole for each */
	GHashTable *ids;
} RsFunctions;

void rs_functions_init(RsFunctions *functions);
void rs_functions_clear(RsFunctions *functions);

RsFunctionId rs_functions_add(RsFunctions *functions, const char *name, const char *module,
			      bool is_label);
RsFunctionId rs_functions_add_address(RsFunctions *functions, uint64_t address, const char *module);

/* Renames a function to its address, once its name has turned out to be wrong. */
void rs_functions_withdraw_name(RsFunctions *functions, RsFunctionId id, uint64_t address);

static inline RsFrameRole rs_functions_role(const RsFunctions *functions, RsFunctionId id)
{
	return g_array_index(functions->roles, RsFrameRole, id);
}
