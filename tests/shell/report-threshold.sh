#!/usr/bin/env bash
# report: a threshold hides light branches, and changes no other
. "$(dirname "$0")/lib/common.sh"

# 1,000 samples of period 1, in a few heavy functions and many light ones, which call heavy ones too.
generate <<'END'
import random
from perfdata import CALLCHAIN, CONTEXT_USER, IP, PERIOD, TID, TIME, Recording
random.seed(1)
recording = Recording(IP | TID | TIME | PERIOD | CALLCHAIN)
recording.mmap(1, 7, 0x10000, 0x10000, "//anon")
for time in range(10, 1010):
    functions = [random.randrange(3 if random.random() < 0.8 else 200) for _ in range(random.randint(1, 4))]
    chain = [0x10001 + 16 * function for function in functions]
    recording.sample(time, 7, chain[0], (CONTEXT_USER, *chain))
recording.write("perf.data")
END
mkdir tmp
for ((i = 0; i < 200; i++)); do
	printf '%x 10 f%d\n' $((0x10000 + 16 * i)) $i
done >tmp/perf-7.map

# chains SETTINGS: "row count chain" for each chain.
chains() {
	"$PERF" report -q --stdio --symfs . -s sym -g "$1" | awk '/%/ { row = $NF; next } NF { print row, $0 }'
}

for order in caller callee; do
	chains "folded,0,$order,count" | awk '$2 >= 10' >expected
	expect_at_least "chains of 1%" "$(wc -l <expected)" 20
	chains "folded,1,$order,count" >shown
	expect_same shown expected
done
