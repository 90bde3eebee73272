// SPDX-License-Identifier: GPL-2.0-or-later
/* How the events that analysis needs look as text, from the kernel, trace-cmd and perf. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define RS_MAX_PATTERNS 7

/*
 * `fields` lists NAME:KIND, with '?' after one that may be absent. Each of `patterns` is tried on
 * the start of the text, and then NAME=VALUE pairs in any order. In a pattern, {NAME} is a field,
 * {} is anything, and a space is any blanks.
 */
typedef struct {
	const char *system, *name;
	const char *fields;
	const char *patterns[RS_MAX_PATTERNS];
} RsEventPattern;

typedef enum {
	RS_VALUE_TEXT = 's',
	RS_VALUE_INTEGER = 'd',
	RS_VALUE_TID = 't',
	RS_VALUE_HEX = 'x',
	RS_VALUE_POINTER = 'p', /* hex, or 0 where the kernel would not print it yet */
	RS_VALUE_FUNCTION = 'f',
	RS_VALUE_STATE = 'S',
	RS_VALUE_DEVICE = 'D',
	RS_VALUE_LOCK = 'L', /* contention_begin's flags */
	RS_VALUE_CONTEXT = 'C', /* timerlat's */
	RS_VALUE_BEGINS = 'B', /* suspend_resume's "begin" or "end" */
	RS_VALUE_ANY = '*', /* of a field that no pattern lists: a number if it always is one */
} RsValueKind;

/* The print format that gives the meaning of RS_VALUE_STATE's numbers. */
extern const char rs_event_pattern_states[];

/* Returns NULL for an unknown event. `text` is that of one of its records. */
const RsEventPattern *rs_event_pattern_find(const char *name, const char *text);

/* Whether an event that analysis needs has a name that starts so. */
bool rs_event_pattern_starts_with(const char *start);

/* Iterates from NULL over known events whose names differ in two adjacent characters at most. */
const RsEventPattern *rs_event_pattern_next_alike(const char *name, const RsEventPattern *after);

/* ftrace's text leaves the system out. NULL if the name does not tell. */
const char *rs_event_pattern_guess_system(const char *name);
