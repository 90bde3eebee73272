// SPDX-License-Identifier: GPL-2.0-or-later
/* Kinds of latency from the user's or a plugin's description. */
#include "analysis/latency/kinds.h"
#include "base/fail.h"

void rs_made_kind_clear(RsMadeKind *made)
{
	g_clear_pointer(&made->texts, g_string_chunk_free);
}

static const char *keep(RsMadeKind *made, const char *text)
{
	if (!made->texts)
		made->texts = g_string_chunk_new(128);
	return g_string_chunk_insert(made->texts, text);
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
static bool read_pairing(RsMadeKind *made, RsPairRule *rule, const char *text, GError **error)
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
		rule->by[count] = keep(made, sides[0]);
		rule->end_by[count++] = keep(made, sides[sides[1] != NULL]);
	}
	memcpy(rule->named_by, rule->by, sizeof(rule->named_by));
	rule->scope = by_task ? (by_cpu ? RS_SAME_TASK_AND_CPU : RS_SAME_TASK) :
				(by_cpu ? RS_SAME_CPU : RS_ANYWHERE);
	return *words || refuse_pairing(text, error);
}

bool rs_made_kind_init(RsMadeKind *made, const RsPairKind *from, GError **error)
{
	g_auto(GStrv) events = g_strsplit(from->pair ? from->pair : "", ",", 0);
	RsPairRule *rule = &made->rules[0];
	g_autofree char *title = NULL, *both = NULL, *record = NULL;

	*made = (RsMadeKind){ .texts = NULL };
	if (g_strv_length(events) != 2 || !is_name(events[0], "_-:*") ||
	    !is_name(events[1], "_-:*"))
		return rs_fail(error, RS_ERROR_USAGE,
			       "--pair takes two events, as START,END or SYSTEM:START,SYSTEM:END, "
			       "not '%s'",
			       from->pair ? from->pair : "");
	*rule = (RsPairRule){ keep(made, events[0]), keep(made, events[1]), .name = rs_key_value,
			      .repeat = from->keeps_first ? RS_REPEAT_CONTINUES :
							    RS_REPEAT_REPLACES };
	title = g_strdup_printf("From %s to %s", rule->start, rule->end);
	both = g_strdup_printf("%s and %s", rule->start, rule->end);
	record =
		g_strdup_printf("trace-cmd record -e '%s' -e '%s' COMMAND", rule->start, rule->end);
	made->kind = (RsLatencyKind){
		.name = from->name,
		.title = from->title ? from->title : keep(made, title),
		.key_heading = "Key",
		.rules = made->rules,
		.need = { .command = g_str_equal(from->name, "pair") ? "--pair" : from->name,
			  .events = keep(made, both),
			  .record = keep(made, record),
			  .types = { rule->start, rule->end } },
	};
	return !from->by || read_pairing(made, rule, from->by, error);
}
