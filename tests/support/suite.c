// SPDX-License-Identifier: GPL-2.0-or-later
#include "support/suite.h"

#include <ftw.h>
#include <stdio.h>
#include <string.h>

#define MOST_REPORTS 10 /* for one test: a loop can fail thousands of times */

static char current_case[200];
static unsigned int reports;
static char *scratch_directory;

static void run_one(const void *test)
{
	*current_case = '\0';
	reports = 0;
	scratch_directory = g_dir_make_tmp("ringside-test-XXXXXX", NULL);
	g_assert_nonnull(scratch_directory);
	((const Test *)test)->run();
	scratch_remove("");
	g_free(scratch_directory);
}

int run_tests(int argc, char **argv, const char *suite, const Test *tests, size_t count)
{
	g_test_init(&argc, &argv, NULL);
	for (size_t i = 0; i < count; i++) {
		g_autofree char *path = g_strdup_printf("/%s/%s", suite, tests[i].name);

		g_test_add_data_func(path, &tests[i], run_one);
	}
	return g_test_run();
}

void set_case(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_vsnprintf(current_case, sizeof(current_case), format, arguments);
	va_end(arguments);
}

static void report(const char *where, const char *what, const char *got, const char *wanted)
{
	g_test_fail();
	if (reports++ < MOST_REPORTS)
		g_test_message("%s [%s] %s\n  expected: %s\n  got:      %s", where, current_case,
			       what, wanted ?: "NULL", got ?: "NULL");
}

void expect_at(const char *where, const char *what, gint64 got, gint64 wanted)
{
	if (got != wanted) {
		g_autofree char *got_text = g_strdup_printf("%" G_GINT64_FORMAT, got);
		g_autofree char *wanted_text = g_strdup_printf("%" G_GINT64_FORMAT, wanted);

		report(where, what, got_text, wanted_text);
	}
}

void expect_text_at(const char *where, const char *what, const char *got, const char *wanted)
{
	if (g_strcmp0(got, wanted) != 0)
		report(where, what, got, wanted);
}

void expect_contains_at(const char *where, const char *text, const char *part)
{
	if (!text || !strstr(text, part))
		report(where, "a part of the text", text, part);
}

const char *scratch_path(const char *name)
{
	g_autofree char *path = g_build_filename(scratch_directory, name, NULL);

	return g_intern_string(path);
}

const char *scratch_write(const char *name, const void *data, size_t size)
{
	const char *path = scratch_path(name);
	g_autofree char *directory = g_path_get_dirname(path);
	FILE *file;

	g_assert_no_errno(g_mkdir_with_parents(directory, 0700));
	/* Truncating a file makes some file systems flush it, which is slow. */
	scratch_remove(name);
	file = fopen(path, "wb");
	g_assert_nonnull(file);
	g_assert_cmpuint(fwrite(data, 1, size, file), ==, size);
	g_assert_no_errno(fclose(file));
	return path;
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
			G_GNUC_UNUSED int type, G_GNUC_UNUSED struct FTW *place)
{
	return remove(path);
}

void scratch_remove(const char *name)
{
	nftw(scratch_path(name), remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}
