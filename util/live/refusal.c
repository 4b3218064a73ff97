#include "util/live/refusal.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/capability.h>
#include <sys/resource.h>

#include "util/live/limits.h"
#include "util/live/pmu.h"
#include "util/tracepoint/tracefs.h"

static bool is_privileged(void)
{
	return has_capability(CAP_SYS_ADMIN) || has_capability(CAP_PERFMON);
}

static char *paranoia_cause(const char *wish, int64_t level, int needed)
{
	return xasprintf("%s is not allowed while kernel.perf_event_paranoid is %" PRId64 "\n"
			 "Run as root, or: sudo sysctl kernel.perf_event_paranoid=%d",
			 wish, level, needed);
}

static char *permission_cause(const struct live_event *event, const struct counter *failed, int number)
{
	bool confined = proc_status_number(getpid(), "Seccomp") == 2;
	if (number == EPERM && confined && !kernel_accepts((struct event_attr){ 0 }))
		return xstrdup("a seccomp filter forbids perf_event_open\n"
			       "In a container, start it with: --cap-add PERFMON --security-opt seccomp=unconfined");
	int64_t level = is_privileged() ? -1 : kernel_setting("perf_event_paranoid", 2);
	int64_t owner = failed->tid > 0 ? proc_status_number(failed->tid, "Uid") : -1;
	if (owner >= 0 && owner != getuid() && !is_privileged())
		return xasprintf("task %d belongs to another user (%" PRId64 ")\nRun as that user, or with sudo",
				 failed->tid, owner);
	if (event->tracepoint && number == EPERM && level > -1)
		return paranoia_cause("reading the data of a tracepoint", level, -1);
	if (failed->tid < 0 && level > 0)
		return paranoia_cause("measuring whole CPUs", level, 0);
	if (((event->has_privileges && !event->attr.exclude_kernel) || (event->demoted && !number)) && level > 1)
		return paranoia_cause("measuring the kernel", level, 1);
	if (level > 2)
		return paranoia_cause("measuring anything", level, 2);
	if (level > 1 && (event->attr.sample_type & PERF_SAMPLE_PHYS_ADDR))
		return paranoia_cause("recording physical addresses", level, 1);
	if (level >= 0 && event->attr.namespaces)
		return xstrdup("recording namespaces needs CAP_PERFMON\nRun with sudo");
	if (level >= 0 && failed->tid > 0)
		return xasprintf("task %d may not be traced, as after a change of user or capabilities\nRun with sudo",
				 failed->tid);
	return xstrdup("the kernel denies access, perhaps by a security module or by lockdown: see dmesg");
}

static bool has_core_pmu(void)
{
	CLEANUP(pmus_deinit) pmu_vector pmus = { 0 };
	pmus_find("*", &pmus);
	vector_for_each(pmu, &pmus)
		if (pmu->is_core)
			return true;
	return false;
}

/* Which part of the attr the kernel did not take, or NULL. */
static char *attr_cause(const struct live_event *event, const struct target *target, int number)
{
	const struct event_attr *attr = &event->attr;
	bool on_core =
		attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE || attr->type == PERF_TYPE_RAW;
	if ((on_core || attr->branch_sample_type) && !has_core_pmu())
		return xstrdup(attr->branch_sample_type
				       ? "this machine has no hardware branch records, as is usual in a virtual machine"
				       : "this machine has no hardware counters, as is usual in a virtual machine\n"
					 "'perf list' shows the events that it has, such as cpu-clock");
	if (attr->branch_sample_type)
		return xstrdup(
			"it cannot record these branches: that needs a hardware event, and a CPU with LBR or BRBE");
	if (number == ENOENT && event->cgroup && !on_core)
		return xasprintf("the cgroup %s lacks the perf_event controller\n"
				 "Enabling any controller in the root's cgroup.subtree_control hands it down",
				 event->cgroup);
	if (number == ENOENT || number == ENODEV)
		return xstrdup("this machine does not have it\n'perf list' shows the events that it has");
	if (number == ENXIO)
		return xstrdup("it exists on none of the chosen CPUs");
	if (attr->precise_ip)
		return xstrdup(
			"the PMU cannot be that precise\nUse fewer p modifiers, or P for the most that it can do");
	if (attr->type == PERF_TYPE_BREAKPOINT)
		return xstrdup("the CPU cannot watch that address with that length and kind of access\n"
			       "The address must be a multiple of the length, and x86 has w and rw but no r");
	if (event->leader != event)
		return xasprintf("it does not fit into the group of %s\nSplit the group, or add the modifier W",
				 event->leader->name);
	if (attr->sample_period && event->pmu)
		return xasprintf("the %s PMU does not take these terms, or can only count: try 'perf stat'",
				 event->pmu);
	if (event->pmu && target->kind != TARGET_SYSTEM)
		return xasprintf("the %s PMU does not take these terms, or needs -a", event->pmu);
	return NULL;
}

static char *descriptor_cause(const struct target *target)
{
	struct rlimit limit = { 0 };
	getrlimit(RLIMIT_NOFILE, &limit);
	return xasprintf("each event needs %zu descriptors, and the limit is %" PRIu64 "\n"
			 "Use fewer events or threads, or as root: ulimit -n 1048576",
			 target->cpus.count * target->threads.count, (uint64_t)limit.rlim_cur);
}

static char *find_cause(const struct live_event *event, const struct target *target, const struct counter *failed,
			int number)
{
	switch (number) {
	case 0:
	case EACCES:
	case EPERM:
		return permission_cause(event, failed, number);
	case ENOENT:
	case ENODEV:
	case ENXIO:
	case EINVAL:
	case EOPNOTSUPP:
		return attr_cause(event, target, number);
	case EMFILE:
		return descriptor_cause(target);
	case ESRCH:
		return xasprintf("task %d has ended", failed->tid);
	case ENOSYS:
		return xstrdup("this kernel or sandbox has no perf_event_open (CONFIG_PERF_EVENTS)");
	case ENOSPC:
		return xstrdup("the CPU's debug registers or counters are all in use");
	case EBUSY:
		return xstrdup("another program has the PMU to itself");
	case EOVERFLOW:
		return xasprintf("the call chain is deeper than the kernel allows\n"
				 "Run: sudo sysctl kernel.perf_event_max_stack=%u",
				 event->attr.sample_max_stack);
	default:
		return NULL;
	}
}

struct error *open_refusal(const struct live_event *event, const struct target *target, const struct counter *failed,
			   int number)
{
	auto_free char *cause = find_cause(event, target, failed, number);
	struct error *error = error_wrap(error_new("%s", cause ?: strerror(number)), "cannot open %s", event->name);
	error->number = number;
	return error;
}

/* Appends the names of a tracepoint's fields, from lines such as "field:char comm[16]; offset:8; ...". */
static void write_field_names(struct outbuf *out, const char *tracepoint)
{
	CLEANUP(outbuf_deinit) struct outbuf format = { 0 };
	error_discard(tracefs_format_text(tracepoint, &format));
	for (const char *next = outbuf_cstring(&format); (next = strstr(next, "\tfield:"));) {
		const char *start = next, *name = next = strchrnul(next, ';');
		while (name > start && name[-1] != ' ')
			name--;
		outbuf_char(out, ' ');
		outbuf_bytes(out, name, strcspn(name, "[;"));
	}
}

struct error *filter_refusal(const struct live_event *event, int number)
{
	if (!event->tracepoint)
		return error_errno(number, "%s does not take the filter '%s'", event->name, event->filter);
	CLEANUP(outbuf_deinit) struct outbuf fields = { 0 };
	write_field_names(&fields, event->tracepoint);
	return error_new("%s does not take the filter '%s'\nIts fields are:%s", event->name, event->filter,
			 outbuf_cstring(&fields));
}
