/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The card as the host sees it: the vfio-user link, PCI, DMA, interrupts and registers. */
#ifndef MODEL_BUS_H
#define MODEL_BUS_H

#include "base/containers.h"
#include "base/loop.h"
#include "config.h"

/* vfio.c, vfio_device.c */

#define VFIO_MAX_FDS		MAX_VECTORS
#define VFIO_MAX_DATA		4096
#define VFIO_BUFFER_BYTES	(64 * KIB)

struct fd_list {
	int fds[VFIO_MAX_FDS];	/* -1 once taken */
	int count;
};

struct vfio {
	struct watch listener;
	struct watch client;
	u8 buffer[VFIO_BUFFER_BYTES];
	size_t buffered;
	struct fd_list passed;	/* came with the first message in the buffer */
	u64 last_read;		/* the guest waits for a read, so what follows it is later */
};

struct vfio_request {
	u16 command;
	const u8 *body;
	size_t bytes;
	struct fd_list *passed;
	u8 *reply;
	size_t reply_bytes;
};

void vfio_listen(struct card *card, const char *path);
bool vfio_connected(const struct card *card);
void vfio_disconnect(struct card *card);
int vfio_serve(struct card *card, struct vfio_request *request);

/* dma.c */

struct dma {
	void *mappings;		/* a tsearch() tree */
	struct mapping *recent;
	size_t count;
	LIST_HEAD(, backing) backings;
};

int dma_map(struct card *card, u64 address, u64 size, int fd, u64 offset, u32 flags);
void dma_unmap(struct card *card, u64 address, u64 size);
bool dma_mapped(struct card *card, u64 address, u64 bytes, enum direction direction);
bool dma_copy(struct card *card, u64 address, void *data, size_t bytes, enum direction direction);

/* pci.c */

#define CONFIG_BYTES 256

enum bar {
	BAR_REGISTERS = 0,
	BAR_UARS = 2,
	BAR_DDR = 4,
};

struct pci {
	u8 space[CONFIG_BYTES];
	u8 writable[CONFIG_BYTES];
	bool was_reset;		/* by software, since power-on */
	bool restoring;		/* from a reset to the next use of a BAR */
	u64 quiet_until;
};

void pci_power_on(struct card *card);
void pci_reset_controls(struct card *card);
void pci_software_reset(struct card *card);
void pci_config_read(struct card *card, u32 offset, u8 *data, u32 bytes);
void pci_config_write(struct card *card, u32 offset, const u8 *data, u32 bytes);
bool pci_decodes(struct card *card, enum bar bar, u64 offset);
u64 pci_bar_size(const struct card *card, u32 bar);
u64 pci_bar_address(const struct card *card, enum bar bar);
u16 pci_vendor(const struct card *card);
bool pci_bus_master(const struct card *card);
bool pci_intx_enabled(const struct card *card);
u32 pci_msix_vectors(const struct card *card);
u32 pci_enabled_messages(const struct card *card);

/* interrupt.c */

#define INTERRUPT_MESSAGE 0x80

struct interrupts {
	int intx_fd;
	struct watch unmask;
	bool masked;
	bool pin;
	int message_fds[MAX_VECTORS];
	u32 pending;		/* messages that had no descriptor to go to */
};

void interrupts_init(struct card *card);
void interrupts_disconnect(struct card *card);
void interrupt_raise(struct card *card, u8 number);
void interrupt_clear(struct card *card, u64 pins);
bool interrupt_usable(const struct card *card, u8 number);
void intx_update(struct card *card);
void intx_mask(struct card *card, bool masked);
void intx_connect(struct card *card, int fd);
void intx_connect_unmask(struct card *card, int fd);
void message_connect(struct card *card, u32 vector, int fd);

/* registers.c */

#define ERROR_BUFFER_WORDS 16

/* The registers that QUERY_FW locates. */
enum located_register {
	REGISTER_EQ_ARM = 0x61748,
	REGISTER_EQ_CONSUMER = 0x72000,
	REGISTER_ERROR_BUFFER = 0x82a50,
	REGISTER_CLEAR_INTERRUPT = 0xf00d8,
};

u64 register_offset(const struct card *card, u32 usual);
void bar_read(struct card *card, enum bar bar, u64 offset, u8 *data, u32 bytes);
void bar_write(struct card *card, enum bar bar, u64 offset, u8 *data, u32 bytes);

/* uar.c */

#define NO_UAR UINT32_MAX

struct doorbell {
	u32 uar;
	u32 high;
	u32 low;
};

void uar_write(struct card *card, u64 offset, const u8 *data, u32 bytes);
bool uar_claim(struct card *card, u32 uar, const char *user);
bool uar_of_process(const struct card *card, u32 uar);
u64 uar_area(const struct card *card);

#endif
