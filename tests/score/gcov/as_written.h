/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Comes before a source whose branches are counted, so that gcov sees it as it is written.
 *
 * gcc adds its counters after it has inlined __always_inline functions, and before it has
 * settled what is a constant. Each copy of such a function would count anew, and so would
 * the checks in FIELD_PREP(), ilog2() and memcpy() that never reach the binary.
 */

#define __builtin_constant_p(x) __builtin_choose_expr(__builtin_constant_p(x), 1, 0)

/* Turns off the checks at build time, which need both. */
#undef __OPTIMIZE__

/* Its functions compile only where they are inlined. */
#include <linux/bitfield.h>

#undef __always_inline
#define __always_inline inline
