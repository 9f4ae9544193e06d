// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * A case for each barrier. The fake cannot delay a load, so where a barrier keeps
 * a load before a store, a store beside that load stands for it.
 */

#include "fake.h"

/* Does @action store to @first, then pass a barrier of this @kind, and then store to @second? */
#define in_order(kind, first, second, action) ({					\
	fake_watch(kind, &(first), sizeof(first), &(second), sizeof(second));		\
	action;										\
	fake_second_follows();								\
})

static void a_send_is_whole_before_its_link_and_that_before_the_doorbell(void)
{
	struct ibv_qp *qp = make_qp(IBV_QPT_RC, 4);
	struct mthca_wq *sq = &to_mthca_qp(qp)->sq;
	struct mthca_hw_wqe *last = wqe_at(qp, 0x1c0), *first = wqe_at(qp, 0x100);
	struct mthca_hw_wqe *second = wqe_at(qp, 0x140);

	expect(in_order(FAKE_WRITE, last->nda, last->nds, post_sends(qp, 1, 1)));
	expect(in_order(FAKE_WRITE, second[1], first->nds, post_sends(qp, 1, 2)));
	expect(in_order(FAKE_WRITE, second->nds, fake.doorbell, post_sends(qp, 1, 3)));
	if (fake.memfree)
		expect(in_order(FAKE_WRITE, sq->db_rec.hw->counter, fake.doorbell,
				post_sends(qp, 1, 4)));
}

static void a_receive_is_whole_before_the_chip_hears_of_it(void)
{
	struct ibv_qp *qp = make_qp(IBV_QPT_RC, 4);
	struct mthca_hw_data_seg *seg = wqe_at(qp, 0x10);
	const __be64 *news = BY_FAMILY(&fake.doorbell, (__be64 *)to_mthca_qp(qp)->rq.db_rec.hw);

	expect(in_order(FAKE_WRITE, *seg, *news, post_recvs(qp, 1, 1)));
}

static void a_doorbell_comes_before_the_lock_is_free(void)
{
	struct ibv_qp *qp = make_qp(IBV_QPT_RC, 4);

	expect(in_order(FAKE_DOORBELL, fake.doorbell, to_mthca_qp(qp)->sq.lock.held,
			post_sends(qp, 1, 1)));
}

static void an_arm_record_is_written_word_by_word_and_before_the_doorbell(void)
{
	struct ibv_cq *cq = make_cq(3);
	struct mthca_hw_db_rec *record = to_mthca_cq(cq)->arm_db_rec.hw;

	to_mthca_cq(cq)->cons_index = 5;
	if (fake.memfree)
		expect(in_order(FAKE_WRITE, record->counter, record->owner,
				fake.ops.req_notify_cq(cq, false)));
	else
		fake.ops.req_notify_cq(cq, false);
	expect(rung(BY_FAMILY("20:02000083 FFFFFFFF", "20:12000083 00000005")));
	fake.ops.cq_event(cq);
	if (fake.memfree)
		expect(in_order(FAKE_WRITE, *record, fake.doorbell,
				fake.ops.req_notify_cq(cq, true)) &&
		       words_are(record, "00000005 00008351"));
}

/* An entry that makes no sense is read again after another barrier, so this one makes sense. */
static void a_poll_reads_an_entry_after_its_owner_bit(void)
{
	struct ibv_qp *qp = make_qp(IBV_QPT_RC, 4);
	__be32 *words;

	expect(!post_sends(qp, 2, 1));
	words = add_cqe(qp->send_cq, qp->qp_num, 0x140, SENT);
	fake_arrive_late(FAKE_READ, words, words, 28);
	words[6] = htobe32(0x100);
	expect(polled(qp->send_cq, "2"));
}

static void a_resize_copies_an_entry_after_its_owner_bit(void)
{
	struct ibv_qp *qp = make_qp(IBV_QPT_RC, 4);
	struct ibv_cq *cq = qp->send_cq;
	__be32 *words;

	expect(!post_sends(qp, 1, 1));
	words = add_cqe(cq, qp->qp_num, 0x100, SENT);
	fake_arrive_late(FAKE_READ, words, words, 28);
	memset(words, 0xa5, 28);
	expect(!fake.ops.resize_cq(cq, 15));
	fake_arrive_late(FAKE_READ, NULL, "", 0);
	expect(polled(cq, "1"));
}

static void an_entry_is_read_and_marked_before_the_chip_gets_it_back(void)
{
	struct ibv_qp *qp = make_qp(IBV_QPT_RC, 4);
	struct ibv_cq *cq = qp->send_cq;
	const __be64 *news = BY_FAMILY(&fake.doorbell, (__be64 *)to_mthca_cq(cq)->ci_db_rec.hw);

	for (enum fake_barrier kind = FAKE_WRITE; kind <= FAKE_READ; kind++) {
		const __be32 *words = add_cqe(cq, qp->qp_num, 0x100 + 0x40 * kind, SENT);

		expect(!post_sends(qp, 1, 1));
		expect(in_order(kind, words[7], *news, expect(polled(cq, "1"))));
	}
}

static void the_ring_is_read_after_the_lost_flag(void)
{
	struct ibv_qp *qp = make_qp(IBV_QPT_RC, 4);
	__be32 *words;

	expect(!post_sends(qp, 1, 1));
	words = add_cqe(qp->send_cq, qp->qp_num, 0x100, SENT);
	fake_arrive_late(FAKE_READ, words, words, MTHCA_ENTRY_SIZE);
	words[7] = htobe32(MTHCA_ENTRY_CHIP_OWNED);
	*to_mthca_context(fake.context)->lost = 1;
	expect(polled(qp->send_cq, "1"));
}

static void a_poster_and_a_poller_hand_slots_over(void)
{
	struct ibv_qp *qp = make_qp(IBV_QPT_RC, 4);
	struct mthca_wq *sq = &to_mthca_qp(qp)->sq;

	expect(in_order(FAKE_RELEASE, sq->slots[0].wr_id, sq->head, post_sends(qp, 1, 1)));
	expect(in_order(FAKE_ACQUIRE, sq->tail, sq->slots[1].wr_id, post_sends(qp, 1, 2)));
	add_cqe(qp->send_cq, qp->qp_num, 0x100, SENT);
	expect(in_order(FAKE_RELEASE, sq->retired, sq->tail, expect(polled(qp->send_cq, "1"))));

	fake_arrive_late(FAKE_ACQUIRE, &sq->slots[1].wr_id, &sq->slots[1].wr_id, sizeof(u64));
	sq->slots[1].wr_id = 99;
	*to_mthca_context(fake.context)->lost = 1;
	expect(polled(qp->send_cq, "2:5"));
}

const struct test_case order_cases[] = {
	CASE(a_send_is_whole_before_its_link_and_that_before_the_doorbell),
	CASE(a_receive_is_whole_before_the_chip_hears_of_it),
	CASE(a_doorbell_comes_before_the_lock_is_free),
	CASE(an_arm_record_is_written_word_by_word_and_before_the_doorbell),
	CASE(a_poll_reads_an_entry_after_its_owner_bit),
	CASE(a_resize_copies_an_entry_after_its_owner_bit),
	CASE(an_entry_is_read_and_marked_before_the_chip_gets_it_back),
	CASE(the_ring_is_read_after_the_lost_flag),
	CASE(a_poster_and_a_poller_hand_slots_over),
	{}
};
