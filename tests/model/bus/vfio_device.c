// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Answers the requests of the vfio-user protocol. Errors are negative error numbers. */
#include <errno.h>
#include <fcntl.h>
#include <linux/vfio.h>

#include "card.h"

enum {
	USER_VERSION = 1,
	USER_DMA_MAP = 2,
	USER_DMA_UNMAP = 3,
	USER_GET_INFO = 4,
	USER_GET_REGION_INFO = 5,
	USER_GET_IRQ_INFO = 7,
	USER_SET_IRQS = 8,
	USER_REGION_READ = 9,
	USER_REGION_WRITE = 10,
	USER_RESET = 13,
};

struct user_version {
	u16 major;
	u16 minor;
};

struct user_dma_map {
	u32 argsz;
	u32 flags;
	u64 offset;
	u64 address;
	u64 size;
};

struct user_dma_unmap {
	u32 argsz;
	u32 flags;
	u64 address;
	u64 size;
};

struct user_device_info {
	u32 argsz;
	u32 flags;
	u32 regions;
	u32 irqs;
};

struct user_region_access {
	u64 offset;
	u32 region;
	u32 bytes;
};

static bool take(struct vfio_request *request, void *fields, size_t bytes)
{
	if (request->bytes < bytes)
		return false;
	memcpy(fields, request->body, bytes);
	request->body += bytes;
	request->bytes -= bytes;
	return true;
}

static int give(struct vfio_request *request, const void *fields, size_t bytes)
{
	memcpy(request->reply + request->reply_bytes, fields, bytes);
	request->reply_bytes += bytes;
	return 0;
}

static int serve_version(struct vfio_request *request)
{
	static const char capabilities[] =
		"{\"capabilities\":{\"max_msg_fds\":16,\"max_data_xfer_size\":4096}}";
	struct user_version version;

	if (!take(request, &version, sizeof(version)) || version.major)
		return -EINVAL;
	version.minor = 0;
	give(request, &version, sizeof(version));
	return give(request, capabilities, sizeof(capabilities));
}

static int serve_dma_map(struct card *card, struct vfio_request *request)
{
	struct user_dma_map map;

	if (!take(request, &map, sizeof(map)))
		return -EINVAL;

	/* ROMs and other devices' BARs come without a descriptor, and stay out of reach. */
	if (!request->passed->count)
		return 0;
	return dma_map(card, map.address, map.size, request->passed->fds[0], map.offset, map.flags);
}

static int serve_dma_unmap(struct card *card, struct vfio_request *request)
{
	struct user_dma_unmap unmap;

	if (!take(request, &unmap, sizeof(unmap)))
		return -EINVAL;
	if (unmap.flags & VFIO_DMA_UNMAP_FLAG_ALL) {
		dma_unmap(card, 0, UINT64_MAX);
	} else {
		pages_check_unmap(card, unmap.address, unmap.size);
		dma_unmap(card, unmap.address, unmap.size);
	}
	return give(request, &unmap, sizeof(unmap));
}

static int serve_info(struct vfio_request *request)
{
	struct user_device_info info = {
		.argsz = sizeof(info),
		.flags = VFIO_DEVICE_FLAGS_PCI | VFIO_DEVICE_FLAGS_RESET,
		.regions = VFIO_PCI_NUM_REGIONS,
		.irqs = VFIO_PCI_NUM_IRQS,
	};

	return give(request, &info, sizeof(info));
}

static u64 region_size(const struct card *card, u32 region)
{
	if (region == VFIO_PCI_ROM_REGION_INDEX)
		return card->config.rom ? ROM_BYTES : 0;
	return region == VFIO_PCI_CONFIG_REGION_INDEX ? CONFIG_BYTES : pci_bar_size(card, region);
}

static int serve_region_info(struct card *card, struct vfio_request *request)
{
	struct vfio_region_info info;

	if (!take(request, &info, sizeof(info)) || info.index >= VFIO_PCI_NUM_REGIONS)
		return -EINVAL;
	info = (struct vfio_region_info){
		.argsz = sizeof(info),
		.index = info.index,
		.size = region_size(card, info.index),
	};
	if (info.size)
		info.flags = VFIO_REGION_INFO_FLAG_READ | VFIO_REGION_INFO_FLAG_WRITE;
	return give(request, &info, sizeof(info));
}

static u32 irq_count(const struct card *card, u32 index)
{
	switch (index) {
	case VFIO_PCI_INTX_IRQ_INDEX:
		return 1;
	case VFIO_PCI_MSI_IRQ_INDEX:
		return MAX_VECTORS;
	case VFIO_PCI_MSIX_IRQ_INDEX:
		return pci_msix_vectors(card);
	default:
		return 0;
	}
}

static int serve_irq_info(struct card *card, struct vfio_request *request)
{
	struct vfio_irq_info info;

	if (!take(request, &info, sizeof(info)) || info.index >= VFIO_PCI_NUM_IRQS)
		return -EINVAL;
	info.argsz = sizeof(info);
	info.count = irq_count(card, info.index);
	info.flags = VFIO_IRQ_INFO_EVENTFD;
	if (info.index == VFIO_PCI_INTX_IRQ_INDEX)
		info.flags |= VFIO_IRQ_INFO_MASKABLE | VFIO_IRQ_INFO_AUTOMASKED;
	return give(request, &info, sizeof(info));
}

/* Returns -1 where the client sent no descriptor, which disconnects the interrupt. */
static int take_fd(struct fd_list *passed, u32 i)
{
	int fd;

	if (i >= (u32)passed->count)
		return -1;
	fd = passed->fds[i];
	passed->fds[i] = -1;
	fcntl(fd, F_SETFL, O_NONBLOCK);
	return fd;
}

static int set_intx(struct card *card, const struct vfio_irq_set *set, struct fd_list *passed)
{
	bool eventfd = set->flags & VFIO_IRQ_SET_DATA_EVENTFD;

	if (set->flags & VFIO_IRQ_SET_ACTION_MASK)
		intx_mask(card, true);
	else if (set->flags & VFIO_IRQ_SET_ACTION_UNMASK && eventfd)
		intx_connect_unmask(card, take_fd(passed, 0));
	else if (set->flags & VFIO_IRQ_SET_ACTION_UNMASK)
		intx_mask(card, false);
	else if (eventfd || !set->count)
		intx_connect(card, take_fd(passed, 0));
	else
		return -EOPNOTSUPP;
	return 0;
}

static int serve_set_irqs(struct card *card, struct vfio_request *request)
{
	struct vfio_irq_set set;

	if (!take(request, &set, sizeof(set)) ||
	    !within(set.start, set.count, 0, irq_count(card, set.index)))
		return -EINVAL;
	if (set.index == VFIO_PCI_INTX_IRQ_INDEX)
		return set_intx(card, &set, request->passed);
	if (!irq_count(card, set.index))
		return 0;
	if (!(set.flags & VFIO_IRQ_SET_ACTION_TRIGGER) ||
	    (set.count && !(set.flags & VFIO_IRQ_SET_DATA_EVENTFD)))
		return -EOPNOTSUPP;

	for (u32 i = 0; i < set.count; i++)
		message_connect(card, set.start + i, take_fd(request->passed, i));
	if (!set.count) {
		card->interrupts.pending = 0;
		for (u32 i = 0; i < MAX_VECTORS; i++)
			message_connect(card, i, -1);
	}
	return 0;
}

static int serve_access(struct card *card, struct vfio_request *request, bool write)
{
	struct user_region_access access;
	u8 data[VFIO_MAX_DATA];
	bool config;

	if (!take(request, &access, sizeof(access)) ||
	    !within(access.bytes, 0, 1, sizeof(data) - 1))
		return -EINVAL;
	if (access.region == BAR_DDR && card->config.ddr == DDR_HIDDEN)
		rule_broken(card, MR_13, "BAR 4 was used although the DDR is hidden");
	if (!within(access.offset, access.bytes, 0, region_size(card, access.region)) ||
	    (write && !take(request, data, access.bytes)))
		return -EINVAL;

	config = access.region == VFIO_PCI_CONFIG_REGION_INDEX;
	give(request, &access, sizeof(access));
	/* The ROM is erased flash: there is no boot code to model. */
	if (access.region == VFIO_PCI_ROM_REGION_INDEX)
		return write ? 0 : give(request, memset(data, 0xff, access.bytes), access.bytes);
	if (write) {
		if (config)
			pci_config_write(card, access.offset, data, access.bytes);
		else
			bar_write(card, access.region, access.offset, data, access.bytes);
		return 0;
	}
	card->vfio.last_read = now();
	if (config)
		pci_config_read(card, access.offset, data, access.bytes);
	else
		bar_read(card, access.region, access.offset, data, access.bytes);
	return give(request, data, access.bytes);
}

int vfio_serve(struct card *card, struct vfio_request *request)
{
	switch (request->command) {
	case USER_VERSION:
		return serve_version(request);
	case USER_DMA_MAP:
		return serve_dma_map(card, request);
	case USER_DMA_UNMAP:
		return serve_dma_unmap(card, request);
	case USER_GET_INFO:
		return serve_info(request);
	case USER_GET_REGION_INFO:
		return serve_region_info(card, request);
	case USER_GET_IRQ_INFO:
		return serve_irq_info(card, request);
	case USER_SET_IRQS:
		return serve_set_irqs(card, request);
	case USER_REGION_READ:
	case USER_REGION_WRITE:
		return serve_access(card, request, request->command == USER_REGION_WRITE);
	case USER_RESET:
		trace(card, "bus reset");
		card_power_on(card);
		return 0;
	default:
		return -EOPNOTSUPP;
	}
}
