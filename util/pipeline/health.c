#include "util/pipeline/health.h"

#include <inttypes.h>

#include "util/base/sort.h"
#include "util/dwarf/cfi.h"
#include "util/pipeline/pipeline.h"
#include "util/unwind/leaf.h"
#include "util/unwind/root.h"

enum {
	SURVEY_SIZE = 1000, /* a share is then right to within 3 points */
	/* A fault is worth a warning from this share, and this many samples, on. */
	TRUNCATED_PERCENT = 5,
	UNNAMED_PERCENT = 10,
	FEWEST_FAULTS = 10,
};

static void survey_trim(struct survey *survey)
{
	size_t count = survey->witnesses.count;
	if (count <= SURVEY_SIZE)
		return;
	struct witness *witnesses = survey->witnesses.items;
	auto_free struct sort_item *ranks = xcalloc(count, sizeof(*ranks));
	for (size_t i = 0; i < count; i++)
		ranks[i].key = witnesses[i].rank;
	sort_by_key(ranks, count);
	survey->least_rank = ranks[count - SURVEY_SIZE].key;
	survey->witnesses.count = 0;
	for (size_t i = 0; i < count && survey->witnesses.count < SURVEY_SIZE; i++)
		if (survey_wants(survey, witnesses[i].rank))
			witnesses[survey->witnesses.count++] = witnesses[i];
}

void survey_add(struct survey *survey, const struct witness *witness)
{
	vector_push(&survey->witnesses, *witness);
	if (survey->witnesses.count >= 2 * SURVEY_SIZE)
		survey_trim(survey);
}

static void survey_merge(struct survey *survey, const struct survey *other)
{
	vector_append(&survey->witnesses, other->witnesses.items, other->witnesses.count);
	survey->least_rank = MAX(survey->least_rank, other->least_rank);
	survey_trim(survey);
}

void health_merge(struct health *health, struct health *other)
{
	survey_merge(&health->samples, &other->samples);
	survey_merge(&health->stacks, &other->stacks);
	health_deinit(other);
}

void health_deinit(struct health *health)
{
	vector_deinit(&health->samples.witnesses);
	vector_deinit(&health->stacks.witnesses);
}

/* --- Judging --- */

enum cause {
	CAUSE_NONE,
	CAUSE_NO_FRAME_POINTER,
	CAUSE_FRAMELESS_LEAF,
	CAUSE_KERNEL_DEPTH,
	CAUSE_UNWINDER_DEPTH,
	CAUSE_COPY_ENDED,
	CAUSE_COPY_AND_CHAIN_ENDED,
	CAUSE_COPY_ENDED_CHAIN_BROKEN,
	CAUSE_UNREADABLE,
	CAUSE_NO_TABLE,
	CAUSE_NO_BINARY,
	CAUSE_UNNAMED,
};

struct fault {
	enum cause cause;
	struct site *site; /* where */
	uint32_t copy_size;
};

typedef VECTOR(struct fault) fault_vector;

/* Whether anything shows that a chain of frame pointers is cut. Without the binary, nothing can. */
static enum cause judge_chain(const struct witness *stack, const struct cfi_row *last_row)
{
	if (stack->is_deepest)
		return CAUSE_KERNEL_DEPTH;
	return last_row && !last_row->has_frame_record ? CAUSE_NO_FRAME_POINTER : CAUSE_NONE;
}

static enum cause judge_unwinding(const struct witness *stack, const struct cfi_row *last_row)
{
	struct binary *binary = stack->last->binary;
	if (stack->is_deepest)
		return CAUSE_UNWINDER_DEPTH;
	if (!last_row && binary->identity.kind == BINARY_FILE && !binary_image(binary))
		return stack->origin == STACK_UNWOUND_FROM_COPY ? CAUSE_NO_BINARY : CAUSE_NONE;
	if (!last_row)
		return CAUSE_NO_TABLE;
	if (stack->origin == STACK_UNWOUND_BY_RECORD)
		return last_row->has_frame_record ? CAUSE_COPY_ENDED_CHAIN_BROKEN : CAUSE_COPY_AND_CHAIN_ENDED;
	return stack->copy_is_whole ? CAUSE_UNREADABLE : CAUSE_COPY_ENDED;
}

static struct fault judge_stack(const struct witness *stack)
{
	struct site *last = stack->last;
	if (!last)
		return (struct fault){ CAUSE_NONE };
	bool by_chain = stack->origin == STACK_FRAME_POINTERS;
	if (!frame_is_root(last, stack->before_last)) {
		const struct cfi_row *row = cfi_find(last->binary, last->offset - last->is_return);
		return (struct fault){ (by_chain ? judge_chain : judge_unwinding)(stack, row), last, stack->copy_size };
	}
	if (by_chain && stack->caller && leaf_is_frameless(stack->site) &&
	    !leaf_is_called_from(stack->site, stack->caller))
		return (struct fault){ CAUSE_FRAMELESS_LEAF, stack->site };
	return (struct fault){ CAUSE_NONE };
}

/* --- Finding who is responsible --- */

enum blame_level {
	BLAME_CAUSE,
	BLAME_BINARY,
	BLAME_FUNCTION,
};

static const char *binary_name(const struct site *site)
{
	return site->binary ? site->binary->short_name : "";
}

static int compare_at(const struct fault *a, const struct fault *b, enum blame_level level)
{
	int order = COMPARE(a->cause, b->cause);
	if (!order && level >= BLAME_BINARY)
		order = strcmp(binary_name(a->site), binary_name(b->site));
	if (!order && level >= BLAME_FUNCTION)
		order = strcmp(site_symbol_name(a->site) ?: "", site_symbol_name(b->site) ?: "");
	return order;
}

static int compare_faults(const void *a, const void *b)
{
	return compare_at(a, b, BLAME_FUNCTION);
}

struct fault_group {
	const struct fault *first;
	size_t count;
};

/* The longest run of sorted faults that are alike at a level. */
static struct fault_group largest_group(struct fault_group all, enum blame_level level)
{
	struct fault_group best = { all.first }, run = { all.first };
	array_for_each(fault, all.first, all.count) {
		if (compare_at(run.first, fault, level) != 0)
			run = (struct fault_group){ fault };
		if (++run.count > best.count)
			best = run;
	}
	return best;
}

/* --- Advising --- */

static void write_share(struct outbuf *out, size_t count, const struct survey *survey)
{
	size_t total = survey->witnesses.count;
	outbuf_printf(out, "%s%zu%%", survey->least_rank && count < total ? "about " : "",
		      (200 * count / total + 1) / 2);
}

static bool is_worth_a_warning(const fault_vector *faults, const struct survey *survey, unsigned percent)
{
	return faults->count >= FEWEST_FAULTS && 100 * faults->count >= percent * survey->witnesses.count;
}

/* "function (binary)", or the binary alone if no function stands out. */
static void write_place(struct outbuf *out, struct fault_group in_binary)
{
	struct fault_group in_function = largest_group(in_binary, BLAME_FUNCTION);
	const char *function =
		3 * in_function.count >= in_binary.count ? site_symbol_name(in_function.first->site) : NULL;
	const size_t longest = 100;
	if (function) {
		outbuf_text_n(out, function, strnlen(function, longest));
		outbuf_string(out, strlen(function) > longest ? "... (" : " (");
	}
	outbuf_text(out, binary_name(in_binary.first->site));
	outbuf_string(out, function ? ")" : "");
}

static void write_cause_and_fix(struct outbuf *out, const struct fault *fault)
{
	static const char *const texts[] = {
		[CAUSE_NO_FRAME_POINTER] = "it keeps no frame pointer.\n  Record with plain -g, which needs none, or "
					   "rebuild it with -fno-omit-frame-pointer.",
		[CAUSE_FRAMELESS_LEAF] =
			"it sets up no frame, so the frame-pointer chain skips its caller.\n  Record with "
			"plain -g, which finds that caller.",
		[CAUSE_KERNEL_DEPTH] =
			"they are deeper than the kernel follows frame pointers.\n  Record with plain -g, or "
			"raise the sysctl kernel.perf_event_max_stack.",
		[CAUSE_UNWINDER_DEPTH] =
			"they have more frames than are kept.\n  Their inner frames are right; look there "
			"for a recursion.",
		[CAUSE_COPY_AND_CHAIN_ENDED] =
			"the copy of the stack ends there, and frame pointers lead no further.\n  "
			"Rebuild it with -fno-omit-frame-pointer, or record with --call-graph "
			"whole,65528.",
		[CAUSE_COPY_ENDED_CHAIN_BROKEN] =
			"the copy of the stack ends there, and the kernel's frame-pointer chain did not get that far.\n  Record with --call-graph whole,65528, which copies more.",
		[CAUSE_UNREADABLE] =
			"the kernel's copy of the stack stops early there, as it does at a large buffer that is still untouched.\n  Record with plain -g and build with -fno-omit-frame-pointer: the stack then goes on past the copy.",
		[CAUSE_NO_TABLE] = "it has neither an unwind table nor a frame pointer.\n  Rebuild it with "
				   "-fasynchronous-unwind-tables, or have its JIT keep frame pointers.",
		[CAUSE_NO_BINARY] =
			"the file that ran, with its unwind tables, was not found.\n  Name a folder that has it "
			"with --symfs, or record with plain -g, which unwinds on the spot.",
	};
	const uint32_t largest_copy = 60000;
	if (fault->cause != CAUSE_COPY_ENDED)
		outbuf_string(out, texts[fault->cause]);
	else
		outbuf_printf(out,
			      "the %" PRIu32 " bytes that were copied of the stack end there.\n  Record with plain -g, "
			      "which goes on along frame pointers%s.",
			      fault->copy_size,
			      fault->copy_size < largest_copy ? ", or with --call-graph dwarf,65528" : "");
}

static void advise_on_stacks(const struct survey *survey)
{
	auto_vector fault_vector faults = { 0 };
	vector_for_each(stack, &survey->witnesses) {
		struct fault fault = judge_stack(stack);
		if (fault.cause)
			vector_push(&faults, fault);
	}
	if (!is_worth_a_warning(&faults, survey, TRUNCATED_PERCENT))
		return;
	vector_sort(&faults, compare_faults);
	struct fault_group worst = largest_group((struct fault_group){ faults.items, faults.count }, BLAME_CAUSE);
	worst = largest_group(worst, BLAME_BINARY);

	CLEANUP(outbuf_deinit) struct outbuf out = { 0 };
	write_share(&out, faults.count, survey);
	outbuf_printf(&out, " of stacks are truncated, %s in ", worst.count == faults.count ? "all" : "most often");
	write_place(&out, worst);
	outbuf_string(&out, ": ");
	write_cause_and_fix(&out, worst.first);
	log_warning("%s", outbuf_cstring(&out));
}

static void write_why_unnamed(struct outbuf *out, struct binary *binary)
{
	if (!binary) {
		outbuf_string(
			out,
			"outside every mapping: its records were lost, or the code belongs to a guest or to firmware");
		return;
	}
	outbuf_string(out, "in ");
	outbuf_text(out, binary->short_name);
	outbuf_string(out, ": ");
	const char *usual =
		binary->identity.kind == BINARY_JIT
			? "its JIT's map does not list them; have it name all its code"
			: "no symbol covers them; if it is stripped, install its debug package or set DEBUGINFOD_URLS";
	outbuf_text(out, binary_problem(binary) ?: usual);
}

static void advise_on_names(const struct survey *survey)
{
	auto_vector fault_vector faults = { 0 };
	vector_for_each(sample, &survey->witnesses)
		if (!site_symbol(sample->site))
			vector_push(&faults, (struct fault){ CAUSE_UNNAMED, sample->site });
	if (!is_worth_a_warning(&faults, survey, UNNAMED_PERCENT))
		return;
	vector_sort(&faults, compare_faults);

	CLEANUP(outbuf_deinit) struct outbuf out = { 0 };
	write_share(&out, faults.count, survey);
	outbuf_string(&out, " of samples have no function name.");
	for (size_t line = 0, least = faults.count / 10; line < 3; line++) {
		struct fault_group worst =
			largest_group((struct fault_group){ faults.items, faults.count }, BLAME_BINARY);
		if (line && worst.count <= least)
			break;
		outbuf_string(&out, "\n  ");
		write_share(&out, worst.count, survey);
		outbuf_char(&out, ' ');
		write_why_unnamed(&out, worst.first->site->binary);
		size_t start = worst.first - faults.items;
		faults.count -= worst.count;
		memmove(faults.items + start, worst.first + worst.count,
			(faults.count - start) * sizeof(*faults.items));
	}
	log_warning("%s", outbuf_cstring(&out));
}

void health_report_loss(uint64_t lost, uint64_t kept)
{
	if (lost)
		log_warning(
			"%" PRIu64 " of %" PRIu64 " samples (%.2f%%) were lost, because the kernel's buffer filled "
			"before it was read.\n  Record with a larger -m, or fewer samples (a lower -F or a higher -c).",
			lost, lost + kept, 100.0 * (double)lost / (double)(lost + kept));
}

void pipeline_advise(struct session *session)
{
	if (log_level() == LOG_QUIET)
		return;
	uint64_t kept = 0;
	for (size_t i = 0; i < session->recording->events.count; i++)
		kept += session->counts[i].samples;
	health_report_loss(session->lost, kept);
	advise_on_stacks(&session->health.stacks);
	advise_on_names(&session->health.samples);
}

/* --- For record --- */

static void survey_sample(void *state, struct worker *worker, const struct sample *sample)
{
	uint64_t rank = survey_rank(sample, worker->moment);
	if (survey_wants(&worker->health.stacks, rank))
		worker_stack(worker, sample);
	/* The kernel's names take long to read, and record says by itself when they are hidden. */
	if (survey_wants(&worker->health.samples, rank) && sample->cpumode == PERF_RECORD_MISC_USER &&
	    worker->event->attr.type != PERF_TYPE_TRACEPOINT)
		survey_add(&worker->health.samples, &(struct witness){ rank, worker_sample_site(worker, sample) });
}

bool health_check_file(const char *path, uint64_t sample_count)
{
	if (log_level() == LOG_QUIET || sample_count < FEWEST_FAULTS)
		return false;
	struct session_options options = SESSION_DEFAULTS;
	options.input = path;
	options.search.offline = true;
	options.itrace.disabled = true;
	AUTO(session_close) struct session *session = NULL;
	if (error_discard(session_open(&options, &session)) ||
	    error_discard(pipeline_run(session, &(struct sink){ .sample = survey_sample })))
		return false;
	pipeline_advise(session);
	return true;
}
