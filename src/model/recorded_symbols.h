// SPDX-License-Identifier: GPL-2.0-or-later
/* Functions that the recorder named, by process and run-time address, or by file and offset. */
#pragma once

#include <stdint.h>

#include "base/pool.h"

#define RS_KERNEL_FILE "[kernel.kallsyms]"

typedef struct RsRecordedNames RsRecordedNames;

RsRecordedNames *rs_recorded_names_new(RsPool *pool);

/* The name must last as long as the pool. */
void rs_recorded_names_add(RsRecordedNames *names, int32_t pid, uint64_t start, uint64_t end,
			   const char *name);

/* Copies the texts. Kernel functions go by their run-time address, in RS_KERNEL_FILE. */
void rs_recorded_names_add_in_file(RsRecordedNames *names, const char *path, uint64_t start,
				   uint64_t end, const char *name);

/* Call it after the last is added. */
void rs_recorded_names_sort(RsRecordedNames *names);

/* NULL if no function holds the address, or if `names` is NULL. */
const char *rs_recorded_names_find(const RsRecordedNames *names, int32_t pid, uint64_t address);
const char *rs_recorded_names_find_in_file(const RsRecordedNames *names, const char *path,
					   uint64_t offset);
