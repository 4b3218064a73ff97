#include "util/hwtrace/code.h"

enum {
	/* A thread resumes at the instruction that it left by, or at the next. */
	LONGEST_INSTRUCTION = 15,
};

void code_reader_deinit(struct code_reader *reader)
{
	intmap_deinit(&reader->threads);
	arena_deinit(&reader->arena);
}

/* The last state, within the fragment, of the program that the thread was running at `moment`. */
static const struct trace_context *program_at(struct code_reader *reader, int32_t tid, int32_t cpu, uint64_t moment)
{
	uint64_t end = reader->fragment->time;
	struct trace_context *context = arena_new(&reader->arena, struct trace_context);
	*context = (struct trace_context){ machine_thread(reader->machine, -1, tid, end), end, end, cpu };
	struct thread state = machine_thread(reader->machine, -1, tid, MIN(moment, end));
	if (state.before_exec == context->thread.before_exec)
		return context;
	while (state.until <= end) {
		struct thread next = machine_thread(reader->machine, -1, tid, state.until);
		if (next.until <= state.until)
			break;
		if (state.user && next.before_exec != state.before_exec) {
			context->thread = state;
			context->moment = state.until - 1;
			break;
		}
		state = next;
	}
	return context;
}

static void enter_program(struct code_reader *reader, struct traced_thread *thread, const struct trace_context *context)
{
	bool last = context->moment == context->fragment_time;
	*thread = (struct traced_thread){
		.context = context,
		.after_exec = last ? NULL : program_at(reader, context->thread.tid, context->cpu, context->moment + 1),
		.away = true,
	};
}

struct traced_thread *code_reader_thread(struct code_reader *reader, int32_t tid, int32_t cpu)
{
	struct intmap_entry *entry = intmap_put(&reader->threads, (uint64_t)(uint32_t)cpu << 32 | (uint32_t)tid);
	if (!entry->pointer) {
		entry->pointer = arena_new(&reader->arena, struct traced_thread);
		enter_program(reader, entry->pointer, program_at(reader, tid, cpu, reader->fragment->start_time));
	}
	return entry->pointer;
}

void code_reader_resume(struct code_reader *reader, struct traced_thread *thread, uint64_t address)
{
	while (thread->after_exec) {
		bool elsewhere = thread->left_at && address - thread->left_at > LONGEST_INSTRUCTION;
		bool in_new = space_find(thread->after_exec->thread.user, address);
		if (space_find(thread->context->thread.user, address) && !(elsewhere && in_new))
			break;
		enter_program(reader, thread, thread->after_exec);
	}
	thread->away = false;
}

const struct mapping *context_mapping(const struct trace_context *context, uint64_t address)
{
	const struct mapping *mapping = space_find(context->thread.user, address);
	return mapping ? mapping : space_find(context->thread.kernel, address);
}

struct span context_code(const struct trace_context *context, uint64_t address)
{
	const struct mapping *mapping = context_mapping(context, address);
	if (!mapping || !mapping->binary)
		return (struct span){ 0 };
	struct span code = binary_code(mapping->binary, address - mapping->bias);
	code.size = MIN(code.size, mapping->end - address);
	return code;
}
