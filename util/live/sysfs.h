/* Where the kernel describes its CPUs and PMUs. SYSFS_PATH in the environment points all of it at another tree. */
#pragma once

#include "util/base/text.h"

enum {
	LARGEST_CPU = 65535
};

/* "/sys" */
const char *sysfs_root(void);
/* Appends the CPUs in a file such as "devices/system/cpu/online". False if it is missing or is no list. */
bool sysfs_cpus(int_vector *cpus, const char *relative_format, ...) PRINTF_LIKE(2, 3);
void sysfs_online_cpus(int_vector *cpus);
/* A number that is new each time that the CPU comes online, or 0 if the kernel gives none. */
uint64_t sysfs_cpu_arrival(int cpu);

/* For lists in rising order. */
bool cpus_contain(const int_vector *cpus, int cpu);

/* Where a CPU lies. What the kernel does not say is 0. */
struct cpu_place {
	int socket, die, core, node;
};

struct cpu_place sysfs_cpu_place(int cpu);
