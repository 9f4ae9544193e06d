// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Verbs that are sound as far as ib_core looks, with random changes to the driver's part. */

#include <fcntl.h>
#include <limits.h>
#include <rdma/ib_user_verbs.h>
#include <rdma/mthca-abi.h>
#include <sys/mman.h>

#include "soak.h"

#define CALLS_PER_CONTEXT	64
#define DB_RECS			32768
#define DB_RECS_PER_PAGE	512
#define SPARE_WORDS		4

/* The driver's part of a command */
struct data {
	const void *bytes;
	size_t size;
};

#define NO_DATA			((struct data){})
#define DATA(driver)		((struct data){ &(driver), sizeof(driver) })
#define CALL(fd, verb, core, reply_type, data) \
	call(fd, IB_USER_VERBS_CMD_##verb, #verb, &(core), sizeof(core), sizeof(reply_type), data)
#define COMMAND(verb, core, reply, data) \
	CALL(loop.context->cmd_fd, verb, core, struct ib_uverbs_##reply##_resp, data)

static struct loop loop;
static struct ibv_mr *ring;
static uint32_t pdn;
static char *pages;		/* two that can be written, one that can be read, and a hole */
static uint32_t reply[64];
static unsigned int granted_calls, refused_calls;

static uint32_t odd_word(uint32_t old)
{
	const uint32_t words[] = {
		0, 1, UINT32_MAX, 1U << 31, old + 1, old - 1, old ^ 1U << random() % 32, random(),
		old + PAGE_BYTES, old + 2 * PAGE_BYTES, old + 3 * PAGE_BYTES,
		DB_RECS, DB_RECS - 1, DB_RECS_PER_PAGE, ring->lkey, loop.mr->lkey, pdn,
	};

	return ONE_OF(words);
}

static void expect_refusal(const char *verb)
{
	if (errno != EINVAL && errno != EFAULT && errno != EOPNOTSUPP && errno != EBUSY &&
	    errno != ENOMEM)
		err(1, "%s", verb);
	refused_calls++;
}

/* Returns true if the kernel has granted it. Its reply is then in @reply. */
static bool call(int fd, uint32_t command, const char *verb, const void *core, size_t core_size,
		 size_t reply_size, struct data driver)
{
	struct ib_uverbs_cmd_hdr header = { .command = command };
	uint32_t message[128] = {}, *data = message + (sizeof(header) + core_size) / 4;
	size_t words = driver.size / 4, reply_words = 2;

	memcpy((char *)message + sizeof(header), core, core_size);
	if (driver.size)
		memcpy(data, driver.bytes, driver.size);
	if (one_in(4))
		words = random() % (words + SPARE_WORDS);
	if (one_in(4))
		reply_words = random() % SPARE_WORDS;
	for (int changes = random() % 3; words && changes--; ) {
		uint32_t *word = &data[random() % words];

		*word = odd_word(*word);
	}

	header.in_words = data + words - message;
	header.out_words = reply_size / 4 + reply_words;
	memcpy(message, &header, sizeof(header));
	if (write(fd, message, 4 * header.in_words) < 0) {
		expect_refusal(verb);
		return false;
	}
	granted_calls++;
	return true;
}

static void get_context(void)
{
	struct ib_uverbs_get_context core = { .response = (uintptr_t)reply };
	char path[PATH_MAX];
	int fd;

	snprintf(path, sizeof(path), "/dev/infiniband/%s", loop.context->device->dev_name);
	fd = open(path, O_RDWR);
	need(fd >= 0);
	if (CALL(fd, GET_CONTEXT, core, struct ib_uverbs_get_context_resp, NO_DATA))
		close(reply[0]);
	close(fd);
}

static void alloc_pd(void)
{
	struct ib_uverbs_alloc_pd core = { .response = (uintptr_t)reply };

	COMMAND(ALLOC_PD, core, alloc_pd, NO_DATA);
}

static void reg_mr(void)
{
	struct ib_uverbs_reg_mr core = {
		.response = (uintptr_t)reply, .start = (uintptr_t)pages, .length = PAGE_BYTES,
		.pd_handle = loop.pd->handle,
	};
	struct mthca_reg_mr driver = {};

	COMMAND(REG_MR, core, reg_mr, DATA(driver));
}

/* libmthca has the records at both ends of the table, so these lie further in. */
static uint32_t low_db_rec(void)
{
	return DB_RECS_PER_PAGE + random() % DB_RECS_PER_PAGE;
}

static uint32_t high_db_rec(void)
{
	return DB_RECS - 1 - low_db_rec();
}

static void create_and_resize_cq(void)
{
	struct ib_uverbs_create_cq core = {
		.response = (uintptr_t)reply, .cqe = 15, .comp_channel = -1,
	};
	struct mthca_create_cq driver = {
		.lkey = ring->lkey, .pdn = pdn,
		.arm_db_page = (uintptr_t)pages, .arm_db_index = low_db_rec(),
		.set_db_page = (uintptr_t)pages + PAGE_BYTES, .set_db_index = high_db_rec(),
	};
	struct ib_uverbs_resize_cq resize = { .response = (uintptr_t)reply, .cqe = 31 };
	struct mthca_resize_cq new_ring = { .lkey = ring->lkey };

	if (!COMMAND(CREATE_CQ, core, create_cq, DATA(driver)))
		return;
	resize.cq_handle = reply[0];
	COMMAND(RESIZE_CQ, resize, resize_cq, DATA(new_ring));
}

static void create_and_modify_srq(void)
{
	struct ib_uverbs_create_srq core = {
		.response = (uintptr_t)reply, .pd_handle = loop.pd->handle, .max_wr = 7,
		.max_sge = 1,
	};
	struct mthca_create_srq driver = {
		.lkey = ring->lkey, .db_page = (uintptr_t)pages + PAGE_BYTES,
		.db_index = high_db_rec(),
	};
	struct ib_uverbs_modify_srq modify = { .attr_mask = IBV_SRQ_LIMIT, .srq_limit = 1 };

	if (!COMMAND(CREATE_SRQ, core, create_srq, DATA(driver)))
		return;
	modify.srq_handle = reply[0];
	CALL(loop.context->cmd_fd, MODIFY_SRQ, modify, uint32_t, NO_DATA);
}

static void create_and_modify_qp(void)
{
	struct ib_uverbs_create_qp core = {
		.response = (uintptr_t)reply, .pd_handle = loop.pd->handle,
		.send_cq_handle = loop.cq->handle, .recv_cq_handle = loop.cq->handle,
		.max_send_wr = 4, .max_recv_wr = 4, .max_send_sge = 1, .max_recv_sge = 1,
		.qp_type = IBV_QPT_RC,
	};
	struct mthca_create_qp driver = {
		.lkey = ring->lkey,
		.sq_db_page = (uintptr_t)pages, .sq_db_index = low_db_rec(),
		.rq_db_page = (uintptr_t)pages + PAGE_BYTES, .rq_db_index = high_db_rec(),
	};
	struct ib_uverbs_modify_qp modify = {
		.attr_mask = IBV_QP_STATE | required_mask(IBV_QPT_RC, IBV_QPS_INIT),
		.qp_state = IBV_QPS_INIT, .port_num = PORT,
	};

	if (!COMMAND(CREATE_QP, core, create_qp, DATA(driver)))
		return;
	modify.qp_handle = reply[0];
	CALL(loop.context->cmd_fd, MODIFY_QP, modify, uint32_t, NO_DATA);
}

static void create_ah(void)
{
	struct ib_uverbs_create_ah core = {
		.response = (uintptr_t)reply, .pd_handle = loop.pd->handle,
		.attr = { .dlid = loop.lid, .port_num = PORT },
	};

	COMMAND(CREATE_AH, core, create_ah, NO_DATA);
}

/* A CQ needs its PD's number, which libmthca keeps to itself. So we put in a PD of our own. */
static void replace_pd(void)
{
	struct {
		struct ib_uverbs_cmd_hdr header;
		struct ib_uverbs_alloc_pd core;
	} message = { { IB_USER_VERBS_CMD_ALLOC_PD, sizeof(message) / 4, 3 }, { (uintptr_t)reply } };

	need(write(loop.context->cmd_fd, &message, sizeof(message)) > 0);
	loop.pd->handle = reply[0];
	pdn = reply[1];
}

/* What is granted stays until the context goes, so that later calls meet it. */
static void use_one_context(void)
{
	static void (*const verbs[])(void) = {
		get_context, alloc_pd, reg_mr, create_ah, create_and_resize_cq, create_and_resize_cq,
		create_and_modify_srq, create_and_modify_qp, create_and_modify_qp,
	};
	static _Alignas(PAGE_BYTES) char entries[PAGE_BYTES];

	loop = (struct loop){};
	make_loop(&loop);
	replace_pd();
	memset(entries, 0x80, sizeof(entries));
	ring = made(ibv_reg_mr_iova(loop.pd, entries, sizeof(entries), 0, IBV_ACCESS_LOCAL_WRITE));
	for (int i = 0; i < CALLS_PER_CONTEXT; i++)
		ONE_OF(verbs)();
	destroyed(ibv_close_device(loop.context));
}

void call_with_random_data(unsigned int count)
{
	pages = mmap(NULL, 4 * PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	need(pages != MAP_FAILED && !mprotect(pages + 2 * PAGE_BYTES, PAGE_BYTES, PROT_READ) &&
	     !mprotect(pages + 3 * PAGE_BYTES, PAGE_BYTES, PROT_NONE));
	while (granted_calls + refused_calls < count)
		use_one_context();
	printf("granted %u\nrefused %u\n", granted_calls, refused_calls);
}
