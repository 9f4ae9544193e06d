/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Event queues and completion queues (references 04 and 05). */
#ifndef MODEL_EVENTS_H
#define MODEL_EVENTS_H

#include "bus/bus.h"
#include "memory/memory.h"

#define ENTRY_BYTES	32
#define MAX_EQS		(1 << LOG_EQS)
#define EVENT_TYPES	64

/* ring.c: what EQs and CQs have in common */

struct ring {
	struct access start;
	bool untranslated;
	u8 log_size;
};

enum ring_status {
	RING_OK = 0x0,
	RING_OVERFLOW = 0x9,
	RING_WRITE_FAILURE = 0xa,
};

static inline u32 ring_size(const struct ring *ring)
{
	return BIT(ring->log_size);
}

struct ring ring_decode(const struct card *card, const u8 *context, u32 pd, bool untranslated);
bool ring_well_formed(const struct ring *ring, u8 least_log_size);
bool ring_covered(struct card *card, const struct ring *ring);
u32 ring_unreturned(struct card *card, const struct ring *ring, u32 first, u32 count);
bool ring_peek(struct card *card, const struct ring *ring, u32 position, u8 *entry);
bool ring_write(struct card *card, const struct ring *ring, u32 position, u8 *entry);

/* eq.c, eq_context.c */

enum event {
	EVENT_COMPLETION = 0x00,
	EVENT_PATH_MIGRATED = 0x01,
	EVENT_ESTABLISHED = 0x02,
	EVENT_DRAINED = 0x03,
	EVENT_CQ_ERROR = 0x04,
	EVENT_QP_FATAL = 0x05,
	EVENT_MIGRATION_FAILED = 0x07,
	EVENT_CATASTROPHIC = 0x08,
	EVENT_PORT = 0x09,
	EVENT_COMMAND = 0x0a,
	EVENT_EQ_OVERFLOW = 0x0f,
	EVENT_INVALID_REQUEST = 0x10,
	EVENT_ACCESS_VIOLATION = 0x11,
	EVENT_SRQ_ERROR = 0x12,
	EVENT_LAST_WQE = 0x13,
	EVENT_SRQ_LIMIT = 0x14,
	EVENT_NONE = 0xff,
};

enum port_event {
	PORT_EVENT_DOWN = 1,
	PORT_EVENT_ACTIVE = 4,
};

enum eq_state {
	EQ_ARMED = 1,
	EQ_FIRED = 2,
	EQ_ALWAYS_ARMED = 3,
};

/* What a driver can leave undone between an interrupt and the arm that follows. */
enum neglect {
	INDEX_UNMOVED,
	PIN_UNCLEARED,
	CAUSE_UNCLEARED,
	NEGLECTS,
};

struct eqe {
	u8 type;
	u8 subtype;
	u32 number;
	u32 detail;
	u64 result;
};

struct eq {
	struct card *card;
	u8 context[CONTEXT_BYTES];
	u32 eqn;
	struct ring ring;
	u32 uar;
	u8 interrupt;
	bool ignore_overrun;
	enum eq_state state;
	enum ring_status status;
	u32 prod_index;		/* these two run freely on both families */
	u32 cons_index;
	u32 lost;

	u32 neglected[NEGLECTS];	/* arms in a row */
	u32 disarms_due;

	TAILQ_HEAD(, cq) fired;	/* Tavor: awaiting their disarm, oldest first */
};

struct eq *eq_find(const struct card *card, u32 eqn);
struct eq *eq_for_event(const struct card *card, u8 type);
void eq_post(struct eq *eq, const struct eqe *eqe);
void eq_fire(struct eq *eq);
void eq_overflow(struct eq *eq);
bool eq_has_room(const struct eq *eq);
void eq_check_interrupt(struct eq *eq);
void eq_doorbell(struct card *card, const struct doorbell *doorbell);
void eq_arm_register(struct card *card, u64 eqs);
void eq_cons_index_register(struct card *card, u32 number, u32 cons_index);
void eqs_acknowledge(struct card *card, u64 eqs, enum neglect remedied);
void eq_free(struct eq *eq);
void event_raise(struct card *card, enum event type, u32 number);
void event_raise_port(struct card *card, enum port_event subtype, u32 port);

/* cq.c, cq_arm.c, cq_context.c, cq_delay.c */

enum syndrome {
	SYNDROME_NONE = 0x00,
	LOCAL_LENGTH = 0x01,
	LOCAL_OPERATION = 0x02,
	LOCAL_PROTECTION = 0x04,
	FLUSHED = 0x05,
	BAD_RESPONSE = 0x10,
	REMOTE_INVALID_REQUEST = 0x12,
	REMOTE_ACCESS = 0x13,
	REMOTE_OPERATION = 0x14,
	RETRIES_EXCEEDED = 0x15,
	RNR_RETRIES_EXCEEDED = 0x16,
	UNREADABLE_WQE = 0xff,	/* never in a CQE: the QP fails with an event */
};

#define CQE_SEND_ERROR		0xff
#define CQE_RECEIVE_ERROR	0xfe
#define MEANINGLESS_COUNT	0x5a5a	/* as a doorbell count that software must ignore */

enum cq_state {
	CQ_DISARMED,
	CQ_ARMED,
	CQ_ARMED_SOLICITED,
	CQ_FIRED,
};

enum cq_error {
	CQ_ERROR_OVERRUN = 1,
	CQ_ERROR_ACCESS = 2,
};

struct cq {
	struct card *card;
	u8 context[CONTEXT_BYTES];
	u32 cqn;
	struct ring ring;
	u32 uar;
	u32 completion_eq;
	u32 error_eq;
	bool ignore_overrun;
	struct db_rec ci_db_rec;
	struct db_rec arm_db_rec;
	enum ring_status status;
	u32 qps;
	bool management;	/* QP0 or QP1 has used it */

	/* These run freely on both families. */
	u32 prod_index;
	u32 cons_index;
	u32 notified;		/* the producer at the last event */
	u32 solicited;		/* the producer after the last solicited entry */
	u32 wanted;		/* an armed CQ fires once the producer gets here */

	enum cq_state state;
	u8 armed_sequence;
	u8 fired_sequence;
	bool ever_fired;

	TAILQ_ENTRY(cq) fired_link;
	struct eq *awaits_disarm_on;
	u32 event_position;
	bool arm_ignored;
};

struct completion {
	u8 cqe[ENTRY_BYTES];
	u32 qp;
	u32 cq;
	bool solicited;
};

struct cq *cq_find(const struct card *card, u32 cqn);
bool cq_fields_obeyed(const struct card *card);
void cq_free(void *object);
void cq_write(struct card *card, struct completion *completion);
void cq_refresh_cons_index(struct cq *cq);
void cq_advance_cons_index(struct cq *cq, u32 cons_index);
bool cq_holds_entry_of(struct cq *cq, u32 qp);
void cq_fail(struct cq *cq, enum cq_error error);
void cq_report_error(struct cq *cq, enum cq_error error);

void cq_notify(struct cq *cq, bool solicited);
void cq_doorbell(struct card *card, const struct doorbell *doorbell);
void cq_disarm(struct eq *eq, u32 number);
void cq_check_disarms(struct eq *eq);
void cq_forget_event(struct cq *cq);

void completion_submit(struct card *card, struct completion *completion, bool management);
u64 completions_release(struct card *card, u64 count);
void completions_release_cq(struct card *card, u32 cq, u64 count);
void completions_follow_mode(struct card *card);

#endif
