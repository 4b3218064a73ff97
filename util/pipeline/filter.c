#include "util/pipeline/filter.h"

#include <math.h>

static bool has_name(const string_vector *names, const char *name)
{
	return name && bsearch(&name, names->items, names->count, sizeof(*names->items), text_compare_items);
}

static struct error *parse_names(const char *option, const char *text, string_vector *names)
{
	if (!text)
		return NULL;
	CLEANUP(string_vector_deinit) string_vector pieces = { 0 };
	text_split(text, ",", &pieces);
	/* A C++ name may hold commas of its own. */
	if (pieces.count > 1 && strpbrk(text, "<("))
		vector_push(names, xstrdup(text));
	vector_for_each(piece, &pieces) {
		const char *path = text_after(*piece, "file://");
		if (!path) {
			vector_push(names, xstrdup(*piece));
			continue;
		}
		CLEANUP(outbuf_deinit) struct outbuf lines = { 0 };
		TRY(error_wrap(file_read(path, &lines), "%s", option));
		const char *start = outbuf_cstring(&lines), *after_mark = text_after(start, "\xef\xbb\xbf");
		text_split(after_mark ? after_mark : start, "\r\n", names);
	}
	vector_sort(names, text_compare_items);
	return names->count ? NULL : error_new("%s: the list is empty", option);
}

static struct error *parse_numbers(const char *option, const char *text, int_vector *numbers)
{
	if (!text)
		return NULL;
	TRY(error_wrap(text_to_int_list(text, INT32_MAX, numbers), "%s", option));
	return numbers->count ? NULL : error_new("%s: the list is empty", option);
}

/* 10% is the first tenth of the recording, 10%/2 the second, and 10%-30% the second and third. */
static struct error *parse_share(const char *text, const struct recording *recording, struct time_range *range)
{
	if (!recording->last_sample_time)
		return error_new("%s does not say when its samples begin and end: give times in seconds",
				 recording->path);
	char *rest;
	double from = 0, to = strtod(text, &rest);
	bool sound = rest != text && *rest++ == '%';
	uint64_t slice;
	if (sound && *rest == '/') {
		sound = text_to_u64(rest + 1, &slice) && slice;
		from = sound ? to * (double)(slice - 1) : 0;
		to += from;
	} else if (sound && *rest == '-') {
		from = to;
		to = strtod(rest + 1, &rest);
		sound = text_equal(rest, "%");
	} else {
		sound = sound && !*rest;
	}
	if (!sound || !(from >= 0 && from < to && to <= 100))
		return error_new("'%s' is not a share such as 10%%, 10%%/2 or 20%%-50%%", text);
	double length = (double)(recording->last_sample_time - recording->first_sample_time);
	range->first = recording->first_sample_time + (uint64_t)llround(length * from / 100);
	range->last = recording->first_sample_time + (uint64_t)llround(length * to / 100) - (to < 100);
	return NULL;
}

static struct error *parse_seconds(char *text, struct time_range *range)
{
	char *comma = strchr(text, ',');
	*range = (struct time_range){ 0, UINT64_MAX };
	if (comma)
		*comma = '\0';
	const char *wrong = NULL;
	if (*text && !text_to_duration(text, NSEC_PER_SEC, &range->first))
		wrong = text;
	if (comma && comma[1] && !text_to_duration(comma + 1, NSEC_PER_SEC, &range->last))
		wrong = comma + 1;
	if (wrong)
		return error_new("'%s' is not a time in seconds; a range reads START,END", wrong);
	return range->first <= range->last ? NULL : error_new("the range ends before it starts");
}

static struct error *parse_times(const char *text, const struct recording *recording, struct filter *filter)
{
	bool shares = strchr(text, '%');
	/* Spaces part ranges, except around the comma inside one. */
	auto_free char *tight = xstrdup(text);
	size_t length = 0;
	for (const char *next = text; *next; next++)
		if (*next != ' ' ||
		    !((length && tight[length - 1] == ',' && !strchr(next, ',')) || next[strspn(next, " ")] == ','))
			tight[length++] = *next;
	tight[length] = '\0';
	CLEANUP(string_vector_deinit) string_vector pieces = { 0 };
	text_split(shares ? text : tight, shares ? ", " : " ", &pieces);
	vector_for_each(piece, &pieces) {
		struct time_range *range = vector_add(&filter->times);
		TRY(shares ? parse_share(*piece, recording, range) : parse_seconds(*piece, range));
	}
	return NULL;
}

static struct error *require_field(const struct recording *recording, uint64_t field, const char *option,
				   const char *cause)
{
	vector_for_each(event, &recording->events)
		if ((*event)->attr.sample_type & field)
			return NULL;
	return error_new("%s: the samples of %s do not say %s", option, recording->path, cause);
}

struct error *filter_init(struct filter *filter, const struct filter_options *options,
			  const struct recording *recording)
{
	*filter = (struct filter){ 0 };
	TRY(parse_names("--comms", options->comms, &filter->comms));
	TRY(parse_names("--dsos", options->dsos, &filter->dsos));
	TRY(parse_names("--symbols", options->symbols, &filter->symbols));
	TRY(parse_numbers("--pid", options->pids, &filter->pids));
	TRY(parse_numbers("--tid", options->tids, &filter->tids));
	TRY(parse_numbers("--cpu", options->cpus, &filter->cpus));
	if (options->cpus)
		TRY(require_field(recording, PERF_SAMPLE_CPU, "--cpu", "their CPU: record with --sample-cpu"));
	if (options->time) {
		TRY(require_field(recording, PERF_SAMPLE_TIME, "--time", "their time: record with -T"));
		TRY(error_wrap(parse_times(options->time, recording, filter), "--time"));
	}
	filter->by_scope = filter->cpus.count || filter->times.count;
	filter->by_thread = filter->comms.count || filter->pids.count || filter->tids.count;
	filter->by_site = filter->dsos.count || filter->symbols.count;
	return NULL;
}

void filter_deinit(struct filter *filter)
{
	string_vector_deinit(&filter->comms);
	string_vector_deinit(&filter->dsos);
	string_vector_deinit(&filter->symbols);
	vector_deinit(&filter->pids);
	vector_deinit(&filter->tids);
	vector_deinit(&filter->cpus);
	vector_deinit(&filter->times);
}

bool filter_passes_scope(const struct filter *filter, const struct sample *sample)
{
	if (filter->cpus.count && !int_list_has(&filter->cpus, sample->cpu))
		return false;
	vector_for_each(range, &filter->times)
		if (sample->time >= range->first && sample->time <= range->last)
			return true;
	return !filter->times.count;
}

bool filter_passes_thread(const struct filter *filter, const struct thread *thread)
{
	return (!filter->comms.count || has_name(&filter->comms, thread->comm)) &&
	       (!filter->pids.count || int_list_has(&filter->pids, thread->pid)) &&
	       (!filter->tids.count || int_list_has(&filter->tids, thread->tid));
}

bool filter_passes_site(const struct filter *filter, struct site *site)
{
	struct binary *binary = site->binary;
	if (filter->dsos.count && !(binary && (has_name(&filter->dsos, binary->short_name) ||
					       has_name(&filter->dsos, binary->identity.path))))
		return false;
	if (!filter->symbols.count)
		return true;
	const struct symbol *symbol = site_symbol(site);
	return symbol &&
	       (has_name(&filter->symbols, site_symbol_name(site)) || has_name(&filter->symbols, symbol->raw_name));
}
