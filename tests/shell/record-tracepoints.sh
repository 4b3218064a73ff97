#!/usr/bin/env bash
# record: tracepoints with globs and filters
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/live.sh"
needs_tracepoints
build_errands

"$PERF" record -q -e 'syscalls:sys_*_getpgid' -o p.data ./errands call 40
"$PERF" script -i p.data >samples.txt
expect_equal "entries" "$(count_lines 'sys_enter_getpgid: pid: 0x' <samples.txt)" 40
expect_equal "exits" "$(count_lines 'sys_exit_getpgid: 0x' <samples.txt)" 40

"$PERF" record -q -e syscalls:sys_enter_getpgid --filter 'pid >= 30' --filter 'pid != 35' --exclude-perf \
	-e syscalls:sys_exit_getpgid -o - ./errands call 40 | "$PERF" script >samples.txt
expect_equal "filtered entries" "$(count_lines 'sys_enter_getpgid: pid: 0x' <samples.txt)" 9
expect_equal "unfiltered exits" "$(count_lines sys_exit <samples.txt)" 40

"$PERF" record -q -e syscalls:sys_enter_getpgid -c 10 --per-thread -o p.data ./errands call 40
expect_equal "every tenth" "$("$PERF" script -i p.data | wc -l)" 4

expect_error 'Its fields are: common_type .* pid$' "$PERF" record -e syscalls:sys_enter_getpgid --filter 'pdi == 1' true
expect_error "did you mean 'syscalls:sys_enter_getpgid'" "$PERF" record -e syscalls:sys_enter_getpgidd true

# The formats outlive the recorder.
start_server
"$PERF" record -q -e syscalls:sys_enter_getpgid -o killed.data -p "$server_pid" &
recorder=$!
await "the recording to start" test -e killed.data
size=$(stat -c %s killed.data)
./ask call 40
has_all() {
	(($(stat -c %s killed.data) > size && $("$PERF" script -i killed.data 2>/dev/null | wc -l) == 40))
}
await "the samples" has_all
kill -KILL "$recorder"
wait "$recorder" || true
"$PERF" script -i killed.data >samples.txt
expect_match samples.txt 'syscalls:sys_enter_getpgid: pid: 0x0*27$'
