#include "util/syscall/listing.h"

#include <inttypes.h>
#include <stdio.h>

#include "util/base/sort.h"

enum {
	FLUSH_SIZE = 64 << 10,
	CALL_WIDTH = 69,       /* before " = " */
	FIRST_HALF_WIDTH = 66, /* before " ..." */
};

#define BLOCKED_AFTER (50 * NSEC_PER_MSEC)

void listing_init(struct listing *listing, const struct listing_options *options, struct syscall_catalog *catalog,
		  int fd, const char *name)
{
	*listing = (struct listing){ .options = options, .catalog = catalog, .fd = fd, .name = name };
	listing->is_terminal = isatty(fd);
}

static void thread_free(struct traced_thread *thread)
{
	outbuf_deinit(&thread->label);
	outbuf_deinit(&thread->call.bytes);
	outbuf_deinit(&thread->stack.text);
	for (size_t i = 0; i < ARRAY_SIZE(thread->file_names); i++)
		outbuf_deinit(&thread->file_names[i]);
	free(thread);
}

void listing_deinit(struct listing *listing)
{
	intmap_for_each(entry, &listing->threads)
		thread_free(entry->pointer);
	intmap_deinit(&listing->threads);
	summary_deinit(&listing->summary);
	outbuf_deinit(&listing->out);
	error_discard(listing->write_error);
}

bool listing_counts_every_call(const struct listing_options *options)
{
	return options->summary && !options->paths.count && !options->max_events;
}

static void flush(struct listing *listing)
{
	if (listing->out.size && !listing->write_error)
		listing->write_error = outbuf_flush(&listing->out, listing->fd, listing->name);
	listing->out.size = 0;
}

/* --- lines --- */

static void put_milliseconds(struct outbuf *out, uint64_t nanoseconds, int whole_width)
{
	uint64_t microseconds = (nanoseconds + NSEC_PER_USEC / 2) / NSEC_PER_USEC;
	unsigned fraction = microseconds % 1000;
	outbuf_unsigned(out, microseconds / 1000, whole_width);
	outbuf_bytes(out, (char[]){ '.', '0' + fraction / 100, '0' + fraction / 10 % 10, '0' + fraction % 10 }, 4);
}

static uint64_t shown_time(const struct listing *listing, uint64_t time)
{
	return listing->options->absolute_time ? time : time - MIN(time, listing->first_time);
}

/* `time` and `duration` are NULL where they are unknown. */
static void begin_json_line(struct listing *listing, const struct traced_thread *thread, const uint64_t *time,
			    const uint64_t *duration, uint32_t cpu)
{
	struct outbuf *out = &listing->out;
	outbuf_char(out, '{');
	if (time) {
		outbuf_string(out, "\"time_ns\":");
		outbuf_unsigned(out, shown_time(listing, *time), 0);
		outbuf_char(out, ',');
	}
	if (duration) {
		outbuf_string(out, "\"duration_ns\":");
		outbuf_unsigned(out, *duration, 0);
		outbuf_char(out, ',');
	}
	outbuf_string(out, "\"cpu\":");
	outbuf_signed(out, (int32_t)cpu, 0);
	outbuf_bytes(out, thread->label.data, thread->label.size);
}

static void begin_line(struct listing *listing, const struct traced_thread *thread, const uint64_t *time,
		       const uint64_t *duration, uint32_t cpu)
{
	struct outbuf *out = &listing->out;
	if (listing->options->json) {
		begin_json_line(listing, thread, time, duration, cpu);
		return;
	}
	if (time)
		put_milliseconds(out, shown_time(listing, *time), 6);
	else
		outbuf_string(out, "         ?");
	if (listing->options->show_cpu)
		outbuf_printf(out, " [%03d]", (int)cpu);
	if (duration) {
		outbuf_string(out, " (");
		put_milliseconds(out, *duration, 2);
		outbuf_string(out, " ms):");
	} else if (listing->options->duration_column) {
		outbuf_string(out, " (         ):");
	}
	outbuf_bytes(out, thread->label.data, thread->label.size);
}

static void end_line(struct listing *listing, const struct stack_text *stack)
{
	if (!listing->options->json)
		outbuf_char(&listing->out, '\n');
	if (stack)
		outbuf_bytes(&listing->out, stack->text.data, stack->text.size);
	if (listing->options->json)
		outbuf_string(&listing->out, "}\n");
	if (listing->out.size >= FLUSH_SIZE)
		flush(listing);
}

/* --- calls --- */

static uint64_t duration_of(const struct call *call)
{
	return call->entered && call->end > call->start ? call->end - call->start : 0;
}

static bool touches_wanted_path(const struct listing *listing, const struct call *call)
{
	vector_for_each(glob, &listing->options->paths)
		if (call_touches(call, *glob))
			return true;
	return !listing->options->paths.count;
}

/* Where most calls are left out, a first half might have no second, or nothing between the two. */
static bool keeps_lines_whole(const struct listing_options *options)
{
	return options->only_failures || options->min_duration || options->min_stack || options->paths.count;
}

static bool outcome_is_wanted(const struct listing_options *options, const struct traced_thread *thread)
{
	return (!options->only_failures || call_error(&thread->call)) &&
	       duration_of(&thread->call) >= options->min_duration && thread->stack.depth >= options->min_stack;
}

static void put_call(struct outbuf *out, const struct call *call, bool continued, int width)
{
	size_t start = out->size;
	if (continued)
		outbuf_string(out, " ... [continued]: ");
	outbuf_string(out, call->syscall->name);
	outbuf_char(out, '(');
	call_format_arguments(out, call, continued);
	outbuf_repeat(out, ')', continued ? 2 : 1);
	outbuf_repeat(out, ' ', width - (ptrdiff_t)(out->size - start));
}

static void print_first_half(struct listing *listing, struct traced_thread *thread)
{
	const struct call *call = &thread->call;
	begin_line(listing, thread, &call->start, NULL, call->cpu);
	put_call(&listing->out, call, false, FIRST_HALF_WIDTH);
	outbuf_string(&listing->out, " ...");
	end_line(listing, NULL);
	thread->announced = true;
}

static void print_outcome(struct listing *listing, struct traced_thread *thread)
{
	const struct call *call = &thread->call;
	struct outbuf *out = &listing->out;
	uint64_t duration = duration_of(call);
	begin_line(listing, thread, call->entered ? &call->start : NULL,
		   call->entered && call->returned ? &duration : NULL, call->cpu);
	if (listing->options->json) {
		outbuf_string(out, ",\"syscall\":\"");
		outbuf_string(out, call->syscall->name);
		outbuf_char(out, '"');
		call_format_json(out, call);
	} else {
		put_call(out, call, thread->announced || !call->entered, CALL_WIDTH);
		outbuf_string(out, " = ");
		call_format_result(out, call);
	}
	end_line(listing, &thread->stack);
	listing->events_printed++;
}

static bool prints_lines(const struct listing *listing)
{
	return listing->options->lines && !listing_is_done(listing);
}

/* Something else is about to be printed, or to start. */
static void interrupt(struct listing *listing)
{
	struct traced_thread *thread = take_pointer(listing->unannounced);
	if (!thread || thread->incomplete || thread->tentative || !prints_lines(listing) ||
	    keeps_lines_whole(listing->options))
		return;
	/* The stack of a call may come just after its entry. */
	if (thread->call.syscall->traits & SYSCALL_NEVER_RETURNS) {
		print_outcome(listing, thread);
		thread->call.syscall = NULL;
	} else if (!listing->options->json) {
		print_first_half(listing, thread);
	}
}

/* The call is over, whether or not it returned. */
static void conclude(struct listing *listing, struct traced_thread *thread)
{
	struct call *call = &thread->call;
	if (listing->unannounced == thread)
		listing->unannounced = NULL;
	if (call->syscall && call->syscall->selected && (call->returned || !thread->tentative) &&
	    !listing_is_done(listing) && touches_wanted_path(listing, call)) {
		if (listing->options->summary && !listing->source_tallies && call->entered && call->returned)
			summary_add_call(&listing->summary, thread->tid, call->syscall, call_error(call),
					 duration_of(call));
		if (listing->options->lines && outcome_is_wanted(listing->options, thread)) {
			interrupt(listing);
			if (prints_lines(listing))
				print_outcome(listing, thread);
		}
	}
	if (call->syscall)
		thread->stack.text.size = thread->stack.depth = 0;
	call->syscall = NULL;
}

static void start_call(struct listing *listing, struct traced_thread *thread, const struct syscall *syscall,
		       uint64_t time, uint32_t cpu)
{
	struct call *call = &thread->call;
	if (unlikely(call->syscall)) {
		if (thread->tentative && !listing->events_printed)
			listing->first_time = 0;
		conclude(listing, thread);
	}
	if (!listing->first_time && syscall->selected)
		listing->first_time = time;
	call->syscall = syscall;
	call->start = call->end = time;
	call->cpu = cpu;
	call->entered = call->returned = false;
	call->has_data = 0;
	call->bytes.size = 0;
	thread->announced = thread->incomplete = thread->tentative = false;
}

void listing_enter(struct listing *listing, struct traced_thread *thread, const struct syscall *syscall,
		   const void *args, uint64_t time, uint32_t cpu)
{
	start_call(listing, thread, syscall, time, cpu);
	memcpy(thread->call.args, args, sizeof(thread->call.args));
	thread->call.entered = true;
	if (syscall->selected) {
		interrupt(listing);
		listing->unannounced = thread;
	}
}

void listing_enter_unseen(struct listing *listing, struct traced_thread *thread, const struct syscall *syscall,
			  uint64_t time, uint32_t cpu)
{
	start_call(listing, thread, syscall, time, cpu);
}

void listing_exit(struct listing *listing, struct traced_thread *thread, int64_t result, uint64_t time)
{
	thread->call.result = result;
	thread->call.end = time;
	thread->call.returned = true;
	conclude(listing, thread);
}

void listing_catch_up(struct listing *listing, uint64_t time)
{
	if (listing->is_terminal && listing->unannounced && listing->unannounced->call.start + BLOCKED_AFTER < time)
		interrupt(listing);
	flush(listing);
}

/* --- other events --- */

bool listing_begin_event(struct listing *listing, struct traced_thread *thread, uint64_t time, uint32_t cpu,
			 const struct stack_text *stack, bool is_fault)
{
	if (!listing->first_time)
		listing->first_time = time;
	if (listing->options->summary && !listing_is_done(listing))
		summary_thread(&listing->summary, thread->tid)->events++;
	if (stack->depth < listing->options->min_stack)
		return false;
	interrupt(listing);
	if (!prints_lines(listing))
		return false;
	begin_line(listing, thread, &time, is_fault && !listing->options->json ? &(uint64_t){ 0 } : NULL, cpu);
	return true;
}

void listing_end_event(struct listing *listing, const struct stack_text *stack)
{
	end_line(listing, stack);
	listing->events_printed++;
}

void listing_report_lost(struct listing *listing, uint64_t count)
{
	if (!count || listing_is_done(listing))
		return;
	listing->lost += count;
	interrupt(listing);
	if (listing->options->json)
		outbuf_printf(&listing->out, "{\"lost\":%" PRIu64 "}\n", count);
	else if (listing->options->lines)
		outbuf_printf(&listing->out, "LOST %" PRIu64 " events!\n", count);
}

/* --- threads --- */

static void relabel(struct listing *listing, struct traced_thread *thread)
{
	struct outbuf *label = &thread->label;
	label->size = 0;
	if (listing->options->json) {
		outbuf_printf(label, ",\"pid\":%d,\"tid\":%d,\"comm\":", (int)thread->pid, (int)thread->tid);
		outbuf_json_string(label, thread->comm);
	} else {
		outbuf_char(label, ' ');
		if (listing->options->show_comm) {
			outbuf_text(label, thread->comm);
			outbuf_char(label, '/');
		}
		outbuf_printf(label, "%d ", (int)thread->tid);
	}
	if (listing->options->summary) {
		char *summary_comm = summary_thread(&listing->summary, thread->tid)->comm;
		if (!*summary_comm || thread->comm[0] != ':')
			memcpy(summary_comm, thread->comm, sizeof(thread->comm));
	}
}

struct traced_thread *listing_thread(struct listing *listing, uint32_t pid, uint32_t tid)
{
	if (likely(listing->recent && listing->recent->tid == tid))
		return listing->recent;
	struct intmap_entry *entry = intmap_put(&listing->threads, tid);
	if (!entry->pointer) {
		struct traced_thread *thread = entry->pointer = xnew(struct traced_thread);
		thread->pid = pid;
		thread->tid = tid;
		snprintf(thread->comm, sizeof(thread->comm), ":%d", (int)tid);
		relabel(listing, thread);
	}
	return listing->recent = entry->pointer;
}

void listing_name_thread(struct listing *listing, struct traced_thread *thread, const char *comm)
{
	if (strncmp(thread->comm, comm, sizeof(thread->comm) - 1) == 0)
		return;
	size_t length = strnlen(comm, sizeof(thread->comm) - 1);
	memcpy(thread->comm, comm, length);
	thread->comm[length] = '\0';
	relabel(listing, thread);
}

void listing_remove_thread(struct listing *listing, struct traced_thread *thread)
{
	conclude(listing, thread);
	intmap_remove(&listing->threads, thread->tid);
	listing->recent = NULL;
	thread_free(thread);
}

void listing_renumber_thread(struct listing *listing, uint32_t former, uint32_t pid)
{
	struct traced_thread *thread = intmap_get(&listing->threads, former);
	struct traced_thread *leader = intmap_get(&listing->threads, pid);
	if (!thread || thread == leader)
		return;
	if (leader)
		listing_remove_thread(listing, leader);
	intmap_remove(&listing->threads, former);
	intmap_put(&listing->threads, pid)->pointer = thread;
	thread->tid = pid;
	relabel(listing, thread);
}

void listing_abandon_calls(struct listing *listing)
{
	auto_vector VECTOR(struct sort_item) waiting = { 0 };
	interrupt(listing);
	intmap_for_each(entry, &listing->threads) {
		struct traced_thread *thread = entry->pointer;
		if (thread->announced)
			thread->call.syscall = NULL; /* its "..." says all that is known */
		else if (thread->call.syscall)
			vector_push(&waiting, (struct sort_item){ thread->call.start, .number = thread->tid });
	}
	sort_by_key(waiting.items, waiting.count);
	vector_for_each(item, &waiting)
		conclude(listing, intmap_get(&listing->threads, item->number));
}

struct error *listing_finish(struct listing *listing)
{
	struct summary_options summary_options = listing->options->summary_options;
	summary_options.json = listing->options->json;
	listing_abandon_calls(listing);
	if (listing->options->summary)
		summary_print(&listing->summary, &summary_options, listing->lost, &listing->out);
	flush(listing);
	return take_pointer(listing->write_error);
}
