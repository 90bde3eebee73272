// SPDX-License-Identifier: GPL-2.0-or-later
/* SQL's aggregate percentile(VALUE, PERCENT [, COUNT]): the nearest rank, exactly. */
#pragma once

#include "fleet/sql/sqlite.h"

void rs_db_add_percentile(RsDatabase *db);
