#include "util/live/pmu.h"

#include <ctype.h>
#include <fnmatch.h>

#include "util/base/file.h"

#define PMU_DIRECTORY "bus/event_source/devices"

static const struct {
	const char *name;
	size_t offset;
} config_words[] = {
	{ "config", offsetof(struct event_attr, config) },   { "config1", offsetof(struct event_attr, config1) },
	{ "config2", offsetof(struct event_attr, config2) }, { "config3", offsetof(struct event_attr, config3) },
	{ "config4", offsetof(struct event_attr, config4) },
};

static void list_pmu_names(string_vector *names)
{
	auto_free char *directory = xasprintf("%s/" PMU_DIRECTORY, sysfs_root());
	error_discard(directory_list(directory, names));
}

static bool are_all_online_cpus(const int_vector *cpus)
{
	auto_vector int_vector online = { 0 };
	sysfs_online_cpus(&online);
	vector_for_each(cpu, &online)
		if (!cpus_contain(cpus, *cpu))
			return false;
	return true;
}

static bool pmu_load(struct pmu *pmu, const char *name)
{
	*pmu = (struct pmu){ 0 };
	int64_t type = file_number(-1, "%s/" PMU_DIRECTORY "/%s/type", sysfs_root(), name);
	if (type < 0)
		return false;
	pmu->name = xstrdup(name);
	pmu->directory = xasprintf("%s/" PMU_DIRECTORY "/%s", sysfs_root(), name);
	pmu->type = (uint32_t)type;
	pmu->is_core = sysfs_cpus(&pmu->cpus, PMU_DIRECTORY "/%s/cpus", name) || text_equal(name, "cpu");
	if (pmu->cpus.count && are_all_online_cpus(&pmu->cpus))
		vector_deinit(&pmu->cpus);
	pmu->is_uncore = !pmu->is_core && sysfs_cpus(&pmu->cpus, PMU_DIRECTORY "/%s/cpumask", name);
	return true;
}

struct error *pmu_init(struct pmu *pmu, const char *name)
{
	if (pmu_load(pmu, name))
		return NULL;
	CLEANUP(string_vector_deinit) string_vector names = { 0 };
	list_pmu_names(&names);
	struct suggestion suggestion = { .typed = name };
	vector_for_each(other, &names)
		suggestion_consider(&suggestion, *other);
	return suggestion_error(&suggestion, "PMU");
}

void pmu_deinit(struct pmu *pmu)
{
	free(pmu->name);
	free(pmu->directory);
	vector_deinit(&pmu->cpus);
}

static bool matches_without_number(const char *pattern, const char *name)
{
	const char *number = strrchr(name, '_');
	if (fnmatch(pattern, name, 0) == 0)
		return true;
	if (!number || !isdigit((unsigned char)number[1]))
		return false;
	auto_free char *stem = xstrndup(name, number - name);
	return fnmatch(pattern, stem, 0) == 0;
}

void pmus_find(const char *pattern, pmu_vector *pmus)
{
	struct pmu pmu;
	if (pmu_load(&pmu, pattern)) {
		vector_push(pmus, pmu);
		return;
	}
	CLEANUP(string_vector_deinit) string_vector names = { 0 };
	list_pmu_names(&names);
	vector_for_each(name, &names) {
		const char *short_name = text_after(*name, "uncore_");
		bool matches = matches_without_number(pattern, *name) ||
			       (short_name && matches_without_number(pattern, short_name));
		if (matches && pmu_load(&pmu, *name))
			vector_push(pmus, pmu);
	}
}

void pmus_deinit(pmu_vector *pmus)
{
	vector_for_each(pmu, pmus)
		pmu_deinit(pmu);
	vector_deinit(pmus);
}

static bool find_config_word(const char *name, struct pmu_format *format)
{
	for (unsigned word = 0; word < ARRAY_SIZE(config_words); word++) {
		if (text_equal(config_words[word].name, name)) {
			*format = (struct pmu_format){ word, UINT64_MAX };
			return true;
		}
	}
	return false;
}

bool pmu_format(const struct pmu *pmu, const char *term, struct pmu_format *format)
{
	if (find_config_word(term, format))
		return true;
	/* Such as "config1:0-7,32". */
	auto_free char *text = pmu ? file_text("%s/format/%s", pmu->directory, term) : NULL;
	char *ranges = text;
	const char *word = strsep(&ranges, ":");
	auto_vector int_vector bits = { 0 };
	if (!ranges || !find_config_word(word, format) || error_discard(text_to_int_list(ranges, 63, &bits)))
		return false;
	format->mask = 0;
	vector_for_each(bit, &bits)
		format->mask |= BIT(*bit);
	return format->mask;
}

uint64_t pmu_format_largest(const struct pmu_format *format)
{
	return UINT64_MAX >> (64 - __builtin_popcountll(format->mask));
}

uint64_t pmu_format_get(const struct pmu_format *format, const struct event_attr *attr)
{
	uint64_t word = *(const uint64_t *)((const char *)attr + config_words[format->word].offset), value = 0;
	for (int bit = 63; bit >= 0; bit--)
		if (format->mask & BIT(bit))
			value = value << 1 | (word >> bit & 1);
	return value;
}

void pmu_format_set(const struct pmu_format *format, struct event_attr *attr, uint64_t value)
{
	uint64_t *word = (uint64_t *)((char *)attr + config_words[format->word].offset);
	*word &= ~format->mask;
	for (int bit = 0; bit < 64; bit++) {
		if (format->mask & BIT(bit)) {
			*word |= (value & 1) << bit;
			value >>= 1;
		}
	}
}

void pmu_term_names(const struct pmu *pmu, string_vector *names)
{
	auto_free char *directory = xasprintf("%s/format", pmu->directory);
	error_discard(directory_list(directory, names));
}

void pmu_event_names(const struct pmu *pmu, string_vector *names)
{
	auto_free char *directory = xasprintf("%s/events", pmu->directory);
	CLEANUP(string_vector_deinit) string_vector files = { 0 };
	error_discard(directory_list(directory, &files));
	vector_for_each(file, &files) {
		bool is_fact = text_ends_with(*file, ".unit") || text_ends_with(*file, ".scale") ||
			       text_ends_with(*file, ".per-pkg") || text_ends_with(*file, ".snapshot");
		if (!is_fact)
			vector_push(names, take_pointer(*file));
	}
}

char *pmu_event_text(const struct pmu *pmu, const char *event, const char *suffix)
{
	CLEANUP(string_vector_deinit) string_vector names = { 0 };
	pmu_event_names(pmu, &names);
	vector_for_each(name, &names)
		if (strcasecmp(*name, event) == 0)
			return file_text("%s/events/%s%s", pmu->directory, *name, suffix);
	return NULL;
}
