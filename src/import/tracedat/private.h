// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "import/ftrace/source.h"

#define DAT_NAME_SIZE 256

/* Option ids. In version 7, a section has the id of the option that points to it. */
enum {
	DAT_DONE = 0,
	DAT_DATE = 1,
	DAT_CPUSTAT = 2,
	DAT_BUFFER = 3,
	DAT_TRACECLOCK = 4,
	DAT_UNAME = 5,
	DAT_OFFSET = 7,
	DAT_CPUCOUNT = 8,
	DAT_TRACEID = 11,
	DAT_TIME_SHIFT = 12,
	DAT_GUEST = 13,
	DAT_TSC2NSEC = 14,
	DAT_STRINGS = 15,
	DAT_HEADERS = 16,
	DAT_FTRACE_FORMATS = 17,
	DAT_EVENT_FORMATS = 18,
	DAT_KALLSYMS = 19,
	DAT_PRINTK = 20,
	DAT_CMDLINES = 21,
	DAT_BUFFER_TEXT = 22,
	DAT_LAST_BOOT = 24,
	DAT_IDS
};

typedef struct {
	uint32_t id;
	uint64_t offset, size;
} DatCpu;

typedef struct {
	char name[DAT_NAME_SIZE];
	char clock[RS_CLOCK_NAME_SIZE];
	uint64_t offset; /* of its section, or in version 6 of its table of CPUs */
	uint32_t page_size; /* 0: the file's */
	bool compressed;
	GArray *cpus; /* DatCpu */
} DatBuffer;

typedef struct {
	uint32_t id;
	RsCpuStats stats;
} DatCpuStats;

/* The kernel's statistics for one instance. */
typedef struct {
	char name[DAT_NAME_SIZE];
	GArray *cpus; /* DatCpuStats, in rising order */
} DatStats;

typedef struct {
	RsFtrace *ftrace;
	const RsFile *file; /* NULL inside a perf.data */
	unsigned int version;
	bool swap;
	RsCodec codec;
	const RsCancel *cancel;
	uint32_t page_size;
	uint64_t sections[DAT_IDS];
	uint64_t text_at; /* a latency tracer's: its section, or in version 6 its start; or 0 */
	RsPool *pool; /* of the lists below, which last only while the file is being opened */
	GArray *buffers; /* DatBuffer */
	GArray *stats; /* DatStats, in the order of recording */
	GHashTable *last_boots; /* an instance's name to its last_boot_info */
	char clock[RS_CLOCK_NAME_SIZE];
	bool has_clock_option, has_date;
	bool wants_formats_only;
} Dat;

/* sections.c: the blocks that both versions have. These fail without naming the file. */
bool rs_dat_read_headers(Dat *dat, RsReader *reader, GError **error);
bool rs_dat_read_ftrace_formats(Dat *dat, RsReader *reader, GError **error);
bool rs_dat_read_event_formats(Dat *dat, RsReader *reader, GError **error);
void rs_dat_note_printk_formats(Dat *dat, RsReader *reader);
void rs_dat_read_cmdlines(Dat *dat, RsReader *reader);
bool rs_dat_set_cpus(Dat *dat, uint64_t count, GError **error);
bool rs_dat_fail_in(const char *part, GError **error);

#define rs_dat_note(dat, ...) \
	((dat)->wants_formats_only ? NULL : rs_ftrace_note((dat)->ftrace, __VA_ARGS__))

/* Valid until the next is added. */
DatBuffer *rs_dat_add_buffer(Dat *dat, const char *name);

typedef struct {
	unsigned int id;
	bool compressed;
	uint64_t offset, size; /* of what follows the header */
} DatSection;

bool rs_dat_read_section_header(const Dat *dat, uint64_t offset, DatSection *section);

/* options.c: reads to the end of a list of options. `next` is version 7's next list. */
bool rs_dat_read_options(Dat *dat, RsReader *reader, uint64_t *next, GError **error);

/* v6.c and v7.c: everything after the page size. */
bool rs_dat_read_v6(Dat *dat, RsReader *reader, GError **error);
bool rs_dat_read_v7(Dat *dat, RsReader *reader, GError **error);

/* latency_text.c. The errors from importing the text name the file. */
bool rs_dat_has_only_text(Dat *dat);
bool rs_dat_import_text(Dat *dat, GError **error);

/* recover_truncated.c: finds the CPUs of a version 7 buffer whose option was cut off. */
bool rs_dat_recover_buffer(Dat *dat, uint64_t offset);
