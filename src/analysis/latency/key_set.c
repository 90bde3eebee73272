// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/latency/key_set.h"

#include "base/map.h"
#include "model/filter.h"

void rs_key_set_init(RsKeySet *keys, const RsLatencyKind *kind, const char *const *patterns)
{
	*keys = (RsKeySet){ kind, patterns, rs_names_new(), 0 };
}

void rs_key_set_clear(RsKeySet *keys)
{
	rs_names_free(keys->names);
}

static bool matches(const RsLatencyKind *kind, const char *pattern, const char *name)
{
	int separator = rs_kind_is_by_task(kind) ? ':' : kind->key_separator;
	/* A task's name may hold a colon, and what follows a space may hold another. */
	const char *at = separator == ':' ? strrchr(name, ':') : strchr(name, separator);
	g_autofree char *head = separator && at ? g_strndup(name, (size_t)(at - name)) : NULL;

	return rs_name_matches(pattern, name) ||
	       (head && (rs_name_matches(pattern, head) || rs_name_matches(pattern, at + 1)));
}

bool rs_key_set_selects(const RsKeySet *keys, const char *name)
{
	for (const char *const *pattern = keys->patterns; pattern && *pattern; pattern++)
		if (matches(keys->kind, *pattern, name))
			return true;
	return !keys->patterns;
}

uint32_t rs_key_set_add(RsKeySet *keys, const char *name)
{
	uint32_t key;

	if (!rs_key_set_selects(keys, name))
		return 0;
	if (keys->count >= RS_MAX_KEYS && !rs_names_has(keys->names, name))
		name = "(others)";
	key = rs_names_add(keys->names, name, SIZE_MAX);
	keys->count = MAX(keys->count, key);
	return key;
}

uint64_t rs_key_set_variant(const RsKeySet *keys, uint64_t variant)
{
	if (keys->kind->name)
		variant = rs_digest_add_text(variant, keys->kind->name, strlen(keys->kind->name));
	for (const char *const *pattern = keys->patterns; pattern && *pattern; pattern++)
		variant = rs_digest_add_text(variant, *pattern, strlen(*pattern));
	return variant;
}

void rs_key_set_visit(RsKeySet *keys, RsSnapshot *snapshot)
{
	keys->count = rs_names_visit(keys->names, snapshot) - 1;
}

static void visit_keys(void *keys, RsSnapshot *snapshot)
{
	rs_key_set_visit(keys, snapshot);
}

void rs_key_set_add_section(RsKeySet *keys, RsCarry *carry)
{
	rs_carry_add(carry, "keys", rs_key_set_variant(keys, 0), visit_keys, keys);
}
