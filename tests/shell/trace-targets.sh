#!/usr/bin/env bash
# trace follows its targets and no one else, and leaves nothing loaded
. "$(dirname "$0")/lib/common.sh"
. "$(dirname "$0")/lib/trace.sh"
needs_bpf
workload trace-tasks.c -pthread

./trace-tasks linger &
target=$!
has_two_threads() {
	local tasks=(/proc/"$target"/task/*)
	second=${tasks[0]##*/}
	[[ $second != "$target" ]] || second=${tasks[-1]##*/}
	((${#tasks[@]} == 2))
}
wait_until has_two_threads

for route in --bpf --no-bpf; do
	"$PERF" trace $route -o trace.txt sleep 0.05 2>/dev/null
	expect_no_match trace.txt trace-tasks

	"$PERF" trace $route -t "$second" --max-events 10 -o trace.txt 2>/dev/null
	expect_equal "threads with $route -t" "$(grep -oE 'trace-tasks/[0-9]+' trace.txt | sort -u)" "trace-tasks/$second"

	"$PERF" trace $route --no-inherit -o trace.txt sh -c 'env true; true' 2>/dev/null
	expect_match trace.txt ' sh/[0-9]+ exit_group'
	expect_no_match trace.txt ' (env|true)/'
done
"$PERF" trace -p $target --filter-pids "$second" --max-events 10 -o trace.txt
expect_no_match trace.txt "/$second "

# Lines must come out while the tracer runs, and the programs must go when it is killed.
"$PERF" trace -p $target -o killed.txt &
tracer=$!
wait_until grep -qs first-thread killed.txt
wait_until grep -q second-thread killed.txt
programs=$(awk '$1 == "prog_id:" { print $2 }' /proc/$tracer/fdinfo/* | sort -u)
expect_equal "programs" "$(wc -w <<<"$programs")" 5
kill -KILL $tracer
wait $tracer 2>/dev/null || true
if bpftool version &>/dev/null; then
	is_gone() { ! bpftool prog show id "$1" &>/dev/null; }
	for id in $programs; do wait_until is_gone "$id"; done
fi

# The trace of a process ends with it.
"$PERF" trace --no-bpf -p $target -o ended-no-bpf.txt 2>/dev/null &
"$PERF" trace -p $target -o ended.txt &
wait_until test -s ended.txt -a -s ended-no-bpf.txt
touch stop
wait
expect_match ended.txt "trace-tasks/$target exit_group\(\) += \?$"
expect_match ended-no-bpf.txt "trace-tasks/$target exit_group\(\) += \?$"

"$PERF" trace --json -e execve,exit_group -o trace.json ./trace-tasks exec
expect_match trace.json '"pid":([0-9]+),"tid":\1,"comm":"true","syscall":"execve".*"argv":\["true","from-a-thread"\].*"result":0'

if unshare --pid --fork --mount-proc true 2>/dev/null; then
	# shellcheck disable=SC2016 # for the traced shell
	ASAN_OPTIONS=detect_leaks=0 unshare --pid --fork --mount-proc \
		"$PERF" trace -e openat -o trace.txt sh -c 'sh -c "echo \$\$ >inner"; true'
	expect_match trace.txt " sh/$(<inner) openat\(dfd: CWD, filename: inner,"
fi
