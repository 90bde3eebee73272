// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/gzip.h"

#include <zlib.h>

#define GZIP_WRAPPER 16
#define MEMORY_LEVEL 8
/* Higher levels take several times as long, for a tenth of the size. */
#define LEVEL 4

static void end_stream(void *gzip)
{
	deflateEnd(gzip);
}

RsGzip *rs_gzip_new(RsPool *pool)
{
	RsGzip *gzip = RS_POOL_NEW(pool, RsGzip, 1);

	if (deflateInit2(gzip, LEVEL, Z_DEFLATED, MAX_WBITS + GZIP_WRAPPER, MEMORY_LEVEL,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		g_error("out of memory");
	return rs_pool_add(pool, gzip, end_stream);
}

void rs_gzip_pack(RsGzip *gzip, GString *plain, bool is_last, GString *packed)
{
	Bytef chunk[16384];

	gzip->next_in = (Bytef *)plain->str;
	gzip->avail_in = (uInt)plain->len;
	do {
		gzip->next_out = chunk;
		gzip->avail_out = sizeof(chunk);
		deflate(gzip, is_last ? Z_FINISH : Z_NO_FLUSH);
		g_string_append_len(packed, (const char *)chunk, gzip->next_out - chunk);
	} while (!gzip->avail_out);
	g_string_truncate(plain, 0);
}
