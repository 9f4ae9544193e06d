// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Polling, also what no sound chip writes. Sends lie from 0x100 on. */

#include "fake.h"

static void entries_that_name_no_outstanding_request_are_dropped(void)
{
	struct ibv_qp *foreign = make_qp(IBV_QPT_RC, 4), *qp = make_qp(IBV_QPT_RC, 4);
	struct ibv_cq *cq = qp->send_cq;

	expect(!post_sends(qp, 2, 1) && !post_sends(foreign, 1, 9));
	add_cqe(cq, qp->qp_num + 256, 0x100, SENT);
	add_cqe(cq, foreign->qp_num, 0x100, SENT);
	add_cqe(cq, qp->qp_num, 0x180, SENT);
	add_cqe(cq, qp->qp_num, 0x200, SENT);
	add_cqe(cq, qp->qp_num, 0, RECEIVED);
	add_cqe(cq, qp->qp_num | 0xab000000, 0x140, SENT);
	add_cqe(cq, qp->qp_num, 0x100, SEND_ERROR);
	expect(polled(cq, "2"));
	expect(to_mthca_cq(cq)->cons_index == 7);
}

static void an_unknown_opcode_or_syndrome_is_a_general_error(void)
{
	struct ibv_qp *qp = make_qp(IBV_QPT_RC, 4);

	expect(!post_sends(qp, 1, 1) && !post_sends(qp, 1, 2) && !post_sends(qp, 1, 3));
	add_cqe(qp->send_cq, qp->qp_num, 0x100, 0x1d800000);
	add_cqe(qp->send_cq, qp->qp_num, 0x140, SEND_ERROR)[4] = htobe32(0x07000000);
	add_cqe(qp->send_cq, qp->qp_num, 0x180, SEND_ERROR)[4] = htobe32(0xee000000);
	expect(polled(qp->send_cq, "1:21 2:21 3:21"));
}

static void the_last_receive_may_be_named_by_the_address_before_the_first(void)
{
	struct ibv_qp *qp = make_qp(IBV_QPT_RC, 4);

	expect(!post_recvs(qp, 4, 1));
	add_cqe(qp->recv_cq, qp->qp_num, 0x80, RECEIVED);
	add_cqe(qp->recv_cq, qp->qp_num, -64, RECV_ERROR)[4] = htobe32(0x01000000);
	expect(polled(qp->recv_cq, "3 4:1"));
}

static void a_batch_of_the_extended_calls_tells_the_chip_once(void)
{
	struct ibv_qp *qp = make_qp(IBV_QPT_UD, 4);
	struct ibv_cq_ex *cq = (void *)qp->recv_cq;
	struct ibv_poll_cq_attr attr = {};
	__be32 *words;

	expect(!post_recvs(qp, 2, 1));
	*fake.doorbells = '\0';
	expect(ibv_start_poll(cq, &attr) == ENOENT);
	words = add_cqe(qp->recv_cq, qp->qp_num, 0, 0x05000000);
	words[1] = htobe32(0xff000000);
	words[2] = htobe32(0xff000048);
	words[3] = htobe32(0x31820009);
	words[4] = htobe32(0x01020304);
	words[5] = htobe32(296);
	add_cqe(qp->recv_cq, qp->qp_num, 0x40, RECV_ERROR)[4] = htobe32(0x046b0000);

	expect(!ibv_start_poll(cq, &attr) && cq->wr_id == 1 && !cq->status);
	expect(ibv_wc_read_wc_flags(cq) == (IBV_WC_GRH | IBV_WC_WITH_IMM | IBV_WC_IP_CSUM_OK));
	expect(ibv_wc_read_opcode(cq) == IBV_WC_RECV && ibv_wc_read_byte_len(cq) == 296);
	expect(ibv_wc_read_src_qp(cq) == 0x48 && ibv_wc_read_slid(cq) == 9);
	expect(ibv_wc_read_sl(cq) == 3 && ibv_wc_read_dlid_path_bits(cq) == 2);
	expect(ibv_wc_read_imm_data(cq) == htobe32(0x01020304) && !ibv_wc_read_vendor_err(cq));
	expect(!ibv_next_poll(cq) && cq->wr_id == 2 && cq->status == IBV_WC_LOC_PROT_ERR);
	expect(ibv_wc_read_vendor_err(cq) == 0x6b && ibv_wc_read_qp_num(cq) == qp->qp_num);
	expect(ibv_next_poll(cq) == ENOENT && rung(""));
	ibv_end_poll(cq);
	expect(rung(BY_FAMILY("20:01000083 00000001", "")));
	expect(!fake.memfree || words_are(to_mthca_cq(qp->recv_cq)->ci_db_rec.hw, "00000002 00008320"));
}

static void a_lost_context_gives_what_the_chip_wrote_and_then_flushes(void)
{
	struct ibv_qp *qp = make_qp(IBV_QPT_RC, 4);
	struct ibv_qp *sharing = make_qp_on(IBV_QPT_RC, 4, qp->send_cq, make_srq(3));

	expect(!post_sends(qp, 4, 1) && !post_recvs(qp, 1, 5) && !post_recvs(sharing, 2, 6));
	add_cqe(qp->send_cq, qp->qp_num, 0x140, SENT);
	add_cqe(qp->send_cq, sharing->qp_num, 0, RECEIVED);
	*to_mthca_context(fake.context)->lost = 1;
	expect(polled(qp->send_cq, "2 6 3:5 4:5 5:5 7:5"));
	expect(post_sends(qp, 1, 8) == EIO && post_recvs(qp, 1, 8) == EIO &&
	       post_recvs(sharing, 1, 8) == EIO);
	expect(polled(qp->send_cq, ""));
}

static void a_shared_receive_that_succeeded_on_another_cq_is_not_flushed(void)
{
	struct ibv_srq *srq = make_srq(3);
	struct ibv_qp *idle = make_qp_on(IBV_QPT_RC, 4, make_cq(3), srq);
	struct ibv_qp *busy = make_qp_on(IBV_QPT_RC, 4, make_cq(3), srq);

	expect(!post_recvs(busy, 2, 1));
	add_cqe(busy->recv_cq, busy->qp_num, 0, RECEIVED);
	*to_mthca_context(fake.context)->lost = 1;
	expect(polled(idle->recv_cq, "") && polled(busy->recv_cq, "1 2:5"));
}

/* The fake's table has 256 entries. */
static void a_qp_that_another_has_displaced_still_completes(void)
{
	struct ibv_qp *old = make_qp(IBV_QPT_RC, 4), *new;

	fake.next_qpn = old->qp_num + 256;
	new = make_qp_on(IBV_QPT_RC, 4, old->send_cq, NULL);
	expect(!post_sends(old, 1, 1) && !post_sends(new, 1, 2));
	add_cqe(old->send_cq, old->qp_num, 0x100, SENT);
	add_cqe(old->send_cq, new->qp_num, 0x100, SENT);
	expect(polled(old->send_cq, "1 2"));
}

static void counters_wrap(void)
{
	struct ibv_qp *qp = make_qp(IBV_QPT_RC, 4);
	struct mthca_wq *sq = &to_mthca_qp(qp)->sq;

	sq->head = UINT32_MAX - 1;
	sq->tail = sq->head;
	expect(!post_sends(qp, 4, 1) && post_sends(qp, 1, 5) == ENOMEM);
	expect(rung(BY_FAMILY("10:0000010A 00040602", "10:04FFFE0A 00040602")));
	add_cqe(qp->send_cq, qp->qp_num, 0x180, SENT);
	expect(polled(qp->send_cq, "3"));
	expect(!post_sends(qp, 3, 5) && post_sends(qp, 1, 8) == ENOMEM);
}

const struct test_case poll_cases[] = {
	CASE(entries_that_name_no_outstanding_request_are_dropped),
	CASE(an_unknown_opcode_or_syndrome_is_a_general_error),
	CASE(the_last_receive_may_be_named_by_the_address_before_the_first),
	CASE(a_batch_of_the_extended_calls_tells_the_chip_once),
	CASE(a_lost_context_gives_what_the_chip_wrote_and_then_flushes),
	CASE(a_shared_receive_that_succeeded_on_another_cq_is_not_flushed),
	CASE(a_qp_that_another_has_displaced_still_completes),
	CASE(counters_wrap),
	{}
};
