// SPDX-License-Identifier: GPL-2.0-or-later
/* Random call trees, held against totals that the generator keeps. */
#include "support/analyse.h"

#define SEEDS 20
#define FUNCTIONS 5
#define DEEPEST 6

typedef struct {
	int64_t calls, total, self;
	int open; /* calls that have not returned */
} Totals;

typedef struct {
	Trace *trace;
	GRand *random;
	uint64_t now;
	int one_in; /* if not 0, so many records yield one that goes missing */
	Totals functions[FUNCTIONS];
	int64_t outermost;
} Program;

static const char *const names[FUNCTIONS] = { "a", "b", "c", "d", "e" };

static void record(Program *program, __typeof__(emit_entry) *emit, int function, int depth)
{
	unsigned int cpu = g_rand_int(program->random) % program->trace->config.cpus;

	program->now += g_rand_int_range(program->random, 1, 1000);
	program->trace->running[cpu] = 10;
	if (!program->one_in || g_rand_int_range(program->random, 0, program->one_in))
		emit(program->trace, cpu, program->now, names[function], depth);
}

/* Returns the call's length. */
static int64_t call_something(Program *program, int depth)
{
	int function = g_rand_int_range(program->random, 0, FUNCTIONS);
	int children = depth < DEEPEST ? g_rand_int_range(program->random, 0, 4) : 0;
	Totals *totals = &program->functions[function];
	int64_t start, length, in_children = 0;

	record(program, emit_entry, function, depth);
	start = (int64_t)program->now;
	totals->open++;
	while (children--)
		in_children += call_something(program, depth + 1);
	record(program, emit_return, function, depth);
	length = (int64_t)program->now - start;
	totals->calls++;
	totals->self += length - in_children;
	if (!--totals->open)
		totals->total += length;
	return length;
}

static Result *run_program(Program *program, unsigned int seed, const char *times)
{
	g_autoptr(Trace) trace = TRACE(.cpus = 3);
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);

	set_case("seed %u", seed);
	program->trace = trace;
	program->random = random;
	for (int i = 0; i < 20; i++)
		program->outermost += call_something(program, 0);
	return analyse(trace, QUERY(CALL_TABLES, .times = times));
}

/* Each node holds its own time and its children's, and no time is negative. */
static void expect_tree_adds_up(Result *result)
{
	g_autoptr(GArray) parents = result_numbers(result, "tree", "parent");
	g_autoptr(GArray) ids = result_numbers(result, "tree", "id");
	g_autoptr(GArray) totals = result_numbers(result, "tree", "total");
	g_autoptr(GArray) selves = result_numbers(result, "tree", "self");

	expect(ids->len > 2);
	for (unsigned int node = 0; node < ids->len; node++) {
		int64_t sum = g_array_index(selves, int64_t, node);

		expect(sum >= 0);
		for (unsigned int child = node + 1; child < ids->len; child++)
			if (g_array_index(parents, int64_t, child) ==
			    g_array_index(ids, int64_t, node))
				sum += g_array_index(totals, int64_t, child);
		expect_int(g_array_index(totals, int64_t, node), sum);
	}
}

static void totals_match_the_model(void)
{
	for (unsigned int seed = 0; seed < SEEDS; seed++) {
		Program program = { 0 };
		g_autoptr(Result) result = run_program(&program, seed, NULL);

		for (int i = 0; i < FUNCTIONS; i++) {
			g_autofree char *row = g_strconcat("functions function=", names[i], NULL);

			expect_int(result_sum(result, row, "calls"), program.functions[i].calls);
			expect_int(result_sum(result, row, "total"), program.functions[i].total);
			expect_int(result_sum(result, row, "self"), program.functions[i].self);
		}
		expect_int(result_sum(result, "functions", "partial_calls"), 0);
		expect_int(result_sum(result, "tree depth=0", "total"), program.outermost);
		expect_tree_adds_up(result);
	}
}

static void tree_adds_up_with_records_missing(void)
{
	for (unsigned int seed = 0; seed < SEEDS; seed++) {
		Program program = { .one_in = 10 };
		g_autoptr(Result) result = run_program(&program, seed, NULL);

		expect(result_sum(result, "functions", "partial_calls") > 0);
		expect(result_sum(result, "tree depth=0", "total") <= (int64_t)program.now);
		expect_tree_adds_up(result);
	}
}

static void time_windows_divide_the_tree(void)
{
	for (unsigned int seed = 0; seed < SEEDS; seed++) {
		Program program = { 0 };
		g_autoptr(Result) early = run_program(&program, seed, ",+50us");
		g_autoptr(Result) late = run_program(&(Program){ 0 }, seed, "+50us,");

		expect_tree_adds_up(early);
		expect_tree_adds_up(late);
		expect_int(result_sum(early, "tree", "self") + result_sum(late, "tree", "self"),
			   program.outermost);
	}
}

int main(int argc, char **argv)
{
	static const Test tests[] = {
		TEST(totals_match_the_model),
		TEST(tree_adds_up_with_records_missing),
		TEST(time_windows_divide_the_tree),
	};

	return RUN_TESTS(argc, argv, "call_properties", tests);
}
