// SPDX-License-Identifier: GPL-2.0-or-later
/* The pieces of a line of text: padded and shortened words, bars, wrapped prose and colour. */
#pragma once

#include "output/writer.h"

typedef enum {
	RS_INK_PLAIN,
	RS_INK_TITLE,
	RS_INK_FAINT,
	RS_INK_BAR,
	RS_INK_WARNING,
} RsInk;

/* In terminal cells. Text here has been through rs_append_escaped(). */
unsigned int rs_text_width(const char *text);

void rs_draw_inked(GString *out, const RsStyle *style, RsInk ink, const char *text);

/* Cuts out the middle if the text is wider than `width`. Returns the width drawn. */
unsigned int rs_draw_fitted(GString *out, const RsStyle *style, RsInk ink, const char *text,
			    unsigned int width);

/* Any fraction above zero shows. `doubt` is a further fraction, drawn faintly. */
void rs_draw_bar(GString *out, const RsStyle *style, double fraction, double doubt,
		 unsigned int width);

/* The cursor is at `indent`, where each further line starts too. */
void rs_draw_wrapped(GString *out, const char *text, unsigned int indent, unsigned int width);

/* Wraps a shell command, breaking it only between words and with backslashes. */
void rs_draw_command(GString *out, const char *text, unsigned int indent, unsigned int width);
