#include "util/live/sampling.h"

#include <inttypes.h>

#include "arch/arch.h"
#include "util/live/event_terms.h"
#include "util/live/limits.h"

enum {
	DEFAULT_FREQUENCY = 4000,
	DEFAULT_STACK_COPY = 8192,
};

/* What only newer kernels take. */
struct kernel_features {
	bool build_ids, lost_counts;
};

static struct error *limit_frequency(struct event_attr *attr, const struct sampling_options *options, bool chosen)
{
	uint64_t most = kernel_setting("perf_event_max_sample_rate", INT64_MAX);
	if (attr->sample_freq <= most)
		return NULL;
	auto_free char *problem = xasprintf("the kernel allows %" PRIu64 " samples a second, not %" PRIu64 "\n"
					    "To raise that: sudo sysctl kernel.perf_event_max_sample_rate=%" PRIu64,
					    most, attr->sample_freq, attr->sample_freq);
	if (options->strict_frequency)
		return error_new("%s", problem);
	(chosen ? log_warning : log_verbose)("%s", problem);
	attr->sample_freq = most;
	return NULL;
}

static struct error *set_rate(struct live_event *event, const struct sampling_options *options)
{
	struct event_attr *attr = &event->attr;
	bool chosen = attr->sample_period || options->frequency || options->period;
	bool each_matters = attr->type == PERF_TYPE_TRACEPOINT || attr->type == PERF_TYPE_BREAKPOINT ||
			    live_event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_BPF_OUTPUT);
	if (!attr->sample_period) {
		attr->freq = options->frequency || (!options->period && !each_matters);
		attr->sample_period = attr->freq ? options->frequency ?: DEFAULT_FREQUENCY : options->period ?: 1;
	}
	/* A software event that is asked for its period fires every time, whatever the period. */
	bool wants_period = attr->freq || (attr->type == PERF_TYPE_TRACEPOINT && attr->sample_period == 1);
	if (options->period_given ? options->with_period : wants_period)
		attr->sample_type |= PERF_SAMPLE_PERIOD;
	if (options->no_samples || (event->leader != event && event->leader->sample_read)) {
		attr->freq = false;
		attr->sample_period = 0;
	}
	return attr->freq ? limit_frequency(attr, options, chosen) : NULL;
}

static struct error *set_call_graph(struct live_event *event, const struct sampling_options *options)
{
	struct event_attr *attr = &event->attr;
	struct call_graph_options graph = options->call_graph;
	if (event->call_graph)
		TRY(error_wrap(option_call_graph(&graph, event->call_graph, false), "%s", event->name));
	if (graph.mode == CALL_GRAPH_NONE)
		return NULL;
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	attr->sample_max_stack = attr->sample_max_stack ?: graph.max_stack;
	attr->exclude_callchain_kernel = options->only_user_chains;
	attr->exclude_callchain_user = options->only_kernel_chains;
	if (options->only_kernel_chains)
		return NULL;

	const struct arch *arch = arch_host();
	if (graph.mode == CALL_GRAPH_WHOLE && arch) {
		event->whole_stacks = true;
		event->stack_size = event->stack_size ?: graph.stack_size;
	} else if (graph.mode == CALL_GRAPH_LBR) {
		if (attr->branch_sample_type)
			return error_new("LBR call graphs need the branch records that -b and -j would use");
		attr->branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK |
					   PERF_SAMPLE_BRANCH_NO_CYCLES | PERF_SAMPLE_BRANCH_NO_FLAGS;
	} else if (graph.mode == CALL_GRAPH_DWARF) {
		if (!arch)
			return error_new("stacks of this architecture cannot be unwound: use --call-graph fp");
		attr->sample_type |= PERF_SAMPLE_STACK_USER;
		attr->sample_regs_user |= arch->sample_registers;
		attr->sample_stack_user = ALIGN_UP(event->stack_size ?: graph.stack_size ?: DEFAULT_STACK_COPY, 8);
		attr->exclude_callchain_user = true;
	} else if (arch && arch->unwind.link_register != NO_REGISTER) {
		/* It holds the caller of a leaf that has no frame. */
		attr->sample_regs_user |= BIT(arch_register_by_dwarf(arch, arch->unwind.link_register));
	}
	return NULL;
}

static void set_sample_type(struct live_event *event, const struct sampling_options *options, bool several)
{
	struct event_attr *attr = &event->attr;
	bool has_payload = attr->type == PERF_TYPE_TRACEPOINT ||
			   live_event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_BPF_OUTPUT) || options->raw;
	const struct {
		bool wanted;
		uint64_t bits;
	} parts[] = {
		{ true, PERF_SAMPLE_IP | PERF_SAMPLE_TID },
		{ event->time ? event->time == CHOICE_YES : !options->no_time, PERF_SAMPLE_TIME },
		{ several || options->identifier, PERF_SAMPLE_IDENTIFIER },
		{ has_payload, PERF_SAMPLE_RAW | PERF_SAMPLE_CPU },
		{ options->cpu, PERF_SAMPLE_CPU },
		{ options->addresses, PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC },
		{ options->data_source, PERF_SAMPLE_DATA_SRC },
		{ options->physical_addresses, PERF_SAMPLE_PHYS_ADDR },
		{ options->data_page_size, PERF_SAMPLE_DATA_PAGE_SIZE },
		{ options->code_page_size, PERF_SAMPLE_CODE_PAGE_SIZE },
		{ options->weight, PERF_SAMPLE_WEIGHT },
		{ options->transaction, PERF_SAMPLE_TRANSACTION },
		{ event->sample_read, PERF_SAMPLE_READ },
		{ attr->branch_sample_type, PERF_SAMPLE_BRANCH_STACK },
		{ attr->sample_regs_user, PERF_SAMPLE_REGS_USER },
		{ attr->sample_regs_intr, PERF_SAMPLE_REGS_INTR },
	};
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		attr->sample_type |= parts[i].wanted ? parts[i].bits : 0;
}

static struct error *configure_event(struct live_event *event, const struct sampling_options *options, bool several)
{
	struct event_attr *attr = &event->attr;
	if (event->tool)
		return error_new("%s can be counted by 'perf stat', but not sampled", event->name);
	if (event->branch_filter && !text_equal(event->branch_filter, "no"))
		TRY(error_wrap(option_branch_types(&attr->branch_sample_type, event->branch_filter, false), "%s",
			       event->name));
	else if (!event->branch_filter)
		attr->branch_sample_type = options->branch_types;
	attr->sample_regs_user = options->user_registers;
	attr->sample_regs_intr = options->interrupt_registers;
	if (!event->has_privileges && (options->all_user || options->all_kernel))
		TRY(event_apply_modifiers(event, options->all_user ? "u" : "k"));
	TRY(set_call_graph(event, options));
	set_sample_type(event, options, several);
	return set_rate(event, options);
}

/* Readers want one read format for all events. */
static uint64_t choose_read_format(const event_list *events, const struct sampling_options *options,
				   struct kernel_features kernel)
{
	uint64_t format = PERF_FORMAT_ID;
	bool in_samples = options->thread_counts;
	vector_for_each(event, events) {
		in_samples |= (*event)->sample_read;
		if ((*event)->sample_read && (*event)->leader != *event)
			format |= PERF_FORMAT_GROUP;
	}
	if (options->thread_counts || options->running_time)
		format |= PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	return format | (kernel.lost_counts && !in_samples ? READ_FORMAT_LOST : 0);
}

static void set_tracking(struct event_attr *attr, const event_list *events, const struct sampling_options *options,
			 struct kernel_features kernel)
{
	attr->mmap = attr->mmap2 = attr->comm = attr->comm_exec = attr->task = true;
	attr->ksymbol = !options->no_kernel_symbols;
	attr->build_id = kernel.build_ids && !options->no_build_ids;
	attr->context_switch = options->switch_events;
	attr->mmap_data = options->addresses || options->data_mappings;
	/* Other unwinders find a binary's tables through its data mappings. */
	vector_for_each(event, events)
		attr->mmap_data |= !!((*event)->attr.sample_type & PERF_SAMPLE_STACK_USER);
}

static struct live_event *add_tracking_event(event_list *events, const struct sampling_options *options)
{
	struct live_event *event = event_list_add(events, "dummy:u", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
	event->always_on = event->is_default = true;
	event->attr.sample_period = 1;
	event->attr.exclude_kernel = event->attr.exclude_hv = true;
	set_sample_type(event, &(struct sampling_options){ .no_time = options->no_time, .cpu = options->cpu }, true);
	/* Some readers take the ending of every record to be the first event's. */
	event->attr.sample_type |= events->items[0]->attr.sample_type & PERF_SAMPLE_CPU;
	return event;
}

static struct error *add_default_event(event_list *events, const struct sampling_options *options)
{
	/* A precise sample's address is from another moment than its registers and stack, which unwinding needs. */
	TRY(event_list_parse(events, options->call_graph.mode == CALL_GRAPH_WHOLE ? "cycles" : "cycles:P"));
	vector_for_each(event, events)
		(*event)->is_default = true;
	return NULL;
}

/* Before Linux 6.12, samples of an inherited event cannot hold counts. */
static void keep_counts_readable(event_list *events)
{
	struct event_attr probe = { .inherit = true, .sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_TID };
	bool reads = false;
	vector_for_each(event, events)
		reads |= (*event)->sample_read;
	if (!reads || kernel_accepts(probe) || !kernel_accepts((struct event_attr){ 0 }))
		return;
	log_warning("with the modifier S, this kernel does not follow new threads and processes");
	vector_for_each(event, events)
		if ((*event)->sample_read || (*event)->leader->sample_read)
			(*event)->inherit = (*event)->leader->inherit = CHOICE_NO;
}

struct error *sampling_configure(event_list *events, const struct sampling_options *options)
{
	if (options->frequency && options->period)
		return error_new("-F and -c exclude each other: sample either by time or by count");
	if (options->all_user && options->all_kernel)
		return error_new("--all-user and --all-kernel exclude each other");
	if (!events->count)
		TRY(add_default_event(events, options));
	struct live_event *tracking = events->items[0];
	bool separate = options->separate_tracking || tracking->cpus.count || tracking->inherit == CHOICE_NO;
	vector_for_each(event, events)
		TRY(configure_event(*event, options, separate || events->count > 1));
	keep_counts_readable(events);
	if (separate)
		tracking = add_tracking_event(events, options);

	struct kernel_features kernel = {
		.build_ids = kernel_accepts((struct event_attr){ .build_id = true }),
		.lost_counts = kernel_accepts((struct event_attr){ .read_format = READ_FORMAT_LOST }),
	};
	set_tracking(&tracking->attr, events, options, kernel);
	uint64_t read_format = choose_read_format(events, options, kernel);
	vector_for_each(event, events) {
		struct event_attr *attr = &(*event)->attr;
		attr->read_format = read_format;
		attr->sample_id_all = true;
		attr->inherit_stat = options->thread_counts;
		attr->use_clockid = options->has_clock;
		attr->clockid = options->clock;
		attr->wakeup_events = options->no_buffering;
	}
	return NULL;
}
