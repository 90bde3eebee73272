// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * An importer turns one input format into a source of the capture. It has a folder of its own, and
 * one RsImporterClass in the table in import/detect.c. Opening an input reads its headers and adds
 * its event types, buffers and streams; the events are decoded later, by each RsStreamClass.
 *
 * An importer finds further files through vfs.h, and hands them to rs_capture_keep_file(). Its
 * format then also works compressed, in an archive, under `batch` and in a bundle. The rest of this
 * folder is optional help: reorder.h sorts events that are only roughly in time order, and trim.h
 * writes the smaller copies that `import` stores.
 */
#pragma once

#include "import/common/trim.h"

typedef struct {
	/* The directory or trace.dat that explains loose page files, or NULL. */
	const char *formats;
	const RsCancel *cancel;
} RsImportOptions;

typedef struct {
	RsCapture *capture;
	const RsImportOptions *options;
	/* This is rs_import_into(), for archives and bundles, which hold other inputs. */
	bool (*import_into)(RsCapture *capture, const char *const *paths,
			    const RsImportOptions *options, GError **error);
} RsImport;

/* A format is a file, a directory or both; the other members are NULL. */
struct RsImporterClass {
	/* A probe goes by content, never by name. Errors from opening must name the input. */
	bool (*probe_file)(const RsFile *file);
	bool (*open_file)(const RsImport *import, const RsFile *file, GError **error);
	bool (*probe_directory)(const RsCapture *capture, const char *path);
	bool (*open_directory)(const RsImport *import, const char *path, GError **error);

	/* These are optional, and get the source's first stream. */
	/* Writes a smaller copy of one of the source's files, or returns false to keep it whole. */
	bool (*trim)(RsTrimmer *trimmer, const RsStream *stream);
	bool (*has_stack_memory)(const RsStream *stream);
};
