#!/bin/bash
# report: the same bytes for 1, 2 and 8 threads
# shellcheck source=tests/shell/lib/common.sh
. "$(dirname "$0")/lib/common.sh"
needs c++

# A compiler has many processes, many rows that tie, addresses without names and broken call chains.
echo '#include <map>
std::map<int, int> numbers{ { 1, 2 } };' >input.cc
"$PERF" record -q -N -o perf.data -e cpu-clock:u -F 2000 --call-graph fp --sample-cpu c++ -c input.cc

for options in "" "-G -s pid" "--no-children -g fractal,5 -s dso,symoff" "-g folded,0 -s cpu,comm" "-g none -s inline -n"; do
	for threads in 1 2 8; do
		# shellcheck disable=SC2086
		PERF_THREADS=$threads "$PERF" report $options >$threads.txt 2>advice.txt
	done
	expect_at_least lines "$(wc -l <1.txt)" 15
	expect_same 1.txt 2.txt
	expect_same 1.txt 8.txt
done
