// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/why/yields.h"

#include "analysis/latency/syscall_names.h"
#include "base/paged.h"
#include "tracepoint/match.h"

#define LONGEST_YIELD_NS 2000000 /* from the call to the switch, on a slow machine */

enum {
	NAMED,
	NUMBERED
};

static const RsProbe probes[] = {
	[NAMED] = { "syscalls:sys_enter_sched_yield", { NULL } },
	[NUMBERED] = { "raw_syscalls:sys_enter", { "id" } },
};

/* A task's latest. */
typedef struct {
	const RsHook *hook; /* NULL if it has made none */
	int64_t time, number;
} Call;

struct RsYields {
	RsProbes probes;
	RsSyscalls *names;
	Call *calls;
	bool has_named, has_numbered;
};

void rs_yields_subscribe(RsSubscription *subscription)
{
	rs_subscribe_to_probes(subscription, probes, G_N_ELEMENTS(probes));
}

RsYields *rs_yields_new(const RsContext *context)
{
	RsYields *yields = g_new(RsYields, 1);

	*yields = (RsYields){
		.names = rs_syscalls_new(context->symbols, context->question->latency.arch),
		.calls = RS_PAGED_NEW(Call, context->tasks->count),
		.has_named = rs_reading_has_types(context->reading, probes[NAMED].events, false),
		.has_numbered =
			rs_reading_has_types(context->reading, probes[NUMBERED].events, false),
	};
	rs_probes_init_roles(&yields->probes, context->capture, probes, G_N_ELEMENTS(probes));
	return yields;
}

void rs_yields_free(RsYields *yields)
{
	rs_probes_clear(&yields->probes);
	rs_syscalls_free(yields->names);
	rs_paged_free(yields->calls);
	g_free(yields);
}

void rs_yields_take(RsYields *yields, const RsEvent *event)
{
	const RsHook *hook = rs_probes_find(&yields->probes, event);

	if (hook && (hook->role == NAMED || !yields->has_named))
		yields->calls[event->task] =
			(Call){ hook, event->time, rs_hook_number(hook, 0, event) };
	else if (event->kind == RS_EVENT_BUFFER_END)
		rs_probes_end_buffer(&yields->probes, event);
}

RsYieldSign rs_yield_sign(RsYields *yields, RsTaskId task, RsWindow run)
{
	const Call *call = &yields->calls[task];
	const char *name;

	if (!call->hook || call->time < run.from)
		return yields->has_named || yields->has_numbered ? RS_DID_NOT_YIELD :
								   RS_MAY_HAVE_YIELDED;
	name = call->hook->role == NAMED ?
		       "sched_yield" :
		       rs_syscalls_name(yields->names, call->hook->source, call->number, false);
	if (name && !g_str_equal(name, "sched_yield"))
		return RS_DID_NOT_YIELD;
	/* A yield that comes after the next period has begun returns at once. */
	return name && run.to - call->time <= LONGEST_YIELD_NS ? RS_YIELDED : RS_MAY_HAVE_YIELDED;
}
