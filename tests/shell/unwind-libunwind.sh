#!/usr/bin/env bash
# libunwind finds the same stacks
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/unwinding.sh"
needs python3

# compare COMMAND...: where libunwind reaches the root, the addresses are the same, and it mostly does.
compare() {
	record_user --call-graph dwarf,32768 "$@"
	for style in libdw libunwind; do
		"$PERF" script -q --no-inline -F ip,sym --unwind-style "$style" | awk -v RS= '{ $1 = $1; print }' >"by-$style"
	done
	expect_equal "samples of $*" "$(wc -l <by-libdw)" "$(wc -l <by-libunwind)"
	paste by-libdw by-libunwind | awk -F '\t' '$2 ~ / _start$/' >whole
	expect_at_least "whole stacks of $*" "$(wc -l <whole)" $(($(wc -l <by-libdw) / 2 + 1))
	# libunwind guesses at frame pointers when a register is below the copy, and so now and then skips a caller.
	awk -F '\t' '$1 != $2 && length($1) <= length($2)' whole >different
	[[ ! -s different ]] || fail "the two differ on $*:"$'\n'"$(head -n 3 different | tr '\t' '\n')"
	expect_at_least "equal stacks of $*" "$(awk -F '\t' '$1 == $2' whole | wc -l)" $(($(wc -l <whole) * 95 / 100))
}

shapes -DFRAME=200
for shape in aligned deep signal callback; do
	compare ./stack_shapes "$shape"
done
compare "$(python3 -c 'import sys; print(sys.executable)')" -c '
import ast, json
for _ in range(15):
    json.dumps(ast.dump(ast.parse(open(ast.__file__).read())))'

expect_error 'neither libdw nor libunwind' "$PERF" script --unwind-style guess
