// SPDX-License-Identifier: GPL-2.0-or-later
/* Lines of words with spaces between, in which a word can hold any byte but NUL. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Appends a space and the word, with spaces and other special bytes escaped as %XX. */
void rs_append_word(GString *line, const char *word);

/* Cuts the next word out of a writable line, and advances. NULL at the end, or for a bad escape. */
char *rs_next_word(char **line);

/* The same for a number. */
bool rs_next_signed(char **line, int64_t least, int64_t most, int64_t *number);
bool rs_next_hex(char **line, uint64_t *number);
