// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Each rank sends the next 4 bytes to 4 MiB, which takes each of MPI's protocols in turn. */

#include <mpi.h>
#include <stdio.h>

#define MAX_WORDS (1 << 20)

static unsigned int sent[MAX_WORDS], received[MAX_WORDS];

static unsigned int pattern(int rank, int words, int index)
{
	return index * 2654435761U + words + rank;
}

int main(int argc, char **argv)
{
	long bytes = 0, wrong = 0, all_wrong;
	char host[MPI_MAX_PROCESSOR_NAME];
	int rank, ranks, next, previous, length;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	next = (rank + 1) % ranks;
	previous = (rank + ranks - 1) % ranks;
	MPI_Get_processor_name(host, &length);

	for (int words = 1; words <= MAX_WORDS; words *= 4) {
		for (int i = 0; i < words; i++)
			sent[i] = pattern(rank, words, i);
		MPI_Sendrecv(sent, words, MPI_UNSIGNED, next, 0, received, words, MPI_UNSIGNED,
			     previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
		for (int i = 0; i < words; i++)
			wrong += received[i] != pattern(previous, words, i);
		bytes += words * sizeof(*sent);
	}
	MPI_Allreduce(&wrong, &all_wrong, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
	printf("rank %d on %s: %ld bytes, %ld wrong\n", rank, host, bytes, all_wrong);
	MPI_Finalize();
	return all_wrong != 0;
}
