// SPDX-License-Identifier: GPL-2.0-or-later
/* Decides which columns of a table fit a line of text, and how wide each is. */
#pragma once

#include "model/table.h"

#define RS_MARGIN 2
#define RS_GUTTER 2

typedef struct {
	unsigned int width; /* on entry its widest cell; then its width, or 0 if it is left out */
	bool has_value, has_nonzero;
} RsColumnLayout;

void rs_layout_columns(const RsTable *table, RsColumnLayout *columns, unsigned int line_width);
