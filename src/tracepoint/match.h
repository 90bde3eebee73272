// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Any tracepoint, by name. A probe names events and their fields. It is bound once to each type
 * that it matches, as a hook, so that no record needs a look-up by name.
 */
#pragma once

#include "model/owner.h"
#include "model/scan.h"
#include "tracepoint/subscription.h"

struct RsHook {
	RsHook *next; /* the next hook on the same type, in the order added */
	int role; /* this and the next are for the caller's use */
	const void *data;
	uint32_t number; /* among all the hooks */
	const RsSource *source;
	const RsEventType *type;
	RsField fields[RS_PROBE_FIELDS];
	bool is_text[RS_PROBE_FIELDS], is_signed[RS_PROBE_FIELDS];
	uint32_t min_size;
	uint8_t kind;
	RsOwner *owners; /* of the records of this name, for each CPU */
};

struct RsProbes {
	const RsCapture *capture;
	RsKindSet kinds;
	RsHook ***by_source, ***by_stream; /* then by type */
	GPtrArray *hooks;
	GHashTable *owners; /* by the event's name */
	int64_t duplicates; /* records that another instance or input holds too */
};

bool rs_type_matches(const RsEventType *type, const char *events);

void rs_probes_init(RsProbes *probes, const RsCapture *capture);
void rs_probes_clear(RsProbes *probes);

/* A type that lacks a needed field gets no hook. */
void rs_probes_add(RsProbes *probes, const RsProbe *probe, int role, const void *data);

/* Starts with an array of probes, whose indices are their roles. */
void rs_probes_init_roles(RsProbes *probes, const RsCapture *capture, const RsProbe *by_role,
			  size_t count);

/* Passes over the records of instances that are not selected, which are there only as state. */
void rs_probes_keep_selected(RsProbes *probes, const RsReading *reading);

void rs_probes_subscribe(const RsProbes *probes, RsSubscription *subscription);
void rs_subscribe_to_probes(RsSubscription *subscription, const RsProbe *probes, size_t count);

/* Visits which buffer's records count on each CPU, and the count of the others. */
void rs_probes_visit(RsProbes *probes, RsSnapshot *snapshot);

/* Handles an RS_EVENT_BUFFER_END, after which another buffer's records count for those CPUs. */
void rs_probes_end_buffer(RsProbes *probes, const RsEvent *event);

/* The first hook on an event, or NULL. The record holds the fields of them all. */
RS_HOT_INLINE const RsHook *rs_probes_find(RsProbes *probes, const RsEvent *event)
{
	const RsHook *hook;

	if (!(probes->kinds & RS_KIND(event->kind)))
		return NULL;
	hook = probes->by_stream[event->stream] ? probes->by_stream[event->stream][event->type] :
						  NULL;
	if (!hook || hook->kind != event->kind || event->size < hook->min_size)
		return NULL;
	if (event->cpu != RS_NO_CPU &&
	    G_UNLIKELY(!rs_owner_claim(&hook->owners[event->cpu], event))) {
		probes->duplicates++;
		return NULL;
	}
	return hook;
}

/* 0 for a field that is absent or is text. */
RS_HOT_INLINE int64_t rs_hook_number(const RsHook *hook, size_t field, const RsEvent *event)
{
	if (!rs_field_exists(&hook->fields[field]) || hook->is_text[field])
		return 0;
	return hook->is_signed[field] ?
		       rs_field_signed(&hook->fields[field], event->payload) :
		       (int64_t)rs_field_unsigned(&hook->fields[field], event->payload);
}

/* The start of an interval that ends at the record. The field holds its length in `unit_ns`. */
int64_t rs_hook_start(const RsHook *hook, size_t field, int64_t unit_ns, const RsEvent *event);

void rs_hook_append_text(GString *out, const RsHook *hook, size_t field, const RsEvent *event);

/* A 64-bit hash of the values of some fields, whether numbers or strings. */
uint64_t rs_hook_digest(const RsHook *hook, size_t first, size_t count, const RsEvent *event);
