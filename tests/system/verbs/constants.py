# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""libibverbs' constants, without their prefixes."""

from enum import IntEnum, IntFlag

from pyverbs import enums


def _shorten(kind, original, prefix):
    return kind(original.__name__, {name.removeprefix(prefix): int(value)
                                    for name, value in original.__members__.items()})


Access = _shorten(IntFlag, enums.ibv_access_flags, "IBV_ACCESS_")
Attribute = _shorten(IntFlag, enums.ibv_qp_attr_mask, "IBV_QP_")
Completed = _shorten(IntEnum, enums.ibv_wc_opcode, "IBV_WC_")
CompletionFlag = _shorten(IntFlag, enums.ibv_wc_flags, "IBV_WC_")
Event = _shorten(IntEnum, enums.ibv_event_type, "IBV_EVENT_")
Migration = _shorten(IntEnum, enums.ibv_mig_state, "IBV_MIG_")
Mtu = _shorten(IntEnum, enums.ibv_mtu, "IBV_")
Opcode = _shorten(IntEnum, enums.ibv_wr_opcode, "IBV_WR_")
SendFlag = _shorten(IntFlag, enums.ibv_send_flags, "IBV_SEND_")
Service = _shorten(IntEnum, enums.ibv_qp_type, "IBV_QPT_")
SrqAttribute = _shorten(IntFlag, enums.ibv_srq_attr_mask, "IBV_SRQ_")
State = _shorten(IntEnum, enums.ibv_qp_state, "IBV_QPS_")
Status = _shorten(IntEnum, enums.ibv_wc_status, "IBV_WC_")

RC, UC, UD = Service.RC, Service.UC, Service.UD
REMOTE_ACCESS = Access.REMOTE_READ | Access.REMOTE_WRITE | Access.REMOTE_ATOMIC
FULL_ACCESS = Access.LOCAL_WRITE | REMOTE_ACCESS
FLUSHED = Status.WR_FLUSH_ERR

GRH_SIZE = 40
RNR_FOR_EVER = 7
