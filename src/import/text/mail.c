// SPDX-License-Identifier: GPL-2.0-or-later
/* Notices what a mail program has done to a trace, so that messages can name it. Nothing is undone.
 */
#include "import/text/private.h"

#include "base/fail.h"

#define ENCODING_HEADER "Content-Transfer-Encoding:"
#define NARROWEST_MAIL 68
#define WIDEST_MAIL 100
#define WIDEST_QUOTED 76

void rs_text_read_mail_header(Text *text, const char *line)
{
	if (!g_ascii_strncasecmp(line, ENCODING_HEADER, strlen(ENCODING_HEADER)))
		text->is_declared_quoted = strcasestr(line, "quoted-printable") != NULL;
}

/*
 * Quoted-printable has no '=' but those that start an escape or end a line. One sign of it is not
 * enough, since a line may be cut after '=', and "mode=3D" is a plain field.
 */
static unsigned int count_signs(const char *line)
{
	unsigned int signs = 0;

	for (const char *at = line; (at = strchr(at, '=')); at++) {
		if (!at[1] || at[1] == '\n' || rs_scan_text(at, "=3D") || rs_scan_text(at, "=C2") ||
		    rs_scan_text(at, "=A0") || g_str_equal(at, "=20"))
			signs++;
		else if (strspn(at + 1, G_CSET_DIGITS "ABCDEF") < 2)
			return 0;
	}
	return signs;
}

static void refuse(Text *text)
{
	rs_set_error(&text->error, RS_ERROR_INPUT,
		     "the trace is in a mail that is encoded as quoted-printable. Save the text "
		     "from a mail program, or decode it: python3 -m quopri -d FILE");
}

void rs_text_refuse_if_quoted(Text *text, bool is_unreadable)
{
	unsigned int signs = text->line ? count_signs(text->line) : 0;

	if (!signs || text->error)
		return;
	signs += text->is_declared_quoted + (is_unreadable && strstr(text->line, "=3D"));
	if (signs >= 2)
		refuse(text);
}

void rs_text_note_soft_break(Text *text)
{
	if (text->length >= NARROWEST_MAIL && text->length <= WIDEST_QUOTED &&
	    count_signs(text->line) && rs_text_has_parts(text->line) &&
	    !rs_text_is_prose(text->line))
		rs_text_keep_line(text, &text->soft_break);
}

void rs_text_refuse_if_continued(Text *text)
{
	if (text->error || !text->soft_break.number ||
	    text->soft_break.number + 1 != text->line_number)
		return;
	text->refused = text->soft_break;
	refuse(text);
}

bool rs_text_may_be_wrapped(const Text *text, const char *line)
{
	size_t word = (size_t)(rs_scan_token(line) - line);

	return text->event_line && text->event_line + 1 == text->line_number && !text->is_logged &&
	       text->event_length <= WIDEST_MAIL && text->event_length + word >= NARROWEST_MAIL;
}
