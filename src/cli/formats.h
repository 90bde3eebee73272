// SPDX-License-Identifier: GPL-2.0-or-later
/* The output formats: their names and extensions, and the tables that they are made from. */
#pragma once

#include "cli/commands.h"
#include "output/writer.h"

#define MOST_FORMAT_TABLES 4

typedef struct {
	RsFormat id;
	const char *name;
	const char *extensions[4]; /* ends with NULL */
	bool holds_one_table;
	bool is_binary;
	/* If there are any, no other command writes it, and from no other tables. */
	struct {
		const char *command;
		const char *tables[MOST_FORMAT_TABLES];
	} uses[2];
} Format;

/* From --format, or else from the extension of --output. NULL with an error of usage. */
const Format *choose_format(const Command *command, const char *name, const char *output,
			    GError **error);

/* Fails if the extension of --output promises something else. No format is a capture or a store. */
bool check_output_name(const Command *command, const char *output, const Format *written,
		       bool is_chosen, GError **error);

/* The names of those that the command writes, each after a space. */
void append_formats(GString *text, const Command *command);

/* Whether the path's extension is that of some format. */
bool names_a_format(const char *path);

/* The tables that the command must write it from. NULL if any will do. */
const char *const *format_tables(const Format *format, const Command *command);
