// SPDX-License-Identifier: GPL-2.0-or-later
/* The command `query`. */
#include "base/fail.h"
#include "base/file.h"
#include "cli/print_results.h"
#include "cli/terminal.h"
#include "cli/trace_list.h"
#include "fleet/sql/query.h"
#include "fleet/sql/store.h"

#define LONGEST_SQL (4 << 20)

typedef struct {
	RsCapture *capture;
	RsCaptureQuery *query; /* if NULL, the answer is in `rows` */
	RsDatabase *db;
	RsStatement *rows;
	RsMap pointers;
	bool lists_schema, is_of_store;
} Answer;

/* Returns the SQL, for g_free(). If it is the first operand, it is removed from the inputs. */
static char *take_sql(Job *job, GError **error)
{
	const char *path = job_value(job, "file");
	g_autoptr(RsFile) file = NULL;
	char *sql;
	size_t size;

	if (job_value(job, "schema") ? path != NULL : !path && !job->operands->len) {
		rs_set_error(error, RS_ERROR_USAGE, "query takes one of SQL, --file and --schema");
		return NULL;
	}
	if (job_value(job, "schema"))
		return g_strdup(rs_schema_sql);
	if (!path) {
		job->inputs = job->inputs[1] ? job->inputs + 1 : default_inputs;
		return g_strdup(job->operands->pdata[0]);
	}
	file = rs_file_open_or_spool(path, NULL, error);
	sql = file ? rs_file_read_text(file, LONGEST_SQL, &size) : NULL;
	if (file && (!sql || strlen(sql) < size)) {
		g_clear_pointer(&sql, g_free);
		rs_set_error(error, RS_ERROR_USAGE, "%s: SQL is a text in UTF-8, of up to 4 MB",
			     path);
	}
	return sql;
}

static bool ask_store(Answer *answer, Job *job, const char *sql, GError **error)
{
	if (job->inputs[1])
		return rs_fail(error, RS_ERROR_USAGE,
			       "a store is queried alone; merge makes one of several");
	if (!refuse_shaping(job, RS_WORDS(NULL), error) ||
	    !check_output_is_not(job, job->inputs[0], error))
		return false;
	answer->db = rs_results_open(job->inputs[0], false, error);
	answer->rows = answer->db ? rs_query_prepare(answer->db, sql, error) : NULL;
	return answer->rows;
}

static bool ask_capture(Answer *answer, Job *job, const char *sql, GError **error)
{
	const RsCapture *capture = answer->capture = open_capture(job, error);
	RsRequest request = request_for_storing(job);

	if (!capture)
		return false;
	terminal_show_progress(&request, NULL);
	if (!answer->lists_schema) {
		answer->query = rs_capture_query_new(
			sql, capture, &request, job->health,
			job_writes(job, RS_FORMAT_HTML) ? &answer->pointers : NULL, error);
		return answer->query;
	}
	answer->db = rs_db_open(NULL, true);
	if (rs_query_declare_all(answer->db, capture, &request, job->health, error))
		answer->rows = rs_query_prepare(answer->db, sql, error);
	return answer->rows;
}

static bool emit_rows(const Answer *answer, const Job *job, RsSink *sink, GError **error)
{
	if (answer->query)
		return rs_capture_query_emit(answer->query, &job->request, job_value(job, "strict"),
					     sink, error);
	return rs_query_emit(answer->db, answer->rows, answer->lists_schema ? "schema" : "result",
			     answer->lists_schema ? "Tables" : "Result", sink, error);
}

static bool emit(Job *job, RsSink *sink, void *data, GError **error)
{
	const Answer *answer = data;

	if (!emit_rows(answer, job, sink, error))
		return false;
	/* A store has its own table of loss, and HTML would show an empty one as no loss. */
	if (job_writes(job, RS_FORMAT_JSON) ||
	    (job_writes(job, RS_FORMAT_HTML) && !answer->is_of_store))
		rs_health_emit(job->health, false, sink);
	return true;
}

static void note_bad_traces(Job *job, RsDatabase *store)
{
	int64_t count = rs_db_number(store, "SELECT count(*) FROM traces WHERE status != 'ok'");

	if (count)
		rs_health_add(
			job->health, RS_HEALTH_NOT_RECORDED, RS_ANY_CPU, count,
			"%" G_GINT64_FORMAT
			" of the store's traces failed or are damaged; the table traces says which",
			count);
}

bool run_query(Job *job, GError **error)
{
	g_autofree char *sql = take_sql(job, error);
	Answer answer = { .lists_schema = job_value(job, "schema") };
	bool done;

	rs_map_init(&answer.pointers);
	job->pointers = &answer.pointers;
	for (const char *const *input = job->inputs; *input; input++)
		answer.is_of_store |= rs_is_database(*input);
	done = sql && check_output_is_not(job, job_value(job, "file"), error) &&
	       (answer.is_of_store ? ask_store : ask_capture)(&answer, job, sql, error);
	if (done && answer.is_of_store)
		note_bad_traces(job, answer.db);
	done = done && present(job, emit, &answer, error);
	rs_capture_query_free(answer.query);
	rs_capture_free(answer.capture);
	sqlite3_finalize(answer.rows);
	rs_db_close(answer.db);
	job->pointers = NULL;
	rs_map_clear(&answer.pointers);
	if (done)
		job->status = warn_of_health(job);
	return done;
}
