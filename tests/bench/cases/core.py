"""record, report and script, without and with inlines and unwinding."""


def samply(recording, target):
    """samply unwinds and names functions without inlines or a tree: the nearest job is a flat report with children."""
    return Case(f"samply {recording}", f"{PERF} report --stdio --no-inline -g none -i {recording}.data", target,
                {"samply": f"{PEERS}/samply import -s --unstable-presymbolicate -o {{home}}/p.json {recording}.data"})


CASES = [
    upstream("report small", "report --stdio --no-inline -i small.data", 1.5),
    upstream("report flat", "report --stdio -i flat.data", 10),
    upstream("report fp", "report --stdio --no-inline -i fp.data", 10),
    upstream("report fp inverted", "report --stdio --no-inline -G --sort pid -i fp.data", 10),
    upstream("report build", "report --stdio --no-inline -i build.data", 10),
    upstream("script flat", "script -F ip,sym,symoff -i flat.data", 8),
    upstream("script fp", "script --no-inline -i fp.data", 8),
    upstream("script syscalls", "script -i syscalls.data", 8),
    # perf 6.1 shows no inlined functions in frame-pointer chains, so it does less work here.
    upstream("inline report fp", "report --stdio -i fp.data", 20, {"newest": NEW}),
    upstream("inline report dwarf-cxx", "report --stdio -i dwarf-cxx.data", 10),
    upstream("inline report dwarf-python", "report --stdio -i dwarf-python.data", 10),
    upstream("inline script dwarf-cxx", "script -i dwarf-cxx.data", 8),
    upstream("inline script dwarf-python", "script -i dwarf-python.data", 8),
    upstream("unwind script dwarf-python", "script --no-inline -i dwarf-python.data", 8),
    samply("dwarf-cxx", 2),
    samply("dwarf-python", 2),
    upstream("record start", "record -q -e cpu-clock -o {home}/p.data true", 10),
]
