// SPDX-License-Identifier: GPL-2.0-or-later
/* The lines above a picture. */
#pragma once

#include <glib.h>

/*
 * Adds the text, escaped and wrapped, to an array of strings that frees them. A very long one loses
 * its middle, since a title ends with its options.
 */
void rs_caption_add(GPtrArray *lines, const char *text, unsigned int width);
