#!/usr/bin/env bash
# symbols: every kind of PLT stub is callee@plt
. "$(dirname "$0")/lib/common.sh"
. "$(dirname "$0")/lib/symbols.sh"
needs cc clang ld.lld llvm-objdump objdump

echo 'int first(void) { return 1; } int second(void) { return 2; }' >callee.c
cat >caller.c <<'END'
int first(void), second(void);
int (*volatile kept)(void);
int calls_first(void) { return first() + 1; }
int calls_second(void) { TAKE_ADDRESS; return second() + 1; }
END

# Whatever the linker did, a function's call goes to the stub of its callee.
check() {
	local what=$1 function target
	shift
	"$@" -O1 -fPIC -shared -nostdlib callee.c -o libcallee.so
	"$@" -O1 -fPIC -shared -nostdlib -DTAKE_ADDRESS="${take:-}" caller.c libcallee.so -o caller.so
	for function in first second; do
		target=$(llvm-objdump -d --no-show-raw-insn --disassemble-symbols="calls_$function" caller.so |
			awk '$2 ~ /^(call[lq]?|bl)$/ { target = $3 } END { print target }')
		printf '%x %x\n' $((target)) $((target + 4))
	done | samples_at caller.so plt.data
	expect_equal "$what" "$(names_in plt.data | xargs)" 'first@plt first@plt second@plt second@plt'
}

check 'GNU ld' cc
take='kept = second' check 'GNU ld, address also taken' cc
check 'GNU ld, bound at start' cc -Wl,-z,now
if [[ $(uname -m) == x86_64 ]]; then
	take='kept = second' check 'GNU ld with IBT' cc -fcf-protection=full -Wl,-z,ibtplt
	take='kept = second' check 'GNU ld, i386' cc -m32
fi
lld=(clang -fuse-ld=lld)
check 'lld' "${lld[@]}" --target=x86_64-linux-gnu
check 'lld with IBT' "${lld[@]}" --target=x86_64-linux-gnu -fcf-protection=full
check 'lld, i386' "${lld[@]}" --target=i386-linux-gnu
check 'lld, arm64' "${lld[@]}" --target=aarch64-linux-gnu
check 'lld, arm64 with BTI and PAC' "${lld[@]}" --target=aarch64-linux-gnu -mbranch-protection=standard -Wl,-z,pac-plt
check 'lld, arm' "${lld[@]}" --target=armv7a-linux-gnueabihf -marm

# A static program calls the C library's indirect functions through stubs that name no symbol.
echo '#include <string.h>
int main(int argc, char **argv) { return strlen(argv[0]) == 1; }' >static.c
cc -O1 -static static.c -o static
llvm-objdump -d --no-show-raw-insn --disassemble-symbols=main static |
	awk '$2 ~ /^(callq?|bl)$/ { print $3 }' | samples_at static static.data
expect_equal 'indirect function' "$(names_in static.data)" strlen@plt
