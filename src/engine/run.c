// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/run.h"

#include "base/fail.h"
#include "engine/progress.h"

/* The merge is one thread's work, and more decoders than this only wait for it. */
#define MOST_USEFUL_JOBS 8
/* What the selected instances lack of these still comes from the others. */
#define STATE_KINDS ((RS_KINDS_TRACKED & ~RS_KIND(RS_EVENT_MARKER)) | RS_KIND(RS_EVENT_MIGRATE))

typedef struct {
	const RsPassClass *class;
	bool wanted;
	void *state; /* NULL before it begins, and once it turns out to have no answer */
} Pass;

typedef enum {
	COUNT_ONLY,
	FOLLOW_TASKS,
	FEED_PASSES,
	COLLECT_EXITS,
	LOOK_AGAIN,
	PURPOSES
} Purpose;

/* What one read leaves behind. */
typedef struct {
	RsReading *reading;
	RsTasks *tasks;
	RsTracker *tracker;
} Read;

typedef struct {
	const RsCapture *capture;
	const RsRequest *request;
	RsQuestion question;
	RsHealth *health;
	Pass passes[RS_MAX_PASSES];
	size_t n_passes;
	bool flows;
	RsSubscription subscription;
	RsKindSet selected_kinds; /* that the selected instances hold; other buffers add the rest */
	RsSelection selection;
	RsSymbols *symbols;
	RsAdvice advice;
	RsContext context;
	RsSink *sink;
	RsWork work;

	Read reads[PURPOSES];
	Purpose purpose; /* of the read under way */
	size_t looker; /* the pass that it is for, if it is a second look */
	RsSortLimit *view;
	RsThresh *thresh; /* or NULL */
	bool starts_over; /* the first read has shown that calls lack their entries */
} Analysis;

unsigned int rs_request_jobs(const RsRequest *request)
{
	return request->jobs ? request->jobs : MIN(g_get_num_processors(), MOST_USEFUL_JOBS);
}

static bool choose_passes(Analysis *analysis, GError **error)
{
	const RsRequest *request = analysis->request;

	for (const char *const *name = request->tables; *name; name++) {
		size_t pass;
		const RsTable *table = rs_find_table(analysis->request->plugins, *name, &pass);

		if (!table)
			return rs_fail(error, RS_ERROR_USAGE, "there is no table '%s'", *name);
		if (pass == SIZE_MAX)
			continue;
		if (analysis->flows && table->flows)
			return rs_fail(error, RS_ERROR_USAGE,
				       "only one table can be written while the trace is read; ask "
				       "for %s alone",
				       *name);
		analysis->flows |= table->flows;
		if (!analysis->passes[pass].wanted &&
		    !analysis->passes[pass].class->subscribe(&analysis->question,
							     &analysis->subscription, error))
			return false;
		analysis->passes[pass].wanted = true;
	}
	return true;
}

static void feed_passes(void *data, const RsBatch *batch)
{
	Analysis *analysis = data;

	if (analysis->purpose == LOOK_AGAIN)
		analysis->passes[analysis->looker].class->second_look->consume(
			analysis->passes[analysis->looker].state, batch);
	if (analysis->purpose != FEED_PASSES)
		return;
	rs_symbols_consume(analysis->symbols, batch, analysis->subscription.kinds);
	for (size_t i = 0; i < analysis->n_passes; i++)
		if (analysis->passes[i].state)
			analysis->passes[i].class->consume(analysis->passes[i].state, batch);
}

static void start_passes(void *data)
{
	Analysis *analysis = data;
	const RsRequest *request = analysis->request;
	const Read *read = &analysis->reads[FEED_PASSES];

	if (analysis->purpose != FEED_PASSES)
		return;
	analysis->view = rs_sort_limit_new(&request->view, read->reading, analysis->sink);
	rs_selection_set_place(&analysis->selection, &request->filter, read->reading->start);
	analysis->context = (RsContext){
		.question = &analysis->question,
		.capture = analysis->capture,
		.reading = read->reading,
		.tasks = read->tasks,
		.last_tasks = analysis->reads[FOLLOW_TASKS].tasks,
		.last_reading = analysis->reads[FOLLOW_TASKS].reading,
		.selection = &analysis->selection,
		.symbols = analysis->symbols,
		.health = analysis->health,
		.advice = &analysis->advice,
		.cancel = request->cancel,
		.flow = analysis->flows ? rs_sort_limit_sink(analysis->view) : NULL,
	};
	for (size_t i = 0; i < analysis->n_passes; i++)
		if (analysis->passes[i].wanted)
			analysis->passes[i].state =
				analysis->passes[i].class->begin(&analysis->context);
}

static bool can_write(void *data, GError **error)
{
	return !((Analysis *)data)->sink->failed ||
	       rs_fail(error, RS_ERROR_OUTPUT, "the output could not be written");
}

static bool has_seen_enough(void *data)
{
	const Analysis *analysis = data;
	const Pass *looker = &analysis->passes[analysis->looker];

	return analysis->purpose == LOOK_AGAIN &&
	       looker->class->second_look->has_seen_enough(looker->state);
}

static void drop_read(Read *read)
{
	g_clear_pointer(&read->tracker, rs_tracker_free);
	g_clear_pointer(&read->tasks, rs_tasks_free);
	g_clear_pointer(&read->reading, rs_reading_free);
}

/* Each read that follows tasks decodes and forwards the same, so that they get the same ids. */
static RsKindSet subscribed_kinds(const Analysis *analysis)
{
	return analysis->subscription.kinds | analysis->subscription.later_kinds;
}

/* What the tracker works out on demand has no bearing on ids, so a read gets only its own. */
static RsKindSet tracked_kinds(const Analysis *analysis)
{
	RsKindSet own = analysis->purpose == FEED_PASSES ? analysis->subscription.kinds : 0;

	if (analysis->purpose == LOOK_AGAIN)
		own = analysis->subscription.later_kinds;
	return (subscribed_kinds(analysis) & ~RS_KINDS_ON_DEMAND) | own;
}

static void choose_kinds(const Analysis *analysis, RsReading *reading)
{
	RsKindSet kinds = subscribed_kinds(analysis) | RS_KINDS_TRACKED;

	if (analysis->request->question.from_wakeup)
		kinds &= ~RS_KIND(RS_EVENT_WAKING);
	for (unsigned int i = 0; i < analysis->capture->buffers->len; i++) {
		const RsSource *source = rs_capture_buffer(analysis->capture, i)->source;
		RsBufferPlan *plan = &reading->plans[i];

		if (!plan->on_timeline)
			continue;
		plan->picked = analysis->subscription.picked[source->index];
		plan->kinds = plan->selected ? kinds :
					       (kinds & STATE_KINDS & ~analysis->selected_kinds) |
						       (kinds & RS_KIND(RS_EVENT_PICKED));
	}
}

static bool plan_read(Analysis *analysis, Purpose purpose, GError **error)
{
	const RsRequest *request = analysis->request;
	Read *read = &analysis->reads[purpose];

	drop_read(read);
	analysis->purpose = purpose;
	read->reading = rs_reading_new(analysis->capture);
	if (purpose == FEED_PASSES || purpose == LOOK_AGAIN)
		read->reading->earlier =
			analysis->reads[purpose == LOOK_AGAIN ? FEED_PASSES : FOLLOW_TASKS].reading;
	if (!rs_plan_buffers(read->reading, &request->filter, request->offsets, request->n_offsets,
			     error))
		return false;
	rs_symbols_choose_boot(analysis->symbols, read->reading);
	if (purpose != COUNT_ONLY)
		choose_kinds(analysis, read->reading);
	return true;
}

static bool read_capture(Analysis *analysis, Purpose purpose, GError **error)
{
	Read *read = &analysis->reads[purpose];

	if (!plan_read(analysis, purpose, error))
		return false;
	read->tasks = rs_tasks_new(analysis->capture->n_cpus);
	read->tracker = rs_tracker_new(read->reading, read->tasks, tracked_kinds(analysis),
				       feed_passes, analysis);
	if (rs_work_read(
		    &analysis->work, read->reading,
		    (RsWorkRead){ read->tracker, start_passes, has_seen_enough, analysis->thresh }))
		rs_tracker_finish(read->tracker);
	if (purpose == FEED_PASSES && rs_work_may_go_on(&analysis->work, NULL)) {
		rs_reading_add_health(read->reading, analysis->health);
		rs_plan_add_health(read->reading, analysis->health);
		rs_tracker_add_health(read->tracker, analysis->health);
		if (analysis->thresh)
			rs_thresh_add_health(analysis->thresh, analysis->health);
	}
	g_clear_pointer(&read->tracker, rs_tracker_free);
	return rs_work_may_go_on(&analysis->work, error);
}

/* Drops the passes that have no answer, or fails. */
static bool check_needs(Analysis *analysis, const RsReading *reading, GError **error)
{
	const RsRequest *request = analysis->request;

	for (size_t i = 0; i < analysis->n_passes; i++) {
		Pass *pass = &analysis->passes[i];
		g_autoptr(GError) lack = NULL;

		if (!pass->wanted || !pass->class->can_answer ||
		    pass->class->can_answer(&analysis->question, reading, &lack))
			continue;
		if (request->skip_plugins_unanswerable && !rs_pass_at(NULL, i))
			rs_health_add(analysis->health, RS_HEALTH_NOT_RECORDED, RS_ANY_CPU,
				      RS_NO_COUNT, "%s",
				      lack ? g_strdelimit(lack->message, "\n", ' ') :
					     "a plugin has no answer");
		else if (!request->skip_unanswerable)
			return rs_fail(error, lack ? lack->code : RS_ERROR_MISSING, "%s",
				       lack ? lack->message : "a plugin has no answer");
		pass->wanted = false;
		g_clear_pointer(&pass->state, pass->class->destroy);
	}
	return true;
}

static void select_tasks(Analysis *analysis)
{
	const RsFilter *filter = &analysis->request->filter;
	const RsTasks *tasks = analysis->reads[FOLLOW_TASKS].tasks;
	int64_t without_pid = 0;

	if (!rs_selection_set_tasks(&analysis->selection, filter, tasks))
		rs_health_add(
			analysis->health, RS_HEALTH_FILTER, RS_ANY_CPU, RS_NO_COUNT,
			"no task matches; a name must be a task's whole last name, or a glob");
	for (RsTaskId id = 1; filter->pids && id < tasks->count; id++)
		without_pid += tasks->items[id].pid == RS_NO_PID;
	if (without_pid)
		rs_health_add(
			analysis->health, RS_HEALTH_FILTER, RS_ANY_CPU, without_pid,
			"the trace does not give these tasks' processes, so --pid matches only "
			"their tids");
}

/* Only a whole read shows that there are no entries. Other traces thus pay nothing for this. */
static bool must_start_over(Analysis *analysis, Purpose after)
{
	if (analysis->thresh || !(subscribed_kinds(analysis) & RS_KINDS_CALL) ||
	    (after == FEED_PASSES && analysis->flows))
		return false;
	analysis->thresh = rs_thresh_new(analysis->reads[after].reading);
	return analysis->thresh;
}

static bool collect_exits(Analysis *analysis, GError **error)
{
	if (!plan_read(analysis, COLLECT_EXITS, error))
		return false;
	rs_work_read(&analysis->work, analysis->reads[COLLECT_EXITS].reading,
		     (RsWorkRead){ .thresh = analysis->thresh });
	rs_thresh_collect(analysis->thresh, NULL);
	analysis->starts_over = true;
	return rs_work_may_go_on(&analysis->work, error);
}

/* A task's last name, and what an instance holds, are known only at the end: they cost a read. */
static bool read_all(Analysis *analysis, GError **error)
{
	const RsFilter *filter = &analysis->request->filter;
	bool follows_tasks =
		analysis->question.names_tasks || analysis->subscription.needs_last_names;
	unsigned int reads = 1U + follows_tasks + (filter->instances != NULL);

	for (size_t i = 0; i < analysis->n_passes; i++)
		reads += analysis->passes[i].wanted && analysis->passes[i].class->second_look;
	analysis->work =
		(RsWork){ .request = analysis->request, .can_write = can_write, .data = analysis };
	rs_work_begin_part(&analysis->work, 0, 1,
			   reads * rs_capture_stored_size(analysis->capture));

	if (filter->instances) {
		if (!read_capture(analysis, COUNT_ONLY, error) ||
		    !check_needs(analysis, analysis->reads[COUNT_ONLY].reading, error))
			return false;
		analysis->selected_kinds =
			rs_reading_kinds(analysis->reads[COUNT_ONLY].reading, true);
	}
	if (follows_tasks && !read_capture(analysis, FOLLOW_TASKS, error))
		return false;
	if (follows_tasks && must_start_over(analysis, FOLLOW_TASKS))
		return collect_exits(analysis, error);
	if (analysis->question.names_tasks)
		select_tasks(analysis);
	return read_capture(analysis, FEED_PASSES, error) &&
	       (!must_start_over(analysis, FEED_PASSES) || collect_exits(analysis, error));
}

static void add_filter_health(const Analysis *analysis)
{
	const RsSelection *selection = &analysis->selection;
	const RsReading *reading = analysis->context.reading;
	const RsWindow *window = rs_selection_window_from(selection, reading->start);
	bool any_cpu = false;

	for (unsigned int cpu = 0; cpu < analysis->capture->n_cpus; cpu++)
		any_cpu |= rs_selection_has_cpu(selection, cpu);
	if (selection->cpus && !any_cpu)
		rs_health_add(analysis->health, RS_HEALTH_FILTER, RS_ANY_CPU, RS_NO_COUNT,
			      "--cpu selects none of the trace's %u CPUs",
			      analysis->capture->n_cpus);
	if (selection->has_windows && (!window || window->from > reading->end))
		rs_health_add(analysis->health, RS_HEALTH_FILTER, RS_ANY_CPU, RS_NO_COUNT,
			      RS_TIME_IS_OUTSIDE);
}

static bool look_again(Analysis *analysis, size_t pass, GError **error)
{
	const RsSecondLook *look = analysis->passes[pass].class->second_look;
	void *state = analysis->passes[pass].state;

	if (!state || !look || !look->begin(state))
		return true;
	analysis->looker = pass;
	rs_symbols_rewind(analysis->symbols);
	return read_capture(analysis, LOOK_AGAIN, error) && look->finish(state, error);
}

static bool finish_passes(Analysis *analysis, GError **error)
{
	add_filter_health(analysis);
	if (!check_needs(analysis, analysis->context.reading, error))
		return false;
	for (size_t i = 0; i < analysis->n_passes; i++)
		if (analysis->passes[i].state && analysis->passes[i].class->finish)
			analysis->passes[i].class->finish(analysis->passes[i].state);
	for (size_t i = 0; i < analysis->n_passes; i++)
		if (!look_again(analysis, i, error))
			return false;
	rs_symbols_add_health(analysis->symbols, analysis->health);
	return true;
}

static bool has_an_answer(const Analysis *analysis)
{
	for (size_t i = 0; i < analysis->n_passes; i++)
		if (analysis->passes[i].state && analysis->passes[i].class->can_answer)
			return true;
	return false;
}

static bool emit_tables(Analysis *analysis, bool flowing, GError **error)
{
	RsSink *sink = rs_sort_limit_sink(analysis->view);

	for (const char *const *name = analysis->request->tables; *name; name++) {
		size_t pass;
		const RsTable *table = rs_find_table(analysis->request->plugins, *name, &pass);

		if (table->flows != flowing ||
		    (!g_strcmp0(*name, analysis->request->fallback) && has_an_answer(analysis)))
			continue;
		if (pass == SIZE_MAX)
			rs_health_emit(analysis->health, analysis->question.brief_health, sink);
		else if (analysis->passes[pass].state)
			analysis->passes[pass].class->emit(analysis->passes[pass].state, table,
							   sink);
		if (!rs_work_may_go_on(&analysis->work, error))
			return false;
	}
	return true;
}

static void init_analysis(Analysis *analysis, const RsCapture *capture, const RsRequest *request,
			  RsSink *sink, RsHealth *health)
{
	const RsFilter *filter = &request->filter;

	*analysis = (Analysis){
		.capture = capture, .request = request, .health = health, .sink = sink
	};
	analysis->symbols = rs_symbols_new(capture, &request->symbols);
	analysis->question = request->question;
	analysis->question.tables = request->tables;
	analysis->question.more_kinds = request->plugins ? request->plugins->kinds : NULL;
	for (const RsPassClass *class; (class = rs_pass_at(request->plugins, analysis->n_passes));)
		analysis->passes[analysis->n_passes++].class = class;
	analysis->question.relative = request->view.relative;
	analysis->question.names_tasks = filter->tasks || filter->pids;
	rs_subscription_init(&analysis->subscription, capture,
			     filter->windows || filter->cpus || analysis->question.names_tasks);
}

static void clear_analysis(Analysis *analysis)
{
	for (size_t i = 0; i < analysis->n_passes; i++)
		g_clear_pointer(&analysis->passes[i].state, analysis->passes[i].class->destroy);
	rs_sort_limit_free(analysis->view);
	for (size_t i = 0; i < PURPOSES; i++)
		drop_read(&analysis->reads[i]);
	rs_thresh_free(analysis->thresh);
	rs_subscription_clear(&analysis->subscription);
	rs_selection_clear(&analysis->selection);
	rs_symbols_free(analysis->symbols);
}

bool rs_analyse(const RsCapture *capture, const RsRequest *request, RsSink *sink, RsHealth *health,
		GError **error)
{
	Analysis analysis;
	unsigned int n_notes;
	bool done;

	rs_health_add_all(health, capture->health);
	n_notes = health->len;
	init_analysis(&analysis, capture, request, sink, health);
	done = choose_passes(&analysis, error) && read_all(&analysis, error);
	if (done && analysis.starts_over) {
		RsThresh *thresh = g_steal_pointer(&analysis.thresh);

		clear_analysis(&analysis);
		g_array_set_size(health, n_notes);
		init_analysis(&analysis, capture, request, sink, health);
		analysis.thresh = thresh;
		analysis.question.has_thresh = true;
		done = choose_passes(&analysis, error) && read_all(&analysis, error);
	}
	done = done && finish_passes(&analysis, error);
	if (request->progress)
		request->progress(request->progress_data, 1);
	done = done && emit_tables(&analysis, true, error) && emit_tables(&analysis, false, error);
	clear_analysis(&analysis);
	return done;
}

static bool is_flowing(const RsRequest *request, const char *name)
{
	const RsTable *table = rs_find_table(request->plugins, name, NULL);

	return table && table->flows;
}

bool rs_analyse_each(const RsCapture *capture, const RsRequest *request, RsSink *sink,
		     RsHealth *health, GError **error)
{
	g_autoptr(GPtrArray) last = g_ptr_array_new_null_terminated(0, NULL, TRUE);
	RsRequest part = *request;
	bool has_flow = false;

	for (const char *const *name = request->tables; *name; name++) {
		g_autoptr(GArray) repeated = rs_health_new();
		const char *alone[] = { *name, NULL };

		part.tables = alone;
		if (!has_flow || !is_flowing(request, *name))
			g_ptr_array_add(last, (void *)*name);
		else if (!rs_analyse(capture, &part, sink, repeated, error))
			return false;
		has_flow |= is_flowing(request, *name);
	}
	part.tables = last->len ? (const char *const *)last->pdata : request->tables;
	return rs_analyse(capture, &part, sink, health, error);
}
