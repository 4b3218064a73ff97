"""script over generated branch traces of 20 million branches, in many buffers."""


def generated(kind):
    def prepare():
        if not pathlib.Path(f"hwtrace/{kind}/{kind}.data").exists():
            subprocess.run([HERE.parent / "shell/lib/hwtrace/generate", f"bench-{kind}", f"hwtrace/{kind}"], check=True)
    return prepare


def script(kind):
    return f"script -F ip,sym,symoff,addr -i hwtrace/{kind}/{kind}.data"


CASES = [
    upstream("hwtrace script bts", script("bts"), 8, prepare=generated("bts")),
    upstream("hwtrace script etm", script("etm"), 4, prepare=generated("etm")),
    # The floor: the share of our CPU time that OpenCSD would take with nothing to print.
    Case("hwtrace etm floor", f"{PERF} {script('etm')}", 0.6, {"OpenCSD alone": "sh hwtrace/etm/bare"},
         prepare=generated("etm"), cpu_time=True),
]
