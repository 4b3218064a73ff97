#!/usr/bin/env bash
# symbols: aliases, labels, gaps and stripped files
. "$(dirname "$0")/lib/common.sh"
. "$(dirname "$0")/lib/symbols.sh"
needs cc strip xz

cat >code.s <<'END'
	.text
	.macro function name, size
	.type \name, %function
	.size \name, \size
\name:
	.endm

	.globl __inner, outer, outer_longer
	.weak weak_and_the_longest
	function local_and_rather_long, 16
	function weak_and_the_longest, 16
	function __inner, 16
	function outer, 16
	function outer_longer, 16
	.zero 8
label_inside:
	.zero 8
	.zero 16	/* a gap */
	function hidden, 16
	.zero 16
label_alone:
	.zero 16
	.globl _ZN2ns4lastEi
	function _ZN2ns4lastEi, 16
	.zero 16
END
cc -shared -nostdlib -Wl,--build-id code.s -o code.so
for offset in 0 12 20 36 52 68; do
	address_of code.so outer "$offset"
done | samples_at code.so code.data

names() {
	names_in code.data "$@" | paste -sd ' '
}
whole='outer_longer outer_longer [unknown] hidden label_alone ns::last'
expect_equal 'full table' "$(names)" "$whole"
expect_equal 'mangled' "$(names --no-demangle)" "${whole% *} _ZN2ns4lastEi"

objcopy --only-keep-debug -K hidden -K label_alone -S code.so mini
strip code.so
expect_equal 'stripped' "$(names)" 'outer_longer outer_longer [unknown] [unknown] [unknown] ns::last'

xz mini
objcopy --add-section .gnu_debugdata=mini.xz code.so
expect_equal 'MiniDebugInfo' "$(names)" "$whole"
