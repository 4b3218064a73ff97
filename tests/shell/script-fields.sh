#!/usr/bin/env bash
# script: every form of -F, on generated samples
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/stacks.sh"

recording_of perf.data <<'END'
{"comm": "a\u001b[2J", "period": 5, "stack": ["main", "work"], "addr": 4096, "weight": 9, "data_src": 9262072130, "branches": [["work", "main", 4194498], ["main", "work", 1]]}
{"comm": "a\u001b[2J", "period": 6, "stack": ["main"], "addr": 0, "weight": 0, "data_src": 0, "branches": []}
END

# prints EXPECTED ARGUMENTS...: the first lines of the output.
prints() {
	local expected=$1
	shift
	"$PERF" script -i perf.data --kallsyms perf.data.kallsyms "$@" >out.txt
	expect_equal "script $*" "$(head -n "$(wc -l <<<"$expected")" out.txt)" "$expected"
}

kernel='([kernel.kallsyms])'
prints "        a\\x1b[2J       7     1.000000:          5 cycles:  ffffffff81000110 work+0x10 $kernel" -G
prints "a\\x1b[2J       7     1.000000:          5 cycles: "$'\n\t'"ffffffff81000110 work+0x10 $kernel"$'\n\t'"ffffffff81000210 main+0x10 $kernel"
prints $'\n\tffffffff81000110 work\n\n\n\tffffffff81000210 main' -F ip,sym --stop-bt work
prints '      7/7       K         1.000000000: ' -F pid,tid,misc,time --ns
prints $'    0.000000: \n    0.001000: ' -F time --reltime
prints '      7 cycles:  ffffffff81000110 work' -G -F -comm,-time -F -period,-symoff,-dso
prints '      7 ' -F ' HW: Tid, '
prints '      7 ' -F comm -F hw:tid -F sw:pid
prints '            1000       228100142 |OP LOAD|LVL L1 hit|SNP None|TLB L1 hit|LCK No|BLK  N/A                          9' -F addr,data_src,weight

prints ' 0xffffffff81000110/0xffffffff81000210/P/-/-/12/CALL/-  0xffffffff81000210/0xffffffff81000110/M/-/-/0//- ' -F brstack
prints 'work+0x10/main+0x10/P/-/-/12/CALL/- main+0x10/work+0x10/M/-/-/0//- ' -F brstacksym

expect_error "unknown field 'smy': did you mean 'sym'" "$PERF" script -F smy
expect_error 'not both' "$PERF" script -F comm,+pid
expect_error "'metric' is not implemented" "$PERF" script -F +metric
expect_error "unknown kind of event 'tarce'" "$PERF" script -F tarce:tid
expect_error 'exclude each other' "$PERF" script --reltime --deltatime
expect_error 'record with -k' "$PERF" script -i perf.data -F +tod
