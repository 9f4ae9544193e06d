/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Every barrier of the provider. x86 keeps loads in order and stores in order, also
 * those to a doorbell page, which is uncached. So there only the compiler needs telling.
 */
#ifndef MTHCA_BARRIER_H
#define MTHCA_BARRIER_H

#include <stdatomic.h>

#include <util/udma_barrier.h>

/* The chip sees earlier stores to memory before later ones, and before a doorbell. */
#define mthca_write_barrier()		udma_to_device_barrier()

#if defined(__x86_64__) || defined(__i386__)
/* Earlier loads of what the chip wrote come before later loads and stores. */
#define mthca_read_barrier()		atomic_signal_fence(memory_order_seq_cst)
/* An earlier doorbell reaches the chip before one of the lock's next holder. */
#define mthca_doorbell_barrier()	atomic_signal_fence(memory_order_seq_cst)
#else
#define mthca_read_barrier()		udma_from_device_barrier()
#define mthca_doorbell_barrier()	mmio_flush_writes()
#endif

/* Between a thread that posts and one that polls, which share no lock */
#define mthca_load_acquire(place)		__atomic_load_n(place, __ATOMIC_ACQUIRE)
#define mthca_store_release(place, value)	__atomic_store_n(place, value, __ATOMIC_RELEASE)

#endif
