#!/usr/bin/env bash
# Read what is sound in cut and damaged recordings
. "$(dirname "$0")/lib/common.sh"

generate <<'PY'
import random
from perfdata import *

rec = Recording(IP | TID | TIME | CALLCHAIN)
rec.comm(1, 7, "app")
rec.mmap(2, 7, 0x1000, 0x1000, "/nowhere/app")
for n in range(1000):
    rec.sample(10 + n, 7, 0x1000 + n, (CONTEXT_USER, 0x1000 + n, 0x1800))
    if n % 100 == 99:
        rec.end_round()
whole = rec.as_file()

def save(name, data):
    with open(name, "wb") as out:
        out.write(data)

at = whole.index(rec.records[2 + 450 + 4])  # sample 450
save("offset", b"%d" % at)
save("cut.data", whole[:at + 20])
save("size.data", whole[:at + 6] + b"\3\0" + whole[at + 8:])
save("chain.data", whole[:at + 32] + b"\xff" * 8 + whole[at + 40:])
save("header.data", whole[:50])

# Run-length blocks of 128 kB take 4 bytes each. 8 * 0x0808 bytes make whole records of an unknown type.
bomb = Recording()
bomb.add(81, b"\x28\xb5\x2f\xfd\x00\x58")
for _ in range(100):
    bomb.add(81, ((131072 << 3 | 2).to_bytes(3, "little") + b"\x08") * 16000)
bomb.write("bomb.data")

random.seed(1)
for i in range(40):
    data = bytearray(rec.as_pipe(83) if i % 4 == 0 else whole)
    for _ in range(random.randint(1, 12)):
        data[random.randrange(600 if i % 2 else len(data))] = random.choice((0, 1, 0xff, random.randrange(256)))
    save(f"random-{i}.data", data)
PY

read_count() {
	"$PERF" script -G -F ip -i "$1" 2>said | wc -l
}
expect_equal "samples before the cut" "$(read_count cut.data)" 450
expect_match said "cut.data: the recording is cut short at offset $(<offset) "
expect_equal "warnings" "$(grep -c cut.data said)" 1

expect_equal "samples outside the damaged round" "$(read_count size.data)" 950
expect_match said "size.data: damaged record at offset $(<offset) "

expect_equal "samples with a sound chain" "$(read_count chain.data)" 999
expect_match said '1 damaged sample'

expect_error 'header.data is cut short inside its header' "$PERF" script -i header.data
expect_equal "samples in a decompression bomb" "$(read_count bomb.data)" 0
expect_match said 'bomb.data: .*(damaged|expands)'

# The reader blocks on its full output while the file is emptied.
generate <<'PY'
from perfdata import *
rec = Recording()
for n in range(200000):
    rec.sample(n + 1, 7, n)
rec.write("shrinking.data")
PY
PERF_THREADS=1 "$PERF" script -i shrinking.data 2>said | { head -n 1 && : >shrinking.data && cat; } >/dev/null && fail "no error"
expect_match said 'shrinking.data was cut short while it was being read'

for recording in random-*.data; do
	for command in "script" "report --stdio --header"; do
		status=0
		# shellcheck disable=SC2086
		timeout 60 "$PERF" $command -i "$recording" >/dev/null 2>said || status=$?
		((status <= 1)) || fail "$command ended with status $status on $recording"
		expect_no_match said 'Sanitizer|runtime error'
	done
done
