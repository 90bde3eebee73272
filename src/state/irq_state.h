// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What interrupts and timers each CPU is in. That gives the time that they take from tasks, and
 * says whose doing a wake-up is.
 */
#pragma once

#include "model/scan.h"
#include "symbols/symbols.h"
#include "tracepoint/match.h"

/* A stretch in which one interrupt was the innermost on its CPU. */
typedef struct {
	int64_t start, end;
	RsTaskId task; /* that it landed on */
	uint32_t name; /* 0 if only the records' flags show it */
	uint16_t cpu;
	RsLevel level;
} RsInterruptPiece;

typedef enum {
	RS_WOKEN_BY_TASK,
	RS_WOKEN_BY_TIMER,
	RS_WOKEN_BY_INTERRUPT,
	RS_WOKEN_FROM_AFAR, /* the event is the delivery of a wake-up that began elsewhere */
} RsWakerKind;

typedef struct {
	RsWakerKind kind;
	uint32_t name; /* of the interrupt, or 0 */
	bool has_disk, has_due;
	uint32_t disk; /* the device that had just completed a request there */
	int64_t due; /* when the timer should have fired, on the trace's clock */
	uint64_t function; /* the timer's, or 0 */
	RsTaskId armed_by; /* or 0 */
} RsWaker;

typedef struct RsInterrupts RsInterrupts;
typedef void RsPieceFunc(void *data, const RsInterruptPiece *piece);

/* `take_piece` may be NULL. It is called at each piece's end. */
RsInterrupts *rs_interrupts_new(const RsCapture *capture, RsPieceFunc *take_piece, void *data);
void rs_interrupts_free(RsInterrupts *interrupts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RsInterrupts, rs_interrupts_free)

/* Learns from an earlier read which interrupts have exits, rather than from the first exit. */
void rs_interrupts_foresee(RsInterrupts *interrupts, const RsReading *earlier);

/* The wake events and traced calls are the caller's to add. */
void rs_interrupts_subscribe(RsSubscription *subscription);

#define RS_KINDS_FOR_INTERRUPTS (RS_KIND(RS_EVENT_PICKED) | RS_KIND(RS_EVENT_SPAN) | RS_KINDS_BREAK)

/* Takes an event of those kinds. Spans matter only to the pieces. */
void rs_interrupts_take(RsInterrupts *interrupts, const RsEvent *event);

/* Takes a function's entry or exit, whose flags show the interrupts that have no events. */
void rs_interrupts_take_call(RsInterrupts *interrupts, const RsEvent *event);

/*
 * Where a record was written. Before Linux 4.9.39 the softirq flag also means that bottom halves
 * are off, so where softirq events are recorded, they decide.
 */
RsLevel rs_interrupts_level(RsInterrupts *interrupts, const RsEvent *record);

RsWaker rs_interrupts_waker(RsInterrupts *interrupts, const RsEvent *wake);

/* For a waker that has a timer's function. */
const char *rs_waker_function_name(const RsWaker *waker, RsSymbols *symbols, const RsEvent *wake);

/* The interrupt that a record was written in, or that a sample struck. Returns its name, or 0. */
uint32_t rs_interrupts_under(const RsInterrupts *interrupts, const RsEvent *event, RsLevel *level);

/* A CPU may come into view inside an interrupt. This is the last exit that had no entry. */
int64_t rs_interrupts_clear_since(const RsInterrupts *interrupts, unsigned int cpu);

/* NULL for 0. */
const char *rs_interrupts_name(const RsInterrupts *interrupts, uint32_t name);
