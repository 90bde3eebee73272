// SPDX-License-Identifier: GPL-2.0-or-later
/* A sink in front of another, which sorts and limits rows and puts their times right. */
#pragma once

#include "model/scan.h"

#define RS_ALL_ROWS UINT64_MAX

typedef enum {
	RS_SORT_NATURAL, /* amounts down, the rest up */
	RS_SORT_UP,
	RS_SORT_DOWN,
} RsSortOrder;

typedef struct {
	const char *sort; /* a column's name, or NULL */
	RsSortOrder order;
	uint64_t top; /* 0 is all */
	uint64_t most_cells; /* the target drops the rows of a ranking that come later; or 0 */
	bool for_people;
	bool lists_all; /* `top` does not cut listings */
	bool brief_health; /* `health` has only its first notes */
	bool relative; /* times count from the start */
} RsViewOptions;

typedef struct RsSortLimit RsSortLimit;

/* The reading's start must be known by the time of the first table. */
RsSortLimit *rs_sort_limit_new(const RsViewOptions *options, const RsReading *reading,
			       RsSink *target);
void rs_sort_limit_free(RsSortLimit *view);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RsSortLimit, rs_sort_limit_free)

RsSink *rs_sort_limit_sink(RsSortLimit *view);
