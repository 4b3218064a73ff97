#!/usr/bin/env bash
# record and stat: as an ordinary user
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/live.sh"
paranoia=$(</proc/sys/kernel/perf_event_paranoid)
((paranoia == 2)) || skip "kernel.perf_event_paranoid is $paranoia, not 2"
build_errands
user=()
if ((EUID == 0)); then
	needs setpriv
	user=(setpriv --reuid=65534 --regid=65534 --clear-groups)
	chmod 777 .
	cp "$PERF" perf
	PERF=$PWD/perf
	"${user[@]}" "$PERF" version >/dev/null || skip "other users cannot reach $PWD"
fi

"${user[@]}" "$PERF" record -o p.data ./errands burn 100 touch 5000 2>summary.txt
expect_no_match summary.txt 'warning'
"${user[@]}" "$PERF" script -i p.data -F event,ip,sym,dso >samples.txt
expect_at_least "samples" "$(count_lines 'u/?: .* burn' <samples.txt)" 20
expect_no_match samples.txt kernel

# Rings shrink to what may be locked, and say so only if their size was asked for.
(
	ulimit -l 0
	"${user[@]}" "$PERF" record -e faults -c 1 -m 1G -o p.data ./errands touch 100 2>summary.txt
	expect_match summary.txt 'sysctl kernel.perf_event_mlock_kb='
	expect_equal "with smaller rings" "$(touches p.data)" 100
	"${user[@]}" "$PERF" record -e faults -c 1 --call-graph dwarf,64 -o p.data ./errands touch 100 2>summary.txt
	expect_no_match summary.txt mlock
	expect_equal "with the default rings" "$(touches p.data)" 100
)

"${user[@]}" "$PERF" stat -x , -e faults ./errands touch 1000 2>counts.csv
expect_between "faults:u" "$(counted faults:u)" 1000 1500

# A count of 0 would look true.
"${user[@]}" "$PERF" stat -x , -e cs sleep 0.01 2>counts.csv
expect_equal "context switches" "$(counted cs:u)" '<not supported>'
expect_error 'sysctl kernel.perf_event_paranoid=1' "${user[@]}" "$PERF" record -e cs true

for command in record stat; do
	expect_error 'sysctl kernel.perf_event_paranoid=0' "${user[@]}" "$PERF" "$command" -e cs -a true
	expect_error 'sysctl kernel.perf_event_paranoid=1' "${user[@]}" "$PERF" "$command" -e cs:k true
	((EUID != 0)) || expect_error "task $$ belongs to another user" "${user[@]}" "$PERF" "$command" -e cs -p $$ true
done
mkdir -m 555 closed
expect_error 'cannot create closed/p.data: Permission denied' "${user[@]}" "$PERF" record -o closed/p.data true
