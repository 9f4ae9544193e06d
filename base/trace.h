/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Tracepoints. They show what the chip was given, not what the caller meant. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM ib_mthca

#if !defined(MTHCA_BASE_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define MTHCA_BASE_TRACE_H

#include <linux/tracepoint.h>

#include "eq.h"
#include "qp.h"

/* Every event starts with the card's PCI address. */
#define mthca_trace_card(dev) \
	strscpy(__entry->card, pci_name((dev)->pdev), sizeof(__entry->card))

TRACE_EVENT(mthca_command,
	TP_PROTO(const struct mthca_dev *dev, const char *name,
		 u32 in_mod, u8 status, int error, u64 nanoseconds),
	TP_ARGS(dev, name, in_mod, status, error, nanoseconds),
	TP_STRUCT__entry(
		__array(char, card, 16)
		__array(char, name, 16)
		__field(u32, modifier)
		__field(u8, status)
		__field(int, error)
		__field(u64, nanoseconds)
	),
	TP_fast_assign(
		mthca_trace_card(dev);
		strscpy(__entry->name, name, sizeof(__entry->name));
		__entry->modifier = in_mod;
		__entry->status = status;
		__entry->error = error;
		__entry->nanoseconds = nanoseconds;
	),
	TP_printk("%s %s modifier=%#x status=%#x error=%d ns=%llu",
		  __entry->card, __entry->name, __entry->modifier,
		  __entry->status, __entry->error, __entry->nanoseconds)
);

TRACE_EVENT(mthca_event,
	TP_PROTO(const struct mthca_eq *eq, const struct mthca_hw_eqe *eqe),
	TP_ARGS(eq, eqe),
	TP_STRUCT__entry(
		__array(char, card, 16)
		__field(u32, eq)
		__field(u32, object)
		__field(u8, type)
	),
	TP_fast_assign(
		mthca_trace_card(eq->dev);
		__entry->eq = eq->eqn;
		__entry->object = be32_to_cpu(eqe->object);
		__entry->type = eqe->type;
	),
	TP_printk("%s eq=%u %s object=%#x", __entry->card,
		  __entry->eq,
		  __print_symbolic(__entry->type,
				   { 0x00, "completion" }, { 0x01, "migrated" },
				   { 0x02, "established" }, { 0x03, "drained" },
				   { 0x04, "cq-failed" }, { 0x05, "qp-failed" },
				   { 0x07, "migration-failed" },
				   { 0x08, "chip-failed" }, { 0x09, "port" },
				   { 0x0a, "command" }, { 0x0e, "ecc" },
				   { 0x0f, "overflow" }, { 0x10, "bad-request" },
				   { 0x11, "bad-access" }, { 0x12, "srq-failed" },
				   { 0x13, "last-wqe" }, { 0x14, "srq-low" }),
		  __entry->object)
);

TRACE_EVENT(mthca_post_send,
	TP_PROTO(const struct mthca_qp *qp, const struct ib_send_wr *wr,
		 const struct mthca_hw_wqe *wqe),
	TP_ARGS(qp, wr, wqe),
	TP_STRUCT__entry(
		__array(char, card, 16)
		__field(u32, qp)
		__field(u64, id)
		__field(u32, opcode)
		__field(u32, asked)
		__field(u32, control)
	),
	TP_fast_assign(
		mthca_trace_card(to_mthca(qp->ib.device));
		__entry->qp = qp->qpn;
		__entry->id = wr->wr_id;
		__entry->opcode = wr->opcode;
		__entry->asked = wr->send_flags;
		__entry->control = be32_to_cpu(wqe->control) & 0x3a;
	),
	TP_printk("%s qp=%#x id=%p %s asked=%s wqe=%s",
		  __entry->card, __entry->qp, (void *)(long)__entry->id,
		  __print_symbolic(__entry->opcode,
				   { 0, "write" }, { 1, "write-imm" },
				   { 2, "send" }, { 3, "send-imm" },
				   { 4, "read" }, { 5, "compare-swap" },
				   { 6, "fetch-add" }, { 7, "invalidate" },
				   { 9, "send-inv" }, { 0x20, "register" }),
		  __print_flags(__entry->asked, "|",
				{ 1, "fence" }, { 2, "signalled" },
				{ 4, "solicited" }, { 8, "inline" },
				{ 16, "checksum" }),
		  __print_flags(__entry->control, "|",
				{ 8, "signalled" }, { 2, "solicited" },
				{ 0x30, "checksum" }))
);

TRACE_EVENT(mthca_post_recv,
	TP_PROTO(struct ib_device *ibdev, bool shared, u32 queue,
		 const struct ib_recv_wr *wr),
	TP_ARGS(ibdev, shared, queue, wr),
	TP_STRUCT__entry(
		__array(char, card, 16)
		__field(u64, id)
		__field(u32, queue)
		__field(int, entries)
		__field(bool, shared)
	),
	TP_fast_assign(
		mthca_trace_card(to_mthca(ibdev));
		__entry->id = wr->wr_id;
		__entry->queue = queue;
		__entry->entries = wr->num_sge;
		__entry->shared = shared;
	),
	TP_printk("%s %s=%#x id=%p entries=%d", __entry->card,
		  __entry->shared ? "srq" : "qp", __entry->queue,
		  (void *)(long)__entry->id, __entry->entries)
);

TRACE_EVENT(mthca_completion,
	TP_PROTO(const struct mthca_cq *cq, const struct ib_wc *wc),
	TP_ARGS(cq, wc),
	TP_STRUCT__entry(
		__array(char, card, 16)
		__field(u32, cq)
		__field(u64, id)
		__field(u32, qp)
		__field(u32, bytes)
		/* A copy: Linux 6.1 will not print another module's string. */
		__array(char, status, 40)
		__field(bool, receive)
	),
	TP_fast_assign(
		mthca_trace_card(to_mthca(cq->ib.device));
		__entry->cq = cq->cqn;
		__entry->id = wc->wr_id;
		__entry->qp = to_mthca_qp(wc->qp)->qpn;
		__entry->bytes = wc->byte_len;
		strscpy(__entry->status, ib_wc_status_msg(wc->status),
			sizeof(__entry->status));
		__entry->receive = wc->opcode & IB_WC_RECV;
	),
	TP_printk("%s cq=%#x qp=%#x id=%p %s bytes=%u: %s",
		  __entry->card, __entry->cq, __entry->qp,
		  (void *)(long)__entry->id,
		  __entry->receive ? "receive" : "send", __entry->bytes,
		  __entry->status)
);

TRACE_EVENT(mthca_arm,
	TP_PROTO(const struct mthca_cq *cq, u32 flags, bool missed),
	TP_ARGS(cq, flags, missed),
	TP_STRUCT__entry(
		__array(char, card, 16)
		__field(u32, cq)
		__field(u32, consumer)
		__field(u32, flags)
		__field(bool, missed)
	),
	TP_fast_assign(
		mthca_trace_card(to_mthca(cq->ib.device));
		__entry->cq = cq->cqn;
		__entry->consumer = cq->cons_index;
		__entry->flags = flags;
		__entry->missed = missed;
	),
	TP_printk("%s cq=%#x %s consumer=%u missed=%d",
		  __entry->card, __entry->cq,
		  __print_flags(__entry->flags, "|", { 1, "solicited" },
				{ 2, "next" }, { 4, "report-missed" }),
		  __entry->consumer, __entry->missed)
);

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH base
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
