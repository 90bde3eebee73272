// SPDX-License-Identifier: GPL-2.0-or-later
/* The names of system calls, whose numbers differ with the traced architecture. */
#pragma once

#include "symbols/symbols.h"

typedef struct {
	const char *arch;
	const char *names; /* from number 0 on, each followed by a space; "-" is none */
} RsSyscallTable;

/* In syscall_tables.c, which scripts/syscall_tables.py writes. Ends with a NULL `arch`. */
extern const RsSyscallTable rs_syscall_tables[];

typedef struct RsSyscalls RsSyscalls;

/* `arch` is a table's, or NULL to find each source's own. */
RsSyscalls *rs_syscalls_new(RsSymbols *symbols, const char *arch);
void rs_syscalls_free(RsSyscalls *syscalls);

/* NULL if it is not known; `is_needed` then makes an unknown architecture a note in the health. */
const char *rs_syscalls_name(RsSyscalls *syscalls, const RsSource *source, int64_t number,
			     bool is_needed);

void rs_syscalls_add_health(const RsSyscalls *syscalls, RsHealth *health);
