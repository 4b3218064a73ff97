#!/usr/bin/env bash
# trace selects by name, outcome, duration, path and count
. "$(dirname "$0")/lib/common.sh"
. "$(dirname "$0")/lib/trace.sh"
needs_bpf

# names OPTIONS...: the calls that a small script is seen to make, once each.
names() {
	"$PERF" trace -o trace.txt "$@" sh -c 'cd sub; cat ../wanted.conf ../other missing.conf; true' >/dev/null 2>&1
	calls_in trace.txt | grep -oE '^\w+' | sort -u | xargs
}
mkdir sub
echo text | tee wanted.conf >other

expect_equal "a list" "$(names -e 'chdir, CLOSE' -e exit_group)" "chdir close exit_group"
expect_equal "a glob" "$(names -e 'opena*')" openat
expect_equal "an exception" "$(names -e 'c[hl][do]*,!clo*')" chdir
names -e '!close,mmap' >seen.txt
expect_match seen.txt 'chdir.*openat'
expect_no_match seen.txt '\b(close|mmap)\b'
names -e file >seen.txt
expect_match seen.txt 'chdir.*execve.*openat'
expect_no_match seen.txt 'close|mmap'

names --failure >/dev/null
expect_match trace.txt 'filename: missing.conf, flags: RDONLY\) += -1 ENOENT \(No such file or directory\)$'
expect_no_match trace.txt '= [0-9?]|\.\.\.'

names --path "$(pwd -P)/wanted.*" >/dev/null
expect_match trace.txt 'openat\(dfd: CWD, filename: \.\./wanted.conf,'
expect_match trace.txt 'close\(fd: 3</.*/wanted.conf>\)'
expect_equal "lines about other files" "$(grep -vc wanted.conf trace.txt)" 0
names --path '*.conf' -e openat >/dev/null
expect_equal "files by suffix" "$(grep -oE '\w+\.conf' trace.txt | grep -E 'wanted|missing' | xargs)" "wanted.conf missing.conf"

"$PERF" trace -o trace.txt --duration 150 sleep 0.2
expect_match trace.txt '\( *[0-9]{3,}\.[0-9]{3} ms\): sleep/[0-9]+ clock_nanosleep\(.*\.tv_nsec: 20000000[01] '
expect_no_match trace.txt '\( ?[0-9]{1,2}\.[0-9]{3} ms\)'

"$PERF" trace -o trace.txt --max-events 3 sleep 1000
expect_equal "lines under --max-events" "$(wc -l <trace.txt)" 3

# The parent cannot return from wait4 before its child's last call.
"$PERF" trace -o trace.txt -e wait4,exit_group sh -c 'sleep 1; true'
calls_in trace.txt >calls.txt
expect_match calls.txt '^wait4\(upid: -1, .*\) \.\.\.$'
expect_match calls.txt '^\.\.\. \[continued\]: wait4\(\)\) = [0-9]+$'

"$PERF" trace -T --show-cpu --no-comm -e exit_group true 2>trace.txt
expect_match trace.txt '^ *[1-9][0-9]*\.[0-9]{3} \[[0-9]{3}\] \( {9}\): [0-9]+ exit_group\(\) += \?$'

status=0
# shellcheck disable=SC2016 # for the traced shell
"$PERF" trace -o /dev/null sh -c 'kill -USR1 $$' || status=$?
expect_equal "status after a signal" $status 138
expect_error "unknown system call 'opnat': did you mean 'openat'" "$PERF" trace -e opnat true
expect_error 'cannot run \./absent' "$PERF" trace ./absent
expect_error 'nothing to trace' "$PERF" trace --no-syscalls true
expect_error 'none of maj, min and all' "$PERF" trace -F some true
expect_error 'No space left' "$PERF" trace -o /dev/full true
expect_error 'sched' "$PERF" trace --sched true
