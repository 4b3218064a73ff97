#!/usr/bin/env bash
# Decode Intel BTS, in both forms
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/hwtrace.sh"
traces bts

for name in aux aux-two samples; do
	expect_branches "$name"
done
expect_views aux
expect_views samples 12 # nothing marks where that form ends

# Each end of a branch has its name from its own space.
for name in kernel-aux kernel-samples; do
	rows "$name" --kallsyms kallsyms -F ip,sym,addr >crossings
	expect_match crossings '^[0-9a-f]+ in_kernel => ffffffff81000100 enter_call$'
	expect_match crossings '^ffffffff81000210 leave_call => [0-9a-f]+ in_kernel$'
done

# Two programs lie at one address.
rows aux-two -F comm,ip,sym >named
expect_match named '^second [0-9a-f]+ only_in_variant$'
expect_no_match named '^first .* only_in_variant$'

expect_equal "calls" "$(rows aux --itrace=c -F flags | grep -c '^call')" "$(grep -c '^call' kinds)"
expect_equal "calls among returns" "$(rows aux --itrace=r -F flags | grep -c '^call' || true)" 0
expect_same <(rows aux --itrace=bs100 -F tid,ip,addr) <(tail -n +101 aux.branches)
expect_equal "without decoding" "$(rows aux --no-itrace)" ""
rows aux --insn-trace=disasm >assembly
expect_match assembly ' _start\+0x[0-9a-f]+ .* callq? 0x[0-9a-f]+ <work>$'

expect_equal "the stack after a longjmp" "$(stack_rows longjmp --itrace=bg | grep '^marker' | sort -u)" "marker catcher _start"

rows intel-pt -F ip,sym >ordinary 2>warnings
expect_match ordinary ' in_kernel$'
expect_match warnings 'Intel PT.*cannot be decoded'

expect_error "unknown letter 'k'" "$PERF" script -i aux.data --itrace=bk
expect_error "'L' .* is not supported" "$PERF" script -i aux.data --itrace=L
expect_error "from 1 to 1024" "$PERF" script -i aux.data --itrace=l2000
