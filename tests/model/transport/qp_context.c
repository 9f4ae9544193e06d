// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The QP context: which command loads which field, and what it means (reference 07). */
#include "card.h"

#define PRIMARY		0x20
#define ALTERNATE	0x40
#define DATAGRAM_LOG_MESSAGE 11

enum optional {
	ALTERNATE_PATH = BIT(0),
	SERVE_READ = BIT(1),
	SERVE_ATOMIC = BIT(2),
	SERVE_WRITE = BIT(3),
	PKEY_INDEX = BIT(4),
	QKEY = BIT(5),
	RNR_TIMER = BIT(6),
	PRIMARY_PATH = BIT(7),
	REQUESTER_DEPTH = BIT(8),
	RESPONDER_DEPTH = BIT(9),
	MIGRATION = BIT(10),
	PRIMARY_PORT = BIT(11),
	RETRY_COUNT = BIT(12),
	ALTERNATE_RNR_RETRY = BIT(13),
	ACK_TIMEOUT = BIT(14),
	RNR_RETRY = BIT(15),
	SCHEDULE_QUEUE = BIT(16),
};

#define ALL UINT32_MAX

static const struct {
	u8 offset;
	u8 words;
	u32 mask;
	u32 loaded_by;
} fields[] = {
	{ 0x00, 1, GENMASK(18, 16) | BIT(8), AT_INIT },
	{ 0x00, 1, GENMASK(12, 11), AT_INIT | MIGRATION },
	{ 0x04, 2, GENMASK(3, 0), AT_INIT | SCHEDULE_QUEUE },
	{ 0x08, 1, GENMASK(31, 24), AT_RTR },
	{ 0x08, 1, GENMASK(22, 4), AT_INIT },
	{ 0x0c, 1, ALL, AT_INIT },
	{ 0x14, 1, ALL, AT_RTR },
	{ PRIMARY + 0x00, 1, GENMASK(25, 24), AT_INIT | PRIMARY_PORT },
	{ PRIMARY + 0x00, 1, GENMASK(6, 0), AT_INIT | PKEY_INDEX },
	{ PRIMARY + 0x04, 1, GENMASK(31, 29), AT_RTS | RNR_RETRY },
	{ PRIMARY + 0x04, 2, GENMASK(23, 0), AT_RTR | PRIMARY_PATH },
	{ PRIMARY + 0x08, 1, GENMASK(31, 27), AT_RTS | ACK_TIMEOUT },
	{ PRIMARY + 0x0c, 5, ALL, AT_RTR | PRIMARY_PATH },
	{ ALTERNATE + 0x00, 8, GENMASK(28, 0), ALTERNATE_PATH },
	{ ALTERNATE + 0x04, 1, GENMASK(31, 29), ALTERNATE_RNR_RETRY },
	{ ALTERNATE + 0x08, 6, ALL, ALTERNATE_PATH },
	{ 0x64, 3, ALL, AT_INIT },
	{ 0x70, 1, GENMASK(31, 24) | BIT(14) | BIT(4), AT_RTS },
	{ 0x70, 1, GENMASK(23, 21) | BIT(15) | BIT(13), AT_RTS | REQUESTER_DEPTH },
	{ 0x70, 1, GENMASK(18, 16), AT_RTS | RETRY_COUNT },
	{ 0x70, 1, BIT(3), AT_INIT },
	{ 0x78, 1, ALL, AT_RTS },
	{ 0x7c, 3, ALL, AT_INIT },
	{ 0x90, 1, GENMASK(23, 21), AT_RTR | RESPONDER_DEPTH },
	{ 0x90, 1, BIT(15), AT_INIT | SERVE_READ },
	{ 0x90, 1, BIT(14), AT_INIT | SERVE_WRITE },
	{ 0x90, 1, BIT(13), AT_INIT | SERVE_ATOMIC },
	{ 0x90, 1, BIT(4), AT_RTR },
	{ 0x90, 1, BIT(3), AT_INIT },
	{ 0x94, 1, GENMASK(28, 24), RNR_TIMER },
	{ 0x94, 1, GENMASK(23, 0), AT_RTR },
	{ 0x98, 1, ALL, AT_RTR | RESPONDER_DEPTH },
	{ 0x9c, 3, ALL, AT_INIT },
	{ 0xa8, 1, ALL, AT_INIT | QKEY },
	{ 0xac, 1, ALL, AT_INIT },
};

static u32 rights_in(const u8 *context, u32 offset)
{
	return (get_bit(context, offset, 15) ? REMOTE_READ : 0) |
	       (get_bit(context, offset, 14) ? REMOTE_WRITE : 0) |
	       (get_bit(context, offset, 13) ? REMOTE_ATOMIC : 0);
}

static void decode_path(struct path *path, const u8 *layout)
{
	path_decode(path, layout);
	path->pkey_index = get_bits(layout, 0x00, 6, 0);
	path->rnr_retry = get_bits(layout, 0x04, 31, 29);
	path->ack_timeout = get_bits(layout, 0x08, 31, 27);
}

static void context_decode(struct qp *qp)
{
	const u8 *context = qp->context;

	qp->service = get_bits(context, 0x00, 18, 16);
	qp->migration = get_bits(context, 0x00, 12, 11);
	qp->mtu = 128 << get_bits(context, 0x08, 31, 29);
	qp->max_message = BIT(get_bits(context, 0x08, 28, 24));
	qp->uar = get_bits(context, 0x0c, 23, 0);
	qp->remote_qpn = get_bits(context, 0x14, 23, 0);
	decode_path(&qp->path, context + PRIMARY);
	decode_path(&qp->alternate, context + ALTERNATE);
	qp->pd = get_bits(context, 0x64, 23, 0);
	qp->requester_depth = BIT(get_bits(context, 0x70, 23, 21));
	qp->retry_count = get_bits(context, 0x70, 18, 16);
	qp->may_issue = rights_in(context, 0x70);
	qp->signal_all = get_bit(context, 0x70, 3);
	qp->send_cq = get_bits(context, 0x7c, 23, 0);
	qp->responder_depth = BIT(get_bits(context, 0x90, 23, 21));
	qp->may_serve = rights_in(context, 0x90);
	qp->min_rnr_timer = get_bits(context, 0x94, 28, 24);
	qp->receive_cq = get_bits(context, 0x9c, 23, 0);
	qp->qkey = get32(context, 0xa8);
	qp->shared = get_bit(context, 0xac, 24);
	qp->srq = get_bits(context, 0xac, 23, 0);
}

void context_set_migration(struct qp *qp, enum migration migration)
{
	put_bits(qp->context, 0x00, 12, 11, migration);
	qp->migration = migration;
}

void context_take_alternate(struct qp *qp)
{
	memcpy(qp->context + PRIMARY, qp->context + ALTERNATE, ALTERNATE - PRIMARY);
	decode_path(&qp->path, qp->context + PRIMARY);
}

static bool check_path(const struct qp *qp, const struct path *path, bool addressed)
{
	struct card *card = qp->card;

	if (!port_find(card, path->port) || path->pkey_index >= PORT_PKEYS ||
	    (addressed && path->global && path->gid_index >= PORT_GIDS)) {
		rule_broken(card, QP_3,
			    "a path of QP 0x%x has port %u, P_Key index %u, GID index %u",
			    qp->qpn, path->port, path->pkey_index, path->gid_index);
		return false;
	}
	if (addressed && !rate_supported(card, path->static_rate))
		rule_bent(card, QP_9, "QP 0x%x has static rate %u", qp->qpn, path->static_rate);
	return true;
}

static bool check_service(const struct qp *qp)
{
	bool special = qp_wire_number(qp->card, qp->qpn) >= 0;

	if (special != (qp->service == SERVICE_MLX)) {
		rule_broken(qp->card, special ? MAD_1 : QP_3, "%s QP 0x%x has service type %d",
			    special ? "special" : "ordinary", qp->qpn, qp->service);
		return false;
	}
	if ((qp->service > SERVICE_UC && !qp_is_datagram(qp)) ||
	    (special && qp->path.port != qp->qpn % 2 + 1)) {
		rule_broken(qp->card, QP_3, "QP 0x%x has service type %d on port %u", qp->qpn,
			    qp->service, qp->path.port);
		return false;
	}
	if (!get_bit(qp->context, 0x90, 3))
		rule_broken(qp->card, QP_7, "QP 0x%x lacks RSC", qp->qpn);
	return true;
}

static bool check_receiving(const struct qp *qp)
{
	struct card *card = qp->card;

	if (qp->mtu < 256 || qp->mtu > MAX_MTU || (qp_is_datagram(qp) && qp->mtu != MAX_MTU)) {
		rule_broken(card, QP_4, "QP 0x%x has MTU code %u", qp->qpn,
			    get_bits(qp->context, 0x08, 31, 29));
		return false;
	}
	if (qp_is_datagram(qp) && qp->max_message != BIT(DATAGRAM_LOG_MESSAGE))
		rule_bent(card, QP_4, "datagram QP 0x%x allows messages of %llu bytes", qp->qpn,
			  qp->max_message);
	if (qp->shared && !get_bit(qp->context, 0x90, 4))
		rule_broken(card, QP_7, "QP 0x%x has an SRQ and lacks RIC", qp->qpn);
	return true;
}

static bool check_migration(const struct qp *qp, u32 selection)
{
	if (!(selection & (AT_INIT | MIGRATION)) || qp->migration == MIGRATION_MIGRATED)
		return true;
	if (qp->migration > MIGRATION_REARM) {
		rule_broken(qp->card, QP_3, "QP 0x%x has migration state 2", qp->qpn);
		return false;
	}
	if (!qp->alternate.port)
		queue_bent(qp, QP_12, "QP 0x%x is to migrate and has no alternate path",
			   qp->qpn);
	return true;
}

static bool check(const struct qp *qp, u32 selection)
{
	return (!(selection & AT_INIT) || check_service(qp)) &&
	       (!(selection & AT_RTR) || check_receiving(qp)) &&
	       check_path(qp, &qp->path, selection & (AT_RTR | PRIMARY_PATH)) &&
	       (!(selection & ALTERNATE_PATH) || check_path(qp, &qp->alternate, true)) &&
	       check_migration(qp, selection);
}

/* Loads the selected fields, or nothing if the result would be unusable. */
bool context_load(struct qp *qp, const u8 *mailbox, u32 selection)
{
	bool was_armed = qp->state != QP_RESET && qp->migration == MIGRATION_ARMED;
	u8 old[QP_CONTEXT_BYTES];

	memcpy(old, qp->context, sizeof(old));
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		u32 mask = fields[i].loaded_by & selection ? fields[i].mask : 0;

		for (u32 at = fields[i].offset; at < fields[i].offset + 4U * fields[i].words;
		     at += 4)
			put32(qp->context, at, (get32(qp->context, at) & ~mask) |
					       (get32(mailbox + CONTEXT_OFFSET, at) & mask));
	}
	context_decode(qp);
	if (!check(qp, selection)) {
		memcpy(qp->context, old, sizeof(old));
		context_decode(qp);
		return false;
	}
	if (selection & RESPONDER_DEPTH)
		rdb_release(qp);
	if (selection & (RETRY_COUNT | RNR_RETRY))
		requester_reload_retries(qp);
	if (was_armed && qp->migration == MIGRATION_MIGRATED)
		migrate(qp);
	return true;
}

void context_store(const struct qp *qp, u8 *mailbox)
{
	const struct requester *requester = &qp->requester;
	u8 *context = mailbox + CONTEXT_OFFSET;

	memcpy(context, qp->context, QP_CONTEXT_BYTES);
	put_bits(context, 0x00, 31, 28, qp->state);
	put_bits(context, 0x10, 23, 0, qp->qpn);
	put_bits(context, 0x70, 10, 8, requester->rnr_retries);
	put_bits(context, 0x70, 7, 5, requester->retries);
	put_bits(context, 0x78, 23, 0, requester->fresh_psn);
	put_bits(context, 0x88, 23, 0, requester->unacknowledged_psn - 1);
	put_bits(context, 0x94, 23, 0, qp->responder.expected_psn);
	put_bits(context, 0xb0, 23, 0, qp->responder.messages);
	if (memfree(qp->card)) {
		put_bits(context, 0xb4, 31, 16, qp->rq.wqes.head);
		put_bits(context, 0xb4, 15, 0, requester->unfinished);
	}
}
