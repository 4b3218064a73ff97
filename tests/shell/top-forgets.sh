#!/bin/bash
# top: frees what ended processes leave behind
# shellcheck source=tests/shell/lib/common.sh
. "$(dirname "$0")/lib/common.sh"
# shellcheck source=tests/shell/lib/live.sh
. "$SUITE/lib/live.sh"

workload two-phases.c -O0 -Wl,--build-id=0x1111
mv two-phases short-lived
workload two-phases.c -O0 -Wl,--build-id=0x2222
mkfifo start
sh -c 'read -r _ <start; ./short-lived & echo $! >pid; ./two-phases & while sleep 0.1; do :; done' &
"$PERF" top -e cpu-clock:u -F 200 -d 0.1 -z -E 3 --call-graph whole,folded,caller -s comm,sym --no-children -p $! >top.txt &
top=$!
await "an update" grep -q PerfTop top.txt
echo >start
await "samples of the short-lived program" grep -q 'short-lived .* first_phase' top.txt
expect_match "/proc/$top/maps" short-lived

kill "$(<pid)"
is_unmapped() {
	! grep -q short-lived "/proc/$top/maps"
}
await "the program to be unmapped" is_unmapped

# What still runs keeps its name, symbols and stack.
tail -c 0 -f top.txt >later.txt &
await "a later update" grep -q '_start;.*main;first_phase' later.txt
expect_match later.txt '% +two-phases +\[\.\] first_phase'
kill "$top"
wait "$top"
