// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The functions that a rewritten print format calls wherever a record's value could do harm. They
 * run inside libtraceevent, so they check the very numbers that it goes on to use.
 *
 *   rs_divide(a, b), rs_remainder(a, b)   refuse the record if b is 0
 *   rs_at_most(a, limit)                  a; or 0, and refuses the record
 *   rs_refuse(a)                          refuses the record
 *   rs_letter(a)                          prints a character
 *   rs_string_at(a)                       prints one of the kernel's constant strings
 */
#pragma once

#include <event-parse.h>

#include "tracepoint/print/printk.h"

/* Before the plugins are loaded, so that theirs replace the stand-ins for their functions. */
void rs_guards_register(struct tep_handle *tep);

/* Whether this is a function of a plugin that takes one number, and is safe with any. */
bool rs_guards_allow_function(const char *name);

/* Prints the record's text. False if a guard refused it. One thread at a time may call it. */
bool rs_guards_print(struct tep_handle *tep, RsPrintk *printk, struct tep_record *record,
		     struct trace_seq *out);
