#!/usr/bin/env bash
# trace counts every call, or says how many events it lost
. "$(dirname "$0")/lib/common.sh"
. "$(dirname "$0")/lib/trace.sh"
needs_bpf
workload trace-tasks.c -pthread

"$PERF" trace -s --errno-summary -m 4 -e getppid,fsync -o summary.txt ./trace-tasks flood 200000 2>said.txt
expect_match summary.txt '^ trace-tasks \([0-9]+\), 440000 events, 100\.0%$'
expect_match summary.txt '^   getppid +200000 +0( +[0-9]+\.[0-9]{3}){4} +[0-9.]+%$'
expect_match summary.txt '^   fsync +20000 +20000 '
expect_match summary.txt $'^\t+EBADF: 20000$'
expect_no_match summary.txt 'lost|getppid\('
expect_equal "standard error" "$(<said.txt)" ""

for route in --bpf --no-bpf; do
	"$PERF" trace $route -S -e getppid -o trace.txt ./trace-tasks flood 500
	expect_equal "lines with $route" "$(grep -c 'getppid()' trace.txt)" 500
	expect_equal "count with $route" "$(summary_calls trace.txt getppid)" 500

	"$PERF" trace $route --summary-mode total -e connect -o summary.txt ./trace-tasks serve
	expect_match summary.txt '^ total, 8 events$'
	expect_match summary.txt '^   connect +4 '
done
"$PERF" trace --max-summary 2 -o summary.txt true
expect_equal "rows" "$(grep -cE '^   [a-z].*[0-9]%$' summary.txt)" 2

# Nobody reads the trace until the command has ended, so the ring must overflow.
mkfifo slow ended
for route in --bpf --no-bpf; do
	{ read -r <ended; cat; } <slow >trace.txt &
	"$PERF" trace $route -S -m 4 -e getppid -o slow sh -c './trace-tasks flood 100000; echo >ended' 2>said.txt
	wait
	expect_match trace.txt '^LOST [0-9]+ events!$'
	lost=$(awk '/^LOST/ { lost += $2 } END { print lost }' trace.txt)
	expect_match trace.txt "^ $lost events were lost\.$"
	expect_match said.txt "$lost events were lost"
	expect_at_least "events shown or lost with $route" $((2 * $(grep -c 'getppid()' trace.txt) + lost)) 200000
	[[ $route == --no-bpf ]] || expect_at_least "calls counted in the kernel" "$(summary_calls trace.txt getppid)" 100000
done
