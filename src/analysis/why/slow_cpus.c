// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/why/slow_cpus.h"

#include "analysis/why/cpus_used.h"

#define KHZ_PER_MHZ 1000

typedef struct {
	int64_t since; /* earlier time has been dealt with */
	int64_t khz; /* 0 if it is not known */
} Cpu;

typedef struct {
	RsHistorySink *sink;
	int64_t gap_end;
	unsigned int n_cpus;
	Cpu cpus[];
} SlowCpus;

static void *begin(RsHistorySink *sink)
{
	unsigned int n_cpus = sink->context->capture->n_cpus;
	SlowCpus *slow;

	if (sink->history && !sink->history->cpus_used->highest_khz)
		return NULL;
	slow = g_malloc0(sizeof(SlowCpus) + n_cpus * sizeof(Cpu));
	slow->sink = sink;
	slow->gap_end = RS_BEFORE_ALL_TIME;
	slow->n_cpus = n_cpus;
	return slow;
}

static void visit(void *state, RsSnapshot *snapshot)
{
	SlowCpus *slow = state;

	RS_SNAPSHOT_VALUE(snapshot, slow->gap_end);
	RS_SNAPSHOT_ITEMS(snapshot, slow->cpus, slow->n_cpus);
}

static void yield_if_slow(const SlowCpus *slow, unsigned int number, int64_t time)
{
	const Cpu *cpu = &slow->cpus[number];
	uint32_t highest = rs_cpus_used_highest_khz(slow->sink->history->cpus_used, number);
	char detail[sizeof("at 4294967 MHz of 4294967 MHz")];

	if (cpu->khz > highest / 2)
		return;
	g_snprintf(detail, sizeof(detail), "at %u MHz of %u MHz", (uint32_t)cpu->khz / KHZ_PER_MHZ,
		   highest / KHZ_PER_MHZ);
	rs_history_offer_interval(
		slow->sink,
		(RsHistoryEntry){ .start = cpu->since, .end = time, .cpu = (uint16_t)number },
		detail);
}

/* The read may stop before the frequency next changes, so each span ends an interval too. */
static void end_interval(SlowCpus *slow, unsigned int number, int64_t time)
{
	Cpu *cpu = &slow->cpus[number];

	if (cpu->khz && cpu->since < time && rs_history_wants(slow->sink, cpu->since, time))
		yield_if_slow(slow, number, time);
	cpu->since = time;
}

static void take_frequency(SlowCpus *slow, const RsEvent *event)
{
	end_interval(slow, event->counter.id, event->time);
	slow->cpus[event->counter.id].khz = event->time >= slow->gap_end ? rs_event_khz(event) : 0;
	slow->sink->kinds |= RS_KIND(RS_EVENT_SPAN);
}

static void take(void *state, const RsEvent *event)
{
	SlowCpus *slow = state;

	if (event->kind == RS_EVENT_SPAN) {
		end_interval(slow, event->cpu, event->time);
	} else if (event->kind == RS_EVENT_LOSS) {
		/* Any CPU can record the change of another's frequency. */
		slow->gap_end = MAX(slow->gap_end, event->loss.until);
		for (unsigned int cpu = 0; cpu < slow->n_cpus; cpu++) {
			end_interval(slow, cpu, event->time);
			slow->cpus[cpu].khz = 0;
		}
	} else if (event->counter.id < slow->n_cpus) {
		take_frequency(slow, event);
	}
}

const RsFollower rs_slow_cpus_follower = {
	.name = "frequencies",
	.kinds = RS_KIND(RS_EVENT_LOSS) | RS_KIND(RS_EVENT_FREQUENCY),
	.begin = begin,
	.take = take,
	.visit = visit,
	.end = g_free,
};
