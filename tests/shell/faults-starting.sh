#!/usr/bin/env bash
# faults: no command or target, a full disk, few descriptors
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/live.sh"
needs prlimit
build_errands
commands=("record -q -N ${FAULTS[*]}" 'stat -e page-faults:u')
! has_tracepoints || commands+=('trace -e getpgid' 'trace --no-bpf -e getpgid')

# A process that has ended is still in /proc until its parent waits for it.
# shellcheck disable=SC2016 # the inner shell expands them
sh -c 'sh -c "until grep -q sleep /proc/$$/comm; do sleep 0.02; done" & echo $! >zombie; exec sleep 600' &
await "a process id" test -s zombie
await "a zombie" grep -qE '^State:\s+Z' "/proc/$(<zombie)/status"

: >unrunnable
for command in "${commands[@]}"; do
	read -ra words <<<"$command"
	expect_error 'cannot run ./absent: No such file' "$PERF" "${words[@]}" -o out ./absent
	expect_error 'cannot run ./unrunnable: Permission denied' "$PERF" "${words[@]}" -o out ./unrunnable
	expect_error 'cannot write .*: No space left' "$PERF" "${words[@]}" -o /dev/full ./errands call 1
	expect_error "task $(<zombie) has ended" timeout 60 "$PERF" "${words[@]}" -o out -p "$(<zombie)"
done
expect_error "task $(<zombie) has ended" timeout 60 "$PERF" top -e page-faults:u --stdio -p "$(<zombie)"

# Whenever the target ends, so does the run, with a result or with the cause.
for command in "${commands[@]}"; do
	read -ra words <<<"$command"
	for lifetime in 0.002 0.005 0.02 0.06; do
		sleep $lifetime &
		timeout 60 "$PERF" "${words[@]}" -o out -p $! 2>said || expect_match said 'has ended|there is no process'
		expect_no_match said 'Sanitizer|runtime error'
	done
done

"$PERF" record -q -N "${FAULTS[@]}" ./errands touch 10
expect_error 'No space left' "$PERF" export --format folded -o /dev/full
(trap '' XFSZ && ulimit -f 1 && expect_error 'File too large' "$PERF" archive -o cut.tar.zst)
expect_equal "what archive left" "$(find . -name 'cut.tar*' -o -name '.perf-*')" ''
for command in 'report --stdio' script 'probe -x errands -F'; do
	expect_error 'No space left' sh -c "exec \"\$PERF\" $command >/dev/full"
done

# With any number of descriptors, the result is whole or the refusal says why.
start_server
cpus=$(getconf _NPROCESSORS_ONLN)
for command in "${commands[@]}"; do
	read -ra words <<<"$command"
	refusals=0
	for limit in 16 $((16 + 2 * cpus)) $((21 + 2 * cpus)) $((30 + 2 * cpus)) $((64 + 4 * cpus)) 16:; do
		rm -f out
		if ! prlimit --nofile="$limit" "$PERF" "${words[@]}" -o out -p "$server_pid" ./ask touch 50 call 7 2>said; then
			expect_match said '[Tt]oo many open files|descriptors, and the limit is'
			[[ $limit != *: ]] || fail "$command did not raise its soft limit: $(<said)"
			refusals=$((refusals + 1))
			continue
		fi
		case $command in
		record*) expect_equal "named samples with $limit descriptors" "$(touches out)" 50 ;;
		stat*) expect_match out ' 5[0-9] +page-faults' ;;
		trace*) expect_equal "calls with $limit descriptors" "$(count_lines ' server/[0-9]+ getpgid\(' <out)" 7 ;;
		esac
		expect_no_match said 'Invalid argument|hides'
	done
	expect_between "refusals of $command" "$refusals" 1 4
done
