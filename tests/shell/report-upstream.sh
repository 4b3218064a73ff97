#!/bin/bash
# report: the same text as upstream's
# shellcheck source=tests/shell/lib/common.sh
. "$(dirname "$0")/lib/common.sh"
# shellcheck source=tests/shell/lib/call-tree.sh
. "$SUITE/lib/call-tree.sh"
needs_upstream

# Upstream ends with a tip, and some versions add an empty IPC column or call a remainder inlined.
report_of() {
	"$1" report --stdio --no-inline -c alpha,beta "${@:2}" |
		sed -E '/^# *$/d; /\(Tip/d; /^# \.\./d; s/ +IPC .*//; s/ +- +- *$//; s/\] \(inlined\)/]/; s/ +$//'
}

compare() {
	report_of "$UPSTREAM" "$@" >upstream.txt
	report_of "$PERF" "$@" >ours.txt
	expect_match ours.txt '[0-9]'
	cmp -s ours.txt upstream.txt || fail "report $*:"$'\n'"$(diff ours.txt upstream.txt | head -n 40)"
}

RECORDER=$UPSTREAM record_call_tree
compare --no-children -n --show-total-period
compare
compare -g callee
compare -G --sort comm
compare --no-children --sort sym,comm
compare -g fractal,15
compare -g graph,3,2,caller,count
compare -g flat,callee,period --no-children
compare -g folded,caller --no-children
compare -g none -F sample,overhead,comm,sym --no-children
compare -g none -t ';' --no-children
compare -g none --percent-limit 10 --percentage relative
compare -g none --no-children -p '^parse$' -x
compare -g none --no-children -S hash

"$UPSTREAM" record -q -N -o perf.data -e '{page-faults:u,minor-faults:u}' -c 1 -m 128 ./call-tree
compare -n
