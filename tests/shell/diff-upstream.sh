#!/usr/bin/env bash
# diff gives upstream's figures
. "$(dirname "$0")/lib/common.sh"
needs_upstream

generate <<'END'
from perfdata import Recording
for path, counts in ("a.data", (50, 30, 7)), ("b.data", (21, 60, 9)):
    recording = Recording()
    for pid, count in enumerate(counts, 100):
        recording.comm(1, pid, f"task{pid}")
        for time in range(count):
            recording.sample(10 + time, pid, 0x1000, period=pid + time)
    recording.write(path)
END

for method in delta-abs delta ratio wdiff:3,2; do
	"$PERF" diff -q --no-marks -p -s comm -c "$method" a.data b.data | tr -s ' ' | sort >ours
	"$UPSTREAM" diff -q -f -p -s comm -c "$method" a.data b.data 2>/dev/null | tr -s ' ' | sed 's/ $//' | sort >theirs
	expect_equal "rows" "$(wc -l <ours)" 3
	expect_same ours theirs
done
