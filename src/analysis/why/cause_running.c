// SPDX-License-Identifier: GPL-2.0-or-later
/* The cause `running`: the victim, or a task that it was waiting for, was at work. */
#include "analysis/why/evidence.h"
#include "analysis/why/sleep_words.h"
#include "analysis/why/slow_cpus.h"
#include "base/text.h"

#define RECLAIM_FUNCTIONS \
	"try_to_free_pages try_to_free_mem_cgroup_pages shrink_node try_to_compact_pages " \
	"compact_zone"
#define SPINNING_FUNCTIONS \
	"osq_lock mutex_spin_on_owner rwsem_spin_on_owner rwsem_optimistic_spin " \
	"queued_spin_lock_slowpath native_queued_spin_lock_slowpath " \
	"__pv_queued_spin_lock_slowpath"

/* All that one task did. Each low frequency makes a cause of its own. */
typedef struct {
	const RsCause *largest, *largest_slow;
	int64_t length, slow;
} Work;

static bool claim_running(RsPiece *piece, RsCauseKey *key)
{
	if (!piece->run || piece->run->task != piece->task)
		return false;
	rs_claim_interval(piece, key);
	key->task = piece->task;
	return true;
}

static int64_t share_of_wakers(const RsCause *cause)
{
	return cause->is_victim ? 0 : cause->length;
}

static int64_t share_of_victim(const RsCause *cause)
{
	return cause->is_victim ? cause->length : 0;
}

/* The work of the task that did most. Sets `n_tasks`, which may be NULL, to how many did any. */
static Work find_chief_work(const RsSentence *sentence, unsigned int *n_tasks)
{
	g_autoptr(GHashTable) works = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	Work chief = { .largest = sentence->largest };

	for (unsigned int i = 0; i < sentence->explanation->causes->len; i++) {
		const RsCause *cause = rs_explanation_cause(sentence->explanation, i);
		Work *work = g_hash_table_lookup(works, GUINT_TO_POINTER(cause->key.task));

		if (!rs_finding_share(cause, sentence->finding))
			continue;
		if (!work) {
			work = g_memdup2(&(Work){ .largest = cause }, sizeof(Work));
			g_hash_table_insert(works, GUINT_TO_POINTER(cause->key.task), work);
		}
		work->length += cause->length;
		work->slow += cause->key.detail ? cause->length : 0;
		if (cause->key.detail && !work->largest_slow)
			work->largest_slow = cause;
		if (work->length > chief.length)
			chief = *work;
	}
	if (n_tasks)
		*n_tasks = g_hash_table_size(works);
	return chief;
}

static void say_frequency(const RsSentence *sentence, const Work *work)
{
	rs_say(sentence, ", ");
	if (work->slow < work->length) {
		rs_append_duration(sentence->out, work->slow);
		rs_say(sentence, " of it ");
	}
	if (work->largest_slow->length < work->slow)
		rs_say(sentence, "at low frequencies, longest ");
	rs_why_append_detail(sentence->why, sentence->out, work->largest_slow->key);
}

static void say_work(const RsSentence *sentence)
{
	RsSentence by_task = *sentence;
	Work work = find_chief_work(sentence, &by_task.count);

	by_task.largest = work.largest;
	by_task.largest_share = work.length;
	if (!rs_is_mostly_one(&by_task)) {
		g_string_append_printf(sentence->out, "%u tasks that it was waiting for",
				       by_task.count);
		rs_say_time(sentence, " were at work for ", sentence->sum);
		rs_say_chief(&by_task);
		return;
	}
	rs_say_subject(sentence, work.largest->key.task);
	rs_say_time(sentence,
		    work.largest->is_victim ? " was at work itself for " : " was at work for ",
		    work.length);
	rs_say_stack(&by_task);
	if (work.slow > work.length / 10)
		say_frequency(sentence, &work);
}

static bool is_seen_in(const RsSentence *sentence, const char *functions)
{
	return rs_stack_set_find(&sentence->why->history.stacks,
				 find_chief_work(sentence, NULL).largest->stack, functions);
}

static void doubt_work(const RsSentence *sentence)
{
	if (is_seen_in(sentence, RECLAIM_FUNCTIONS))
		rs_say(sentence, "Its stacks show it freeing memory, which is no work of its own; "
				 "record -e vmscan -e compaction to tell for how long.");
	else if (is_seen_in(sentence, SPINNING_FUNCTIONS))
		rs_say(sentence, "Its stacks show it spinning on a lock that another task holds; "
				 "record -e lock to tell for how long.");
}

static void advise_on_work(const RsSentence *sentence)
{
	const RsReading *reading = sentence->why->context->reading;
	Work work = find_chief_work(sentence, NULL);

	if (work.slow > work.length / 2) {
		g_string_append_printf(sentence->out,
				       "CPU %u ran slowly: look at its cpufreq governor and its "
				       "thermal limits, or raise the task's uclamp.min.",
				       work.largest_slow->cpu);
		return;
	}
	if (!work.largest->is_victim && (rs_advise_on_site(sentence) || rs_advise_stacks(sentence)))
		return;
	if (work.largest->stack && work.largest->stack_origin != RS_STACK_RECORDED) {
		rs_say(sentence, "Speed up what ");
		rs_say_task(sentence, work.largest->key.task, RS_NO_PRIO);
		rs_stack_set_append_brief(&sentence->why->history.stacks,
					  g_string_append(sentence->out, " does in "),
					  work.largest->stack, 1);
		rs_say(sentence, ", or move that off this path.");
		return;
	}
	rs_say(sentence,
	       "Record samples too (perf record -a -g -k mono, beside trace-cmd -C mono) to "
	       "see what ");
	rs_say_task(sentence, work.largest->key.task, RS_NO_PRIO);
	rs_say(sentence, " was doing; this trace cannot tell its work from ");
	if (!rs_why_sees_interrupts(sentence->why))
		rs_say(sentence, "interrupts (-e irq), ");
	if (!rs_reading_has_types(reading, "mm_vmscan_*", false))
		rs_say(sentence, "reclaim (-e vmscan) or ");
	rs_say(sentence, "time that a hypervisor took.");
}

static void prove_work(RsEvidence *evidence, const RsProof *proof)
{
	rs_evidence_add_entry(evidence, &proof->entry);
	if (proof->key.detail)
		rs_why_append_detail(
			evidence->why,
			g_string_append(rs_evidence_add(evidence, proof->from, proof->entry.cpu,
							proof->entry.task),
					" runs "),
			proof->key);
}

const RsCauseClass rs_running_cause = {
	.name = "running",
	.follower = &rs_slow_cpus_follower,
	.scope = RS_OF_CPU,
	.during = RS_RUNS,
	.claim = claim_running,
	.prove = prove_work,
	.findings = RS_FINDINGS({ "slow_waker", say_work, .share = share_of_wakers,
				  .advise = advise_on_work, .doubt = doubt_work },
				{ "own_work", say_work, .share = share_of_victim,
				  .advise = advise_on_work, .doubt = doubt_work }),
	.before_comm = "the work of ",
	.without_comm = "its own work",
	.meaning = "at work",
	.colour = "running",
	.legend_order = 2,
};
