// SPDX-License-Identifier: GPL-2.0-or-later
#include "fleet/check/budget.h"

#include "analysis/latency/kinds.h"
#include "base/encoding.h"
#include "base/fail.h"
#include "base/file.h"
#include "base/text.h"

#define LARGEST_FILE (4 << 20)
#define RULE_HEADER "^\\[[^][\\x01-\\x1f\\x7f]+]$"

static const RsMetric metrics[] = {
	{ "max", RS_OF_LATENCY, RS_MAXIMUM, 0 },
	{ "mean", RS_OF_LATENCY, RS_MEAN, 0 },
	{ "p50", RS_OF_LATENCY, RS_PERCENTILE, 500 },
	{ "p90", RS_OF_LATENCY, RS_PERCENTILE, 100 },
	{ "p99", RS_OF_LATENCY, RS_PERCENTILE, 10 },
	{ "p999", RS_OF_LATENCY, RS_PERCENTILE, 1 },
	{ "total", RS_OF_LATENCY, RS_TOTAL, 0 },
	{ .name = "cpu_share", .subject = RS_OF_CPU },
	{ .name = "sample_share", .subject = RS_OF_SAMPLES },
	{ .name = "lost_events", .subject = RS_OF_LOSS },
};

const RsLimit *rs_rule_limit(const RsBudgetRule *rule, RsSubject subject)
{
	for (unsigned int i = 0; i < rule->limits->len; i++)
		if (g_array_index(rule->limits, RsLimit, i).metric->subject == subject)
			return &g_array_index(rule->limits, RsLimit, i);
	return NULL;
}

static void free_rule(void *data)
{
	RsBudgetRule *rule = data;

	g_free(rule->name);
	g_free(rule->kind);
	g_free(rule->task);
	g_free(rule->key);
	g_array_unref(rule->limits);
	g_free(rule);
}

static GString *read_text(const char *path, GError **error)
{
	g_autoptr(GError) failure = NULL;
	g_autoptr(RsFile) file = rs_file_open_or_spool(path, NULL, &failure);
	size_t size = 0;
	g_autofree char *bytes = file ? rs_file_read_text(file, LARGEST_FILE, &size) : NULL;
	g_autoptr(GString) text = g_string_new_len(bytes, (gssize)size);

	if (bytes && rs_decode_text(text) && g_utf8_validate_len(text->str, text->len, NULL))
		return g_steal_pointer(&text);
	if (failure)
		rs_set_error(error, RS_ERROR_USAGE, "%s", failure->message);
	else
		rs_set_error(error, RS_ERROR_USAGE,
			     "%s: a budget is a text in UTF-8, of up to 4 MB", path);
	return NULL;
}

static bool parse_limit(RsLimit *limit, const char *value, GError **error)
{
	const char *name = limit->metric->name;
	char *end;

	if (limit->metric->subject == RS_OF_LATENCY)
		return rs_parse_duration(value, 0, &limit->amount) ||
		       rs_fail(error, RS_ERROR_USAGE, "%s takes a time such as 500us, not '%s'",
			       name, value);
	if (limit->metric->subject == RS_OF_LOSS && g_str_equal(value, "any")) {
		limit->amount = RS_ANY_LOSS;
		return true;
	}
	if (limit->metric->subject == RS_OF_LOSS)
		return g_ascii_string_to_signed(value, 10, 0, INT64_MAX, &limit->amount, NULL) ||
		       rs_fail(error, RS_ERROR_USAGE, "%s takes a number or any, not '%s'", name,
			       value);
	limit->share = g_ascii_strtod(value, &end) / 100;
	return (g_ascii_isdigit(*value) && g_str_equal(end, "%") && limit->share < G_MAXINT) ||
	       rs_fail(error, RS_ERROR_USAGE, "%s takes a share such as 25%%, not '%s'", name,
		       value);
}

static bool set_once(char **member, const char *value, GError **error)
{
	if (*member && !g_str_equal(*member, value))
		return rs_fail(error, RS_ERROR_USAGE,
			       "function stands for both kind and key; give it or them");
	if (!*member)
		*member = g_strdup(value);
	return true;
}

static bool set_key(RsBudgetRule *rule, const char *key, const char *value, GError **error)
{
	g_autoptr(GString) known = g_string_new("kind, task, key, function");

	if (!*value)
		return rs_fail(error, RS_ERROR_USAGE, "%s has no value", key);
	if (g_str_equal(key, "function"))
		return set_once(&rule->kind, key, error) && set_once(&rule->key, value, error);
	if (g_str_equal(key, "kind"))
		return set_once(&rule->kind, value, error);
	if (g_str_equal(key, "task"))
		return set_once(&rule->task, value, error);
	if (g_str_equal(key, "key"))
		return set_once(&rule->key, value, error);
	for (const RsMetric *metric = metrics; metric < metrics + G_N_ELEMENTS(metrics); metric++) {
		RsLimit limit = { .metric = metric };

		if (g_str_equal(key, metric->name))
			return parse_limit(&limit, value, error) &&
			       g_array_append_val(rule->limits, limit);
		g_string_append_printf(known, ", %s", metric->name);
	}
	return rs_fail(error, RS_ERROR_USAGE, "there is no key '%s'\nA rule takes %s", key,
		       known->str);
}

static bool check_rule(RsBudgetRule *rule, const RsQuestion *question, GError **error)
{
	bool has_samples = rs_rule_limit(rule, RS_OF_SAMPLES);
	RsQuestion asked = { .more_kinds = question->more_kinds };
	g_auto(RsLatencyKinds) kinds = { 0 };

	if (!rule->limits->len)
		return rs_fail(error, RS_ERROR_USAGE, "it has no limit, such as max=10ms");
	if (has_samples && (!rule->key || g_strcmp0(rule->kind, "function")))
		return rs_fail(error, RS_ERROR_USAGE, "sample_share needs function=NAME");
	if ((rule->kind || rule->key) && !has_samples && !rs_rule_limit(rule, RS_OF_LATENCY))
		return rs_fail(error, RS_ERROR_USAGE,
			       "kind, key and function need a limit such as max=10ms");
	if (rule->task && rule->limits->len == 1 && rs_rule_limit(rule, RS_OF_LOSS))
		return rs_fail(error, RS_ERROR_USAGE, "lost events belong to no task");
	asked.latency.kinds = rule->kind = rule->kind ? rule->kind : g_strdup("wakeup");
	return rs_kinds_choose(&kinds, &asked, "wakeup", error) &&
	       (kinds.count == 1 || rs_fail(error, RS_ERROR_USAGE, "a rule is about one kind"));
}

static RsBudgetRule *add_rule(GPtrArray *rules, const char *header)
{
	RsBudgetRule *rule = g_new(RsBudgetRule, 1);

	*rule = (RsBudgetRule){ .name = g_strndup(header + 1, strlen(header) - 2),
				.limits = g_array_new(FALSE, FALSE, sizeof(RsLimit)) };
	g_ptr_array_add(rules, rule);
	return rule;
}

static bool fail_in(const RsBudgetRule *rule, GError **error)
{
	g_prefix_error(error, "[%s]: ", rule->name);
	return false;
}

/* GKeyFile would let the second of two rules or keys replace the first, and so drop a limit. */
static bool parse(GPtrArray *rules, char *text, const RsQuestion *question, GError **error)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	RsBudgetRule *rule = NULL;
	char *line;

	if (!strchr(text, '\n'))
		g_strdelimit(text, "\r", '\n');
	for (unsigned int number = 1; (line = rs_next_line(&text)); number++) {
		char *value = g_strstrip(line);

		if (!*line || *line == '#' || *line == ';')
			continue;
		if (g_regex_match_simple(RULE_HEADER, line, 0, 0))
			rule = add_rule(rules, line);
		else if (rule && *line != '[' && strchr(line, '='))
			g_strchomp(strsep(&value, "="));
		else
			return rs_fail(error, RS_ERROR_USAGE,
				       "line %u is neither a [rule] nor a key=value in one",
				       number);
		if (!g_hash_table_add(seen, g_strjoin("\n", rule->name, line, NULL)))
			return rs_fail(error, RS_ERROR_USAGE, "line %u: %s is there twice", number,
				       line);
		if (*line != '[' && !set_key(rule, line, g_strchug(value), error))
			return fail_in(rule, error);
	}
	for (unsigned int i = 0; i < rules->len; i++)
		if (!check_rule(rules->pdata[i], question, error))
			return fail_in(rules->pdata[i], error);
	return rules->len || rs_fail(error, RS_ERROR_USAGE, "it has no rule");
}

GPtrArray *rs_budget_read(const char *path, const RsQuestion *question, GError **error)
{
	g_autoptr(GPtrArray) rules = g_ptr_array_new_with_free_func(free_rule);
	g_autoptr(GString) text = read_text(path, error);

	if (!text)
		return NULL;
	if (parse(rules, text->str, question, error))
		return g_steal_pointer(&rules);
	g_prefix_error(error, "%s: ", path);
	return NULL;
}
