#!/usr/bin/env bash
# export: pprof reads our profiles, with lines, inlines and build ids
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/stacks.sh"
needs go readelf
pprof=$(go env GOTOOLDIR)/pprof
[[ -x $pprof ]] || skip "this Go has no ready-built pprof"
build_nested

"$PERF" record -q -e cpu-clock:u -F 2000 --call-graph fp ./nested 2 80
"$PERF" export -i perf.data -o profile.pb.gz
"$pprof" -symbolize=none -raw profile.pb.gz >raw.txt
expect_match raw.txt '^samples/count cpu/nanoseconds'
expect_match raw.txt "^1: .*/nested $(readelf -n nested | awk '/Build ID/ { print $3 }') \[FN\]\[FL\]\[LN\]\[IN\]"
expect_match raw.txt 'comm:\[nested\]'
expect_match raw.txt "^ +middle .*/nested\.c:$(grep -n 'inner(sum);' "$WORKLOADS/nested.c" | cut -d: -f1)[: ]"

"$pprof" -symbolize=none -top -sample_index=samples -nodefraction=0 profile.pb.gz >top.txt
expect_match top.txt " of $("$PERF" script -i perf.data -F tid | wc -l) total"
in_inner=$("$PERF" export -i perf.data --format folded --weight samples | awk '/;inner [0-9]+$/ { sum += $NF } END { print sum }')
expect_match top.txt "^ +$in_inner .* inner \(inline\)$"
