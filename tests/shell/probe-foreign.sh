#!/usr/bin/env bash
# probe: -D for the kernels and modules of other machines
# shellcheck disable=SC2016 # $params is perf's
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/probe.sh"
needs clang ld.lld xz zstd
source=$WORKLOADS/probed_kernel.c

for target in 'x86_64 di si dx' 'aarch64 x0 x1 x2'; do
	read -r machine first second third <<<"$target"
	clang -target "$machine-linux-gnu" -O2 -g -fno-pic -c "$source" -o kernel.o
	ld.lld --build-id -e handle -Ttext=0xffffffff81000000 kernel.o -o vmlinux
	expect_equal "$machine parameters" "$("$PERF" probe -k vmlinux -D 'handle $params requests_seen')" \
		"p:probe/handle handle+0 request=%$first:x64 name=%$second:x64 flags=%$third:s32 requests_seen=@requests_seen:s64"

	# Only the source tells which pointers are __user.
	"$PERF" probe -k vmlinux -D 'handle a=name:string b=request->path:string c=request->kernel_path:string name[1]' >user
	expect_match user " a=\\+u0\\(%$second\\):ustring b=\\+u0\\(\\+8\\(%$first\\)\\):ustring c=\\+0\\(\\+16\\(%$first\\)\\):string name=\\+u1\\("
	expect_refusal 254 'frees once it has started' -k vmlinux -D start_up

	clang -target "$machine-linux-gnu" -O2 -g -fno-pic -DMODULE -c "$source" -o renamed.ko
	xz -kf renamed.ko
	zstd -qf renamed.ko
	for file in renamed.ko renamed.ko.xz renamed.ko.zst; do
		expect_equal "$machine $file" "$("$PERF" probe -m "$file" -D 'handle request->id requests_seen')" \
			"p:probe/handle little_driver:handle+0 id=+0(%$first):s64 requests_seen=@requests_seen:s64"
	done
	expect_equal "a line" "$(line_of handle 'requests_seen++' -m renamed.ko.xz)" 2
done

expect_equal "bootconfig" "$("$PERF" probe -k vmlinux -D 'handle%return' --bootconfig)" \
	"ftrace.event.kprobes.handle__return.probe = 'handle+0%return'"
if [[ -r /sys/kernel/notes ]] && grep -qa GNU /sys/kernel/notes; then
	expect_refusal 254 'vmlinux is not the running kernel' -n -k vmlinux -a "$GROUP:never=handle"
fi
