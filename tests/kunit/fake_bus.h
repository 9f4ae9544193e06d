/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the driver calls in place of the kernel; see shim.h. */
#ifndef FAKE_BUS_H
#define FAKE_BUS_H

#include <linux/interrupt.h>
#include <linux/pci.h>

#include "fake_hold.h"
#include "fake_order.h"

struct ib_device;
/* Where the capabilities are in configuration space */
#define FAKE_PCIE	0x60
#define FAKE_PCIX	0x70

void fake_write(void __iomem *address, u32 value);
void fake_write_pair(void __iomem *address, u64 value);
u32 fake_read(const void __iomem *address);
void __iomem *fake_map(phys_addr_t address, size_t size);
void fake_unmap(void __iomem *address);

void *fake_kvcalloc(size_t count, size_t size, gfp_t gfp);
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
int fake_add_action(struct device *device, void (*action)(void *), void *data);
int fake_pkey(struct ib_device *ibdev, u32 port, int index, u16 *pkey);
__printf(1, 2) void fake_print(const char *format, ...);

#endif
