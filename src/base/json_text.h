// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Writes untrusted text as a JSON string. JSON is written by hand because json-glib builds a tree
 * for each row: with it, `events -f jsonl` runs 1.28 times the instructions.
 */
#pragma once

#include <glib.h>

/* With its quotes. Bytes that are not UTF-8 become U+FFFD. */
void rs_append_json_text(GString *out, const char *text);
