#!/usr/bin/env bash
# trace prints paths, descriptors, structures and constants
. "$(dirname "$0")/lib/common.sh"
. "$(dirname "$0")/lib/trace.sh"
needs_bpf
workload trace-calls.c

status=0
"$PERF" trace --string-limit 8 -o trace.txt ./trace-calls >expected.txt 2>said.txt || status=$?
expect_equal "standard error" "$(<said.txt)" ""
expect_equal "exit status" "$status" 7
calls_in trace.txt >calls.txt
expect_lines_in_order expected.txt calls.txt
expect_match <(head -n 1 trace.txt) \
	'^     0\.000 \( *[0-9]+\.[0-9]{3} ms\): trace-calls/[0-9]+ execve\(filename: \./trace-calls, argv: \["\./trace-calls"\], envp: 0x'
expect_equal "last line" "$(tail -n 1 calls.txt)" "exit_group(error_code: 7) = ?"

# Buffers stay private unless they are asked for.
"$PERF" trace -e write -o trace.txt sh -c 'echo secret >/dev/null'
expect_match trace.txt 'write\(fd: 1</dev/null>, buf: 0x[0-9a-f]+, count: 7\) += 7$'
