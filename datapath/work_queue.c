// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The rare part of what sends and receives share. The rest is in work_queue.h. */

#include "datapath/work_queue.h"

/**
 * mthca_set_odd_data_segs() - write a list that has an entry of 0 bytes, or of
 *	2 GiB or more
 * @segs: where in the WQE
 * @sges: the consumer's entries
 * @count: how many there are
 *
 * The chip takes a length of 0 for 2 GiB, so empty entries are left out.
 *
 * Return: how many segments it has written, or -EINVAL if an entry is too long.
 */
int mthca_set_odd_data_segs(struct mthca_hw_data_seg *segs, const struct ib_sge *sges, u32 count)
{
	int written = 0;

	for (u32 i = 0; i < count; i++) {
		if (sges[i].length > MTHCA_DATA_MAX)
			return -EINVAL;
		if (!sges[i].length)
			continue;
		mthca_set_data_seg(&segs[written], &sges[i]);
		if (sges[i].length == MTHCA_DATA_MAX)
			segs[written].length = 0;
		written++;
	}
	return written;
}
