"""A perf.data of one event that holds a hardware trace, or samples with branches."""
import itertools

import perfdata
from perfdata import CPU, ID, IP, KERNEL, TID, TIME, USER

EXCLUDE_KERNEL, EXCLUDE_HV = 5, 6  # bit numbers in the attr's flags
TRUNCATED, OVERWRITE, RAW = 1, 2, 0x100
words = perfdata.Recording().words


class Recording(perfdata.Recording):
    """Written when its `with` block ends. `time` rises with each record; `cpu` is where the next ones happen."""

    def __init__(self, path, arch, name, kind, config, fields=0, excluded=(EXCLUDE_KERNEL, EXCLUDE_HV), branch_type=0,
                 pipe=False):
        super().__init__(IP | TID | TIME | ID | CPU | fields, flags=(perfdata.SAMPLE_ID_ALL, *excluded), events=(name,),
                         arch=arch, type=kind, config=config, branch_sample_type=branch_type)
        self.path, self.pipe, self.time, self.cpu = path, pipe, 1_000_000_000, 0
        self.build_ids, self.buffers, self.ring_ends = {}, [], {}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.more_features[7] = self.pack("II", 4, 4)
        if not self.pipe:
            self.more_features[2] = b"".join(self.build_id_entry(-1, path, *entry) for path, entry in self.build_ids.items())
        if self.buffers and not self.pipe:
            offsets = list(itertools.accumulate(map(len, self.records), initial=104 + 8 + self.attr_size + 16))
            self.more_features[18] = words(len(self.buffers), *(word for at in self.buffers for word in (offsets[at], 48)))
        self.write(self.path, pipe=self.pipe)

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
        self.trace_buffer(self.time, tid, -1 if per_thread else self.cpu, self.cpu if ring is None else ring, offset, data)
        self.end_round()

    def trace(self, tid, data, flags=0, per_thread=False, ring=None):
        self.trace_started(tid)
        self.buffer(tid, self.trace_stopped(tid, len(data), flags, per_thread), data, per_thread, ring)
