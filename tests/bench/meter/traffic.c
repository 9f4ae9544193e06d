// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Whole stacks: TCP to a peer that echoes, and reads of a disk whose blocks hold their numbers. */

#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <sys/mman.h>
#include <unistd.h>

#include "meter.h"

#define ECHO_PORT	7
#define MESSAGE		(32 * KIB)

void measure_tcp(const char *address, int rounds)
{
	static long sent[MESSAGE / sizeof(long)], echoed[MESSAGE / sizeof(long)];
	struct sockaddr_in peer = { .sin_family = AF_INET, .sin_port = htons(ECHO_PORT) };
	long *costs = need(calloc(rounds, sizeof(*costs)));
	int stream = socket(AF_INET, SOCK_STREAM, 0);

	need(inet_aton(address, &peer.sin_addr));
	need(!connect(stream, &peer, sizeof(peer)));
	need(!setsockopt(stream, IPPROTO_TCP, TCP_NODELAY, &(int){ true }, sizeof(int)));

	for (int round = 0; round < rounds; round++) {
		long start;

		for (size_t i = 0; i < MESSAGE / sizeof(long); i++)
			sent[i] = round * MESSAGE + i;
		start = instructions();
		need(send(stream, sent, MESSAGE, 0) == MESSAGE);
		need(recv(stream, echoed, MESSAGE, MSG_WAITALL) == MESSAGE);
		costs[round] = instructions() - start;
		need(!memcmp(sent, echoed, MESSAGE));
	}
	printf("%ld instructions\n", median(costs, rounds) / (2 * MESSAGE / KIB));
}

/* An emulated disk can answer before its reader has gone to sleep; such reads do not count. */
void measure_reads(const char *disk, int rounds)
{
	long *costs = need(calloc(rounds, sizeof(*costs)));
	char *data = map_pages(PAGE, MADV_NOHUGEPAGE);
	int file = open(disk, O_RDONLY | O_DIRECT), kept = 0;
	long blocks = lseek(file, 0, SEEK_END) / PAGE;

	need(file >= 0 && blocks > 0);
	for (int round = 0; round < rounds; round++) {
		long block = round % blocks, slept = sleeps_so_far(), start = instructions();

		need(pread(file, data, PAGE, block * PAGE) == PAGE);
		costs[kept] = instructions() - start;
		kept += sleeps_so_far() > slept;
		need(block_number(data) == block);
	}
	if (!kept)
		errx(1, "no read slept; the host is too busy");
	printf("%ld instructions\n", median(costs, kept));
}
