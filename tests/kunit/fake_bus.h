/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the driver calls in place of the kernel; see shim.h. */
#ifndef FAKE_BUS_H
#define FAKE_BUS_H

#include <linux/interrupt.h>
#include <linux/pci.h>

#include "fake_hold.h"
#include "fake_order.h"

struct ib_device;
struct ib_event;
struct mthca_card;

/* Where the capabilities are in configuration space */
#define FAKE_PCIE	0x60
#define FAKE_PCIX	0x70

void fake_write(void __iomem *address, u32 value);
void fake_write_pair(void __iomem *address, u64 value);
u32 fake_read(const void __iomem *address);
void __iomem *fake_map(phys_addr_t address, size_t size);
void fake_unmap(void __iomem *address);

enum fake_step { FAKE_NO_STEP, FAKE_ALLOCATION, FAKE_CALL, FAKE_COMMAND };

bool fake_fails(enum fake_step step);
void *fake_alloc(size_t size, gfp_t gfp);
void fake_free(const void *memory);
void fake_note_free(void);
struct ib_umem *fake_umem_get(struct ib_device *ibdev, unsigned long start, size_t length,
			      int access);
int fake_copy(void *to, const void *from, size_t size);
int fake_pin(unsigned long address, int count, unsigned int flags, struct page **page);
void fake_unpin(struct page *page);

dma_addr_t fake_dma_map(struct page *page, size_t offset);
void fake_dma_unmap(void);
void *fake_dma_alloc(void *owner, size_t size, dma_addr_t *dma, gfp_t gfp);
void fake_dma_free(void *owner, size_t size, void *cpu, dma_addr_t dma);

int fake_config_read(struct pci_dev *pdev, int offset, u32 *value);
void fake_config_read_word(struct pci_dev *pdev, int offset, u16 *value);
void fake_config_write(struct pci_dev *pdev, int offset, u32 value);
void fake_config_write_word(struct pci_dev *pdev, int offset, u16 value);
int fake_find_capability(struct pci_dev *pdev, int capability);
bool fake_present(struct pci_dev *pdev);
void fake_fence(unsigned int kinds);
void fake_write_barrier(void);
void fake_sleep(unsigned int ms);
u64 fake_time(void);
void fake_timer_start(struct hrtimer *timer, ktime_t when);
void fake_timer_cancel(struct hrtimer *timer);

int fake_set_handler(unsigned int irq, irq_handler_t handler, void *data);
void fake_set_affinity(unsigned int irq, const struct cpumask *cpus);
int fake_add_action(struct device *device, void (*action)(void *), void *data);
struct mthca_card *fake_card(void);
void __iomem *fake_regs(void);
int fake_register(void);
void fake_unregister(void);
int fake_register_device(struct ib_device *ibdev, const char *name);
bool fake_bounces(void);
void fake_save_state(void);
int fake_set_read_size(struct pci_dev *pdev, int size);
void fake_mod_delayed_work(struct workqueue_struct *queue, struct delayed_work *work,
			   unsigned long delay);
void fake_dispatch_event(const struct ib_event *event);
int fake_pkey(struct ib_device *ibdev, u32 port, int index, u16 *pkey);
__printf(1, 2) void fake_print(const char *format, ...);

#endif
