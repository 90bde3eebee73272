// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Text that users give is UTF-8, unless it starts with UTF-16's byte order mark, as PowerShell's
 * output does. The mark is a magic number, like gzip's: nothing is guessed from the content.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define RS_UTF8_MARK "\xef\xbb\xbf"

/*
 * Turns a piece of a file into UTF-8 in place, and updates `size`. `start` is the file's first two
 * bytes, and `piece` has room for twice its size. Returns how many bytes it used, which is fewer
 * than all at a character that is incomplete or invalid.
 */
size_t rs_decode_piece(const char *start, char *piece, size_t *size);

/* Does the same for a whole file, and drops the mark. Returns false if it is broken UTF-16. */
bool rs_decode_text(GString *text);

/*
 * Returns a trace's text as valid UTF-8: itself, or else a copy with U+FFFD for each bad byte. The
 * copy is also left in `repaired`, for g_free().
 */
static inline const char *rs_as_utf8(const char *text, char **repaired)
{
	return g_utf8_validate(text, -1, NULL) ? text : (*repaired = g_utf8_make_valid(text, -1));
}
