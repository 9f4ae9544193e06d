/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The kernel's words that hw/ and the provider use, and that rdma-core lacks. */
#ifndef MTHCA_KERNEL_WORDS_H
#define MTHCA_KERNEL_WORDS_H

#include <assert.h>
#include <endian.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <ccan/array_size.h>
#include <ccan/minmax.h>
#include <util/compiler.h>
#include <util/util.h>

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;

#define __aligned(bytes)	__attribute__((__aligned__(bytes)))
#define __cold			__attribute__((__cold__))
#define noinline		__attribute__((__noinline__))

#define READ_ONCE(place)		(*(const volatile typeof(place) *)&(place))
#define WRITE_ONCE(place, value)	(*(volatile typeof(place) *)&(place) = (value))

#endif
