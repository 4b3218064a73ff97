#!/usr/bin/env bash
# trace sees the calls, paths, descriptors and results that strace sees
. "$(dirname "$0")/lib/common.sh"
. "$(dirname "$0")/lib/trace.sh"
needs_bpf
needs strace python3 git tar make
strace -o /dev/null true || skip "strace cannot trace here"
workload trace-tasks.c -pthread

# Both watch the same run, so every thread's calls must be equal one for one.
agree() {
	rm -f strace.*
	"$PERF" trace --json -o trace.json strace -ff -xx -y -o strace "$@" >/dev/null
	local calls
	calls=$(python3 "$SUITE/lib/trace-vs-strace.py" trace.json strace)
	expect_at_least "calls of $1" "$calls" 100
	echo "$1: $calls calls agree"
}

mkdir -p 'project/with space'
for name in one two three four; do
	echo "int $name(void) { return 1; }" >project/$name.c
	echo "$name" >"project/with space/$name"
done
ln -s one.c project/link
echo 'all: one.o two.o three.o four.o' >project/Makefile
git init -q project
git -C project add Makefile one.c

agree git -C project status
agree tar cf project.tar project
agree env -u MAKEFLAGS make -j4 -C project
agree ./trace-tasks serve
