// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The command `snapshot`; tracefs_reader.h has the overview. Only its owner can read the copy,
 * because tracefs is closed to others, and /proc/kallsyms hides its addresses from them.
 */
#include <errno.h>
#include <ftw.h>
#include <mntent.h>
#include <unistd.h>

#include "base/fail.h"
#include "cli/print_results.h"
#include "cli/snapshot/tracefs_reader.h"
#include "cli/terminal.h"
#include "import/tracefs/tracefs.h"

#define OPEN_DIRECTORIES 16

/* This avoids debugfs's "tracing", because looking at that automounts tracefs. */
static char *find_mount(GError **error)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	const struct mntent *mount;
	char *path = NULL;

	while (mounts && !path && (mount = getmntent(mounts)))
		if (g_str_equal(mount->mnt_type, "tracefs"))
			path = g_strdup(mount->mnt_dir);
	if (mounts)
		endmntent(mounts);
	if (!path)
		rs_set_error(error, RS_ERROR_INPUT,
			     "tracefs is not mounted. Name its directory, or mount it:\n"
			     "mount -t tracefs tracefs /sys/kernel/tracing");
	return path;
}

/* An operand of TRACEFS/instances/NAME means TRACEFS with --instance NAME. */
static char *find_tracefs(const Job *job, GPtrArray *names, GError **error)
{
	g_autofree char *path = NULL;
	g_autofree char *parent = NULL;

	for (char **name = job_values(job, "instance"); name && *name; name++)
		if (!g_ptr_array_find_with_equal_func(names, *name, g_str_equal, NULL))
			g_ptr_array_add(names, g_strdup(*name));
	if (!job->operands->len)
		return find_mount(error);
	path = g_canonicalize_filename(job->inputs[0], NULL);
	parent = g_path_get_dirname(path);
	if (!g_str_has_suffix(parent, "/instances"))
		return g_steal_pointer(&path);
	if (!names->len)
		g_ptr_array_add(names, g_path_get_basename(path));
	return g_path_get_dirname(parent);
}

static bool check_usage(const Job *job, GError **error)
{
	if (!job->output || !*job->output)
		return rs_fail(error, RS_ERROR_USAGE, "snapshot needs -o DIR, a new directory");
	if (job->inputs[1])
		return rs_fail(error, RS_ERROR_USAGE, "snapshot copies one tracefs");
	for (char **name = job_values(job, "instance"); name && *name; name++)
		if (strchr(*name, '/') || !**name || g_str_equal(*name, ".") ||
		    g_str_equal(*name, ".."))
			return rs_fail(error, RS_ERROR_USAGE, "'%s' is no name of an instance",
				       *name);
	return true;
}

static bool check_output(const char *output, GError **error)
{
	g_autofree char *parent = g_path_get_dirname(output);
	struct stat status;

	if (!lstat(output, &status))
		return rs_fail(error, RS_ERROR_OUTPUT, "%s exists, and snapshot replaces nothing",
			       output);
	/* A new directory there would be a new instance. */
	return !rs_raw_is_live(parent) ||
	       rs_fail(error, RS_ERROR_OUTPUT, "%s: the copy cannot lie in tracefs", output);
}

static bool open_buffers(GPtrArray *buffers, const char *tracefs, const GPtrArray *names,
			 bool wants_live, GError **error)
{
	for (unsigned int i = 0; i < MAX(names->len, 1); i++) {
		const char *name = names->len ? names->pdata[i] : RS_TOP_INSTANCE;
		LiveBuffer *buffer =
			live_buffer_open(tracefs, g_str_equal(name, RS_TOP_INSTANCE) ? NULL : name,
					 wants_live, error);

		if (!buffer)
			return false;
		g_ptr_array_add(buffers, buffer);
	}
	return true;
}

static bool prepare(const GPtrArray *buffers, const char *tracefs, const char *kallsyms,
		    const char *into, GError **error)
{
	/* This kernel's symbols say nothing about a directory that is not its tracefs. */
	if (!kallsyms && rs_raw_is_live(tracefs) && !access("/proc/kallsyms", R_OK))
		kallsyms = "/proc/kallsyms";
	if (!live_buffer_mark_unfinished(into, error) ||
	    !live_buffer_copy_shared(tracefs, kallsyms, into, error))
		return false;
	for (unsigned int i = 0; i < buffers->len; i++)
		if (!live_buffer_prepare(buffers->pdata[i], into, error))
			return false;
	return !terminal_has_held_signal() || rs_fail_cancelled(error);
}

static int remove_one(const char *path, G_GNUC_UNUSED const struct stat *status,
		      G_GNUC_UNUSED int kind, G_GNUC_UNUSED struct FTW *walk)
{
	return remove(path);
}

/* rename() replaces only an empty directory, and mkdir() makes sure that it is ours. */
static bool publish(const char *draft, const char *output, GError **error)
{
	bool is_claimed = !mkdir(output, 0700);

	if (is_claimed && !rename(draft, output)) {
		rs_sync_directory_of(output);
		return true;
	}
	rs_set_error(error, RS_ERROR_OUTPUT, "%s: %s", output, g_strerror(errno));
	if (is_claimed)
		rmdir(output);
	return false;
}

static bool save(const GPtrArray *buffers, const char *tracefs, const char *kallsyms,
		 const char *output, GError **error)
{
	g_autofree char *draft = g_strconcat(output, RS_PARTIAL_SUFFIX, NULL);
	g_autofree char *size = NULL;
	uint64_t moved = 0;
	bool sound;

	if (!g_mkdtemp_full(draft, 0700))
		return rs_fail(error, RS_ERROR_OUTPUT, "%s: %s", output, g_strerror(errno));
	for (unsigned int i = 0; i < buffers->len; i++)
		live_buffer_announce(buffers->pdata[i]);
	sound = prepare(buffers, tracefs, kallsyms, draft, error);
	for (unsigned int i = 0; sound && i < buffers->len; i++)
		sound = live_buffer_drain(buffers->pdata[i], &moved, error);
	sound = sound && live_buffer_mark_finished(draft, error) && publish(draft, output, error);

	size = g_format_size_full(moved, G_FORMAT_SIZE_IEC_UNITS);
	if (sound && moved)
		terminal_say("%s has %s of pages, and only its owner can read it", output, size);
	else if (sound)
		terminal_say("%s has no pages: the buffers were empty", output);
	else if (moved)
		terminal_say("%s of pages have left the kernel, and are kept in %s, which reads as "
			     "cut short",
			     size, draft);
	else
		nftw(draft, remove_one, OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS);
	return sound;
}

bool run_snapshot(Job *job, GError **error)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) buffers = g_ptr_array_new_with_free_func(live_buffer_free);
	g_autofree char *tracefs = NULL;
	g_autofree char *output = NULL;
	bool saved;

	if (!check_usage(job, error))
		return false;
	output = g_strdup(job->output);
	for (size_t length = strlen(output); length > 1 && output[length - 1] == '/';)
		output[--length] = '\0';
	tracefs = find_tracefs(job, names, error);
	if (!tracefs || !check_output(output, error) ||
	    !open_buffers(buffers, tracefs, names, job_value(job, "live"), error))
		return false;
	terminal_hold_signals(true);
	saved = save(buffers, tracefs, job_value(job, "kallsyms"), output, error);
	terminal_hold_signals(false);
	job->status = EXIT_DONE;
	return saved;
}
