// SPDX-License-Identifier: GPL-2.0-or-later
/* Passes tables from a worker to its parent in a file. Both are the same program. */
#pragma once

#include <stdio.h>

#include "model/table.h"

typedef struct {
	RsSink sink;
	FILE *file;
	const RsTable *table;
	char suffix[8]; /* for the tables' names, so that several queries can have the same tables
			 */
} RsSpool;

void rs_spool_init(RsSpool *spool, FILE *file);

/* Gives the sink the tables from the file's position on, with their named columns alone. */
bool rs_spool_replay(FILE *file, RsSink *sink);
