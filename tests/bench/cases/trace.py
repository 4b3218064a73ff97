"""trace, beside upstream, strace and bpftrace. Each traces only the command that it starts."""
import shutil

CALLS = 400_000
DD = f"{shutil.which('dd')} if=/dev/zero of=/dev/null bs=1 count={CALLS // 2} status=none"
OURS = f"{PERF} trace -m 4096 -o /dev/null"
STRACE = f"{PEERS}/strace -f -o /dev/null"
BPFTRACE = f"env BPFTRACE_PERF_RB_PAGES=4096 bpftrace -o /dev/null -c '{DD}' -e"
BPFTRACE_ENTER = "tracepoint:raw_syscalls:sys_enter /pid == cpid/ { @start[tid] = nsecs; }"
BPFTRACE_EXIT = "tracepoint:raw_syscalls:sys_exit /@start[tid]/"


def cost(name, options):
    """No target: what each call costs, once start-up and the program's own time are taken off."""
    def per_call(seconds):
        return f"{(seconds['ours'] - seconds['start-up'] - seconds['untraced']) / CALLS * 1e9:.0f} ns added to a call"
    return Case(name, f"{OURS} {options} {DD}", 0, {"untraced": DD, "start-up": f"{OURS} {options} true"}, remark=per_call)


CASES = [
    upstream("trace start", "trace -o /dev/null true", 2),
    upstream("trace lines", f"trace -m 4096 -o /dev/null {DD}", 20),
    upstream("trace summary", f"trace -m 4096 -s -o /dev/null {DD}", 20),
    upstream("trace replay", "trace -i syscalls.data -o /dev/null", 2),
    Case("strace lines", f"{OURS} {DD}", 20, {"strace": f"{STRACE} -y -T {DD}"}),
    Case("strace summary", f"{OURS} -s {DD}", 20, {"strace": f"{STRACE} -c {DD}"}),
    # bpftrace does less here: numbers only, with no names, arguments or files.
    Case("bpftrace lines", f"{OURS} {DD}", 1, {"bpftrace": f"""{BPFTRACE} '{BPFTRACE_ENTER} {BPFTRACE_EXIT} """
         """{ printf("%d %s/%d %d = %d\\n", nsecs - @start[tid], comm, tid, args->id, args->ret); }'"""}),
    Case("bpftrace summary", f"{OURS} -s {DD}", 1, {"bpftrace": f"""{BPFTRACE} '{BPFTRACE_ENTER} {BPFTRACE_EXIT} """
         """{ @calls[tid, args->id] = stats(nsecs - @start[tid]); }'"""}),
    cost("trace cost of a line", ""),
    cost("trace cost of a count", "-s"),
    cost("trace cost of a call left out", "-e openat"),
]
# Losing events would make us look faster.
CASES = [dataclasses.replace(case, spoiled_by="were lost") for case in CASES]
