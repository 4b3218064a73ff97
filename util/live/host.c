#include "util/live/host.h"

#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <time.h>

#include "util/base/file.h"
#include "util/live/pmu.h"
#include "util/tracepoint/tracing_data.h"

static void put_text(struct data_writer *writer, enum feature feature, const char *text)
{
	if (text)
		feature_put_string(data_writer_feature(writer, feature), text);
}

/* A count that comes before its items. */
static size_t open_count(struct outbuf *out)
{
	outbuf_u32(out, 0);
	return out->size - sizeof(uint32_t);
}

static void add_to_count(struct outbuf *out, size_t position)
{
	++*(unaligned_u32 *)(out->data + position);
}

/* The value of the first "LABEL : value" line, for the caller to free, or NULL. */
static char *labelled_value(const char *text, const char *label)
{
	const char *line = text ? strstr(text, label) : NULL, *value = line ? strchr(line, ':') : NULL;
	if (!value)
		return NULL;
	value += 1 + strspn(value + 1, " \t");
	return xstrndup(value, strcspn(value, "\n"));
}

static uint64_t labelled_number(const char *text, const char *label)
{
	auto_free char *value = labelled_value(text, label);
	return value ? strtoull(value, NULL, 10) : 0;
}

static void describe_processor(struct data_writer *writer)
{
	/* The first CPU's lines are enough, and the kernel asks each CPU that is read for its frequency. */
	char info[1024] = "";
	auto_close int fd = -1;
	if (error_discard(file_open_regular("/proc/cpuinfo", &fd, NULL)) || read_all(fd, info, sizeof(info) - 1) < 0)
		return;
	auto_free char *name = labelled_value(info, "model name"), *vendor = labelled_value(info, "vendor_id");
	auto_free char *id =
		vendor ? xasprintf("%s,%d,%d,%d", vendor, (int)labelled_number(info, "cpu family"),
				   (int)labelled_number(info, "model\t"), (int)labelled_number(info, "stepping"))
		       : file_text("%s/devices/system/cpu/cpu0/regs/identification/midr_el1", sysfs_root());
	put_text(writer, FEATURE_CPU_DESCRIPTION, name);
	put_text(writer, FEATURE_CPUID, id);
}

static void describe_command(struct data_writer *writer, const char *const *command_line)
{
	struct outbuf *out = data_writer_feature(writer, FEATURE_COMMAND_LINE);
	auto_free char *program = realpath("/proc/self/exe", NULL);
	outbuf_u32(out, 1);
	feature_put_string(out, program ?: "perf");
	for (const char *const *word = command_line; word && *word; word++) {
		feature_put_string(out, *word);
		add_to_count(out, 0);
	}
}

/* The distinct lists of CPUs that share a socket, a die or a core. */
static void put_siblings(struct outbuf *out, const int_vector *online, const char *file)
{
	size_t count = open_count(out);
	vector_for_each(cpu, online) {
		auto_free char *list = file_text("%s/devices/system/cpu/cpu%d/topology/%s", sysfs_root(), *cpu, file);
		if (list && strtol(list, NULL, 10) == *cpu) {
			feature_put_string(out, list);
			add_to_count(out, count);
		}
	}
}

static void describe_cpus(struct data_writer *writer)
{
	auto_vector int_vector online = { 0 }, present = { 0 };
	sysfs_online_cpus(&online);
	sysfs_cpus(&present, "devices/system/cpu/present");
	const int_vector *known = present.count ? &present : &online;
	uint32_t available = known->count ? *vector_last(known) + 1 : 0;
	struct outbuf *out = data_writer_feature(writer, FEATURE_CPU_COUNTS);
	outbuf_u32(out, available);
	outbuf_u32(out, online.count);

	CLEANUP(outbuf_deinit) struct outbuf dies = { 0 };
	out = data_writer_feature(writer, FEATURE_CPU_TOPOLOGY);
	put_siblings(out, &online, "core_siblings_list");
	put_siblings(out, &online, "thread_siblings_list");
	put_siblings(&dies, &online, "die_cpus_list");
	for (uint32_t cpu = 0; cpu < available; cpu++) {
		struct cpu_place place = sysfs_cpu_place((int)cpu);
		outbuf_u32(out, place.core);
		outbuf_u32(out, place.socket);
		outbuf_u32(&dies, place.die);
	}
	outbuf_bytes(out, dies.data, dies.size);
}

static void describe_nodes(struct data_writer *writer)
{
	auto_vector int_vector nodes = { 0 };
	if (!sysfs_cpus(&nodes, "devices/system/node/online"))
		return;
	struct outbuf *out = data_writer_feature(writer, FEATURE_NUMA_TOPOLOGY);
	outbuf_u32(out, nodes.count);
	vector_for_each(node, &nodes) {
		auto_free char *memory = file_text("%s/devices/system/node/node%d/meminfo", sysfs_root(), *node);
		auto_free char *cpus = file_text("%s/devices/system/node/node%d/cpulist", sysfs_root(), *node);
		outbuf_u32(out, *node);
		outbuf_u64(out, labelled_number(memory, "MemTotal"));
		outbuf_u64(out, labelled_number(memory, "MemFree"));
		feature_put_string(out, cpus ?: "");
	}
}

static void describe_capabilities(struct data_writer *writer, const struct pmu *pmu)
{
	auto_free char *directory = xasprintf("%s/caps", pmu->directory);
	CLEANUP(string_vector_deinit) string_vector names = { 0 };
	if (error_discard(directory_list(directory, &names)) || !names.count)
		return;
	struct outbuf *out = data_writer_feature(writer, FEATURE_CPU_PMU_CAPS);
	outbuf_u32(out, names.count);
	vector_for_each(name, &names) {
		auto_free char *value = file_text("%s/%s", directory, *name);
		feature_put_string(out, *name);
		feature_put_string(out, value ?: "");
	}
}

static void describe_pmus(struct data_writer *writer)
{
	CLEANUP(pmus_deinit) pmu_vector pmus = { 0 };
	pmus_find("*", &pmus);
	struct outbuf *out = data_writer_feature(writer, FEATURE_PMU_MAPPINGS);
	outbuf_u32(out, pmus.count);
	vector_for_each(pmu, &pmus) {
		outbuf_u32(out, pmu->type);
		feature_put_string(out, pmu->name);
		if (text_equal(pmu->name, "cpu"))
			describe_capabilities(writer, pmu);
	}
}

void describe_host(struct data_writer *writer, const char *const *command_line)
{
	struct utsname names;
	if (uname(&names) == 0) {
		put_text(writer, FEATURE_HOSTNAME, names.nodename);
		put_text(writer, FEATURE_OS_RELEASE, names.release);
		put_text(writer, FEATURE_ARCH, names.machine);
	}
	put_text(writer, FEATURE_VERSION, PERF_VERSION);
	struct sysinfo memory;
	if (sysinfo(&memory) == 0)
		outbuf_u64(data_writer_feature(writer, FEATURE_TOTAL_MEMORY),
			   (uint64_t)memory.totalram * memory.mem_unit / 1024);
	describe_command(writer, command_line);
	describe_processor(writer);
	describe_cpus(writer);
	describe_nodes(writer);
	describe_pmus(writer);
}

static uint64_t nanoseconds_of(int (*ask)(clockid_t, struct timespec *), clockid_t clock)
{
	struct timespec time = { 0 };
	ask(clock, &time);
	return (uint64_t)time.tv_sec * NSEC_PER_SEC + (uint64_t)time.tv_nsec;
}

void describe_clock(struct data_writer *writer, clockid_t clock)
{
	enum {
		VERSION = 1
	};
	outbuf_u64(data_writer_feature(writer, FEATURE_CLOCK_RESOLUTION), nanoseconds_of(clock_getres, clock));
	struct outbuf *out = data_writer_feature(writer, FEATURE_CLOCK_DATA);
	outbuf_u32(out, VERSION);
	outbuf_u32(out, clock);
	outbuf_u64(out, nanoseconds_of(clock_gettime, CLOCK_REALTIME));
	outbuf_u64(out, nanoseconds_of(clock_gettime, clock));
}

void describe_event(struct data_writer *writer, const event_list *events, const struct live_event *event,
		    const struct event_attr *attr)
{
	auto_vector VECTOR(uint64_t) ids = { 0 };
	vector_for_each(counter, &event->counters)
		vector_push(&ids, counter->id);
	struct written_event written = { *attr, event->name, ids.items, ids.count, .group_name = event->group_name };
	for (size_t i = 0; event->grouped && i < events->count; i++)
		written.group_size += events->items[i]->leader == event;
	data_writer_add_event(writer, &written);
}

struct error *describe_tracepoints(struct data_writer *writer, const event_list *events)
{
	auto_vector VECTOR(const char *) names = { 0 };
	vector_for_each(event, events)
		if ((*event)->tracepoint)
			vector_push(&names, (*event)->tracepoint);
	if (!names.count)
		return NULL;
	return tracing_data_build(names.items, names.count, data_writer_feature(writer, FEATURE_TRACING_DATA));
}
