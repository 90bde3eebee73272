// SPDX-License-Identifier: GPL-2.0-or-later
/* What each command that reads one capture asks of the passes, beyond its options. */
#include "analysis/events/filter.h"
#include "base/fail.h"
#include "cli/tables.h"

#define DELAYS_IN_REPORT 3

static void replace_tables(Job *job, const char *const *names)
{
	g_ptr_array_set_size(job->usual_tables, 0);
	add_tables(job->usual_tables, names);
}

/* A report shows a little of whatever the trace can answer. */
bool prepare_report(Job *job, G_GNUC_UNUSED GError **error)
{
	RsRequest *request = &job->request;
	RsQuestion *question = &request->question;
	bool is_page = job_writes(job, RS_FORMAT_HTML), has_top = job_value(job, "top");

	request->skip_unanswerable = !job_value(job, "table");
	request->fallback = request->skip_unanswerable ? "event_counts" : NULL;
	question->latency.wants_every_kind = is_page;
	question->why.triages = true;
	question->callgraph.source = RS_STACKS_OF_TIME;
	if (!is_page && !has_top)
		question->why.delays = DELAYS_IN_REPORT;
	if (job_writes(job, RS_FORMAT_TEXT)) {
		request->view.brief_health = request->skip_unanswerable && !has_top;
		question->sched.ranks_many_cpus = true;
		question->why.form =
			has_top || job_value(job, "table") ? RS_WHY_PROSE : RS_WHY_BRIEF;
		question->callgraph.parts = RS_PARTS_ON_CPU_ONLY;
	}
	return true;
}

static RsEventForm event_form(const Job *job)
{
	if (job_writes(job, RS_FORMAT_TEXT))
		return RS_EVENTS_AS_LINES;
	if (job_writes(job, RS_FORMAT_JSON) || job_writes(job, RS_FORMAT_JSON_LINES))
		return RS_EVENTS_WITH_OBJECT;
	return job_writes(job, RS_FORMAT_CSV) ? RS_EVENTS_WITH_COLUMNS : RS_EVENTS_PLAIN;
}

static bool split_event_names(Job *job, char **values, GError **error)
{
	g_autofree char *joined = g_strjoinv(",", values);

	job->event_names = job_list(job, "event", NULL);
	for (char **name = job->event_names; *name; name++)
		if (!*g_strstrip(*name))
			return rs_fail(
				error, RS_ERROR_USAGE,
				"--event takes names such as sched_switch or 'irq:*', not '%s'",
				joined);
	job->request.question.events.names = (const char *const *)job->event_names;
	return true;
}

bool prepare_events(Job *job, GError **error)
{
	RsEventsOptions *events = &job->request.question.events;
	char **names = job_values(job, "event"), **filters = job_values(job, "filter");
	g_autoptr(RsEventFilter) filter = NULL;

	events->form = event_form(job);
	events->jobs = rs_request_jobs(&job->request);
	events->most_rows = job_value(job, "sort") ? 0 : job->request.view.top;
	if ((names || filters) && job->tables->len &&
	    !g_strv_contains((const char *const *)job->tables->pdata, "events"))
		return rs_fail(error, RS_ERROR_USAGE,
			       "--event and --filter are for the table events");
	if (names && !split_event_names(job, names, error))
		return false;
	if (!filters)
		return true;
	if (filters[1])
		return rs_fail(error, RS_ERROR_USAGE,
			       "give --filter once, with && or || inside it");
	events->filter = filters[0];
	/* A syntax error is reported before any input is opened. */
	filter = rs_event_filter_new(events->filter, error);
	return filter;
}

bool prepare_latency(Job *job, G_GNUC_UNUSED GError **error)
{
	const char *kinds = job->request.question.latency.kinds;
	bool is_text = job_writes(job, RS_FORMAT_TEXT), over_time = job_value(job, "over-time");

	if (over_time && is_text)
		replace_tables(job, RS_WORDS("totals", "over_time"));
	else if (over_time)
		g_ptr_array_insert(job->usual_tables, 0, (void *)"over_time");
	else if (is_text && kinds && (strchr(kinds, ',') || g_str_equal(kinds, "all")))
		replace_tables(job, RS_WORDS("totals", "latency"));
	if (is_text && !over_time && kinds &&
	    g_regex_match_simple("(^|,)(response|period)(,|$)", kinds, 0, 0))
		g_ptr_array_insert(job->usual_tables, 0, (void *)"periodic");
	return true;
}

bool prepare_why(Job *job, G_GNUC_UNUSED GError **error)
{
	job->request.question.why.at_is_relative |= job->request.view.relative;
	if (job_value(job, "summary"))
		replace_tables(job, job_writes(job, RS_FORMAT_TEXT) ?
					    RS_WORDS("summary") :
					    RS_WORDS("summary", "summary_totals"));
	return true;
}

bool prepare_callgraph(Job *job, G_GNUC_UNUSED GError **error)
{
	const RsCallgraphOptions *calls = &job->request.question.callgraph;

	if (job_writes(job, RS_FORMAT_TEXT) && (calls->callers || calls->callees))
		replace_tables(job, RS_WORDS("edges", "tree"));
	return true;
}

bool prepare_import(Job *job, GError **error)
{
	job->request.all_frames = job_value(job, "all-frames");
	job->request.keeps_stack_memory = job_value(job, "keep-stack-memory");
	return job_value(job, "output") ||
	       rs_fail(error, RS_ERROR_USAGE, "import needs -o OUT.syscap, or -o - for a pipe");
}
