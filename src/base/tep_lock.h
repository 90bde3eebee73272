// SPDX-License-Identifier: GPL-2.0-or-later
/* libtraceevent's parser and its plugins keep state in globals, whichever handle they work on. */
#pragma once

void rs_tep_lock(void);
void rs_tep_unlock(void);
