// SPDX-License-Identifier: GPL-2.0-or-later
/* The cause `memory`: the task had to reclaim or compact memory before it could go on. */
#include "analysis/why/evidence.h"
#include "analysis/why/summary.h"
#include "base/paged.h"
#include "base/text.h"

typedef enum {
	NO_STALL,
	DIRECT_RECLAIM,
	CGROUP_RECLAIM,
	NODE_RECLAIM,
	COMPACTION,
	STALLS
} Stall;

static const struct {
	const char *begin, *end;
	const char *detail, *words, *advice;
} stalls[STALLS] = {
	[DIRECT_RECLAIM] = { "vmscan:mm_vmscan_direct_reclaim_begin",
			     "vmscan:mm_vmscan_direct_reclaim_end", "reclaim", "direct reclaim",
			     "Free some memory, raise vm.watermark_scale_factor so that kswapd "
			     "starts "
			     "sooner, or allocate and lock the task's memory in advance." },
	[CGROUP_RECLAIM] = { "vmscan:mm_vmscan_memcg_reclaim_begin",
			     "vmscan:mm_vmscan_memcg_reclaim_end", "reclaim",
			     "reclaim for its cgroup",
			     "Raise the cgroup's memory.max or memory.high, or use less memory in "
			     "it; "
			     "its memory.events shows which limit it meets." },
	[NODE_RECLAIM] = { "vmscan:mm_vmscan_node_reclaim_begin",
			   "vmscan:mm_vmscan_node_reclaim_end", "reclaim",
			   "reclaim on its NUMA node",
			   "Set vm.zone_reclaim_mode to 0, so that allocations use other nodes." },
	[COMPACTION] = { "compaction:mm_compaction_begin", "compaction:mm_compaction_end",
			 "compaction", "memory compaction",
			 "Set transparent_hugepage/defrag to defer, or allocate large blocks in "
			 "advance." },
};

/* The outermost stall that a task is in. */
typedef struct {
	int64_t since;
	Stall stall;
} Task;

typedef struct {
	RsHistorySink *sink;
	RsProbes probes; /* a hook's role is its stall, or minus that for an end */
	unsigned int endless; /* a bit for each stall that only has its begin event */
	Task *tasks;
	uint32_t capacity;
	RsTaskId *running; /* for each CPU; may be 0 */
	unsigned int n_cpus;
} Stalls;

static void init_probes(RsProbes *probes, const RsCapture *capture)
{
	rs_probes_init(probes, capture);
	for (int stall = DIRECT_RECLAIM; stall < STALLS; stall++) {
		rs_probes_add(probes, &(RsProbe){ .events = stalls[stall].begin }, stall, NULL);
		rs_probes_add(probes, &(RsProbe){ .events = stalls[stall].end }, -stall, NULL);
	}
}

static void subscribe(RsSubscription *subscription)
{
	RsProbes probes;

	init_probes(&probes, subscription->capture);
	rs_probes_subscribe(&probes, subscription);
	rs_probes_clear(&probes);
}

static void *begin(RsHistorySink *sink)
{
	const RsCapture *capture = sink->context->capture;
	unsigned int with_end = 0, endless = 0;
	Stalls *state;

	for (unsigned int stall = DIRECT_RECLAIM; stall < STALLS; stall++) {
		if (rs_history_may_have(sink, stalls[stall].end))
			with_end++;
		else if (rs_history_may_have(sink, stalls[stall].begin))
			endless |= 1U << stall;
	}
	if (!with_end)
		return NULL;
	state = g_new(Stalls, 1);
	*state = (Stalls){ .sink = sink,
			   .endless = endless,
			   .running = g_new0(RsTaskId, capture->n_cpus),
			   .n_cpus = capture->n_cpus };
	init_probes(&state->probes, capture);
	return state;
}

RS_SNAPSHOT_KNOWS(sizeof(Task), 16);

static void visit(void *data, RsSnapshot *snapshot)
{
	Stalls *state = data;

	rs_probes_visit(&state->probes, snapshot);
	RS_SNAPSHOT_ITEMS(snapshot, state->running, state->n_cpus);
	RS_SNAPSHOT_GROWING(snapshot, state->tasks, state->capacity);
	for (uint32_t i = 0; i < state->capacity; i++)
		rs_snapshot_expect(snapshot, (unsigned int)state->tasks[i].stall < STALLS);
	for (unsigned int cpu = 0; cpu < state->n_cpus; cpu++)
		rs_snapshot_expect(snapshot, state->running[cpu] < MAX(state->capacity, 1));
}

/* The main read takes every stall to have its end event, since it cannot know better yet. */
static uint64_t variant(const void *state)
{
	return ((const Stalls *)state)->endless;
}

static void end(void *data)
{
	Stalls *state = data;

	rs_probes_clear(&state->probes);
	rs_paged_free(state->tasks);
	g_free(state->running);
	g_free(state);
}

/* Yields the stall so far. It is also sent with each span and sleep, as its end may never come. */
static void yield(const Stalls *state, RsTaskId id, const RsEvent *event)
{
	const Task *task = &state->tasks[id];

	if (task->stall && task->since < event->time)
		rs_history_offer_interval(state->sink,
					  (RsHistoryEntry){ .start = task->since,
							    .end = event->time,
							    .task = id,
							    .cpu = event->cpu,
							    .state = (uint8_t)task->stall },
					  stalls[task->stall].detail);
}

static void end_stall(Stalls *state, RsTaskId id, const RsEvent *event)
{
	yield(state, id, event);
	state->tasks[id].stall = NO_STALL;
}

static void note_running(Stalls *state, unsigned int cpu, RsTaskId id)
{
	if (cpu < state->n_cpus)
		state->running[cpu] = id;
}

static void take_record(Stalls *state, const RsHook *hook, const RsEvent *event)
{
	Task *task = &state->tasks[event->task];

	/* Without its end event a stall would seem to go on for ever. */
	if (state->endless & 1U << ABS(hook->role))
		return;
	state->sink->kinds |= RS_KINDS_INTERVAL;
	if (hook->role == -(int)task->stall)
		end_stall(state, event->task, event);
	else if (hook->role > 0 && (!task->stall || hook->role == (int)task->stall))
		*task = (Task){ event->time, hook->role };
	note_running(state, event->cpu, event->task);
}

/* Wherever the task ran unseen, its stall may have ended. */
static void take_interval(Stalls *state, const RsEvent *interval)
{
	bool is_sleep = interval->kind == RS_EVENT_OFF_CPU &&
			!rs_state_is_runnable(interval->interval.state);

	if (rs_interval_is_meaningless(interval))
		state->tasks[interval->task].stall = NO_STALL;
	else if (interval->kind == RS_EVENT_SPAN && !(interval->flags & RS_EVENT_SWITCHED))
		end_stall(state, interval->task, interval);
	else if (interval->kind == RS_EVENT_SPAN || is_sleep)
		yield(state, interval->task, interval);
	if (interval->kind == RS_EVENT_SPAN)
		note_running(state, interval->cpu, 0);
	else if (!is_sleep && !interval->flags)
		note_running(state, interval->cpu, interval->task);
}

static void take(void *data, const RsEvent *event)
{
	Stalls *state = data;
	const RsHook *hook = rs_probes_find(&state->probes, event);

	RS_RESERVE_PAGED(state->tasks, state->capacity,
			 RS_KIND(event->kind) & RS_KINDS_BREAK ? 1 : event->task + 1);
	if (hook)
		take_record(state, hook, event);
	else if (RS_KIND(event->kind) & RS_KINDS_INTERVAL)
		take_interval(state, event);
	else if (event->kind == RS_EVENT_LOSS && event->cpu < state->n_cpus)
		end_stall(state, state->running[event->cpu], event);
	else if (event->kind == RS_EVENT_BUFFER_END)
		rs_probes_end_buffer(&state->probes, event);
}

static const RsFollower follower = {
	.name = "memory stalls",
	.kinds = RS_KINDS_BREAK | RS_KIND(RS_EVENT_PICKED),
	.subscribe = subscribe,
	.begin = begin,
	.take = take,
	.visit = visit,
	.variant = variant,
	.end = end,
};

/* Reclaim that makes no progress naps on a timer. A wait for a disk or a task keeps its cause. */
static bool claim_memory(RsPiece *piece, RsCauseKey *key)
{
	if (piece->activity == RS_SLEEPS ? piece->entry->ending != RS_ENDED_BY_TIMER :
					   !piece->run || piece->run->task != piece->task)
		return false;
	if (!rs_claim_interval(piece, key))
		return false;
	piece->stretch = (RsWindow){ piece->interval->start, piece->interval->end };
	return true;
}

static Stall stall_of(const RsSentence *sentence)
{
	return rs_sentence_proof(sentence)->interval.state;
}

static void say_memory(const RsSentence *sentence)
{
	const RsProof *proof = rs_sentence_proof(sentence);

	if (!rs_is_mostly_one(sentence)) {
		rs_say_time(sentence, "reclaiming and compacting memory took ", sentence->sum);
		return;
	}
	rs_say_subject(sentence, sentence->largest->key.task);
	rs_say_time(sentence, " spent ", sentence->largest_share);
	g_string_append_printf(sentence->out, " in %s",
			       proof->key.detail == sentence->largest->key.detail ?
				       stalls[proof->interval.state].words :
				       rs_names_get(sentence->why->history.details,
						    sentence->largest->key.detail));
}

static void advise(const RsSentence *sentence)
{
	g_string_append(sentence->out, stalls[stall_of(sentence)].advice);
}

static void prove(RsEvidence *evidence, const RsProof *proof)
{
	const RsHistoryEntry *stall = &proof->interval;

	g_string_append_printf(rs_evidence_add(evidence, stall->start, RS_NO_CPU, stall->task),
			       " enters %s", stalls[stall->state].words);
	rs_append_duration(
		g_string_append(rs_evidence_add(evidence, stall->end, stall->cpu, stall->task),
				" has been in it for "),
		stall->end - stall->start);
}

const RsCauseClass rs_memory_cause = {
	.name = "memory",
	.follower = &follower,
	.scope = RS_OF_TASK,
	.during = RS_RUNS | RS_SLEEPS,
	.claim = claim_memory,
	.prove = prove,
	.findings = RS_FINDINGS({ "memory", say_memory, .rank = RS_RANK_POLICY, .advise = advise }),
	.before_comm = "reclaim or compaction by ",
	.without_comm = "reclaim or compaction",
	.meaning = "reclaiming memory",
	.colour = "tint-6",
	.legend_order = 10,
};
