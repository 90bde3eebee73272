// SPDX-License-Identifier: GPL-2.0-or-later
/* Untrusted text in XML, or on its way there. */
#pragma once

#include <glib.h>

/*
 * Escapes the characters that XML cannot hold, but not markup. Cuts the text to `most` characters,
 * which must be at least 1 and includes the "…" that marks a cut.
 */
void rs_append_xml_characters(GString *out, const char *text, size_t most);

/* Escapes text for use as content or as an attribute's value. NULL is taken as empty. */
void rs_append_xml_text(GString *out, const char *text);
