// SPDX-License-Identifier: GPL-2.0-or-later
/* Refuses inputs whose headers show that they come from different machines or boots. */
#pragma once

#include "model/capture.h"

/* Start it zeroed. */
typedef struct {
	const RsBuffer *firsts[4]; /* of those that are a host, a guest, both or neither */
} RsMachines;

/* Takes the buffer that stands for the next input. */
bool rs_machines_admit(RsMachines *machines, const RsBuffer *buffer, GError **error);
