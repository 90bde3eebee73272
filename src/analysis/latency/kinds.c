// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/latency/kinds.h"

#include "analysis/pass.h"
#include "base/fail.h"
#include "tracepoint/fields.h"

#define PAIR "pair"

void rs_kinds_clear(RsLatencyKinds *kinds)
{
	rs_made_kind_clear(&kinds->pair);
}

const RsLatencyKind *rs_kind_at(const RsQuestion *question, size_t index)
{
	for (const RsLatencyKind *kind = rs_latency_kinds; kind->name; kind++, index--)
		if (!index)
			return kind;
	return question->more_kinds && index < question->more_kinds->len ?
		       question->more_kinds->pdata[index] :
		       NULL;
}

uint8_t rs_kind_tag(const RsLatencyKind *kind)
{
	if (kind->origin != RS_FROM_RULES || !kind->name)
		return (uint8_t)kind->origin;
	return (uint8_t)(RS_ORIGINS + g_str_hash(kind->name) % (RS_MARK_OF_STRETCH - RS_ORIGINS));
}

static void add(RsLatencyKinds *kinds, const RsLatencyKind *kind)
{
	for (unsigned int i = 0; i < kinds->count; i++)
		if (kinds->items[i] == kind)
			return;
	kinds->items[kinds->count++] = kind;
}

static bool add_named(RsLatencyKinds *kinds, const RsQuestion *question, const char *name,
		      GError **error)
{
	g_autoptr(GString) names = g_string_new(NULL);
	bool is_all = g_str_equal(name, "all"), found = false;
	const RsLatencyKind *kind;

	kinds->is_optional |= is_all;
	for (size_t i = 0; (kind = rs_kind_at(question, i)); i++) {
		g_string_append_printf(names, "%s, ", kind->name);
		if (is_all || g_str_equal(name, kind->name)) {
			add(kinds, kind);
			kinds->names_sleep |= !is_all && question->latency.kinds &&
					      kind->origin == RS_FROM_SLEEPS;
			found = true;
		}
	}
	if (g_str_equal(name, PAIR))
		return kinds->pair.kind.name ||
		       rs_fail(error, RS_ERROR_USAGE, "--kind pair needs --pair START,END");
	return found || rs_fail(error, RS_ERROR_USAGE, "--kind cannot be '%s'; it can be: %sall",
				name, names->str);
}

bool rs_kinds_choose(RsLatencyKinds *kinds, const RsQuestion *question, const char *defaults,
		     GError **error)
{
	const char *list = question->latency.kinds ? question->latency.kinds :
			   question->latency.pair  ? PAIR :
						     defaults;
	g_auto(GStrv) names = g_strsplit(list, ",", 0);

	*kinds = (RsLatencyKinds){ .is_optional = (!question->latency.kinds ||
						   question->latency.wants_every_kind) &&
						  strchr(list, ',') };
	if (question->latency.pair_by && !question->latency.pair)
		return rs_fail(error, RS_ERROR_USAGE, "--by needs --pair START,END");
	if (question->latency.pair && question->from_wakeup)
		return rs_fail(error, RS_ERROR_USAGE,
			       "--from wakeup hides sched_waking, and so does not go with --pair");
	if (question->latency.pair &&
	    !rs_made_kind_init(&kinds->pair,
			       &(RsPairKind){ .name = PAIR,
					      .pair = question->latency.pair,
					      .by = question->latency.pair_by },
			       error))
		return false;
	for (char **name = names; *name || name == names; name++)
		if (!add_named(kinds, question, *name ? *name : "", error))
			return false;
	if (question->latency.pair)
		add(kinds, &kinds->pair.kind);
	return true;
}

static bool type_has_fields(const RsSource *source, const RsEventType *type,
			    const char *const *names, GError **error)
{
	g_autoptr(GArray) fields = source->list_fields(source, type);
	g_autoptr(GString) list = g_string_new(NULL);

	for (unsigned int i = 0; i < fields->len; i++)
		g_string_append_printf(list, " %s", g_array_index(fields, RsNamedField, i).name);
	for (size_t i = 0; i < RS_PAIRING_FIELDS && names[i]; i++)
		if (!rs_find_named_field(fields, names[i]))
			return rs_fail(error, RS_ERROR_MISSING, "%s: %s has no field %s, only:%s",
				       source->path, type->name, names[i], list->str);
	return true;
}

/* A record that lacks a field would be passed over, and the result would only look empty. */
static bool events_have_fields(const RsReading *reading, const char *events,
			       const char *const *names, GError **error)
{
	for (unsigned int i = 0; events && i < reading->capture->sources->len; i++) {
		const RsSource *source = rs_capture_source(reading->capture, i);

		for (unsigned int index = 0; index < source->types->len; index++) {
			const RsEventType *type = rs_source_type(source, index);

			if (type->format && rs_type_matches(type, events) &&
			    rs_reading_type_count(reading, source, index) &&
			    !type_has_fields(source, type, names, error))
				return false;
		}
	}
	return true;
}

bool rs_kind_is_answered(const RsLatencyKind *kind, const RsQuestion *question,
			 const RsReading *reading, GError **error)
{
	const RsNeed *need = &kind->need;

	if (kind->origin == RS_FROM_WAITS)
		need = question->from_wakeup ? &rs_need_latency_from_wakeup : &rs_need_latency;
	if (!rs_need_is_met(need, reading, error))
		return false;
	for (const RsPairRule *rule = kind->rules; rule && rule->end; rule++) {
		if (rule->is_for_thresh && !question->has_thresh)
			continue;
		if (!events_have_fields(reading, rule->start, rule->by, error) ||
		    !events_have_fields(reading, rule->end,
					rule->end_by[0] ? rule->end_by : rule->by, error))
			return false;
	}
	return true;
}

char *rs_kinds_list_answered(const RsQuestion *question, const RsReading *reading)
{
	GString *list = g_string_new(NULL);
	const RsLatencyKind *kind;

	for (size_t i = 0; (kind = rs_kind_at(question, i)); i++)
		if (rs_kind_is_answered(kind, question, reading, NULL))
			g_string_append_printf(list, "%s%s", list->len ? ", " : "", kind->name);
	return g_string_free(list, FALSE);
}

bool rs_kinds_are_answered(const RsLatencyKinds *kinds, const RsQuestion *question,
			   const RsReading *reading, GError **error)
{
	g_autoptr(GError) first = NULL;
	g_autofree char *others = NULL;
	unsigned int answered = 0;

	for (unsigned int i = 0; i < kinds->count; i++)
		answered += rs_kind_is_answered(kinds->items[i], question, reading,
						first ? NULL : &first);
	if (question->latency.pair &&
	    !rs_kind_is_answered(&kinds->pair.kind, question, reading, error))
		return false;
	if (!first || (answered && kinds->is_optional))
		return true;
	others = rs_kinds_list_answered(question, reading);
	return rs_fail(error, first->code, "%s%s%s", first->message,
		       *others ? "\nThe trace does answer --kind " : "", others);
}
