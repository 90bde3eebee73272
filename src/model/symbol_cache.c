// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/symbol_cache.h"

#include <inttypes.h>

#include "base/limits.h"
#include "base/map.h"
#include "base/text.h"
#include "base/words.h"

#define STACK_LINE 'S'
#define SAMPLE_LINE 'U'

struct RsSymbolCache {
	GPtrArray *names; /* RsCachedSymbol, in the order added */
	GHashTable *names_by_key;
	GStringChunk *texts;
	GPtrArray *stacks; /* GBytes, each kept once */
	GHashTable *stack_numbers; /* from 1 */
	RsMap samples; /* a hash to a stack's number */
};

static guint hash_key(const void *data)
{
	const RsSymbolCacheKey *key = data;

	return rs_hash64(key->address + ((uint64_t)key->pid << 40)) ^
	       (key->binary ? g_str_hash(key->binary) : 0);
}

static gboolean same_key(const void *a, const void *b)
{
	const RsSymbolCacheKey *first = a, *second = b;

	return first->kind == second->kind && first->source == second->source &&
	       first->pid == second->pid && first->address == second->address &&
	       !g_strcmp0(first->binary, second->binary);
}

RsSymbolCache *rs_symbol_cache_new(RsPool *pool)
{
	RsSymbolCache *findings = RS_POOL_NEW(pool, RsSymbolCache, 1);

	findings->names = rs_pool_pointers(pool, g_free);
	findings->names_by_key = rs_pool_table(pool, hash_key, same_key, NULL, NULL);
	findings->texts = rs_pool_chunk(pool);
	findings->stacks = rs_pool_pointers(pool, (GDestroyNotify)g_bytes_unref);
	findings->stack_numbers = rs_pool_table(pool, g_bytes_hash, g_bytes_equal, NULL, NULL);
	rs_pool_init_map(pool, &findings->samples);
	return findings;
}

const RsCachedSymbol *rs_symbol_cache_find(const RsSymbolCache *findings, RsSymbolCacheKey key)
{
	return findings ? g_hash_table_lookup(findings->names_by_key, &key) : NULL;
}

void rs_symbol_cache_add(RsSymbolCache *findings, RsSymbolCacheKey key, const char *name,
			 const char *module)
{
	RsCachedSymbol *finding;

	if (!findings || rs_symbol_cache_find(findings, key))
		return;
	key.binary = key.binary ? g_string_chunk_insert_const(findings->texts, key.binary) : NULL;
	finding = g_new(RsCachedSymbol, 1);
	*finding = (RsCachedSymbol){ key, g_string_chunk_insert_const(findings->texts, name),
				     g_string_chunk_insert_const(findings->texts, module) };
	g_ptr_array_add(findings->names, finding);
	g_hash_table_add(findings->names_by_key, finding);
}

static uint32_t number_stack(RsSymbolCache *findings, const uint64_t *frames, size_t count)
{
	g_autoptr(GBytes) stack = g_bytes_new(frames, count * sizeof(*frames));
	uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(findings->stack_numbers, stack));

	if (number)
		return number;
	g_ptr_array_add(findings->stacks, g_bytes_ref(stack));
	g_hash_table_insert(findings->stack_numbers, stack,
			    GUINT_TO_POINTER(findings->stacks->len));
	return findings->stacks->len;
}

void rs_symbol_cache_add_stack(RsSymbolCache *findings, uint64_t hash, const uint64_t *frames,
			       size_t count)
{
	if (findings && count && !rs_map_find(&findings->samples, hash))
		rs_map_add(&findings->samples, hash, number_stack(findings, frames, count));
}

size_t rs_symbol_cache_find_stack(const RsSymbolCache *findings, uint64_t hash, uint64_t *frames)
{
	uint32_t number = findings ? rs_map_find(&findings->samples, hash) : 0;
	const void *stored;
	size_t size;

	if (!number)
		return 0;
	stored = g_bytes_get_data(findings->stacks->pdata[number - 1], &size);
	memcpy(frames, stored, size);
	return size / sizeof(*frames);
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ hash >> 32;
}

uint64_t rs_symbol_cache_hash(int32_t pid, const RsSample *sample)
{
	const uint8_t *stack = rs_sample_stack(sample);
	uint64_t hash = mix(sample->stack_size, (uint32_t)pid);

	for (int i = 0; i < __builtin_popcountll(sample->register_mask); i++)
		hash = mix(hash, rs_sample_registers(sample)[i]);
	for (size_t at = 0; at + 8 <= sample->stack_size; at += 8)
		hash = mix(hash, rs_load64(stack + at, RS_HOST_IS_BIG));
	return hash;
}

void rs_symbol_cache_write_names(const RsSymbolCache *findings, RsLineFunc *put, void *data)
{
	g_autoptr(GString) line = g_string_new(NULL);

	for (unsigned int i = 0; i < findings->names->len; i++) {
		const RsCachedSymbol *finding = findings->names->pdata[i];
		const RsSymbolCacheKey *key = &finding->key;

		g_string_printf(line, "%c %d %d %" PRIx64, key->kind, key->source, key->pid,
				key->address);
		rs_append_word(line, key->binary ? key->binary : "");
		rs_append_word(line, finding->name);
		rs_append_word(line, finding->module);
		put(data, g_string_append_c(line, '\n'));
	}
}

void rs_symbol_cache_write_stacks(const RsSymbolCache *findings, RsLineFunc *put, void *data)
{
	g_autoptr(GString) line = g_string_new(NULL);

	for (unsigned int i = 0; i < findings->stacks->len; i++) {
		size_t size;
		const uint64_t *frames = g_bytes_get_data(findings->stacks->pdata[i], &size);

		g_string_printf(line, "%c", STACK_LINE);
		for (size_t frame = 0; frame < size / sizeof(*frames); frame++)
			g_string_append_printf(line, " %" PRIx64, frames[frame]);
		put(data, g_string_append_c(line, '\n'));
	}
	for (size_t i = 0; i <= findings->samples.mask; i++) {
		const RsMapSlot *slot = &findings->samples.slots[i];

		if (!slot->id)
			continue;
		g_string_printf(line, "%c %" PRIx64 " %u\n", SAMPLE_LINE, slot->key, slot->id);
		put(data, line);
	}
}

static bool read_name(RsSymbolCache *findings, RsCachedKind kind, char *line,
		      unsigned int sources_before)
{
	RsSymbolCacheKey key = { .kind = kind };
	const char *name, *module;
	int64_t source, pid;

	if (!rs_next_signed(&line, 0, RS_MAX_STREAMS, &source) ||
	    !rs_next_signed(&line, INT32_MIN, INT32_MAX, &pid) || !rs_next_hex(&line, &key.address))
		return false;
	key.source = source ? (int)(source + sources_before) : 0;
	key.pid = (int32_t)pid;
	key.binary = rs_next_word(&line);
	name = rs_next_word(&line);
	module = rs_next_word(&line);
	if (!key.binary || !name || !module)
		return false;
	key.binary = *key.binary ? key.binary : NULL;
	rs_symbol_cache_add(findings, key, name, module);
	return true;
}

/* `numbers` maps this text's stack numbers to the cache's. */
static bool read_stack(RsSymbolCache *findings, char *line, GArray *numbers)
{
	uint64_t frames[RS_MAX_DEPTH];
	uint32_t number;
	size_t count = 0;

	while (line)
		if (count == RS_MAX_DEPTH || !rs_next_hex(&line, &frames[count++]))
			return false;
	number = number_stack(findings, frames, count);
	g_array_append_val(numbers, number);
	return true;
}

static bool read_sample(RsSymbolCache *findings, char *line, const GArray *numbers)
{
	uint64_t hash;
	int64_t number;

	if (!numbers->len || !rs_next_hex(&line, &hash) ||
	    !rs_next_signed(&line, 1, numbers->len, &number))
		return false;
	if (!rs_map_find(&findings->samples, hash))
		rs_map_add(&findings->samples, hash, g_array_index(numbers, uint32_t, number - 1));
	return true;
}

bool rs_symbol_cache_read(RsSymbolCache *findings, char *text, unsigned int sources_before)
{
	g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	bool sound = true;
	char *line;

	while (sound && (line = rs_next_line(&text))) {
		if (!line[0] || line[1] != ' ')
			sound = !line[0];
		else if (line[0] == STACK_LINE)
			sound = read_stack(findings, line + 2, numbers);
		else if (line[0] == SAMPLE_LINE)
			sound = read_sample(findings, line + 2, numbers);
		else
			sound = read_name(findings, (RsCachedKind)line[0], line + 2,
					  sources_before);
	}
	return sound;
}
