// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/kinds.h"

#include "base/fail.h"

#define PAIR "pair"

void rs_kinds_clear(RsKinds *kinds)
{
	g_clear_pointer(&kinds->texts, g_string_chunk_free);
}

static const char *keep(RsKinds *kinds, const char *text)
{
	if (!kinds->texts)
		kinds->texts = g_string_chunk_new(128);
	return g_string_chunk_insert(kinds->texts, text);
}

static bool is_name(const char *text, const char *more_letters)
{
	for (const char *letter = text; *letter; letter++)
		if (!g_ascii_isalnum(*letter) && !strchr(more_letters, *letter))
			return false;
	return *text;
}

static bool refuse_pairing(const char *text, GError **error)
{
	return rs_fail(error, RS_ERROR_USAGE,
		       "--by takes task, cpu, and up to %d of FIELD and START_FIELD=END_FIELD, "
		       "with commas, not '%s'",
		       RS_PAIRING_FIELDS, text);
}

/* "task" and "cpu" are no fields, so a field of that name is written as "cpu=cpu". */
static bool read_pairing(RsKinds *kinds, RsRule *rule, const char *text, GError **error)
{
	g_auto(GStrv) words = g_strsplit(text, ",", 0);
	bool by_task = g_strv_contains((const char *const *)words, "task");
	bool by_cpu = g_strv_contains((const char *const *)words, "cpu");
	size_t count = 0;

	for (char **word = words; *word; word++) {
		g_auto(GStrv) sides = g_strsplit(*word, "=", 2);

		if (g_str_equal(*word, "task") || g_str_equal(*word, "cpu"))
			continue;
		if (!*sides || !is_name(sides[0], "_") || (sides[1] && !is_name(sides[1], "_")) ||
		    count == RS_PAIRING_FIELDS)
			return refuse_pairing(text, error);
		rule->by[count] = keep(kinds, sides[0]);
		rule->end_by[count++] = keep(kinds, sides[sides[1] != NULL]);
	}
	memcpy(rule->named_by, rule->by, sizeof(rule->named_by));
	rule->scope = by_task ? (by_cpu ? RS_SAME_TASK_AND_CPU : RS_SAME_TASK) :
				(by_cpu ? RS_SAME_CPU : RS_ANYWHERE);
	return *words || refuse_pairing(text, error);
}

static bool describe_pair(RsKinds *kinds, const RsQuestion *question, GError **error)
{
	g_auto(GStrv) events = g_strsplit(question->pair, ",", 0);
	RsRule *rule = &kinds->pair_rules[0];
	g_autofree char *title = NULL, *both = NULL, *record = NULL;

	if (g_strv_length(events) != 2 || !is_name(events[0], "_-:*") ||
	    !is_name(events[1], "_-:*"))
		return rs_fail(error, RS_ERROR_USAGE,
			       "--pair takes two events, as START,END or SYSTEM:START,SYSTEM:END, "
			       "not '%s'",
			       question->pair);
	*rule = (RsRule){ keep(kinds, events[0]), keep(kinds, events[1]), .name = rs_key_value };
	title = g_strdup_printf("From %s to %s", rule->start, rule->end);
	both = g_strdup_printf("%s and %s", rule->start, rule->end);
	record =
		g_strdup_printf("trace-cmd record -e '%s' -e '%s' COMMAND", rule->start, rule->end);
	kinds->pair = (RsLatencyKind){
		.name = PAIR,
		.title = keep(kinds, title),
		.key_heading = "Key",
		.rules = kinds->pair_rules,
		.need = { "--pair",
			  NULL,
			  { 0 },
			  keep(kinds, both),
			  keep(kinds, record),
			  { rule->start, rule->end } },
	};
	return !question->pair_by || read_pairing(kinds, rule, question->pair_by, error);
}

static void add(RsKinds *kinds, const RsLatencyKind *kind)
{
	for (unsigned int i = 0; i < kinds->count; i++)
		if (kinds->items[i] == kind)
			return;
	kinds->items[kinds->count++] = kind;
}

static bool add_named(RsKinds *kinds, const char *name, GError **error)
{
	g_autoptr(GString) names = g_string_new(NULL);
	bool is_all = g_str_equal(name, "all"), found = false;

	kinds->is_optional |= is_all;
	for (const RsLatencyKind *kind = rs_latency_kinds; kind->name; kind++) {
		g_string_append_printf(names, "%s, ", kind->name);
		if (is_all || g_str_equal(name, kind->name)) {
			add(kinds, kind);
			found = true;
		}
	}
	if (g_str_equal(name, PAIR))
		return kinds->pair.name ||
		       rs_fail(error, RS_ERROR_USAGE, "--kind pair needs --pair START,END");
	return found || rs_fail(error, RS_ERROR_USAGE, "--kind cannot be '%s'; it can be: %sall",
				name, names->str);
}

bool rs_kinds_choose(RsKinds *kinds, const RsQuestion *question, const char *defaults,
		     GError **error)
{
	const char *list = question->kinds ? question->kinds : question->pair ? PAIR : defaults;
	g_auto(GStrv) names = g_strsplit(list, ",", 0);

	*kinds = (RsKinds){ .is_optional = !question->kinds && strchr(list, ',') };
	if (question->pair_by && !question->pair)
		return rs_fail(error, RS_ERROR_USAGE, "--by needs --pair START,END");
	if (question->pair && !describe_pair(kinds, question, error))
		return false;
	for (char **name = names; *name || name == names; name++)
		if (!add_named(kinds, *name ? *name : "", error))
			return false;
	if (question->pair)
		add(kinds, &kinds->pair);
	return true;
}

static bool has_field(const GArray *fields, const char *name)
{
	for (unsigned int i = 0; i < fields->len; i++)
		if (g_str_equal(g_array_index(fields, RsNamedField, i).name, name))
			return true;
	return false;
}

static bool type_has_fields(const RsSource *source, const RsEventType *type,
			    const char *const *names, GError **error)
{
	g_autoptr(GArray) fields = source->list_fields(source, type);
	g_autoptr(GString) list = g_string_new(NULL);

	for (unsigned int i = 0; i < fields->len; i++)
		g_string_append_printf(list, " %s", g_array_index(fields, RsNamedField, i).name);
	for (size_t i = 0; i < RS_PAIRING_FIELDS && names[i]; i++)
		if (!has_field(fields, names[i]))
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
	for (const RsRule *rule = kind->rules; rule && rule->end; rule++)
		if (!events_have_fields(reading, rule->start, rule->by, error) ||
		    !events_have_fields(reading, rule->end,
					rule->end_by[0] ? rule->end_by : rule->by, error))
			return false;
	return true;
}

char *rs_kinds_list_answered(const RsQuestion *question, const RsReading *reading)
{
	GString *list = g_string_new(NULL);

	for (const RsLatencyKind *kind = rs_latency_kinds; kind->name; kind++)
		if (rs_kind_is_answered(kind, question, reading, NULL))
			g_string_append_printf(list, "%s%s", list->len ? ", " : "", kind->name);
	return g_string_free(list, FALSE);
}

bool rs_kinds_are_answered(const RsKinds *kinds, const RsQuestion *question,
			   const RsReading *reading, GError **error)
{
	g_autoptr(GError) first = NULL;
	g_autofree char *others = NULL;
	unsigned int answered = 0;

	for (unsigned int i = 0; i < kinds->count; i++)
		answered += rs_kind_is_answered(kinds->items[i], question, reading,
						first ? NULL : &first);
	if (!first || (answered && kinds->is_optional))
		return true;
	others = rs_kinds_list_answered(question, reading);
	return rs_fail(error, first->code, "%s%s%s", first->message,
		       *others ? "\nThe trace does answer --kind " : "", others);
}
