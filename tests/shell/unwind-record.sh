#!/usr/bin/env bash
# record -g writes small, ordinary call chains, from several threads
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/unwinding.sh"

shapes -DFRAME=500
expect_deep() {
	list_stacks "$2"
	expect_stacks "$1" grind '(recurse ){41}launch main .*_start $'
}

record_user -g sh -c './stack_shapes deep & ./stack_shapes deep; wait'
expect_deep "two processes" perf.data
"$PERF" evlist -v >attrs
expect_match attrs CALLCHAIN
expect_no_match attrs 'STACK_USER|REGS_USER'
expect_at_least "samples for each 1000 bytes" "$(wc -l <stacks)" $(($(stat -c %s perf.data) / 1000))
if (needs_upstream) >/dev/null; then
	"$UPSTREAM" script -i perf.data -F ip,sym --no-inline 2>/dev/null >upstream
	expect_at_least "roots that upstream sees" "$(grep -c ' main$' upstream)" "$(wc -l <in-leaf)"
fi

# Fields on both sides of the chain survive its rewriting, beside an event that is not unwound.
stack_pointer=$([[ $(uname -m) == x86_64 ]] && echo SP || echo sp)
"$PERF" record -q -e cpu-clock:u -e task-clock/call-graph=no/u -F 999 -g --user-regs="$stack_pointer" -W -d -z ./stack_shapes deep
"$PERF" script -F event,uregs,weight -G >fields
expect_at_least "samples with a stack pointer" "$(grep -cE "cpu-clock.* 0 .*ABI:2 +$stack_pointer:0x[0-9a-f]{9,} *$" fields)" 10
expect_match fields task-clock
list_stacks perf.data
expect_match stacks '^grind (recurse ){41}launch main '

"$PERF" record -q -e cpu-clock:u -F 999 -g --no-timestamp -o - ./stack_shapes deep >piped.data
expect_deep "a pipe" piped.data

# Attached to a process, through its exec.
mkfifo go
sh -c 'read -r _ <go; exec ./stack_shapes deep' &
waiting=$!
record_user -g -p "$waiting" sh -c "echo >go; while [ -e /proc/$waiting/exe ]; do sleep 0.1; done"
expect_deep "attaching" perf.data

# Small buffers mean small copies, never a refusal.
shapes
record_user -g -m 16 -F 199 ./stack_shapes
list_stacks perf.data
expect_stacks "small buffers" grind 'roomy launch main '

# An ordinary user, who may lock little memory.
if ((EUID == 0 && $(</proc/sys/kernel/perf_event_paranoid) <= 2)) && command -v setpriv >/dev/null; then
	public=$(mktemp -d /tmp/perf-test.XXXXXX)
	on_exit "rm -rf $public"
	cp "$PERF" stack_shapes "$public"
	chown -R 65534 "$public"
	(cd "$public" && ulimit -l 64 && HOME=$public setpriv --reuid=65534 --regid=65534 --clear-groups \
		./perf record -q -N -e cpu-clock -F 999 -g ./stack_shapes)
	list_stacks "$public/perf.data"
	expect_stacks "unprivileged" grind 'roomy launch main '
fi
