#include "util/export/selection.h"

#include "util/base/parallel.h"

enum {
	SITES_PER_TASK = 256
};

uint64_t *first_moments_new(const struct recording *recording)
{
	size_t size = (recording->events.count + 1) * sizeof(uint64_t);
	return memset(xmalloc(size), 0xff, size);
}

struct error *choose_event(const struct recording *recording, const struct export_options *options,
			   const uint64_t *first_moments, const struct event **event)
{
	struct suggestion suggestion = { .typed = options->event };
	size_t sampled = 0;
	*event = NULL;
	vector_for_each(item, &recording->events) {
		const struct event *candidate = *item;
		sampled += first_moments[candidate->index] != UINT64_MAX;
		if (options->event) {
			/* "cycles" names "cycles:ppp" too. */
			const char *rest = text_after(candidate->name, options->event);
			suggestion_consider(&suggestion, candidate->name);
			if (rest && (!*rest || (!*event && strchr(":/", *rest))))
				*event = candidate;
		} else if (!*event || first_moments[candidate->index] < first_moments[(*event)->index]) {
			*event = candidate;
		}
	}
	if (options->event && !*event)
		return error_wrap(suggestion_error(&suggestion, "event"), "%s", recording->path);
	if (!*event || first_moments[(*event)->index] == UINT64_MAX)
		return error_new("%s has no samples to export%s", recording->path, sampled ? " of that event" : "");
	if (!options->event && sampled > 1)
		log_note("Exporting '%s', one of %zu events with samples. Choose another with --event.", (*event)->name,
			 sampled);
	return NULL;
}

static bool weighs_by_period(const struct export_options *options, const struct event *event)
{
	if (options->weight == WEIGHT_NATURAL)
		return event->attr.type != PERF_TYPE_TRACEPOINT;
	return options->weight == WEIGHT_PERIOD;
}

bool event_is_clock(const struct event *event)
{
	return event->attr.type == PERF_TYPE_SOFTWARE &&
	       (event->attr.config == PERF_COUNT_SW_CPU_CLOCK || event->attr.config == PERF_COUNT_SW_TASK_CLOCK);
}

static const struct source_chain *wanted_source(const struct session *session, struct site *site,
						enum source_detail detail)
{
	return session->options.inlines || detail == SOURCE_LINES ? site_source(site, detail) : NULL;
}

struct site_look_up {
	const struct session *session;
	const uint8_t *wanted;
	uint32_t count;
	enum source_detail detail;
};

static void look_up_some(void *context, size_t task, unsigned thread)
{
	const struct site_look_up *work = context;
	for (size_t id = task * SITES_PER_TASK; id < MIN((task + 1) * SITES_PER_TASK, work->count); id++) {
		if (!work->wanted[id])
			continue;
		struct site *site = sites_at(work->session->sites, id);
		site_symbol_name(site);
		wanted_source(work->session, site, work->detail);
	}
}

void look_up_sites(const struct session *session, const uint8_t *wanted, enum source_detail detail)
{
	struct site_look_up work = { session, wanted, sites_count(session->sites), detail };
	parallel_for((work.count + SITES_PER_TASK - 1) / SITES_PER_TASK, look_up_some, &work);
}

void sort_by_moment(struct sort_item *items, size_t count, uint64_t (*moment_of)(const void *pointer))
{
	/* Two CPUs can sample in the same nanosecond, but not in the same thread. */
	sort_by_key(items, count);
	for (size_t i = 0; i < count; i++)
		items[i].key = moment_of(items[i].pointer);
	sort_by_key(items, count);
}

static uint64_t first_moment_of(const void *entry)
{
	return ((const struct profile_entry *)entry)->first;
}

static void order_entries(struct selection *selection)
{
	const struct profile *profile = selection->profile;
	auto_vector VECTOR(struct sort_item) items = { 0 };
	vector_for_each(entry, &profile->entries) {
		const struct profile_context *context = selection_context(selection, entry);
		if (context->event == selection->event)
			vector_push(&items, (struct sort_item){ (uint32_t)context->tid, .pointer = entry });
	}
	sort_by_moment(items.items, items.count, first_moment_of);
	vector_for_each(item, &items)
		vector_push(&selection->entries, item->pointer);
}

struct error *selection_init(struct selection *selection, const struct profile *profile,
			     const struct export_options *options, enum source_detail detail)
{
	selection->profile = profile;
	const struct recording *recording = profile->session->recording;
	auto_free uint64_t *first_moments = first_moments_new(recording);
	vector_for_each(entry, &profile->entries) {
		uint64_t *first = &first_moments[selection_context(selection, entry)->event->index];
		*first = MIN(*first, entry->first);
	}
	TRY(choose_event(recording, options, first_moments, &selection->event));
	selection->by_period = weighs_by_period(options, selection->event);
	order_entries(selection);

	auto_free uint8_t *wanted = xcalloc(sites_count(profile->session->sites), 1);
	vector_for_each(entry, &selection->entries) {
		struct site_stack stack = entry_stack(*entry);
		for (uint32_t i = 0; i < stack.depth; i++)
			wanted[stack.sites[i]] = true;
		selection->samples += (*entry)->samples;
	}
	look_up_sites(profile->session, wanted, detail);
	return NULL;
}

struct error *selection_read(struct selection *selection, struct session *session, const struct export_options *options,
			     enum source_detail detail)
{
	TRY(profile_read(session, &(struct profile_options){ .stacks = true }, &selection->own_profile));
	return selection_init(selection, selection->own_profile, options, detail);
}

void selection_deinit(struct selection *selection)
{
	profile_free_on_exit(&selection->own_profile);
	vector_deinit(&selection->entries);
}

void site_frames(const struct session *session, struct site *site, enum source_detail detail,
		 named_frame_vector *frames)
{
	const struct source_chain *chain = wanted_source(session, site, detail);
	frames->count = 0;
	for (uint32_t left = chain ? chain->count : 0; left && (session->options.inlines || !frames->count); left--) {
		const struct source_frame *frame = &chain->frames[left - 1];
		bool with_line = detail == SOURCE_LINES;
		vector_push(frames, (struct named_frame){ frame->function, with_line ? frame->file : NULL,
							  with_line ? frame->line : 0 });
	}
	vector_extend_to(frames, 1);
	frames->items[0].function = site_symbol_name(site);
}

void put_nameless(struct outbuf *out, const struct site *site)
{
	outbuf_char(out, '[');
	outbuf_text(out, site->binary ? text_basename(binary_long_name(site->binary)) : "unknown");
	outbuf_char(out, ']');
}

char *export_title(const struct recording *recording, const struct export_options *options)
{
	if (options->title)
		return xstrdup(options->title);
	struct cursor words = recording_feature(recording, FEATURE_COMMAND_LINE);
	CLEANUP(outbuf_deinit) struct outbuf title = { 0 };
	for (uint32_t left = cursor_u32(&words); left && cursor_ok(&words); left--) {
		const char *word = feature_string(&words);
		outbuf_string(&title, title.size ? " " : "");
		outbuf_string(&title, title.size ? word : text_basename(word));
	}
	return title.size ? outbuf_take(&title) : xstrdup(recording->path);
}

uint64_t recording_start_date(const struct recording *recording, uint64_t duration)
{
	uint64_t end = recording->is_pipe ? 0 : recording->modified * NSEC_PER_SEC;
	return end - MIN(end, duration);
}
