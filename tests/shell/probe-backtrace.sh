#!/usr/bin/env bash
# probe: a uprobe has its backtrace, and a faulted string says so
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/probe.sh"
own_probes
workload probed.c

add_probes -x probed -- 'hit=label_of'
"$PERF" record -q -e "$GROUP:hit" --call-graph dwarf -o stacks.data ./probed 2>/dev/null
"$PERF" script -i stacks.data -F ip,sym |
	awk -v RS= '{ stack = $2; for (i = 4; i <= NF && $(i - 2) != "main"; i += 2) stack = stack "<" $i; print stack }' >stacks
expect_equal "stacks" "$(paste -sd ' ' stacks)" 'label_of<main label_of<main label_of<main label_of<relabel<main'

"$PERF" probe -q -d "$GROUP:hit"
add_probes -x probed -- 'null=take_order order->next->next->label:string after=order->label:string'
run_probed ./probed
expect_match hits.txt ':null: .* label=\(fault\) after="pear"$'
