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
