"""A perf.data of one event that holds a hardware trace, or samples with branches."""
import struct

import perfdata
from perfdata import CPU, ID, IP, KERNEL, TID, TIME, USER, padded

BRANCH_STACK = 1 << 11
EXCLUDE_KERNEL, EXCLUDE_HV = 5, 6  # bit numbers in the attr's flags
TRUNCATED, OVERWRITE, RAW = 1, 2, 0x100


def words(*numbers):
    return struct.pack(f"<{len(numbers)}Q", *(number % 2**64 for number in numbers))


class Recording(perfdata.Recording):
    """Written when its `with` block ends. `time` rises with each record; `cpu` is where the next ones happen."""

    def __init__(self, path, arch, name, kind, config, fields=0, excluded=(EXCLUDE_KERNEL, EXCLUDE_HV), branch_type=0,
                 pipe=False):
        super().__init__(IP | TID | TIME | ID | CPU | fields, flags=(perfdata.SAMPLE_ID_ALL, *excluded), events=(name,))
        self.path, self.arch, self.kind, self.config, self.branch_type = path, arch, kind, config, branch_type
        self.time, self.cpu, self.pipe = 1_000_000_000, 0, pipe
        self.build_ids, self.buffers, self.ring_ends = {}, [], {}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.write(self.path, pipe=self.pipe)

    def attr(self):
        attr = bytearray(super().attr())
        struct.pack_into("<I", attr, 0, self.kind)
        struct.pack_into("<Q", attr, 8, self.config)
        struct.pack_into("<Q", attr, 72, self.branch_type)
        return bytes(attr)

    def features(self):
        entries = (self.encode(0, self.pack("i20sB3x", -1, build_id, 20) + padded(path.encode() + b"\0", 64), mode | 1 << 15)
                   for path, (build_id, mode) in self.build_ids.items())
        features = {**super().features(), 7: self.pack("II", 4, 4)}
        if not self.pipe:
            offsets = [104 + 8 + self.attr_size + 16]
            for record in self.records:
                offsets.append(offsets[-1] + len(record))
            features[2] = b"".join(entries)
            if self.buffers:
                features[18] = words(len(self.buffers), *(word for at in self.buffers for word in (offsets[at], 48)))
        return dict(sorted(features.items()))

    def side_band(self, kind, body, pid, tid, time, misc=USER):
        self.time += 1000
        self.add(kind, body + self.pack("iiQQQ", pid, tid, self.time, 1, self.cpu), misc)

    def note(self, kind, tid, body):
        self.side_band(kind, body, tid, tid, None, 0)

    def start(self, tid, program, path=None):
        """A process executes a program."""
        path = str(path or program.path)
        self.comm(None, tid, program.path.name, is_exec=True)
        self.mmap(None, tid, program.code_address, program.code_size, path, program.code_offset,
                  build_id=program.build_id if self.pipe else b"")
        self.build_ids[path] = program.build_id, USER

    def map_kernel(self, program, start):
        self.mmap(None, -1, start, 4096, "[kernel.kallsyms]_text", start, KERNEL)
        self.build_ids["[kernel.kallsyms]"] = program.build_id, KERNEL

    def next_sample(self, tid, ip, **fields):
        self.time += 10
        self.sample(self.time, tid, ip, **fields)

    def describe_trace(self, kind, *numbers):
        self.add(70, self.pack("II", kind, 0) + words(*numbers))

    def trace_started(self, tid):
        self.note(12, tid, self.pack("ii", tid, tid))

    def trace_stopped(self, tid, size, flags=0, per_thread=False):
        """The kernel's note that `size` more bytes are in a ring. Gives their offset."""
        ring = tid if per_thread else self.cpu
        offset = self.ring_ends.get(ring, 0)
        self.ring_ends[ring] = offset + size
        self.note(11, tid, words(offset + size if flags & OVERWRITE else offset, size, flags))
        return offset

    def buffer(self, tid, offset, data, per_thread=False, ring=None):
        self.buffers.append(len(self.records))
        data = padded(data) if len(data) % 8 else data
        self.add(71, self.pack("QQQIiiI", len(data), offset, self.time, self.cpu if ring is None else ring, tid,
                               -1 if per_thread else self.cpu, 0))
        self.records.append(data)
        self.end_round()

    def trace(self, tid, data, flags=0, per_thread=False, ring=None):
        self.trace_started(tid)
        self.buffer(tid, self.trace_stopped(tid, len(data), flags, per_thread), data, per_thread, ring)
