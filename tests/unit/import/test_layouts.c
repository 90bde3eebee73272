// SPDX-License-Identifier: GPL-2.0-or-later
/* One recording gives the same tables however it is stored. */
#include "support/scenario.h"

static void check_scenario(const TraceConfig *config)
{
	g_autoptr(Trace) trace = trace_new(config);
	g_autoptr(RsCapture) capture = NULL;

	emit_scenario(trace);
	capture = import_file(trace_save(trace, "input"));
	for (RsDecoder decoder = RS_DECODER_AUTO; decoder <= RS_DECODER_KBUFFER; decoder++) {
		g_autoptr(Result) result = analyse_capture(
			capture, QUERY(SCENARIO_TABLES, .request.decoder = decoder));

		expect_scenario(result);
	}
}

static void check_every_layout(Container container, const char *compression)
{
	static const unsigned int page_sizes[] = { 128, 4096, 65536 };
	/* Only a trace.dat can describe old pages, which have no header_page. */
	unsigned int variants = container == AS_DIRECTORY ? 4 : 8;

	for (size_t i = 0; i < G_N_ELEMENTS(page_sizes); i++) {
		for (unsigned int bits = 0; bits < variants; bits++) {
			Layout layout = { page_sizes[i], bits & 1 ? 4 : 8, bits & 2, bits & 4 };

			set_case("page %u, long %u, big-endian %d, old %d", layout.page_size,
				 layout.long_size, layout.big_endian, layout.old_format);
			check_scenario(&(TraceConfig){ .container = container,
						       .compression = compression,
						       .layout = layout,
						       .cpus = 2 });
		}
	}
}

static void version_6(void)
{
	check_every_layout(AS_DAT_V6, NULL);
}

static void version_7_plain(void)
{
	check_every_layout(AS_DAT_V7, "none");
}

static void version_7_zlib(void)
{
	check_every_layout(AS_DAT_V7, "zlib");
}

static void version_7_zstd(void)
{
	check_every_layout(AS_DAT_V7, "zstd");
}

static void raw_directory(void)
{
	check_every_layout(AS_DIRECTORY, NULL);
}

static void user_space_has_shorter_longs_than_the_kernel(void)
{
	check_scenario(&(TraceConfig){ .cpus = 2, .user_long_size = 4 });
}

static void compressed_size_is_four_too_small(void)
{
	check_scenario(&(TraceConfig){ .container = AS_DAT_V7,
				       .compression = "zstd",
				       .cpus = 2,
				       .omits_chunk_count_from_size = true });
}

static const char *save_pages(const Trace *trace, unsigned int cpu, const char *name)
{
	const GByteArray *pages = trace_ring(trace, cpu)->pages.array;

	return scratch_write(name, pages->data, pages->len);
}

static void loose_page_files(void)
{
	for (int big = 0; big < 2; big++) {
		g_autoptr(Trace) trace =
			TRACE(.container = AS_DIRECTORY, .cpus = 2, .layout.big_endian = big);
		g_autoptr(Result) result = NULL;
		g_autoptr(Result) unexplained = NULL;
		const char *paths[3] = { NULL }, *formats;

		set_case("big-endian %d", big);
		emit_scenario(trace);
		formats = trace_save(trace, "formats");
		scratch_remove("formats/per_cpu");
		/* Out of order, since the names give the CPUs. */
		paths[0] = save_pages(trace, 1, "cpu1.raw");
		paths[1] = save_pages(trace, 0, "cpu0.raw");
		result = analyse_files(paths, QUERY(SCENARIO_TABLES, .formats = formats));
		expect_scenario(result);
		unexplained = analyse_files(paths, QUERY("sources"));
		expect_error(unexplained, RS_ERROR_INPUT, "--formats");
	}
}

static void empty_cpus_keep_the_others_ids(void)
{
	for (Container container = AS_DAT_V6; container <= AS_DIRECTORY; container++) {
		g_autoptr(Trace) trace = TRACE(.container = container, .cpus = 5);
		g_autoptr(Result) result = NULL;

		set_case("container %d", container);
		emit_switch(trace, 1, 100, IDLE, RUNNABLE, 10);
		emit_switch(trace, 3, 300, 20, ASLEEP, IDLE);
		emit_tick(trace, 3, 400);
		result = analyse(trace, QUERY("cpus"));
		expect_rows(result, "cpus", "cpu switches busy_ns idle_ns unknown_ns",
			    "0 0 0 0 300; 1 1 300 0 0; 2 0 0 0 300; 3 1 200 100 0; 4 0 0 0 300");
	}
}

static void no_events_at_all(void)
{
	for (Container container = AS_DAT_V6; container <= AS_DIRECTORY; container++) {
		g_autoptr(Trace) trace = TRACE(.container = container, .cpus = 2);
		g_autoptr(Result) info = analyse(trace, QUERY(INFO_TABLES));
		g_autoptr(Result) sched = analyse(trace, QUERY("cpus"));

		set_case("container %d", container);
		expect_rows(info, "sources", "events start_ns end_ns", "0 - -");
		expect_error(sched, RS_ERROR_MISSING, "sched_switch");
		expect_error(sched, RS_ERROR_MISSING, "trace-cmd record");
	}
}

int main(int argc, char **argv)
{
	static const Test tests[] = {
		TEST(version_6),
		TEST(version_7_plain),
		TEST(version_7_zlib),
		TEST(version_7_zstd),
		TEST(raw_directory),
		TEST(user_space_has_shorter_longs_than_the_kernel),
		TEST(compressed_size_is_four_too_small),
		TEST(loose_page_files),
		TEST(empty_cpus_keep_the_others_ids),
		TEST(no_events_at_all),
	};

	return RUN_TESTS(argc, argv, "layouts", tests);
}
