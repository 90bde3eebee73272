// SPDX-License-Identifier: GPL-2.0-or-later
/* Who gets a letter in a delay's lanes. */
#include "analysis/why/ascii_chart.h"
#include "support/suite.h"

#define VICTIM 7

static void every_other_task_can_have_a_letter(void)
{
	/* 65536 would be the idle task of RS_NO_CPU. */
	static const RsTaskId tasks[] = { 65535, VICTIM, 65536, 0, 65535, 65537 };
	g_autoptr(GArray) causes = g_array_new(FALSE, FALSE, sizeof(RsCause));
	g_autoptr(GArray) none = g_array_new(FALSE, FALSE, 1);
	RsExplanation delay = { .victim = VICTIM, .causes = causes, .chain = none, .cpus = none };
	RsAsciiChart timeline;

	for (size_t i = 0; i < G_N_ELEMENTS(tasks); i++)
		g_array_append_vals(causes, &(RsCause){ .key.task = tasks[i] }, 1);
	rs_ascii_chart_plan(&timeline, &delay, RS_NO_CPU);
	expect_int(timeline.n_lettered, 3);
	for (unsigned int i = 0; i < 3; i++)
		expect_int(timeline.lettered[i], 65535 + i);
}

int main(int argc, char **argv)
{
	static const Test tests[] = {
		TEST(every_other_task_can_have_a_letter),
	};

	return RUN_TESTS(argc, argv, "timeline", tests);
}
