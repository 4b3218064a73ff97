"""branches.py PROGRAM COUNT FILE: a recording of COUNT stacks of 32 branches, as LBR gives them, over PROGRAM's jumps and calls."""
import bisect
import os
import pathlib
import random
import re
import subprocess
import sys

sys.dont_write_bytecode = True
sys.path.insert(0, str(pathlib.Path(__file__).resolve().parents[2] / "shell/lib"))
from perfdata import BRANCH_STACK, IP, PERIOD, TID, TIME, Recording

ANY_USER_BRANCH, HAS_BRANCH_STACKS, PREDICTED = 9, 15, 2
BASE = 0x555500000000

program, count, output = os.path.abspath(sys.argv[1]), int(sys.argv[2]), sys.argv[3]
listing = subprocess.check_output(["objdump", "-d", "-j", ".text", "--no-show-raw-insn", program], text=True)
jumps = [(BASE + int(source, 16), BASE + int(target, 16))
         for source, target in re.findall(r"^ *(\w+):\t(?:j\w+|call|b[.\w]*)\s+([0-9a-f]+) <", listing, re.M)]

random.seed(1)
recording = Recording(IP | TID | TIME | PERIOD | BRANCH_STACK, events=("cycles",), branch_sample_type=ANY_USER_BRANCH,
                      more_features={HAS_BRANCH_STACKS: b""})
recording.hostname = os.uname().nodename
recording.comm(1, 100, os.path.basename(program))
recording.mmap(2, 100, BASE, os.path.getsize(program), program, inode=os.stat(program).st_ino)
for number in range(count):
    at, words = random.randrange(len(jumps)), []
    for _ in range(32):
        source, target = jumps[at % len(jumps)]
        words[:0] = source, target, PREDICTED | random.randrange(1, 9) << 4
        at = bisect.bisect(jumps, (target, 0)) + random.randrange(3)
    recording.sample(10 + number, 100, target, tail=(32, *words))
    if number % 1000 == 999:
        recording.end_round()
recording.write(output)
