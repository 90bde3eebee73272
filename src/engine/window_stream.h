// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads any stream through its buffer's windows. Records outside them are dropped and not counted,
 * the time between them is a gap, and maps and tasks' lives pass wherever they lie.
 */
#pragma once

#include "model/capture.h"

extern const RsStreamClass rs_clip_class;
