// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Writes perf's samples without their user registers and their copies of the stack, and with the
 * frames that were unwound from those in their call chains, as if they had frame pointers.
 */
#include "import/perf/strip_stacks.h"

#include "base/limits.h"

#define USER_STATE (PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)
#define LONGEST_BODY (UINT16_MAX - PERF_HEADER_SIZE)
/* Of the fields that follow the stack, only two take more than a word each. */
#define FIRST_LATER_FIELD 14
#define LONG_LATER_FIELDS (1 << 18 | 1 << 20) /* the interrupt's registers, and AUX data */

bool rs_perf_has_user_state(const RsStream *stream)
{
	const Perf *perf = ((const PerfStream *)stream)->perf;

	for (unsigned int i = 0; i < perf->attrs->len; i++)
		if (perf_attr(perf, i)->sample_type & USER_STATE)
			return true;
	return false;
}

uint64_t rs_perf_stripped_type(uint64_t sample_type)
{
	return sample_type & USER_STATE ? sample_type | PERF_SAMPLE_CALLCHAIN : sample_type;
}

static void append_span(GByteArray *body, const uint8_t *from, const uint8_t *to)
{
	g_byte_array_append(body, from, (guint)(to - from));
}

static void append_word(GByteArray *body, uint64_t word, bool swap)
{
	word = swap ? GUINT64_SWAP_LE_BE(word) : word;
	g_byte_array_append(body, (const uint8_t *)&word, sizeof(word));
}

/* NULL unless the resolver unwound the sample, which it does where the chain lacks user frames. */
static GArray *complete_chain(const Perf *perf, const PerfFields *fields, uint16_t misc,
			      const RsSymbolCache *stacks)
{
	g_autofree RsSample *sample = g_malloc(rs_perf_sample_size(fields));
	g_autoptr(GArray) chain = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	uint64_t unwound[1 + RS_MAX_DEPTH] = { RS_CONTEXT_USER }, context = RS_CONTEXT_USER;
	size_t n_unwound, n_user = 0;

	rs_perf_build_sample(perf, fields, misc, sample);
	n_unwound = rs_symbol_cache_find_stack(stacks, rs_symbol_cache_hash(fields->pid, sample),
					       unwound + 1);
	for (uint32_t i = 0; i < sample->n_frames; i++) {
		uint64_t word = sample->words[i];
		bool is_marker = word >= RS_CONTEXT_LOWEST;

		if (is_marker && word == context)
			continue;
		context = is_marker ? word : context;
		if (context == RS_CONTEXT_USER)
			n_user += !is_marker;
		else
			g_array_append_val(chain, word);
	}
	if (!n_unwound || n_user > 1)
		return NULL;
	return g_array_append_vals(g_steal_pointer(&chain), unwound, (guint)(1 + n_unwound));
}

/* A damaged size could make the stack, or the next records, pass for later fields. */
static const uint8_t *find_end(const PerfRecord *record, const PerfFields *fields)
{
	uint64_t type = fields->attr->sample_type;
	size_t left = (size_t)(record->body + record->size - fields->rest);
	size_t most = 8 * (size_t)__builtin_popcountll(type >> FIRST_LATER_FIELD);

	return fields->rest + (type & LONG_LATER_FIELDS ? left : MIN(left, most));
}

static void rewrite(const Perf *perf, const PerfRecord *record, const PerfFields *fields,
		    const GArray *chain, GByteArray *body)
{
	uint64_t type = fields->attr->sample_type;
	size_t n_old = fields->n_frames + (fields->is_deferred ? 2 : 0);
	const uint8_t *after_chain = fields->frames ? fields->frames + 8 * n_old : fields->chain;

	g_byte_array_set_size(body, 0);
	append_span(body, record->body, chain ? fields->chain : after_chain);
	if (chain || !fields->frames)
		append_word(body, chain ? chain->len : 0, perf->swap);
	for (unsigned int i = 0; chain && i < chain->len; i++)
		append_word(body, g_array_index(chain, uint64_t, i), perf->swap);
	append_span(body, after_chain, fields->user_state);
	/* A kernel thread's sample has these zeros too: no ABI, and no size. */
	for (int i = 0; i < __builtin_popcountll(type & USER_STATE); i++)
		append_word(body, 0, perf->swap);
	append_span(body, fields->rest, find_end(record, fields));
}

void rs_perf_strip_sample(const Perf *perf, const PerfRecord *record, const RsSymbolCache *stacks,
			  GByteArray *body)
{
	g_autoptr(GArray) chain = NULL;
	size_t kept = record->size;
	PerfFields fields;
	bool is_read = rs_perf_read_sample(perf, record, &fields);

	/* Of a sample that cannot be read, the start is enough to count it as before. */
	if (!fields.attr) {
		kept = (size_t)MAX(perf->common_head.size, perf->sample_id_at + 8);
	} else if (!is_read) {
		kept = fields.attr->head.size;
	} else if (fields.attr->sample_type & USER_STATE) {
		chain = fields.registers ? complete_chain(perf, &fields, record->misc, stacks) :
					   NULL;
		rewrite(perf, record, &fields, chain, body);
		if (body->len <= LONGEST_BODY)
			return;
		kept = fields.attr->head.size;
	}
	g_byte_array_set_size(body, 0);
	append_span(body, record->body, record->body + MIN(kept, record->size));
}
