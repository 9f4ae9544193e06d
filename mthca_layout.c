// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* How large the chip's tables are and where they lie. Pure arithmetic. */

#include <linux/sort.h>

#include "dev.h"
#include "hw/qp.h"

/* libmthca needs this many QPs; the others let the MAD layer start. */
#define MTHCA_MIN_QPS		256
#define MTHCA_MIN_GROUPS	2
#define MTHCA_MIN_SPARE		64
#define MTHCA_MIN_MTT_ENTRIES	4096
#define MTHCA_MAX_OBJECTS	BIT(24)
#define MTHCA_MAX_READS		128
#define MTHCA_MAX_GROUPS	BIT(17)
#define MTHCA_MAX_FAST_KEY_MPTS	BIT(23)

/* The parameter that a user would lower to shrink each table */
static const char * const mthca_area_params[MTHCA_AREAS] = {
	[MTHCA_AREA_QP] = "num_qp",
	[MTHCA_AREA_QP_EXTENSION] = "num_qp",
	[MTHCA_AREA_RDB] = "num_qp or rdb_per_qp",
	[MTHCA_AREA_CQ] = "num_cq",
	[MTHCA_AREA_MPT] = "num_mpt",
	[MTHCA_AREA_MTT] = "num_mtt or log_mtts_per_seg",
	[MTHCA_AREA_GROUP] = "num_mcg",
	[MTHCA_AREA_AV] = "num_udav",
};

static void mthca_fit(struct mthca_dev *dev, const char *name, int *value,
		      u32 least, u32 most)
{
	u32 right = max(least, min_t(u32, *value, most));

	if (right == *value)
		return;
	mthca_warn(dev, "%s=%d is beyond this card's limits, %u to %u; using %u\n",
		   name, *value, least, most, right);
	*value = right;
}

/*
 * The default sizes have run on every card. So firmware that claims less does
 * not fill that field in, and only what the field can express is a limit.
 */
static u32 mthca_believe(u32 claimed, u32 usual, u32 most)
{
	return claimed < usual ? most : min(claimed, most);
}

static void mthca_fit_sizes(struct mthca_dev *dev, struct mthca_sizes *sizes)
{
	static const struct mthca_sizes usual = MTHCA_DEFAULT_SIZES;
	const struct mthca_limits *limits = &dev->limits;
	u32 entries_shift, rdbs, reads;

#define FIT(name, least, claimed, most)					\
	mthca_fit(dev, #name, &sizes->name, roundup_pow_of_two(least),	\
		  mthca_believe(claimed, usual.name, most))

	FIT(num_qp, max_t(u32, limits->qp.reserved + MTHCA_MIN_SPARE, MTHCA_MIN_QPS),
	    limits->qp.max, MTHCA_MAX_OBJECTS);
	rdbs = mthca_believe(limits->max_rdbs, usual.num_qp * usual.rdb_per_qp, SZ_1G);
	reads = mthca_believe(limits->max_responder_reads, usual.rdb_per_qp,
			      MTHCA_MAX_READS);
	mthca_fit(dev, "rdb_per_qp", &sizes->rdb_per_qp, 1,
		  min(reads, rdbs / sizes->num_qp));
	FIT(num_cq, limits->cq.reserved + MTHCA_MIN_SPARE, limits->cq.max,
	    MTHCA_MAX_OBJECTS);
	FIT(num_mcg, MTHCA_MIN_GROUPS, limits->max_groups, MTHCA_MAX_GROUPS);
	FIT(num_mpt, limits->mpt.reserved + MTHCA_MIN_SPARE, limits->mpt.max,
	    MTHCA_MAX_OBJECTS);
	if (!dev->memfree) {
		FIT(num_udav, 1, limits->max_avs, MTHCA_MAX_OBJECTS);
		mthca_fit(dev, "log_mtts_per_seg", &sizes->log_mtts_per_seg,
			  MTHCA_TAVOR_MIN_SEGMENT_SHIFT,
			  MTHCA_MAX_SEGMENT_SHIFT);
	}
	entries_shift = dev->memfree ? sizes->log_mtts_per_seg : 0;
	FIT(num_mtt, (limits->mtt.reserved >> entries_shift) +
		     (MTHCA_MIN_MTT_ENTRIES >> sizes->log_mtts_per_seg),
	    limits->mtt.max >> entries_shift, SZ_1G);
#undef FIT
}

/* The chip writes to its own entries, so ours keep off their cache lines. */
static u32 mthca_reserved_segments(struct mthca_dev *dev, u32 segment_size)
{
	u32 reserved = dev->limits.mtt.reserved;

	if (!dev->memfree)
		return reserved;
	return DIV_ROUND_UP(ALIGN(reserved * sizeof(u64),
				  dma_get_cache_alignment()), segment_size);
}

static void mthca_size_areas(struct mthca_dev *dev,
			     const struct mthca_sizes *sizes)
{
	const struct mthca_limits *limits = &dev->limits;
	u32 segment_size = sizeof(u64) << sizes->log_mtts_per_seg;
	struct mthca_area *areas = dev->layout.areas;

#define AREA(id, how_many, bytes, firmwares)				\
	(areas[MTHCA_AREA_##id] = (struct mthca_area){			\
		.count = (how_many), .entry_size = (bytes),		\
		.reserved = (firmwares) })
	AREA(QP, sizes->num_qp, limits->qp.entry_size, limits->qp.reserved);
	AREA(QP_EXTENSION, sizes->num_qp, limits->qp_extension_size,
	     limits->qp.reserved);
	AREA(RDB, sizes->num_qp, sizes->rdb_per_qp * MTHCA_RDB_ENTRY_SIZE, 0);
	AREA(SRQ, limits->srq.max, limits->srq.entry_size, limits->srq.reserved);
	AREA(CQ, sizes->num_cq, limits->cq.entry_size, limits->cq.reserved);
	AREA(MPT, sizes->num_mpt, limits->mpt.entry_size, limits->mpt.reserved);
	AREA(MTT, sizes->num_mtt, segment_size,
	     mthca_reserved_segments(dev, segment_size));
	AREA(EQ, min_t(u32, limits->eq.max, MTHCA_MAX_EQS),
	     limits->eq.entry_size, limits->eq.reserved);
	AREA(GROUP, sizes->num_mcg, sizeof(struct mthca_hw_group), 0);
	AREA(UAR_SCRATCH, limits->uar.max, limits->uar.entry_size, 0);
	if (dev->memfree)
		AREA(UAR_CONTEXT, limits->uar.max, MTHCA_UAR_CONTEXT_SIZE, 0);
	else
		AREA(AV, sizes->num_udav, sizeof(struct mthca_hw_av), 0);
#undef AREA

	for (int id = 0; id < MTHCA_AREAS; id++) {
		areas[id].size = (u64)areas[id].count * areas[id].entry_size;
		/* Context memory comes in host pages, which no tables share. */
		if (dev->memfree)
			areas[id].size = max_t(u64, areas[id].size, PAGE_SIZE);
	}
}

static int mthca_larger_first(const void *a, const void *b)
{
	const struct mthca_area *left = *(const struct mthca_area * const *)a;
	const struct mthca_area *right = *(const struct mthca_area * const *)b;

	if (left->size != right->size)
		return left->size > right->size ? -1 : 1;
	return left < right ? -1 : 1;
}

/* Sizes are powers of two, so falling order aligns each table without gaps. */
static int mthca_place_areas(struct mthca_dev *dev)
{
	u64 start = dev->memfree ? 0 : dev->fw.ddr_start;
	u64 room = dev->memfree ? dev->limits.max_icm : dev->fw.ddr_end - start;
	struct mthca_layout *layout = &dev->layout;
	struct mthca_area *order[MTHCA_AREAS];
	const char *culprit = NULL;
	u64 next = start;

	for (int id = 0; id < MTHCA_AREAS; id++)
		order[id] = &layout->areas[id];
	sort(order, MTHCA_AREAS, sizeof(order[0]), mthca_larger_first, NULL);

	for (int i = 0; i < MTHCA_AREAS && order[i]->size; i++) {
		order[i]->base = ALIGN(next, order[i]->size);
		next = order[i]->base + order[i]->size;
		culprit = culprit ?: mthca_area_params[order[i] - layout->areas];
	}

	layout->size = next - start;
	if (layout->size <= room)
		return 0;
	mthca_err(dev, "The tables need %llu KiB, but the card has room for %llu; lower %s\n",
		  layout->size / SZ_1K, room / SZ_1K, culprit);
	return -ENOMEM;
}

int mthca_layout_plan(struct mthca_dev *dev)
{
	struct mthca_sizes sizes = mthca_params.sizes;
	struct mthca_layout *layout = &dev->layout;

	mthca_fit_sizes(dev, &sizes);
	layout->reads_per_qp = sizes.rdb_per_qp;
	layout->segment_shift = sizes.log_mtts_per_seg;
	layout->first_special_qp = ALIGN(dev->limits.qp.reserved, 2);
	layout->fast_keys = dev->card->chip->sinai &&
			    sizes.num_mpt <= MTHCA_MAX_FAST_KEY_MPTS;

	mthca_size_areas(dev, &sizes);
	return mthca_place_areas(dev);
}
