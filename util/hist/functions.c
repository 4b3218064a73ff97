#include "util/hist/functions.h"

#include "util/base/parallel.h"

static int compare_functions(const void *left, const void *right)
{
	const struct sampled_function *a = left, *b = right;
	if (a->event != b->event)
		return COMPARE(a->event->index, b->event->index);
	if (a->count.period != b->count.period)
		return COMPARE(b->count.period, a->count.period);
	return strcmp(a->binary->identity.path, b->binary->identity.path)
		       ?: COMPARE(a->symbol->start, b->symbol->start);
}

void profile_functions(const struct profile *profile, bool only_with_code, sampled_function_vector *functions)
{
	CLEANUP(interner_deinit) struct interner keys = { 0 };
	vector_for_each(entry, &profile->entries) {
		struct site *site = profile_site(profile, entry->site);
		if (!site->binary || (only_with_code && !binary_image(site->binary)))
			continue;
		const struct symbol *symbol = site_symbol(site);
		if (!symbol)
			continue;
		const struct event *event = profile->contexts.items[entry->context].event;
		const void *key[] = { event, symbol };
		uint32_t index = interner_add(&keys, key, sizeof(key));
		if (index == functions->count)
			vector_push(functions, (struct sampled_function){ event, site->binary, symbol, site });
		struct sampled_function *function = &functions->items[index];
		struct annotation_count count = { entry->samples, entry->period };
		annotation_count_add(&function->count, count);
		vector_push(&function->addresses, (struct sampled_address){ site->offset, count });
	}
	vector_sort(functions, compare_functions);
}

void sampled_function_vector_deinit(sampled_function_vector *functions)
{
	vector_for_each(function, functions)
		vector_deinit(&function->addresses);
	vector_deinit(functions);
}

struct annotation_count profile_event_count(const struct profile *profile, const struct event *event)
{
	const struct profile_total *total = &profile->totals[event->index];
	return (struct annotation_count){ total->samples + total->excluded_samples,
					  total->period + total->excluded_period };
}

bool function_is_named(struct binary *binary, const struct symbol *symbol, const char *name)
{
	return text_equal(name, symbol->raw_name) || text_equal(name, binary_symbol_name(binary, symbol));
}

static void run_early_step(void *context, size_t step, unsigned thread)
{
	struct annotator *annotator = context;
	struct site *site = annotator->site;
	if (step == 0 && annotation_needs_debug_data(&annotator->options))
		source_prepare(site->binary, SOURCE_LINES);
	/* A failure comes again when the annotation is asked for. */
	if (step == 1)
		error_discard(annotation_new(site->binary, site_symbol(site), &annotator->options, &annotator->early));
}

static void *annotate_early(void *annotator)
{
	parallel_for(2, run_early_step, annotator);
	return NULL;
}

void annotator_preview(void *context, struct site *site)
{
	struct annotator *annotator = context;
	/* The kernel's symbols are slow to come, and would hold up the samples. */
	if (annotator->started || site->cpumode != PERF_RECORD_MISC_USER)
		return;
	const struct symbol *symbol = site_symbol(site);
	if (symbol && function_is_named(site->binary, symbol, annotator->expected) &&
	    !atomic_exchange(&annotator->started, true)) {
		annotator->site = site;
		annotator->thread = thread_start(annotate_early, annotator);
	}
}

/* NULL unless the early annotation is of this symbol, or of any if that is NULL. */
static struct annotation *take_early(struct annotator *annotator, const struct symbol *symbol)
{
	if (!annotator->started || (symbol && symbol != site_symbol(annotator->site)) ||
	    atomic_exchange(&annotator->taken, true))
		return NULL;
	pthread_join(annotator->thread, NULL);
	return annotator->early;
}

struct error *annotator_run(struct annotator *annotator, const struct sampled_function *function,
			    struct annotation **annotation)
{
	*annotation = take_early(annotator, function->symbol);
	if (!*annotation)
		TRY(annotation_new(function->binary, function->symbol, &annotator->options, annotation));
	vector_for_each(address, &function->addresses)
		annotation_add(*annotation, address->offset, address->count);
	annotation_summarize(*annotation);
	return NULL;
}

void annotator_deinit(struct annotator *annotator)
{
	annotation_free(take_early(annotator, NULL));
}
