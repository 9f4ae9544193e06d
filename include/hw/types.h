/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the chip's layouts are written with. The provider shares some, in user space. */
#ifndef MTHCA_HW_TYPES_H
#define MTHCA_HW_TYPES_H

#include <linux/types.h>

#ifdef __KERNEL__
#include <linux/bits.h>
#include <linux/build_bug.h>
#include <linux/stddef.h>
#else
#include "kernel_words.h"
#endif

#endif
