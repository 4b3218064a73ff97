#!/usr/bin/env bash
# symbols: a moved vmlinux, and a compressed module with its inlined functions
. "$(dirname "$0")/lib/common.sh"
. "$(dirname "$0")/lib/symbols.sh"
needs cc ld xz

cc -O2 -g -fno-pie -c "$WORKLOADS/sym_inlined.c" -o code.o
kernel() {
	echo 'SECTIONS { .text 0x100000 : { _text = .; *(.text*) } }' >kernel.lds
	ld -T kernel.lds -e 0 "--build-id=$2" code.o -o "$1"
}
kernel image 0x1111111111111111111111111111111111111111
kernel other 0x2222222222222222222222222222222222222222
every_address_of image shell | samples_at image kernel.data --kernel-slide ffffffff9a000000

names_in kernel.data -k image >names
expect_match names '^stir<knead<shell$'
expect_no_match names unknown
expect_equal 'the running kernel is another' "$(names_in kernel.data | sort -u)" '[unknown]'
expect_equal 'so is this image' "$(names_in kernel.data -k other | sort -u)" '[unknown]'
expect_match messages.txt 'other is not the kernel that ran'
nm -n image >list
expect_equal '--kallsyms' "$(names_in kernel.data --kallsyms list | sort -u)" shell

# A module's debug data means nothing until it is relocated.
ld -r --build-id code.o -o my-module.ko
every_address_of my-module.ko shell |
	samples_at my-module.ko module.data --module-at ffffffffc0123000 --path "$PWD/my-module.ko.xz"
xz my-module.ko
names_in module.data >module-names
expect_same module-names names
