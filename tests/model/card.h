/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* One modelled card. Its parts are grouped by what makes it forget them. */
#ifndef MODEL_CARD_H
#define MODEL_CARD_H

#include "control/control.h"
#include "control/counters.h"
#include "control/transcript.h"
#include "firmware/command.h"
#include "transport/qp.h"

#define MAX_CARDS	32
#define INIT_HCA_BYTES	0x200

/* From INIT_HCA to CLOSE_HCA. */
struct hca {
	u8 parameters[INIT_HCA_BYTES];
	struct table tables[TABLE_NONE];
	bool key_optimisation;
	bool checksum;
	bool big_endian_host;
	bool check_av_port;
	u32 hash_buckets;
	u32 mtt_segment_bytes;
	u8 uar_page_bits;
	u32 uars;
	u32 kernel_uar;
	u32 special_qps[2];	/* of QP0 and QP1 on port 1 */

	struct eq *eqs[MAX_EQS];
	u8 event_eqs[EVENT_TYPES];	/* 1 + the EQ's number */
	u64 event_cause;

	/* By table index. */
	struct map cqs;
	struct map qps;
	struct map srqs;
	struct map mgms;

	struct regions regions;
	struct map rdb_users;		/* by address */
	struct map db_rec_pages;	/* by ICM page number */
	struct map half_doorbells;	/* by UAR */
	struct fifo waiting;		/* of struct completion */
	struct timer release_timer;
};

struct card {
	/* For the life of the model. */
	unsigned int number;
	const struct chip *chip;
	struct config config;
	struct counters count;
	struct rules rules;
	struct transcript transcript;
	unsigned short random[3];
	struct vfio vfio;
	struct port ports[MAX_PORTS];

	/* Until the client leaves. */
	struct dma dma;
	struct interrupts interrupts;
	struct pci pci;
	struct faults faults;

	/* Until a reset. */
	enum firmware_state state;
	enum health health;
	u8 error_type;
	bool semaphore_taken;
	u8 log_srqs;
	u64 node_guid;
	u64 system_guid;
	u8 *ddr;
	struct commands commands;
	struct icm icm;
	struct hca hca;
};

extern struct card *cards[MAX_CARDS];
extern unsigned int card_count;

struct card *card_create(const struct chip *chip);
void card_read_flash(struct card *card);
void card_close_hca(struct card *card);
void card_reset(struct card *card);
void card_power_on(struct card *card);
void card_power_off(struct card *card);
bool card_working(const struct card *card);
bool card_takes_doorbell(struct card *card);
void card_reseed(struct card *card);
u32 card_random(struct card *card, u64 limit);
__printf(2, 3) void card_log(const struct card *card, const char *format, ...);
void cards_settle(void);

#define trace(card, ...) \
	do { \
		if ((card)->config.trace) \
			card_log(card, __VA_ARGS__); \
	} while (0)

static inline bool memfree(const struct card *card)
{
	return card->chip->memfree;
}

#endif
