// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Raw ring-buffer pages, with the formats and tables that tracefs keeps beside them.
 *
 * tracefs.c reads a copy of tracefs, a SchedViz recording, or loose files that hold one CPU's pages
 * each. Pages have no magic number and do not state their byte order, so detect.c tries the usual
 * layouts on them. cpu_files.c finds the loose files of a trace-cmd run that died. The pages
 * themselves are decoded in ftrace/.
 */
#pragma once

#include "import/common/importer.h"
#include "import/ftrace/page.h"

/* `snapshot` works in a directory named so, and keeps this file in it until every page is saved. */
#define RS_PARTIAL_SUFFIX ".partial-XXXXXX"
#define RS_UNFINISHED_FILE "snapshot_unfinished"

/* Unpacking puts this beside the CPUs' pages if the archive breaks off among them. */
#define RS_CUT_FILE "archive_was_cut"

extern const RsImporterClass rs_tracefs_importer;

/*
 * Files that hold the pages of one CPU each, as one source. `formats` is a copy of tracefs, its
 * events directory (ending with "/events"), a trace.dat, or NULL for trace-cmd's leftovers.
 */
bool rs_raw_import_files(RsCapture *capture, const RsFile *const *files, size_t n_files,
			 const char *formats, GError **error);

/* detect.c */

/* How many of a file's first pages are sound, and hold records, when read in this layout. */
unsigned int rs_raw_count_sound_pages(const RsFile *file, const RsPageLayout *layout,
				      unsigned int most);

/* Whether a file starts with a sound page, in any of the usual layouts. */
bool rs_raw_looks_like_pages(const RsFile *file);

/* SchedViz keeps tracefs's files under other names: traces/cpuN, stats/cpuN and formats. */
bool rs_raw_is_schedviz(const RsCapture *capture, const char *path);

/* Whether `snapshot` began this directory and did not finish it. It may have no pages yet. */
bool rs_raw_is_unfinished(const RsCapture *capture, const char *path);

/* Whether a directory is laid out as tracefs is, or as SchedViz's recordings are. */
bool rs_raw_is_directory(const RsCapture *capture, const char *path);
bool rs_raw_has_pages(const RsCapture *capture, const char *path);

/* Whether a path lies in a mounted tracefs. */
bool rs_raw_is_live(const char *path);
