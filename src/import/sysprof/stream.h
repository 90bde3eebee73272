// SPDX-License-Identifier: GPL-2.0-or-later
/* The one stream of a Sysprof capture. Its source's importer data is an RsSyscapIndex. */
#pragma once

#include "model/stream.h"

extern const RsStreamClass rs_syscap_stream_class;
