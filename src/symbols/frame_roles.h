// SPDX-License-Identifier: GPL-2.0-or-later
/* What a kernel function's name says about its frame in a stack. */
#pragma once

typedef enum {
	RS_FRAME_ORDINARY,
	RS_FRAME_TRACER, /* it and its callees record the event */
	RS_FRAME_INTERRUPT_ENTRY,
} RsFrameRole;

RsFrameRole rs_frame_role(const char *function);
