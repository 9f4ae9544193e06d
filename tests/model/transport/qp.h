/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Queue pairs and the transport (reference 07). */
#ifndef MODEL_QP_H
#define MODEL_QP_H

#include "queues/wqe.h"

#define MAX_DEPTH	128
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
	u32 qpn;
	enum qp_state state;
	enum qp_state commanded;	/* where software last put it */

	/* Decoded from the context. */
	enum service service;
	enum migration migration;
	u32 uar;
	u32 pd;
	u32 mtu;
	u64 max_message;
	u32 remote_qpn;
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

static inline bool qp_is_datagram(const struct qp *qp)
{
	return qp->service == SERVICE_UD || qp->service == SERVICE_MLX;
}

static inline bool qp_receives(const struct qp *qp)
{
	return qp->state >= QP_RTR && qp->state != QP_ERR;
}

static inline u32 packets_for(const struct qp *qp, u64 bytes)
{
	return MAX(1, howmany(bytes, qp->mtu));
}

/* qp.c */
struct qp *qp_find(const struct card *card, u32 qpn);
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
