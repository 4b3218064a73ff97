/* The events of particular CPU models, from libpfm4. */
#include <ctype.h>
#include <perfmon/pfmlib.h>

#include "util/base/lazy.h"
#include "util/live/event_names.h"

#define PFM(function) LAZY("libpfm.so.4", function)

/* pfm_perf_encode_arg_t, whose header cannot be included together with the kernel's. */
struct encoding_request {
	struct event_attr *attr;
	char **full_name;
	size_t size;
	int index, cpu, flags, padding;
};

/* Starting the library probes for hundreds of PMUs, so nothing does before a name is needed. */
static bool start_library(void)
{
	/* Its own table of generic events would walk all of tracefs. */
	bool hide = !getenv("LIBPFM_DISABLED_PMUS") && setenv("LIBPFM_DISABLED_PMUS", "perf", 0) == 0;
	bool started = PFM(pfm_initialize)() == PFM_SUCCESS;
	if (hide)
		unsetenv("LIBPFM_DISABLED_PMUS");
	return started;
}

bool model_event_parse(const char *name, struct event_attr *attr)
{
	struct event_attr encoded = { .size = offsetof(struct event_attr, config3) };
	struct encoding_request request = { .attr = &encoded, .size = sizeof(request) };
	if (!start_library() || PFM(pfm_get_os_event_encoding)(name, PFM_PLM0 | PFM_PLM3 | PFM_PLMH, PFM_OS_PERF_EVENT,
							       &request) != PFM_SUCCESS)
		return false;
	*attr = (struct event_attr){
		.type = encoded.type,
		.config = encoded.config,
		.config1 = encoded.config1,
		.config2 = encoded.config2,
		.exclude_user = encoded.exclude_user,
		.exclude_kernel = encoded.exclude_kernel,
	};
	return true;
}

static void add_event(model_event_vector *events, const pfm_pmu_info_t *pmu, char *name, const char *description)
{
	for (char *letter = name; *letter; letter++)
		*letter = (char)tolower((unsigned char)*letter);
	vector_push(events, (struct model_event){ pmu->name, description, name });
}

static void add_variants(model_event_vector *events, const pfm_pmu_info_t *pmu, int index)
{
	pfm_event_info_t event = { .size = sizeof(event) };
	if (PFM(pfm_get_event_info)(index, PFM_OS_NONE, &event) != PFM_SUCCESS)
		return;
	auto_free char *stem =
		pmu->type == PFM_PMU_TYPE_CORE ? xstrdup(event.name) : xasprintf("%s::%s", pmu->name, event.name);
	size_t first = events->count;
	for (int i = 0; i < event.nattrs; i++) {
		pfm_event_attr_info_t mask = { .size = sizeof(mask) };
		if (PFM(pfm_get_event_attr_info)(index, i, PFM_OS_NONE, &mask) == PFM_SUCCESS &&
		    mask.type == PFM_ATTR_UMASK)
			add_event(events, pmu, xasprintf("%s.%s", stem, mask.name), mask.desc);
	}
	if (events->count == first)
		add_event(events, pmu, take_pointer(stem), event.desc);
}

void model_events_list(model_event_vector *events)
{
	if (!start_library())
		return;
	for (int id = PFM_PMU_NONE; id < PFM_PMU_MAX; id++) {
		pfm_pmu_info_t pmu = { .size = sizeof(pmu) };
		if (PFM(pfm_get_pmu_info)(id, &pmu) != PFM_SUCCESS || !pmu.is_present ||
		    pmu.type == PFM_PMU_TYPE_OS_GENERIC)
			continue;
		for (int index = pmu.first_event; index >= 0; index = PFM(pfm_get_event_next)(index))
			add_variants(events, &pmu, index);
	}
}

void model_events_deinit(model_event_vector *events)
{
	vector_for_each(event, events)
		free(event->name);
	vector_deinit(events);
}
