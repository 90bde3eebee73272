// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Names for user-space addresses. It follows each process's maps as the events change them, and
 * looks for each binary once, however many processes map it.
 */
#pragma once

#include "base/map.h"
#include "model/capture.h"
#include "symbols/address_space.h"
#include "symbols/functions.h"
#include "symbols/options.h"

/* A file that was mapped as code. */
typedef struct {
	char *path, *name; /* the path that the process saw, and its basename */
	char *host_path; /* through the process's overlays */
	char *identity; /* its key in the symbol cache, the same on any machine */
	RsBuildId build_id;
	bool was_found; /* when the capture was stored */
	bool searched;
	RsBinary *binary; /* NULL if it has not been searched for, or cannot be used */
	RsBinaryProblem problem;
	RsMap functions; /* by offset */
	uint64_t samples; /* whose innermost frame is in this module */
	int64_t unresolved; /* distinct addresses */
} RsModule;

typedef struct RsProcesses RsProcesses;
typedef struct RsProcess RsProcess;

RsProcesses *rs_processes_new(RsPool *pool, const RsCapture *capture,
			      const RsSymbolOptions *options, RsFunctions *functions);

/* Forgets what is mapped where, but keeps the binaries. */
void rs_processes_rewind(RsProcesses *processes);

/* Takes a map event that is not the kernel's. */
void rs_processes_map(RsProcesses *processes, const RsEvent *event);

/* Valid until the next map event. */
RsProcess *rs_processes_find(RsProcesses *processes, int32_t pid);

/*
 * Names an address from the binary mapped there, or else from a JIT map. `found` caches the last
 * mapping between calls, so set it to NULL at the start of each stack.
 */
RsFunctionId rs_process_resolve(RsProcess *process, const RsSource *source, uint64_t address,
				bool is_return, const RsMappedRange **found);

/* An RsLocateFunc, whose data is a process. */
RsBinary *rs_process_locate(void *data, uint64_t address, uint64_t *in_binary);

/* RsModule pointers, in the order of their first mapping. */
const GPtrArray *rs_processes_modules(const RsProcesses *processes);

/* "not found" and the like. NULL if the binary is in use. */
const char *rs_module_problem(const RsModule *module);

void rs_processes_add_health(const RsProcesses *processes, RsHealth *health);
