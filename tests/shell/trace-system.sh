#!/usr/bin/env bash
# trace watches the whole system, or some CPUs
. "$(dirname "$0")/lib/common.sh"
. "$(dirname "$0")/lib/trace.sh"
needs_guest
needs_bpf
needs taskset
workload trace-tasks.c -pthread
mkdir left-out
./trace-tasks linger &
bystander=$!
(cd left-out && exec ../trace-tasks linger) &
left_out=$!

for route in --bpf --no-bpf; do
	"$PERF" trace $route -a --filter-pids $left_out -o trace.txt sleep 1 2>/dev/null
	expect_match trace.txt " trace-tasks/$bystander f?access"
	expect_no_match trace.txt " trace-tasks/$left_out "
	expect_no_match trace.txt ' perf/[0-9]+ .*(poll|write)\('

	"$PERF" trace $route -C 0 -e getppid,fsync -s -o summary.txt taskset -c 0 ./trace-tasks flood 100
	expect_equal "calls on CPU 0 with $route" "$(summary_calls summary.txt fsync)" 10
	(($(nproc) > 1)) || continue
	"$PERF" trace $route -C 0 -e getppid,fsync -s -o summary.txt taskset -c 1 ./trace-tasks flood 100
	expect_equal "calls on CPU 1 with $route -C 0" "$(summary_calls summary.txt fsync)" 0
done

# With both of these, the BPF program needs the most stack.
"$PERF" trace -S --string-limit 8 -e write -o trace.txt echo hello >/dev/null
expect_match trace.txt 'buf: "hello'
touch stop left-out/stop
wait
