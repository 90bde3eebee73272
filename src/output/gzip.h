// SPDX-License-Identifier: GPL-2.0-or-later
/* Compresses to memory with zlib, a piece at a time. zlib's gzwrite() can only write to a file. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct RsGzip RsGzip;

RsGzip *rs_gzip_new(void);
void rs_gzip_free(RsGzip *gzip);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RsGzip, rs_gzip_free)

/* Empties `plain`, and appends to `packed` whatever is ready: after the last piece, the rest. */
void rs_gzip_pack(RsGzip *gzip, GString *plain, bool is_last, GString *packed);
