// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Working out how large the chip's tables are and where they lie. */

#include <linux/sort.h>

#include "base/params.h"
#include "dev.h"
#include "hw/management.h"
#include "hw/memory.h"
#include "hw/qp.h"

/* libmthca needs this many QPs. The other minimums let the MAD layer start. */
#define MTHCA_MIN_QPS			256
#define MTHCA_MIN_MGMS			2
#define MTHCA_MIN_SPARE			64
#define MTHCA_MIN_MTT_ENTRIES		4096

#define MTHCA_MAX_OBJECTS		BIT(24)
#define MTHCA_MAX_READS			128
#define MTHCA_MAX_MGMS			BIT(17)
#define MTHCA_MAX_SINAI_KEY_MPTS	BIT(23)

/* The parameter that a user would lower to shrink each table */
static const char * const mthca_table_params[MTHCA_TABLES] = {
	[MTHCA_TABLE_QP] = "num_qp",
	[MTHCA_TABLE_QP_EXTENSION] = "num_qp",
	[MTHCA_TABLE_RDB] = "num_qp or rdb_per_qp",
	[MTHCA_TABLE_CQ] = "num_cq",
	[MTHCA_TABLE_MPT] = "num_mpt",
	[MTHCA_TABLE_MTT] = "num_mtt or log_mtts_per_seg",
	[MTHCA_TABLE_MGM] = "num_mcg",
	[MTHCA_TABLE_AV] = "num_udav",
};

static void mthca_clamp_param(struct mthca_dev *dev, const char *name, int *value, u32 least,
			      u32 most)
{
	u32 right = max(least, min_t(u32, *value, most));

	if (right == *value)
		return;
	mthca_warn(dev, "%s=%d is beyond this card's limits, %u to %u; using %u\n", name, *value,
		   least, most, right);
	*value = right;
}

/*
 * The default sizes have run on every card. So firmware that reports less than
 * the default does not fill that field in, and only the chip's formats limit us.
 */
static u32 mthca_real_limit(u32 reported, u32 default_size, u32 format_limit)
{
	return reported < default_size ? format_limit : min(reported, format_limit);
}

static void mthca_clamp_sizes(struct mthca_dev *dev, struct mthca_sizes *sizes)
{
	static const struct mthca_sizes defaults = MTHCA_DEFAULT_SIZES;
	const struct mthca_limits *limits = &dev->limits;
	u32 to_segments, rdbs, reads;

#define CLAMP(name, least, reported, format_limit)				\
	mthca_clamp_param(dev, #name, &sizes->name, roundup_pow_of_two(least),	\
			  mthca_real_limit(reported, defaults.name, format_limit))

	CLAMP(num_qp, max_t(u32, limits->qp.reserved + MTHCA_MIN_SPARE, MTHCA_MIN_QPS),
	      limits->qp.max, MTHCA_MAX_OBJECTS);
	rdbs = mthca_real_limit(limits->max_rdbs, defaults.num_qp * defaults.rdb_per_qp, SZ_1G);
	reads = mthca_real_limit(limits->max_responder_reads, defaults.rdb_per_qp, MTHCA_MAX_READS);
	mthca_clamp_param(dev, "rdb_per_qp", &sizes->rdb_per_qp, 1,
			  min(reads, rdbs / sizes->num_qp));
	CLAMP(num_cq, limits->cq.reserved + MTHCA_MIN_SPARE, limits->cq.max, MTHCA_MAX_OBJECTS);
	CLAMP(num_mcg, MTHCA_MIN_MGMS, limits->max_mgms, MTHCA_MAX_MGMS);
	CLAMP(num_mpt, limits->mpt.reserved + MTHCA_MIN_SPARE, limits->mpt.max, MTHCA_MAX_OBJECTS);
	if (!dev->memfree) {
		CLAMP(num_udav, 1, limits->max_avs, MTHCA_MAX_OBJECTS);
		mthca_clamp_param(dev, "log_mtts_per_seg", &sizes->log_mtts_per_seg,
				  MTHCA_TAVOR_MIN_SEGMENT_SHIFT, MTHCA_MAX_SEGMENT_SHIFT);
	}

	/* num_mtt counts segments, but mem-free firmware counts entries. */
	to_segments = dev->memfree ? sizes->log_mtts_per_seg : 0;
	CLAMP(num_mtt, (limits->mtt.reserved >> to_segments) +
		       (MTHCA_MIN_MTT_ENTRIES >> sizes->log_mtts_per_seg),
	      limits->mtt.max >> to_segments, SZ_1G);
#undef CLAMP
}

/* The chip writes to its own entries, so ours must not share a cache line with them. */
static u32 mthca_reserved_segments(struct mthca_dev *dev, u32 segment_size)
{
	u32 reserved = dev->limits.mtt.reserved;

	if (!dev->memfree)
		return reserved;
	return DIV_ROUND_UP(ALIGN(reserved * sizeof(u64), dma_get_cache_alignment()), segment_size);
}

static void mthca_size_tables(struct mthca_dev *dev, const struct mthca_sizes *sizes)
{
	const struct mthca_limits *limits = &dev->limits;
	u32 segment_size = sizeof(u64) << sizes->log_mtts_per_seg;
	struct mthca_table *tables = dev->profile.tables;

#define TABLE(id, entries, bytes_each, firmware_entries)				\
	(tables[MTHCA_TABLE_##id] = (struct mthca_table){				\
		.count = (entries), .entry_size = (bytes_each), .reserved = (firmware_entries) })

	TABLE(QP, sizes->num_qp, limits->qp.entry_size, limits->qp.reserved);
	TABLE(QP_EXTENSION, sizes->num_qp, limits->qp_extension_size, limits->qp.reserved);
	TABLE(RDB, sizes->num_qp, sizes->rdb_per_qp * MTHCA_RDB_ENTRY_SIZE, 0);
	TABLE(SRQ, limits->srq.max, limits->srq.entry_size, limits->srq.reserved);
	TABLE(CQ, sizes->num_cq, limits->cq.entry_size, limits->cq.reserved);
	TABLE(MPT, sizes->num_mpt, limits->mpt.entry_size, limits->mpt.reserved);
	TABLE(MTT, sizes->num_mtt, segment_size, mthca_reserved_segments(dev, segment_size));
	TABLE(EQ, min_t(u32, limits->eq.max, MTHCA_MAX_EQS), limits->eq.entry_size,
	      limits->eq.reserved);
	TABLE(MGM, sizes->num_mcg, sizeof(struct mthca_hw_mgm), 0);
	TABLE(UAR_SCRATCH, limits->uar.max, limits->uar.entry_size, 0);
	if (dev->memfree)
		TABLE(UAR_CONTEXT, limits->uar.max, MTHCA_UAR_CONTEXT_SIZE, 0);
	else
		TABLE(AV, sizes->num_udav, sizeof(struct mthca_hw_av), 0);
#undef TABLE

	for (int id = 0; id < MTHCA_TABLES; id++) {
		tables[id].size = (u64)tables[id].count * tables[id].entry_size;
		/* ICM is backed by whole host pages, which two tables must not share. */
		if (dev->memfree)
			tables[id].size = max_t(u64, tables[id].size, PAGE_SIZE);
	}
}

static int mthca_larger_first(const void *a, const void *b)
{
	const struct mthca_table *left = *(const struct mthca_table * const *)a;
	const struct mthca_table *right = *(const struct mthca_table * const *)b;

	if (left->size != right->size)
		return left->size > right->size ? -1 : 1;
	return left < right ? -1 : 1;
}

/* Each table must be aligned to its size, a power of two. Largest first leaves no gaps. */
static int mthca_place_tables(struct mthca_dev *dev)
{
	u64 start = dev->memfree ? 0 : dev->fw.ddr_start;
	u64 room = dev->memfree ? dev->limits.max_icm : dev->fw.ddr_end - start;
	struct mthca_profile *profile = &dev->profile;
	struct mthca_table *order[MTHCA_TABLES];
	const char *param_to_lower = NULL;
	u64 next = start;

	for (int id = 0; id < MTHCA_TABLES; id++)
		order[id] = &profile->tables[id];
	sort(order, MTHCA_TABLES, sizeof(order[0]), mthca_larger_first, NULL);

	for (int i = 0; i < MTHCA_TABLES && order[i]->size; i++) {
		order[i]->base = ALIGN(next, order[i]->size);
		next = order[i]->base + order[i]->size;
		if (!param_to_lower)
			param_to_lower = mthca_table_params[order[i] - profile->tables];
	}
	profile->size = next - start;
	if (profile->size <= room)
		return 0;

	mthca_err(dev, "The tables need %llu KiB, but the card has room for %llu; lower %s\n",
		  profile->size / SZ_1K, room / SZ_1K, param_to_lower);
	return -ENOMEM;
}

/**
 * mthca_profile_plan() - fill the device's profile, from the parameters and the
 *	card's limits
 * @dev: the device
 *
 * Return: 0, or -ENOMEM if the tables do not fit.
 */
int mthca_profile_plan(struct mthca_dev *dev)
{
	struct mthca_sizes sizes = mthca_params.sizes;
	struct mthca_profile *profile = &dev->profile;

	mthca_clamp_sizes(dev, &sizes);
	profile->rdb_per_qp = sizes.rdb_per_qp;
	profile->segment_shift = sizes.log_mtts_per_seg;
	profile->first_special_qpn = ALIGN(dev->limits.qp.reserved, 2);
	profile->sinai_keys = dev->card->chip->sinai && sizes.num_mpt <= MTHCA_MAX_SINAI_KEY_MPTS;
	mthca_size_tables(dev, &sizes);
	return mthca_place_tables(dev);
}
