// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A plugin: how many tasks were created on each CPU, and how long each lived.
 *
 *   cc -shared -fPIC -o forks.so forks.c $(pkg-config --cflags ringside) \
 *           $(pkg-config --libs glib-2.0)
 *   ringside latency ../s390x.dat --plugin ./forks.so --kind lifetime
 */
#include <ringside/plugin.h>

typedef struct {
	const RsContext *context;
	RsProbes *probes;
	int64_t *counts; /* for each CPU */
} Forks;

static const RsProbe probes[] = { { .events = "sched:sched_process_fork" }, { .events = NULL } };

static const RsColumn columns[] = {
	{ "cpu", RS_COLUMN_ID, "CPU", RS_KEEP },
	{ "forks", RS_COLUMN_COUNT, "Forks", RS_KEEP },
};

static const RsTable forks_table = { .name = "forks", .title = "New tasks", RS_COLUMNS(columns) };

static bool subscribe(G_GNUC_UNUSED const RsQuestion *question, RsSubscription *subscription,
		      G_GNUC_UNUSED GError **error)
{
	rs_subscribe(subscription, probes);
	return true;
}

static bool can_answer(G_GNUC_UNUSED const RsQuestion *question, const RsReading *reading,
		       GError **error)
{
	return rs_reading_needs(reading, probes->events, error);
}

static void *begin(const RsContext *context)
{
	Forks *forks = g_new(Forks, 1);

	*forks = (Forks){ context, rs_probes_new(context, probes),
			  g_new0(int64_t, rs_context_cpus(context)) };
	return forks;
}

static void consume(void *state, const RsBatch *batch)
{
	Forks *forks = state;

	for (size_t i = 0; i < rs_batch_size(batch); i++) {
		const RsEvent *event = rs_batch_event(batch, i);

		if (rs_probes_match(forks->probes, event) &&
		    rs_context_selects(forks->context, event))
			forks->counts[rs_event_cpu(event)]++;
	}
}

static void emit(void *state, const RsTable *table, RsSink *sink)
{
	const Forks *forks = state;

	sink->begin(sink, table);
	for (unsigned int cpu = 0; cpu < rs_context_cpus(forks->context); cpu++)
		if (forks->counts[cpu])
			RS_ROW(sink, rs_number(cpu), rs_number(forks->counts[cpu]));
	sink->end(sink, 0);
}

static void destroy(void *state)
{
	Forks *forks = state;

	rs_probes_free(forks->probes);
	g_free(forks->counts);
	g_free(forks);
}

static const RsPassClass forks_pass = {
	.tables = (const RsTable *const[]){ &forks_table, NULL },
	.subscribe = subscribe,
	.can_answer = can_answer,
	.begin = begin,
	.consume = consume,
	.emit = emit,
	.destroy = destroy,
};

static const RsPairKind kinds[] = {
	{ "lifetime", "Time from fork to exit", "sched_process_fork,sched_process_exit",
	  .by = "child_pid=pid" },
	{ .name = NULL },
};

RS_PLUGIN(.passes = (const RsPassClass *const[]){ &forks_pass, NULL }, .kinds = kinds);
