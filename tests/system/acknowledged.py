# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Writing to a disk while a card is reset, and checking the writes that were acknowledged."""

import json
import struct

from .admin import DEVICE, port_file

BLOCK = 16 << 10
MARK = "written "


def reset_card(node, *, registers):
    """Kill the card, and wait for its return. One that registers dies amid an invalidation."""
    recoveries = int(port_file(node, "hw_counters/recoveries"))
    node.model("fault command catastrophic-silent opcode=SYNC_TPT" if registers else
               "fault catastrophic silent")
    node.run(f"""
        recovered() {{ lab_holds {DEVICE}/ports/1/hw_counters/recoveries {recoveries + 1}; }}
        lab_wait recovered""")


class Writer:
    """fio, filling blocks in turn with their own offsets, and logging each that succeeds."""

    def __init__(self, node, path, options):
        self.node = node
        self._log = node.directory / "writes_clat.log"
        self._log.unlink(missing_ok=True)
        self.job = node.start(f"""exec fio --name=writer --thread --filename={path} --rw=write \\
            --bs={BLOCK} --direct=1 --ioengine=libaio --iodepth=32 --verify=pattern \\
            --verify_pattern='"{MARK}"%o' --verify_state_save=0 --output-format=json \\
            --write_lat_log=/lab/{node.name}/writes --log_offset=1 --per_job_logs=0 {options}""")

    def interrupt(self):
        self.node.run(f"lab_signal_job {self.job.number} INT")

    def acknowledged(self):
        """Wait for fio's end, and return the offsets."""
        self.job.wait(check=False)
        entries = [line.split(", ") for line in self._log.read_text().splitlines()]
        return [int(offset) for _, _, direction, _, offset, *_ in entries if direction == "1"]

    def error(self):
        output = self.job.stdout
        return json.loads(output[output.index("{"):])["jobs"][0]["error"]

    def damaged(self, path, offsets):
        first, copy = min(offsets), self.node.directory / "copy"
        self.node.run(f"""dd if={path} of=/lab/{self.node.name}/copy bs=1M skip={first} \\
            count={max(offsets) + BLOCK - first} iflag=direct,skip_bytes,count_bytes""")
        data = copy.read_bytes()
        copy.unlink()
        return [offset for offset in offsets if data[offset - first:offset - first + BLOCK] !=
                struct.pack("<8sQ", MARK.encode(), offset) * (BLOCK // 16)]
