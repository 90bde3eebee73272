// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/nested_archive.h"

#include "base/fail.h"
#include "import/common/vfs.h"
#include "import/detect.h"
#include "import/unsupported.h"

#define MOST_FLAWS_SHOWN 16

void rs_packed_report_flaws(RsCapture *capture, const RsUnpacked *unpacked, GError **error)
{
	for (unsigned int i = 0; i < MIN(unpacked->flaws->len, MOST_FLAWS_SHOWN); i++) {
		const RsUnpackFlaw *flaw = &g_array_index(unpacked->flaws, RsUnpackFlaw, i);

		if (!i && error && *error && (*error)->code == RS_ERROR_INPUT)
			g_prefix_error(error, "%s: %s; ", flaw->path, flaw->detail);
		rs_health_remark(capture->health,
				 flaw->is_cut ? RS_HEALTH_TRUNCATED : RS_HEALTH_DAMAGED, "%s: %s",
				 flaw->path, flaw->detail);
	}
}

static bool import_one(const RsImport *import, const char *path, GError **error)
{
	return import->import_into(import->capture, (const char *[]){ path, NULL }, import->options,
				   error);
}

static bool import_contents(const RsImport *import, const RsContents *contents, const char *root,
			    GError **error)
{
	const char *what;

	/* Each trace is imported alone, so that the loose pages of two runs do not mix. */
	for (unsigned int i = 0; i < contents->traces->len; i++)
		if (!import_one(import, contents->traces->pdata[i], error))
			return false;
	if (contents->traces->len)
		return true;
	if (contents->pages->len)
		return import->import_into(import->capture,
					   (const char *const *)contents->pages->pdata,
					   import->options, error);
	what = rs_unsupported_name_directory(import->capture, root);
	if (what)
		return rs_fail(error, RS_ERROR_INPUT, "%s: the archive holds %s", root, what);
	if (contents->nearest)
		return import_one(import, contents->nearest, error);
	return rs_fail(error, RS_ERROR_INPUT, "%s: the archive holds no trace that can be read",
		       root);
}

bool rs_packed_import_archive(const RsImport *import, const RsUnpacked *unpacked, const char *root,
			      const char *wanted, GError **error)
{
	RsCapture *capture = import->capture;
	unsigned int first_source = capture->sources->len;
	g_auto(RsContents) contents = { 0 };
	bool imported;

	rs_vfs_enter(capture, unpacked->members, root);
	if (!wanted)
		rs_contents_find(&contents, capture, root);
	imported = wanted ? import_one(import, wanted, error) :
			    import_contents(import, &contents, root, error);
	rs_vfs_leave(capture);

	for (unsigned int i = 0; !wanted && i < contents.copies->len; i++)
		rs_health_remark(capture->health, RS_HEALTH_DUPLICATE,
				 "%s is passed over, as a report or an older run of the recording "
				 "beside it; to read it, unpack it and name it",
				 (const char *)contents.copies->pdata[i]);
	for (unsigned int i = first_source; i < capture->sources->len; i++) {
		RsSourceFiles *origin = &((RsSource *)capture->sources->pdata[i])->origin;

		g_free(origin->container);
		origin->container = g_strdup(root);
	}
	return imported;
}
