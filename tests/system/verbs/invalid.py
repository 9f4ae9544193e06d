# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Requests that the driver must refuse, each wrong in just one way."""

import errno

from .abi import PAGE, RECORDS
from .constants import RC, Access, Mtu, Service, State
from .qp import NEXT_STATES


def above(limit, chance, bits=32):
    """Just beyond a limit, or where arithmetic on the field is likely to go wrong."""
    top = 2**bits
    return chance.choice([limit + 1, max(limit + 1, top // 2), top - 1,
                          chance.randrange(limit + 1, top)])


def invalid_creations(raw, stranger, device, chance):
    """A list of (command, values for RawContext.create(), errno)."""
    limits = {
        "create_cq": {"cqe": device.max_cqe, "vector": device.num_comp_vectors - 1},
        "create_srq": {"max_wr": device.max_srq_wr + 1, "max_sge": device.max_srq_sge},
        "create_qp": {"max_send_wr": device.max_qp_wr, "max_recv_wr": device.max_qp_wr,
                      "max_send_sge": device.max_sge, "max_recv_sge": device.max_sge,
                      "max_inline_data": 1008},
    }
    cases = [(name, {field: above(limit, chance)})
             for name, fields in limits.items() for field, limit in fields.items()]
    cases += [(name, {"lkey": stranger.ring.lkey}) for name in limits]
    if raw.record_count:
        cases += [(name, {f"{prefix}_index": above(raw.record_count - 1, chance)})
                  for name, records in RECORDS.items() for prefix in records]
    cases += [
        ("create_cq", {"cqe": 0}),
        ("create_cq", {"pdn": stranger.pd.pdn}),
        ("reg_mr", {"access": Access.REMOTE_WRITE}),
        # Too long for the ring's one page.
        ("create_cq", {"cqe": PAGE}),
        ("create_srq", {"max_wr": PAGE}),
        ("create_qp", {"max_send_wr": PAGE}),
    ]
    return [(name, values, errno.EINVAL) for name, values in cases] + [
        ("create_qp", {"qp_type": Service.RAW_PACKET}, errno.EOPNOTSUPP),
        ("reg_mr", {"start": 0}, errno.EFAULT),
        *((name, {"response": PAGE}, errno.EFAULT) for name in ("alloc_pd", "reg_mr")),
    ]


def _wrong_values(qp, chance):
    device, path = qp.host.device, qp.settings["ah_attr"]
    return {
        "port_num": chance.choice([0, above(device.phys_port_cnt, chance, 8)]),
        "pkey_index": above(device.max_pkeys - 1, chance, 16),
        "path_mtu": chance.choice([0, Mtu.MTU_4096, above(Mtu.MTU_4096, chance, 8)]),
        "ah_attr": path | {"is_global": 1, "grh": {"sgid_index": above(31, chance, 8)}},
        "max_dest_rd_atomic": above(device.max_qp_rd_atom, chance, 8),
        "max_rd_atomic": above(device.max_qp_init_rd_atom, chance, 8),
    }


def invalid_modifications(qp, chance):
    """A list of attributes for QP.modify(), all of which get EINVAL."""
    legal, wrong = NEXT_STATES[qp.state], _wrong_values(qp, chance)
    cases = [{"qp_state": chance.choice(sorted(NEXT_STATES.keys() - legal))}]
    for state in sorted(legal):
        if required := qp.required_for(state):
            valid = {"qp_state": state} | required
            cases += [valid | {name: wrong[name]} for name in required if name in wrong]
            left_out = chance.choice(list(required))
            cases += [{name: value for name, value in valid.items() if name != left_out}]
    cases += [{"qp_state": State.RESET, "sq_psn": 1}]
    if qp.state in (State.RTS, State.SQD):
        cases += [{"qp_state": State.RTS, "cur_qp_state": State.SQE}]
    if (qp.state, qp.service) == (State.SQD, RC):
        cases += [{name: value} for name, value in wrong.items() if name != "path_mtu"]
    return cases
