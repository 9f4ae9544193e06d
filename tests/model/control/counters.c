// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Prints the counters. */
#include "card.h"

#define NAMED(name, member)	{ name, offsetof(struct counters, member) }
#define COUNTER(member)		NAMED(#member, member)

static const struct {
	const char *name;
	size_t offset;
} counters[] = {
	NAMED("cmd.TOTAL", cmd.total), COUNTER(cmd.failed), COUNTER(cmd.polled),
	COUNTER(mmio.read), COUNTER(mmio.write), COUNTER(mmio.ddr),
	COUNTER(doorbell.send), COUNTER(doorbell.receive), COUNTER(doorbell.srq),
	COUNTER(doorbell.cq_arm), COUNTER(doorbell.cq_consume), COUNTER(doorbell.cq_disarm),
	COUNTER(doorbell.eq_arm), COUNTER(doorbell.eq_consume), COUNTER(doorbell.command),
	COUNTER(doorbell.split), COUNTER(doorbell.dropped),
	NAMED("interrupt.TOTAL", interrupt.total), COUNTER(interrupt.intx),
	COUNTER(interrupt.msix), COUNTER(interrupt.swallowed),
	NAMED("packets", packets.total), COUNTER(packets.received), COUNTER(packets.lost),
	COUNTER(packets.dropped), COUNTER(packets.solicited), COUNTER(packets.grh),
	COUNTER(packets.multicast), COUNTER(packets.loopback), COUNTER(packets.trap),
	COUNTER(messages.rc), COUNTER(messages.uc), COUNTER(messages.ud), COUNTER(messages.mlx),
	COUNTER(bytes.rc), COUNTER(bytes.uc), COUNTER(bytes.ud), COUNTER(bytes.mlx),
	COUNTER(wqe.send), COUNTER(wqe.write), COUNTER(wqe.read), COUNTER(wqe.atomic),
	COUNTER(wqe.nop), NAMED("wqe.inline", wqe.inlined), COUNTER(wqe.fenced),
	COUNTER(wqe.checksum),
	COUNTER(retry.timeout), COUNTER(retry.rnr), COUNTER(retry.sequence), COUNTER(migrations),
	NAMED("cqe", cqe.total), COUNTER(cqe.error),
	NAMED("eqe", eqe.total), COUNTER(eqe.completion), COUNTER(traps),
	COUNTER(tpt.stale), NAMED("dma", dma.total), COUNTER(dma.refused),
	COUNTER(resets), COUNTER(fault.fired),
};

void counters_print(const struct card *card, FILE *out)
{
	const struct counters *count = &card->count;

	for (size_t i = 0; i < ARRAY_SIZE(counters); i++)
		fprintf(out, "%s %llu\n", counters[i].name,
			*(const u64 *)((const char *)count + counters[i].offset));
	for (int i = 0; command_kinds[i].name; i++)
		fprintf(out, "cmd.%s %llu\n", command_kinds[i].name, count->cmd.by_kind[i]);
	for (int i = 0; i < MAX_VECTORS; i++)
		fprintf(out, "interrupt.msix.%d %llu\n", i, count->interrupt.by_vector[i]);
	rules_print(card->rules.tolerated, "tolerated.", false, out);
}
