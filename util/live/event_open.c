/* perf_event_open, and what to try when the kernel says no. */
#include <errno.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "util/live/cgroup.h"
#include "util/live/event.h"
#include "util/live/limits.h"
#include "util/live/refusal.h"
#include "util/live/sysfs.h"
#include "util/tracepoint/tracefs.h"

enum {
	/* For reading /proc and binaries. Without them, a recording would quietly lack names. */
	WORKING_DESCRIPTORS = 16,
};

static int perf_event_open(struct event_attr *attr, pid_t tid, int cpu, int group_fd, unsigned long flags)
{
	/* Older readers refuse a larger attr than they know, so claim no more than is used. */
	attr->size = attr->config3 || attr->config4 ? sizeof(*attr) : offsetof(struct event_attr, config3);
	struct event_attr copy = *attr;
	return (int)syscall(SYS_perf_event_open, &copy, tid, cpu, group_fd, flags | PERF_FLAG_FD_CLOEXEC);
}

bool kernel_accepts(struct event_attr attr)
{
	attr.type = PERF_TYPE_SOFTWARE;
	attr.config = PERF_COUNT_SW_DUMMY;
	attr.disabled = attr.exclude_kernel = attr.exclude_hv = true;
	auto_close int fd = perf_event_open(&attr, 0, -1, -1, 0);
	return fd >= 0;
}

/* The leader's descriptor for the same CPU and thread. Both events' counters are in the same order. */
static int find_group_fd(const struct live_event *leader, const struct counter *member, size_t *position)
{
	for (; *position < leader->counters.count; ++*position) {
		const struct counter *counter = &leader->counters.items[*position];
		int order = COMPARE(counter->cpu_index, member->cpu_index)
				    ?: COMPARE(counter->thread_index, member->thread_index);
		if (order >= 0)
			return order ? -1 : counter->fd;
	}
	return -1;
}

/* Gives an errno, or 0. `cgroup` is a descriptor, or -1. */
static int open_counters(struct live_event *event, const struct target *target, int cgroup, struct counter *failed)
{
	size_t leader_position = 0;
	int skipped = ENXIO;
	for (uint32_t c = 0; c < target->cpus.count; c++) {
		int cpu = target->cpus.items[c];
		if (cpu >= 0 && event->cpus.count && !cpus_contain(&event->cpus, cpu))
			continue;
		for (uint32_t t = 0; t < target->threads.count; t++) {
			struct counter counter = { -1, cpu, target->threads.items[t].tid, c, t };
			*failed = counter;
			bool leads = event->leader == event;
			int group_fd = leads ? -1 : find_group_fd(event->leader, &counter, &leader_position);
			if (!leads && group_fd < 0)
				continue;
			counter.fd =
				cgroup < 0 ? perf_event_open(&event->attr, counter.tid, cpu, group_fd, 0)
					   : perf_event_open(&event->attr, cgroup, cpu, group_fd, PERF_FLAG_PID_CGROUP);
			if (counter.fd >= 0) {
				ioctl(counter.fd, PERF_EVENT_IOC_ID, &counter.id);
				vector_push(&event->counters, counter);
			} else if (errno == ESRCH) {
				skipped = ESRCH; /* the thread has ended since it was listed */
			} else {
				return errno;
			}
		}
	}
	return event->counters.count ? 0 : skipped;
}

static void rename_event(struct live_event *event, char *name)
{
	free(event->name);
	event->name = name;
}

static bool keep_to_user_space(struct live_event *event)
{
	/* Newer kernels want the same privilege for their part of a call chain, even if they are never sampled. */
	if (event->attr.exclude_kernel && (event->attr.sample_type & PERF_SAMPLE_CALLCHAIN) &&
	    !event->attr.exclude_callchain_kernel) {
		event->attr.exclude_callchain_kernel = true;
		return true;
	}
	if (event->attr.exclude_kernel || event->has_privileges)
		return false;
	event->attr.exclude_kernel = event->attr.exclude_hv = event->demoted = true;
	const char *colon = strrchr(event->name, ':');
	bool has_modifiers = strchr(event->name, '/') || (colon && !colon[1 + strspn(colon + 1, "IGHpPSDWe")]);
	rename_event(event, xasprintf("%s%su", event->name, has_modifiers ? "" : ":"));
	return true;
}

static bool sample_the_clock_instead(struct live_event *event)
{
	if (!event->attr.sample_period || event->attr.branch_sample_type ||
	    !live_event_is(event, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES))
		return false;
	if (!event->is_default)
		log_warning("this machine cannot sample %s: using cpu-clock instead", event->name);
	event->attr.type = PERF_TYPE_SOFTWARE;
	event->attr.config = PERF_COUNT_SW_CPU_CLOCK;
	event->attr.precise_ip = 0;
	event->attr.exclude_guest = false;
	rename_event(event, attr_name(&event->attr));
	return true;
}

static bool is_unsupported(int number)
{
	return number == ENOENT || number == EOPNOTSUPP || number == ENXIO || number == ENODEV;
}

/* Changes what may have caused the failure, if anything is left to change. */
static bool adapt(struct live_event *event, int number)
{
	struct event_attr *attr = &event->attr;
	if (number == EMFILE)
		return descriptor_limit_raise();
	if (number == EACCES || number == EPERM)
		return keep_to_user_space(event);
	if (!is_unsupported(number) && number != EINVAL && number != ENOSPC)
		return false;
	if (event->most_precise && attr->precise_ip) {
		attr->precise_ip--;
		attr->exclude_guest &= attr->precise_ip || !event->is_default;
		return true;
	}
	if (event->weak_group && event->leader != event) {
		event->leader = event;
		event->grouped = false;
		return true;
	}
	return is_unsupported(number) && sample_the_clock_instead(event);
}

static struct error *apply_filter(const struct live_event *event)
{
	vector_for_each(counter, &event->counters)
		if (ioctl(counter->fd, PERF_EVENT_IOC_SET_FILTER, event->filter))
			return filter_refusal(event, errno);
	return NULL;
}

/* Kept to user space, such an event would open and always count 0. */
static bool happens_only_in_the_kernel(const struct live_event *event)
{
	if (!event->tracepoint)
		return live_event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
		       live_event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS) ||
		       live_event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CGROUP_SWITCHES);
	/* System calls and probes in programs are charged to user space. */
	CLEANUP(outbuf_deinit) struct outbuf format = { 0 };
	error_discard(tracefs_format_text(event->tracepoint, &format));
	return !text_after(event->tracepoint, "syscalls:") && !strstr(outbuf_cstring(&format), "__probe_");
}

static struct error *check_target(const struct live_event *event, const struct target *target)
{
	if (event->cgroup && target->kind != TARGET_SYSTEM)
		return error_new("a cgroup is measured on whole CPUs: add -a");
	if (event->uncore && target->kind != TARGET_SYSTEM)
		return error_new("%s counts for a part of the machine, not for a task: add -a", event->name);
	if (event->cpus.count && !event->pmu && target->cpus.items[0] < 0)
		return error_new("%s is tied to some CPUs, but is to follow a task over all: add -a", event->name);
	return NULL;
}

static struct error *open_event(struct live_event *event, const struct target *target, unsigned flags)
{
	struct event_attr *attr = &event->attr;
	auto_close int cgroup = -1;
	TRY(check_target(event, target));
	if (event->cgroup)
		TRY(cgroup_open(event->cgroup, &cgroup));
	attr->inherit = event->inherit == CHOICE_DEFAULT ? target->inherit : event->inherit == CHOICE_YES;

	struct counter failed = { 0 };
	int number;
	do {
		live_event_close(event);
		attr->disabled = event->leader == event;
		attr->enable_on_exec = attr->disabled && target->kind == TARGET_WORKLOAD &&
				       (event->always_on || !(flags & OPEN_DISABLED));
		number = open_counters(event, target, cgroup, &failed);
	} while (number && adapt(event, number));

	bool is_blind = !number && event->demoted && happens_only_in_the_kernel(event);
	if (!number && !is_blind)
		return event->filter ? apply_filter(event) : NULL;
	live_event_close(event);
	/* Cores answer EINVAL to a generic event that they lack; in a group it means that the group is too large. */
	bool lacking = is_blind || is_unsupported(number) || (number == EINVAL && event->leader == event);
	/* No machine lacks these, so the cgroup is at fault. */
	lacking &= !event->cgroup || (attr->type != PERF_TYPE_SOFTWARE && !event->tracepoint);
	event->unsupported = lacking && (flags & OPEN_OPTIONAL);
	return event->unsupported ? NULL : open_refusal(event, target, &failed, number);
}

struct error *event_list_open(event_list *events, const struct target *target, unsigned flags)
{
	const struct live_event *lost_leader = NULL;
	struct live_event *heir = NULL;
	vector_for_each(item, events) {
		struct live_event *event = *item;
		/* A group outlives a leader that cannot be opened. */
		if (event->leader != event && !event->leader->counters.count) {
			if (event->leader != lost_leader || !heir || !heir->counters.count)
				heir = event;
			lost_leader = event->leader;
			event->leader = heir;
		}
		if (!event->tool)
			TRY(open_event(event, target, flags));
	}
	return error_wrap(descriptor_limit_check(WORKING_DESCRIPTORS), "cannot go on after opening the events");
}

/* A new thread may or may not have inherited the events, so the only way to count it once is to start again. */
struct error *event_list_attach(event_list *events, struct target *target, unsigned flags)
{
	enum {
		MOST_ATTEMPTS = 4
	};
	for (int attempt = 1;; attempt++) {
		TRY(event_list_open(events, target, flags));
		if (attempt == MOST_ATTEMPTS || !target_add_new_threads(target))
			return NULL;
		event_list_close(events);
	}
}
