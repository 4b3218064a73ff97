#!/usr/bin/env bash
# trace gives 32-bit tasks their own system calls
. "$(dirname "$0")/lib/common.sh"
. "$(dirname "$0")/lib/trace.sh"
needs_bpf
needs cc
[[ $(uname -m) == x86_64 ]] || skip "needs x86-64"
cc -m32 -nostdlib -static "$WORKLOADS/trace-i386.S" -o old 2>/dev/null || skip "cannot link a 32-bit program"
./old 2>/dev/null || skip "the kernel does not run 32-bit programs"

"$PERF" trace -o trace.txt ./old
calls_in trace.txt >calls.txt
expect_match calls.txt '^open\(filename: /dev/null, flags: RDWR\) = [0-9]+$'
expect_match calls.txt '^close\(fd: [0-9]+</dev/null>\) = 0$'
expect_match calls.txt '^nanosleep\(rqtp: \{ \.tv_sec: 0, \.tv_nsec: 1500 \}\) = 0$'

calls_of_old() {
	grep ' old/' trace.txt | calls_in - | sed -E 's/^\.\.\. \[continued\]: //' | grep -oE '^\w+' | uniq | xargs
}
"$PERF" trace --no-bpf -o trace.txt env ./old 2>/dev/null
expect_equal "calls without BPF" "$(calls_of_old)" "execve open close nanosleep exit"
"$PERF" trace record -q -o perf.data ./old
"$PERF" trace -i perf.data -o trace.txt 2>/dev/null
expect_equal "calls in a recording" "$(calls_of_old)" "execve open close nanosleep exit"
