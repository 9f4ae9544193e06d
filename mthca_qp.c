// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Creating and destroying queue pairs. The chip first hears of one at INIT. */

#include <rdma/mthca-abi.h>

#include "mr.h"
#include "qp.h"

static const enum mthca_area_id mthca_qp_areas[] = {
	MTHCA_AREA_QP, MTHCA_AREA_QP_EXTENSION, MTHCA_AREA_RDB,
};

/* QP0 and QP1 are ordinary QPs that firmware knows by pairs, one per port. */
static u32 mthca_special_pair(struct mthca_dev *dev, enum ib_qp_type type)
{
	return dev->layout.first_special_qp + type * MTHCA_MAX_PORTS;
}

static_assert(IB_QPT_SMI == 0 && IB_QPT_GSI == 1);

int mthca_special_qps_up(struct mthca_dev *dev)
{
	int err = mthca_run(dev, CONF_SPECIAL_QP, .variant = IB_QPT_SMI,
			    .modifier = mthca_special_pair(dev, IB_QPT_SMI));

	if (err)
		return err;
	err = mthca_run(dev, CONF_SPECIAL_QP, .variant = IB_QPT_GSI,
			.modifier = mthca_special_pair(dev, IB_QPT_GSI));
	if (err)
		mthca_run(dev, CONF_SPECIAL_QP, .variant = IB_QPT_SMI);
	return err;
}

void mthca_special_qps_down(struct mthca_dev *dev)
{
	mthca_run(dev, CONF_SPECIAL_QP, .variant = IB_QPT_SMI);
	mthca_run(dev, CONF_SPECIAL_QP, .variant = IB_QPT_GSI);
}

static int mthca_special_number(struct mthca_dev *dev, enum ib_qp_type type,
				u32 port)
{
	u32 number = mthca_special_pair(dev, type) + port - 1;

	if (!rdma_is_port_valid(&dev->ib, port))
		return mthca_refuse(dev, -EINVAL, "there is no port %u", port);
	if (mthca_table_prepare(&dev->qps, number))
		return -ENOMEM;
	if (test_and_set_bit(type, &mthca_port(dev, port)->special_qps))
		return mthca_refuse(dev, -EBUSY, "port %u has its QP%u already",
				    port, type);
	return number;
}

/* Gives back the number, and its entries in the first @areas tables. */
static void mthca_qp_put_number(struct mthca_dev *dev, struct mthca_qp *qp,
				unsigned int areas)
{
	while (areas--)
		mthca_icm_put(dev, mthca_qp_areas[areas],
			      qp->number & dev->qps.mask, 1);

	if (mthca_is_special(qp->ib.qp_type))
		clear_bit(qp->ib.qp_type,
			  &mthca_port(dev, qp->settings.port)->special_qps);
	else
		mthca_table_put(&dev->qps, qp->number);
}

static int mthca_qp_get_number(struct mthca_dev *dev, struct mthca_qp *qp,
			       const struct ib_qp_init_attr *init, bool user)
{
	bool special = mthca_is_special(init->qp_type);
	int number;

	number = special ? mthca_special_number(dev, init->qp_type, init->port_num) :
			   mthca_table_get(&dev->qps, user);
	if (number == -ENOMEM)
		return mthca_refuse(dev, number, "no QP is free; raise num_qp");
	if (number < 0)
		return number;

	qp->number = number;
	qp->ib.qp_num = special ? init->qp_type : number;
	qp->settings.port = special ? init->port_num : 1;

	for (unsigned int i = 0; i < ARRAY_SIZE(mthca_qp_areas); i++) {
		int err = mthca_icm_get(dev, mthca_qp_areas[i],
					number & dev->qps.mask, 1);

		if (err) {
			mthca_qp_put_number(dev, qp, i);
			return err;
		}
	}
	return 0;
}

static int mthca_qp_adopt(struct mthca_dev *dev, struct mthca_qp *qp,
			  struct ib_udata *udata)
{
	struct mthca_ucontext *context = mthca_udata_context(udata);
	struct mthca_create_qp request;
	struct mthca_ring_key *ring;
	int err;

	err = mthca_user_request(dev, udata, &request, sizeof(request)) ?:
	      mthca_user_record(context, &qp->sq.record, request.sq_db_index,
				request.sq_db_page) ?:
	      mthca_user_record(context, &qp->rq.record, request.rq_db_index,
				request.rq_db_page);
	if (err)
		return err;

	ring = mthca_ring_key_hold(context, &(struct mthca_user_ring){
		.lkey = request.lkey,
		.pd = mthca_pd_number(qp->ib.pd),
		.size = mthca_shape_end(&qp->sq.shape),
	});
	if (IS_ERR(ring))
		return PTR_ERR(ring);
	qp->user_ring = ring;
	qp->ring.mkey.key = request.lkey;
	qp->uar = context->uar;
	return 0;
}

static int mthca_qp_check(struct mthca_dev *dev,
			  const struct ib_qp_init_attr *init, bool user)
{
	if (init->create_flags)
		return mthca_refuse(dev, -EOPNOTSUPP, "a QP takes no flags");
	if (!mthca_send_ops(init->qp_type) ||
	    (user && mthca_is_special(init->qp_type)))
		return mthca_refuse(dev, -EOPNOTSUPP, "there are no QPs of type %u",
				    init->qp_type);
	if (!init->send_cq || !init->recv_cq)
		return mthca_refuse(dev, -EINVAL, "a QP needs both of its CQs");
	return 0;
}

static void mthca_qp_init(struct mthca_dev *dev, struct mthca_qp *qp,
			  const struct ib_qp_init_attr *init,
			  const struct mthca_qp_shape *shape)
{
	qp->ops = mthca_send_ops(init->qp_type);
	qp->srq = init->srq ? to_mthca_srq(init->srq) : NULL;
	qp->max_inline = shape->max_inline;
	qp->datagram = init->qp_type != IB_QPT_RC && init->qp_type != IB_QPT_UC;
	qp->signal_all = init->sq_sig_type == IB_SIGNAL_ALL_WR;
	if (dev->limits.flags & MTHCA_CAN_CHECKSUM)
		qp->checksum_bits = cpu_to_be32(MTHCA_WQE_CHECKSUMS);
	qp->uar = dev->uar.index;
	mutex_init(&qp->lock);
	INIT_LIST_HEAD(&qp->groups);
	INIT_WORK(&qp->prompter, mthca_qp_prompt);

	qp->sq.shape = shape->sq;
	qp->sq.cq = to_mthca_cq(init->send_cq);
	qp->sq.qp = qp;
	spin_lock_init(&qp->sq.lock);

	qp->rq.shape = shape->rq;
	qp->rq.cq = to_mthca_cq(init->recv_cq);
	qp->rq.qp = qp;
	spin_lock_init(&qp->rq.lock);
}

void mthca_qp_capacities(const struct mthca_qp *qp, struct ib_qp_cap *cap)
{
	cap->max_send_wr = qp->sq.shape.depth;
	cap->max_send_sge = qp->sq.shape.max_sge;
	cap->max_recv_wr = qp->rq.shape.depth;
	cap->max_recv_sge = qp->rq.shape.max_sge;
	cap->max_inline_data = qp->max_inline;
}

int mthca_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init,
		    struct ib_udata *udata)
{
	struct mthca_dev *dev = to_mthca(ibqp->device);
	struct mthca_qp *qp = to_mthca_qp(ibqp);
	struct mthca_qp_shape shape;
	int err;

	err = mthca_qp_check(dev, init, udata) ?:
	      mthca_qp_shape(dev, init->qp_type, &init->cap, &shape) ?:
	      mthca_qp_get_number(dev, qp, init, udata);
	if (err)
		return err;

	mthca_qp_init(dev, qp, init, &shape);
	err = udata ? mthca_qp_adopt(dev, qp, udata) : mthca_wqs_create(qp);
	if (err) {
		mthca_qp_put_number(dev, qp, ARRAY_SIZE(mthca_qp_areas));
		return err;
	}

	mthca_qp_capacities(qp, &init->cap);
	mthca_table_set(&dev->qps, qp->number, qp);
	return 0;
}

int mthca_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	struct mthca_dev *dev = to_mthca(ibqp->device);
	struct mthca_qp *qp = to_mthca_qp(ibqp);

	mutex_lock(&qp->lock);
	mthca_qp_reset(qp);
	mutex_unlock(&qp->lock);

	mthca_table_set(&dev->qps, qp->number, NULL);
	mthca_events_sync(dev);

	if (qp->user_ring) {
		mthca_ring_key_unhold(qp->user_ring);
	} else {
		cancel_work_sync(&qp->prompter);
		mthca_wqs_destroy(qp);
	}
	mthca_qp_put_number(dev, qp, ARRAY_SIZE(mthca_qp_areas));
	return 0;
}
