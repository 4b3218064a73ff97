#!/usr/bin/env bash
# Unwind and annotate arm64 on any host
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/unwinding.sh"
needs aarch64-linux-gnu-gcc qemu-aarch64

build() {
	aarch64-linux-gnu-gcc -O2 -g -static -pthread -fno-optimize-sibling-calls -mbranch-protection=pac-ret \
		-Wl,--wrap=sigaction "$WORKLOADS"/stack_{shapes,snapshots}.c -o program "$@"
}

# Runs a shape, and writes what it saw as three recordings: dwarf.data, short.data and fp.data.
run() {
	qemu-aarch64 -cpu max ./program "$1" >snapshots
	generate snapshots <<'END'
import os, struct, sys
from perfdata import *

data = open(sys.argv[1], "rb").read()
LR, SP, PC = 30, 31, 32

def write(path, register_numbers, copy_size, with_chain):
    recording = UnwindingRecording("aarch64", register_numbers, with_stack=copy_size > 0)
    recording.mmap(1, 7, 0x400000, os.path.getsize("program"), "/program")
    at = 0
    while at + 272 <= len(data):
        *registers, size = struct.unpack_from("<34Q", data, at)
        stack = data[at + 272:at + 272 + size]
        at += 272 + size
        chain, record = [CONTEXT_USER, registers[PC]], registers[29]
        while 0 <= record - registers[SP] <= len(stack) - 16 and len(chain) < 127:
            record, address = struct.unpack_from("<2Q", stack, record - registers[SP])
            chain.append(address & (2**48 - 1))
        recording.sample(2 + at, 7, registers[PC], chain if with_chain else ())
        recording.add_user_state([registers[n] for n in register_numbers], stack[:copy_size])
    recording.write(path)

write("dwarf.data", range(33), 32768, False)
write("short.data", range(33), 256, True)
write("fp.data", [LR], 0, True)
END
}

check() {
	list_stacks "$1.data" --symfs .
	expect_stacks "$1" grind "$2"
}

build -fomit-frame-pointer
run deep
check dwarf '(recurse ){41}launch main .*_start $'
run signal
check dwarf 'roomy handler trampoline .*raise interrupted launch main .*_start $'
run aligned
check dwarf 'aligned launch main .*_start $'

build -fno-omit-frame-pointer
run deep
check short '(recurse ){41}launch main '
check fp '(recurse ){41}launch main '

"$PERF" annotate -i fp.data --symfs . -n grind >annotation
expect_equal "samples on instructions" "$(awk '$2 == ":" { sum += $1 } END { print sum }' annotation)" "$(wc -l <in-leaf)"
expect_match annotation '↑ (cbz|cbnz|b\.[a-z]+) .*[0-9a-f]+ <(\+0x[0-9a-f]+|grind)>'
expect_match annotation 'stack_shapes.c:[0-9]+  sink \+= \*byte;'

if [[ ${PERF_MACHINE:-$(uname -m)} == aarch64 ]]; then
	build -fomit-frame-pointer -mbranch-protection=none -Wl,--eh-frame-hdr
	run deep
	list_stacks dwarf.data --symfs . --unwind-style libunwind
	expect_stacks libunwind grind '(recurse ){41}launch main '
else
	expect_error "this machine's architecture" "$PERF" script -i dwarf.data --unwind-style libunwind
fi
