#!/usr/bin/env bash
# Decode CoreSight traces of 32-bit programs: ETMv3, PTM and ETMv4
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/hwtrace.sh"
traces arm32

for set in arm thumb; do
	for protocol in etmv3 ptm; do
		expect_branches "$protocol-$set"
		expect_same <(rows "$protocol-$set" --itrace=i1i -F ip) "$set.instructions"
	done
	expect_branches "etmv4-$set"
	# OpenCSD tells the kinds of branch for PTM, and we do for ETMv4.
	expect_same <(rows "etmv4-$set" -F flags | sed -n 1,500p) <(rows "ptm-$set" -F flags | sed -n 1,500p)
	rows "ptm-$set" --insn-trace=disasm >assembly
	expect_match assembly ' _start\+0x0 .* push \{.*lr\}$'
done

rows damaged -F tid,ip,addr >branches
expect_same <(tail -n "$(wc -l <damaged.branches)" branches) damaged.branches
expect_equal "instructions, without the cancelled ones" "$(rows damaged --itrace=i1i -F ip | wc -l)" \
	"$(rows etmv3-thumb --itrace=i1i -F tid | grep -c 4001)"
