#!/usr/bin/env bash
# Input past a limit is refused in little time and memory, and input at the limit is read
. "$(dirname "$0")/lib/common.sh"

generate <<'PY'
import tarfile
from specimens import *

def save(name, *parts):
    with open(name, "wb") as out:
        out.write(b"".join(parts))

# Blocks of a zstd frame: 4 bytes stand for 128 KiB of one byte.
FRAME = b"\x28\xb5\x2f\xfd\x00\x58"
repeated = lambda byte, blocks: ((131072 << 3 | 2).to_bytes(3, "little") + byte) * blocks
stored = lambda data: (len(data) << 3).to_bytes(3, "little") + data
start, encode = flat().as_pipe(), Recording().encode

# 26 GB of records of an unknown type, 15 bytes for each.
record = stored(encode(999, bytes(65520))[:8]) + (65520 << 3 | 2).to_bytes(3, "little") + b"\0"
save("bomb.data", start, encode(81, FRAME), encode(81, record * 4000) * 100)
# A sound recording that expands as much, in rounds.
save("idle.data", start, encode(81, FRAME), (encode(81, record * 64) + encode(68)) * 400, *flat().records[-3:])
save("window.data", start, encode(81, FRAME[:5] + b"\x90" + record))
save("nested.data", start, encode(81, FRAME + stored(encode(81, FRAME))))
save("payload.data", start, encode(71, struct.pack("<Q32x", 1 << 40)))

for count in 65536, 65537:
    rec = Recording(IP | ID, attr_size=64, events=("event",) * count)
    rec.features = lambda: {}
    rec.sample(1, 7, 0x1000, event=count - 1)
    rec.write(f"events-{count}.data")

rec = specimen(USUAL | CALLCHAIN)
rec.sample(4, 7, CODE, (CONTEXT_USER, *(CODE + 9 * (index % 4) for index in range(8180))))
rec.write("deep.data")
generated()

def traced(name, fields, print_format):
    tracepoint("test", "event", fields, print_format).write(f"{name}.data")
traced("fields-4096", [("long id", 8, 8)] * 4095, '"%d", REC->id')
traced("fields-4097", [("long id", 8, 8)] * 4096, '"%d", REC->id')
traced("long-format", FIELDS, '"' + " " * (1 << 20) + '"')
traced("nested-format", FIELDS[:1], '"%d", ' + "(" * 100000)
traced("wide-format", FIELDS, '"' + "%*d" * 80000 + '"' + ",65535,1" * 80000)

def member(name, size):
    header = tarfile.TarInfo(name)
    header.size = size
    return stored(header.tobuf(tarfile.GNU_FORMAT))
save("holes.tar.zst", FRAME, member("perf.data", 1 << 40), repeated(b"\0", 1000))
save("filled.tar.zst", FRAME, member("perf.data", 1 << 30), repeated(b"x", 8192))
save("endless.tar.zst", FRAME, member("perf.data", 0), repeated(b"\0", 100000))
PY

# Sanitizers reserve terabytes of addresses.
capped() (
	ulimit -t 30
	grep -q '__[at]san_init' "$PERF" || ulimit -v $((1 << 20))
	PERF_THREADS=2 exec "$PERF" "$@"
)

# expect_stop FILE REASON: the six samples before the fault are read.
expect_stop() {
	expect_equal "samples in $1" "$(capped script -i "$1" 2>said | wc -l)" 6
	expect_match said "${1/#-/standard input}: $2"
}

expect_stop bomb.data '(a round of compressed data expands over 2048 times|compressed data takes over half of the memory)'
expect_equal "samples around 1.7 GB of rounds" "$(capped script -i idle.data | wc -l)" 8
expect_stop window.data 'damaged compressed data'
expect_stop nested.data 'compressed data inside compressed data'
expect_stop - 'record larger than 2 GiB' < <(cat payload.data)

capped report --stdio -i events-65536.data >report
expect_match report '100.00% .*0x0000000000001000'
expect_error 'events-65537.data has more than 65536 events' capped report --stdio -i events-65537.data
expect_equal "frames of the deepest stack" "$(capped export --format folded -i deep.data | tr -cd ';' | wc -c)" 8180
capped report --stdio -i deep.data >/dev/null

expect_equal "text with 4096 fields" "$(capped script -F trace -i fields-4096.data | xargs)" "2 3"
for recording in fields-4097.data long-format.data; do
	capped script -i "$recording" 2>said >/dev/null
	expect_match said "$recording: the format of a tracepoint in 'test' is damaged or too large"
done
capped script -i nested-format.data >text
expect_match text 'FAILED TO PARSE\] id=2'
capped script -i wide-format.data >text
expect_match text ' 1\.\.\.$'
(($(wc -c <text) < 300000)) || fail "two samples gave $(wc -c <text) bytes"

for archive in holes filled endless; do
	expect_error "$archive.tar.zst expands over 16384 times" capped report -i "$archive.tar.zst"
done
expect_equal "what the archives left" "$(find . -name 'perf-archive-*')" ""
