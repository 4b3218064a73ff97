/* Annotated functions on standard output, one after another. */
#pragma once

#include "util/hist/functions.h"
#include "util/ui/annotate_stdio.h"

struct annotate_page_options {
	struct annotate_view view; /* not yet used to write anything */
	bool global_percent;	   /* shares are of the event, not of the function */
	bool skip_missing;	   /* say nothing of the functions that cannot be annotated */
};

/* Warns of each cause of failure once. It is an error only if no function could be shown. */
struct error *annotate_print_functions(struct annotator *annotator, const struct profile *profile,
				       const sampled_function_list *functions,
				       const struct annotate_page_options *options) MUST_CHECK;
