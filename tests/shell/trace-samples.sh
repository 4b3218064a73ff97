#!/usr/bin/env bash
# trace shows tracepoints, faults and stacks, from threads of its own
. "$(dirname "$0")/lib/common.sh"
. "$(dirname "$0")/lib/trace.sh"
needs_bpf
workload trace-tasks.c -pthread -O1 -fno-omit-frame-pointer

"$PERF" trace --no-bpf -o trace.txt sh -c 'exec 5>&1 >/dev/null; echo a >&5; echo b' >output.txt 2>said.txt
expect_match trace.txt "write\(fd: 1<.*/output.txt>, buf: 0x[0-9a-f]+, count: 2\) += 2$"
expect_match trace.txt 'filename: 0x[0-9a-f]+, flags: RDONLY\|CLOEXEC|filename: /etc/ld.so.cache'
expect_equal "writes to the first file" "$(grep -c 'write(fd: 1<.*output.txt>' trace.txt)" 1
grep -q ld.so.cache trace.txt || expect_equal "advice on names" "$(grep -c 'paths are shown as pointers' said.txt)" 1

"$PERF" trace -e sched:sched_process_exec -o trace.txt ./trace-tasks steps >/dev/null
expect_match trace.txt '^     0\.000 trace-tasks/([0-9]+) sched:sched_process_exec\(filename: "\./trace-tasks", pid: \1, old_pid: \1\)$'
expect_equal "lines" "$(wc -l <trace.txt)" 1

# Beside a tracepoint, calls keep their names and their place.
"$PERF" trace -e 'sched:sched_process_exit,*access*' -o trace.txt ./trace-tasks steps >/dev/null
expect_match <(tail -n 2 trace.txt | head -n 1) 'filename: from-inner-step, mode: F\) += -1 ENOENT'
expect_match <(tail -n 1 trace.txt) 'sched:sched_process_exit\(comm: "trace-tasks"'

"$PERF" trace -e sched:sched_process_exec --filter 'filename ~ "*tasks"' -o trace.txt env ./trace-tasks steps >/dev/null
expect_equal "filtered lines" "$(grep -c . trace.txt)" 1

page=$("$PERF" trace -F all --no-syscalls -S -o trace.txt ./trace-tasks steps)
expect_match trace.txt "\( 0\.000 ms\): trace-tasks/[0-9]+ minfault \[inner_step\+0x[0-9a-f]+\] => //anon@$page \(d\.\)$"
expect_match trace.txt " $(grep -c ' minfault ' trace.txt) minfaults"

frames() {
	grep -A 20 -E "$1" trace.txt | sed 1d | awk '/ms\):/ { exit } { print $1 }' | grep -E '_step|^main$' | xargs
}
"$PERF" trace --call-graph dwarf -e '*access*' -o trace.txt ./trace-tasks steps >/dev/null
expect_equal "the stack of a call" "$(frames from-inner-step)" "inner_step outer_step main"
"$PERF" trace --max-stack 2 -e '*access*' -o trace.txt ./trace-tasks steps >/dev/null
expect_equal "a short stack" "$(frames from-inner-step)" inner_step
page=$("$PERF" trace --call-graph fp -F min --no-syscalls -o trace.txt ./trace-tasks steps)
expect_equal "the stack of a fault" "$(frames "@$page ")" "inner_step outer_step main"

needs python3
"$PERF" trace --json -S -F all --call-graph dwarf -e 'sched:sched_process_*,*' --string-limit 20 -o trace.json \
	sh -c $'./trace-tasks steps; cat "\xff\n\\"" || true' &>/dev/null
python3 - <<'PYTHON'
import json
lines = [json.loads(line) for line in open("trace.json", encoding="utf-8")]
call, = (line for line in lines if line.get("args", {}).get("filename") == "from-inner-step")
assert (call["result"], call["error"], call["comm"]) == (-1, "ENOENT", "trace-tasks"), call
assert "outer_step" in [frame["function"] for frame in call["stack"]], call
assert all(any(kind in line for line in lines) for kind in ("event", "fault", "summary"))
PYTHON
