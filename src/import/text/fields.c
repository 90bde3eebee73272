// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/text/fields.h"

#define NO_FIELD (-1)
#define ANYTHING (-2)
/* These bound the backtracking. Real names, and the arguments that are skipped, are shorter. */
#define LONGEST_NAME 64
#define LONGEST_SKIP 512
#define MOST_TRIES 64

static int find_field(const RsTextLayout *layout, RsStringView name)
{
	for (unsigned int i = 0; i < layout->count; i++)
		if (layout->fields[i].length == name.length &&
		    !memcmp(layout->fields[i].name, name.start, name.length))
			return (int)i;
	return NO_FIELD;
}

static int add_field(RsTextLayout *layout, RsStringView name, RsValueKind kind, bool is_optional)
{
	RsTextField *field = &layout->fields[layout->count];

	if (layout->count == RS_TEXT_FIELDS || name.length >= sizeof(field->name))
		return NO_FIELD;
	*field = (RsTextField){ .length = name.length, .kind = kind, .is_optional = is_optional };
	memcpy(field->name, name.start, name.length);
	/* A wake-up succeeded unless it says otherwise. */
	field->is_one_if_absent = rs_string_view_is(name, "success");
	return (int)layout->count++;
}

static void compile(const RsTextLayout *layout, const char *at, RsPattern *pattern)
{
	for (int field = NO_FIELD;;) {
		const char *open = strchrnul(at, '{'), *close = strchrnul(open, '}');
		RsValueKind kind = field >= 0	     ? layout->fields[field].kind :
				   field == ANYTHING ? RS_VALUE_TEXT :
						       RS_VALUE_ANY;

		pattern->steps[pattern->count++] =
			(RsPatternStep){ field, kind, rs_span(at, open) };
		if (!*open)
			return;
		field = close == open + 1 ? ANYTHING : find_field(layout, rs_span(open + 1, close));
		at = close + 1;
	}
}

void rs_text_layout_init(RsPool *pool, RsTextLayout *layout, const RsEventPattern *known)
{
	*layout = (RsTextLayout){ 0 };
	if (!known)
		return;
	for (const char *at = known->fields; *at; at = rs_scan_blanks(rs_scan_token(at))) {
		const char *colon = rs_scan_word(at);

		add_field(layout, rs_span(at, colon), (RsValueKind)colon[1], colon[2] == '?');
	}
	layout->patterns = RS_POOL_NEW(pool, RsPattern, RS_MAX_PATTERNS);
	for (const char *const *text = known->patterns; *text; text++)
		compile(layout, *text, &layout->patterns[layout->n_patterns++]);
}

const char *rs_scan_function(const char *at, RsNamedCode *code, uint64_t *address)
{
	const char *start = at, *end;
	RsStringView module = rs_string_view_of(RS_KERNEL_MODULE);
	uint64_t unused;

	if (rs_is_digit(*at))
		return rs_scan_hex(at, address);
	while (rs_is_word(*at) || *at == '.' || *at == '$')
		at++;
	if (at == start)
		return NULL;
	/* Old kernels print an address that has no name without "0x". */
	if (at - start == 16 && rs_scan_text(start, "ffff") && rs_scan_hex(start, address) == at)
		return at;
	end = at;
	for (const char *rest; (*at == '+' || *at == '/') && (rest = rs_scan_hex(at + 1, &unused));)
		at = rest;
	if (rs_scan_text(at, " [") && *rs_scan_word(at + 2) == ']') {
		module = rs_span(at + 2, rs_scan_word(at + 2));
		at += module.length + 3;
	}
	*address =
		rs_named_code_add(code, start, (size_t)(end - start), module.start, module.length);
	return at;
}

enum {
	SLEEPING = 1,
	BLOCKED = 2,
	STOPPED = 4,
	TRACED = 8,
	DEAD = 16,
	ZOMBIE = 32,
	PARKED = 64,
	IDLE = 128,
	PREEMPTED = 256,
	OLD_NO_LOAD = 1024,
};

/* Text has no format for the states, but few are ambiguous: 64 was "dead" and is now "parked". */
static uint64_t state_of_number(uint64_t raw)
{
	if (raw == (OLD_NO_LOAD | BLOCKED) || raw == IDLE)
		return IDLE;
	if (raw & BLOCKED)
		return BLOCKED;
	if (raw & PARKED)
		return DEAD;
	return raw & 63 ? raw & 63 : raw ? PREEMPTED : 0;
}

static const char *scan_state(const char *at, uint64_t *state)
{
	/* Old kernels' "W", for waking, is what trace-cmd prints for today's "I". */
	static const char letters[] = "R|KSDTtXZPIxNW+";
	static const uint16_t bits[] = { 0,	  0,	  0,	SLEEPING, BLOCKED,
					 STOPPED, TRACED, DEAD, ZOMBIE,	  PARKED,
					 IDLE,	  DEAD,	  IDLE, IDLE,	  PREEMPTED };
	const char *start = at, *letter;

	*state = 0;
	if (rs_is_digit(*at)) {
		at = rs_scan_integer(at, state);
		*state = state_of_number(*state);
		return at;
	}
	for (; *at && (g_ascii_isalpha(*at) || *at == '|' || *at == '+'); at++) {
		letter = strchr(letters, *at);
		/* Among others, "W" is the old kernels' "K". Vendors add their own letters. */
		if (letter && (*at != 'W' || at == start))
			*state |= bits[letter - letters];
		else if (at == start)
			*state |= SLEEPING;
	}
	return at == start ? NULL : at;
}

/* Reads a number, or names joined by '|'. A name stands for its index in the list. */
static const char *scan_names(const char *at, const char *const *names, bool are_bits,
			      uint64_t *number)
{
	*number = 0;
	if (rs_is_digit(*at))
		return rs_scan_integer(at, number);
	for (; rs_is_word(*at); at += *at == '|' || *at == '-') {
		RsStringView word = rs_span(at, rs_scan_word(at));

		for (unsigned int i = 0; names[i]; i++)
			if (rs_string_view_is(word, names[i]))
				*number |= are_bits ? 1U << i : i;
		at += word.length;
	}
	return at;
}

static const char *scan_device(const char *at, uint64_t *device)
{
	uint64_t minor = 0;

	at = rs_scan_integer(at, device);
	if (!at || *at != ',')
		return at;
	at = rs_scan_decimal(at + 1, &minor);
	*device = *device << RS_MINOR_BITS | minor;
	return at;
}

static const char *scan_hidden_pointer(const char *at, uint64_t *pointer)
{
	static const char *const forms[] = { "(____ptrval____)", "(ptrval)", "(null)", "(nil)" };

	*pointer = 0;
	for (size_t i = 0; i < G_N_ELEMENTS(forms); i++)
		if (rs_scan_text(at, forms[i]))
			return at + strlen(forms[i]);
	return NULL;
}

/* Newer versions of libtraceevent add the address: "schedule (0x...)", or that alone. */
static const char *scan_function_field(const char *at, RsNamedCode *code, uint64_t *address)
{
	uint64_t unused;

	if (rs_scan_text(at, "(0x"))
		return rs_scan_text(rs_scan_hex(at + 1, address), ")");
	at = rs_scan_function(at, code, address);
	return rs_scan_text(at, " (0x") ? rs_scan_text(rs_scan_hex(at + 2, &unused), ")") : at;
}

static const char *scan_value(RsValueKind kind, const char *at, RsNamedCode *code, uint64_t *number)
{
	static const char *const locks[] = {
		"SPIN", "READ", "WRITE", "RT", "PERCPU", "MUTEX", NULL
	};
	static const char *const contexts[] = { "irq", "thread", "user", NULL };

	at = rs_scan_blanks(at);
	switch (kind) {
	case RS_VALUE_TID:
		at = rs_scan_integer(at, number);
		return at && *number <= RS_MAX_TID ? at : NULL;
	case RS_VALUE_POINTER:
		return *at == '(' ? scan_hidden_pointer(at, number) : rs_scan_hex(at, number);
	case RS_VALUE_HEX:
		return rs_scan_hex(at, number);
	case RS_VALUE_FUNCTION:
		return scan_function_field(at, code, number);
	case RS_VALUE_STATE:
		return scan_state(at, number);
	case RS_VALUE_DEVICE:
		return scan_device(at, number);
	case RS_VALUE_LOCK:
		return scan_names(at, locks, true, number);
	case RS_VALUE_CONTEXT:
		return scan_names(at, contexts, false, number);
	case RS_VALUE_BEGINS:
		*number = rs_scan_text(at, "begin") != NULL;
		return rs_is_digit(*at) ? rs_scan_integer(at, number) :
					  rs_scan_text(at, *number ? "begin" : "end");
	default:
		return rs_scan_integer(at, number);
	}
}

/* A number that runs into other characters is garbled. A function's name can have any suffix. */
RS_HOT_INLINE bool ends_value(RsValueKind kind, const char *at)
{
	return !*at || rs_is_blank(*at) || (*at == ',' && !rs_is_word(at[1])) ||
	       kind == RS_VALUE_FUNCTION;
}

typedef struct {
	RsNamedCode *code;
	RsTextValues *values;
	const RsPatternStep *end;
	unsigned int tries;
	uint32_t found;
} Match;

RS_HOT_INLINE const char *scan_words(const char *at, RsStringView words)
{
	for (const char *word = words.start, *end = word + words.length; word < end; word++) {
		if (*word == ' ' && rs_is_blank(*at))
			at = rs_scan_blanks(at + 1);
		else if (*at++ != *word)
			return NULL;
	}
	return at;
}

static bool match(Match *search, const RsPatternStep *step, const char *at);

/* Tries the shortest text first. */
static bool match_text(Match *search, const RsPatternStep *step, const char *at)
{
	size_t longest = step->field == ANYTHING ? LONGEST_SKIP : LONGEST_NAME;
	RsStringView text = { at, step->after.length ? 0 : strlen(at) };

	for (char first = *step->after.start; step->after.length; text.length++) {
		char next = at[text.length];
		const char *rest;

		if (!next || text.length > longest)
			return false;
		if (next != first && next != '\t')
			continue;
		rest = scan_words(at + text.length, step->after);
		if (rest && match(search, step + 1, rest))
			break;
		if (rest && ++search->tries > MOST_TRIES)
			return false;
	}
	if (step->field != ANYTHING) {
		search->values->texts[step->field] = text;
		search->found |= 1U << step->field;
	}
	return true;
}

static bool match(Match *search, const RsPatternStep *step, const char *at)
{
	uint32_t found = 0;

	for (; step < search->end; step++) {
		RsValueKind kind = step->kind;

		if (kind == RS_VALUE_TEXT) {
			if (!match_text(search, step, at))
				return false;
			break;
		}
		if (step->field != NO_FIELD) {
			uint64_t *number = &search->values->numbers[step->field];

			at = kind == RS_VALUE_INTEGER && rs_is_digit(*at) ?
				     rs_scan_integer(at, number) :
				     scan_value(kind, at, search->code, number);
			found |= 1U << step->field;
			if (at && !step->after.length && !ends_value(kind, at))
				return false;
		}
		at = at ? scan_words(at, step->after) : NULL;
		if (!at)
			return false;
	}
	search->found |= found;
	return true;
}

/* The next NAME= that starts the text or follows a blank; or else nothing, at the text's end. */
static RsStringView find_key(const char *text, const char *from)
{
	for (const char *equals = from; (equals = strchr(equals, '=')); equals++) {
		const char *start = equals;

		while (start > from && rs_is_word(start[-1]))
			start--;
		if (start < equals && !rs_is_digit(*start) &&
		    (start == text || (start > from && rs_is_blank(start[-1]))))
			return rs_span(start, equals);
	}
	return (RsStringView){ strchr(from, '\0'), 0 };
}

static void take_pair(RsTextLayout *layout, RsStringView key, RsStringView value, RsNamedCode *code,
		      RsTextValues *values)
{
	int index = find_field(layout, key);
	uint64_t signed_number = 0;
	const char *end;
	RsValueKind kind;

	if (index == NO_FIELD && !layout->is_settled && !rs_scan_text(key.start, "common_"))
		index = add_field(layout, key, RS_VALUE_ANY, true);
	if (index == NO_FIELD || values->found >> index & 1)
		return;
	kind = layout->fields[index].kind;
	end = kind == RS_VALUE_TEXT ? value.start :
				      scan_value(kind, value.start, code, &values->numbers[index]);
	/* The kernel's option `fields` adds the value with its sign: "prio=0xffffffff (-1)". */
	if ((kind == RS_VALUE_INTEGER || kind == RS_VALUE_ANY) && rs_scan_text(end, " (") &&
	    rs_scan_text(rs_scan_integer(end + 2, &signed_number), ")") ==
		    value.start + value.length) {
		values->numbers[index] = signed_number;
		end = value.start + value.length;
	}
	if (end && kind != RS_VALUE_TEXT && kind != RS_VALUE_ANY &&
	    (!ends_value(kind, end) ||
	     (end < value.start + value.length && value.start[value.length] &&
	      rs_is_digit(end[1]) && kind != RS_VALUE_FUNCTION)))
		end = NULL;
	values->texts[index] = value;
	values->found |= (uint32_t)(end || kind == RS_VALUE_ANY) << index;
	/* A remark may follow a number: "vec=1 [action=TIMER]", "runtime=42 [ns]". */
	if (end && end <= value.start + value.length &&
	    (end == value.start + value.length || rs_scan_text(end, " [")))
		values->numeric |= 1U << index;
}

static bool read_pairs(RsTextLayout *layout, const char *text, RsNamedCode *code,
		       RsTextValues *values)
{
	unsigned int before = layout->count;

	for (RsStringView key = find_key(text, text), next; key.length; key = next) {
		const char *start = key.start + key.length + 1, *end;

		next = find_key(text, start);
		for (end = next.start;
		     end > start && (rs_is_blank(end[-1]) || (next.length && end[-1] == ','));)
			end--;
		take_pair(layout, key, rs_span(start, end), code, values);
	}
	for (unsigned int i = 0; i < layout->count; i++) {
		if (!layout->fields[i].is_optional && !(values->found >> i & 1)) {
			layout->count = before;
			return false;
		}
	}
	return true;
}

bool rs_text_read_fields(RsTextLayout *layout, const char *text, RsNamedCode *code,
			 RsTextValues *values)
{
	values->found = values->numeric = 0;
	for (unsigned int i = 0; i < layout->n_patterns; i++) {
		const RsPattern *pattern = &layout->patterns[i];
		Match search = { code, values, pattern->steps + pattern->count, 0, 0 };

		if (match(&search, pattern->steps, text)) {
			values->found = search.found;
			return true;
		}
	}
	return read_pairs(layout, text, code, values);
}

static bool fits(const RsEventPattern *known, const char *text)
{
	g_autoptr(RsPool) pool = rs_pool_new();
	RsTextLayout layout;
	RsTextValues values;

	rs_text_layout_init(pool, &layout, known);
	return rs_text_read_fields(&layout, text, rs_named_code_new(pool), &values);
}

bool rs_text_is_misspelt(const char *name, const char *text)
{
	for (const RsEventPattern *known = NULL;
	     (known = rs_event_pattern_next_alike(name, known));)
		if (fits(known, text))
			return true;
	/* Only the scheduler's switches and wake-ups are worded like these. */
	return g_regex_match_simple(" ==> next_comm=|\\] [A-Z|+]+ ==> .*:\\d+ \\[-?\\d+\\]$|:\\d+ "
				    "\\[-?\\d+\\] (success=1 )?CPU:\\d+$|"
				    " pid=\\d+ prio=-?\\d+ (success=1 )?target_cpu=\\d{3}$",
				    text, G_REGEX_RAW, 0);
}
