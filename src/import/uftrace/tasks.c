// SPDX-License-Identifier: GPL-2.0-or-later
/* task.txt and the sid-*.map files: which code each task had at each time. */
#include "base/limits.h"
#include "base/text.h"
#include "import/uftrace/private.h"

static const char *last_part(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

UftraceModule *rs_uftrace_module(Uftrace *uftrace, const char *path)
{
	UftraceModule *module = g_hash_table_lookup(uftrace->modules, path);

	if (!module) {
		module = RS_POOL_NEW(uftrace->pool, UftraceModule, 1);
		module->path = rs_pool_add(uftrace->pool, g_strdup(path), g_free);
		module->name = last_part(module->path);
		g_hash_table_insert(uftrace->modules, module->path, module);
	}
	return module;
}

RS_DEFINE_ORDER(compare_starts, UftraceMapping, start)

/* A line of /proc/PID/maps. Early versions kept a line for each of a file's segments. */
static void take_mapping(Uftrace *uftrace, GArray *mappings, char *line)
{
	UftraceMapping *last =
		mappings->len ? &g_array_index(mappings, UftraceMapping, mappings->len - 1) : NULL;
	char *build_id = strstr(line, " build-id:"), *at;
	UftraceMapping mapping = { .start = g_ascii_strtoull(line, &at, 16) };

	if (*at != '-')
		return;
	if (build_id)
		*build_id = '\0';
	mapping.end = g_ascii_strtoull(at + 1, &at, 16);
	for (int column = 0; column < 4; column++)
		at = strchrnul(at + strspn(at, " "), ' ');
	at += strspn(at, " ");
	if (!*at || *at == '[')
		return;
	mapping.module = rs_uftrace_module(uftrace, at);
	if (last && last->module == mapping.module)
		last->end = mapping.end;
	else
		g_array_append_val(mappings, mapping);
}

static UftraceSession *add_session(Uftrace *uftrace, const char *id, const char *program)
{
	g_autofree char *name = g_strdup_printf("sid-%s.map", id);
	g_autofree char *text = rs_uftrace_read_text(uftrace, name, NULL);
	UftraceSession *session = RS_POOL_NEW(uftrace->pool, UftraceSession, 1);
	char *rest = text, *line;

	*session = (UftraceSession){
		uftrace->sessions->len + 1,
		rs_pool_add(uftrace->pool, g_strndup(last_part(program), RS_LONGEST_COMM), g_free),
		RS_POOL_ARRAY(uftrace->pool, UftraceMapping),
		RS_POOL_ARRAY(uftrace->pool, UftraceMapping)
	};
	g_ptr_array_add(uftrace->sessions, session);
	while (text && (line = rs_next_line(&rest)))
		take_mapping(uftrace, session->mappings, line);
	g_array_sort(session->mappings, compare_starts);
	return session;
}

static UftraceTask *task_of(Uftrace *uftrace, int32_t tid)
{
	UftraceTask *task = g_hash_table_lookup(uftrace->tasks, GINT_TO_POINTER(tid));

	if (!task) {
		task = RS_POOL_NEW(uftrace->pool, UftraceTask, 1);
		*task = (UftraceTask){ .tid = tid,
				       .stays = RS_POOL_ARRAY(uftrace->pool, UftraceStay),
				       .first_time = RS_AFTER_ALL_TIME };
		g_hash_table_insert(uftrace->tasks, GINT_TO_POINTER(tid), task);
	}
	return task;
}

/* How many items are not after `time`. They are in order of the time at `offset` in each. */
static unsigned int count_up_to(GArray *items, size_t offset, int64_t time)
{
	size_t item_size = g_array_get_element_size(items);

	return RS_BISECT(i, items->len,
			 G_STRUCT_MEMBER(int64_t, items->data + i * item_size, offset) > time);
}

UftraceScope rs_uftrace_scope(const UftraceTask *task, int64_t time)
{
	unsigned int next = MAX(count_up_to(task->stays, offsetof(UftraceStay, since), time), 1);
	UftraceScope scope = { .until = RS_AFTER_ALL_TIME };
	GArray *loaded;

	if (!task->stays->len)
		return scope;
	scope.session = g_array_index(task->stays, UftraceStay, next - 1).session;
	if (next < task->stays->len)
		scope.until = g_array_index(task->stays, UftraceStay, next).since;
	loaded = scope.session->loaded;
	scope.n_loaded = count_up_to(loaded, offsetof(UftraceMapping, since), time);
	if (scope.n_loaded < loaded->len)
		scope.until = MIN(scope.until,
				  g_array_index(loaded, UftraceMapping, scope.n_loaded).since);
	return scope;
}

static void add_stay(Uftrace *uftrace, int32_t tid, int32_t pid, UftraceStay stay)
{
	RsSource *source = uftrace->ftrace->source;
	GArray *stays;

	if (!tid || !stay.session)
		return;
	stays = task_of(uftrace, tid)->stays;
	g_array_insert_vals(stays, count_up_to(stays, offsetof(UftraceStay, since), stay.since),
			    &stay, 1);
	if (pid)
		g_hash_table_insert(source->saved_pids, GINT_TO_POINTER(tid), GINT_TO_POINTER(pid));
	if (*stay.session->program)
		g_hash_table_insert(source->saved_names, GINT_TO_POINTER(tid),
				    g_strdup(stay.session->program));
}

/* A daemon's parent is gone before it can be asked, so the latest session stands in for it. */
static UftraceStay inherit(Uftrace *uftrace, int32_t parent, int64_t time)
{
	const UftraceSession *session = rs_uftrace_scope(task_of(uftrace, parent), time).session;

	if (!session && uftrace->sessions->len)
		session = uftrace->sessions->pdata[uftrace->sessions->len - 1];
	return (UftraceStay){ time, session };
}

static const char *value_of(const char *line, const char *key)
{
	const char *found = strstr(line, key);

	return found ? found + strlen(key) : "";
}

static int32_t id_of(const char *line, const char *key)
{
	uint64_t id = g_ascii_strtoull(value_of(line, key), NULL, 10);

	return id <= RS_MAX_TID ? (int32_t)id : 0;
}

/* Cuts the quoted path off the line, so that no key is found inside it. */
static const char *cut_path(char *line)
{
	char *open = strchr(line, '"'), *close = strrchr(line, '"');

	if (open == close)
		return "";
	*open = *close = '\0';
	return open + 1;
}

static void take_line(Uftrace *uftrace, GHashTable *sessions, char *line)
{
	const char *path = cut_path(line), *sid = value_of(line, " sid="),
		   *stamp = value_of(line, " timestamp=");
	g_autofree char *id = g_strndup(sid, strcspn(sid, " "));
	g_autofree char *seconds = g_strndup(stamp, strcspn(stamp, " "));
	int32_t pid = id_of(line, " pid="), tid = id_of(line, " tid=");
	UftraceSession *session = g_hash_table_lookup(sessions, id);
	int64_t time;

	if (!rs_parse_duration(seconds, RS_NS_PER_SECOND, &time))
		return;
	if (g_str_has_prefix(line, "SESS ")) {
		if (!session) {
			session = add_session(uftrace, id, path);
			g_hash_table_insert(sessions, g_steal_pointer(&id), session);
		}
		/* Early versions call the pid a tid here. */
		add_stay(uftrace, pid ? pid : tid, pid, (UftraceStay){ time, session });
	} else if (g_str_has_prefix(line, "TASK ")) {
		add_stay(uftrace, tid, pid, inherit(uftrace, pid, time));
	} else if (g_str_has_prefix(line, "FORK ")) {
		add_stay(uftrace, pid, pid, inherit(uftrace, id_of(line, " ppid="), time));
	} else if (g_str_has_prefix(line, "DLOP ") && session) {
		UftraceMapping library = { g_ascii_strtoull(value_of(line, " base="), NULL, 16),
					   UINT64_MAX, time, rs_uftrace_module(uftrace, path) };

		g_array_insert_vals(
			session->loaded,
			count_up_to(session->loaded, offsetof(UftraceMapping, since), time),
			&library, 1);
	}
}

/* Without task.txt, a recording of one program still shows which map is its own. */
static void add_only_session(Uftrace *uftrace)
{
	g_autofree char *id = NULL;
	GHashTableIter names;
	void *name;

	g_hash_table_iter_init(&names, uftrace->names);
	while (g_hash_table_iter_next(&names, &name, NULL)) {
		const char *rest = rs_after_prefix(name, "sid-");

		if (!rest || !g_str_has_suffix(rest, ".map"))
			continue;
		if (id)
			return;
		id = g_strndup(rest, strlen(rest) - strlen(".map"));
	}
	if (id)
		add_session(uftrace, id, "");
}

void rs_uftrace_read_tasks(Uftrace *uftrace)
{
	g_autoptr(GHashTable) sessions =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GArray) tids = rs_uftrace_list_numbers(uftrace, "", RS_MAX_TID);
	g_autofree char *text = rs_uftrace_read_text(uftrace, "task.txt", NULL);
	char *rest = text, *line;

	uftrace->modules = rs_pool_table(uftrace->pool, g_str_hash, g_str_equal, NULL, NULL);
	uftrace->sessions = rs_pool_pointers(uftrace->pool, NULL);
	uftrace->tasks = rs_pool_table(uftrace->pool, NULL, NULL, NULL, NULL);
	uftrace->recorded_tasks = rs_pool_pointers(uftrace->pool, NULL);
	if (text && *text && !g_str_has_suffix(text, "\n"))
		rs_ftrace_note(uftrace->ftrace, RS_HEALTH_TRUNCATED, "its task.txt is cut short");
	while (text && (line = rs_next_line(&rest)))
		take_line(uftrace, sessions, line);
	if (!uftrace->sessions->len)
		add_only_session(uftrace);

	for (unsigned int i = 0; i < tids->len; i++) {
		UftraceTask *task = task_of(uftrace, g_array_index(tids, int32_t, i));

		if (!task->tid)
			continue;
		if (!task->stays->len && uftrace->sessions->len == 1)
			add_stay(uftrace, task->tid, 0, inherit(uftrace, 0, 0));
		rs_uftrace_find_file(uftrace, "", (uint32_t)task->tid, &task->file);
		rs_pool_add(uftrace->pool, task->file.path, g_free);
		g_ptr_array_add(uftrace->recorded_tasks, task);
	}
}
