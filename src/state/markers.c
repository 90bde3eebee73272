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
	int64_t *next_gap; /* a reference to what RsMarkers had when it began */
	RsTaskId task, process;
	uint32_t suspends;
	uint16_t cpu, stream;
	bool is_nested, began_in_gap;
} Begun;

/* The asynchronous markers that are open under one cookie. */
typedef struct {
	uint64_t id;
	GArray *stack;
	GList link;
} Cookie;

typedef union {
	RsMark mark;
	RsCounterValue value;
} Payload;

struct RsMarkers {
	RsBatchBuilder *builder;
	RsOpenEnds ends;
	const RsTasks *tasks;
	bool is_read_over, has_values;
	int64_t noted_stretch; /* the start of the last one that has its note of values */
	/* A GRcBox with RS_AFTER_ALL_TIME, in which the next gap or suspend leaves its start. */
	int64_t *next_gap;
	int64_t now; /* these two are those of the record in hand */
	uint16_t stream;
	GPtrArray *open; /* for each task, NULL or the markers that it has begun */
	GHashTable *asynchronous; /* the same for each cookie's digest */
	GQueue order; /* of the cookies, by when they came into use */
	uint32_t n_asynchronous;
	GString *text;
};

static void clear_begun(void *begun)
{
	g_free(((Begun *)begun)->name);
	g_rc_box_release(((Begun *)begun)->next_gap);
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

static void await_gap(RsMarkers *markers)
{
	markers->next_gap = g_rc_box_new(int64_t);
	*markers->next_gap = RS_AFTER_ALL_TIME;
}

static void release_gap(RsMarkers *markers)
{
	g_rc_box_release(markers->next_gap);
}

/* Adds an event, and returns the room for its payload. */
static void *send(RsMarkers *markers, RsEventKind kind, RsTaskId task, uint16_t cpu)
{
	RsEvent *event = rs_builder_add(markers->builder, kind);
	void *payload = rs_builder_payload(markers->builder, sizeof(Payload));

	*event = (RsEvent){ .time = markers->now,
			    .payload = payload,
			    .task = task,
			    .stream = markers->stream,
			    .cpu = cpu,
			    .kind = kind };
	return payload;
}

/* Makes the texts last as long as the batch. */
static void keep_labels(RsMarkers *markers, RsLabels *labels)
{
	labels->name = g_string_chunk_insert(markers->builder->out.room->texts, labels->name);
	if (*labels->text)
		labels->text =
			g_string_chunk_insert(markers->builder->out.room->texts, labels->text);
	else
		labels->text = "";
}

static void yield_mark(RsMarkers *markers, RsEventKind kind, const RsMark *mark)
{
	RsCarry *carry = &markers->builder->carry;
	int64_t end = mark->duration >= 0 ? mark->start + mark->duration : mark->open_end.time;
	RsMark *sent;

	if (kind == RS_EVENT_MARK_INTERVAL &&
	    (end > markers->now || rs_carry_is_before(carry, mark->start)))
		rs_carry_note(carry, (RsReach){ mark->start, MAX(end, markers->now), mark->task,
						.kind = kind });
	if (!rs_builder_wants(markers->builder, kind))
		return;
	sent = send(markers, kind, mark->task, mark->cpu);
	*sent = *mark;
	if (mark->duration >= 0)
		sent->known_until = mark->start + mark->duration;
	keep_labels(markers, &sent->labels);
}

/* A counter's value lasts, and so does a gap's doubt of it. One note stands for a whole stretch. */
static void note_values(RsMarkers *markers)
{
	RsCarry *carry = &markers->builder->carry;

	if (markers->noted_stretch != carry->stretch_start)
		rs_carry_note(carry, (RsReach){ MIN(carry->stretch_start, markers->now),
						RS_AFTER_ALL_TIME, .kind = RS_EVENT_VALUE });
	markers->noted_stretch = carry->stretch_start;
}

static void yield_value(RsMarkers *markers, const RsEvent *event, RsCounterValue value)
{
	RsCounterValue *sent;

	markers->has_values = true;
	note_values(markers);
	if (!rs_builder_wants(markers->builder, RS_EVENT_VALUE))
		return;
	value.time = event->time;
	value.task = event->task;
	value.cpu = event->cpu;
	sent = send(markers, RS_EVENT_VALUE, event->task, event->cpu);
	*sent = value;
	keep_labels(markers, &sent->labels);
}

static GArray *new_stack(void)
{
	GArray *stack = g_array_new(FALSE, FALSE, sizeof(Begun));

	g_array_set_clear_func(stack, clear_begun);
	return stack;
}

static GArray *stack_of(RsMarkers *markers, RsTaskId task)
{
	if (task >= markers->open->len)
		g_ptr_array_set_size(markers->open, (int)task + 1);
	if (!markers->open->pdata[task])
		markers->open->pdata[task] = new_stack();
	return markers->open->pdata[task];
}

bool rs_markers_is_inside(const RsMarkers *markers, RsTaskId task, int64_t now)
{
	const GPtrArray *open = markers->open;
	const GArray *stack = task < open->len ? open->pdata[task] : NULL;

	return stack && stack->len &&
	       g_array_index(stack, Begun, stack->len - 1).start >=
		       rs_gaps_whole_since(&markers->ends.all, now);
}

static RsMark mark_of(const Begun *begun)
{
	return (RsMark){ .labels = { MARKER_GROUP, begun->name, "" },
			 .start = begun->start,
			 .duration = NO_END,
			 .task = begun->task,
			 .cpu = begun->cpu,
			 .is_nested = begun->is_nested,
			 .process = begun->process,
			 .open_end = RS_END_UNBOUNDED,
			 .known_until = begun->start };
}

static RsEndPlace place_of_end(const Begun *begun)
{
	return begun->is_nested ? RS_BY_ITS_TASK : RS_BY_ANY_TASK;
}

/* Any thread may end an asynchronous marker, so it can last as long as its process. */
static RsDeath death_of_owner(const RsMarkers *markers, const Begun *begun)
{
	return rs_task_death(markers->tasks, begun->is_nested ? begun->task : begun->process);
}

/* Any task may have moved to a CPU that lost events, and ended its markers there. */
static int64_t last_seen_open(const RsMarkers *markers, const Begun *begun)
{
	int64_t time = rs_open_ends_seen_until(&markers->ends, begun->stream, place_of_end(begun));
	RsDeath death = death_of_owner(markers, begun);

	if (death.is_known && death.time >= begun->start)
		time = MIN(time, death.time);
	time = MIN(time, MIN(*begun->next_gap, markers->now));
	return begun->began_in_gap ? begun->start : MAX(time, begun->start);
}

/* During the read, only a gap or a limit drops a marker, and nothing is known of its end. */
static void drop_outermost(RsMarkers *markers, GArray *stack)
{
	const Begun *begun = &g_array_index(stack, Begun, 0);
	RsMark mark = mark_of(begun);

	mark.known_until = last_seen_open(markers, begun);
	if (markers->is_read_over)
		mark.open_end =
			rs_open_ends_find(&markers->ends, mark.start, begun->stream,
					  place_of_end(begun), death_of_owner(markers, begun));
	yield_mark(markers, RS_EVENT_MARK_INTERVAL, &mark);
	markers->n_asynchronous -= !mark.is_nested;
	g_array_remove_index(stack, 0);
}

static void end_innermost(RsMarkers *markers, GArray *stack, const RsEvent *end)
{
	const Begun *begun = &g_array_index(stack, Begun, stack->len - 1);
	RsMark mark = mark_of(begun);

	if (begun->suspends == end->marker.suspends && end->time >= begun->start &&
	    !(end->flags & RS_EVENT_PARTIAL))
		mark.duration = end->time - begun->start;
	else
		mark.known_until = last_seen_open(markers, begun);
	mark.open_end.time = MAX(end->time, begun->start);
	mark.finisher = end->task;
	yield_mark(markers, RS_EVENT_MARK_INTERVAL, &mark);
	markers->n_asynchronous -= !mark.is_nested;
	g_array_set_size(stack, stack->len - 1);
}

/* A gap may hide starts as well as ends, so markers that began before it cannot be paired. */
static void cut_at_gap(RsMarkers *markers, GArray *stack, const RsEvent *event)
{
	while (stack->len && g_array_index(stack, Begun, 0).start < event->marker.whole_since)
		drop_outermost(markers, stack);
}

static void begin(RsMarkers *markers, GArray *stack, const RsEvent *event, const char *name,
		  bool is_nested)
{
	Begun begun = { .name = g_strdup(name),
			.start = event->time,
			.next_gap = g_rc_box_acquire(markers->next_gap),
			.task = event->task,
			.process = event->marker.process,
			.suspends = event->marker.suspends,
			.cpu = event->cpu,
			.stream = event->stream,
			.is_nested = is_nested,
			.began_in_gap = event->time < markers->ends.all.end };
	RsMark mark = mark_of(&begun);

	if (stack->len == RS_MAX_DEPTH)
		drop_outermost(markers, stack);
	mark.outer_cut = stack->len ? *g_array_index(stack, Begun, stack->len - 1).next_gap :
				      RS_AFTER_ALL_TIME;
	if (is_nested)
		yield_mark(markers, RS_EVENT_MARKER_START, &mark);
	markers->n_asynchronous += !is_nested;
	g_array_append_val(stack, begun);
}

static void take_edge(RsMarkers *markers, const RsEvent *event, const char *name)
{
	GArray *stack = stack_of(markers, event->task);

	cut_at_gap(markers, stack, event);
	if (name)
		begin(markers, stack, event, name, true);
	else if (stack->len)
		end_innermost(markers, stack, event);
}

static Cookie *find_cookie(RsMarkers *markers, uint64_t id)
{
	Cookie *cookie = g_hash_table_lookup(markers->asynchronous, &id);

	if (cookie)
		return cookie;
	cookie = g_new(Cookie, 1);
	*cookie = (Cookie){ id, new_stack(), { .data = cookie } };
	g_hash_table_insert(markers->asynchronous, &cookie->id, cookie);
	g_queue_push_tail_link(&markers->order, &cookie->link);
	return cookie;
}

static void drop_cookie(RsMarkers *markers, Cookie *cookie)
{
	while (cookie->stack->len)
		drop_outermost(markers, cookie->stack);
	g_queue_unlink(&markers->order, &cookie->link);
	g_hash_table_remove(markers->asynchronous, &cookie->id);
}

/*
 * S|PID|NAME|COOKIE ends at F|PID|NAME|COOKIE, and G|PID|TRACK|NAME|COOKIE at H|PID|TRACK|COOKIE,
 * from any thread. `rest` follows the pid. False if a field is missing.
 */
static bool take_asynchronous(RsMarkers *markers, const RsEvent *event, char *text, char *rest)
{
	bool has_track = *text == 'G' || *text == 'H', begins = *text == 'S' || *text == 'G';
	char *last = strrchr(rest, '|'), *lane_end = has_track ? strchr(rest, '|') : last;
	Cookie *cookie;
	uint64_t id;

	if (!last || (*text == 'G' && lane_end == last))
		return false;
	if (begins && markers->n_asynchronous == RS_MAX_OPENINGS)
		drop_cookie(markers, markers->order.head->data);
	id = rs_digest_add_text(has_track, text + 1, (size_t)(lane_end - text - 1));
	cookie = find_cookie(markers, rs_digest_add_text(id, last, strlen(last)));
	cut_at_gap(markers, cookie->stack, event);
	*last = '\0';
	/* Android repeats the S of a wake lock that is already held. Only G nests. */
	if (begins && (has_track || !cookie->stack->len))
		begin(markers, cookie->stack, event, has_track ? lane_end + 1 : rest, false);
	else if (!begins && cookie->stack->len)
		end_innermost(markers, cookie->stack, event);
	if (!cookie->stack->len)
		drop_cookie(markers, cookie);
	return true;
}

static void yield_instant(RsMarkers *markers, const RsEvent *event, const char *name,
			  const char *message, RsTaskId process)
{
	yield_mark(markers, RS_EVENT_MARK_INTERVAL,
		   &(RsMark){ .labels = { MARKER_GROUP, name, message },
			      .start = event->time,
			      .task = event->task,
			      .cpu = event->cpu,
			      .is_instant = true,
			      .process = process });
}

/* "TRACK|NAME" */
static bool take_instant_on_track(RsMarkers *markers, const RsEvent *event, char *text)
{
	char *bar = strchr(text, '|');

	if (!bar)
		return false;
	*bar = '\0';
	yield_instant(markers, event, bar + 1, text, event->marker.process);
	return true;
}

/* "NAME|VALUE", and in newer versions of atrace "|CATEGORY". */
static bool take_count(RsMarkers *markers, const RsEvent *event, char *text)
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
	yield_value(markers, event, value);
	return true;
}

/* False if the text is none of atrace's. */
static bool take_atrace(RsMarkers *markers, const RsEvent *event, char *text)
{
	RsAtraceHead head = rs_atrace_head(text, strlen(text));
	char *rest = text + head.length;

	switch (head.phase) {
	case 'B':
		take_edge(markers, event, rest);
		return true;
	case 'C':
		return take_count(markers, event, rest);
	case 'I':
		yield_instant(markers, event, rest, "", 0);
		return true;
	case 'N':
		return take_instant_on_track(markers, event, rest);
	default:
		return head.phase && take_asynchronous(markers, event, text, rest);
	}
}

static void take_marker(RsMarkers *markers, const RsEvent *event, const RsEventType *type)
{
	char *text;

	if (!rs_field_exists(&type->text[0]))
		return;
	rs_atrace_read(markers->text, type, event);
	text = g_strchomp(markers->text->str);
	if (*text == 'E' && (!text[1] || text[1] == '|'))
		take_edge(markers, event, NULL);
	else if (!take_atrace(markers, event, text))
		yield_instant(markers, event, "print", text, 0);
}

static void take_frequency(RsMarkers *markers, const RsEvent *event)
{
	char name[24];

	g_snprintf(name, sizeof(name), "CPU %u", event->counter.id);
	yield_value(markers, event,
		    (RsCounterValue){ .labels = { "Frequency", name, "kHz" },
				      .is_frequency = true,
				      .integer = event->counter.integer });
}

static const RsEventType *type_of(const RsMarkers *markers, const RsEvent *event)
{
	return rs_source_type(rs_event_source(markers->ends.reading->capture, event), event->type);
}

static void take_break(RsMarkers *markers, const RsEvent *event)
{
	rs_open_ends_take(&markers->ends, event);
	if (markers->has_values)
		note_values(markers);
	if (event->kind != RS_EVENT_LOSS)
		return;
	*markers->next_gap = event->time;
	g_rc_box_release(markers->next_gap);
	await_gap(markers);
}

void rs_markers_take(RsMarkers *markers, const RsEvent *event)
{
	markers->now = event->time;
	markers->stream = event->stream;
	if (event->kind == RS_EVENT_MARK)
		yield_mark(markers, RS_EVENT_MARK_INTERVAL,
			   &(RsMark){ rs_event_labels(event), event->time, event->mark.duration,
				      event->task, event->cpu,
				      type_of(markers, event)->kind == RS_EVENT_SLICE,
				      .is_instant = !event->mark.duration });
	else if (event->kind == RS_EVENT_COUNTER)
		yield_value(markers, event,
			    (RsCounterValue){ .labels = rs_event_labels(event),
					      .is_real = event->counter.is_real,
					      .integer = event->counter.integer });
	else if (event->kind == RS_EVENT_MARKER)
		take_marker(markers, event, type_of(markers, event));
	else if (event->kind == RS_EVENT_FREQUENCY)
		take_frequency(markers, event);
	else
		take_break(markers, event);
}

void rs_markers_finish(RsMarkers *markers, const RsHealth *health)
{
	markers->is_read_over = true;
	markers->now = markers->ends.reading->end;
	rs_open_ends_finish(&markers->ends, health);
	for (RsTaskId task = 0; task < markers->open->len; task++) {
		GArray *stack = markers->open->pdata[task];

		while (stack && stack->len)
			drop_outermost(markers, stack);
	}
	while (markers->order.head)
		drop_cookie(markers, markers->order.head->data);
}

RS_SNAPSHOT_KNOWS(sizeof(Begun) + sizeof(RsMarkers) - sizeof(RsOpenEnds), 160);

static void visit_begun(RsMarkers *markers, Begun *begun, RsSnapshot *snapshot)
{
	const RsCapture *capture = markers->ends.reading->capture;
	int64_t next_gap = begun->next_gap ? *begun->next_gap : 0;
	const char *name = rs_snapshot_text(snapshot, begun->name);

	RS_SNAPSHOT_VALUE(snapshot, next_gap);
	RS_SNAPSHOT_STRUCT(snapshot, begun, RS_EXCEPT(begun->name), RS_EXCEPT(begun->next_gap));
	rs_snapshot_expect(snapshot,
			   name && MAX(begun->task, begun->process) < markers->tasks->count &&
				   begun->stream < capture->streams->len &&
				   (begun->cpu < capture->n_cpus || begun->cpu == RS_NO_CPU));
	if (!rs_snapshot_restores(snapshot))
		return;
	begun->name = g_strdup(name);
	begun->next_gap = next_gap == RS_AFTER_ALL_TIME ? g_rc_box_acquire(markers->next_gap) :
							  g_rc_box_dup(sizeof(next_gap), &next_gap);
	markers->n_asynchronous += !begun->is_nested;
}

/* It restores into an empty stack. */
static void visit_stack(RsMarkers *markers, GArray *stack, RsSnapshot *snapshot)
{
	uint32_t count = stack->len;

	RS_SNAPSHOT_VALUE(snapshot, count);
	for (uint32_t i = 0; i < count && !snapshot->has_failed; i++) {
		if (rs_snapshot_restores(snapshot))
			g_array_append_vals(stack, &(Begun){ 0 }, 1);
		visit_begun(markers, &g_array_index(stack, Begun, i), snapshot);
	}
}

static void visit_markers(void *data, RsSnapshot *snapshot)
{
	RsMarkers *markers = data;
	g_autoptr(GArray) tasks = g_array_new(FALSE, FALSE, sizeof(RsTaskId));
	g_autoptr(GArray) cookies = g_array_new(FALSE, FALSE, sizeof(uint64_t));

	if (rs_snapshot_restores(snapshot)) {
		g_ptr_array_set_size(markers->open, 0);
		g_hash_table_remove_all(markers->asynchronous);
		g_queue_init(&markers->order);
		markers->n_asynchronous = 0;
	}
	for (RsTaskId task = 0; task < markers->open->len; task++)
		if (markers->open->pdata[task] && stack_of(markers, task)->len)
			g_array_append_val(tasks, task);
	for (const GList *link = markers->order.head; link; link = link->next)
		g_array_append_val(cookies, ((Cookie *)link->data)->id);
	rs_snapshot_flag(snapshot, &markers->has_values);
	rs_open_ends_visit(&markers->ends, snapshot);
	rs_snapshot_array(snapshot, tasks);
	rs_snapshot_array(snapshot, cookies);
	for (unsigned int i = 0; i < tasks->len; i++) {
		RsTaskId task = g_array_index(tasks, RsTaskId, i);

		if (rs_snapshot_expect(snapshot, task < markers->tasks->count))
			visit_stack(markers, stack_of(markers, task), snapshot);
	}
	for (unsigned int i = 0; i < cookies->len; i++)
		visit_stack(markers,
			    find_cookie(markers, g_array_index(cookies, uint64_t, i))->stack,
			    snapshot);
}

RsMarkers *rs_markers_new(RsPool *pool, const RsReading *reading, const RsTasks *tasks,
			  RsBatchBuilder *builder)
{
	RsMarkers *markers = RS_POOL_NEW(pool, RsMarkers, 1);

	markers->builder = builder;
	markers->tasks = tasks;
	markers->noted_stretch = RS_AFTER_ALL_TIME;
	await_gap(markers);
	rs_open_ends_init(RS_POOL_ADD(pool, &markers->ends, rs_open_ends_clear), reading);
	markers->open = rs_pool_pointers(pool, free_stack);
	markers->asynchronous = rs_pool_table(pool, g_int64_hash, g_int64_equal, NULL, free_cookie);
	markers->text = rs_pool_string(pool);
	rs_carry_add(&builder->carry, "markers", 0, visit_markers, markers);
	return RS_POOL_ADD(pool, markers, release_gap);
}
