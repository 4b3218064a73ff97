#include "util/syscall/summary.h"

#include <inttypes.h>
#include <math.h>

#include "util/syscall/call.h"

/* One line of a table: a call, whatever its outcome, and its rows by errno. */
struct line {
	const char *name;
	struct wire_tally tally;
	uint64_t errors;
	const struct summary_row *rows, *rows_end;
};

struct table {
	struct summary_thread thread;
	uint64_t events;
	VECTOR(struct line) lines;
};

typedef VECTOR(struct table) table_vector;

struct summary_thread *summary_thread(struct summary *summary, uint32_t tid)
{
	struct intmap_entry *entry = intmap_put(&summary->thread_positions, tid);
	if (!entry->number) {
		vector_add(&summary->threads)->tid = tid;
		entry->number = summary->threads.count;
	}
	return &summary->threads.items[entry->number - 1];
}

static unsigned __int128 squares_of(const struct wire_tally *tally)
{
	return (unsigned __int128)tally->squares_high << 64 | tally->squares_low;
}

static void merge(struct wire_tally *sum, const struct wire_tally *more)
{
	unsigned __int128 squares = squares_of(sum) + squares_of(more);
	sum->min = sum->calls ? MIN(sum->min, more->min) : more->min;
	sum->max = MAX(sum->max, more->max);
	sum->calls += more->calls;
	sum->total += more->total;
	sum->squares_low = squares;
	sum->squares_high = squares >> 64;
}

void summary_add_tally(struct summary *summary, uint32_t tid, const struct syscall *syscall, int error,
		       const struct wire_tally *tally)
{
	if (syscall->traits & SYSCALL_RESTORES_REGISTERS)
		error = 0;
	uint64_t key = (uint64_t)tid << 32 | (uint32_t)(syscall->id * (MAX_ERRNO + 1) + error);
	struct intmap_entry *entry = intmap_put(&summary->row_positions, key);
	if (!entry->number) {
		vector_push(&summary->rows, (struct summary_row){ syscall, tid, error });
		entry->number = summary->rows.count;
		summary_thread(summary, tid);
	}
	merge(&summary->rows.items[entry->number - 1].tally, tally);
}

void summary_add_call(struct summary *summary, uint32_t tid, const struct syscall *syscall, int error,
		      uint64_t duration)
{
	unsigned __int128 square = (unsigned __int128)duration * duration;
	summary_add_tally(summary, tid, syscall, error,
			  &(struct wire_tally){ 1, duration, duration, duration, square, square >> 64 });
}

void summary_deinit(struct summary *summary)
{
	vector_deinit(&summary->rows);
	vector_deinit(&summary->threads);
	intmap_deinit(&summary->row_positions);
	intmap_deinit(&summary->thread_positions);
}

/* By name, so that a thread that has used both ABIs has one line for a call. */
static int compare_rows(const void *left, const void *right)
{
	const struct summary_row *a = left, *b = right;
	return COMPARE(a->tid, b->tid) ?: strcmp(a->syscall->name, b->syscall->name) ?: COMPARE(a->error, b->error);
}

static int compare_lines(const void *left, const void *right)
{
	const struct line *a = left, *b = right;
	return COMPARE(b->tally.total, a->tally.total) ?: strcmp(a->name, b->name);
}

/* The busiest thread comes last, where it stays on the screen. */
static int compare_tables(const void *left, const void *right)
{
	const struct table *a = left, *b = right;
	return COMPARE(a->events, b->events) ?: COMPARE(a->thread.tid, b->thread.tid);
}

static void table_add_row(struct table *table, const struct summary_row *row)
{
	if (!table->lines.count || strcmp(vector_last(&table->lines)->name, row->syscall->name) != 0)
		vector_push(&table->lines, (struct line){ .name = row->syscall->name, .rows = row });
	struct line *line = vector_last(&table->lines);
	merge(&line->tally, &row->tally);
	line->errors += row->error ? row->tally.calls : 0;
	line->rows_end = row + 1;
	table->events += 2 * row->tally.calls; /* an entry and an exit */
}

static void make_tables(const struct summary *summary, bool one_table, struct summary_row *rows, table_vector *tables)
{
	vector_extend_to(tables, one_table ? 1 : summary->threads.count);
	for (size_t i = 0; i < summary->threads.count; i++) {
		const struct summary_thread *thread = &summary->threads.items[i];
		struct table *table = &tables->items[one_table ? 0 : i];
		table->events += thread->events;
		if (one_table) {
			table->thread.major_faults += thread->major_faults;
			table->thread.minor_faults += thread->minor_faults;
		} else {
			table->thread = *thread;
		}
	}
	for (size_t i = 0; i < summary->rows.count; i++) {
		rows[i] = summary->rows.items[i];
		rows[i].tid = one_table ? 0 : rows[i].tid;
	}
	qsort(rows, summary->rows.count, sizeof(*rows), compare_rows);
	for (size_t i = 0; i < summary->rows.count; i++) {
		size_t position = one_table ? 0 : intmap_find(&summary->thread_positions, rows[i].tid)->number - 1;
		table_add_row(&tables->items[position], &rows[i]);
	}
	vector_for_each(table, tables)
		vector_sort(&table->lines, compare_lines);
	vector_sort(tables, compare_tables);
}

/* The standard error of the mean, as a percentage of the mean. */
static double relative_error(const struct wire_tally *tally)
{
	if (tally->calls < 2 || !tally->total)
		return 0;
	double calls = tally->calls, mean = tally->total / calls;
	double variance = ((double)squares_of(tally) - mean * tally->total) / (calls - 1);
	return variance > 0 ? 100 * sqrt(variance / calls) / mean : 0;
}

static void print_errors(struct outbuf *out, const struct line *line, bool json)
{
	const char *separator = "";
	for (const struct summary_row *row = line->rows; row < line->rows_end;) {
		uint32_t error = row->error;
		uint64_t calls = 0;
		for (; row < line->rows_end && row->error == error; row++)
			calls += row->tally.calls;
		if (!error)
			continue;
		outbuf_printf(out, json ? "%s\"" : "%s\t\t\t\t", separator);
		format_errno_name(out, error);
		outbuf_printf(out, json ? "\":%" PRIu64 : ": %" PRIu64 "\n", calls);
		separator = json ? "," : "";
	}
}

static size_t lines_shown(const struct table *table, const struct summary_options *options)
{
	return options->max_rows > 0 ? MIN(table->lines.count, (size_t)options->max_rows) : table->lines.count;
}

static void print_json(struct outbuf *out, const struct table *table, const struct summary_options *options)
{
	for (size_t i = 0; i < lines_shown(table, options); i++) {
		const struct line *line = &table->lines.items[i];
		outbuf_printf(out, "{\"summary\":\"%s\"", line->name);
		if (!options->one_table) {
			outbuf_printf(out, ",\"tid\":%u,\"comm\":", table->thread.tid);
			outbuf_json_string(out, table->thread.comm);
		}
		outbuf_printf(out,
			      ",\"calls\":%" PRIu64 ",\"total_ns\":%" PRIu64 ",\"min_ns\":%" PRIu64
			      ",\"max_ns\":%" PRIu64 ",\"errors\":{",
			      line->tally.calls, line->tally.total, line->tally.min, line->tally.max);
		print_errors(out, line, true);
		outbuf_string(out, "}}\n");
	}
}

static void print_text(struct outbuf *out, const struct table *table, const struct summary_options *options,
		       uint64_t all_events)
{
	const double msec = NSEC_PER_MSEC;
	if (options->one_table) {
		outbuf_printf(out, " total, %" PRIu64 " events", table->events);
	} else {
		outbuf_char(out, ' ');
		outbuf_text(out, table->thread.comm);
		outbuf_printf(out, " (%u), %" PRIu64 " events, %.1f%%", table->thread.tid, table->events,
			      100.0 * table->events / all_events);
	}
	if (table->thread.major_faults)
		outbuf_printf(out, ", %" PRIu64 " majfaults", table->thread.major_faults);
	if (table->thread.minor_faults)
		outbuf_printf(out, ", %" PRIu64 " minfaults", table->thread.minor_faults);
	outbuf_string(out, "\n\n");
	if (!table->lines.count)
		return;
	outbuf_string(out, "   syscall            calls  errors  total       min       avg       max       stddev\n"
			   "                                     (msec)    (msec)    (msec)    (msec)        (%)\n"
			   "   --------------- --------  ------ -------- --------- --------- ---------     ------\n");
	for (size_t i = 0; i < lines_shown(table, options); i++) {
		const struct line *line = &table->lines.items[i];
		const struct wire_tally *tally = &line->tally;
		outbuf_printf(out, "   %-15s %8" PRIu64 " %6" PRIu64 " %9.3f %9.3f %9.3f %9.3f %9.2f%%\n", line->name,
			      tally->calls, line->errors, tally->total / msec, tally->min / msec,
			      tally->total / msec / tally->calls, tally->max / msec, relative_error(tally));
		if (options->errors)
			print_errors(out, line, false);
	}
	outbuf_string(out, "\n\n");
}

void summary_print(const struct summary *summary, const struct summary_options *options, uint64_t lost,
		   struct outbuf *out)
{
	auto_free struct summary_row *rows = xcalloc(summary->rows.count + 1, sizeof(*rows));
	auto_vector table_vector tables = { 0 };
	uint64_t all_events = 0;
	make_tables(summary, options->one_table, rows, &tables);
	vector_for_each(table, &tables)
		all_events += table->events;
	if (!options->json)
		outbuf_string(out, "\n Summary of events:\n\n");
	vector_for_each(table, &tables) {
		if (options->json)
			print_json(out, table, options);
		else if (table->events)
			print_text(out, table, options, all_events);
		vector_deinit(&table->lines);
	}
	if (lost && !options->json)
		outbuf_printf(out, " %" PRIu64 " events were lost.\n\n", lost);
}
