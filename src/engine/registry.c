// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/registry.h"

#include <dlfcn.h>
#include <gmodule.h>

#include "analysis/latency/kinds.h"
#include "base/fail.h"

#define NAME_LETTERS G_CSET_a_2_z G_CSET_DIGITS "_"

/* The records come first, so that a gap is told before another pass makes rows of its batch. */
static const RsPassClass *const built_in[] = {
	&rs_records_pass,  &rs_info_pass,      &rs_sched_pass,	       &rs_latency_pass,
	&rs_why_pass,	   &rs_callgraph_pass, &rs_marker_tables_pass, &rs_events_pass,
	&rs_activity_pass, &rs_lanes_pass,     &rs_blind_spots_pass,   &rs_periodic_pass,
	&rs_longest_pass
};

const RsPassClass *rs_pass_at(const RsPlugins *plugins, size_t index)
{
	if (index < G_N_ELEMENTS(built_in))
		return built_in[index];
	index -= G_N_ELEMENTS(built_in);
	return plugins && index < plugins->passes->len ? plugins->passes->pdata[index] : NULL;
}

const RsTable *rs_find_table(const RsPlugins *plugins, const char *name, size_t *pass)
{
	const RsPassClass *class;
	size_t unused;

	pass = pass ? pass : &unused;
	for (*pass = 0; (class = rs_pass_at(plugins, *pass)); ++*pass)
		for (const RsTable *const *table = class->tables; *table; table++)
			if (g_str_equal((*table)->name, name))
				return *table;
	*pass = SIZE_MAX;
	return g_str_equal(name, rs_health_table.name) ? &rs_health_table : NULL;
}

GPtrArray *rs_list_tables(const RsPlugins *plugins, bool with_built_in)
{
	GPtrArray *tables = g_ptr_array_new();
	const RsPassClass *class;

	for (size_t i = with_built_in ? 0 : G_N_ELEMENTS(built_in);
	     (class = rs_pass_at(plugins, i)); i++)
		for (const RsTable *const *table = class->tables; *table; table++)
			if ((*table)->n_columns)
				g_ptr_array_add(tables, (void *)*table);
	if (with_built_in)
		g_ptr_array_add(tables, (void *)&rs_health_table);
	return tables;
}

static void free_kind(void *kind)
{
	rs_made_kind_clear(kind);
	g_free(kind);
}

RsPlugins *rs_plugins_new(void)
{
	RsPlugins *plugins = g_new(RsPlugins, 1);

	*plugins = (RsPlugins){ g_ptr_array_new(), g_ptr_array_new_with_free_func(free_kind),
				g_ptr_array_new() };
	return plugins;
}

void rs_plugins_free(RsPlugins *plugins)
{
	if (!plugins)
		return;
	g_ptr_array_unref(plugins->passes);
	g_ptr_array_unref(plugins->kinds);
	g_ptr_array_unref(plugins->loaded);
	g_free(plugins);
}

/* Of the command or the library that this code is in. For g_free(). */
static char *own_directory(void)
{
	Dl_info info;
	g_autofree char *path =
		dladdr(built_in, &info) && strstr(info.dli_fname, "libringside.so") ?
			g_strdup(info.dli_fname) :
			g_file_read_link("/proc/self/exe", NULL);

	return path ? g_path_get_dirname(path) : NULL;
}

/* For g_free(). */
static char *find_file(const char *name, GError **error)
{
	const char *listed = g_getenv("RINGSIDE_PLUGIN_PATH");
	g_autofree char *own = own_directory(), *file = g_strconcat(name, ".so", NULL);
	g_autofree char *places =
		own ? g_strdup_printf("%s:%s/plugins:%s/ringside:%s/../lib/ringside:" RS_PLUGIN_DIR,
				      listed ? listed : "", own, own, own) :
		      g_strconcat(listed ? listed : "", ":" RS_PLUGIN_DIR, NULL);
	g_auto(GStrv) directories = g_strsplit(places, ":", 0);

	if (strchr(name, '/'))
		return g_strdup(name);
	for (char **directory = directories; *directory; directory++) {
		g_autofree char *path = g_build_filename(*directory, file, NULL);

		if (**directory && g_file_test(path, G_FILE_TEST_IS_REGULAR))
			return g_steal_pointer(&path);
	}
	rs_set_error(error, RS_ERROR_USAGE,
		     "there is no plugin '%s' in RINGSIDE_PLUGIN_PATH or " RS_PLUGIN_DIR
		     "\nRingside's own are disks, interrupts and power; a file is ./%s",
		     name, g_str_has_suffix(name, ".so") ? name : file);
	return NULL;
}

static bool is_name(const char *name)
{
	return name && g_ascii_isalpha(*name) && !name[strspn(name, NAME_LETTERS)];
}

/* Stores and the commands have tables of these names, which no pass yields. */
static bool is_reserved(const char *name)
{
	static const char *const names[] = { "traces",
					     "labels",
					     "runs",
					     "fleet",
					     "fleet_totals",
					     "result",
					     "schema",
					     "changes",
					     "histogram_changes",
					     "tree_changes",
					     "violations",
					     "rules",
					     NULL };

	return g_strv_contains(names, name);
}

static bool check_table(const RsPlugins *plugins, const RsTable *table, GError **error)
{
	if (!is_name(table->name) || !table->title || !table->n_columns ||
	    table->n_columns >= RS_MAX_COLUMNS || table->flows)
		return rs_fail(error, RS_ERROR_USAGE,
			       "a table needs a name in lower case, a title and up to %d columns, "
			       "and cannot flow",
			       RS_MAX_COLUMNS - 1);
	if (rs_find_table(plugins, table->name, NULL) || is_reserved(table->name))
		return rs_fail(error, RS_ERROR_USAGE, "there is a table %s already", table->name);
	for (size_t i = 0; i < table->n_columns; i++)
		if (table->columns[i].name && (!is_name(table->columns[i].name) ||
					       g_str_equal(table->columns[i].name, "trace")))
			return rs_fail(error, RS_ERROR_USAGE,
				       "a column of %s cannot be called '%s'", table->name,
				       table->columns[i].name);
	return true;
}

static bool add_pass(RsPlugins *plugins, const RsPassClass *class, GError **error)
{
	if (!class->tables || !class->subscribe || !class->begin || !class->consume ||
	    !class->emit || !class->destroy)
		return rs_fail(error, RS_ERROR_USAGE,
			       "a pass needs tables, subscribe, begin, consume, emit and destroy");
	if (rs_pass_at(plugins, RS_MAX_PASSES - 1))
		return rs_fail(error, RS_ERROR_USAGE, "there can be only %d passes", RS_MAX_PASSES);
	for (const RsTable *const *table = class->tables; *table; table++) {
		if (!check_table(plugins, *table, error))
			return false;
		for (const RsTable *const *other = class->tables; other < table; other++)
			if (g_str_equal((*other)->name, (*table)->name))
				return rs_fail(error, RS_ERROR_USAGE, "there is a table %s already",
					       (*table)->name);
	}
	g_ptr_array_add(plugins->passes, (void *)class);
	return true;
}

static bool add_kind(RsPlugins *plugins, const RsPairKind *description, GError **error)
{
	const RsLatencyKind *other;
	RsMadeKind *made;

	for (size_t i = 0; (other = rs_kind_at(&(RsQuestion){ .more_kinds = plugins->kinds }, i));
	     i++)
		if (g_str_equal(other->name, description->name))
			return rs_fail(error, RS_ERROR_USAGE, "there is a kind %s already",
				       other->name);
	if (!is_name(description->name) || plugins->kinds->len == RS_MAX_MORE_KINDS)
		return rs_fail(error, RS_ERROR_USAGE,
			       "plugins can add %d kinds, with names in lower case",
			       RS_MAX_MORE_KINDS);
	made = g_new(RsMadeKind, 1);
	if (!rs_made_kind_init(made, description, error)) {
		free_kind(made);
		return false;
	}
	g_ptr_array_add(plugins->kinds, made);
	return true;
}

static bool add_plugin(RsPlugins *plugins, const RsPlugin *plugin, GError **error)
{
	if (!plugin)
		return rs_fail(error, RS_ERROR_USAGE,
			       "it is no plugin for Ringside: it has no RS_PLUGIN");
	if (plugin->abi != RS_PLUGIN_ABI)
		return rs_fail(error, RS_ERROR_USAGE,
			       "it was built for plugin ABI %u, but Ringside " RS_VERSION
			       " has %d; build it again",
			       plugin->abi, RS_PLUGIN_ABI);
	if (g_ptr_array_find(plugins->loaded, plugin, NULL))
		return true;
	g_ptr_array_add(plugins->loaded, (void *)plugin);
	for (const RsPassClass *const *pass = plugin->passes; pass && *pass; pass++)
		if (!add_pass(plugins, *pass, error))
			return false;
	for (const RsPairKind *kind = plugin->kinds; kind && kind->name; kind++)
		if (!add_kind(plugins, kind, error))
			return false;
	return true;
}

bool rs_plugins_load(RsPlugins *plugins, const char *name, GError **error)
{
	g_autofree char *path = find_file(name, error);
	GModule *module = path ? g_module_open(path, G_MODULE_BIND_LOCAL) : NULL;
	unsigned int n_passes = plugins->passes->len, n_kinds = plugins->kinds->len;
	void *plugin = NULL;

	if (!module)
		return path && rs_fail(error, RS_ERROR_USAGE, "the plugin cannot be loaded: %s",
				       g_module_error());
	g_module_make_resident(module);
	g_module_symbol(module, "rs_plugin", &plugin);
	if (!add_plugin(plugins, plugin, error)) {
		g_ptr_array_set_size(plugins->passes, (int)n_passes);
		g_ptr_array_set_size(plugins->kinds, (int)n_kinds);
		g_ptr_array_remove(plugins->loaded, plugin);
		g_prefix_error(error, "%s: ", path);
		return false;
	}
	return true;
}
