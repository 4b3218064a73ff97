#!/usr/bin/env bash
# probe: adding is all or nothing; listing and deleting
# shellcheck disable=SC2016 # $retval and $stack are perf's
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/probe.sh"
own_probes
workload probed.c
here=$(pwd -P)
listed() { "$PERF" probe -l "$GROUP:*"; }

line=$(line_of take_order 'return -count' -x probed)
add_probes -x probed -- 'one=take_order count' "two=take_order:$line" 'three=label_of%return $retval'
expect_match added.txt '^Added new events:$'
expect_match added.txt "^  $GROUP:one +\\(on take_order in $here/probed with count\\)$"
listed >list
expect_match list "^  $GROUP:one +\\(on take_order@.*probed.c in $here/probed with count\\)$"
expect_match list "^  $GROUP:two +\\(on take_order:$line@.*probed.c in $here/probed\\)$"
expect_match list "^  $GROUP:three +\\(on label_of%return@.*probed.c in $here/probed with arg1\\)$"

# Neither a mistake that we find, nor one that only the kernel finds, nor a name in use leaves anything behind.
expect_refusal 237 "did you mean 'take_order'" -x probed -a "$GROUP:new=ring" -a "$GROUP:bad=take_ordre"
expect_refusal 234 'the kernel refused' -x probed -a "$GROUP:new=ring" -a "$GROUP:bad=ring %nosuch"
expect_refusal 239 "$GROUP:one already exists" -x probed -a "$GROUP:new=ring" -a "$GROUP:one=ring"
"$PERF" probe -q -n -x probed -a "$GROUP:new=ring"
"$PERF" probe -q -n -d "$GROUP:*"
listed >after
expect_same list after

add_probes -f -x probed -- 'one=ring'
expect_match added.txt "^  $GROUP:one_1 "

# The probe is in use while this command is being recorded.
"$PERF" record -q -N -e "$GROUP:two" -o busy.data -- sh -c '"$0" probe -d "$1" 2>busy.txt; echo $? >status' \
	"$PERF" "$GROUP:t*"
expect_equal "status" "$(<status)" 240
expect_match busy.txt "$GROUP:two is busy"
expect_match busy.txt "^Removed event: $GROUP:three$"
expect_no_match busy.txt "Removed event: $GROUP:two"

"$PERF" probe -q -d "$GROUP:* & !$GROUP:one"
expect_equal "left" "$(listed | awk '{ print $1 }')" "$GROUP:one"
"$PERF" probe -q -d "$GROUP:one"
expect_refusal 254 'no probe matches' -d "$GROUP:*"
