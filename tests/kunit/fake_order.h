/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Memory as weakly ordered as the kernel's barriers allow; see fake_order.c. */
#ifndef FAKE_ORDER_H
#define FAKE_ORDER_H

#include <linux/bits.h>
#include <linux/types.h>

/* What a barrier orders, and for whom */
enum fake_barrier {
	FAKE_STORES_FOR_CHIP = BIT(0),
	FAKE_STORES_FOR_CPUS = BIT(1),
	FAKE_LOADS_FROM_CHIP = BIT(2),
	FAKE_LOADS_FROM_CPUS = BIT(3),
};

void fake_barrier(unsigned int kinds);
void fake_acquired(const void *flag);

void fake_watch(enum fake_barrier kind, const void *first, size_t first_size, const void *second,
		size_t second_size);
const char *fake_second_follows_all(void);
const char *fake_second_follows_any(void);

void fake_stale_until_barrier(void *at, const void *stale, size_t size, enum fake_barrier kind,
			      unsigned int barriers);
void fake_stale_until_acquire(void *at, const void *stale, size_t size, const void *flag);
void fake_catch_up(void);

#endif
