"""The browser's first screen, against our own text report without call graphs, and the CPU time of top."""

TERMINAL = f"{sys.executable} -S {HERE}/in-terminal"  # for a first screen, its start-up counts on both sides


def first_screen(recording):
    report = f"{PERF} report -i {recording}.data"
    text = f"{TERMINAL} sh -c 'exec {report} --stdio -g none >/dev/null'"
    return Case(f"browser {recording}", f"{TERMINAL} sh -c 'exec {report}'", 1 / 1.2, {"--stdio -g none": text},
                compare_memory=False)


def top(name, options):
    watch = f"{TERMINAL} --watch 10"
    return Case(name, f"{watch} {PERF} top {options}", 3,
                {label: f"{watch} {program} top {options}" for label, program in BOTH.items()}, cpu_time=True)


CASES = [
    first_screen("build"),
    first_screen("fp"),
    first_screen("dwarf-python"),
    top("top", ""),
    top("top call graphs", "--call-graph fp"),
]
