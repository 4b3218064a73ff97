#include "util/abi/attr.h"

#include <inttypes.h>

#include "util/base/cursor.h"
#include "util/base/outbuf.h"

/* A big-endian compiler lays bit-fields out from the top of the word. */
static uint64_t mirror_flags(uint64_t flags)
{
	enum {
		PRECISE_SHIFT = 15
	};
	uint64_t mirrored = 0;
	for (unsigned bit = 0; bit < 64; bit++)
		mirrored |= (flags >> (63 - bit) & 1) << bit;
	return (mirrored & ~(UINT64_C(3) << PRECISE_SHIFT)) | (flags >> (62 - PRECISE_SHIFT) & 3) << PRECISE_SHIFT;
}

struct event_attr attr_decode(struct span bytes, bool swap)
{
	static const char member_sizes[] = "448888844888844842244888";
	struct event_attr attr = { 0 };
	struct cursor in = cursor_over(bytes.data, bytes.size, swap);
	for (size_t i = 0, offset = 0; offset < sizeof(attr); offset += member_sizes[i++] - '0') {
		uint64_t value = cursor_uint(&in, member_sizes[i] - '0');
		memcpy((uint8_t *)&attr + offset, &value, member_sizes[i] - '0');
	}
	if (swap)
		attr.flags = mirror_flags(attr.flags);
	return attr;
}

static const char *hardware_name(uint64_t config)
{
	static const char *const names[] = {
		"cycles",	 "instructions", "cache-references",	    "cache-misses",	      "branches",
		"branch-misses", "bus-cycles",	 "stalled-cycles-frontend", "stalled-cycles-backend", "ref-cycles",
	};
	return config < ARRAY_SIZE(names) ? names[config] : NULL;
}

static const char *software_name(uint64_t config)
{
	static const char *const names[] = {
		"cpu-clock",	    "task-clock",   "page-faults",  "context-switches",
		"cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
		"emulation-faults", "dummy",	    "bpf-output",   "cgroup-switches",
	};
	return config < ARRAY_SIZE(names) ? names[config] : NULL;
}

static bool write_cache_name(struct outbuf *out, uint64_t config)
{
	static const char *const caches[] = { "L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch", "node" };
	static const char *const outcomes[][2] = {
		{ "loads", "load-misses" },
		{ "stores", "store-misses" },
		{ "prefetches", "prefetch-misses" },
	};
	uint8_t cache = config, operation = config >> 8, result = config >> 16;
	if (cache >= ARRAY_SIZE(caches) || operation >= ARRAY_SIZE(outcomes) || result > 1)
		return false;
	outbuf_printf(out, "%s-%s", caches[cache], outcomes[operation][result]);
	return true;
}

static void write_base_name(struct outbuf *out, const struct event_attr *attr)
{
	const char *generic = attr->type == PERF_TYPE_HARDWARE	 ? hardware_name(attr->config & UINT32_MAX)
			      : attr->type == PERF_TYPE_SOFTWARE ? software_name(attr->config)
								 : NULL;
	if (generic)
		outbuf_string(out, generic);
	else if (attr->type == PERF_TYPE_RAW)
		outbuf_printf(out, "raw 0x%" PRIx64, attr->config);
	else if (attr->type == PERF_TYPE_BREAKPOINT)
		outbuf_printf(out, "mem:0x%" PRIx64 ":%s%s%s", attr->bp_addr, attr->bp_type & 1 ? "r" : "",
			      attr->bp_type & 2 ? "w" : "", attr->bp_type & 4 ? "x" : "");
	else if (attr->type != PERF_TYPE_HW_CACHE || !write_cache_name(out, attr->config))
		outbuf_printf(out, "type=%" PRIu32 "/config=0x%" PRIx64 "/", attr->type, attr->config);
}

char *attr_name(const struct event_attr *attr)
{
	struct outbuf out = { 0 };
	write_base_name(&out, attr);
	outbuf_char(&out, ':');
	size_t modifiers = out.size;
	if (attr->exclude_kernel || attr->exclude_user || attr->exclude_hv)
		outbuf_printf(&out, "%s%s%s", attr->exclude_kernel ? "" : "k", attr->exclude_user ? "" : "u",
			      attr->exclude_hv ? "" : "h");
	outbuf_repeat(&out, 'p', attr->precise_ip);
	if (attr->exclude_host && !attr->exclude_guest)
		outbuf_char(&out, 'G');
	out.size -= out.size == modifiers;
	return outbuf_take(&out);
}
