"""damage.py PERF COUNT [RECORDING...]

Damages COUNT recordings at random, from a fixed seed, and has each read by every command. Without RECORDINGs it
starts from generated and real ones. It works in the current directory, and leaves there the files that fail.
"""
import os
import random
import re
import resource
import subprocess
import sys

import specimens

SECONDS, MEMORY = 60, 2 << 30
READERS = (
    "report --stdio --header -I", "script --show-mmap-events --show-task-events", "script -F +srcline", "report -D",
    "report --mmaps", "annotate --stdio", "export --format pprof", "export --format firefox", "export --format flamegraph",
    "evlist -v --trace-fields", "buildid-list -H", "trace", "archive -o damaged.tar.zst", "diff {0} {0}", "stat report",
    "script --itrace=i2gle")
WORDS = (0, 1, 8, 0x7f, 0xffff, 2**31 - 1, 2**31, 2**32 - 1, 2**63, 2**64 - 1)


def damaged(data, rng):
    data = bytearray(data)

    def place():
        """The header and the features at the end are small, and hold most of the counts and sizes."""
        near = rng.randrange(min(len(data), 2048))
        return rng.choice((near, len(data) - 1 - near, rng.randrange(len(data)), rng.randrange(len(data))))

    kind = rng.choice(("bits", "words", "cut"))
    for _ in range(rng.choice((0, 2) if kind == "cut" else (1, 4, 16))):
        if kind == "words":
            size = rng.choice((2, 4, 8))
            at = place() // size * size
            data[at:at + size] = rng.choice((*WORDS, rng.getrandbits(64))).to_bytes(8, "little")[:size]
        else:
            data[place()] ^= 1 << rng.randrange(8)
    return data[:place()] if kind == "cut" else data


def outcome(perf, reader, path, piped):
    """Gives "read", "refused" or what went wrong."""
    words = reader.format(path).split() + ([] if "{" in reader else ["-i", "-" if piped else path])
    try:
        run = subprocess.run([perf, *words], input=piped, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, timeout=SECONDS)
    except subprocess.TimeoutExpired:
        return f"no end after {SECONDS} s"
    if run.returncode not in (0, 1) or re.search(b"Sanitizer|runtime error|out of memory", run.stderr):
        return f"status {run.returncode}\n{run.stderr.decode(errors='replace')}"
    return "read" if not run.returncode else "refused" if run.stderr else "refused without a word"


def main(perf, count, *paths):
    originals = {path: open(path, "rb").read() for path in paths}
    if not paths:
        # Each real one comes four times, to make them about half of all.
        real = specimens.recorded(perf, ["sh", "-c", "ls -l /usr | sort >/dev/null"])
        originals = {**specimens.generated(), **{f"{name}-{n}": data for n in range(4) for name, data in real.items()}}
    # Sanitizers reserve terabytes of addresses.
    if not re.search(b"__[at]san_init", open(perf, "rb").read()):
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    os.environ.update(PERF_THREADS="2", DEBUGINFOD_URLS="")
    names = random.Random(0).sample(list(originals), len(originals))
    tally = {"read": 0, "refused": 0, "failed": 0}
    for seed in range(int(count)):
        name, rng = names[seed % len(names)], random.Random(seed)
        data = damaged(originals[name], rng)
        with open("damaged.data", "wb") as out:
            out.write(data)
        for reader in READERS:
            piped = data if data[8:9] == b"\x10" and rng.random() < 0.5 else None
            result = outcome(perf, reader, "damaged.data", piped)
            tally[result if result in tally else "failed"] += 1
            if result not in tally:
                with open(f"failed-{seed}.data", "wb") as out:
                    out.write(data)
                print(f"failed-{seed}.data, from {name}: {reader}{', piped' if piped else ''}: {result}", file=sys.stderr)
    print(f"{count} damaged recordings from {len(set(originals.values()))} sound ones:",
          ", ".join(f"{number} runs {result}" for result, number in tally.items()))
    return tally["failed"] > 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
