#include <dwarf.h>

#include "tests/unit/unit.h"
#include "util/unwind/expression.h"
#include "util/unwind/queue.h"
#include "util/unwind/rewrite.h"
#include "util/unwind/sizing.h"

enum {
	STACK_START = 0x7000,
	RSP = 7,
	RIP = 16,
};

static const uint64_t stack_words[] = { 0x1111, 0x2222, 0x7008 };

static enum step evaluate(const struct cfi_operation *operations, size_t count, uint64_t ip, uint64_t *value)
{
	struct frame_state state = { &arch_x86_64, { (const void *)stack_words, sizeof(stack_words) }, STACK_START };
	state_set(&state, RSP, STACK_START);
	state_set(&state, RIP, ip);
	return expression_evaluate((struct cfi_expression){ operations, count }, &state, NULL, value);
}

#define OP(code_, ...) ((struct cfi_operation){ .code = DW_OP_##code_, __VA_ARGS__ })
#define EVALUATE(ip, value, ...)                                                                                       \
	evaluate((struct cfi_operation[]){ __VA_ARGS__ }, ARRAY_SIZE(((struct cfi_operation[]){ __VA_ARGS__ })), ip,   \
		 value)

/* GNU ld's: a stub has pushed one more word from its eleventh byte on. */
static void test_the_plt_expression(void **state)
{
	for (uint64_t ip = 0x1020; ip < 0x1030; ip++) {
		uint64_t cfa;
		assert_int_equal(EVALUATE(ip, &cfa, OP(breg7, .operand = 8), OP(breg16), OP(lit15), OP(and), OP(lit11),
					  OP(ge), OP(lit3), OP(shl), OP(plus)),
				 STEP_DONE);
		assert_int_equal(cfa, STACK_START + (ip < 0x102b ? 8 : 16));
	}
}

static void test_expressions_read_only_the_copy(void **state)
{
	uint64_t value;
	assert_int_equal(EVALUATE(0, &value, OP(breg7, .operand = 16), OP(deref), OP(deref)), STEP_DONE);
	assert_int_equal(value, 0x2222);
	assert_int_equal(EVALUATE(0, &value, OP(breg7, .operand = 17), OP(deref)), STEP_PAST_COPY);
	assert_int_equal(EVALUATE(0, &value, OP(breg7, .operand = -8), OP(deref)), STEP_FAILED);
}

static void test_bad_expressions_fail(void **state)
{
	uint64_t value;
	assert_int_equal(EVALUATE(0, &value, OP(breg3)), STEP_FAILED);
	assert_int_equal(EVALUATE(0, &value, OP(lit1), OP(plus)), STEP_FAILED);
	assert_int_equal(EVALUATE(0, &value, OP(call_frame_cfa)), STEP_FAILED);
	assert_int_equal(EVALUATE(0, &value, OP(skip, .operand = -3)), STEP_FAILED);
	assert_int_equal(EVALUATE(0, &value, OP(lit1), OP(skip, .operand = -4, .position = 1)), STEP_FAILED);
}

static void test_random_expressions_end(void **state)
{
	uint64_t seed = 1, value, answers = 0;
	for (int round = 0; round < 20000; round++) {
		struct cfi_operation operations[6];
		for (size_t i = 0; i < ARRAY_SIZE(operations); i++) {
			uint64_t operand = unit_random(&seed) >> unit_random(&seed) % 64;
			uint32_t code = i < 3 ? DW_OP_constu : unit_random(&seed) % (DW_OP_nop + 1);
			operations[i] = (struct cfi_operation){ round % 2 ? operand : -operand, operand, 3 * i, code };
		}
		answers += evaluate(operations, ARRAY_SIZE(operations), 0, &value) == STEP_DONE;
	}
	assert_in_range(answers, 1000, 19000);
}

static void test_sizes_fit_what_may_be_locked(void **state)
{
	struct unwind_sizes sizes = unwind_choose_sizes(&(struct unwind_load){ 4000, 2, 2, UINT64_MAX });
	assert_in_range(sizes.copy, 32 << 10, 33 << 10);
	assert_int_equal(sizes.ring, 16 << 20);
	for (size_t cpus = 1; cpus <= 512; cpus *= 2) {
		for (uint64_t rate = 1; rate <= 100000; rate *= 10) {
			uint64_t lockable = (8 << 20) + cpus * (516 << 10);
			sizes = unwind_choose_sizes(&(struct unwind_load){ rate, cpus, cpus, lockable });
			assert_in_range((sizes.ring + 4096) * cpus, 512 << 10, lockable);
			assert_in_range(sizes.copy, 8 << 10, 60 << 10);
			assert_true(sizes.copy == 8 << 10 || sizes.copy * rate * 30 / 1000 <= sizes.ring);
		}
	}
	assert_int_equal(unwind_choose_sizes(&(struct unwind_load){ 4000, 2, 2, UINT64_MAX, 4096 }).copy, 512);
}

static struct sample decoded(const struct event_attr *attr, const struct outbuf *record)
{
	struct sample sample;
	sample_init(&sample, attr);
	assert_int_equal(((const struct record_header *)record->data)->size, record->size);
	assert_true(sample_decode(&sample, attr, (const void *)record->data));
	return sample;
}

static void test_rewriting_keeps_the_other_fields(void **state)
{
	struct event_attr attr = { .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW |
						  PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER | PERF_SAMPLE_DATA_SRC,
				   .sample_regs_user = 7 };
	const uint64_t raw = UINT64_C(0xfeed) << 32 | 4, ip = 5, data_source = 9;
	uint64_t words[] = { 0,
			     ip,
			     4,
			     PERF_CONTEXT_KERNEL,
			     6,
			     PERF_CONTEXT_USER,
			     7,
			     raw,
			     PERF_SAMPLE_REGS_ABI_64,
			     100,
			     101,
			     102,
			     24,
			     1,
			     2,
			     3,
			     16,
			     data_source };
	*(struct record_header *)words = (struct record_header){ PERF_RECORD_SAMPLE, 0, sizeof(words) };
	struct outbuf whole = { (char *)words, sizeof(words) };
	struct sample sample = decoded(&attr, &whole);

	CLEANUP(outbuf_deinit) struct outbuf compact = { 0 };
	sample_write_compact((const void *)words, &sample, &compact);
	assert_int_equal(compact.size, sizeof(words) - 8);
	sample = decoded(&attr, &compact);
	assert_int_equal(sample.user_stack.size, 16);

	CLEANUP(outbuf_deinit) struct outbuf unwound = { 0 };
	const struct unwound_frame frames[] = { { 7, false }, { 8, true }, { 9, false } };
	sample_write_unwound((const void *)compact.data, &sample, 2, (struct unwound_stack){ frames, 3 }, 2, &unwound);
	attr.sample_type &= ~(uint64_t)PERF_SAMPLE_STACK_USER;
	attr.sample_regs_user = 2;
	sample = decoded(&attr, &unwound);
	const uint64_t chain[] = { PERF_CONTEXT_KERNEL, 6, PERF_CONTEXT_USER, 7, 8, PERF_CONTEXT_USER, 9 };
	assert_int_equal(sample.chain_count, ARRAY_SIZE(chain));
	assert_memory_equal(sample.chain, chain, sizeof(chain));
	assert_int_equal(*(const unaligned_u32 *)sample.raw.data, 0xfeed);
	assert_int_equal(sample.user_registers.values[0], 101);
	assert_int_equal(sample.ip, ip);
	assert_int_equal(sample.data_src, data_source);
}

static void *no_state(void *context)
{
	return NULL;
}

static void copy_batch(void *state, struct batch *batch)
{
	outbuf_bytes(&batch->output, batch->input.data, batch->input.size);
}

static void test_batches_come_out_in_order(void **state)
{
	struct batch_queue *queue = batch_queue_new(&(struct batch_work){ NULL, no_state, copy_batch, free });
	uint64_t seed = 2, taken = 0;
	const uint64_t total = 5000;
	for (uint64_t added = 0; added < total;) {
		struct batch *batch = batch_queue_add(queue);
		outbuf_u64(&batch->input, added++);
		if (added == total || unit_random(&seed) % 30 == 0)
			batch_queue_release(queue, batch);
		while ((batch = batch_queue_take(queue, added == total)))
			assert_int_equal(*(const uint64_t *)batch->output.data, taken++);
	}
	assert_int_equal(taken, total);
	batch_queue_free(queue);
}

UNIT_SUITE(unwind, cmocka_unit_test(test_the_plt_expression), cmocka_unit_test(test_expressions_read_only_the_copy),
	   cmocka_unit_test(test_bad_expressions_fail), cmocka_unit_test(test_random_expressions_end),
	   cmocka_unit_test(test_sizes_fit_what_may_be_locked), cmocka_unit_test(test_rewriting_keeps_the_other_fields),
	   cmocka_unit_test(test_batches_come_out_in_order))
