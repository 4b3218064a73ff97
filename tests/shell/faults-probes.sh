#!/usr/bin/env bash
# faults: signals and limits leave no stray probes
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/live.sh"
needs_tracepoints
needs cc prlimit
[[ -e /sys/bus/event_source/devices/uprobe ]] || skip "the kernel has no uprobes"
program=steps$$
{
	echo '#include <unistd.h>'
	printf 'void step_%d(void) {}\n' {1..60}
	echo 'int main(void) { for (;; usleep(10000)) step_1(); }'
} >steps.c
cc -O0 -g steps.c -o $program

placed() {
	"$PERF" probe -l 2>/dev/null | count_lines "probe_$program:"
}
has_none() {
	(($(placed) == 0))
}
remove_all() {
	has_none || "$PERF" probe -q -d "probe_$program:*"
}
on_exit remove_all

# Whenever the signal comes, and however few descriptors there are, a set is added whole or not at all.
for limit in 'timeout -s INT 0.003' 'timeout 0.006' 'timeout 0.012' 'prlimit --nofile=5' 'prlimit --nofile=6' env; do
	$limit "$PERF" probe -q -x ./$program 'step_*' 2>said || true
	count=$(placed)
	((count == 60)) || [[ $count == 0 && $limit != env ]] || fail "$count probes of 60 after $limit: $(<said)"
	remove_all
done

# SIGKILL in the middle of the set: -v fills a pipe that nobody reads.
mkfifo full
exec 7<>full
generate <<'EOF'
import fcntl
fcntl.fcntl(7, fcntl.F_SETPIPE_SZ, 4096)
EOF
has_some() {
	! has_none
}
for command in "probe -x ./$program -a" 'trace --probe'; do
	read -ra words <<<"$command"
	[[ $command == probe* ]] && traced=() || traced=("./$program")
	"$PERF" "${words[@]}" 'step_*' -v "${traced[@]}" 2>full &
	await "the first probes" has_some
	expect_between "probes of $command when it is killed" "$(placed)" 1 59
	kill -KILL $!
	await "the removal of half a set" has_none
	read -rN 4096 -t 0.1 -u 7 || true
done

expect_error 'No space left' "$PERF" trace --probe step_1 -o /dev/full ./$program
has_none || fail "a probe is left after a full disk"
for signal in INT TERM KILL; do
	rm -f trace.txt
	"$PERF" trace --probe step_1 --probe step_2 -o trace.txt ./$program &
	tracer=$!
	await "a hit" grep -qs step_1 trace.txt
	expect_equal "probes" "$(placed)" 2
	kill -$signal $tracer
	wait $tracer || true
	[[ $signal == KILL ]] || has_none || fail "a probe is left after SIG$signal"
	await "the removal of the probes" has_none
done
