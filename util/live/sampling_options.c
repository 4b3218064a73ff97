/* Reads the values of --call-graph, -F, -j, -k and the register options. */
#include "arch/arch.h"
#include "util/base/outbuf.h"
#include "util/live/limits.h"
#include "util/live/sampling.h"

struct named_number {
	const char *name;
	uint64_t number;
};

static struct error *look_up(const struct named_number *table, size_t count, const char *name, const char *kind,
			     uint64_t *number)
{
	CLEANUP(outbuf_deinit) struct outbuf names = { 0 };
	for (size_t i = 0; i < count; i++) {
		if (strcasecmp(table[i].name, name) == 0) {
			*number = table[i].number;
			return NULL;
		}
		outbuf_printf(&names, "%s%s", i ? ", " : "", table[i].name);
	}
	return error_new("unknown %s '%s': use one of %s", kind, name, outbuf_cstring(&names));
}

struct error *option_call_graph_default(void *target, const char *value, bool negated)
{
	struct call_graph_options *options = target;
	if (options->mode == CALL_GRAPH_NONE)
		options->mode = CALL_GRAPH_WHOLE;
	return NULL;
}

struct error *option_call_graph(void *target, const char *value, bool negated)
{
	enum {
		LARGEST_STACK_COPY = 65528
	};
	static const struct named_number modes[] = {
		{ "whole", CALL_GRAPH_WHOLE }, { "fp", CALL_GRAPH_FP },	  { "dwarf", CALL_GRAPH_DWARF },
		{ "lbr", CALL_GRAPH_LBR },     { "no", CALL_GRAPH_NONE },
	};
	struct call_graph_options *options = target;
	CLEANUP(string_vector_deinit) string_vector words = { 0 };
	text_split(negated ? "no" : value, ",", &words);
	uint64_t mode = 0, number;
	TRY(look_up(modes, ARRAY_SIZE(modes), words.count ? words.items[0] : "", "mode", &mode));
	*options = (struct call_graph_options){ .mode = mode };
	if (words.count == 1)
		return NULL;
	if (words.count > 2 || mode == CALL_GRAPH_LBR || mode == CALL_GRAPH_NONE)
		return error_new("'%s' is none of whole[,BYTES], fp[,FRAMES], dwarf[,BYTES] and lbr", value);
	if (!text_to_size(words.items[1], &number) || !number || number > LARGEST_STACK_COPY)
		return error_new("'%s' is not a number from 1 to %d", words.items[1], LARGEST_STACK_COPY);
	if (mode == CALL_GRAPH_FP)
		options->max_stack = number;
	else
		options->stack_size = number;
	return NULL;
}

struct error *option_frequency(void *target, const char *value, bool negated)
{
	uint64_t *frequency = target;
	if (strcasecmp(value, "max") == 0)
		*frequency = kernel_setting("perf_event_max_sample_rate", 100000);
	else if (!text_to_u64(value, frequency) || !*frequency)
		return error_new("'%s' is neither a number of samples a second nor 'max'", value);
	return NULL;
}

struct error *option_branch_types(void *target, const char *value, bool negated)
{
	static const struct named_number types[] = {
		{ "u", PERF_SAMPLE_BRANCH_USER },
		{ "k", PERF_SAMPLE_BRANCH_KERNEL },
		{ "hv", PERF_SAMPLE_BRANCH_HV },
		{ "any", PERF_SAMPLE_BRANCH_ANY },
		{ "any_call", PERF_SAMPLE_BRANCH_ANY_CALL },
		{ "any_ret", PERF_SAMPLE_BRANCH_ANY_RETURN },
		{ "ind_call", PERF_SAMPLE_BRANCH_IND_CALL },
		{ "abort_tx", PERF_SAMPLE_BRANCH_ABORT_TX },
		{ "in_tx", PERF_SAMPLE_BRANCH_IN_TX },
		{ "no_tx", PERF_SAMPLE_BRANCH_NO_TX },
		{ "cond", PERF_SAMPLE_BRANCH_COND },
		{ "stack", PERF_SAMPLE_BRANCH_CALL_STACK },
		{ "ind_jmp", PERF_SAMPLE_BRANCH_IND_JUMP },
		{ "call", PERF_SAMPLE_BRANCH_CALL },
		{ "no_flags", PERF_SAMPLE_BRANCH_NO_FLAGS },
		{ "no_cycles", PERF_SAMPLE_BRANCH_NO_CYCLES },
		{ "save_type", PERF_SAMPLE_BRANCH_TYPE_SAVE },
		{ "hw_index", PERF_SAMPLE_BRANCH_HW_INDEX },
		{ "priv", BIT(18) },
		{ "counter", BRANCH_SAMPLE_COUNTERS },
	};
	uint64_t *mask = target;
	CLEANUP(string_vector_deinit) string_vector words = { 0 };
	text_split(value ?: "any", ",", &words);
	vector_for_each(word, &words) {
		uint64_t type = 0;
		TRY(look_up(types, ARRAY_SIZE(types), *word, "kind of branch", &type));
		*mask |= type;
	}
	if (!(*mask & ~(uint64_t)PERF_SAMPLE_BRANCH_PLM_ALL))
		*mask |= PERF_SAMPLE_BRANCH_ANY;
	return NULL;
}

struct error *option_registers(void *target, const char *value, bool negated)
{
	const struct arch *arch = arch_host();
	if (!arch)
		return error_new("the registers of this architecture are not known");
	auto_vector VECTOR(struct named_number) table = { 0 };
	for (unsigned i = 0; i < arch->register_count; i++)
		if (arch->sample_registers & BIT(i))
			vector_push(&table, (struct named_number){ arch_register_name(arch, i), BIT(i) });

	uint64_t *mask = target;
	CLEANUP(string_vector_deinit) string_vector names = { 0 };
	text_split(value ?: "", ",", &names);
	*mask = names.count ? 0 : arch->sample_registers;
	vector_for_each(name, &names) {
		uint64_t bit = 0;
		TRY(look_up(table.items, table.count, *name, "register", &bit));
		*mask |= bit;
	}
	return NULL;
}

struct error *option_clock(void *target, const char *value, bool negated)
{
	static const struct named_number clocks[] = {
		{ "monotonic", CLOCK_MONOTONIC },
		{ "monotonic_raw", CLOCK_MONOTONIC_RAW },
		{ "realtime", CLOCK_REALTIME },
		{ "boottime", CLOCK_BOOTTIME },
		{ "tai", CLOCK_TAI },
		{ "mono", CLOCK_MONOTONIC },
		{ "raw", CLOCK_MONOTONIC_RAW },
		{ "real", CLOCK_REALTIME },
		{ "boot", CLOCK_BOOTTIME },
	};
	struct sampling_options *options = target;
	uint64_t clock;
	if (!text_to_u64(value, &clock))
		TRY(look_up(clocks, ARRAY_SIZE(clocks), value + (strncasecmp(value, "CLOCK_", 6) ? 0 : 6), "clock",
			    &clock));
	options->has_clock = true;
	options->clock = (clockid_t)clock;
	return kernel_accepts((struct event_attr){ 0 }) &&
			       !kernel_accepts((struct event_attr){ .use_clockid = true, .clockid = options->clock })
		       ? error_new("the kernel cannot stamp events with the clock '%s'", value)
		       : NULL;
}
