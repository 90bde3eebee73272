// SPDX-License-Identifier: GPL-2.0-or-later
/* Each found file is surveyed, if need be, and then those of its traces that are due are read. */
#include "fleet/batch/batch.h"

#include "base/fail.h"
#include "fleet/batch/store_entry.h"
#include "fleet/batch/store_identity.h"
#include "fleet/batch/store_upgrade.h"
#include "fleet/sql/table_sink.h"

/* A commit waits for the disk, which takes longer than a small trace does. */
#define COMMIT_INTERVAL_US 500000
/* Long enough for another writer that waits to get its turn. */
#define PAUSE_US 2000

typedef struct Batch Batch;

typedef struct {
	Batch *batch;
	RsFound *found;
	RsFile *scratch; /* or NULL */
	GPtrArray *recordings; /* NULL until it has been surveyed */
	bool has_failed, was_stopped; /* the survey itself */
} Input;

typedef struct {
	Batch *batch;
	RsRecording *recording;
	GStrv tables;
	GPtrArray *copies; /* recordings with the same content, which share its fate */
	bool is_repeated;
} Reading;

struct Batch {
	RsDatabase *store;
	const RsBatchOrder *order;
	RsBatchCounts *counts;
	gint64 begun_us;
	GQueue due; /* RsFound */
	GQueue inputs; /* Input; taken in order, so the first of two copies names the row */
	GQueue ready; /* Reading */
	GHashTable *readings; /* the set of all that are ready or running, which it owns */
	GHashTable *by_digest; /* those of the readings that have a digest */
	GHashTable *counted; /* the set of rows that this run has met */
	unsigned int done;
};

static void input_free(void *data)
{
	Input *input = data;

	if (input->recordings)
		g_ptr_array_set_free_func(input->recordings, rs_recording_free);
	g_clear_pointer(&input->recordings, g_ptr_array_unref);
	g_clear_pointer(&input->scratch, rs_scratch_unref);
	g_free(input);
}

static void reading_free(void *data)
{
	Reading *reading = data;

	rs_recording_free(reading->recording);
	g_strfreev(reading->tables);
	g_ptr_array_unref(reading->copies);
	g_free(reading);
}

static unsigned int count_left(const Batch *batch)
{
	return batch->due.length + batch->inputs.length + g_hash_table_size(batch->readings);
}

static void begin_change(Batch *batch)
{
	if (batch->store->error || !sqlite3_get_autocommit(batch->store->sqlite))
		return;
	rs_db_run(batch->store, "BEGIN IMMEDIATE");
	batch->begun_us = g_get_monotonic_time();
}

static bool commit(const Batch *batch, GError **error)
{
	if (!sqlite3_get_autocommit(batch->store->sqlite))
		rs_db_run(batch->store, "COMMIT");
	return rs_db_is_sound(batch->store, error);
}

static bool commit_if_due(const Batch *batch, GError **error)
{
	if (sqlite3_get_autocommit(batch->store->sqlite) ||
	    g_get_monotonic_time() - batch->begun_us < COMMIT_INTERVAL_US)
		return rs_db_is_sound(batch->store, error);
	if (!commit(batch, error))
		return false;
	g_usleep(PAUSE_US);
	return true;
}

static bool tick(void *data, GError **error)
{
	const Batch *batch = data;
	unsigned int all = batch->done + count_left(batch);

	if (batch->order->progress && all)
		batch->order->progress(batch->done, all);
	return commit_if_due(batch, error);
}

static void count(Batch *batch, const char *trace, RsTraceStatus status, const char *word,
		  const char *message)
{
	RsBatchCounts *counts = batch->counts;

	counts->traces++;
	counts->by_status[status]++;
	if (status != RS_TRACE_OK && batch->order->complain)
		batch->order->complain(counts->traces - counts->by_status[RS_TRACE_OK], trace, word,
				       message);
}

static void label_and_count(Batch *batch, const RsRecording *recording, const char *trace,
			    bool is_analysed)
{
	g_autoptr(RsStatement) row = NULL;
	RsTraceStatus status = RS_TRACE_OK;

	if (!g_hash_table_add(batch->counted, g_strdup(trace))) {
		batch->counts->copies++;
		return;
	}
	if (batch->order->labeller)
		batch->counts->unlabelled +=
			!rs_labeller_apply(batch->order->labeller, batch->store, trace, recording);
	row = rs_db_select(batch->store,
			   "SELECT status, coalesce(error, '') FROM traces WHERE path = %Q", trace);
	if (!rs_db_next(batch->store, row))
		return;
	while (status < RS_TRACE_FAILED &&
	       g_strcmp0(rs_db_column(row, 0), rs_trace_status_names[status]))
		status++;
	batch->counts->analysed += is_analysed;
	batch->counts->unchanged += !is_analysed;
	batch->counts->failed_before += !is_analysed && status == RS_TRACE_FAILED;
	count(batch, trace, status, rs_trace_status_names[status], rs_db_column(row, 1));
}

static bool has_status(RsDatabase *store, const char *row, const char *status)
{
	return rs_db_number(store, "SELECT status = %Q FROM traces WHERE path = %Q", status, row);
}

/* Returns a row that is up to date, or NULL. A file that changed may no longer be damaged. */
static char *find_current(const Batch *batch, const RsRecording *recording, bool may_have_changed)
{
	RsDatabase *store = batch->store;
	g_autofree char *row = rs_entry_find(store, batch->order, recording, NULL);

	if (!row || (batch->order->retries && has_status(store, row, "failed")) ||
	    (may_have_changed &&
	     (!has_status(store, row, "ok") || rs_upgrade_is_pending(store, recording))))
		return NULL;
	return rs_entry_is_current(store, batch->order, row) ? g_steal_pointer(&row) : NULL;
}

static void keep_row(Batch *batch, const RsRecording *recording, const char *row)
{
	rs_store_identity_make_way(batch->store, recording, row);
	rs_store_identity_follow(batch->store, recording, row);
	label_and_count(batch, recording, row, false);
}

/* Returns false unless the file is unchanged and all its traces are in the store. */
static bool resume(Batch *batch, RsFound *found)
{
	g_autoptr(GPtrArray) recordings = rs_store_identity_recall(batch->store, found);
	g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func(g_free);

	if (!recordings)
		return false;
	for (unsigned int i = 0; i < recordings->len; i++) {
		char *row = find_current(batch, recordings->pdata[i], false);

		if (!row)
			return false;
		g_ptr_array_add(rows, row);
	}
	for (unsigned int i = 0; i < rows->len; i++)
		keep_row(batch, recordings->pdata[i], rows->pdata[i]);
	found->is_passed_over = !rows->len;
	return true;
}

static void enter_failure(Batch *batch, const RsRecording *recording, const RsOutcome *outcome,
			  bool blames_content)
{
	RsDatabase *store = batch->store;
	g_autofree char *known = rs_entry_find(store, batch->order, recording, NULL), *row = NULL;

	/* A share that is not mounted, or a mistaken option, must not empty the store. */
	if ((known && !has_status(store, known, "failed")) ||
	    (!known && !blames_content && batch->order->is_kept &&
	     rs_store_identity_has_read(store, recording))) {
		g_autofree char *message = rs_entry_message(recording, outcome);

		batch->counts->analysed++;
		count(batch, known ? known : recording->name, RS_TRACE_FAILED,
		      "its earlier rows stay", message);
		return;
	}
	row = rs_entry_write(store, batch->order, recording, known, batch->order->request.tables,
			     outcome, NULL);
	label_and_count(batch, recording, row, true);
}

static bool run_reading(void *data, unsigned int threads, FILE *report, RsHealth *health,
			GError **error)
{
	const Reading *reading = data;
	const RsBatchOrder *order = reading->batch->order;
	RsRequest request = order->request;
	g_autoptr(RsCapture) capture = rs_recording_import(
		reading->recording, &(RsImportOptions){ .formats = request.formats }, error);
	RsSpool spool;

	request.tables = (const char *const *)reading->tables;
	request.jobs = threads;
	rs_spool_init(&spool, report);
	if (!capture || !rs_open_kernel_symbols(capture, &request, error))
		return false;
	return order->work ?
		       order->work(capture, &request, &spool, health, order->work_data, error) :
		       rs_analyse_each(capture, &request, &spool.sink, health, error);
}

/*
 * A changed file's rows would get the wrong digest. Directories are exempt, since the store itself
 * may lie in one.
 */
static bool has_changed_since_survey(const Batch *batch, const RsFound *found)
{
	return batch->order->is_kept && !found->is_stream && !found->is_directory &&
	       !rs_found_is_unchanged(found);
}

/* Returns false if the trace must be read again, because its row has other, outdated tables. */
static bool enter_tables(Reading *reading, const RsOutcome *outcome, FILE *tables)
{
	Batch *batch = reading->batch;
	const RsBatchOrder *order = batch->order;
	g_autofree char *known = rs_entry_find(batch->store, order, reading->recording, tables);
	g_autofree char *row =
		rs_entry_write(batch->store, order, reading->recording, known,
			       (const char *const *)reading->tables, outcome, tables);

	if (known && !reading->is_repeated && !rs_entry_is_current(batch->store, order, row)) {
		g_strfreev(reading->tables);
		reading->tables = rs_entry_list_tables(batch->store, order, row);
		reading->is_repeated = true;
		return false;
	}
	label_and_count(batch, reading->recording, row, true);
	for (unsigned int i = 0; i < reading->copies->len; i++)
		keep_row(batch, reading->copies->pdata[i], row);
	return true;
}

static bool take_reading(void *data, const RsOutcome *outcome, FILE *tables, GError **error)
{
	static const RsOutcome changed = { RS_TRACE_FAILED, "it changed while it was read", true };
	Reading *reading = data;
	Batch *batch = reading->batch;
	const char *digest = reading->recording->digest;

	begin_change(batch);
	if (has_changed_since_survey(batch, reading->recording->found))
		outcome = &changed;
	if (outcome->status == RS_TRACE_FAILED) {
		enter_failure(batch, reading->recording, outcome, false);
		for (unsigned int i = 0; i < reading->copies->len; i++)
			enter_failure(batch, reading->copies->pdata[i], outcome, false);
	} else if (!enter_tables(reading, outcome, tables)) {
		g_queue_push_head(&batch->ready, reading);
		return rs_db_is_sound(batch->store, error);
	}
	if (digest && g_hash_table_lookup(batch->by_digest, digest) == reading)
		g_hash_table_remove(batch->by_digest, digest);
	g_hash_table_remove(batch->readings, reading);
	batch->done++;
	return rs_db_is_sound(batch->store, error);
}

static void queue_reading(Batch *batch, RsRecording *recording)
{
	const char *digest = recording->digest;
	Reading *reading = digest ? g_hash_table_lookup(batch->by_digest, digest) : NULL;
	g_autofree char *row = digest ? rs_store_identity_find(batch->store, recording) : NULL;

	if (reading && !rs_upgrade_is_pending(batch->store, recording)) {
		g_ptr_array_add(reading->copies, recording);
		return;
	}
	reading = g_new(Reading, 1);
	*reading = (Reading){ .batch = batch,
			      .recording = recording,
			      .tables = rs_entry_list_tables(batch->store, batch->order, row),
			      .copies = g_ptr_array_new_with_free_func(rs_recording_free) };
	g_hash_table_add(batch->readings, reading);
	g_queue_push_tail(&batch->ready, reading);
	if (digest)
		g_hash_table_replace(batch->by_digest, recording->digest, reading);
}

static void admit(Batch *batch, const Input *input)
{
	const RsBatchOrder *order = batch->order;
	g_autoptr(GPtrArray) before =
		order->is_kept ? rs_store_identity_recall(batch->store, input->found) : NULL;

	begin_change(batch);
	if (order->is_kept && !input->was_stopped)
		rs_store_identity_note(batch->store, input->found, input->recordings);
	if (order->is_kept && !input->has_failed && !input->found->is_missing)
		rs_store_identity_prune(batch->store, input->found);
	input->found->is_passed_over = !input->recordings->len;
	for (unsigned int i = 0; i < input->recordings->len; i++) {
		g_autoptr(RsRecording) recording = input->recordings->pdata[i];
		g_autofree char *row = find_current(batch, recording, !before);
		RsOutcome outcome = { RS_TRACE_FAILED, "", input->was_stopped };

		if (order->locations &&
		    !g_hash_table_contains(order->locations, recording->location))
			continue;
		if (row) {
			keep_row(batch, recording, row);
		} else if (recording->problem) {
			g_strlcpy(outcome.message, recording->problem, sizeof(outcome.message));
			enter_failure(batch, recording, &outcome, !input->has_failed);
		} else {
			queue_reading(batch, g_steal_pointer(&recording));
			continue;
		}
		batch->done++;
	}
	g_ptr_array_set_size(input->recordings, 0);
}

static bool run_survey(void *data, G_GNUC_UNUSED unsigned int threads, FILE *report,
		       G_GNUC_UNUSED RsHealth *health, GError **error)
{
	const Input *input = data;
	int64_t wait_us = input->found->settled_us - g_get_real_time();
	bool is_kept = input->batch->order->is_kept;

	if (is_kept && wait_us > 0)
		g_usleep((gulong)wait_us);
	return rs_survey_write(input->found, input->scratch, is_kept, report, error);
}

static void take_whole(Input *input, const char *problem)
{
	input->recordings = g_ptr_array_new();
	g_ptr_array_add(input->recordings, rs_recording_new(input->found, "", NULL, problem));
}

static bool take_survey(void *data, const RsOutcome *outcome, FILE *report, GError **error)
{
	Input *input = data;

	input->has_failed = !report;
	input->was_stopped = outcome->was_stopped;
	if (report)
		input->recordings = rs_survey_read(input->found, input->scratch, report);
	else
		take_whole(input, outcome->message);
	return input->recordings ||
	       rs_fail(error, RS_ERROR_OUTPUT, "cannot read a temporary file back");
}

/* Fills `chore` only if the input needs a survey. */
static bool open_input(Batch *batch, RsFound *found, RsChore *chore, GError **error)
{
	Input *input = g_new(Input, 1);

	*input = (Input){ .batch = batch, .found = found };
	g_queue_push_tail(&batch->inputs, input);
	if (found->is_packed || found->is_stream) {
		input->scratch = rs_scratch_new(found, error);
		if (!input->scratch)
			return false;
	} else if (found->problem || !batch->order->is_kept) {
		take_whole(input, found->problem);
		return true;
	}
	*chore = (RsChore){ found->path, run_survey, take_survey, input, 1 };
	return true;
}

/* Readings come first, and few inputs are open at once, since each may fill a temporary file. */
static bool next_chore(void *data, RsChore *chore, GError **error)
{
	Batch *batch = data;

	while (!chore->run && commit_if_due(batch, error)) {
		Reading *reading = g_queue_pop_head(&batch->ready);
		const Input *input = g_queue_peek_head(&batch->inputs);

		if (reading) {
			*chore = (RsChore){ reading->recording->name, run_reading, take_reading,
					    reading, count_left(batch) };
		} else if (input && input->recordings) {
			admit(batch, input);
			input_free(g_queue_pop_head(&batch->inputs));
		} else if (!batch->due.length ||
			   batch->inputs.length >= rs_pool_size(&batch->order->request)) {
			return true;
		} else if (!open_input(batch, g_queue_pop_head(&batch->due), chore, error)) {
			return false;
		}
	}
	return chore->run;
}

static bool run(Batch *batch, const GPtrArray *traces, GError **error)
{
	const RsBatchOrder *order = batch->order;
	const RsRequest *request = &order->request;

	/* After each fork, every page of the cache that is written to costs a fault. */
	rs_db_run(batch->store, "PRAGMA cache_size = -512");
	begin_change(batch);
	/* A query should find no rows, rather than no table, where no trace has an answer. */
	for (const char *const *name = request->tables; *name; name++) {
		const RsTable *table = rs_find_table(request->plugins, *name, NULL);

		if (table)
			rs_db_provide_table(batch->store, table, true);
	}
	for (unsigned int i = 0; i < traces->len; i++) {
		begin_change(batch);
		if (!order->is_kept || !resume(batch, traces->pdata[i]))
			g_queue_push_tail(&batch->due, traces->pdata[i]);
		if (!commit_if_due(batch, error))
			return false;
	}
	if (!commit(batch, error) ||
	    !rs_pool_run(&(RsWorkers){ request, order->timeout_ns, next_chore, tick, batch },
			 error))
		return false;
	if (order->is_kept) {
		begin_change(batch);
		rs_upgrade_split_archives(batch->store);
	}
	return commit(batch, error);
}

bool rs_batch_run(RsDatabase *store, const RsBatchOrder *order, const GPtrArray *traces,
		  RsBatchCounts *counts, GError **error)
{
	g_autoptr(GHashTable) readings = g_hash_table_new_full(NULL, NULL, reading_free, NULL);
	g_autoptr(GHashTable) by_digest = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) counted =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	Batch batch = { .store = store,
			.order = order,
			.counts = counts,
			.readings = readings,
			.by_digest = by_digest,
			.counted = counted };
	bool done;

	*counts = (RsBatchCounts){ 0 };
	done = run(&batch, traces, error);
	g_queue_clear(&batch.due);
	g_queue_clear_full(&batch.inputs, input_free);
	g_queue_clear(&batch.ready);
	if (done && traces->len && !counts->traces && !order->may_find_none)
		return rs_fail(error, RS_ERROR_INPUT,
			       "%s: there is no trace in it%s, of a kind that can be read",
			       ((const RsFound *)traces->pdata[0])->path,
			       traces->len > 1 ? " or in the files beside it" : "");
	return done;
}
