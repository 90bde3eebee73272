// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "symbols/elf_symbols.h"

/* Flattened ranges for the PLT's entries, named for what they call. `symbols` is finished. */
GArray *rs_plt_read(const RsElf *elf, RsElfSymbols *symbols);
