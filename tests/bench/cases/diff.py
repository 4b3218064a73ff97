"""diff of two large recordings."""

CASES = [
    upstream("diff flat", "diff flat.data fp.data", 5),
    *(upstream(f"sweep {name}: diff", f"diff {name}.data {name}.data", 5) for name in ("jvm", "node", "rust", "sched")),
]
