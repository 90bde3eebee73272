// SPDX-License-Identifier: GPL-2.0-or-later
/* How the events that analysis needs look as text, from the kernel, trace-cmd and perf. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define RS_SHAPE_PATTERNS 7

/*
 * `fields` lists NAME:SORT, with '?' after one that may be absent. Each of `patterns` is tried on
 * the start of the text, and then NAME=VALUE pairs in any order. In a pattern, {NAME} is a field,
 * {} is anything, and a space is any blanks.
 */
typedef struct {
	const char *system, *name;
	const char *fields;
	const char *patterns[RS_SHAPE_PATTERNS];
} RsEventPattern;

typedef enum {
	RS_SORT_TEXT = 's',
	RS_SORT_INTEGER = 'd',
	RS_SORT_TID = 't',
	RS_SORT_HEX = 'x',
	RS_SORT_POINTER = 'p', /* hex, or 0 where the kernel would not print it yet */
	RS_SORT_FUNCTION = 'f',
	RS_SORT_STATE = 'S',
	RS_SORT_DEVICE = 'D',
	RS_SORT_LOCK = 'L', /* contention_begin's flags */
	RS_SORT_CONTEXT = 'C', /* timerlat's */
	RS_SORT_BEGINS = 'B', /* suspend_resume's "begin" or "end" */
	RS_SORT_ANY = '*', /* of a field that no pattern lists: a number if it always is one */
} RsFieldSort;

/* The print format that gives the meaning of RS_SORT_STATE's numbers. */
extern const char rs_event_pattern_states[];

/* Returns NULL for an unknown event. `text` is that of one of its records. */
const RsEventPattern *rs_event_pattern_find(const char *name, const char *text);

/* Whether an event that analysis needs has a name that starts so. */
bool rs_event_pattern_starts_with(const char *start);

/* Iterates from NULL over known events whose names differ in two adjacent characters at most. */
const RsEventPattern *rs_event_pattern_next_alike(const char *name, const RsEventPattern *after);

/* ftrace's text leaves the system out. NULL if the name does not tell. */
const char *rs_event_pattern_guess_system(const char *name);
