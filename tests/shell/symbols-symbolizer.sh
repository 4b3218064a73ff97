#!/usr/bin/env bash
# symbols: gcc's LTO and clang's code agree with llvm-symbolizer
. "$(dirname "$0")/lib/common.sh"
. "$(dirname "$0")/lib/symbols.sh"
needs g++ clang++ llvm-symbolizer

g++ -O2 -g -flto "$WORKLOADS/sym_scopes.cc" -o by-gcc
python3 "$SUITE/lib/against_symbolizer.py" by-gcc
clang++ -O2 -g "$WORKLOADS/sym_scopes.cc" -o by-clang
python3 "$SUITE/lib/against_symbolizer.py" by-clang

# The linker leaves the line table of a discarded function at address 0, where a long one covers real code.
{
	echo 'volatile int sink;'
	echo 'int main(void) { return sink; }'
	echo 'void discarded(void) {'
	seq -f 'sink = %.0f;' 5000
	echo '}'
} >collected.c
cc -O1 -g -fPIE -pie -ffunction-sections -Wl,--gc-sections collected.c -o collected
every_address_of collected main | samples_at collected collected.data
"$PERF" script -i collected.data -F ip,srcline >lines
expect_equal 'lines of main' "$(grep -o 'collected.c:[0-9]*' lines | sort -u)" collected.c:2
