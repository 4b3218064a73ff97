#!/usr/bin/env bash
# probe: named kernel arguments with no debug package, from BTF
# shellcheck disable=SC2016 # $retval and $argN are perf's
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/probe.sh"
needs_guest
needs unshare
own_probes
[[ -r /sys/kernel/btf/vmlinux ]] || skip "the kernel has no BTF"
unshare -m true || skip "cannot make a mount namespace"

# Runs perf where no debug package can be seen.
real=$PERF
cat >bare <<END
#!/bin/sh
exec unshare -m sh -c '[ ! -d /usr/lib/debug ] || mount -t tmpfs none /usr/lib/debug; exec "\$0" "\$@"' "$real" "\$@"
END
chmod +x bare
! ./bare probe -L vfs_write >/dev/null 2>error.txt || skip "a vmlinux lies outside /usr/lib/debug"
expect_match error.txt 'no debug data for source lines'

PERF=./bare add_probes -- 'write=vfs_write n=count:u64 file->f_path.dentry->d_name.name:string byte=buf[1]:u8@user' \
	'opened=do_filp_open%return $retval->f_path.dentry->d_name.name:string'
./bare probe -l "$GROUP:*" >list
expect_match list "^  $GROUP:write +\\(on vfs_write with n name byte\\)$"

# Only some kernels keep the arguments until the return.
if grep -q 'return probes support' /sys/kernel/tracing/README; then
	PERF=./bare add_probes -- 'written=vfs_write%return n=count:u64 done=$retval:s64'
	returned='n=6 done=6'
else
	PERF=./bare expect_refusal 161 'return probes cannot read arguments' -a "$GROUP:written=vfs_write%return count"
	returned=
fi

run_probed sh -c 'echo hello >note'
expect_hits write 'n=6 name="note" byte=101'
expect_match hits.txt ':opened: .* name="note"$'
expect_hits written "$returned"
PERF=./bare expect_refusal 254 "did you mean 'count'" -D 'vfs_write cuont'
