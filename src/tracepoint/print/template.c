// SPDX-License-Identifier: GPL-2.0-or-later
#include "tracepoint/print/template.h"

#include "base/digits.h"
#include "tracepoint/print/printf_spec.h"
#include "tracepoint/print/rewrite.h"
#include "tracepoint/print/translate.h"

#define WIDEST_NUMBER 20
#define ID_SIZE 2

/* Some literal text, and the field that follows it. */
typedef struct {
	const char *literal;
	size_t length;
	RsField field;
	char letter; /* of the conversion; 0 in the last piece, which has no field */
	char filler;
	unsigned int width;
	bool is_wide; /* 64 bits, not 32 */
} Piece;

struct RsTemplate {
	GArray *pieces;
};

/* Anything that depends on the host's `long`, or on extending a sign, is left to libtraceevent. */
static bool plan_number(Piece *piece, const RsConversion *conversion, bool has_size,
			const RsNamedField *named)
{
	if (!named || named->is_text || !strchr("diux", conversion->letter) ||
	    (has_size && conversion->size != 8) || conversion->width > WIDEST_NUMBER ||
	    (conversion->flags[0] && !g_str_equal(conversion->flags, "0")) ||
	    (named->is_signed && named->field.size < conversion->size) || named->field.size > 8 ||
	    __builtin_popcount(named->field.size) != 1)
		return false;
	piece->field = named->field;
	piece->filler = conversion->flags[0] ? '0' : ' ';
	piece->width = (unsigned int)MAX(conversion->width, 0);
	piece->is_wide = has_size;
	return true;
}

static bool plan_string(Piece *piece, const RsConversion *conversion, const RsPrintCode *value)
{
	const RsNamedField *named = value->string;

	if (conversion->flags[0] || conversion->width >= 0)
		return false;
	if (named ? named->field.size != sizeof(uint32_t) :
		    !(named = value->field) || !named->is_text || named->item_size ||
			    named->field.storage != RS_FIELD_INLINE || !named->field.size)
		return false;
	piece->field = named->field;
	return true;
}

/* Returns what follows the conversion at `start`, or NULL if it is not plain. */
static const char *plan_conversion(RsTranslator *t, const char *start, Piece *piece)
{
	RsConversion conversion;
	const char *end = rs_conversion_parse(start, t->parser.long_size, &conversion);
	RsPrintCode value;
	bool is_plain;

	if (!end || conversion.takes_width || conversion.precision >= 0 ||
	    g_ascii_tolower(end[-2]) == 'z')
		return NULL;
	value = rs_translate_argument(t);
	piece->letter = conversion.letter;
	is_plain = conversion.letter == 's' ?
			   plan_string(piece, &conversion, &value) :
			   plan_number(piece, &conversion, g_ascii_isalpha(end[-2]), value.field);
	/* libtraceevent sees a record whose first bytes have been replaced. */
	return is_plain && piece->field.offset >= ID_SIZE ? end : NULL;
}

static bool plan(RsPool *pool, RsTranslator *t, GArray *pieces)
{
	const char *text = rs_scanner_string(&t->parser.scanner);

	if (!text || strchr(text, '\\'))
		return false;
	text = RS_POOL_ADD(pool, g_strdup(text), g_free);
	while (text && !t->parser.scanner.problem) {
		Piece piece = { .literal = text, .length = strcspn(text, "%") };
		bool is_last = !text[piece.length];

		if (!is_last)
			text = plan_conversion(t, text + piece.length, &piece);
		g_array_append_val(pieces, piece);
		if (is_last)
			return true;
	}
	return false;
}

RsTemplate *rs_template_new(RsPool *pool, const RsSource *source, const RsEventType *type,
			    const GArray *fields)
{
	const char *print = rs_find_print_format(type);
	RsTemplate *template = RS_POOL_NEW(pool, RsTemplate, 1);
	RsTranslator t = { .fields = fields };
	bool is_plain;

	if (!print)
		return NULL;
	template->pieces = RS_POOL_ARRAY(pool, Piece);
	rs_expr_parser_init(&t.parser, print, source->long_size);
	is_plain = plan(pool, &t, template->pieces);
	rs_expr_parser_clear(&t.parser);
	return is_plain ? template : NULL;
}

static void append_hex(GString *out, uint64_t number, const Piece *piece)
{
	unsigned int count = (unsigned int)(67 - __builtin_clzll(number | 1)) / 4;
	char *digits;

	rs_append_copies(out, piece->filler, piece->width - MIN(piece->width, count));
	for (digits = rs_extend(out, count); count--; number >>= 4)
		digits[count] = "0123456789abcdef"[number & 15];
}

static void append_number(GString *out, uint64_t number, const Piece *piece)
{
	int64_t with_sign = piece->is_wide ? (int64_t)number : (int32_t)number;

	if (!piece->is_wide)
		number = (uint32_t)number;
	if (piece->letter == 'x')
		append_hex(out, number, piece);
	else if (piece->letter == 'u' || with_sign >= 0)
		rs_append_digits(out, number, piece->width, piece->filler);
	else
		g_string_append_printf(out, piece->filler == '0' ? "%0*lld" : "%*lld",
				       (int)piece->width, (long long)with_sign);
}

static bool append_string(GString *out, const RsField *field, const uint8_t *record, uint32_t size)
{
	size_t room;
	const char *text = rs_field_text(field, record, size, &room);
	size_t length = text ? strnlen(text, room) : 0;

	if (!text || (rs_field_is_dynamic(field) &&
		      (length == room || text < (const char *)record + ID_SIZE)))
		return false;
	rs_append_bytes(out, text, length);
	return true;
}

bool rs_template_append(const RsTemplate *template, const uint8_t *record, uint32_t size,
			GString *out)
{
	size_t start = out->len;

	for (const Piece *piece = &g_array_index(template->pieces, Piece, 0);; piece++) {
		rs_append_bytes(out, piece->literal, piece->length);
		if (!piece->letter)
			return true;
		if (piece->letter != 's') {
			append_number(out, rs_field_unsigned(&piece->field, record), piece);
		} else if (!append_string(out, &piece->field, record, size)) {
			g_string_truncate(out, start);
			return false;
		}
	}
}
