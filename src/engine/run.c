// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/run.h"

#include "base/fail.h"
#include "engine/driver.h"
#include "state/irq_state.h"

typedef struct {
	const RsPassClass *class;
	bool wanted;
	void *state; /* NULL before it begins, and once it turns out to have no answer */
	RsKindSet look_kinds;
	bool has_looked;
	RsNeedsFunc *needs; /* this and the next are from its subscription */
	bool (*settle_guess)(void *state);
} Pass;

/* One query under way. */
typedef struct {
	const RsQuery *query;
	RsQuestion question;
	Pass passes[RS_MAX_PASSES];
	size_t n_passes;
	bool flows, has_failed;
	bool guesses_tasks; /* in place of a survey */
	RsKindSet kinds; /* of the main read */
	RsHealth *first_notes; /* its health from before the reads */
	RsSelection selection;
	RsContext context;
	RsSortLimit *view;
	RsFlow flow;
} Run;

typedef struct {
	RsDriver driver;
	RsRead survey, main;
	RsSymbols *symbols;
	Run *first, *end; /* the runs that are being worked on */
	RsKindSet kinds; /* theirs together */
	size_t n_runs; /* in all */
} Analysis;

#define FOR_EACH_RUN(run, analysis) \
	for (Run * (run) = (analysis)->first; (run) < (analysis)->end; (run)++)
#define FOR_EACH_PASS(pass, run) \
	for (Pass * (pass) = (run)->passes; (pass) < (run)->passes + (run)->n_passes; (pass)++)

static void init_run(Run *run, const RsQuery *query, const RsCapture *capture)
{
	const RsRequest *request = &query->request;

	run->query = query;
	run->question = request->question;
	run->question.tables = request->tables;
	run->question.more_kinds = request->plugins ? request->plugins->kinds : NULL;
	run->question.relative = request->view.relative;
	run->question.names_tasks = request->filter.tasks || request->filter.pids;
	run->question.names_cpus = request->filter.cpus;
	run->question.names_times = request->filter.windows;
	for (const RsPassClass *class; (class = rs_pass_at(request->plugins, run->n_passes));)
		run->passes[run->n_passes++].class = class;
	rs_health_add_all(query->health, capture->health);
	run->first_notes = rs_health_new();
	rs_health_add_all(run->first_notes, query->health);
}

static void destroy_pass(Pass *pass)
{
	if (pass->state && pass->class->destroy)
		pass->class->destroy(pass->state);
	pass->state = NULL;
}

static void stop_passes(Analysis *analysis)
{
	FOR_EACH_RUN (run, analysis) {
		FOR_EACH_PASS (pass, run)
			destroy_pass(pass);
		g_clear_pointer(&run->context.pool, rs_pool_free);
		g_clear_pointer(&run->view, rs_sort_limit_free);
		rs_selection_clear(&run->selection);
	}
	g_clear_pointer(&analysis->symbols, rs_symbols_free);
}

static bool want_pass(Run *run, Pass *pass, RsSubscription *all, GError **error)
{
	const RsFilter *filter = &run->query->request.filter;
	bool filtered = filter->windows || filter->cpus || run->question.names_tasks;
	g_auto(RsSubscription) main = { 0 }, look = { 0 };

	rs_subscription_init(&main, all->capture, filtered);
	rs_subscription_init(&look, all->capture, filtered);
	if (!pass->class->subscribe(&run->question, &main, error))
		return false;
	if (pass->class->second_look && pass->class->second_look->subscribe)
		pass->class->second_look->subscribe(&look);
	rs_subscription_add(all, &main);
	rs_subscription_add(all, &look);
	run->kinds |= main.kinds;
	pass->look_kinds = look.kinds;
	pass->needs = main.needs;
	pass->settle_guess = main.settle_guess;
	pass->wanted = true;
	return true;
}

static bool choose_passes(Run *run, bool is_alone, RsSubscription *all, GError **error)
{
	const RsRequest *request = &run->query->request;

	for (const char *const *name = request->tables; *name; name++) {
		size_t pass;
		const RsTable *table = rs_find_table(request->plugins, *name, &pass);

		if (!table)
			return rs_fail(error, RS_ERROR_USAGE, "there is no table '%s'", *name);
		if (pass == SIZE_MAX)
			continue;
		if (run->flows && table->flows)
			return rs_fail(error, RS_ERROR_USAGE,
				       "only one table can be written while the trace is read; ask "
				       "for %s alone",
				       *name);
		run->flows |= table->flows;
		if (!run->passes[pass].wanted && !want_pass(run, &run->passes[pass], all, error))
			return false;
	}
	run->guesses_tasks = run->question.names_tasks && is_alone && !all->needs_last_names &&
			     !request->filter.instances;
	FOR_EACH_PASS (pass, run)
		run->guesses_tasks &= !pass->wanted || pass->settle_guess;
	all->needs_last_names |= run->question.names_tasks && !run->guesses_tasks;
	return true;
}

static void drop_pass(Pass *pass)
{
	pass->wanted = false;
	destroy_pass(pass);
}

static void drop_passes(Run *run)
{
	FOR_EACH_PASS (pass, run)
		drop_pass(pass);
}

/* Drops the passes that have no answer, or fails. */
static bool check_needs(Run *run, const RsReading *reading, GError **error)
{
	const RsQuery *query = run->query;

	FOR_EACH_PASS (pass, run) {
		g_autoptr(GError) lack = NULL;

		if (!pass->wanted || !pass->class->can_answer ||
		    pass->class->can_answer(&run->question, reading, &lack))
			continue;
		if (!lack)
			rs_set_error(&lack, RS_ERROR_MISSING, "a plugin has no answer");
		if (query->request.skip_plugins_unanswerable &&
		    !rs_pass_at(NULL, (size_t)(pass - run->passes))) {
			rs_health_add(query->health, RS_HEALTH_NOT_RECORDED, RS_ANY_CPU,
				      RS_NO_COUNT, "%s", g_strdelimit(lack->message, "\n", ' '));
		} else if (!query->request.skip_unanswerable) {
			run->has_failed = query->lack && lack->code == RS_ERROR_MISSING;
			drop_passes(run);
			rs_set_error(run->has_failed ? query->lack : error, lack->code, "%s",
				     lack->message);
			return run->has_failed;
		}
		drop_pass(pass);
	}
	return true;
}

/* The main read skips only if every pass allows it. */
static bool may_skip(const Analysis *analysis)
{
	FOR_EACH_RUN (run, analysis)
		FOR_EACH_PASS (pass, run)
			if (pass->wanted && !pass->needs)
				return false;
	return true;
}

static bool is_needed(const void *data, const RsReach *reach)
{
	FOR_EACH_RUN (run, (const Analysis *)data)
		FOR_EACH_PASS (pass, run)
			if (pass->state && pass->needs(pass->state, reach))
				return true;
	return false;
}

/* Finds what the main read must know from its start, but only the end of the trace shows. */
static bool survey(Analysis *analysis, GError **error)
{
	RsDriver *driver = &analysis->driver;
	bool is_looked_at = may_skip(analysis) && driver->request->filter.windows, is_stale;
	/* Counting alone is faster, but cannot use checkpoints. */
	bool follows_tasks =
		driver->subscription.needs_last_names || (is_looked_at && rs_driver_carry(driver));

	if (!(follows_tasks ? rs_driver_survey(driver, &analysis->survey, is_looked_at, error) :
			      rs_driver_count(driver, &analysis->survey, 0, error)) ||
	    !rs_driver_learn(driver, &analysis->survey, &is_stale, error))
		return false;
	FOR_EACH_RUN (run, analysis)
		if (driver->request->filter.instances &&
		    !check_needs(run, analysis->survey.reading, error))
			return false;
	return !follows_tasks || !is_stale ||
	       rs_driver_survey(driver, &analysis->survey, is_looked_at, error);
}

static void select_tasks(Run *run, const RsTasks *tasks)
{
	const RsFilter *filter = &run->query->request.filter;
	int64_t without_pid = 0;

	if (!rs_selection_set_tasks(&run->selection, filter, tasks))
		rs_health_add(
			run->query->health, RS_HEALTH_FILTER, RS_ANY_CPU, RS_NO_COUNT,
			"no task matches; a name must be a task's whole last name, or a glob");
	for (RsTaskId id = 1; filter->pids && id < tasks->count; id++)
		without_pid += tasks->items[id].pid == RS_NO_PID;
	if (without_pid)
		rs_health_add(
			run->query->health, RS_HEALTH_FILTER, RS_ANY_CPU, without_pid,
			"the trace does not give these tasks' processes, so --pid matches only "
			"their tids");
}

static void start_run(Analysis *analysis, Run *run)
{
	const RsRequest *request = &run->query->request;
	const RsReading *reading = analysis->main.reading;

	run->question.has_thresh = analysis->driver.thresh;
	run->view = rs_sort_limit_new(&request->view, reading, run->query->sink);
	if (run->question.names_tasks && !run->guesses_tasks)
		select_tasks(run, analysis->survey.tasks);
	rs_selection_set_place(&run->selection, &request->filter, reading->start);
	run->flow = (RsFlow){ rs_sort_limit_sink(run->view), false };
	run->context = (RsContext){
		.question = &run->question,
		.capture = reading->capture,
		.reading = reading,
		.tasks = analysis->main.tasks,
		.last_tasks = analysis->survey.tasks,
		.last_reading = analysis->survey.reading,
		.selection = &run->selection,
		.guessed_tasks = run->guesses_tasks ? &request->filter : NULL,
		.symbols = analysis->symbols,
		.health = run->query->health,
		.cancel = request->cancel,
		.flow = &run->flow,
		.carry = rs_driver_carry(&analysis->driver),
		.pool = rs_pool_new(),
	};
	FOR_EACH_PASS (pass, run)
		if (pass->wanted)
			pass->state = pass->class->begin(&run->context);
}

static void start_passes(void *data)
{
	Analysis *analysis = data;

	analysis->symbols =
		rs_symbols_new(analysis->driver.capture, &analysis->driver.request->symbols);
	rs_symbols_choose_boot(analysis->symbols, analysis->main.reading);
	FOR_EACH_RUN (run, analysis)
		start_run(analysis, run);
}

static void feed_passes(void *data, const RsBatch *batch)
{
	Analysis *analysis = data;

	rs_symbols_consume(analysis->symbols, batch, analysis->kinds);
	FOR_EACH_RUN (run, analysis)
		FOR_EACH_PASS (pass, run)
			if (pass->state)
				pass->class->consume(pass->state, batch);
}

/* Few traces lack entries or exits, so starting over for those is cheaper than a survey. */
static bool read_main(Analysis *analysis, GError **error)
{
	RsLook look = { .start = start_passes,
			.consume = feed_passes,
			.data = analysis,
			.needs = may_skip(analysis) ? is_needed : NULL };
	bool is_stale = false, is_looked_at = false;

	FOR_EACH_RUN (run, analysis) {
		look.kinds |= run->kinds;
		FOR_EACH_PASS (pass, run)
			is_looked_at |= pass->look_kinds != 0;
	}
	analysis->kinds = look.kinds;
	if (!rs_driver_read(&analysis->driver, &analysis->main, &look, is_looked_at, error) ||
	    (!analysis->survey.reading &&
	     !rs_driver_learn(&analysis->driver, &analysis->main, &is_stale, error)))
		return false;
	if (!is_stale)
		return true;
	stop_passes(analysis);
	FOR_EACH_RUN (run, analysis)
		rs_health_add_all(g_array_set_size(run->query->health, 0), run->first_notes);
	return rs_driver_read(&analysis->driver, &analysis->main, &look, is_looked_at, error);
}

/* Checks a guess at the selected tasks. If it was wrong, the main read has served as the survey. */
static bool settle_tasks(Analysis *analysis, GError **error)
{
	Run *run = analysis->first;
	bool was_right = true;

	if (!run->guesses_tasks)
		return true;
	select_tasks(run, analysis->main.tasks);
	FOR_EACH_PASS (pass, run)
		was_right &= !pass->state || pass->settle_guess(pass->state);
	if (was_right)
		return true;
	stop_passes(analysis);
	rs_health_add_all(g_array_set_size(run->query->health, 0), run->first_notes);
	run->guesses_tasks = false;
	rs_read_clear(&analysis->survey);
	analysis->survey = analysis->main;
	analysis->main = (RsRead){ 0 };
	return read_main(analysis, error);
}

static void add_health(const Analysis *analysis, const Run *run)
{
	const RsSelection *selection = &run->selection;
	const RsReading *reading = analysis->main.reading;
	const RsWindow *window = rs_selection_window_from(selection, reading->start);
	RsHealth *health = run->query->health;
	RsKindSet kinds = run->kinds;
	bool any_cpu = false;

	rs_health_add_all(health, analysis->main.health);
	for (size_t i = 0; i < run->n_passes; i++)
		kinds |= run->passes[i].look_kinds;
	if (analysis->driver.thresh && (kinds & RS_KINDS_CALL))
		rs_thresh_add_health(analysis->driver.thresh, health);
	for (unsigned int cpu = 0; cpu < reading->capture->n_cpus; cpu++)
		any_cpu |= rs_selection_has_cpu(selection, cpu);
	if (selection->cpus && !any_cpu)
		rs_health_add(health, RS_HEALTH_FILTER, RS_ANY_CPU, RS_NO_COUNT,
			      "--cpu selects none of the trace's %u CPUs",
			      reading->capture->n_cpus);
	if (selection->has_windows && (!window || window->from > reading->end))
		rs_health_add(health, RS_HEALTH_FILTER, RS_ANY_CPU, RS_NO_COUNT,
			      RS_TIME_IS_OUTSIDE);
}

static bool waits_to_look(const Pass *pass)
{
	return pass->state && pass->class->second_look && !pass->has_looked;
}

/* Begins the pass's look, unless it must wait for the pass whose results it reads. */
static bool begin_look(Run *run, Pass *pass, GArray *looks, GPtrArray *lookers)
{
	const RsSecondLook *class = pass->class->second_look;
	RsLook look = { .kinds = pass->look_kinds,
			.consume = class->consume,
			.data = pass->state,
			.needs = class->needs };
	const void *results = NULL;

	FOR_EACH_PASS (other, run) {
		if (other->class != class->reads)
			continue;
		if (waits_to_look(other))
			return false;
		results = other->state;
	}
	pass->has_looked = !class->begin(pass->state, results, &look.windows);
	if (!pass->has_looked) {
		g_array_append_val(looks, look);
		g_ptr_array_add(lookers, pass);
	}
	return true;
}

/* Each round is one read, for all the looks that wait for no other. */
static bool look_again(Analysis *analysis, GError **error)
{
	for (bool has_begun = true; has_begun;) {
		g_autoptr(GArray) looks = g_array_new(FALSE, FALSE, sizeof(RsLook));
		g_autoptr(GPtrArray) lookers = g_ptr_array_new();

		has_begun = false;
		FOR_EACH_RUN (run, analysis)
			FOR_EACH_PASS (pass, run)
				if (waits_to_look(pass))
					has_begun |= begin_look(run, pass, looks, lookers);
		if (!rs_driver_look(&analysis->driver, analysis->symbols,
				    (RsLook *)(void *)looks->data, looks->len, error))
			return false;
		for (unsigned int i = 0; i < lookers->len; i++) {
			Pass *pass = lookers->pdata[i];

			pass->has_looked = true;
			if (!pass->class->second_look->finish(pass->state, error))
				return false;
		}
	}
	return true;
}

static bool has_an_answer(const Run *run)
{
	for (size_t i = 0; i < run->n_passes; i++)
		if (run->passes[i].state && run->passes[i].class->can_answer)
			return true;
	return false;
}

static bool emit_tables(const Analysis *analysis, const Run *run, bool flowing, GError **error)
{
	const RsRequest *request = &run->query->request;
	RsSink *sink = rs_sort_limit_sink(run->view);

	for (const char *const *name = request->tables; *name && !run->has_failed; name++) {
		size_t pass;
		const RsTable *table = rs_find_table(request->plugins, *name, &pass);

		if (table->flows != flowing ||
		    (!g_strcmp0(*name, request->fallback) && has_an_answer(run)))
			continue;
		if (pass == SIZE_MAX)
			rs_health_emit(run->query->health, run->query->request.view.brief_health,
				       sink);
		else if (run->passes[pass].state)
			run->passes[pass].class->emit(run->passes[pass].state, table, sink);
		if (!rs_driver_may_go_on(&analysis->driver, error))
			return false;
	}
	return true;
}

/* Takes the runs from the end of the main read to their last table. */
static bool answer(Analysis *analysis, bool is_last, GError **error)
{
	const RsRequest *request = analysis->driver.request;

	FOR_EACH_RUN (run, analysis) {
		const RsQuery *query = run->query;

		add_health(analysis, run);
		if (query->follow_up && !query->follow_up(query->data, &run->question))
			drop_passes(run);
		if (!check_needs(run, analysis->main.reading, error))
			return false;
		FOR_EACH_PASS (pass, run)
			if (pass->state && pass->class->finish)
				pass->class->finish(pass->state);
	}
	if (!look_again(analysis, error))
		return false;
	rs_symbols_add_health(analysis->symbols, analysis->end[-1].query->health);
	if (is_last && request->progress)
		request->progress(request->progress_data, 1);
	FOR_EACH_RUN (run, analysis) {
		if (!emit_tables(analysis, run, true, error) ||
		    !emit_tables(analysis, run, false, error))
			return false;
		drop_passes(run);
	}
	return true;
}

/* The runs share one main read. Those that follow up on the others are answered after them. */
static bool run_group(Analysis *analysis, bool is_last, GError **error)
{
	Run *first = analysis->first, *end = analysis->end, *later = first;
	bool done = read_main(analysis, error) && settle_tasks(analysis, error);

	while (later < end && !later->query->follow_up)
		later++;
	analysis->end = later;
	done = done && answer(analysis, is_last && later == end, error);
	analysis->first = later;
	analysis->end = end;
	done = done && (later == end || answer(analysis, is_last, error));
	analysis->first = first;
	stop_passes(analysis);
	return done;
}

static bool can_write(void *data, GError **error)
{
	FOR_EACH_RUN (run, (Analysis *)data)
		if (run->query->sink->failed)
			return rs_fail(error, RS_ERROR_OUTPUT, "the output could not be written");
	return true;
}

/* A sink takes one table at a time, so a table that flows ends the runs that share a main read. */
static Run *end_of_group(Run *run, Run *end)
{
	while (run < end - 1 && !run->flows)
		run++;
	return run + 1;
}

static bool may_start_over(const RsDriver *driver)
{
	RsKindSet kinds = driver->subscription.kinds;

	return (kinds & RS_KINDS_CALL) ||
	       ((kinds & RS_KINDS_FROM_INTERRUPTS) && rs_interrupts_may_mislead(driver->capture));
}

/* The progress counts a read for each pass that may look again, though looks can share one. */
static bool prepare(Analysis *analysis, GError **error)
{
	RsDriver *driver = &analysis->driver;
	unsigned int reads = 0, most_looks = 0;
	bool surveys = driver->request->filter.instances, flows = false;

	FOR_EACH_RUN (run, analysis) {
		unsigned int looks = 0;

		if (!choose_passes(run, analysis->n_runs == 1, &driver->subscription, error))
			return false;
		FOR_EACH_PASS (pass, run)
			looks += pass->look_kinds != 0;
		most_looks = MAX(most_looks, looks);
		reads += run->flows || run == analysis->end - 1;
		flows |= run->flows;
	}
	/* Once rows have flowed, it is too late to start over. */
	surveys |= driver->subscription.needs_last_names || (flows && may_start_over(driver));
	rs_driver_begin_phase(driver, 0, 1,
			      (surveys + reads + most_looks) *
				      rs_capture_stored_size(driver->capture));
	return !surveys || survey(analysis, error);
}

bool rs_analyse_queries(const RsCapture *capture, const RsQuery *queries, size_t count,
			GError **error)
{
	const RsRequest *request = &queries->request;
	g_autofree Run *runs = g_new0(Run, count);
	Analysis analysis = { .first = runs, .end = runs + count, .n_runs = count };
	bool done;

	rs_driver_init(&analysis.driver, capture, request, can_write, &analysis);
	for (size_t i = 0; i < count; i++)
		init_run(&runs[i], &queries[i], capture);
	done = prepare(&analysis, error);
	for (; done && analysis.first < runs + count; analysis.first = analysis.end) {
		analysis.end = end_of_group(analysis.first, runs + count);
		done = run_group(&analysis, analysis.end == runs + count, error);
	}
	if (!done && request->progress)
		request->progress(request->progress_data, 1);
	for (size_t i = 0; i < count; i++)
		g_array_unref(runs[i].first_notes);
	rs_read_clear(&analysis.survey);
	rs_read_clear(&analysis.main);
	rs_driver_clear(&analysis.driver);
	return done;
}

bool rs_analyse(const RsCapture *capture, const RsRequest *request, RsSink *sink, RsHealth *health,
		GError **error)
{
	return rs_analyse_queries(capture, &(RsQuery){ *request, sink, .health = health }, 1,
				  error);
}

/*
 * A flowing table that cannot join the rest is a query of its own, whose notes would only repeat.
 * So is `findings`, which then chooses its delays as a report does, and not by their length.
 */
bool rs_analyse_each(const RsCapture *capture, const RsRequest *request, RsSink *sink,
		     RsHealth *health, GError **error)
{
	size_t n_tables = g_strv_length((char **)request->tables), n_rest = 0, count = 0;
	const char **rest = g_new0(const char *, n_tables + 1);
	const char **alone = g_new0(const char *, 2 * n_tables);
	RsQuery *queries = g_new(RsQuery, n_tables + 1);
	g_autoptr(GArray) repeated = rs_health_new();
	bool has_flow = false, done;

	for (const char *const *name = request->tables; *name; name++) {
		size_t pass;
		const RsTable *table = rs_find_table(request->plugins, *name, &pass);
		bool is_findings = g_str_equal(*name, "findings");

		if (is_findings || (table && table->flows && has_flow)) {
			alone[2 * count] = *name;
			queries[count] = (RsQuery){ *request, sink, .health = repeated };
			queries[count].request.tables = &alone[2 * count];
			queries[count].request.question.why.triages = is_findings;
			queries[count].request.question.why.findings_stand_alone = is_findings;
			count++;
		} else {
			rest[n_rest++] = *name;
			has_flow |= table && table->flows;
		}
	}
	queries[count] = (RsQuery){ *request, sink, .health = health };
	queries[count].request.tables = rest;
	done = rs_analyse_queries(capture, queries, count + 1, error);
	g_free(queries);
	g_free(alone);
	g_free(rest);
	return done;
}
