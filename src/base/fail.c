// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/fail.h"

GQuark rs_error_quark(void)
{
	return g_quark_from_static_string("ringside-error");
}

void rs_set_error(GError **error, RsError code, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_propagate_error(error, g_error_new_valist(RS_ERROR, (int)code, format, args));
	va_end(args);
}
