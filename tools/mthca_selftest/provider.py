# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Which library serves the card to programs. libibverbs loads them all, and does not say."""

import ctypes
from pathlib import Path

from .card import Card

# In struct ibv_context, counted in pointers: the device, and eleven operations before poll_cq
POLL_CQ = 12


def provider(card: Card) -> str:
    """Its file's name, found from where the device's poll_cq lies"""
    verbs = ctypes.CDLL("libibverbs.so.1")
    pointers = ctypes.POINTER(ctypes.c_void_p)
    verbs.ibv_get_device_list.restype = verbs.ibv_open_device.restype = pointers
    verbs.ibv_get_device_name.restype = ctypes.c_char_p

    devices = verbs.ibv_get_device_list(ctypes.byref(count := ctypes.c_int()))
    contexts = [verbs.ibv_open_device(device)
                for device in (ctypes.c_void_p(devices[index]) for index in range(count.value))
                if verbs.ibv_get_device_name(device).decode() == card.device.name]
    if devices:
        verbs.ibv_free_device_list(devices)
    if not any(contexts):
        return "none that can open the card"

    # Dl_info, which starts with the file's name
    found = (ctypes.c_char_p * 4)()
    ctypes.CDLL(None).dladdr(ctypes.c_void_p(contexts[0][POLL_CQ]), found)
    verbs.ibv_close_device(contexts[0])
    return Path((found[0] or b"unknown").decode()).name
