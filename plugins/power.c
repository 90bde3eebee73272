// SPDX-License-Identifier: GPL-2.0-or-later
/* How long each CPU spent at each frequency and in each idle state. */
#include <ringside/plugin.h>

#define LEFT_IDLE UINT32_MAX
#define MOST_STATES 4096 /* of one CPU; a damaged trace could invent any number */

enum {
	STATE,
	CPU
};

typedef struct {
	uint32_t state;
	int64_t entries, length;
} Stay;

typedef struct {
	GArray *stays; /* in the order of their states */
	bool is_known;
	uint32_t state;
	int64_t since;
} Cpu;

typedef struct {
	const RsContext *context;
	RsProbes *probes;
	Cpu *cpus;
	bool is_set_from_afar; /* one CPU can set another's frequency */
	int64_t gap_end; /* of the gap that ends last */
} Residency;

static const RsProbe frequency_probes[] = { { "power:cpu_frequency", { "state", "cpu_id" } },
					    { .events = NULL } };
static const RsProbe idle_probes[] = { { "power:cpu_idle", { "state", "cpu_id" } },
				       { .events = NULL } };

#define COLUMNS(state, heading) \
	{ \
		{ "cpu", RS_COLUMN_ID, "CPU", RS_KEEP }, \
			{ state, RS_COLUMN_ID, heading, RS_KEEP }, \
			{ "entries", RS_COLUMN_COUNT, "Entries", RS_KEEP }, \
			{ "dur_ns", RS_COLUMN_DURATION, "Time", RS_KEEP }, \
			{ NULL, RS_COLUMN_SHARE, "Share", RS_KEEP }, \
			{ NULL, RS_COLUMN_BAR, "", RS_KEEP }, \
	}

static const RsColumn frequency_columns[] = COLUMNS("khz", "kHz");
static const RsColumn idle_columns[] = COLUMNS("state", "State");

static const RsTable frequencies = { .name = "frequencies",
				     .title = "Time at each frequency",
				     RS_COLUMNS(frequency_columns),
				     .limit = RS_LIMIT_ALL };
static const RsTable idle_states = { .name = "idle_states",
				     .title = "Time in each idle state",
				     RS_COLUMNS(idle_columns),
				     .limit = RS_LIMIT_ALL };

static void *begin(const RsContext *context, const RsProbe *probes)
{
	Residency *residency = g_new(Residency, 1);

	*residency = (Residency){ context, rs_probes_new(context, probes),
				  g_new0(Cpu, rs_context_cpus(context)), probes == frequency_probes,
				  INT64_MIN };
	for (unsigned int cpu = 0; cpu < rs_context_cpus(context); cpu++)
		residency->cpus[cpu].stays = g_array_new(FALSE, FALSE, sizeof(Stay));
	return residency;
}

static void destroy(void *state)
{
	Residency *residency = state;

	for (unsigned int cpu = 0; cpu < rs_context_cpus(residency->context); cpu++)
		g_array_unref(residency->cpus[cpu].stays);
	rs_probes_free(residency->probes);
	g_free(residency->cpus);
	g_free(residency);
}

static void add(Cpu *cpu, int64_t entries, int64_t length)
{
	unsigned int place = 0;

	while (place < cpu->stays->len && g_array_index(cpu->stays, Stay, place).state < cpu->state)
		place++;
	if (place == cpu->stays->len ||
	    g_array_index(cpu->stays, Stay, place).state != cpu->state) {
		if (cpu->stays->len == MOST_STATES || (!entries && !length))
			return;
		g_array_insert_vals(cpu->stays, place, &(Stay){ .state = cpu->state }, 1);
	}
	g_array_index(cpu->stays, Stay, place).entries += entries;
	g_array_index(cpu->stays, Stay, place).length += length;
}

static void leave(const Residency *residency, Cpu *cpu, int64_t time)
{
	if (cpu->is_known)
		add(cpu, 0, rs_context_selected_time(residency->context, cpu->since, time));
	cpu->is_known = false;
}

static void take_change(Residency *residency, const RsHook *hook, const RsEvent *event)
{
	uint64_t number = (uint64_t)rs_hook_integer(hook, CPU, event);
	int64_t time = rs_event_time(event);
	Cpu *cpu;

	if (number >= rs_context_cpus(residency->context))
		return;
	cpu = &residency->cpus[number];
	leave(residency, cpu, time);
	cpu->state = (uint32_t)rs_hook_integer(hook, STATE, event);
	cpu->since = MAX(cpu->since, time);
	if (cpu->state == LEFT_IDLE)
		return;
	add(cpu, rs_context_selected_time(residency->context, time, time + 1), 0);
	/* While some CPU's records are missing, the next change may be among them. */
	cpu->is_known = !residency->is_set_from_afar || time >= residency->gap_end;
}

static void take_gap(Residency *residency, const RsEvent *event)
{
	for (unsigned int cpu = 0; cpu < rs_context_cpus(residency->context); cpu++)
		leave(residency, &residency->cpus[cpu], rs_event_time(event));
	residency->gap_end = MAX(residency->gap_end, rs_event_gap_end(event));
}

static void consume(void *state, const RsBatch *batch)
{
	Residency *residency = state;

	for (size_t i = 0; i < rs_batch_size(batch); i++) {
		const RsEvent *event = rs_batch_event(batch, i);
		const RsHook *hook = rs_probes_match(residency->probes, event);

		if (hook)
			take_change(residency, hook, event);
		else if (rs_event_is_gap(event))
			take_gap(residency, event);
	}
}

static void emit(void *state, const RsTable *table, RsSink *sink)
{
	const Residency *residency = state;
	const RsContext *context = residency->context;
	int64_t whole = rs_context_selected_time(context, rs_context_start(context),
						 rs_context_end(context));

	sink->begin(sink, table);
	for (unsigned int cpu = 0; cpu < rs_context_cpus(context); cpu++) {
		const GArray *stays = residency->cpus[cpu].stays;

		for (unsigned int i = 0; rs_context_selects_cpu(context, cpu) && i < stays->len;
		     i++) {
			const Stay *stay = &g_array_index(stays, Stay, i);

			RS_ROW(sink, rs_number(cpu), rs_number(stay->state),
			       rs_number(stay->entries), rs_number(stay->length),
			       rs_share(stay->length, whole), rs_share(stay->length, whole));
		}
	}
	sink->end(sink, 0);
}

static bool subscribe(G_GNUC_UNUSED const RsQuestion *question, RsSubscription *subscription,
		      G_GNUC_UNUSED GError **error)
{
	rs_subscribe(subscription, frequency_probes);
	rs_subscribe(subscription, idle_probes);
	return true;
}

static bool has_frequencies(G_GNUC_UNUSED const RsQuestion *question, const RsReading *reading,
			    GError **error)
{
	return rs_reading_needs(reading, frequency_probes->events, error);
}

static bool has_idle_states(G_GNUC_UNUSED const RsQuestion *question, const RsReading *reading,
			    GError **error)
{
	return rs_reading_needs(reading, idle_probes->events, error);
}

static void *begin_frequencies(const RsContext *context)
{
	return begin(context, frequency_probes);
}

static void *begin_idle_states(const RsContext *context)
{
	return begin(context, idle_probes);
}

#define PASS(table, needs, start) \
	(&(const RsPassClass){ .tables = (const RsTable *const[]){ &(table), NULL }, \
			       .subscribe = subscribe, \
			       .can_answer = (needs), \
			       .begin = (start), \
			       .consume = consume, \
			       .emit = emit, \
			       .destroy = destroy })

RS_PLUGIN(.passes = (const RsPassClass *const[]){
		  PASS(frequencies, has_frequencies, begin_frequencies),
		  PASS(idle_states, has_idle_states, begin_idle_states), NULL });
