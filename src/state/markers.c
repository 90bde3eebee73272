// SPDX-License-Identifier: GPL-2.0-or-later
#include "state/markers.h"

#include "base/limits.h"
#include "base/map.h"
#include "state/atrace.h"
#include "state/open_intervals.h"

#define MARKER_GROUP "Markers"
#define NO_END (-1)

typedef struct {
	char *name;
	int64_t start;
	RsTaskId task, process;
	uint32_t suspends;
	uint16_t cpu, stream;
	bool is_nested;
} Begun;

/* The asynchronous markers that are open under one cookie. */
typedef struct {
	uint64_t id;
	GArray *stack;
	GList link;
} Cookie;

static void clear_begun(void *begun)
{
	g_free(((Begun *)begun)->name);
}

static void free_stack(void *stack)
{
	if (stack)
		g_array_unref(stack);
}

static void free_cookie(void *cookie)
{
	free_stack(((Cookie *)cookie)->stack);
	g_free(cookie);
}

void rs_markers_clear(RsMarkers *markers_)
{
	g_clear_pointer(&markers_->open, g_ptr_array_unref);
	g_clear_pointer(&markers_->asynchronous, g_hash_table_unref);
	if (markers_->text)
		g_string_free(markers_->text, TRUE);
}

static void yield_mark(const RsMarkers *markers_, const RsMark *mark)
{
	if (markers_->take_mark)
		markers_->take_mark(markers_->data, mark);
}

static void yield_value(const RsMarkers *markers_, const RsEvent *event, RsCounterValue value)
{
	value.time = event->time;
	value.task = event->task;
	value.cpu = event->cpu;
	if (markers_->take_value)
		markers_->take_value(markers_->data, &value);
}

static GArray *new_stack(void)
{
	GArray *stack = g_array_new(FALSE, FALSE, sizeof(Begun));

	g_array_set_clear_func(stack, clear_begun);
	return stack;
}

static GArray *stack_of(RsMarkers *markers_, RsTaskId task)
{
	if (!markers_->open)
		markers_->open = g_ptr_array_new_with_free_func(free_stack);
	if (task >= markers_->open->len)
		g_ptr_array_set_size(markers_->open, (int)task + 1);
	if (!markers_->open->pdata[task])
		markers_->open->pdata[task] = new_stack();
	return markers_->open->pdata[task];
}

bool rs_markers_is_inside(const RsMarkers *markers_, RsTaskId task, int64_t since)
{
	const GPtrArray *open = markers_->open;
	const GArray *stack = open && task < open->len ? open->pdata[task] : NULL;

	return stack && stack->len && g_array_index(stack, Begun, stack->len - 1).start >= since;
}

static RsMark mark_of(const Begun *begun)
{
	return (RsMark){ .labels = { MARKER_GROUP, begun->name, "" },
			 .start = begun->start,
			 .duration = NO_END,
			 .task = begun->task,
			 .cpu = begun->cpu,
			 .is_nested = begun->is_nested,
			 .stream = begun->stream,
			 .process = begun->process,
			 .latest_end = RS_AFTER_ALL_TIME };
}

static void drop_outermost(RsMarkers *markers_, GArray *stack, bool is_cut)
{
	RsMark mark = mark_of(&g_array_index(stack, Begun, 0));

	mark.is_cut = is_cut;
	yield_mark(markers_, &mark);
	markers_->n_asynchronous -= !mark.is_nested;
	g_array_remove_index(stack, 0);
}

static void end_innermost(RsMarkers *markers_, GArray *stack, const RsEvent *end)
{
	const Begun *begun = &g_array_index(stack, Begun, stack->len - 1);
	RsMark mark = mark_of(begun);

	mark.is_cut = begun->suspends != end->marker.suspends || end->time < begun->start;
	mark.duration = mark.is_cut ? NO_END : end->time - begun->start;
	mark.latest_end = MAX(end->time, begun->start);
	mark.finisher = end->task;
	yield_mark(markers_, &mark);
	markers_->n_asynchronous -= !mark.is_nested;
	g_array_set_size(stack, stack->len - 1);
}

/* A gap may hide starts as well as ends, so no later end is known to be that of one before it. */
static void cut_at_gap(RsMarkers *markers_, GArray *stack, const RsEvent *event)
{
	while (stack->len && g_array_index(stack, Begun, 0).start < event->marker.whole_since)
		drop_outermost(markers_, stack, true);
}

static void begin(RsMarkers *markers_, GArray *stack, const RsEvent *event, const char *name,
		  bool is_nested)
{
	Begun begun = { .name = g_strdup(name),
			.start = event->time,
			.task = event->task,
			.process = event->marker.process,
			.suspends = event->marker.suspends,
			.cpu = event->cpu,
			.stream = event->stream,
			.is_nested = is_nested };
	RsMark mark = mark_of(&begun);

	if (stack->len == RS_MAX_DEPTH)
		drop_outermost(markers_, stack, true);
	if (is_nested && markers_->take_start)
		markers_->take_start(markers_->data, &mark);
	markers_->n_asynchronous += !is_nested;
	g_array_append_val(stack, begun);
}

static void take_edge(RsMarkers *markers_, const RsEvent *event, const char *name)
{
	GArray *stack = stack_of(markers_, event->task);

	cut_at_gap(markers_, stack, event);
	if (name)
		begin(markers_, stack, event, name, true);
	else if (stack->len)
		end_innermost(markers_, stack, event);
}

static Cookie *find_cookie(RsMarkers *markers_, uint64_t id)
{
	Cookie *cookie;

	if (!markers_->asynchronous)
		markers_->asynchronous =
			g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_cookie);
	cookie = g_hash_table_lookup(markers_->asynchronous, &id);
	if (cookie)
		return cookie;
	cookie = g_new(Cookie, 1);
	*cookie = (Cookie){ id, new_stack(), { .data = cookie } };
	g_hash_table_insert(markers_->asynchronous, &cookie->id, cookie);
	g_queue_push_tail_link(&markers_->order, &cookie->link);
	return cookie;
}

static void drop_cookie(RsMarkers *markers_, Cookie *cookie, bool is_cut)
{
	while (cookie->stack->len)
		drop_outermost(markers_, cookie->stack, is_cut);
	g_queue_unlink(&markers_->order, &cookie->link);
	g_hash_table_remove(markers_->asynchronous, &cookie->id);
}

/*
 * S|PID|NAME|COOKIE ends at F|PID|NAME|COOKIE, and G|PID|TRACK|NAME|COOKIE at H|PID|TRACK|COOKIE,
 * from any thread. `rest` follows the pid. False if a field is missing.
 */
static bool take_asynchronous(RsMarkers *markers_, const RsEvent *event, char *text, char *rest)
{
	bool has_track = *text == 'G' || *text == 'H', begins = *text == 'S' || *text == 'G';
	char *last = strrchr(rest, '|'), *lane_end = has_track ? strchr(rest, '|') : last;
	Cookie *cookie;
	uint64_t id;

	if (!last || (*text == 'G' && lane_end == last))
		return false;
	if (begins && markers_->n_asynchronous == RS_MAX_OPENINGS)
		drop_cookie(markers_, markers_->order.head->data, true);
	id = rs_digest_add_text(has_track, text + 1, (size_t)(lane_end - text - 1));
	cookie = find_cookie(markers_, rs_digest_add_text(id, last, strlen(last)));
	cut_at_gap(markers_, cookie->stack, event);
	*last = '\0';
	/* Android repeats the S of a wake lock that is already held. Only G nests. */
	if (begins && (has_track || !cookie->stack->len))
		begin(markers_, cookie->stack, event, has_track ? lane_end + 1 : rest, false);
	else if (!begins && cookie->stack->len)
		end_innermost(markers_, cookie->stack, event);
	if (!cookie->stack->len)
		drop_cookie(markers_, cookie, false);
	return true;
}

static void yield_instant(const RsMarkers *markers_, const RsEvent *event, const char *name,
			  const char *message, RsTaskId process)
{
	yield_mark(markers_, &(RsMark){ .labels = { MARKER_GROUP, name, message },
					.start = event->time,
					.task = event->task,
					.cpu = event->cpu,
					.is_instant = true,
					.process = process });
}

/* "TRACK|NAME" */
static bool take_instant_on_track(const RsMarkers *markers_, const RsEvent *event, char *text)
{
	char *bar = strchr(text, '|');

	if (!bar)
		return false;
	*bar = '\0';
	yield_instant(markers_, event, bar + 1, text, event->marker.process);
	return true;
}

/* "NAME|VALUE", and in newer versions of atrace "|CATEGORY". */
static bool take_count(const RsMarkers *markers_, const RsEvent *event, char *text)
{
	RsCounterValue value = { .labels = { MARKER_GROUP, text, "" },
				 .process = event->marker.process };
	char *bar = strchr(text, '|'), *end;

	if (!bar)
		return false;
	value.integer = g_ascii_strtoll(bar + 1, &end, 10);
	value.is_real = *end && *end != '|';
	if (value.is_real)
		value.real = g_ascii_strtod(bar + 1, &end);
	if (end == bar + 1 || (*end && *end != '|'))
		return false;
	*bar = '\0';
	yield_value(markers_, event, value);
	return true;
}

/* False if the text is none of atrace's. */
static bool take_atrace(RsMarkers *markers_, const RsEvent *event, char *text)
{
	RsAtraceHead head = rs_atrace_head(text, strlen(text));
	char *rest = text + head.length;

	switch (head.phase) {
	case 'B':
		take_edge(markers_, event, rest);
		return true;
	case 'C':
		return take_count(markers_, event, rest);
	case 'I':
		yield_instant(markers_, event, rest, "", 0);
		return true;
	case 'N':
		return take_instant_on_track(markers_, event, rest);
	default:
		return head.phase && take_asynchronous(markers_, event, text, rest);
	}
}

static void take_marker(RsMarkers *markers_, const RsEvent *event, const RsEventType *type)
{
	size_t size;
	const char *raw = rs_field_text(&type->text[0], event->payload, event->size, &size);
	char *text;

	if (!raw)
		return;
	if (!markers_->text)
		markers_->text = g_string_new(NULL);
	g_string_truncate(markers_->text, 0);
	text = g_strchomp(
		g_string_append_len(markers_->text, raw, (gssize)strnlen(raw, size))->str);
	if (*text == 'E' && (!text[1] || text[1] == '|'))
		take_edge(markers_, event, NULL);
	else if (!take_atrace(markers_, event, text))
		yield_instant(markers_, event, "print", text, 0);
}

static void take_frequency(const RsMarkers *markers_, const RsEvent *event)
{
	char name[24];

	g_snprintf(name, sizeof(name), "CPU %u", event->counter.id);
	yield_value(markers_, event,
		    (RsCounterValue){ .labels = { "Frequency", name, "kHz" },
				      .integer = event->counter.integer });
}

static const RsEventType *type_of(const RsMarkers *markers_, const RsEvent *event)
{
	return rs_source_type(rs_event_source(markers_->capture, event), event->type);
}

void rs_markers_take(RsMarkers *markers_, const RsEvent *event)
{
	if (event->kind == RS_EVENT_MARK)
		yield_mark(markers_, &(RsMark){ rs_event_labels(event), event->time,
						event->mark.duration, event->task, event->cpu,
						type_of(markers_, event)->kind == RS_EVENT_SLICE,
						.is_instant = !event->mark.duration });
	else if (event->kind == RS_EVENT_COUNTER)
		yield_value(markers_, event,
			    (RsCounterValue){ .labels = rs_event_labels(event),
					      .is_real = event->counter.is_real,
					      .integer = event->counter.integer });
	else if (event->kind == RS_EVENT_MARKER)
		take_marker(markers_, event, type_of(markers_, event));
	else if (event->kind == RS_EVENT_FREQUENCY)
		take_frequency(markers_, event);
}

void rs_markers_finish(RsMarkers *markers_)
{
	for (RsTaskId task = 0; markers_->open && task < markers_->open->len; task++) {
		GArray *stack = markers_->open->pdata[task];

		while (stack && stack->len)
			drop_outermost(markers_, stack, false);
	}
	while (markers_->order.head)
		drop_cookie(markers_, markers_->order.head->data, false);
}
