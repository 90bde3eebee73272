// SPDX-License-Identifier: GPL-2.0-or-later
/* The kernel's version, and the names and processes of tasks. */
#include "base/scan.h"
#include "import/perfetto/index.h"

#define LONGEST_UNAME 64
#define LONGEST_NAME 63
#define ENTRY_SIZE 128

void rs_index_take_system_info(RsIndex *index, RsWire info)
{
	RsWire utsname = rs_wire_bytes(info, SYSTEM_UTSNAME);
	g_autofree char *release =
		rs_wire_text(rs_wire_bytes(utsname, UTSNAME_RELEASE), LONGEST_UNAME);
	g_autofree char *machine =
		rs_wire_text(rs_wire_bytes(utsname, UTSNAME_MACHINE), LONGEST_UNAME);
	uint64_t n_cpus = rs_wire_number(info, SYSTEM_CPUS), major = 0, minor = 0;
	RsSource *source = index->trace->source;

	if (n_cpus <= RS_MAX_CPUS)
		index->n_cpus = MAX(index->n_cpus, (unsigned int)n_cpus);
	if (!*release || source->kernel)
		return;
	if (rs_wire_has(utsname, UTSNAME_SYSTEM) &&
	    !rs_wire_is(rs_wire_bytes(utsname, UTSNAME_SYSTEM), "Linux"))
		return;
	source->kernel = g_strjoin(" ", "Linux", release, *machine ? machine : NULL, NULL);
	if (rs_scan_decimal(rs_scan_text(rs_scan_decimal(release, &major), "."), &minor) &&
	    major <= UINT8_MAX && minor <= UINT8_MAX)
		index->kernel_version = (unsigned int)RS_KERNEL_VERSION(major, minor);
	index->is_32_bit =
		g_regex_match_simple("^(i.86|armv[4-7].*|riscv32)$", machine, G_REGEX_RAW, 0);
}

void rs_index_name_task(RsIndex *index, int32_t tid, int32_t pid, RsWire name)
{
	RsSource *source = index->trace->source;

	if (tid <= 0)
		return;
	if (pid > 0)
		g_hash_table_insert(source->saved_pids, GINT_TO_POINTER(tid), GINT_TO_POINTER(pid));
	if (!rs_wire_is_empty(name) &&
	    g_hash_table_insert(source->saved_names, GINT_TO_POINTER(tid),
				rs_wire_text(name, LONGEST_NAME)))
		rs_index_spend(index, ENTRY_SIZE);
}

static uint64_t key_of(int32_t pid, int32_t inner_tid)
{
	return (uint64_t)(uint32_t)pid << 32 | (uint32_t)inner_tid;
}

/* The last of a task's other ids is the one that it knows itself by. */
static void note_inner_id(RsIndex *index, RsWire task, uint32_t field, int32_t tid, int32_t pid)
{
	RsWireNumbers ids = { .message = task, .number = field };
	uint64_t inner = 0, id;

	while (rs_wire_next_number(&ids, &id))
		inner = id;
	if (inner && tid > 0 && !rs_map_find(&index->outer_tids, key_of(pid, rs_as_tid(inner))) &&
	    rs_index_spend(index, 4 * sizeof(RsMapSlot)))
		rs_map_add(&index->outer_tids, key_of(pid, rs_as_tid(inner)), (uint32_t)tid);
}

static bool is_thread_of(const RsIndex *index, int32_t pid, int32_t tid)
{
	return GPOINTER_TO_INT(g_hash_table_lookup(index->trace->source->saved_pids,
						   GINT_TO_POINTER(tid))) == pid;
}

int32_t rs_index_outer_tid(const RsIndex *index, int32_t writer, int32_t pid, int32_t tid)
{
	uint32_t outer;

	if (!writer || writer == pid)
		return tid;
	outer = rs_map_find(&index->outer_tids, key_of(writer, tid));
	if (outer)
		return (int32_t)outer;
	/*
	 * A child can write through its parent's socket. Its pid is then the higher one, unlike
	 * that of a namespace, and the process tree can confirm it.
	 */
	if (pid > writer && is_thread_of(index, pid, pid)) {
		outer = rs_map_find(&index->outer_tids, key_of(pid, tid));
		if (outer || is_thread_of(index, pid, tid))
			return outer ? (int32_t)outer : tid;
	}
	/* Without the kernel's events, there is no other task that it could be taken for. */
	return index->ftrace->len ? RS_NO_TID : tid;
}

/* A process has only its command line. A kernel thread's is its name, which may have slashes. */
static RsWire name_in(RsWire process)
{
	RsWire program = { 0 };

	if (rs_wire_each(&process, TREE_PROCESS_CMDLINE, &program) && !rs_wire_is_empty(program) &&
	    (*program.at == '/' || *program.at == '.')) {
		const uint8_t *slash = memrchr(program.at, '/', rs_wire_size(program));

		program.at = slash ? slash + 1 : program.at;
	}
	return program;
}

void rs_index_take_process_tree(RsIndex *index, RsWire tree)
{
	RsWire rest = tree, task;

	while (rs_wire_each(&rest, TREE_PROCESS, &task)) {
		int32_t pid = rs_as_tid(rs_wire_number(task, TREE_ID));

		rs_index_name_task(index, pid, pid, name_in(task));
		note_inner_id(index, task, TREE_PROCESS_INNER_IDS, pid, pid);
	}
	while (rs_wire_each(&tree, TREE_THREAD, &task)) {
		int32_t tid = rs_as_tid(rs_wire_number(task, TREE_ID));
		int32_t pid = rs_as_tid(rs_wire_number(task, TREE_THREAD_TGID));

		rs_index_name_task(index, tid, pid, rs_wire_bytes(task, TREE_THREAD_NAME));
		note_inner_id(index, task, TREE_THREAD_INNER_IDS, tid, pid);
	}
}
