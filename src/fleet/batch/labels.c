// SPDX-License-Identifier: GPL-2.0-or-later
#include "fleet/batch/labels.h"

#include "base/fail.h"

static bool compile_pattern(RsLabeller *labeller, const char *pattern, GError **error)
{
	g_autoptr(GString) regex = g_string_new(*pattern == '/' ? "^" : "/");
	const char *rest = pattern;

	while (*rest) {
		size_t plain = strcspn(rest, "{}*"), key = strcspn(rest + 1, "{}/");

		if (plain) {
			for (; plain; plain--)
				g_string_append_printf(regex, "\\x%02x", (unsigned char)*rest++);
		} else if (*rest == '*') {
			g_string_append(regex, rest[1] == '*' ? ".*" : "[^/]*");
			rest += strspn(rest, "*");
		} else if (*rest == '{' && key && rest[key + 1] == '}') {
			g_ptr_array_add(labeller->pattern_keys, g_strndup(rest + 1, key));
			g_string_append(regex, "([^/]+?)");
			rest += key + 2;
		} else {
			break;
		}
	}
	if (!*rest && labeller->pattern_keys->len)
		labeller->pattern = g_regex_new(g_string_append(regex, "\\z")->str,
						G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
	return labeller->pattern || rs_fail(error, RS_ERROR_USAGE,
					    "--label-from takes the end of a path with keys in "
					    "braces, such as '{board}/{kernel}/*', not '%s'",
					    pattern);
}

bool rs_labeller_init(RsLabeller *labeller, char **fixed, const char *pattern, GError **error)
{
	*labeller = (RsLabeller){ fixed, NULL, g_ptr_array_new_with_free_func(g_free) };
	for (; fixed && *fixed; fixed++)
		if (!strchr(*fixed, '=') || **fixed == '=' || !g_utf8_validate(*fixed, -1, NULL))
			return rs_fail(error, RS_ERROR_USAGE,
				       "--label takes KEY=VALUE in UTF-8, not '%s'", *fixed);
	return !pattern || compile_pattern(labeller, pattern, error);
}

void rs_labeller_clear(RsLabeller *labeller)
{
	g_clear_pointer(&labeller->pattern, g_regex_unref);
	g_clear_pointer(&labeller->pattern_keys, g_ptr_array_unref);
}

bool rs_labeller_apply(const RsLabeller *labeller, RsDatabase *store, const char *row,
		       const RsRecording *recording)
{
	g_autofree char *file = g_canonicalize_filename(recording->found->path, NULL);
	g_autofree char *path = g_strconcat(file, recording->member, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	for (char **label = labeller->fixed; label && *label; label++) {
		g_auto(GStrv) parts = g_strsplit(*label, "=", 2);

		rs_results_label(store, row, parts[0], parts[1]);
	}
	if (!labeller->pattern)
		return true;
	if (!g_regex_match(labeller->pattern, path, 0, &match))
		return false;
	for (unsigned int i = 0; i < labeller->pattern_keys->len; i++) {
		g_autofree char *bytes = g_match_info_fetch(match, (int)i + 1);
		g_autofree char *value = g_utf8_make_valid(bytes, -1);

		rs_results_label(store, row, labeller->pattern_keys->pdata[i], value);
	}
	return true;
}
