/* perf list: the events that -e takes on this machine. */
#include <fnmatch.h>
#include <inttypes.h>

#include "builtin.h"
#include "util/base/file.h"
#include "util/base/hash.h"
#include "util/cli/options.h"
#include "util/cli/terminal.h"
#include "util/elf/cache.h"
#include "util/live/event_names.h"
#include "util/live/pmu.h"
#include "util/probe/sdt.h"
#include "util/tracepoint/tracefs.h"

/* Any member but the first two may be NULL. */
struct entry {
	const char *name, *kind;
	const char *alias, *pmu, *description, *encoding, *scale_unit;
};

struct listing {
	bool json, names_only, descriptions, long_descriptions, details;
	const char *pmu; /* only its events, or NULL */

	char *pattern; /* or NULL */
	bool asked;    /* for this kind of event by name */
	pmu_vector pmus;
	bool has_counters;
	size_t count;
	struct outbuf out;
};

static void listing_deinit(struct listing *listing)
{
	pmus_deinit(&listing->pmus);
	outbuf_deinit(&listing->out);
}

static void write_json(struct listing *listing, const struct entry *entry)
{
	const char *const members[][2] = {
		{ "Unit", entry->pmu },		 { "EventName", entry->name },
		{ "EventAlias", entry->alias },	 { "ScaleUnit", entry->scale_unit },
		{ "EventType", entry->kind },	 { "BriefDescription", entry->description },
		{ "Encoding", entry->encoding },
	};
	const char *separator = listing->count ? ",\n{\n" : "{\n";
	for (size_t i = 0; i < ARRAY_SIZE(members); i++) {
		if (!members[i][1])
			continue;
		outbuf_printf(&listing->out, "%s\t\"%s\": ", separator, members[i][0]);
		outbuf_json_string(&listing->out, members[i][1]);
		separator = ",\n";
	}
	outbuf_string(&listing->out, "\n}");
}

static void write_text(struct listing *listing, const struct entry *entry, bool describe)
{
	struct outbuf *out = &listing->out;
	size_t start = out->size;
	outbuf_string(out, listing->names_only ? "" : "  ");
	outbuf_text(out, entry->name);
	if (entry->alias)
		outbuf_printf(out, listing->names_only ? " %s" : " OR %s", entry->alias);
	if (listing->names_only) {
		outbuf_char(out, ' ');
		return;
	}
	outbuf_pad(out, start, -52);
	outbuf_printf(out, " [%s]\n", entry->kind);
	if (describe && entry->description)
		outbuf_printf(out, "       [%s]\n", entry->description);
	if (listing->details && entry->encoding)
		outbuf_printf(out, "        %s\n", entry->encoding);
}

static bool matches(const char *pattern, const char *name)
{
	return name && fnmatch(pattern, name, FNM_CASEFOLD) == 0;
}

static bool is_wanted(const struct listing *listing, const struct entry *entry)
{
	if (listing->pmu && !matches(listing->pmu, entry->pmu))
		return false;
	return !listing->pattern || matches(listing->pattern, entry->name) || matches(listing->pattern, entry->alias);
}

static void add(struct listing *listing, const struct entry *entry, bool describe)
{
	if (!is_wanted(listing, entry))
		return;
	if (listing->json)
		write_json(listing, entry);
	else
		write_text(listing, entry, listing->long_descriptions || describe);
	listing->count++;
}

/* A CPU has only some of the generic events, and the one way to learn which is to try. */
static bool cpu_has(const struct listing *listing, const char *name)
{
	CLEANUP(event_list_deinit) event_list events = { 0 };
	CLEANUP(target_deinit) struct target self = { 0 };
	if (!listing->has_counters || error_discard(event_list_parse(&events, name)) ||
	    error_discard(target_init(&self, &(struct target_options){ .any_cpu = true }, getpid())))
		return false;
	/* A refusal for lack of permission says nothing against the event. */
	bool found = error_discard(event_list_open(&events, &self, OPEN_OPTIONAL | OPEN_DISABLED));
	vector_for_each(event, &events)
		found |= !(*event)->unsupported;
	return found;
}

static void list_generic(struct listing *listing, uint32_t type)
{
	const struct generic_event *event;
	for (size_t i = 0; (event = generic_event_at(i)); i++) {
		bool hardware = type == PERF_TYPE_HARDWARE;
		if (event->type != type || (hardware && !cpu_has(listing, event->name)))
			continue;
		auto_free char *encoding = xasprintf("software/config=%#" PRIx64 "/", event->config);
		struct entry entry = { event->name, "Software event",	event->alias,
				       "software",  event->description, encoding };
		if (hardware || event->tool) {
			entry.kind = hardware ? "Hardware event" : "Tool event";
			entry.pmu = hardware ? "cpu" : "tool";
			entry.encoding = NULL;
		}
		add(listing, &entry, false);
	}
}

static struct error *list_hardware(struct listing *listing)
{
	list_generic(listing, PERF_TYPE_HARDWARE);
	return NULL;
}

static struct error *list_software(struct listing *listing)
{
	list_generic(listing, PERF_TYPE_SOFTWARE);
	return NULL;
}

static struct error *list_caches(struct listing *listing)
{
	auto_vector config_vector configs = { 0 };
	cache_event_configs(&configs);
	vector_for_each(config, &configs) {
		auto_free char *name = attr_name(&(struct event_attr){ .type = PERF_TYPE_HW_CACHE, .config = *config });
		if (cpu_has(listing, name))
			add(listing, &(struct entry){ name, "Hardware cache event", .pmu = "cpu" }, false);
	}
	return NULL;
}

static struct error *list_pmu_events(struct listing *listing)
{
	vector_for_each(pmu, &listing->pmus) {
		CLEANUP(string_vector_deinit) string_vector names = { 0 };
		pmu_event_names(pmu, &names);
		vector_for_each(event, &names) {
			bool in_full = listing->json || listing->details;
			auto_free char *terms = in_full ? pmu_event_text(pmu, *event, "") : NULL;
			auto_free char *unit = in_full ? pmu_event_text(pmu, *event, ".unit") : NULL;
			auto_free char *scale = unit ? pmu_event_text(pmu, *event, ".scale") : NULL;
			auto_free char *name = xasprintf("%s/%s/", pmu->name, *event);
			auto_free char *encoding = xasprintf("%s/%s/", pmu->name, terms ?: "");
			auto_free char *scale_unit = unit ? xasprintf("%s%s", scale ?: "1", unit) : NULL;
			add(listing,
			    &(struct entry){ pmu->is_core ? *event : name, "Kernel PMU event",
					     pmu->is_core ? name : NULL, pmu->name, NULL, encoding, scale_unit },
			    false);
		}
	}
	return NULL;
}

static struct error *list_model_events(struct listing *listing)
{
	CLEANUP(model_events_deinit) model_event_vector events = { 0 };
	if (listing->has_counters || listing->asked)
		model_events_list(&events);
	vector_for_each(event, &events)
		add(listing,
		    &(struct entry){ event->name, "CPU model event", .pmu = event->pmu,
				     .description = event->description },
		    listing->descriptions);
	return NULL;
}

static struct error *list_forms(struct listing *listing)
{
	if (listing->pattern || listing->names_only || listing->json)
		return NULL;
	add(listing, &(struct entry){ "rNNN", "Raw event descriptor" }, false);
	add(listing, &(struct entry){ "PMU/TERM=VALUE,.../MODIFIERS", "Raw event descriptor" }, false);
	add(listing, &(struct entry){ "mem:ADDRESS[/LENGTH][:ACCESS]", "Hardware breakpoint" }, false);
	return NULL;
}

static struct error *list_tracepoints(struct listing *listing)
{
	CLEANUP(string_vector_deinit) string_vector names = { 0 };
	struct error *error = tracefs_list("*:*", &names);
	if (error && listing->asked)
		return error;
	error = error_wrap(error, "Tracepoints are left out");
	if (error && !listing->names_only)
		log_note("%s", error->message);
	error_free(error);
	vector_for_each(name, &names) {
		struct entry entry = { *name, "Tracepoint event", .pmu = "tracepoint" };
		uint64_t id;
		/* Reading the ids takes longer than all the rest. */
		bool encode = (listing->json || listing->details) && is_wanted(listing, &entry) &&
			      !error_discard(tracefs_id(*name, &id));
		auto_free char *encoding = encode ? xasprintf("tracepoint/config=%#" PRIx64 "/", id) : NULL;
		entry.encoding = encoding;
		add(listing, &entry, false);
	}
	return NULL;
}

static void list_markers_of(struct listing *listing, const char *file, const char *path, struct interner *seen)
{
	CLEANUP(sdt_markers_deinit) sdt_marker_vector markers = { 0 };
	error_discard(sdt_markers_of_file(file, &markers));
	auto_free char *shown_path = text_printable(path), *description = xasprintf("In %s", shown_path);
	vector_for_each(marker, &markers) {
		auto_free char *name = xasprintf("sdt_%s:%s", marker->provider, marker->name);
		size_t known = seen->keys.count;
		if (interner_add(seen, name, strlen(name)) == known)
			add(listing, &(struct entry){ name, "SDT event", .description = description }, false);
	}
}

static struct error *list_markers(struct listing *listing)
{
	auto_free char *root = cache_directory();
	CLEANUP(cache_entry_vector_deinit) cache_entry_vector entries = { 0 };
	CLEANUP(interner_deinit) struct interner seen = { 0 };
	if (root)
		cache_list(root, &entries);
	vector_for_each(entry, &entries) {
		auto_free char *file = cache_find(root, &entry->id, CACHE_CODE);
		if (file)
			list_markers_of(listing, file, entry->name, &seen);
	}
	return NULL;
}

static const struct kind {
	const char *name, *other_name;
	struct error *(*list)(struct listing *listing);
} kinds[] = {
	{ "hw", "hardware", list_hardware },
	{ "sw", "software", list_software },
	{ "cache", "hwcache", list_caches },
	{ "pmu", "pmus", list_pmu_events },
	{ "pfm", "libpfm", list_model_events },
	{ "raw", "breakpoint", list_forms },
	{ "tracepoint", "tracepoints", list_tracepoints },
	{ "sdt", "usdt", list_markers },
};

/* A word is a kind of event, a pattern, or part of a name. NULL lists everything. */
static struct error *list_word(struct listing *listing, const char *word)
{
	listing->asked = true;
	for (size_t i = 0; word && i < ARRAY_SIZE(kinds); i++)
		if (strcasecmp(word, kinds[i].name) == 0 || strcasecmp(word, kinds[i].other_name) == 0)
			return kinds[i].list(listing);
	if (word && (text_equal(word, "metric") || text_equal(word, "metricgroup")))
		return error_new("metrics are not implemented");

	auto_free char *pattern = word ? xasprintf(strpbrk(word, "*?[") ? "%s" : "*%s*", word) : NULL;
	struct error *error = NULL;
	listing->asked = false;
	listing->pattern = pattern;
	for (size_t i = 0; i < ARRAY_SIZE(kinds) && !error; i++)
		error = kinds[i].list(listing);
	listing->pattern = NULL;
	return error;
}

static struct error *list_words(struct listing *listing, char **words, const char *output)
{
	pmus_find("*", &listing->pmus);
	vector_for_each(pmu, &listing->pmus)
		listing->has_counters |= pmu->is_core;
	outbuf_string(&listing->out, listing->json ? "[\n" : "");
	do
		TRY(list_word(listing, *words));
	while (*words && *++words);
	outbuf_string(&listing->out, listing->json ? "\n]\n" : listing->names_only ? "\n" : "");

	if (output) {
		auto_close int fd = -1;
		TRY(file_create(output, 0666, &fd));
		return outbuf_flush(&listing->out, fd, output);
	}
	if (!listing->count && !listing->json && !listing->names_only)
		log_note("No such event on this machine.");
	else
		pager_start();
	outbuf_print(&listing->out);
	return NULL;
}

int cmd_list(int argc, char **argv)
{
	CLEANUP(listing_deinit) struct listing listing = { .descriptions = true };
	const char *output = NULL;
	const struct option_spec options[] = {
		OPT_BOOL('d', "desc", &listing.descriptions, "describe the events of the CPU model (the default)"),
		OPT_BOOL('v', "long-desc", &listing.long_descriptions, "describe every event that has a description"),
		OPT_BOOL(0, "details", &listing.details, "show the terms that each name stands for"),
		OPT_BOOL('j', "json", &listing.json, "print a JSON array"),
		OPT_BOOL(0, "raw-dump", &listing.names_only, "print only names, on one line"),
		OPT_STRING(0, "unit", &listing.pmu, "PMU", "list only the events of this PMU"),
		OPT_STRING('o', "output", &output, "FILE", "print to FILE"),
		OPT_IGNORED(0, "deprecated", NULL, "no effect: no event is hidden as deprecated"),
		OPT_UNSUPPORTED(0, "debug", NULL),
		OPT_UNSUPPORTED(0, "cputype", "use --unit"),
		OPT_END,
	};
	options_parse(
		&(struct command_line){ "list", "[OPTIONS] [hw|sw|cache|pmu|pfm|tracepoint|sdt|PATTERN]...", options },
		&argc, argv);
	return error_report(list_words(&listing, argv, output));
}
