// SPDX-License-Identifier: GPL-2.0-or-later
/* The output formats: their names and extensions, and the tables that they are made from. */
#pragma once

#include "cli/commands.h"
#include "output/writer.h"

typedef struct {
	RsFormat id;
	const char *name;
	const char *extensions[4]; /* ends with NULL */
	bool holds_one_table;
	bool is_binary;
	/* If any are listed, only these commands write it, and only from this table. */
	struct {
		const char *command, *table;
	} uses[2];
} Format;

/* From --format, or else from the extension of --output. NULL with an error of usage. */
const Format *choose_format(const Command *command, const char *name, const char *output,
			    GError **error);

/* Fails if the output's extension misleads. `written` is NULL for a capture or a store. */
bool check_output_name(const Command *command, const char *output, const Format *written,
		       bool is_chosen, GError **error);

/* The names of the formats that the command writes. The first is its default. */
GStrv list_formats(const Command *command);

/* Whether the path's extension is that of some format. */
bool names_a_format(const char *path);

/* The table that the command must write it from. NULL if any will do. */
const char *format_table(const Format *format, const Command *command);
