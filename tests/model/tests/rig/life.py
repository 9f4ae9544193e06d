# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""What any healthy pair of cards can do."""

from .completions import Syndrome
from .management import form_subnet
from .queues import RC, UC, Srq, connected
from .requests import SEND, Request
from .vfio import MSIX


def exchange(sender, receiver, queue=None):
    text = bytes(range(256)) * 20
    landing = (queue or receiver).receive(len(text))
    request = Request(SEND, sender.host.pointer(sender.host.buffer(text)))
    assert sender.execute(request).syndrome == Syndrome.OK
    assert receiver.cq.poll().length == len(text)
    assert bytes(landing) == text


def live_a_life(host, peer, interrupts=MSIX):
    form_subnet(host.bring_up(interrupts=interrupts), peer.bring_up(interrupts=interrupts))
    for service in (RC, UC):
        near, far = connected(host, peer, service)
        exchange(near, far)
        exchange(far, near)
    srq = Srq(host).start()
    exchange(*connected(peer, host, srq=srq), srq)
    for side in (host, peer):
        side.tear_down()
        assert {name for name, count in side.ask("objects").items() if count} == {"dma"}
