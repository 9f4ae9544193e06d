// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Polling never enters the kernel, so a process that polls would not learn that the
 * card has failed. The provider therefore names a word of its memory, which we set.
 * Unlike a page that we would map for it, that word outlasts the device.
 */

#include <linux/highmem.h>

#include "base/fatal.h"
#include "verbs/lost_flag.h"

/**
 * mthca_lost_flag_pin() - accept the word that the calling process has named
 * @dev: the device
 * @flag: is zeroed, and gets the word's place
 * @address: of the word, or 0 for none
 *
 * Return: 0 or a negative error.
 */
int mthca_lost_flag_pin(struct mthca_dev *dev, struct mthca_lost_flag *flag, u64 address)
{
	if (!address)
		return 0;
	if (!IS_ALIGNED(address, sizeof(u32)) || address > ULONG_MAX)
		return mthca_refuse(dev, -EINVAL, "%#llx is not the address of a word", address);
	if (pin_user_pages_fast(address & PAGE_MASK, 1, FOLL_WRITE | FOLL_LONGTERM,
				&flag->page) != 1)
		return mthca_refuse(dev, -EFAULT, "cannot pin the word at %#llx", address);
	flag->offset = offset_in_page(address);
	return 0;
}

/**
 * mthca_lost_flag_raise() - set the word, if there is one
 * @flag: its place
 *
 * Context: the chip will write nothing more for the process.
 */
void mthca_lost_flag_raise(const struct mthca_lost_flag *flag)
{
	u32 *word;

	if (!flag->page)
		return;
	word = kmap_local_page(flag->page) + flag->offset;
	WRITE_ONCE(*word, 1);
	kunmap_local(word);
	flush_dcache_page(flag->page);
}

/**
 * mthca_lost_flag_unpin() - undo mthca_lost_flag_pin()
 * @flag: the word's place
 */
void mthca_lost_flag_unpin(struct mthca_lost_flag *flag)
{
	if (flag->page)
		unpin_user_pages_dirty_lock(&flag->page, 1, true);
}
