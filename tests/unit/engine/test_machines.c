// SPDX-License-Identifier: GPL-2.0-or-later
/* Inputs that say which boot or machine they come from. */
#include "support/store.h"

#define OPTION_TRACEID 11
#define OPTION_GUEST 13
#define OPTION_LAST_BOOT 24

#define LAST_TEXT UINT64_C(0xffffffff81200000)

/* The last boot's kernel lay 2 MiB higher, so its `culprit` was where `bystander` is now. */
static Trace *trace_of_last_boot(Container container)
{
	Trace *trace = TRACE(.container = container);

	trace_add_instance(trace, "boot_map", "local");
	emit_function(trace, 0, 100, LAST_TEXT + 0x1004, 0);
	trace->running[0] = 700;
	emit_function(trace, 0, 200, LAST_TEXT + 0x1004, 0);
	g_string_assign(trace->kallsyms, "ffffffff81000000 T _text\n"
					 "ffffffff81000000 T _stext\n"
					 "ffffffff81001000 T culprit\n"
					 "ffffffff81002000 T neighbour\n"
					 "ffffffff81201000 T bystander\n"
					 "ffffffff81400000 T _etext\n");
	g_string_assign(trace->cmdlines, "700 cron\n");
	return trace;
}

static const char *save_with_info(Trace *trace, const char *info, const char *name)
{
	g_autofree char *option = g_strconcat("boot_map:", info, NULL);
	g_autofree char *file = g_strconcat(name, "/instances/boot_map/last_boot_info", NULL);
	const char *path;

	scratch_remove(name);
	trace_add_text_option(trace, OPTION_LAST_BOOT, option);
	path = trace_save(trace, name);
	if (trace->config.container == AS_DIRECTORY)
		scratch_write(file, info, strlen(info));
	return path;
}

static void last_boot_has_right_names_or_none(void)
{
	static const struct {
		const char *info, *function;
	} cases[] = {
		{ "ffffffff81200000\t[kernel]\nffffffffc0000000\text4\n", "culprit" },
		{ "text delta:\t-2097152\ndata delta:\t-2097152\n", "culprit" },
		{ "something new\n", "0xffffffff81201004" },
		/* Another build, in which the traced function starts in the middle of one. */
		{ "ffffffff811ff800\t[kernel]\n", "0xffffffff81201004" },
		{ "# Current\n", "bystander" },
		{ "text delta:\t0\ndata delta:\t0\n", "bystander" },
	};

	for (Container container = AS_DAT_V6; container <= AS_DIRECTORY; container++) {
		for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
			g_autoptr(Trace) trace = trace_of_last_boot(container);
			g_autofree char *row =
				g_strconcat("functions function=", cases[i].function, NULL);
			g_autoptr(Result) result = NULL;

			set_case("container %d, case %zu", container, i);
			result = analyse_and_store(save_with_info(trace, cases[i].info, "input"),
						   QUERY("functions tree"));
			expect_rows(result, row, "calls", "2");
			expect_int(result_count(result, "tree comm=cron") > 0,
				   g_str_equal(cases[i].function, "bystander"));
		}
	}
}

static void two_boots_never_share_a_timeline(void)
{
	g_autoptr(Trace) trace = trace_of_last_boot(AS_DAT_V7);
	g_autoptr(Trace) alone = trace_of_last_boot(AS_DAT_V7);
	g_autoptr(Result) top = NULL, old = NULL, both = NULL;
	const char *path, *info = "ffffffff81200000\t[kernel]\n";

	trace->instance = trace->instances->pdata[0];
	emit_function(trace, 0, 150, LAST_TEXT + 0x1004, 0);
	path = save_with_info(trace, info, "input");
	top = analyse_and_store(path, QUERY("functions"));
	expect_rows(top, "functions calls=1", "function", "bystander");
	expect_contains(result_rows(top, "health kind=clock", "detail"), "--instance boot_map");
	old = analyse_and_store(path, QUERY("functions", .instance = "boot_map"));
	expect_rows(old, "functions calls=2", "function", "culprit");
	both = analyse_files(PATHS(path, save_with_info(alone, info, "alone")), QUERY("functions"));
	expect_error(both, RS_ERROR_INPUT, "two boots");
}

/* Each has a CPU of its own, so that no switches contradict each other. */
static const char *save_machine(const char *name, uint64_t id, uint64_t host, uint64_t guest)
{
	g_autoptr(Trace) trace = TRACE(.cpus = 4);
	g_auto(Bytes) own = bytes_new(false), peer = bytes_new(false);

	emit_switch(trace, (unsigned int)id, 100, IDLE, RUNNABLE, 500);
	put_number(&own, 8, id);
	trace_add_option(trace, OPTION_TRACEID, own.array->data, own.array->len);
	if (guest)
		put_string(&peer, "vm");
	put_number(&peer, 8, guest ? guest : host);
	put_fill(&peer, 0, 8);
	if (guest || host)
		trace_add_option(trace, guest ? OPTION_GUEST : OPTION_TIME_SHIFT, peer.array->data,
				 peer.array->len);
	return trace_save(trace, name);
}

static void expect_refusal(const char *one, const char *other, const char *what)
{
	g_autoptr(Result) result = analyse_files(PATHS(one, other), QUERY("cpus"));

	expect_error(result, RS_ERROR_INPUT, what);
	expect_error(result, RS_ERROR_INPUT, "Read each alone");
}

static void host_and_guests_are_not_one_capture(void)
{
	const char *host = save_machine("host.dat", 1, 0, 2);
	const char *guest = save_machine("guest.dat", 2, 1, 0);
	g_autoptr(Result) alone = analyse_files(PATHS(guest), QUERY("cpus"));
	g_autoptr(Result) plain =
		analyse_files(PATHS(host, save_machine("plain.dat", 0, 0, 0)), QUERY("cpus"));

	expect_refusal(host, guest, "a host and its guest");
	expect_refusal(guest, host, "a guest and its host");
	expect_refusal(guest, save_machine("sibling.dat", 3, 1, 0), "two guests");
	expect_refusal(store_files(PATHS(host), NULL, NULL), guest, "a host and its guest");
	expect_int(result_sum(alone, "cpus", "switches"), 1);
	expect_int(result_sum(plain, "cpus", "switches"), 2);
}

int main(int argc, char **argv)
{
	static const Test tests[] = {
		TEST(last_boot_has_right_names_or_none),
		TEST(two_boots_never_share_a_timeline),
		TEST(host_and_guests_are_not_one_capture),
	};

	return RUN_TESTS(argc, argv, "machines", tests);
}
