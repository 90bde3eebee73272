// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The kinds of latency. A case is one interval of a kind, and its key is what it is counted under.
 *
 * Each kind is an entry in builtin_kinds.c, or is made from --pair or by a plugin (user_kinds.c).
 * measure.c finds the cases: it takes waits, sleeps, timers and markers from the shared state, and
 * has event_pairs.c pair any other events by the kind's rules, or leaves them to one of the
 * case_followers.h. open_ends.c decides what became of a
 * case without an end. The `latency` pass adds the cases up (distribution.c, tables.c), and `why`
 * explains the worst of them. blind_spots.c bounds the cases that a gap may hide altogether.
 */
#pragma once

#include "analysis/latency/key_names.h"
#include "analysis/options.h"
#include "tracepoint/requirements.h"

/* What an end must share with its start, besides the rule's fields. */
typedef enum {
	RS_SAME_TASK,
	RS_SAME_TASK_AND_CPU, /* only a gap on that CPU can spoil it */
	RS_SAME_CALL_STACK, /* the tracker says which gaps spoil it */
	RS_SAME_CPU,
	RS_ANYWHERE,
} RsScope;

/* What a second start means while the first is open. */
typedef enum {
	RS_REPEAT_REPLACES, /* the first one's end is missing */
	RS_REPEAT_CONTINUES,
	RS_REPEAT_CONFUSES, /* both may be under way, and their ends cannot be told apart */
} RsRepeat;

/* What a request covers. Two in different spaces have nothing to do with each other. */
typedef struct {
	uint64_t space, from;
	uint32_t length;
} RsExtent;

/* What a key says of its cases. */
typedef enum {
	RS_KEY_RETURNS,
	RS_KEY_EXITS, /* it never returns, and is no case */
	RS_KEY_MAY_EXIT, /* it has no name, and was an exit if its task dies in it */
	RS_KEY_EXECS, /* it may return under the tid of its thread's leader */
} RsKeyTrait;

typedef struct {
	/* Events, spelt as in a probe. If there is no start, the field `by[0]` holds the length. */
	const char *start, *end;
	const char *resume; /* after this, the next start goes on with the same case */
	const char *by[RS_PAIRING_FIELDS];
	const char *end_by[RS_PAIRING_FIELDS]; /* where the end calls them something else */
	const char *named_by[RS_NAMING_FIELDS];
	RsKeyFunc *name; /* spells a case's key, unless that is its task; see key_names.h */
	bool key_has_cpu;
	bool is_in_microseconds; /* the length */
	bool takes_longer; /* `by[1]` holds another length */
	bool is_for_thresh; /* it takes tracing_thresh's exits, from `by[0]` to `by[1]` */
	RsScope scope;
	RsRepeat repeat;
	/* These may be NULL. */
	RsExtent (*locate)(const RsHook *hook, const RsEvent *event); /* in place of `by` */
	RsKeyTrait (*trait)(const char *key);
	/*
	 * Whether a start can nest in another with the same `by`. Interrupt levels then pair apart.
	 */
	bool (*is_inner)(const RsHook *hook, const RsEvent *event);
} RsPairRule;

typedef enum {
	RS_FROM_RULES,
	RS_FROM_MARKS,
	/* These are keyed by task. */
	RS_FROM_WAITS,
	RS_FROM_PREEMPTIONS,
	RS_FROM_SLEEPS,
	RS_FROM_TIMERS,
	RS_FROM_JOBS, /* of periodic tasks, which series.h finds */
	RS_FROM_JOB_STARTS,
	RS_ORIGINS
} RsCaseOrigin;

typedef struct {
	const char *name, *title;
	const char *key_heading;
	char key_separator; /* --key also matches what is on either side of it */
	/* For "TASK lead 5 ms trail TIME". NULL gives "TASK spent 5 ms in the KIND KEY". */
	const char *lead, *trail;
	const char *noun; /* replaces the name in that sentence; may be NULL */
	RsCaseOrigin origin;
	const RsPairRule *rules; /* up to one without an end */
	const struct RsCaseFollower *follower; /* finds cases that no rule can; may be NULL */
	bool is_command; /* a case covers its task's threads and descendants too */
	bool starts_when_due; /* at the time for which a timer was set */
	bool pairs_by_task; /* its rules name no key, because that is the task */
	bool is_section; /* of sections.h: its task runs throughout */
	bool is_of_tracer; /* `why` takes it where there are no switches; see tracer_delays.h */
	bool has_no_task; /* the task that a case interrupts does not own it */
	RsNeed need;
} RsLatencyKind;

static inline bool rs_kind_is_by_task(const RsLatencyKind *kind)
{
	return kind->origin >= RS_FROM_WAITS || kind->pairs_by_task;
}

/* Stands for a kind in checkpoints: its origin, unless that is rules. Two kinds may share one. */
uint8_t rs_kind_tag(const RsLatencyKind *kind);

/* A kind that is described at run time. It points into itself, and must not be moved. */
typedef struct {
	RsLatencyKind kind;
	RsPairRule rules[2];
	GStringChunk *texts;
} RsMadeKind;

/* Clear it even on failure. Without a title it is named after its events. */
bool rs_made_kind_init(RsMadeKind *made, const RsPairKind *from, GError **error);
void rs_made_kind_clear(RsMadeKind *made);

#define RS_MAX_KINDS 64
#define RS_MAX_MORE_KINDS 40

/* The kinds that a question asks about. It must not be moved either. */
typedef struct {
	const RsLatencyKind *items[RS_MAX_KINDS];
	unsigned int count;
	bool is_optional; /* those that the trace cannot answer are left out, not refused */
	bool names_sleep; /* --kind names it, so idle tasks' last sleeps count too */
	bool has_only_hangs; /* the only sleeps wanted are long D sleeps that never ended */
	bool has_stalls; /* beside those: long D sleeps, and real-time tasks' sleeps on other tasks
			  */
	RsMadeKind pair;
} RsLatencyKinds;

/* The built-in kinds, then the plugins'. NULL after the last. */
const RsLatencyKind *rs_kind_at(const RsQuestion *question, size_t index);

/* `defaults` stands in if the question names none. Clear it even on failure. */
bool rs_kinds_choose(RsLatencyKinds *kinds, const RsQuestion *question, const char *defaults,
		     GError **error);
void rs_kinds_clear(RsLatencyKinds *kinds);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RsLatencyKinds, rs_kinds_clear)

/* After a reading: whether it answers all of them, or any if they are optional. */
bool rs_kinds_are_answered(const RsLatencyKinds *kinds, const RsQuestion *question,
			   const RsReading *reading, GError **error);
bool rs_kind_is_answered(const RsLatencyKind *kind, const RsQuestion *question,
			 const RsReading *reading, GError **error);

/* The kinds that a reading answers, with commas between. For g_free(). */
char *rs_kinds_list_answered(const RsQuestion *question, const RsReading *reading);

/* In builtin_kinds.c. The last kind has no name. */
extern const RsLatencyKind rs_latency_kinds[];
extern const RsPairRule rs_block_rules[];
