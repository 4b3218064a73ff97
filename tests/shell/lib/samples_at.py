#!/usr/bin/env python3
"""Writes a recording with one sample at each address on standard input, which are hexadecimal and as the linker gave them.

It lets a test ask for the name of any place in a binary, without waiting for a real sample to fall there.
"""
import argparse
import os
import re
import subprocess
import sys

from perfdata import CALLCHAIN, CONTEXT_KERNEL, CONTEXT_USER, IP, KERNEL, TID, USER, Recording

PID = 4242
USER_BASE = 0x7000_0000_0000


def map_binary(recording, options):
    """Gives the mode, and what to add to a linker's address."""
    headers = subprocess.run(["readelf", "-nlW", options.binary], capture_output=True, text=True, check=True).stdout
    found = re.search(r"Build ID: (\w+)", headers)
    build_id = bytes.fromhex(found[1]) if found and not options.no_build_id else b""
    path = options.path or os.path.abspath(options.binary)
    if options.module_at:
        recording.mmap(0, -1, options.module_at, 1 << 20, path, 0, KERNEL, build_id)
        return KERNEL, options.module_at
    segments = [[int(number, 16) for number in match]
                for match in re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+) \w+ ..E", headers)]
    if options.kernel_slide:
        text = segments[0][1] + options.kernel_slide
        recording.mmap(0, -1, text, 1 << 26, "[kernel.kallsyms]_text", text, KERNEL, build_id)
        return KERNEL, options.kernel_slide
    for offset, address, size in segments:
        recording.mmap(0, PID, USER_BASE + address, size, path, offset, USER, build_id, os.stat(options.binary).st_ino)
    return USER, USER_BASE


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("output")
    parser.add_argument("--path", help="where the recording says that the binary was")
    parser.add_argument("--host", default=os.uname().nodename)
    parser.add_argument("--no-build-id", action="store_true")
    parser.add_argument("--kernel-slide", type=lambda text: int(text, 16), help="treat it as a vmlinux, moved so far")
    parser.add_argument("--module-at", type=lambda text: int(text, 16), help="treat it as a module, loaded there")
    options = parser.parse_args()

    recording = Recording(IP | TID | CALLCHAIN, flags=())
    recording.hostname, recording.arch = options.host, os.uname().machine
    mode, bias = map_binary(recording, options)
    for word in sys.stdin.read().split():
        address = int(word, 16) + bias
        recording.sample(0, PID, address, (CONTEXT_USER if mode == USER else CONTEXT_KERNEL, address), mode=mode)
    recording.write(options.output)


main()
