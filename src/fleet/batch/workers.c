// SPDX-License-Identifier: GPL-2.0-or-later
#include "fleet/batch/workers.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/fail.h"
#include "base/text.h"

#define TICK_NS 100000000

const char *const rs_trace_status_names[] = { "ok", "damaged", "failed" };

/* In memory that a worker shares with its parent. */
typedef struct {
	RsOutcome outcome;
	bool is_final; /* a reader that calls exit() has no result either */
	bool blames_machine; /* no trace could succeed, as when the disk is full */
} Report;

typedef struct {
	RsChore chore; /* blank while the slot is free */
	pid_t pid;
	gint64 started_us;
	bool is_late;
	RsFile *spool;
	Report *report;
} Slot;

typedef struct {
	const RsWorkers *workers;
	Slot *slots;
	unsigned int n_slots;
	sigset_t callers_mask;
} Pool;

static void conclude(RsOutcome *outcome, RsTraceStatus status, const char *message)
{
	outcome->status = status;
	g_strlcpy(outcome->message, message, sizeof(outcome->message));
}

static void work(const Pool *pool, const Slot *slot)
{
	g_autoptr(GArray) health = rs_health_new();
	FILE *file = fdopen(slot->spool->fd, "w");
	g_autoptr(GError) error = NULL;
	Report *report = slot->report;
	unsigned int threads = MIN(pool->n_slots / CLAMP(slot->chore.company, 1, pool->n_slots),
				   rs_request_jobs(pool->workers->request));

	if (file)
		slot->chore.run(slot->chore.data, threads, file, health, &error);
	if (!file || fflush(file) || ferror(file)) {
		g_clear_error(&error);
		rs_set_error(&error, RS_ERROR_OUTPUT, "cannot write a temporary file in %s: %s",
			     g_get_tmp_dir(), g_strerror(errno));
	}
	if (error)
		conclude(&report->outcome, RS_TRACE_FAILED, error->message);
	else if (health->len && rs_health_is_damage(rs_health_note(health, 0)))
		conclude(&report->outcome, RS_TRACE_DAMAGED, rs_health_note(health, 0)->detail);
	report->blames_machine = error && error->code == RS_ERROR_OUTPUT;
	report->is_final = true;
}

static bool start(Pool *pool, Slot *slot, GError **error)
{
	pid_t parent = getpid();
	RsChore chore = { 0 };

	if (!pool->workers->next(pool->workers->data, &chore, error))
		return false;
	if (!chore.run)
		return true;
	slot->spool = rs_file_new_temporary(chore.name, error);
	if (!slot->spool)
		return false;
	*slot->report = (Report){ .is_final = false };
	slot->chore = chore;
	slot->is_late = false;
	slot->started_us = g_get_monotonic_time();
	slot->pid = fork();
	if (slot->pid < 0) {
		slot->chore.run = NULL;
		return rs_fail(error, RS_ERROR_OUTPUT, "cannot start a process: %s",
			       g_strerror(errno));
	}
	if (slot->pid)
		return true;
	/* It must not outlive its parent, nor remove the parent's files when told to end. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (int number = SIGHUP; number <= SIGTERM; number++)
		if (signal(number, SIG_DFL) == SIG_IGN)
			(void)signal(number, SIG_IGN);
	pthread_sigmask(SIG_SETMASK, &pool->callers_mask, NULL);
	if (getppid() == parent)
		work(pool, slot);
	_exit(0);
}

static void explain_death(const Pool *pool, const Slot *slot, int status, RsOutcome *outcome)
{
	g_autoptr(GString) text = g_string_new(NULL);

	if (slot->is_late) {
		g_string_assign(text, "timed out after ");
		rs_append_duration(text, pool->workers->timeout_ns);
	} else if (WIFSIGNALED(status) &&
		   (WTERMSIG(status) == SIGINT || WTERMSIG(status) == SIGTERM ||
		    WTERMSIG(status) == SIGHUP)) {
		g_string_printf(text, "the reader was told to stop (%s)",
				g_strsignal(WTERMSIG(status)));
		outcome->was_stopped = true;
	} else if (WIFSIGNALED(status)) {
		g_string_printf(text, "the reader crashed, by signal %d (%s)", WTERMSIG(status),
				g_strsignal(WTERMSIG(status)));
	} else {
		g_string_printf(text, "the reader ended early, with status %d",
				WEXITSTATUS(status));
	}
	conclude(outcome, RS_TRACE_FAILED, text->str);
}

static bool collect(Pool *pool, Slot *slot, int status, GError **error)
{
	g_autoptr(RsFile) spool = g_steal_pointer(&slot->spool);
	RsChore chore = slot->chore;
	RsOutcome *outcome = &slot->report->outcome;
	FILE *tables;
	bool done;

	slot->chore.run = NULL;
	if (!slot->report->is_final)
		explain_death(pool, slot, status, outcome);
	if (slot->report->blames_machine)
		return rs_fail(error, RS_ERROR_OUTPUT, "%s", outcome->message);
	if (outcome->status == RS_TRACE_FAILED)
		return chore.take(chore.data, outcome, NULL, error);
	tables = lseek(spool->fd, 0, SEEK_SET) ? NULL : fdopen(dup(spool->fd), "r");
	if (!tables)
		return rs_fail(error, RS_ERROR_OUTPUT, "cannot read a temporary file: %s",
			       g_strerror(errno));
	done = chore.take(chore.data, outcome, tables, error);
	(void)fclose(tables);
	return done;
}

/* Collects the slot's worker if it has ended, and ends it if it is late. */
static bool tend(Pool *pool, Slot *slot, GError **error)
{
	int64_t timeout = pool->workers->timeout_ns;
	int status = 0;

	if (!slot->chore.run)
		return true;
	if (waitpid(slot->pid, &status, WNOHANG))
		return collect(pool, slot, status, error);
	if (timeout && (g_get_monotonic_time() - slot->started_us) * 1000 > timeout) {
		slot->is_late = true;
		kill(slot->pid, SIGKILL);
	}
	return true;
}

static bool run_all(Pool *pool, const sigset_t *child_ended, GError **error)
{
	const Slot *end = pool->slots + pool->n_slots;

	for (;;) {
		bool is_busy = false;

		/* Collect first, since one survey that ends may give work to several slots. */
		for (Slot *slot = pool->slots; slot < end; slot++)
			if (!tend(pool, slot, error))
				return false;
		for (Slot *slot = pool->slots; slot < end; slot++) {
			if (!slot->chore.run && !start(pool, slot, error))
				return false;
			is_busy |= slot->chore.run != NULL;
		}
		if (!pool->workers->tick(pool->workers->data, error))
			return false;
		if (!is_busy)
			return true;
		sigtimedwait(child_ended, NULL, &(struct timespec){ .tv_nsec = TICK_NS });
	}
}

unsigned int rs_pool_size(const RsRequest *request)
{
	/* One more keeps the CPUs busy while the parent waits for the disk. */
	return request->jobs ? request->jobs : g_get_num_processors() + 1;
}

bool rs_pool_run(const RsWorkers *workers, GError **error)
{
	Pool pool = { .workers = workers, .n_slots = rs_pool_size(workers->request) };
	size_t size = pool.n_slots * sizeof(Report);
	Report *reports =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	sigset_t child_ended;
	bool done;

	if (reports == MAP_FAILED)
		return rs_fail(error, RS_ERROR_OUTPUT, "cannot map memory: %s", g_strerror(errno));
	pool.slots = g_new0(Slot, pool.n_slots);
	for (unsigned int i = 0; i < pool.n_slots; i++)
		pool.slots[i].report = &reports[i];
	/* If SIGCHLD was inherited as ignored, the kernel would discard the workers' statuses. */
	(void)signal(SIGCHLD, SIG_DFL);
	sigemptyset(&child_ended);
	sigaddset(&child_ended, SIGCHLD);
	pthread_sigmask(SIG_BLOCK, &child_ended, &pool.callers_mask);
	done = run_all(&pool, &child_ended, error);
	for (Slot *slot = pool.slots; slot < pool.slots + pool.n_slots; slot++) {
		if (slot->chore.run && !kill(slot->pid, SIGKILL))
			waitpid(slot->pid, NULL, 0);
		g_clear_pointer(&slot->spool, rs_file_free);
	}
	pthread_sigmask(SIG_SETMASK, &pool.callers_mask, NULL);
	g_free(pool.slots);
	munmap(reports, size);
	return done;
}
