/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * A card that records what the driver does, and answers just enough to come up.
 * Its numbers are written out from the hardware reference: taking them from
 * include/hw/ would let a mistake there cancel itself.
 */
#ifndef FAKE_H
#define FAKE_H

#include <kunit/test.h>

#include "dev.h"
#include "fake_bus.h"
#include "fake_devlink.h"

#define FAKE_BAR0		0xd0000000
#define FAKE_BAR2		0xd0800000
#define FAKE_BAR4		0xd8000000
/* The chip's own view of its memory, and how much of that is backed */
#define FAKE_DDR		0xfce0000000ULL
#define FAKE_DDR_BACKED		SZ_2M
#define FAKE_UARS		3
#define FAKE_KERNEL_UAR		(2 * PAGE_SIZE)
#define FAKE_HCR		0x80680
#define FAKE_ERROR_BUFFER	0x82a50
#define FAKE_RESET		0xf0010
#define FAKE_EQS		32
#define FAKE_MGMS		16
#define FAKE_KINDS		10
#define FAKE_USER_DMA		0x40000000
#define FAKE_FIRMWARES_WORD	0xf1f2f3f4
enum {
	CMD_SYS_EN = 0x01, CMD_QUERY_DEV_LIM = 0x03, CMD_QUERY_FW = 0x04,
	CMD_QUERY_DDR = 0x05, CMD_QUERY_ADAPTER = 0x06, CMD_INIT_HCA = 0x07,
	CMD_INIT_IB = 0x09, CMD_CLOSE_IB = 0x0a, CMD_SW2HW_MPT = 0x0d,
	CMD_HW2SW_MPT = 0x0f, CMD_WRITE_MTT = 0x11, CMD_MAP_EQ = 0x12,
	CMD_SW2HW_EQ = 0x13, CMD_SW2HW_CQ = 0x16, CMD_QUERY_CQ = 0x18, CMD_RST2INIT = 0x19,
	CMD_INIT2RTR = 0x1a, CMD_RTR2RTS = 0x1b, CMD_RTS2RTS = 0x1c,
	CMD_2ERR = 0x1e, CMD_RTS2SQD = 0x1f, CMD_2RST = 0x21,
	CMD_QUERY_QP = 0x22, CMD_MAD_IFC = 0x24, CMD_RESIZE_CQ = 0x2c,
	CMD_SYNC_TPT = 0x2f, CMD_NOP = 0x31, CMD_SW2HW_SRQ = 0x35,
	CMD_SET_IB = 0x0c, CMD_HW2SW_CQ = 0x17, CMD_ARM_SRQ = 0x40,
	CMD_HW2SW_EQ = 0x14, CMD_HW2SW_SRQ = 0x36, CMD_READ_MGM = 0x25,
	CMD_ENABLE_LAM = 0xff8, CMD_UNMAP_ICM = 0xff9, CMD_MAP_ICM = 0xffa,
	CMD_SET_ICM_SIZE = 0xffd, CMD_SYS_DIS = 0x02, CMD_CLOSE_HCA = 0x08,
	CMD_CONF_SPECIAL_QP = 0x23, CMD_WRITE_MGM = 0x26, CMD_UNMAP_ICM_AUX = 0xffb,
	CMD_MAP_ICM_AUX = 0xffc, CMD_UNMAP_FA = 0xffe, CMD_MAP_FA = 0xfff,
};

/* A column of chapter 03, section 6 */
struct fake_type {
	const char *name;
	struct mthca_chip chip;
	u16 device;
	u16 firmware[3];
	u8 log_commands;
	u32 flags;
	u32 port_word;
	u8 qp_extension_size;
};

enum fake_space { FAKE_REGS, FAKE_UAR, FAKE_CONFIG, FAKE_BRIDGE, FAKE_SLEEP };

/* A write to a BAR, any access to configuration space, or a pause */
struct fake_access {
	enum fake_space space;
	bool write;
	u32 offset;
	u32 value;
};

struct fake_command {
	u16 opcode;
	u8 op_mod;
	bool by_event;
	u16 token;
	u32 in_mod;
	u64 in, out;
	__be32 mailbox[0x80];		/* the start of the input, if it has one */
};

struct fake_eq {
	u32 lkey, slots, producer;
	u8 interrupt;
};

/* What firmware answers; a case may edit this at any time. */
struct fake_replies {
	__be32 firmware[0x40], ddr[0x40], limits[0x40], adapter[0x40];
	__be32 qp[0x80];
	u32 fired_cqn;			/* all other CQs are armed */
	u8 link_width, link_speed;
	u64 result;
	u16 refused;			/* this opcode gets @status */
	u8 status;
	u16 ignored;			/* and this one no answer at all */
	bool mute;			/* answers raise no interrupt */
	void (*during)(const struct fake_command *command);
};

/* What firmware holds, until a reset */
struct fake_objects {
	int counts[FAKE_KINDS];		/* as fake_objects.c lists them */
	u64 events;			/* the types that have an EQ */
	u32 special_qpns[2];
	__be32 mgms[FAKE_MGMS][0x40];
};

struct fake_card {
	const struct fake_type *type;
	struct mthca_card card;
	struct pci_dev pdev, bridge;
	struct pci_bus bus, parent_bus;
	struct fake_action {
		void (*run)(void *data);
		void *data;
	} actions[3];			/* for the unbind */
	unsigned int action_count;
	int registrations;		/* see fake_register() */
	unsigned int saved_states;
	int read_size;
	bool bus_refuses_reads;
	bool bounces;			/* as with swiotlb=force */
	struct mthca_dev *registering;
	void (*at_registration)(void);
	unsigned long port_events[2];	/* a bit for each type that a port has had */
	struct delayed_work *paused;
	unsigned long pause;		/* in jiffies */

	void *regs, *uars, *ddr;
	u32 config[2][64];		/* the card's, then the bridge's */
	unsigned int slow_return;	/* reads that fail after a reset */
	unsigned int absent_reads;
	atomic_t blocks, maps;		/* of DMA memory and of BARs, now held */
	atomic_t allocations, pins;	/* of other memory, and of a process's pages */
	unsigned long numbers;		/* driver_numbers_in_use() after the start */
	long numbers_left;		/* how many more that were before the stop */
	atomic_t steps_to_fault;
	enum fake_step fault;		/* the step that has been made to fail */
	u32 bus_offset;			/* what the host adds to DMA addresses */
	void (*at_barrier)(void);	/* the chip looks at memory */
	void (*at_sleep)(void);		/* the driver waits for the chip's reset */
	void (*at_print)(void);
	u64 now;			/* in nanoseconds; see fake_pass_time() */
	struct hrtimer *timer;		/* the one that is running */
	u64 timer_end;
	struct {
		irq_handler_t handler;
		void *data;
		bool has_cpu;
	} irqs[FAKE_EQS];

	struct fake_access accesses[1024];
	unsigned int access_count;
	spinlock_t lock;		/* guards @printed */
	char printed[1024];

	struct fake_replies replies;
	struct fake_objects objects;
	struct fake_command commands[128];	/* a ring */
	unsigned int command_count;
	u32 doorbell_words[8];
	unsigned int doorbell_count;
	u64 mpt_base, db_rec_base;
	u32 mpt_mask;
	struct fake_mapping {
		u64 address, dma, size;
		void *cpu;
	} icm[512];
	struct fake_eq eqs[FAKE_EQS];
	u32 command_eq;
};

extern struct fake_card *fake;

static inline u64 fake_be64(const __be32 *words)
{
	return (u64)be32_to_cpu(words[0]) << 32 | be32_to_cpu(words[1]);
}

static inline void fake_put(__be32 *words, u32 offset, u32 value)
{
	words[offset / 4] = cpu_to_be32(value);
}

static inline u32 fake_get(const __be32 *words, u32 offset)
{
	return be32_to_cpu(words[offset / 4]);
}

void *fake_host_memory(u64 dma);
irqreturn_t fake_interrupt(unsigned int irq);
void fake_pass_time(u64 nanoseconds);
void fake_fail_step(unsigned int number);

void fake_firmware_init(void);
void fake_firmware_written(enum fake_space space, u32 offset, u32 value);
void *fake_table(u64 address);
__be32 *fake_mpt(u32 key);
void *fake_region(u32 key, u32 address);
__be32 *fake_db_rec(u32 index);
__be32 *fake_add_event(u32 eq, u8 type, u32 object, u32 detail);
irqreturn_t fake_fire(u32 eq);
const struct fake_command *fake_find(u16 opcode);
void fake_count_objects(const struct fake_command *command);
void fake_count_refusal(const struct fake_command *command);
const char *fake_object_left(void);

#endif
