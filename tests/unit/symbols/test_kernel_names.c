// SPDX-License-Identifier: GPL-2.0-or-later
/* The kernel's names are right or absent: other boots and builds, and the tracer's own frames. */
#include "support/perf_machine.h"

#define SLIDE UINT64_C(0x200000)
#define OWN_LIST \
	"ffffffff81000000 T _text\nffffffff81000100 T entry\nffffffff81000200 t read\n" \
	"ffffffff81000300 T net_rx\nffffffff81000400 T _etext\n"
/* The same kernel, loaded 0x100 lower. */
#define OTHER_BOOT \
	"ffffffff80ffff00 T _text\nffffffff81000000 T entry\nffffffff81000100 t read\n" \
	"ffffffff81000200 T net_rx\nffffffff81000300 T _etext\n"
#define OTHER_BUILD \
	"ffffffff81000000 T _text\nffffffff81000100 T grown\nffffffff81000180 T entry\n" \
	"ffffffff81000280 t read\nffffffff81000380 T net_rx\nffffffff81000480 T _etext\n"
#define WITH_MODULE OWN_LIST "ffffffffc0000000 t hook\t[nf_log]\n"
#define ADDRESSES "0xffffffff81000100; 0xffffffff81000200; 0xffffffffc0000000"

static RsFile *open_list(const char *text)
{
	return rs_file_open(scratch_write("given", text, strlen(text)), NULL);
}

static Trace *trace_with_list(const char *list)
{
	Trace *trace = TRACE();

	g_string_assign(trace->kallsyms, list);
	emit_function(trace, 0, 1000, KERNEL_START + 0x100, 0);
	emit_function(trace, 0, 1001, KERNEL_START + 0x200, 0);
	emit_function(trace, 0, 1002, MODULE_START, 0);
	return trace;
}

static void a_list_is_held_against_the_trace(void)
{
	static const struct {
		const char *own, *given, *wanted;
	} cases[] = {
		{ OWN_LIST, OTHER_BOOT, "entry; read; 0xffffffffc0000000" },
		{ OWN_LIST, OTHER_BUILD, "entry; read; 0xffffffffc0000000" },
		{ OWN_LIST, "ffffffff81000100 T stranger\n", "entry; read; 0xffffffffc0000000" },
		{ WITH_MODULE,
		  OWN_LIST "ffffffffc0000000 t a\t[b]\nffffffffc0000100 t hook\t[nf_log]\n",
		  "entry; read; hook" },
		{ OWN_LIST, WITH_MODULE, "entry; read; hook" },
		{ WITH_MODULE, OWN_LIST, "entry; read; hook" },
		{ "0000000000000000 T entry\n", WITH_MODULE, "entry; read; hook" },
		/* The first address fits by chance, and the second shows it. */
		{ "", OTHER_BUILD, ADDRESSES },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(Trace) trace = trace_with_list(cases[i].own);
		g_autoptr(RsFile) list = open_list(cases[i].given);
		g_autoptr(Result) result =
			analyse(trace, QUERY("functions", .request.symbols.kallsyms = list));

		set_case("case %zu", i);
		expect_rows(result, "functions", "function", cases[i].wanted);
	}
}

static void a_vmlinux_is_held_against_the_list(void)
{
	g_autoptr(Image) image = machine_image("_text grown entry read", &app_id);
	g_autoptr(RsBinary) vmlinux = image_load(image, "vmlinux");
	g_autoptr(Trace) trace = trace_with_list(WITH_MODULE);
	g_autoptr(Result) result =
		analyse(trace, QUERY("functions", .request.symbols.vmlinux = vmlinux));

	expect_rows(result, "functions", "function", "entry; read; hook");
}

static Recording *record_kernel(uint64_t slide)
{
	Recording *perf = RECORDING();

	perf_map(perf, AT(0, -1), KERNEL_START + slide, 0x400, KERNEL_START + slide,
		 "[kernel.kallsyms]_text", NULL);
	perf_sample(perf, AT(1000, 10), 1, KERNEL(KERNEL_NET_RX + slide));
	return perf;
}

static void a_list_is_held_against_perfs_map(void)
{
	static const struct {
		const char *given;
		uint64_t slide;
		const char *wanted;
	} cases[] = {
		{ OTHER_BOOT, 0, "net_rx" },
		{ OTHER_BUILD, 0, "0xffffffff81000310" },
		{ OTHER_BUILD, SLIDE, "0xffffffff81200310" },
		/* Later releases of perf end the map at _edata. */
		{ "ffffffff81000000 T _text\nffffffff81000300 T net_rx\nffffffff81000380 T _etext\n"
		  "ffffffff81000400 D _edata\n",
		  0, "net_rx" },
		{ "ffffffff80ffff00 T _stext\nffffffff81000300 T stranger\n", 0,
		  "0xffffffff81000310" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(Recording) perf = record_kernel(cases[i].slide);
		g_autoptr(RsFile) list = open_list(cases[i].given);
		g_autoptr(Result) result =
			analyse_files(PATHS(perf_save(perf, "perf.data")),
				      QUERY("functions", .request.symbols.kallsyms = list));

		set_case("case %zu", i);
		expect_rows(result, "functions", "function", cases[i].wanted);
	}
}

static void a_vmlinux_is_held_against_perfs_map(void)
{
	for (int grown = 0; grown <= 1; grown++) {
		g_autoptr(Image) image = machine_image(
			grown ? "_text a b c net_rx _etext" : "_text a b net_rx _etext", &app_id);
		g_autoptr(RsBinary) vmlinux = image_load(image, "vmlinux");
		g_autoptr(Recording) perf = record_kernel(SLIDE);
		g_autoptr(Result) result =
			analyse_files(PATHS(perf_save(perf, "perf.data")),
				      QUERY("functions", .request.symbols.vmlinux = vmlinux));

		expect_rows(result, "functions", "function",
			    grown ? "0xffffffff81200310" : "net_rx");
	}
}

static void the_tracers_frames_are_left_out(void)
{
	static const struct {
		const char *stack, *wanted;
	} cases[] = {
		{ " => 0x7fffffff\n => read\n => entry\n", "read" },
		{ " => [FTRACE TRAMPOLINE]\n => read\n => entry\n", "read" },
		{ " => ftrace_trampoline\n => read\n => entry\n", "read" },
		{ " => function_stack_trace_call\n => 0xffffffffc0000083\n => ftrace_call\n => "
		  "read\n",
		  "read" },
		{ " => trace_event_raw_event_sched_switch\n => __traceiter_sched_switch\n"
		  " => __schedule\n",
		  "__schedule" },
		{ " => tick\n => asm_sysvec_apic_timer_interrupt\n => ftrace_trampoline\n => "
		  "read\n",
		  "tick" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *text =
			g_strconcat("# tracer: nop\ncat-10 [000] ..... 1.000000: <stack trace>\n",
				    cases[i].stack, NULL);
		g_autoptr(Result) result = analyse_bytes(text, strlen(text), QUERY("functions"));

		set_case("case %zu", i);
		expect_rows(result, "functions self=1", "function", cases[i].wanted);
	}
}

int main(int argc, char **argv)
{
	static const Test tests[] = {
		TEST(a_list_is_held_against_the_trace), TEST(a_vmlinux_is_held_against_the_list),
		TEST(a_list_is_held_against_perfs_map), TEST(a_vmlinux_is_held_against_perfs_map),
		TEST(the_tracers_frames_are_left_out),
	};

	return RUN_TESTS(argc, argv, "kernel_names", tests);
}
