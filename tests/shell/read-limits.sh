#!/usr/bin/env bash
# Input past a limit is refused in little time and memory, and input at the limit is read
. "$(dirname "$0")/lib/common.sh"

# At `place`, three functions are inlined into _start.
needs cc nm objcopy
cc -g -static -nostdlib -x c -o inlined - <<'C'
#define INLINED static inline __attribute__((always_inline)) void
INLINED third(void) { __asm__("nop; .globl place; place: nop; nop"); }
INLINED second(void) { third(); }
INLINED first(void) { second(); }
void _start(void) { first(); }
C

generate "$(nm inlined | awk '$3 == "place" { print $1 }')" <<'PY'
import tarfile
from specimens import *

def save(name, *parts):
    with open(name, "wb") as out:
        out.write(b"".join(parts))

# Blocks of a zstd frame: 4 bytes stand for 128 KiB of one byte.
FRAME = b"\x28\xb5\x2f\xfd\x00\x58"
repeated = lambda byte, blocks: ((131072 << 3 | 2).to_bytes(3, "little") + byte) * blocks
zeroes = lambda size: (size << 3 | 2).to_bytes(3, "little") + b"\0"
stored = lambda data: (len(data) << 3).to_bytes(3, "little") + data
start, encode = flat().as_pipe(), Recording().encode

# 26 GB of records of an unknown type, 15 bytes for each.
record = stored(encode(999, bytes(65520))[:8]) + zeroes(65520)
save("bomb.data", start, encode(81, FRAME), encode(81, record * 4000) * 100)
# A sound recording that expands as much, in rounds.
save("idle.data", start, encode(81, FRAME), (encode(81, record * 64) + encode(68)) * 400, *flat().records[-3:])
os.mkdir("waiting.data")
save("waiting.data/data", flat().as_file())
save("waiting.data/data.0", encode(81, FRAME), (encode(81, record * 64) + encode(68)) * 400)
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

place = int(sys.argv[1], 16)
rec = Recording(IP | TID | TIME | CALLCHAIN, arch=os.uname().machine)
rec.mmap(1, 7, 0x400000, os.path.getsize("inlined"), "/inlined")
rec.sample(2, 7, place, (CONTEXT_USER, *[place] * 8000))
rec.write("inlined.data")

# Each program's one function finds its frame by an expression: rsp + 8, and then operations that do nothing.
for length in 64, 65:
    rule = f"0f {length + 1:02x} 7708" + "96" * (length - 1)
    save(f"expression-{length}", program("x86_64", [("90" * 16, rule)]))
    rec = UnwindingRecording("x86_64", (7, 8))
    rec.mmap(1, 7, BASE, 0x1000, f"/expression-{length}")
    rec.sample(2, 7, CODE)
    rec.add_user_state((STACK, CODE), rec.words(*[CODE + 8] * 3000))
    rec.write(f"expression-{length}.data")

# The header of a compressed section, which claims 8 GiB.
save("claim", b"ZLIB", struct.pack(">Q", 1 << 33), bytes(64))

def traced(name, fields, print_format):
    tracepoint("test", "event", fields, print_format).write(f"{name}.data")
traced("fields-4096", [("long id", 8, 8)] * 4095, '"%d", REC->id')
traced("fields-4097", [("long id", 8, 8)] * 4096, '"%d", REC->id')
for count in 16384, 16385:
    rec = tracepoint("test", "event", FIELDS[:1], "")
    rec.more_features[1] = tracing_data("test", "event", FIELDS[:1], '"%d", REC->id', count)
    rec.write(f"formats-{count}.data")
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
folder = stored(b"d") + zeroes(147) + stored(b"%07o\x005" % sum(b"d5" + b" " * 8)) + zeroes(355)
save("many.tar.zst", FRAME, folder * 262145)
PY

is_sanitized() { grep -q '__[at]san_init' "$PERF"; }

# Sanitizers reserve terabytes of addresses.
capped() (
	ulimit -t 30
	is_sanitized || ulimit -v $((1 << 20))
	PERF_THREADS=2 exec "$PERF" "$@"
)

# expect_stop FILE REASON: the six samples before the fault are read.
expect_stop() {
	expect_equal "samples in $1" "$(capped script -i "$1" 2>said | wc -l)" 6
	expect_match said "${1/#-/standard input}: $2"
}

expect_stop bomb.data '(a round of compressed data expands over 2048 times|compressed data takes over half of the memory)'
expect_equal "samples around 1.7 GB of rounds" "$(capped script -i idle.data | wc -l)" 8
is_sanitized || expect_stop waiting.data 'compressed data takes over half of the memory'
expect_stop window.data 'damaged compressed data'
expect_stop nested.data 'compressed data inside compressed data'
expect_stop - 'record larger than 2 GiB' < <(cat payload.data)

capped report --stdio -i events-65536.data >text
expect_match text '100.00% .*0x0000000000001000'
expect_error 'events-65537.data has more than 65536 events' capped report --stdio -i events-65537.data
expect_equal "frames of the deepest stack" "$(capped export --format folded -i deep.data | tr -cd ';' | wc -c)" 8180
capped report --stdio -i deep.data >/dev/null
expect_equal "frames in a report, of 32,000" \
	"$(capped report --stdio --no-children -g folded --symfs . -i inlined.data | tr -cd ';' | wc -c)" $((16384 - 1))

frames_in() {
	capped script -F ip,tid --symfs . -i "$1" | grep -c $'^\t'
}
expect_equal "unwound frames, of 3,001" "$(frames_in expression-64.data)" 2048
expect_equal "frames by too long an expression" "$(frames_in expression-65.data)" 1

objcopy --update-section .debug_info=claim --rename-section .debug_info=.zdebug_info inlined
capped script --symfs . -i inlined.data >text 2>said
expect_match said 'claims an impossible size'
expect_equal "frames without debug data" "$(grep -c ' _start+' text)" 8000

expect_equal "text with 4096 fields" "$(capped script -F trace -i fields-4096.data | xargs)" "2 3"
for recording in fields-4097.data long-format.data; do
	capped script -i "$recording" 2>said >/dev/null
	expect_match said "$recording: the format of a tracepoint in 'test' is damaged or too large"
done
expect_equal "text among 16384 formats" "$(capped script -F trace -i formats-16384.data | xargs)" "2 3"
capped script -i formats-16385.data 2>said >/dev/null
expect_match said 'formats of more than 16384 tracepoints'
capped script -i nested-format.data >text
expect_match text 'FAILED TO PARSE\] id=2'
capped script -i wide-format.data >text
expect_match text ' 1\.\.\.$'
(($(wc -c <text) < 300000)) || fail "two samples gave $(wc -c <text) bytes"

for archive in holes filled endless; do
	expect_error "$archive.tar.zst expands over 16384 times" capped report -i "$archive.tar.zst"
done
expect_error 'many.tar.zst holds more than 262144 files' capped report -i many.tar.zst
expect_equal "what the archives left" "$(find . -name 'perf-archive-*')" ""
