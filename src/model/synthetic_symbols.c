// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/synthetic_symbols.h"

#include "base/map.h"

/* No machine has code here. */
#define FIRST_ADDRESS (UINT64_C(0x5253) << 48)
#define STRIDE 16

struct RsNamedCode {
	GArray *functions;
	GStringChunk *texts;
	RsMap ids; /* by digest: the index plus one */
};

RsNamedCode *rs_named_code_new(RsPool *pool)
{
	RsNamedCode *code = RS_POOL_NEW(pool, RsNamedCode, 1);

	code->functions = RS_POOL_ARRAY(pool, RsNamedFunction);
	code->texts = rs_pool_chunk(pool);
	rs_pool_init_map(pool, &code->ids);
	return code;
}

uint64_t rs_named_code_add(RsNamedCode *code, const char *name, size_t length, const char *module,
			   size_t module_length)
{
	uint64_t digest =
		rs_digest_add_text(rs_digest_add_text(0, name, length), module, module_length);
	uint32_t id = rs_map_find(&code->ids, digest);

	if (!id) {
		g_autofree char *whole = module_length ? g_strndup(module, module_length) : NULL;
		RsNamedFunction function = {
			g_string_chunk_insert_len(code->texts, name, (gssize)length),
			whole ? g_string_chunk_insert_const(code->texts, whole) : NULL
		};

		id = g_array_append_val(code->functions, function)->len;
		rs_map_add(&code->ids, digest, id);
	}
	return FIRST_ADDRESS + (uint64_t)id * STRIDE - STRIDE / 2;
}

const RsNamedFunction *rs_named_code_find(const RsNamedCode *code, uint64_t address)
{
	uint64_t index = (address - FIRST_ADDRESS) / STRIDE;

	return code && index < code->functions->len ?
		       &g_array_index(code->functions, RsNamedFunction, index) :
		       NULL;
}
