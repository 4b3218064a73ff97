#include "util/hwtrace/metadata.h"

#include <inttypes.h>

enum {
	V3_PARAMETERS = 4,
	V4_PARAMETERS = 7,
	ETE_PARAMETERS = 8,
	TIMESTAMP_SOURCE_VIRTUAL = 1,
};

/* Version 2 sets this bit in the TRACEIDR of a CPU that was not traced. */
#define TRACE_ID_UNUSED BIT(31)

static uint8_t valid_trace_id(uint64_t word)
{
	return word & TRACE_ID_UNUSED || (word & 0x7f) >= ETM_TRACE_IDS ? 0 : word & 0x7f;
}

static void parse_v3_parameters(struct etm_unit *unit, struct cursor *parameters)
{
	unit->config = cursor_u64(parameters);
	unit->trace_id = valid_trace_id(cursor_u64(parameters));
	unit->ccer = cursor_u64(parameters);
	unit->idr = cursor_u64(parameters);
	/* Bits 11:8 of the id register hold the major version: 2 for ETMv3, 3 for the program flow protocol. */
	unit->protocol = (unit->idr >> 8 & 0xf) == 3 ? ETM_PTM : ETM_V3;
	unit->pid_format = unit->config & ETMCR_CONTEXT_ID ? ETM_PID_CONTEXT_ID : ETM_PID_NONE;
	unit->timestamps = unit->config & ETMCR_TIMESTAMPS;
}

static void parse_v4_parameters(struct etm_unit *unit, struct cursor *parameters)
{
	unit->config = cursor_u64(parameters);
	unit->trace_id = valid_trace_id(cursor_u64(parameters));
	unit->idr0 = cursor_u64(parameters);
	unit->idr1 = cursor_u64(parameters);
	unit->idr2 = cursor_u64(parameters);
	unit->idr8 = cursor_u64(parameters);
	cursor_u64(parameters); /* AUTHSTATUS */
	if (unit->protocol == ETM_ETE)
		unit->devarch = cursor_u64(parameters);
	unit->kernel_clock = cursor_left(parameters) && cursor_u64(parameters) == TIMESTAMP_SOURCE_VIRTUAL;
	unit->timestamps = unit->config & TRCCONFIGR_TIMESTAMPS;

	uint32_t in_vmid = TRCCONFIGR_VMID | TRCCONFIGR_VMID_IS_CONTEXT;
	if ((unit->config & in_vmid) == in_vmid)
		unit->pid_format = ETM_PID_VMID;
	else if (unit->config & TRCCONFIGR_CONTEXT_ID)
		unit->pid_format = ETM_PID_CONTEXT_ID;
}

static struct error *parse_unit(struct etm_unit *unit, struct cursor *body, uint64_t version)
{
	uint64_t magic = cursor_u64(body), cpu = cursor_u64(body), count;
	if (!cursor_ok(body))
		return error_new("it is cut short");
	if (magic == ETM_MAGIC_V3) {
		unit->protocol = ETM_V3;
		count = V3_PARAMETERS;
	} else if (magic == ETM_MAGIC_V4) {
		unit->protocol = ETM_V4;
		count = V4_PARAMETERS;
	} else if (magic == ETM_MAGIC_ETE) {
		unit->protocol = ETM_ETE;
		count = ETE_PARAMETERS;
	} else {
		return error_new("0x%" PRIx64 " is no known kind of trace unit", magic);
	}
	if (cpu >= ETM_MOST_UNITS)
		return error_new("CPU %" PRIu64 " is out of range", cpu);
	unit->cpu = cpu;
	if (version > 0)
		count = cursor_u64(body);
	struct cursor parameters = cursor_slice(body, MIN(count, UINT32_MAX) * sizeof(uint64_t));
	if (unit->protocol == ETM_V3)
		parse_v3_parameters(unit, &parameters);
	else
		parse_v4_parameters(unit, &parameters);
	return cursor_ok(&parameters) ? NULL : error_new("the parameters of CPU %d are cut short", unit->cpu);
}

static struct error *parse_coresight(struct trace_metadata *metadata, struct cursor *body)
{
	uint64_t version = cursor_u64(body), type_and_count = cursor_u64(body);
	cursor_u64(body); /* the snapshot flag, which each AUX record repeats */
	if (!cursor_ok(body))
		return error_new("it is cut short");
	if (version > ETM_HEADER_VERSION)
		return error_new("its version is %" PRIu64 ", and the newest known is %d", version, ETM_HEADER_VERSION);
	metadata->pmu_type = type_and_count >> 32;
	uint32_t count = type_and_count;
	if (!count || count > ETM_MOST_UNITS)
		return error_new("it claims %" PRIu32 " CPUs", count);
	for (uint32_t i = 0; i < count; i++)
		TRY(parse_unit(vector_add(&metadata->units), body, version));
	return NULL;
}

struct error *trace_metadata_parse(struct trace_metadata *metadata, struct cursor *body)
{
	trace_metadata_deinit(metadata);
	metadata->format = cursor_u32(body);
	cursor_u32(body);
	if (metadata->format == TRACE_FORMAT_CORESIGHT)
		return error_wrap(parse_coresight(metadata, body), "bad CoreSight metadata");
	metadata->pmu_type = cursor_u64(body);
	return NULL;
}

void trace_metadata_deinit(struct trace_metadata *metadata)
{
	vector_deinit(&metadata->units);
}

const struct etm_unit *trace_metadata_unit(const struct trace_metadata *metadata, int cpu)
{
	vector_for_each(unit, &metadata->units)
		if (unit->cpu == cpu)
			return unit;
	return NULL;
}

struct error *trace_metadata_set_id(struct trace_metadata *metadata, int cpu, uint64_t hardware_id)
{
	unsigned major_version = hardware_id >> 60;
	if (major_version)
		return error_new("CoreSight trace ids have the unknown version %u", major_version);
	vector_for_each(unit, &metadata->units) {
		/* The ids in the metadata were then only guesses, and may be another CPU's. */
		if (!metadata->ids_announced)
			unit->trace_id = 0;
		if (unit->cpu == cpu) {
			unit->trace_id = valid_trace_id(hardware_id & 0xff);
			unit->sink = hardware_id >> 8;
		}
	}
	metadata->ids_announced = true;
	return NULL;
}

bool trace_format_decodable(enum trace_format format)
{
	return format == TRACE_FORMAT_CORESIGHT || format == TRACE_FORMAT_INTEL_BTS;
}

const char *trace_format_name(enum trace_format format)
{
	switch (format) {
	case TRACE_FORMAT_INTEL_PT:
		return "Intel PT";
	case TRACE_FORMAT_INTEL_BTS:
		return "Intel BTS";
	case TRACE_FORMAT_CORESIGHT:
		return "CoreSight";
	case TRACE_FORMAT_ARM_SPE:
		return "Arm SPE";
	default:
		return "unknown";
	}
}
