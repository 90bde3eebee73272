// SPDX-License-Identifier: GPL-2.0-or-later
#include "tracepoint/print/template.h"

#include "base/digits.h"
#include "base/map.h"
#include "tracepoint/print/printf_spec.h"
#include "tracepoint/print/translate.h"

#define WIDEST_NUMBER 20
#define ID_SIZE 2
/* These bound the text of a record, of which many are held at once. */
#define MOST_PIECES 64
#define LONGEST_FORMAT 1024
#define LONGEST_WORD 256
/* What a word takes besides its text. */
#define WORD_OVERHEAD 64

/* In place of a conversion's letter. */
#define WORD 'w'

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
	GArray *doubtful; /* copies of those that cannot print every record */
	unsigned int n_words;
	RsMap known[RS_MOST_WORDS]; /* from a field's value to a place in `words`, counted from 1 */
	GPtrArray *words;
	size_t *room;
};

/* Anything that depends on the host's `long`, or on extending a sign, is left to libtraceevent. */
static bool plan_number(Piece *piece, const RsConversion *conversion, bool has_size,
			const RsPrintCode *value)
{
	const RsField *field = &value->number;

	if (!rs_field_exists(field) || !strchr("diux", conversion->letter) ||
	    (has_size && conversion->size != 8) || conversion->width > WIDEST_NUMBER ||
	    (conversion->flags[0] && !g_str_equal(conversion->flags, "0")) ||
	    (value->is_signed && field->size < conversion->size))
		return false;
	piece->field = *field;
	piece->filler = conversion->flags[0] ? '0' : ' ';
	piece->width = (unsigned int)MAX(conversion->width, 0);
	piece->is_wide = has_size;
	return true;
}

static bool plan_pointer(Piece *piece, const RsConversion *conversion, const RsPrintCode *value)
{
	piece->field = value->number;
	return rs_field_exists(&value->number) && !conversion->extension &&
	       !(value->is_signed && value->number.size < 8);
}

static bool plan_string(Piece *piece, const RsPrintCode *value)
{
	const RsNamedField *named = value->string;

	if (named ? named->field.size != sizeof(uint32_t) :
		    !(named = value->field) || !named->is_text || named->item_size ||
			    named->field.storage != RS_FIELD_INLINE || !named->field.size)
		return false;
	piece->field = named->field;
	return true;
}

static bool plan_plain(Piece *piece, const RsConversion *conversion, const char *end,
		       const RsPrintCode *value)
{
	piece->letter = conversion->letter;
	if (conversion->precision >= 0 || g_ascii_tolower(end[-2]) == 'z')
		return false;
	if (!strchr("sp", conversion->letter))
		return plan_number(piece, conversion, g_ascii_isalpha(end[-2]), value);
	if (conversion->flags[0] || conversion->width >= 0)
		return false;
	return conversion->letter == 's' ? plan_string(piece, value) :
					   plan_pointer(piece, conversion, value);
}

static bool plan_word(Piece *piece, const RsTranslator *t)
{
	if (!t->used || t->uses_several || t->used->is_text ||
	    !rs_is_size_of_number(t->used->field.size))
		return false;
	piece->letter = WORD;
	piece->field = t->used->field;
	return true;
}

/* Returns what follows the conversion at `start`, or NULL if no piece can stand for it. */
static const char *plan_conversion(RsTranslator *t, const char *start, Piece *piece)
{
	RsConversion conversion;
	const char *end = rs_conversion_parse(start, t->parser.long_size, &conversion);
	RsPrintCode value;

	if (!end || conversion.takes_width || conversion.takes_precision)
		return NULL;
	value = rs_translate_argument(t);
	if (!plan_plain(piece, &conversion, end, &value) && !plan_word(piece, t))
		return NULL;
	/* libtraceevent sees a record whose first bytes have been replaced. */
	return piece->field.offset >= ID_SIZE ? end : NULL;
}

/* Nothing in the text would tell where one of two such words ends, so they are learnt as one. */
static bool continues_word(const GArray *pieces, const Piece *piece)
{
	const Piece *last = pieces->len ? &g_array_index(pieces, Piece, pieces->len - 1) : NULL;

	return last && last->letter == WORD && piece->letter == WORD &&
	       last->field.offset == piece->field.offset && last->field.size == piece->field.size;
}

static bool plan(RsPool *pool, RsTranslator *t, RsTemplate *template)
{
	const char *text = rs_scanner_string(&t->parser.scanner);

	if (!text || strchr(text, '\\') || strlen(text) > LONGEST_FORMAT)
		return false;
	text = RS_POOL_ADD(pool, g_strdup(text), g_free);
	while (text && !t->parser.scanner.problem && template->pieces->len < MOST_PIECES) {
		Piece piece = { .literal = text, .length = strcspn(text, "%") };
		bool is_last = !text[piece.length];

		if (!is_last)
			text = plan_conversion(t, text + piece.length, &piece);
		if (continues_word(template->pieces, &piece))
			continue;
		g_array_append_val(template->pieces, piece);
		if (piece.letter == WORD || piece.letter == 'p' ||
		    rs_field_is_dynamic(&piece.field))
			g_array_append_val(template->doubtful, piece);
		template->n_words += piece.letter == WORD;
		if (is_last)
			return template->n_words <= RS_MOST_WORDS;
	}
	return false;
}

RsTemplate *rs_template_new(RsPool *pool, const char *print_format, const GArray *fields,
			    unsigned int long_size, size_t *room)
{
	RsTemplate *template = RS_POOL_NEW(pool, RsTemplate, 1);
	RsTranslator t = { .fields = fields };
	bool is_planned;

	template->pieces = RS_POOL_ARRAY(pool, Piece);
	template->doubtful = RS_POOL_ARRAY(pool, Piece);
	template->words = rs_pool_pointers(pool, g_free);
	template->room = room;
	rs_expr_parser_init(&t.parser, print_format, long_size);
	is_planned = plan(pool, &t, template);
	rs_expr_parser_clear(&t.parser);
	for (unsigned int i = 0; is_planned && i < template->n_words; i++)
		rs_pool_init_map(pool, &template->known[i]);
	return is_planned ? template : NULL;
}

/* libtraceevent leaves a pointer to the host's printf, which spells 0 in its own way. */
static bool can_print_plain(const Piece *piece, const uint8_t *record, uint32_t size)
{
	const char *text;
	size_t room;

	if (piece->letter == 'p') {
		uint64_t pointer = rs_field_unsigned(&piece->field, record);

		return pointer && pointer == (uintptr_t)pointer;
	}
	if (!rs_field_is_dynamic(&piece->field))
		return true;
	text = rs_field_text(&piece->field, record, size, &room);
	return text && text >= (const char *)record + ID_SIZE && memchr(text, '\0', room);
}

bool rs_template_find_words(const RsTemplate *template, const uint8_t *record, uint32_t size,
			    RsWords *words)
{
	for (unsigned int i = 0, count = 0; i < template->doubtful->len; i++) {
		const Piece *piece = &g_array_index(template->doubtful, Piece, i);
		uint32_t place;

		if (piece->letter != WORD) {
			if (!can_print_plain(piece, record, size))
				return false;
			continue;
		}
		place = rs_map_find(&template->known[count],
				    rs_field_unsigned(&piece->field, record));
		if (!place)
			return false;
		words->texts[count++] = template->words->pdata[place - 1];
	}
	return true;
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

static inline void append_plain(GString *out, const Piece *piece, const uint8_t *record,
				uint32_t size)
{
	if (piece->letter == 's') {
		size_t room;
		const char *text = rs_field_text(&piece->field, record, size, &room);

		if (text)
			rs_append_bytes(out, text, strnlen(text, room));
	} else if (piece->letter == 'p') {
		rs_append_bytes(out, "0x", 2);
		append_hex(out, rs_field_unsigned(&piece->field, record), &(Piece){ 0 });
	} else {
		append_number(out, rs_field_unsigned(&piece->field, record), piece);
	}
}

void rs_template_append(const RsTemplate *template, const uint8_t *record, uint32_t size,
			const RsWords *words, GString *out)
{
	const char *const *word = words->texts;

	for (const Piece *piece = &g_array_index(template->pieces, Piece, 0);; piece++) {
		rs_append_bytes(out, piece->literal, piece->length);
		if (!piece->letter)
			return;
		if (piece->letter != WORD) {
			append_plain(out, piece, record, size);
			continue;
		}
		rs_append_string(out, *word++);
	}
}

/* Prints from `piece` up to the next word or the end, and returns that piece; NULL on failure. */
static const Piece *print_stretch(GString *out, const Piece *piece, const uint8_t *record,
				  uint32_t size)
{
	for (g_string_truncate(out, 0);; piece++) {
		rs_append_bytes(out, piece->literal, piece->length);
		if (!piece->letter || piece->letter == WORD)
			return piece;
		if (!can_print_plain(piece, record, size))
			return NULL;
		append_plain(out, piece, record, size);
	}
}

/* Where the stretch that follows a word lies in the rest of the text. NULL if that is in doubt. */
static const char *find_stretch(const char *rest, const GString *stretch, bool is_last)
{
	const char *found;

	if (is_last)
		return g_str_has_suffix(rest, stretch->str) ? rest + strlen(rest) - stretch->len :
							      NULL;
	found = stretch->len ? strstr(rest, stretch->str) : NULL;
	return found && !strstr(found + 1, stretch->str) ? found : NULL;
}

typedef struct {
	uint64_t value;
	const char *start;
	size_t length;
} Sighting;

static void keep_word(RsTemplate *template, RsMap *known, const Sighting *word)
{
	if (word->length > LONGEST_WORD || word->length + WORD_OVERHEAD > *template->room ||
	    rs_map_find(known, word->value))
		return;
	*template->room -= word->length + WORD_OVERHEAD;
	g_ptr_array_add(template->words, g_strndup(word->start, word->length));
	rs_map_add(known, word->value, template->words->len);
}

void rs_template_learn(RsTemplate *template, const uint8_t *record, uint32_t size, const char *text)
{
	g_autoptr(GString) stretch = NULL;
	Sighting words[RS_MOST_WORDS];
	unsigned int count = 0;
	const Piece *piece;

	if (!template->n_words || *template->room < LONGEST_WORD + WORD_OVERHEAD)
		return;
	stretch = g_string_new(NULL);
	piece = print_stretch(stretch, &g_array_index(template->pieces, Piece, 0), record, size);
	if (!piece || !g_str_has_prefix(text, stretch->str))
		return;
	for (text += stretch->len; piece->letter; count++) {
		uint64_t value = rs_field_unsigned(&piece->field, record);
		const char *end;

		piece = print_stretch(stretch, piece + 1, record, size);
		end = piece ? find_stretch(text, stretch, !piece->letter) : NULL;
		if (!end)
			return;
		words[count] = (Sighting){ value, text, (size_t)(end - text) };
		text = end + stretch->len;
	}
	for (unsigned int i = 0; i < count; i++)
		keep_word(template, &template->known[i], &words[i]);
}
