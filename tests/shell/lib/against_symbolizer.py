#!/usr/bin/env python3
"""against_symbolizer.py BINARY: holds perf's inline chains and lines against llvm-symbolizer's at seeded addresses."""
import collections
import os
import pathlib
import random
import re
import subprocess
import sys

COUNT = 10_000
NOWHERE = ("??", 0)


def output(command, text=None):
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def chains(text):
    """For each address, the name and the place of each frame, which take a line each."""
    blocks = [block.strip("\n").split("\n") for block in re.split(r"\n\n+", text.strip("\n"))]
    assert len(blocks) == COUNT, f"{len(blocks)} answers"
    return [list(zip(lines[::2], map(place, lines[1::2]))) for lines in blocks]


def place(text):
    found = re.match(r"\s*(.*?):(\d+)", text)
    return (os.path.normpath(found[1]), int(found[2])) if found else NOWHERE


def difference(ours, theirs):
    if len(ours) == len(theirs) == 1 and ours[0][1] == NOWHERE and theirs[0][1][1] == 0:
        return "no debug data"
    if [where for _, where in ours] != [where for _, where in theirs]:
        return "WRONG places"
    names = [(frame[0].split(None, 1)[1], other[0]) for frame, other in zip(ours[:-1], theirs)]
    if all(name == other for name, other in names):
        return "same"
    return "qualified" if all(f"::{name}".endswith(f"::{other}") for name, other in names) else "WRONG names"


def main():
    binary = sys.argv[1]
    section = re.search(r" \.text +\w+ +(\w+) \w+ (\w+)", output(["readelf", "-SW", binary]))
    start, size = int(section[1], 16), int(section[2], 16)
    seeded = random.Random(1)
    addresses = [hex(start + seeded.randrange(size)) for _ in range(COUNT)]
    listed = "\n".join(addresses) + "\n"
    output([sys.executable, "-B", pathlib.Path(__file__).with_name("samples_at.py"), binary, "seeded.data"], listed)
    ours = chains(output([os.environ["PERF"], "script", "-i", "seeded.data", "-F", "ip,sym,srcline",
                          "--full-source-path", "--no-demangle"]))
    theirs = chains(output(["llvm-symbolizer", "--no-demangle", "-e", binary], listed))

    kinds = collections.Counter()
    for address, our_chain, their_chain in zip(addresses, ours, theirs):
        kind = difference(our_chain, their_chain)
        kinds[kind] += 1
        if kind.startswith("WRONG") and kinds[kind] <= 3:
            print(f"{kind} at {address}\n  ours:   {our_chain}\n  theirs: {their_chain}")
    inlined = sum(len(chain) > 1 for chain in ours)
    print(f"{binary}: {dict(kinds.most_common())}; {inlined} are in inlined functions")
    return any(kind.startswith("WRONG") for kind in kinds) or inlined < COUNT / 10


sys.exit(main())
