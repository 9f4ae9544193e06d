# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Turns the model's transcript into fields whose values two drivers must agree on.

Every bit is compared. The tables below name only the fields that need a name: those whose value
is a driver's free choice, which is normalised, and those in which the drivers differ.
"""

from collections import defaultdict

UNIT_WORDS = 4
UD, MLX = 3, 7
WRITES_AND_READS, ATOMICS = {0x08, 0x09, 0x10}, {0x11, 0x12}
TERMINATOR = 0x100
KERNEL_UAR = 2
REGISTERS = {0x61748: "eq-arm", 0x72000: "eq-consumer", 0x80708: "clear-cause",
             0xF00D8: "clear-interrupt", 0xF0010: "reset"}
RECORDS = {1: "cq-consumer", 2: "cq-arm", 3: "sq", 4: "rq", 5: "srq"}


class Label(str):
    """Stands for an object: the step that made it."""


class Layout:
    """Words from which fields are taken. What remains of a word is a field too."""

    def __init__(self, words, prefix="word"):
        self.words, self.prefix, self.fields = list(words), prefix, []

    def peek(self, offset, high=31, low=0):
        return self.words[offset // 4] >> low & (1 << high - low + 1) - 1

    def take(self, name, offset, high=31, low=0, meaning=hex):
        value = self.peek(offset, high, low)
        self.words[offset // 4] ^= value << low
        self.fields.append((name, meaning(value)))
        return value

    def take_address(self, name, offset, low=0):
        """A 64-bit address counts only as zero or not, apart from its low bits."""
        address = self.words[offset // 4] << 32 | self.words[offset // 4 + 1] >> low << low
        self.words[offset // 4] = 0
        self.words[offset // 4 + 1] &= (1 << low) - 1
        self.fields.append((name, presence(address)))
        return address

    def all_fields(self):
        return self.fields + [(f"{self.prefix}-{4 * index:#04x}", hex(word))
                              for index, word in enumerate(self.words)]


def presence(value):
    return "given" if value else "0"


def anything(_):
    return "any"


def uar(number):
    return hex(number) if number <= KERNEL_UAR else "a process's"


def record_index(index):
    return "0" if not index else "high" if index >= 16384 else "low"


def record_group(index):
    return "high" if index >= 16384 else "low"


class Transcript:
    """`fields[step][kind][field]` is a set of values; `commands[step]` is their order."""

    def __init__(self, lines, mem_free):
        self.mem_free = mem_free
        self.fields = defaultdict(lambda: defaultdict(lambda: defaultdict(set)))
        self.commands = defaultdict(list)
        self.step = None
        self._labels = defaultdict(dict)
        self._services = {}
        self._own_pd = None
        self._records = {}
        for line in lines:
            head, _, body = line.partition("/")
            kind, *header = head.split()
            self._add(kind, [int(word, 16) for word in header],
                      Layout(int(word, 16) for word in body.split()))

    def _add(self, kind, header, body):
        kind, _, name = kind.partition(".")
        if kind == "mark":
            self.step = name
            return
        if kind == "command":
            kind = self._command(name, header, body)
        else:
            kind = getattr(self, f"_{kind}")(header, body)
        if kind:
            for field, value in body.all_fields():
                self.fields[self.step][kind][field].add(value)

    def _new(self, space, number):
        self._labels[space][number] = Label(f"{space} of {self.step}")

    def _known(self, space):
        def meaning(number):
            made_up = space == "key" and number > TERMINATOR
            return self._labels[space].get(number, "a bad key" if made_up else hex(number))
        return meaning

    def _serves_ib_mad(self, cq):
        """How often such a CQ is polled and armed is a matter of timing."""
        return self._labels["cq"].get(cq) == "cq of load"

    def _pd(self, number):
        return "the driver's" if number == self._own_pd else "a consumer's"

    # Commands

    def _command(self, name, header, body):
        # What a driver tries between naming the special QPs and its first MAD
        if self.step == "load" and self.commands["load"][-2:] == ["CONF_SPECIAL_QP"] * 2:
            self.step = "proofs"
        if self.step == "proofs" and name == "MAD_IFC":
            self.step = "load"
        self.commands[self.step].append(name)

        hcr = Layout(header, "hcr")
        hcr.take_address("output", 0x0c)
        hcr.take("token", 0x14, 31, 16, anything if hcr.peek(0x18, 22, 22) else hex)
        hcr.take("polled", 0x18, 22, 22, lambda by_event: str(not by_event))
        if name not in ("MAP_EQ", "ARM_SRQ"):
            hcr.take_address("input", 0x00)
        subject = name.rpartition("_")[2].lower()
        if subject in ("qp", "cq", "srq") and name != "CONF_SPECIAL_QP":
            if name.startswith(("SW2HW", "RST2INIT")):
                self._new(subject, hcr.peek(0x08, 23, 0))
            hcr.take("number", 0x08, 23, 0, self._known(subject))
        elif subject in ("mpt", "mtt", "mgm") or name.startswith("MAP_") and name != "MAP_EQ":
            hcr.take("modifier", 0x08, meaning=anything)
        elif subject == "eq":
            hcr.take("number", 0x08, 7, 0)
        elif name == "UNMAP_ICM":
            hcr.take("pages", 0x08)
        if body.words:
            reader = "map" if name.startswith("MAP_") else subject
            getattr(self, f"_{reader}_mailbox", lambda body: None)(body)
        body.fields += hcr.all_fields()
        return name

    def _map_mailbox(self, body):
        """How memory is cut into blocks is the allocator's luck; how much there is, is not."""
        blocks = [Layout(body.words[at:at + UNIT_WORDS], "block")
                  for at in range(0, len(body.words), UNIT_WORDS)]
        body.words = []
        body.fields.append(("pages", hex(sum(1 << block.peek(0x0c, 5, 0) for block in blocks))))
        for block in blocks:
            block.take("order", 0x0c, 5, 0, lambda order: "up to 6" if order <= 6 else hex(order))
            block.take_address("icm", 0x00, low=12)
            block.take_address("address", 0x08, low=12)
            body.fields += block.all_fields()

    def _hca_mailbox(self, body):
        for offset in (0x30, 0x40, 0x48, 0x50, 0x60, 0x70, 0x80, 0xc0, 0xf0, 0x100, 0x130, 0x138):
            body.take_address(f"base-{offset:#x}", offset, low=5)
        body.take("rdb_high", 0x90, meaning=presence)
        body.take("rdb_low", 0x94, meaning=presence)

    def _mpt_mailbox(self, body):
        key = body.take("key", 0x08, meaning=anything)
        self._new("key", (key << 8 | key >> 24) & 0xffffffff if self.mem_free else key)
        if self._own_pd is None:
            self._own_pd = body.peek(0x0c)
        body.take("pd", 0x0c, 23, 0, self._pd)
        page_size = 4096 << body.take("page_size", 0x04, 4, 0)
        body.take_address("start", 0x10)
        length = body.peek(0x18) << 32 | body.peek(0x1c)
        body.take("length", 0x18)
        body.take("length", 0x1c)
        run = body.take_address("mtt", 0x2c)
        run_bytes = 8 << (-(-length // page_size) - 1).bit_length()
        body.fields.append(("run_aligned", str(run % run_bytes == 0)))

    def _eq_mailbox(self, body):
        body.take("log_size", 0x0c, 28, 24)
        body.take("pd", 0x18 if self.mem_free else 0x10, 23, 0, self._pd)
        body.take("interrupt", 0x14, 7, 0)
        body.take("key", 0x1c, meaning=self._known("key"))

    def _cq_mailbox(self, body):
        body.take("translate", 0x00, 18, 18)
        body.take_address("start", 0x04)
        body.take("log_size", 0x0c, 28, 24)
        body.take("uar", 0x0c, 23, 0, uar)
        body.take("error_eq", 0x10)
        body.take("eq", 0x14)
        body.take("pd", 0x18, 23, 0, self._pd)
        body.take("key", 0x1c, meaning=self._known("key"))
        body.take("number", 0x30, meaning=self._known("cq"))
        body.take("consumer_record", 0x34, meaning=record_index)
        body.take("arm_record", 0x38, meaning=record_group)

    def _srq_mailbox(self, body):
        if self.mem_free:
            body.take("number", 0x00, 23, 0, self._known("srq"))
            body.take("record", 0x08, meaning=record_index)
        body.take("key", 0x04 if self.mem_free else 0x0c, meaning=self._known("key"))
        body.take("uar", 0x0c if self.mem_free else 0x10, 23, 0, uar)
        body.take("pd", 0x18 if self.mem_free else 0x08, 23, 0, self._pd)

    def _qp_mailbox(self, body):
        """Offsets are those of the mailbox, 8 more than those of the context."""
        self._services[body.peek(0x74)] = body.peek(0x08, 18, 16)
        body.take("options", 0x00)
        body.take("sq_stride", 0x10, 10, 8)
        body.take("uar", 0x14, meaning=uar)
        body.take("number", 0x18, meaning=self._known("qp"))
        body.take("remote_qp", 0x1c, meaning=self._known("qp"))
        body.take("pd", 0x6c, meaning=self._pd)
        body.take("key", 0x74, meaning=self._known("key"))
        body.take("send_cq", 0x84, meaning=self._known("cq"))
        body.take("sq_record", 0x8c, meaning=record_group)
        body.take("rdb", 0xa0, 31, 5, presence)
        body.take("receive_cq", 0xa4, meaning=self._known("cq"))
        body.take("rq_record", 0xac, meaning=record_index)
        body.take("srq", 0xb4, 23, 0, self._known("srq"))

    def _mgm_mailbox(self, body):
        body.take("next", 0x00, 31, 6, presence)
        for offset in range(0x20, 4 * len(body.words), 4):
            body.take("member", offset, 23, 0, self._known("qp"))

    def _ifc_mailbox(self, body):
        body.take("transaction", 0x08, meaning=anything)
        body.take("transaction", 0x0c, meaning=anything)

    def _mtt_mailbox(self, body):
        body.take_address("address", 0x00)
        for offset in range(0x10, 4 * len(body.words), 8):
            body.take_address("page", offset, low=12)

    # Registers, doorbells and records

    def _register(self, header, body):
        name = REGISTERS[header[0]]
        body.fields.append(("offset", hex(header[1])))
        body.take("value", 0, meaning=anything if name == "eq-consumer" else hex)
        return f"register.{name}"

    def _doorbell(self, header, body):
        place, page, *body.words = header
        body.fields.append(("uar", uar(page)))
        if place in (0x10, 0x18):
            shared = place == 0x18 and not body.peek(0, 5, 0)
            body.take("queue", 4, 31, 8, self._known("srq" if shared else "qp"))
            return "doorbell.send" if place == 0x10 else "doorbell.receive"
        if place == 0x28:
            command = body.take("command", 0, 31, 24)
            body.take("eq", 0, 23, 0)
            body.take("parameter", 4, meaning={3: self._known("cq"), 4: anything}.get(command, hex))
            return "doorbell.eq"
        cq = body.take("cq", 0, 23, 0, self._known("cq"))
        if self._serves_ib_mad(cq):
            return None
        if not self.mem_free and body.peek(0, 31, 24) == 1:
            # How many entries a poll finds at once is a matter of timing.
            body.take("count", 4, meaning=anything)
            return "doorbell.cq-consume"
        return "doorbell.cq-arm"

    def _record(self, header, body):
        name = RECORDS[header[0]]
        # A process labels its records only after the command that names them.
        if not body.peek(4) or name.startswith("cq") and self._serves_ib_mad(body.peek(4, 31, 8)):
            return None
        # When the chip reads a record again is the chip's business. Neither number nor label
        # names a queue alone: numbers are reused, and the queues of one step share a label.
        number = body.peek(4, 31, 8)
        space = {"cq": "cq", "sr": "srq"}.get(name[:2], "qp")
        owner = name, number, self._known(space)(number)
        if self._records.get(owner) == body.words:
            return None
        self._records[owner] = list(body.words)
        body.take("queue", 4, 31, 8, self._known(space))
        if name == "cq-consumer" or self.step in ("load", "unload", "kernel.management"):
            body.take("count", 0, meaning=anything)
        return f"record.{name}"

    # What lies in queues and tables

    def _data_segments(self, body, offset):
        while offset < 4 * len(body.words):
            if body.peek(offset, 31, 31):
                offset += (body.peek(offset, 30, 0) + 4 + 15) // 16 * 16
                continue
            body.take(f"key-{offset:#x}", offset + 4, meaning=self._known("key"))
            body.take_address(f"address-{offset:#x}", offset + 8)
            offset += 16

    def _send(self, header, body):
        key, address, opcode, fence = header
        service, data = self._services[key], 0x10
        body.fields += [("address", hex(address)), ("opcode", hex(opcode)), ("fence", hex(fence))]
        body.take("next", 0x00)
        body.take("immediate", 0x0c)
        if service == UD:
            data = 0x40
            body.take("destination", 0x30, meaning=self._known("qp"))
            if self.mem_free:
                body.take("pd", 0x10, 23, 0, self._pd)
            else:
                body.take("av_key", 0x14, meaning=self._known("key"))
                body.take_address("av", 0x18, low=5)
        elif opcode in WRITES_AND_READS | ATOMICS:
            data = 0x30 if opcode in ATOMICS else 0x20
            body.take_address("remote_address", 0x10)
            body.take("rkey", 0x18, meaning=self._known("key"))
        self._data_segments(body, data)
        return "wqe.mlx" if service == MLX else "wqe.send"

    def _receive(self, header, body):
        body.fields.append(("address", hex(header[1])))
        if not self.mem_free:
            # The next post may have filled it in by now. It counts as a link.
            body.take("next_size", 0x04, 7, 0, anything)
        # The reference has the chip ignore this word, and drivers keep their own data there.
        body.take("private", 0x0c, meaning=anything)
        self._data_segments(body, 0x10)
        return "wqe.receive"

    def _link(self, header, body):
        if not body.peek(4, 5, 0):
            return None
        body.fields.append(("address", hex(header[1])))
        return "link"

    def _av(self, header, body):
        body.take("pd", 0x00, 23, 0, self._pd)
        return "av"

    def _headers(self, header, body):
        return "mlx-headers"

    def _mtt(self, header, body):
        body.take_address("page", 0, low=12)
        return "mtt"

    def _ddr(self, header, body):
        body.fields += [("table", hex(header[0])), ("bytes", hex(header[1]))]
        return "ddr"
