// SPDX-License-Identifier: GPL-2.0-or-later
/* A read that resumes from checkpoints gives what a straight read gives, whatever the cache holds.
 */
#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

#include "engine/cache.h"
#include "support/analyse.h"
#include "support/kernel_events.h"

#define SEEDS 6
#define CPUS 3
#define TIDS 40
#define STEPS 12000 /* enough for several blocks on each CPU */
#define STEP_NS (10 * US)
#define END_OF_SILENCE "+59ms,+61ms" /* halfway through those steps */
#define SETTLE_US 30000
#define FAILED "failed: "
#define SPACING 400
#define ROOMY (64 << 20)

static unsigned int straight_reads, stretches_read, stretches_met;

static void count_read(G_GNUC_UNUSED const char *domain, G_GNUC_UNUSED GLogLevelFlags level,
		       const char *message, G_GNUC_UNUSED void *data)
{
	g_auto(GStrv) words = g_strsplit(message, " ", 0);

	if (g_str_has_prefix(message, "resuming")) {
		stretches_read += (unsigned int)g_ascii_strtoull(words[2], NULL, 10);
		stretches_met += (unsigned int)g_ascii_strtoull(words[4], NULL, 10);
	} else {
		straight_reads++;
	}
}

/* A tid that runs nowhere. The high ones are rare, so they sleep through many checkpoints. */
static int pick_tid(const Trace *trace, GRand *random)
{
	int tid = g_rand_int_range(random, 1, g_rand_int_range(random, 0, 200) ? 10 : TIDS);

	for (unsigned int cpu = 0; cpu < CPUS; cpu++)
		if (trace->running[cpu] == tid)
			return pick_tid(trace, random);
	return tid;
}

static void play_rare_step(Trace *trace, GRand *random, unsigned int cpu, uint64_t time)
{
	int tid = pick_tid(trace, random), current = trace->running[cpu];
	g_autofree char *name = g_strdup_printf("name%d", g_rand_int_range(random, 0, 50));

	switch (g_rand_int_range(random, 0, 7)) {
	case 0:
		ring_lose(trace_ring(trace, cpu), g_rand_boolean(random) ? 7 : UNCOUNTED);
		break;
	case 1:
		emit_exit(trace, cpu, time);
		emit_switch(trace, cpu, time, current, current ? DEAD : RUNNABLE, tid);
		break;
	case 2:
		emit_fork(trace, cpu, time, tid);
		emit_wake(trace, cpu, time, "sched_wakeup_new", tid);
		break;
	case 3:
		emit_rename(trace, cpu, time, name);
		break;
	case 4:
		emit_exec(trace, cpu, time, tid);
		break;
	case 5:
		trace_set_prio(trace, tid, g_rand_int_range(random, 90, 130));
		break;
	default:
		/* This task is known only to the reads that decode every record. */
		trace_record(trace, cpu, time, g_rand_int_range(random, 5000, 20000), "print",
			     VALUES(TEXT("buf", name)));
	}
}

static void play_step(Trace *trace, GRand *random, unsigned int cpu, uint64_t time)
{
	static const uint64_t states[] = { ASLEEP, ASLEEP, BLOCKED, RUNNABLE, PREEMPTED };
	int choice = g_rand_int_range(random, 0, 100), tid = pick_tid(trace, random);
	uint64_t frame = inside(trace, "schedule");

	if (choice < 45) {
		wake_for(trace, cpu, time, tid, cpu);
		emit_switch(trace, cpu, time + US, trace->running[cpu],
			    states[choice % (int)G_N_ELEMENTS(states)], choice % 7 ? tid : IDLE);
	} else if (choice < 60) {
		emit_marker(trace, cpu, time, choice % 2 ? "B|3|frame" : "E|3");
	} else if (choice < 70) {
		emit_stack(trace, cpu, time, &frame, 1);
	} else if (choice < 80) {
		emit_call(trace, cpu, time, time + US, "work", 0);
	} else if (choice < 84) {
		enter_softirq(trace, cpu, time, 3);
		leave_softirq(trace, cpu, time + US, 3);
	} else if (choice < 98) {
		emit_tick(trace, cpu, time);
	} else {
		play_rare_step(trace, random, cpu, time);
	}
}

static void play(Trace *trace, GRand *random, uint64_t from, unsigned int steps, bool steps_back)
{
	for (unsigned int i = 0; i < steps; i++) {
		/* The last CPU falls silent for a while, so that one span or gap is long. */
		bool is_quiet = i > steps / 4 && i < steps / 2;
		unsigned int cpu = (unsigned int)g_rand_int_range(random, 0, CPUS - is_quiet);

		if (i == steps / 3 && !steps_back)
			ring_lose(trace_ring(trace, CPUS - 1), 100);
		if (steps_back && i == steps * 3 / 4) {
			from -= steps / 4 * STEP_NS;
			for (unsigned int each = 0; each < CPUS; each++)
				ring_open_page(trace_ring(trace, each), from + i * STEP_NS);
		}
		play_step(trace, random, cpu, from + i * STEP_NS);
	}
}

/* The cache passes over a file that has only just been written. */
static void let_settle(const char *path)
{
	struct stat status;

	g_assert_true(!stat(path, &status));
	g_usleep(status.st_ctim.tv_nsec ? SETTLE_US : 3 * G_USEC_PER_SEC);
}

static const char *save_random_trace(unsigned int seed, unsigned int steps)
{
	static const TraceConfig forms[] = {
		{ .container = AS_DAT_V6, .cpus = CPUS },
		{ .container = AS_DAT_V7, .compression = "zstd", .cpus = CPUS },
		{ .container = AS_DIRECTORY, .cpus = CPUS },
	};
	g_autoptr(Trace) trace = kernel_trace_new(&forms[seed % G_N_ELEMENTS(forms)]);
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	g_autofree char *name = g_strdup_printf("trace%u", seed);
	const char *path;

	play(trace, random, SECONDS, steps, seed % 4 == 2);
	if (seed % 2) {
		trace_add_instance(trace, "late", trace->instance->clock);
		play(trace, random, SECONDS + steps * STEP_NS * (seed % 4 + 2) / 4, steps / 3,
		     false);
	}
	path = trace_save(trace, name);
	let_settle(path);
	return path;
}

/* Unlike a Result, this keeps the lines of a listing and the counts of rows left out. */
typedef struct {
	RsSink sink;
	GString *text;
	RsTable table;
} Dump;

static void dump_table(RsSink *sink, const RsTable *table)
{
	((Dump *)sink)->table = *table;
	g_string_append_printf(((Dump *)sink)->text, "%s\n", table->name);
}

static void dump_row(RsSink *sink, const RsCell *cells)
{
	Dump *dump = (Dump *)sink;

	for (size_t i = 0; i < dump->table.n_columns; i++) {
		const RsColumn *column = &dump->table.columns[i];

		if (!cells[i].known || (!column->name && column->type != RS_COLUMN_LINES))
			g_string_append(dump->text, "-");
		else if (rs_column_is_text(column))
			g_string_append(dump->text, cells[i].text);
		else
			g_string_append_printf(dump->text, "%" G_GINT64_FORMAT, cells[i].number);
		g_string_append_c(dump->text, ' ');
	}
}

static void dump_end(RsSink *sink, uint64_t rows_left_out)
{
	g_string_append_printf(((Dump *)sink)->text, "%" G_GUINT64_FORMAT "\n", rows_left_out);
}

static char *answer(const RsCapture *capture, Query query, RsSeekOptions seek)
{
	Dump dump = { .sink = { dump_table, dump_row, dump_end, false },
		      .text = g_string_new(NULL) };
	g_autofree char *tables = g_strconcat(query.tables, " health", NULL);
	g_autoptr(GError) error = NULL;

	query.tables = tables;
	query.request.seek = seek;
	query.request.always_pipelines = true;
	if (!analyse_into(capture, &query, &dump.sink, &error))
		g_string_printf(dump.text, FAILED "%s", error->message);
	return g_string_free(dump.text, FALSE);
}

static RsSeekOptions cached(void)
{
	return (RsSeekOptions){ 1, scratch_path("cache"), ROOMY, SPACING };
}

/* Returns how many straight reads it took. */
static unsigned int expect_same(const RsCapture *capture, const Query *query, RsSeekOptions seek)
{
	g_autofree char *wanted = answer(capture, *query, (RsSeekOptions){ 0 });
	unsigned int before = straight_reads;
	g_autofree char *got = answer(capture, *query, seek);

	expect(!g_str_has_prefix(wanted, FAILED));
	expect(g_str_equal(got, wanted));
	return straight_reads - before;
}

static char *random_windows(GRand *random)
{
	GString *times = g_string_new(NULL);

	for (int left = g_rand_int_range(random, 0, 4) ? 1 : 2; left--;) {
		int from = g_rand_int_range(random, 0, STEPS * 16);

		g_string_append_printf(times, "+%dus,+%dus%s", from,
				       from + g_rand_int_range(random, 1, 5000), left ? " " : "");
	}
	return g_string_free(times, FALSE);
}

static void resumed_reads_equal_straight_ones(void)
{
	const Query queries[] = {
		{ .tables = "spans cpus", .cpus = "0,2" },
		{ .tables = "tasks cpus" },
		{ .tables = "tasks spans", .task = "name1*" },
		{ .tables = "latency totals histogram worst over_time",
		  .request.question.latency.kinds = "wakeup,preempt,sleep" },
		{ .tables = "latency worst", .task = "task3", .instance = "top" },
		{ .tables = "events" },
		{ .tables = "events", .request.question.events.form = RS_EVENTS_AS_LINES },
		{ .tables = "marks", .task = "task3" },
		{ .tables = "spans event_counts", .task = "task3" },
		{ .tables = "events", .pids = "3,4" },
		{ .tables = "delays causes chain notes evidence" },
		{ .tables = "latency worst",
		  .request.question.latency.kinds = "softirq,marker,function,process" },
	};

	stretches_read = stretches_met = 0;
	for (unsigned int seed = 0; seed < SEEDS; seed++) {
		g_autoptr(RsCapture) capture = import_file(save_random_trace(seed, STEPS));
		g_autoptr(GRand) random = g_rand_new_with_seed(seed);

		for (unsigned int i = 0; i < 4 * G_N_ELEMENTS(queries); i++) {
			g_autofree char *times =
				i % 4 == 1 ? g_strdup(END_OF_SILENCE) : random_windows(random);
			Query query = queries[i / 4];
			RsSeekOptions seek = cached();
			unsigned int reads;

			set_case("seed %u, query %u, --time %s", seed, i / 4, times);
			query.times = times;
			query.request.jobs = 1 + i % 3;
			seek.spacing = SPACING / (1 + seed % 3);
			reads = expect_same(capture, &query, seek);
			if (i % 4 && !query.instance)
				expect_int(reads, 0);
		}
	}
	expect(stretches_read > 0 && stretches_read < stretches_met / 2);
}

static void one_read_serves_those_that_decode_other_records(void)
{
	const Query firsts[] = { { .tables = "tasks event_counts functions" },
				 { .tables = "events" } };
	const Query looks[] = { { .tables = "spans cpus" },
				{ .tables = "latency worst", .task = "task3" },
				{ .tables = "events",
				  .request.question.events.form = RS_EVENTS_AS_LINES } };

	for (unsigned int seed = 0; seed < SEEDS; seed += 2) {
		g_autoptr(RsCapture) capture = import_file(save_random_trace(seed, STEPS));
		g_autoptr(GRand) random = g_rand_new_with_seed(seed);

		for (size_t i = 0; i < G_N_ELEMENTS(firsts) * G_N_ELEMENTS(looks); i++) {
			g_autofree char *times = random_windows(random);
			Query look = looks[i % G_N_ELEMENTS(looks)];

			set_case("seed %u, pair %zu, --time %s", seed, i, times);
			if (i % G_N_ELEMENTS(looks) == 0) {
				scratch_remove("cache");
				expect_same(capture, &firsts[i / G_N_ELEMENTS(looks)], cached());
			}
			look.times = times;
			/* Where the clock steps far back or a record is damaged, plans may differ.
			 */
			expect(expect_same(capture, &look, cached()) == 0 || seed % 4 == 2);
		}
	}
}

static void passes_that_cannot_resume_read_straight_after_the_survey(void)
{
	const Query queries[] = {
		{ .tables = "tasks", .task = "task3", .cpus = "1" },
		{ .tables = "marks functions", .task = "task3" },
	};
	g_autoptr(RsCapture) capture = import_file(save_random_trace(0, STEPS));

	for (size_t i = 0; i < G_N_ELEMENTS(queries); i++) {
		Query query = queries[i];
		unsigned int reads;

		set_case("%s", query.tables);
		scratch_remove("cache");
		reads = expect_same(capture, &query, cached());
		query.times = "+20ms,+60ms";
		query.task = "task4";
		expect(reads >= 2);
		expect(expect_same(capture, &query, cached()) >= 1);
		expect_int(expect_same(capture, &queries[i], cached()), reads - 1);
	}
}

static void a_survey_serves_the_main_read_without_a_cache(void)
{
	g_autoptr(RsCapture) capture = import_file(save_random_trace(0, STEPS));

	expect_int(expect_same(capture, QUERY("events", .times = "+50ms,+51ms"),
			       (RsSeekOptions){ .least_input = 1, .spacing = SPACING }),
		   1);
}

static void a_stopped_read_leaves_checkpoints_that_later_ones_extend(void)
{
	const Query queries[] = { { .tables = "spans tasks" },
				  { .tables = "events", .pids = "3,4" } };
	g_autoptr(RsCapture) capture = import_file(save_random_trace(1, STEPS));

	for (size_t i = 0; i < G_N_ELEMENTS(queries); i++) {
		g_autoptr(Result) stopped = result_new();
		Query query = queries[i];
		unsigned int left;

		set_case("%s", query.tables);
		query.request.seek = cached();
		stopped->fail_at_row = 300;
		expect(!analyse_into(capture, &query, &stopped->sink, NULL));
		query.times = "+90ms,+95ms";
		stretches_met = 0;
		expect_int(expect_same(capture, &query, cached()), 0);
		left = stretches_met;
		query.times = "+20ms,+100ms";
		stretches_met = 0;
		expect_int(expect_same(capture, &query, cached()), 0);
		expect(stretches_met > left);
	}
}

#define LOOK QUERY("tasks spans", .times = "+20ms,+21ms")
#define OTHER QUERY("cpus functions") /* the look's checkpoints lack the calls */

/* Returns the paths of the cache's files. */
static GPtrArray *list_cache(void)
{
	g_autoptr(GDir) listing = g_dir_open(scratch_path("cache"), 0, NULL);
	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);

	for (const char *name; listing && (name = g_dir_read_name(listing));)
		g_ptr_array_add(paths, g_build_filename(scratch_path("cache"), name, NULL));
	return paths;
}

static unsigned int count_cached(void)
{
	g_autoptr(GPtrArray) paths = list_cache();

	return paths->len;
}

/* Returns the path of the one file, for g_free(). */
static char *fill_cache(const RsCapture *capture)
{
	g_autoptr(GPtrArray) paths = NULL;

	expect_int(expect_same(capture, LOOK, cached()), 1);
	expect_int(expect_same(capture, LOOK, cached()), 0);
	paths = list_cache();
	g_assert_cmpuint(paths->len, ==, 1);
	return g_strdup(paths->pdata[0]);
}

static void overwrite(const char *path, const char *bytes, size_t size)
{
	int fd = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC);

	g_assert_true(fd >= 0 && rs_write_all(fd, bytes, size) && !close(fd));
}

static void a_change_that_keeps_the_size_and_the_mtime_makes_the_cache_stale(void)
{
	const char *path = save_random_trace(0, STEPS / 3);
	g_autoptr(RsCapture) before = import_file(path);
	g_autoptr(RsCapture) after = NULL;
	g_autofree char *bytes = NULL;
	struct stat status;
	size_t size;

	g_free(fill_cache(before));
	g_assert_true(!stat(path, &status) && g_file_get_contents(path, &bytes, &size, NULL));
	for (char *name = bytes; (name = memmem(name, size - (size_t)(name - bytes), "task3", 5));)
		*name = 'T';
	overwrite(path, bytes, size);
	utimensat(AT_FDCWD, path, (struct timespec[]){ status.st_atim, status.st_mtim }, 0);
	let_settle(path);
	after = import_file(path);
	expect_int(expect_same(after, LOOK, cached()), 1);
}

static void a_cut_or_garbled_file_is_replaced(void)
{
	g_autoptr(RsCapture) capture = import_file(save_random_trace(0, STEPS / 3));
	g_autofree char *path = fill_cache(capture), *bytes = NULL;
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	size_t size;

	g_assert_true(g_file_get_contents(path, &bytes, &size, NULL));
	for (unsigned int i = 0; i < 16; i++) {
		size_t at = i < 4 ? 3 * i : (size_t)g_rand_int_range(random, 0, (int)size);

		set_case("%s at %zu", i % 2 ? "garbled" : "cut", at);
		bytes[at] ^= 1;
		overwrite(path, bytes, i % 2 ? size : at);
		bytes[at] ^= 1;
		expect_int(expect_same(capture, LOOK, cached()), 1);
		expect_int(expect_same(capture, LOOK, cached()), 0);
	}
}

static int64_t serves_all(G_GNUC_UNUSED const void *data, G_GNUC_UNUSED const RsCheckpoints *any)
{
	return RS_AFTER_ALL_TIME;
}

/* Cuts a piece short, or fills its end with ones. */
static RsPiece spoil(RsPackedFile *file, RsPiece piece, unsigned int eighths, bool cuts)
{
	g_autoptr(GByteArray) plain = g_byte_array_new();
	uint32_t kept = piece.plain_size / 8 * eighths;

	g_assert_true(rs_packed_file_read(file, piece, plain, UINT32_MAX));
	memset(plain->data + kept, 1, plain->len - kept);
	g_assert_true(rs_packed_file_add(file, plain->data, cuts ? kept : plain->len, UINT32_MAX,
					 &piece));
	return piece;
}

/* Spoils the last piece of one section in the last checkpoint, and stores sound checksums. */
static void forge(const char *path, unsigned int section, unsigned int eighths, bool cuts)
{
	g_autofree char *key = g_strdelimit(g_path_get_basename(path), "-", '\0');
	g_autoptr(RsCheckpoints) all = rs_cache_load(scratch_path("cache"), key, serves_all, NULL);
	g_autoptr(GByteArray) old = g_byte_array_new();
	g_autoptr(GByteArray) new = g_byte_array_new();
	g_autoptr(GArray) pieces = g_array_new(FALSE, FALSE, sizeof(RsPiece));
	RsSnapshot from, to = rs_snapshot_to(new);
	RsCheckpoint *last;

	g_assert_nonnull(all);
	last = &g_array_index(all->items, RsCheckpoint, all->items->len - 1);
	g_assert_true(rs_packed_file_read(&all->pieces, last->layout, old, UINT32_MAX));
	from = rs_snapshot_from(old->data, old->len);
	for (unsigned int i = 0; i < all->sections->len; i++) {
		RsPiece *piece;

		rs_snapshot_array(&from, pieces);
		piece = &g_array_index(pieces, RsPiece, pieces->len - 1);
		*piece = i == section ? spoil(&all->pieces, *piece, eighths, cuts) : *piece;
		rs_snapshot_array(&to, pieces);
	}
	g_assert_true(
		rs_packed_file_add(&all->pieces, new->data, new->len, UINT32_MAX, &last->layout));
	rs_cache_store(scratch_path("cache"), ROOMY, key, all);
}

static void a_forged_checkpoint_is_an_error_and_is_dropped(void)
{
	g_autoptr(RsCapture) capture = import_file(save_random_trace(0, STEPS / 3));

	for (unsigned int i = 0; i < 16; i++) {
		g_autofree char *path = fill_cache(capture), *got = NULL;

		set_case("section %u, %u eighths kept, %s", i / 4, i & 2, i % 2 ? "cut" : "filled");
		forge(path, i / 4, i & 2, i % 2);
		got = answer(capture, *LOOK, cached());
		expect_contains(got, "a checkpoint does not fit the trace");
		expect_int(count_cached(), 0);
	}
}

static void a_full_cache_loses_its_oldest_files_and_no_others(void)
{
	g_autoptr(RsCapture) capture = import_file(save_random_trace(0, STEPS / 3));
	g_autofree char *path = fill_cache(capture), *filler = g_malloc0(1 << 20);
	const char *old = scratch_write("cache/old.checkpoints.Ab12Cd", filler, 1 << 20);
	const char *foreign = scratch_write("cache/notes", filler, 1 << 20);
	RsSeekOptions seek = cached();

	utimensat(AT_FDCWD, old, (struct timespec[]){ { 1, 0 }, { 1, 0 } }, 0);
	seek.most_cached = 100;
	expect_same(capture, OTHER, seek);
	expect_int(count_cached(), 3);
	seek.most_cached = 1 << 20;
	expect_same(capture, OTHER, seek);
	expect_int(count_cached(), 3);
	expect(!g_file_test(old, G_FILE_TEST_EXISTS));
	expect(g_file_test(path, G_FILE_TEST_EXISTS) && g_file_test(foreign, G_FILE_TEST_EXISTS));
}

static void a_cache_that_cannot_be_written_costs_only_time(void)
{
	g_autoptr(RsCapture) capture = import_file(save_random_trace(0, STEPS / 3));
	RsSeekOptions blocked = cached();

	g_free(fill_cache(capture));
	g_chmod(scratch_path("cache"), 0500);
	expect_int(expect_same(capture, LOOK, cached()), 0);
	expect_int(expect_same(capture, OTHER, cached()), 1);
	g_chmod(scratch_path("cache"), 0700);
	/* Permissions do not stop root, but a file in the way does. */
	scratch_write("file", "", 0);
	blocked.directory = scratch_path("file/cache");
	expect_int(expect_same(capture, LOOK, blocked) + expect_same(capture, LOOK, blocked), 2);
}

static void the_cache_is_private(void)
{
	g_autoptr(RsCapture) capture = import_file(save_random_trace(0, STEPS / 3));
	g_autofree char *path = fill_cache(capture);
	struct stat status;

	expect(!stat(path, &status) && !(status.st_mode & 077));
	expect(!stat(scratch_path("cache"), &status) && !(status.st_mode & 077));
	g_chmod(path, 0666);
	expect_int(expect_same(capture, LOOK, cached()), 1);
	g_chmod(scratch_path("cache"), 0777);
	expect_int(expect_same(capture, LOOK, cached()), 1);
	expect_same(capture, OTHER, cached());
	expect_int(count_cached(), 1);
}

int main(int argc, char **argv)
{
	static const Test tests[] = {
		TEST(resumed_reads_equal_straight_ones),
		TEST(one_read_serves_those_that_decode_other_records),
		TEST(passes_that_cannot_resume_read_straight_after_the_survey),
		TEST(a_survey_serves_the_main_read_without_a_cache),
		TEST(a_stopped_read_leaves_checkpoints_that_later_ones_extend),
		TEST(a_change_that_keeps_the_size_and_the_mtime_makes_the_cache_stale),
		TEST(a_cut_or_garbled_file_is_replaced),
		TEST(a_forged_checkpoint_is_an_error_and_is_dropped),
		TEST(a_full_cache_loses_its_oldest_files_and_no_others),
		TEST(a_cache_that_cannot_be_written_costs_only_time),
		TEST(the_cache_is_private),
	};

	g_log_set_handler("ringside", G_LOG_LEVEL_DEBUG, count_read, NULL);
	return RUN_TESTS(argc, argv, "checkpoints", tests);
}
