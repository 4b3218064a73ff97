#!/usr/bin/env bash
# Check open filename arg using perf trace + vfs_getname
. "$(dirname "$0")/lib/common.sh"
. "$(dirname "$0")/lib/trace.sh"
needs_guest
add_getname_probe 'result->name:string'

"$PERF" trace --no-bpf -e 'open*' touch "$PWD/made" 2>trace.txt
expect_match trace.txt "^ +[0-9]+\.[0-9]{3} \( *[0-9]+\.[0-9]{3} ms\): touch/[0-9]+ openat\(dfd: CWD, filename: $PWD/made, \
flags: CREAT\|NOCTTY\|NONBLOCK\|WRONLY, mode: IRUGO\|IWUGO\) += [0-9]+$"
expect_no_match trace.txt 'filename: 0x|pointers'
