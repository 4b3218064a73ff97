#!/usr/bin/env bash
# Read every form of perf.data alike
. "$(dirname "$0")/lib/common.sh"

generate <<'PY'
import os
from perfdata import *

def build(**form):
    rec = Recording(IP | TID | TIME | ID | CPU | PERIOD | CALLCHAIN, events=("first", "second"), **form)
    rec.comm(1, 7, "app")
    rec.mmap(2, 7, 0x1000, 0x1000, "/nowhere/app")
    rec.add(999, bytes(24))  # from a future writer
    for round in range(20):
        for cpu in (1, 0):
            for i in range(200):
                n = round * 400 + i * 2 + cpu
                rec.sample(1000 + n, 7, 0x1000 + n % 99, (CONTEXT_USER, 0x1000 + n % 99, 0x1800), cpu=cpu, period=n + 1, event=n % 2)
        rec.end_round()
    return rec

with open("expected", "w") as out:
    for n in range(8000):
        print(f"app 7 [{n % 2:03}] 0.{1000 + n:09}: {n + 1} {('first', 'second')[n % 2]}: {0x1000 + n % 99:x} (/nowhere/app)", file=out)
build().write("file.data")
build().write("pipe.data", pipe=True)
build().write("zstd.data", compress=81)
build().write("zstd2.data", compress=83)
build().write("zstd-pipe.data", compress=83, pipe=True)
build(order=">").write("big-endian.data")
build(order=">").write("big-endian-pipe.data", pipe=True)
build(attr_size=64).write("short-attr.data")
build(attr_size=256).write("long-attr.data")

rec = build()
os.mkdir("directory.data")
for part in range(3):
    with open(f"directory.data/data.{part}", "wb") as out:
        out.write(b"".join(rec.records[3 + part::3]))
del rec.records[3:]
rec.write("directory.data/data")
PY

samples() {
	"$PERF" script -G --ns -F comm,tid,cpu,time,period,event,ip,dso "$@" 2>said | awk '{ $1 = $1; print }' >out
	expect_same out expected
	expect_no_match said 'damaged|cut short'
}
for recording in *.data; do
	samples -i "$recording"
done
for recording in *pipe.data; do
	samples -i - <"$recording"
	samples < <(dd if="$recording" bs=777 status=none)
done
"$PERF" script -F ip -i big-endian.data >swapped
"$PERF" script -F ip -i file.data >native
expect_same swapped native

expect_error 'cannot be read through a pipe' "$PERF" script -i - < <(cat file.data)
expect_error 'expected is not a perf.data file' "$PERF" script -i expected
expect_error 'missing.data: No such file' "$PERF" script -i missing.data
expect_error "run 'perf record' first" "$PERF" script
: >empty
expect_error 'empty is empty' "$PERF" script -i empty
