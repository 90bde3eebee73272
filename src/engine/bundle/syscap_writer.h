// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes the frames of a Sysprof capture, in the host's byte order. The first error sticks. */
#pragma once

#include <string.h>

#include "base/pool.h"
#include "model/syscap_format.h"
#include "output/buffered_fd.h"

typedef struct {
	RsOut out;
	uint64_t size; /* so far */
} RsSyscapWriter;

/* The date is in seconds since 1970. */
void rs_syscap_writer_init(RsSyscapWriter *writer, RsPool *pool, int fd, int64_t date,
			   int64_t start, int64_t end);

/* The frame's size is worked out. Body and tail together must fit a frame. */
void rs_syscap_write(RsSyscapWriter *writer, RsFrame head, const void *body, size_t body_size,
		     const void *tail, size_t tail_size);

/* The same, with a text as the tail. One of many kilobytes is cut. */
void rs_syscap_write_text(RsSyscapWriter *writer, RsFrame head, const void *body, size_t body_size,
			  const char *text);

/* Fills a zeroed field of a body, with valid UTF-8 as Sysprof expects. */
void rs_syscap_set_text(char *field, size_t size, const char *text);
#define RS_SET_TEXT(field, text) rs_syscap_set_text(field, sizeof(field), text)

/* An embedded file, which is compressed with zstd as it is written. */
typedef struct RsPacker RsPacker;

RsPacker *rs_packer_new(RsSyscapWriter *writer, const char *path, int64_t time);
void rs_packer_put(RsPacker *packer, const void *data, size_t size);

/* Ends the file, and frees the packer. */
void rs_packer_finish(RsPacker *packer);
