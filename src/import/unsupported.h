// SPDX-License-Identifier: GPL-2.0-or-later
/* Names what users bring and Ringside does not read, and says what to do instead. */
#pragma once

#include "model/capture.h"

/* These return words that follow "is", or NULL. */
const char *rs_unsupported_name_file(const RsFile *file);
const char *rs_unsupported_name_directory(const RsCapture *capture, const char *path);
