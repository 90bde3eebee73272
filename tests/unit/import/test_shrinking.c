// SPDX-License-Identifier: GPL-2.0-or-later
/* An input that shrinks after it was opened gives what is left of it, and says so. */
#include <unistd.h>

#include "import/text/text.h"
#include "support/analyse.h"
#include "support/perf_data.h"
#include "support/suite.h"
#include "support/syscap.h"

#define EVENTS 20000

static void halve(const char *path)
{
	g_autoptr(RsFile) file = rs_file_open(path, NULL);

	g_assert_cmpint(truncate(path, (off_t)file->size / 2), ==, 0);
}

static void expect_part(const RsCapture *capture)
{
	g_autoptr(Result) result = analyse_capture(capture, QUERY("event_counts"));
	int64_t events = result_sum(result, "event_counts", "count");

	expect(events > EVENTS * 0.45 && events < EVENTS * 0.55);
	expect(result_count(result, "health kind=truncated"));
}

static void expect_part_after_halving(const char *path)
{
	g_autoptr(RsCapture) capture = import_file(path);

	halve(path);
	expect_part(capture);
}

static void trace_dat(void)
{
	g_autoptr(Trace) trace = TRACE(.cpus = 1);

	for (uint64_t i = 0; i < EVENTS; i++)
		emit_tick(trace, 0, 1000 + i);
	expect_part_after_halving(trace_save(trace, "input"));
}

static void perf_data(void)
{
	g_autoptr(Recording) perf = RECORDING(.form = PERF_AS_FILE);

	perf_add_event(perf, (SampledEvent){ .name = "cycles" });
	for (uint64_t i = 0; i < EVENTS; i++)
		perf_sample(perf, AT(1000 + i, .pid = 1), 1, USER(0x1000));
	expect_part_after_halving(perf_save(perf, "input"));
}

static void sysprof_capture(void)
{
	g_auto(Bytes) file = syscap_new(false);

	for (int64_t i = 0; i < EVENTS; i++)
		frame_sample(&file, ON(0, 1, 1000 + i), 1, STACK(0x1000));
	expect_part_after_halving(scratch_write("input", file.array->data, file.array->len));
}

/* Text is read at import, so it must shrink before that. */
static void text(void)
{
	g_autoptr(GString) lines = g_string_new(NULL);
	g_autoptr(RsCapture) capture = rs_capture_new();
	const RsFile *file;

	for (int i = 0; i < EVENTS; i++)
		g_string_append_printf(lines, "sh-1 [000] 1.%06d: tick: n=1\n", i);
	file = rs_capture_keep_file(
		capture, rs_file_open(scratch_write("input", lines->str, lines->len), NULL));
	halve(file->path);
	expect(rs_text_importer.open_file(&(RsImport){ capture, &(RsImportOptions){ 0 }, NULL },
					  file, NULL));
	expect_part(capture);
}

int main(int argc, char **argv)
{
	static const Test tests[] = { TEST(trace_dat), TEST(perf_data), TEST(sysprof_capture),
				      TEST(text) };

	return RUN_TESTS(argc, argv, "shrinking", tests);
}
