// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

/* A C++ or Rust name without its parameters, or else a copy of the name. For g_free(). */
char *rs_demangle(const char *name);
