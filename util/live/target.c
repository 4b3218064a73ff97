#include "util/live/target.h"

#include <limits.h>
#include <pwd.h>

#include "util/base/file.h"
#include "util/live/sysfs.h"

static int compare_ids(const void *a, const void *b)
{
	return COMPARE(*(const int *)a, *(const int *)b);
}

void proc_list_tasks(pid_t pid, int_vector *ids)
{
	auto_free char *directory = pid ? xasprintf("/proc/%d/task", pid) : xstrdup("/proc");
	CLEANUP(string_vector_deinit) string_vector names = { 0 };
	error_discard(directory_list(directory, &names));
	vector_for_each(name, &names) {
		uint64_t id;
		if (text_to_u64(*name, &id))
			vector_push(ids, (int)id);
	}
	vector_sort(ids, compare_ids);
}

/* What follows the field's colon and tab, to the end of the file. */
static const char *status_field(const char *status, const char *field)
{
	auto_free char *label = xasprintf("\n%s:\t", field);
	const char *found = status ? strstr(status, label) : NULL;
	return found ? found + strlen(label) : NULL;
}

int64_t proc_status_number(pid_t tid, const char *field)
{
	auto_free char *status = file_text("/proc/%d/status", tid);
	const char *value = status_field(status, field);
	return value ? strtoll(value, NULL, 10) : -1;
}

char *proc_comm(pid_t tid)
{
	auto_free char *path = xasprintf("/proc/%d/comm", tid);
	CLEANUP(outbuf_deinit) struct outbuf text = { 0 };
	if (error_discard(file_read(path, &text)) || !text.size)
		return NULL;
	return xstrndup(text.data, text.size - 1);
}

bool target_is_alive(const struct target *target)
{
	vector_for_each(thread, &target->threads) {
		auto_free char *status = file_text("/proc/%d/status", thread->tid);
		const char *state = status_field(status, "State");
		if (thread->tid < 0 || (state && *state != 'Z' && *state != 'X'))
			return true;
		/* A process's first thread stays, and counts itself, until the last has ended. */
		if (target->whole_processes && proc_status_number(thread->pid, "Threads") > 1)
			return true;
	}
	return false;
}

static void add_process(struct target *target, pid_t pid)
{
	auto_vector int_vector tids = { 0 };
	proc_list_tasks(pid, &tids);
	vector_for_each(tid, &tids)
		vector_push(&target->threads, (struct target_thread){ pid, *tid });
}

static struct error *add_listed(struct target *target, const char *list, bool whole_processes)
{
	const char *kind = whole_processes ? "process" : "thread";
	auto_vector int_vector ids = { 0 };
	TRY(error_wrap(text_to_int_list(list, INT_MAX, &ids), "bad %s id", kind));
	if (!ids.count)
		return error_new("the list of %s ids is empty", kind);
	vector_for_each(id, &ids) {
		pid_t pid = (pid_t)proc_status_number(*id, "Tgid");
		if (pid <= 0)
			return error_new("there is no %s %d", kind, *id);
		if (whole_processes)
			add_process(target, pid);
		else
			vector_push(&target->threads, (struct target_thread){ pid, *id });
	}
	return NULL;
}

/* `uid` is -1 for everyone's. */
static void add_processes_of(struct target *target, int64_t uid)
{
	auto_vector int_vector pids = { 0 };
	proc_list_tasks(0, &pids);
	vector_for_each(pid, &pids)
		if (uid < 0 || (*pid != getpid() && proc_status_number(*pid, "Uid") == uid))
			add_process(target, *pid);
}

static struct error *add_user(struct target *target, const char *user)
{
	uint64_t uid;
	if (!text_to_u64(user, &uid) || uid > UINT32_MAX) {
		const struct passwd *entry = getpwnam(user);
		if (!entry)
			return error_new("there is no user '%s'", user);
		uid = entry->pw_uid;
	}
	add_processes_of(target, (int64_t)uid);
	return target->threads.count ? NULL : error_new("user '%s' has no processes", user);
}

static int compare_threads(const void *a, const void *b)
{
	const struct target_thread *left = a, *right = b;
	return left->pid != right->pid ? COMPARE(left->pid, right->pid) : COMPARE(left->tid, right->tid);
}

/* A thread that is named twice must not count twice. */
static void sort_threads(struct target *target)
{
	vector_sort(&target->threads, compare_threads);
	size_t kept = 0;
	vector_for_each(thread, &target->threads)
		if (!kept || thread->tid != target->threads.items[kept - 1].tid)
			target->threads.items[kept++] = *thread;
	target->threads.count = kept;
}

static struct error *choose_tasks(struct target *target, const struct target_options *options)
{
	if (options->pids)
		TRY(add_listed(target, options->pids, true));
	if (options->tids)
		TRY(add_listed(target, options->tids, false));
	if (options->user)
		TRY(add_user(target, options->user));
	if (options->every_thread)
		add_processes_of(target, -1);
	target->whole_processes = options->pids && !options->tids;
	sort_threads(target);
	return target->threads.count ? NULL : error_new("the target has ended");
}

bool target_add_new_threads(struct target *target)
{
	size_t known = target->threads.count;
	for (size_t i = 0; target->whole_processes && i < known; i++)
		if (!i || target->threads.items[i].pid != target->threads.items[i - 1].pid)
			add_process(target, target->threads.items[i].pid);
	sort_threads(target);
	return target->threads.count > known;
}

static struct error *choose_cpus(struct target *target, const struct target_options *options)
{
	if (!options->cpus) {
		target->wants_every_cpu = !options->any_cpu || target->kind == TARGET_SYSTEM;
		if (target->wants_every_cpu)
			sysfs_online_cpus(&target->cpus);
		else
			vector_push(&target->cpus, -1);
		return NULL;
	}
	TRY(error_wrap(text_to_int_list(options->cpus, LARGEST_CPU, &target->cpus), "bad list of CPUs"));
	auto_vector int_vector online = { 0 };
	sysfs_online_cpus(&online);
	vector_for_each(cpu, &target->cpus)
		if (!cpus_contain(&online, *cpu))
			return error_new("CPU %d is not online", *cpu);
	return target->cpus.count ? NULL : error_new("the list of CPUs is empty");
}

struct error *target_init(struct target *target, const struct target_options *options, pid_t workload)
{
	*target = (struct target){ .inherit = !options->no_inherit };
	if (options->pids || options->tids || options->user || options->every_thread) {
		if (options->all_cpus && !options->every_thread)
			log_warning("-a is ignored, since particular tasks are named");
		target->kind = TARGET_TASKS;
		TRY(choose_tasks(target, options));
	} else if (options->all_cpus || options->cpus || !workload) {
		target->kind = TARGET_SYSTEM;
		vector_push(&target->threads, (struct target_thread){ -1, -1 });
	} else {
		target->kind = TARGET_WORKLOAD;
		vector_push(&target->threads, (struct target_thread){ workload, workload });
	}
	TRY(choose_cpus(target, options));
	/* A task's events outlast the CPU's absence. */
	vector_for_each(cpu, &target->cpus)
		if (*cpu >= 0)
			intmap_put(&target->arrivals, *cpu)->number =
				target->kind == TARGET_SYSTEM ? sysfs_cpu_arrival(*cpu) : 0;
	return NULL;
}

void target_warn_of_missed_cpus(const struct target *target)
{
	CLEANUP(outbuf_deinit) struct outbuf missed = { 0 };
	auto_vector int_vector online = { 0 };
	if (target->arrivals.count)
		sysfs_online_cpus(&online);
	vector_for_each(cpu, &online) {
		const struct intmap_entry *known = intmap_find(&target->arrivals, *cpu);
		if (known ? known->number && known->number != sysfs_cpu_arrival(*cpu) : target->wants_every_cpu)
			outbuf_printf(&missed, "%s%d", missed.size ? "," : "", *cpu);
	}
	if (missed.size)
		log_warning("CPU %s came online after the start, and what ran there since then was not measured",
			    outbuf_cstring(&missed));
}

void target_deinit(struct target *target)
{
	vector_deinit(&target->cpus);
	vector_deinit(&target->threads);
	intmap_deinit(&target->arrivals);
}
