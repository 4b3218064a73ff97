# shellcheck shell=bash
# For tests of branch traces. Source it after common.sh.

# traces FAMILY [COUNT]: writes the family's recordings, and what they must decode to, here. See hwtrace/generate.
traces() {
	needs python3 clang ld.lld llvm-objdump cc
	case $1 in
	*etm) needs qemu-aarch64 ;;
	arm32) needs qemu-arm ;;
	*) [[ $(uname -m) == x86_64 ]] || skip "single-stepping the traced program needs an x86-64 machine" ;;
	esac
	python3 -B "$SUITE/lib/hwtrace/generate" "$1" . "${@:2}"
}

squeezed() {
	sed -E 's/[[:space:]]+/ /g; s/^ //; s/ $//'
}

# rows NAME OPTIONS...: the script of NAME.data, with single spaces.
rows() {
	"$PERF" script -i "$1.data" "${@:2}" | squeezed
}

# expect_branches NAME [OPTIONS...]: every branch of NAME.data is as NAME.branches has it, and nothing is warned of.
expect_branches() {
	rows "$1" --itrace=b -F tid,ip,addr "${@:2}" >"$1.decoded" 2>"$1.warnings"
	expect_same "$1.decoded" "$1.branches"
	expect_no_match "$1.warnings" .
}

# stack_rows NAME OPTIONS...: each sample's functions on one line, innermost first.
stack_rows() {
	"$PERF" script -i "$1.data" --no-inline -F ip,sym "${@:2}" |
		awk 'NF { line = line (line ? " " : "") $2 } !NF && line { print line; line = "" }'
}

# expect_views NAME [MISSING]: the kinds of branch, the instructions and the stacks are those of the real run, less
# at most MISSING instructions at its end.
expect_views() {
	rows "$1" -F flags | sed -E 's/^(tr (strt|end)).*/\1/' | sed -n "1,$(wc -l <kinds)p" >kinds.decoded
	expect_same kinds.decoded kinds
	rows "$1" --itrace=i1i -F ip,insnlen,insn >instructions.decoded
	stack_rows "$1" --itrace=i1ig >stacks.decoded
	local count
	count=$(wc -l <instructions.decoded)
	expect_at_least "instructions" "$count" $(($(wc -l <instructions) - ${2:-0}))
	expect_same instructions.decoded <(head -n "$count" instructions)
	expect_same stacks.decoded <(head -n "$count" stacks)

	"$PERF" script -i "$1.data" --call-trace | cut -f 2 | sed -n 1,6p >tree
	expect_equal "the call tree" "$(tr '\n' , <tree)" "_start,    work,        leaf,        recurse,            leaf,    work,"
	"$PERF" report -i "$1.data" --stdio --itrace=i1i -G -g folded,0,count --no-children --sort comm >graph
	expect_match graph "^$(grep -c '^leaf looping work _start$' stacks) _start;work;looping;leaf$"
}
