// SPDX-License-Identifier: GPL-2.0-or-later
/* Stored captures: their names, their cuts, and one written here from the description. */
#include <fcntl.h>
#include <unistd.h>
#include <zstd.h>

#include "support/perf_machine.h"
#include "support/store.h"
#include "support/syscap.h"

#define STACK_POINTER UINT64_C(0x7ffc0000)
#define JIT_CODE UINT64_C(0x40000000)

static const char *store_on_machine(const char *path, const char *times)
{
	g_autoptr(RsFile) kallsyms = rs_file_open(scratch_path("kallsyms"), NULL);

	return store_files(
		PATHS(path),
		&(RsSymbolOptions){ .kallsyms = kallsyms, .paths.symfs = scratch_path("root") },
		times);
}

static void names_and_unwinding_need_no_files(void)
{
	g_autoptr(Recording) perf = RECORDING(0);
	g_autoptr(Image) app = machine_image("main f g", &app_id);
	g_autoptr(Result) result = NULL;
	const char *stored;

	machine_install();
	/* Only this table says that f's return address is at the top of the stack. */
	image_frame(app, ".eh_frame", IMAGE_TEXT + 0x100, 0x100, false, "", 0);
	image_write(app, "root" APP_PATH);
	scratch_write("perf-10.map", LITERAL("40000000 100 a b%c\n"));
	perf_add_event(perf, (SampledEvent){ "cpu-clock", PERF_TYPE_SOFTWARE, 0, 0,
					     PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER });
	start_process(perf, 10, "app");
	perf_sample(perf, AT(100, 10), 1,
		    KERNEL(MODULE_HOOK, KERNEL_ENTRY, PERF_CONTEXT_USER, JIT_CODE, LIB_CRC));
	perf_sample_with(perf, AT(200, 10),
			 &(SampleContent){ .period = 2,
					   .chain = USER(APP_F),
					   .sp = STACK_POINTER,
					   .ip = APP_F,
					   .stack = CHAIN(APP_MAIN),
					   .stack_words = 1 });
	stored = store_on_machine(perf_save(perf, "perf.data"), NULL);
	scratch_remove("root");
	scratch_remove("perf-10.map");
	scratch_remove("perf.data");

	result = analyse_files(PATHS(stored), QUERY("functions missing_binaries"));
	expect_rows(result, "functions", "function module self total",
		    "hook nf_log 1 1; entry [kernel] 0 1; a b%c [jit] 0 1; crc libz.so 0 1; "
		    "f app 2 2; main app 0 2");
	expect_rows(result, "missing_binaries", "path", "");
	expect_healthy(result);
}

static void binaries_can_be_given_later(void)
{
	g_autoptr(Recording) perf = RECORDING(0);
	g_autoptr(Result) result = NULL;

	machine_install();
	start_process(perf, 10, "app");
	perf_sample(perf, AT(100, 10), 1, USER(APP_G));
	result = analyse_on_machine(
		PATHS(store_files(PATHS(perf_save(perf, "perf.data")), NULL, NULL)),
		QUERY("functions"));
	expect_rows(result, "functions", "function", "g");
}

static int64_t size_of(const char *path)
{
	struct stat status;

	g_assert_cmpint(stat(path, &status), ==, 0);
	return status.st_size;
}

static void perf_is_cut_in_every_form(void)
{
	static const PerfConfig configs[] = {
		{ .form = PERF_AS_FILE },
		{ .big_endian = true },
		{ .form = PERF_AS_PIPE },
		{ .form = PERF_AS_DIRECTORY },
		{ .compression = RECORD_COMPRESSED },
		{ .form = PERF_AS_PIPE, .compression = RECORD_COMPRESSED2 },
	};

	machine_install();
	for (size_t i = 0; i < G_N_ELEMENTS(configs); i++) {
		g_autoptr(Recording) perf = recording_new(&configs[i]);
		g_autofree char *name = g_strdup_printf("perf-%zu", i);
		g_autoptr(Result) result = NULL;
		const char *path, *cut;
		int64_t whole_size;

		set_case("form %zu", i);
		start_process(perf, 10, "app");
		for (uint64_t time = 1; time <= 1000; time++)
			perf_sample(perf, AT(time, 10, time % 2), time, USER(APP_G));
		path = perf_save(perf, name);
		whole_size = size_of(store_on_machine(path, NULL));
		cut = store_on_machine(path, "10ns,12ns 500ns,501ns");
		expect(size_of(cut) < whole_size / 10);
		result = analyse_files(PATHS(cut), QUERY("tree sources"));
		expect_rows(result, "tree path=app/g", "total", "521");
		expect_rows(result, "sources", "samples", "3");
		expect_rows(result, "health", "kind count", "not_recorded 2");
	}
}

static void write_marker(Trace *trace, uint64_t time, int tid, const char *text)
{
	trace_record(trace, 0, time, tid, "print", VALUES(TEXT("buf", text)));
}

static void markers_nest_and_never_cross_a_cut(void)
{
	g_autoptr(Trace) trace = TRACE(.container = AS_DAT_V7, .compression = "zstd");
	g_autoptr(Result) marks = NULL, counters = NULL, cut = NULL;

	trace_define(trace, "ftrace", "print", "unsigned long ip; char buf[32]",
		     "\"%s\", REC->buf");
	trace_define(trace, "power", "cpu_frequency", "unsigned int state; unsigned int cpu_id",
		     "\"\"");
	write_marker(trace, 100, 10, "E|10\n");
	write_marker(trace, 200, 10, "B|10|outer\n");
	write_marker(trace, 250, 11, "B|10|endless\n");
	write_marker(trace, 300, 10, "B|10|inner|most\n");
	write_marker(trace, 400, 10, "E\n");
	write_marker(trace, 450, 10, "C|10|load|0.25\n");
	write_marker(trace, 460, 10, "C|10|load|high\n");
	trace_record(trace, 0, 470, 10, "cpu_frequency",
		     VALUES(NUMBER("state", 800000), NUMBER("cpu_id", 3)));
	write_marker(trace, 900, 10, "E|10\n");
	marks = analyse(trace, QUERY("marks"));
	counters = analyse(trace, QUERY("counters"));
	cut = analyse_files(
		PATHS(store_files(PATHS(trace_save(trace, "t.dat")), NULL, "0,420ns 800ns,")),
		QUERY("marks"));

	expect_rows(marks, "marks", "start_ns dur_ns tid name message",
		    "200 700 10 outer ; 250 - 11 endless ; 300 100 10 inner|most ; "
		    "460 0 10 print C|10|load|high");
	expect_rows(counters, "counters", "time_ns group name value",
		    "450 Markers load 0.25; 470 Frequency CPU 3 800000");
	expect_rows(cut, "marks", "name dur_ns", "outer -; endless -; inner|most 100");
}

static void put_packed(Bytes *file, const char *path, const void *data, size_t size)
{
	uint8_t packed[16384];
	size_t packed_size = ZSTD_compress(packed, sizeof(packed), data, size, 1);

	g_assert_false(ZSTD_isError(packed_size));
	frame_chunk(file, path, packed, packed_size, true);
}

/* The manifest's last line, for the file, is added. */
static Result *analyse_stored(const char *manifest, const Bytes *source, const char *findings)
{
	g_autofree char *whole =
		g_strdup_printf("%sfile %u in%%20put\n", manifest, source->array->len);
	g_auto(Bytes) file = syscap_new(true);

	frame_metadata(&file, "ringside.format", "1");
	put_packed(&file, "/ringside/manifest.zst", whole, strlen(whole));
	put_packed(&file, "/ringside/sources.zst", source->array->data, source->array->len);
	frame_sample(&file, ON(0, 10, 5), 10, STACK(0x1234));
	put_packed(&file, "/ringside/findings.zst", findings, strlen(findings));
	return analyse_bytes(file.array->data, file.array->len, QUERY("sources functions"));
}

static Bytes plain_source(void)
{
	Bytes file = syscap_new(false);

	frame_map(&file, ON(-1, 10, 1), 0x5000, 0x1000, "/no/app", "ab");
	frame_sample(&file, ON(0, 10, 100), 10,
		     STACK(IN_KERNEL, KERNEL_READ, IN_USER, 0x5010, 0x9001));
	frame_sample(&file, ON(0, 10, 200), 10, STACK(0x5020));
	return file;
}

static void version_1_is_as_described(void)
{
	g_auto(Bytes) source = plain_source();
	g_autoptr(Result) result =
		analyse_stored("source\ninput in%20put\noffset 7\nwindow 0 100 150\n", &source,
			       "K 1 0 ffffffff81000210  read ext4\nB 0 0 0 ab:/no/app  \n"
			       "F 0 0 10 ab:/no/app operator%20new \nJ 1 10 9000  script \n");

	expect_rows(result, "sources", "path start_ns samples", "in put 107 1");
	expect_rows(result, "functions", "function module",
		    "read ext4; operator new app; script [jit]");
}

static void manifests_never_reach_the_disk(void)
{
	g_auto(Bytes) source = plain_source();
	g_autofree char *manifest = g_strdup_printf(
		"source\ninput %s\n", scratch_write("real", source.array->data, source.array->len));
	g_autoptr(Result) named = analyse_stored(manifest, &source, "");
	g_autoptr(Result) piped = analyse_stored("source\ninput -\n", &source, "");
	g_autoptr(Result) nested = NULL;

	frame_metadata(&source, "ringside.format", "1");
	nested = analyse_stored("source\ninput in%20put\n", &source, "");
	expect_error(named, RS_ERROR_INPUT, "not among the stored files");
	expect_error(piped, RS_ERROR_INPUT, "not among the stored files");
	expect_error(nested, RS_ERROR_INPUT, "within another");
}

static void mutated_texts_are_survived(void)
{
	for (unsigned int seed = 0; seed < 300; seed++) {
		char manifest[] =
			"source\ninput in%20put\noffset 7\nwindow 0 100 150\nwindow 0 180 210\n";
		char findings[] = "K 1 0 ffffffff81000210  read ext4\nS 10 20\nU 1f 1\n";
		g_autoptr(GRand) random = g_rand_new_with_seed(seed);
		g_auto(Bytes) source = plain_source();
		char *text = seed % 2 ? manifest : findings;
		g_autoptr(Result) result = NULL;

		set_case("seed %u", seed);
		for (int i = 0; i < 2; i++)
			text[g_rand_int_range(random, 0, (int)strlen(text))] =
				" \n%-09S/"[g_rand_int_range(random, 0, 8)];
		result = analyse_stored(manifest, &source, findings);
		expect(!result->error || text == manifest);
	}
}

static void cancelling_stops_it(void)
{
	g_auto(Bytes) source = plain_source();
	g_autoptr(RsCapture) capture =
		import_file(scratch_write("c", source.array->data, source.array->len));
	g_autoptr(GArray) health = rs_health_new();
	g_autoptr(GError) error = NULL;
	int fd = open(scratch_write("out", "", 0), O_WRONLY | O_CLOEXEC);
	RsCancel cancel = { 0 };

	rs_cancel_trigger(&cancel);
	expect(!rs_store(capture, &(RsRequest){ .cancel = &cancel }, fd, "out", health, &error));
	expect(g_error_matches(error, RS_ERROR, RS_ERROR_CANCELLED));
	close(fd);
}

int main(int argc, char **argv)
{
	static const Test tests[] = {
		TEST(names_and_unwinding_need_no_files), TEST(binaries_can_be_given_later),
		TEST(perf_is_cut_in_every_form),	 TEST(markers_nest_and_never_cross_a_cut),
		TEST(version_1_is_as_described),	 TEST(manifests_never_reach_the_disk),
		TEST(mutated_texts_are_survived),	 TEST(cancelling_stops_it),
	};

	return RUN_TESTS(argc, argv, "store", tests);
}
