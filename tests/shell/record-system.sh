#!/usr/bin/env bash
# record and stat: whole CPUs
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/live.sh"
needs_guest
needs taskset
(($(nproc) > 1)) || skip "needs two CPUs"
build_errands
start_server
record=("$PERF" record -q "${FAULTS[@]}" -m 4M -o p.data)

"${record[@]}" -a sh -c './errands touch 300; ./ask touch 40'
expect_equal "-a" "$(touches p.data)" 340
"$PERF" script -i p.data -F comm,cpu,ip,sym >samples.txt
expect_equal "a thread from before the start" "$(count_lines '^ *server +\[[0-9]+\] .* touch_pages' <samples.txt)" 40

"${record[@]}" -C 1 sh -c 'taskset -c 0 ./errands touch 300; taskset -c 1 ./errands touch 40'
expect_equal "-C" "$(touches p.data)" 40
# The program is mapped on a CPU that is not sampled.
# shellcheck disable=SC2016 # the command expands them
"${record[@]}" -C 1 bash -c 'coproc taskset -c 0 ./errands serve; echo touch 9 >&"${COPROC[1]}"; read -r <&"${COPROC[0]}"
	taskset -apc 1 $! >/dev/null; echo touch 50 >&"${COPROC[1]}"; read -r <&"${COPROC[0]}"'
expect_equal "after a move" "$(touches p.data)" 50

"$PERF" record -q -e cpu-clock -F 99 -a -o p.data sleep 0.5
"$PERF" script -i p.data -F comm,ip,sym,dso >samples.txt
expect_match samples.txt ' [a-z_]+ \(.*(kernel.kallsyms|vmlinux)'

pinned=(-e faults:u taskset -c 1 ./errands touch 5000)
"$PERF" stat -a -A -x , "${pinned[@]}" 2>counts.csv
expect_between "CPU 1" "$(awk -F , '$1 == "CPU1" { print $2 }' counts.csv)" 5000 6000
expect_between "CPU 0" "$(awk -F , '$1 == "CPU0" { print $2 }' counts.csv)" 0 1000
for unit in core:S0-D0-C0 die:S0-D0 socket:S0 node:N0; do
	"$PERF" stat record -o stat.data -a "--per-${unit%:*}" -x , "${pinned[@]}" 2>counts.csv
	expect_match counts.csv "^${unit#*:},[0-9]+,[0-9]+,,faults:u,"
	expect_between "by $unit" "$(awk -F , '{ n += $3 } END { print n }' counts.csv)" 5000 7000
	"$PERF" stat report -i stat.data -x , 2>stored.csv
	expect_same stored.csv counts.csv
done
"$PERF" stat -a --per-thread -x , -e faults:u ./ask touch 5000 2>counts.csv
expect_match counts.csv "^server-$server_tid,500[0-9],"
"$PERF" stat -C 0 true 2>counts.txt
expect_match counts.txt "stats for 'CPU\(s\) 0'"
expect_match counts.txt 'msec cpu-clock .* CPUs utilized'

# The server alone goes into a cgroup.
if ! grep -qE '^[^ ]+ [^ ]+ cgroup2? ' /proc/self/mounts; then
	mkdir hierarchy
	mount -t cgroup2 none hierarchy
	on_exit "umount '$PWD/hierarchy'"
	echo +pids >hierarchy/cgroup.subtree_control
fi
hierarchy=$(awk '$3 == "cgroup" && $4 ~ /perf_event/ || $3 == "cgroup2" && !found { found = $2 } END { print found }' /proc/self/mounts)
group=perftest-$$
mkdir "$hierarchy/$group"
on_exit "stop_server; rmdir '$hierarchy/$group'"
echo "$server_pid" >"$hierarchy/$group/cgroup.procs"
both=(sh -c './errands touch 300; ./ask touch 40')
"${record[@]}" -G "$group" -a "${both[@]}"
expect_equal "-G" "$(touches p.data)" 40
"$PERF" stat -a -x , -e faults:u,faults:u -G "$group," "${both[@]}" 2>counts.csv
expect_match counts.csv "^4[0-5],,faults:u,$group,[0-9]+,"
expect_match counts.csv '^[0-9]{3,},,faults:u,,[0-9]+,'
expect_error 'cannot open the cgroup .*/absent' "$PERF" stat -a -e cs -G absent true
expect_error 'add -a' "$PERF" stat -e cs -G "$group" true
