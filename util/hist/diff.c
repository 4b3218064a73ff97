#include "util/hist/diff.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>

/* The chance that noise alone marks any row of a table. */
#define FALSE_ALARM_RATE 0.01

struct error *diff_option_method(void *target, const char *value, bool negated)
{
	static const char *const names[] = { [DIFF_DELTA_ABS] = "delta-abs",
					     [DIFF_DELTA] = "delta",
					     [DIFF_RATIO] = "ratio",
					     [DIFF_WEIGHTED] = "wdiff" };
	struct diff_options *options = target;
	CLEANUP(string_vector_deinit) string_vector words = { 0 };
	text_split(value, ":,", &words);
	struct suggestion suggestion = { .typed = words.count ? words.items[0] : "" };
	if (strcasecmp(suggestion.typed, "cycles") == 0)
		return error_new("comparing the cycles of basic blocks is not supported");
	for (options->method = 0; options->method < ARRAY_SIZE(names); options->method++) {
		suggestion_consider(&suggestion, names[options->method]);
		if (strcasecmp(suggestion.typed, names[options->method]) != 0)
			continue;
		if (options->method != DIFF_WEIGHTED)
			return words.count == 1 ? NULL : error_new("%s takes no weights", suggestion.typed);
		if (words.count == 3 && text_to_i64(words.items[1], &options->baseline_weight) &&
		    text_to_i64(words.items[2], &options->weight))
			return NULL;
		return error_new("wdiff needs two whole weights, as in wdiff:1,2");
	}
	return suggestion_error(&suggestion, "comparison");
}

/* --- Changes --- */

/* How chance would deal a row's samples to the baseline and the other recording, had nothing changed. */
struct deal {
	double before, after; /* as they fell */
	/* For shares, they are a draw from each side's total. Otherwise each falls after with this chance. */
	double all_before, all_after, chance;
};

static double log_choose(double count, double chosen)
{
	return lgamma(count + 1) - lgamma(chosen + 1) - lgamma(count - chosen + 1);
}

static double chance_of(const struct deal *deal)
{
	double count = deal->before + deal->after, all = deal->all_before + deal->all_after;
	if (deal->before < 0 || deal->after < 0)
		return 0;
	if (!all)
		return exp(log_choose(count, deal->after) + deal->after * log(deal->chance) +
			   deal->before * log1p(-deal->chance));
	if (deal->before > deal->all_before || deal->after > deal->all_after)
		return 0;
	return exp(log_choose(deal->all_before, deal->before) + log_choose(deal->all_after, deal->after) -
		   log_choose(all, count));
}

/* Whether a deal as far in the direction of `growth` is rarer than `limit`. Exact, since most rows have few samples. */
static bool is_rare(struct deal deal, double growth, double limit)
{
	double step = growth > 0 ? 1 : -1, excess = deal.after - (deal.before + deal.after) * deal.chance;
	if (excess * growth <= 0)
		return false;
	double tail = 0;
	for (double term; tail < limit && (term = chance_of(&deal)) > tail * 1e-6; tail += term) {
		deal.before -= step;
		deal.after += step;
	}
	return tail < limit;
}

static bool shares_differ(const struct diff_table *table, const struct diff_sums *sums, unsigned recording,
			  double growth)
{
	double all_before = table->totals[0].samples, all_after = table->totals[recording].samples;
	struct deal deal = { sums[0].samples, sums[recording].samples, all_before, all_after,
			     all_after / MAX(all_before + all_after, 1) };
	return is_rare(deal, growth, table->noise_limit);
}

/* The period that one of the row's samples stands for, or else one of any row's. */
static double mean_period(const struct diff_table *table, const struct diff_sums *sums, unsigned recording)
{
	const struct diff_sums *known = sums[recording].samples ? &sums[recording] : &table->totals[recording];
	return (double)known->period / (double)MAX(known->samples, 1);
}

/* Were the weighted periods equal, the side whose samples stand for less would get more of them. */
static bool periods_differ(const struct diff_table *table, const struct diff_sums *sums, unsigned recording,
			   double old_weight, double new_weight, double rise)
{
	double before = old_weight * mean_period(table, sums, 0),
	       after = new_weight * mean_period(table, sums, recording);
	if (before * after <= 0)
		return rise != 0;
	struct deal deal = { sums[0].samples, sums[recording].samples, .chance = before / (before + after) };
	return is_rare(deal, rise * after, table->noise_limit);
}

struct diff_change diff_change_of(const struct diff *diff, const struct diff_table *table, const struct diff_sums *sums,
				  unsigned recording)
{
	const struct diff_options *options = &diff->options;
	double before = sums[0].period, after = sums[recording].period;
	if (diff_compares_shares(options)) {
		double delta = percent_of(sums[recording].period, table->totals[recording].period) -
			       percent_of(sums[0].period, table->totals[0].period);
		return (struct diff_change){ delta, delta, shares_differ(table, sums, recording, delta) };
	}
	bool weighted = options->method == DIFF_WEIGHTED;
	double old_weight = weighted ? options->baseline_weight : 1, new_weight = weighted ? options->weight : 1;
	double rise = after * new_weight - before * old_weight, whole = fabs(old_weight) * table->totals[0].period;
	return (struct diff_change){
		.value = weighted ? rise
			 : before ? after / before
				  : INFINITY,
		.growth = whole ? 100 * rise / whole : 0,
		.real = periods_differ(table, sums, recording, old_weight, new_weight, rise),
	};
}

/* --- Matching rows --- */

size_t length_without_suffixes(const char *name)
{
	static const char *const suffixes[] = { "isra", "constprop", "part", "cold", "lto_priv", "llvm", "__uniq" };
	for (const char *dot = name; *dot && (dot = strchr(dot + 1, '.'));) {
		for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
			if (dot[1] != *suffixes[i])
				continue;
			const char *rest = text_after(dot + 1, suffixes[i]);
			bool bare = rest && text_equal(suffixes[i], "cold") && (!*rest || *rest == ']');
			if (!bare && !(rest && *rest == '.' && isdigit((unsigned char)rest[1])))
				continue;
			size_t length = dot - name, clone = strlen(" [clone ");
			return length > clone && text_after(dot - clone, " [clone ") ? length - clone : length;
		}
	}
	return strlen(name);
}

static void print_cell(const struct hist *hist, const struct hist_row *row, const struct sort_key *key,
		       struct outbuf *scratch, struct outbuf *out)
{
	const struct ranking *ranking = catalog_ranking(hist->catalog, key);
	struct key_value value = ranking->values[hist_rank(row, key, ranking)];
	if (key == &key_symbol || key == &key_inline) {
		/* An address without a name means nothing in another build. */
		const char *name = value.text ? value.text : "[unknown]";
		scratch->size = 0;
		outbuf_bytes(scratch, name, length_without_suffixes(name));
		value.text = outbuf_cstring(scratch);
	} else if (key == &key_dso) {
		value.text = lasting_jit_name(catalog_location(hist->catalog, row->location).site) ?: value.text;
	}
	key->print(&value, &hist->catalog->options.keys, out);
	outbuf_char(out, '\0');
}

static void add_rows(const struct diff *diff, struct diff_table *table, unsigned recording, const struct hist *hist,
		     const struct hist_table *rows)
{
	CLEANUP(outbuf_deinit) struct outbuf text = { 0 };
	CLEANUP(outbuf_deinit) struct outbuf scratch = { 0 };
	table->totals[recording] = (struct diff_sums){ rows->members[0].samples, rows->members[0].period };
	for (uint32_t row = rows->first_row; row < rows->first_row + rows->row_count; row++) {
		text.size = 0;
		for (unsigned i = 0; i < diff->keys.count; i++)
			print_cell(hist, &hist->rows[row], diff->keys.items[i].key, &scratch, &text);
		size_t first = (size_t)interner_add(&table->texts, text.data, text.size) * diff->count;
		vector_extend_to(&table->sums, first + diff->count);
		table->sums.items[first + recording].samples += hist_sums(hist, row)->samples;
		table->sums.items[first + recording].period += hist_sums(hist, row)->period;
	}
}

static int compare_rows(const void *left, const void *right)
{
	const struct diff_row *a = left, *b = right;
	if (a->rank != b->rank)
		return COMPARE(b->rank, a->rank);
	if (a->sums[0].period != b->sums[0].period)
		return COMPARE(b->sums[0].period, a->sums[0].period);
	return memcmp(a->cells, b->cells, MIN(a->cells_size, b->cells_size));
}

static double rank_of(const struct diff *diff, const struct diff_table *table, const struct diff_sums *sums)
{
	if (!diff->options.order)
		return sums[0].period;
	struct diff_change change = diff_change_of(diff, table, sums, diff->options.order);
	/* Rows that are new have no ratio, and follow those that do, the largest first. */
	if (isinf(change.value))
		return -1 / (1 + change.growth);
	return diff->options.method == DIFF_DELTA_ABS ? fabs(change.value) : change.value;
}

static void order_rows(const struct diff *diff, struct diff_table *table)
{
	size_t count = table->texts.keys.count;
	/* Each row of each recording can be marked as a rise or as a fall. */
	table->noise_limit = FALSE_ALARM_RATE / (double)MAX(2 * count * (diff->count - 1), 1);
	for (size_t id = 0; id < count; id++) {
		const struct diff_sums *sums = &table->sums.items[id * diff->count];
		struct span text = table->texts.keys.items[id];
		bool elsewhere = false;
		for (unsigned i = 1; i < diff->count; i++)
			elsewhere |= sums[i].samples > 0;
		if (!diff->options.only_shared || (sums[0].samples && elsewhere))
			vector_push(&table->rows, (struct diff_row){ (const char *)text.data, text.size, sums,
								     rank_of(diff, table, sums) });
	}
	vector_sort(&table->rows, compare_rows);
}

/* By name, or else as the same counter with other modifiers. A tracepoint's config differs from boot to boot. */
static const struct hist_table *matching_table(const struct hist *hist, const struct event *event)
{
	const struct hist_table *alike = NULL;
	vector_for_each(table, &hist->tables) {
		const struct event *other = table->members[0].event;
		if (!hist_table_samples(table))
			continue;
		if (text_equal(other->name, event->name))
			return table;
		if (!alike && event->attr.type != PERF_TYPE_TRACEPOINT && other->attr.type == event->attr.type &&
		    other->attr.config == event->attr.config)
			alike = table;
	}
	return alike;
}

static const char *path_of(const struct hist *hist)
{
	return hist->catalog->profile->session->recording->path;
}

static void add_table(struct diff *diff, struct hist *const *hists, const struct hist_table *baseline)
{
	const struct event *event = baseline->members[0].event;
	auto_free char *name = text_printable(event->name);
	for (unsigned i = 1; i < diff->count; i++) {
		const struct hist_table *match = matching_table(hists[i], event);
		if (!match) {
			log_warning("%s has no samples of %s, which is left out", path_of(hists[i]), name);
			return;
		}
		auto_free char *other = text_printable(match->members[0].event->name);
		if (!text_equal(name, other))
			log_warning("%s is compared with the %s of %s", name, other, path_of(hists[i]));
	}
	struct diff_table *table = vector_add(&diff->tables);
	table->event = event;
	table->totals = xcalloc(diff->count, sizeof(*table->totals));
	for (unsigned i = 0; i < diff->count; i++)
		add_rows(diff, table, i, hists[i], i ? matching_table(hists[i], event) : baseline);
	order_rows(diff, table);
}

struct error *diff_init(struct diff *diff, struct hist *const *hists, unsigned count,
			const struct diff_options *options)
{
	*diff = (struct diff){ .options = *options, .count = count };
	const struct column_list *shown = &hists[0]->options.columns.shown;
	for (unsigned i = 0; i < shown->count; i++)
		if (shown->items[i].key)
			diff->keys.items[diff->keys.count++] = shown->items[i];
	if (!diff->keys.count)
		return error_new("--sort names no key to match rows by");
	vector_for_each(table, &hists[0]->tables)
		if (hist_table_samples(table))
			add_table(diff, hists, table);
	return diff->tables.count
		       ? NULL
		       : error_new("no event has samples in %s and in every other recording", path_of(hists[0]));
}

void diff_deinit(struct diff *diff)
{
	vector_for_each(table, &diff->tables) {
		free(table->totals);
		vector_deinit(&table->rows);
		vector_deinit(&table->sums);
		interner_deinit(&table->texts);
	}
	vector_deinit(&diff->tables);
}
