#include "util/live/sysfs.h"

#include <limits.h>
#include <stdio.h>

#include "util/base/file.h"

const char *sysfs_root(void)
{
	const char *root = getenv("SYSFS_PATH");
	return root && *root ? root : "/sys";
}

bool sysfs_cpus(int_vector *cpus, const char *relative_format, ...)
{
	char relative[PATH_MAX];
	va_list arguments;
	va_start(arguments, relative_format);
	vsnprintf(relative, sizeof(relative), relative_format, arguments);
	va_end(arguments);
	auto_free char *text = file_text("%s/%s", sysfs_root(), relative);
	return text && !error_discard(text_to_int_list(text, LARGEST_CPU, cpus));
}

void sysfs_online_cpus(int_vector *cpus)
{
	if (sysfs_cpus(cpus, "devices/system/cpu/online"))
		return;
	for (long cpu = 0, count = sysconf(_SC_NPROCESSORS_ONLN); cpu < count; cpu++)
		vector_push(cpus, (int)cpu);
}

/* The kernel makes this directory anew each time. */
uint64_t sysfs_cpu_arrival(int cpu)
{
	auto_free char *path = xasprintf("%s/devices/system/cpu/cpu%d/topology", sysfs_root(), cpu);
	struct stat status;
	return stat(path, &status) ? 0 : status.st_ino;
}

bool cpus_contain(const int_vector *cpus, int cpu)
{
	vector_for_each(member, cpus)
		if (*member >= cpu)
			return *member == cpu;
	return false;
}

static int topology_number(const char *directory, const char *name)
{
	int64_t number = file_number(0, "%s/topology/%s", directory, name);
	return (int)MAX(number, 0);
}

struct cpu_place sysfs_cpu_place(int cpu)
{
	auto_free char *directory = xasprintf("%s/devices/system/cpu/cpu%d", sysfs_root(), cpu);
	struct cpu_place place = {
		.socket = topology_number(directory, "physical_package_id"),
		.die = topology_number(directory, "die_id"),
		.core = topology_number(directory, "core_id"),
	};
	CLEANUP(string_vector_deinit) string_vector names = { 0 };
	error_discard(directory_list(directory, &names));
	vector_for_each(name, &names) {
		const char *digits = text_after(*name, "node");
		uint64_t node;
		if (digits && text_to_u64(digits, &node))
			place.node = (int)node;
	}
	return place;
}
