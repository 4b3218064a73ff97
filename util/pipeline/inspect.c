#include "util/pipeline/inspect.h"

#include <inttypes.h>

#include "util/data/describe.h"
#include "util/pipeline/pipeline.h"

static struct error *read_to_end(struct session *session, bool maps)
{
	return pipeline_run(session,
			    &(struct sink){ .mappings = maps ? MAPPINGS_ALL : MAPPINGS_NONE, .show_progress = true });
}

static void print_stats(const struct session *session)
{
	CLEANUP(outbuf_deinit) struct outbuf out = { 0 };
	uint64_t total = 0;
	for (size_t type = 0; type < RECORD_TYPE_COUNT; type++)
		total += session->record_counts[type];
	outbuf_printf(&out, "\nAggregated stats:\n%20s events: %10" PRIu64 "\n", "TOTAL", total);
	for (uint32_t type = 0; type < RECORD_TYPE_COUNT; type++)
		if (session->record_counts[type])
			outbuf_printf(&out, "%20s events: %10" PRIu64 "  (%4.1f%%)\n",
				      type ? record_type_name(type) : "UNKNOWN", session->record_counts[type],
				      100.0 * (double)session->record_counts[type] / (double)total);
	vector_for_each(event, &session->recording->events) {
		const struct event_counts *counts = &session->counts[(*event)->index];
		if (!counts->samples && !counts->lost)
			continue;
		outbuf_text(&out, (*event)->name);
		outbuf_printf(&out, " stats:\n%20s events: %10" PRIu64 "\n", "SAMPLE", counts->samples);
		if (counts->lost)
			outbuf_printf(&out, "%20s events: %10" PRIu64 "\n", "LOST_SAMPLES", counts->lost);
	}
	outbuf_print(&out);
}

struct error *inspect_stats(struct session *session)
{
	TRY(read_to_end(session, false));
	print_stats(session);
	return NULL;
}

enum {
	DEEPEST_INDENT = 200
};

struct task {
	struct thread thread;
	struct task *first_child, *next_sibling;
	int depth;
	bool shown;
};

typedef VECTOR(struct task) task_vector;

struct task_printer {
	struct outbuf out;
	int depth;
};

static void collect_task(void *tasks, const struct thread *thread)
{
	vector_push((task_vector *)tasks, (struct task){ .thread = *thread });
}

static void print_mapping(void *context, const struct mapping *mapping)
{
	struct task_printer *printer = context;
	const struct binary_identity *identity = &mapping->binary->identity;
	char id[BUILD_ID_TEXT_SIZE];
	outbuf_printf(&printer->out, "%*s%" PRIx64 "-%" PRIx64 " %s %08" PRIx64 " ", 32 + printer->depth, "",
		      mapping->start, mapping->end, mapping->executable ? "r-xp" : "r--p",
		      mapping->bias ? mapping->start - mapping->bias : 0);
	if (identity->build_id.size)
		outbuf_printf(&printer->out, "%s ", build_id_text(&identity->build_id, id));
	else
		outbuf_printf(&printer->out, "%" PRIu64 " ", identity->inode);
	outbuf_text(&printer->out, identity->path);
	outbuf_char(&printer->out, '\n');
}

static void print_family(struct task_printer *printer, struct task *root, bool maps)
{
	auto_vector VECTOR(struct task *) waiting = { 0 };
	vector_push(&waiting, root);
	while (waiting.count) {
		struct task *task = vector_pop(&waiting);
		if (task->shown)
			continue;
		task->shown = true;
		printer->depth = MIN(task->depth + (task->thread.tid != 0), DEEPEST_INDENT);
		outbuf_printf(&printer->out, "  %8d %8d %8d |%*s", task->thread.pid, task->thread.tid,
			      task->thread.ppid, printer->depth, "");
		outbuf_text(&printer->out, task->thread.comm);
		outbuf_char(&printer->out, '\n');
		if (maps)
			space_for_each(task->thread.user, print_mapping, printer);
		for (struct task *child = task->first_child; child; child = child->next_sibling) {
			child->depth = task->depth + (task->thread.tid != 0);
			vector_push(&waiting, child);
		}
		if (printer->out.size > BIT(16))
			outbuf_print(&printer->out);
	}
}

struct error *inspect_tasks(struct session *session, bool maps)
{
	TRY(read_to_end(session, maps));
	auto_vector task_vector tasks = { 0 };
	CLEANUP(intmap_deinit) struct intmap by_tid = { 0 };
	machine_for_each_thread(session->machine, collect_task, &tasks);
	vector_for_each(task, &tasks)
		intmap_put(&by_tid, (uint32_t)task->thread.tid)->pointer = task;
	vector_for_each(task, &tasks) {
		struct task *parent = intmap_get(&by_tid, (uint32_t)task->thread.ppid);
		if (parent) {
			task->next_sibling = parent->first_child;
			parent->first_child = task;
		}
	}
	struct task_printer printer = { 0 };
	outbuf_string(&printer.out, "#      pid      tid     ppid  comm\n");
	vector_for_each(task, &tasks)
		if (!intmap_get(&by_tid, (uint32_t)task->thread.ppid))
			print_family(&printer, task, maps);
	/* Reused ids can make threads each other's ancestors. */
	vector_for_each(task, &tasks)
		print_family(&printer, task, maps);
	outbuf_print(&printer.out);
	outbuf_deinit(&printer.out);
	return NULL;
}

static void dump_bytes(struct outbuf *out, const uint8_t *bytes, size_t size)
{
	outbuf_printf(out, ".\n. ... raw event: size %zu bytes\n", size);
	for (size_t row = 0; row < size; row += 16) {
		size_t end = MIN(row + 16, size);
		outbuf_string(out, ".  ");
		outbuf_hex_zeroes(out, row, 4);
		outbuf_string(out, ": ");
		for (size_t i = row; i < end; i++) {
			outbuf_char(out, ' ');
			outbuf_hex_zeroes(out, bytes[i], 2);
		}
		outbuf_repeat(out, ' ', 2 + 3 * (ptrdiff_t)(row + 16 - end));
		for (size_t i = row; i < end; i++)
			outbuf_char(out, bytes[i] >= ' ' && bytes[i] <= '~' ? (char)bytes[i] : '.');
		outbuf_char(out, '\n');
	}
}

static void dump_start(struct worker *worker, const struct record_header *record, const struct sample *id)
{
	const struct recording *recording = worker->session->recording;
	/* A record from a pipe, or from compressed data, has no place in the file. */
	uint64_t offset = 0;
	vector_for_each(file, &recording->files)
		if ((uintptr_t)record - (uintptr_t)(*file)->data < (*file)->size)
			offset = (uintptr_t)record - (uintptr_t)(*file)->data;
	outbuf_printf(&worker->out, "\n%#" PRIx64 "@", offset);
	outbuf_text(&worker->out, recording->path);
	outbuf_printf(&worker->out, " [%#x]: event: %u\n", record->size, record->type);
	dump_bytes(&worker->out, (const uint8_t *)record, record->size);
	outbuf_char(&worker->out, '\n');
	if (recording->events.items[0]->attr.sample_type & PERF_SAMPLE_CPU)
		outbuf_printf(&worker->out, "%d ", record->type < RECORD_FIRST_TOOL_TYPE ? id->cpu : 0);
	outbuf_printf(&worker->out, "%" PRIu64 " %#" PRIx64 " [%#x]: ", id->time, offset, record->size);
}

static void dump_record(void *state, struct worker *worker, const struct record_header *record, const struct sample *id)
{
	dump_start(worker, record, id);
	describe_record(record, &worker->out);
}

static void dump_registers(struct outbuf *out, const char *label, const struct register_set *set)
{
	if (!set->abi)
		return;
	outbuf_printf(out, "... %s regs: mask %#" PRIx64 " ABI %s\n", label, set->mask,
		      set->abi == PERF_SAMPLE_REGS_ABI_32 ? "32-bit" : "64-bit");
	for (unsigned index = 0; index < 64; index++) {
		uint64_t value;
		if (register_set_get(set, index, &value))
			outbuf_printf(out, ".... r%-4u 0x%016" PRIx64 "\n", index, value);
	}
}

static void dump_sample(void *state, struct worker *worker, const struct sample *sample)
{
	struct outbuf *out = &worker->out;
	uint64_t fields = worker->event->attr.sample_type;
	if (!worker->record)
		return;
	dump_start(worker, worker->record, sample);
	outbuf_printf(out, "PERF_RECORD_SAMPLE(IP, %#x): %d/%d: %#" PRIx64 " period: %" PRIu64 " addr: %#" PRIx64 "\n",
		      sample->misc, sample->pid, sample->tid, sample->ip, sample->period, sample->addr);
	if (fields & PERF_SAMPLE_CALLCHAIN)
		outbuf_printf(out, "... FP chain: nr:%u\n", sample->chain_count);
	for (uint32_t i = 0; i < sample->chain_count; i++)
		outbuf_printf(out, "..... %2u: %016" PRIx64 "\n", i, sample->chain[i]);
	if (fields & PERF_SAMPLE_BRANCH_STACK)
		outbuf_printf(out, "... branch stack: nr:%u\n", sample->branch_count);
	for (uint32_t i = 0; i < sample->branch_count; i++) {
		const struct branch_entry *branch = &sample->branches[i];
		outbuf_printf(out, "..... %2u: %016" PRIx64 " -> %016" PRIx64 " %u cycles %c%c%c%c\n", i, branch->from,
			      branch->to, (unsigned)branch->cycles, branch->mispredicted ? 'M' : ' ',
			      branch->predicted ? 'P' : ' ', branch->abort ? 'A' : ' ',
			      branch->in_transaction ? 'T' : ' ');
	}
	dump_registers(out, "user", &sample->user_registers);
	dump_registers(out, "intr", &sample->interrupt_registers);
	if (fields & PERF_SAMPLE_STACK_USER)
		outbuf_printf(out, "... ustack: size %zu\n", sample->user_stack.size);
	if (fields & PERF_SAMPLE_WEIGHT_TYPE)
		outbuf_printf(out, "... weight: %" PRIu64 "\n", sample->weight);
	if (fields & PERF_SAMPLE_DATA_SRC)
		outbuf_printf(out, " . data_src: %#" PRIx64 "\n", sample->data_src);
	const struct binary *binary = worker_sample_site(worker, sample)->binary;
	outbuf_string(out, " ... thread: ");
	outbuf_text(out, worker->thread->comm);
	outbuf_printf(out, ":%d\n ...... dso: ", sample->tid);
	outbuf_text(out, binary ? binary->identity.path : "<not found>");
	outbuf_char(out, '\n');
}

struct error *inspect_dump(struct session *session)
{
	TRY(pipeline_run(session,
			 &(struct sink){ .order = SINK_TIME_ORDER, .sample = dump_sample, .record = dump_record }));
	print_stats(session);
	return NULL;
}
