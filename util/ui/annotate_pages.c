#include "util/ui/annotate_pages.h"

#include "util/base/parallel.h"
#include "util/ui/turns.h"

struct writer {
	struct annotate_view view;
	struct outbuf text;
};

struct press {
	struct annotator *annotator;
	const struct profile *profile;
	const sampled_function_list *functions;
	const struct annotate_page_options *options;
	struct writer *writers; /* by thread */
	struct error **errors;	/* by function */
	struct turns turns;
};

static void write_page(struct press *press, size_t index, const struct annotation *annotation, struct writer *writer)
{
	const struct event *event = press->functions->items[index]->event;
	if (press->options->global_percent)
		writer->view.whole = profile_event_count(press->profile, event);
	annotate_write_preface(&writer->view, annotation, event->name, &writer->text);
	vector_for_each(row, &annotation->rows) {
		annotate_write_row(&writer->view, annotation, row, &writer->text);
		outbuf_char(&writer->text, '\n');
		turns_spill(&press->turns, index, &writer->text);
	}
	outbuf_char(&writer->text, '\n');
}

static void make_page(void *context, size_t index, unsigned thread)
{
	struct press *press = context;
	AUTO(annotation_free) struct annotation *annotation = NULL;
	press->errors[index] = annotator_run(press->annotator, press->functions->items[index], &annotation);
	if (!press->errors[index])
		write_page(press, index, annotation, &press->writers[thread]);
	turns_finish(&press->turns, index, &press->writers[thread].text);
}

static void warn_of(struct error *error)
{
	if (error)
		log_warning("%s", error->message);
	error_free(error);
}

static struct error *report_failures(const struct press *press)
{
	CLEANUP(interner_deinit) struct interner causes = { 0 };
	struct error *last = NULL;
	bool shown = false;
	for (size_t i = 0; i < press->functions->count; i++) {
		struct error *error = press->errors[i];
		size_t known = causes.keys.count;
		shown |= !error;
		if (!error || press->options->skip_missing ||
		    interner_add(&causes, error->message, strlen(error->message)) < known) {
			error_free(error);
			continue;
		}
		warn_of(last);
		const struct sampled_function *function = press->functions->items[i];
		last = error_wrap(error, "cannot annotate %s", binary_symbol_name(function->binary, function->symbol));
	}
	if (!shown)
		return last;
	warn_of(last);
	return NULL;
}

struct error *annotate_print_functions(struct annotator *annotator, const struct profile *profile,
				       const sampled_function_list *functions,
				       const struct annotate_page_options *options)
{
	unsigned threads = parallel_width();
	auto_free struct writer *writers = xcalloc(threads, sizeof(*writers));
	auto_free struct error **errors = xcalloc(functions->count, sizeof(*errors));
	struct press press = { annotator, profile, functions, options, writers, errors };
	for (unsigned i = 0; i < threads; i++)
		writers[i].view = options->view;
	parallel_for(functions->count, make_page, &press);
	for (unsigned i = 0; i < threads; i++) {
		annotate_view_deinit(&writers[i].view);
		outbuf_deinit(&writers[i].text);
	}
	turns_deinit(&press.turns);
	return report_failures(&press);
}
