// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <glib.h>

G_BEGIN_DECLS

#define RS_ERROR (rs_error_quark())

typedef enum {
	RS_ERROR_USAGE, /* the request makes no sense, whatever the input */
	RS_ERROR_INPUT, /* an input cannot be used at all */
	RS_ERROR_MISSING, /* the input lacks what the question needs */
	RS_ERROR_OUTPUT,
	RS_ERROR_CANCELLED,
} RsError;

GQuark rs_error_quark(void);

G_END_DECLS
