// SPDX-License-Identifier: GPL-2.0-or-later
#include <ringside/cancel.h>

#include <glib.h>

void rs_cancel_trigger(RsCancel *cancel)
{
	g_atomic_int_set(&cancel->triggered, 1);
}

bool rs_cancel_triggered(const RsCancel *cancel)
{
	return cancel && g_atomic_int_get(&cancel->triggered);
}
