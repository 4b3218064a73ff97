#!/usr/bin/env bash
# Damaged unwind tables and stacks lose no sample
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/unwinding.sh"
needs readelf

shapes -DFRAME=32
record_user -N -F 299 --call-graph dwarf ./stack_shapes signal
list_stacks perf.data
samples=$(wc -l <stacks)
read -r offset size < <(readelf -SW stack_shapes | sed 's/.*\]//' | awk '$1 == ".eh_frame" { print $4, $5 }')

generate "$offset" "$size" "${DAMAGE_ROUNDS:-12}" <<'END'
import random, struct, sys

start, size = (int(number, 16) for number in sys.argv[1:3])
program, recording = open("stack_shapes", "rb").read(), open("perf.data", "rb").read()
first, length = struct.unpack_from("QQ", recording, 40)
for seed in range(int(sys.argv[3])):
    random.seed(seed)
    damaged = bytearray(program)
    for _ in range(1 + seed % 30):
        damaged[start + random.randrange(size)] = random.randrange(256)
    open(f"program.{seed}", "wb").write(damaged)

# Words of the registers and of the stack change places, so that they still look like addresses.
damaged, at = bytearray(recording), first
while at < first + length:
    kind, _, size = struct.unpack_from("IHH", damaged, at)
    for _ in range(20 if kind == 9 and size > 8192 else 0):
        to, source = (at + size - 8192 - 160 + 8 * random.choice([*range(16), *range(20, 90)]) for _ in range(2))
        if recording[to:to + 8] != struct.pack("Q", 8192):
            damaged[to:to + 8] = recording[source:source + 8]
    at += size
open("scrambled.data", "wb").write(damaged)
END

list_stacks scrambled.data
expect_equal "samples with scrambled stacks" "$(wc -l <stacks)" "$samples"
cut_short=0
for program in program.*; do
	cat "$program" >stack_shapes
	list_stacks perf.data
	expect_equal "samples with $program" "$(wc -l <stacks)" "$samples"
	expect_match stacks '^grind '
	grep -q truncated advice && cut_short=$((cut_short + 1))
done
expect_at_least "damage that was noticed" "$cut_short" 1
