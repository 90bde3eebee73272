// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>

#include "base/numbers.h"
#include "fleet/sql/sqlite.h"

/* A double cannot hold every time of day in nanoseconds. */
typedef struct {
	double real;
	int64_t integer, count;
	bool is_real;
} Value;

typedef struct {
	GArray *values;
	double percent, total;
} Percentile;

static bool is_number(sqlite3_value *value)
{
	int type = sqlite3_value_numeric_type(value);

	return type == SQLITE_INTEGER || type == SQLITE_FLOAT;
}

static void step(sqlite3_context *context, int n_arguments, sqlite3_value **arguments)
{
	Percentile *state = sqlite3_aggregate_context(context, sizeof(Percentile));
	double percent = sqlite3_value_double(arguments[1]);
	int64_t count = n_arguments > 2 ? sqlite3_value_int64(arguments[2]) : 1;

	if (!state) {
		sqlite3_result_error_nomem(context);
	} else if (!is_number(arguments[1]) || percent < 0 || percent > 100 ||
		   (state->values && percent != state->percent)) {
		sqlite3_result_error(context, "percentile() takes one percentage, from 0 to 100",
				     -1);
	} else if (count < 0 ||
		   (!is_number(arguments[0]) && sqlite3_value_type(arguments[0]) != SQLITE_NULL)) {
		sqlite3_result_error(context,
				     "percentile() takes numbers, and counts that are not negative",
				     -1);
	} else if (count && is_number(arguments[0])) {
		Value value = { sqlite3_value_double(arguments[0]),
				sqlite3_value_int64(arguments[0]), count,
				sqlite3_value_type(arguments[0]) == SQLITE_FLOAT };

		state->values =
			state->values ? state->values : g_array_new(FALSE, FALSE, sizeof(Value));
		g_array_append_val(state->values, value);
		state->percent = percent;
		state->total += (double)count;
	}
}

static int compare_values(const void *a, const void *b)
{
	const Value *first = a, *second = b;

	if (first->real != second->real)
		return first->real < second->real ? -1 : 1;
	return RS_COMPARE(first->integer, second->integer);
}

static void finish(sqlite3_context *context)
{
	const Percentile *state = sqlite3_aggregate_context(context, 0);
	const Value *value;
	unsigned int at = 0;
	double rank;

	if (!state || !state->values)
		return;
	g_array_sort(state->values, compare_values);
	/* 99.9 has no exact form, and must not round up to the next rank. */
	rank = ceil(state->total * state->percent / 100 * (1 - 1e-14));
	do {
		value = &g_array_index(state->values, Value, at++);
		rank -= (double)value->count;
	} while (rank > 0 && at < state->values->len);
	if (value->is_real)
		sqlite3_result_double(context, value->real);
	else
		sqlite3_result_int64(context, value->integer);
	g_array_unref(state->values);
}

void rs_db_add_percentile(RsDatabase *db)
{
	for (int n_arguments = 2; n_arguments <= 3 && !db->error; n_arguments++)
		if (sqlite3_create_function(db->sqlite, "percentile", n_arguments,
					    SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS,
					    NULL, NULL, step, finish))
			rs_db_note_failure(db);
}
