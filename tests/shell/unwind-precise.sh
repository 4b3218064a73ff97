#!/usr/bin/env bash
# Unwind precise samples, whose registers are from after their instruction
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/unwinding.sh"
[[ $(uname -m) == x86_64 ]] || skip "needs an x86-64 assembler"
needs cc nm

cat >program.s <<'END'
.macro function name
	.globl \name
	.type \name, @function
\name:	.cfi_startproc
.endm
.macro end name
	.cfi_endproc
	.size \name, . - \name
.endm

function _start
	.cfi_undefined rip
	call outer
in_start: hlt
end _start
function outer
pushes:	push %rbx
	.cfi_adjust_cfa_offset 8
calls:	call inner
pops:	pop %rbx
	.cfi_adjust_cfa_offset -8
	ret
end outer
function inner
	ret
end inner
END
cc -nostdlib -static -no-pie program.s -o program
nm program >symbols
strip -x program

generate symbols <<'END'
import os, sys
from perfdata import *

at = {name: int(address, 16) for address, _, name in map(str.split, open(sys.argv[1]))}
EXACT, STALE, SP = 1 << 14, at["pops"], 0x7000
recording = UnwindingRecording("x86_64", registers=(7, 8))
recording.mmap(1, 7, 0x400000, os.path.getsize("program"), "/program")
for time, (ip, flags, stack) in enumerate([
        (at["pushes"], 0, [at["in_start"]]),
        (at["pushes"], EXACT, [STALE, at["in_start"]]),
        (at["calls"], EXACT, [at["pops"], STALE, at["in_start"]]),
        (at["pops"], EXACT, [at["in_start"]]),
        (at["inner"], EXACT, [STALE, at["in_start"]])]):
    recording.sample(2 + time, 7, ip)
    recording.add_user_state([SP, ip], recording.pack(f"{len(stack)}Q", *stack), USER | flags)
recording.write("perf.data")
END
list_stacks perf.data --symfs .
expect_equal stacks "$(tr '\n' / <stacks)" "outer _start /outer _start /outer _start /outer _start /inner /"
