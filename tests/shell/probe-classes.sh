#!/usr/bin/env bash
# probe: thunks, destructors and lambdas add no hits, and every name of -F can be probed
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/probe.sh"
needs g++ clang++
own_probes

for build in 'g++ -O0 -g' 'g++ -O2' 'clang++ -O2 -g' 'g++ -O2 -g'; do
	echo "$build"
	$build "$WORKLOADS/probed_classes.cc" -o classes
	add_probes -x classes -- print=Till::print 'end=Till::~Till' outer=receipt 'cast=Till::operator unsigned int() const'
	run_probed ./classes
	expect_equal "hits" "$(cut -d: -f2 hits.txt | sort | paste -sd ' ')" 'cast end outer print'

	mapfile -t names < <("$PERF" probe -x classes -F '*Till* | *receipt*')
	((${#names[@]} > 6)) || fail "too few functions: ${names[*]}"
	"$PERF" probe -x classes "${names[@]/#/--definition=}" >defined
done

add_probes -x classes -- 'text=receipt[abi:cxx11] heading=heading:string'
run_probed ./classes
expect_hits text 'heading="pears"'

# gcc describes nothing inside a thunk that holds a copy of the function.
expect_refusal 254 'such as in non-virtual thunk to Till::print.*: it is in code that the debug data leaves out' \
	-x classes -D 'Till::print copies'
