#!/usr/bin/env bash
# Unwind signals, callbacks, realigned frames, stubs and threads, while recording and after
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/unwinding.sh"

shapes -fuse-ld=bfd
root='main .*_start $'
for mode in dwarf,32768 whole; do
	try() {
		record_user --call-graph "$mode" ./stack_shapes "$1"
		list_stacks perf.data
		expect_stacks "$1 by $mode" "$2" "$3"
		expect_no_match advice truncated
		expect_no_match said truncated
	}
	try plain grind "roomy launch $root"
	try aligned grind "aligned launch $root"
	try deep grind "(recurse ){41}launch $root"
	try signal grind "roomy handler [^ ]+ .*raise interrupted launch $root"
	try callback grind "roomy compare .*sorted launch $root"
	try thread grind 'roomy launch [^ ]+ [^ ]+ $'

	# Wherever these samples fall, the rest of the stack is the same.
	record_user --call-graph "$mode" ./stack_shapes vdso
	list_stacks perf.data
	expect_stacks "the vdso by $mode" '[^ ]*clock_gettime[^ ]*|\[unknown\] [^ ]*clock_gettime[^ ]*' ".*clocked launch $root"
done
