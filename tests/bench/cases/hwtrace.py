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
    upstream("hwtrace script etm", script("etm"), 5, prepare=generated("etm")),
]
