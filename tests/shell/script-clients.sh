#!/usr/bin/env bash
# script: the command lines that other tools run, and what they look for
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/stacks.sh"
build_nested

frame=$'^\t +[0-9a-f]+ outer\\+0x[0-9a-f]+ \\(/.*/nested\\)$'

# cargo flamegraph
"$PERF" record -F 997 --call-graph dwarf,64000 -g -z=1 -o perf.data ./nested 1 80 2>/dev/null
for inlines in --inline --no-inline; do
	"$PERF" script --force "$inlines" -i perf.data >stacks.txt
	expect_match stacks.txt "$frame"
done

# stackcollapse-perf, inferno, speedscope, gprof2dot: a name in column 0, frames after tabs, then a blank line.
expect_match stacks.txt '^nested +[0-9]+ +[0-9]+\.[0-9]{6}: +[0-9]+ [^ ]+: $'
expect_equal "blank lines" "$(grep -c '^$' stacks.txt)" "$(grep -c $'^[^\t]' stacks.txt)"
"$PERF" record -q --sample-cpu -g -o perf.data ./nested 1 80
"$PERF" script -i perf.data -F comm,pid,tid,cpu,time,event,ip,sym,dso,trace >stacks.txt
expect_match stacks.txt '^nested +[0-9]+/[0-9]+ +\[[0-9]{3,}\] +[0-9.]+: [^ ]+: $'
"$PERF" script -i perf.data -F+srcline --addr2line=/nonexistent >stacks.txt
expect_match stacks.txt '^  nested\.c:[0-9]+$'

# Firefox Profiler
"$PERF" script -i perf.data -F +pid --header >stacks.txt
expect_equal "first line" "$(head -n 1 stacks.txt)" '# ========'
expect_match stacks.txt '^nested +[0-9]+/[0-9]+ '
expect_match stacks.txt "$frame"

# hotspot, which starts with the events off and turns them on through the control pipe
"$PERF" version --build-options >options.txt
expect_match options.txt 'zstd: \[ on  \]'
"$PERF" record --help >help.txt 2>&1 || true
for flag in aio sample-cpu switch-events compression-level control; do
	expect_match help.txt "--$flag"
done
mkfifo control ack start
exec 3<>control 4<>ack 5<>start
"$PERF" record -o hotspot.data --call-graph dwarf --event cpu-clock --aio -z --compression-level=1 --sample-cpu \
	--mmap-pages 16M --switch-events -D -1 --control fifo:control,ack -- sh -c 'read -r _ <start; exec ./nested 1 50' 2>record.err &
echo enable >&3
read -r -t 60 -u 4 _ || fail "no answer to enable: $(cat record.err)"
echo >&5
wait $!
"$PERF" script -i hotspot.data --show-switch-events >stacks.txt
expect_match stacks.txt "$frame"
expect_same nested "$(echo "$HOME/.debug$(pwd -P)"/nested/*/elf)"

# Both attach to running programs: cargo flamegraph with -p A,B and hotspot with --pid.
mkfifo go-1 go-2
for attach in '-F 997 --call-graph dwarf,64000 -g -p' '--call-graph dwarf --sample-cpu --pid'; do
	pids=()
	for gate in go-1 go-2; do
		sh -c 'read -r _ <"$0"; exec ./nested 1 80' "$gate" &
		pids+=($!)
	done
	# shellcheck disable=SC2086 # several words
	"$PERF" record $attach "${pids[0]},${pids[1]}" -o attached.data -D -1 --control fifo:control,ack 2>record.err &
	echo enable >&3
	read -r -t 60 -u 4 _ || fail "no answer to enable: $(cat record.err)"
	echo >go-1
	echo >go-2
	wait $!
	wait "${pids[@]}"
	for pid in "${pids[@]}"; do
		"$PERF" script --force -i attached.data --pid "$pid" >stacks.txt
		expect_match stacks.txt "$frame"
	done
done

# llvm-profgen
"$PERF" script --show-mmap-events -F comm,pid -i perf.data >maps.txt
expect_match maps.txt 'PERF_RECORD_MMAP2 [0-9]+/[0-9]+: \[0x[0-9a-f]+\(0x[0-9a-f]+\) @ (0x[0-9a-f]+|0) .*\]: r-xp /.*/nested$'
recording_of branches.data <<'END'
{"tid": 7, "branches": [["f", "g", 2]]}
{"tid": 8, "branches": [["g", "f", 2]]}
{"tid": 9, "branches": [["f", "f", 1]]}
END
"$PERF" script --show-mmap-events -F ip,brstack --pid 7,9 -i branches.data >branches.txt
expect_equal "branch stacks" "$(grep -v PERF_RECORD branches.txt)" \
	' ffffffff81000110 0xffffffff81000210/0xffffffff81000310/P/-/-/0//- 
 ffffffff81000110 0xffffffff81000210/0xffffffff81000210/M/-/-/0//- '

# BOLT
"$PERF" script -f -F pid,ip,brstack -i branches.data >branches.txt
expect_match branches.txt '^ +8  ffffffff81000110 0xffffffff81000310/0xffffffff81000210/P/-/-/0/'
"$PERF" script -f -F pid,event,ip -i branches.data >branches.txt
expect_match branches.txt '^ +7 cycles:  ffffffff81000110$'
status=0
"$PERF" script -f -F pid,event,addr,ip -i branches.data 2>error.txt || status=$?
expect_equal "status without addresses" "$status" 255
expect_match error.txt "Samples for '.*' event do not have ADDR attribute set\. Cannot print 'addr' field\."
"$PERF" script --show-task-events --no-itrace -f -i perf.data >tasks.txt
expect_match tasks.txt 'PERF_RECORD_COMM exec: nested:[0-9]+/[0-9]+$'
expect_match tasks.txt 'PERF_RECORD_FORK\([0-9]+:[0-9]+\):\([0-9]+:[0-9]+\)$'
"$PERF" buildid-list -f -i perf.data >ids.txt
expect_match ids.txt '^[0-9a-f]{16,40} +/.*/nested$'
