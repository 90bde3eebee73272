// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perfetto/timers.h"

#include "import/perfetto/context.h"
#include "import/perfetto/records.h"

#define SLEEPER_BIT (UINT64_C(1) << 62)
#define CPU_SHIFT 40
#define FARTHEST_WAKING 8 /* events after the expiry */
#define MOST_STRAYS 4096 /* to look through for one expiry */
#define CLOCKS_DRIFT_NS 1000000

/* Without names, this sets those apart from the timers that tasks wait for, which have 0. */
#define UNNAMED_OTHER_FUNCTION 1

void rs_perfetto_timers_forget(RsPerfettoTimers *timers)
{
	timers->count = 0;
	timers->cancelled = 0;
	timers->ended_flags = 0;
	timers->running[0] = timers->running[1] = 0;
}

static uint64_t get(const RsTimerEvent *event, RsPlace place)
{
	return rs_record_get64(event->layout, place, event->record);
}

static void put(const RsTimerEvent *event, RsPlace place, uint64_t value)
{
	if (event->layout->places[place])
		rs_record_put64(event->record + event->layout->places[place], value);
}

static bool is_sleeper(const RsTimerEvent *event)
{
	uint64_t function = get(event, RS_AT_FUNCTION);

	return function && function == event->stream->trace->sleeper_function;
}

static void drop(RsPerfettoTimers *timers, RsArmed *armed)
{
	memmove(armed, armed + 1,
		(size_t)(timers->armed + --timers->count - armed) * sizeof(*armed));
}

static RsArmed *find_in_bundle(RsPerfettoTimers *timers, const RsTimerEvent *event)
{
	uint64_t index = get(event, RS_AT_TIMER);

	for (uint32_t i = timers->count; i-- > 0 && timers->armed[i].bundle == event->run->bundle;)
		if (timers->armed[i].index == index)
			return &timers->armed[i];
	return NULL;
}

static uint64_t arm(RsPerfettoTimers *timers, const RsTimerEvent *event, uint8_t flags)
{
	RsArmed *earlier = find_in_bundle(timers, event);
	int64_t hard = (int64_t)get(event, RS_AT_EXPIRES);
	int64_t soft = (int64_t)get(event, RS_AT_SOFTEXPIRES);
	bool is_tasks = !flags && event->tid > 0;
	RsArmed armed = { .function = get(event, RS_AT_FUNCTION),
			  .time = event->run->next->time,
			  .soft = soft > 0 ? MIN(soft, hard) : hard,
			  .hard = hard,
			  .bundle = event->run->bundle,
			  .index = (uint32_t)get(event, RS_AT_TIMER) };

	if (is_sleeper(event) && event->tid > 0)
		armed.number = SLEEPER_BIT | (uint32_t)event->tid;
	else
		armed.number =
			(uint64_t)event->stream->stream.index << CPU_SHIFT | ++timers->n_armings;
	if (is_tasks && !is_sleeper(event) && !rs_timer_is_schedulers(event->layout, event->record))
		armed.tid = event->tid;
	else if (!armed.function)
		put(event, RS_AT_FUNCTION, UNNAMED_OTHER_FUNCTION);
	if (earlier || timers->count == RS_MOST_ARMED)
		drop(timers, earlier ? earlier : timers->armed);
	timers->armed[timers->count++] = armed;
	return armed.number;
}

/* The entry stays for one more event, because a cancel also comes just before each expiry. */
static uint64_t cancel(RsPerfettoTimers *timers, const RsTimerEvent *event)
{
	const RsArmed *known = find_in_bundle(timers, event);

	timers->cancelled = known ? known->number : 0;
	return timers->cancelled;
}

static void drop_cancelled(RsPerfettoTimers *timers, const RsTimerEvent *event)
{
	const RsArmed *expiring =
		event->layout->part == RS_ENTERS_TIMER ? find_in_bundle(timers, event) : NULL;

	for (uint32_t i = timers->count; i-- > 0;)
		if (timers->armed[i].number == timers->cancelled && &timers->armed[i] != expiring) {
			drop(timers, &timers->armed[i]);
			break;
		}
	timers->cancelled = 0;
}

/* Returns the first task that the timer's function wakes, or 0. */
static int32_t find_woken(const RsTimerEvent *event)
{
	const RsContent *content = event->run->content;
	const RsEntry *entry = event->run->next + 1, *end = content->entries + content->n_entries;
	const RsPerfetto *trace = event->stream->trace;

	if (!trace->has_part[RS_LEAVES_TIMER])
		end = MIN(end, entry + 1);
	for (; entry < end && entry <= event->run->next + FARTHEST_WAKING; entry++) {
		const uint8_t *at = content->bytes.bytes + entry->at;
		const RsLayout *layout;
		RsPlainEvent plain;

		if (entry->form == RS_ENTRY_WAKING)
			return MAX(rs_as_tid((uint32_t)content->compacts[entry->at].pid), 0);
		if (entry->form == RS_ENTRY_SWITCH ||
		    !rs_plain_event_read((RsWire){ at, at + entry->size }, &plain))
			break;
		layout = rs_layouts_find(&trace->layouts, event->stream->sequence, plain.number,
					 plain.payload);
		if (layout && layout->part == RS_WAKES && plain.number < FTRACE_GENERIC)
			return MAX(rs_as_tid(rs_wire_number(plain.payload, WAKE_PID)), 0);
		if (!layout || layout->part != RS_PLAYS_NO_PART)
			break;
	}
	return 0;
}

/* A timer cannot be later than it is old, unless `now` is on another of the kernel's clocks. */
static bool has_passed(const RsArmed *armed, int64_t due, int64_t now, int64_t time)
{
	return now >= due && (uint64_t)now - (uint64_t)due <=
				     (uint64_t)MAX(time - armed->time, 0) + CLOCKS_DRIFT_NS;
}

/* A timer that was overdue at an earlier interrupt has fired then, or was cancelled. */
static void forget_overdue(RsPerfettoTimers *timers, int64_t now, int64_t time)
{
	if (now == timers->last_now)
		return;
	for (RsArmed *armed = timers->armed; armed < timers->armed + timers->count; armed++)
		if (armed->time <= timers->last_time &&
		    has_passed(armed, armed->hard, timers->last_now, time))
			armed->tid = 0;
	timers->last_now = now;
	timers->last_time = time;
}

static bool may_be_cancelled(const RsPerfetto *trace, const RsArmed *armed, int64_t time)
{
	const RsWindow *doubts = (const RsWindow *)(void *)trace->doubts->data;
	size_t first = RS_BISECT(i, trace->doubts->len, doubts[i].to > armed->time);

	return !trace->has_part[RS_CANCELS_TIMER] ||
	       (first < trace->doubts->len && doubts[first].from < time);
}

static RsArmed *find_sole_due(RsPerfettoTimers *timers, const RsTimerEvent *event, int32_t woken)
{
	int64_t now = (int64_t)get(event, RS_AT_NOW);
	RsArmed *found = NULL;

	for (RsArmed *armed = timers->armed; woken && armed < timers->armed + timers->count;
	     armed++) {
		if (armed->tid != woken || armed->bundle == event->run->bundle ||
		    armed->function != get(event, RS_AT_FUNCTION) ||
		    !has_passed(armed, armed->soft, now, event->run->next->time))
			continue;
		if (found)
			return NULL;
		found = armed;
	}
	return found && !may_be_cancelled(event->stream->trace, found, event->run->next->time) ?
		       found :
		       NULL;
}

/* Whether this expiry may be that of a later arming, which another CPU made. */
static bool may_be_rearmed(const RsTimerEvent *event, const RsArmed *armed, int64_t now)
{
	const GArray *all = event->stream->trace->strays;
	const RsStray *strays = (const RsStray *)(void *)all->data;
	size_t first = RS_BISECT(i, all->len, strays[i].time >= armed->time);

	/* A timer that is pending is cancelled first. The doubts leave out the scheduler's own. */
	if (armed->tid && !may_be_cancelled(event->stream->trace, armed, event->run->next->time))
		return false;
	for (size_t i = first; i < all->len && strays[i].time <= event->run->next->time; i++)
		if (i - first == MOST_STRAYS ||
		    (strays[i].cpu != event->stream->stream.cpu && strays[i].soft <= now &&
		     strays[i].until >= event->run->next->time))
			return true;
	return false;
}

static uint64_t expire(RsPerfettoTimers *timers, const RsTimerEvent *event)
{
	int64_t now = (int64_t)get(event, RS_AT_NOW);
	RsArmed *armed = find_in_bundle(timers, event);
	int32_t woken = !armed || is_sleeper(event) ? find_woken(event) : 0;
	bool is_in_doubt = armed && may_be_rearmed(event, armed, now);
	uint64_t number = 0;

	forget_overdue(timers, now, event->run->next->time);
	armed = armed ? armed : find_sole_due(timers, event, woken);
	if (armed) {
		number = armed->soft <= now && !is_in_doubt ? armed->number : 0;
		drop(timers, armed);
	}
	return is_sleeper(event) && woken ? SLEEPER_BIT | (uint32_t)woken : number;
}

uint8_t rs_perfetto_timers_take(RsPerfettoTimers *timers, const RsTimerEvent *event)
{
	uint64_t index = get(event, RS_AT_TIMER);
	uint64_t *running = &timers->running[(event->flags & RS_FLAG_HARDIRQ) != 0];
	RsPart part = event->layout->part;
	uint8_t flags = event->flags;

	/* A periodic timer is armed again just after its function, still in the interrupt. */
	if (part == RS_ARMS_TIMER && index == timers->ended_index)
		flags |= timers->ended_flags;
	timers->ended_index = index;
	timers->ended_flags = part == RS_LEAVES_TIMER ? flags : 0;
	if (!rs_is_pointer_index(index))
		return flags;
	if (timers->cancelled)
		drop_cancelled(timers, event);
	if (part == RS_ENTERS_TIMER)
		*running = expire(timers, event);
	put(event, RS_AT_TIMER,
	    part == RS_ARMS_TIMER    ? arm(timers, event, flags) :
	    part == RS_CANCELS_TIMER ? cancel(timers, event) :
				       *running);
	return flags;
}
