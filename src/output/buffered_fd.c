// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/buffered_fd.h"

#include <errno.h>

#include "base/file.h"

#define WRITE_SIZE 65536

bool rs_out_flush(RsOut *out)
{
	if (!out->error && !rs_write_all(out->fd, out->text->str, out->text->len))
		out->error = errno;
	g_string_truncate(out->text, 0);
	return !out->error;
}

bool rs_out_drain(RsOut *out)
{
	return out->text->len < WRITE_SIZE ? !out->error : rs_out_flush(out);
}
