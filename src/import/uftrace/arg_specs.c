// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Arguments and return values follow their record with no length. Their sizes come from the specs
 * that the recording was made with, such as "open@arg1/s,arg2/i32;^str@arg1".
 */
#include <fnmatch.h>

#include "import/uftrace/private.h"
#include "symbols/demangle.h"

#define MOST_VALUES 256
#define LARGEST_VALUE 65535

typedef struct {
	char *pattern, *values; /* no values: those that DWARF or uftrace's own list gives */
	GRegex *regex;
	bool is_exact;
} Rule;

/* Each array has an item for entries and one for exits. */
struct UftraceSpecs {
	RsPool *pool;
	GArray *rules[2];
	GHashTable *well_known[2]; /* a function's name to its values */
	bool is_automatic, has_globs;
	unsigned int long_size;
};

typedef struct {
	uint64_t slot; /* identifies the register or stack slot */
	uint32_t size;
	bool is_exact;
} Value;

static GArray *read_rules(RsPool *pool, const char *info, const char *key, bool has_globs)
{
	char *text = rs_pool_add(pool, rs_uftrace_info_value(info, key), g_free);
	GArray *rules = RS_POOL_ARRAY(pool, Rule);

	for (char *rest = text, *values; (values = strsep(&rest, ";"));) {
		Rule rule = { .pattern = rs_pool_add(pool, rs_demangle(strsep(&values, "@")),
						     g_free) };

		rule.values = values ? values : "";
		rule.is_exact = !strpbrk(rule.pattern, ".?*+-^$|()[]{}") ||
				g_str_has_prefix(rule.pattern, "operator ");
		if (!rule.is_exact && !has_globs)
			rule.regex = g_regex_new(rule.pattern, G_REGEX_RAW, 0, NULL);
		if (rule.regex)
			RS_POOL_ADD(pool, rule.regex, g_regex_unref);
		g_array_append_val(rules, rule);
	}
	return rules;
}

static GHashTable *read_well_known(RsPool *pool, const char *info, const char *key)
{
	const GArray *rules = read_rules(pool, info, key, true);
	GHashTable *table = rs_pool_table(pool, g_str_hash, g_str_equal, NULL, NULL);

	for (unsigned int i = 0; i < rules->len; i++)
		g_hash_table_insert(table, g_array_index(rules, Rule, i).pattern,
				    g_array_index(rules, Rule, i).values);
	return table;
}

UftraceSpecs *rs_uftrace_specs_new(RsPool *pool, const char *info, unsigned int long_size)
{
	bool has_globs = strstr(info, "\npattern_type:glob") != NULL;
	UftraceSpecs *specs;

	if (!strstr(info, "\nargspec:"))
		return NULL;
	specs = RS_POOL_NEW(pool, UftraceSpecs, 1);
	*specs = (UftraceSpecs){ pool,
				 { read_rules(pool, info, "argspec:", has_globs),
				   read_rules(pool, info, "retspec:", has_globs) },
				 { read_well_known(pool, info, "argauto:"),
				   read_well_known(pool, info, "retauto:") },
				 strstr(info, "\nauto-args:1") != NULL,
				 has_globs,
				 long_size };
	return specs;
}

static bool matches(const UftraceSpecs *specs, const Rule *rule, const char *function)
{
	if (rule->regex)
		return g_regex_match(rule->regex, function, 0, NULL);
	return specs->has_globs && !rule->is_exact ? !fnmatch(rule->pattern, function, 0) :
						     g_str_equal(rule->pattern, function);
}

/* Of "arg1", "fparg2/32", "arg3/i16%RDX" or "arg4/t24:name", in which t counts bytes. */
static uint32_t size_of(const char *spec, unsigned int long_size)
{
	const char *slash = strchr(spec, '/'), *format = slash ? slash + 1 : "";
	uint64_t number = g_ascii_strtoull(format + g_ascii_isalpha(*format), NULL, 10);

	if (*format == 's' || *format == 'S')
		return UFTRACE_STRING;
	if (*format == 't')
		return (uint32_t)MIN(number, LARGEST_VALUE);
	if (number)
		return (uint32_t)MIN(number / 8, LARGEST_VALUE);
	if (*format == 'c')
		return 1;
	return *format == 'f' || *spec == 'f' ? sizeof(double) : long_size;
}

static uint64_t place_of(const char *spec)
{
	const char *named = strchr(spec, '%');

	return named ? rs_digest_add_text(0, named, strlen(named)) :
		       rs_digest_add_text(0, spec, strcspn(spec, "/"));
}

/* A value that is asked for twice is recorded once. A pattern does not overrule a plain name. */
static void add_value(GArray *values, Value value)
{
	for (unsigned int i = 0; i < values->len; i++) {
		Value *old = &g_array_index(values, Value, i);

		if (old->slot != value.slot)
			continue;
		if (value.is_exact || !old->is_exact)
			*old = value;
		return;
	}
	if (values->len < MOST_VALUES)
		g_array_append_val(values, value);
}

/* False if the list names none. */
static bool add_values(const UftraceSpecs *specs, UftraceType side, GArray *values,
		       const char *list, bool is_exact)
{
	g_autofree char *copy = g_strdup(list);
	bool found = false;

	for (char *rest = copy, *spec; (spec = strsep(&rest, ","));) {
		if (side == UFTRACE_EXIT ?
			    !g_str_has_prefix(spec, "retval") :
			    !g_str_has_prefix(spec, "arg") && !g_str_has_prefix(spec, "fparg"))
			continue;
		add_value(values,
			  (Value){ place_of(spec), size_of(spec, specs->long_size), is_exact });
		found = true;
	}
	return found;
}

GArray *rs_uftrace_value_sizes(const UftraceSpecs *specs, UftraceType side, const char *function,
			       const char *from_dwarf)
{
	const char *automatic =
		from_dwarf ? from_dwarf : g_hash_table_lookup(specs->well_known[side], function);
	g_autoptr(GArray) values = g_array_new(FALSE, FALSE, sizeof(Value));
	GArray *sizes;

	for (unsigned int i = 0; i < specs->rules[side]->len; i++) {
		const Rule *rule = &g_array_index(specs->rules[side], Rule, i);

		if (matches(specs, rule, function) &&
		    !add_values(specs, side, values, rule->values, rule->is_exact))
			add_values(specs, side, values, automatic, rule->is_exact);
	}
	if (!values->len && specs->is_automatic)
		add_values(specs, side, values, automatic, false);
	if (!values->len)
		return NULL;
	sizes = RS_POOL_ARRAY(specs->pool, uint32_t);
	for (unsigned int i = 0; i < values->len; i++)
		g_array_append_val(sizes, g_array_index(values, Value, i).size);
	return sizes;
}
