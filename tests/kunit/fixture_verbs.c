// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Making and using objects as ib_core would, and completing their work as the chip would. */

#include "cq.h"
#include "fixture.h"
#include "tests/harness/kernel.h"
#include "verbs/pd.h"

static struct kept {
	void *object;			/* NULL once destroyed */
	void (*destroy)(void *object);
} kept[128];

static unsigned int kept_count;
static struct ib_pd *pd;

static void *allocate(struct kunit *test, size_t size)
{
	void *memory = kunit_kzalloc(test, size, GFP_KERNEL);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, memory);
	return memory;
}

/* Zeroed memory that is handed to @destructor before the card stops, newest first */
void *keep(struct kunit *test, size_t size, void (*destructor)(void *))
{
	void *object;

	KUNIT_ASSERT_LT(test, kept_count, ARRAY_SIZE(kept));
	object = kzalloc(size, GFP_KERNEL);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, object);
	kept[kept_count++] = (struct kept){ object, destructor };
	return object;
}

/* Forgets the newest object if its creation has ended with @err, which it returns. */
int keep_if_made(int err)
{
	if (err)
		kfree(kept[--kept_count].object);
	return err;
}

void destroy(void *object)
{
	for (unsigned int i = 0; object && i < kept_count; i++) {
		if (kept[i].object == object) {
			kept[i].object = NULL;
			kept[i].destroy(object);
			kfree(object);
			return;
		}
	}
}

void destroy_all(void)
{
	for (; kept_count; kept_count--)
		destroy(kept[kept_count - 1].object);
	pd = NULL;
}

void destroy_pd(void *object)
{
	ops()->dealloc_pd(object, NULL);
}

/* Number 7, with the key of the golden vectors' address vector */
struct ib_pd *the_pd(struct kunit *test)
{
	while (!pd || mthca_pdn(pd) < 7) {
		pd = keep(test, ops()->size_ib_pd, destroy_pd);
		pd->device = &the_dev()->ib;
		pd->local_dma_lkey = 0x2b00;
		KUNIT_ASSERT_EQ(test, ops()->alloc_pd(pd, NULL), 0);
	}
	return pd;
}

static void assert_created(struct kunit *test, int err)
{
	KUNIT_ASSERT_EQ(test, keep_if_made(err), 0);
}

static void count_event(struct ib_cq *ibcq, void *cq)
{
	((struct test_cq *)cq)->events++;
}

void destroy_cq(void *object)
{
	ops()->destroy_cq(object, NULL);
}

struct test_cq *make_cq(struct kunit *test, int capacity)
{
	struct ib_cq_init_attr attr = { .cqe = capacity };
	struct test_cq *cq = allocate(test, sizeof(*cq));
	const struct fake_command *told;

	cq->ib = keep(test, ops()->size_ib_cq, destroy_cq);
	cq->ib->device = &the_dev()->ib;
	cq->ib->comp_handler = count_event;
	cq->ib->cq_context = cq;
	assert_created(test, mthca_create_cq(cq->ib, &attr, NULL));

	told = command(test, CMD_SW2HW_CQ);
	cq->cqn = told->in_mod;
	cq->slots = BIT(fake_get(told->mailbox, 0x0c) >> 24);
	cq->eq = fake_get(told->mailbox, 0x14);
	cq->lkey = fake_get(told->mailbox, 0x1c);
	cq->ci_db_rec = fake_db_rec(fake_get(told->mailbox, 0x34));
	cq->arm_db_rec = fake_db_rec(fake_get(told->mailbox, 0x38));
	return cq;
}

void destroy_qp(void *object)
{
	ops()->destroy_qp(object, NULL);
}

/* Where libmthca would put the slots: chapter 11, section 5 */
static void lay_out(struct test_qp *qp, const struct ib_qp_init_attr *init)
{
	const struct ib_qp_cap *cap = &init->cap;
	u32 entries = max(cap->max_send_sge, DIV_ROUND_UP(cap->max_inline_data + 4, 16));
	u32 extra = init->qp_type == IB_QPT_UD ? 48 : 16;
	u32 depth = cap->max_recv_wr;

	if (memfree() && depth)
		depth = roundup_pow_of_two(depth);
	qp->recv_stride = roundup_pow_of_two(max(64U, 16 + 16 * cap->max_recv_sge));
	qp->send_stride = roundup_pow_of_two(max(64U, 16 + extra + 16 * entries));
	qp->send_offset = ALIGN(depth * qp->recv_stride, qp->send_stride);
}

/* A QP in RESET. Without CQs in @init, it gets one of its own. */
int try_qp(struct kunit *test, struct ib_qp_init_attr *init, struct test_qp **made)
{
	struct test_qp *qp = allocate(test, sizeof(*qp));
	struct ib_pd *ibpd = the_pd(test);
	int err;

	init->send_cq = init->send_cq ?: make_cq(test, 15)->ib;
	init->recv_cq = init->recv_cq ?: init->send_cq;
	init->port_num = 1;
	qp->cq = init->send_cq->cq_context;
	lay_out(qp, init);

	qp->ib = keep(test, ops()->size_ib_qp, destroy_qp);
	qp->ib->device = &the_dev()->ib;
	qp->ib->pd = ibpd;
	qp->ib->qp_type = init->qp_type;
	qp->ib->srq = init->srq;
	err = keep_if_made(ops()->create_qp(qp->ib, init, NULL));
	qp->cap = init->cap;
	*made = qp;
	return err;
}

int modify_qp(struct test_qp *qp, struct ib_qp_attr *attr, int mask)
{
	return ops()->modify_qp(qp->ib, attr, mask, NULL);
}

/* One step, with attributes that differ enough to be told apart in a context */
void move_qp(struct kunit *test, struct test_qp *qp, enum ib_qp_state state)
{
	struct ib_qp_attr attr = {
		.qp_state = state, .port_num = 1, .qkey = 0x80010000,
		.qp_access_flags = IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_READ,
		.path_mtu = IB_MTU_1024, .dest_qp_num = 0xabcdef,
		.rq_psn = 0x111111, .sq_psn = 0x222222,
		.max_dest_rd_atomic = 4, .max_rd_atomic = 8, .min_rnr_timer = 12,
		.timeout = 14, .retry_cnt = 6, .rnr_retry = 5,
		.ah_attr = { .type = RDMA_AH_ATTR_TYPE_IB, .port_num = 1, .sl = 3,
			     .ib.dlid = 0x1234, .ib.src_path_bits = 2 },
	};
	int mask = IB_QP_STATE | required_mask(qp->ib->qp_type, state);
	const struct fake_command *told;

	KUNIT_ASSERT_EQ(test, modify_qp(qp, &attr, mask), 0);
	if (state != IB_QPS_INIT)
		return;

	told = command(test, CMD_RST2INIT);
	qp->qpn = told->in_mod;
	qp->lkey = fake_get(told->mailbox, 8 + 0x6c);
	qp->send_db_rec = fake_db_rec(fake_get(told->mailbox, 8 + 0x84));
	qp->recv_db_rec = fake_db_rec(fake_get(told->mailbox, 8 + 0xa4));
}

void ready_qp(struct kunit *test, struct test_qp *qp)
{
	move_qp(test, qp, IB_QPS_INIT);
	move_qp(test, qp, IB_QPS_RTR);
	move_qp(test, qp, IB_QPS_RTS);
	fake->access_count = 0;
}

/* A QP in RTS */
struct test_qp *make_qp_from(struct kunit *test, struct ib_qp_init_attr *init)
{
	struct test_qp *qp;

	KUNIT_ASSERT_EQ(test, try_qp(test, init, &qp), 0);
	ready_qp(test, qp);
	return qp;
}

/* With @depth slots each way, of 64 bytes but for UD's sends; @cq may be NULL. */
struct test_qp *make_qp(struct kunit *test, enum ib_qp_type type, u32 depth,
			struct test_cq *cq)
{
	return make_qp_from(test, &(struct ib_qp_init_attr){
		.qp_type = type,
		.sq_sig_type = IB_SIGNAL_REQ_WR,
		.send_cq = cq ? cq->ib : NULL,
		.cap = { .max_send_wr = depth, .max_send_sge = 2,
			 .max_recv_wr = depth, .max_recv_sge = 3 },
	});
}

/* QP 0x406 or, for UD, 0x407 of chapter 08, section 10 */
struct test_qp *make_golden_qp(struct kunit *test, enum ib_qp_type type)
{
	u32 number = type == IB_QPT_UD ? 0x407 : 0x406;
	struct test_qp *qp = NULL;

	while (!qp || qp->qpn < number)
		qp = make_qp(test, type, 4, qp ? qp->cq : NULL);
	return qp;
}

void destroy_srq(void *object)
{
	ops()->destroy_srq(object, NULL);
}

struct test_srq *make_srq(struct kunit *test, u32 requests, u32 entries)
{
	struct ib_srq_init_attr init = { .attr = { requests, entries } };
	struct test_srq *srq = allocate(test, sizeof(*srq));
	struct ib_pd *ibpd = the_pd(test);
	const struct fake_command *told;

	srq->ib = keep(test, ops()->size_ib_srq, destroy_srq);
	srq->ib->device = &the_dev()->ib;
	srq->ib->pd = ibpd;
	assert_created(test, ops()->create_srq(srq->ib, &init, NULL));

	told = command(test, CMD_SW2HW_SRQ);
	srq->srqn = told->in_mod;
	srq->capacity = init.attr.max_wr;
	srq->lkey = fake_get(told->mailbox, BY_FAMILY(0x0c, 0x04));
	srq->db_rec = fake_db_rec(fake_get(told->mailbox, 0x08));
	return srq;
}

void destroy_ah(void *object)
{
	ops()->destroy_ah(object, 0);
}

struct ib_ah *make_ah(struct kunit *test, struct rdma_ah_attr *attr)
{
	struct rdma_ah_init_attr init = { .ah_attr = attr };
	struct ib_pd *ibpd = the_pd(test);
	struct ib_ah *ah = keep(test, ops()->size_ib_ah, destroy_ah);

	attr->type = RDMA_AH_ATTR_TYPE_IB;
	attr->port_num = attr->port_num ?: 1;
	ah->device = &the_dev()->ib;
	ah->pd = ibpd;
	assert_created(test, ops()->create_ah(ah, &init, NULL));
	return ah;
}

void destroy_mr(void *object)
{
	ops()->dereg_mr(*(struct ib_mr **)object, NULL);
}

/* A region of two pages of 8 KiB, mapped from the middle of the first */
struct ib_mr *make_fast_mr(struct kunit *test)
{
	struct ib_pd *ibpd = the_pd(test);
	struct ib_mr *mr = ops()->alloc_mr(ibpd, IB_MR_TYPE_MEM_REG, 4);
	struct scatterlist sg;

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, mr);
	mr->device = ibpd->device;
	mr->pd = ibpd;
	mr->type = IB_MR_TYPE_MEM_REG;
	*(struct ib_mr **)keep(test, sizeof(mr), destroy_mr) = mr;
	/* The key that firmware saw at creation would need a sync first. */
	ib_update_fast_reg_key(mr, ib_inc_rkey(mr->rkey));

	sg_init_table(&sg, 1);
	sg_dma_address(&sg) = 0x12341000;
	sg_dma_len(&sg) = 0x2800;
	KUNIT_ASSERT_EQ(test, ib_map_mr_sg(mr, &sg, 1, NULL, SZ_8K), 1);
	return mr;
}

static struct ib_sge one_entry = DATA(32);

/* Unsignalled sends of one entry, with rising ids; good until the next call */
struct ib_send_wr *send_list(u32 count, u64 first_id)
{
	static struct ib_send_wr list[LONGEST_LIST];

	for (u32 i = 0; i < count; i++)
		list[i] = (struct ib_send_wr){
			.next = i + 1 < count ? &list[i + 1] : NULL,
			.wr_id = first_id + i, .opcode = IB_WR_SEND,
			.sg_list = &one_entry, .num_sge = 1,
		};
	return list;
}

struct ib_recv_wr *recv_list(u32 count, u64 first_id)
{
	static struct ib_recv_wr list[LONGEST_LIST];

	for (u32 i = 0; i < count; i++)
		list[i] = (struct ib_recv_wr){
			.next = i + 1 < count ? &list[i + 1] : NULL,
			.wr_id = first_id + i, .sg_list = &one_entry, .num_sge = 1,
		};
	return list;
}

void post_sends(struct kunit *test, struct test_qp *qp, u32 count, u64 first_id)
{
	KUNIT_ASSERT_EQ(test, ib_post_send(qp->ib, send_list(count, first_id), NULL), 0);
}

void post_recvs(struct kunit *test, struct test_qp *qp, u32 count, u64 first_id)
{
	KUNIT_ASSERT_EQ(test, ib_post_recv(qp->ib, recv_list(count, first_id), NULL), 0);
}

/* Tavor mode adds a size to the address, which the driver must mask off. */
__be32 *add_cqe(struct test_cq *cq, u32 qp, u32 address, u32 last_word)
{
	__be32 *entry = cqe(cq, cq->producer++);

	memset(entry, 0, 32);
	fake_put(entry, 0x00, qp);
	fake_put(entry, 0x18, address | BY_FAMILY(2, 0));
	fake_put(entry, 0x1c, last_word);
	return entry;
}

void complete_send(struct test_qp *qp, u32 slot)
{
	add_cqe(qp->cq, qp->qpn, send_slot(qp, slot), CQE_SENT(0x0a));
}

void complete_recv(struct test_qp *qp, u32 slot)
{
	add_cqe(qp->cq, qp->qpn, recv_slot(qp, slot), CQE_RECEIVED(0x04));
}

/* Returns when the driver has repaired it. */
void overflow_completion_eq(void)
{
	fake_add_event(COMPLETION_EQ, 0x0f, 0, 0);
	fake_fire(COMPLETION_EQ);
	flush_workqueue(fake->card.work_queue);
}

const char *drain(struct test_cq *cq)
{
	static char text[256];
	struct ib_wc wc[3];
	size_t used = 0;
	int count;

	memset(text, 0, sizeof(text));
	while (used < sizeof(text) - 1 &&
	       (count = ib_poll_cq(cq->ib, ARRAY_SIZE(wc), wc)) > 0) {
		for (int i = 0; i < count; i++) {
			used += scnprintf(text + used, sizeof(text) - used, " %llu", wc[i].wr_id);
			if (wc[i].status)
				used += scnprintf(text + used, sizeof(text) - used, "!%d",
						  wc[i].status);
		}
	}
	return text + 1;
}
