# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Connecting through librdmacm."""

from ipaddress import IPv4Address

from .constants import RC, State
from .host import Host

DEFAULTS = {"retry_count": 7, "rnr_retry_count": 7, "responder_resources": 4, "initiator_depth": 4}


class End:
    """One end of a connection to be. `ack_timeout` is the only option outside rdma_conn_param."""

    def __init__(self, puppet, ack_timeout=None, **parameters):
        self.puppet, self.call = puppet, puppet.call
        self.ack_timeout, self.parameters = ack_timeout, DEFAULTS | parameters
        self.cm = puppet.new_id()
        self.call("cm_create_id", id=self.cm)

    def expect(self, name):
        event = self.call("cm_get_event", id=self.cm)
        assert event.name.decode() == f"RDMA_CM_EVENT_{name}"

    def go_ahead(self, verb):
        self.qp = Host(self.puppet, self.cm).qp(RC, cm=self.cm)
        if self.ack_timeout is not None:
            self.call("cm_set_ack_timeout", cm=self.cm, timeout=self.ack_timeout)
        self.call(verb, cm=self.cm, **self.parameters)


def establish(active, passive):
    """Connect two Ends, and return their QPs."""
    ip = (IPv4Address("10.0.0.1") + passive.puppet.node.number).packed
    port = passive.call("cm_listen", cm=passive.cm, ip=ip).port
    active.call("cm_resolve_addr", cm=active.cm, ip=ip, port=port)
    active.expect("ADDR_RESOLVED")
    active.call("cm_resolve_route", cm=active.cm)
    active.expect("ROUTE_RESOLVED")
    active.go_ahead("cm_connect")
    passive.expect("CONNECT_REQUEST")
    passive.go_ahead("cm_accept")
    for end in active, passive:
        end.expect("ESTABLISHED")
        end.qp.state = State.RTS
    return active.qp, passive.qp
