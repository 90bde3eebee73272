// SPDX-License-Identifier: GPL-2.0-or-later
/* The things that tasks sleep on, and the functions, system calls and wakers that show each. */
#pragma once

#include "analysis/stacks/stack_table.h"
#include "analysis/why/history_entry.h"

/* The lists are of names that spaces divide. Each may be NULL. */
typedef struct RsSleepSite {
	const char *name; /* for `blocked_on` */
	const char *phrase; /* follows "waiting" */
	RsIoSign io;
	/* A kernel thread only brings the news, so that thread's own sleeps are part of this one.
	 */
	bool has_messenger;
	const char *functions;
	const char *rwsem_callers; /* it is the rwsem that these functions take */
	const char *inlined_in; /* functions that sleep on it themselves, and on more in their
				   callees */
	const char *syscalls; /* which sleep on it in the state S */
	const char *blocking_syscalls; /* the same in the state D */
	const char *wakers; /* of a D sleep: the starts of threads' names */
	const char *softirq; /* the same */
	const char *advice;
} RsSleepSite;

/* An index into the table. 0 is none. */
typedef uint8_t RsSiteId;

/* NULL for 0. */
const RsSleepSite *rs_sleep_site(RsSiteId site);

RsSiteId rs_site_named(const char *name);
RsSiteId rs_site_of_stack(const RsStackSet *stacks, RsNodeId stack);
RsSiteId rs_site_of_syscall(const char *name, bool is_blocked);
RsSiteId rs_site_of_waker(const char *thread);
RsSiteId rs_site_of_softirq(const char *name);

/* Whether a site names only the sort of lock, so that another sign may say more. */
bool rs_site_is_plain_lock(RsSiteId site);

/* What a stack that was taken at a switch-out says about I/O. */
RsIoSign rs_io_sign_of_stack(const RsStackSet *stacks, RsNodeId stack);

/* The function that decided to sleep: the innermost that is no means of waiting. NULL if none. */
const char *rs_sleeping_function(const RsStackSet *stacks, RsNodeId stack);
