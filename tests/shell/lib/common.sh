# shellcheck shell=bash
# Sourced by every test. `perf test` starts each one in an empty scratch directory, which is also HOME and TMPDIR,
# with PERF naming the binary under test. When the test ends, its processes are killed and the directory is removed.
set -euo pipefail
trap 'echo "line $LINENO failed: $BASH_COMMAND" >&2' ERR
trap 'exit 1' INT TERM
: "${PERF:?run this through perf test}"
SUITE=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
WORKLOADS=$SUITE/workloads
UPSTREAM=${UPSTREAM_PERF:-/usr/bin/perf}
export LC_ALL=C.UTF-8 DEBUGINFOD_URLS='' PERF_PAGER=cat

fail() {
	echo "$*" >&2
	exit 1
}

# skip REASON
skip() {
	echo "$*"
	exit 2
}

# on_exit COMMAND: undoes something outside the scratch directory, such as a probe.
undo_list=:
on_exit() {
	undo_list="{ $*; } || true; $undo_list"
	trap 'eval "$undo_list"' EXIT
}

# needs PROGRAM...
needs() {
	local program
	for program; do
		command -v "$program" >/dev/null || skip "$program is not installed"
	done
}

needs_root() {
	((EUID == 0)) || skip "needs root"
}

# Upstream perf, as $UPSTREAM, to compare with.
needs_upstream() {
	[[ $("$UPSTREAM" kallsyms -h 2>&1) != *"not implemented"* ]] || skip "$UPSTREAM is not upstream perf"
	"$UPSTREAM" version >/dev/null 2>&1 || skip "upstream perf is not installed"
}

# For kprobes and system-wide events. `make test-guest` runs the tests that call this in a virtual machine.
needs_guest() {
	needs_root
	[[ -e /sys/bus/event_source/devices/kprobe ]] || skip "the kernel has no kprobes: see make test-guest"
}

# workload NAME.c [FLAGS...]: compiles workloads/NAME.c, or NAME.cc, to ./NAME.
workload() {
	local source=$1 compiler=cc
	shift
	[[ $source == *.c ]] || compiler=c++
	needs "$compiler"
	"$compiler" -O2 -g "$WORKLOADS/$source" -o "${source%.*}" "$@"
}

# expect_equal WHAT ACTUAL EXPECTED
expect_equal() {
	[[ $2 == "$3" ]] || fail "$1: got '$2', expected '$3'"
}

# expect_at_least WHAT ACTUAL LEAST
expect_at_least() {
	(($2 >= $3)) || fail "$1: got $2, expected at least $3"
}

# expect_match FILE REGEX
expect_match() {
	grep -qE -- "$2" "$1" || fail "no line matches '$2' in $1:"$'\n'"$(head -n 40 "$1")"
}

# expect_no_match FILE REGEX
expect_no_match() {
	[[ -r $1 ]] || fail "$1 is missing"
	! grep -E -m 5 -- "$2" "$1" >&2 || fail "those lines of $1 match '$2'"
}

# expect_same FILE FILE
expect_same() {
	cmp -s "$1" "$2" || fail "$1 and $2 differ:"$'\n'"$(diff "$1" "$2" | head -n 40)"
}

# expect_error REGEX COMMAND...: the command fails, without crashing, and says why on stderr.
expect_error() {
	local pattern=$1 status=0
	shift
	"$@" >/dev/null 2>error.txt || status=$?
	((status > 0 && status < 130)) || fail "'$*' exited with $status"
	expect_no_match error.txt 'Sanitizer|runtime error'
	expect_match error.txt "$pattern"
}

# generate [ARGUMENTS...] <SCRIPT: runs Python with lib/perfdata.py at hand, to write recordings with a known truth.
# shellcheck disable=SC2120 # the arguments are optional
generate() {
	needs python3
	PYTHONPATH=$SUITE/lib python3 -B - "$@"
}
