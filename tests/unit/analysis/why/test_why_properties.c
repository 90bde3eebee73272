// SPDX-License-Identifier: GPL-2.0-or-later
/* `why` on generated schedules, held against the definition of a cause, tick by tick. */
#include "support/analyse.h"
#include "support/machine.h"

#define SEEDS 24
#define STEPS 900
#define RANDOM_TASKS 7
#define LIMITED_TASKS 3
#define PLANTED_TICKS 3000
#define EVERY_DELAY \
	QUERY("delays causes summary_totals", \
	      .request.question = { .latency.kinds = "wakeup,preempt,sleep", \
				    .why.delays = RS_ALL_ROWS, \
				    .latency.has_over = true })

typedef struct {
	GArray *tids, *starts, *lengths;
} Delays;

static Delays delays_of(Result *result)
{
	return (Delays){ result_numbers(result, "delays", "tid"),
			 result_numbers(result, "delays", "start_ns"),
			 result_numbers(result, "delays", "dur_ns") };
}

static void delays_clear(Delays *delays)
{
	g_array_unref(delays->tids);
	g_array_unref(delays->starts);
	g_array_unref(delays->lengths);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Delays, delays_clear)

static void add_time(GHashTable *sums, const char *cause, int64_t length)
{
	int64_t sum = GPOINTER_TO_INT(g_hash_table_lookup(sums, cause)) + length;

	g_hash_table_insert(sums, g_strdup(cause), GINT_TO_POINTER((int)sum));
}

/* By "delay cause tid", what the machine says. */
static GHashTable *true_causes(const Machine *machine, const Delays *delays)
{
	GHashTable *sums = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (unsigned int i = 0; i < delays->tids->len; i++) {
		int64_t start = g_array_index(delays->starts, int64_t, i);
		char cause[64];
		int used = g_snprintf(cause, sizeof(cause), "%u ", i + 1);

		for (int64_t at = 0; at < g_array_index(delays->lengths, int64_t, i);
		     at += TICK_NS) {
			machine_blame(machine, (int)g_array_index(delays->tids, int64_t, i),
				      start + at, cause + used, sizeof(cause) - used);
			add_time(sums, cause, TICK_NS);
		}
	}
	return sums;
}

/* Takes a row's time from what is true. Where the start of reclaim is lost, it passes for work. */
static void use_up(GHashTable *left, const char *cause, int64_t length, bool loses_events)
{
	int64_t excess = length - GPOINTER_TO_INT(g_hash_table_lookup(left, cause));
	g_autoptr(GString) other = g_string_new(cause);

	add_time(left, cause, -length + MAX(excess, 0));
	if (excess > 0 && loses_events &&
	    (g_string_replace(other, "running", "memory", 1) ||
	     g_string_replace(other, "timer", "memory", 1)))
		use_up(left, other->str, excess, false);
	else
		expect(excess <= 0);
}

/* With loss, any of the time may be unknown, but none may be given to a wrong cause. */
static void check_causes(const Machine *machine, unsigned int seed, bool loses_events)
{
	g_autoptr(Result) result = NULL;
	g_autoptr(GHashTable) left = NULL;
	g_auto(Delays) delays = { 0 };
	g_auto(GStrv) rows = NULL;

	set_case("seed %u", seed);
	result = analyse(machine->trace, EVERY_DELAY);
	delays = delays_of(result);
	left = true_causes(machine, &delays);
	rows = g_strsplit(result_rows(result, "causes", "delay cause tid dur_ns"), "; ", 0);
	expect(delays.tids->len > 20);
	for (char **row = rows; *row; row++) {
		char *space = strrchr(*row, ' ');

		*space = '\0';
		if (loses_events && strstr(*row, "unknown"))
			continue;
		set_case("seed %u, cause %s", seed, *row);
		use_up(left, *row, g_ascii_strtoll(space + 1, NULL, 10), loses_events);
	}
	for (unsigned int i = 0; i < delays.tids->len; i++) {
		char selector[32];

		g_snprintf(selector, sizeof(selector), "causes delay=%u", i + 1);
		expect_int(result_sum(result, selector, "dur_ns"),
			   g_array_index(delays.lengths, int64_t, i));
	}
	expect_int(result_sum(result, "summary_totals", "dur_ns"),
		   result_sum(result, "delays", "dur_ns"));
	for (const char *const *cause =
		     (const char *const[]){ "task", "throttled", "memory", NULL };
	     *cause; cause++) {
		g_autofree char *summed = g_strconcat("summary_totals cause=", *cause, NULL);
		g_autofree char *listed = g_strconcat("causes cause=", *cause, NULL);

		expect_int(result_sum(result, summed, "dur_ns"),
			   result_sum(result, listed, "dur_ns"));
	}
	if (machine->lacks_memory && !loses_events)
		expect(result_sum(result, "causes cause=memory", "dur_ns") > 0 &&
		       result_sum(result, "causes cause=throttled", "dur_ns") > 0);
}

static void check_random_schedule(unsigned int seed, bool loses_events)
{
	g_autoptr(Machine) machine = machine_new(1 + seed % MACHINE_CPUS, seed);

	machine_play(machine, STEPS, RANDOM_TASKS, loses_events);
	check_causes(machine, seed, loses_events);
}

static void check_limited_schedule(unsigned int seed, bool loses_events)
{
	static const struct {
		int prio;
		const char *timer;
	} limits[] = { { 120, "sched_cfs_period_timer" },
		       { 50, "sched_rt_period_timer" },
		       { -1, "dl_task_timer" } };
	g_autoptr(Machine) machine = machine_new(1 + seed % MACHINE_CPUS, seed);
	size_t limit = seed / MACHINE_CPUS % G_N_ELEMENTS(limits);

	machine->lacks_memory = true;
	for (int tid = 1; tid <= LIMITED_TASKS; tid++)
		trace_set_prio(machine->trace, tid, limits[limit].prio);
	for (unsigned int period = 0; period < 2; period++)
		machine_play_throttled(machine, STEPS / 2, RANDOM_TASKS, loses_events,
				       LIMITED_TASKS, limits[limit].timer);
	check_causes(machine, seed, loses_events);
}

static void every_tick_has_its_true_cause(void)
{
	for (unsigned int seed = 0; seed < SEEDS; seed++)
		check_random_schedule(seed, false);
}

static void throttling_and_reclaim_are_exact(void)
{
	for (unsigned int seed = 0; seed < SEEDS; seed++)
		check_limited_schedule(seed, false);
}

typedef enum {
	HOG,
	INVERSION,
	STORM,
	SLOW_WAKER,
	SLOW_DISK,
	PLANTS
} Plant;

enum {
	VICTIM = RANDOM_TASKS + 1,
	CULPRIT = MACHINE_TASKS
};

static void run(Machine *machine, int tid, unsigned int cpu)
{
	machine_enter(machine, cpu, IN_TIMER);
	machine_wake(machine, cpu, tid, cpu);
	machine_leave(machine, cpu);
	machine_switch(machine, cpu, PREEMPTED, tid);
}

/* The last of the chain is running, and is kept from waking the one before it. */
static void obstruct(Machine *machine, Plant plant, int last, unsigned int cpu)
{
	if (plant == HOG || plant == INVERSION)
		run(machine, CULPRIT, cpu);
	else if (plant == STORM)
		machine_enter(machine, cpu, IN_NET_RX);
	else if (plant == SLOW_DISK)
		machine_switch(machine, cpu, BLOCKED, IDLE);
	machine_pass(machine, PLANTED_TICKS);
	if (plant == SLOW_DISK) {
		machine_enter(machine, cpu, IN_DEVICE);
		machine_wake(machine, cpu, last, cpu);
	}
	if (plant == STORM || plant == SLOW_DISK)
		machine_leave(machine, cpu);
	if (plant != STORM && plant != SLOW_WAKER)
		machine_switch(machine, cpu, ASLEEP, last);
}

static void a_planted_cause_is_found(void)
{
	static const char *const wanted[PLANTS][2] = {
		{ "preempted", "task" },    { "priority_inversion", "task" },
		{ "irq_storm", "softirq" }, { "slow_waker", "running" },
		{ "io_wait", "io" },
	};

	for (unsigned int seed = 0; seed < 3 * MACHINE_CPUS * PLANTS; seed++) {
		g_autoptr(Machine) machine = machine_new(1 + seed % MACHINE_CPUS, seed);
		int last = VICTIM + 1 + (int)seed % 3;
		Plant plant = seed % PLANTS;
		g_autoptr(Result) result = NULL;
		g_autoptr(GArray) tids = NULL;
		g_autofree char *largest = NULL;

		set_case("seed %u", seed);
		trace_set_prio(machine->trace, VICTIM, 50);
		trace_set_prio(machine->trace, CULPRIT, plant == HOG ? 10 : 60);
		machine_play(machine, STEPS, RANDOM_TASKS, false);
		for (int tid = VICTIM; tid <= last; tid++) {
			run(machine, tid, tid % machine->n_cpus);
			if (tid < last)
				machine_switch(machine, tid % machine->n_cpus, ASLEEP, IDLE);
		}
		obstruct(machine, plant, last, last % machine->n_cpus);
		for (int tid = last; tid > VICTIM; tid--) {
			machine_wake(machine, tid % machine->n_cpus, tid - 1,
				     (tid - 1) % machine->n_cpus);
			machine_switch(machine, tid % machine->n_cpus, ASLEEP, IDLE);
			machine_switch(machine, (tid - 1) % machine->n_cpus, ASLEEP, tid - 1);
		}
		machine_play(machine, STEPS, RANDOM_TASKS, false);

		result = analyse(machine->trace, QUERY("delays causes chain", .task = "task8",
						       .request.question.why.delays = 1));
		expect_rows(result, "delays", "finding", wanted[plant][0]);
		largest = g_strdup_printf("causes cause=%s tid=%d", wanted[plant][1],
					  plant <= INVERSION ? CULPRIT : last);
		expect(result_sum(result, plant == STORM ? "causes cause=softirq" : largest,
				  "dur_ns") >= PLANTED_TICKS * TICK_NS);
		tids = result_numbers(result, "chain", "waker_tid");
		expect(tids->len >= (unsigned int)(last - VICTIM) &&
		       g_array_index(tids, int64_t, last - VICTIM - 1) == last);
	}
}

static void loss_makes_nothing_up(void)
{
	for (unsigned int seed = 0; seed < SEEDS; seed++) {
		check_random_schedule(seed, true);
		check_limited_schedule(seed, true);
	}
}

/* Far more stretches than fit in memory, so they go through the temporary file. */
static void a_long_delay_on_a_busy_cpu(void)
{
	enum {
		TURNS = 60000
	};
	g_autoptr(Trace) trace = TRACE(.cpus = 1);
	g_autoptr(Result) result = NULL;

	emit_switch(trace, 0, 1000, 1, PREEMPTED, 2);
	for (uint64_t turn = 0; turn < TURNS; turn++) {
		emit_switch(trace, 0, 1000 + 10 * turn + 3, 2, PREEMPTED, 3);
		emit_switch(trace, 0, 1000 + 10 * turn + 10, 3, PREEMPTED,
			    turn + 1 < TURNS ? 2 : 1);
	}
	result = analyse(trace, QUERY("causes", .request.question.why.delays = 1));
	expect_rows(result, "causes", "tid dur_ns", "2 180000; 3 420000");
}

int main(int argc, char **argv)
{
	static const Test tests[] = {
		TEST(every_tick_has_its_true_cause), TEST(throttling_and_reclaim_are_exact),
		TEST(a_planted_cause_is_found),	     TEST(loss_makes_nothing_up),
		TEST(a_long_delay_on_a_busy_cpu),
	};

	return RUN_TESTS(argc, argv, "why_properties", tests);
}
