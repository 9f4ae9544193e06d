/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Address vectors and static rates: hardware reference, chapter 10. */
#ifndef MTHCA_HW_AV_H
#define MTHCA_HW_AV_H

#include "hw/types.h"

/* An address vector. A QP's path has the same form, with a few more fields. */
struct mthca_hw_av {
	union {				/* 0x00 */
		__be32 port_pdn;
		__be32 port_pkey;	/* in a path */
	};
	__be32 lids;			/* 0x04 */
	__be32 gid_rate;		/* 0x08 */
	__be32 sl_flow;			/* 0x0c */
	__be32 dgid[4];
};

static_assert(sizeof(struct mthca_hw_av) == 32);

#define MTHCA_AV_PORT			GENMASK(25, 24)

#define MTHCA_AV_GRH			BIT(23)
#define MTHCA_AV_PATH_BITS		GENMASK(22, 16)
#define MTHCA_AV_DLID			GENMASK(15, 0)

#define MTHCA_AV_GID_INDEX		GENMASK(21, 16)
#define MTHCA_AV_RATE			GENMASK(10, 8)
#define MTHCA_AV_HOP_LIMIT		GENMASK(7, 0)

#define MTHCA_AV_SL			GENMASK(31, 28)
#define MTHCA_AV_CLASS			GENMASK(27, 20)
#define MTHCA_AV_FLOW_LABEL		GENMASK(19, 0)

/* In the word with the rate; not in a path */
#define MTHCA_AV_MAX_MESSAGE		GENMASK(13, 12)
/* The last word of the DGID when there is no GRH */
#define MTHCA_AV_NO_DGID		2

/* Rate code 0 is the port's own rate, and every firmware knows code 1. */
#define MTHCA_RATE_FULL			0
#define MTHCA_RATE_FALLBACK		1
#define MTHCA_RATE_TAVOR_SINGLE		1
#define MTHCA_RATE_TAVOR_QUADRUPLE	2
#define MTHCA_RATE_TAVOR_DOUBLE		3
#define MTHCA_RATE_MEMFREE_QUARTER	1
#define MTHCA_RATE_MEMFREE_EIGHTH	2
#define MTHCA_RATE_MEMFREE_HALF		3
#define MTHCA_RATE_CODES		4

/* @wanted and @full, the port's, count 2.5 Gb/s. @known has a bit for each code that works. */
static inline u8 mthca_rate_code(int wanted, int full, u32 known, bool memfree)
{
	u8 code = MTHCA_RATE_FULL;

	if (wanted <= 0 || wanted >= full)
		return MTHCA_RATE_FULL;

	if (memfree) {
		/* The largest share that is not too fast, or else the smallest */
		if (full <= 2 * wanted)
			code = MTHCA_RATE_MEMFREE_HALF;
		else if (full <= 4 * wanted)
			code = MTHCA_RATE_MEMFREE_QUARTER;
		else
			code = MTHCA_RATE_MEMFREE_EIGHTH;
	} else if (wanted == 1) {
		code = MTHCA_RATE_TAVOR_SINGLE;
	} else if (wanted == 2) {
		code = MTHCA_RATE_TAVOR_DOUBLE;
	} else if (wanted == 4) {
		code = MTHCA_RATE_TAVOR_QUADRUPLE;
	}
	return known & BIT(code) ? code : MTHCA_RATE_FALLBACK;
}

#endif
