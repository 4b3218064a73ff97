#!/usr/bin/env bash
# diff compares recordings across a rebuild
. "$(dirname "$0")/lib/common.sh"
needs cc nm readelf

mkdir old new
(cd old && workload two-builds.c -O0 -no-pie -Wl,--build-id)
(cd new && workload two-builds.c -O0 -no-pie -Wl,--build-id -DLATER -falign-functions=64)

generate <<'END'
import os, random, re, subprocess
from perfdata import Recording

def write(path, build, counts, event="cpu-clock", period=10):
    program = os.path.abspath(f"{build}/two-builds")
    tool = lambda *words: subprocess.check_output([*words, program], text=True)
    starts = {name.split(".")[0]: int(start, 16) for start, name in re.findall(r"(\w+) T (\S+)", tool("nm"))}
    offset, address = (int(word, 16) for word in re.search(r"LOAD +(\w+) (\w+) .* R E", tool("readelf", "-lW")).groups())
    recording = Recording(events=(event,))
    recording.comm(1, 7, "app")
    recording.mmap(2, 7, address, 4096, program, offset, build_id=bytes.fromhex(re.search(r"ID: (\w+)", tool("readelf", "-n"))[1]))
    for time, name in enumerate((name for name, count in counts.items() for _ in range(count)), 10):
        recording.sample(time, 7, starts[name], period=period)
    recording.write(path)

before = {"steady": 300, "slower": 200, "faster": 400, "gone": 100}
write("perf.data.old", "old", before)
write("perf.data", "new", {"steady": 620, "slower": 780, "faster": 400, "fresh": 200})
write("twice.data", "old", {name: 2 * count for name, count in before.items()})
write("other.data", "old", before, event="task-clock:u")
write("many.data", "old", {"steady": 1968})
write("few.data", "old", {"steady": 33, "gone": 1})
write("fewer.data", "old", {"steady": 30, "gone": 4})
draws = random.Random(1).choices(list(before), list(before.values()), k=1000)
write("again.data", "old", {name: draws.count(name) for name in before})

os.mkdir("tmp")
for pid in 7, 8:
    recording = Recording()
    recording.mmap(1, pid, pid << 12, 4096, "//anon")
    for time in range(10, 14):
        recording.sample(time, pid, (pid << 12) + (time == 10) * 64)
    recording.write(f"jit{pid}.data")
    with open(f"tmp/perf-{pid}.map", "w") as names:
        print(f"{pid << 12:x} 10 compiled", file=names)
END

rows() {
	"$PERF" diff -q "$@" | sed -E 's/ +/ /g; s/^ //; s/two-builds \[\.\] //' | tr '\n' ,
}

expect_equal "the default" "$(rows)" \
	"40.00% -20.00%* faster,20.00% +19.00%* slower,10.00% -10.00%* gone,+10.00%* fresh,30.00% +1.00% steady,"
expect_equal "delta" "$(rows -c delta --no-marks perf.data)" \
	"20.00% +19.00% slower,+10.00% fresh,30.00% +1.00% steady,10.00% -10.00% gone,40.00% -20.00% faster,"
expect_equal "ratio" "$(rows -c ratio perf.data.old perf.data)" \
	"20.00% 3.900000* slower,30.00% 2.066667* steady,40.00% 1.000000 faster,10.00% 0.000000* gone,N/A* fresh,"
expect_equal "wdiff" "$(rows -c wdiff:2,1 -b -p)" \
	"20.00% 2000 3800* 7800 slower,30.00% 3000 200 6200 steady,40.00% 4000 -4000* 4000 faster,"
expect_equal "a filter" "$(rows -S slower,faster --percentage relative -o 0)" "66.67% -32.77%* faster,33.33% +32.77%* slower,"
expect_equal "a range for each" "$(rows --time 0,0.000000309:0,0.000000629)" "100.00% +0.00% steady,"
expect_equal "three recordings" "$(rows --percent-limit 35 -o 2 perf.data.old twice.data perf.data)" \
	"40.00% +0.00% -20.00%* faster,20.00% +0.00% +19.00%* slower,"
expect_equal "two runs of a JIT" "$(rows --symfs . --flamegraph jit.html jit7.data jit8.data)" \
	"75.00% +0.00% [JIT] [.] compiled,25.00% +0.00% [JIT] [.] [unknown],"
expect_match jit.html '"name":\["\[JIT\]","compiled"\]'
"$PERF" diff -t ';' -F >separated
expect_match separated '^# Baseline;Delta Abs;Formula;Shared Object;Symbol$'
expect_match separated '^20\.00;\+19\.00%;\(7800 \* 100 / 20000\) - \(2000 \* 100 / 10000\);two-builds;\[\.\] slower$'

# Another draw from the same shares differs only by noise.
[[ $(rows perf.data.old again.data) != *'*'* ]] || fail "noise was marked: $(rows perf.data.old again.data)"
"$PERF" diff --fail-above 0 perf.data.old again.data >/dev/null
# One sample that falls in a short recording is chance too, however large its share.
expect_equal "one sample" "$(rows -c delta many.data few.data)" "+2.94% gone,100.00% -2.94% steady,"
expect_equal "four samples" "$(rows -c delta many.data fewer.data)" "+11.76%* gone,100.00% -11.76%* steady,"

status=0
"$PERF" diff --fail-above 15% >/dev/null 2>grown || status=$?
expect_equal "the status after growth" "$status" 2
expect_equal "what grew" "$(grep -o '[a-z]* grew by [0-9.]*%' grown)" "slower grew by 19.00%"
"$PERF" diff --fail-above 20 >/dev/null
# Shares cannot show that everything takes twice as long; periods do.
"$PERF" diff --fail-above 50 perf.data.old twice.data >/dev/null
expect_error 'the total grew by 100.00%' "$PERF" diff -c ratio --fail-above 50 perf.data.old twice.data

"$PERF" diff --flamegraph page.html >/dev/null
expect_match page.html '"fresh"'
expect_match page.html '"gone"'
expect_no_match page.html '\.(isra|part|constprop)'
expect_error 'perf.data' "$PERF" diff --flamegraph perf.data
"$PERF" diff perf.data.old other.data >/dev/null 2>warnings
expect_match warnings 'cpu-clock is compared with the task-clock:u of other.data'
expect_error 'absent.data' "$PERF" diff absent.data
expect_error "did you mean 'ratio'" "$PERF" diff -c ratoi
expect_error 'order must be from 0 to 1' "$PERF" diff -o 2
