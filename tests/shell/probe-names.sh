#!/usr/bin/env bash
# probe: C++ names as the source writes them
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/probe.sh"
needs g++ clang++
own_probes

for compiler in g++ 'clang++ -gsplit-dwarf' 'g++ -flto -fno-ipa-sra -fno-ipa-cp'; do
	echo "$compiler"
	$compiler -O1 -g "$WORKLOADS/probed_names.cc" -o names
	add_probes -x names -- \
		'overload=store::Till::ring(int) cents serial store::opened' \
		'other=Till::ring(char const*) label:string' \
		'mangled=_ZN5store4Till4ringEi cents' \
		'scoped=phone::ring times' \
		'every=ring' \
		'plus=Till::operator+= cents' \
		'inlined=store::round_up' \
		'templates=weigh' \
		'template=store::weigh<long> grams'
	run_probed ./names
	expect_hits overload 'cents=251 serial=41 store_opened=8'
	expect_hits other 'label_string="pear"'
	expect_hits mangled 'cents=251'
	expect_hits scoped 'times=2'
	expect_hits plus 'cents=31'
	expect_hits template 'grams=601'
	expect_equal "hits" "$(grep -c :every: hits.txt) $(grep -c :inlined: hits.txt) $(grep -c :templates: hits.txt)" '3 1 2'
done

cat >tagged.cc <<'END'
#define TAGGED __attribute__((abi_tag("cxx11")))
struct Till {
	TAGGED int receipt(int copies) { return copies; }
	TAGGED int operator+(int cents) { return cents; }
	double rate() { return 0.5; }
};
int main() { Till till; return till.receipt(1) + (till + 2) + till.rate(); }
END
g++ -g tagged.cc -o tagged
for name in Till::receipt 'Till::receipt(int)' 'Till::receipt[abi:cxx11]' Till::operator+; do
	"$PERF" probe -x tagged -D "it=$name" >defined
	expect_equal "places of $name, whose symbol has an ABI tag" "$(wc -l <defined)" 1
done
expect_refusal 234 'in a register that probes cannot read' -x tagged -D "Till::rate%return \$retval"

expect_refusal 237 "did you mean .*'store::Till::ring'" -x names -D Till::rnig
"$PERF" probe -x names -F 'phone*' >functions
expect_equal "functions" "$(<functions)" 'phone::ring(int)'
