// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Fetches and parses a send WQE, and moves its data (reference 08, section 2). */
#include "card.h"

#define INLINE			BIT(31)
#define INLINE_HEADER_BYTES	4
#define UD_SEGMENT_BYTES	48
#define ATOMIC_UNITS		4

static bool suits_service(const struct qp *qp, const struct wqe *wqe)
{
	switch (wqe->opcode) {
	case WQE_NOP:
	case WQE_SEND:
	case WQE_SEND_IMMEDIATE:
		return true;
	case WQE_WRITE:
	case WQE_WRITE_IMMEDIATE:
		return !qp_is_datagram(qp);
	default:
		return wqe_needs_reply(wqe) && qp->service == SERVICE_RC;
	}
}

static u32 header_bytes(const struct qp *qp, const struct wqe *wqe)
{
	if (wqe->opcode == WQE_NOP)
		return DS_BYTES;
	if (qp->service == SERVICE_UD)
		return DS_BYTES + UD_SEGMENT_BYTES;
	if (wqe_is_atomic(wqe))
		return 3 * DS_BYTES;
	return wqe_is_write(wqe) || wqe->opcode == WQE_READ ? 2 * DS_BYTES : DS_BYTES;
}

static enum syndrome fetch(struct qp *qp, const struct wqe *wqe, u8 *raw)
{
	struct card *card = qp->card;
	u32 bytes = wqe->nds * DS_BYTES;

	if (!suits_service(qp, wqe)) {
		queue_broke(qp, WQE_2, "QP 0x%x of service type %d was given opcode 0x%02x",
			    qp->qpn, qp->service, wqe->opcode);
		return LOCAL_OPERATION;
	}
	if (bytes < header_bytes(qp, wqe) || bytes > card->chip->largest_wqe ||
	    (memfree(card) && bytes > qp->sq.stride) ||
	    (wqe->opcode == WQE_NOP && wqe->nds > 1)) {
		queue_broke(qp, WQE_1, "WQE 0x%x of QP 0x%x has %u bytes for opcode 0x%02x",
			    wqe->address, qp->qpn, bytes, wqe->opcode);
		return LOCAL_OPERATION;
	}
	if (!queue_fetch(card, &qp->sq, wqe->address, raw, bytes)) {
		qp_lose_wqe(qp, wqe->address);
		return UNREADABLE_WQE;
	}
	return SYNDROME_NONE;
}

static bool link_changed(struct qp *qp, const struct wqe *wqe)
{
	const struct work_queue *sq = &qp->sq;
	u32 predecessor = queue_slot(sq, (wqe->address - sq->base) / sq->stride - 1);
	struct link link;

	return queue_read_link(qp->card, sq, predecessor, &link) &&
	       (link.nds != wqe->nds || link.opcode != wqe->opcode || link.fence != wqe->fence);
}

static void check_unchanged(struct qp *qp, struct wqe *wqe, const u8 *raw)
{
	u64 current = wqe_digest(raw, wqe->nds, true);

	if (current != wqe->digest)
		queue_broke(qp, WQE_3, "WQE 0x%x of QP 0x%x changed after it was announced",
			    wqe->address, qp->qpn);
	wqe->digest = current;
	if (memfree(qp->card) && wqe->linked && link_changed(qp, wqe)) {
		queue_broke(qp, WQE_8, "the link to outstanding WQE 0x%x of QP 0x%x changed",
			    wqe->address, qp->qpn);
		wqe->linked = false;
	}
}

static bool parse_segments(const struct wqe *wqe, struct request *request, u32 offset)
{
	const u8 *raw = request->raw;
	u32 end = wqe->nds * DS_BYTES;

	request->count = 0;
	request->length = 0;
	while (offset < end) {
		struct segment *segment = &request->segments[request->count++];

		if (get32(raw, offset) & INLINE) {
			*segment = (struct segment){
				.length = get_bits(raw, offset, 30, 0),
				.data = raw + offset + INLINE_HEADER_BYTES,
			};
			offset += roundup(INLINE_HEADER_BYTES + segment->length, DS_BYTES);
		} else {
			*segment = segment_decode(raw + offset);
			offset += DS_BYTES;
		}
		request->length += segment->length;
	}
	return offset == end;
}

struct segment segment_decode(const u8 *pointer)
{
	return (struct segment){
		.length = get_bits(pointer, 0x00, 30, 0) ?: LONGEST_SEGMENT,
		.key = get32(pointer, 0x04),
		.address = get64(pointer, 0x08),
	};
}

/* An entry of count 0 is taken to be a mistake unless its region really holds 2 GB. */
bool segment_allowed(struct qp *qp, const struct segment *segment, u32 pd, enum right right)
{
	struct access access = { segment->key, pd, right, segment->address };

	if (access_allowed(qp->card, &access, segment->length))
		return true;
	if (segment->length == LONGEST_SEGMENT)
		queue_bent(qp, WQE_13, "a WQE of QP 0x%x has an entry of count 0", qp->qpn);
	return false;
}

static void check_control(struct qp *qp, const struct wqe *wqe, u32 control)
{
	if (qp->service == SERVICE_MLX) {
		if (bits(control, 1, 0) || wqe->fence)
			queue_broke(qp, WQE_14, "an MLX WQE has control word 0x%08x and fence %d",
				    control, wqe->fence);
		return;
	}
	if (!(control & CONTROL_ONE))
		rule_report(qp->card, WQE_14,
			    exception_allowed(qp->card) || process_untrusted(qp->card, qp->uar),
			    "WQE 0x%x of QP 0x%x lacks control bit 0", wqe->address, qp->qpn);
	if (control & CONTROL_CHECKSUMS && (qp->service != SERVICE_UD || !qp->card->hca.checksum))
		queue_broke(qp, WQE_18, "QP 0x%x asks for checksums that it cannot have",
			    qp->qpn);
}

static u32 right_to_issue(const struct wqe *wqe)
{
	if (wqe_is_atomic(wqe))
		return REMOTE_ATOMIC;
	return wqe->opcode == WQE_READ ? REMOTE_READ : wqe_is_write(wqe) ? REMOTE_WRITE : 0;
}

/* What has to hold only as a WQE starts. */
static enum syndrome admit(struct qp *qp, struct wqe *wqe, const struct request *request)
{
	enum right right = wqe_needs_reply(wqe) ? LOCAL_WRITE : LOCAL_READ;

	check_control(qp, wqe, request->control);
	for (unsigned int i = 0; i < request->count; i++) {
		const struct segment *segment = &request->segments[i];

		wqe->inlined |= !!segment->data;
		if (!segment->data && !segment_allowed(qp, segment, qp->pd, right))
			return LOCAL_PROTECTION;
	}
	if (qp->service == SERVICE_UD && request->length > MAX_MTU)
		queue_broke(qp, WQE_2, "UD QP 0x%x was given %llu bytes", qp->qpn,
			    request->length);
	if (qp->service != SERVICE_MLX &&
	    request->length > (qp->service == SERVICE_UD ? MAX_MTU : qp->max_message))
		return LOCAL_LENGTH;
	return right_to_issue(wqe) & ~qp->may_issue ? LOCAL_OPERATION : SYNDROME_NONE;
}

static bool fits_reply(const struct wqe *wqe, const struct request *request)
{
	for (unsigned int i = 0; i < request->count; i++)
		if (request->segments[i].data)
			return false;
	return !wqe_is_atomic(wqe) ||
	       (wqe->nds == ATOMIC_UNITS && request->length == sizeof(u64));
}

enum syndrome request_load(struct qp *qp, struct wqe *wqe, struct request *request)
{
	const u8 *raw = request->raw;
	enum syndrome syndrome = fetch(qp, wqe, request->raw);

	if (syndrome)
		return syndrome;
	check_unchanged(qp, wqe, raw);
	request->control = get32(raw, 0x08);
	request->immediate = get32(raw, 0x0c);
	if (right_to_issue(wqe)) {
		request->remote_address = get64(raw, 0x10);
		request->rkey = get32(raw, 0x18);
	}
	if (!parse_segments(wqe, request, header_bytes(qp, wqe))) {
		queue_broke(qp, WQE_1, "inline data runs past the end of WQE 0x%x of QP 0x%x",
			    wqe->address, qp->qpn);
		return LOCAL_OPERATION;
	}
	if (wqe_needs_reply(wqe) && !fits_reply(wqe, request)) {
		queue_broke(qp, WQE_2, "WQE 0x%x of QP 0x%x has no fit place for its reply",
			    wqe->address, qp->qpn);
		return LOCAL_OPERATION;
	}
	return wqe->started ? SYNDROME_NONE : admit(qp, wqe, request);
}

/* Gathers part of the message, or scatters part of the reply. */
enum syndrome request_copy(struct qp *qp, const struct request *request, u64 offset, u8 *data,
			   u32 bytes, enum direction direction)
{
	for (unsigned int i = 0; i < request->count && bytes; i++) {
		const struct segment *segment = &request->segments[i];
		struct access access = {
			segment->key, qp->pd, direction == TO_MEMORY ? LOCAL_WRITE : LOCAL_READ,
			segment->address + offset
		};
		u32 piece;

		if (offset >= segment->length) {
			offset -= segment->length;
			continue;
		}
		piece = MIN(bytes, segment->length - offset);
		if (segment->data)
			memcpy(data, segment->data + offset, piece);
		else if (!access_copy(qp->card, &access, data, piece, direction))
			return LOCAL_PROTECTION;
		data += piece;
		bytes -= piece;
		offset = 0;
	}
	return bytes ? LOCAL_LENGTH : SYNDROME_NONE;
}
