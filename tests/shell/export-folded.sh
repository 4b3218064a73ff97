#!/usr/bin/env bash
# export: folded stacks equal script's stacks collapsed
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/stacks.sh"
build_nested

"$PERF" record -q -e cpu-clock:u -F 2000 --call-graph fp ./nested 2 80
for options in --inline --no-inline --max-stack=1 --symbols=outer; do
	"$PERF" script -i perf.data "$options" | collapse >expected.txt
	"$PERF" export -i perf.data --format folded "$options" >folded.txt
	expect_same folded.txt expected.txt
done
expect_match folded.txt '^nested;.*run;outer;middle;inner [0-9]+$'

recording_of names.data <<'END'
{"comm": "two words", "period": 3, "stack": ["f", "g"]}
{"comm": "two words", "period": 4, "stack": ["f.cold"]}
{"comm": "two words", "period": 5, "stack": ["f"]}
{"comm": "two words", "period": 6, "stack": ["f", "g"]}
{"period": 1, "stack": ["h(int)", "a;'b'", "net.(*Conn).Read", "jit->inlinee"]}
END
names=(-i names.data --kallsyms names.data.kallsyms)
"$PERF" export "${names[@]}" -o names.folded
expect_equal "folded" "$(cat names.folded)" 'app;h;a:b;net.(*Conn).Read;jit;inlinee_[i] 1
two_words;f 5
two_words;f.cold 4
two_words;f;g 9'
"$PERF" export "${names[@]}" --format FOLDED --full-names --weight samples >full.txt
expect_match full.txt "^app;h\(int\);a:'b';net\.\(\*Conn\)\.Read;jit->inlinee 1$"
expect_match full.txt '^two_words;f;g 2$'

cp names.data copy.data
expect_error 'is the recording itself' "$PERF" export -i names.data --format folded -o ./names.data
expect_same names.data copy.data
expect_error 'no samples to export' "$PERF" export -i names.data --comms nobody -o names.folded
expect_match names.folded '^two_words;f 5$'
expect_error "unknown event 'cylces': did you mean 'cycles'" "$PERF" export -i names.data --format folded -e cylces
expect_error "did you mean 'pprof'" "$PERF" export --format prof
expect_error 'choose a format' "$PERF" export -o out.txt
