#!/usr/bin/env bash
# record: the output file, pipes, compression and lost samples
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/live.sh"
build_errands
record=("$PERF" record -q "${FAULTS[@]}")

(umask 0 && "${record[@]}" ./errands touch 10 >/dev/null)
expect_equal "mode" "$(stat -c %a perf.data)" 600
cp perf.data first.data

# A recording that never starts leaves the earlier one where it is.
expect_error 'cannot run ./absent: No such file' "${record[@]}" ./absent
expect_error 'cannot open' "${record[@]}" -b true
expect_same perf.data first.data
[[ ! -e perf.data.old ]] || fail "perf.data was moved"
expect_equal "files left behind" "$(find . -name '.perf-*')" ''
"${record[@]}" ./errands touch 20 >/dev/null
expect_same perf.data.old first.data
expect_equal "the new file" "$(touches perf.data)" 20

mkdir elsewhere
ln -s elsewhere/real.data link.data
"${record[@]}" -o link.data ./errands touch 30
[[ -L link.data ]] || fail "the link was replaced"
expect_equal "through a link" "$(touches elsewhere/real.data)" 30
if ((EUID == 0)); then
	chown -h 65534 link.data
	expect_error 'belongs to another user' "${record[@]}" -o link.data true
fi
expect_error 'cannot create absent/p.data' "${record[@]}" -o absent/p.data true
expect_error 'Is a directory' "${record[@]}" -o elsewhere true
"${record[@]}" -o /dev/null true

# What the command prints stays out of a piped recording.
expect_equal "a pipe" "$("${record[@]}" sh -c 'echo noise; ./errands touch 40' 2>noise.txt | touches -)" 40
expect_match noise.txt '^noise$'
"${record[@]}" -o - sleep 100 | head -c 8 >magic.txt
expect_equal "a closed pipe" "$(<magic.txt)" PERFILE2

"${record[@]}" -m 4M -o plain.data ./errands touch 3000 touch 3000
for level in -z -z=3 --compression-level=19; do
	"${record[@]}" -m 4M "$level" -o packed.data ./errands touch 3000 touch 3000
	expect_equal "$level" "$(touches packed.data)" 6000
	expect_at_least "saving of $level" $(($(stat -c %s plain.data) / $(stat -c %s packed.data))) 2
done
expect_equal "a compressed pipe" "$("${record[@]}" -z -o - ./errands touch 3000 | touches -)" 3000

"$PERF" record "${FAULTS[@]}" --max-size 1K -o p.data sleep 100 2>summary.txt
expect_match summary.txt 'size limit'

# While the recorder is stopped, its one page overflows.
# shellcheck disable=SC2016 # the command expands it
"$PERF" record "${FAULTS[@]}" -m 1 -o p.data \
	sh -c 'kill -STOP $PPID; ./errands touch 20000; kill -CONT $PPID; sleep 0.3; ./errands burn 1' 2>summary.txt
lost=$("$PERF" script -i p.data --show-lost-events 2>/dev/null | awk '/PERF_RECORD_LOST/ { n += $NF } END { print n + 0 }')
expect_between "samples lost and kept" $((lost + $("$PERF" script -i p.data 2>/dev/null | count_lines page-faults))) 20000 21000
expect_match summary.txt "lost"
