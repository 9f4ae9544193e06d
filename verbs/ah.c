// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The kernel's address handles; libmthca makes its own. None of this sleeps
 * unless the caller allows it.
 *
 * On a mem-free card a UD send carries the whole address vector. In Tavor mode it
 * carries a pointer to one. That lies in the card's own memory while there is
 * room and we can write there, and otherwise in the host's.
 */

#include <linux/dmapool.h>

#include "mem/alloc.h"
#include "mem/table_write.h"
#include "verbs/ah.h"
#include "verbs/av.h"
#include "verbs/pd.h"

#define MTHCA_AV_SIZE	sizeof(struct mthca_hw_av)

struct mthca_av_table {
	struct mthca_pool on_card;
	struct dma_pool *in_host;
	spinlock_t lock;		/* guards the list */
	struct list_head handles;	/* those on the card, whose vectors a reset wipes */
};

/**
 * mthca_av_table_init() - get ready to keep address vectors for a card in Tavor
 *	mode
 * @dev: the device
 *
 * Return: 0 or a negative error.
 */
int mthca_av_table_init(struct mthca_dev *dev)
{
	u32 size = mthca_table_writable_size(dev, MTHCA_TABLE_AV);
	struct mthca_av_table *table = kzalloc(sizeof(*table), GFP_KERNEL);

	if (!table)
		return -ENOMEM;
	dev->av_table = table;
	spin_lock_init(&table->lock);
	INIT_LIST_HEAD(&table->handles);
	table->in_host = dma_pool_create("mthca_av", &dev->pdev->dev, MTHCA_AV_SIZE, MTHCA_AV_SIZE,
					 0);
	if (!table->in_host || mthca_pool_init(&table->on_card, 0, size / MTHCA_AV_SIZE)) {
		mthca_av_table_cleanup(dev);
		return -ENOMEM;
	}
	return 0;
}

/**
 * mthca_av_table_cleanup() - undo mthca_av_table_init()
 * @dev: the device
 */
void mthca_av_table_cleanup(struct mthca_dev *dev)
{
	mthca_pool_cleanup(&dev->av_table->on_card);
	dma_pool_destroy(dev->av_table->in_host);
	kfree(dev->av_table);
}

/* Finds a place for the copy that a chip in Tavor mode reads. */
static int mthca_ah_alloc(struct mthca_dev *dev, struct mthca_ah *ah, gfp_t gfp)
{
	dma_addr_t dma;
	u64 address;

	ah->table_index = mthca_pool_get(&dev->av_table->on_card, false);
	if (ah->table_index >= 0) {
		address = mthca_table_address(mthca_table(dev, MTHCA_TABLE_AV), ah->table_index);
	} else {
		ah->host_copy = dma_pool_alloc(dev->av_table->in_host, gfp, &dma);
		if (!ah->host_copy)
			return -ENOMEM;
		address = dma;
	}
	ah->av_pointer.lkey = cpu_to_be32(ah->ib.pd->local_dma_lkey);
	ah->av_pointer.address = cpu_to_be64(address);
	return 0;
}

/* The caller holds the table's lock. */
static void mthca_ah_write_to_card(struct mthca_dev *dev, struct mthca_ah *ah)
{
	list_add_tail(&ah->node, &dev->av_table->handles);
	mthca_table_write(dev, MTHCA_TABLE_AV, ah->table_index * MTHCA_AV_SIZE, &ah->av,
			  MTHCA_AV_SIZE);
}

static void mthca_ah_install(struct mthca_dev *dev, struct mthca_ah *ah)
{
	unsigned long flags;

	if (ah->host_copy) {
		*ah->host_copy = ah->av;
		return;
	}
	spin_lock_irqsave(&dev->av_table->lock, flags);
	mthca_ah_write_to_card(dev, ah);
	spin_unlock_irqrestore(&dev->av_table->lock, flags);
}

/**
 * mthca_av_table_replay() - write the address vectors to the card's memory
 *	again, each in its place
 * @dev: the device
 *
 * Handles come and go meanwhile, since those verbs cannot wait for a replay.
 *
 * Return: 0.
 */
int mthca_av_table_replay(struct mthca_dev *dev)
{
	struct mthca_av_table *table = dev->av_table;
	LIST_HEAD(wiped);

	spin_lock_irq(&table->lock);
	list_splice_init(&table->handles, &wiped);
	while (!list_empty(&wiped)) {
		struct mthca_ah *ah = list_first_entry(&wiped, struct mthca_ah, node);

		list_del(&ah->node);
		mthca_ah_write_to_card(dev, ah);
		/* There may be thousands, so interrupts get their turn. */
		spin_unlock_irq(&table->lock);
		spin_lock_irq(&table->lock);
	}
	spin_unlock_irq(&table->lock);
	return 0;
}

/**
 * mthca_create_ah() - make an address handle
 * @ibah: the address handle
 * @init: the address, and whether the caller may sleep
 * @udata: is always NULL
 *
 * Return: 0 or a negative error.
 */
int mthca_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init, struct ib_udata *udata)
{
	gfp_t gfp = init->flags & RDMA_CREATE_AH_SLEEPABLE ? GFP_KERNEL : GFP_ATOMIC;
	struct mthca_dev *dev = to_mthca(ibah->device);
	const struct rdma_ah_attr *attr = init->ah_attr;
	u32 port_num = rdma_ah_get_port_num(attr);
	struct mthca_ah *ah = to_mthca_ah(ibah);
	struct mthca_hw_av *av = &ah->av;
	int err;

	err = mthca_av_check(dev, attr, port_num);
	if (err)
		return err;

	av->port_pdn = be32_encode_bits(port_num, MTHCA_AV_PORT) | cpu_to_be32(mthca_pdn(ibah->pd));
	mthca_av_encode(dev, av, attr, port_num, (port_num - 1) * dev->limits.gids);
	av->gid_rate |= cpu_to_be32(MTHCA_AV_MAX_MESSAGE);
	if (!(rdma_ah_get_ah_flags(attr) & IB_AH_GRH))
		av->dgid[3] = cpu_to_be32(MTHCA_AV_NO_DGID);
	if (dev->memfree)
		return 0;

	err = mthca_ah_alloc(dev, ah, gfp);
	if (!err)
		mthca_ah_install(dev, ah);
	return err;
}

/**
 * mthca_query_ah() - tell an address handle's address
 * @ibah: the address handle
 * @attr: gets it
 *
 * Return: 0.
 */
int mthca_query_ah(struct ib_ah *ibah, struct rdma_ah_attr *attr)
{
	mthca_av_decode(to_mthca(ibah->device), attr, &to_mthca_ah(ibah)->av);
	return 0;
}

/**
 * mthca_destroy_ah() - destroy an address handle that no outstanding send uses
 * @ibah: the address handle
 * @flags: are ignored, since this never sleeps
 *
 * Return: 0.
 */
int mthca_destroy_ah(struct ib_ah *ibah, u32 flags)
{
	struct mthca_dev *dev = to_mthca(ibah->device);
	struct mthca_ah *ah = to_mthca_ah(ibah);
	unsigned long irq_flags;

	if (ah->host_copy) {
		dma_pool_free(dev->av_table->in_host, ah->host_copy,
			      be64_to_cpu(ah->av_pointer.address));
	} else if (!dev->memfree) {
		spin_lock_irqsave(&dev->av_table->lock, irq_flags);
		list_del(&ah->node);
		spin_unlock_irqrestore(&dev->av_table->lock, irq_flags);
		mthca_pool_put(&dev->av_table->on_card, ah->table_index);
	}
	return 0;
}
