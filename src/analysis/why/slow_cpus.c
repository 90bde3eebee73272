// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/why/slow_cpus.h"

#include "analysis/why/cpus_used.h"

#define KHZ_PER_MHZ 1000

typedef struct {
	int64_t since; /* earlier time has been dealt with */
	char detail[sizeof("at 4294967 MHz of 4294967 MHz")]; /* empty unless it is slow */
} Cpu;

typedef struct {
	const RsIntervalSink *sink;
	int64_t gap_end;
	unsigned int n_cpus;
	Cpu cpus[];
} SlowCpus;

static void *begin(const RsContext *context, const RsIntervalSink *sink)
{
	unsigned int n_cpus = context->capture->n_cpus;
	SlowCpus *slow;

	if (!sink->cpus_used->highest_khz)
		return NULL;
	slow = g_malloc0(sizeof(SlowCpus) + n_cpus * sizeof(Cpu));
	slow->sink = sink;
	slow->gap_end = RS_BEFORE_ALL_TIME;
	slow->n_cpus = n_cpus;
	return slow;
}

/* The read may stop before the frequency next changes, so each span ends an interval too. */
static void end_interval(SlowCpus *slow, unsigned int number, int64_t time)
{
	Cpu *cpu = &slow->cpus[number];

	if (*cpu->detail && cpu->since < time)
		rs_interval_sink_add(slow->sink,
				     (RsHistoryEntry){ .start = cpu->since,
						       .end = time,
						       .cpu = (uint16_t)number },
				     cpu->detail);
	cpu->since = time;
}

static void take_frequency(SlowCpus *slow, const RsEvent *event)
{
	uint32_t khz = rs_event_khz(event);
	uint32_t highest = rs_cpus_used_highest_khz(slow->sink->cpus_used, event->counter.id);
	Cpu *cpu = &slow->cpus[event->counter.id];

	end_interval(slow, event->counter.id, event->time);
	*cpu->detail = '\0';
	if (khz && khz <= highest / 2 && event->time >= slow->gap_end)
		g_snprintf(cpu->detail, sizeof(cpu->detail), "at %u MHz of %u MHz",
			   khz / KHZ_PER_MHZ, highest / KHZ_PER_MHZ);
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
			*slow->cpus[cpu].detail = '\0';
		}
	} else if (event->counter.id < slow->n_cpus) {
		take_frequency(slow, event);
	}
}

const RsFollower rs_slow_cpus_follower = {
	.kinds = RS_KIND(RS_EVENT_SPAN) | RS_KIND(RS_EVENT_LOSS) | RS_KIND(RS_EVENT_FREQUENCY),
	.begin = begin,
	.take = take,
	.end = g_free,
};
