// SPDX-License-Identifier: GPL-2.0-or-later
/* Print formats for what libtraceevent's own plugins print, so that templates can do that too. */
#pragma once

#include <event-parse.h>
#include <glib.h>

/*
 * NULL unless the event's handler is one whose text depends only on the record. The format is only
 * for a template. It has at least one word, so the template prints nothing until it has agreed with
 * the plugin on a record.
 */
const char *rs_plugin_format(const struct tep_event *event, const GArray *fields);
