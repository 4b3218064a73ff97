#!/usr/bin/env bash
# annotate counts by instruction, source line and inlined call
. "$(dirname "$0")/lib/common.sh"

mkdir -p source/deep
cp "$WORKLOADS/inlined_twice.c" source/deep/sum.c
needs cc
cc -O1 -g "$PWD/source/deep/sum.c" -o sum
"$PERF" record -q -e cpu-clock:u -F 2000 ./sum

line_of() {
	grep -n -- "$1" source/deep/sum.c | cut -d : -f 1
}
often=$(line_of '; /. often') seldom=$(line_of seldom) slow=$(line_of 'slow line')

# counts < ANNOTATION: "address samples" for each instruction that has some.
counts() {
	awk '$2 == ":" && $1 > 0 { sub(/:.*/, "", $3); print $3, $1 }' | sort
}

"$PERF" annotate --stdio -n checksum >numbers
total=$("$PERF" script -F ip,sym | grep -c ' checksum$')
expect_at_least samples "$total" 100
expect_equal "samples on instructions" "$(counts <numbers | awk '{ sum += $2 } END { print sum }')" "$total"
expect_match numbers "^ +$total +[0-9]+  checksum\$"

# The summary keeps the two call sites apart, the costlier first.
sed -n '/Total/,/^$/s/^ *[0-9]* *[0-9]*  //p' numbers | tail -n +2 | grep -E '^ *mix' >calls
expect_equal "call sites" "$(tr -s ' \n' ' ' <calls)" " mix (inlined at sum.c:$often) mix (inlined at sum.c:$seldom) "
expect_match numbers "┏ mix \(inlined at sum.c:$often\)"
expect_match numbers '┃ ┏ divide \(inlined at sum.c:[0-9]+\)'
expect_match numbers "┃ ┃ sum.c:$slow  return number / divisor;"
expect_match numbers '┃ ┃ u?divq? '
expect_match numbers '(callq|bl) +[0-9a-f]+ <puts@plt>'
expect_match numbers '╰.*↑'
expect_no_match numbers $'\e'

if (needs_upstream) >/dev/null && command -v objdump >/dev/null; then
	"$UPSTREAM" annotate --stdio -n checksum 2>/dev/null | counts >theirs
	counts <numbers >ours
	expect_same ours theirs
fi

"$PERF" annotate --stdio-color always checksum >coloured
expect_at_least "colours of inline instances" "$(grep -oE $'\e\\[[0-9]+m┏' coloured | sort -u | wc -l)" 4
"$PERF" annotate checksum >plain
sed -E $'s/\e\\[[0-9;]*m//g' coloured >uncoloured
expect_same uncoloured plain

"$PERF" annotate --no-inline -s checksum >flat
expect_no_match flat 'inlined|┃'
expect_match flat "sum.c:$often  sum = mix"
"$PERF" annotate --no-source --asm-raw -M intel checksum >bare
expect_no_match bare 'return number'
expect_no_match bare '%r[a-z]x'
expect_match bare ' :  [0-9a-f]+: ([0-9a-f]{2} ){2}'
"$PERF" annotate --no-source --no-inline -n checksum | counts >without-debug-data
counts <numbers >with-debug-data
expect_same without-debug-data with-debug-data
"$PERF" annotate -l -P --no-source --no-inline checksum >lines
expect_match lines "^ +[0-9.]+  /.*/source/deep/sum.c:[0-9]+  "
"$PERF" annotate -q --percent-limit 50% >hottest
expect_equal "functions above the limit" "$(grep -c Disassembly hottest)" 1
expect_equal "a named function below the limit" "$("$PERF" annotate --percent-limit 101 checksum)" ""

PERF_THREADS=1 "$PERF" annotate -q >alone
PERF_THREADS=5 "$PERF" annotate -q >shared
expect_same shared alone

# Source that has moved or changed, and text in it that must not reach the terminal.
mv source/deep moved
"$PERF" annotate checksum >missing
expect_match missing "sum.c:$slow\$"
sed -i $'s/the slow line/\e[2J/' moved/sum.c
touch -d '1 minute' moved/sum.c
"$PERF" annotate --prefix moved --prefix-strip 99 checksum >found
expect_match found "sum.c:$slow \(changed since\)  return number .*x1b\[2J"

expect_error "no samples in 'checksun': did you mean 'checksum'" "$PERF" annotate checksun
expect_error "function that it was inlined into" "$PERF" annotate divide
expect_error 'one function at most' "$PERF" annotate checksum main

# A name whose code is not at hand is still known.
generate <<'END'
from perfdata import IP, PERIOD, TID, TIME, Recording
recording = Recording(IP | TID | TIME | PERIOD)
recording.mmap(1, 7, 0x4000, 0x1000, "//anon")
recording.sample(10, 7, 0x4000)
recording.write("jit.data")
END
mkdir tmp
echo '4000 10 compiled' >tmp/perf-7.map
expect_error 'cannot annotate compiled: the code of .* is not at hand' "$PERF" annotate -i jit.data --symfs . compiled
expect_error "did you mean 'compiled'" "$PERF" annotate -i jit.data --symfs . compile
