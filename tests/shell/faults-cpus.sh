#!/usr/bin/env bash
# faults: a CPU that is offline, goes offline or comes back
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/live.sh"
needs_guest
needs taskset
[[ ${PERF_TEST_GUEST-} ]] || skip "takes a CPU offline, so it runs only under make test-guest"
switch=/sys/devices/system/cpu/cpu1/online
[[ -w $switch ]] || skip "CPU 1 cannot be taken offline"
build_errands
on_exit "echo 1 >$switch"
on_0='taskset -c 0 ./errands touch 300 call 3' on_1='taskset -c 1 ./errands touch 2000 call 4'
off="echo 0 >$switch" on="echo 1 >$switch"
warning='CPU 1 came online after the start'

record() {
	"$PERF" record -B "${FAULTS[@]}" -m 4M -o p.data "$@" 2>said
}

count_by_cpu() {
	"$PERF" stat -a -A -x , -e faults:u -o counts.csv "$@" 2>said
	count_of_1=$(awk -F , '$1 == "CPU1" { print $2 }' counts.csv)
}

# What ran on the CPU before it left is kept.
record -a sh -c "$on_1; $off; $on_0"
expect_equal "record while it leaves" "$(touches p.data)" 2300
expect_no_match said "$warning"

record -a sh -c "$on_0"
expect_equal "record without it" "$(touches p.data)" 300
count_by_cpu true
expect_match counts.csv '^CPU0,[0-9]+,'
expect_equal "stat without it" "$count_of_1" ''
for command in record stat trace top; do
	expect_error 'CPU 1 is not online' "$PERF" $command -C 1
done

record sh -c "$on_0; $on; $on_1"
expect_equal "record while it comes" "$(touches p.data)" 300
expect_match said "$warning"

# A task's events, and the BPF program, are still there when it is back. Those of whole CPUs are not.
record sh -c "$off; $on; $on_1"
expect_equal "record of a command after its return" "$(touches p.data)" 2000
expect_no_match said "$warning"
"$PERF" trace -a -e getpgid -o trace.txt sh -c "$on_1; $off; $on_0; $on; $on_1"
expect_equal "calls" "$(count_lines 'errands/[0-9]+ getpgid\(' <trace.txt)" 11
count_by_cpu sh -c "$on_1; $off; $on; $on_1"
expect_between "stat until it left" "$count_of_1" 2000 3999
expect_match said "$warning"

"$PERF" top -F 50 -d 0.5 -s cpu >top.txt 2>said &
top=$!
await "an update" grep -q '% *001' top.txt
sh -c "$off; $on"
has_more_updates() {
	(($(count_lines PerfTop <top.txt) > $1))
}
await "two more updates" has_more_updates $(($(count_lines PerfTop <top.txt) + 1))
kill $top
wait $top
expect_match said "$warning"
