// SPDX-License-Identifier: GPL-2.0-or-later
/* How a case is named after the record that starts it: an IRQ, a system call, a device. */
#pragma once

#include "analysis/latency/syscall_names.h"
#include "tracepoint/match.h"

/* A rule's probe has the fields that pair its records first, then those that name them. */
#define RS_PAIRING_FIELDS 4
#define RS_NAMING_FIELDS (RS_PROBE_FIELDS - RS_PAIRING_FIELDS)

typedef struct {
	const RsHook *hook;
	const RsEvent *event;
	RsSymbols *symbols;
	RsSyscalls *syscalls;
} RsKeySource;

typedef void RsKeyFunc(GString *out, const RsKeySource *from);

RsKeyFunc rs_key_irq, rs_key_vector, rs_key_softirq, rs_key_syscall, rs_key_request;
RsKeyFunc rs_key_function, rs_key_lock, rs_key_value;
RsKeyFunc rs_key_cpu, rs_key_timerlat, rs_key_period_noise, rs_key_longest_noise,
	rs_key_sample_noise;
RsKeyFunc rs_key_irq_noise, rs_key_softirq_noise, rs_key_thread_noise, rs_key_nmi_noise;

/*
 * Whether the trace's headers alone name the kernel's functions. If not, the names depend on other
 * files or on maps in the stream, and keys that are made of them cannot go into a checkpoint.
 */
bool rs_kernel_names_are_fixed(const RsSymbols *symbols);

/* "254,0", from the kernel's own form. */
void rs_append_device(GString *out, uint32_t device);

/* Such as "mutex", from contention_begin's flags. Only those in RS_LOCK_FLAGS count. */
#define RS_LOCK_FLAGS 0x3f
const char *rs_lock_type_name(int64_t flags);

/* For a contention_begin, whose naming fields are those of rs_key_lock(). */
bool rs_lock_is_spinlock(const RsHook *hook, const RsEvent *event);
