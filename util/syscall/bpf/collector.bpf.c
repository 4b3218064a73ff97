/* Follows the wanted threads and their children, and reports or tallies their system calls. */
#include "util/syscall/bpf/copy.h"

#define MAX_THREADS 65536
#define MAX_TALLIES 65536
#define SMALL_RECORD 256
#define LONGEST_TALLIED 0xffffffffULL /* in nanoseconds: its square fits in 64 bits */

/* A draft for each hook: a preemptible kernel may run one in the middle of another. */
enum hook {
	HOOK_ENTER,
	HOOK_EXIT,
	HOOK_EXEC,
	HOOK_GONE,
	HOOKS
};

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} ring SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, HOOKS);
	__uint(value_size, sizeof(struct draft));
	__uint(key_size, sizeof(uint32_t));
} drafts SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__type(key, uint32_t);
	__type(value, uint32_t); /* enum wire_want */
} wanted SEC(".maps");

/* Keyed by the address of the task, which unlike its id survives exec. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, MAX_THREADS);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, uint64_t);
	__type(value, struct thread);
} threads SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, MAX_TALLIES);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, struct wire_tally_key);
	__type(value, struct wire_tally);
} tallies SEC(".maps");

static __always_inline void count_lost(void)
{
	__sync_fetch_and_add(&shared.lost, 1);
}

/* A task's id in the tracer's namespace, or 0 if it cannot be seen from there. */
__noinline int visible_id(uint64_t task_address)
{
	struct pid *pid = BPF_CORE_READ((struct task_struct *)task_address, thread_pid);
	uint32_t level = BPF_CORE_READ(pid, level);
	struct upid *upid = __builtin_preserve_access_index(&pid->numbers[0]);

	for (uint32_t i = 0; i <= MAX_PID_NS_LEVEL; i++) {
		/* Or clang joins both limits in one countdown, whose end the verifier of Linux 6.1 cannot see. */
		barrier_var(level);
		if (i > level)
			break;
		if (BPF_CORE_READ(upid, ns, ns.inum) == config.pid_namespace)
			return BPF_CORE_READ(upid, nr);
		upid = (void *)upid + bpf_core_type_size(struct upid);
	}
	return 0;
}

static __always_inline uint32_t want_of(uint32_t id)
{
	const uint32_t *want = bpf_map_lookup_elem(&wanted, &id);

	return want ? *want : 0;
}

/* Starts to follow a task, if it is wanted or `inherits` from one that is. */
__noinline int adopt(uint64_t task, uint64_t inherits)
{
	struct thread thread = { 0 };
	uint32_t own, process;

	thread.tid = visible_id(task);
	thread.pid = visible_id((uint64_t)BPF_CORE_READ((struct task_struct *)task, group_leader));
	own = want_of(thread.tid);
	process = want_of(thread.pid);
	if (!thread.tid || own == WANT_EXCLUDED || process == WANT_EXCLUDED)
		return 0;
	if (!config.everyone && !inherits && !own && process != WANT_PROCESS)
		return 0;
	if (own == WANT_COMMAND) {
		thread.awaits_exec = 1;
		shared.command_found = 1;
	}
	if (bpf_map_update_elem(&threads, &task, &thread, BPF_ANY)) {
		count_lost();
		return 0;
	}
	return 1;
}

static __always_inline struct thread *find_thread(uint64_t task)
{
	return bpf_map_lookup_elem(&threads, &task);
}

static __always_inline struct thread *find_or_adopt(uint64_t task)
{
	struct thread *thread = find_thread(task);

	/* Until the tracer says that it runs, `wanted` may be incomplete. */
	if (thread || !shared.running || (config.one_command && shared.command_found) || !adopt(task, 0))
		return thread;
	return find_thread(task);
}

static __always_inline const volatile struct wire_plan *plan_of(const struct thread *thread)
{
	uint64_t index = thread->number < WIRE_NUMBERS ? thread->number : WIRE_NUMBERS - 1;

	index += thread->compat * WIRE_NUMBERS;
	barrier_var(index);
	return &config.plans[index % ((uint64_t)WIRE_ABIS * WIRE_NUMBERS)];
}

/* The flags of the plan, less PLAN_SELECTED if this call is not to be reported after all. */
static __always_inline uint32_t flags_now(const struct thread *thread)
{
	uint32_t flags = plan_of(thread)->flags;
	uint32_t cpu = config.some_cpus ? bpf_get_smp_processor_id() % WIRE_CPUS : 0;

	if (!shared.running || (thread->awaits_exec && !(flags & PLAN_EXECS)) ||
	    (config.some_cpus && !(config.cpus[cpu / 8] & (1 << cpu % 8))))
		flags &= ~PLAN_SELECTED;
	return flags;
}

static __always_inline int comm_changed(const struct thread *thread)
{
	const uint64_t *comm = (void *)bpf_get_current_task_btf()->comm;

	return comm[0] != thread->comm[0] || comm[1] != thread->comm[1];
}

static __always_inline struct draft *begin(uint32_t hook, struct thread *thread, enum wire_kind kind, uint32_t values)
{
	struct draft *draft = bpf_map_lookup_elem(&drafts, &hook);

	if (!draft)
		return NULL;
	draft->head = (struct wire_record){
		.pid = thread->pid,
		.tid = thread->tid,
		.number = thread->number,
		.cpu = bpf_get_smp_processor_id(),
		.kind = kind,
		.flags = thread->compat ? RECORD_COMPAT : 0,
	};
	draft->used = values * sizeof(uint64_t);
	if (comm_changed(thread)) {
		uint8_t *piece = draft->body + values * sizeof(uint64_t);

		bpf_probe_read_kernel(thread->comm, WIRE_COMM_SIZE, bpf_get_current_task_btf()->comm);
		bpf_probe_read_kernel(piece + sizeof(struct wire_piece), WIRE_COMM_SIZE, thread->comm);
		*(struct wire_piece *)piece = (struct wire_piece){ PIECE_COMM, 0, WIRE_COMM_SIZE };
		draft->used += sizeof(struct wire_piece) + WIRE_COMM_SIZE;
	}
	return draft;
}

static __always_inline void forget_names(struct thread *thread)
{
	__builtin_memset(thread->comm, 0, sizeof(thread->comm));
	__builtin_memset(thread->files, 0, sizeof(thread->files));
}

/*
 * The tracer polls, and is woken only if it sleeps on a growing backlog. Asking for the backlog costs a cache miss,
 * so the clock picks a few of the small records to ask at.
 */
static __always_inline int must_wake(uint64_t size, uint64_t time)
{
	if (size < SMALL_RECORD && time & 0xf0)
		return 0;
	if (!shared.sleeping || bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA) < config.wake_bytes)
		return 0;
	shared.sleeping = 0;
	return 1;
}

__noinline int send(struct draft *draft, struct thread *thread, uint64_t time)
{
	uint64_t size, wake;

	if (!draft || !thread)
		return 0;
	draft->head.time = time;
	wake = must_wake(draft->used, time) ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP;
	size = *(volatile uint64_t *)&draft->used;
	if (size <= DRAFT_SIZE && !bpf_ringbuf_output(&ring, &draft->head, sizeof(draft->head) + size, wake))
		return 1;
	count_lost();
	forget_names(thread);
	return 0;
}

/* At entry, the steps for inputs. At exit, those that faulted and those for outputs. */
__noinline int run_plan(struct draft *draft, struct thread *thread, uint64_t at_exit, long result)
{
	const volatile struct wire_plan *plan;

	if (!draft || !thread)
		return 0;
	plan = plan_of(thread);
	for (int i = 0; i < WIRE_STEPS; i++) {
		uint32_t step = *(const volatile uint32_t *)&plan->steps[i];
		uint8_t copy = step & 0xff;
		int due;

		if (copy == COPY_END)
			break;
		if (copy >= COPY_OUT_FIXED)
			due = at_exit && result >= 0;
		else
			due = !at_exit || (thread->faulted & (1 << i));
		if (due && copy_argument(draft, thread, step, result) == FAULTED)
			thread->faulted |= 1 << i;
	}
	return 0;
}

SEC("tp_btf/sys_enter")
int on_enter(const uint64_t *context)
{
	const struct pt_regs *regs = (void *)context[0];
	struct thread *thread = find_or_adopt(bpf_get_current_task());
	struct draft *draft;

	if (!thread)
		return 0;
	thread->number = context[1];
	thread->compat = in_compat_call(regs, bpf_get_current_task_btf());
	thread->plan_flags = flags_now(thread);
	thread->in_call = 1;
	thread->faulted = 0;
	thread->room = 0;
	if (!(thread->plan_flags & PLAN_SELECTED))
		return 0;
	if (!config.emit_calls) {
		thread->start = bpf_ktime_get_ns();
		return 0;
	}
	draft = begin(HOOK_ENTER, thread, RECORD_ENTER, WIRE_ARGS);
	if (!draft)
		return 0;
	read_arguments(regs, thread->compat, thread->args);
	__builtin_memcpy((uint64_t *)draft->body, thread->args, sizeof(thread->args));
	run_plan(draft, thread, 0, 0);
	if (thread->faulted)
		draft->head.flags |= RECORD_INCOMPLETE;
	if (thread->awaits_exec)
		draft->head.flags |= RECORD_TENTATIVE;
	thread->start = bpf_ktime_get_ns();
	if (!send(draft, thread, thread->start))
		thread->plan_flags |= PLAN_ENTRY_LOST;
	return 0;
}

/*
 * Only the thread itself writes its tallies, so they need no atomics. Inlined, its locals would take the deepest chain
 * of calls past the 512 bytes of stack that Linux 6.1 allows.
 */
static __noinline int tally(const struct thread *thread, long result, uint64_t duration)
{
	struct wire_tally_key key = {
		.tid = thread->tid,
		.call = thread->compat * WIRE_NUMBERS + thread->number,
		.error = result < 0 && result >= -MAX_ERRNO ? -result : 0,
	};
	uint64_t square = duration * duration;
	struct wire_tally *sum;

	if (duration > LONGEST_TALLIED || thread->number >= WIRE_NUMBERS)
		return 0;
	sum = bpf_map_lookup_elem(&tallies, &key);
	if (!sum) {
		struct wire_tally first = { 1, duration, duration, duration, square, 0 };

		return !bpf_map_update_elem(&tallies, &key, &first, BPF_ANY);
	}
	sum->calls++;
	sum->total += duration;
	if (duration < sum->min)
		sum->min = duration;
	if (duration > sum->max)
		sum->max = duration;
	sum->squares_low += square;
	sum->squares_high += sum->squares_low < square;
	return 1;
}

__noinline int send_exit(struct thread *thread, uint64_t kind, long result, uint64_t now)
{
	struct draft *draft;

	if (!thread)
		return 0;
	draft = begin(HOOK_EXIT, thread, kind, WIRE_EXIT_VALUES);
	if (!draft)
		return 0;
	((uint64_t *)draft->body)[0] = result;
	((uint64_t *)draft->body)[1] = thread->start;
	if (config.emit_calls && kind == RECORD_EXIT && thread->start &&
	    (thread->faulted || thread->plan_flags & PLAN_HAS_OUTPUTS))
		run_plan(draft, thread, 1, result);
	return send(draft, thread, now);
}

SEC("tp_btf/sys_exit")
int on_exit(const uint64_t *context)
{
	const struct pt_regs *regs = (void *)context[0];
	struct thread *thread = find_or_adopt(bpf_get_current_task());
	long result = context[1];
	uint64_t now;

	if (!thread || thread->awaits_exec)
		return 0;
	if (!thread->in_call) {
		/* Tracing began during the call, or seccomp refused it, or this is a new child. */
		thread->number = number_at_exit(regs);
		thread->compat = in_compat_call(regs, bpf_get_current_task_btf());
		thread->plan_flags = flags_now(thread);
		thread->start = 0;
		if ((thread->plan_flags & PLAN_FORKS && !result) || thread->number == (uint32_t)-1)
			return 0;
	}
	thread->in_call = 0;
	if (thread->plan_flags & PLAN_RENAMES)
		__sync_fetch_and_add(&shared.renames, 1);
	if (!(thread->plan_flags & PLAN_SELECTED))
		return 0;
	now = bpf_ktime_get_ns();
	if (config.tally_calls && thread->start) {
		if (!tally(thread, result, now - thread->start))
			send_exit(thread, RECORD_TALLY, result, now);
		else if (!config.emit_calls && comm_changed(thread))
			send_exit(thread, RECORD_NAME, result, now);
	}
	if (!config.emit_calls)
		return 0;
	if (thread->plan_flags & PLAN_ENTRY_LOST)
		count_lost();
	else
		send_exit(thread, RECORD_EXIT, result, now);
	return 0;
}

SEC("tp_btf/sched_process_fork")
int on_fork(const uint64_t *context)
{
	if (config.inherit && find_thread(bpf_get_current_task()))
		adopt(as_number(&context[1]), 1);
	return 0;
}

/* By the time execve returns, the memory that held its arguments is gone: take the kernel's copy. */
static __always_inline void copy_exec_arguments(struct draft *draft, const struct thread *thread,
						const struct linux_binprm *binprm)
{
	const struct mm_struct *mm = bpf_get_current_task_btf()->mm;
	/* execveat has a descriptor before the path. */
	uint8_t path = plan_of(thread)->steps[0].copy == COPY_FD;

	if (!binprm->fdpath)
		copy_string(draft, path, (uint64_t)binprm->filename, 1);
	/* The argv of a script has been rewritten for its interpreter. */
	if (binprm->interp == binprm->filename && thread->faulted & (2 << path))
		copy_bytes(draft, path + 1, mm->arg_start, mm->arg_end - mm->arg_start, WIRE_PIECE_MAX);
}

SEC("tp_btf/sched_process_exec")
int on_exec(const uint64_t *context)
{
	uint64_t task = bpf_get_current_task();
	struct thread *thread = find_thread(task);
	struct draft *draft;
	uint32_t former;

	if (!thread)
		return 0;
	former = thread->tid;
	thread->tid = thread->pid;
	thread->awaits_exec = 0;
	forget_names(thread);
	draft = begin(HOOK_EXEC, thread, RECORD_EXEC, WIRE_EXEC_VALUES);
	if (!draft)
		return 0;
	*(uint64_t *)draft->body = former;
	if (thread->faulted)
		copy_exec_arguments(draft, thread, (void *)context[2]);
	thread->faulted = 0;
	send(draft, thread, bpf_ktime_get_ns());
	return 0;
}

SEC("tp_btf/sched_process_exit")
int on_gone(const uint64_t *context)
{
	uint64_t task = bpf_get_current_task();
	struct thread *thread = find_thread(task);
	struct draft *draft;
	uint32_t tid;

	(void)context;
	if (!thread)
		return 0;
	draft = begin(HOOK_GONE, thread, RECORD_GONE, 0);
	if (draft)
		send(draft, thread, bpf_ktime_get_ns());
	/* Its id is free for a stranger to take, once the process has no other thread. */
	tid = thread->tid;
	if (want_of(tid) != WANT_PROCESS)
		bpf_map_delete_elem(&wanted, &tid);
	tid = thread->pid;
	if (!bpf_get_current_task_btf()->signal->live.counter)
		bpf_map_delete_elem(&wanted, &tid);
	bpf_map_delete_elem(&threads, &task);
	return 0;
}

char licence[] SEC("license") = "GPL";
