// SPDX-License-Identifier: GPL-2.0-or-later
/* Chrome's JSON traces, of which only the kernel's text in the string systemTraceEvents is read. */
#pragma once

#include "base/file.h"

/* Whether the file is a JSON object with such text. It does not parse the JSON. */
bool rs_json_trace_has_text(const RsFile *file);

/* Returns the text and any process dump, as a temporary file. `n_others` counts Chrome's events. */
RsFile *rs_json_trace_extract(const RsFile *file, size_t *n_others, GError **error);
