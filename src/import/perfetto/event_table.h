// SPDX-License-Identifier: GPL-2.0-or-later
/* What is known of Perfetto's ftrace events: their numbers, names and fields. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* What the importer itself needs an event for. */
typedef enum {
	RS_PLAYS_NO_PART,
	RS_ENTERS_HARDIRQ,
	RS_LEAVES_HARDIRQ,
	RS_LEAVES_SOFTIRQ,
	RS_WAKES,
	RS_MARKS,
	RS_SWITCHES,
	/* From here on, it reads their fields. */
	RS_ENTERS_SOFTIRQ,
	RS_RENAMES,
	RS_EXECS,
	RS_ARMS_TIMER,
	RS_CANCELS_TIMER,
	RS_ENTERS_TIMER,
	RS_LEAVES_TIMER,
	RS_N_PARTS
} RsPart;

typedef struct {
	uint16_t number; /* in FtraceEvent, or 0 if Perfetto has it only as a generic event */
	const char *system, *name; /* the name may have wildcards */
	/*
	 * NAME:LETTER for each field, in the order of their numbers, or "-" for one that is left
	 * out.
	 *
	 *   i, u  32 bits, signed or not      l, x  64 bits, signed or not
	 *   s     text                        c     a task's name
	 *   d     a device number             a     a system call's arguments
	 *   f     a kernel function           h     an hrtimer, which timers.c identifies
	 *   t     a tid; the running task's if it is missing
	 *   n     a CPU; -1 if it is missing  p     a priority, which may be missing
	 *   o     a pointer, shown as NAME_index so that nothing is paired by it
	 *   z     a pointer to what the task is running, shown as a number for that task
	 */
	const char *fields;
	RsPart part;
	const char *print; /* the print format, if it is not NAME=VALUE for each field */
} RsPerfettoEvent;

/* Both return NULL if the table has none. */
const RsPerfettoEvent *rs_perfetto_event_numbered(uint32_t number);
const RsPerfettoEvent *rs_perfetto_event_named(const char *name);

/* "SYSTEM:NAME" of any other typed event, for g_free(), or NULL. */
char *rs_perfetto_event_name(uint32_t number);

/* The name of a kind of packet, or NULL. */
const char *rs_perfetto_packet_name(uint32_t number);
