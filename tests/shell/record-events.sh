#!/usr/bin/env bash
# record: events, modifiers, terms and what a sample holds
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/live.sh"
build_errands

"$PERF" record -o p.data ./errands burn 100 2>summary.txt
"$PERF" script -i p.data -F ip,sym >samples.txt
expect_match summary.txt "Captured and wrote [0-9.]+ MB p.data \($(wc -l <samples.txt) samples\)"
expect_at_least "samples of the default event" "$(count_lines ' burn' <samples.txt)" 20
"$PERF" evlist -i p.data >events.txt
expect_match events.txt 'cycles|^cpu-clock(:u)?$'

"$PERF" record -q -e page-faults:u -c 10 --per-thread -o p.data ./errands touch 1000
expect_between "-c 10" "$(touches p.data)" 99 101
"$PERF" record -q -e 'faults/period=1,name=every/u,minor-faults/period=100/u' --per-thread -o p.data ./errands touch 1000
"$PERF" script -i p.data -F event,period,ip,sym >samples.txt
expect_equal "period=1" "$(count_lines '^ *1 +every: .* touch_pages' <samples.txt)" 1000
expect_between "period=100" "$(count_lines '^ *100 +minor-faults.* touch_pages' <samples.txt)" 9 11

# Each page's address, one after the other.
"$PERF" record -q "${FAULTS[@]}" -d -o p.data ./errands touch 3
read -ra pages <<<"$("$PERF" script -i p.data -F addr,ip,sym | awk '$NF == "touch_pages" { printf "%s ", $1 }')"
expect_equal "-d" $((16#${pages[2]} - 16#${pages[0]})) $((2 * $(getconf PAGESIZE)))

attrs -e cpu-clock:u -F 99 --sample-cpu -R --switch-events -k CLOCK_monotonic
expect_match attrs.txt 'sample_freq \}: 99, sample_type: IP\|TID\|TIME\|CPU\|PERIOD\|RAW,'
expect_match attrs.txt 'exclude_kernel: 1.*use_clockid: 1, context_switch: 1.*clockid: 1'
attrs -e cpu-clock:u --call-graph dwarf,64000 -g
expect_match attrs.txt 'CALLCHAIN.*REGS_USER\|STACK_USER.*sample_stack_user: 64000'
attrs -e 'cpu-clock/call-graph=fp,max-stack=9/u,faults/call-graph=no/u' --call-graph dwarf
expect_match attrs.txt '^cpu-clock.*CALLCHAIN.*sample_max_stack: 9'
expect_no_match attrs.txt 'STACK_USER|^faults.*CALLCHAIN'
attrs -e '{cpu-clock,faults}:uS'
expect_equal "members that read counts" "$(count_lines 'READ.*GROUP' <attrs.txt)" 2
expect_no_match attrs.txt '^faults.*sample_freq'
"$PERF" evlist -g -i attrs.data >events.txt
expect_match events.txt '^\{cpu-clock,faults\}$'

"$PERF" record -N -e cpu-clock:u -F 900000000 -o p.data true 2>warning.txt
expect_match warning.txt 'sysctl kernel.perf_event_max_sample_rate=900000000'
expect_error 'kernel allows' "$PERF" record -F 900000000 --strict-freq true
expect_error "did you mean 'cycles'" "$PERF" record -e cylces true
expect_error 'exclude each other' "$PERF" record -F 99 -c 5 true
expect_error 'not sampled' "$PERF" record -e duration_time true
expect_error 'must follow an -e' "$PERF" record -e cs --filter 'a == 1' true
expect_error 'cannot open cpu-clock.*branch' "$PERF" record -e cpu-clock:u -b true
expect_error 'cannot open cpu-clock.*branch' "$PERF" record -e cpu-clock:u --call-graph lbr true
expect_error "unknown kind of branch 'all'" "$PERF" record -j all true
expect_error 'overwrite' "$PERF" record --overwrite true
