// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Memory, work requests and completions. A list of work requests is built up by add_send or
 * add_recv, each followed by its add_sge, and then posted in one call.
 */

#include <err.h>
#include <sys/mman.h>

#include "puppet.h"

#define MAX_REQUESTS 1024
#define MAX_SGES 4096

static const struct field send_fields[] = {
	FIELD(struct ibv_send_wr, wr_id),
	FIELD(struct ibv_send_wr, opcode),
	FIELD(struct ibv_send_wr, send_flags),
	FIELD(struct ibv_send_wr, imm_data),
	FIELD(struct ibv_send_wr, wr.rdma.remote_addr),
	FIELD(struct ibv_send_wr, wr.rdma.rkey),
	FIELD(struct ibv_send_wr, wr.atomic.remote_addr),
	FIELD(struct ibv_send_wr, wr.atomic.compare_add),
	FIELD(struct ibv_send_wr, wr.atomic.swap),
	FIELD(struct ibv_send_wr, wr.atomic.rkey),
	FIELD(struct ibv_send_wr, wr.ud.remote_qpn),
	FIELD(struct ibv_send_wr, wr.ud.remote_qkey),
	{}
};

static const struct field sge_fields[] = {
	FIELD(struct ibv_sge, addr),
	FIELD(struct ibv_sge, length),
	FIELD(struct ibv_sge, lkey),
	{}
};

static const struct field wc_fields[] = {
	FIELD(struct ibv_wc, wr_id),
	FIELD(struct ibv_wc, status),
	FIELD(struct ibv_wc, opcode),
	FIELD(struct ibv_wc, byte_len),
	FIELD(struct ibv_wc, imm_data),
	FIELD(struct ibv_wc, qp_num),
	FIELD(struct ibv_wc, src_qp),
	FIELD(struct ibv_wc, wc_flags),
	FIELD(struct ibv_wc, slid),
	FIELD(struct ibv_wc, sl),
	{}
};

static struct ibv_send_wr sends[MAX_REQUESTS];
static struct ibv_recv_wr receives[MAX_REQUESTS];
static struct ibv_sge sges[MAX_SGES];
static int request_count, sge_count;
static int *last_num_sge;

static int allocate(void)
{
	void *memory = mmap(NULL, arg("length"), PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | (arg("huge") ? MAP_HUGETLB : 0), -1, 0);

	say("address", (uintptr_t)memory);
	return memory == MAP_FAILED ? errno : 0;
}

static int write_protect(void)
{
	return mprotect(arg_pointer("address"), arg("length"), PROT_READ) ? errno : 0;
}

static int store(void)
{
	arg_bytes("data", arg_pointer("address"), SIZE_MAX);
	return 0;
}

static int load(void)
{
	say_bytes("data", arg_pointer("address"), arg("length"));
	return 0;
}

static int next_request(void)
{
	if (request_count == MAX_REQUESTS)
		errx(1, "more than %d work requests in a list", MAX_REQUESTS);
	return request_count++;
}

static int add_send(void)
{
	struct ibv_send_wr *wr = &sends[next_request()];

	*wr = (struct ibv_send_wr){ .sg_list = &sges[sge_count], .wr.ud.ah = arg_object("ah") };
	arg_fields(send_fields, wr);
	if (wr != sends)
		wr[-1].next = wr;
	last_num_sge = &wr->num_sge;
	return 0;
}

static int add_recv(void)
{
	struct ibv_recv_wr *wr = &receives[next_request()];

	*wr = (struct ibv_recv_wr){ .sg_list = &sges[sge_count], .wr_id = arg("wr_id") };
	if (wr != receives)
		wr[-1].next = wr;
	last_num_sge = &wr->num_sge;
	return 0;
}

static int add_sge(void)
{
	if (!request_count || sge_count == MAX_SGES)
		errx(1, "a list holds at most %d entries, each after its request", MAX_SGES);
	arg_fields(sge_fields, &sges[sge_count++]);
	++*last_num_sge;
	return 0;
}

static int posted(int status)
{
	request_count = 0;
	sge_count = 0;
	return status;
}

static int post_send(void)
{
	struct ibv_send_wr *bad;

	return posted(post_send_as_made(arg_object("qp"), sends, &bad));
}

static int post_recv(void)
{
	struct ibv_recv_wr *bad;

	return posted(ibv_post_recv(arg_object("qp"), receives, &bad));
}

static int post_srq_recv(void)
{
	struct ibv_recv_wr *bad;

	return posted(ibv_post_srq_recv(arg_object("srq"), receives, &bad));
}

/* Waits for "least" completions, and takes up to "most". */
static int poll_cq(void)
{
	uint64_t least = arg("least"), most = arg("most"), taken = 0;
	struct ibv_cq *cq = arg_object("cq");
	unsigned int attempts = 0;
	int status = 0;

	while (taken < most && !status) {
		struct ibv_wc wc = {};
		int found = poll_one_as_made(cq, &wc);

		if (found < 0) {
			status = EIO;
		} else if (found) {
			say_fields(wc_fields, &wc);
			end_record();
			taken++;
		} else if (taken >= least) {
			break;
		} else if (!still_patient(&attempts)) {
			status = ETIMEDOUT;
		}
	}
	return status;
}

const struct verb work_verbs[] = {
	{ "add_sge", add_sge },
	{ "add_send", add_send },
	{ "add_recv", add_recv },
	{ "post_send", post_send },
	{ "post_recv", post_recv },
	{ "post_srq_recv", post_srq_recv },
	{ "poll_cq", poll_cq },
	{ "store", store },
	{ "load", load },
	{ "allocate", allocate },
	{ "write_protect", write_protect },
	{}
};
