#!/usr/bin/env bash
# Report last branches and LBR call stacks
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/hwtrace.sh"
traces lbr

report() {
	"$PERF" report --stdio -q "$@" | squeezed | grep .
}

report -i any.data -b -F sample,symbol_from,symbol_to,mispredict --sort symbol_from,symbol_to,mispredict |
	sed 's/\[\.\] //g' | sort >counted
expect_same counted <(sort pairs)
# Naming a key of branches is enough.
expect_equal "cycles" "$(report -i any.data --sort dso_from,dso_to,cycles)" "100.00% first first 3"
report -i any.data --sort addr_to,srcline_from >places
expect_match places ' \[\.\] leaf\+0x0 traced\.c:[0-9]+$'
expect_equal "samples" "$(report -i any.data --no-branch-stack -F sample --sort comm)" "$(wc -l <stacks) first"

# Whoever is in `leaf` came straight from one of its callers, and a loop shows once.
report -i any.data --branch-history --no-inline -g folded,0,count --sort sym >paths
expect_match paths '^[0-9]+ leaf [^;]*;leaf [^;]*;(looping|recurse|work) '
expect_no_match paths '(;[^;]+;[^;]+)\1\1'

stack_rows calls >decoded
expect_same decoded stacks
report -i calls.data -G -g folded,0,count --no-children --sort comm >graph
expect_match graph "^$(grep -c '^looping work _start$' stacks) _start;work;looping$"

expect_error 'no branch stacks' "$PERF" report -i calls.data --stdio --branch-history
expect_error 'no call graphs' "$PERF" report -i any.data --stdio -b -G
expect_error 'no branch trace' "$PERF" script -i any.data --call-trace
