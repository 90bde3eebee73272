// SPDX-License-Identifier: GPL-2.0-or-later
/* What JSON and JSON Lines share. */
#pragma once

#include "model/table.h"

/* A row as an object, on one line. */
void rs_append_json_row(GString *out, const RsTable *table, const RsCell *cells);
