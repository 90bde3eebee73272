// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/annotations.h"

#include "base/limits.h"
#include "base/map.h"

#define MARKER_GROUP "Markers"
#define NO_END (-1)

typedef struct {
	char *name;
	int64_t start;
	uint16_t cpu;
} Begun;

static void clear_begun(void *begun)
{
	g_free(((Begun *)begun)->name);
}

static void free_stack(void *stack)
{
	if (stack)
		g_array_unref(stack);
}

void rs_annotations_clear(RsAnnotations *annotations)
{
	g_clear_pointer(&annotations->open, g_ptr_array_unref);
	rs_openings_clear(&annotations->asynchronous);
	g_clear_pointer(&annotations->names, g_hash_table_unref);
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

static GArray *stack_of(RsAnnotations *annotations, RsTaskId task)
{
	if (!annotations->open)
		annotations->open = g_ptr_array_new_with_free_func(free_stack);
	if (task >= annotations->open->len)
		g_ptr_array_set_size(annotations->open, (int)task + 1);
	if (!annotations->open->pdata[task]) {
		annotations->open->pdata[task] = g_array_new(FALSE, FALSE, sizeof(Begun));
		g_array_set_clear_func(annotations->open->pdata[task], clear_begun);
	}
	return annotations->open->pdata[task];
}

bool rs_annotations_is_inside(const RsAnnotations *annotations, RsTaskId task)
{
	const GPtrArray *open = annotations->open;
	const GArray *stack = open && task < open->len ? open->pdata[task] : NULL;

	return stack && stack->len;
}

static void end_marker(const RsAnnotations *annotations, RsTaskId task, unsigned int depth,
		       const RsEvent *end, bool is_cut)
{
	GArray *stack = annotations->open->pdata[task];
	const Begun *begun = &g_array_index(stack, Begun, depth);

	yield_mark(annotations, &(RsMark){ .labels = { MARKER_GROUP, begun->name, "" },
					   .start = begun->start,
					   .duration = end ? end->time - begun->start : NO_END,
					   .task = task,
					   .cpu = begun->cpu,
					   .is_cut = is_cut,
					   .finisher = end ? task : 0,
					   .is_nested = true });
	g_array_remove_index(stack, depth);
}

static void take_edge(RsAnnotations *annotations, const RsEvent *event, const char *name)
{
	GArray *stack = stack_of(annotations, event->task);

	/* The ends of those begun before a gap may have been lost in it. */
	while (stack->len && (g_array_index(stack, Begun, 0).start < event->marker.whole_since ||
			      (name && stack->len == RS_MAX_DEPTH)))
		end_marker(annotations, event->task, 0, NULL, true);
	if (name && annotations->take_start)
		annotations->take_start(annotations->data,
					&(RsMark){ .labels = { MARKER_GROUP, name, "" },
						   .start = event->time,
						   .duration = NO_END,
						   .task = event->task,
						   .cpu = event->cpu,
						   .is_nested = true });
	if (name)
		g_array_append_vals(stack, &(Begun){ g_strdup(name), event->time, event->cpu }, 1);
	else if (stack->len)
		end_marker(annotations, event->task, stack->len - 1, event, false);
}

/* What follows "X|PID|", or NULL if the text does not start so. */
static char *after_pid(char *text)
{
	size_t digits = text[0] && text[1] == '|' ? strspn(text + 2, G_CSET_DIGITS) : 0;

	return digits && text[2 + digits] == '|' ? text + 3 + digits : NULL;
}

static void yield_asynchronous(const RsAnnotations *annotations, const RsOpening *begun,
			       const RsEvent *end, bool is_cut)
{
	const char *name = g_hash_table_lookup(annotations->names, &begun->id);

	yield_mark(annotations,
		   &(RsMark){ .labels = { MARKER_GROUP, name, "" },
			      .start = begun->start,
			      .duration = end && !is_cut ? end->time - begun->start : NO_END,
			      .task = begun->task,
			      .cpu = begun->cpu,
			      .is_cut = is_cut,
			      .finisher = end ? end->task : 0 });
}

static void give_up(void *data, const RsOpening *begun)
{
	RsAnnotations *annotations = data;

	yield_asynchronous(annotations, begun, NULL, true);
	g_hash_table_remove(annotations->names, &begun->id);
}

/*
 * S|PID|NAME|COOKIE ends at F|PID|NAME|COOKIE, and G|PID|TRACK|NAME|COOKIE at H|PID|TRACK|COOKIE,
 * from any thread. `rest` follows the pid. False if the text is none of these.
 */
static bool take_asynchronous(RsAnnotations *annotations, const RsEvent *event, char *text,
			      char *rest)
{
	bool has_track = *text == 'G' || *text == 'H', begins = *text == 'S' || *text == 'G';
	char *cookie = strrchr(rest, '|'), *lane_end = has_track ? strchr(rest, '|') : cookie;
	RsOpening *begun;
	uint64_t id;

	if (!strchr("SFGH", *text) || !cookie || (*text == 'G' && lane_end == cookie))
		return false;
	id = rs_digest_add_text(has_track, text + 1, (size_t)(lane_end - text - 1));
	id = rs_digest_add_text(id, cookie, strlen(cookie));
	begun = rs_openings_find(&annotations->asynchronous, id);
	if (begun) {
		yield_asynchronous(annotations, begun, event,
				   begins || begun->start < event->marker.whole_since ||
					   event->time < begun->start);
		g_hash_table_remove(annotations->names, &id);
		rs_openings_remove(&annotations->asynchronous, begun);
	}
	if (!begins)
		return true;
	if (annotations->asynchronous.count == RS_MAX_OPENINGS)
		rs_openings_drop_older(&annotations->asynchronous, give_up, annotations);
	begun = rs_openings_add(&annotations->asynchronous, id);
	begun->start = event->time;
	begun->task = event->task;
	begun->cpu = event->cpu;
	*cookie = '\0';
	if (!annotations->names)
		annotations->names =
			g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free);
	g_hash_table_insert(annotations->names, g_memdup2(&id, sizeof(id)),
			    g_strdup(has_track ? lane_end + 1 : rest));
	return true;
}

/* "NAME|VALUE", and in newer versions of atrace "|CATEGORY". */
static bool take_count(const RsAnnotations *annotations, const RsEvent *event, char *text)
{
	RsCounterValue value = { .labels = { MARKER_GROUP, text, "" } };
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

static void take_marker(RsAnnotations *annotations, const RsEvent *event, const RsEventType *type)
{
	size_t size;
	const char *raw = rs_field_text(&type->text[0], event->payload, event->size, &size);
	char *text, *rest;

	if (!raw)
		return;
	if (!annotations->text)
		annotations->text = g_string_new(NULL);
	g_string_truncate(annotations->text, 0);
	text = g_strchomp(
		g_string_append_len(annotations->text, raw, (gssize)strnlen(raw, size))->str);
	rest = after_pid(text);

	if (*text == 'B' && rest)
		take_edge(annotations, event, rest);
	else if (*text == 'E' && (!text[1] || text[1] == '|'))
		take_edge(annotations, event, NULL);
	else if (!rest || !(*text == 'C' ? take_count(annotations, event, rest) :
					   take_asynchronous(annotations, event, text, rest)))
		yield_mark(annotations, &(RsMark){ .labels = { MARKER_GROUP, "print", text },
						   .start = event->time,
						   .task = event->task,
						   .cpu = event->cpu,
						   .is_instant = true });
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
		const GArray *stack = annotations->open->pdata[task];

		while (stack && stack->len)
			end_marker(annotations, task, 0, NULL, false);
	}
	for (uint32_t i = 0; i < annotations->asynchronous.n_slots; i++)
		if (annotations->asynchronous.slots[i].is_used)
			yield_asynchronous(annotations, &annotations->asynchronous.slots[i], NULL,
					   false);
}
