// SPDX-License-Identifier: GPL-2.0-or-later
/* The command line, split into options but not yet understood. */
#pragma once

#include <glib.h>

#include "cli/commands.h"

/* NULL or FALSE where an option was not given. */
struct Arguments {
	const Command *command;
	bool command_is_implied;
	char **inputs;

	char *format, *output, *top, *sort, *colour, *jobs, *decoder, *formats;
	char *kallsyms, *vmlinux, *symfs, **path_maps, **debug_dirs, **offsets, **plugins;
	char **tables, **times, **cpus, **tasks, **pids, **instances;
	gboolean relative, strict, version;

	char **kinds, **keys, *from, *pair, *by, *arch, *over, *at;
	gboolean over_time, summary;
	char *source, *callers, *callees, *min, *depth, *event, *weight;
	gboolean all_frames, keep_stack_memory, unfreed, invert, by_module;

	char **events, **filters;

	char *file, *files_from, *shard, *timeout, *label_from, *fail_above, *budget;
	char **runs, **labels;
	gboolean schema, null_separated, retry;

	gboolean live;
};

/* For --help it prints and exits. */
bool arguments_parse(Arguments *arguments, char **argv, GError **error);

/* The named options that were given, for a shell, each after a space. For g_free(). */
char *arguments_spell(const Arguments *arguments, const char *const *names);

/* The same for all options but the named ones. */
char *arguments_spell_others(const Arguments *arguments, const char *const *names);

void arguments_clear(Arguments *arguments);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arguments, arguments_clear)
