#!/usr/bin/env bash
# probe: a function of a loaded module
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/probe.sh"
needs_guest
own_probes
[[ -r /sys/kernel/btf/overlay ]] || skip "the overlay module is not loaded, or has no BTF"
mkdir lower upper work merged
unshare -m mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work none merged || skip "cannot mount an overlay here"

add_probes -m overlay -- 'lookup=ovl_lookup dentry->d_name.name:string'
"$PERF" probe -l "$GROUP:*" >list
expect_match list "^  $GROUP:lookup +\\(on ovl_lookup(@.*)? in overlay with name\\)$"
run_probed unshare -m sh -c 'mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work none merged && ! test -e merged/needle'
expect_match hits.txt ':lookup: .* name="needle"$'
expect_refusal 254 'add -m overlay' -D ovl_lookup
