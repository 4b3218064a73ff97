#include "util/abi/sample.h"

#include "util/base/cursor.h"

#define ID_FIELDS                                                                                                      \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |               \
	 PERF_SAMPLE_IDENTIFIER)
#define RARE_FIELDS                                                                                                    \
	(PERF_SAMPLE_WEIGHT_TYPE | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_TRANSACTION | PERF_SAMPLE_REGS_INTR |            \
	 PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_CGROUP | PERF_SAMPLE_DATA_PAGE_SIZE | PERF_SAMPLE_CODE_PAGE_SIZE |        \
	 PERF_SAMPLE_AUX)

/*
 * One walk over the layout serves both decoding and swapping: with `swap` set, each word is turned round in place as
 * it is passed. The walk is inlined, so that decoding pays nothing for that.
 */

ALWAYS_INLINE uint64_t take_u64(struct cursor *in)
{
	uint64_t word = cursor_u64(in);
	if (in->swap && cursor_ok(in))
		((unaligned_u64 *)in->next)[-1] = word;
	return word;
}

ALWAYS_INLINE uint32_t take_u32(struct cursor *in)
{
	uint32_t word = cursor_u32(in);
	if (in->swap && cursor_ok(in))
		((unaligned_u32 *)in->next)[-1] = word;
	return word;
}

ALWAYS_INLINE const unaligned_u64 *take_words(struct cursor *in, uint64_t count, size_t words_each)
{
	const unaligned_u64 *words = cursor_array(in, count, words_each * sizeof(*words));
	for (size_t i = 0; in->swap && words && i < count * words_each; i++)
		((unaligned_u64 *)words)[i] = __builtin_bswap64(words[i]);
	return words;
}

ALWAYS_INLINE struct span take_span(struct cursor *in, uint64_t size)
{
	return (struct span){ cursor_bytes(in, size), size };
}

static unsigned count_bits(uint64_t bits)
{
	return __builtin_popcountll(bits);
}

static unsigned time_words(const struct event_attr *attr)
{
	return count_bits(attr->read_format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
}

static unsigned counter_words(const struct event_attr *attr)
{
	return 1 + count_bits(attr->read_format & (PERF_FORMAT_ID | READ_FORMAT_LOST));
}

ALWAYS_INLINE struct span take_read_values(struct cursor *in, const struct event_attr *attr)
{
	const uint8_t *start = in->next;
	uint64_t counters = attr->read_format & PERF_FORMAT_GROUP ? take_u64(in) : 1;
	take_words(in, time_words(attr), 1);
	take_words(in, counters, counter_words(attr));
	return (struct span){ start, in->next - start };
}

/* A big-endian compiler lays bit-fields out from the top of the word. */
static void mirror_branch_flags(struct branch_entry *branch)
{
	static const unsigned widths[] = { 1, 1, 1, 1, 16, 4, 2, 4, 3 };
	uint64_t flags = 0;
	for (unsigned i = 0, shift = 0; i < ARRAY_SIZE(widths); shift += widths[i++])
		flags |= (branch->flags >> (64 - shift - widths[i]) & (BIT(widths[i]) - 1)) << shift;
	branch->flags = flags;
}

ALWAYS_INLINE void take_branches(struct cursor *in, struct sample *sample, const struct event_attr *attr)
{
	uint64_t count = take_u64(in);
	if (attr->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX)
		take_u64(in);
	sample->branches = (const void *)take_words(in, count, 3);
	sample->branch_count = count;
	for (size_t i = 0; in->swap && cursor_ok(in) && i < count; i++)
		mirror_branch_flags((struct branch_entry *)&sample->branches[i]);
	if (attr->branch_sample_type & BRANCH_SAMPLE_COUNTERS)
		take_words(in, count, 1);
}

ALWAYS_INLINE void take_registers(struct cursor *in, struct register_set *set)
{
	set->abi = take_u64(in);
	set->values = set->abi ? take_words(in, count_bits(set->mask), 1) : NULL;
}

ALWAYS_INLINE void take_user_stack(struct cursor *in, struct sample *sample)
{
	uint64_t room = take_u64(in);
	const unaligned_u64 *words = take_words(in, room / 8, 1);
	cursor_skip(in, room % 8);
	uint64_t used = room ? take_u64(in) : 0;
	sample->user_stack = (struct span){ (const uint8_t *)words, MIN(used, room) };
	sample->user_stack_room = room;
}

ALWAYS_INLINE void take_rare_fields(struct cursor *in, struct sample *sample, uint64_t fields)
{
	if (fields & PERF_SAMPLE_WEIGHT_TYPE)
		sample->weight = take_u64(in);
	if (fields & PERF_SAMPLE_WEIGHT_STRUCT) {
		sample->weight2 = sample->weight >> 32;
		sample->weight3 = sample->weight >> 48;
		sample->weight &= UINT32_MAX;
	}
	if (fields & PERF_SAMPLE_DATA_SRC)
		sample->data_src = take_u64(in);
	if (fields & PERF_SAMPLE_TRANSACTION)
		sample->transaction = take_u64(in);
	if (fields & PERF_SAMPLE_REGS_INTR)
		take_registers(in, &sample->interrupt_registers);
	if (fields & PERF_SAMPLE_PHYS_ADDR)
		sample->phys_addr = take_u64(in);
	if (fields & PERF_SAMPLE_CGROUP)
		sample->cgroup = take_u64(in);
	if (fields & PERF_SAMPLE_DATA_PAGE_SIZE)
		sample->data_page_size = take_u64(in);
	if (fields & PERF_SAMPLE_CODE_PAGE_SIZE)
		sample->code_page_size = take_u64(in);
	if (fields & PERF_SAMPLE_AUX)
		sample->aux = take_span(in, take_u64(in));
}

/* The fields that samples and other records share come in the same order in both. */
ALWAYS_INLINE void take_shared_fields(struct cursor *in, struct sample *sample, uint64_t fields)
{
	if (fields & PERF_SAMPLE_TID) {
		sample->pid = (int32_t)take_u32(in);
		sample->tid = (int32_t)take_u32(in);
	}
	if (fields & PERF_SAMPLE_TIME)
		sample->time = take_u64(in);
	if (fields & PERF_SAMPLE_ADDR)
		sample->addr = take_u64(in);
	if (fields & PERF_SAMPLE_ID)
		sample->id = take_u64(in);
	if (fields & PERF_SAMPLE_STREAM_ID)
		sample->stream_id = take_u64(in);
	if (fields & PERF_SAMPLE_CPU) {
		sample->cpu = (int32_t)take_u32(in);
		take_u32(in);
	}
}

ALWAYS_INLINE bool walk_sample(struct sample *sample, const struct event_attr *attr, const struct record_header *record,
			       bool swap)
{
	const uint64_t fields = attr->sample_type;
	const uint8_t *bytes = (const uint8_t *)record;
	struct cursor in = { bytes, bytes + sizeof(*record), bytes + record->size, swap };
	sample->misc = record->misc;
	sample->cpumode = record_cpumode(record);
	if (fields & PERF_SAMPLE_IDENTIFIER)
		sample->id = take_u64(&in);
	if (fields & PERF_SAMPLE_IP)
		sample->ip = take_u64(&in);
	take_shared_fields(&in, sample, fields);
	if (fields & PERF_SAMPLE_PERIOD)
		sample->period = take_u64(&in);
	if (fields & PERF_SAMPLE_READ)
		sample->read_values = take_read_values(&in, attr);
	if (fields & PERF_SAMPLE_CALLCHAIN) {
		uint64_t count = take_u64(&in);
		sample->chain = take_words(&in, count, 1);
		sample->chain_count = count;
	}
	if (fields & PERF_SAMPLE_RAW)
		sample->raw = take_span(&in, take_u32(&in));
	if (fields & PERF_SAMPLE_BRANCH_STACK)
		take_branches(&in, sample, attr);
	if (fields & PERF_SAMPLE_REGS_USER)
		take_registers(&in, &sample->user_registers);
	if (fields & PERF_SAMPLE_STACK_USER)
		take_user_stack(&in, sample);
	if (unlikely(fields & RARE_FIELDS))
		take_rare_fields(&in, sample, fields);
	return cursor_ok(&in);
}

static bool walk_id(struct sample *sample, const struct event_attr *attr, const struct record_header *record, bool swap)
{
	size_t size = sample_id_size(attr);
	sample->misc = record->misc;
	sample->cpumode = record_cpumode(record);
	if (!size || record->size < sizeof(*record) + size)
		return false;
	struct cursor in = cursor_over((const uint8_t *)record + record->size - size, size, swap);
	take_shared_fields(&in, sample, attr->sample_type & ID_FIELDS);
	if (attr->sample_type & PERF_SAMPLE_IDENTIFIER)
		sample->id = take_u64(&in);
	return true;
}

void sample_init(struct sample *sample, const struct event_attr *attr)
{
	*sample = (struct sample){
		.pid = -1,
		.tid = -1,
		.cpu = -1,
		.period = attr->sample_period,
		.user_registers.mask = attr->sample_regs_user,
		.interrupt_registers.mask = attr->sample_regs_intr,
	};
}

bool sample_decode(struct sample *sample, const struct event_attr *attr, const struct record_header *record)
{
	return walk_sample(sample, attr, record, false);
}

bool sample_decode_id(struct sample *sample, const struct event_attr *attr, const struct record_header *record)
{
	return walk_id(sample, attr, record, false);
}

void sample_swap(const struct event_attr *attr, struct record_header *record)
{
	struct sample sample;
	sample_init(&sample, attr);
	if (record->type == PERF_RECORD_SAMPLE)
		walk_sample(&sample, attr, record, true);
	else
		walk_id(&sample, attr, record, true);
}

size_t sample_id_size(const struct event_attr *attr)
{
	return attr->sample_id_all ? 8 * count_bits(attr->sample_type & ID_FIELDS) : 0;
}

size_t sample_encode_id(const struct sample *sample, const struct event_attr *attr, void *out)
{
	const struct {
		uint64_t field, word;
	} words[] = {
		{ PERF_SAMPLE_TID, (uint32_t)sample->pid | (uint64_t)(uint32_t)sample->tid << 32 },
		{ PERF_SAMPLE_TIME, sample->time },
		{ PERF_SAMPLE_ID, sample->id },
		{ PERF_SAMPLE_STREAM_ID, sample->stream_id },
		{ PERF_SAMPLE_CPU, (uint32_t)sample->cpu },
		{ PERF_SAMPLE_IDENTIFIER, sample->id },
	};
	unaligned_u64 *next = out;
	for (size_t i = 0; attr->sample_id_all && i < ARRAY_SIZE(words); i++)
		if (attr->sample_type & words[i].field)
			*next++ = words[i].word;
	return sample_id_size(attr);
}

static struct word_position position_of(const struct event_attr *attr, uint64_t field, uint64_t before_in_sample,
					uint64_t after_in_ending)
{
	if (!(attr->sample_type & field))
		return (struct word_position){ 0 };
	return (struct word_position){
		.in_sample = 8 + 8 * count_bits(attr->sample_type & before_in_sample),
		.before_end = attr->sample_id_all ? 8 + 8 * count_bits(attr->sample_type & after_in_ending) : 0,
	};
}

struct word_position sample_ip_position(const struct event_attr *attr)
{
	return (struct word_position){ position_of(attr, PERF_SAMPLE_IP, PERF_SAMPLE_IDENTIFIER, 0).in_sample };
}

struct word_position sample_time_position(const struct event_attr *attr)
{
	return position_of(attr, PERF_SAMPLE_TIME, PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID,
			   PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER);
}

struct word_position sample_id_position(const struct event_attr *attr)
{
	if (attr->sample_type & PERF_SAMPLE_IDENTIFIER)
		return position_of(attr, PERF_SAMPLE_IDENTIFIER, 0, 0);
	return position_of(attr, PERF_SAMPLE_ID, PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR,
			   PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU);
}

bool sample_counter(const struct sample *sample, const struct event_attr *attr, size_t index, uint64_t *id,
		    uint64_t *value)
{
	struct cursor in = cursor_over(sample->read_values.data, sample->read_values.size, false);
	bool group = attr->read_format & PERF_FORMAT_GROUP;
	if (index >= (group ? cursor_u64(&in) : 1))
		return false;
	if (group)
		cursor_array(&in, time_words(attr) + index * counter_words(attr), 8);
	*value = cursor_u64(&in);
	if (!group)
		cursor_array(&in, time_words(attr), 8);
	*id = attr->read_format & PERF_FORMAT_ID ? cursor_u64(&in) : sample->id;
	return cursor_ok(&in);
}
