"""Builds the traced programs and follows them, instruction by instruction. What a trace must decode to comes from
here: from a real run, and from llvm-objdump's reading of the code."""
import collections
import pathlib
import random
import re
import struct
import subprocess

HERE = pathlib.Path(__file__).parent
BASE = 0x400000
KERNEL_BASE = 0xFFFF800008000000
TARGETS = {
    "x86_64": ["--target=x86_64-linux-gnu"],
    "arm64": ["--target=aarch64-linux-gnu"],
    "arm": ["--target=armv7a-linux-gnueabi", "-marm"],
    "thumb": ["--target=armv7a-linux-gnueabi", "-mthumb"],
}
CONDITIONS = "eq|ne|cs|hs|cc|lo|mi|pl|vs|vc|hi|ls|ge|lt|gt|le"
# Tried in order on "mnemonic operands": the kind of branch, and whether its target comes from a register or memory.
KINDS = [
    (r"(syscall|svc)\b", "syscall", False),
    (r"eret", "sysret", True),
    (rf"ret|bx({CONDITIONS})? lr|pop\S* .*pc\}}", "return", True),
    (r"call\w* \*|blr |blx [rl]", "call", True),
    (rf"call|blx?({CONDITIONS})? ", "call", False),
    (r"jmp\w* \*|br |bx ", "jmp", True),
    (r"jmp|b(\.w)? ", "jmp", False),
    (rf"j|b\.?({CONDITIONS})\b|[ct]bn?z", "jcc", False),
]

Instruction = collections.namedtuple("Instruction", "address code kind indirect function")


def output_of(*command):
    return subprocess.run([str(word) for word in command], check=True, text=True, stdout=subprocess.PIPE).stdout


class Program:
    def __init__(self, path, target, *sources_and_flags):
        self.path, self.target = path, target
        output_of("clang", *TARGETS[target], "-nostdlib", "-static", "-fuse-ld=lld", "-Wl,--build-id=sha1", "-o", path,
                  *sources_and_flags)
        image = path.read_bytes()
        note = image.index(struct.pack("<III4s", 4, 20, 3, b"GNU")) + 16
        self.build_id = image[note:note + 20]
        self.code_address, self.code_offset, self.code_size = self._code_segment(image)
        self.instructions = {one.address: one for one in self._disassemble(image)}

    @staticmethod
    def _code_segment(image):
        wide = image[4] == 2
        start = struct.unpack_from("<Q" if wide else "<I", image, 32 if wide else 28)[0]
        size, count = struct.unpack_from("<HH", image, 54 if wide else 42)
        for header in range(start, start + size * count, size):
            if wide:
                kind, flags, offset, address, _, length = struct.unpack_from("<IIQQQQ", image, header)
            else:
                kind, offset, address, _, length, _, flags = struct.unpack_from("<7I", image, header)
            if kind == 1 and flags & 1:
                return address - offset % 4096, offset - offset % 4096, (offset % 4096 + length + 4095) & ~4095
        raise ValueError("no code")

    def _disassemble(self, image):
        function = None
        for line in output_of("llvm-objdump", "-d", self.path).splitlines():
            if label := re.fullmatch(r"[0-9a-f]+ <([^$].*)>:", line):
                function = label[1]
            elif row := re.fullmatch(r" *([0-9a-f]+): ([0-9a-f ]+)\t(.*)", line):
                address, text = int(row[1], 16), " ".join(row[3].split())
                offset = address - self.code_address + self.code_offset
                code = image[offset:offset + len(row[2].replace(" ", "")) // 2]
                kind, indirect = next((rest for pattern, *rest in KINDS if re.match(pattern, text)), (None, False))
                yield Instruction(address, code, kind, indirect, function)

    def function(self, name):
        return [one for one in self.instructions.values() if one.function == name]

    def run(self):
        """The instructions that it executes, in order."""
        if self.target == "x86_64":
            stepper = self.path.with_name("single-step")
            if not stepper.exists():
                output_of("cc", "-o", stepper, HERE / "single-step.c")
            addresses = output_of(stepper, self.path).split()
        else:
            qemu = "qemu-aarch64" if self.target == "arm64" else "qemu-arm"
            alone = "-one-insn-per-tb" if "-one-insn-per-tb" in output_of(qemu, "-h") else "-singlestep"
            log = output_of(qemu, alone, "-d", "exec,nochain", "-D", "/dev/stdout", self.path)
            addresses = re.findall(r"^Trace .*\[\w+/(\w+)/", log, re.MULTILINE)
        return [self.instructions[int(address, 16)] for address in addresses]


def traced(folder, name, target, variant=0, source="traced.c"):
    return Program(folder / name, target, "-O1", "-g", "-ffreestanding", "-fno-stack-protector", "-fno-pic",
                   f"-DVARIANT={variant}", f"-Wl,--image-base={BASE:#x}", HERE / source)


def kernel(folder):
    return Program(folder / "vmlinux", "arm64", f"-Wl,-Ttext={KERNEL_BASE:#x},-e,_text", HERE / "kernel.s")


def noise(folder):
    """Random bytes, where the traced programs have their code."""
    source = folder / "noise.s"
    source.write_text(f".globl _start\n_start: .byte {','.join(map(str, random.Random(1).randbytes(0x12000)))}\n")
    return Program(folder / "noise", "arm64", f"-Wl,-Ttext={BASE + 0x10000:#x}", source)


def taken(instruction, following):
    always = instruction.kind == "jmp" and not instruction.indirect
    return always or following.address != instruction.address + len(instruction.code)


def branches(path):
    """(source, target, kind) for each change of flow. Where the kernel is not in the path, tracing stops at a system
    call, with target 0, and starts again with source 0."""
    yield 0, path[0].address, "tr strt"
    for one, following in zip(path, path[1:]):
        if one.kind == "syscall" and following.address < KERNEL_BASE:
            yield one.address, 0, "tr end"
            yield 0, following.address, "tr strt"
        elif taken(one, following):
            yield one.address, following.address, one.kind


def stacks(path):
    """For each instruction, the names of the functions on the stack, innermost first."""
    callers = []
    for one in path:
        yield [one.function, *reversed(callers)]
        if one.kind == "call":
            callers.append(one.function)
        elif one.kind == "return":
            callers.pop()
