// SPDX-License-Identifier: GPL-2.0-or-later
/* How often each interrupt struck each CPU, and how long a raised softirq waited to run. */
#include <ringside/plugin.h>
#include <string.h>

#define MOST_ROWS 65536 /* a damaged trace could invent any number of names */

enum {
	HANDLER,
	VECTOR,
	SOFTIRQ
};

enum {
	NUMBER,
	NAME
};

typedef struct {
	uint64_t id; /* the probe, the CPU and the number */
	const char *handler; /* devices can share a number. It has no NUL to end it */
	size_t handler_length;
	char *name;
	int64_t count;
} Row;

typedef struct {
	const RsContext *context;
	RsProbes *probes;
	GPtrArray *rows;
	GHashTable *set; /* of the same rows */
} Rates;

static const RsProbe probes[] = {
	[HANDLER] = { "irq:irq_handler_entry", { "irq", "?name" } },
	[VECTOR] = { "irq_vectors:*_entry", { "vector" } },
	[SOFTIRQ] = { "irq:softirq_entry", { "vec" } },
	{ .events = NULL },
};

static const RsColumn columns[] = {
	{ "cpu", RS_COLUMN_ID, "CPU", RS_KEEP },
	{ "type", RS_COLUMN_TEXT, "Type", RS_KEEP },
	{ "number", RS_COLUMN_ID, "Number", RS_IF_ROOM },
	{ "name", RS_COLUMN_TEXT, "Name", RS_KEEP },
	{ "count", RS_COLUMN_COUNT, "Count", RS_KEEP },
	{ "per_second", RS_COLUMN_REAL, NULL, RS_KEEP },
	{ NULL, RS_COLUMN_COUNT, "Per second", RS_KEEP },
};

static const RsTable rates_table = { .name = "interrupt_rates",
				     .title = "Interrupts by CPU",
				     RS_COLUMNS(columns),
				     .ranked_by = "count",
				     .limit = RS_LIMIT_ALL };

static bool subscribe(G_GNUC_UNUSED const RsQuestion *question, RsSubscription *subscription,
		      G_GNUC_UNUSED GError **error)
{
	rs_subscribe(subscription, probes);
	return true;
}

static bool can_answer(G_GNUC_UNUSED const RsQuestion *question, const RsReading *reading,
		       GError **error)
{
	return rs_reading_needs(
		reading, "irq:irq_handler_entry irq:softirq_entry irq_vectors:*_entry", error);
}

static void free_row(void *row)
{
	g_free((char *)((Row *)row)->handler);
	g_free(((Row *)row)->name);
	g_free(row);
}

static guint hash_row(const void *data)
{
	const Row *row = data;
	guint hash = (guint)(row->id >> 32) * 1021 + (guint)row->id;

	for (size_t i = 0; i < row->handler_length; i++)
		hash = hash * 33 + (unsigned char)row->handler[i];
	return hash;
}

static gboolean rows_are_equal(const void *a, const void *b)
{
	const Row *first = a, *second = b;

	return first->id == second->id && first->handler_length == second->handler_length &&
	       !memcmp(first->handler, second->handler, first->handler_length);
}

static void *begin(const RsContext *context)
{
	Rates *rates = g_new(Rates, 1);

	*rates = (Rates){ context, rs_probes_new(context, probes),
			  g_ptr_array_new_with_free_func(free_row),
			  g_hash_table_new(hash_row, rows_are_equal) };
	return rates;
}

static void destroy(void *state)
{
	Rates *rates = state;

	rs_probes_free(rates->probes);
	g_hash_table_unref(rates->set);
	g_ptr_array_unref(rates->rows);
	g_free(rates);
}

static char *name_interrupt(const RsHook *hook, const RsEvent *event)
{
	static const char *const softirqs[] = { "HI",	    "TIMER",   "NET_TX", "NET_RX",  "BLOCK",
						"IRQ_POLL", "TASKLET", "SCHED",	 "HRTIMER", "RCU" };
	uint64_t number = (uint64_t)rs_hook_integer(hook, NUMBER, event);
	size_t length;
	const char *name = rs_hook_text(hook, NAME, event, &length);

	if (rs_hook_probe(hook) == SOFTIRQ)
		return g_strdup(number < G_N_ELEMENTS(softirqs) ? softirqs[number] : NULL);
	if (rs_hook_probe(hook) == VECTOR) {
		name = rs_hook_event_name(hook);
		length = strlen(name) - strlen("_entry");
	}
	return length ? g_utf8_make_valid(name, (gssize)length) : NULL;
}

static void count(Rates *rates, const RsHook *hook, const RsEvent *event)
{
	Row key = { .id = (uint64_t)rs_hook_probe(hook) << 56 |
			  (uint64_t)rs_event_cpu(event) << 32 |
			  (uint32_t)rs_hook_integer(hook, NUMBER, event) };
	Row *row;

	key.handler = rs_hook_text(hook, NAME, event, &key.handler_length);
	row = g_hash_table_lookup(rates->set, &key);
	if (!row && rates->rows->len == MOST_ROWS)
		return;
	if (!row) {
		row = g_memdup2(&key, sizeof(key));
		row->handler = g_strndup(key.handler, key.handler_length);
		row->name = name_interrupt(hook, event);
		g_ptr_array_add(rates->rows, row);
		g_hash_table_add(rates->set, row);
	}
	row->count++;
}

static void consume(void *state, const RsBatch *batch)
{
	Rates *rates = state;

	for (size_t i = 0; i < rs_batch_size(batch); i++) {
		const RsEvent *event = rs_batch_event(batch, i);
		const RsHook *hook = rs_probes_match(rates->probes, event);

		if (hook && rs_context_selects(rates->context, event))
			count(rates, hook, event);
	}
}

static void emit(void *state, const RsTable *table, RsSink *sink)
{
	static const char *const types[] = {
		[HANDLER] = "irq", [VECTOR] = "vector", [SOFTIRQ] = "softirq"
	};
	const Rates *rates = state;
	const RsContext *context = rates->context;
	double seconds = (double)rs_context_selected_time(context, rs_context_start(context),
							  rs_context_end(context)) /
			 1e9;
	bool has_rate = seconds > 0 && rs_context_counts_time(context);

	sink->begin(sink, table);
	for (unsigned int i = 0; i < rates->rows->len; i++) {
		const Row *row = rates->rows->pdata[i];
		double rate = has_rate ? (double)row->count / seconds : 0;

		RS_ROW(sink, rs_number((uint16_t)(row->id >> 32)), rs_text(types[row->id >> 56]),
		       rs_number((uint32_t)row->id), rs_text(row->name), rs_number(row->count),
		       rs_real_if(has_rate, rate),
		       rs_number_if(has_rate, (int64_t)MIN(rate + 0.5, 1e18)));
	}
	sink->end(sink, 0);
}

static const RsPassClass rates_pass = {
	.tables = (const RsTable *const[]){ &rates_table, NULL },
	.subscribe = subscribe,
	.can_answer = can_answer,
	.begin = begin,
	.consume = consume,
	.emit = emit,
	.destroy = destroy,
};

static const RsPairKind kinds[] = {
	{ "softirq_delay", "Time from raising a softirq to running it",
	  "irq:softirq_raise,irq:softirq_entry", "vec,cpu", .keeps_first = true },
	{ .name = NULL },
};

RS_PLUGIN(.passes = (const RsPassClass *const[]){ &rates_pass, NULL }, .kinds = kinds);
