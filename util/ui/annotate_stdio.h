/* An annotation as lines of text. The browser draws the same lines, in its own colours. */
#pragma once

#include "util/annotate/annotation.h"
#include "util/annotate/source_text.h"

enum annotate_style {
	ANNOTATE_PLAIN,
	ANNOTATE_DIM,
	ANNOTATE_WARM,
	ANNOTATE_HOT,
	ANNOTATE_INSTANCE, /* this and the following ones tell inline instances apart */
	ANNOTATE_STYLE_COUNT = ANNOTATE_INSTANCE + 6,
};

/* What the first column shows. */
enum annotate_measure {
	MEASURE_PERCENT,
	MEASURE_SAMPLES,
	MEASURE_PERIOD,
};

/* A zeroed view shows percentages of the function's period, without colour. */
struct annotate_view {
	enum annotate_measure measure;
	bool percent_of_samples;
	struct annotation_count whole; /* what percentages are of; zero for the function's own total */
	bool full_paths, raw_bytes;
	bool hot_lines; /* annotate_write_preface() lists the costliest source lines too */

	/* Called before text of another style is appended to `out`. Every line starts and ends plain. May be NULL. */
	void (*restyle)(void *context, struct outbuf *out, enum annotate_style style);
	void *context;
	struct source_text sources;
};

void annotate_view_deinit(struct annotate_view *view);
/* A `restyle` that appends escape sequences. */
void annotate_restyle_ansi(void *context, struct outbuf *out, enum annotate_style style);

/* Each appends one line of UTF-8, with names escaped and without a newline. */
void annotate_write_summary_heading(const struct annotate_view *view, struct outbuf *out);
void annotate_write_callee(const struct annotate_view *view, const struct annotation *annotation,
			   const struct annotation_callee *callee, struct outbuf *out);
void annotate_write_row(struct annotate_view *view, const struct annotation *annotation,
			const struct annotation_row *row, struct outbuf *out);

/* What comes before the rows: a title, the summary and perhaps the costliest lines. */
void annotate_write_preface(struct annotate_view *view, const struct annotation *annotation, const char *event_name,
			    struct outbuf *out);
