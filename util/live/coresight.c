#include "util/live/coresight.h"

#include "util/abi/aux.h"
#include "util/base/file.h"

enum {
	ABSENT = -1,
	/* Where a kernel does not announce trace ids, it gives CPU n this plus 2n. */
	FIRST_TRACE_ID = 0x10,
	ETE_ARCHITECTURE = 0x5a13, /* the low half of TRCDEVARCH */
	/* The attr bit of CONTEXTIDR_EL2, for kernels whose format files do not name it. */
	CONFIG_CONTEXT_EL2 = 15,
};

/* The terms that show in TRCCONFIGR, but for the thread id. */
static const struct {
	const char *term;
	uint32_t bits;
} traced_terms[] = {
	{ "cycacc", TRCCONFIGR_CYCLE_COUNTS },
	{ "timestamp", TRCCONFIGR_TIMESTAMPS },
	{ "retstack", TRCCONFIGR_RETURN_STACK },
	{ "branch_broadcast", TRCCONFIGR_BRANCH_BROADCAST },
};

static int64_t unit_register(const struct pmu *pmu, int cpu, const char *name)
{
	return file_number(ABSENT, "%s/cpu%d/%s", pmu->directory, cpu, name);
}

static bool term_is_set(const struct pmu *pmu, const struct event_attr *attr, const char *term)
{
	struct pmu_format format;
	return pmu_format(pmu, term, &format) && pmu_format_get(&format, attr);
}

static bool was_given(const struct live_event *event, const char *prefix)
{
	vector_for_each(term, &event->terms)
		if (text_after(*term, prefix))
			return true;
	return false;
}

/* The kernel points the term "contextid" at whichever register it keeps the thread id in. */
static uint32_t pid_format_bits(const struct pmu *pmu, const struct event_attr *attr)
{
	struct pmu_format generic, el2 = { 0, BIT(CONFIG_CONTEXT_EL2) };
	pmu_format(pmu, "contextid2", &el2);
	bool generic_is_el2 =
		pmu_format(pmu, "contextid", &generic) && generic.word == el2.word && generic.mask == el2.mask;
	bool in_el1 = term_is_set(pmu, attr, "contextid1") || (!generic_is_el2 && term_is_set(pmu, attr, "contextid"));
	return (pmu_format_get(&el2, attr) ? TRCCONFIGR_VMID | TRCCONFIGR_VMID_IS_CONTEXT : 0) |
	       (in_el1 ? TRCCONFIGR_CONTEXT_ID : 0);
}

static uint32_t v4_config(const struct pmu *pmu, const struct event_attr *attr)
{
	uint32_t config = pid_format_bits(pmu, attr);
	for (size_t i = 0; i < ARRAY_SIZE(traced_terms); i++)
		if (term_is_set(pmu, attr, traced_terms[i].term))
			config |= traced_terms[i].bits;
	return config;
}

static bool has_timestamps(uint64_t idr0)
{
	return idr0 >> 24 & 0x1f;
}

/* Thread ids need four bytes. */
static struct error *check_v4_unit(uint32_t config, int cpu, uint64_t idr0, uint64_t idr2)
{
	unsigned context_size = idr2 >> 5 & 0x1f, vmid_size = idr2 >> 10 & 0x1f, vmid_choice = idr2 >> 29 & 3;
	const char *lack = NULL;
	if (config & TRCCONFIGR_CONTEXT_ID && context_size != 4)
		lack = "CONTEXTIDR_EL1";
	else if (config & TRCCONFIGR_VMID && (vmid_size != 4 || !vmid_choice))
		lack = "CONTEXTIDR_EL2";
	if (lack)
		return error_new("the trace unit of CPU %d cannot trace %s, where thread ids are kept\n"
				 "Record with --per-thread, which needs none.",
				 cpu, lack);
	if (config & TRCCONFIGR_TIMESTAMPS && !has_timestamps(idr0))
		return error_new("the trace unit of CPU %d has no timestamps", cpu);
	return NULL;
}

static void put_unit(struct outbuf *words, uint64_t magic, int cpu, const uint64_t *parameters, size_t count)
{
	const uint64_t start[] = { magic, cpu, count };
	outbuf_bytes(words, start, sizeof(start));
	outbuf_bytes(words, parameters, count * sizeof(*parameters));
}

static struct error *describe_unit(const struct pmu *pmu, const struct event_attr *attr, int cpu, struct outbuf *words)
{
	uint64_t id = FIRST_TRACE_ID + 2 * cpu;
	int64_t idr0 = unit_register(pmu, cpu, "trcidr/trcidr0");
	if (idr0 == ABSENT) {
		/* The terms of version 3 lie where ETMCR has them. */
		const uint64_t v3[] = { attr->config, id, unit_register(pmu, cpu, "mgmt/etmccer"),
					unit_register(pmu, cpu, "mgmt/etmidr") };
		put_unit(words, ETM_MAGIC_V3, cpu, v3, ARRAY_SIZE(v3));
		return NULL;
	}
	uint64_t idr2 = unit_register(pmu, cpu, "trcidr/trcidr2"), devarch = unit_register(pmu, cpu, "mgmt/trcdevarch");
	uint64_t parameters[9] = {
		v4_config(pmu, attr),
		id,
		idr0,
		unit_register(pmu, cpu, "trcidr/trcidr1"),
		idr2,
		unit_register(pmu, cpu, "trcidr/trcidr8"),
		unit_register(pmu, cpu, "mgmt/trcauthstatus"),
	};
	size_t count = 7;
	bool is_ete = (devarch & 0xffff) == ETE_ARCHITECTURE;
	if (is_ete)
		parameters[count++] = devarch;
	parameters[count++] = unit_register(pmu, cpu, "ts_source");
	put_unit(words, is_ete ? ETM_MAGIC_ETE : ETM_MAGIC_V4, cpu, parameters, count);
	return check_v4_unit(parameters[0], cpu, idr0, idr2);
}

static struct error *choose_sink(const struct pmu *pmu, struct live_event *event)
{
	CLEANUP(string_vector_deinit) string_vector sinks = { 0 };
	auto_free char *directory = xasprintf("%s/sinks", pmu->directory);
	error_discard(directory_list(directory, &sinks));
	struct suggestion suggestion = { .typed = event->sink };
	vector_for_each(sink, &sinks) {
		if (text_equal(*sink, event->sink)) {
			struct pmu_format format = { 2, UINT32_MAX };
			pmu_format(pmu, "sinkid", &format);
			pmu_format_set(&format, &event->attr, file_number(0, "%s/%s", directory, *sink));
			return NULL;
		}
		suggestion_consider(&suggestion, *sink);
	}
	return suggestion_error(&suggestion, "CoreSight sink");
}

static void set_by_default(const struct pmu *pmu, struct live_event *event, const char *term)
{
	struct pmu_format format;
	if (!was_given(event, term) && pmu_format(pmu, term, &format))
		pmu_format_set(&format, &event->attr, 1);
}

struct error *coresight_configure(const struct pmu *pmu, struct live_event *event, const int_vector *cpus,
				  struct outbuf *words)
{
	if (event->sink)
		TRY(choose_sink(pmu, event));
	bool per_cpu = cpus->items[0] >= 0, all_v4 = true, all_timed = true;
	auto_vector int_vector online = { 0 };
	auto_vector int_vector traced = { 0 };
	sysfs_online_cpus(&online);
	const int_vector *wanted = per_cpu ? cpus : &online;
	vector_for_each(cpu, wanted) {
		int64_t idr0 = unit_register(pmu, *cpu, "trcidr/trcidr0");
		if (idr0 == ABSENT && unit_register(pmu, *cpu, "mgmt/etmidr") == ABSENT)
			continue;
		vector_push(&traced, *cpu);
		all_v4 &= idr0 != ABSENT;
		all_timed &= idr0 == ABSENT || has_timestamps(idr0);
	}
	if (!traced.count)
		return error_new("%s describes no trace unit on those CPUs", pmu->directory);
	if (per_cpu) {
		vector_deinit(&event->cpus);
		vector_append(&event->cpus, traced.items, traced.count);
		/* The driver of version 3 has no way to turn on thread ids. */
		if (all_v4)
			set_by_default(pmu, event, "contextid");
		if (all_timed)
			set_by_default(pmu, event, "timestamp");
	}

	const uint64_t header[] = { ETM_HEADER_VERSION, (uint64_t)pmu->type << 32 | traced.count, false };
	outbuf_bytes(words, header, sizeof(header));
	vector_for_each(cpu, &traced)
		TRY(describe_unit(pmu, &event->attr, *cpu, words));
	return NULL;
}
