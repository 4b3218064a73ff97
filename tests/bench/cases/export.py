"""From a recording to each export. Upstream's way is its script through a stack collapser."""
import shutil

COLLAPSERS = {"stackcollapse-perf.pl": 20, "inferno-collapse-perf": 10}


def folded(recording, collapser, programs):
    """Where the collapser is not in PATH, upstream's script alone stands for the pipe, which is harder to beat."""
    pipe = f" | {collapser}" if shutil.which(collapser) else ""
    peers = {label + (pipe or " script alone"): f"bash -o pipefail -c '{program} script -i {recording}.data{pipe}'"
             for label, program in programs.items()}
    return Case(f"export {recording} {collapser.split('-')[0]}", f"{PERF} export --format folded -i {recording}.data",
                COLLAPSERS[collapser], peers)


def against_script(recording, format, programs):
    """Upstream's way to every format starts with its script."""
    return Case(f"sweep {recording}: export {format}", f"{PERF} export --format {format} -i {recording}.data", 5,
                {f"{label} script alone": f"{program} script -i {recording}.data" for label, program in programs.items()})


CASES = [
    # perf 6.1 shows no inlined functions in frame-pointer chains, so it does less work there.
    *(folded("fp", collapser, {"newest": NEW}) for collapser in COLLAPSERS),
    *(folded("dwarf-python", collapser, BOTH) for collapser in COLLAPSERS),
    Case("export firefox dwarf-cxx", f"{PERF} export --format firefox --no-inline -i dwarf-cxx.data", 1,
         {"samply": f"{PEERS}/samply import -s --unstable-presymbolicate -o {{home}}/p.json dwarf-cxx.data"}),
    against_script("jvm", "flamegraph", {"newest": NEW}),
    against_script("node", "folded", BOTH),
    against_script("rust", "pprof", BOTH),
    against_script("sched", "firefox", BOTH),
]
