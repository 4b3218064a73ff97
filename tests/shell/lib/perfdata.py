"""Writes perf.data files with a known truth, in every form that the reader takes."""
import os
import struct

(IP, TID, TIME, ADDR, READ, CALLCHAIN, ID, CPU, PERIOD, STREAM_ID, RAW, BRANCH_STACK, REGS_USER, STACK_USER, WEIGHT,
 DATA_SRC) = (1 << bit for bit in range(16))
REGS_INTR, PHYS_ADDR, WEIGHT_STRUCT = 1 << 18, 1 << 19, 1 << 24
HARDWARE, SOFTWARE, TRACEPOINT = range(3)
KERNEL, USER = 1, 2
CONTEXT_KERNEL, CONTEXT_USER, CONTEXT_DEFERRED = 2**64 - 128, 2**64 - 512, 2**64 - 640
SAMPLE_ID_ALL, DEFER_CALLCHAIN = 18, 38  # bit numbers in the attr's flags
# The offset and layout of the attr's other members.
ATTR_MEMBERS = {"type": (0, "I"), "config": (8, "Q"), "read_format": (32, "Q"), "branch_sample_type": (72, "Q"),
                "sample_regs_user": (80, "Q"), "sample_stack_user": (88, "I"), "sample_regs_intr": (96, "Q")}


def padded(data, step=8):
    return data + bytes(-len(data) % step)


def zstd_frame(data):
    """A frame of stored blocks."""
    blocks = [data[at:at + 65536] for at in range(0, len(data), 65536)]
    return b"\x28\xb5\x2f\xfd\x00\x58" + b"".join(
        (len(block) << 3 | (i == len(blocks) - 1)).to_bytes(3, "little") + block for i, block in enumerate(blocks))


class Recording:
    """All its events have one attr, to which `members` may add any of ATTR_MEMBERS."""

    def __init__(self, fields=IP | TID | TIME | CPU | PERIOD, order="<", attr_size=128, flags=(SAMPLE_ID_ALL,),
                 events=("cpu-clock",), arch="x86_64", more_features=(), **members):
        self.fields, self.order, self.attr_size, self.flags, self.events = fields, order, attr_size, flags, events
        self.hostname, self.arch, self.more_features = "generated", arch, dict(more_features)
        self.members = {"type": SOFTWARE, **members}
        self.records = []

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def words(self, *numbers):
        return self.pack(f"{len(numbers)}Q", *(number % 2**64 for number in numbers))

    def encode(self, kind, body=b"", misc=0):
        return self.pack("IHH", kind, misc, 8 + len(body)) + body

    def add(self, kind, body=b"", misc=0):
        self.records.append(self.encode(kind, body, misc))

    def only(self, *parts):
        return b"".join(data for field, data in parts if self.fields & field)

    def side_band(self, kind, body, pid, tid, time, misc=USER):
        ending = self.only((TID, self.pack("ii", pid, tid)), (TIME, self.pack("Q", time)), (ID, self.pack("Q", 1)),
                           (CPU, bytes(8)))
        self.add(kind, body + (ending if SAMPLE_ID_ALL in self.flags else b""), misc)

    def comm(self, time, pid, name, tid=None, is_exec=False):
        name = name if isinstance(name, bytes) else name.encode()
        self.side_band(3, self.pack("ii", pid, tid or pid) + padded(name + b"\0"), pid, tid or pid, time, USER | is_exec << 13)

    def fork(self, time, parent, pid, tid=None):
        self.side_band(7, self.pack("iiiiQ", pid, parent, tid or pid, parent, time), parent, parent, time)

    def mmap(self, time, pid, start, size, path, offset=0, mode=USER, build_id=b"", inode=0, protection=5):
        which = self.pack("B3x20s", len(build_id), build_id) if build_id else self.pack("8xQ8x", inode)
        body = self.pack("iiQQQ", pid, pid, start, size, offset) + which + self.pack("II", protection, 2)
        self.side_band(10, body + padded(os.fsencode(path) + b"\0"), pid, pid, time, mode | bool(build_id) << 14)

    def deferred_chain(self, time, pid, cookie, chain):
        self.side_band(22, self.words(cookie, len(chain), *chain), pid, pid, time)

    def sample(self, time, pid, ip, chain=(), tid=None, cpu=0, period=1, event=0, mode=USER, counters=(), addr=0, tail=()):
        """`tail` has the words of any fields that follow the call chain."""
        values = [word for index, value in enumerate(counters) for word in (value, index + 1)]
        self.add(9, self.only((IP, self.pack("Q", ip)), (TID, self.pack("ii", pid, tid or pid)), (TIME, self.pack("Q", time)),
                              (ADDR, self.pack("Q", addr)), (ID, self.pack("Q", event + 1)),
                              (CPU, self.pack("II", cpu, 0)), (PERIOD, self.pack("Q", period)),
                              (READ, self.words(len(counters), *values)),
                              (CALLCHAIN, self.words(len(chain), *chain)))
                 + self.words(*tail), mode)

    def append_to_sample(self, data, misc=USER):
        """For fields that are not whole words."""
        self.add(9, self.records.pop()[8:] + data, misc)

    def describe_trace(self, kind, *numbers):
        self.add(70, self.pack("II", kind, 0) + self.words(*numbers))

    def trace_buffer(self, time, tid, cpu, ring, offset, data):
        self.add(71, self.pack("QQQIiiI", len(padded(data)), offset, time, ring, tid, cpu, 0))
        self.records.append(padded(data))

    def build_id_entry(self, pid, path, build_id, mode=USER):
        return self.encode(67, self.pack("i20sB3x", pid, build_id, len(build_id)) + padded(os.fsencode(path) + b"\0"),
                           mode | 1 << 15)

    def end_round(self):
        self.add(68)

    def attr(self):
        flags = sum(1 << (bit if self.order == "<" else 63 - bit) for bit in self.flags)
        attr = bytearray(self.pack("4xI8xQQ8xQ", self.attr_size, 1, self.fields, flags).ljust(self.attr_size, b"\0"))
        for name, value in self.members.items():
            offset, layout = ATTR_MEMBERS[name]
            struct.pack_into(self.order + layout, attr, offset, value)
        return bytes(attr)

    def string(self, text):
        data = padded(text.encode() + b"\0", 64)
        return self.pack("I", len(data)) + data

    def features(self):
        names = b"".join(self.attr() + self.pack("I", 1) + self.string(name) + self.pack("Q", index + 1)
                         for index, name in enumerate(self.events))
        own = {3: self.string(self.hostname), 6: self.string(self.arch),
               12: self.pack("II", len(self.events), self.attr_size) + names}
        return dict(sorted({**own, **self.more_features}.items()))

    def data(self, compress=0):
        """`compress` is the type of the records, 81 or 83, into which one zstd stream is cut at odd places."""
        data = b"".join(self.records)
        if not compress:
            return data
        frame = zstd_frame(data)
        pieces = (frame[at:at + 1001] for at in range(0, len(frame), 1001))
        return b"".join(self.encode(81, piece) if compress == 81 else self.encode(83, self.pack("Q", len(piece)) + padded(piece))
                        for piece in pieces)

    def as_pipe(self, compress=0):
        attrs = (self.encode(64, self.attr() + self.pack("Q", index + 1)) for index in range(len(self.events)))
        features = (self.encode(80, self.pack("Q", number) + data) for number, data in self.features().items())
        return self.pack("QQ", 0x32454c4946524550, 16) + b"".join((*attrs, *features)) + self.data(compress)

    def as_file(self, compress=0):
        count, data, features = len(self.events), self.data(compress), self.features()
        ids = self.words(*range(1, count + 1))
        attrs = b"".join(self.attr() + self.pack("QQ", 104 + 8 * index, 8) for index in range(count))
        start = 104 + len(ids) + len(attrs)
        table, at = b"", start + len(data) + 16 * len(features)
        for feature in features.values():
            table += self.pack("QQ", at, len(feature))
            at += len(feature)
        header = self.pack("13Q", 0x32454c4946524550, 104, self.attr_size + 16, 104 + len(ids), len(attrs), start, len(data),
                           0, 0, sum(1 << number for number in features), 0, 0, 0)
        return b"".join((header, ids, attrs, data, table, *features.values()))

    def write(self, path, compress=0, pipe=False):
        with open(path, "wb") as out:
            out.write(self.as_pipe(compress) if pipe else self.as_file(compress))


class UnwindingRecording(Recording):
    """Samples with a call chain, the user registers of these numbers and perhaps a copy of the stack."""

    def __init__(self, arch, registers, with_stack=True):
        super().__init__(IP | TID | TIME | PERIOD | CALLCHAIN | REGS_USER | STACK_USER * with_stack, arch=arch,
                         sample_regs_user=sum(1 << number for number in registers))

    def add_user_state(self, registers, stack, misc=USER):
        """Appends it to the last sample."""
        size = self.words(len(stack))
        self.append_to_sample(self.words(2, *registers) + self.only((STACK_USER, size + stack + size)), misc)
