// SPDX-License-Identifier: GPL-2.0-or-later
#include "support/result.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
	RsTable shape;
	GPtrArray *names; /* of the columns */
	GPtrArray *cells; /* row after row */
	bool is_tree;
} Table;

static Table *last_table(const Result *result)
{
	return result->tables->pdata[result->tables->len - 1];
}

static char *keep(Result *result, char *text)
{
	char *kept = g_string_chunk_insert(result->texts, text);

	g_free(text);
	return kept;
}

static void begin_table(RsSink *sink, const RsTable *shape)
{
	Table *table = g_new(Table, 1);

	*table = (Table){ *shape, g_ptr_array_new(), g_ptr_array_new(),
			  g_str_equal(shape->name, "tree") };
	for (size_t i = 0; i < shape->n_columns; i++)
		if (shape->columns[i].name)
			g_ptr_array_add(table->names, (char *)shape->columns[i].name);
	if (table->is_tree)
		g_ptr_array_add(table->names, "path");
	g_ptr_array_add(((Result *)sink)->tables, table);
}

static char *path_of_node(Result *result, const RsTable *shape, const RsCell *cells)
{
	int depth = (int)cells[rs_table_find_column(shape, "depth")].number;
	const RsCell *task = &cells[rs_table_find_column(shape, "comm")];
	const char *name =
		task->known ? task->text : cells[rs_table_find_column(shape, "function")].text;
	const char *above = depth > 1 ? result->path->pdata[depth - 1] : "";

	g_ptr_array_set_size(result->path, depth + 1);
	result->path->pdata[depth] =
		keep(result, g_strconcat(above, *above ? "/" : "", name, NULL));
	return result->path->pdata[depth];
}

static char *cell_text(Result *result, const RsColumn *column, const RsCell *cell)
{
	char number[24];

	if (!cell->known)
		return "-";
	if (rs_column_is_text(column))
		return g_string_chunk_insert(result->texts, cell->text);
	if (column->type == RS_COLUMN_REAL)
		g_snprintf(number, sizeof(number), "%g", cell->fraction);
	else
		g_snprintf(number, sizeof(number), "%" PRId64, cell->number);
	return g_string_chunk_insert(result->texts, number);
}

static void take_row(RsSink *sink, const RsCell *cells)
{
	Result *result = (Result *)sink;
	Table *table = last_table(result);

	for (size_t i = 0; i < table->shape.n_columns; i++)
		if (table->shape.columns[i].name)
			g_ptr_array_add(table->cells,
					cell_text(result, &table->shape.columns[i], &cells[i]));
	if (table->is_tree)
		g_ptr_array_add(table->cells, path_of_node(result, &table->shape, cells));
	sink->failed |= ++result->rows == result->fail_at_row;
}

static void end_table(G_GNUC_UNUSED RsSink *sink, G_GNUC_UNUSED uint64_t rows_left_out)
{
}

static void free_table(void *data)
{
	Table *table = data;

	g_ptr_array_unref(table->names);
	g_ptr_array_unref(table->cells);
	g_free(table);
}

Result *result_new(void)
{
	Result *result = g_new(Result, 1);

	*result = (Result){ .sink = { begin_table, take_row, end_table, false },
			    .tables = g_ptr_array_new_with_free_func(free_table),
			    .path = g_ptr_array_new(),
			    .texts = g_string_chunk_new(4096) };
	return result;
}

void result_free(Result *result)
{
	g_ptr_array_unref(result->tables);
	g_ptr_array_unref(result->path);
	g_string_chunk_free(result->texts);
	g_clear_error(&result->error);
	g_free(result);
}

/* A missing table fails the test, so that it never passes for an empty one. */
static const Table *find_table(const Result *result, const char *name)
{
	for (unsigned int i = 0; i < result->tables->len; i++) {
		const Table *table = result->tables->pdata[i];

		if (g_str_equal(table->shape.name, name))
			return table;
	}
	expect_text_at(G_STRLOC, "a table", result->error ? result->error->message : NULL, name);
	return NULL;
}

static const char *find_cell(const Table *table, size_t row, const char *column, size_t length)
{
	for (unsigned int i = 0; i < table->names->len; i++) {
		const char *name = table->names->pdata[i];

		if (strncmp(name, column, length) == 0 && !name[length])
			return table->cells->pdata[row * table->names->len + i];
	}
	g_error("the table %s has no column %s", table->shape.name, column);
}

static bool row_meets(const Table *table, size_t row, char *const *conditions)
{
	for (; *conditions; conditions++) {
		size_t length = strcspn(*conditions, "=");

		if (!g_str_equal(find_cell(table, row, *conditions, length),
				 *conditions + length + 1))
			return false;
	}
	return true;
}

/* A text for each row. */
static GPtrArray *select_rows(const Result *result, const char *selector, const char *columns)
{
	g_auto(GStrv) words = g_strsplit(selector, " ", 0);
	g_auto(GStrv) names = g_strsplit(columns, " ", 0);
	const Table *table = find_table(result, words[0]);
	GPtrArray *rows = g_ptr_array_new_with_free_func(g_free);

	for (size_t row = 0; table && row < table->cells->len / table->names->len; row++) {
		GString *text;

		if (!row_meets(table, row, words + 1))
			continue;
		text = g_string_new(NULL);
		for (char **name = names; *name; name++) {
			g_string_append(text, name == names ? "" : " ");
			g_string_append(text, find_cell(table, row, *name, strlen(*name)));
		}
		g_ptr_array_add(rows, g_string_free(text, FALSE));
	}
	return rows;
}

static int compare_rows(const void *a, const void *b)
{
	return strverscmp(*(char *const *)a, *(char *const *)b);
}

static const char *join_sorted(Result *result, char **rows)
{
	qsort(rows, g_strv_length(rows), sizeof(*rows), compare_rows);
	return keep(result, g_strjoinv("; ", rows));
}

const char *result_rows(Result *result, const char *selector, const char *columns)
{
	g_autoptr(GPtrArray) rows = select_rows(result, selector, columns);

	g_ptr_array_add(rows, NULL);
	return join_sorted(result, (char **)rows->pdata);
}

size_t result_count(Result *result, const char *selector)
{
	g_autoptr(GPtrArray) rows = select_rows(result, selector, "");

	return rows->len;
}

GArray *result_numbers(Result *result, const char *selector, const char *column)
{
	g_autoptr(GPtrArray) rows = select_rows(result, selector, column);
	GArray *numbers = g_array_new(FALSE, FALSE, sizeof(int64_t));

	for (unsigned int i = 0; i < rows->len; i++) {
		int64_t number = g_ascii_strtoll(rows->pdata[i], NULL, 10);

		g_array_append_val(numbers, number);
	}
	return numbers;
}

int64_t result_sum(Result *result, const char *selector, const char *column)
{
	g_autoptr(GArray) numbers = result_numbers(result, selector, column);
	int64_t sum = 0;

	for (unsigned int i = 0; i < numbers->len; i++)
		sum += g_array_index(numbers, int64_t, i);
	return sum;
}

char *result_dump(const Result *result)
{
	GString *dump = g_string_new(result->error ? result->error->message : NULL);

	for (unsigned int i = 0; i < result->tables->len; i++) {
		const Table *table = result->tables->pdata[i];

		g_string_append(dump, table->shape.name);
		for (unsigned int cell = 0; cell < table->cells->len; cell++) {
			g_string_append_c(dump, cell % table->names->len ? ' ' : '\n');
			g_string_append(dump, table->cells->pdata[cell]);
		}
		g_string_append_c(dump, '\n');
	}
	return g_string_free(dump, FALSE);
}

void expect_rows_at(const char *where, Result *result, const char *selector, const char *columns,
		    const char *wanted)
{
	g_autofree char *what = g_strdup_printf("%s: %s", selector, columns);
	g_auto(GStrv) rows = g_strsplit(wanted, "; ", 0);

	expect_text_at(where, what, result_rows(result, selector, columns),
		       join_sorted(result, rows));
}
