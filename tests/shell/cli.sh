#!/usr/bin/env bash
# Give help, suggestions and build options
. "$(dirname "$0")/lib/common.sh"

"$PERF" help >commands
for command in $("$PERF" --list-cmds); do
	expect_match commands "^  $command "
	[[ $command == help ]] && continue
	"$PERF" "$command" -h >usage
	expect_match usage "^Usage: perf $command"
	"$PERF" help "$command" | cmp - usage
done

expect_error "unknown command 'reprot': did you mean 'report'" "$PERF" reprot
expect_error "unknown option --inptu: did you mean --input" "$PERF" evlist --inptu x
expect_error "'c2c' is an upstream command that is not implemented" "$PERF" c2c
expect_equal "lines" "$(wc -l <error.txt)" 1

"$PERF" version --build-options >out
expect_match out '^perf version [0-9]'
expect_match out 'zstd: \[ on  \]'
"$PERF" check feature -q zstd,LibElf >out
expect_equal "quiet check" "$(<out)" ""
if "$PERF" check feature zstd,libpython >out; then fail "libpython is not built in"; fi
expect_match out 'libpython: \[ OFF \]'

generate <<'PY'
from perfdata import *
rec = Recording()
rec.comm(1, 7, b"a\x1b[2J\nb\xc2\x9b")
for time in range(2, 50000):
    rec.sample(time, 7, time)
rec.write("perf.data")
PY

status=0
"$PERF" script 2>said | head -n 1 >first || status=$?
expect_equal "status after a closed pipe" "$status" 141
expect_equal "message after a closed pipe" "$(<said)" ""
expect_match first 'a\\x1b\[2J\\x0ab\\xc2\\x9b +7 '

"$PERF" evlist -F >out
expect_equal "evlist" "$(<out)" "cpu-clock: sample_period=1"
"$PERF" report --stats >out
expect_match out 'SAMPLE events: +49998 '
"$PERF" report --tasks >out
expect_match out '^ +7 +7 +-1 \| a\\x1b'
"$PERF" report --header-only >out
expect_match out '^# hostname : generated$'
"$PERF" report -D >out
expect_equal "dumped samples" "$(grep -c PERF_RECORD_SAMPLE out)" 49998

needs script
script -qec "PERF_PAGER='sed s/^/paged:/' $PERF report --stdio --sort pid" /dev/null >out
expect_match out '^paged:.*100.00%'
script -qec "PERF_PAGER='sed s/^/paged:/' $PERF --no-pager report --stdio --sort pid" /dev/null >out
expect_no_match out 'paged:'
