// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Prints records as libtraceevent does, but several times as fast, and on any thread.
 *
 * A template is a print format in pieces. A plain piece shows a field as a whole number, a pointer
 * or a string. Any other piece must depend on just one numeric field, as a symbol, a set of flags
 * or a choice of strings mostly does. Its text is called a word. The template does not work words
 * out. It takes each from libtraceevent's text for the first record that has that value in the
 * field.
 */
#pragma once

#include "base/pool.h"
#include "model/capture.h"

#define RS_MOST_WORDS 6

typedef struct RsTemplate RsTemplate;

/* The words that one record needs. They last as long as the template. */
typedef struct {
	const char *texts[RS_MOST_WORDS];
} RsWords;

/*
 * NULL unless the print format has only such pieces. `fields` come from rs_list_printable_fields().
 * The templates that share `room` learn words until they have used up that many bytes.
 */
RsTemplate *rs_template_new(RsPool *pool, const char *print_format, const GArray *fields,
			    unsigned int long_size, size_t *room);

/*
 * Whether the template can print the record, whose fields must lie inside it. It cannot if a word
 * is unknown, or a string has no end.
 */
bool rs_template_find_words(const RsTemplate *template, const uint8_t *record, uint32_t size,
			    RsWords *words);

/* Takes the record's words from its text, if that agrees with the template in all else. */
void rs_template_learn(RsTemplate *template, const uint8_t *record, uint32_t size,
		       const char *text);

/* For a record that the template can print. Other threads may use the template meanwhile. */
void rs_template_append(const RsTemplate *template, const uint8_t *record, uint32_t size,
			const RsWords *words, GString *out);
