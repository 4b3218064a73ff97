/* The subcommands. Each gets its own name in argv[0] and returns the exit status. */
#pragma once

#define BUILTIN(name) int cmd_##name(int argc, char **argv) __attribute__((weak))
BUILTIN(annotate);
BUILTIN(archive);
BUILTIN(buildid_cache);
BUILTIN(buildid_list);
BUILTIN(check);
BUILTIN(diff);
BUILTIN(evlist);
BUILTIN(export);
BUILTIN(list);
BUILTIN(probe);
BUILTIN(record);
BUILTIN(report);
BUILTIN(script);
BUILTIN(stat);
BUILTIN(test);
BUILTIN(top);
BUILTIN(trace);
BUILTIN(version);
