#!/usr/bin/env bash
# script: tracepoints print as upstream prints them
. "$(dirname "$0")/lib/common.sh"
needs_root
needs_upstream

events=raw_syscalls:sys_enter,raw_syscalls:sys_exit,sched:sched_process_fork,sched:sched_process_exec,signal:signal_generate
events+=,syscalls:sys_enter_close,syscalls:sys_exit_close,task:task_newtask
"$UPSTREAM" record -q -N -m 256 -e "$events" -o theirs.data sh -c '/bin/true; /bin/true' ||
	skip "upstream cannot record tracepoints here"
"$PERF" record -q -N -m 256 -e "$events" -o ours.data sh -c '/bin/true; /bin/true'

for recording in theirs.data ours.data; do
	fields=(-i "$recording" -F 'trace:tid,cpu,time,event,trace' --ns)
	"$UPSTREAM" script "${fields[@]}" 2>/dev/null | awk '{ $1 = $1; print }' | sort >theirs.txt
	"$PERF" script "${fields[@]}" | awk '{ $1 = $1; print }' | sort >ours.txt
	expect_match ours.txt 'sched:sched_process_exec: filename=/bin/true pid=[0-9]+ old_pid=[0-9]+$'
	expect_match ours.txt 'raw_syscalls:sys_exit: NR [0-9]+ = -2$'
	expect_same ours.txt theirs.txt
done

"$PERF" script -i ours.data --switch-on sched:sched_process_exec --switch-off sched:sched_process_fork -F event >window.txt
expect_match window.txt raw_syscalls:sys_enter
expect_no_match window.txt sched_process_fork
"$PERF" script -i ours.data -F trace: >none.txt
expect_equal "lines with tracepoints hidden" "$(wc -l <none.txt)" 0
