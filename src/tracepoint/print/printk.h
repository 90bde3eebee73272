// SPDX-License-Identifier: GPL-2.0-or-later
/* The kernel's constant strings, and the trace_printk() messages that are made from them. */
#pragma once

#include "base/reader.h"
#include "symbols/kernel.h"

typedef struct RsPrintk RsPrintk;

/* Nothing is loaded until a string is asked for. */
RsPrintk *rs_printk_new(RsPool *pool, const RsSource *source, RsKernel *kernel);

/* NULL if the trace does not list the address. */
const char *rs_printk_string(RsPrintk *printk, uint64_t address);

/*
 * "FUNCTION: MESSAGE" for a bprint record, whose `arguments` are packed as vbin_printf() does it.
 * False if the format is unknown or the arguments do not fit it.
 */
bool rs_printk_append(RsPrintk *printk, GString *out, uint64_t ip, uint64_t format_address,
		      RsReader *arguments);
