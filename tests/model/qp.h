/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Queue pairs, their work queues and the transport (references 07, 08 and 09). */
#ifndef MODEL_QP_H
#define MODEL_QP_H

#include "events.h"
#include "fabric.h"

#define UNIT_BYTES	16
#define MAX_WQE_BYTES	1024
#define MAX_SEGMENTS	(MAX_WQE_BYTES / UNIT_BYTES)
#define MAX_DEPTH	128
#define WQE_ADDRESS	((u32)GENMASK(31, 6))
#define LONGEST_SEGMENT	BIT(31)
#define TERMINATOR_KEY	0x100
#define TURN_PACKETS	16	/* that one side of a QP sends before the next QP runs */

enum qp_state {
	QP_RESET,
	QP_INIT,
	QP_RTR,
	QP_RTS,
	QP_SQE,
	QP_SQD,
	QP_ERR,
	QP_DRAINING,
};

enum migration {
	MIGRATION_ARMED = 0,
	MIGRATION_REARM = 1,
	MIGRATION_MIGRATED = 3,
};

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
	u8 units;
	bool fence;
	bool doorbell;
};

/* A WQE that the chip has been told of. */
struct wqe {
	u32 address;
	u8 units;
	u8 opcode;
	bool fence;
	bool rung;		/* first of its doorbell */
	bool linked;		/* as it is described here */
	u32 successor;		/* SRQ: where it pointed when it was posted */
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
	struct record record;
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

/* Positions are those of the send queue's FIFO. PSNs run freely, beyond 24 bits. */
struct requester {
	u32 unfinished;		/* the oldest WQE that has not completed */
	u32 cursor;		/* the WQE being transmitted */
	u16 rung;		/* mem-free: the sum of the doorbells' counts */
	u32 unacknowledged_psn;
	u32 next_psn;		/* to transmit */
	u32 fresh_psn;		/* for the next WQE to start */
	unsigned int reads;	/* and atomics, outstanding */
	u8 retries;
	u8 rnr_retries;
	bool backing_off;
	bool timed_out;
	bool recovering;
	bool report_drained;
	struct timer timer;
};

/* A read or atomic that has been accepted and not yet answered in full. */
struct reply {
	bool atomic;
	bool duplicate;
	bool begun;
	u32 psn;
	u64 value;
	struct access source;
	u32 remaining;
};

/* What the responder makes of a request. */
struct outcome {
	u8 verdict;
	enum event event;
	enum syndrome syndrome;	/* for the receive WQE */
};

#define ACCEPTED		((struct outcome){ ACK, EVENT_NONE, SYNDROME_NONE })
#define INVALID_REQUEST		((struct outcome){ NAK_INVALID_REQUEST, EVENT_INVALID_REQUEST, 0 })
#define ACCESS_VIOLATION	((struct outcome){ NAK_ACCESS, EVENT_ACCESS_VIOLATION, 0 })

enum message_kind {
	BETWEEN_MESSAGES,
	IN_SEND,
	IN_WRITE,
};

struct responder {
	u32 expected_psn;
	u32 messages;
	bool established;
	bool awaiting_resend;
	enum message_kind message;
	u32 received;
	struct access target;
	u32 write_length;

	struct fifo replies;
	struct fifo atomics;	/* of struct reply: the latest, kept for duplicates */
	bool answer_due;	/* behind the replies */
	u32 answer_psn;
	struct outcome answer;

	bool rdb_checked;
	u64 rdb;		/* the entries claimed */
	u32 rdb_entries;
};

struct qp {
	struct card *card;
	u8 context[QP_CONTEXT_BYTES];
	u32 number;
	enum qp_state state;
	enum qp_state commanded;	/* where software last put it */

	/* Decoded from the context. */
	enum service service;
	enum migration migration;
	u32 uar;
	u32 pd;
	u32 mtu;
	u64 max_message;
	u32 remote_qp;
	u32 qkey;
	struct path path;
	struct path alternate;
	u32 send_cq;
	u32 receive_cq;
	bool shared;
	u32 srq;
	bool signal_all;
	u32 may_issue;			/* enum right */
	u32 may_serve;
	u8 retry_count;
	u8 min_rnr_timer;
	u32 requester_depth;
	u32 responder_depth;

	struct work_queue sq;
	struct work_queue rq;
	u32 last_send;			/* Tavor: 1 + the address of the latest send WQE */
	u32 next_receive;		/* Tavor: 1 + where the last receive WQE points */
	struct requester requester;
	struct responder responder;

	TAILQ_ENTRY(qp) link;
	bool scheduled;
	bool doomed;
	struct timer error_poll;
	u64 error_poll_interval;
};

struct srq {
	struct card *card;
	u8 context[CONTEXT_BYTES];
	u32 number;
	u32 uar;
	struct work_queue queue;
	u32 next;
	bool next_known;
	u16 limit;
	bool failed;
	u32 qps;
};

static inline bool qp_is_datagram(const struct qp *qp)
{
	return qp->service == SERVICE_UD || qp->service == SERVICE_MLX;
}

static inline bool qp_receives(const struct qp *qp)
{
	return qp->state >= QP_RTR && qp->state != QP_ERR;
}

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

static inline u32 packets_for(const struct qp *qp, u64 bytes)
{
	return MAX(1, howmany(bytes, qp->mtu));
}

/* qp.c */
struct qp *qp_find(const struct card *card, u32 number);
struct qp *qp_special(const struct port *port, u32 wire_number);
int qp_wire_number(const struct card *card, u32 number);
struct port *qp_port(const struct qp *qp);
const char *qp_state_name(enum qp_state state);
void qp_fail(struct qp *qp, enum event event);
void qp_free(void *object);

/* qp_context.c: a selection is a mask of optional parameters, and of these. */
#define CONTEXT_OFFSET	8	/* in the mailbox */
#define AT_INIT		BIT(29)
#define AT_RTR		BIT(30)
#define AT_RTS		BIT(31)
bool context_load(struct qp *qp, const u8 *mailbox, u32 selection);
void context_set_migration(struct qp *qp, enum migration migration);
void context_take_alternate(struct qp *qp);
void context_store(const struct qp *qp, u8 *mailbox);

/* qp_resources.c */
bool qp_acquire(struct qp *qp, const u8 *mailbox);
void qp_release(struct qp *qp);
void rdb_claim(struct qp *qp);
void rdb_release(struct qp *qp);

/* migration.c */
bool migrate(struct qp *qp);
bool migration_admits(struct qp *qp, const struct port *port, const struct packet *packet);

/* engine.c */
void engine_schedule(struct qp *qp);
void engine_cancel(struct qp *qp);
void engine_doom(struct qp *qp);
bool engine_busy(void);
void engine_run(void);

/* work_queue.c */
u32 queue_slot(const struct work_queue *queue, u32 counter);
bool queue_fetch(struct card *card, const struct work_queue *queue, u32 address, u8 *data,
		 u32 bytes);
u64 wqe_digest(const u8 *raw, u32 units, bool send);
bool queue_remember(struct card *card, const struct work_queue *queue, struct wqe *wqe, bool send);
bool queue_read_link(struct card *card, const struct work_queue *queue, u32 address,
		     struct link *link);
bool queue_list(struct work_queue *queue, u32 address);
void queue_pop(struct work_queue *queue);
void queue_clear(struct work_queue *queue);
int queue_read_record(struct card *card, struct work_queue *queue);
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
struct srq *srq_find(const struct card *card, u32 number);
void srq_doorbell(struct card *card, const struct doorbell *doorbell);
void srq_refresh(struct srq *srq);
bool srq_take(struct srq *srq, struct wqe *wqe);
void srq_retire(struct qp *qp, const struct wqe *wqe);
void srq_free(void *object);

/* requester.c, acknowledge.c */
struct packet *connected_packet(const struct qp *qp, enum operation kind, u32 psn);
void requester_start(struct qp *qp, u32 psn);
void requester_reload_retries(struct qp *qp);
bool requester_run(struct qp *qp);
void requester_check_drained(struct qp *qp);
void requester_receive(struct qp *qp, const struct packet *packet);
bool requester_acknowledge(struct qp *qp, u32 end);
void requester_time_out(struct qp *qp);
void requester_await_ack(struct qp *qp);

/* responder.c, reply.c */
void connected_receive(struct qp *qp, struct port *port, const struct packet *packet);
struct outcome reply_accept(struct qp *qp, const struct packet *packet);
void reply_repeat(struct qp *qp, const struct packet *packet);
void responder_answer(struct qp *qp, u32 psn, struct outcome answer);
bool responder_failing(const struct qp *qp);
bool responder_run(struct qp *qp);
u64 atomic_swab(const struct card *card, u64 value);

/* datagram.c, mlx.c */
enum syndrome datagram_send(struct qp *qp, const struct wqe *wqe, const struct request *request);
void datagram_receive(struct qp *qp, struct port *port, const struct packet *packet);
enum syndrome mlx_send(struct qp *qp, const struct wqe *wqe, const struct request *request);

#endif
