// SPDX-License-Identifier: GPL-2.0-or-later
/* The directory that `uftrace record` leaves: each task's calls, and perhaps the kernel's. */
#pragma once

#include "model/capture.h"

bool rs_uftrace_is_directory(const RsCapture *capture, const char *path);
bool rs_uftrace_import(RsCapture *capture, const char *path, const RsCancel *cancel,
		       GError **error);
