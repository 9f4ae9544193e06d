/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* One function for each firmware command. Those that return nothing cannot fail. */

#ifndef MTHCA_CMD_H
#define MTHCA_CMD_H

#include <linux/types.h>

struct ib_mad;
struct mthca_dev;
struct mthca_hw_adapter;
struct mthca_hw_block;
struct mthca_hw_cq_context;
struct mthca_hw_ddr;
struct mthca_hw_eq_context;
struct mthca_hw_firmware;
struct mthca_hw_init_hca;
struct mthca_hw_init_ib;
struct mthca_hw_limits;
struct mthca_hw_mgm;
struct mthca_hw_mpt;
struct mthca_hw_qp_context;
struct mthca_hw_set_ib;
struct mthca_hw_write_mtt;
union ib_gid;
union mthca_hw_srq_context;

/* Starting and stopping */
int mthca_cmd_sys_en(struct mthca_dev *dev);
void mthca_cmd_sys_dis(struct mthca_dev *dev);
int mthca_cmd_enable_lam(struct mthca_dev *dev);
int mthca_cmd_map_fa(struct mthca_dev *dev, const struct mthca_hw_block *blocks, u32 count);
void mthca_cmd_unmap_fa(struct mthca_dev *dev);
int mthca_cmd_run_fw(struct mthca_dev *dev);
int mthca_cmd_query_fw(struct mthca_dev *dev, struct mthca_hw_firmware *reply);
int mthca_cmd_query_ddr(struct mthca_dev *dev, struct mthca_hw_ddr *reply);
int mthca_cmd_query_dev_lim(struct mthca_dev *dev, struct mthca_hw_limits *reply);
int mthca_cmd_query_adapter(struct mthca_dev *dev, struct mthca_hw_adapter *reply);
int mthca_cmd_init_hca(struct mthca_dev *dev, const struct mthca_hw_init_hca *setup);
void mthca_cmd_close_hca(struct mthca_dev *dev);
int mthca_cmd_nop(struct mthca_dev *dev, bool trial);

/* Context memory */
int mthca_cmd_set_icm_size(struct mthca_dev *dev, u64 size, u64 *aux_pages);
int mthca_cmd_map_icm_aux(struct mthca_dev *dev, const struct mthca_hw_block *blocks, u32 count);
void mthca_cmd_unmap_icm_aux(struct mthca_dev *dev);
int mthca_cmd_map_icm(struct mthca_dev *dev, const struct mthca_hw_block *blocks, u32 count);
void mthca_cmd_unmap_icm(struct mthca_dev *dev, u64 icm_address, size_t size);

/* Keys */
int mthca_cmd_sw2hw_mpt(struct mthca_dev *dev, u32 index, const struct mthca_hw_mpt *mpt);
void mthca_cmd_hw2sw_mpt(struct mthca_dev *dev, u32 index);
int mthca_cmd_write_mtt(struct mthca_dev *dev, const struct mthca_hw_write_mtt *batch, u32 count);
void mthca_cmd_sync_tpt(struct mthca_dev *dev);
void mthca_cmd_start_sync_tpt(struct mthca_dev *dev, void (*done)(struct mthca_dev *dev, int err));

/* EQs, CQs and SRQs */
int mthca_cmd_sw2hw_eq(struct mthca_dev *dev, u32 eqn, const struct mthca_hw_eq_context *eqc);
void mthca_cmd_hw2sw_eq(struct mthca_dev *dev, u32 eqn);
int mthca_cmd_map_eq(struct mthca_dev *dev, u32 eqn, u64 types, bool map);
int mthca_cmd_sw2hw_cq(struct mthca_dev *dev, u32 cqn, const struct mthca_hw_cq_context *cqc);
int mthca_cmd_resize_cq(struct mthca_dev *dev, u32 cqn, u32 cqe_cnt, u32 lkey, u32 start);
int mthca_cmd_query_cq(struct mthca_dev *dev, u32 cqn, struct mthca_hw_cq_context *reply);
void mthca_cmd_hw2sw_cq(struct mthca_dev *dev, u32 cqn);
int mthca_cmd_sw2hw_srq(struct mthca_dev *dev, u32 srqn, const union mthca_hw_srq_context *srqc);
int mthca_cmd_arm_srq(struct mthca_dev *dev, u32 srqn, u32 limit);
int mthca_cmd_query_srq(struct mthca_dev *dev, u32 srqn, union mthca_hw_srq_context *reply);
void mthca_cmd_hw2sw_srq(struct mthca_dev *dev, u32 srqn);

/* QPs */
int mthca_cmd_rst2init_qp(struct mthca_dev *dev, u32 qpn, const struct mthca_hw_qp_context *qpc);
int mthca_cmd_init2init_qp(struct mthca_dev *dev, u32 qpn, const struct mthca_hw_qp_context *qpc);
int mthca_cmd_init2rtr_qp(struct mthca_dev *dev, u32 qpn, const struct mthca_hw_qp_context *qpc);
int mthca_cmd_rtr2rts_qp(struct mthca_dev *dev, u32 qpn, const struct mthca_hw_qp_context *qpc);
int mthca_cmd_rts2rts_qp(struct mthca_dev *dev, u32 qpn, const struct mthca_hw_qp_context *qpc);
int mthca_cmd_rts2sqd_qp(struct mthca_dev *dev, u32 qpn, const struct mthca_hw_qp_context *qpc,
			 bool notify);
int mthca_cmd_sqd2sqd_qp(struct mthca_dev *dev, u32 qpn, const struct mthca_hw_qp_context *qpc);
int mthca_cmd_sqd2rts_qp(struct mthca_dev *dev, u32 qpn, const struct mthca_hw_qp_context *qpc);
int mthca_cmd_sqerr2rts_qp(struct mthca_dev *dev, u32 qpn, const struct mthca_hw_qp_context *qpc);
int mthca_cmd_2err_qp(struct mthca_dev *dev, u32 qpn, const struct mthca_hw_qp_context *qpc);
void mthca_cmd_2rst_qp(struct mthca_dev *dev, u32 qpn);
int mthca_cmd_query_qp(struct mthca_dev *dev, u32 qpn, struct mthca_hw_qp_context *reply);
int mthca_cmd_conf_special_qp(struct mthca_dev *dev, u8 special, u32 first_qpn);

/* Ports and multicast */
int mthca_cmd_init_ib(struct mthca_dev *dev, u32 port_num, const struct mthca_hw_init_ib *setup);
int mthca_cmd_set_ib(struct mthca_dev *dev, u32 port_num, const struct mthca_hw_set_ib *change);
int mthca_cmd_close_ib(struct mthca_dev *dev, u32 port_num);
int mthca_cmd_mad_ifc(struct mthca_dev *dev, u8 op_mod, u32 in_mod, const void *request,
		      size_t size, struct ib_mad *reply);
int mthca_cmd_mgid_hash(struct mthca_dev *dev, const union ib_gid *mgid, u32 *bucket);
int mthca_cmd_read_mgm(struct mthca_dev *dev, u32 index, struct mthca_hw_mgm *reply);
int mthca_cmd_write_mgm(struct mthca_dev *dev, u32 index, const struct mthca_hw_mgm *mgm);

#endif
