// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "base/map.h"
#include "import/ftrace/cpu_stats.h"
#include "import/text/event_spool.h"
#include "import/text/fields.h"
#include "import/text/lines.h"

#define TEXT_COMM_WIDTH 16 /* of the column for a task's name */

/* It goes only into the record, where it lands on the kernel's own bit. */
#define TEXT_NEED_RESCHED (0x04 << 3)

/* The columns before an event's own text. */
typedef struct {
	RsStringView instance, comm;
	int32_t tid, pid;
	uint64_t cpu;
	uint8_t flags; /* RS_EVENT_IN_HARDIRQ, RS_EVENT_IN_SOFTIRQ and TEXT_NEED_RESCHED */
	uint8_t preempt_count; /* 0 if it is not shown */
	bool has_flags;
	bool is_unreadable; /* its event cannot be read, so it lies inside a gap */
	int64_t time;
	enum {
		TEXT_NO_TIME,
		TEXT_SECONDS,
		TEXT_SINCE_START, /* the latency format */
		TEXT_COUNTS,
	} clock;
} TextPrefix;

#define TEXT_NO_CPU UINT64_MAX
#define TEXT_NO_PREFIX \
	{ \
		.tid = RS_NO_TID, .pid = RS_NO_PID \
	}

typedef enum {
	TEXT_NO_ROLE,
	TEXT_SWITCHES,
	TEXT_WAKES,
	TEXT_ENTERS_HARDIRQ,
	TEXT_LEAVES_HARDIRQ,
	TEXT_ENTERS_SOFTIRQ,
	TEXT_LEAVES_SOFTIRQ,
	TEXT_ENTERS_TIMER,
	TEXT_LEAVES_TIMER,
} TextRole;

typedef struct {
	uint8_t hard; /* how deep */
	bool in_softirq, in_timer;
} TextContext;

typedef struct {
	char *name, *system;
	TextRole role;
	RsTextLayout layout;
	uint32_t found, not_numeric; /* in any of its records: a bit for each field */
	bool is_stack;
	bool is_misspelt; /* a garbled name of an event that analysis needs */
	bool is_printk;
} TextType;

/* A record: its start, a slot for each field, and the event's own text. */
typedef struct {
	uint16_t type;
	uint8_t flags, preempt_count;
	int32_t tid;
	uint32_t text; /* an offset and a length, as in __data_loc */
} TextStart;

/* Only the last line settles whether a field is a number, so each has room for both. */
typedef struct __attribute__((packed)) {
	uint64_t number;
	uint32_t text;
} TextSlot;

typedef struct {
	TextStart start;
	uint32_t pid;
	uint64_t frames[];
} TextStackRecord;

typedef struct TextCalls TextCalls;

/* One CPU of one instance. */
typedef struct {
	uint16_t buffer, number;
	uint64_t position; /* in the spool, after its latest event; 0 before its first */
	int64_t time; /* of that event */
	unsigned int losses;
	bool has_gap, has_loss; /* since that event; a loss is a gap that the kernel reported */
	uint64_t lost;
	uint64_t breaks; /* the count of breaks at that event */
	TextContext context;
	int64_t records, first_time;
	RsCpuStats stats; /* if the text gives the kernel's */

	/* For perf's text, as of the latest switch. */
	bool has_switched;
	int32_t arrived; /* the task that it left running, or 0 */
	unsigned int losses_at_switch;
	uint64_t breaks_at_switch;

	/* For function_graph, which may say these things only when they change. */
	bool knows_current, lacks_current;
	int32_t current; /* the task that the latest banner switched to */
	int32_t caller; /* the task of its latest call, and that task's open ones */
	struct TextOpenCalls *calls;
} TextCpu;

#define TEXT_SAVED_TASKS 256

/* A cache of the names and pids that the source has already. */
typedef struct {
	int32_t tid, pid;
	size_t length;
	char comm[32];
} TextSavedTask;

#define TEXT_SHOWN_SIZE 200

/* A line that a message may show. */
typedef struct {
	uint64_t number;
	char start[TEXT_SHOWN_SIZE + RS_LINE_SLACK];
	bool is_longer, is_logged, is_unfinished, has_hole;
} TextLine;

typedef struct {
	uint64_t count;
	TextLine first;
} TextLineCount;

/* What systrace's process dump says. The trace's own columns count for more. */
typedef struct {
	enum {
		TEXT_NO_DUMP,
		TEXT_BEFORE_TABLES,
		TEXT_PROCESSES,
		TEXT_THREADS,
		TEXT_OLD_THREADS,
	} table; /* that the current line is in */
	GHashTable *pids, *names; /* by tid */
	int32_t process; /* in an old table, the latest one and its size */
	uint64_t size;
} TextDump;

/* A break is an unreadable line of no known CPU, so a record of any CPU may be missing there. */
typedef struct {
	uint64_t count;
	uint64_t sure; /* the count at the last one that stands even if no record follows */
	uint64_t passed; /* the count at the last record */
	int64_t passed_at; /* the time of the first record after those */
} TextBreaks;

typedef enum {
	TEXT_NO_STACK,
	TEXT_KERNEL_STACK,
	TEXT_USER_STACK,
	TEXT_SAMPLE,
	TEXT_TRACEPOINT_SAMPLE,
} TextStackKind;

/* A stack that further lines may add to. */
typedef struct {
	TextStackKind kind;
	TextPrefix prefix; /* its string views are stale */
	unsigned int buffer, type;
	int64_t weight;
	uint64_t context;
	unsigned int count;
	unsigned int notes; /* lines since the last frame */
	bool has_fields; /* simpleperf's "tracing data:" has begun */
	TextLineCount start; /* of a sample without a time, which may prove to be none */
	uint64_t frames[RS_MAX_DEPTH];
} TextStack;

typedef struct {
	char *name;
	bool has_periods;
	RsEventKind kind; /* a sample, or one of perf's own switch records */
} TextSampleType;

/* Evidence from perf's switches of whether it followed tasks or whole CPUs. */
typedef struct {
	RsMap have_left; /* tids */
	GHashTable *have_vanished; /* tids that arrived, and were not the next to leave */
	bool has_idle; /* the idle task left a CPU, so whole CPUs were recorded */
	bool has_arrivals; /* a task's own switch records */
} TextTarget;

typedef struct {
	RsPool *pool;
	RsSource *source;
	RsSchema *schema;
	RsTextLines lines;
	GString *joined, *comment;
	const char *next_line; /* read ahead, or NULL */
	const char *line; /* the current one, or NULL at the end */
	size_t length; /* this and the next five describe it */
	uint64_t line_number;
	bool is_unfinished, is_too_long, is_logged, has_hole;
	uint64_t event_line; /* the last line that was understood */
	size_t event_length; /* of that line */
	uint64_t open_line; /* the last line of an event whose text may continue */
	bool is_printk; /* that event is a trace_printk() */
	uint64_t broken_line; /* the last line of an unreadable event of a known CPU */

	RsEventSpool *spool;
	GError *error; /* a limit has been passed, or the text is encoded */
	TextLine refused; /* the line that shows it, if that is not the current one */

	GPtrArray *types; /* TextType */
	RsMap type_ids;
	GArray *sample_types; /* TextSampleType */
	RsMap sample_type_ids;
	GPtrArray *instances; /* their names; the first is empty */
	GArray *cpus; /* TextCpu */
	RsMap cpu_ids; /* by instance and CPU */
	TextSavedTask saved[TEXT_SAVED_TASKS]; /* by the low bits of the tid */
	unsigned int call_types[2]; /* of entries and exits, plus one */
	TextCalls *calls; /* NULL until the first */
	bool has_graph_lines; /* in the kernel's columns */
	unsigned int graph_columns; /* of function_graph's last record */
	bool has_durations, has_unflagged_wakes, has_bare_functions;
	bool has_driver_markers;
	TextStack stack;
	TextDump dump;

	enum {
		TEXT_UNDECIDED,
		TEXT_FTRACE,
		TEXT_PERF
	} dialect;
	unsigned int clocks; /* a bit for each kind of clock that a line had */
	bool has_header;
	bool has_blank_flags; /* Perfetto's, which say nothing */
	char *tracer, *release, *arch; /* from the comments on top */
	RsSectionType section; /* what that tracer measures */
	uint64_t overwritten;
	char *stats_instance; /* of the statistics that follow; NULL for the top one */
	uint64_t stats_cpu; /* likewise, plus one */
	TextTarget target;
	bool follows_tasks; /* set at the end */
	bool has_wrapped;
	TextBreaks breaks;
	uint64_t n_unread; /* lines that are neither events nor headers */
	TextLineCount unrelated; /* lines that are no part of the trace */
	TextLineCount unreadable; /* lines of the trace that are damaged */
	TextLineCount doubtful; /* unreadable if a record follows, and else unrelated */
	TextLineCount hidden; /* events whose pointers the kernel has hidden */
	TextLineCount unplaced_losses; /* perf's, which name no CPU */
	TextLineCount wrapped; /* lines that look like the rest of an event's */
	uint64_t maybe_wrapped; /* the first such line that could be prose too */
	TextLine soft_break; /* the latest line of the trace that ends as quoted-printable's do */
	GArray *strangers; /* TextLine: the first lines that are not understood */
	bool is_declared_quoted; /* a mail's header has announced quoted-printable */
} Text;

/* looks.c */
void rs_text_keep_line(const Text *text, TextLine *kept);
void rs_text_keep_stranger(Text *text);
/* Completes "it looks like". */
const char *rs_text_describe_line(const TextLine *line);
/* These two escape the line. The second puts it on a line of its own, after its number. */
void rs_text_show_line(GString *out, const TextLine *line);
void rs_text_list_line(GString *out, const TextLine *line);
/* Continues the sentence that refuses a text. */
void rs_text_describe_strangers(const Text *text, GString *out);

/* mail.c */
#define TEXT_WRAPPED \
	"a trace whose lines were wrapped, as by a mail program; ask for it as an attachment"

void rs_text_read_mail_header(Text *text, const char *line);
/* Call it only for a line of the trace, since the words around it may be encoded without harm. */
void rs_text_refuse_if_quoted(Text *text, bool is_unreadable);
/* A full line that ends in '=' is quoted-printable if its rest follows. */
void rs_text_note_soft_break(Text *text);
void rs_text_refuse_if_continued(Text *text);
/* Whether the line's first word would not have fitted on the event's line above it. */
bool rs_text_may_be_wrapped(const Text *text, const char *line);

static inline void rs_text_count_line(const Text *text, TextLineCount *lines)
{
	if (!lines->count++)
		rs_text_keep_line(text, &lines->first);
}

/* join_lines.c. Returns NULL at the end. */
const char *rs_text_next_line(Text *text);

/* line_prefix.c. These return the rest of the line, or NULL. */
const char *rs_text_scan_prefix(const char *line, TextPrefix *prefix);
const char *rs_text_scan_flags(const char *at, uint8_t *flags);
/* "NAME-TID", with blanks round it. */
bool rs_text_split_task(RsStringView cell, TextPrefix *prefix);

/* irq_context.c */
TextRole rs_text_find_role(const char *system, const char *name);
uint8_t rs_text_infer_flags(TextContext *context, TextRole role, int32_t tid);

/* records.c */
#define TEXT_NO_TYPE (-1)

/* An empty system is guessed. Returns the type. */
int rs_text_add_event(Text *text, const TextPrefix *prefix, RsStringView system, RsStringView name,
		      const char *own);
/* For an event whose values have been found already. */
void rs_text_add_values(Text *text, const TextPrefix *prefix, const char *system, const char *name,
			const char *own, const RsTextValues *values);
/* The numbers are the values of the first fields in the event's pattern. */
void rs_text_add_call(Text *text, const TextPrefix *prefix, bool is_exit, const char *own,
		      const uint64_t *numbers, unsigned int count);
void rs_text_begin_stack(Text *text, const TextPrefix *prefix, TextStackKind kind);
void rs_text_add_frame(Text *text, uint64_t frame);
void rs_text_end_stack(Text *text);
/* Adds half a switch: the line's task arrives if the state is RS_STATE_UNKNOWN, or else leaves. */
void rs_text_add_switch(Text *text, const TextPrefix *prefix, int type, RsTaskState state);
/* Valid until the next call. NULL past a limit. */
TextCpu *rs_text_cpu(Text *text, RsStringView instance, uint64_t cpu);
void rs_text_save_task(Text *text, const TextPrefix *prefix);
bool rs_text_has_room_for_type(Text *text);

/* gaps.c */
void rs_text_note_loss(Text *text, RsStringView instance, uint64_t number, uint64_t count);
void rs_text_note_break(Text *text, bool is_sure);
/* Makes the current line a gap on the CPU that it names, or with NULL on all CPUs. */
void rs_text_note_unreadable(Text *text, const TextPrefix *prefix);
void rs_text_move_lines(TextLineCount *from, TextLineCount *to);
/* Once the trace has ended, the doubtful lines count as unrelated to it. */
void rs_text_drop_doubts(Text *text);
/* Call it at the first record after a gap or a break. The CPU may be NULL. */
void rs_text_close_gap(Text *text, TextCpu *cpu, int64_t time);
void rs_text_end_cpus(Text *text);
/* Ends the run of the CPU's task at its latest record, without counting a loss. */
void rs_text_end_run(Text *text, TextCpu *cpu);

/* cpu_stats.c: the kernel's statistics, as trace-cmd prints them. */
bool rs_text_read_stats(Text *text, const char *line);
void rs_text_apply_stats(Text *text, RsHealth *health);

/* perf_target.c: whether perf watched whole CPUs, or followed certain tasks. */
void rs_text_note_switch(Text *text, TextCpu *cpu, const TextType *type,
			 const RsTextValues *values);
void rs_text_read_own_switch(Text *text, const TextPrefix *prefix, int type, const char *own);
void rs_text_find_target(Text *text);

/* broken_lines.c */
/* Takes a line that is not understood, and decides whether it was an event. */
void rs_text_step_over(Text *text, const char *line);
/* Whether one event's line runs into another's. */
bool rs_text_is_spliced(const char *line);
/* Whether it has any of the parts of an event's line. */
bool rs_text_has_parts(const char *line);
bool rs_text_is_prose(const char *line);
bool rs_text_is_elision(const char *line);
/* These two are for a line that the file ends in. */
bool rs_text_may_lack_digits(const char *line);
bool rs_text_ends_whole(const char *line);

/* synthetic_formats.c: gives the source its types. */
bool rs_text_bind(Text *text, GError **error);
/* A NULL system stands for any. */
bool rs_text_has_type(const Text *text, const char *system, const char *name);

/* ftrace.c, funcgraph.c, headers.c and perf_script.c. False for a line of another kind. */
bool rs_text_read_ftrace(Text *text, const char *line);
bool rs_text_read_ftrace_event(Text *text, TextPrefix *prefix, const char *own);
bool rs_text_read_graph(Text *text, const char *line);
bool rs_text_read_graph_event(Text *text, TextPrefix *prefix, bool is_exit, const char *own);
bool rs_text_read_header(Text *text, const char *line);
bool rs_text_read_perf(Text *text, const char *line);
bool rs_text_scan_perf_prefix(const char *line, TextPrefix *prefix);

/* Whether an event's text is a marker in atrace's form, whoever wrote it. */
bool rs_text_is_atrace(Text *text, const char *own);

/* blk.c. Its types go into the system "block" unless the text has that event itself. */
#define TEXT_BLK_SYSTEM "blk"

extern const RsEventPattern rs_blk_pattern;

bool rs_text_read_blk(Text *text, TextPrefix *prefix, const char *own);
bool rs_text_read_classic_blk(Text *text, const char *line);

/* process_dump.c. The line comes without its indentation. */
bool rs_text_read_dump(Text *text, const char *line);
void rs_text_apply_dump(Text *text);

/* funcgraph_times.c */
#define TEXT_NO_DURATION (-1)

typedef struct {
	uint64_t function; /* 0 if an exit does not say */
	unsigned int depth;
	int64_t duration;
	bool is_leaf;
	const char *own;
} TextCall;

void rs_text_enter(Text *text, TextPrefix *prefix, const TextCall *call);
void rs_text_leave(Text *text, TextPrefix *prefix, const TextCall *call);
/* Says whose the calls were that a CPU had before its first banner. */
void rs_text_name_current(Text *text, TextCpu *cpu, int32_t tid);
/* Keeps an event after the calls before it, whose durations are finer than the timestamps. */
void rs_text_follow_calls(Text *text, TextPrefix *prefix);
