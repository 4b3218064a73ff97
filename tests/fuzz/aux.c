/*
 * The metadata and the payloads of hardware traces, from their bytes to samples. The traced programs are those of
 * aux.programs, a recording in the current directory. An input is a `struct choices`, the metadata, and then any
 * number of pieces, each behind a `struct piece`.
 */
#include "tests/fuzz/fuzz.h"
#include "util/hwtrace/merge.h"
#include "util/hwtrace/synthesis.h"
#include "util/script/script.h"

enum {
	FIRST_TID = 4001,
	THREADS = 12,
	CPUS = 4,
};

struct choices {
	uint8_t arch, letters, metadata_words;
};

struct PACKED piece {
	uint16_t size;
	uint16_t flags; /* of its AUX record */
	int8_t shift;	/* of that record against the buffer */
	uint8_t thread, cpu;
	uint8_t is_trace_id; /* if odd, the piece stands for an AUX_OUTPUT_HW_ID record */
};

static const char *const arches[] = { "aarch64", "x86_64", "armv7l", "unknown" };
static const char *const letters[] = { "be", "i7igl4e", "cri3tTs2", "i1usl1Z" };
static struct session *programs;

static void load_programs(void)
{
	struct session_options options = SESSION_DEFAULTS;
	options.input = "aux.programs";
	fuzz_require(!session_open(&options, &programs) && !script_run(programs, &(struct script_options){ 0 }));
}

static void read_pieces(struct cursor *input, struct trace_metadata *metadata, struct fragment_cutter *cutter)
{
	uint64_t ring_ends[CPUS + 1] = { 0 }, time = 2 * NSEC_PER_SEC;
	for (const struct piece *piece; (piece = cursor_bytes(input, sizeof(*piece))); time += NSEC_PER_SEC) {
		struct cursor bytes = cursor_slice(input, MIN(piece->size, cursor_left(input)));
		int32_t ring = piece->cpu % (CPUS + 1), cpu = ring == CPUS ? -1 : ring;
		int32_t tid = FIRST_TID + piece->thread % THREADS;
		if (piece->is_trace_id & 1) {
			error_discard(trace_metadata_set_id(metadata, cpu, cursor_u64(&bytes)));
			continue;
		}
		struct span data = { bytes.next, cursor_left(&bytes) };
		vector_push(&cutter->buffers, (struct trace_buffer){ data, ring_ends[ring], cpu, tid, time });
		vector_push(&cutter->extents, (struct trace_extent){ ring_ends[ring] + piece->shift, piece->size,
								     piece->flags, cpu, tid, time });
		ring_ends[ring] += data.size + piece->shift;
	}
}

static void check_batch(void *context, struct made_batch *batch)
{
	vector_for_each(sample, &batch->samples) {
		fuzz_require(sample->kind != MADE_ERROR || trace_problem_text(sample->period));
		batch->chains.count -= sample->chain_count;
		batch->branches.count -= sample->branch_count;
	}
	fuzz_require(!batch->chains.count && !batch->branches.count);
	batch->samples.count = 0;
}

static void decode(const struct choices *choices, const struct trace_metadata *metadata,
		   const fragment_vector *fragments)
{
	const struct arch *arch = arch_by_name(arches[choices->arch % ARRAY_SIZE(arches)]);
	CLEANUP(synthesis_deinit)
	struct synthesis synthesis = {
		.arch = arch,
		.clock = { .multiplier = 40 },
		.deliver = check_batch,
	};
	fuzz_require(!itrace_parse(&synthesis.options, letters[choices->letters % ARRAY_SIZE(letters)]));
	const struct trace_setting setting = { metadata, programs->machine, arch, .classify = true };
	AUTO(step_merger_free)
	struct step_merger *merger = step_merger_new(&setting, fragments, !synthesis.options.ignore_timestamps);
	const struct step *steps;
	for (size_t count; (count = step_merger_next(merger, &steps));)
		synthesis_add(&synthesis, steps, count);
	synthesis_finish(&synthesis);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (!programs)
		load_programs();
	/* Decoders release the pages of what they have read, which suits only a file. */
	CLEANUP(close_on_exit) int fd = fuzz_file(data, size);
	CLEANUP(mapped_file_close) struct mapped_file file = { 0 };
	fuzz_require(!mapped_file_from_fd(&file, fd, "the input"));
	struct cursor input = cursor_over(file.data, file.size, false);
	const struct choices *choices = cursor_bytes(&input, sizeof(*choices));
	if (!choices)
		return 0;

	CLEANUP(trace_metadata_deinit) struct trace_metadata metadata = { 0 };
	struct cursor info = cursor_slice(&input, choices->metadata_words * sizeof(uint64_t));
	if (error_discard(trace_metadata_parse(&metadata, &info)) || !trace_format_decodable(metadata.format))
		return 0;
	CLEANUP(fragment_cutter_deinit) struct fragment_cutter cutter = { 0 };
	auto_vector fragment_vector fragments = { 0 };
	read_pieces(&input, &metadata, &cutter);
	fragment_cutter_cut(&cutter, &fragments);
	decode(choices, &metadata, &fragments);
	return 0;
}
