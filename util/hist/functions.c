#include "util/hist/functions.h"

static int compare_functions(const void *left, const void *right)
{
	const struct sampled_function *a = left, *b = right;
	return COMPARE(a->event->index, b->event->index)			 ?:
	       COMPARE(b->count.period, a->count.period)			 ?:
	       strcmp(a->binary->identity.path, b->binary->identity.path) ?:
									  COMPARE(a->symbol->start, b->symbol->start);
}

void profile_functions(const struct profile *profile, sampled_function_vector *functions)
{
	CLEANUP(interner_deinit) struct interner keys = { 0 };
	vector_for_each(entry, &profile->entries) {
		struct site *site = profile_site(profile, entry->site);
		const struct symbol *symbol = site_symbol(site);
		if (!symbol)
			continue;
		const struct event *event = profile->contexts.items[entry->context].event;
		const void *key[] = { event, symbol };
		uint32_t index = interner_add(&keys, key, sizeof(key));
		if (index == functions->count)
			vector_push(functions, (struct sampled_function){ event, site->binary, symbol });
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

struct error *sampled_function_annotate(const struct sampled_function *function,
					const struct annotation_options *options, struct annotation **annotation)
{
	TRY(annotation_new(function->binary, function->symbol, options, annotation));
	vector_for_each(address, &function->addresses)
		annotation_add(*annotation, address->offset, address->count);
	annotation_summarize(*annotation);
	return NULL;
}
