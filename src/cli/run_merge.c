// SPDX-License-Identifier: GPL-2.0-or-later
/* The command `merge`. */
#include <unistd.h>

#include "base/fail.h"
#include "base/text.h"
#include "cli/print_results.h"
#include "cli/trace_list.h"
#include "fleet/batch/merge.h"

static bool combine_all(RsDatabase *store, const char *const *inputs, RsCombineCounts *counts,
			GError **error)
{
	rs_db_run(store, "BEGIN IMMEDIATE");
	for (; *inputs; inputs++)
		if (!rs_results_combine(store, *inputs, counts, error))
			return false;
	rs_db_run(store, "COMMIT");
	return rs_db_is_sound(store, error);
}

/* Another process may have begun to fill the store. */
static void remove_if_empty(const char *path)
{
	g_autoptr(RsDatabase) store = rs_results_open(path, false, NULL);

	if (!store || !rs_db_number(store, "SELECT count(*) FROM traces"))
		unlink(path);
}

bool run_merge(Job *job, GError **error)
{
	g_autoptr(RsDatabase) store = NULL;
	RsCombineCounts counts = { 0 };
	bool is_new = job->output && !g_file_test(job->output, G_FILE_TEST_EXISTS);

	if (!job->operands->len || !job->output)
		return rs_fail(error, RS_ERROR_USAGE,
			       "merge needs -o STORE.sqlite, and the stores to put into it");
	/* Check the inputs first, so that a wrong name leaves no empty store behind. */
	for (const char *const *input = job->inputs; *input; input++) {
		g_autoptr(RsDatabase) part = rs_results_open(*input, false, error);

		if (!part || !check_output_is_not(job, *input, error))
			return false;
	}
	store = rs_results_open(job->output, true, error);
	if (!store)
		return false;
	if (!combine_all(store, job->inputs, &counts, error)) {
		g_clear_pointer(&store, rs_db_close);
		if (is_new)
			remove_if_empty(job->output);
		return false;
	}
	terminal_say("%u trace%s added, %u repeated", counts.added, rs_plural(counts.added),
		     counts.repeated);
	warn_of_mixed_figures(store);
	warn_of_bad_traces(store);
	return true;
}
