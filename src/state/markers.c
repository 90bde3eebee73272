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

void rs_annotations_clear(RsAnnotations *annotations)
{
	g_clear_pointer(&annotations->open, g_ptr_array_unref);
	g_clear_pointer(&annotations->asynchronous, g_hash_table_unref);
	if (annotations->text)
		g_string_free(annotations->text, TRUE);
}

static void yield_mark(const RsAnnotations *annotations, const RsMark *mark)
{
	if (annotations->take_mark)
		annotations->take_mark(annotations->data, mark);
}

static void yield_value(const RsAnnotations *annotations, const RsEvent *event,
			RsCounterValue value)
{
	value.time = event->time;
	value.task = event->task;
	value.cpu = event->cpu;
	if (annotations->take_value)
		annotations->take_value(annotations->data, &value);
}

static GArray *new_stack(void)
{
	GArray *stack = g_array_new(FALSE, FALSE, sizeof(Begun));

	g_array_set_clear_func(stack, clear_begun);
	return stack;
}

static GArray *stack_of(RsAnnotations *annotations, RsTaskId task)
{
	if (!annotations->open)
		annotations->open = g_ptr_array_new_with_free_func(free_stack);
	if (task >= annotations->open->len)
		g_ptr_array_set_size(annotations->open, (int)task + 1);
	if (!annotations->open->pdata[task])
		annotations->open->pdata[task] = new_stack();
	return annotations->open->pdata[task];
}

bool rs_annotations_is_inside(const RsAnnotations *annotations, RsTaskId task, int64_t since)
{
	const GPtrArray *open = annotations->open;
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

static void drop_outermost(RsAnnotations *annotations, GArray *stack, bool is_cut)
{
	RsMark mark = mark_of(&g_array_index(stack, Begun, 0));

	mark.is_cut = is_cut;
	yield_mark(annotations, &mark);
	annotations->n_asynchronous -= !mark.is_nested;
	g_array_remove_index(stack, 0);
}

static void end_innermost(RsAnnotations *annotations, GArray *stack, const RsEvent *end)
{
	const Begun *begun = &g_array_index(stack, Begun, stack->len - 1);
	RsMark mark = mark_of(begun);

	mark.is_cut = begun->suspends != end->marker.suspends || end->time < begun->start;
	mark.duration = mark.is_cut ? NO_END : end->time - begun->start;
	mark.latest_end = MAX(end->time, begun->start);
	mark.finisher = end->task;
	yield_mark(annotations, &mark);
	annotations->n_asynchronous -= !mark.is_nested;
	g_array_set_size(stack, stack->len - 1);
}

/* A gap may hide starts as well as ends, so no later end is known to be that of one before it. */
static void cut_at_gap(RsAnnotations *annotations, GArray *stack, const RsEvent *event)
{
	while (stack->len && g_array_index(stack, Begun, 0).start < event->marker.whole_since)
		drop_outermost(annotations, stack, true);
}

static void begin(RsAnnotations *annotations, GArray *stack, const RsEvent *event, const char *name,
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
		drop_outermost(annotations, stack, true);
	if (is_nested && annotations->take_start)
		annotations->take_start(annotations->data, &mark);
	annotations->n_asynchronous += !is_nested;
	g_array_append_val(stack, begun);
}

static void take_edge(RsAnnotations *annotations, const RsEvent *event, const char *name)
{
	GArray *stack = stack_of(annotations, event->task);

	cut_at_gap(annotations, stack, event);
	if (name)
		begin(annotations, stack, event, name, true);
	else if (stack->len)
		end_innermost(annotations, stack, event);
}

static Cookie *find_cookie(RsAnnotations *annotations, uint64_t id)
{
	Cookie *cookie;

	if (!annotations->asynchronous)
		annotations->asynchronous =
			g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_cookie);
	cookie = g_hash_table_lookup(annotations->asynchronous, &id);
	if (cookie)
		return cookie;
	cookie = g_new(Cookie, 1);
	*cookie = (Cookie){ id, new_stack(), { .data = cookie } };
	g_hash_table_insert(annotations->asynchronous, &cookie->id, cookie);
	g_queue_push_tail_link(&annotations->order, &cookie->link);
	return cookie;
}

static void drop_cookie(RsAnnotations *annotations, Cookie *cookie, bool is_cut)
{
	while (cookie->stack->len)
		drop_outermost(annotations, cookie->stack, is_cut);
	g_queue_unlink(&annotations->order, &cookie->link);
	g_hash_table_remove(annotations->asynchronous, &cookie->id);
}

/*
 * S|PID|NAME|COOKIE ends at F|PID|NAME|COOKIE, and G|PID|TRACK|NAME|COOKIE at H|PID|TRACK|COOKIE,
 * from any thread. `rest` follows the pid. False if a field is missing.
 */
static bool take_asynchronous(RsAnnotations *annotations, const RsEvent *event, char *text,
			      char *rest)
{
	bool has_track = *text == 'G' || *text == 'H', begins = *text == 'S' || *text == 'G';
	char *last = strrchr(rest, '|'), *lane_end = has_track ? strchr(rest, '|') : last;
	Cookie *cookie;
	uint64_t id;

	if (!last || (*text == 'G' && lane_end == last))
		return false;
	if (begins && annotations->n_asynchronous == RS_MAX_OPENINGS)
		drop_cookie(annotations, annotations->order.head->data, true);
	id = rs_digest_add_text(has_track, text + 1, (size_t)(lane_end - text - 1));
	cookie = find_cookie(annotations, rs_digest_add_text(id, last, strlen(last)));
	cut_at_gap(annotations, cookie->stack, event);
	*last = '\0';
	/* Android repeats the S of a wake lock that is already held. Only G nests. */
	if (begins && (has_track || !cookie->stack->len))
		begin(annotations, cookie->stack, event, has_track ? lane_end + 1 : rest, false);
	else if (!begins && cookie->stack->len)
		end_innermost(annotations, cookie->stack, event);
	if (!cookie->stack->len)
		drop_cookie(annotations, cookie, false);
	return true;
}

static void yield_instant(const RsAnnotations *annotations, const RsEvent *event, const char *name,
			  const char *message, RsTaskId process)
{
	yield_mark(annotations, &(RsMark){ .labels = { MARKER_GROUP, name, message },
					   .start = event->time,
					   .task = event->task,
					   .cpu = event->cpu,
					   .is_instant = true,
					   .process = process });
}

/* "TRACK|NAME" */
static bool take_instant_on_track(const RsAnnotations *annotations, const RsEvent *event,
				  char *text)
{
	char *bar = strchr(text, '|');

	if (!bar)
		return false;
	*bar = '\0';
	yield_instant(annotations, event, bar + 1, text, event->marker.process);
	return true;
}

/* "NAME|VALUE", and in newer versions of atrace "|CATEGORY". */
static bool take_count(const RsAnnotations *annotations, const RsEvent *event, char *text)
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
	yield_value(annotations, event, value);
	return true;
}

/* False if the text is none of atrace's. */
static bool take_atrace(RsAnnotations *annotations, const RsEvent *event, char *text)
{
	RsAtraceHead head = rs_atrace_head(text, strlen(text));
	char *rest = text + head.length;

	switch (head.phase) {
	case 'B':
		take_edge(annotations, event, rest);
		return true;
	case 'C':
		return take_count(annotations, event, rest);
	case 'I':
		yield_instant(annotations, event, rest, "", 0);
		return true;
	case 'N':
		return take_instant_on_track(annotations, event, rest);
	default:
		return head.phase && take_asynchronous(annotations, event, text, rest);
	}
}

static void take_marker(RsAnnotations *annotations, const RsEvent *event, const RsEventType *type)
{
	size_t size;
	const char *raw = rs_field_text(&type->text[0], event->payload, event->size, &size);
	char *text;

	if (!raw)
		return;
	if (!annotations->text)
		annotations->text = g_string_new(NULL);
	g_string_truncate(annotations->text, 0);
	text = g_strchomp(
		g_string_append_len(annotations->text, raw, (gssize)strnlen(raw, size))->str);
	if (*text == 'E' && (!text[1] || text[1] == '|'))
		take_edge(annotations, event, NULL);
	else if (!take_atrace(annotations, event, text))
		yield_instant(annotations, event, "print", text, 0);
}

static void take_frequency(const RsAnnotations *annotations, const RsEvent *event)
{
	char name[24];

	g_snprintf(name, sizeof(name), "CPU %u", event->counter.id);
	yield_value(annotations, event,
		    (RsCounterValue){ .labels = { "Frequency", name, "kHz" },
				      .integer = event->counter.integer });
}

static const RsEventType *type_of(const RsAnnotations *annotations, const RsEvent *event)
{
	return rs_source_type(rs_event_source(annotations->capture, event), event->type);
}

void rs_annotations_take(RsAnnotations *annotations, const RsEvent *event)
{
	if (event->kind == RS_EVENT_MARK)
		yield_mark(annotations,
			   &(RsMark){ rs_event_labels(event), event->time, event->mark.duration,
				      event->task, event->cpu,
				      type_of(annotations, event)->kind == RS_EVENT_SLICE,
				      .is_instant = !event->mark.duration });
	else if (event->kind == RS_EVENT_COUNTER)
		yield_value(annotations, event,
			    (RsCounterValue){ .labels = rs_event_labels(event),
					      .is_real = event->counter.is_real,
					      .integer = event->counter.integer });
	else if (event->kind == RS_EVENT_MARKER)
		take_marker(annotations, event, type_of(annotations, event));
	else if (event->kind == RS_EVENT_FREQUENCY)
		take_frequency(annotations, event);
}

void rs_annotations_finish(RsAnnotations *annotations)
{
	for (RsTaskId task = 0; annotations->open && task < annotations->open->len; task++) {
		GArray *stack = annotations->open->pdata[task];

		while (stack && stack->len)
			drop_outermost(annotations, stack, false);
	}
	while (annotations->order.head)
		drop_cookie(annotations, annotations->order.head->data, false);
}
