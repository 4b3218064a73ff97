#!/usr/bin/env python3
"""generated_samples.py FILE: writes a recording of made-up samples, one for each line of JSON on standard input.

A sample has any of: comm, tid, period, stack (names, outermost first), branches ([from, to, flags], with names),
addr, weight and data_src. The first sample decides which the event has. Names become the symbols of a kernel whose
list is written to FILE.kallsyms, so a test can use names and hardware that the machine does not have.
"""
import json
import sys

import perfdata

TEXT, SYMBOL_SIZE = 0xFFFF_FFFF_8100_0000, 0x100
FIELDS = {"addr": perfdata.ADDR, "stack": perfdata.CALLCHAIN, "branches": perfdata.BRANCH_STACK,
          "weight": perfdata.WEIGHT, "data_src": perfdata.DATA_SRC}
addresses = {"_text": TEXT}


def address(name):
    return addresses.setdefault(name, TEXT + SYMBOL_SIZE * len(addresses)) + 0x10


def add_sample(recording, time, tid, sample):
    chain = [address(name) for name in reversed(sample.get("stack", ["sampled"]))]
    tail = [len(sample["branches"])] if "branches" in sample else []
    for source, target, flags in sample.get("branches", []):
        tail += address(source), address(target), flags
    tail += (sample[key] for key in ("weight", "data_src") if key in sample)
    recording.sample(time, tid, chain[0], [perfdata.CONTEXT_KERNEL, *chain], period=sample.get("period", 1),
                     mode=perfdata.KERNEL, addr=sample.get("addr", 0), tail=tail)


def main():
    samples = [json.loads(line) for line in sys.stdin]
    fields = perfdata.IP | perfdata.TID | perfdata.TIME | perfdata.PERIOD
    fields |= sum(bit for key, bit in FIELDS.items() if key in samples[0])
    recording = perfdata.Recording(fields, events=["cycles"], type=perfdata.HARDWARE)
    kernel = recording.pack("iiQQQ", -1, 0, TEXT, 1 << 28, TEXT) + perfdata.padded(b"[kernel.kallsyms]_text\0")
    recording.side_band(1, kernel, 0, 0, 0, perfdata.KERNEL)
    names = {}
    for number, sample in enumerate(samples):
        tid, comm, time = sample.get("tid", 7), sample.get("comm", "app"), 10**9 + number * 10**6
        if names.get(tid) != comm:
            names[tid] = comm
            recording.comm(time - 1, tid, comm)
        add_sample(recording, time, tid, sample)
    recording.write(sys.argv[1])
    address("_etext")
    with open(sys.argv[1] + ".kallsyms", "w", encoding="utf-8") as out:
        out.writelines(f"{start:016x} T {name}\n" for name, start in addresses.items())


main()
