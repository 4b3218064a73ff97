"""probe, on the vmlinux and sources of the 6.1 guest."""

GUEST = pathlib.Path(os.environ.get("XDG_CACHE_HOME", pathlib.Path.home() / ".cache")) / "perf-guest/6.1"


def get_kernel():
    subprocess.run([HERE.parent / "guest-run", "--setup"], env={**os.environ, "GUEST_KERNEL": "6.1"},
                   stdout=subprocess.DEVNULL, check=True)


def probe(name, args, target):
    return upstream(name, f"probe -k {GUEST}/vmlinux -s {GUEST}/src {args}", target, prepare=get_kernel)


CASES = [
    probe("probe lines", "-L getname_flags", 10),
    probe("probe define", "-D 'getname_flags:72 result->name:string'", 10),
    probe("probe inlined", "--max-probes=100000 -D kmalloc", 3),
]
