// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Decides whether the scheduler held a runnable task back, and until when.
 *
 * The scheduler never picks a lower class, or idle, over a task that may run. So such a switch
 * proves that something held the task back, and a timer says what. Without that switch, the task
 * must also have returned right after a timer that was on time: a CPU that was stuck runs both its
 * overdue timers and its waiting tasks as soon as it can.
 */
#include "analysis/why/throttling.h"

#define PROMPT_NS 2000000 /* from a timer to the switch that it causes, on a slow machine */
#define LOCKS_IN_YIELD 2 /* the run queue's and the timer base's */
#define LONGEST_ENQUEUE_NS 200000
#define LEAST_WITHOUT_TIMER_NS 1000000
#define LEAST_SURE_WITHOUT_SWITCH_NS 5000000

typedef struct {
	const RsQueuedTask *wait;
	const RsBandwidthTimers *timers;
	RsThrottle *found;
} Judge;

static int64_t length_of(RsWindow window)
{
	return window.to - window.from;
}

static bool is_most(int64_t part, int64_t whole)
{
	return part > 0 && part >= whole - whole / 3;
}

static bool is_within(const RsRefill *expiry, RsWindow window)
{
	return expiry->start <= window.to && expiry->end > window.from;
}

/* Iterates from the age 0 over the expiries inside a window, latest first. */
static const RsRefill *next_expiry(const Judge *judge, RsBandwidthTimer sort, RsWindow window,
				   uint64_t *age)
{
	const RsRefill *expiry;

	while ((expiry = rs_recent_expiry(judge->timers, sort, (*age)++)))
		if (expiry->start <= window.to)
			return is_within(expiry, window) ? expiry : NULL;
	return NULL;
}

static const RsRefill *last_expiry(const Judge *judge, RsBandwidthTimer sort, RsWindow window)
{
	return next_expiry(judge, sort, window, &(uint64_t){ 0 });
}

static RsWindow before(const RsRefill *expiry, RsWindow window)
{
	return (RsWindow){ window.from, MIN(expiry->end, window.to) };
}

static RsWindow after(const RsRefill *expiry, RsWindow window)
{
	return (RsWindow){ MIN(expiry->end, window.to), window.to };
}

/* Whether the CPU was able to switch before the expiry, as far as the trace shows. */
static bool was_responsive(const RsQueuedTask *wait, const RsRefill *expiry, RsWindow window)
{
	RsWindow lead = { window.from, expiry->start };

	return length_of(lead) > 0 && expiry->late <= length_of(lead) / 4 &&
	       rs_recent_time_stuck(wait->spans, lead) <= length_of(lead) / 2;
}

static bool conclude(const Judge *judge, RsWindow time, RsThrottleDoubt doubt, RsThrottleSign sign,
		     const RsRefill *expiry)
{
	RsThrottle *found = judge->found;

	*found = (RsThrottle){ time, found->limit, doubt, sign, .sign_cpu = RS_NO_CPU };
	if (expiry) {
		found->sign_time = expiry->start;
		found->sign_cpu = expiry->cpu;
		found->timer = expiry->address;
	}
	return length_of(time) >= (expiry ? RS_SHORTEST_THROTTLE_NS : LEAST_WITHOUT_TIMER_NS);
}

static bool conclude_without_timer(const Judge *judge, RsWindow time)
{
	return conclude(judge, time, judge->wait->is_unfinished ? RS_OR_UNFINISHED : RS_OR_NO_TIMER,
			RS_SIGN_NONE, NULL);
}

/* From the first to the last span of a lower class that was chosen over the task. May be empty. */
static RsWindow find_passed_over(const RsQueuedTask *wait, RsWindow window, RsSchedClass class)
{
	RsWindow found = { 0, 0 };
	const RsSpan *span;
	int64_t sum = 0;

	for (uint64_t age = 0; (span = rs_recent_span(wait->spans, age)) &&
			       span->start >= MAX(window.from, wait->queued_since);
	     age++) {
		if (span->class <= class || !span->follows_switch || span->start >= window.to)
			continue;
		found.to = sum ? found.to : MIN(span->end, window.to);
		found.from = span->start;
		rs_accumulate(&sum, rs_span_overlap(span, window));
	}
	return sum >= RS_SHORTEST_THROTTLE_NS ? found : (RsWindow){ 0, 0 };
}

static RsFairShares shares_in(const RsQueuedTask *wait, RsWindow window)
{
	return rs_recent_fair_shares(wait->spans, window, wait->prio, length_of(wait->last_run));
}

/* While only higher classes run, a refill changes nothing that shows. The first one counts then. */
static const RsRefill *first_refill_that_sufficed(const Judge *judge, const RsRefill *last)
{
	const RsQueuedTask *wait = judge->wait;
	const RsRefill *expiry;

	for (uint64_t age = 0; (expiry = next_expiry(judge, RS_CFS_TIMER, wait->time, &age));) {
		if (expiry->address != last->address || expiry->end >= last->start)
			continue;
		if (rs_recent_time_below(wait->spans, (RsWindow){ expiry->end, last->start },
					 RS_CLASS_RT))
			break;
		last = expiry;
	}
	return last;
}

/* The timer that ended the CPU's idling is that of the task's group. Others' may follow it. */
static const RsRefill *find_refill(const Judge *judge, int64_t idle_end)
{
	const RsQueuedTask *wait = judge->wait;
	const RsRefill *expiry, *own = NULL, *last = last_expiry(judge, RS_CFS_TIMER, wait->time);
	int64_t nearest = PROMPT_NS;

	for (uint64_t age = 0; (expiry = next_expiry(judge, RS_CFS_TIMER, wait->time, &age));) {
		int64_t distance = expiry->start > idle_end ? expiry->start - idle_end :
							      idle_end - MIN(expiry->end, idle_end);

		if (distance < nearest) {
			nearest = distance;
			own = expiry;
		}
	}
	for (uint64_t age = 0;
	     own && (expiry = next_expiry(judge, RS_CFS_TIMER, wait->time, &age));)
		if (expiry->address == own->address)
			return shares_in(wait, after(expiry, wait->time)).overstayed ? last :
										       expiry;
	return last;
}

static bool conclude_quota(const Judge *judge, const RsRefill *refill, RsThrottleDoubt doubt)
{
	return conclude(judge, before(refill, judge->wait->time), doubt,
			refill->is_slack ? RS_SIGN_CFS_SLACK : RS_SIGN_CFS_PERIOD, refill);
}

/*
 * With no timer to confirm it, the stretch is only what the idle CPU shows. Load balancing looks
 * the same if it takes the task away unseen, and brings it back once that CPU has nothing to do.
 */
static bool conclude_from_idling_alone(const Judge *judge, RsWindow idling, int64_t end)
{
	const RsQueuedTask *wait = judge->wait;
	RsWindow time = { wait->time.from, end };
	RsFairShares shares = shares_in(wait, time);

	if (is_most(shares.idle + shares.overstayed_by_lighter, length_of(time)))
		return conclude_without_timer(judge, time);
	return (!wait->may_have_moved || idling.from == time.from) &&
	       conclude_without_timer(judge, (RsWindow){ idling.from, end });
}

/* The CPU went idle with the task on its queue. */
static bool judge_quota_by_idling(const Judge *judge, RsWindow idling)
{
	const RsQueuedTask *wait = judge->wait;
	const RsRefill *refill = find_refill(judge, idling.to);
	RsWindow lead = { wait->time.from, idling.from }, time;
	RsFairShares shares;

	if (wait->is_unfinished && (!refill || refill->end < idling.to - PROMPT_NS))
		return (!rs_bandwidth_timers_are_visible(judge->timers) ||
			rs_bandwidth_timer_is_pending(judge->timers, RS_CFS_TIMER, 0)) &&
		       conclude_from_idling_alone(judge, idling, wait->time.to);
	if (!refill)
		return !rs_bandwidth_timers_are_visible(judge->timers) &&
		       conclude_from_idling_alone(judge, idling, idling.to);
	refill = first_refill_that_sufficed(judge, refill);
	time = before(refill, wait->time);
	if (shares_in(wait, after(refill, wait->time)).idle > MAX(PROMPT_NS, length_of(time) / 2))
		return false;
	shares = shares_in(wait, lead);
	return conclude_quota(judge, refill,
			      length_of(lead) - shares.idle - shares.overstayed_by_lighter >
					      length_of(time) / 2 ?
				      RS_OR_ITS_TURN :
				      RS_SURELY_THROTTLED);
}

/* No timer was seen to end the wait, so only a task with far less weight can give it away. */
static bool judge_quota_without_timer(const Judge *judge)
{
	const RsQueuedTask *wait = judge->wait;
	bool is_visible = rs_bandwidth_timers_are_visible(judge->timers);
	RsFairShares shares;

	if (is_visible && (!wait->is_unfinished ||
			   !rs_bandwidth_timer_is_pending(judge->timers, RS_CFS_TIMER, 0)))
		return false;
	if (!wait->was_preempted)
		return false;
	shares = shares_in(wait, wait->time);
	return is_most(shares.overstayed_by_lighter, length_of(wait->time)) &&
	       !shares.overstayer_slept &&
	       rs_recent_time_stuck(wait->spans, wait->time) <= length_of(wait->time) / 2 &&
	       conclude(judge, wait->time, RS_OR_OUTWEIGHED, RS_SIGN_NONE, NULL);
}

/* An idle CPU shows no sign of life, so only a punctual timer tells it from a stalled one. */
static RsThrottleDoubt doubt_refill(const RsRefill *refill, RsWindow time, const RsFairShares *held,
				    const RsFairShares *since)
{
	if (since->overstayed ||
	    !is_most(held->idle + held->overstayed_by_lighter, length_of(time)))
		return held->overstayed ? RS_OR_OUTWEIGHED : RS_OR_COINCIDENCE;
	if (held->idle > held->overstayed &&
	    (length_of(time) < LEAST_SURE_WITHOUT_SWITCH_NS || !refill->armed_on ||
	     refill->late > length_of(time) / 10))
		return RS_OR_COINCIDENCE;
	return RS_SURELY_THROTTLED;
}

/* The CPU never went idle in front of the task, so its return has to point to the refill. */
static bool judge_quota_by_refill(const Judge *judge, const RsRefill *refill)
{
	const RsQueuedTask *wait = judge->wait;
	RsWindow time = before(refill, wait->time);
	RsFairShares held = shares_in(wait, time),
		     since = shares_in(wait, after(refill, wait->time));
	bool was_denied = held.idle + held.overstayed >= PROMPT_NS &&
			  is_most(held.idle + held.overstayed, held.idle + held.fair);
	bool may_follow = was_responsive(wait, refill, wait->time) &&
			  !is_most(since.overstayed, since.fair) &&
			  since.idle <= length_of(time) / 8;

	if (shares_in(wait, wait->time).overstayer_slept)
		return false;
	/* An unthrottled task does not preempt, so it may still wait for the end of a slice. */
	if (was_denied && may_follow && since.fair <= length_of(time) / 2)
		return conclude_quota(judge, refill, doubt_refill(refill, time, &held, &since));
	return held.fair >= LEAST_SURE_WITHOUT_SWITCH_NS &&
	       (was_denied || (may_follow && since.fair <= held.fair)) &&
	       conclude_quota(judge, refill, RS_ONLY_SUSPECTED);
}

static bool judge_quota(const Judge *judge)
{
	const RsQueuedTask *wait = judge->wait;
	RsWindow idling = find_passed_over(wait, wait->time, RS_CLASS_FAIR);
	const RsRefill *refill = last_expiry(judge, RS_CFS_TIMER, wait->time);

	if (length_of(idling))
		return judge_quota_by_idling(judge, idling);
	if (length_of(wait->time) < PROMPT_NS)
		return false;
	if (!refill || wait->is_unfinished)
		return judge_quota_without_timer(judge);
	return judge_quota_by_refill(judge, first_refill_that_sufficed(judge, refill));
}

/* An unbroken time in which a CPU ran no real-time or deadline task. */
typedef struct {
	RsWindow time; /* it may begin before the wait */
	bool displaced; /* it began by putting a runnable real-time task aside */
} Lull;

/* Iterates from the age 0 over the lulls that reach into the wait, latest first. */
static bool next_lull(const RsQueuedTask *wait, uint64_t *age, Lull *lull)
{
	const RsSpan *span;

	while ((span = rs_recent_span(wait->spans, *age)) && span->end > wait->time.from &&
	       (span->class < RS_CLASS_FAIR || span->start >= wait->time.to))
		++*age;
	if (!span || span->end <= wait->time.from)
		return false;
	lull->time = (RsWindow){ span->start, MIN(span->end, wait->time.to) };
	for (; span && span->class >= RS_CLASS_FAIR; span = rs_recent_span(wait->spans, ++*age))
		lull->time.from = span->start;
	lull->displaced = span && span->was_put_aside && span->end == lull->time.from;
	/* The start of a lull with very many switches is no longer known. */
	if (!span && wait->spans->count > RS_RECENT_SPANS)
		lull->time.from = MIN(lull->time.from, wait->time.from);
	return true;
}

static bool judge_lull(const Judge *judge, const Lull *lull)
{
	const RsQueuedTask *wait = judge->wait;
	RsWindow time = { MAX(lull->time.from, wait->time.from), lull->time.to };
	bool is_passed_over = length_of(find_passed_over(wait, time, RS_CLASS_RT));
	const RsRefill *refill = last_expiry(judge, RS_RT_TIMER, time);
	const RsRefill *server = last_expiry(
		judge, RS_DL_TIMER, (RsWindow){ lull->time.from - PROMPT_NS, lull->time.from });

	if (refill && length_of(after(refill, time)) <= MAX(PROMPT_NS, length_of(time) / 4)) {
		if (is_passed_over || lull->displaced)
			return conclude(judge, before(refill, time), RS_SURELY_THROTTLED,
					RS_SIGN_RT_PERIOD, refill);
		return length_of(time) >= PROMPT_NS && was_responsive(wait, refill, time) &&
		       length_of(after(refill, time)) <= length_of(time) / 8 &&
		       conclude(judge, before(refill, time), RS_OR_COINCIDENCE, RS_SIGN_RT_PERIOD,
				refill);
	}
	if (server && lull->displaced && (is_passed_over || wait->queued_since <= time.to) &&
	    !shares_in(wait, time).idle)
		return conclude(judge, time, RS_SURELY_THROTTLED, RS_SIGN_FAIR_SERVER, server);
	/* A new task may have been given its real-time priority only at the end of the wait. */
	return is_passed_over && length_of(wait->last_run) && conclude_without_timer(judge, time);
}

/* The stretch spans all such lulls. Its rule leaves out the real-time tasks between them. */
static bool judge_real_time(const Judge *judge)
{
	RsThrottle each = *judge->found, longest = each;
	Judge one = { judge->wait, judge->timers, &each };
	RsWindow all = { 0, 0 };
	Lull lull;

	for (uint64_t age = 0; next_lull(judge->wait, &age, &lull);) {
		if (length_of(lull.time) < RS_SHORTEST_THROTTLE_NS || !judge_lull(&one, &lull))
			continue;
		all = (RsWindow){ each.time.from, length_of(all) ? all.to : each.time.to };
		if (length_of(each.time) > length_of(longest.time))
			longest = each;
	}
	*judge->found = longest;
	judge->found->time = all;
	return length_of(all);
}

/* The kernel arms a deadline task's timer as it throttles it, so that task is still running. */
static bool is_own_timer(const RsQueuedTask *wait, const RsRefill *expiry)
{
	return expiry->armed_on == wait->task && expiry->armed_at >= wait->last_run.from &&
	       expiry->armed_at >= wait->last_run.to - PROMPT_NS;
}

static int64_t time_below_deadline(const RsQueuedTask *wait, RsWindow window)
{
	return rs_recent_time_below(wait->spans, window, RS_CLASS_DEADLINE);
}

/*
 * sched_yield() gives up the rest of the runtime, and arms the timer itself. An overrun that is
 * noticed outside an interrupt, as in schedule() or a read of the task's CPU clock, arms it with a
 * higher preempt count.
 */
static bool may_be_yield(const Judge *judge, const RsRefill *refill)
{
	const RsQueuedTask *wait = judge->wait;

	if (wait->yield == RS_DID_NOT_YIELD || !refill->armed_on)
		return wait->yield != RS_DID_NOT_YIELD;
	return refill->was_armed_in_task && (refill->armed_depth <= LOCKS_IN_YIELD ||
					     judge->timers->unbiased_at < wait->last_run.from);
}

static bool conclude_deadline(const Judge *judge, const RsRefill *refill)
{
	const RsQueuedTask *wait = judge->wait;
	bool is_open = wait->yield != RS_YIELDED && may_be_yield(judge, refill);
	bool is_throttled =
		conclude(judge, before(refill, wait->time),
			 is_open ? RS_OR_YIELDED : RS_SURELY_THROTTLED, RS_SIGN_DL_TIMER, refill);

	/* Only dl_check_constrained_dl() arms a task's timer as it wakes. */
	if (!wait->was_preempted && refill->armed_on && refill->armed_on != wait->task &&
	    ABS(refill->armed_at - wait->time.from) <= LONGEST_ENQUEUE_NS)
		judge->found->reason = RS_WOKE_TOO_LATE;
	return is_throttled;
}

static bool judge_deadline(const Judge *judge)
{
	const RsQueuedTask *wait = judge->wait;
	RsWindow passed_over = find_passed_over(wait, wait->time, RS_CLASS_DEADLINE);
	const RsRefill *expiry, *refill = last_expiry(judge, RS_DL_TIMER, wait->time);

	for (uint64_t age = 0; (expiry = next_expiry(judge, RS_DL_TIMER, wait->time, &age));) {
		if (is_own_timer(wait, expiry) &&
		    time_below_deadline(wait, after(expiry, wait->time)) <=
			    MAX(PROMPT_NS, length_of(wait->time) / 2))
			return conclude_deadline(judge, expiry);
	}
	if (refill && time_below_deadline(wait, after(refill, wait->time)) <= PROMPT_NS) {
		RsWindow time = before(refill, wait->time);

		if (length_of(passed_over))
			return conclude_deadline(judge, refill);
		return length_of(time) >= PROMPT_NS && was_responsive(wait, refill, time) &&
		       is_most(time_below_deadline(wait, time), length_of(time)) &&
		       conclude(judge, time, RS_OR_COINCIDENCE, RS_SIGN_DL_TIMER, refill);
	}
	if (!length_of(passed_over) || !length_of(wait->last_run))
		return false;
	if (wait->is_unfinished)
		return conclude_without_timer(judge, wait->time);
	if (!rs_bandwidth_timers_are_visible(judge->timers))
		return conclude_without_timer(judge, (RsWindow){ wait->time.from, passed_over.to });
	/* The fair server is a deadline entity too, and wins while its deadline is the earlier. */
	judge->found->limit = RS_LIMIT_RT;
	return conclude_without_timer(judge, passed_over);
}

bool rs_wait_was_throttled(const RsQueuedTask *wait, const RsBandwidthTimers *timers,
			   RsThrottle *throttle)
{
	Judge judge = { wait, timers, throttle };

	switch (rs_class_of_prio(wait->prio)) {
	case RS_CLASS_DEADLINE:
		*throttle = (RsThrottle){ .limit = RS_LIMIT_DEADLINE };
		if (!judge_deadline(&judge))
			return false;
		if (wait->yield == RS_YIELDED && throttle->limit == RS_LIMIT_DEADLINE) {
			throttle->reason = RS_GAVE_UP;
			throttle->doubt = RS_SURELY_THROTTLED;
		}
		return true;
	case RS_CLASS_RT:
		*throttle = (RsThrottle){ .limit = RS_LIMIT_RT };
		return judge_real_time(&judge);
	default:
		*throttle = (RsThrottle){ .limit = RS_LIMIT_CPU_MAX };
		return judge_quota(&judge);
	}
}
