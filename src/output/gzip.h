// SPDX-License-Identifier: GPL-2.0-or-later
/* Compresses to memory with zlib, a piece at a time. zlib's gzwrite() can only write to a file. */
#pragma once

#include "base/pool.h"

typedef struct z_stream_s RsGzip;

RsGzip *rs_gzip_new(RsPool *pool);

/* Empties `plain`, and appends to `packed` whatever is ready: after the last piece, the rest. */
void rs_gzip_pack(RsGzip *gzip, GString *plain, bool is_last, GString *packed);
