// SPDX-License-Identifier: GPL-2.0-or-later
/* Spans from Sysprof's scheduler marks, which say who held a CPU and nothing of why it left. */
#pragma once

#include "state/sched_state.h"
#include "state/task_identity.h"

/* False if some of the slice's time was accounted for already. */
bool rs_slice_to_span(RsScheduler *scheduler, RsIdentity *identity, const RsEvent *slice);
