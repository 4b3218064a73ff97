"""Writes a perf.data that holds a hardware trace."""
import struct

IP, TID, TIME, ADDR, CALLCHAIN, CPU, PERIOD, BRANCH_STACK, IDENTIFIER = 1, 2, 4, 8, 0x20, 0x80, 0x100, 0x800, 0x10000
EXCLUDE_KERNEL, EXCLUDE_HV, SAMPLE_ID_ALL = 1 << 5, 1 << 6, 1 << 18
KERNEL, USER = 1, 2
TRUNCATED, OVERWRITE, RAW = 1, 2, 0x100
EVENT_ID = 1
HEADER_SIZE, ATTR_SIZE = 104, 128
DATA_START = HEADER_SIZE + 8 + ATTR_SIZE + 16


def words(*numbers):
    return struct.pack(f"<{len(numbers)}Q", *(number & (1 << 64) - 1 for number in numbers))


def padded(data, step=8):
    return data + bytes(-len(data) % step)


def counted_text(text):
    data = padded(text.encode() + b"\0", 64)
    return struct.pack("<I", len(data)) + data


class Recording:
    """One event. `time` rises with each record; `cpu` is where the next records happen."""

    def __init__(self, path, arch, name, kind, config, fields=0, flags=EXCLUDE_KERNEL | EXCLUDE_HV, branch_type=0):
        self.arch, self.name, self.fields = arch, name, IDENTIFIER | IP | TID | TIME | CPU | fields
        self.attr = padded(struct.pack("<IIQQQQQ24xQ", kind, ATTR_SIZE, config, 1, self.fields, 0,
                                       flags | SAMPLE_ID_ALL, branch_type), ATTR_SIZE)
        self.file = path.open("wb")
        self.file.seek(DATA_START)
        self.time, self.cpu = 1_000_000_000, 0
        self.build_ids, self.index, self.ring_ends = {}, [], {}

    def record(self, kind, body, misc=0):
        self.file.write(struct.pack("<IHH", kind, misc, 8 + len(body)) + body)

    def kernel_record(self, kind, tid, body, misc=0):
        self.time += 1000
        self.record(kind, body + struct.pack("<iiQQQ", tid, tid, self.time, self.cpu, EVENT_ID), misc)

    def start(self, tid, program, path=None):
        """A process executes a program."""
        path = str(path or program.path)
        self.kernel_record(3, tid, struct.pack("<ii", tid, tid) + padded(program.path.name.encode() + b"\0"), 1 << 13)
        place = struct.pack("<iiQQQ24xII", tid, tid, program.code_address, program.code_size, program.code_offset, 5, 2)
        self.kernel_record(10, tid, place + padded(path.encode() + b"\0"), USER)
        self.build_ids[path] = program.build_id, USER

    def map_kernel(self, program, start):
        self.kernel_record(1, 0, struct.pack("<iiQQQ", -1, 0, start, 4096, start) + padded(b"[kernel.kallsyms]_text\0"),
                           KERNEL)
        self.build_ids["[kernel.kallsyms]"] = program.build_id, KERNEL

    def sample(self, tid, ip, rest, mode=USER):
        """`rest` holds the fields that follow the CPU, or for ADDR, that word."""
        self.time += 10
        start = struct.pack("<QQiiQ", EVENT_ID, ip, tid, tid, self.time)
        self.record(9, start + (rest + words(self.cpu) if self.fields & ADDR else words(self.cpu) + rest), mode)

    def describe_trace(self, kind, *numbers):
        self.record(70, struct.pack("<II", kind, 0) + words(*numbers))

    def trace_started(self, tid):
        self.kernel_record(12, tid, struct.pack("<ii", tid, tid))

    def trace_stopped(self, tid, size, flags=0, per_thread=False):
        """The kernel's note that `size` more bytes are in a ring. Gives their offset."""
        ring = tid if per_thread else self.cpu
        offset = self.ring_ends.get(ring, 0)
        self.ring_ends[ring] = offset + size
        self.kernel_record(11, tid, words(offset + size if flags & OVERWRITE else offset, size, flags))
        return offset

    def buffer(self, tid, offset, data, per_thread=False, ring=None):
        self.index.append((self.file.tell(), 48))
        data = padded(data)
        self.record(71, struct.pack("<QQQIiiI", len(data), offset, self.time, self.cpu if ring is None else ring, tid,
                                    -1 if per_thread else self.cpu, 0))
        self.file.write(data)
        self.record(68, b"")

    def trace(self, tid, data, flags=0, per_thread=False, ring=None):
        self.trace_started(tid)
        self.buffer(tid, self.trace_stopped(tid, len(data), flags, per_thread), data, per_thread, ring)

    def _features(self):
        entries = [(struct.pack("<i20sB3x", -1, build_id, 20) + padded(path.encode() + b"\0", 64), mode)
                   for path, (build_id, mode) in self.build_ids.items()]
        features = {
            2: b"".join(struct.pack("<IHH", 0, mode | 1 << 15, 8 + len(entry)) + entry for entry, mode in entries),
            6: counted_text(self.arch),
            7: struct.pack("<II", 4, 4),
            12: struct.pack("<II", 1, ATTR_SIZE) + self.attr + struct.pack("<I", 1) + counted_text(self.name) +
            words(EVENT_ID),
        }
        if self.index:
            features[18] = words(len(self.index), *(word for entry in self.index for word in entry))
        return features

    def __enter__(self):
        return self

    def __exit__(self, *_):
        features, data_end = self._features(), self.file.tell()
        offset = data_end + 16 * len(features)
        for body in features.values():
            self.file.write(words(offset, len(body)))
            offset += len(body)
        self.file.write(b"".join(features.values()))
        self.file.seek(0)
        self.file.write(b"PERFILE2" + words(HEADER_SIZE, ATTR_SIZE + 16, HEADER_SIZE + 8, ATTR_SIZE + 16, DATA_START,
                                            data_end - DATA_START, 0, 0, sum(1 << bit for bit in features), 0, 0, 0))
        self.file.write(words(EVENT_ID) + self.attr + words(HEADER_SIZE, 8))
        self.file.close()
