// SPDX-License-Identifier: GPL-2.0-or-later
/* Sends the rows of `activity`, with their tasks named, and cut to the selection. */
#pragma once

#include "analysis/pass.h"
#include "model/timeline_row.h"

typedef struct {
	const RsContext *context; /* with `last_tasks` */
	RsWindow whole;
	int32_t *tids; /* of each task in its latest span, or 0: exec can change a thread's */
} RsActivityRows;

void rs_activity_rows_init(RsActivityRows *rows, const RsContext *context);

/* The first selected window that ends after `time`, or NULL. Without --time there is one. */
const RsWindow *rs_activity_window_from(const RsActivityRows *rows, int64_t time);

/* Whether the row's task and CPU are selected. */
bool rs_activity_is_selected(const RsActivityRows *rows, RsTaskId task, uint16_t cpu);

int32_t rs_activity_tid(const RsActivityRows *rows, RsTaskId task);

/* Sends the row even if it is not selected, and fills in its tid, pid and comm. */
void rs_activity_send(RsActivityRows *rows, RsActivity *activity);

/* Sends the part of the row that lies in each selected window. */
void rs_activity_send_pieces(RsActivityRows *rows, const RsActivity *activity);

/* The same, if its task and CPU are selected. */
void rs_activity_offer(RsActivityRows *rows, const RsActivity *activity);
