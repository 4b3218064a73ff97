#!/usr/bin/env python3
"""generated_samples.py FILE: writes a recording of made-up samples, one for each line of JSON on standard input.

A sample has any of: comm, tid, period, stack (names, outermost first), branches ([from, to, flags], with names),
addr, weight and data_src. The first sample decides which the event has. Names become the symbols of a kernel whose
list is written to FILE.kallsyms, so a test can use names and hardware that the machine does not have.
"""
import json
import struct
import sys

TEXT, SYMBOL_SIZE = 0xFFFF_FFFF_8100_0000, 0x100
KERNEL_MODE, KERNEL_MARK = 1, 2**64 - 128
MMAP, COMM, SAMPLE = 1, 3, 9
IP_TID_TIME_PERIOD, SAMPLE_ID_ALL, ANY_BRANCH = 0x107, 1 << 18, 8
SAMPLE_TYPES = {"addr": 1 << 3, "stack": 1 << 5, "branches": 1 << 11, "weight": 1 << 14, "data_src": 1 << 15}
addresses = {"_text": TEXT}


def address(name):
    return addresses.setdefault(name, TEXT + SYMBOL_SIZE * len(addresses)) + 0x10


def words(*numbers):
    return struct.pack(f"<{len(numbers)}Q", *numbers)


def padded(text):
    data = text.encode()
    return data + bytes(8 - len(data) % 8)


def record(kind, body):
    return struct.pack("<IHH", kind, KERNEL_MODE, 8 + len(body)) + body


def encode(sample, thread, time):
    chain = [address(name) for name in reversed(sample.get("stack", []))]
    body = words(chain[0] if chain else address("sampled")) + thread + words(time)
    if "addr" in sample:
        body += words(sample["addr"])
    body += words(sample.get("period", 1))
    if chain:
        body += words(len(chain) + 1, KERNEL_MARK, *chain)
    if "branches" in sample:
        body += words(len(sample["branches"]))
        body += b"".join(words(address(source), address(target), flags) for source, target, flags in sample["branches"])
    return record(SAMPLE, body + words(*(sample[key] for key in ("weight", "data_src") if key in sample)))


def main():
    samples = [json.loads(line) for line in sys.stdin]
    records = [record(MMAP, struct.pack("<ii", -1, 0) + words(TEXT, 1 << 28, TEXT) + padded("[kernel.kallsyms]_text") + bytes(16))]
    names = {}
    for number, sample in enumerate(samples):
        tid, comm, time = sample.get("tid", 7), sample.get("comm", "app"), 10**9 + number * 10**6
        thread = struct.pack("<ii", tid, tid)
        if names.get(tid) != comm:
            names[tid] = comm
            records.append(record(COMM, thread + padded(comm) + thread + words(time - 1)))
        records.append(encode(sample, thread, time))

    sample_type = IP_TID_TIME_PERIOD | sum(bit for key, bit in SAMPLE_TYPES.items() if key in samples[0])
    attr = struct.pack("<II5Q24xQ", 0, 80, 0, 1000, sample_type, 0, SAMPLE_ID_ALL, ANY_BRANCH * ("branches" in samples[0]))
    data = b"".join(records)
    with open(sys.argv[1], "wb") as out:
        out.write(b"PERFILE2" + words(104, 96, 104, 96, 200, len(data), 0, 0, 0, 0, 0, 0) + attr + words(0, 0) + data)
    address("_etext")
    with open(sys.argv[1] + ".kallsyms", "w", encoding="utf-8") as out:
        out.writelines(f"{start:016x} T {name}\n" for name, start in addresses.items())


main()
