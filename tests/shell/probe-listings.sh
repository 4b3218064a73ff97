#!/usr/bin/env bash
# probe: -L, -V, -F and -D describe a program, and mistakes get advice
# shellcheck disable=SC2016 # $params is perf's
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/probe.sh"
needs gcc objcopy
mkdir built
cp "$WORKLOADS/probed.c" built/
(cd built && gcc -O0 -g probed.c -o ../probed)
here=$(pwd -P)

"$PERF" probe -x probed -L take_order >lines
cat >wanted <<END
<take_order@$here/built/probed.c:0>
      0  NOINLINE int take_order(struct order *order, int count, char grade)
      1  {
      2  	orders_taken++;
      3  	sink = order->weight + count + grade;
      4  	return -count;
      5  }
END
expect_same lines wanted
"$PERF" probe -x probed -L take_order:2+2 >part
expect_equal "a range" "$(tail -n +2 part)" "$(sed -n 4,5p lines)"
number=$(grep -n 'return -count' built/probed.c | cut -d: -f1)
"$PERF" probe -x probed -L "probed.c:$number-$((number + 2))" >part
expect_equal "a file's lines" "$(awk '{ printf "%s,", $1 }' part)" "<$here/built/probed.c:$number>,$number,$((number + 1)),,"

place() { "$PERF" probe -x probed -D "$1" | cut -d' ' -f2; }
for same in "probed.c:$number" "built/probed.c:$number" take_order@probed.c:4 'take_order;return*' 'probed.c;return-count?'; do
	expect_equal "$same" "$(place "$same")" "$(place take_order:4)"
done
expect_equal "a glob" "$(place '*label*' | sort)" "$({ place label_of && place relabel; } | sort)"

mv built moved
expect_refusal 254 'cannot find the source file .*probed.c' -x probed -L take_order
"$PERF" probe -x probed -s moved -L take_order >elsewhere
expect_equal "lines from -s" "$(tail -n +2 elsewhere)" "$(tail -n +2 lines)"

"$PERF" probe -x probed -V take_order >variables
printf '%b\n' 'Available variables at take_order' '\t@<take_order+0>' '\t\tchar\tgrade' '\t\tint\tcount' \
	'\t\tstruct order*\torder' >wanted
expect_same variables wanted
"$PERF" probe -x probed -V take_order --externs --filter 'pri* | c*' >variables
expect_equal "globals" "$(tail -n +3 variables | paste -sd,)" $'\t\tint\tcount,\t\tshort int[]\tprices'
expect_equal "functions" "$("$PERF" probe -x probed -F '*l* & !*clones & !_*' | paste -sd,)" complain,label_of,relabel,scale

# The debug data can be in a file of its own. Without it, symbols still serve.
"$PERF" probe -x probed -D 'take_order $params' >whole
objcopy --only-keep-debug probed probed.debug
objcopy --strip-debug --add-gnu-debuglink=probed.debug probed
"$PERF" probe -x probed -D 'take_order $params' >apart
expect_same whole apart

expect_refusal 254 "did you mean 'count'" -x probed -D 'take_order cuont'
expect_refusal 234 "did you mean 'weight'" -x probed -D 'take_order order->wieght'
expect_refusal 234 'outside an array of 2' -x probed -D 'take_order order->corners[2].x'
expect_refusal 237 'try line 5$' -x probed -D take_order:40
expect_refusal 172 'inside an instruction' -x probed -D take_order+2
expect_refusal 254 "did you mean 'shop:sale'" -x probed -D %shop:sail
expect_refusal 129 'only one of' -x probed -D take_order:3+4
expect_refusal 129 'unknown type' -x probed -D 'take_order count:int'
expect_refusal 129 'only one of' -x probed -F -L take_order

rm probed.debug
expect_equal "an entry" "$(place take_order | wc -l)" 1
expect_refusal 195 'no debug data' -x probed -D 'take_order count'
expect_refusal 254 '^It has no debug data' -x probed -D nothing_like_any_name
