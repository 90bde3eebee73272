// SPDX-License-Identifier: GPL-2.0-or-later
/* Only the import changes these structs, so readers on any thread can share them. */
#pragma once

#include "base/map.h"
#include "import/ftrace/source.h"

#define UFTRACE_STRING UINT32_MAX /* as a value's size: two bytes of length come first */

typedef struct {
	uint64_t address, size; /* a size of 0 reaches up to the next symbol */
	const char *name; /* NULL where a table marks its end */
} UftraceSymbol;

/* A program or a library. Its files are read when a record first points into it. */
typedef struct {
	char *path;
	const char *name;
	char *text;
	GArray *symbols; /* by address */
	GHashTable *specs[2]; /* from DWARF, by address: the arguments, and the return value */
} UftraceModule;

typedef struct {
	uint64_t start, end;
	int64_t since; /* of a library from dlopen(), whose end is not recorded */
	UftraceModule *module;
} UftraceMapping;

/* An address space, from an exec on. Forks share it. */
typedef struct {
	unsigned int number;
	char *program;
	GArray *mappings; /* by address */
	GArray *loaded; /* by time */
} UftraceSession;

/* A task's time in one session. */
typedef struct {
	int64_t since;
	const UftraceSession *session;
} UftraceStay;

typedef struct {
	int32_t tid;
	GArray *stays; /* by time */
	RsMember file;
	int64_t first_time; /* RS_AFTER_ALL_TIME if it has no records */
	uint32_t first_depth; /* the calls that it was in by then, as a child of fork() is */
} UftraceTask;

/* An address that records point to. */
typedef struct {
	uint64_t code; /* from the source's named code */
	GArray *sizes[2]; /* of the values after an entry and an exit; NULL if not known */
} UftraceSite;

typedef enum {
	UFTRACE_ENTRY,
	UFTRACE_EXIT,
	UFTRACE_LOST,
	UFTRACE_EVENT,
	/* These come from perf-cpuN.dat. */
	UFTRACE_SWITCH,
	UFTRACE_FORK,
	UFTRACE_TASK_EXIT,
	UFTRACE_COMM,
	UFTRACE_TYPES
} UftraceType;

typedef struct UftraceSpecs UftraceSpecs;

typedef struct {
	RsPool *pool; /* the capture's */
	RsFtrace *ftrace;
	GHashTable *names; /* of the directory's files */
	bool swap;
	unsigned int long_size;
	UftraceSpecs *specs;
	GHashTable *modules; /* by path */
	GPtrArray *sessions;
	GHashTable *tasks; /* by tid */
	GPtrArray *recorded_tasks; /* those that have a file, by tid */
	GArray *sites;
	RsMap site_ids;
	uint64_t unnamed_sites;
	GHashTable *event_names; /* by id */
	GArray *perf_files; /* for each CPU */
	uint16_t types[UFTRACE_TYPES];
} Uftrace;

/* files.c. A name is only ever opened if the directory lists it. */

RsFile *rs_uftrace_open(const Uftrace *uftrace, const char *name);

/* NULL if the file is absent. For g_free(). */
char *rs_uftrace_read_text(const Uftrace *uftrace, const char *name, size_t *size);

/* The value of the line "KEY:VALUE" in the text of `info`, or NULL. For g_free(). */
char *rs_uftrace_info_value(const char *info, const char *key);

/* The numbers N of the files "PREFIXN.dat", in order, as uint32_t. */
GArray *rs_uftrace_list_numbers(const Uftrace *uftrace, const char *prefix, uint32_t most);

/* Leaves `file` empty if it cannot be read. There may be too many files to keep them open. */
void rs_uftrace_find_file(Uftrace *uftrace, const char *prefix, uint32_t number, RsMember *file);

/* A buffered view of a file. The first rs_uftrace_look() allocates it. */
typedef struct {
	const RsMember *file;
	size_t capacity, size;
	uint64_t offset;
	uint8_t *bytes;
} UftraceView;

/* NULL if the file ends sooner. The bytes last until the next look. */
const uint8_t *rs_uftrace_look(UftraceView *view, uint64_t offset, size_t size);

/* kernel.c */

/* Sets the layout and adds the formats. False if there are no pages that can be read. */
bool rs_uftrace_read_kernel_header(Uftrace *uftrace);

/* Adds a stream of pages for each of the source's CPUs, an empty one where there is no file. */
bool rs_uftrace_add_cpus(Uftrace *uftrace, const RsBuffer *buffer, bool has_pages, GError **error);

/* tasks.c */

void rs_uftrace_read_tasks(Uftrace *uftrace);
UftraceModule *rs_uftrace_module(Uftrace *uftrace, const char *path);

/* The mappings that a task has until its next exec or dlopen(). */
typedef struct {
	const UftraceSession *session; /* or NULL */
	unsigned int n_loaded;
	int64_t until;
} UftraceScope;

UftraceScope rs_uftrace_scope(const UftraceTask *task, int64_t time);

/* symbols.c */

const UftraceSite *rs_uftrace_find_site(const Uftrace *uftrace, const UftraceScope *scope,
					uint64_t address);
const UftraceSite *rs_uftrace_add_site(Uftrace *uftrace, const UftraceScope *scope,
				       uint64_t address);
bool rs_uftrace_may_be_code(const UftraceScope *scope, uint64_t address);

/* arg_specs.c */

/* From the text of `info`. NULL if no values were recorded. */
UftraceSpecs *rs_uftrace_specs_new(RsPool *pool, const char *info, unsigned int long_size);

/* The sizes, as uint32_t, of the values after a function's entry or exit. NULL if not known. */
GArray *rs_uftrace_value_sizes(const UftraceSpecs *specs, UftraceType side, const char *function,
			       const char *from_dwarf);

/* records.c */

typedef struct {
	int64_t time;
	uint64_t address; /* a call's named code, an event's id, or the number lost */
	uint32_t depth;
	UftraceType type;
	bool follows_damage;
} UftraceRecord;

typedef struct {
	const Uftrace *uftrace;
	Uftrace *learner; /* set during the import, so that it can add sites */
	const UftraceTask *task;
	RsStreamStats *stats;
	UftraceView view;
	uint64_t offset;
	UftraceScope scope;
	UftraceRecord record;
} UftraceCursor;

UftraceCursor rs_uftrace_cursor(const Uftrace *uftrace, const UftraceTask *task, size_t view_size,
				RsStreamStats *stats);

/* Moves to the next record. At the end it is false, and frees the view. */
bool rs_uftrace_advance(UftraceCursor *cursor);

/* perf_events.c */

#define UFTRACE_COMM_SIZE 16

typedef struct {
	const Uftrace *uftrace;
	RsStreamStats *stats; /* the CPU's */
	UftraceView view;
	uint64_t offset;
	int32_t running;
	bool is_cut;
	bool owes_switch; /* for the task that has just exited */
	RsEvent event; /* lacks its CPU, stream and payload */
	char comm[UFTRACE_COMM_SIZE];
} UftracePerfCursor;

/* Moves to the next event. At the end it is false. */
bool rs_uftrace_advance_perf(UftracePerfCursor *cursor);

/* stream.c */

/* The payload of a user record, in the recording's byte order. uftrace.c describes it. */
typedef struct {
	uint16_t id;
	uint8_t flags, preempt_count;
	uint32_t tid;
	union {
		struct {
			uint64_t function;
			uint32_t depth, unused;
			uint64_t entered, left;
		};
		char name[64];
	};
} UftracePayload;

typedef struct {
	RsStream stream;
	const Uftrace *uftrace;
} UftraceStream;

extern const RsStreamClass rs_uftrace_stream_class;
