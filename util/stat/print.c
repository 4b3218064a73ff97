#include "util/stat/print.h"

#include <inttypes.h>
#include <locale.h>
#include <math.h>

#include "util/base/sort.h"
#include "util/stat/ratio.h"

enum {
	INTERVALS_PER_HEADING = 25,
	RATIO_WIDTH = 35,
};

/* How the slots of each aggregation are labelled. */
static const struct slot_style {
	const char *json_key, *heading;
	int width;
	bool counts_cpus;
} slot_styles[] = {
	[AGGREGATE_BY_CPU] = { "cpu", "CPU        ", 11 },
	[AGGREGATE_ALL] = { NULL, "" },
	[AGGREGATE_BY_SOCKET] = { "socket", "socket cpus ", 7, true },
	[AGGREGATE_BY_DIE] = { "die", "die          cpus ", 13, true },
	[AGGREGATE_BY_CORE] = { "core", "core            cpus ", 16, true },
	[AGGREGATE_BY_THREAD] = { "thread", "            comm-pid     " },
	[AGGREGATE_BY_NODE] = { "node", "node   cpus ", 7, true },
};

/* One pass over a tally. */
struct sheet {
	const struct stat_printer *printer;
	const struct tally *tally;
	const struct slot_style *style;
	const char *stamp; /* the interval's time, "summary", or NULL */
	struct outbuf out;
};

struct line {
	const struct slot *slot;
	const char *name, *unit, *cgroup;
	const char *absence; /* "<not counted>", or NULL */
	double count, running, percent_running, spread;
	int decimals;
	struct ratio ratio;
};

static void write_text_label(struct sheet *sheet, const struct slot *slot)
{
	struct outbuf *out = &sheet->out;
	const struct slot_style *style = sheet->style;
	size_t start = out->size;
	if (style->counts_cpus) {
		outbuf_printf(out, "%-*s%4zu ", style->width, slot->label, slot->cpus.count);
	} else if (sheet->tally->aggregation == AGGREGATE_BY_CPU) {
		outbuf_printf(out, "CPU%s", slot->label);
		outbuf_pad(out, start, -style->width);
	} else if (style->json_key) {
		const char *tid = strrchr(slot->label, '-') ?: strchr(slot->label, '\0');
		outbuf_text_n(out, slot->label, tid - slot->label);
		outbuf_pad(out, start, 16);
		outbuf_printf(out, "%-8s ", tid);
	}
}

static void write_text_line(struct sheet *sheet, const struct line *line)
{
	struct outbuf *out = &sheet->out;
	if (sheet->stamp)
		outbuf_printf(out, "%16s ", sheet->stamp);
	write_text_label(sheet, line->slot);
	if (line->absence)
		outbuf_printf(out, "%18s ", line->absence);
	else
		outbuf_printf(out, "%'18.*f ", line->decimals, line->count);
	size_t start = out->size;
	outbuf_text(out, line->unit);
	outbuf_pad(out, start, -4);
	outbuf_char(out, ' ');
	start = out->size;
	outbuf_text(out, line->name);
	outbuf_pad(out, start, -32);
	if (sheet->printer->cgroups) {
		outbuf_char(out, ' ');
		outbuf_text(out, line->cgroup);
	}

	const struct ratio *ratio = &line->ratio;
	start = out->size;
	if (ratio->unit)
		outbuf_printf(out, " # %*.*f%s %s", 5 + ratio->decimals, ratio->decimals, ratio->value,
			      ratio->decimals == 3 ? ""
			      : ratio->is_percent  ? "%"
						   : " ",
			      ratio->unit);
	outbuf_pad(out, start, -RATIO_WIDTH);
	if (line->spread > 0)
		outbuf_printf(out, "  ( +-%6.2f%% )", line->spread);
	if (line->percent_running < 100)
		outbuf_printf(out, "  (%.2f%%)", line->percent_running);
	while (out->data[out->size - 1] == ' ')
		out->size--;
	outbuf_char(out, '\n');
}

static void write_csv_line(struct sheet *sheet, const struct line *line)
{
	struct outbuf *out = &sheet->out;
	const char *comma = sheet->printer->separator;
	if (sheet->stamp)
		outbuf_printf(out, "%s%s", sheet->stamp, comma);
	if (sheet->style->json_key) {
		outbuf_string(out, sheet->tally->aggregation == AGGREGATE_BY_CPU ? "CPU" : "");
		outbuf_text(out, line->slot->label);
		outbuf_string(out, comma);
	}
	if (sheet->style->counts_cpus)
		outbuf_printf(out, "%zu%s", line->slot->cpus.count, comma);
	if (line->absence)
		outbuf_printf(out, "%s%s", line->absence, comma);
	else
		outbuf_printf(out, "%.*f%s", line->decimals, line->count, comma);
	outbuf_text(out, line->unit);
	outbuf_string(out, comma);
	outbuf_text(out, line->name);
	if (sheet->printer->cgroups) {
		outbuf_string(out, comma);
		outbuf_text(out, line->cgroup);
	}
	if (sheet->printer->spread)
		outbuf_printf(out, "%s%.2f%%", comma, line->spread);
	outbuf_printf(out, "%s%.0f%s%.2f%s", comma, line->running, comma, line->percent_running, comma);
	if (line->ratio.unit)
		outbuf_printf(out, "%.*f", line->ratio.decimals, line->ratio.value);
	outbuf_printf(out, "%s%s\n", comma, line->ratio.unit ?: "");
}

static void write_json_text(struct outbuf *out, const char *key, const char *text)
{
	outbuf_printf(out, "\"%s\" : ", key);
	outbuf_json_string(out, text);
	outbuf_string(out, ", ");
}

static void write_json_line(struct sheet *sheet, const struct line *line)
{
	struct outbuf *out = &sheet->out;
	outbuf_char(out, '{');
	if (sheet->stamp)
		outbuf_printf(out, "\"interval\" : %s, ", sheet->stamp);
	if (sheet->style->json_key)
		write_json_text(out, sheet->style->json_key, line->slot->label);
	if (sheet->style->counts_cpus)
		outbuf_printf(out, "\"aggregate-number\" : %zu, ", line->slot->cpus.count);
	if (line->absence)
		outbuf_printf(out, "\"counter-value\" : \"%s\", ", line->absence);
	else
		outbuf_printf(out, "\"counter-value\" : \"%f\", ", line->count);
	write_json_text(out, "unit", line->unit);
	write_json_text(out, "event", line->name);
	if (sheet->printer->cgroups)
		write_json_text(out, "cgroup", line->cgroup);
	if (sheet->printer->spread)
		outbuf_printf(out, "\"variance\" : %.2f, ", line->spread);
	outbuf_printf(out, "\"event-runtime\" : %.0f, \"pcnt-running\" : %.2f, ", line->running, line->percent_running);
	outbuf_printf(out, "\"metric-value\" : %f, \"metric-unit\" : \"%s\"}\n", line->ratio.value,
		      line->ratio.unit ?: "");
}

static void write_line(struct sheet *sheet, const struct slot *slot, size_t index)
{
	const struct live_event *event = sheet->tally->events->items[index];
	const struct cell *cell = &slot->cells[index];
	if (!cell->present && (!event->unsupported || event->is_twin))
		return;
	if (sheet->printer->hide_zeroes && cell->values.mean <= 0)
		return;
	double scale = scale_of(event);
	struct line line = {
		.slot = slot,
		.name = event->name,
		.cgroup = event->cgroup ?: "",
		.unit = unit_of(event) ?: "",
		.absence = !cell->present	? "<not supported>"
			   : cell->running <= 0 ? "<not counted>"
						: NULL,
		.count = cell->values.mean * scale,
		.running = cell->running,
		.percent_running = cell->running < cell->enabled ? 100 * cell->running / cell->enabled : 100,
		.spread = series_error_percent(&cell->values),
		.decimals = floor(scale) < scale ? 2 : 0,
		.ratio = ratio_of(sheet->tally, slot, index),
	};
	(sheet->printer->json	     ? write_json_line
	 : sheet->printer->separator ? write_csv_line
				     : write_text_line)(sheet, &line);
}

static void write_event(struct sheet *sheet, size_t event)
{
	const struct tally *tally = sheet->tally;
	auto_vector VECTOR(struct sort_item) order = { 0 };
	vector_for_each(slot, &tally->slots) {
		/* The busiest thread comes first. */
		double count = tally->aggregation == AGGREGATE_BY_THREAD ? slot->cells[event].values.mean : 0;
		vector_push(&order, (struct sort_item){ ~(uint64_t)MIN(count, 0x1p63), .pointer = slot });
	}
	sort_by_key(order.items, order.count);
	vector_for_each(item, &order)
		write_line(sheet, item->pointer, event);
}

static bool is_text(const struct stat_printer *printer)
{
	return !printer->json && !printer->separator;
}

static void write_lines(struct sheet *sheet)
{
	const struct tally *tally = sheet->tally;
	bool localised = is_text(sheet->printer) && sheet->printer->big_numbers;
	locale_t locale = localised ? newlocale(LC_NUMERIC_MASK, "", NULL) : NULL, previous = uselocale(locale);
	if (sheet->style->counts_cpus) {
		vector_for_each(slot, &tally->slots)
			for (size_t event = 0; event < tally->events->count; event++)
				write_line(sheet, slot, event);
	} else {
		for (size_t event = 0; event < tally->events->count; event++)
			write_event(sheet, event);
	}
	uselocale(previous);
	if (locale)
		freelocale(locale);
}

static struct error *sheet_finish(struct sheet *sheet)
{
	CLEANUP(outbuf_deinit) struct outbuf out = sheet->out;
	return sheet->printer->quiet ? NULL : outbuf_flush(&out, sheet->printer->fd, "the counts");
}

struct error *stat_print_interval(struct stat_printer *printer, const struct tally *tally, uint64_t time)
{
	auto_free char *stamp = xasprintf("%" PRIu64 ".%09" PRIu64, time / NSEC_PER_SEC, time % NSEC_PER_SEC);
	struct sheet sheet = { printer, tally, &slot_styles[tally->aggregation], stamp };
	if (printer->clear_screen && is_text(printer))
		outbuf_string(&sheet.out, "\033[H\033[2J");
	if ((printer->intervals++ % INTERVALS_PER_HEADING == 0 || printer->clear_screen) && is_text(printer))
		outbuf_printf(&sheet.out, "#           time %s            counts unit events\n", sheet.style->heading);
	write_lines(&sheet);
	return sheet_finish(&sheet);
}

static void write_run_table(struct outbuf *out, const struct tally *tally)
{
	enum {
		LONGEST_BAR = 40
	};
	double mean = tally->elapsed.mean;
	outbuf_string(out, "       # Table of individual measurements:\n");
	vector_for_each(seconds, &tally->run_times) {
		outbuf_printf(out, " %17.9f (%+.9f) ", *seconds, *seconds - mean);
		/* One mark, and another for each 5% from the mean. */
		outbuf_repeat(out, '#', 1 + (int)MIN(20 * fabs(*seconds - mean) / mean, LONGEST_BAR));
		outbuf_char(out, '\n');
	}
	outbuf_string(out, "\n       # Final result:\n");
}

static void write_footer(struct sheet *sheet, const struct rusage *usage)
{
	struct outbuf *out = &sheet->out;
	const struct series *elapsed = &sheet->tally->elapsed;
	outbuf_char(out, '\n');
	if (elapsed->count > 1) {
		if (sheet->printer->run_table)
			write_run_table(out, sheet->tally);
		outbuf_printf(out, " %17.9f +- %.9f seconds time elapsed  ( +-%6.2f%% )\n", elapsed->mean,
			      series_error(elapsed), series_error_percent(elapsed));
	} else {
		outbuf_printf(out, " %17.9f seconds time elapsed\n", elapsed->mean);
		if (usage)
			outbuf_printf(out, "\n %17.9f seconds user\n %17.9f seconds sys\n\n",
				      (double)timeval_nanoseconds(usage->ru_utime) / NSEC_PER_SEC,
				      (double)timeval_nanoseconds(usage->ru_stime) / NSEC_PER_SEC);
	}
	outbuf_char(out, '\n');
}

struct error *stat_print_totals(const struct stat_printer *printer, const struct tally *tally, const char *subject,
				const struct rusage *usage)
{
	bool labelled = printer->intervals && printer->separator && !printer->no_summary_label;
	struct sheet sheet = { printer, tally, &slot_styles[tally->aggregation], labelled ? "summary" : NULL };
	if (is_text(printer)) {
		outbuf_string(&sheet.out, "\n Performance counter stats for ");
		outbuf_text(&sheet.out, subject);
		if (tally->elapsed.count > 1)
			outbuf_printf(&sheet.out, " (%.0f runs)", tally->elapsed.count);
		outbuf_string(&sheet.out, tally->events->count ? ":\n\n" : ":\n");
	}
	write_lines(&sheet);
	if (is_text(printer))
		write_footer(&sheet, usage);
	return sheet_finish(&sheet);
}
