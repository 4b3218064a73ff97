#!/usr/bin/env bash
# trace -i reads our recordings and upstream's
. "$(dirname "$0")/lib/common.sh"
. "$(dirname "$0")/lib/trace.sh"
needs_bpf
workload trace-tasks.c -pthread

"$PERF" trace record -q -o ours.data ./trace-tasks flood 100
"$PERF" trace -i ours.data -S -e getppid,fsync 2>trace.txt
expect_equal "lines" "$(grep -cE 'trace-tasks/[0-9]+ getppid\(\) += [0-9]+$' trace.txt)" 100
expect_equal "failures" "$(grep -cE 'fsync\(fd: -1\) += -1 EBADF \(Bad file descriptor\)$' trace.txt)" 10
expect_equal "count" "$(summary_calls trace.txt getppid)" 100
expect_equal "lines under --max-events" "$("$PERF" trace -i ours.data -e getppid --max-events 7 2>&1 | wc -l)" 7
"$PERF" trace record -q -o - ./trace-tasks flood 30 | "$PERF" trace -s -i - 2>trace.txt
expect_equal "count through a pipe" "$(summary_calls trace.txt getppid)" 30

"$PERF" record -q -e cpu-clock -o samples.data true
expect_error "samples.data has no system calls.*perf trace record" "$PERF" trace -i samples.data
expect_error "is the recording itself" "$PERF" trace -i ours.data -o ./ours.data
expect_error "takes no command" "$PERF" trace -i ours.data true
expect_error "do not go with -i" "$PERF" trace -i ours.data -u root
expect_error "do not go with -i" "$PERF" trace -i ours.data --no-inherit

needs_upstream
"$UPSTREAM" trace record -q -o theirs.data ./trace-tasks flood 100 2>/dev/null || skip "upstream has no trace command"
"$UPSTREAM" trace -i theirs.data >/dev/null 2>&1 || skip "this upstream cannot read its own recording"
calls_read_by() {
	"$1" trace -i "$2" -e fsync 2>&1 | grep -oE 'trace-tasks/[0-9]+ fsync.*' | sed 's/(fd: [-0-9]*) *//'
}
for file in ours.data theirs.data; do
	calls_read_by "$PERF" $file >our-reading.txt
	calls_read_by "$UPSTREAM" $file >their-reading.txt
	expect_equal "calls in $file" "$(wc -l <our-reading.txt)" 10
	expect_same our-reading.txt their-reading.txt
done
