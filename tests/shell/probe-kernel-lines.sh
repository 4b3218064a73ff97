#!/usr/bin/env bash
# probe: -L and -V on getname_flags
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/probe.sh"
needs_guest
needs_kernel_source

"$PERF" probe -L getname_flags >lines
expect_match lines '^<getname_flags@.*/fs/namei.c:0>$'
expect_match lines '^      0  getname_flags\(const char __user \*filename'
expect_match lines $'^ +[0-9]+  \tresult->uptr = filename;$'
expect_match lines $'^ +[0-9]+  \tresult->name = kname;$'
expect_match lines $'^         \t/\\*$'
expect_match <(tail -n 1 lines) '^ +[0-9]*  }$'

"$PERF" probe -V "getname_flags:$(line_of getname_flags 'result->uptr = filename')" >variables
expect_match variables $'^\t\tstruct filename\\*\tresult$'
expect_match variables $'^\t\tchar\\*\tfilename$'
