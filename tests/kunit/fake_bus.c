// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The fake card as a PCI function: BARs, DMA, configuration and interrupts. */

#include "fake.h"

/* Keeps bus addresses apart from physical ones, where there are bits for that. */
#define DMA_OFFSET	((dma_addr_t)(sizeof(dma_addr_t) > 4 ? BIT_ULL(48) : 0))

struct fake_card *fake;

/* Takes no lock, which under lockdep would cost more than all else in a case. */
static void note(enum fake_space space, bool write, u32 offset, u32 value)
{
	unsigned int index = READ_ONCE(fake->access_count);

	while (index < ARRAY_SIZE(fake->accesses)) {
		if (try_cmpxchg(&fake->access_count, &index, index + 1)) {
			fake->accesses[index] = (struct fake_access){ space, write, offset, value };
			return;
		}
	}
}

/* All but the IDs is lost. */
static void reset(void)
{
	for (int i = 0; i < ARRAY_SIZE(fake->config); i++)
		memset(&fake->config[i][1], 0, sizeof(fake->config[i]) - 4);
	memset(fake->regs + FAKE_HCR, 0, 0x1c);
	memset(fake->regs + FAKE_ERROR_BUFFER, 0, 16 * 4);
	memset(fake->icm, 0, sizeof(fake->icm));
	memset(&fake->objects, 0, sizeof(fake->objects));
	fake->absent_reads = fake->slow_return;
}

void fake_write(void __iomem *address, u32 value)
{
	void *at = (void __force *)address;
	bool regs = at >= fake->regs && at < fake->regs + SZ_1M;
	enum fake_space space = regs ? FAKE_REGS : FAKE_UAR;
	u32 offset = at - (regs ? fake->regs : fake->uars);

	fake_barrier(FAKE_STORES_FOR_CHIP);
	note(space, true, offset, value);
	fake_put(at, 0, value);
	if (regs && offset == FAKE_RESET)
		reset();
	else
		fake_firmware_written(space, offset, value);
}

void fake_write_pair(void __iomem *address, u64 value)
{
	fake_write(address, upper_32_bits(value));
	fake_write(address + 4, lower_32_bits(value));
}

u32 fake_read(const void __iomem *address)
{
	return fake_get((const void __force *)address, 0);
}

void __iomem *fake_map(phys_addr_t address, size_t size)
{
	void *cpu;

	if (fake_fails(FAKE_CALL))
		return NULL;
	if (address >= FAKE_BAR2 && address + size <= FAKE_BAR2 + FAKE_UARS * PAGE_SIZE)
		cpu = fake->uars + (address - FAKE_BAR2);
	else if (address >= FAKE_BAR4 && address + size <= FAKE_BAR4 + FAKE_DDR_BACKED)
		cpu = fake->ddr + (address - FAKE_BAR4);
	else
		return NULL;
	atomic_inc(&fake->maps);
	return (void __iomem __force *)cpu;
}

void fake_unmap(void __iomem *address)
{
	atomic_dec(&fake->maps);
}

dma_addr_t fake_dma_map(struct page *page, size_t offset)
{
	if (fake_fails(FAKE_CALL))
		return DMA_MAPPING_ERROR;
	atomic_inc(&fake->blocks);
	return page_to_phys(page) + offset + DMA_OFFSET + fake->bus_offset;
}

void fake_dma_unmap(void)
{
	atomic_dec(&fake->blocks);
}

void *fake_dma_alloc(void *owner, size_t size, dma_addr_t *dma, gfp_t gfp)
{
	void *cpu;

	if (fake_fails(FAKE_ALLOCATION))
		return NULL;
	cpu = (void *)__get_free_pages(gfp | __GFP_ZERO, get_order(size));
	if (!cpu)
		return NULL;
	*dma = virt_to_phys(cpu) + DMA_OFFSET + fake->bus_offset;
	atomic_inc(&fake->blocks);
	return cpu;
}

/* A block that comes back under another address stays on the count. */
void fake_dma_free(void *owner, size_t size, void *cpu, dma_addr_t dma)
{
	if (cpu == fake_host_memory(dma))
		atomic_dec(&fake->blocks);
	free_pages((unsigned long)cpu, get_order(size));
}

void *fake_host_memory(u64 dma)
{
	return phys_to_virt(dma - DMA_OFFSET - fake->bus_offset);
}

static u32 *config_word(struct pci_dev *pdev, bool write, int offset, u32 value)
{
	bool bridge = pdev == &fake->bridge;

	note(bridge ? FAKE_BRIDGE : FAKE_CONFIG, write, offset, value);
	return &fake->config[bridge][offset / 4];
}

int fake_config_read(struct pci_dev *pdev, int offset, u32 *value)
{
	*value = *config_word(pdev, false, offset, 0);
	if (fake->absent_reads) {
		fake->absent_reads--;
		*value = U32_MAX;
	}
	return 0;
}

void fake_config_write(struct pci_dev *pdev, int offset, u32 value)
{
	*config_word(pdev, true, offset, value) = value;
}

/* The driver's 16-bit registers are all the low halves of words. */
void fake_config_read_word(struct pci_dev *pdev, int offset, u16 *value)
{
	*value = *config_word(pdev, false, offset, 0);
}

void fake_config_write_word(struct pci_dev *pdev, int offset, u16 value)
{
	u32 *word = config_word(pdev, true, offset, value);

	*word = (*word & 0xffff0000) | value;
}

int fake_find_capability(struct pci_dev *pdev, int capability)
{
	return capability == PCI_CAP_ID_PCIX && !pci_is_pcie(pdev) ? FAKE_PCIX : 0;
}

bool fake_present(struct pci_dev *pdev)
{
	return !fake->absent_reads;
}

void fake_fence(unsigned int kinds)
{
	/* Orders all that any of the driver's barriers would. */
	smp_mb();
	fake_barrier(kinds);
}

void fake_write_barrier(void)
{
	fake_fence(FAKE_STORES_FOR_CHIP | FAKE_STORES_FOR_CPUS);
	if (fake->at_barrier)
		fake->at_barrier();
}

void fake_sleep(unsigned int ms)
{
	might_sleep();
	note(FAKE_SLEEP, false, 0, ms);
	if (fake->at_sleep)
		fake->at_sleep();
}

u64 fake_time(void)
{
	return fake->now;
}

void fake_timer_start(struct hrtimer *timer, ktime_t when)
{
	fake->timer = timer;
	fake->timer_end = ktime_to_ns(when);
}

void fake_timer_cancel(struct hrtimer *timer)
{
	fake_wait_for(FAKE_TIMER);
	if (fake->timer == timer)
		fake->timer = NULL;
}

void fake_pass_time(u64 nanoseconds)
{
	struct hrtimer *timer = fake->timer;

	fake->now += nanoseconds;
	if (!timer || fake->now < fake->timer_end)
		return;
	fake->timer = NULL;
	timer->function(timer);
}

int fake_set_handler(unsigned int irq, irq_handler_t handler, void *data)
{
	if (handler && fake_fails(FAKE_CALL))
		return -EBUSY;
	fake->irqs[irq].handler = handler;
	fake->irqs[irq].data = data;
	return 0;
}

void fake_set_affinity(unsigned int irq, const struct cpumask *cpus)
{
	fake->irqs[irq].has_cpu = cpus;
}

irqreturn_t fake_interrupt(unsigned int irq)
{
	irqreturn_t result = IRQ_NONE;
	unsigned long flags;

	local_irq_save(flags);
	if (fake->irqs[irq].handler)
		result = fake->irqs[irq].handler(irq, fake->irqs[irq].data);
	local_irq_restore(flags);
	return result;
}

struct mthca_card *fake_card(void)
{
	return &fake->card;
}

void __iomem *fake_regs(void)
{
	return (void __iomem __force *)fake->regs;
}

void fake_save_state(void)
{
	fake->saved_states++;
}

int fake_set_read_size(struct pci_dev *pdev, int size)
{
	fake->read_size = size;
	return fake->bus_refuses_reads ? -EINVAL : 0;
}

/* The default P_Key, and then 0x8001, 0x8002 and so on */
int fake_pkey(struct ib_device *ibdev, u32 port, int index, u16 *pkey)
{
	if (index >= 64)
		return -EINVAL;
	*pkey = index ? 0x8000 + index : 0xffff;
	return 0;
}

void fake_print(const char *format, ...)
{
	unsigned long flags;
	va_list args;
	size_t used;

	va_start(args, format);
	spin_lock_irqsave(&fake->lock, flags);
	used = strlen(fake->printed);
	vsnprintf(fake->printed + used, sizeof(fake->printed) - used, format, args);
	spin_unlock_irqrestore(&fake->lock, flags);
	va_end(args);
	if (fake->at_print)
		fake->at_print();
}
