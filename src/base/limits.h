// SPDX-License-Identifier: GPL-2.0-or-later
/* Bounds on what a file may claim, far above real use. Documentation/inputs.md lists them. */
#pragma once

#include <stdint.h>

#define RS_MAX_CPUS 8192
#define RS_MAX_INSTANCES 4096
#define RS_MAX_STREAMS 65535 /* CPUs times instances, over all inputs */
#define RS_MAX_EVENT_ID 65534
#define RS_MAX_TID (1 << 22) /* the kernel's PID_MAX_LIMIT */
#define RS_LONGEST_COMM 15 /* the kernel cuts a task's name to this */
#define RS_MAX_DEPTH 1024 /* frames in a stack */
#define RS_MIN_PAGE_SIZE 64
#define RS_MAX_PAGE_SIZE (8 << 20)
#define RS_MAX_BLOCKS_SIZE (256 << 20) /* unpacked input in memory, shared among the streams */
#define RS_ALLOWED_CHUNK_PAGES 16 /* whatever that share; trace-cmd packs 10 */
#define RS_MAX_SECTION_SIZE (256 << 20) /* formats, kallsyms and other tables, unpacked */
#define RS_MAX_WINDOWS 1024 /* of a source that `import --time` has cut */
#define RS_MAX_FORMAT_SIZE (1 << 20)
#define RS_MAX_LINE (1 << 20) /* of a text trace */
#define RS_MAX_TEXT_TYPES 8192 /* names of events in one text */
#define RS_MAX_JSON_SIZE (256 << 20) /* of a JSON trace, which is parsed in memory */
#define RS_MAX_JSON_VALUES (4 << 20)

#define RS_IMPOSSIBLE_RECORD \
	"a record is too short or holds an impossible value, such as a tid past the limit of " \
	"4194304 or a depth past that of 1024"

/* Timestamps lie strictly between minus and plus this, so that no difference overflows. */
#define RS_MAX_TIME ((int64_t)1 << 62)
