// SPDX-License-Identifier: GPL-2.0-or-later
#include "fleet/batch/labels.h"

#include "base/fail.h"

static bool add_fixed(RsLabeller *labeller, const char *text, GError **error)
{
	const char *equals = strchr(text, '=');

	if (!equals || equals == text || !g_utf8_validate(text, -1, NULL))
		return rs_fail(error, RS_ERROR_USAGE, "--label takes KEY=VALUE in UTF-8, not '%s'",
			       text);
	g_ptr_array_add(labeller->fixed, g_strndup(text, (gsize)(equals - text)));
	g_ptr_array_add(labeller->fixed, g_strdup(equals + 1));
	return true;
}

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
	*labeller = (RsLabeller){ g_ptr_array_new_with_free_func(g_free), NULL,
				  g_ptr_array_new_with_free_func(g_free) };
	for (; fixed && *fixed; fixed++)
		if (!add_fixed(labeller, *fixed, error))
			return false;
	return !pattern || compile_pattern(labeller, pattern, error);
}

void rs_labeller_clear(RsLabeller *labeller)
{
	g_clear_pointer(&labeller->fixed, g_ptr_array_unref);
	g_clear_pointer(&labeller->pattern, g_regex_unref);
	g_clear_pointer(&labeller->pattern_keys, g_ptr_array_unref);
}

bool rs_labeller_list(const RsLabeller *labeller, const char *path, RsLabelFunc *take, void *data)
{
	g_autoptr(GMatchInfo) match = NULL;

	for (unsigned int i = 0; i < labeller->fixed->len; i += 2)
		take(data, labeller->fixed->pdata[i], labeller->fixed->pdata[i + 1]);
	if (!labeller->pattern)
		return true;
	if (!g_regex_match(labeller->pattern, path, 0, &match))
		return false;
	for (unsigned int i = 0; i < labeller->pattern_keys->len; i++) {
		g_autofree char *bytes = g_match_info_fetch(match, (int)i + 1);
		g_autofree char *value = g_utf8_make_valid(bytes, -1);

		take(data, labeller->pattern_keys->pdata[i], value);
	}
	return true;
}
