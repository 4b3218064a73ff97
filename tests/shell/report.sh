#!/bin/bash
# report: sums, sort keys, filters and call graphs of a known call tree
# shellcheck source=tests/shell/lib/common.sh
. "$(dirname "$0")/lib/common.sh"
# shellcheck source=tests/shell/lib/call-tree.sh
. "$SUITE/lib/call-tree.sh"

record_call_tree

# expect_report OPTIONS... <<< ROWS
expect_report() {
	"$PERF" report -i perf.data -c alpha --percentage relative "$@" | rows >actual.txt
	cat >expected.txt
	cmp -s actual.txt expected.txt || fail "report $*:"$'\n'"$(diff actual.txt expected.txt)"
}

# Recursion counts once, and an inlined function is a caller but not a sample's own row.
expect_report -g none -n -s sym <<'END'
100.00% 0.00% 0 [.] main
100.00% 0.00% 0 [.] run
69.00% 69.00% 690 [.] hash
57.00% 16.00% 160 [.] render
54.00% 0.00% 0 [.] blend (inlined)
43.00% 7.00% 70 [.] parse
25.00% 8.00% 80 [.] walk
END
expect_report -g none -s inline --no-children <<'END'
69.00% [.] hash
13.00% [.] blend (inlined)
8.00% [.] walk
7.00% [.] parse
3.00% [.] render
END
line_of() { grep -nE "^\s+FAULT\($1\);" "$WORKLOADS/call-tree.c" | cut -d: -f1; }
expect_report -g none -F sample,srcline --no-children --percent-limit 10 <<END
690 call-tree.c:$(line_of count)
130 call-tree.c:$(line_of 130)
END
expect_report -g none -s sym --no-children --percent-limit 50% <<<'69.00% [.] hash'
expect_report -g none -s srcfile --no-children <<<'100.00% call-tree.c'

expect_report -G --no-children -s comm -g graph,10,count <<'END'
100.00% alpha
|
---main
run
|
|--570--render
| |
| --540--blend (inlined)
| |
| --410--hash
|
--430--parse
|
|--250--walk
| |
| --230--walk
| |
| --210--walk
| |
| --190--walk
| |
| --170--hash
|
--110--hash
END
expect_report --no-children --no-inline -s sym -g fractal,20 hash <<'END'
69.00% [.] hash
|
|--59.42%--render
| run
| main
|
|--24.64%--walk
| walk
| walk
| walk
| parse
| run
| main
--15.94%--[...]
END
expect_report --no-children -s comm -g folded,0,2,caller,count <<'END'
100.00% alpha
410 main;run;render;blend (inlined);hash
170 main;run;parse;walk;walk;walk;walk;hash
END
"$PERF" report -c alpha -g folded,srcline --no-children >lines.txt
expect_match lines.txt "% blend call-tree.c:$(line_of 130) \\(inlined\\);render call-tree.c:[0-9]+;run "

expect_report --butterfly walk <<'END'
25.00% 100.00% caller [.] parse [call-tree]
23.00% 92.00% caller [.] walk [call-tree]
25.00% 100.00% ==> [.] walk [call-tree]
8.00% 32.00% self [.] walk [call-tree]
23.00% 92.00% callee [.] walk [call-tree]
17.00% 68.00% callee [.] hash [call-tree]
END
expect_report -g none --no-children -s parent -p '^(parse|render)$' <<'END'
57.00% render
43.00% parse
END
expect_report -g none --no-children -s sym --ignore-callees '^parse$' <<'END'
43.00% [.] parse
41.00% [.] hash
16.00% [.] render
END

# Keys that split rows lose no sample.
for key in pid tid tgid dso symoff cpu time trace period; do
	"$PERF" report -c alpha,beta -g none --no-children -F "sample,$key" --time-quantum 1ms | rows >split.txt
	expect_equal "samples by $key" "$(awk '{ sum += $1 } END { print sum }' split.txt)" 1580
done

expect_error "unknown sort key 'smy'.*'sym'" "$PERF" report -s smy
expect_error "'fractl'.*'fractal'" "$PERF" report -g fractl
expect_error "did you mean 'render'" "$PERF" report --butterfly rend
expect_error "no regular expression" "$PERF" report -p '('
expect_error "needs a terminal" "$PERF" report --tui
"$PERF" record -q -N -e page-faults:u -c 1 -o flat.data ./call-tree $'a\e[31m,b'
expect_error "no call chains" "$PERF" report -i flat.data -g graph

# A name is text, and one field.
"$PERF" report -i flat.data -s comm -t , -q >names.txt
expect_match names.txt ',a\\x1b\[31m\.b *$'
