/* The terminal browser: rows that unfold into call trees, a butterfly pane, a flame graph and annotated code. */
#pragma once

#include "util/hist/view.h"

/* A profile that keeps changing. */
struct browser_feed {
	/* Brings the profile up to date; nothing else may change it. Says whether more can follow. */
	bool (*update)(void *context);
	/* Forgets the samples so far, at the next update. */
	void (*zero)(void *context);
	/* Appends a few words for the title, such as the rate of samples. */
	void (*describe)(void *context, struct outbuf *out);
	void *context;
	uint64_t interval; /* nanoseconds */
};

/* Runs until the user quits. `feed` may be NULL. Fails only if the terminal cannot be used. */
struct error *browser_run(const struct view *view, const struct profile *profile, const struct browser_feed *feed)
	MUST_CHECK;
/* Starts in the code of the site's function. Leaving that ends the browser, or with `then_rows` leads to the rows. */
struct error *browser_run_annotation(const struct view *view, const struct profile *profile, const struct site *site,
				     bool then_rows) MUST_CHECK;
