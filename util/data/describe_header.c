#include <inttypes.h>
#include <time.h>

#include "util/data/describe.h"

struct header_view {
	const struct recording *recording;
	struct cursor in; /* the feature being shown */
	const char *label;
	struct outbuf *out;
};

static void show_text(struct header_view *view, const char *before, const char *after)
{
	outbuf_string(view->out, before);
	outbuf_text(view->out, feature_string(&view->in));
	outbuf_string(view->out, after);
}

/* Counts down a 32-bit count from the feature, for as long as the feature has bytes. */
#define for_each_listed(view) for (uint32_t left = cursor_u32(&(view)->in); left && cursor_left(&(view)->in); left--)

static void show_string(struct header_view *view)
{
	outbuf_printf(view->out, "# %s : ", view->label);
	show_text(view, "", "\n");
}

static void show_cpu_counts(struct header_view *view)
{
	uint32_t available = cursor_u32(&view->in), online = cursor_u32(&view->in);
	outbuf_printf(view->out, "# nrcpus online : %u\n# nrcpus avail : %u\n", online, available);
}

static void show_total_memory(struct header_view *view)
{
	outbuf_printf(view->out, "# total memory : %" PRIu64 " kB\n", cursor_u64(&view->in));
}

static void show_command_line(struct header_view *view)
{
	outbuf_string(view->out, "# cmdline : ");
	for_each_listed(view)
		show_text(view, "", " ");
	outbuf_char(view->out, '\n');
}

static void show_events(struct header_view *view)
{
	vector_for_each(event, &view->recording->events) {
		outbuf_string(view->out, "# event : name = ");
		outbuf_text(view->out, (*event)->name);
		outbuf_string(view->out, ", , ");
		vector_for_each(id, &(*event)->ids)
			outbuf_printf(view->out, "%s%" PRIu64 "%s", id == (*event)->ids.items ? "id = { " : "", *id,
				      id == vector_last(&(*event)->ids) ? " }, " : ", ");
		describe_attr(&(*event)->attr, " = ", ", ", view->out);
		outbuf_char(view->out, '\n');
	}
}

static void show_cpu_topology(struct header_view *view)
{
	struct cursor counts = recording_feature(view->recording, FEATURE_CPU_COUNTS);
	uint64_t cpus = cursor_u32(&counts);
	for_each_listed(view)
		show_text(view, "# sibling sockets : ", "\n");
	/* The dies were added later, so they are stored last and shown here. */
	CLEANUP(outbuf_deinit) struct outbuf threads = { 0 };
	struct outbuf *out = view->out;
	view->out = &threads;
	for_each_listed(view)
		show_text(view, "# sibling threads : ", "\n");
	view->out = out;
	struct cursor places = cursor_slice(&view->in, cpus * 8);
	for_each_listed(view)
		show_text(view, "# sibling dies    : ", "\n");
	outbuf_bytes(out, threads.data, threads.size);
	for (unsigned cpu = 0; cursor_left(&places); cpu++) {
		outbuf_printf(out, "# CPU %u: Core ID %d, ", cpu, (int32_t)cursor_u32(&places));
		if (cursor_left(&view->in))
			outbuf_printf(out, "Die ID %d, ", (int32_t)cursor_u32(&view->in));
		outbuf_printf(out, "Socket ID %d\n", (int32_t)cursor_u32(&places));
	}
}

static void show_numa_topology(struct header_view *view)
{
	for_each_listed(view) {
		uint32_t node = cursor_u32(&view->in);
		uint64_t total = cursor_u64(&view->in), unused = cursor_u64(&view->in);
		outbuf_printf(view->out,
			      "# node%u meminfo  : total = %" PRIu64 " kB, free = %" PRIu64 " kB\n# node%u cpu list : ",
			      node, total, unused, node);
		show_text(view, "", "\n");
	}
}

static void show_label(struct header_view *view)
{
	outbuf_printf(view->out, "# %s\n", view->label);
}

static void show_pmu_mappings(struct header_view *view)
{
	outbuf_string(view->out, "# pmu mappings:");
	for_each_listed(view) {
		uint32_t type = cursor_u32(&view->in);
		show_text(view, " ", " = ");
		outbuf_printf(view->out, "%u%s", type, left > 1 ? "," : "");
	}
	outbuf_char(view->out, '\n');
}

void describe_group(const struct recording *recording, const struct event *leader, struct outbuf *out)
{
	outbuf_text(out, leader->group_name ? leader->group_name : "");
	for (uint32_t i = 0; i < leader->group_size; i++) {
		outbuf_char(out, i ? ',' : '{');
		outbuf_text(out, recording->events.items[leader->index + i]->name);
	}
	outbuf_string(out, "}\n");
}

static void show_groups(struct header_view *view)
{
	vector_for_each(event, &view->recording->events) {
		if ((*event)->group_size > 1) {
			outbuf_string(view->out, "# group: ");
			describe_group(view->recording, *event, view->out);
		}
	}
}

static void show_caches(struct header_view *view)
{
	cursor_u32(&view->in);
	outbuf_string(view->out, "# CPU cache info:\n");
	for_each_listed(view) {
		outbuf_printf(view->out, "#  L%u ", cursor_u32(&view->in));
		cursor_skip(&view->in, 3 * sizeof(uint32_t));
		for (int column = 0; column < 2; column++) {
			size_t start = view->out->size;
			show_text(view, "", "");
			outbuf_pad(view->out, start, column ? 9 : -15);
		}
		show_text(view, " [", "]\n");
	}
}

static void show_sample_times(struct header_view *view)
{
	uint64_t first = view->recording->first_sample_time, last = view->recording->last_sample_time;
	for (int i = 0; i < 2; i++)
		outbuf_printf(view->out, "# time of %s sample : %" PRIu64 ".%06" PRIu64 "\n", i ? "last" : "first",
			      (i ? last : first) / NSEC_PER_SEC, (i ? last : first) % NSEC_PER_SEC / NSEC_PER_USEC);
	outbuf_printf(view->out, "# sample duration : %10.3f ms\n", (double)(last - first) / 1e6);
}

static void show_memory_topology(struct header_view *view)
{
	cursor_u64(&view->in);
	uint64_t block_size = cursor_u64(&view->in), nodes = cursor_u64(&view->in);
	outbuf_printf(view->out, "# memory nodes (nr %" PRIu64 ", block size %#" PRIx64 ")\n", nodes, block_size);
}

static void show_clock_resolution(struct header_view *view)
{
	outbuf_printf(view->out, "# clock resolution : %" PRIu64 " ns\n", cursor_u64(&view->in));
}

static void show_compression(struct header_view *view)
{
	cursor_u32(&view->in);
	uint32_t type = cursor_u32(&view->in), level = cursor_u32(&view->in), ratio = cursor_u32(&view->in);
	outbuf_printf(view->out, "# compressed : %s, level = %u, ratio = %u\n", type == 1 ? "Zstd" : "Unknown", level,
		      ratio);
}

static void show_capabilities_of(struct header_view *view, bool named)
{
	size_t start = view->out->size;
	for_each_listed(view) {
		show_text(view, "", "=");
		show_text(view, "", left > 1 ? ", " : "\n");
	}
	auto_free char *list = xstrdup(outbuf_cstring(view->out) + start);
	view->out->size = start;
	outbuf_string(view->out, "# ");
	outbuf_text(view->out, named ? feature_string(&view->in) : "cpu");
	outbuf_printf(view->out, " pmu capabilities: %s", *list ? list : "not available\n");
}

static void show_cpu_capabilities(struct header_view *view)
{
	show_capabilities_of(view, false);
}

static void show_pmu_capabilities(struct header_view *view)
{
	for_each_listed(view)
		show_capabilities_of(view, true);
}

static void show_clock_data(struct header_view *view)
{
	static const char *const names[] = { [CLOCK_REALTIME] = "realtime",
					     [CLOCK_MONOTONIC] = "monotonic",
					     [CLOCK_MONOTONIC_RAW] = "monotonic_raw",
					     [CLOCK_BOOTTIME] = "boottime",
					     [CLOCK_TAI] = "tai" };
	cursor_u32(&view->in);
	uint32_t clock = cursor_u32(&view->in);
	uint64_t wall = cursor_u64(&view->in), own = cursor_u64(&view->in),
		 micros = wall % NSEC_PER_SEC / NSEC_PER_USEC;
	const char *name = clock < ARRAY_SIZE(names) && names[clock] ? names[clock] : "unknown";
	time_t seconds = (time_t)(wall / NSEC_PER_SEC);
	struct tm local;
	char date[64] = "";
	if (localtime_r(&seconds, &local))
		strftime(date, sizeof(date), "%F %T", &local);
	outbuf_printf(view->out, "# clockid: %s (%u)\n", name, clock);
	outbuf_printf(view->out,
		      "# reference time: %s.%06" PRIu64 " = %" PRIu64 ".%06" PRIu64 " (TOD) = %" PRIu64 ".%09" PRIu64
		      " (%s)\n",
		      date, micros, wall / NSEC_PER_SEC, micros, own / NSEC_PER_SEC, own % NSEC_PER_SEC, name);
}

static void show_hybrid_topology(struct header_view *view)
{
	outbuf_string(view->out, "# hybrid cpu system:\n");
	for_each_listed(view) {
		show_text(view, "# ", " cpu list : ");
		show_text(view, "", "\n");
	}
}

static const struct {
	void (*show)(struct header_view *view);
	const char *label;
	bool long_winded; /* shown only with -I */
} features[] = {
	[FEATURE_HOSTNAME] = { show_string, "hostname" },
	[FEATURE_OS_RELEASE] = { show_string, "os release" },
	[FEATURE_VERSION] = { show_string, "perf version" },
	[FEATURE_ARCH] = { show_string, "arch" },
	[FEATURE_CPU_COUNTS] = { show_cpu_counts },
	[FEATURE_CPU_DESCRIPTION] = { show_string, "cpudesc" },
	[FEATURE_CPUID] = { show_string, "cpuid" },
	[FEATURE_TOTAL_MEMORY] = { show_total_memory },
	[FEATURE_COMMAND_LINE] = { show_command_line },
	[FEATURE_EVENT_DESCRIPTIONS] = { show_events },
	[FEATURE_CPU_TOPOLOGY] = { show_cpu_topology, "CPU_TOPOLOGY", true },
	[FEATURE_NUMA_TOPOLOGY] = { show_numa_topology, "NUMA_TOPOLOGY", true },
	[FEATURE_BRANCH_STACK] = { show_label, "contains samples with branch stack" },
	[FEATURE_PMU_MAPPINGS] = { show_pmu_mappings },
	[FEATURE_GROUPS] = { show_groups },
	[FEATURE_AUXTRACE] = { show_label, "contains AUX area data (e.g. instruction trace)" },
	[FEATURE_STAT] = { show_label, "contains stat data" },
	[FEATURE_CACHES] = { show_caches, "CACHE", true },
	[FEATURE_SAMPLE_TIME] = { show_sample_times },
	[FEATURE_MEMORY_TOPOLOGY] = { show_memory_topology, "MEM_TOPOLOGY", true },
	[FEATURE_CLOCK_RESOLUTION] = { show_clock_resolution },
	[FEATURE_COMPRESSION] = { show_compression },
	[FEATURE_CPU_PMU_CAPS] = { show_cpu_capabilities },
	[FEATURE_CLOCK_DATA] = { show_clock_data },
	[FEATURE_HYBRID_TOPOLOGY] = { show_hybrid_topology, "HYBRID_TOPOLOGY", true },
	[FEATURE_PMU_CAPS] = { show_pmu_capabilities },
};

void describe_header(const struct recording *recording, bool full, struct outbuf *out)
{
	const struct file_section *data = &recording->header.data;
	char date[32];
	outbuf_string(out, "# ========\n");
	if (recording->modified && ctime_r(&recording->modified, date))
		outbuf_printf(out, "# captured on    : %s", date);
	outbuf_printf(out,
		      "# header version : 1\n# data offset    : %" PRIu64 "\n# data size      : %" PRIu64
		      "\n# feat offset    : %" PRIu64 "\n",
		      data->offset, data->size, data->offset + data->size);
	for (enum feature feature = 0; feature < ARRAY_SIZE(features); feature++) {
		struct header_view view = { recording, recording_feature(recording, feature), features[feature].label,
					    out };
		if (!features[feature].show ||
		    (!recording->features[feature].data && feature != FEATURE_EVENT_DESCRIPTIONS))
			continue;
		if (features[feature].long_winded && !full)
			outbuf_printf(out, "# %s info available, use -I to display\n", view.label);
		else
			features[feature].show(&view);
	}
	outbuf_string(out, "# ========\n#\n");
}
