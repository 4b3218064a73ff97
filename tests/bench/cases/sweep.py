"""The reading commands and their main options, on the inputs of make-sweep-recordings."""
LARGE, SMALL = 5, 1
GUEST = "--kallsyms guest.kallsyms"
# Like the copy that `record` saves unless told not to, which spares both sides the kernel's own listing.
SAVED = "--kallsyms host.kallsyms"
# perf 6.1 shows no inlined functions in frame-pointer chains, so it does less work there.
NEWEST = {"newest": NEW}


def sweep(recording, args, target=LARGE, programs=BOTH):
    return upstream(f"sweep {recording}: {args.replace(' ' + GUEST, '').replace(SAVED, '(saved kallsyms)')}", f"{args} -i {recording}.data", target, programs)


def through_pipe(args):
    def piped(program):
        return f"sh -c 'cat piped.data | {program} {args} -i -'"
    return Case(f"sweep piped: {args}", piped(PERF), LARGE, {label: piped(program) for label, program in BOTH.items()})


REPORT, FLAT_REPORT = "report --stdio", "report --stdio --no-children -g none --no-inline"
CASES = [
    *(sweep(recording, args) for recording in ("jvm", "node", "zstd", "faults")
      for args in (f"{REPORT} --no-inline", FLAT_REPORT, "script --no-inline")),
    *(sweep("jvm", args, programs=NEWEST) for args in (REPORT, "script")),
    *(sweep(recording, args) for recording in ("rust", "zstd-dwarf") for args in (REPORT, FLAT_REPORT, "script")),
    *(sweep("system", f"{args} {GUEST}") for args in (f"{REPORT} --no-inline", FLAT_REPORT, "script --no-inline")),
    *(sweep("sched", args) for args in (REPORT, f"{REPORT} --sort comm", "script", "script -F time,event")),
    *(sweep("lbr", args) for args in (f"{REPORT} -b", f"{REPORT} --branch-history", "script -F ip,brstack", "script -F ip,brstacksym")),
    *(through_pipe(args) for args in (f"{REPORT} --no-inline", "script --no-inline")),
    sweep("flat", f"{REPORT} --sort srcline"),
    sweep("flat", f"{REPORT} --sort comm,dso"),
    sweep("flat", f"{REPORT} --sort time,sym"),
    sweep("flat", "script -F ip,sym,srcline"),
    sweep("flat", "script -F tid,time"),
    sweep("jvm", f"{FLAT_REPORT} --sort srcline"),
    sweep("fp", f"{REPORT} --no-inline -g caller,0.5,callee,address"),
    sweep("fp", f"{REPORT} --no-inline -g folded --no-children"),
    sweep("fp", f"{REPORT} --no-inline --time 10%/2"),
    sweep("fp", f"{REPORT} --no-inline --dsos libc.so.6"),
    sweep("faults", "script -F addr,ip,sym"),
    *(sweep("build", args) for args in ("report --stats", "report --tasks", "buildid-list --with-hits",
                                        "script --no-inline --show-mmap-events --show-task-events")),
    sweep("flat", "report -D"),
    *(sweep(recording, f"{FLAT_REPORT} {SAVED}") for recording in ("rust", "faults", "jvm")),
    *(sweep(recording, f"{REPORT} --no-inline {SAVED}") for recording in ("small", "flat")),
    *(sweep("small", args, SMALL) for args in (REPORT, "script", "script -F +srcline", "report --header-only", "report --stats",
                                               "evlist", "buildid-list", "annotate --stdio")),
    upstream("sweep small: diff", "diff small.data small.data", SMALL),
]
