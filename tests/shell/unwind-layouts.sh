#!/usr/bin/env bash
# Unwind whatever the linker, and wherever the tables are
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/unwinding.sh"
needs ld.lld objcopy

try() {
	record_user --call-graph dwarf,16384 ./stack_shapes
	list_stacks perf.data
	expect_stacks "$1" grind 'roomy launch main '
}

without_tables=(-fno-asynchronous-unwind-tables -fno-unwind-tables)
shapes -fuse-ld=lld
try "lld"
shapes -fuse-ld=lld -no-pie
try "lld without PIE"
shapes -static
try "static, with no .eh_frame_hdr"
shapes "${without_tables[@]}"
try ".debug_frame"
shapes "${without_tables[@]}" -gz=zlib
try "compressed .debug_frame"
objcopy --only-keep-debug stack_shapes shapes.debug
objcopy --strip-debug --add-gnu-debuglink=shapes.debug stack_shapes
try ".debug_frame in a debug file"
rm shapes.debug
shapes "${without_tables[@]}" -g0 -O0 -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer
record_user --call-graph dwarf,16384 ./stack_shapes deep
list_stacks perf.data
expect_stacks "frame pointers in place of a table" grind '(recurse ){40,41}launch main .*_start $'

# lld writes no table for its stubs.
shapes -fuse-ld=lld
record_user -F 10000 --call-graph dwarf,16384 ./stack_shapes vdso
list_stacks perf.data
! grep '^clock_gettime@plt' stacks | grep -v -m 3 '^clock_gettime@plt clocked launch main' || fail "wrong stacks in a stub"
