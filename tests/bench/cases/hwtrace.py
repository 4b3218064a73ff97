"""script over generated branch traces of 20 million branches, in many buffers."""


def generated(kind):
    def prepare():
        if not pathlib.Path(f"hwtrace/{kind}/{kind}.data").exists():
            subprocess.run([HERE.parent / "hwtrace/generate", f"bench-{kind}", f"hwtrace/{kind}"], check=True)
    return prepare


CASES = [
    upstream(f"hwtrace script {kind}", f"script -F ip,sym,symoff,addr -i hwtrace/{kind}/{kind}.data", target,
             prepare=generated(kind))
    for kind, target in (("bts", 8), ("etm", 4))
]
