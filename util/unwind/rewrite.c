#include "util/unwind/rewrite.h"

static void write_between(struct outbuf *out, const void *start, const void *end)
{
	outbuf_bytes(out, start, (const char *)end - (const char *)start);
}

/* The copy is stored as its room, its bytes and, if there was room, how much of that is used. */
static const uint8_t *copy_start(const struct sample *sample)
{
	return sample->user_stack.data - sizeof(uint64_t);
}

static void write_after_copy(const struct record_header *record, const struct sample *sample, size_t start,
			     struct outbuf *out)
{
	size_t room = sample->user_stack_room;
	write_between(out, sample->user_stack.data + (room ? room + sizeof(uint64_t) : 0),
		      (const char *)record + record->size);
	((struct record_header *)(out->data + start))->size = out->size - start;
}

void sample_write_compact(const struct record_header *record, const struct sample *sample, struct outbuf *out)
{
	size_t start = out->size, used = sample->user_stack.size / 8 * 8;
	write_between(out, record, copy_start(sample));
	outbuf_u64(out, used);
	outbuf_bytes(out, sample->user_stack.data, used);
	if (used)
		outbuf_u64(out, used);
	write_after_copy(record, sample, start, out);
}

static void write_chain(const struct sample *sample, uint32_t kernel_length, struct unwound_stack stack, size_t room,
			struct outbuf *out)
{
	unaligned_u64 *length = (void *)outbuf_reserve(out, (1 + kernel_length + 2 * stack.count) * sizeof(uint64_t));
	unaligned_u64 *chain = length + 1;
	memcpy(chain, sample->chain, kernel_length * sizeof(*chain));
	size_t count = kernel_length;
	for (uint32_t i = 0; i < stack.count && count + 2 <= room; i++) {
		/* Readers take the address after a marker as exact, and any other as a return address. */
		if (!stack.frames[i].is_return)
			chain[count++] = PERF_CONTEXT_USER;
		chain[count++] = stack.frames[i].address;
	}
	*length = count;
	out->size += (1 + count) * sizeof(*chain);
}

void sample_write_unwound(const struct record_header *record, const struct sample *sample, uint32_t kernel_length,
			  struct unwound_stack stack, uint64_t kept_registers, struct outbuf *out)
{
	const struct register_set *registers = &sample->user_registers;
	size_t start = out->size;
	size_t other_bytes = record->size - sample->user_stack_room - sample->chain_count * sizeof(uint64_t);
	write_between(out, record, sample->chain - 1);
	write_chain(sample, kernel_length, stack, (UINT16_MAX - other_bytes) / sizeof(uint64_t), out);
	const uint8_t *values = registers->abi ? (const uint8_t *)registers->values : copy_start(sample);
	write_between(out, sample->chain + sample->chain_count, values - sizeof(registers->abi));
	if (kept_registers)
		outbuf_u64(out, registers->abi);
	for (uint64_t left = kept_registers, value; left; left &= left - 1)
		if (register_set_get(registers, __builtin_ctzll(left), &value))
			outbuf_u64(out, value);
	write_after_copy(record, sample, start, out);
}
