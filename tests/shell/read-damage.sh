#!/usr/bin/env bash
# Read what is sound in cut and damaged recordings
. "$(dirname "$0")/lib/common.sh"

generate <<'PY'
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

# A few of `make damage`, without the real recordings, which differ from run to run.
generate <<'PY'
import specimens
for name, data in specimens.generated().items():
    with open(f"sound-{name}", "wb") as out:
        out.write(data)
PY
python3 -B "$SUITE/lib/damage.py" "$PERF" 10 sound-*
