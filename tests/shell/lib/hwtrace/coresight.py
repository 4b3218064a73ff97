"""Encodes the path of an Arm program as a trace unit would, and describes such units."""
import random
import struct

from perfdata import padded
from programs import KERNEL_BASE, taken

PMU_TYPE = 9
# For each place of the thread id: the bit of attr.config, and those of TRCCONFIGR.
PID_FORMATS = {"none": (0, 0), "el1": (1 << 14, 1 << 6), "el2": (1 << 15, 1 << 7 | 1 << 15)}
CONFIG_TIMESTAMPS, TRCCONFIGR_TIMESTAMPS = 1 << 28, 1 << 11
TRCCONFIGR_RETURN_STACK = 1 << 12
EXCEPTION_CALL, EXCEPTION_IRQ = 2, 14


def trace_id(cpu):
    return 0x10 + 2 * cpu


def v4_unit(cpu, pid_format, version=1, timestamps=False, kernel_clock=False, ete=False, return_stack=False, depth=0):
    """`depth` is how far it speculates."""
    config = PID_FORMATS[pid_format][1] | TRCCONFIGR_TIMESTAMPS * timestamps | TRCCONFIGR_RETURN_STACK * return_stack
    parameters = [config, trace_id(cpu), 0x28000EA1, 0x4100FFF0 if ete else 0x4100F421, 0x20001088, depth, 0xCC]
    parameters += [0x47705A13] if ete else []
    parameters += [1] if kernel_clock else []
    return [0x5050505050505050 if ete else 0x4040404040404040, cpu, *([len(parameters)] if version else []),
            *parameters]


def v3_unit(cpu, ptm):
    return [0x3030303030303030, cpu, 4, 3 << 14, trace_id(cpu), 0x34C01AC2 if ptm else 0x344008F2,
            0x411CF312 if ptm else 0x410CF250]


def metadata(units, version=1, snapshot=False):
    """The words of the AUXTRACE_INFO record."""
    return [3, version, PMU_TYPE << 32 | len(units), snapshot, *(word for unit in units for word in unit)]


def framed(source, data):
    """The bytes of one source in 16-byte frames, each of which names it."""
    frames = bytearray()
    for start in range(0, len(data), 14):
        piece = data[start:start + 14]
        frame, low_bits = bytearray(padded(bytes([source << 1 | 1]) + piece, 16)), 0
        for slot in range(2, len(piece) + 1, 2):
            low_bits |= (frame[slot] & 1) << slot // 2
            frame[slot] &= 0xFE
        if len(piece) % 2:
            frame[len(piece) + 1] = 1  # source 0 pads the rest
        elif len(piece) < 14:
            frame[len(piece):len(piece) + 2] = 1, piece[-1]
            low_bits |= 1 << len(piece) // 2  # the new source starts one byte later
        frame[15] = low_bits
        frames += frame
    return bytes(frames)


class V4Encoder:
    """ETMv4 and ETE. With `ticks`, each system call and each start of tracing gets a timestamp."""

    def __init__(self, pid_format, ticks=None, tick_step=100, target="arm64"):
        self.pid_format, self.ticks, self.tick_step, self.target = pid_format, ticks, tick_step, target
        self.thumb = target == "thumb"
        self.data, self.atoms = bytearray(), []
        self.synchronise()

    def packet(self, data):
        while len(self.atoms) >= 3:
            self.data.append(0xF8 | self.atoms[0] | self.atoms[1] << 1 | self.atoms[2] << 2)
            del self.atoms[:3]
        self.data += bytes(0xF6 | atom for atom in self.atoms) + data
        self.atoms.clear()

    def synchronise(self):
        self.packet(bytes(11) + b"\x80\x01\x01\x00")

    def address(self, address):
        low = [address >> 1 & 0x7F, address >> 8 & 0xFF] if self.thumb else [address >> 2 & 0x7F, address >> 9 & 0x7F]
        return bytes(low) + (address >> 16).to_bytes(6, "little")

    def atom(self, passed):
        self.atoms.append(int(passed))

    def go_to(self, address):
        self.packet(bytes([0x9A + self.thumb]) + self.address(address)[:4])

    def context(self, address, tid):
        level = 0 if address < KERNEL_BASE else 2 if self.pid_format == "el2" else 1
        # A unit at EL2 may trace both registers, and only one of them holds the thread.
        present, ids = {"none": (0, b""), "el1": (0x80, struct.pack("<I", tid)),
                        "el2": (0xC0, struct.pack("<II", tid, 7))}[self.pid_format]
        state = 0x20 | (self.target == "arm64") << 4 | level | present
        self.packet(bytes([0x85 + self.thumb]) + self.address(address) + bytes([state]) + ids)

    def timestamp(self):
        if self.ticks is not None:
            self.ticks += self.tick_step
            self.packet(b"\x02" + bytes(self.ticks >> shift & 0x7F | 0x80 for shift in range(0, 56, 7)) +
                        bytes([self.ticks >> 56]))

    def start(self, address, tid):
        self.packet(b"\x04")
        self.context(address, tid)
        self.timestamp()

    def exception(self, kind, return_address):
        self.packet(bytes([0x06, kind << 1 | 1, 0x9D + self.thumb]) + self.address(return_address))
        self.timestamp()

    def branch(self, one, following):
        self.atom(taken(one, following))
        if one.indirect and taken(one, following):
            self.go_to(following.address)

    def follow(self, path, tid, after=None):
        """Traces a path from its start. It must end in a system call, or in a branch to `after`."""
        self.start(path[0].address, tid)
        for one, following in zip(path, [*path[1:], after]):
            if one.kind == "syscall":
                self.exception(EXCEPTION_CALL, one.address + 4)
                if following and following.address >= KERNEL_BASE:
                    self.context(following.address, tid)
                elif following:
                    self.start(following.address, tid)
            elif one.kind == "sysret":
                self.atom(True)
                self.packet(b"\x07")
                self.context(following.address, tid)
            elif one.kind:
                self.branch(one, following)
        return self

    def take(self):
        self.packet(b"")
        data, self.data = bytes(self.data), bytearray()
        return data


class ReturnStackEncoder(V4Encoder):
    """Leaves out a target that is on top of its stack, which is shorter than the program's."""

    def start(self, address, tid):
        self.returns = []
        super().start(address, tid)

    def branch(self, one, following):
        if one.kind == "return" and self.returns[-1:] == [following.address]:
            self.atom(True)
            self.returns.pop()
            return
        super().branch(one, following)
        if one.kind == "call":
            self.returns = [*self.returns[-2:], one.address + len(one.code)]


class SourceEncoder(V4Encoder):
    """ETE's other way: a taken branch gives its own address, in place of the atoms since the last one."""

    def branch(self, one, following):
        if not taken(one, following):
            self.atom(False)
            return
        self.atoms.clear()
        self.packet(b"\xb6" + self.address(one.address)[:4])
        if one.indirect:
            self.go_to(following.address)


class SpeculatingEncoder(V4Encoder):
    """Often goes the wrong way first, and takes that back in each of the ways that the protocol has."""
    DEPTH = 12

    def __init__(self, *arguments):
        self.dice, self.uncommitted = random.Random(1), 0
        super().__init__(*arguments)

    def count(self, change):
        self.uncommitted = min(self.uncommitted + change, self.DEPTH)

    def commit(self, count):
        self.packet(bytes([0x2D, count]))
        self.count(-count)

    def atom(self, passed):
        super().atom(passed)
        self.count(1)

    def exception(self, kind, return_address):
        super().exception(kind, return_address)
        self.count(1)

    def stray(self, length, correction):
        for _ in range(length):
            self.atom(self.dice.randrange(2))
            if not self.dice.randrange(3):
                self.go_to(0x1234)
        self.packet(bytes(correction))
        self.count(-length)

    def branch(self, one, following):
        length = self.dice.randrange(2, 6)
        if one.kind == "jcc" and self.dice.randrange(2):
            self.atom(not taken(one, following))
            self.stray(*self.dice.choice([(0, [0x30]), (1, [0x34]), (length, [0x38 | length - 2 << 1]),
                                          (length, [0x2F, length])]))
            return
        super().branch(one, following)
        if not self.dice.randrange(4):
            self.stray(length, [0x2E, length])
        if not self.dice.randrange(8):
            self.commit(self.dice.randint(1, self.uncommitted))

    def take(self):
        self.commit(self.uncommitted)
        return super().take()


# The encoder, and the options of its unit.
PROTOCOL_OPTIONS = {
    "return-stack": (ReturnStackEncoder, {"return_stack": True}),
    "speculation": (SpeculatingEncoder, {"depth": SpeculatingEncoder.DEPTH}),
    "ete-speculation": (SpeculatingEncoder, {"depth": SpeculatingEncoder.DEPTH, "ete": True}),
    "ete-sources": (SourceEncoder, {"ete": True}),
}


def v3_branch_address(address, thumb):
    bits = address >> (1 if thumb else 2)
    low = [(bits & 0x3F) << 1 | 1, bits >> 6 & 0x7F, bits >> 13 & 0x7F, bits >> 20 & 0x7F]
    return bytes([*(byte | 0x80 for byte in low), (0x10 if thumb else 0x08) | bits >> 27])


def encode_v3(path, tid, thumb, ptm):
    """ETMv3 has an atom for each instruction, PTM for each branch. The kernel keeps an ASID below the thread id."""
    start, context, reason = struct.pack("<I", path[0].address | thumb), struct.pack("<I", tid << 8 | 0x42), b"\x29"
    data = bytearray(bytes(5) + b"\x80\x08" + (start + reason + context if ptm else context + reason + start))
    for one, following in zip(path, path[1:]):
        passed = not one.kind or taken(one, following)
        if ptm and one.kind and not (one.indirect and passed):
            data.append(0x84 if passed else 0x86)
        elif not ptm:
            data.append(0x84 if passed else 0xC0)
        if one.indirect and passed:
            data += v3_branch_address(following.address, thumb)
    return bytes(data)
