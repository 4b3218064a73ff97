#!/usr/bin/env bash
# faults: another user's links, FIFOs and files never catch our output
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/live.sh"
needs_root
unset SUDO_UID
build_errands
"$PERF" record -q -N "${FAULTS[@]}" ./errands touch 10

mkdir -m 1777 public
mkdir private
echo precious >private/file
ln -s ../private/file public/link
ln -s ../private public/folder
mkfifo public/fifo
: >public/file
chown -h 65534 public/{link,folder,fifo,file}
ln -s public/link our-link
ln -s public/fifo our-fifo

for path in public/link our-link public/folder/file public/folder/new public/fifo our-fifo; do
	expect_error 'belongs to another user' "$PERF" record -N "${FAULTS[@]}" -o $path true
	expect_error 'belongs to another user' "$PERF" stat -e page-faults:u -o $path true
	expect_error 'belongs to another user' "$PERF" export --format folded -o $path
	expect_error 'belongs to another user' "$PERF" archive -o $path
	expect_error 'belongs to another user' "$PERF" trace -o $path true
done
expect_error 'belongs to another user' "$PERF" export --format folded -o public/file
[[ ! -s public/file ]] || fail "the other user got the output"
expect_error 'belongs to another user' "$PERF" --buildid-dir public/folder/cache buildid-cache -a errands
expect_error 'FIFO that belongs to another user' "$PERF" report --stdio -i public/fifo
expect_equal "the private folder" "$(ls -A private)" file
expect_equal "the private file" "$(<private/file)" precious

ln -s loop loop
expect_error 'Too many levels' "$PERF" export --format folded -o loop/out

# Our own links, those of whoever called sudo, and the kernel's are followed.
ln -s private our-folder
"$PERF" export --format folded -o our-folder/ours
expect_match private/ours touch_pages
SUDO_UID=65534 "$PERF" export --format folded -o public/folder/callers
expect_same private/ours private/callers
"$PERF" export --format folded -o /proc/self/fd/1 | cat >piped
expect_same private/ours piped

# The folder that was checked gets the recording, whatever bears its name by the time that the file does.
mkdir public/checked
"$PERF" stat record -e page-faults:u --pre 'mv public/checked moved && mv public/folder public/checked' \
	-o public/checked/file true 2>/dev/null
expect_equal "the private file" "$(<private/file)" precious
expect_equal "the checked folder" "$(ls -A moved)" file
