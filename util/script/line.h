/* One thread's means of printing a sample's line: what is fixed for the run, and its own caches. */
#pragma once

#include "arch/arch.h"
#include "util/pipeline/worker.h"
#include "util/script/branch_text.h"
#include "util/script/places.h"
#include "util/script/script.h"
#include "util/script/trace_fields.h"

/* How one event's samples are printed. */
struct event_layout {
	field_set fields;
	bool hidden, with_stack, is_branch;
	bool addr_is_mapped; /* addr is worth a symbol and a binary */
	const char *label;   /* the padded event column */
};

struct script {
	const struct script_options *options;
	const struct arch *arch;
	VECTOR(struct event_layout) layouts; /* by event index */
	string_vector stack_ends;
	uint64_t wall_clock_offset; /* from a sample's time to nanoseconds since 1970 */
	const struct event *switch_on, *switch_off;
	struct arena arena;
};

/* A column that seldom changes from one sample to the next, with the values that it was made from. */
struct remembered_text {
	uint64_t key[2];
	struct outbuf text;
};

struct event_printer {
	const struct event_layout *layout;
	struct places *address, *frames, *symbol, *binary, *source_line;
	struct remembered_text thread, period_and_event;
	struct branch_texts branches;
};

struct line_printer {
	const struct script *script;
	VECTOR(struct event_printer) events; /* by event index */
	VECTOR(struct places *) caches;
	struct remembered_text date;
	struct instruction_printer instructions;
	/* These make sense only in a run with one worker. */
	uint64_t time_origin;
	bool switched_off;
};

void line_printer_init(struct line_printer *printer, const struct script *script, const struct session *session);
void line_printer_deinit(struct line_printer *printer);

/* The columns that samples and other records share, from comm to time. */
void line_print_start(struct line_printer *printer, struct worker *worker, const struct thread *thread,
		      const struct sample *sample, uint32_t record_type);
void line_print_sample(struct line_printer *printer, struct worker *worker, const struct sample *sample);
