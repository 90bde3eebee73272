// SPDX-License-Identifier: GPL-2.0-or-later
/* Two runs that write to one store. */
#include <glib/gstdio.h>

#include "fleet/sql/store.h"
#include "fleet/sql/table_sink.h"
#include "support/suite.h"

static const RsColumn columns[] = { { "a", RS_COLUMN_COUNT, "A", RS_KEEP },
				    { "b", RS_COLUMN_COUNT, "B", RS_KEEP } };

static void provide(RsDatabase *store, size_t n_columns)
{
	RsTable table = { .name = "extra", .columns = columns, .n_columns = n_columns };

	rs_db_run(store, "BEGIN IMMEDIATE");
	rs_db_provide_table(store, &table, true);
	rs_db_run(store, "COMMIT");
	g_assert_no_error(store->error);
}

static void each_sees_what_the_other_added(void)
{
	g_autofree char *directory = g_dir_make_tmp(NULL, NULL);
	g_autofree char *path = g_build_filename(directory, "store.sqlite", NULL);
	g_autoptr(RsDatabase) first = rs_results_open(path, true, NULL);
	g_autoptr(RsDatabase) second = rs_results_open(path, true, NULL);

	provide(first, 1);
	provide(second, 2);
	provide(first, 2);
	g_assert_cmpint(rs_db_number(first, "SELECT count(*) FROM pragma_table_info('extra')"), ==,
			3);
	g_assert_cmpint(g_unlink(path), ==, 0);
	g_assert_cmpint(g_rmdir(directory), ==, 0);
}

int main(int argc, char **argv)
{
	static const Test tests[] = {
		TEST(each_sees_what_the_other_added),
	};

	return RUN_TESTS(argc, argv, "shared_store", tests);
}
