#!/usr/bin/env bash
# Resolve each sample against its own moment, with 1, 2 and 8 threads
. "$(dirname "$0")/lib/common.sh"

generate <<'PY'
import random
from perfdata import *
from specimens import tracing_data

# A model of processes that fork, exec and map over their own memory. Records reach the file through four rings.
random.seed(2)
rec = Recording()
rings, expected = [[] for _ in range(4)], []
processes = {1: ("init", {})}
rec.comm(0, 1, "init")
for time in range(1, 60001):
    pid, cpu, before = random.choice(list(processes)), random.randrange(4), len(rec.records)
    name, pages = processes[pid]
    page, choice = random.randrange(1, 40), random.random()
    if choice < 0.002:
        processes[time + 1] = (name, dict(pages))
        rec.fork(time, pid, time + 1)
    elif choice < 0.004:
        processes[pid] = (f"p{time}", pages)
        rec.comm(time, pid, f"p{time}")
    elif choice < 0.03:
        count = random.randint(1, 6)
        pages.update({page + i: f"/nowhere/lib{time % 50}" for i in range(count)})
        rec.mmap(time, pid, page << 12, count << 12, pages[page])
    else:
        rec.sample(time, pid, page << 12 | 8, cpu=cpu)
        expected.append(f"{name} {pid} {page << 12 | 8:x} ({pages.get(page, '[unknown]')})\n")
    rings[cpu].append(rec.records.pop(before))
    if time % 5000 == 0:
        for ring in rings:
            rec.records += ring
            ring.clear()
        rec.end_round()
rec.write("history.data")
open("expected", "w").writelines(expected)

rec = Recording(IP | TID | TIME | CALLCHAIN)
rec.comm(1, 5, "shell")
rec.mmap(2, 5, 0x1000, 0x1000, "/nowhere/shell")
rec.comm(3, 5, "tool", is_exec=True)
rec.mmap(4, 5, 0x8000, 0x1000, "/nowhere/tool")
rec.sample(5, 5, 0x8010, (CONTEXT_USER, 0x8010, 0x1010))
rec.write("exec.data")

rec = Recording(IP | TID | TIME | ADDR | CALLCHAIN, config=2)
rec.mmap(1, 5, 0x1000, 0x3000, "/nowhere/code", build_id=b"c" * 20)
rec.mmap(2, 5, 0x2000, 0x1000, "/nowhere/over", build_id=b"o" * 20, protection=3)
rec.mmap(3, 5, 0x8000, 0x1000, "/nowhere/apart", build_id=b"a" * 20, protection=3)
rec.mmap(4, 5, 0x9000, 0x1000, "/nowhere/caller", build_id=b"r" * 20)
rec.mmap(5, 5, 0xa000, 0x1000, "/nowhere/idle", build_id=b"i" * 20)
rec.sample(6, 5, 0x1010, (CONTEXT_USER, 0x1010, 0x2010, 0x3010, 0x8010, 0x9010), addr=0x8020)
rec.write("data.data")

formats = tracing_data("timer", "start", (("void * function", 8, 8),), '"%ps", REC->function')
rec = Recording(IP | TID | TIME | RAW, type=TRACEPOINT, events=("timer:start",), more_features={1: formats})
for time, name in (1, b"bpf_first"), (3, b"bpf_second"):
    rec.side_band(17, rec.pack("QIHH", 0xffffffffc0001000, 64, 1, 0) + padded(name + b"\0"), 5, 5, time)
    rec.sample(time + 1, 5, 0x10)
    rec.append_to_sample(rec.pack("I8xQ4x", 20, 0xffffffffc0001008))
rec.write("reused.data")

rec = Recording(IP | TID | TIME | CALLCHAIN, flags=(SAMPLE_ID_ALL, DEFER_CALLCHAIN))
for time, pid, cookie in (1, 5, 77), (2, 5, 77), (3, 6, 78):
    rec.sample(time, pid, 0xf0 + time, (CONTEXT_KERNEL, 0xf0 + time, CONTEXT_DEFERRED, cookie), mode=KERNEL)
rec.deferred_chain(4, 5, 77, (0xa1, 0xa2))
rec.write("deferred.data")

rec = Recording(IP | TID | TIME | ID | PERIOD | READ, events=("leader", "member"), read_format=12)
for time, counters in enumerate(((10, 3), (25, 3), (30, 9)), 1):
    rec.sample(time, 5, 0x10, counters=counters)
rec.write("counters.data")
PY

words() {
	"$PERF" script "$@" | xargs
}
awk '{ sub(/.*\//, "", $4); gsub(/[()]/, "", $4); n[$1 " " $4]++ } END { for (key in n) print n[key], key }' expected |
	sort >expected-sums
for threads in 1 2 8; do
	export PERF_THREADS=$threads
	"$PERF" script -F comm,tid,ip,dso -i history.data | awk '{ $1 = $1; print }' >out
	expect_same out expected
	"$PERF" report --stdio -q -F sample,comm,dso -i history.data | awk 'NF { $1 = $1; print }' | sort >sums
	expect_same sums expected-sums
done

binaries() {
	words "$@" | grep -oE '\([^)]*\)' | xargs
}
expect_equal "a stale address after exec" "$(binaries -F tid,dso,ip -i exec.data)" "(/nowhere/tool) ([unknown])"
frames="(/nowhere/code) ([unknown]) (/nowhere/code) ([unknown]) (/nowhere/caller)"
expect_equal "return addresses in data" "$(binaries -F ip,dso -i data.data)" "$frames"
expect_equal "the same after a data address" "$(binaries -F addr,ip,dso -i data.data)" "(/nowhere/apart) $frames"
expect_equal "hits" "$("$PERF" buildid-list --with-hits -i data.data | sed 's/.*\///' | xargs)" "code over apart caller"
expect_equal "a reused kernel address" "$(words -F trace -i reused.data)" "bpf_first bpf_second"
expect_equal "deferred chains" "$(words -F tid,ip -i deferred.data)" "5 f1 a1 a2 5 f2 a1 a2 6 f3"
expect_equal "counters" "$(words -F period,event -i counters.data)" "10 leader: 3 member: 15 leader: 5 leader: 6 member:"
