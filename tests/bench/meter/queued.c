// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Reads of a disk whose first blocks hold their numbers, with a fixed number outstanding. */

#include <fcntl.h>
#include <linux/aio_abi.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "meter.h"

#define MAX_DEPTH	32
#define BLOCKS		256

/* A read is submitted again, for the next block, as soon as it has completed. */
static void read_queued(aio_context_t context, int file, char *data, int depth, int reads)
{
	struct iocb requests[MAX_DEPTH];
	struct io_event event;

	for (int turn = 0; turn < reads + depth; turn++) {
		int slot = turn;

		if (turn >= depth) {
			need(syscall(SYS_io_getevents, context, 1, 1, &event, NULL) == 1);
			slot = event.data;
			need(event.res == PAGE &&
			     block_number(data + slot * PAGE) == requests[slot].aio_offset / PAGE);
		}
		if (turn >= reads)
			continue;
		requests[slot] = (struct iocb){
			.aio_data = slot,
			.aio_lio_opcode = IOCB_CMD_PREAD,
			.aio_fildes = file,
			.aio_buf = (uintptr_t)(data + slot * PAGE),
			.aio_nbytes = PAGE,
			.aio_offset = turn % BLOCKS * PAGE,
		};
		need(syscall(SYS_io_submit, context, 1, &(struct iocb *){ &requests[slot] }) == 1);
	}
}

void measure_queued(const char *disk, int depth, int reads)
{
	char *data = map_pages(MAX_DEPTH * PAGE, MADV_NOHUGEPAGE);
	int file = open(disk, O_RDONLY | O_DIRECT);
	aio_context_t context = 0;
	long commands, cost;

	need(file >= 0 && depth > 0 && depth <= MAX_DEPTH && reads >= depth);
	need(!syscall(SYS_io_setup, depth, &context));

	commands = model_count("counters", "cmd.TOTAL");
	counting_start();
	cost = instructions();
	read_queued(context, file, data, depth, reads);
	cost = instructions() - cost;
	counting_stop();
	commands = model_count("counters", "cmd.TOTAL") - commands;

	printf("%ld instructions\n%.2f commands\n", cost / reads, (double)commands / reads);
}
