/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Work queues and their entries (references 08 and 09). */
#ifndef MODEL_WQE_H
#define MODEL_WQE_H

#include "events/events.h"
#include "fabric/fabric.h"

#define DS_BYTES	16
#define MAX_WQE_BYTES	1024
#define MAX_SEGMENTS	(MAX_WQE_BYTES / DS_BYTES)
#define WQE_ADDRESS	((u32)GENMASK(31, 6))
#define LONGEST_SEGMENT	BIT(31)
#define TERMINATOR_KEY	0x100

struct qp;

enum wqe_opcode {
	WQE_NOP = 0x00,
	WQE_WRITE = 0x08,
	WQE_WRITE_IMMEDIATE = 0x09,
	WQE_SEND = 0x0a,
	WQE_SEND_IMMEDIATE = 0x0b,
	WQE_READ = 0x10,
	WQE_COMPARE_SWAP = 0x11,
	WQE_FETCH_ADD = 0x12,
};

/* Word 0x08 of a send WQE. */
enum control {
	CONTROL_ONE = BIT(0),
	CONTROL_SOLICITED = BIT(1),
	CONTROL_SIGNALLED = BIT(3),
	CONTROL_IP_CHECKSUM = BIT(4),
	CONTROL_TRANSPORT_CHECKSUM = BIT(5),
	CONTROL_CHECKSUMS = CONTROL_IP_CHECKSUM | CONTROL_TRANSPORT_CHECKSUM,
};

/* The first two words of a WQE, or the like in a doorbell: they describe the next WQE. */
struct link {
	u32 address;
	u8 opcode;		/* of a receive, only bit 0 */
	u8 nds;
	bool fence;
	bool doorbell;
};

/* A WQE that the chip has been told of. */
struct wqe {
	u32 address;
	u8 nds;
	u8 opcode;
	bool fence;
	bool rung;		/* first of its doorbell */
	bool linked;		/* as it is described here */
	u32 next_wqe;		/* SRQ: where it pointed when it was posted */
	u64 digest;		/* of its body when it was announced */

	bool started;
	bool signalled;
	bool inlined;
	bool checksummed;
	enum syndrome syndrome;
	u32 psn;
	u32 packets;
	u32 length;
};

/* Where a queue's WQEs are, and which of them are outstanding. */
struct work_queue {
	struct access window;	/* address bits 63:32 */
	u32 base;		/* mem-free */
	u32 slots;
	u32 stride;
	struct db_rec db_rec;
	u16 announced;
	struct fifo wqes;
	struct map addresses;	/* of those outstanding, where the queue is a list */
};

struct segment {
	u32 length;
	u32 key;
	u64 address;
	const u8 *data;		/* if inline */
};

/* A send WQE, fetched and parsed. */
struct request {
	u8 raw[MAX_WQE_BYTES];
	u32 control;
	u32 immediate;
	u64 remote_address;
	u32 rkey;
	struct segment segments[MAX_SEGMENTS];
	unsigned int count;
	u64 length;
};

struct srq {
	struct card *card;
	u8 context[CONTEXT_BYTES];
	u32 srqn;
	u32 uar;
	struct work_queue queue;
	u32 next;
	bool next_known;
	u16 limit;
	bool failed;
	u32 qps;
};

static inline bool wqe_is_atomic(const struct wqe *wqe)
{
	return wqe->opcode == WQE_COMPARE_SWAP || wqe->opcode == WQE_FETCH_ADD;
}

static inline bool wqe_is_write(const struct wqe *wqe)
{
	return wqe->opcode == WQE_WRITE || wqe->opcode == WQE_WRITE_IMMEDIATE;
}

static inline bool wqe_has_immediate(const struct wqe *wqe)
{
	return wqe->opcode == WQE_SEND_IMMEDIATE || wqe->opcode == WQE_WRITE_IMMEDIATE;
}

static inline bool wqe_needs_reply(const struct wqe *wqe)
{
	return wqe->opcode == WQE_READ || wqe_is_atomic(wqe);
}

/* work_queue.c */
u32 queue_slot(const struct work_queue *queue, u32 counter);
bool queue_fetch(struct card *card, const struct work_queue *queue, u32 address, u8 *data,
		 u32 bytes);
u64 wqe_digest(const u8 *raw, u32 nds, bool send);
bool queue_remember(struct card *card, const struct work_queue *queue, struct wqe *wqe, bool send);
bool queue_read_link(struct card *card, const struct work_queue *queue, u32 address,
		     struct link *link);
bool queue_list(struct work_queue *queue, u32 address);
void queue_pop(struct work_queue *queue);
void queue_clear(struct work_queue *queue);
int queue_read_db_rec(struct card *card, struct work_queue *queue);
u32 flush_extent(struct card *card, u32 further);
void completion_fail(struct completion *completion, bool send, enum syndrome syndrome, u32 further);
void completion_finish(struct qp *qp, struct completion *completion, u32 cq, const struct wqe *wqe);
struct qp *qp_for_doorbell(struct card *card, const struct doorbell *doorbell, bool send);
void qp_lose_wqe(struct qp *qp, u32 address);

/* send_queue.c, send_complete.c */
void send_doorbell(struct card *card, const struct doorbell *doorbell);
struct wqe *send_oldest(const struct qp *qp);
void send_complete(struct qp *qp);
void send_flush(struct qp *qp, enum syndrome syndrome);
void send_fail(struct qp *qp, enum syndrome syndrome);

/* request.c */
struct segment segment_decode(const u8 *pointer);
bool segment_allowed(struct qp *qp, const struct segment *segment, u32 pd, enum right right);
enum syndrome request_load(struct qp *qp, struct wqe *wqe, struct request *request);
enum syndrome request_copy(struct qp *qp, const struct request *request, u64 offset, u8 *data,
			   u32 bytes, enum direction direction);

/* receive_queue.c */
void receive_doorbell(struct card *card, const struct doorbell *doorbell);
bool receive_available(struct qp *qp);
void receive_complete(struct qp *qp, struct completion *completion, const struct packet *last,
		      u32 bytes);
void receive_fail(struct qp *qp, enum syndrome syndrome);
void receive_flush(struct qp *qp);
void receive_poll_in_error(struct qp *qp);

/* scatter.c */
enum syndrome receive_scatter(struct qp *qp, u64 offset, const u8 *data, u32 bytes);

/* srq.c, srq_context.c */
struct srq *srq_find(const struct card *card, u32 srqn);
void srq_doorbell(struct card *card, const struct doorbell *doorbell);
void srq_refresh(struct srq *srq);
bool srq_take(struct srq *srq, struct wqe *wqe);
void srq_retire(struct qp *qp, const struct wqe *wqe);
void srq_free(void *object);

#endif
