// SPDX-License-Identifier: GPL-2.0-or-later
/* The options that fill a request: one table for the command line and for rs_options_set(). */
#pragma once

#include "engine/run.h"

/* It owns what the request points to. */
struct RsOptions {
	RsRequest request;
	RsPlugins *plugins;
	GArray *offsets;
	GStringChunk *texts;
};

typedef struct RsOption RsOption;
struct RsOption {
	const char *name;
	const char *value; /* what --help calls it; NULL for a flag */
	const char *help;
	/* A refused value changes nothing. NULL if a command reads the value by name. */
	bool (*take)(RsOptions *options, const RsOption *option, const char *value, GError **error);
	size_t field; /* the offset in RsRequest, for a `take` that serves several options */
	bool repeats; /* every value counts, and not only the last */
	char letter;
};

/* It ends with an entry that has no name. */
extern const RsOption rs_request_options[];

/* NULL if the table has none of this name. */
const RsOption *rs_find_option(const RsOption *table, const char *name);

/* Opens --kallsyms and --vmlinux for the capture. The caller frees `symbols.vmlinux`. */
bool rs_open_kernel_symbols(RsCapture *capture, RsRequest *request, GError **error);

#define RS_WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* Returns the value's index among the choices, or -1 with an error of usage about `what`. */
int rs_choose(const char *what, const char *value, const char *const *choices, GError **error);
