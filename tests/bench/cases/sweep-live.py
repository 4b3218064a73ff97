"""The main options of the commands that measure a program, and probe on a large C++ library and on a Rust program."""
import glob
import shutil

DD = f"{shutil.which('dd')} if=/dev/zero of=/dev/null bs=1 count=20000 status=none"
JVM = next(iter(glob.glob("/usr/lib/jvm/java-17-openjdk-*/lib/server/libjvm.so")), "libjvm.so")


def live(args, workload):
    return upstream(f"sweep live: {args}", f"{args} -o {{home}}/out {workload}", 1, spoiled_by="were lost")


def probe(name, program, args):
    return upstream(f"sweep probe {name}: {args}", f"probe -x {program} --max-probes 1000 {args}", 1)


CASES = [
    *(live(f"record {args}", "./templates 1") for args in ("-g", "--call-graph dwarf", "-z")),
    live("stat -r 100", "true"),
    live("trace -e write", DD),
    live("trace -e syscalls:sys_enter_write", DD),
    *(upstream(f"sweep syscalls: trace {args}", f"trace -i syscalls.data -o /dev/null {args}", 1) for args in ("-s", "-e write")),
    *(probe("jvm", JVM, args) for args in ("-F", "-V JVM_GC", "-D JVM_GC", "-D is_in_reserved")),
    *(probe("rust", "./words", args) for args in ("-F", "-V main", "-D main")),
    probe("rust", "./words", "-L words.rs"),
]
