#!/usr/bin/env bash
# A stack is whole or is said to be truncated, with the cause and the fix
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/unwinding.sh"

# expect_advice REGEX: record, script and report all say it, and -q silences them.
expect_advice() {
	"$PERF" report --stdio >/dev/null 2>reported
	for file in said advice reported; do
		tr -d '\n' <"$file" >joined
		expect_match joined "[0-9]+% of stacks are truncated, (all|most often) in $1"
	done
	"$PERF" script -q >/dev/null 2>quiet
	expect_no_match quiet .
}

try() {
	record_user --call-graph "$@"
	list_stacks perf.data
}

with_pointers=(-fno-omit-frame-pointer -momit-leaf-frame-pointer)
shapes "${with_pointers[@]}" -DFRAME=100000
try dwarf ./stack_shapes
expect_stacks "a frame larger than the copy" grind 'roomy $'
expect_advice 'roomy \(stack_shapes\): the 8192 bytes .* plain -g'
try whole ./stack_shapes
expect_stacks "frame pointers past the copy" grind 'roomy launch main '
expect_no_match advice 'truncated|function name'
expect_no_match said 'truncated|function name'

shapes "${with_pointers[@]}" -DFRAME=3000
try whole,8192 ./stack_shapes deep
expect_stacks "many frames past the copy" grind '(recurse ){41}launch main '

shapes -DFRAME=100000
try whole ./stack_shapes
expect_stacks "no frame pointers past the copy" grind 'roomy $'
expect_advice 'roomy \(stack_shapes\): the copy of the stack ends .* -fno-omit-frame-pointer'

shapes "${with_pointers[@]}" -DFRAME=64
try fp ./stack_shapes
expect_stacks "a frameless leaf" grind 'roomy launch main '
expect_no_match advice 'truncated|function name'
list_stacks perf.data --no-leaf-callers
[[ $(uname -m) != x86_64 ]] || expect_stacks "the chain as recorded" grind 'launch main '
expect_match advice 'grind \(stack_shapes\): it sets up no frame'

shapes -DFRAME=64
try fp ./stack_shapes
expect_advice '.*stack_shapes.* plain -g'

shapes -DFRAME=64 -g0 -fno-asynchronous-unwind-tables -fno-unwind-tables
try dwarf ./stack_shapes
expect_advice 'grind \(stack_shapes\): it has neither an unwind table nor a frame pointer'

shapes -s
try whole ./stack_shapes
expect_no_match advice truncated
for file in said advice; do
	expect_match "$file" '[0-9]+% of samples have no function name'
	expect_match "$file" '[0-9]+% in stack_shapes: .*stripped'
done
