#!/usr/bin/env bash
# faults: no path in a recording blocks us, runs anything or leads our writes elsewhere
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/live.sh"
. "$SUITE/lib/symbols.sh"

# read_in_every_way RECORDING: all that is printed goes to printed.txt.
read_in_every_way() {
	local command status
	: >printed.txt
	for command in 'report --stdio -s dso,sym,srcline' 'script -F +srcline' 'annotate --stdio' 'buildid-list' \
		'export --format firefox -o -' 'archive -o packed.tar.zst'; do
		status=0
		# shellcheck disable=SC2086 # several words
		timeout 60 "$PERF" $command -i "$1" >>printed.txt 2>&1 || status=$?
		((status <= 1)) || fail "$command exited with $status on $1:"$'\n'"$(tail printed.txt)"
	done
	expect_no_match printed.txt 'Sanitizer|runtime error'
}

# The program's source file becomes a FIFO too.
cp "$WORKLOADS/errands.c" .
WORKLOADS=. build_errands
rm errands.c
mkfifo fifo errands.c
# shellcheck disable=SC2016 # nothing may expand it
command='$(touch ran);`touch ran`'
cp errands "$command"
paths=("$PWD/fifo" "$PWD" "$PWD/$command" "/../..$PWD/errands")
! mknod endless c 1 5 2>/dev/null || paths+=("$PWD/endless")
for path in "${paths[@]}"; do
	address_of errands touch_pages | samples_at errands named.data --path "$path"
	read_in_every_way named.data
	if [[ -f $path ]]; then
		expect_match printed.txt touch_pages
		"$PERF" script -i packed.tar.zst >unpacked.txt
		expect_match unpacked.txt touch_pages
	else
		expect_no_match printed.txt touch_pages
	fi
done
[[ ! -e ran ]] || fail "a file's name was run"

mkdir -p deep/er
"$PERF" --buildid-dir deep/er/cache buildid-cache -a "/../..$PWD/errands"
expect_equal "beside the cache" "$(find deep -path deep/er/cache -prune -o -print | paste -sd ' ')" 'deep deep/er'

# Anyone may put a file in /tmp under the name of a JIT's map.
map=/tmp/perf-$$.map
on_exit "rm -f $map"
rm -f $map
generate $$ <<'EOF'
import os, sys
from perfdata import *
pid, recording = int(sys.argv[1]), Recording()
recording.hostname, recording.arch = os.uname().nodename, os.uname().machine
recording.mmap(1, pid, 0x1000, 0x1000, "//anon")
recording.sample(2, pid, 0x1000)
recording.write("jit.data")
EOF
mkfifo $map
read_in_every_way jit.data
expect_match printed.txt 'not a regular file'
echo '1000 10 compiled' | tee ours >theirs
ln -sf "$PWD/ours" $map
read_in_every_way jit.data
expect_match printed.txt ' compiled'
if ((EUID == 0)); then
	for plant in "ln -s $PWD/ours" 'cp theirs'; do
		rm $map
		$plant $map
		chown -h 65534 $map
		read_in_every_way jit.data
		expect_no_match printed.txt ' compiled'
		expect_match printed.txt "$map belongs to another user"
	done
	"$PERF" script -f -i jit.data >forced.txt
	expect_match forced.txt ' compiled'
fi
