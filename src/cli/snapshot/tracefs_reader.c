// SPDX-License-Identifier: GPL-2.0-or-later
/* Every call of libtracefs names its directory: given none, the library would mount tracefs. */
#include "cli/snapshot/tracefs_reader.h"

#include <errno.h>
#include <tracefs.h>
#include <unistd.h>

#include "base/fail.h"
#include "cli/terminal.h"
#include "import/ftrace/source.h"
#include "import/tracefs/tracefs.h"

#define READ_ONLY (O_RDONLY | O_NONBLOCK | O_CLOEXEC)
#define PIECE_SIZE 65536
#define PAGE_HEADER_SIZE 16
#define SPARE_PAGES 3 /* the reader page, and a partly full page at each end */
#define EMPTY_SNAPSHOT "\n# * Snapshot is "
#define UNFINISHED_TEXT "ringside snapshot did not finish this copy: it lacks the latest events.\n"

typedef struct tracefs_instance Instance;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Instance, tracefs_instance_free)

typedef struct {
	char *home; /* "per_cpu/cpuN" */
	struct tracefs_cpu *pages;
	int from, to;
	uint64_t pages_left, size;
} LiveCpu;

struct LiveBuffer {
	Instance *instance;
	char *path, *copy;
	bool is_snapshot;
	uint32_t page_size;
	GArray *cpus;
};

static bool fail_on(GError **error, RsError code, const char *directory, const char *name)
{
	int number = errno;

	return rs_fail(error, code, "%s/%s: %s%s", directory, name, g_strerror(number),
		       code == RS_ERROR_INPUT && number == EACCES ? "; tracefs is for root" : "");
}

/* The start of a file, or nothing. For g_free(). */
static char *read_start(Instance *instance, const char *directory, const char *name)
{
	g_autofree char *path = g_build_filename(directory, name, NULL);
	int fd = tracefs_instance_file_open(instance, path, READ_ONLY);
	char text[4096];
	ssize_t size = fd < 0 ? 0 : read(fd, text, sizeof(text));

	if (fd >= 0)
		close(fd);
	return g_strndup(size > 0 ? text : "", (size_t)MAX(size, 0));
}

static GPtrArray *list(Instance *instance, const char *name)
{
	char *path = tracefs_instance_get_file(instance, name);
	g_autoptr(GDir) directory = path ? g_dir_open(path, 0, NULL) : NULL;
	GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
	const char *entry;

	tracefs_put_tracing_file(path);
	while (directory && (entry = g_dir_read_name(directory)))
		g_ptr_array_add(names, g_build_filename(name, entry, NULL));
	return names;
}

/* O_RDWR, because posix_fallocate() reads the file where the file system lacks fallocate. */
static int create(const char *directory, const char *name)
{
	g_autofree char *path = g_build_filename(directory, name, NULL);
	g_autofree char *parent = g_path_get_dirname(path);

	return g_mkdir_with_parents(parent, 0700) ?
		       -1 :
		       open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
}

bool live_buffer_mark_unfinished(const char *copy, GError **error)
{
	int fd = create(copy, RS_UNFINISHED_FILE);
	bool is_written = fd >= 0 && rs_write_all(fd, UNFINISHED_TEXT, strlen(UNFINISHED_TEXT));

	if (!is_written)
		fail_on(error, RS_ERROR_OUTPUT, copy, RS_UNFINISHED_FILE);
	if (fd >= 0)
		close(fd);
	return is_written;
}

bool live_buffer_mark_finished(const char *copy, GError **error)
{
	g_autofree char *path = g_build_filename(copy, RS_UNFINISHED_FILE, NULL);

	return !unlink(path) || errno == ENOENT ||
	       fail_on(error, RS_ERROR_OUTPUT, copy, RS_UNFINISHED_FILE);
}

/* Closes `from`. */
static bool copy_from(int from, const char *into, const char *name, GError **error)
{
	int to = create(into, name);
	bool is_written = to >= 0;
	char piece[PIECE_SIZE];
	ssize_t size = 0;

	while (is_written && (size = read(from, piece, sizeof(piece))) > 0)
		is_written = rs_write_all(to, piece, (size_t)size);
	is_written = to >= 0 && !close(to) && is_written;
	if (!is_written)
		fail_on(error, RS_ERROR_OUTPUT, into, name);
	else if (size < 0)
		rs_set_error(error, RS_ERROR_INPUT, "cannot read %s: %s", name, g_strerror(errno));
	close(from);
	return is_written && size >= 0;
}

/* Kernels differ in the files that they have, so one that is absent is no failure. */
static bool copy(Instance *instance, const char *directory, const char *name, const char *into,
		 GError **error)
{
	g_autofree char *path = g_build_filename(directory, name, NULL);
	int from = tracefs_instance_file_open(instance, path, READ_ONLY);

	if (from >= 0)
		return copy_from(from, into, path, error);
	return errno == ENOENT || errno == ENOTDIR ||
	       fail_on(error, RS_ERROR_INPUT, tracefs_instance_get_trace_dir(instance), path);
}

/* tracefs_event_systems() would leave out the system "ftrace", which has no enable file. */
static bool copy_formats(Instance *top, const char *into, GError **error)
{
	g_autoptr(GPtrArray) systems = list(top, "events");

	for (unsigned int i = 0; i < systems->len && !terminal_has_held_signal(); i++) {
		g_autoptr(GPtrArray) events = list(top, systems->pdata[i]);

		for (unsigned int j = 0; j < events->len; j++)
			if (!copy(top, events->pdata[j], "format", into, error))
				return false;
	}
	return true;
}

bool live_buffer_copy_shared(const char *tracefs, const char *kallsyms, const char *into,
			     GError **error)
{
	static const char *const names[] = { "events/header_page", "events/header_event",
					     "printk_formats", "saved_cmdlines", "saved_tgids" };
	g_autoptr(Instance) top = tracefs_instance_alloc(tracefs, NULL);
	int symbols;

	if (!top)
		return fail_on(error, RS_ERROR_INPUT, tracefs, "");
	if (!copy_formats(top, into, error))
		return false;
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		if (!copy(top, "", names[i], into, error))
			return false;
	if (!kallsyms)
		return copy(top, "", "kallsyms", into, error);
	symbols = open(kallsyms, O_RDONLY | O_CLOEXEC);
	return symbols >= 0 ? copy_from(symbols, into, "kallsyms", error) :
			      rs_fail(error, RS_ERROR_INPUT, "%s: %s", kallsyms, g_strerror(errno));
}

static void clear_cpu(void *data)
{
	LiveCpu *cpu = data;

	if (cpu->pages)
		tracefs_cpu_free_fd(cpu->pages);
	if (cpu->to >= 0)
		close(cpu->to);
	close(cpu->from);
	g_free(cpu->home);
}

void live_buffer_free(void *data)
{
	LiveBuffer *buffer = data;

	g_array_unref(buffer->cpus);
	tracefs_instance_free(buffer->instance);
	g_free(buffer->path);
	g_free(buffer->copy);
	g_free(buffer);
}

/* Reading this file neither allocates nor swaps. An empty snapshot reads as a help text. */
static bool has_snapshot(Instance *instance)
{
	g_autofree char *text = read_start(instance, "", "snapshot");

	return *text && !strstr(text, EMPTY_SNAPSHOT);
}

/* A buffer that is being written never runs dry, so no more is read than it can hold. */
static uint64_t count_pages(const LiveBuffer *buffer, const char *home)
{
	g_autofree char *text = read_start(buffer->instance, home, "buffer_size_kb");
	uint64_t kilobytes = MIN(g_ascii_strtoull(text, NULL, 10), UINT32_MAX);

	return kilobytes ? kilobytes * 1024 / (buffer->page_size - PAGE_HEADER_SIZE) + SPARE_PAGES :
			   UINT64_MAX;
}

static bool open_cpus(LiveBuffer *buffer, GError **error)
{
	g_autoptr(GPtrArray) homes = list(buffer->instance, "per_cpu");

	g_array_set_size(buffer->cpus, 0);
	for (unsigned int i = 0; i < homes->len; i++) {
		g_autofree char *path = g_build_filename(
			homes->pdata[i], buffer->is_snapshot ? "snapshot_raw" : "trace_pipe_raw",
			NULL);
		LiveCpu cpu = { .to = -1, .pages_left = count_pages(buffer, homes->pdata[i]) };

		cpu.from = tracefs_instance_file_open(buffer->instance, path, READ_ONLY);
		if (cpu.from < 0)
			return fail_on(error, RS_ERROR_INPUT, buffer->path, path);
		cpu.home = g_strdup(homes->pdata[i]);
		cpu.pages = tracefs_cpu_alloc_fd(cpu.from, (int)buffer->page_size, true);
		g_array_append_val(buffer->cpus, cpu);
		if (!cpu.pages)
			return fail_on(error, RS_ERROR_INPUT, buffer->path, path);
	}
	return homes->len || rs_fail(error, RS_ERROR_INPUT,
				     "%s: not a tracefs: it has no per_cpu/cpuN", buffer->path);
}

static bool find_page_size(LiveBuffer *buffer, GError **error)
{
	g_autofree char *header = read_start(buffer->instance, "events", "header_page");
	g_autofree char *path = g_build_filename(buffer->path, "events/header_page", NULL);
	RsPageLayout layout;

	if (access(path, R_OK) && errno == EACCES)
		return fail_on(error, RS_ERROR_INPUT, buffer->path, "events/header_page");
	if (!rs_ftrace_read_header_page(&layout, header))
		return rs_fail(error, RS_ERROR_INPUT,
			       "%s: not a tracefs: it has no usable events/header_page",
			       buffer->path);
	buffer->page_size = layout.size;
	return true;
}

static bool open_buffer(LiveBuffer *buffer, const char *tracefs, const char *name, bool wants_live,
			GError **error)
{
	/* The library builds this path in a buffer of a fixed size. */
	errno = ENAMETOOLONG;
	if (strlen(buffer->path) < PATH_MAX / 2)
		buffer->instance = tracefs_instance_alloc(tracefs, name);
	if (!buffer->instance)
		return fail_on(error, RS_ERROR_INPUT, buffer->path, "");
	if (!find_page_size(buffer, error))
		return false;
	/* A latency tracer keeps the snapshot buffer to itself. */
	buffer->is_snapshot = !wants_live && has_snapshot(buffer->instance);
	if (buffer->is_snapshot && open_cpus(buffer, NULL))
		return true;
	buffer->is_snapshot = false;
	return open_cpus(buffer, error);
}

LiveBuffer *live_buffer_open(const char *tracefs, const char *name, bool wants_live, GError **error)
{
	LiveBuffer *buffer = g_new0(LiveBuffer, 1);

	buffer->path = g_build_filename(tracefs, name ? "instances" : NULL, name, NULL);
	buffer->cpus = g_array_new(FALSE, FALSE, sizeof(LiveCpu));
	g_array_set_clear_func(buffer->cpus, clear_cpu);
	if (!open_buffer(buffer, tracefs, name, wants_live, error))
		g_clear_pointer(&buffer, live_buffer_free);
	return buffer;
}

void live_buffer_announce(const LiveBuffer *buffer)
{
	g_autofree char *is_on = read_start(buffer->instance, "", "tracing_on");

	if (buffer->is_snapshot)
		terminal_say("%s: reading the raw pages of its snapshot buffer consumes them; the "
			     "live buffer stays as it is (--live takes that one)",
			     buffer->path);
	else
		terminal_say("%s: reading its raw pages consumes them: they leave the kernel%s",
			     buffer->path,
			     *is_on == '1' ? "\ntracing is still on, so the CPUs' copies end at "
					     "slightly different times" :
					     "");
}

bool live_buffer_prepare(LiveBuffer *buffer, const char *into, GError **error)
{
	Instance *instance = buffer->instance;
	const char *name = tracefs_instance_get_name(instance);

	buffer->copy = g_build_filename(into, name ? "instances" : NULL, name, NULL);
	if ((name && !live_buffer_mark_unfinished(buffer->copy, error)) ||
	    !copy(instance, "", "trace_clock", buffer->copy, error) ||
	    /* Once the pages are read, the kernel forgets which boot wrote them. */
	    !copy(instance, "", "last_boot_info", buffer->copy, error) ||
	    (name && !copy(instance, "events", "header_page", buffer->copy, error)))
		return false;
	for (unsigned int i = 0; i < buffer->cpus->len; i++) {
		LiveCpu *cpu = &g_array_index(buffer->cpus, LiveCpu, i);
		g_autofree char *path = g_build_filename(cpu->home, "trace_pipe_raw", NULL);

		/* Reading changes the statistics, and they describe only the live buffer. */
		if (!buffer->is_snapshot &&
		    !copy(instance, cpu->home, "stats", buffer->copy, error))
			return false;
		cpu->to = create(buffer->copy, path);
		if (cpu->to < 0)
			return fail_on(error, RS_ERROR_OUTPUT, buffer->copy, path);
	}
	return true;
}

static bool move_page(const LiveBuffer *buffer, LiveCpu *cpu, void *page, uint64_t *moved,
		      GError **error)
{
	int size;

	errno = posix_fallocate(cpu->to, (off_t)cpu->size, buffer->page_size);
	if (errno)
		return fail_on(error, RS_ERROR_OUTPUT, buffer->copy, cpu->home);
	size = tracefs_cpu_read(cpu->pages, page, true);
	/* ENODEV is a CPU that has never been online. */
	if (size <= 0)
		return !size || errno == EAGAIN || errno == ENODEV ||
		       fail_on(error, RS_ERROR_INPUT, buffer->path, cpu->home);
	if (!rs_write_all(cpu->to, page, (size_t)size))
		return fail_on(error, RS_ERROR_OUTPUT, buffer->copy, cpu->home);
	cpu->size += (uint64_t)size;
	cpu->pages_left--;
	*moved += (uint64_t)size;
	return true;
}

bool live_buffer_drain(LiveBuffer *buffer, uint64_t *moved, GError **error)
{
	void *page = g_malloc(buffer->page_size);
	LiveCpu *first = &g_array_index(buffer->cpus, LiveCpu, 0), *end = first + buffer->cpus->len;
	bool sound = true;

	/* The CPUs take turns, so that none ends long before the others while tracing is on. */
	for (uint64_t before = UINT64_MAX; sound && before != *moved;) {
		before = *moved;
		for (LiveCpu *cpu = first; sound && cpu < end; cpu++)
			sound = !cpu->pages_left || move_page(buffer, cpu, page, moved, error);
	}
	for (LiveCpu *cpu = first; cpu < end; cpu++)
		if ((ftruncate(cpu->to, (off_t)cpu->size) || fsync(cpu->to)) && sound)
			sound = fail_on(error, RS_ERROR_OUTPUT, buffer->copy, cpu->home);
	g_free(page);
	return sound && (!tracefs_instance_get_name(buffer->instance) ||
			 live_buffer_mark_finished(buffer->copy, error));
}
