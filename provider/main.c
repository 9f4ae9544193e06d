// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/**
 * DOC: provider/ - libibverbs's driver for InfiniHost cards
 *
 * libibverbs loads this library into a program, and calls it for each verb. Making
 * and changing objects goes on to the kernel. Posting, polling and arming do not:
 * they write rings in the program's memory and ring the chip's doorbells, just as
 * the kernel driver's datapath/ does for the kernel.
 *
 * This file decides whether we serve a card, and context.c opens it. domain.c, mr.c,
 * ah.c, cq.c, qp.c and srq.c make objects, from the parts in queue_buf.c, db_rec.c
 * and wq.c. What runs for each message is in send.c, send_ex.c, recv.c, poll.c and
 * arm.c, and the rare completions are in poll_error.c.
 */

#include <strings.h>

#include "context.h"
#include "standalone.h"

static const struct verbs_match_ent mthca_cards[] = {
	VERBS_DRIVER_ID(RDMA_DRIVER_MTHCA),
	VERBS_PCI_MATCH(0x15b3, 0x5a44, NULL), VERBS_PCI_MATCH(0x1867, 0x5a44, NULL),
	VERBS_PCI_MATCH(0x15b3, 0x6278, NULL), VERBS_PCI_MATCH(0x1867, 0x6278, NULL),
	VERBS_PCI_MATCH(0x15b3, 0x6282, NULL), VERBS_PCI_MATCH(0x1867, 0x6282, NULL),
	VERBS_PCI_MATCH(0x15b3, 0x6274, NULL), VERBS_PCI_MATCH(0x1867, 0x6274, NULL),
	VERBS_PCI_MATCH(0x15b3, 0x5e8c, NULL), VERBS_PCI_MATCH(0x1867, 0x5e8c, NULL),
	{}
};

static bool mthca_wanted;

/* Case and the blanks around it do not count. */
static bool mthca_is_word(const char *text, const char *word)
{
	static const char blanks[] = " \t\r\n";

	text += strspn(text, blanks);
	if (strncasecmp(text, word, strlen(word)))
		return false;
	text += strlen(word);
	return !text[strspn(text, blanks)];
}

static void mthca_read_choice(void)
{
	const char *choice = getenv("MTHCA_PROVIDER") ?: "";

	if (mthca_is_word(choice, "") || mthca_is_word(choice, "new"))
		mthca_wanted = mthca_libibverbs_fits();
	else if (!mthca_is_word(choice, "stock") && !mthca_is_word(choice, "libmthca"))
		fprintf(stderr, "infinihost: MTHCA_PROVIDER is '%s', not 'new' or 'stock'; leaving the cards to libmthca\n",
			choice);
}

/*
 * A match by the driver's ID comes before libmthca's. The stock kernel driver gives no
 * ID, and the first provider to load wins. That is sure to be us only if RDMAV_DRIVERS
 * names us, so otherwise we stand back rather than win by chance.
 */
static bool mthca_match_device(struct verbs_sysfs_dev *sysfs)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	const char *first = getenv("RDMAV_DRIVERS");

	if (!sysfs->match)
		return false;
	pthread_once(&once, mthca_read_choice);
	return mthca_wanted && (sysfs->match->kind == VERBS_MATCH_DRIVER_ID ||
				(first && strstr(first, "infinihost")));
}

static struct verbs_device *mthca_alloc_device(struct verbs_sysfs_dev *sysfs)
{
	return calloc(1, sizeof(struct verbs_device));
}

static void mthca_free_device(struct verbs_device *device)
{
	free(device);
}

static const struct verbs_device_ops mthca_device_ops = {
	.name = "infinihost",
	.match_min_abi_version = 1,
	.match_max_abi_version = 1,
	.match_table = mthca_cards,
	.match_device = mthca_match_device,
	.alloc_device = mthca_alloc_device,
	.uninit_device = mthca_free_device,
	.alloc_context = mthca_alloc_context,
};

PROVIDER_DRIVER(infinihost, mthca_device_ops);
