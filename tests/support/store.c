// SPDX-License-Identifier: GPL-2.0-or-later
#include "support/store.h"

#include <fcntl.h>
#include <unistd.h>

#include "import/import.h"
#include "support/suite.h"

const char *store_files(const char *const *paths, const RsSymbolOptions *symbols, const char *times)
{
	const char *path = scratch_write("stored.syscap", "", 0);
	g_auto(GStrv) windows = g_strsplit(times ? times : "", " ", 0);
	g_autoptr(GArray) health = rs_health_new();
	g_autoptr(GError) error = NULL;
	g_autoptr(RsCapture) capture = rs_import(paths, &(RsImportOptions){ 0 }, &error);
	RsRequest request = { .symbols = symbols ? *symbols : (RsSymbolOptions){ 0 } };
	int fd = open(path, O_WRONLY | O_CLOEXEC);

	g_assert_no_error(error);
	for (char **window = windows; *window; window++)
		g_assert_true(rs_filter_add_window(&request.filter, *window, NULL));
	rs_store(capture, &request, fd, path, health, &error);
	g_assert_no_error(error);
	rs_filter_clear(&request.filter);
	close(fd);
	return path;
}

static char *dump_figures(Result *result)
{
	char *dump = result_dump(result), *health = strstr(dump, "health");

	if (health)
		*health = '\0';
	return dump;
}

Result *analyse_and_store(const char *path, const Query *query)
{
	Result *result = analyse_files(PATHS(path), query);
	g_autoptr(Result) stored =
		analyse_files(PATHS(store_files(PATHS(path), NULL, NULL)), query);
	g_autofree char *wanted = dump_figures(result), *got = dump_figures(stored);

	expect(*wanted);
	expect_text(got, wanted);
	expect_text(result_rows(stored, "health", "kind cpu count"),
		    result_rows(result, "health", "kind cpu count"));
	return result;
}
