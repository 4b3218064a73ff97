#!/usr/bin/env python3
"""Writes a recording with one sample at each address on standard input, which are hexadecimal and as the linker gave them.

It lets a test ask for the name of any place in a binary, without waiting for a real sample to fall there.
"""
import argparse
import os
import re
import struct
import subprocess
import sys

PID = 4242
USER_BASE = 0x7000_0000_0000
KERNEL, USER, HAS_BUILD_ID = 1, 2, 1 << 14
SAMPLE, MMAP2 = 9, 10
IP, TID, CALLCHAIN = 1 << 0, 1 << 1, 1 << 5
CHAIN_MARK = {KERNEL: 2**64 - 128, USER: 2**64 - 512}
HOSTNAME_FEATURE = 3


def padded(text):
    data = os.fsencode(text)
    return data + bytes(8 - len(data) % 8)


def record(kind, misc, body):
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def mmap(mode, start, size, offset, path, build_id, inode=0):
    which = struct.pack("<B3x20s", len(build_id), build_id) if build_id else struct.pack("<8xQ8x", inode)
    body = struct.pack("<iiQQQ", PID, PID, start, size, offset) + which + struct.pack("<II", 5, 2) + padded(path)
    return record(MMAP2, mode | (HAS_BUILD_ID if build_id else 0), body)


def map_binary(options):
    """The mode, the records, and what to add to a linker's address."""
    headers = subprocess.run(["readelf", "-nlW", options.binary], capture_output=True, text=True, check=True).stdout
    found = re.search(r"Build ID: (\w+)", headers)
    build_id = bytes.fromhex(found[1]) if found and not options.no_build_id else b""
    path = options.path or os.path.abspath(options.binary)
    if options.module_at:
        return KERNEL, mmap(KERNEL, options.module_at, 1 << 20, 0, path, build_id), options.module_at
    segments = [[int(number, 16) for number in match]
                for match in re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+) \w+ ..E", headers)]
    if options.kernel_slide:
        text = segments[0][1] + options.kernel_slide
        return KERNEL, mmap(KERNEL, text, 1 << 26, text, "[kernel.kallsyms]_text", build_id), options.kernel_slide
    inode = os.stat(options.binary).st_ino
    return USER, b"".join(mmap(USER, USER_BASE + address, size, offset, path, build_id, inode)
                          for offset, address, size in segments), USER_BASE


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

    mode, data, bias = map_binary(options)
    addresses = [int(word, 16) + bias for word in sys.stdin.read().split()]
    data += b"".join(record(SAMPLE, mode, struct.pack("<QiiQQQ", address, PID, PID, 2, CHAIN_MARK[mode], address))
                     for address in addresses)
    attr = struct.pack("<IIQQQ", 1, 128, 0, 1, IP | TID | CALLCHAIN).ljust(128 + 16, b"\0")
    data_start = 104 + len(attr)
    host = struct.pack("<I", len(padded(options.host))) + padded(options.host)
    header = struct.pack("<8s6Q16xQ24x", b"PERFILE2", 104, len(attr), 104, len(attr), data_start, len(data),
                         1 << HOSTNAME_FEATURE)
    with open(options.output, "wb") as output:
        output.write(header + attr + data + struct.pack("<QQ", data_start + len(data) + 16, len(host)) + host)


main()
