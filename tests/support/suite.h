// SPDX-License-Identifier: GPL-2.0-or-later
/* What every test program shares: its main loop, the case at hand, and scratch files. */
#pragma once

#include <glib.h>

typedef struct {
	const char *name;
	GTestFunc run;
} Test;

#define TEST(function) \
	{ \
#function, function \
	}
#define RUN_TESTS(argc, argv, suite, tests) run_tests(argc, argv, suite, tests, G_N_ELEMENTS(tests))
int run_tests(int argc, char **argv, const char *suite, const Test *tests, size_t count);

/* Names the row of a table, or the seed, in the failures that follow. */
void set_case(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Unlike GLib's assertions, these name the case, and let the other tests run. */
#define expect(condition) expect_at(G_STRLOC, #condition, !!(condition), 1)
#define expect_int(got, wanted) expect_at(G_STRLOC, #got, (gint64)(got), (gint64)(wanted))
#define expect_text(got, wanted) expect_text_at(G_STRLOC, #got, got, wanted)
#define expect_contains(text, part) expect_contains_at(G_STRLOC, text, part)
void expect_at(const char *where, const char *what, gint64 got, gint64 wanted);
void expect_text_at(const char *where, const char *what, const char *got, const char *wanted);
void expect_contains_at(const char *where, const char *text, const char *part);

/* Names are relative to a directory that is removed after each test. Paths need no freeing. */
const char *scratch_path(const char *name);
const char *scratch_write(const char *name, const void *data, size_t size);
void scratch_remove(const char *name);
