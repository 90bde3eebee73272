// SPDX-License-Identifier: GPL-2.0-or-later
/* The layout of a Sysprof capture, for its reader and writer. Texts end with a NUL if it fits. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define RS_SYSCAP_MAGIC 0xfdca975eU
#define RS_SYSCAP_VERSION 1
#define RS_FRAME_ALIGN 8
#define RS_MAX_FRAME_SIZE 65528
#define RS_JIT_TOKENS UINT64_C(0xe000000000000000) /* addresses that only a JIT map explains */
#define RS_SCHEDULER_GROUP "Scheduler"

typedef struct {
	uint32_t magic;
	uint8_t version;
	uint8_t little_endian; /* bit 0 */
	uint8_t padding[2];
	char date[64];
	int64_t start, end;
	uint8_t reserved[168];
} RsSyscapHeader;

typedef enum {
	RS_FRAME_TIMESTAMP = 1,
	RS_FRAME_SAMPLE,
	RS_FRAME_MAP,
	RS_FRAME_PROCESS,
	RS_FRAME_FORK,
	RS_FRAME_EXIT,
	RS_FRAME_JIT_MAP,
	RS_FRAME_COUNTER_DEFINITION,
	RS_FRAME_COUNTER_VALUES,
	RS_FRAME_MARK,
	RS_FRAME_METADATA,
	RS_FRAME_LOG,
	RS_FRAME_FILE_CHUNK,
	RS_FRAME_ALLOCATION,
	RS_FRAME_OVERLAY,
	/* These are recognised but not decoded. */
	RS_FRAME_TRACE,
	RS_FRAME_DBUS_MESSAGE,
	RS_FRAME_TYPES
} RsFrameType;

/* The header of every frame. A timestamp or an exit has no body; a process has its command line. */
typedef struct {
	uint16_t size;
	int16_t cpu;
	int32_t pid;
	int64_t time;
	uint8_t type;
	uint8_t padding[7];
} RsFrame;

/* The frames' bodies. The comment on each says what follows it in the frame. */

/* Addresses, innermost first. */
typedef struct {
	uint16_t n_addresses, padding;
	int32_t tid;
} RsFrameSample;

/* The path; then perhaps "@" and a build id in hex. */
typedef struct {
	uint64_t start, end, offset, inode;
} RsFrameMap;

typedef struct {
	int32_t child_pid;
} RsFrameFork;

/* For each name, an unaligned address and the name. */
typedef struct {
	uint32_t n_names;
} RsFrameJitMap;

/* RsFrameCounter items, or RsFrameValues items. */
typedef struct {
	uint16_t n_items;
	uint8_t padding[6];
} RsFrameList;

typedef struct {
	char category[32], name[32], description[52];
	uint8_t id[3]; /* in the file's byte order */
	uint8_t is_real;
	uint64_t value;
} RsFrameCounter;

typedef struct {
	uint32_t ids[8]; /* 0 in an unused slot */
	uint64_t values[8];
} RsFrameValues;

/* The message. */
typedef struct {
	int64_t duration;
	char group[24], name[40];
} RsFrameMark;

/* The value. */
typedef struct {
	char id[40];
} RsFrameMetadata;

/* The message. */
typedef struct {
	uint16_t severity; /* GLogLevelFlags */
	uint8_t padding[6];
	char domain[32];
} RsFrameLog;

/* The data. */
typedef struct {
	uint16_t flags, size;
	char path[256];
} RsFrameFileChunk;

/* A bit-field, which big-endian compilers fill from the other end. */
#define RS_LAST_CHUNK(is_big_endian) ((is_big_endian) ? 0x8000 : 1)

/* Addresses, innermost first. */
typedef struct {
	uint64_t address;
	int64_t size;
	int32_t tid;
	uint16_t n_addresses, padding;
} RsFrameAllocation;

/* The path on the host, a NUL, the path in the container, a NUL. */
typedef struct {
	uint8_t layer, padding[3];
	uint16_t source_length, destination_length;
} RsFrameOverlay;

/* The file __symbols__ is a list of these, one of zeros, and the names. */
typedef struct {
	uint64_t start, end;
	int32_t pid;
	uint32_t name_offset, tag_offset, padding;
} RsPackedSymbol;

#define RS_ASSERT_SIZE(type, size) _Static_assert(sizeof(type) == (size), "the size of " #type)

RS_ASSERT_SIZE(RsSyscapHeader, 256);
RS_ASSERT_SIZE(RsFrame, 24);
RS_ASSERT_SIZE(RsFrameSample, 8);
RS_ASSERT_SIZE(RsFrameMap, 32);
RS_ASSERT_SIZE(RsFrameFork, 4);
RS_ASSERT_SIZE(RsFrameJitMap, 4);
RS_ASSERT_SIZE(RsFrameList, 8);
RS_ASSERT_SIZE(RsFrameCounter, 128);
RS_ASSERT_SIZE(RsFrameValues, 96);
RS_ASSERT_SIZE(RsFrameMark, 72);
RS_ASSERT_SIZE(RsFrameMetadata, 40);
RS_ASSERT_SIZE(RsFrameLog, 40);
RS_ASSERT_SIZE(RsFrameFileChunk, 260);
RS_ASSERT_SIZE(RsFrameAllocation, 24);
RS_ASSERT_SIZE(RsFrameOverlay, 8);
RS_ASSERT_SIZE(RsPackedSymbol, 32);
