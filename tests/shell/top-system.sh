#!/bin/bash
# top: watches the whole system
# shellcheck source=tests/shell/lib/common.sh
. "$(dirname "$0")/lib/common.sh"
needs_guest

dd if=/dev/zero of=/dev/null bs=1M &
on_exit "kill $!"
"$PERF" top -F 200 -d 2 --iterations 3 -s comm,dso,sym >all.txt
expect_match all.txt '% +dd +\[kernel\.[a-z]+\] +\[k\] [a-z_]+'
"$PERF" top -F 200 -d 2 --iterations 1 -K >user.txt
expect_match user.txt PerfTop
expect_no_match user.txt '\[k\]'
