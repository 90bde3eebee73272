// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/ftrace/prev_state.h"

#define MAX_NESTING 32

/* The constant expressions that the kernel's macros leave in a print format. */
typedef struct {
	const char *at;
	bool failed;
} Expression;

static bool accept(Expression *expression, const char *token)
{
	expression->at += strspn(expression->at, " \t");
	if (strncmp(expression->at, token, strlen(token)) != 0)
		return false;
	expression->at += strlen(token);
	return true;
}

static uint64_t evaluate(Expression *expression, int level, int nesting);

static uint64_t evaluate_operand(Expression *expression, int nesting)
{
	uint64_t value;
	char *end;

	if (nesting < MAX_NESTING && accept(expression, "(")) {
		value = evaluate(expression, 0, nesting + 1);
		expression->failed |= !accept(expression, ")");
		return value;
	}
	value = g_ascii_strtoull(expression->at, &end, 0);
	expression->failed |= end == expression->at;
	expression->at = end + strspn(end, "uUlL");
	return value;
}

static uint64_t evaluate(Expression *expression, int level, int nesting)
{
	enum {
		OR,
		SHIFT,
		SUM,
		OPERAND
	};
	uint64_t value;

	if (level == OPERAND)
		return evaluate_operand(expression, nesting);
	value = evaluate(expression, level + 1, nesting);
	while (!expression->failed) {
		if (level == OR && accept(expression, "|"))
			value |= evaluate(expression, level + 1, nesting);
		else if (level == SHIFT && accept(expression, "<<"))
			value <<= evaluate(expression, level + 1, nesting) & 63;
		else if (level == SUM && accept(expression, "+"))
			value += evaluate(expression, level + 1, nesting);
		else if (level == SUM && accept(expression, "-"))
			value -= evaluate(expression, level + 1, nesting);
		else
			break;
	}
	return value;
}

static bool is_one_bit(uint64_t value)
{
	return value && !(value & (value - 1));
}

/* The { value, "letter" } pairs of __print_flags(). */
static bool read_letters(RsStateMap *map, const char *text)
{
	const char *flags = strstr(text, "__print_flags");
	Expression pair = { .at = flags ? strchr(flags, '{') : NULL };
	bool found = false;

	while (pair.at && accept(&pair, "{")) {
		uint64_t value = evaluate(&pair, 0, 0);

		if (pair.failed || !accept(&pair, ",") || !accept(&pair, "\"") || !*pair.at)
			return false;
		if (is_one_bit(value)) {
			map->letters[__builtin_ctzll(value)] = *pair.at;
			found = true;
		}
		pair.at += strcspn(pair.at, "}");
		if (!accept(&pair, "}") || !accept(&pair, ","))
			break;
	}
	return found;
}

/* The mask in `REC->prev_state & MASK ? "+" : ""`. */
static uint64_t read_preempted(const char *text)
{
	static const char field[] = "prev_state";
	const char *plus = strstr(text, "\"+\"");
	const char *test = plus ? g_strrstr_len(text, plus - text, field) : NULL;
	Expression mask = { .at = test ? test + strlen(field) : "" };
	uint64_t value = accept(&mask, "&") ? evaluate(&mask, 0, 0) : 0;

	return !mask.failed && is_one_bit(value) ? value : 0;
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
