// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The control requests that arm faults. */
#include "card.h"

static bool serve_catastrophic(struct call *call)
{
	int silent = call_choice(call, NAMES("answering", "silent"));
	u64 type = 0;

	if (silent < 0 || !call_settings(call, 1, SETTINGS({ "type", &type, UINT8_MAX, 0 })))
		return false;
	fault_catastrophe(call->card, silent ? FAILED_SILENT : FAILED_ANSWERING, type);
	return true;
}

static bool serve_command(struct call *call)
{
	int action = call_choice(call, NAMES("fail", "late", "never", "stuck", "corrupt",
					     "catastrophic", "catastrophic-silent", "vanish"));
	struct command_fault fault = {
		ACTION_FAIL + action, .opcode = UNSET, .nth = 1, .count = 1,
		.status = STATUS_INTERNAL, .delay_ms = 1000, .offset = UNSET, .value = UNSET,
	};
	const struct setting settings[] = {
		{ "opcode", &fault.opcode, 0xfff, TAKES_COMMAND_NAME },
		{ "nth", &fault.nth, UINT32_MAX, 0 },
		COUNT_SETTING(&fault.count),
		{ "status", &fault.status, UINT8_MAX, 0 },
		{ "delay", &fault.delay_ms, UINT32_MAX, 0 },
		{ "offset", &fault.offset, MAILBOX_BYTES - 4, 0 },
		{ "value", &fault.value, UINT32_MAX, 0 },
		{}
	};

	if (action < 0 || !call_settings(call, 1, settings))
		return false;
	if (!fault.nth)
		return refuse(call->out, "nth counts from 1");
	for (int i = 0; i < MAX_COMMAND_FAULTS; i++) {
		if (!call->card->faults.commands[i].count) {
			call->card->faults.commands[i] = fault;
			return true;
		}
	}
	return refuse(call->out, "%d command faults are already armed", MAX_COMMAND_FAULTS);
}

static bool serve_interrupts(struct call *call)
{
	int kind = call_choice(call, NAMES("all", "msix", "intx"));
	struct interrupt_fault fault = { kind != 1, kind != 2, UNSET, FOREVER };

	if (kind < 0 || !call_settings(call, 1,
				       SETTINGS({ "vector", &fault.vector, MAX_VECTORS - 1, 0 },
					       COUNT_SETTING(&fault.count))))
		return false;
	call->card->faults.interrupts = fault;
	return true;
}

static bool serve_drop(struct call *call)
{
	u64 count = 1;

	if (!call_settings(call, 0, SETTINGS(COUNT_SETTING(&count))))
		return false;
	call->card->faults.drops = count;
	return true;
}

static bool serve_vanish(struct call *call)
{
	fault_vanish(call->card);
	return true;
}

static bool serve_semaphore(struct call *call)
{
	call->card->faults.semaphore = true;
	return true;
}

static bool serve_clear(struct call *call)
{
	faults_clear(call->card);
	return true;
}

bool verb_fault(struct call *call)
{
	static const struct verb faults[] = {
		{ "catastrophic", serve_catastrophic, 1, 2, "answering|silent [type=N]" },
		{ "command", serve_command, 1, 8, "ACTION [NAME=VALUE...]" },
		{ "interrupts", serve_interrupts, 1, 3, "all|msix|intx [vector=N] [count=N]" },
		{ "cqe", inject_cqe, 0, 6, "[NAME=VALUE...]" },
		{ "eqe", inject_eqe, 1, 5, "type=N [number=N] [subtype=N] [detail=N] [eq=N]" },
		{ "event", inject_event, 2, 2, "NAME NUMBER|all" },
		{ "overflow", inject_overflow, 2, 2, "cq|eq NUMBER" },
		{ "drop", serve_drop, 0, 1, "[count=N]" },
		{ "vanish", serve_vanish, 0, 0, "" },
		{ "semaphore", serve_semaphore, 0, 0, "" },
		{ "clear", serve_clear, 0, 0, "" },
		{}
	};

	return verb_dispatch(faults, call);
}
