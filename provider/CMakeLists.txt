# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# For a copy of this folder as providers/infinihost of rdma-core. Makefile builds it alone.

rdma_provider(infinihost
  ah.c
  arm.c
  context.c
  cq.c
  db_rec.c
  domain.c
  main.c
  mr.c
  poll.c
  poll_error.c
  qp.c
  queue_buf.c
  recv.c
  send.c
  send_ex.c
  srq.c
  wq.c
)
target_compile_options(infinihost-rdmav${IBVERBS_PABI_VERSION}
  PRIVATE -iquote ${CMAKE_CURRENT_SOURCE_DIR})
