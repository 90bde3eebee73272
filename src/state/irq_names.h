// SPDX-License-Identifier: GPL-2.0-or-later
/* The names of interrupts and wakers, which are the same in every table. */
#pragma once

#include "symbols/symbols.h"
#include "tracepoint/match.h"

/* Such as "a timer", or the name of an interrupt. A task is just "a task". */
const char *rs_waker_name(const RsWaker *waker);

/* The waker must have a timer's function. */
const char *rs_waker_function_name(const RsWaker *waker, RsSymbols *symbols);

/* The field is the IRQ's number, and the next one its name. */
void rs_append_irq_name(GString *out, const RsHook *hook, size_t field, const RsEvent *event);
void rs_append_vector_name(GString *out, const RsEventType *type);
void rs_append_softirq_name(GString *out, int64_t vector);
