/*
 * The code that the threads of one fragment ran. A trace does not say when things were mapped, so a thread gets the
 * mappings that it had at the end of the fragment. Only execve takes mappings away wholesale: where one lies inside the
 * fragment, the thread keeps its old program until it is seen to resume in the new one.
 */
#pragma once

#include "arch/arch.h"
#include "util/base/hash.h"
#include "util/hwtrace/fragment.h"
#include "util/hwtrace/step.h"

struct code_reader {
	struct machine *machine;
	const struct arch *arch; /* or NULL */
	const struct trace_fragment *fragment;
	struct intmap threads;
	struct arena arena;
};

/* One thread on one CPU. */
struct traced_thread {
	const struct trace_context *context;
	const struct trace_context *after_exec; /* or NULL */
	bool away;				/* it has left user space */
	uint64_t left_at;			/* where it must resume, roughly; or 0 */
	uint64_t window_start;			/* the code that was last read */
	struct span window;
};

void code_reader_deinit(struct code_reader *reader);
struct traced_thread *code_reader_thread(struct code_reader *reader, int32_t tid, int32_t cpu);

static inline bool address_is_kernel(const struct arch *arch, uint64_t address)
{
	return arch && arch->word_size == 4 ? address >= 0xbf000000 : address >> 63;
}

/* Or NULL. */
const struct mapping *context_mapping(const struct trace_context *context, uint64_t address);
/* The bytes from the address on. Empty if the code is not at hand. */
struct span context_code(const struct trace_context *context, uint64_t address);

static inline void traced_thread_leave(struct traced_thread *thread, uint64_t address)
{
	thread->away = true;
	thread->left_at = address;
}

void code_reader_resume(struct code_reader *reader, struct traced_thread *thread, uint64_t address);

/* Notes that the thread runs at the address, which may change its context. */
static inline void code_reader_arrive(struct code_reader *reader, struct traced_thread *thread, uint64_t address)
{
	if (unlikely(thread->away) && !address_is_kernel(reader->arch, address))
		code_reader_resume(reader, thread, address);
}

/* context_code(), quicker for nearby addresses. */
static inline struct span traced_thread_code(struct traced_thread *thread, uint64_t address)
{
	uint64_t offset = address - thread->window_start;
	if (likely(offset < thread->window.size))
		return (struct span){ thread->window.data + offset, thread->window.size - offset };
	thread->window_start = address;
	return thread->window = context_code(thread->context, address);
}
