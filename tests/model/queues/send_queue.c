// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Send doorbells, and the walk that finds the WQEs they announce (reference 08, section 5). */
#include "card.h"

static bool announce(struct qp *qp, const struct link *link, bool rung)
{
	struct work_queue *sq = &qp->sq;
	struct wqe wqe = {
		.address = link->address,
		.nds = link->nds,
		.opcode = link->opcode,
		.fence = link->fence,
		.rung = rung,
		.linked = link->doorbell,
	};

	if (memfree(qp->card) ? fifo_count(&sq->wqes) >= sq->slots : !queue_list(sq, wqe.address)) {
		queue_broke(qp, rung || memfree(qp->card) ? WQE_11 : WQE_6,
			    "send WQE 0x%x of QP 0x%x came up again before a completion freed it",
			    wqe.address, qp->qpn);
		engine_doom(qp);
		return false;
	}

	/* A WQE that cannot be read is reported when its turn comes. */
	queue_remember(qp->card, sq, &wqe, true);
	fifo_push(&sq->wqes, &wqe, sizeof(wqe));
	sq->announced++;
	qp->last_send = wqe.address + 1;
	return true;
}

static bool agree(const struct link *a, const struct link *b)
{
	return a->address == b->address && a->opcode == b->opcode && a->nds == b->nds &&
	       a->fence == b->fence;
}

/* Returns whichever of the two descriptions the chip is to obey. */
static struct link reconcile(struct qp *qp, const struct link *rung, const struct link *linked)
{
	if (agree(rung, linked))
		return *linked;
	queue_bent(qp, WQE_5,
		   "QP 0x%x rung/linked: WQE 0x%x/0x%x, opcode 0x%x/0x%x, size %u/%u, fence %d/%d",
		   qp->qpn, rung->address, linked->address, rung->opcode, linked->opcode,
		   rung->nds, linked->nds, rung->fence, linked->fence);
	return qp->card->config.obey_link && linked->nds ? *linked : *rung;
}

/*
 * Once the predecessor has completed, its slot may have been reused. Its link then counts only
 * if it still leads to this WQE.
 */
static struct link tavor_first(struct qp *qp, const struct link *rung)
{
	struct link linked;

	if (!qp->last_send || !queue_read_link(qp->card, &qp->sq, qp->last_send - 1, &linked))
		return *rung;
	if (!fifo_count(&qp->sq.wqes) && (linked.address != rung->address || !linked.nds))
		return *rung;
	if (agree(rung, &linked) && !linked.doorbell)
		queue_broke(qp, WQE_6, "the link to WQE 0x%x of QP 0x%x lacks DBD", rung->address,
			    qp->qpn);
	return reconcile(qp, rung, &linked);
}

static void walk_tavor(struct qp *qp, const struct link *rung)
{
	struct link link = tavor_first(qp, rung);
	bool first = true;

	while (announce(qp, &link, first) &&
	       queue_read_link(qp->card, &qp->sq, link.address, &link) && link.nds &&
	       !link.doorbell)
		first = false;
}

/* Announces the next WQE of the ring. Only the first of a doorbell comes with a description. */
static bool step_memfree(struct qp *qp, struct link *rung)
{
	struct work_queue *sq = &qp->sq;
	u32 address = queue_slot(sq, sq->announced);
	struct link link;

	if (!queue_read_link(qp->card, sq, queue_slot(sq, sq->announced - 1), &link)) {
		qp_lose_wqe(qp, address);
		return false;
	}
	if (link.nds && (link.address != address || !link.doorbell))
		queue_broke(qp, WQE_8,
			    "the link to slot 0x%x of QP 0x%x has address 0x%x and bit 7 %d",
			    address, qp->qpn, link.address, link.doorbell);
	link.address = address;
	if (rung) {
		rung->address = address;
		link = reconcile(qp, rung, &link);
	} else if (!link.nds) {
		queue_broke(qp, WQE_5, "slot 0x%x of QP 0x%x has no link to it", address,
			    qp->qpn);
		engine_doom(qp);
		return false;
	}
	return announce(qp, &link, rung);
}

static void walk_memfree(struct qp *qp, struct link *rung, u16 counter, u32 count)
{
	struct requester *requester = &qp->requester;
	struct work_queue *sq = &qp->sq;
	int recorded = queue_read_db_rec(qp->card, sq);
	int wanted = (int16_t)(counter + count - sq->announced);

	if (!count || counter != requester->rung) {
		queue_broke(qp, WQE_9,
			    "QP 0x%x was rung with count %u and counter %u, after %u WQEs",
			    qp->qpn, count, counter, requester->rung);
		qp->card->count.doorbell.dropped++;
		return;
	}
	if (recorded >= 0 && recorded < wanted)
		queue_broke(qp, WQE_9, "the record of QP 0x%x is %d short of its doorbell",
			    qp->qpn, wanted - recorded);
	requester->rung += count;
	if (counter != sq->announced)
		rung = NULL;
	if (qp->card->config.send_from_record)
		wanted = MAX(wanted, recorded);
	for (; wanted > 0 && step_memfree(qp, rung); wanted--)
		rung = NULL;
}

/* A doorbell that was dropped for coming too early must not make the later ones look wrong. */
static void skip_early_doorbell(struct card *card, const struct doorbell *doorbell)
{
	struct qp *qp = qp_find(card, bits(doorbell->low, 31, 8));

	if (qp && memfree(card) && qp->uar == doorbell->uar)
		qp->requester.rung += bits(doorbell->high, 31, 24);
}

void send_doorbell(struct card *card, const struct doorbell *doorbell)
{
	struct qp *qp = qp_for_doorbell(card, doorbell, true);
	struct link rung = {
		.address = doorbell->high & WQE_ADDRESS,
		.fence = bits(doorbell->high, 5, 5),
		.opcode = bits(doorbell->high, 4, 0),
		.nds = bits(doorbell->low, 5, 0),
	};

	card->count.doorbell.send++;
	if (!qp) {
		skip_early_doorbell(card, doorbell);
		return;
	}
	if (memfree(card))
		walk_memfree(qp, &rung, bits(doorbell->high, 23, 8), bits(doorbell->high, 31, 24));
	else
		walk_tavor(qp, &rung);
	engine_schedule(qp);
}
