// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/ftrace/prev_state.h"

#include "tracepoint/expression.h"

static bool is_one_bit(uint64_t value)
{
	return value && !(value & (value - 1));
}

/* Reads the { value, "letter" } pairs of __print_flags(). */
static bool read_letters(RsStateMap *map, const char *text)
{
	const char *flags = strstr(text, "__print_flags");
	g_auto(RsExprParser) parser;
	bool found = false;

	rs_expr_parser_init(&parser, flags ? strchrnul(flags, '{') : "", sizeof(uint64_t));
	while (*parser.scanner.at == '{') {
		const RsExpr *key = rs_expr_parse(&parser)->left;
		uint64_t value;

		if (!key || !key->next || key->next->op != RS_OP_STRING ||
		    !rs_expr_constant(key, &value))
			return false;
		if (is_one_bit(value)) {
			map->letters[__builtin_ctzll(value)] = *key->next->text;
			found = true;
		}
		rs_scanner_expect(&parser.scanner, ",");
	}
	return found;
}

/* Reads the mask in `REC->prev_state & MASK ? "+" : ""`. */
static uint64_t read_preempted(const char *text)
{
	const char *plus = strstr(text, "\"+\"");
	const char *test = plus ? g_strrstr_len(text, plus - text, "prev_state") : NULL;
	g_auto(RsExprParser) parser;
	const RsExpr *node;
	uint64_t mask;

	rs_expr_parser_init(&parser, test ? test : "", sizeof(uint64_t));
	node = rs_expr_parse(&parser);
	if (node->op == RS_OP_CHOICE)
		node = node->left;
	if (node->op != RS_OP_BIT_AND || !rs_expr_constant(node->right, &mask))
		return 0;
	return is_one_bit(mask) ? mask : 0;
}

static uint64_t repair(const RsStateMap *map, uint64_t raw)
{
	if (map->encoding == RS_STATES_AS_INDEX && raw && raw <= 8)
		return 1U << (raw - 1);
	/* Shifted, the I state lands on the preempted bit, and nothing tells the two apart. */
	if (map->encoding == RS_STATES_SHIFTED && raw != map->preempted)
		return raw >> 1;
	return raw;
}

RsTaskState rs_state_map_classify(const RsStateMap *map, uint64_t raw)
{
	/* Older kernels set several bits at once; the first of these that is set decides. */
	static const struct {
		char letter;
		RsTaskState state;
	} ranking[] = {
		{ 'Z', RS_STATE_ZOMBIE },  { 'X', RS_STATE_DEAD },   { 'x', RS_STATE_DEAD },
		{ 'N', RS_STATE_IDLE },	   { 'I', RS_STATE_IDLE },   { 'D', RS_STATE_BLOCKED },
		{ 'T', RS_STATE_STOPPED }, { 't', RS_STATE_TRACED }, { 'P', RS_STATE_PARKED },
	};
	char letters[sizeof(map->letters)];
	size_t count = 0;

	raw = repair(map, raw);
	if (raw & map->preempted)
		return RS_STATE_PREEMPTED;
	for (uint64_t bits = raw; bits; bits &= bits - 1)
		if (map->letters[__builtin_ctzll(bits)])
			letters[count++] = map->letters[__builtin_ctzll(bits)];
	if (!count)
		return raw && !map->from_format ? RS_STATE_UNKNOWN : RS_STATE_RUNNABLE;
	for (size_t i = 0; i < G_N_ELEMENTS(ranking); i++)
		if (memchr(letters, ranking[i].letter, count))
			return ranking[i].state;
	return RS_STATE_SLEEPING;
}

static void fill_table(RsStateMap *map)
{
	for (unsigned int raw = 0; raw < RS_STATE_TABLE_SIZE; raw++)
		map->table[raw] = (uint8_t)rs_state_map_classify(map, raw);
}

void rs_state_map_init(RsStateMap *map, const char *format_text)
{
	const char *print = strstr(format_text, "print fmt:");

	*map = (RsStateMap){ .from_format = true };
	if (print && read_letters(map, print))
		map->preempted = read_preempted(print);
	else
		*map = (RsStateMap){ .letters = "SD" };
	fill_table(map);
}

bool rs_state_map_may_be_buggy(const RsStateMap *map)
{
	return map->letters[7] == 'I';
}

bool rs_state_map_detect_bug(RsStateMap *map, uint64_t raw, bool from_idle)
{
	/* The idle task never sleeps, and these kernels report one state at a time. */
	if (from_idle && raw == 1)
		map->encoding = RS_STATES_SHIFTED;
	else if (raw && raw < 8 && !is_one_bit(raw))
		map->encoding = RS_STATES_AS_INDEX;
	else
		return false;
	fill_table(map);
	return true;
}
