"""Small, sound files that between them use every form and field, as starting points for damage."""
import struct
import subprocess
import sys

from perfdata import *

sys.path.append(os.path.join(os.path.dirname(__file__), "hwtrace"))
import coresight

USUAL = IP | TID | TIME | ID | CPU | PERIOD
# The program is mapped from its first byte, so that its functions lie at CODE, 16 bytes apart.
BASE, CODE, STACK, KERNEL_CODE = 0x1000, 0x1100, 0x7000, 0xffffffff81000000
ONLY_IN_DEBUG_FRAME = 8  # the number of a function
BUILD_ID = bytes(range(1, 21))

# ELF machine, word size, return register, the rules at a function's entry, and for each function its code and rules.
ARCHITECTURES = {
    "x86_64": (62, 8, 16, "0c0708 9001", (
        ("55 4889e5 e807000000 5d c3", "41 0e10 8602 43 0d06 46 0c0708"),
        ("53 e80a000000 5b c3", "41 0e10 8302 0a 46 0e08 41 0b"),
        ("90 c3", ""),
        ("ff2500000000", "0f0b 7708 8000 3f 1a 3b 2a 33 24 22"),
        ("90 0f05", "0f03 7710 06 1006 02 7700 1010 02 7708 1603 05 31 28 0100 32 090c03 140d01"),
        ("90 c3", "0710"),
        ("f30f1efa ff2500000000", None))),
    "aarch64": (183, 8, 30, "0c1f00", (
        ("fd7bbfa9 03000094 c0035fd6", "44 0e10 9d02 9e01 2d 44 dd de"),
        ("04000094 c0035fd6", "0c1d20 9d04 9e03 9302"),
        ("c0035fd6", ""),
        ("10000090 110240f9 10020091 20021fd6", None),
        ("681180d2 010000d4", None))),
    "i686": (3, 4, 8, "0c0404 8801", (("55 89e5 e808000000", "41 0e08 8502 42 0d05"), ("90 c3", "0f03 757c 06"))),
}


def framed(body):
    body = padded(body, 4)
    return struct.pack("<I", len(body)) + body


def debug_frame(word, return_register, entry):
    place = (CODE + 16 * ONLY_IN_DEBUG_FRAME).to_bytes(word, "little") + (16).to_bytes(word, "little")
    return framed(b"\xff" * 4 + bytes([1, 0, 1, -word & 0x7f, return_register]) + bytes.fromhex(entry)) + framed(bytes(4) + place)


def eh_frame(word, return_register, entry, functions):
    # The second common entry marks the fifth function as a signal's frame.
    commons = [framed(bytes(4) + b"\1" + letters + bytes([0, 1, -word & 0x7f, return_register, 1, 3]) + bytes.fromhex(entry))
               for letters in (b"zR", b"zRS")]
    table = b"".join(commons)
    for index, (_, rules) in enumerate(functions):
        if rules is not None:
            to_common = len(table) + 4 - (index == 4) * len(commons[0])
            table += framed(struct.pack("<IIIB", to_common, CODE + 16 * index, 16, 0) + bytes.fromhex(rules))
    return table + bytes(4)


def program(arch, functions=None):
    """An ELF file of a few functions, with symbols, a build id and unwind tables."""
    machine, word, return_register, entry, usual_functions = ARCHITECTURES[arch]
    functions = functions or usual_functions

    def pack(layout, *values):
        return struct.pack("<" + layout.replace("W", "Q" if word == 8 else "I"), *values)

    names = b"\0.text\0.eh_frame\0main\0_ZN1a1bEv\0.debug_frame\0"
    symbols = [pack("IBBHQQ", name, 0x12, 0, 1, start, 16) if word == 8 else pack("IIIBBH", name, start, 16, 0x12, 0, 1)
               for name, start in ((0, 0), (17, CODE), (22, CODE + 16), (18, CODE + 32))]
    sections = (  # name, type, flags, link, item size, bytes
        (1, 1, 6, 0, 0, b"".join(padded(bytes.fromhex(code), 16) for code, _ in functions)),
        (7, 1, 2, 0, 0, eh_frame(word, return_register, entry, functions)),
        (0, 7, 2, 0, 0, pack("III", 4, len(BUILD_ID), 3) + b"GNU\0" + BUILD_ID),
        (0, 2, 0, 5, len(symbols[0]), b"".join(symbols)),
        (0, 3, 0, 0, 0, names),
        (32, 1, 0, 0, 0, debug_frame(word, return_register, entry)))
    body, headers = bytes(CODE - BASE), bytes(16 + 6 * word)
    for name, kind, flags, link, item_size, data in sections:
        headers += pack("IIWWWWIIWW", name, kind, flags, BASE + len(body), len(body), len(data), link, 1, 4, item_size)
        body += padded(data)
    place = (0, BASE, BASE, len(body), len(body))
    segment = pack("II6Q", 1, 5, *place, 4096) if word == 8 else pack("8I", 1, *place, 5, 4096)
    start = b"\x7fELF" + pack("BBB9xHHIWWWI6H", word // 4, 1, 1, 2, machine, 1, CODE, 40 + 3 * word, len(body), 0,
                              40 + 3 * word, len(segment), 1, 16 + 6 * word, 1 + len(sections), 5) + segment
    return start + body[len(start):] + headers


def specimen(fields, **form):
    """A recording that has a process which runs the program of its architecture."""
    rec = Recording(fields, **form)
    rec.mmap(0, -1, KERNEL_CODE, 0x1000, "[kernel.kallsyms]_text", KERNEL_CODE, KERNEL)
    rec.comm(1, 7, "app", is_exec=True)
    rec.mmap(2, 7, BASE, 0x1000, f"/proc/self/cwd/program-{rec.arch}", build_id=BUILD_ID)
    rec.fork(3, 7, 8)
    return rec


def flat(**form):
    rec = specimen(USUAL, events=("first", "second"), **form)
    for index in range(6):
        rec.sample(4 + index, 7 + index % 2, CODE + 9 * index, event=index % 2, period=index + 1)
        if index % 3 == 2:
            rec.end_round()
    return rec


def chains(**form):
    rec = specimen(USUAL | CALLCHAIN, **form)
    rec.mmap(3, 7, 0x9000, 0x1000, "//anon")
    rec.sample(4, 8, KERNEL_CODE + 1, (CONTEXT_KERNEL, KERNEL_CODE + 1, CONTEXT_DEFERRED, 77), mode=KERNEL)
    rec.end_round()
    rec.deferred_chain(5, 8, 77, (CODE + 20, CODE + 9))
    rec.sample(6, 7, CODE + 32, (CONTEXT_USER, CODE + 32, CODE + 9, 0x9010, CODE + 9))
    return rec


def copied_stacks():
    rec = specimen(USUAL | CALLCHAIN | REGS_USER | STACK_USER, sample_regs_user=0x1c2, sample_stack_user=48)
    for time, ip in enumerate((CODE + 32, CODE + 48, CODE + 65), 4):
        stack = (CODE + 22, 0, CODE + 9, STACK + 40, CODE + 9, STACK + 64)
        rec.sample(time, 7, ip, (CONTEXT_USER, ip, CODE + 9, CODE + 81), tail=(2, 0, STACK + 24, STACK, ip, 48, *stack, 48))
    return rec


def every_field(**form):
    fields = USUAL | ADDR | READ | BRANCH_STACK | WEIGHT_STRUCT | DATA_SRC | REGS_INTR | PHYS_ADDR
    rec = specimen(fields, events=("first", "second"), read_format=12, branch_sample_type=8, sample_regs_intr=3,
                   more_features={15: b""}, **form)
    for time in 4, 5:
        branches = (2, CODE + 17, CODE + 32, 0x21, CODE + 4, CODE + 16, 0x52)
        rec.sample(time, 7, CODE + 32, addr=STACK, counters=(time, 2 * time), tail=(*branches, 9, 0x68100142, 2, 1, 2, 64))
    return rec


def every_record_and_feature():
    rec = flat()
    words, text = (lambda *values: rec.pack(f"{len(values)}I", *values)), lambda value: words(8) + padded(value.encode() + b"\0")
    listed = lambda *values: words(len(values)) + b"".join(map(text, values))
    build_id = rec.build_id_entry(7, "/proc/self/cwd/program-x86_64", BUILD_ID)
    rec.more_features = {
        2: build_id, 4: text("6.1"), 5: text("0.1"), 7: words(1, 1), 8: text("cpu"), 9: text("id"), 10: words(1, 0),
        11: listed("perf", "record"), 13: listed("0") * 2 + words(0, 0) + listed("0") + words(0),
        14: words(1, 0, 9, 0, 1, 0) + text("0"), 16: words(1, 4) + text("cpu"), 17: words(1) + text("g") + words(0, 2),
        20: words(1, 1, 1, 64, 64, 8) + text("Data") + text("32K") + text("0"), 21: words(4, 0, 9, 0), 22: words(*[1, 0] * 3),
        23: words(1, 0), 27: words(0, 1, 1, 5, 4096), 28: words(1) + text("a") + text("1"), 29: words(1, 1, 9, 9, 1, 0),
        30: words(1) + text("atom") + text("0"), 31: words(1, 1) + text("a") + text("1") + text("atom")}
    kernel_records = {
        1: words(7, 7, 0x5000, 0, 0x1000, 0, 0, 0) + b"[vdso]\0\0", 2: words(1, 0, 5, 0), 4: words(8, 7, 8, 7, 20, 0),
        5: bytes(24), 11: words(0, 0, 8, 0, 1, 0), 12: words(7, 7), 13: words(3, 0), 14: b"", 15: words(8, 8),
        16: words(7, 7, 1, 0, 3, 0, 4, 0), 17: rec.pack("QIHH", KERNEL_CODE + 0x2000, 16, 1, 0) + b"bpf_f\0\0\0",
        18: words(1, 1, 0, 0), 19: words(1, 0) + b"/group\0\0", 20: words(1, 0, 0, 0), 21: bytes(8)}
    for kind, body in kernel_records.items():
        rec.side_band(kind, body, 7, 7, 20)
    rec.records[:0] = rec.encode(69, rec.pack("5Q", 1, 1, 0, 0, 7)), rec.encode(78, rec.pack("QQ", 2, 1) + b"named\0\0\0"), build_id
    return rec


def hardware_trace(arch, metadata, trace):
    rec = specimen(USUAL, arch=arch, type=coresight.PMU_TYPE)
    rec.add(79, rec.words(1, 80, 4, 0, -1, 1))  # the trace's clock
    rec.describe_trace(*metadata)
    rec.side_band(12, rec.pack("ii", 7, 7), 7, 7, 4)
    rec.side_band(21, rec.words(coresight.trace_id(0)), 7, 7, 4)
    for index in range(2):
        rec.side_band(11, rec.words(index * len(trace), len(trace), index), 7, 7, 5 + index)
        rec.trace_buffer(5 + index, 7, 0, 0, index * len(trace), trace)
        rec.end_round()
    return rec


# The first function calls the second, and that the third.
X86_BRANCHES = (CODE + 4, CODE + 16), (CODE + 17, CODE + 32), (CODE + 33, CODE + 22), (CODE + 23, CODE + 9)


def bts(branches=((0, CODE), *X86_BRANCHES, (CODE + 10, 0))):
    """Without branches, its buffers are shorter than one."""
    trace = b"".join(struct.pack("<QQ8x", *branch) for branch in branches) or bytes(16)
    return hardware_trace("x86_64", (2, coresight.PMU_TYPE), trace)


def bts_samples():
    rec = specimen(USUAL | ADDR, events=("branches",), type=HARDWARE, config=4)
    for time, (source, target) in enumerate(X86_BRANCHES, 4):
        rec.sample(time, 7, source, addr=target)
    return rec


def etm():
    encoder = coresight.V4Encoder("el1", ticks=0)
    encoder.start(CODE, 7)
    encoder.atom(True)
    encoder.atom(True)
    for address in CODE + 20, CODE + 8:
        encoder.atom(True)
        encoder.go_to(address)
    encoder.exception(coresight.EXCEPTION_IRQ, CODE + 8)
    unit = coresight.v4_unit(0, "el1", timestamps=True, kernel_clock=True)
    return hardware_trace("aarch64", coresight.metadata([unit]), coresight.framed(coresight.trace_id(0), encoder.take()))


def counts():
    """What `perf stat record` writes, on a machine with every feature."""
    rec = Recording(0, events=("task-clock", "cycles"), more_features=every_record_and_feature().more_features)
    rec.add(73, rec.words(1, 7) + padded(b"app", 16))
    rec.add(75, rec.words(3, 0, 1, 1, 100, 2, 1))
    rec.add(78, rec.words(0, 1) + padded(b"msec"))
    rec.add(78, rec.words(1, 1) + rec.pack("d", 1e-6))
    for time, is_final in (10**8, 0), (2 * 10**8, 1):
        for event in 1, 2:
            rec.add(76, rec.pack("QiI3Q", event, 0, 0, event * time, time, time // event))
        rec.add(77, rec.words(is_final, time))
    return rec


def tracing_data(system, name, fields, print_format, copies=1):
    lines = "".join(f"\tfield:{declaration};\toffset:{offset};\tsize:{size};\tsigned:{int(declaration.startswith('long'))};\n"
                    for declaration, offset, size in fields)
    text = (f"name: {name}\nID: 0\nformat:\n\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
            f"{lines}\nprint fmt: {print_format}\n")
    sized = lambda layout, data: struct.pack("<" + layout, len(data)) + data
    return b"".join((b"\x17\x08Dtracing0.6\0\0\x08", struct.pack("<I", 4096), b"header_page\0", bytes(8), b"header_event\0",
                     struct.pack("<QII", 0, 0, 1), system.encode() + b"\0", struct.pack("<I", copies),
                     sized("Q", text.encode()) * copies, bytes(4), sized("I", b'0x3 : "constant"\n'), bytes(8)))


FIELDS = (("long id", 8, 8), ("char comm[8]", 16, 8), ("__data_loc char[] name", 24, 4), ("__rel_loc u8[] bytes", 28, 4),
          ("const void * site", 32, 8), ("u16 words[]", 40, 20), ("__data_loc char[][1] argv", 12, 4))
PRINT_FORMATS = {
    "numbers": ('"%-4ld %#06x %.*s %c %llo %pS %s", REC->id * (1 << 2) % 7, (u8)REC->words[REC->id] & ~2, 2, REC->comm, 65,'
                ' sizeof(long) + __fswab16(REC->words[1]), REC->site, REC->id >= 0 && !jiffies ? "a\\n" : REC->id'),
    "helpers": ('"\\"%s\\" %s %s %s %s %s %s", __get_str(name), __print_flags(REC->id, "|", { 1, "A" }, { 2, "B" }),'
                ' __print_symbolic(REC->id, { NET_RX_SOFTIRQ, "rx" }), __print_hex(__get_rel_dynamic_array(bytes), 2),'
                ' __print_array(REC->words, __get_dynamic_array_len(name), 2), __get_bitmask(name), __get_str(argv[0])'),
    "pointees": '"%pI4 %pI6c %pISpc %pM %pUl %*pbl", REC->words, REC->words, REC->words, REC->comm, REC->words, 8, &REC->id',
    "rare": ('"%s %s %s %d %pI6 %pIS %pU", __get_cpumask(name), __print_hex_str(REC->comm, 3), __print_dynamic_array(name, 1),'
             ' __builtin_expect(__builtin_constant_p(REC->id), 0) - (bool)REC->id, REC->words, REC->words, REC->words'),
    "unknown": '"%s", ask_kernel(REC->id)',
}


def tracepoint(system, name, fields, print_format, **form):
    rec = specimen(USUAL | RAW, type=TRACEPOINT, events=(f"{system}:{name}",),
                   more_features={1: tracing_data(system, name, fields, print_format)}, **form)
    for time in 4, 5:
        raw = struct.pack("<8xq8s4HQ10H8s", time - 2, b"app", 60, 3, 28, 4, KERNEL_CODE + 1, 2, *range(9), b"hi")
        rec.sample(time, 7, CODE)
        rec.append_to_sample(rec.pack("I", len(raw)) + raw)
    return rec


def generated():
    """Gives recordings by name, and writes the programs and the kernel symbols that they need."""
    for arch in "x86_64", "aarch64":
        with open(f"program-{arch}", "wb") as out:
            out.write(program(arch))
    with open("kallsyms", "w") as out:
        out.write(f"{KERNEL_CODE:x} T _text\n{KERNEL_CODE + 64:x} T _etext\n")
    recordings = {
        "flat": flat(), "untimed": flat(flags=()), "chains": chains(flags=(SAMPLE_ID_ALL, DEFER_CALLCHAIN)),
        "swapped": chains(order=">"), "dwarf": copied_stacks(), "fields": every_field(),
        "swapped-fields": every_field(order=">"), "records": every_record_and_feature(),
        "bts": bts(), "bts-short": bts(()), "bts-samples": bts_samples(), "etm": etm(), "counts": counts(),
        "syscalls": tracepoint("raw_syscalls", "sys_enter", (FIELDS[0], ("unsigned long args[6]", 16, 48)), '""'),
        **{name: tracepoint("test", name, FIELDS, text) for name, text in PRINT_FORMATS.items()}}
    return {**{name: rec.as_file() for name, rec in recordings.items()},
            **{f"{name}-pipe": rec.as_pipe() for name, rec in recordings.items()},
            "chains-zstd": recordings["chains"].as_file(81), "flat-zstd-pipe": recordings["flat"].as_pipe(83)}


def recorded(perf, workload):
    """Gives real recordings of a command by name, leaving out those that this machine or user cannot make."""
    faults, traced = "-e page-faults:u -c 5", "-e raw_syscalls:* -e sched:sched_process_*"
    recordings = {}
    for name, options in {"flat": faults, "chains": f"{faults} -g", "dwarf": f"{faults} --call-graph dwarf,1024",
                          "tracepoints": traced, "zstd": f"{faults} -g -z", "pipe": f"{traced} -g",
                          "zstd-pipe": f"{faults} --call-graph dwarf,1024 -z"}.items():
        path = "-" if name.endswith("pipe") else "specimen.data"
        run = subprocess.run([perf, "record", "-q", "-N", "-o", path, *options.split(), *workload], stdout=subprocess.PIPE)
        if run.returncode == 0:
            recordings[f"real-{name}"] = run.stdout if path == "-" else open(path, "rb").read()
    return recordings
