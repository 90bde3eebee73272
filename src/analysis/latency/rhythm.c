// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/latency/rhythm.h"

/* Equal steps to the nanosecond are no accident, but steps that are only alike may be. */
#define STEPS_FOR_ABSOLUTE 3
#define STEPS_FOR_RELATIVE 5
#define ALIKE_TO_BEGIN 16 /* they differ by no more than this fraction */
#define ALIKE_TO_GO_ON 4
#define MOST_SKIPPED 32 /* releases, in a step that was taken for the period */
#define ROUNDING_NS 8 /* a period such as 1/60 s is no whole number of nanoseconds */

int64_t rs_whole_periods(int64_t from, int64_t to, int64_t period, bool is_exact)
{
	int64_t margin = is_exact ? MIN(ROUNDING_NS, period / ALIKE_TO_BEGIN) :
				    period / ALIKE_TO_BEGIN,
		step = to - from + margin;

	return step >= 0 && step % period <= 2 * margin ? step / period : -1;
}

static int64_t periods_between(const RsActivation *from, const RsActivation *to, int64_t period)
{
	return from->function == to->function ?
		       rs_whole_periods(from->asked, to->asked, period, !to->is_yield) :
		       -1;
}

static bool is_alike(int64_t length, int64_t usual, int fraction)
{
	return length > 0 && usual > 0 && ABS(length - usual) <= usual / fraction;
}

/* A timeout that was cut short says that the task waits for something else. */
static int64_t nap_of(const RsActivation *activation)
{
	return activation->has_timeout ? 0 : activation->release - activation->armed_at;
}

bool rs_rhythm_continues(const RsRhythm *rhythm, const RsActivation *last, const RsActivation *next)
{
	if (last->is_yield && next->is_yield)
		return true;
	if (rhythm->period)
		return periods_between(last, next, rhythm->period) > 0;
	return next->function == rhythm->function &&
	       (is_alike(nap_of(next), rhythm->nap, ALIKE_TO_GO_ON) ||
		is_alike(next->asked - last->asked, rhythm->step, ALIKE_TO_GO_ON));
}

/* On a quiet machine, a few relative sleeps can come round in equal steps by chance. */
void rs_rhythm_follow_drift(RsRhythm *rhythm, const RsActivation *last, const RsActivation *next)
{
	if (rhythm->period && !rs_rhythm_continues(rhythm, last, next) &&
	    next->function == rhythm->function &&
	    is_alike(next->asked - last->asked, rhythm->period, ALIKE_TO_BEGIN))
		*rhythm = (RsRhythm){ rhythm->function, 0, rhythm->step, nap_of(next) };
}

static int64_t common_divisor(int64_t a, int64_t b)
{
	return b ? common_divisor(b, a % b) : a;
}

static int64_t time_ahead(const RsActivation *activation)
{
	return activation->release > activation->armed_at ?
		       activation->release - activation->armed_at :
		       0;
}

/*
 * An interval timer skips the releases that its task was too busy for, so a multiple of its period
 * can recur. Unlike a slower loop with sleeps inside its jobs, it is never set past a release.
 */
void rs_rhythm_refine(RsRhythm *rhythm, const RsActivation *last, const RsActivation *items,
		      int count)
{
	int64_t period = rhythm->period, ahead = time_ahead(last);

	if (!period || last->is_yield || ahead > period / 4 * 3)
		return;
	for (const RsActivation *next = items; next < items + count; next++) {
		if (next->function != rhythm->function)
			continue;
		period = common_divisor(period, ABS(next->asked - last->asked));
		ahead = MAX(ahead, time_ahead(next));
	}
	if (period >= rhythm->period / MOST_SKIPPED && ahead - period <= period / ALIKE_TO_BEGIN)
		rhythm->period = rhythm->step = period;
}

/* A job may sleep on other timers, so the members need not be neighbours. */
static int find_absolute(const RsActivation *items, int count, int64_t period, int steps_needed)
{
	int first = count - 1, steps = 0;

	for (int i = first - 1; i >= 0; i--) {
		int64_t periods = periods_between(&items[i], &items[first], period);

		steps += periods == 1;
		first = periods > 0 ? i : first;
	}
	return steps >= steps_needed ? first : -1;
}

static int find_relative(const RsActivation *items, int count, RsRhythm *found)
{
	const RsActivation *last = &items[count - 1];
	bool naps_agree = true, steps_agree = true;
	int first = count - 1 - STEPS_FOR_RELATIVE;

	if (first < 0)
		return -1;
	*found = (RsRhythm){ last->function, 0, last->asked - last[-1].asked, nap_of(last) };
	for (int i = first; i < count - 1; i++) {
		if (items[i].function != last->function)
			return -1;
		naps_agree &= is_alike(nap_of(&items[i]), found->nap, ALIKE_TO_BEGIN);
		steps_agree &=
			is_alike(items[i + 1].asked - items[i].asked, found->step, ALIKE_TO_BEGIN);
	}
	if (!naps_agree && !steps_agree)
		return -1;
	while (first && items[first - 1].function == last->function &&
	       (rs_rhythm_continues(found, &items[first - 1], &items[first]) &&
		is_alike(nap_of(&items[first - 1]), found->nap, ALIKE_TO_GO_ON)))
		first--;
	return first;
}

/* Each yield ends a job. A deadline task that is throttled skips periods, but never shortens one.
 */
static int find_yields(const RsActivation *items, int count, RsRhythm *found)
{
	int first = count - 1;
	int64_t period = INT64_MAX;

	for (; first && items[first - 1].is_yield && items[first - 1].asked < items[first].asked;
	     first--)
		period = MIN(period, items[first].asked - items[first - 1].asked);
	*found = (RsRhythm){ items[first].function, period, period, 0 };
	return count - 1 - first >= STEPS_FOR_ABSOLUTE ? first : -1;
}

int rs_rhythm_find(const RsActivation *items, int count, const RsRhythm *known, RsRhythm *found)
{
	const RsActivation *last = &items[count - 1];

	if (last->is_yield)
		return find_yields(items, count, found);
	for (int i = count - 2; i >= 0; i--) {
		int64_t period = last->asked - items[i].asked;
		/* A loop that starts afresh after an overrun need not prove its period again. */
		int needed = period == known->period ? 1 : STEPS_FOR_ABSOLUTE;
		int first = period > 0 ? find_absolute(items, count, period, needed) : -1;

		if (first >= 0) {
			*found = (RsRhythm){ last->function, period, period, 0 };
			rs_rhythm_refine(found, last, items, count);
			return found->period == period ?
				       first :
				       find_absolute(items, count, found->period, 0);
		}
	}
	return find_relative(items, count, found);
}
