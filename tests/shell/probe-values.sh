#!/usr/bin/env bash
# probe: uprobes read strings, members, globals and return values
# shellcheck disable=SC2016 # $retval and $params are perf's
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/probe.sh"
needs gcc clang
own_probes

# An array of characters that is full has no NUL, and must not run on into the next one.
characters='grade="A+" size="L"'
grep -q 'char, string' /sys/kernel/tracing/README || characters='grade={0x41,0x2b} size={0x4c,0x0}'

for build in 'gcc -O2' 'gcc -O0 -gdwarf-4 -no-pie' 'clang -O2' 'clang -O0'; do
	echo "$build"
	$build -g "$WORKLOADS/probed.c" -o probed
	add_probes -x probed -- \
		'scalars=take_order n=count:s32 grade' \
		'members=take_order order->label:string code=order->code:string order->weight next=order->next->volume' \
		'full=take_order order->grade order->size' \
		'parts=take_order order->paid order->aisle order->corners[1].y first=order->label[0]' \
		'globals=take_order orders_taken prices[1] prices shop_name=shop_name:string' \
		'result=take_order%return value=$retval:s32' \
		'untyped=take_order%return value=$retval' \
		'grid=take_order shelves' \
		'text=label_of%return label=$retval:string' \
		'stacked=move_to last to.x' \
		'words=main argv:string[2]' \
		'clone=scale amount' \
		'marker=%shop:sale'
	run_probed ./probed
	expect_hits words 'argv_string={"./probed",(fault)}'
	expect_hits scalars 'n=5 grade=66|n=6 grade=66|n=7 grade=66'
	thrice() { echo "$1|$1|$1"; }
	expect_hits members "$(thrice 'label="pear" code="A-17" weight=900 next=77')"
	expect_hits full "$(thrice "$characters")"
	expect_hits parts "$(thrice 'paid=1 aisle=21 y=-4 first=112')"
	expect_match hits.txt 'globals: .* orders_taken=42 prices=-22 prices_1=\{11,-22,33,44\} shop_name="corner"$'
	expect_hits result 'value=-5|value=-6|value=-7'
	expect_hits untyped 'value=-5|value=-6|value=-7'
	expect_hits grid "$(thrice 'shelves={1,-2,3,4,5,-6}')"
	expect_hits text "$(thrice 'label="pear"')|label=\"corner\""
	expect_hits stacked 'last=71 x=1'
	expect_hits clone 'amount=0|amount=1|amount=2'
	expect_hits marker 'arg1=0 arg2=900 arg3=-9|arg1=1 arg2=900 arg3=-9|arg1=2 arg2=900 arg3=-9'
done
expect_refusal 254 'longer than the 64 characters .*:string' -x probed -D 'take_order motto'

# A program takes its own copy of a library's global, and a marker's semaphore switches its code on.
cat >library.c <<'END'
#define _SDT_HAS_SEMAPHORES 1
#include <sys/sdt.h>
int level = 1;
__attribute__((section(".probes"), visibility("hidden"))) volatile unsigned short shop_told_semaphore;
int tell(void) { if (shop_told_semaphore) DTRACE_PROBE1(shop, told, level); return level; }
END
echo 'extern int level; int tell(void); int main(void) { level = 8; return tell() != 8; }' >program.c
gcc -O2 -g -shared -fPIC library.c -o library.so
gcc -O2 -no-pie -fno-pic program.c "$PWD/library.so" -o program
add_probes -x library.so -- 'copied=tell level' 'guarded=sdt_shop:told'
run_probed ./program
expect_hits copied 'level=8'
expect_hits guarded 'arg1=8'
