// SPDX-License-Identifier: GPL-2.0-or-later
/* The parts of the Perfetto writer. Each appends whole packets to `out`. */
#pragma once

#include "model/timeline_row.h"
#include "output/protobuf.h"
#include "output/timeline/perfetto_fields.h"
#include "output/writer.h"

/* Each sampled event has a sequence of its own, after this one. */
#define RS_PERFETTO_MAIN_SEQUENCE 1

/* For rs_proto_close(). With no clock named, Perfetto takes every time as it is. */
static inline size_t rs_perfetto_open_packet(GString *out, uint32_t sequence, int64_t time,
					     unsigned int flags)
{
	size_t packet = rs_proto_open(out, TRACE_PACKET);

	rs_proto_number(out, PACKET_TIMESTAMP, time);
	rs_proto_number(out, PACKET_SEQUENCE, sequence);
	if (flags)
		rs_proto_number(out, PACKET_SEQUENCE_FLAGS, flags);
	return packet;
}

static inline void rs_perfetto_intern_text(GString *out, unsigned int field, uint32_t id,
					   const char *text)
{
	size_t entry = rs_proto_open(out, field);

	rs_proto_number(out, ENTRY_IID, id);
	rs_proto_text(out, ENTRY_TEXT, text);
	rs_proto_close(out, entry);
}

typedef struct RsContents RsContents;

/* Spans, states, gaps and the CPUs' own counters, as the kernel's events. It takes every row. */
typedef struct RsPerfettoKernel RsPerfettoKernel;

RsPerfettoKernel *rs_perfetto_kernel_new(const RsWriter *writer, RsContents *contents);
void rs_perfetto_kernel_take(RsPerfettoKernel *kernel, const RsActivity *activity);
void rs_perfetto_kernel_finish(RsPerfettoKernel *kernel);

/* Frames and samples. */
typedef struct RsPerfettoSamples RsPerfettoSamples;

RsPerfettoSamples *rs_perfetto_samples_new(const RsWriter *writer);
void rs_perfetto_add_frame(RsPerfettoSamples *samples, const RsActivity *frame);
void rs_perfetto_add_sample(RsPerfettoSamples *samples, const RsActivity *sample);
