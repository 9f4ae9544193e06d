/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Included before the provider's sources, to turn its barriers, doorbells and memory to the fake. */
#ifndef SHIM_H
#define SHIM_H

#include <linux/types.h>
#include <stdatomic.h>
#include <stdlib.h>

enum fake_barrier { FAKE_WRITE, FAKE_READ, FAKE_DOORBELL, FAKE_ACQUIRE, FAKE_RELEASE };

void fake_barrier(enum fake_barrier kind);
void fake_doorbell(void *address, __be64 value);
void *fake_calloc(size_t count, size_t size);

#define MTHCA_BARRIER_H
#define mthca_write_barrier()		fake_barrier(FAKE_WRITE)
#define mthca_read_barrier()		fake_barrier(FAKE_READ)
#define mthca_doorbell_barrier()	fake_barrier(FAKE_DOORBELL)
#define mthca_load_acquire(place) \
	({ __u32 loaded = READ_ONCE(*(place)); fake_barrier(FAKE_ACQUIRE); loaded; })
#define mthca_store_release(place, value) \
	(fake_barrier(FAKE_RELEASE), __atomic_store_n(place, value, __ATOMIC_RELEASE))

#define __UTIL_MMIO_H
#define mmio_write64_be			fake_doorbell

#define calloc				fake_calloc
#define malloc(size)			fake_calloc(1, size)

#endif
