#!/usr/bin/env bash
# script: inlined frames and source lines
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/stacks.sh"
build_nested

# Each sample on one line, without addresses, offsets or directories.
samples() {
	"$PERF" script -i perf.data "$@" | sed -E 's/^\t *[0-9a-f]+ //; s/\+0x[0-9a-f]+//; s/^ +//; s|\(/.*/|(|' |
		awk -v RS= '{ gsub(/\n/, "; "); print }'
}

line_of() {
	grep -nF -m 1 -- "$1" "$WORKLOADS/nested.c" | cut -d: -f1
}

for mode in fp dwarf; do
	"$PERF" record -q -e cpu-clock:u -F 1000 --call-graph "$mode" ./nested 1 100
	samples >default.txt
	expect_match default.txt '; inner \(inlined\); middle \(inlined\); outer \(nested\); run \(nested\)'
	samples --no-inline >plain.txt
	expect_match plain.txt 'cpu-clock:u: ; outer \(nested\); run \(nested\)'
	expect_no_match plain.txt inlined
	samples -F +srcline >lines.txt
	expect_match lines.txt "; middle; nested.c:$(line_of 'inner(sum);') \(inlined\); outer \(nested\); nested.c:$(line_of 'middle(&sum);'); run \(nested\); nested.c:$(line_of 'while (outer()');"
done

"$PERF" script -i perf.data -G -F ip,sym,srcline --full-source-path >flat.txt
expect_match flat.txt "^  /.*/nested.c:($(line_of '*sum += i;')|$(line_of 'i < 200000'))$"
