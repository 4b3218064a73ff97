#!/usr/bin/env python3
"""trace-vs-strace.py JSON PREFIX: compares perf trace --json with strace -ff -xx -y -o PREFIX, of the same run."""
import collections
import glob
import json
import re
import sys

PATHS = {"filename", "pathname", "path", "oldname", "newname"}
CALL = re.compile(r"(\w+)\((.*)\) += (\?|-?\w+)(?:<[^>]*>)?(?:\(deleted\))?(?: (E[A-Z_0-9]+))?")


def unescaped(text):
    return re.sub(r"(?:\\x[0-9a-f]{2})+", lambda run: bytes.fromhex(run[0].replace("\\x", "")).decode(errors="replace"), text)


def number(value):
    text = str(value)
    return int(text, 8 if re.fullmatch(r"0\d+", text) else 0) % 2**64


def difference(ours, theirs):
    name, arguments, result, error = theirs
    arguments = unescaped(arguments).replace(">(deleted)", " (deleted)>")
    if ours["syscall"] != name:
        return "the call"
    if result != "?" and name != "rt_sigreturn" and (number(ours["result"]), ours.get("error")) != (number(result), error):
        return "the result"
    rest = arguments
    for label, path in ours["args"].items():
        if label in PATHS and (f'"{path}"' if path is not None else "NULL") not in rest:
            return "a path"
        rest = rest.partition(f'"{path}"')[2] if label in PATHS else rest
    files = [f"{ours['args'][label]}<{path}>" for label, path in ours.get("files", {}).items()]
    first = re.match(r"\d+<[^>]*>", arguments)
    if any(file not in arguments for file in files) or (first and first[0] not in files):
        return "a descriptor"
    return None


def main():
    threads = collections.defaultdict(list)
    with open(sys.argv[1], encoding="utf-8") as lines:
        for call in map(json.loads, lines):
            threads[call["tid"]].append(call)
    compared = 0
    for path in glob.glob(sys.argv[2] + ".*"):
        with open(path, encoding="ascii") as lines:
            theirs = [CALL.match(line).groups() for line in lines if line[0] not in "+-"]
        ours = threads.pop(int(path.rpartition(".")[2]))
        names = [call["syscall"] for call in ours]
        if theirs[0][0] == "execve":  # strace leaves out how it starts the command
            ours = ours[names.index("execve"):]
        for mine, other in zip(ours, theirs):
            if what := difference(mine, other):
                sys.exit(f"{path}: {what} differs:\n{mine}\n{[unescaped(part or '') for part in other]}")
        if len(ours) != len(theirs):
            sys.exit(f"{path}: we have {len(ours)} calls, and strace has {len(theirs)}")
        compared += len(ours)
    if strangers := [calls[-1] for calls in threads.values() if calls[-1]["comm"] != "strace"]:
        sys.exit(f"strace did not see {strangers[0]}")
    print(compared)


main()
