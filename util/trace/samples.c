#include "util/trace/samples.h"

#include <fnmatch.h>

#include "util/base/parallel.h"
#include "util/pipeline/pipeline.h"
#include "util/syscall/records.h"
#include "util/trace/lines.h"

/* About how far the end of a live pipe lags behind the clock. */
#define PIPE_DELAY (40 * NSEC_PER_MSEC)

enum role_kind {
	ROLE_NONE,
	ROLE_ENTER,
	ROLE_EXIT,
	ROLE_NAME,
	ROLE_MAJOR_FAULT,
	ROLE_MINOR_FAULT,
};

struct event_role {
	enum role_kind kind;
	bool shown; /* its samples get lines of their own */
	const struct tracepoint_field *number, *value;
};

/* --- what each event is for --- */

static bool take_fields(struct event_role *role, const struct tracepoint *tracepoint, const char *pattern,
			const char *value)
{
	if (!tracepoint || fnmatch(pattern, tracepoint_name(tracepoint), 0) != 0)
		return false;
	role->number = tracepoint_find_field(tracepoint, "id");
	role->value = tracepoint_find_field(tracepoint, value);
	return role->value && (role->number || role->value->is_string);
}

static bool is_named_by_user(const struct trace_options *options, const struct event *event)
{
	vector_for_each(wanted, &options->events)
		if (fnmatch(wanted->text, event->name, 0) == 0)
			return true;
	return false;
}

static struct event_role decide_role(const struct sample_source *source, const struct event *event)
{
	const struct trace_options *options = source->options;
	struct event_role role = { ROLE_NONE };
	bool software = event->attr.type == PERF_TYPE_SOFTWARE;
	if (source->live && event->index < source->user_events)
		return (struct event_role){ ROLE_NONE, .shown = true };
	if (take_fields(&role, event->tracepoint, SYSCALL_ENTER_EVENT, "args") && role.number)
		role.kind = ROLE_ENTER;
	else if (take_fields(&role, event->tracepoint, SYSCALL_EXIT_EVENT, "ret") && role.number)
		role.kind = ROLE_EXIT;
	else if (take_fields(&role, event->tracepoint, GETNAME_EVENTS, GETNAME_FIELD) && role.value->is_string)
		role.kind = ROLE_NAME;
	else if (software && event->attr.config == PERF_COUNT_SW_PAGE_FAULTS_MAJ)
		role.kind = ROLE_MAJOR_FAULT;
	else if (software && event->attr.config == PERF_COUNT_SW_PAGE_FAULTS_MIN)
		role.kind = ROLE_MINOR_FAULT;

	bool chosen = options->events.count || options->syscall_words.count || options->faults;
	if (role.kind == ROLE_MAJOR_FAULT || role.kind == ROLE_MINOR_FAULT)
		role.shown = !chosen || options->faults & (role.kind == ROLE_MAJOR_FAULT ? FAULTS_MAJOR : FAULTS_MINOR);
	else if (!source->live)
		role.shown = chosen ? is_named_by_user(options, event) : role.kind == ROLE_NONE && event->tracepoint;
	return role;
}

static struct event_role *role_of(struct sample_source *source, const struct recording *recording,
				  const struct event *event)
{
	for (size_t i = source->roles.count; unlikely(i < recording->events.count); i++) {
		vector_push(&source->roles, decide_role(source, recording->events.items[i]));
		source->has_names |= vector_last(&source->roles)->kind == ROLE_NAME;
	}
	return &source->roles.items[event->index];
}

/* --- system calls --- */

static void take_stack(struct sample_source *source, struct stack_text *stack, struct worker *worker,
		       const struct sample *sample, bool kernel_frames)
{
	stack->text.size = stack->depth = 0;
	if (worker->event->attr.sample_type & PERF_SAMPLE_CALLCHAIN && source->options->listing.lines)
		format_stack(stack, worker, sample, source->options, kernel_frames);
}

/* The tracepoints do not say whose number they give. The registers do, if they were recorded. */
static const struct syscall *syscall_of(struct sample_source *source, struct traced_thread *thread,
					const struct sample *sample, uint32_t number)
{
	if (sample->user_registers.abi)
		thread->compat = sample->user_registers.abi == PERF_SAMPLE_REGS_ABI_32;
	return syscall_catalog_find(source->listing->catalog, thread->compat, number);
}

static void on_enter(struct sample_source *source, struct traced_thread *thread, struct worker *worker,
		     const struct sample *sample, const struct event_role *role)
{
	const struct syscall *syscall =
		syscall_of(source, thread, sample, tracepoint_field_number(role->number, sample->raw));
	if (!source->calls_from_bpf) {
		uint64_t args[WIRE_ARGS];
		for (unsigned i = 0; i < WIRE_ARGS; i++)
			args[i] = number_resized(tracepoint_field_element(role->value, sample->raw, i),
						 syscall->compat ? 4 : 8, false);
		listing_enter(source->listing, thread, syscall, args, sample->time, sample->cpu);
		descriptors_enter(&source->descriptors, thread->pid, &thread->call);
		thread->names_seen = 0;
		thread->in_exec = false;
		if (syscall->traits & SYSCALL_TAKES_PATH) {
			thread->incomplete = source->has_names;
			source->lacked_names |= syscall->selected && !source->has_names;
		}
	}
	if (syscall->selected)
		take_stack(source, &thread->stack, worker, sample, source->options->kernel_frames);
}

/* A successful execve returns with the number that it has in the new program's ABI. */
static const struct syscall *finish_exec(struct syscall_catalog *catalog, struct traced_thread *thread, uint32_t number)
{
	const struct syscall *native = syscall_catalog_find(catalog, false, number),
			     *compat = syscall_catalog_find(catalog, true, number);
	thread->in_exec = false;
	thread->compat = compat->traits & SYSCALL_EXECS && !(native->traits & SYSCALL_EXECS);
	return thread->compat ? compat : native;
}

static void on_exit_sample(struct sample_source *source, struct traced_thread *thread, struct worker *worker,
			   const struct sample *sample, const struct event_role *role)
{
	uint32_t number = tracepoint_field_number(role->number, sample->raw);
	int64_t result = tracepoint_field_number(role->value, sample->raw);
	struct call *call = &thread->call;
	bool ends_exec = thread->in_exec && !result;
	const struct syscall *syscall = ends_exec ? finish_exec(source->listing->catalog, thread, number)
						  : syscall_of(source, thread, sample, number);
	unsigned waiting = call->syscall ? call->syscall->traits : 0;
	if (!call->syscall || (call->syscall->number != number && !(waiting & SYSCALL_RESTORES_REGISTERS) &&
			       !(waiting & SYSCALL_EXECS && ends_exec))) {
		/* A new child, and a sigreturn that was not asked for, are no calls to show. */
		if ((syscall->traits & SYSCALL_FORKS && !result) || number == UINT32_MAX)
			return;
		listing_enter_unseen(source->listing, thread, syscall, sample->time, sample->cpu);
	}
	if (call->entered)
		getname_settle(call, thread->names_seen);
	if (!thread->stack.depth && call->syscall->selected)
		take_stack(source, &thread->stack, worker, sample, source->options->kernel_frames);
	descriptors_exit(&source->descriptors, thread->pid, call, result);
	listing_exit(source->listing, thread, result, sample->time);
}

static void on_name(struct sample_source *source, struct traced_thread *thread, const struct sample *sample,
		    struct event_role *role)
{
	struct span name;
	if (!tracepoint_field_string(role->value, sample->raw, &name)) {
		name.data = NULL;
		/*
		 * A recording's probe has had no trial. The kernel has just read the name, so a fault means that the
		 * probe looks elsewhere: at the pointer of an earlier call, which will often be readable.
		 */
		if (!source->live) {
			role->kind = ROLE_NONE;
			source->probes.refused = true;
		}
	}
	if (thread->call.syscall && thread->call.entered)
		thread->incomplete = getname_apply(&source->probes, &thread->call, thread->names_seen++, name);
}

/* --- everything else --- */

static void show_sample(struct sample_source *source, struct traced_thread *thread, struct worker *worker,
			const struct sample *sample, enum role_kind kind)
{
	struct listing *listing = source->listing;
	bool json = listing->options->json, major = kind == ROLE_MAJOR_FAULT, fault = major || kind == ROLE_MINOR_FAULT;
	if (fault && listing->options->summary) {
		struct summary_thread *counts = summary_thread(&listing->summary, thread->tid);
		++*(major ? &counts->major_faults : &counts->minor_faults);
	}
	take_stack(source, &source->stack, worker, sample, true);
	if (!listing_begin_event(listing, thread, sample->time, sample->cpu, &source->stack, fault))
		return;
	if (fault)
		format_fault(&listing->out, worker, sample, major, json);
	else
		format_event(&listing->out, worker, sample->raw, source->options->print_format, json);
	listing_end_event(listing, &source->stack);
}

static bool is_excluded(const struct sample_source *source, const struct sample *sample)
{
	vector_for_each(pid, &source->options->excluded_pids)
		if (*pid == sample->pid || *pid == sample->tid)
			return true;
	return false;
}

static void stop_if_done(struct sample_source *source, struct worker *worker)
{
	if (!listing_is_done(source->listing))
		return;
	if (source->live)
		source->on_done(source->context);
	else
		pipeline_stop(worker->pipeline);
}

static void on_sample(void *state, struct worker *worker, const struct sample *sample)
{
	struct sample_source *source = state;
	struct event_role *role = role_of(source, worker->session->recording, worker->event);
	enum role_kind kind = role->kind;
	if (is_excluded(source, sample) || listing_is_done(source->listing))
		return;
	if (unlikely(source->must_confirm_descriptors)) {
		descriptors_confirm(&source->descriptors);
		source->must_confirm_descriptors = false;
	}
	struct traced_thread *thread = listing_thread(source->listing, sample->pid, sample->tid);
	listing_name_thread(source->listing, thread, worker->thread->comm);
	if (kind == ROLE_ENTER)
		on_enter(source, thread, worker, sample, role);
	else if (kind == ROLE_EXIT)
		on_exit_sample(source, thread, worker, sample, role);
	else if (kind == ROLE_NAME)
		on_name(source, thread, sample, role);
	if (role->shown)
		show_sample(source, thread, worker, sample, kind);
	stop_if_done(source, worker);
}

static void on_task(struct sample_source *source, const struct record_task *task)
{
	struct listing *listing = source->listing;
	if (task->header.type == PERF_RECORD_FORK) {
		const struct traced_thread *parent = intmap_get(&listing->threads, (uint32_t)task->ptid);
		if (parent && parent->compat)
			listing_thread(listing, task->pid, task->tid)->compat = true;
		if (task->pid != task->ppid && !(task->header.misc & PERF_RECORD_MISC_FORK_EXEC))
			descriptors_fork(&source->descriptors, task->ppid, task->pid);
		return;
	}
	struct traced_thread *thread = intmap_get(&listing->threads, (uint32_t)task->tid);
	if (thread)
		listing_remove_thread(listing, thread);
	if (task->pid == task->tid)
		descriptors_forget_process(&source->descriptors, task->pid);
}

/* After a gap, an exit may belong to a later call than the one that waits for it. */
static void on_lost(struct sample_source *source, uint64_t count)
{
	if (!source->calls_from_bpf) {
		listing_abandon_calls(source->listing);
		descriptors_forget_all(&source->descriptors);
	}
	listing_report_lost(source->listing, count);
}

static void on_record(void *state, struct worker *worker, const struct record_header *record, const struct sample *id)
{
	struct sample_source *source = state;
	struct cursor body = cursor_over(record + 1, record->size - sizeof(*record), false);
	if (record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT) {
		on_task(source, (const struct record_task *)record);
	} else if (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC) {
		const struct record_comm *comm = (const void *)record;
		listing_thread(source->listing, comm->pid, comm->tid)->in_exec = true;
	} else if (record->type == RECORD_FINISHED_ROUND && source->live) {
		listing_catch_up(source->listing, monotonic_nanoseconds() - PIPE_DELAY);
	} else if (record->type == PERF_RECORD_LOST) {
		on_lost(source, ((const struct record_lost *)record)->lost);
	} else if (record->type == RECORD_TRACE_WIRE && source->calls_from_bpf) {
		uint64_t size = cursor_u64(&body);
		listing_add_record(source->listing, (struct span){ body.next, MIN(size, cursor_left(&body)) });
	} else if (record->type == RECORD_TRACE_LOST && source->calls_from_bpf) {
		listing_report_lost(source->listing, cursor_u64(&body));
	}
	stop_if_done(source, worker);
}

struct error *sample_source_run(struct sample_source *source, struct session *session)
{
	const struct sink sink = { SINK_SERIAL, source, .sample = on_sample, .record = on_record,
				   .mappings = MAPPINGS_ALL };
	return pipeline_run(session, &sink);
}

void sample_source_deinit(struct sample_source *source)
{
	getname_probes_deinit(&source->probes);
	descriptors_deinit(&source->descriptors);
	vector_deinit(&source->roles);
	outbuf_deinit(&source->stack.text);
}
