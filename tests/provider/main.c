// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Runs each case on an open card of each family, and then sees that nothing is left. */

#include <unistd.h>

#include "fake.h"

/* Ends a case that spins on a lock. */
#define GUARD_SECONDS	60

#define LONGEST_LIST	600

struct fake fake;

/* What the case has made, in that order */
static struct {
	enum { CQ, SRQ, QP, AH } kind;
	void *object;
} made[16];
static int made_count;
static u32 producer;

static void *keep(int kind, void *object)
{
	expect(object && made_count < ARRAY_SIZE(made));
	made[made_count].kind = kind;
	made[made_count++].object = object;
	return object;
}

static void destroy_all(void)
{
	while (made_count--) {
		void *object = made[made_count].object;
		int kind = made[made_count].kind;

		expect(!(kind == CQ ? fake.ops.destroy_cq(object) :
			 kind == SRQ ? fake.ops.destroy_srq(object) :
			 kind == QP ? fake.ops.destroy_qp(object) : fake.ops.destroy_ah(object)));
	}
	made_count = 0;
}

static bool same_text(const char *found, const char *expected)
{
	if (strcmp(found, expected))
		warnx("found \"%s\"", found);
	return !strcmp(found, expected);
}

bool words_are(const void *memory, const char *expected)
{
	char found[256] = " ";

	for (size_t i = 0; i <= strlen(expected) / 9; i++)
		sprintf(found + 9 * i, " %08X", be32toh(((const __be32 *)memory)[i]));
	return same_text(found + 1, expected);
}

/* The doorbells since the last call */
bool rung(const char *expected)
{
	bool same = same_text(fake.doorbells, expected);

	*fake.doorbells = '\0';
	return same;
}

struct ibv_cq *make_cq(int capacity)
{
	producer = 0;
	return keep(CQ, fake.ops.create_cq(fake.context, capacity, NULL, 0));
}

/* It is in RTS, and takes the extended calls too. */
struct ibv_qp *make_qp_on(enum ibv_qp_type type, u32 depth, struct ibv_cq *cq, struct ibv_srq *srq)
{
	struct ibv_qp_init_attr_ex attr = {
		.send_cq = cq, .recv_cq = cq, .srq = srq, .qp_type = type, .pd = fake.pd,
		.cap = { depth, depth, 2, 3 },
		.comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
	};
	struct ibv_qp *qp = keep(QP, fake.ops.create_qp_ex(fake.context, &attr));

	expect(!fake.ops.modify_qp(qp, &(struct ibv_qp_attr){ IBV_QPS_RTS }, IBV_QP_STATE));
	return qp;
}

struct ibv_qp *make_qp(enum ibv_qp_type type, u32 depth)
{
	return make_qp_on(type, depth, make_cq(7), NULL);
}

struct ibv_srq *make_srq(u32 depth)
{
	return keep(SRQ, fake.ops.create_srq(fake.pd,
					     &(struct ibv_srq_init_attr){ .attr = { depth, 3 } }));
}

struct ibv_ah *make_ah(enum ibv_rate rate)
{
	struct ibv_ah_attr attr = { .dlid = 5, .port_num = 1, .static_rate = rate };

	return keep(AH, fake.ops.create_ah(fake.pd, &attr));
}

void *wqe_at(struct ibv_qp *qp, u32 address)
{
	return to_mthca_qp(qp)->qbuf.start + address;
}

int post_sends(struct ibv_qp *qp, int count, u64 first_id)
{
	struct ibv_send_wr list[LONGEST_LIST], *bad;
	struct ibv_sge *data = DATA(32);

	for (int i = 0; i < count; i++)
		list[i] = (struct ibv_send_wr){
			first_id + i, i + 1 < count ? &list[i + 1] : NULL, data, 1, IBV_WR_SEND,
			IBV_SEND_SIGNALED | IBV_SEND_SOLICITED,
		};
	return fake.ops.post_send(qp, list, &bad);
}

int post_recvs(struct ibv_qp *qp, int count, u64 first_id)
{
	struct ibv_recv_wr list[LONGEST_LIST], *bad;
	struct ibv_sge *data = DATA(2048);

	for (int i = 0; i < count; i++)
		list[i] = (struct ibv_recv_wr){ first_id + i, i + 1 < count ? &list[i + 1] : NULL,
						data, 1 };
	return qp->srq ? fake.ops.post_srq_recv(qp->srq, list, &bad) :
			 fake.ops.post_recv(qp, list, &bad);
}

/* Writes the next entry of the CQ that was made last. */
__be32 *add_cqe(struct ibv_cq *cq, u32 qpn, u32 address, u32 last_word)
{
	__be32 *words = (__be32 *)mthca_cqe_at(to_mthca_cq(cq), producer++);

	memset(words, 0, MTHCA_ENTRY_SIZE);
	words[0] = htobe32(qpn);
	words[6] = htobe32(address);
	words[7] = htobe32(last_word);
	return words;
}

/* All that one poll gives, as "ID" for a success and "ID:STATUS" for an error */
bool polled(struct ibv_cq *cq, const char *expected)
{
	char found[256] = " ", *end = found;
	struct ibv_wc wcs[16];
	int count = fake.ops.poll_cq(cq, ARRAY_SIZE(wcs), wcs);

	for (int i = 0; i < count; i++)
		end += sprintf(end, wcs[i].status ? " %d:%d" : " %d", (int)wcs[i].wr_id,
			       wcs[i].status);
	return same_text(found + 1, expected);
}

static void run(const struct test_case *test, bool memfree)
{
	fake = (struct fake){ .memfree = memfree, .next_qpn = 0x406 };
	fake.context = fake_open();
	fake.pd = fake.ops.alloc_pd(fake.context);
	test->run();
	destroy_all();
	expect(!fake.ops.dealloc_pd(fake.pd));
	fake.ops.free_context(fake.context);
	expect(!fake.objects);
}

int main(void)
{
	static const struct test_case * const suites[] = {
		post_cases, poll_cases, object_cases, order_cases,
	};

	for (size_t i = 0; i < ARRAY_SIZE(suites); i++) {
		for (const struct test_case *test = suites[i]; test->name; test++) {
			alarm(GUARD_SECONDS);
			run(test, false);
			run(test, true);
			printf("ok %s\n", test->name);
		}
	}
	return 0;
}
