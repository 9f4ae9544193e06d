// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What send, receive and shared receive queues have in common (reference 08). */
#include "card.h"

#define LINK_BYTES 8

u32 queue_slot(const struct work_queue *queue, u32 counter)
{
	return queue->base + counter % queue->slots * queue->stride;
}

bool queue_fetch(struct card *card, const struct work_queue *queue, u32 address, u8 *data,
		 u32 bytes)
{
	struct access access = queue->window;

	access.address += address;
	return access_copy(card, &access, data, bytes, FROM_MEMORY);
}

/* Leaves out what software may still change: a send's link, a receive's whole header. */
u64 wqe_digest(const u8 *raw, u32 nds, bool send)
{
	u32 bytes = nds * DS_BYTES, start = send ? LINK_BYTES : DS_BYTES;

	return bytes > start ? digest(raw + start, bytes - start) : 0;
}

/* Reads a WQE that has just been announced, to know later whether it has changed. */
bool queue_remember(struct card *card, const struct work_queue *queue, struct wqe *wqe, bool send)
{
	u8 raw[MAX_WQE_BYTES];

	if (!queue_fetch(card, queue, wqe->address, raw, wqe->nds * DS_BYTES))
		return false;
	transcribe(card, send ? "send" : "receive",
		   HEADER(queue->window.key, wqe->address, wqe->opcode, wqe->fence), raw,
		   wqe->nds * DS_BYTES);
	wqe->digest = wqe_digest(raw, wqe->nds, send);
	return true;
}

bool queue_read_link(struct card *card, const struct work_queue *queue, u32 address,
		     struct link *link)
{
	u8 raw[LINK_BYTES];

	if (!queue_fetch(card, queue, address, raw, sizeof(raw)))
		return false;
	transcribe(card, "link", HEADER(queue->window.key, address), raw, sizeof(raw));
	*link = (struct link){
		.address = get32(raw, 0) & WQE_ADDRESS,
		.opcode = get_bits(raw, 0, 4, 0),
		.doorbell = get_bit(raw, 4, 7),
		.fence = get_bit(raw, 4, 6),
		.nds = get_bits(raw, 4, 5, 0),
	};
	return true;
}

/* Notes a WQE of a linked list as outstanding. Fails if it already is, or too many are. */
bool queue_list(struct work_queue *queue, u32 address)
{
	if (map_get(&queue->addresses, address) || queue->addresses.count >= queue->slots)
		return false;
	map_set(&queue->addresses, address, true);
	return true;
}

void queue_pop(struct work_queue *queue)
{
	const struct wqe *wqe = fifo_first(&queue->wqes);

	map_set(&queue->addresses, wqe->address, false);
	queue->wqes.head++;
}

void queue_clear(struct work_queue *queue)
{
	fifo_clear(&queue->wqes);
	map_clear(&queue->addresses, NULL);
}

/* Returns how many WQEs a mem-free record holds beyond those announced, or -1 if it is unsound. */
int queue_read_db_rec(struct card *card, struct work_queue *queue)
{
	const struct db_rec *db_rec = &queue->db_rec;
	bool untrusted = process_untrusted(card, db_rec->uar);
	struct db_rec_value value;
	u16 fresh;

	if (!db_rec_read(card, db_rec, &value))
		return 0;
	fresh = value.counter - queue->announced;
	if (fresh && !db_rec_labelled(db_rec, &value))
		rule_report(card, WQE_10, untrusted,
			    "the type %d record of 0x%x is labelled 0x%08x", db_rec->type,
			    db_rec->queue, value.label);
	if (fresh <= MAX(queue->slots, INT16_MAX))
		return fresh;
	rule_report(card, WQE_10, untrusted, "the type %d record of 0x%x went back from %u to %u",
		    db_rec->type, db_rec->queue, queue->announced, bits(value.counter, 15, 0));
	return -1;
}

/* Of the further doorbells outstanding, how many one error CQE of a Tavor is to cover. */
u32 flush_extent(struct card *card, u32 further)
{
	if (memfree(card) || card->config.flush == FLUSH_DOORBELL)
		return 0;
	return card->config.flush == FLUSH_ALL ? further : card_random(card, further + 1);
}

void completion_fail(struct completion *completion, bool send, enum syndrome syndrome, u32 further)
{
	put32(completion->cqe, 0x10, (u32)syndrome << 24 | further);
	put_bits(completion->cqe, 0x1c, 31, 24, send ? CQE_SEND_ERROR : CQE_RECEIVE_ERROR);
}

/* What a Sinai's log shows. Which code goes with which syndrome is not known. */
static void add_memfree_error_details(u8 *cqe, const struct wqe *wqe)
{
	static const u8 vendor_codes[] = { 0x68, 0x6b, 0x6f };
	u32 syndrome = get_bits(cqe, 0x10, 31, 24);

	put_bits(cqe, 0x10, 23, 16, vendor_codes[syndrome % ARRAY_SIZE(vendor_codes)]);
	put_bits(cqe, 0x18, 5, 0, wqe->nds);
	put_bit(cqe, 0x1c, 20, true);
}

void completion_finish(struct qp *qp, struct completion *completion, u32 cq, const struct wqe *wqe)
{
	struct card *card = qp->card;
	u8 *cqe = completion->cqe;

	completion->qp = qp->qpn;
	completion->cq = cq;
	put32(cqe, 0x00, qp->qpn);
	put32(cqe, 0x18, wqe->address | (memfree(card) ? 0 : wqe->nds));
	if (memfree(card) && get_bits(cqe, 0x1c, 31, 24) >= CQE_RECEIVE_ERROR)
		add_memfree_error_details(cqe, wqe);
	if (card->config.set_reserved) {
		put_bits(cqe, 0x00, 31, 24, 0x10);
		put_bits(cqe, 0x1c, 22, 8, 0x25a5);
	}
	completion_submit(card, completion, qp->service == SERVICE_MLX);
}

/* Returns NULL for a doorbell that the chip drops. */
struct qp *qp_for_doorbell(struct card *card, const struct doorbell *doorbell, bool send)
{
	u32 number = bits(doorbell->low, 31, 8);
	struct qp *qp = qp_find(card, number);

	if (qp && qp->uar != doorbell->uar)
		rule_report(card, WQE_15, process_untrusted(card, doorbell->uar),
			    "QP 0x%x of UAR %u was rung through UAR %u", number, qp->uar,
			    doorbell->uar);
	else if (!qp || (send ? qp->state < QP_RTS : qp->shared))
		rule_report(card, WQE_16, library_allowed(card, doorbell->uar),
			    "a %s was posted on QP 0x%x in %s%s", send ? "send" : "receive", number,
			    qp_state_name(qp ? qp->state : QP_RESET),
			    qp && qp->shared ? ", with an SRQ" : "");
	else
		return qp;
	card->count.doorbell.dropped++;
	return NULL;
}

/* A process may have deregistered its ring, which the reference allows for. */
void qp_lose_wqe(struct qp *qp, u32 address)
{
	rule_report(qp->card, WQE_1, uar_of_process(qp->card, qp->uar),
		    "WQE 0x%x of QP 0x%x is not in its region", address, qp->qpn);
	engine_doom(qp);
}
