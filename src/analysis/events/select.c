// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/events/select.h"

#include "analysis/events/filter.h"
#include "analysis/events/tid_lookup.h"
#include "base/fail.h"
#include "tracepoint/fields.h"

typedef struct {
	bool is_chosen;
	bool follows; /* a stack, which comes with its record */
	RsNamedField *bound; /* for the filter */
	RsField next_pid, pid;
} Type;

/* An interrupt can write its own records between a record and its stack. */
typedef struct {
	bool is_chosen[RS_IN_HARDIRQ + 1];
} LatestRecords;

struct RsEventChoice {
	const RsContext *context; /* NULL while subscribing */
	RsEventFilter *filter; /* or NULL */
	RsNamedTasks *named; /* NULL unless tasks are selected */
	Type **types; /* for each source */
	LatestRecords *latest; /* for each stream */
};

/* A word alone names an event or a system, and trace-cmd's filters have a slash for the colon. */
static bool is_called(const RsEventType *type, const char *pattern)
{
	size_t length = strcspn(pattern, ":/");
	g_autofree char *system = g_strndup(pattern, length);

	if (!type->format)
		return false;
	if (!pattern[length])
		return rs_name_matches(pattern, type->name) || g_str_equal(pattern, type->system);
	return rs_name_matches(system, type->system) &&
	       rs_name_matches(pattern + length + 1, type->name);
}

static bool is_named(const RsEventType *type, const char *const *patterns)
{
	if (!patterns)
		return type->format;
	while (*patterns && !is_called(type, *patterns))
		patterns++;
	return *patterns;
}

static RsField find_tid(const GArray *fields, const char *name)
{
	const RsNamedField *named = rs_find_number_field(fields, name);

	return named ? named->field : (RsField){ 0 };
}

static Type choose_type(RsPool *pool, RsEventFilter *filter, const RsSource *source,
			const RsEventType *type)
{
	g_autoptr(GArray) fields = source->list_fields(source, type);
	RsNamedField *bound = filter ? rs_event_filter_bind(filter, fields) : NULL;

	return (Type){ .is_chosen = !filter || bound,
		       .bound = rs_pool_add(pool, bound, g_free),
		       .next_pid = find_tid(fields, "next_pid"),
		       .pid = find_tid(fields, "pid") };
}

/* Text is for people, who expect what trace-cmd shows. A program gets the events that it names. */
static bool follows_its_record(const RsQuestion *question, const RsEventType *type)
{
	return type->kind == RS_EVENT_STACK &&
	       (question->events.form == RS_EVENTS_AS_LINES ||
		(question->events.names && is_named(type, question->events.names)));
}

static RsEventChoice *choose(RsPool *pool, const RsQuestion *question, const RsCapture *capture,
			     GError **error)
{
	RsEventChoice *choice = RS_POOL_NEW(pool, RsEventChoice, 1);
	bool any_is_named = false;

	choice->types = RS_POOL_NEW(pool, Type *, capture->sources->len);
	if (question->events.filter) {
		choice->filter =
			RS_POOL_ADD(pool, rs_event_filter_new(question->events.filter, error),
				    rs_event_filter_free);
		if (!choice->filter)
			return NULL;
	}
	RS_FOR_SOURCES (source, capture) {
		Type *types = RS_POOL_NEW(pool, Type, source->types->len);

		choice->types[source->index] = types;
		for (unsigned int index = 0; index < source->types->len; index++) {
			const RsEventType *type = rs_source_type(source, index);

			if (is_named(type, question->events.names)) {
				any_is_named = true;
				types[index] = choose_type(pool, choice->filter, source, type);
			}
			types[index].follows = follows_its_record(question, type);
		}
	}
	if (question->events.names && !any_is_named) {
		g_autofree char *names = g_strjoinv(",", (char **)question->events.names);

		rs_set_error(error, RS_ERROR_MISSING,
			     "--event %s matches no event of the trace; 'ringside info' lists them",
			     names);
		return NULL;
	}
	if (choice->filter && !rs_event_filter_check(choice->filter, error))
		return NULL;
	return choice;
}

static void subscribe_to_source(RsSubscription *subscription, const RsSource *source,
				const Type *types)
{
	bool has_followers = false;

	for (unsigned int type = 0; type < source->types->len; type++)
		has_followers |= types[type].follows;
	/* The record that a stack belongs to may be one that is not chosen, so all are needed. */
	for (unsigned int type = 0; type < source->types->len; type++)
		if (types[type].is_chosen ||
		    (has_followers && rs_source_type(source, type)->format))
			rs_subscribe_to_type(subscription, source, type);
	subscription->kinds |= has_followers ? RS_KIND(RS_EVENT_LOSS) : 0;
}

bool rs_event_choice_subscribe(const RsQuestion *question, RsSubscription *subscription,
			       GError **error)
{
	const RsCapture *capture = subscription->capture;
	g_autoptr(RsPool) pool = rs_pool_new();
	const RsEventChoice *choice = choose(pool, question, capture, error);

	if (!choice)
		return false;
	RS_FOR_SOURCES (source, capture)
		subscribe_to_source(subscription, source, choice->types[source->index]);
	subscription->kinds |= question->names_tasks ? RS_KINDS_NAMING : 0;
	subscription->needs_last_names = !question->events.omits_comm;
	return true;
}

RsEventChoice *rs_event_choice_new(const RsContext *context)
{
	/* This cannot fail, because it succeeded while subscribing. */
	RsEventChoice *choice = choose(context->pool, context->question, context->capture, NULL);

	g_assert(choice);
	choice->context = context;
	choice->latest = RS_POOL_NEW(context->pool, LatestRecords, context->capture->streams->len);
	if (context->selection->tasks)
		choice->named = rs_named_tasks_new(context->pool, context->last_tasks);
	if (choice->named && context->carry)
		rs_carry_add(context->carry, "named tasks", context->carry->plan,
			     rs_named_tasks_visit, choice->named);
	return choice;
}

bool rs_event_choice_has_type(const RsEventChoice *choice, const RsSource *source,
			      unsigned int type)
{
	const Type *known = &choice->types[source->index][type];

	return (known->is_chosen || known->follows) &&
	       rs_reading_type_count(choice->context->last_reading, source, type);
}

void rs_event_choice_follow(RsEventChoice *choice, const RsEvent *event)
{
	if (choice->named)
		rs_named_tasks_follow(choice->named, event);
	if (event->kind == RS_EVENT_LOSS)
		choice->latest[event->stream] = (LatestRecords){ 0 };
}

static int64_t read_tid(const RsField *field, const RsEvent *event)
{
	return rs_field_exists(field) && (uint32_t)field->offset + field->size <= event->size ?
		       rs_field_signed(field, event->payload) :
		       RS_NO_TID;
}

static bool concerns_selected_task(const RsEventChoice *choice, const Type *type,
				   const RsEvent *event)
{
	const RsSelection *selection = choice->context->selection;
	int64_t next;

	if (rs_selection_has_task(selection, event->task))
		return true;
	/* In `pid`, 0 mostly means nobody. */
	next = read_tid(&type->next_pid, event);
	if (!next && event->cpu != RS_NO_CPU)
		return rs_selection_has_task(selection, rs_idle_task(event->cpu));
	return rs_selection_has_task(selection, rs_named_tasks_find(choice->named, next)) ||
	       rs_selection_has_task(
		       selection, rs_named_tasks_find(choice->named, read_tid(&type->pid, event)));
}

static bool passes(const RsEventChoice *choice, const Type *type, const RsRecord *record)
{
	return type->is_chosen && concerns_selected_task(choice, type, record->event) &&
	       (!choice->filter || rs_event_filter_passes(choice->filter, type->bound, record));
}

bool rs_event_choice_take(RsEventChoice *choice, const RsRecord *record)
{
	const RsSelection *selection = choice->context->selection;
	const RsEvent *event = record->event;
	const Type *type = &choice->types[record->source->index][event->type];
	bool *latest = &choice->latest[event->stream].is_chosen[rs_event_level(event)];
	bool is_chosen = rs_selection_has_cpu(selection, event->cpu) &&
			 rs_selection_has_time(selection, event->time) &&
			 ((type->follows && *latest) || passes(choice, type, record));

	if (record->type->kind != RS_EVENT_STACK)
		*latest = is_chosen;
	return is_chosen;
}

static bool was_recorded(const RsReading *reading, const char *pattern)
{
	RS_FOR_SOURCES (source, reading->capture)
		for (unsigned int type = 0; type < source->types->len; type++)
			if (is_called(rs_source_type(source, type), pattern) &&
			    rs_reading_type_count(reading, source, type))
				return true;
	return false;
}

void rs_event_choice_add_health(const RsEventChoice *choice)
{
	const RsContext *context = choice->context;

	for (const char *const *name = context->question->events.names; name && *name; name++)
		if (!was_recorded(context->reading, *name))
			rs_health_add(context->health, RS_HEALTH_FILTER, RS_ANY_CPU, RS_NO_COUNT,
				      "--event %s matches no recorded event; 'ringside info' lists "
				      "them",
				      *name);
}
