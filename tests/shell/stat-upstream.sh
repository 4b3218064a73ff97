#!/usr/bin/env bash
# stat: counts, CSV and JSON agree with upstream's
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/live.sh"
needs_upstream
needs python3
needs_tracepoints
build_errands
job=(-e 'syscalls:sys_enter_getpgid,syscalls:sys_exit_getpgid' -e syscalls:sys_enter_getpgid --filter 'pid < 7'
	-e 'faults,task-clock' ./errands call 500 child call 40 touch 3000)

"$UPSTREAM" stat -x , "${job[@]}" 2>theirs.csv || skip "upstream cannot count here"
"$PERF" stat -x , "${job[@]}" 2>ours.csv
expect_equal "tracepoints" "$(grep syscalls ours.csv | cut -d , -f 1-3)" "$(grep syscalls theirs.csv | cut -d , -f 1-3)"
expect_match ours.csv '^540,,syscalls:sys_exit_getpgid,'
expect_match ours.csv '^14,,syscalls:sys_enter_getpgid,'
faults() {
	awk -F , '$3 == "faults" { print $1 }' "$1"
}
expect_between "the difference in faults" $(($(faults ours.csv) - $(faults theirs.csv))) -20 20

# shape: a line's fields, with each number as N. The ratio at its end differs between upstream's versions.
shape() {
	sed -E 's/^ +//; s/[0-9]+(\.[0-9]+)?/N/g; s/,[^,]*,[^,]*$/,RATIO,UNIT/' | sort -u
}
keys() {
	python3 -c 'import json, sys
for line in sys.stdin:
    print([(key, type(value).__name__) for key, value in json.loads(line).items() if "metric" not in key])' | sort -u
}
start_server
for options in '' '-r 2' '-I 100000' "--per-thread -t $server_tid"; do
	read -ra words <<<"$options"
	words+=(-e 'task-clock,faults' ./ask touch 100)
	expect_equal "CSV with '$options'" "$("$PERF" stat -x , "${words[@]}" 2>&1 | shape)" \
		"$("$UPSTREAM" stat -x , "${words[@]}" 2>&1 | shape)"
	expect_equal "JSON with '$options'" "$("$PERF" stat -j "${words[@]}" 2>&1 | keys)" \
		"$("$UPSTREAM" stat -j "${words[@]}" 2>&1 | keys)"
done

"$PERF" stat record -o stat.data "${job[@]}"
"$UPSTREAM" stat report -i stat.data 2>counts.txt
expect_match counts.txt '^ +540 +syscalls:sys_exit_getpgid'
