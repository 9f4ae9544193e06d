// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Traffic that comes at a steady pace of the guest's own clock. One thread starts a
 * datagram or a read at each beat, and another sleeps until they arrive.
 */

#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <netinet/ip.h>
#include <netinet/udp.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <x86intrin.h>

#include "meter.h"

#define WARM_UP		50
#define BEATS		(WARM_UP + 400)
#define SLOTS		64
#define BLOCKS		256
#define UDP_PORT	9
#define IPOIB_QKEY	0xb1b

struct traffic {
	void (*start)(int beat);
	int (*await)(int *beats);	/* notes the beats that have arrived, and counts them */
};

static long started[BEATS], longest_wait;
static int arrived;

static void *receive(void *argument)
{
	const struct traffic *traffic = argument;
	int beats[SLOTS];

	while (arrived < BEATS) {
		int count = traffic->await(beats);
		long wait = __rdtsc() - started[beats[0]];

		if (beats[0] >= WARM_UP && wait > longest_wait)
			longest_wait = wait;
		__atomic_add_fetch(&arrived, count, __ATOMIC_RELAXED);
	}
	return NULL;
}

static int outstanding(int beats)
{
	return beats - __atomic_load_n(&arrived, __ATOMIC_RELAXED);
}

/* Of all kinds, the timer's included */
static long interrupts(void)
{
	FILE *file = need(fopen("/proc/stat", "r"));
	char line[256];
	long total = -1;

	while (total < 0 && fgets(line, sizeof(line), file))
		sscanf(line, "intr %ld", &total);
	fclose(file);
	return total;
}

static void play(const struct traffic *traffic, long interval)
{
	long next = __rdtsc(), taken = 0, cost = 0;
	pthread_t receiver;

	need(!pthread_create(&receiver, NULL, receive, (void *)traffic));
	need(!sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){}));
	/* A new thread may have to wait for the end of our time slice, even so. */
	usleep(20000);
	for (int beat = 0; beat < BEATS; beat++) {
		if (beat == WARM_UP) {
			taken = interrupts();
			cost = instructions();
			next = __rdtsc();
		}
		/* After a pause for some other task, a burst would outrun the card. */
		next = MAX(next + interval, (long)__rdtsc());
		idle_until(next);
		if (outstanding(beat) >= SLOTS)
			errx(1, "the peer cannot keep the pace; the host is too busy");
		started[beat] = __rdtsc();
		traffic->start(beat);
	}
	while (outstanding(BEATS))
		idle_until(next += interval);
	cost = instructions() - cost;
	taken = interrupts() - taken;
	pthread_join(receiver, NULL);

	printf("%ld instructions\n%.2f interrupts\n%ld wait\n", cost / (BEATS - WARM_UP),
	       (double)taken / (BEATS - WARM_UP), longest_wait / 1000);
}

/* A process posts these to IPoIB's own QP, so that the kernel has no work with sending. */
static struct {
	struct datagram {
		uint16_t type, reserved;
		struct iphdr ip;
		struct udphdr udp;
		int beat;
	} slots[SLOTS];
	struct ibv_qp *qp;
	struct ibv_sge sge;
	struct ibv_send_wr wr;
	int socket;
} udp;

static void send_datagram(int beat)
{
	struct ibv_send_wr *bad;
	struct ibv_wc wc;

	udp.slots[beat % SLOTS].beat = beat;
	udp.sge.addr = (uintptr_t)&udp.slots[beat % SLOTS];
	need(!ibv_post_send(udp.qp, &udp.wr, &bad));
	need(ibv_poll_cq(card.cq, 1, &wc) != 1 || wc.status == IBV_WC_SUCCESS);
}

static int await_datagram(int *beats)
{
	need(recv(udp.socket, beats, sizeof(*beats), 0) == sizeof(*beats) && *beats == arrived);
	return 1;
}

static uint16_t checksum(const struct iphdr *header)
{
	uint16_t words[sizeof(*header) / 2];
	uint32_t sum = 0;

	memcpy(words, header, sizeof(words));
	for (size_t i = 0; i < sizeof(words) / 2; i++)
		sum += words[i];
	return ~(sum % 0xffff);
}

static void make_sender(uint32_t qpn)
{
	struct ibv_qp_init_attr init = {
		.send_cq = card.cq, .recv_cq = card.cq, .cap = { 2 * SLOTS, 1, 1, 1, 0 },
		.qp_type = IBV_QPT_UD, .sq_sig_all = true,
	};
	struct ibv_ah_attr self = { .dlid = card.lid, .port_num = PORT };

	udp.qp = need(ibv_create_qp(card.pd, &init));
	need(!connect_to_self(udp.qp, card.lid));
	udp.sge.length = sizeof(*udp.slots);
	udp.sge.lkey = need(ibv_reg_mr(card.pd, udp.slots, sizeof(udp.slots), 0))->lkey;
	udp.wr = (struct ibv_send_wr){
		.sg_list = &udp.sge, .num_sge = 1, .opcode = IBV_WR_SEND,
		.wr.ud = { need(ibv_create_ah(card.pd, &self)), qpn, IPOIB_QKEY },
	};
}

void measure_paced_datagrams(uint32_t qpn, long interval)
{
	struct sockaddr_in local = { .sin_family = AF_INET, .sin_port = htons(UDP_PORT) };
	struct datagram datagram = {
		.type = htons(0x0800),
		.ip = { .version = 4, .ihl = 5, .ttl = 1, .protocol = IPPROTO_UDP,
			.tot_len = htons(sizeof(datagram) - offsetof(struct datagram, ip)),
			.saddr = inet_addr("10.0.0.1"), .daddr = inet_addr("10.0.0.2") },
		.udp = { .dest = local.sin_port, .len = htons(sizeof(datagram.udp) + sizeof(int)) },
	};

	datagram.ip.check = checksum(&datagram.ip);
	for (int i = 0; i < SLOTS; i++)
		udp.slots[i] = datagram;
	udp.socket = socket(AF_INET, SOCK_DGRAM, 0);
	need(!bind(udp.socket, &local, sizeof(local)));
	make_sender(qpn);
	play(&(struct traffic){ send_datagram, await_datagram }, interval);
}

/* Its first blocks hold their numbers. */
static struct {
	aio_context_t context;
	char *data;
	int file;
} disk;

static void start_read(int beat)
{
	struct iocb request = {
		.aio_data = beat,
		.aio_lio_opcode = IOCB_CMD_PREAD,
		.aio_fildes = disk.file,
		.aio_buf = (uintptr_t)(disk.data + beat % SLOTS * PAGE),
		.aio_nbytes = PAGE,
		.aio_offset = beat % BLOCKS * PAGE,
	};

	need(syscall(SYS_io_submit, disk.context, 1, &(struct iocb *){ &request }) == 1);
}

static int await_reads(int *beats)
{
	struct io_event events[SLOTS];
	int count = syscall(SYS_io_getevents, disk.context, 1, SLOTS, events, NULL);

	need(count > 0);
	for (int i = 0; i < count; i++) {
		beats[i] = events[i].data;
		need(events[i].res == PAGE && block_number(disk.data + beats[i] % SLOTS * PAGE) ==
		     beats[i] % BLOCKS);
	}
	return count;
}

void measure_paced_reads(const char *path, long interval)
{
	disk.data = memset(map_pages(SLOTS * PAGE, MADV_NOHUGEPAGE), 0, SLOTS * PAGE);
	disk.file = open(path, O_RDONLY | O_DIRECT);
	need(disk.file >= 0 && !syscall(SYS_io_setup, SLOTS, &disk.context));
	play(&(struct traffic){ start_read, await_reads }, interval);
}
