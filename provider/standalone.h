/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What only a provider needs that is built apart from its libibverbs. */
#ifndef MTHCA_STANDALONE_H
#define MTHCA_STANDALONE_H

#include <stdbool.h>

#ifdef MTHCA_STANDALONE
bool mthca_libibverbs_fits(void);
#else
#define mthca_libibverbs_fits()	true
#endif

#endif
