#!/usr/bin/env bash
# Decode CoreSight ETMv4 and ETE
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/hwtrace.sh"
traces etm

for name in el1 el2 version-0 version-2 per-thread ete-raw snapshot interrupt switch-el1 switch-el2 merged mixed exec \
	return-stack speculation ete-speculation ete-sources; do
	expect_branches "$name"
done
expect_branches kernel -k vmlinux
expect_views el2

# shellcheck disable=SC2002 # a real pipe, not a file on standard input
cat pipe.data | "$PERF" script -i - -F tid,ip,addr | squeezed >piped
expect_same piped pipe.branches

# Two CPUs share a sink and run different programs at one address.
rows shared-sink -F tid,ip,addr | sort -s -k 1,1 >by-thread
expect_same by-thread shared-sink.branches
expect_equal "CPUs" "$(rows shared-sink -F tid,cpu | sort -u | tr '\n' ,)" "4001 [000],4002 [001],"
expect_equal "the raw trace's CPU" "$(rows ete-raw -F cpu | sort -u)" "[001]"

rows exec -F comm,ip,sym | uniq -w 5 >programs
expect_equal "names across execve" "$(cut -d ' ' -f 1 programs | tr '\n' ,)" "first,second,"

stack_rows kernel -k vmlinux --itrace=i1ig | grep '^handle_call' | sort -u >in-kernel
expect_equal "a stack through a system call" "$(cat in-kernel)" "handle_call vectors in_kernel work _start"
expect_equal "crossings" "$(rows kernel -k vmlinux -F flags | grep ^sys | sort -u | tr '\n' ,)" "syscall,sysret,"

# A tick of that recording takes 40 ns, and the first branches come before tick 1002.
expect_equal "the first time" "$(rows version-2 --ns -F time | sed -n 1p)" "1.000040080:"
rows version-2 --ns -F time | sort -c -n
expect_equal "ticks as time" "$(rows merged --itrace=bT --ns -F time | sed -n 1p)" "0.000001002:"
expect_equal "threads in the order of their buffers" "$(rows merged --itrace=bZ -F tid | uniq | tr '\n' ,)" "4002,4001,"
expect_equal "samples by time" "$(rows version-2 --itrace=i1us -F tid | tr '\n' ,)" "4001,4002,4001,4002,4001,4002,"

expect_same <(rows el2 --itrace=i100i -F ip) <(awk 'NR % 100 == 0 { print $1 }' instructions)
rows el2 --itrace=i100il2 -F brstack | sed -n 1p | sed -E 's,0x([0-9a-f]+)/0x([0-9a-f]+)/[^ ]* ?,4001 \1 => \2\n,g' | tac >last
expect_equal "last branches" "$(grep -c . last)" 2
[[ $(cat el2.branches) == *"$(grep . last)"* ]] || fail "the last branches did not follow one another: $(cat last)"

# The program of one process is gone. It is named once, and the other's trace is whole.
rows missing -F tid,ip,addr >partial 2>warnings
expect_same partial missing.branches
expect_equal "warnings" "$(grep -cE 'vanished \(build id [0-9a-f]{40}\)' warnings)" 1
rows missing --itrace=e >errors 2>/dev/null
expect_match errors '^instruction trace error .* tid 4002 ip 0x[0-9a-f]+ .*not at hand$'
cp first vanished
rows missing -F tid,ip,addr >partial 2>warnings
expect_same partial missing.branches
expect_match warnings 'vanished \(build id'

# Where the target of a return is not known, none is made up.
expect_same <(rows lost-return -F tid,ip,addr 2>warnings) lost-return.branches
expect_match warnings '1 gap in the trace: the trace unit overflowed'
expect_same <(rows no-target -F tid,ip,addr 2>warnings) no-target.branches
expect_match warnings '1 gap in the trace: the trace does not fit the code'

# After noise and a full buffer, the next buffer decodes as if nothing had happened.
rows damaged -F tid,ip,addr >recovered 2>warnings
expect_same <(tail -n "$(wc -l <damaged.branches)" recovered) damaged.branches
expect_match warnings 'gaps in the trace: the trace is damaged'
expect_match warnings '1 gap in the trace: the AUX buffer was full'

sed 's/@@@@@@@@/AAAAAAAA/' el2.data >bad.data
expect_error 'bad.data.*bad CoreSight metadata' "$PERF" script -i bad.data
"$PERF" script -i bad.data --no-itrace
