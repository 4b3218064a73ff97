#!/usr/bin/env bash
# list: kinds, patterns, JSON, PMUs, CPU models and SDT markers
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/live.sh"
needs python3

"$PERF" list >all.txt
expect_match all.txt '^  page-faults OR faults {30}\[Software event\]$'
"$PERF" list 'c?u-*' >out.txt
expect_match out.txt cpu-clock
expect_no_match out.txt task-clock
expect_equal "part of a name" "$("$PERF" list --raw-dump --unit software MAJOR)" 'major-faults '
"$PERF" list -j | python3 -c 'import json, sys
events = {event["EventName"]: event for event in json.load(sys.stdin)}
assert events["page-faults"]["Encoding"] == "software/config=0x2/" and events["page-faults"]["EventAlias"] == "faults"'
expect_equal "nothing in JSON" "$("$PERF" list -j no-such-thing | tr -d '\n')" '[]'

# Every name that is listed can be given to -e.
"$PERF" stat --quiet -e "$("$PERF" list --raw-dump sw | tr ' ' ,)" true 2>error.txt || expect_match error.txt 'cannot open'
if grep -q ' sched:sched_switch ' all.txt; then
	expect_equal "a glob" "$("$PERF" list --raw-dump 'sched:sched_swit*')" 'sched:sched_switch '
	"$PERF" list tracepoint >out.txt
	expect_no_match out.txt 'Software|:enable '
fi

memory=sys/bus/event_source/devices/uncore_imc_0
mkdir -p "$memory/events"
echo 17 >"$memory/type"
echo event=0x04,umask=0x03 >"$memory/events/reads"
echo MiB >"$memory/events/reads.unit"
SYSFS_PATH=sys "$PERF" list --details pmu >out.txt
expect_equal "a PMU's events" "$(tr -s ' \n' ' ' <out.txt)" \
	' uncore_imc_0/reads/ [Kernel PMU event] uncore_imc_0/event=0x04,umask=0x03/ '

if [[ $(uname -m) == x86_64 ]]; then
	LIBPFM_FORCE_PMU=skl "$PERF" list pfm >out.txt
	expect_match out.txt '^  l2_rqsts\.miss +\[CPU model event\]$'
	LIBPFM_FORCE_PMU=skl "$PERF" record --dry-run -e l2_rqsts.miss:u,L2_RQSTS:MISS,skl::L2_RQSTS:MISS:k
fi

# A marker's note, as <sys/sdt.h> writes it.
needs cc
cat >marked.c <<'EOF'
__asm__(".pushsection .note.stapsdt, \"\", \"note\"; .balign 4; .4byte 8, 2f - 1f, 3; .asciz \"stapsdt\"\n"
	"1: .8byte main, 0, 0; .asciz \"shop\", \"sale\", \"\"\n2: .balign 4; .popsection");
int main(void) { return 0; }
EOF
cc -Wl,--build-id marked.c -o marked
"$PERF" buildid-cache --add marked
"$PERF" list -v sdt >out.txt
expect_match out.txt '^  sdt_shop:sale +\[SDT event\]$'
expect_match out.txt '\[In .*/marked\]$'
