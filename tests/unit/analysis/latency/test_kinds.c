// SPDX-License-Identifier: GPL-2.0-or-later
/* Each kind of latency, on traces whose cases follow from the definitions. */
#include "support/analyse.h"
#include "support/kernel_events.h"

#define TABLES "latency totals worst"
#define KIND(name, ...) QUERY(TABLES, .request.question = { .latency.kinds = (name), __VA_ARGS__ })
#define PAIR(events, fields) \
	QUERY(TABLES, .request.question = { .latency.pair = (events), .latency.pair_by = (fields) })
#define CASES "key start_ns dur_ns"
#define COUNTS "count excluded unfinished"

static void preemptions_and_sleeps(void)
{
	g_autoptr(Trace) trace = KERNEL_TRACE(.cpus = 1);
	g_autoptr(Result) result = NULL;

	emit_switch(trace, 0, 100, IDLE, RUNNABLE, 1);
	emit_switch(trace, 0, 110, 1, PREEMPTED, 2);
	emit_switch(trace, 0, 140, 2, BLOCKED, 1);
	wake_for(trace, 0, 200, 2, 0);
	emit_switch(trace, 0, 205, 1, ASLEEP, 2);
	emit_tick(trace, 0, 300);
	result = analyse(trace, KIND("preempt,sleep,wakeup"));
	expect_rows(result, "worst", "kind " CASES,
		    "preempt task1:1 110 30; sleep task2:2 140 60; wakeup task2:2 200 5");
	expect_rows(result, "totals kind=sleep", COUNTS, "1 0 1");
}

static Trace *one_timer(uint64_t expires, uint64_t now)
{
	Trace *trace = KERNEL_TRACE(.cpus = 1);

	emit_switch(trace, 0, 100, IDLE, RUNNABLE, 1);
	arm_timer(trace, 0, 200, 0xa0, expires);
	emit_switch(trace, 0, 210, 1, ASLEEP, IDLE);
	enter_timer(trace, 0, 1000, 0xa0, now, "hrtimer_wakeup");
	wake_for(trace, 0, 1010, 1, 0);
	leave_timer(trace, 0, 1020, 0xa0);
	emit_switch(trace, 0, 1050, IDLE, RUNNABLE, 1);
	return trace;
}

static void a_timer_is_late_by_its_own_clock(void)
{
	static const struct {
		const char *about;
		uint64_t expires, now;
		const char *wanted;
	} cases[] = {
		{ "late", 7000000, 7000030, "970 80" },
		{ "early, within its slack", 7000050, 7000030, "1000 50" },
		{ "set for the distant past", 0, 7000030, "200 850" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(Trace) trace = one_timer(cases[i].expires, cases[i].now);
		g_autoptr(Result) result = analyse(trace, KIND("timer"));

		set_case("%s", cases[i].about);
		expect_rows(result, "worst", "start_ns dur_ns", cases[i].wanted);
	}
}

static void a_stamp_from_a_standing_clock_is_put_right(void)
{
	g_autoptr(Trace) trace = KERNEL_TRACE(.cpus = 1, .clock = "global");
	g_autoptr(Result) result = NULL;

	for (uint64_t time = MS; time <= 20 * MS; time += MS) {
		enter_timer(trace, 0, SECONDS + time, 1, time, "tick");
		leave_timer(trace, 0, SECONDS + time, 1);
	}
	emit_switch(trace, 0, SECONDS + 21 * MS, IDLE, RUNNABLE, 1);
	arm_timer(trace, 0, SECONDS + 21 * MS, 2, 28 * MS);
	emit_switch(trace, 0, SECONDS + 21 * MS, 1, ASLEEP, IDLE);
	/* It fires 5 ms late, at 33 ms, but the clock has stood at 29 ms. */
	enter_timer(trace, 0, SECONDS + 29 * MS, 2, 33 * MS, "hrtimer_wakeup");
	wake_for(trace, 0, SECONDS + 29 * MS, 1, 0);
	leave_timer(trace, 0, SECONDS + 34 * MS, 2);
	emit_switch(trace, 0, SECONDS + 34 * MS, IDLE, RUNNABLE, 1);
	result = analyse(trace, KIND("timer"));
	expect_rows(result, "worst", "dur_ns", "6000000");
}

static void starts_that_never_end_crowd_out_no_others(void)
{
	g_autoptr(Trace) trace = TRACE(.cpus = 1);
	g_autoptr(Result) result = NULL;

	trace_define(trace, "bus", "send", "int id", NULL);
	trace_define(trace, "bus", "done", "int id", NULL);
	for (uint64_t id = 1; id <= 270000; id++)
		EMIT(trace, 0, 10 * id, "send", NUMBER("id", id));
	EMIT(trace, 0, 2700007, "done", NUMBER("id", 270000));
	result = analyse(trace, QUERY("totals", .request.question = { .latency.pair = "send,done",
								      .latency.pair_by = "id" }));
	expect_rows(result, "totals", "count max_ns", "1 7");
	expect_int(result_sum(result, "totals", "excluded") +
			   result_sum(result, "totals", "unfinished"),
		   269999);
}

static void an_interrupt_inside_a_timer_is_not_the_timers(void)
{
	g_autoptr(Trace) trace = one_timer(7000000, 7000030);
	g_autoptr(Result) result = NULL;

	arm_timer(trace, 0, 1100, 0xb0, 7001000);
	emit_switch(trace, 0, 1110, 1, ASLEEP, IDLE);
	enter_softirq(trace, 0, 2000, 8);
	EMIT(trace, 0, 2000, "hrtimer_expire_entry", NUMBER("hrtimer", 0xb0),
	     NUMBER("now", 7001000));
	enter_irq(trace, 0, 2010, 5, "eth0");
	wake_for(trace, 0, 2020, 1, 0);
	leave_irq(trace, 0, 2030, 5);
	EMIT(trace, 0, 2040, "hrtimer_expire_exit", NUMBER("hrtimer", 0xb0));
	leave_softirq(trace, 0, 2050, 8);
	emit_switch(trace, 0, 2100, IDLE, RUNNABLE, 1);
	result = analyse(trace, KIND("timer"));
	expect_rows(result, "worst", "start_ns", "970");
}

static void interrupts_by_name_in_either_byte_order(void)
{
	for (int big = 0; big < 2; big++) {
		g_autoptr(Trace) trace = KERNEL_TRACE(.cpus = 2, .layout.big_endian = big);
		g_autoptr(Result) result = NULL;

		leave_irq(trace, 0, 50, 5);
		enter_softirq(trace, 0, 100, NET_RX);
		enter_irq(trace, 0, 110, 5, "eth0");
		enter_irq(trace, 1, 112, 5, "eth0");
		leave_irq(trace, 0, 130, 5);
		leave_irq(trace, 1, 139, 5);
		leave_softirq(trace, 0, 200, NET_RX);
		enter_timer(trace, 1, 300, 1, 0, "tick");
		leave_timer(trace, 1, 304, 1);
		result = analyse(trace, KIND("irq,softirq"));
		expect_rows(result, "worst", "kind cpu tid " CASES,
			    "irq 0 - eth0 110 20; irq 1 - eth0 112 27; irq 1 - local_timer 300 4; "
			    "softirq 0 - NET_RX 100 100");
	}
}

static void loss_excludes_only_what_it_touches(void)
{
	g_autoptr(Trace) trace = KERNEL_TRACE(.cpus = 2);
	g_autoptr(Result) result = NULL;

	enter_softirq(trace, 0, 100, NET_RX);
	enter_softirq(trace, 1, 101, NET_RX);
	emit_request(trace, 0, 102, "issue", "R", 8, 8);
	ring_lose(trace_ring(trace, 1), 7);
	leave_softirq(trace, 1, 150, NET_RX);
	leave_softirq(trace, 0, 160, NET_RX);
	emit_request(trace, 0, 170, "complete", "R", 8, 8);
	result = analyse(trace, KIND("softirq,block"));
	expect_rows(result, "totals", "kind " COUNTS, "softirq 1 1 0; block 0 1 0");
	expect_rows(result, "worst", "cpu dur_ns", "0 60");
}

static void events_in_two_instances_count_once(void)
{
	g_autoptr(Trace) trace = KERNEL_TRACE(.cpus = 1);
	g_autoptr(Result) result = NULL;

	for (uint64_t echo = 0; echo < 2; echo++) {
		if (echo)
			trace_add_instance(trace, "other", "local");
		enter_irq(trace, 0, 100 + echo, 5, "eth0");
		leave_irq(trace, 0, 130 + echo, 5);
		emit_tick(trace, 0, 200);
	}
	result = analyse(trace, KIND("irq"));
	expect_rows(result, "totals", COUNTS " max_ns", "1 0 0 30");
	expect_rows(result, "health", "kind count", "duplicate 2");
}

static void flushes_and_requeues(void)
{
	g_autoptr(Trace) trace = KERNEL_TRACE(.cpus = 1);
	g_autoptr(Result) result = NULL;

	emit_request(trace, 0, 100, "issue", "WS", 0, 8);
	emit_request(trace, 0, 110, "issue", "FF", 0, 0);
	emit_request(trace, 0, 150, "complete", "FF", UINT64_MAX, 0);
	emit_request(trace, 0, 151, "complete", "WS", 0,
		     0); /* the write that asked for the flush */
	emit_request(trace, 0, 170, "complete", "WS", 0, 8);
	emit_request(trace, 0, 200, "issue", "RA", 64, 8);
	emit_request(trace, 0, 210, "requeue", "RA", 64, 8);
	emit_request(trace, 0, 250, "issue", "RA", 64, 8);
	emit_request(trace, 0, 290, "complete", "RA", 64, 8);
	/* Two at once, whose completions cannot be told apart. */
	emit_request(trace, 0, 300, "issue", "R", 64, 8);
	emit_request(trace, 0, 310, "issue", "R", 64, 8);
	emit_request(trace, 0, 320, "complete", "R", 64, 8);
	emit_request(trace, 0, 330, "complete", "R", 64, 8);
	result = analyse(trace, KIND("block"));
	expect_rows(result, "worst", CASES,
		    "254,16 write 100 70; 254,16 flush 110 40; 254,16 read 200 90");
	expect_rows(result, "totals", COUNTS, "3 2 0");
}

static void define_syscalls(Trace *trace)
{
	trace_define(trace, "raw_syscalls", "sys_enter", "long id", NULL);
	trace_define(trace, "raw_syscalls", "sys_exit", "long id;long ret", NULL);
	trace_define(trace, "syscalls", "sys_enter_newfstat", "int __syscall_nr", NULL);
	trace_define(trace, "syscalls", "sys_exit_newfstat", "int __syscall_nr", NULL);
	trace->running[0] = 1;
}

/* The numbers are those of fsync in each architecture's syscall.tbl. */
static void syscalls_are_named_for_the_traced_machine(void)
{
	static const struct {
		const char *machine;
		unsigned int long_size;
		int number;
		const char *wanted;
	} cases[] = {
		{ "x86_64", 8, 74, "fsync" },	   { "i686", 4, 118, "fsync" },
		{ "armv7l", 4, 118, "fsync" },	   { "aarch64", 8, 82, "fsync" },
		{ "s390x", 8, 118, "fsync" },	   { "ppc64le", 8, 118, "fsync" },
		{ "riscv64", 8, 82, "fsync" },	   { "x86_64", 8, 9999, "syscall 9999" },
		{ "x86_64", 8, -1, "syscall -1" }, { "mips", 4, 4118, "syscall 4118" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(Trace) trace = TRACE(.layout.long_size = cases[i].long_size);
		g_autofree char *uname = g_strconcat("Linux host 6.1.0 ", cases[i].machine, NULL);
		g_autoptr(Result) result = NULL;

		set_case("%s", cases[i].machine);
		define_syscalls(trace);
		trace_add_text_option(trace, 5, uname);
		EMIT(trace, 0, 100, "sys_enter", NUMBER("id", cases[i].number));
		EMIT(trace, 0, 130, "sys_exit", NUMBER("id", -1));
		result = analyse(trace, KIND("syscall"));
		expect_rows(result, "latency", "key", cases[i].wanted);
		expect_int(result_count(result, "health kind=unresolved"),
			   g_str_equal(cases[i].machine, "mips"));
	}
}

static void both_families_of_syscall_events_count_once(void)
{
	g_autoptr(Trace) trace = KERNEL_TRACE(.cpus = 1); /* irq_vectors shows that it is x86 */
	g_autoptr(Result) result = NULL;
	g_autoptr(Result) as_arm = NULL;

	define_syscalls(trace);
	EMIT(trace, 0, 100, "sys_enter", NUMBER("id", 5));
	EMIT(trace, 0, 101, "sys_enter_newfstat", NUMBER("__syscall_nr", 5));
	EMIT(trace, 0, 130, "sys_exit", NUMBER("id", 5));
	EMIT(trace, 0, 131, "sys_exit_newfstat", NUMBER("__syscall_nr", 5));
	result = analyse(trace, KIND("syscall"));
	expect_rows(result, "latency", "key tid " COUNTS " max_ns", "fstat 1 1 0 0 30");
	as_arm = analyse(trace, KIND("syscall", .latency.arch = "arm"));
	expect_rows(as_arm, "latency", "key", "open");
}

static void a_mutex_that_spins_and_sleeps_is_one_wait(void)
{
	g_autoptr(Trace) trace = TRACE(.cpus = 1);
	g_autoptr(Result) result = NULL;

	trace_define(trace, "lock", "contention_begin",
		     "unsigned long lock_addr;unsigned int flags", NULL);
	trace_define(trace, "lock", "contention_end", "unsigned long lock_addr;int ret", NULL);
	trace->running[0] = 1;
	EMIT(trace, 0, 100, "contention_begin", NUMBER("lock_addr", 0xa0), NUMBER("flags", 33));
	EMIT(trace, 0, 110, "contention_begin", NUMBER("lock_addr", 0xa8), NUMBER("flags", 1));
	EMIT(trace, 0, 115, "contention_end", NUMBER("lock_addr", 0xa8));
	EMIT(trace, 0, 120, "contention_begin", NUMBER("lock_addr", 0xa0), NUMBER("flags", 32));
	EMIT(trace, 0, 190, "contention_end", NUMBER("lock_addr", 0xa0));
	result = analyse(trace, KIND("lock"));
	expect_rows(result, "worst", CASES, "mutex 0xa0 100 90; spinlock 0xa8 110 5");
	expect_rows(result, "totals", COUNTS, "2 0 0");
}

static void markers_nest_and_cross_threads(void)
{
	g_autoptr(Trace) trace = KERNEL_TRACE(.cpus = 2);
	g_autoptr(Result) result = NULL;

	trace->running[0] = 1;
	trace->running[1] = 2;
	emit_marker(trace, 0, 100, "B|1|frame");
	emit_marker(trace, 1, 105, "B|1|decode");
	emit_marker(trace, 0, 110, "B|1|draw all");
	emit_marker(trace, 0, 112, "S|1|load|7");
	emit_marker(trace, 0, 113, "S|1|load|8");
	emit_marker(trace, 0, 114, "G|1|net|fetch|7");
	emit_marker(trace, 0, 115, "just a note");
	emit_marker(trace, 0, 120, "E|1");
	emit_marker(trace, 1, 130, "F|1|load|8");
	emit_marker(trace, 1, 131, "F|9|load|7"); /* another process's */
	emit_marker(trace, 1, 140, "H|1|net|7");
	emit_marker(trace, 0, 150, "E");
	emit_marker(trace, 1, 160, "F|1|load|7");
	result = analyse(trace, KIND("marker"));
	expect_rows(
		result, "worst", "tid " CASES,
		"1 frame 100 50; 1 draw all 110 10; 1 load 112 48; 1 load 113 17; 1 fetch 114 26");
	expect_rows(result, "latency key=decode", COUNTS, "0 0 1");
}

static void functions_pair_across_recursion(void)
{
	g_autoptr(Trace) trace = TRACE(.cpus = 1);
	g_autoptr(Result) result = NULL;

	trace->running[0] = 1;
	emit_entry(trace, 0, 100, "walk", 0);
	emit_call(trace, 0, 110, 130, "walk", 1);
	emit_call(trace, 0, 140, 145, "visit", 1);
	emit_return(trace, 0, 200, "walk", 0);
	result = analyse(trace, KIND("function", .latency.keys = PATHS("w*")));
	expect_rows(result, "worst", CASES, "walk 100 100; walk 110 20");
}

static Trace *transfers(void)
{
	Trace *trace = TRACE(.cpus = 2);

	trace_define(trace, "bus", "send", "int port;char label[8]", NULL);
	trace_define(trace, "bus", "done", "long channel;__data_loc char[] label", NULL);
	trace->running[0] = 1;
	trace->running[1] = 2;
	EMIT(trace, 0, 100, "send", NUMBER("port", -3), TEXT("label", "x"));
	EMIT(trace, 1, 110, "send", NUMBER("port", 4), TEXT("label", "y"));
	EMIT(trace, 1, 130, "done", NUMBER("channel", -3), TEXT("label", "y"));
	EMIT(trace, 0, 170, "done", NUMBER("channel", 4), TEXT("label", "x"));
	return trace;
}

static void custom_pairs(void)
{
	static const char *const cases[][3] = {
		{ "send,done", NULL, "send 100 70; send 110 20" },
		{ "bus:send,bus:done", "cpu", "send 100 70; send 110 20" },
		{ "send,done", "port=channel", "-3 100 30; 4 110 60" },
		{ "send,done", "label", "x 100 70; y 110 20" },
		{ "send,done", "port=channel,task", "" },
		{ "done,done", "common_type", NULL },
	};
	g_autoptr(Trace) trace = transfers();

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(Result) result = analyse(trace, PAIR(cases[i][0], cases[i][1]));

		set_case("%s by %s", cases[i][0], cases[i][1]);
		expect_rows(result, "worst", cases[i][2] ? CASES : "start_ns dur_ns",
			    cases[i][2] ?: "130 40");
	}
}

static void what_cannot_be_answered_is_refused(void)
{
	g_autoptr(Trace) trace = transfers();
	g_autoptr(Result) no_field = analyse(trace, PAIR("send,done", "port"));
	g_autoptr(Result) no_event = analyse(trace, PAIR("send,lost", NULL));
	g_autoptr(Result) no_kind = analyse(trace, KIND("block"));
	g_autoptr(Result) nothing = analyse(trace, KIND("all"));
	g_autoptr(Result) nonsense = analyse(trace, KIND("wakeup,,"));

	expect_error(no_field, RS_ERROR_MISSING, "done has no field port, only: common_type");
	expect_error(no_event, RS_ERROR_MISSING, "send and lost");
	expect_error(no_kind, RS_ERROR_MISSING, "trace-cmd record -e block");
	expect_error(nothing, RS_ERROR_MISSING, "sched_switch");
	expect_error(nonsense, RS_ERROR_USAGE, "--kind cannot be ''");
}

static Trace *growing_interrupts(void)
{
	Trace *trace = KERNEL_TRACE(.cpus = 1);

	for (uint64_t i = 0; i < 100; i++) {
		enter_irq(trace, 0, SECONDS + i * MS, 5, "eth0");
		leave_irq(trace, 0, SECONDS + i * MS + 1 + i, 5);
	}
	return trace;
}

static void all_shows_what_the_trace_has(void)
{
	g_autoptr(Trace) trace = growing_interrupts();
	g_autoptr(Result) result =
		analyse(trace, KIND("all", .latency.has_over = true, .latency.over = 97));

	expect_rows(result, "totals", "kind count min_ns sum_ns", "irq 3 98 297");
}

static void over_time_has_every_case_in_its_period(void)
{
	g_autoptr(Trace) trace = growing_interrupts();
	g_autoptr(Result) result =
		analyse(trace, QUERY("over_time", .request.question.latency.kinds = "irq"));

	expect_int(result_count(result, "over_time"), 20);
	expect_int(result_count(result, "over_time count=5"), 20);
	expect_rows(result, "over_time from_ns=1095000000", "to_ns min_ns max_ns sum_ns",
		    "1100000000 96 100 490");
}

static void a_key_is_a_tasks_last_name(void)
{
	g_autoptr(Trace) trace = one_timer(0, 0);
	g_autoptr(Result) result = NULL;
	g_autoptr(Result) none = NULL;

	emit_rename(trace, 0, 2000, "a:b");
	result = analyse(trace, KIND("wakeup", .latency.keys = PATHS("a:b")));
	expect_rows(result, "latency", "key count", "a:b:1 1");
	none = analyse(trace, KIND("wakeup", .latency.keys = PATHS("task1")));
	expect_rows(none, "health", "kind", "filter");
}

/* As x86 records them without frame pointers, where no record has a parent. */
static void sections_are_named_by_offsets_from_stext(void)
{
	for (int is_big = 0; is_big < 2; is_big++) {
		g_autoptr(Trace) trace = KERNEL_TRACE(.cpus = 1, .layout.big_endian = is_big);
		g_autoptr(Result) result = NULL;
		uint64_t early = trace_address(trace, "early"),
			 text = trace_address(trace, "_stext");
		uint64_t lock = trace_address(trace, "_raw_spin_lock_irqsave");
		uint64_t flush = trace_address(trace, "flush");
		const uint64_t calls[][2] = {
			{ flush + 8, 0 }, { lock + 8, flush + 8 }, { lock + 8, 0 }, { early + 8, 0 }
		};

		for (size_t i = 0; i < 2; i++)
			trace_define(trace, "preemptirq", i ? "irq_enable" : "irq_disable",
				     "s32 caller_offs; s32 parent_offs",
				     "\"caller=%d\", REC->caller_offs");
		emit_switch(trace, 0, 50, IDLE, RUNNABLE, 1);
		for (size_t i = 0; i < 2 * G_N_ELEMENTS(calls); i++)
			EMIT(trace, 0, 100 + 10 * i, i % 2 ? "irq_enable" : "irq_disable",
			     NUMBER("caller_offs", calls[i / 2][0] - text),
			     NUMBER("parent_offs", calls[i / 2][1] - text));
		result = analyse(trace, KIND("irqsoff"));
		expect_rows(
			result, "worst", CASES,
			"flush 100 10; flush 120 10; _raw_spin_lock_irqsave 140 10; early 160 10");
	}
}

int main(int argc, char **argv)
{
	static const Test tests[] = {
		TEST(preemptions_and_sleeps),
		TEST(a_timer_is_late_by_its_own_clock),
		TEST(a_stamp_from_a_standing_clock_is_put_right),
		TEST(starts_that_never_end_crowd_out_no_others),
		TEST(an_interrupt_inside_a_timer_is_not_the_timers),
		TEST(interrupts_by_name_in_either_byte_order),
		TEST(loss_excludes_only_what_it_touches),
		TEST(events_in_two_instances_count_once),
		TEST(flushes_and_requeues),
		TEST(syscalls_are_named_for_the_traced_machine),
		TEST(both_families_of_syscall_events_count_once),
		TEST(a_mutex_that_spins_and_sleeps_is_one_wait),
		TEST(markers_nest_and_cross_threads),
		TEST(functions_pair_across_recursion),
		TEST(custom_pairs),
		TEST(what_cannot_be_answered_is_refused),
		TEST(all_shows_what_the_trace_has),
		TEST(over_time_has_every_case_in_its_period),
		TEST(a_key_is_a_tasks_last_name),
		TEST(sections_are_named_by_offsets_from_stext),
	};

	return RUN_TESTS(argc, argv, "kinds", tests);
}
