#!/usr/bin/env bash
# trace gives each probed name to its own argument, or to none
. "$(dirname "$0")/lib/common.sh"
. "$(dirname "$0")/lib/trace.sh"
needs_guest
workload trace-calls.c

for argument in 'result->name:string' filename:ustring; do
	add_getname_probe $argument
	rm -rf dir moved
	"$PERF" trace --no-bpf -o trace.txt ./trace-calls >expected.txt || (($? == 7))
	calls_in trace.txt >calls.txt
	grep -E '^(mkdirat|symlinkat|renameat2|linkat)\(' expected.txt >paths.txt
	expect_lines_in_order paths.txt calls.txt
	expect_match calls.txt '^faccessat\(dfd: CWD, filename: 0x12345,'
	expect_match calls.txt '^dup3\(oldfd: 3<dir/file>,'
	expect_match calls.txt '^fsync\(fd: 20<moved>\)'
	expect_match calls.txt '^fsync\(fd: 21\)'
done

"$PERF" trace -e 'probe:vfs_getname*' -o trace.txt touch made
expect_match trace.txt ' touch/[0-9]+ probe:vfs_getname(_[0-9]+)?\(__probe_ip: 0x[0-9a-f]+, pathname: "made"\)$'
"$PERF" trace record -q -o good.data mv made renamed
"$PERF" trace -i good.data -o trace.txt
expect_match trace.txt 'openat\(dfd: CWD, filename: /etc/ld.so.cache,'
expect_match trace.txt 'rename.*oldname: 0x.*newname: 0x'

# This one fires before the store, so it reads the pointer of an earlier call, or NULL.
add_getname_probe 'result->uptr:ustring'
"$PERF" trace --no-bpf -e openat -o trace.txt touch made 2>said.txt
expect_match said.txt 'vfs_getname does not give the name of the current call'
expect_match trace.txt 'filename: 0x.*CREAT'
expect_no_match trace.txt 'filename: [^0]'
"$PERF" record -q -e 'raw_syscalls:*,probe:vfs_getname*' -o bad.data touch made
"$PERF" trace -i bad.data -e openat -o trace.txt 2>said.txt
expect_match said.txt 'vfs_getname does not give the name of the current call'
expect_no_match trace.txt 'filename: [^0]'
