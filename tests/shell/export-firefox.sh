#!/usr/bin/env bash
# export: a Firefox profile holds every thread, time and stack
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/stacks.sh"
needs python3
build_nested

"$PERF" record -q -e cpu-clock:u -F 2000 --call-graph fp ./nested 2 80
"$PERF" export -i perf.data -o profile.json
python3 - <<'END'
import collections, json
profile = json.load(open("profile.json"))
shared = profile["shared"]
stacks, frames, functions = (shared[name + "Table"] for name in ("stack", "frame", "func"))
for table in [stacks, frames, functions, shared["resourceTable"], shared["sources"]] + [t["samples"] for t in profile["threads"]]:
    assert all(len(column) == table["length"] for column in table.values() if isinstance(column, list)), table.keys()
assert all(prefix is None or prefix < row for row, prefix in enumerate(stacks["prefix"]))
assert 0.5 <= profile["meta"]["interval"] < 100, "the kernel may lower the rate, but not raise it"

def name(frame):
    return shared["stringArray"][functions["name"][frames["func"][frame]]]

def names(row):
    return [] if row is None else names(stacks["prefix"][row]) + [name(stacks["frame"][row])]

assert {frames["inlineDepth"][frame] for frame in range(frames["length"]) if name(frame) == "inner"} == {2}
folded = collections.Counter(";".join([t["name"]] + names(row)) for t in profile["threads"] for row in t["samples"]["stack"])
with open("stacks.txt", "w") as out:
    out.writelines(f"{stack} {count}\n" for stack, count in sorted(folded.items()))
with open("times.txt", "w") as out:
    out.writelines(f"{t['tid']} {time / 1000:.9f}:\n" for t in profile["threads"] for time in t["samples"]["time"])
END
"$PERF" export -i perf.data --format folded --weight samples --full-names >expected.txt
expect_same stacks.txt expected.txt
"$PERF" script -i perf.data -F tid,time --reltime --ns | awk '{ print $1, $2 }' | sort >expected.txt
sort -o times.txt times.txt
expect_same times.txt expected.txt
