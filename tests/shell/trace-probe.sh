#!/usr/bin/env bash
# trace --probe places a probe for one run
. "$(dirname "$0")/lib/common.sh"
. "$(dirname "$0")/lib/trace.sh"
needs_bpf
[[ -e /sys/bus/event_source/devices/uprobe ]] || skip "the kernel has no uprobes"
workload trace-till.cc -O0
program=till$$
mv trace-till $program
is_removed() { ! "$PERF" probe -l 2>/dev/null | grep -q "probe_$program:"; }
on_exit "is_removed || '$PERF' probe -q -d 'probe_$program:*'"

"$PERF" trace --probe 'Till::ring cents' -o trace.txt ./$program
expect_equal "values" "$(grep -oE 'cents: [0-9]+' trace.txt | xargs)" "cents: 125 cents: 250"
expect_equal "lines" "$(wc -l <trace.txt)" 2
is_removed || fail "the probe is still there"

"$PERF" trace --probe 'Till::ring cents' -e '*access*' -o trace.txt ./$program
expect_equal "order" "$(grep -oE 'cents: [0-9]+|receipt' trace.txt | xargs)" "cents: 125 receipt cents: 250 receipt"
expect_error 'rung' "$PERF" trace --probe 'Till::rung' ./$program

./$program forever &
target=$!
wait_until grep -q $program /proc/$target/comm
"$PERF" trace --probe 'Till::ring cents' -p $target -o attached.txt &
wait_until grep -qs 'cents: 250' attached.txt
kill $target
wait $!
is_removed || fail "the probe outlived its target"
