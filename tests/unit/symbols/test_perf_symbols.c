// SPDX-License-Identifier: GPL-2.0-or-later
/* From a sample's addresses to names: maps over time, binaries, the kernel, and unwinding. */
#include <sys/inotify.h>
#include <unistd.h>

#include "support/perf_machine.h"

#define SLIDE UINT64_C(0x1e00000)
#define SELF "function module self"

static void existing_processes_keep_their_own_maps(void)
{
	g_autoptr(Recording) perf = RECORDING();
	g_autoptr(Result) result = NULL;

	machine_install();
	start_process(perf, 1, "init");
	perf_fork(perf, AT(0, 1), 20, 20);
	perf_comm(perf, AT(0, 20), "daemon", false);
	map_code(perf, AT(0, 20), APP_START, LIB_PATH, NULL);
	perf_comm(perf, AT(0, 30), "early", false);
	map_code(perf, AT(0, 30), APP_START, LIB_PATH, NULL);
	perf_fork(perf, AT(0, 1), 30, 30);
	perf_sample(perf, AT(1000, 1), 1, USER(APP_MAIN));
	perf_sample(perf, AT(1100, 20), 2, USER(APP_MAIN));
	perf_sample(perf, AT(1200, 20), 4, USER(LIB_CRC));
	perf_sample(perf, AT(1300, 30), 8, USER(APP_MAIN));
	perf_fork(perf, AT(1400, 1), 40, 40);
	perf_sample(perf, AT(1500, 40), 16, USER(LIB_CRC));
	result = analyse_perf(perf, QUERY("tree"));
	expect_rows(result, "tree depth=2", "path total",
		    "init/main 1; daemon/pack 2; daemon/0x7f0000000110 4; early/pack 8; "
		    "init/crc 16");
}

static void maps_follow_time_fork_and_exec(void)
{
	g_autoptr(Recording) perf = RECORDING();
	g_autoptr(Result) result = NULL;

	machine_install();
	start_process(perf, 10, "parent");
	perf_fork(perf, AT(1000, 10), 11, 11);
	perf_comm(perf, AT(1001, 11), "child", false);
	perf_fork(perf, AT(1002, 10), 10, 12);
	perf_comm(perf, AT(1003, 10, .tid = 12), "thread", false);
	perf_fork(perf, AT(1004, 10), 13, 13);
	perf_comm(perf, AT(1005, 13), "other", true);
	map_code(perf, AT(1006, 13), LIB_START, APP_PATH, NULL);
	/* It covers `f` and no more. In the file, it comes before the samples that precede it. */
	perf_map(perf, AT(2000, 10, 1), APP_START + 0x100, 0x100, 0x1000, LIB_PATH, NULL);
	perf_sample(perf, AT(1999, 10), 1, USER(APP_F));
	perf_sample(perf, AT(2001, 10), 2, USER(APP_F));
	perf_sample(perf, AT(2002, 10), 4, USER(APP_G));
	perf_sample(perf, AT(2003, 11), 8, USER(APP_F));
	perf_sample(perf, AT(2004, 10, .tid = 12), 16, USER(APP_F));
	perf_sample(perf, AT(2005, 13), 32, USER(APP_F));
	perf_sample(perf, AT(2006, 13), 64, USER(LIB_PACK));
	result = analyse_perf(perf, QUERY("tree"));
	expect_rows(result, "tree depth=2", "path total",
		    "parent/f 1; parent/pack 2; parent/g 4; child/f 8; thread/pack 16; "
		    "other/0x55550110 32; other/main 64");
}

static void build_id_decides_which_file_is_used(void)
{
	static const struct {
		bool on_host; /* under the very path that was traced, with no --symfs */
		const RsBuildId *in_header, *in_map;
		const char *problem;
	} cases[] = {
		{ false, &app_id, NULL, "" },	     { false, &lib_id, NULL, "another build" },
		{ false, NULL, &app_id, "" },	     { false, NULL, &lib_id, "another build" },
		{ false, &lib_id, &app_id, "" },     { true, &app_id, NULL, "" },
		{ true, NULL, &app_id, "" },	     { true, NULL, &lib_id, "another build" },
		{ true, NULL, NULL, "no build id" },
	};

	machine_install();
	for (size_t i = 0; i < 2 * G_N_ELEMENTS(cases); i++) {
		const char *path = cases[i / 2].on_host ? scratch_path("root" APP_PATH) : APP_PATH;
		g_autoptr(Recording) perf = RECORDING(.big_endian = i % 2);
		g_autoptr(Result) result = NULL;

		set_case("case %zu, big-endian %zu", i / 2, i % 2);
		if (cases[i / 2].in_header)
			perf_list_build_id(perf, path, cases[i / 2].in_header);
		map_code(perf, AT(0, 10), APP_START, path, cases[i / 2].in_map);
		perf_sample(perf, AT(1000, 10), 1, USER(APP_F));
		result = (cases[i / 2].on_host ? analyse_files : analyse_on_machine)(
			PATHS(perf_save(perf, "perf.data")), QUERY("functions missing_binaries"));
		expect_rows(result, "missing_binaries", "problem", cases[i / 2].problem);
		expect_rows(result, "functions", SELF,
			    *cases[i / 2].problem ? "0x1110 app 1" : "f app 1");
	}
}

static void path_maps(void)
{
	g_autofree char *rule = g_strconcat("/build=", scratch_path("root/traced/bin"), NULL);
	g_autoptr(Recording) perf = RECORDING();
	g_autoptr(Result) result = NULL;

	machine_install();
	map_code(perf, AT(0, 10), APP_START, "/build/app", NULL);
	map_code(perf, AT(0, 10), LIB_START, LIB_PATH, NULL);
	perf_sample(perf, AT(1000, 10), 1, USER(APP_F));
	perf_sample(perf, AT(1001, 10), 2, USER(LIB_CRC));
	result = analyse_files(PATHS(perf_save(perf, "perf.data")),
			       QUERY("functions", .request.symbols.paths.path_maps = PATHS(rule)));
	expect_rows(result, "functions", SELF, "f app 1; 0x1110 libz.so 2");
}

static void jit_map_belongs_to_one_process(void)
{
	g_autoptr(Recording) perf = RECORDING();
	g_autoptr(Result) result = NULL;

	machine_install();
	scratch_write("root/tmp/perf-10.map", LITERAL("9000 20 compiled\n9020 20 next\n"));
	for (int pid = 10; pid <= 11; pid++) {
		perf_map(perf, AT(0, pid), 0x9000, 0x1000, 0x9000, "//anon", NULL);
		perf_sample(perf, AT(1000, pid, .tid = pid + 100), pid, USER(0x9020, 0x9020));
	}
	result = analyse_perf(perf, QUERY("functions"));
	expect_rows(result, "functions", SELF, "next [jit] 10; compiled [jit] 0; 0x9020 - 11");
}

/* Returns how often the file was opened. Closes keep inotify from merging the opens. */
static size_t analyse_processes(int count, const char *watched, Result **result)
{
	g_autoptr(Recording) perf = RECORDING();
	int watch = inotify_init1(IN_NONBLOCK);
	struct inotify_event event;
	size_t opens = 0;

	for (int pid = 1; pid <= count; pid++) {
		uint64_t shift = pid * UINT64_C(0x10000);

		map_code(perf, AT(pid, pid), APP_START + shift, APP_PATH, NULL);
		map_code(perf, AT(pid, pid), LIB_START + shift, LIB_PATH, NULL);
		perf_sample(perf, AT(pid, pid), 1, USER(LIB_PACK + shift, APP_MAIN + shift));
		perf_sample(perf, AT(pid, pid), 1, USER(LIB_CRC + shift, APP_MAIN + shift));
		perf_sample(perf, AT(pid, pid), 1, USER(APP_F + shift));
		perf_exit(perf, AT(pid, pid));
	}
	g_assert_no_errno(inotify_add_watch(watch, watched, IN_OPEN | IN_CLOSE | IN_ACCESS));
	*result = analyse_perf(perf, QUERY("functions missing_binaries"));
	while (read(watch, &event, sizeof(event)) > 0)
		opens += (event.mask & IN_OPEN) != 0;
	close(watch);
	return opens;
}

static void binaries_are_tried_once_for_all_processes(void)
{
	static const char *const files[] = { "root" APP_PATH, "root" LIB_PATH };

	machine_install();
	scratch_write("root" LIB_PATH, LITERAL("not an ELF file"));
	for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
		g_autoptr(Result) one = NULL, many = NULL;
		size_t opens = analyse_processes(1, scratch_path(files[i]), &one);

		set_case("%s", files[i]);
		expect(opens > 0);
		expect_int(analyse_processes(300, scratch_path(files[i]), &many), opens);
		expect_rows(many, "functions module=app", "function total", "main 600; f 300");
		expect_rows(many, "missing_binaries", "path problem samples all_samples",
			    LIB_PATH " unreadable 600 900");
		expect_rows(many, "health", "kind count", "unresolved 2");
	}
}

static Recording *record_kernel(uint64_t slide, const RsBuildId *id)
{
	Recording *perf = RECORDING();

	if (id)
		perf_list_build_id(perf, "[kernel.kallsyms]", id);
	perf_map(perf, AT(0, -1), KERNEL_START + slide, 0x400, KERNEL_START + slide,
		 "[kernel.kallsyms]_text", NULL);
	perf_map(perf, AT(0, -1), MODULE_START, 0x1000, 0, "/lib/modules/6.1.0/nf-log.ko", NULL);
	perf_sample(perf, AT(1000, 10), 1, KERNEL(KERNEL_NET_RX + slide, KERNEL_ENTRY + slide));
	perf_sample(perf, AT(1001, 10), 2, KERNEL(MODULE_HOOK));
	return perf;
}

static void kallsyms_with_and_without_a_slide(void)
{
	g_autoptr(Recording) same_boot = record_kernel(0, NULL);
	g_autoptr(Recording) other_boot = record_kernel(SLIDE, NULL);
	g_autoptr(Result) same = NULL, other = NULL, none = NULL;

	machine_install();
	same = analyse_perf(same_boot, QUERY("functions"));
	expect_rows(same, "functions", SELF, "net_rx [kernel] 1; entry [kernel] 0; hook nf_log 2");
	expect_healthy(same);

	/* Modules move on their own, so another boot's list cannot name them. */
	other = analyse_perf(other_boot, QUERY("functions"));
	expect_rows(other, "functions", SELF,
		    "net_rx [kernel] 1; entry [kernel] 0; 0xffffffffc0000010 nf_log 2");

	none = analyse_files(PATHS(perf_save(same_boot, "perf.data")), QUERY("functions"));
	expect_rows(none, "functions self=1", "function", "0xffffffff81000310");
	expect_contains(result_rows(none, "health kind=unresolved", "detail"), "--kallsyms");
}

static void vmlinux_with_a_slide(void)
{
	g_autoptr(Image) image = machine_image("_text enter sys_read receive", &app_id);
	g_autoptr(RsBinary) vmlinux = image_load(image, "vmlinux");

	isolate_caches();
	for (int wrong = 0; wrong <= 1; wrong++) {
		g_autoptr(Recording) perf = record_kernel(SLIDE, wrong ? &lib_id : &app_id);
		g_autoptr(Result) result =
			analyse_files(PATHS(perf_save(perf, "perf.data")),
				      QUERY("functions", .request.symbols.vmlinux = vmlinux));

		set_case("wrong build id %d", wrong);
		expect_rows(result, "functions total=1", "function self",
			    wrong ? "0xffffffff82e00310 1; 0xffffffff82e00110 0" :
				    "receive 1; enter 0");
	}
}

static void kernel_symbols_made_at_run_time(void)
{
	const uint64_t code = MODULE_START + 0x100000;
	g_autoptr(Recording) perf = RECORDING(.big_endian = true);
	g_autoptr(Result) result = NULL;

	machine_install();
	perf_ksymbol(perf, AT(0, 0), code, 0x40, "bpf_prog_old");
	perf_ksymbol(perf, AT(2000, 10), code, 0x20, "bpf_prog_new");
	perf_sample(perf, AT(1000, 10), 1, KERNEL(code + 8));
	perf_sample(perf, AT(3000, 10), 2, KERNEL(code + 8));
	perf_sample(perf, AT(3001, 10), 4, KERNEL(code + 0x40));
	result = analyse_perf(perf, QUERY("functions"));
	expect_rows(result, "functions", "function self",
		    "bpf_prog_old 1; bpf_prog_new 2; 0xffffffffc0100040 4");
}

static void stack_copy_is_unwound(void)
{
	/* `crc` keeps three words above the stack pointer, which are lures, and `f` keeps one. */
	const uint64_t stack[] = { APP_G, APP_G, APP_G, APP_F, APP_G, APP_MAIN, APP_G };
	g_autoptr(Image) app = machine_image("main f g", &app_id);
	g_autoptr(Image) lib = machine_image("pack crc", &lib_id);
	g_autoptr(Recording) perf =
		RECORDING(.more_fields = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
	g_autoptr(Result) result = NULL;
	SampleContent content = { .period = 1,
				  .sp = 0x7ffc0000,
				  .ip = LIB_CRC,
				  .stack = stack,
				  .stack_words = G_N_ELEMENTS(stack) };

	machine_install();
	image_frame(lib, ".eh_frame", IMAGE_TEXT + 0x100, 0x100, false, LITERAL("\x0e\x20"));
	image_frame(app, ".eh_frame", IMAGE_TEXT, 0x100, false, LITERAL("\x07\x10")); /* no rip */
	image_frame(app, ".eh_frame", IMAGE_TEXT + 0x100, 0x100, false, LITERAL("\x0e\x10"));
	image_write(app, "root" APP_PATH);
	image_write(lib, "root" LIB_PATH);
	start_process(perf, 10, "app");
	perf_sample_with(perf, AT(1000, 10), &content);
	content.period = 2;
	content.chain = KERNEL(KERNEL_READ);
	perf_sample_with(perf, AT(1001, 10), &content);
	result = analyse_perf(perf, QUERY("tree"));
	expect_rows(result, "tree self=1", "path total", "app/main/f/crc 3");
	expect_rows(result, "tree self=2", "path", "app/main/f/crc/[kernel]/read");
	expect_healthy(result);
}

int main(int argc, char **argv)
{
	static const Test tests[] = {
		TEST(existing_processes_keep_their_own_maps),
		TEST(maps_follow_time_fork_and_exec),
		TEST(build_id_decides_which_file_is_used),
		TEST(path_maps),
		TEST(jit_map_belongs_to_one_process),
		TEST(binaries_are_tried_once_for_all_processes),
		TEST(kallsyms_with_and_without_a_slide),
		TEST(vmlinux_with_a_slide),
		TEST(kernel_symbols_made_at_run_time),
		TEST(stack_copy_is_unwound),
	};

	return RUN_TESTS(argc, argv, "perf_symbols", tests);
}
