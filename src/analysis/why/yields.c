// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/why/yields.h"

#include "analysis/latency/syscall_names.h"
#include "base/paged.h"
#include "tracepoint/match.h"

#define LONGEST_YIELD_NS 2000000 /* from the call to the switch, on a slow machine */

enum {
	NAMED,
	NUMBERED,
	ROLES
};

static const RsProbe probes[] = {
	[NAMED] = { "syscalls:sys_enter_sched_yield", { NULL } },
	[NUMBERED] = { "raw_syscalls:sys_enter", { "id" } },
};

typedef struct {
	int64_t time, number;
	uint64_t source; /* its index plus one, or 0 if the task has made no such call */
} Call;

typedef struct {
	Call latest[ROLES];
} Task;

struct RsYields {
	RsProbes probes;
	RsSyscalls *names;
	Task *tasks;
	uint32_t capacity;
	bool has_named, has_numbered;
};

void rs_yields_subscribe(RsSubscription *subscription)
{
	rs_subscribe_to_probes(subscription, probes, G_N_ELEMENTS(probes));
}

RsYields *rs_yields_new(const RsHistorySink *sink)
{
	const RsContext *context = sink->context;
	RsYields *yields = g_new(RsYields, 1);

	*yields = (RsYields){
		.names = rs_syscalls_new(context->symbols, context->question->latency.arch),
		.has_named = rs_history_may_have(sink, probes[NAMED].events),
		.has_numbered = rs_history_may_have(sink, probes[NUMBERED].events),
	};
	rs_probes_init_roles(&yields->probes, context->capture, probes, G_N_ELEMENTS(probes));
	return yields;
}

void rs_yields_free(RsYields *yields)
{
	rs_probes_clear(&yields->probes);
	rs_syscalls_free(yields->names);
	rs_paged_free(yields->tasks);
	g_free(yields);
}

void rs_yields_visit(RsYields *yields, RsSnapshot *snapshot)
{
	rs_probes_visit(&yields->probes, snapshot);
	RS_SNAPSHOT_GROWING(snapshot, yields->tasks, yields->capacity);
	for (uint32_t i = 0; i < yields->capacity; i++)
		rs_snapshot_expect(snapshot, yields->tasks[i].latest[NUMBERED].source <=
						     yields->probes.capture->sources->len);
}

void rs_yields_take(RsYields *yields, const RsEvent *event)
{
	const RsHook *hook = rs_probes_find(&yields->probes, event);

	if (hook) {
		RS_RESERVE_PAGED(yields->tasks, yields->capacity, event->task + 1);
		yields->tasks[event->task].latest[hook->role] =
			(Call){ event->time, rs_hook_number(hook, 0, event),
				hook->source->index + 1U };
	} else if (event->kind == RS_EVENT_BUFFER_END) {
		rs_probes_end_buffer(&yields->probes, event);
	}
}

RsYieldSign rs_yield_sign(RsYields *yields, RsTaskId task, RsWindow run)
{
	const Call *call =
		task < yields->capacity ?
			&yields->tasks[task].latest[yields->has_named ? NAMED : NUMBERED] :
			NULL;
	const char *name = "sched_yield";

	if (!call || !call->source || call->time < run.from)
		return yields->has_named || yields->has_numbered ? RS_DID_NOT_YIELD :
								   RS_MAY_HAVE_YIELDED;
	if (!yields->has_named)
		name = rs_syscalls_name(
			yields->names,
			rs_capture_source(yields->probes.capture, (unsigned int)call->source - 1),
			call->number, false);
	if (name && !g_str_equal(name, "sched_yield"))
		return RS_DID_NOT_YIELD;
	/* A yield that comes after the next period has begun returns at once. */
	return name && run.to - call->time <= LONGEST_YIELD_NS ? RS_YIELDED : RS_MAY_HAVE_YIELDED;
}
