#!/usr/bin/env bash
# probe: each call fires once, in inlined, split and cloned code
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/probe.sh"
needs gcc clang nm
own_probes
gcc -O2 -g "$WORKLOADS/probed.c" -o probed
nm probed >symbols
expect_match symbols 'complain\.part\.0$'
expect_match symbols 'scale\.constprop\.0$'

late=$(line_of complain '"shop %s' -x probed)
store=$(line_of relabel 'order->label = label' -x probed)
add_probes -x probed -- \
	'inlined=add_tax cents rate' \
	'split=complain level' \
	"late=complain:$late" \
	'constant=scale factor' \
	'pattern=ring;sink?=cents*' \
	"stale=relabel:$store order->label:string"
expect_match added.txt "fires before its line runs, so at line $store 'order->label'"
expect_match added.txt "^Probe line $((store + 1)) "
add_probes -x probed -- "fresh=relabel:$((store + 1)) order->label:string" "early=relabel:$store label:string"
expect_no_match added.txt 'before'
run_probed ./probed
expect_hits inlined 'cents=250 rate=19|cents=250 rate=7|cents=251 rate=19|cents=251 rate=7|cents=252 rate=19|cents=252 rate=7'
expect_hits split 'level=1|level=2|level=3|level=5'
expect_equal "hits in the split-off part" "$(grep -c :late: hits.txt)" 3
expect_hits constant 'factor=3|factor=3|factor=3'
expect_equal "hits on two lines" "$(grep -c :pattern: hits.txt)" 6
expect_hits stale 'label="pear"'
expect_hits fresh 'label="corner"'

# A value that the kernel cannot work out is never replaced by another.
expect_refusal 254 "cannot read 'doubled' at add_tax: it is (computed|optimized out)" -x probed -D 'add_tax doubled'
expect_refusal 254 "'order->change' .*signed" -x probed -D 'take_order order->change'
"$PERF" probe -x probed -V add_tax >variables
expect_match variables $'^\t\tint\tdoubled\t\\(cannot be read'
expect_match variables $'^\t\tint\trate$'
expect_refusal 254 'at 2 places, and --max-probes allows 1' -x probed --max-probes 1 -D add_tax
expect_refusal 237 'always inlined' -x probed --no-inlines -D add_tax
expect_refusal 254 'always inlined' -x probed -D 'add_tax%return'

# Each of these is run 7 times, however the compiler has copied and ordered it.
for compiler in gcc clang; do
	$compiler -O2 -g "$WORKLOADS/detours.c" -o detours
	add_probes -x detours -- entered_twice=settle cold_first=count_down \
		"copied_line=close_till:$(line_of close_till 'note(9)' -x detours)"
	run_probed ./detours
	for event in entered_twice cold_first copied_line; do
		expect_equal "$event by $compiler" "$(grep -c ":$event:" hits.txt)" 7
	done
done
