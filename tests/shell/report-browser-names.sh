#!/usr/bin/env bash
# report: escapes and newlines in names stay text in every view of the browser, and in top
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/terminal.sh"
needs cc

# The name of the file, of its thread, of a function, of an inlined one and of their source.
name=$'\e]2;T\a\n\xc2\x9bJ'
shown='\\x1b]2;T\\x07\\x0a\\xc2\\x9bJ'
cat >OUTER_NAME.c <<'END'
static volatile long sum;
static inline __attribute__((always_inline)) void INNER_NAME(void) { for (int i = 0; i < 1000; i++) sum++; }
__attribute__((noinline)) void OUTER_NAME(long rounds) { while (rounds--) INNER_NAME(); }
int main(int argc, char **argv) { OUTER_NAME(argc > 1 ? -1 : 300000); return 0; }
END
cc -O1 -g -fno-omit-frame-pointer OUTER_NAME.c -o plain
generate "$name" <<'END'
import os, re, sys
with open("plain", "rb") as plain, open(sys.argv[1], "wb") as odd:
    odd.write(re.sub(b"(INNER|OUTER)_NAME", os.fsencode(sys.argv[1]), plain.read()))
END
chmod +x "$name"
"$PERF" record -q -N -g -e cpu-clock:u "./$name"

start_terminal 200 40
terminal pipe-pane 'cat >written.txt'
# shellcheck disable=SC2016
run_in_terminal '"$PERF" report -q --no-children'
expect_screen "$shown +$shown +\[\.\] $shown" "Callers of $shown"
press e t d
expect_screen "Thread: $shown, DSO: $shown" "$shown \(inlined\)"
press n
expect_screen "in /.*$shown"
press Enter I
expect_screen "cmdline.*$shown"
press Enter a
expect_screen "samples in $shown: $shown" "$shown \(inlined at $shown.c:3\)"
press q f
expect_screen 'flame graph' "[|▏]$shown \(inlined\)"
press q q
expect_exit 0

cp "$name" odd
./odd endless &
busy=$!
on_exit "kill $busy"
run_in_terminal "\"\$PERF\" top -q -g -e cpu-clock:u -d 0.2 -p $busy"
expect_screen "odd +\[\.\] $shown"
press q
expect_exit 0
"$PERF" top -q -g -e cpu-clock:u -d 1 --iterations 2 -p "$busy" >>written.txt
expect_match written.txt 'x1b]2;T'
expect_no_match written.txt $'\e]2;T|\xc2\x9b'
