#include "util/machine/machine.h"

#include <errno.h>
#include <sched.h>
#include <stdio.h>

#include "util/machine/mapped.h"

/* A thread, a process or the kernel from one moment on. Each uses its own members. */
struct state {
	uint64_t from;
	union {
		struct {
			const char *comm; /* NULL until it is named */
			int32_t pid, ppid;
		};
		struct {
			const struct address_space *space, *before_exec;
		};
	};
};

typedef VECTOR(struct state) timeline;

struct machine {
	struct binaries *binaries;
	pthread_mutex_t lock;
	_Atomic(uint64_t) generation;
	struct intmap threads, processes; /* timelines by id */
	struct intmap ended;		  /* the ids that its predecessor found no longer in use */
	timeline kernel;
	struct binary *kernel_binary;
	struct build_id_table build_ids;
	struct interner comms;
	struct arena arena;
};

static const struct state no_state;

static timeline *timeline_of(struct machine *machine, struct intmap *table, int32_t id)
{
	struct intmap_entry *entry = intmap_put(table, (uint32_t)id);
	if (!entry->pointer)
		entry->pointer = arena_new(&machine->arena, timeline);
	return entry->pointer;
}

/* The state at the moment. Narrows the thread's validity to the time for which that holds. */
static struct state state_at(const timeline *line, uint64_t moment, struct thread *validity)
{
	size_t count = line ? count_at_most(line->items, line->count, from, moment) : 0;
	if (line && count < line->count)
		validity->until = MIN(validity->until, line->items[count].from);
	if (!count)
		return no_state;
	validity->from = MAX(validity->from, line->items[count - 1].from);
	return line->items[count - 1];
}

static struct state latest_state(const struct intmap *table, int32_t id)
{
	const timeline *line = intmap_get(table, (uint32_t)id);
	return line && line->count ? *vector_last(line) : no_state;
}

/* The state from this moment on, starting as a copy of the last. */
static struct state *change(timeline *line, uint64_t moment)
{
	if (!line->count || vector_last(line)->from < moment) {
		vector_push(line, line->count ? *vector_last(line) : no_state);
		vector_last(line)->from = moment;
	}
	return vector_last(line);
}

const char *machine_comm(struct machine *machine, const char *comm)
{
	return interner_string(&machine->comms, comm, strlen(comm));
}

struct machine *machine_new(struct binaries *binaries)
{
	struct machine *machine = xnew(struct machine);
	machine->binaries = binaries;
	pthread_mutex_init(&machine->lock, NULL);
	change(timeline_of(machine, &machine->threads, 0), 0)->comm = machine_comm(machine, "swapper");
	return machine;
}

static void free_timelines(struct intmap *table)
{
	intmap_for_each(entry, table)
		vector_deinit((timeline *)entry->pointer);
	intmap_deinit(table);
}

void machine_free(struct machine *machine)
{
	free_timelines(&machine->threads);
	free_timelines(&machine->processes);
	intmap_deinit(&machine->ended);
	vector_deinit(&machine->kernel);
	build_id_table_deinit(&machine->build_ids);
	interner_deinit(&machine->comms);
	arena_deinit(&machine->arena);
	free(machine);
}

void machine_add_build_id(struct machine *machine, const char *path, const struct build_id *build_id, unsigned cpumode)
{
	build_id_table_set(&machine->build_ids, path, build_id, cpumode);
}

static void apply_comm(struct machine *machine, const struct record_comm *comm, uint64_t moment)
{
	timeline *line = timeline_of(machine, &machine->threads, comm->tid);
	int32_t ppid = line->count ? vector_last(line)->ppid : -1;
	struct state *thread = change(line, moment);
	thread->comm = machine_comm(machine, comm->comm);
	thread->pid = comm->pid;
	thread->ppid = ppid;
	if (comm->header.misc & PERF_RECORD_MISC_COMM_EXEC) {
		struct state *process = change(timeline_of(machine, &machine->processes, comm->pid), moment);
		process->before_exec = process->space;
		/* Records without a time may stand in any order, so the new image could be there already. */
		if (moment)
			process->space = NULL;
	}
}

static void apply_fork(struct machine *machine, const struct record_task *fork, uint64_t moment)
{
	struct state parent = latest_state(&machine->threads, fork->ptid);
	struct state *thread = change(timeline_of(machine, &machine->threads, fork->tid), moment);
	thread->comm = parent.pid == fork->ppid ? parent.comm : NULL;
	thread->pid = fork->pid;
	thread->ppid = fork->ptid;
	if (fork->pid == fork->ppid || fork->pid != fork->tid)
		return;
	/* The flag marks a process that was already running: its mappings follow in full. */
	bool inherits = !(fork->header.misc & PERF_RECORD_MISC_FORK_EXEC);
	const struct address_space *space = inherits ? latest_state(&machine->processes, fork->ppid).space : NULL;
	struct state *process = change(timeline_of(machine, &machine->processes, fork->pid), moment);
	process->space = space;
	process->before_exec = NULL;
}

static void apply_mapping(struct machine *machine, const struct record_header *record, const struct mapping *mapping,
			  uint64_t moment)
{
	timeline *line = &machine->kernel;
	if (record->type != PERF_RECORD_KSYMBOL && record_cpumode(record) != PERF_RECORD_MISC_KERNEL) {
		const struct record_mmap *mmap = (const void *)record;
		timeline *thread = timeline_of(machine, &machine->threads, mmap->tid);
		if (!thread->count)
			vector_push(thread, (struct state){ .pid = mmap->pid, .ppid = -1 });
		line = timeline_of(machine, &machine->processes, mmap->pid);
	} else if (mapping->binary->identity.kind == BINARY_KERNEL) {
		machine->kernel_binary = mapping->binary;
	}
	const struct address_space *before = line->count ? vector_last(line)->space : NULL;
	const struct address_space *after = space_map(before, mapping, &machine->arena);
	if (after != before)
		change(line, moment)->space = after;
}

bool machine_wants(uint32_t type)
{
	return type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2 || type == PERF_RECORD_COMM ||
	       type == PERF_RECORD_FORK || type == PERF_RECORD_KSYMBOL;
}

/* Most mappings of a recording that has them are data, and each would make a new address space. */
static bool is_needed(const struct machine *machine, const struct record_header *record, enum mapping_need need)
{
	if (need != MAPPINGS_OF_CODE || record->type == PERF_RECORD_KSYMBOL ||
	    record_cpumode(record) == PERF_RECORD_MISC_KERNEL)
		return need != MAPPINGS_NONE;
	struct mmap_fields fields = record_mmap_fields(record);
	return fields.executable ||
	       space_overlaps(latest_state(&machine->processes, fields.pid).space, fields.start, fields.length);
}

void machine_apply(struct machine *machine, const struct sort_item *records, size_t count, enum mapping_need need)
{
	LOCK_SCOPE(&machine->lock);
	for (size_t i = 0; i < count; i++) {
		const struct record_header *record = records[i].pointer;
		struct mapping mapping;
		if (record->type == PERF_RECORD_COMM)
			apply_comm(machine, (const void *)record, records[i].key);
		else if (record->type == PERF_RECORD_FORK)
			apply_fork(machine, (const void *)record, records[i].key);
		else if (machine_wants(record->type) && is_needed(machine, record, need) &&
			 mapping_from_record(record, machine->binaries, &machine->build_ids, &mapping))
			apply_mapping(machine, record, &mapping, records[i].key);
	}
	machine->generation += count;
}

struct thread machine_thread(struct machine *machine, int32_t pid, int32_t tid, uint64_t moment)
{
	LOCK_SCOPE(&machine->lock);
	struct thread thread = { .pid = pid, .tid = tid, .ppid = -1, .until = UINT64_MAX };
	struct state named = state_at(intmap_get(&machine->threads, (uint32_t)tid), moment, &thread);
	bool announced = named.comm || named.pid;
	if (announced)
		thread.ppid = named.ppid;
	if (pid == -1)
		thread.pid = announced ? named.pid : tid;
	thread.comm = named.comm;
	if (!thread.comm) {
		char placeholder[16];
		snprintf(placeholder, sizeof(placeholder), ":%d", tid);
		thread.comm = machine_comm(machine, placeholder);
	}
	struct state process = state_at(intmap_get(&machine->processes, (uint32_t)thread.pid), moment, &thread);
	thread.user = process.space;
	thread.before_exec = process.before_exec;
	thread.kernel = state_at(&machine->kernel, moment, &thread).space;
	return thread;
}

uint64_t machine_generation(const struct machine *machine)
{
	return machine->generation;
}

struct binary *machine_kernel(struct machine *machine)
{
	LOCK_SCOPE(&machine->lock);
	return machine->kernel_binary;
}

void machine_for_each_thread(struct machine *machine, void (*visit)(void *context, const struct thread *thread),
			     void *context)
{
	auto_vector VECTOR(struct sort_item) tids = { 0 };
	intmap_for_each(entry, &machine->threads)
		vector_push(&tids, (struct sort_item){ .key = entry->key });
	sort_by_key(tids.items, tids.count);
	vector_for_each(tid, &tids) {
		struct thread thread = machine_thread(machine, -1, (int32_t)tid->key, MOMENT_LAST);
		visit(context, &thread);
	}
}

/* --- Forgetting --- */

struct succession {
	const struct machine *old;
	struct machine *heir;
	uint64_t since;
	struct intmap copies;
};

/* Samples arrive late, so an id goes only when it is found unused for the second time. */
static bool has_ended(const struct succession *succession, int32_t id, const timeline *line)
{
	if (sched_getscheduler(id) >= 0 || errno != ESRCH)
		return false;
	if (intmap_find(&succession->old->ended, (uint32_t)id) && vector_last(line)->from < succession->since)
		return true;
	intmap_put(&succession->heir->ended, (uint32_t)id);
	return false;
}

static void inherit_states(struct succession *succession, const timeline *old, timeline *line, bool of_thread)
{
	struct machine *heir = succession->heir;
	size_t past = count_at_most(old->items, old->count, from, succession->since);
	for (size_t i = past ? past - 1 : 0; i < old->count; i++) {
		struct state state = old->items[i];
		if (of_thread) {
			state.comm = state.comm ? machine_comm(heir, state.comm) : NULL;
		} else {
			state.space = space_copy(state.space, &succession->copies, &heir->arena);
			state.before_exec = space_copy(state.before_exec, &succession->copies, &heir->arena);
		}
		vector_push(line, state);
	}
}

static void inherit_timelines(struct succession *succession, const struct intmap *old, struct intmap *table)
{
	intmap_for_each(entry, old) {
		const timeline *line = entry->pointer;
		if (line->count && !has_ended(succession, (int32_t)entry->key, line))
			inherit_states(succession, line, timeline_of(succession->heir, table, (int32_t)entry->key),
				       table == &succession->heir->threads);
	}
}

struct machine *machine_successor(struct machine *machine, uint64_t since)
{
	build_id_table_forget_files(&machine->build_ids);
	struct machine *heir = xnew(struct machine);
	*heir = (struct machine){ .binaries = machine->binaries,
				  .lock = PTHREAD_MUTEX_INITIALIZER,
				  .generation = machine->generation + 1,
				  .kernel_binary = machine->kernel_binary,
				  .build_ids = machine->build_ids };
	machine->build_ids = (struct build_id_table){ 0 };
	struct succession succession = { machine, heir, since };
	inherit_timelines(&succession, &machine->threads, &heir->threads);
	inherit_timelines(&succession, &machine->processes, &heir->processes);
	inherit_states(&succession, &machine->kernel, &heir->kernel, false);
	intmap_deinit(&succession.copies);
	return heir;
}
