// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * libringside: opens traces, reads their events, and computes the tables that the command prints.
 * It never prints or exits. It is for one thread at a time, on which all callbacks come.
 */
#pragma once

#include <ringside/cancel.h>
#include <ringside/error.h>
#include <ringside/table.h>
#include <ringside/version.h>

G_BEGIN_DECLS

typedef struct RsTrace RsTrace;
typedef struct RsOptions RsOptions;
typedef struct RsRecord RsRecord;

/* The paths end with NULL, and are one capture on one timeline. `cancel` may be NULL throughout. */
RsTrace *rs_trace_open(const char *const *paths, const RsCancel *cancel, GError **error);
void rs_trace_close(RsTrace *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RsTrace, rs_trace_close)

RsOptions *rs_options_new(void);
void rs_options_free(RsOptions *options);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RsOptions, rs_options_free)

/*
 * Names and values are those of the command's options: time, cpu, task, pid, instance, kind, key,
 * over, pair, by, top, jobs, symfs and plugin. One more, type, picks events: "sched:sched_wak*".
 * A value that is refused changes nothing.
 */
bool rs_options_set(RsOptions *options, const char *name, const char *value, GError **error);

/* The tables' names end with NULL. Loss and damage are no error: ask for `health`. */
bool rs_trace_run(const RsTrace *trace, const RsOptions *options, const char *const *tables,
		  RsSink *sink, const RsCancel *cancel, GError **error);

/* The record lasts for the call. False stops the reading, which is then still a success. */
typedef bool RsRecordFunc(const RsRecord *record, void *data);

/* Hands out the selected tracepoint records in time order. `options` may be NULL here too. */
bool rs_trace_read(const RsTrace *trace, const RsOptions *options, RsRecordFunc *take, void *data,
		   const RsCancel *cancel, GError **error);

const char *rs_record_system(const RsRecord *record);
const char *rs_record_name(const RsRecord *record);
int64_t rs_record_time(const RsRecord *record);
unsigned int rs_record_cpu(const RsRecord *record);

/* Of the task that it ran in: -1 and NULL if they are not known. The name is the task's last. */
int32_t rs_record_tid(const RsRecord *record);
const char *rs_record_comm(const RsRecord *record);

/* The name of one of its own fields, from 0 on; NULL after the last. */
const char *rs_record_field_name(const RsRecord *record, size_t index);

/*
 * Unknown if it has no such field. The cell's `type` is RS_COLUMN_ID for a number and
 * RS_COLUMN_TEXT for a string, or for an array of numbers, which comes as "[1,2,3]". A text lasts
 * for the call.
 */
RsCell rs_record_field(const RsRecord *record, const char *name);

G_END_DECLS
