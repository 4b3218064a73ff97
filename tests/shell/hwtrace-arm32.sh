#!/usr/bin/env bash
# Decode CoreSight ETMv3 and PTM
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/hwtrace.sh"
traces arm32

for set in arm thumb; do
	for protocol in etmv3 ptm; do
		expect_branches "$protocol-$set"
		expect_same <(rows "$protocol-$set" --itrace=i1i -F ip) "$set.instructions"
	done
	rows "ptm-$set" --insn-trace=disasm >assembly
	expect_match assembly ' _start\+0x0 .* push \{.*lr\}$'
done
