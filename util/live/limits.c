#include "util/live/limits.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/capability.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "util/base/file.h"

enum {
	/* A recorder may hold this many for the binaries and JIT maps that it has yet to save. */
	AMPLE_DESCRIPTORS = 600,
	PROMPT_NICENESS = -10,
};

int64_t kernel_setting(const char *name, int64_t fallback)
{
	return file_number(fallback, "/proc/sys/kernel/%s", name);
}

bool has_capability(int capability)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };
	syscall(SYS_capget, &header, sets);
	return sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability);
}

bool descriptor_limit_raise(void)
{
	struct rlimit limit;
	if (getrlimit(RLIMIT_NOFILE, &limit) || limit.rlim_cur == limit.rlim_max)
		return false;
	limit.rlim_cur = limit.rlim_max;
	return setrlimit(RLIMIT_NOFILE, &limit) == 0;
}

/* Descriptors are given out from the lowest up, so those above the first free one are taken to be free too. */
static uint64_t spare_descriptors(void)
{
	struct rlimit limit = { 0 };
	getrlimit(RLIMIT_NOFILE, &limit);
	auto_close int first_free = open("/", O_PATH | O_CLOEXEC);
	return first_free < 0 ? 0 : limit.rlim_cur - first_free;
}

struct error *descriptor_limit_check(unsigned needed)
{
	if (spare_descriptors() >= needed + AMPLE_DESCRIPTORS)
		return NULL;
	descriptor_limit_raise();
	uint64_t spare = spare_descriptors();
	if (spare >= needed)
		return NULL;
	return error_new("too many open files: %u more are needed, and 'ulimit -n' leaves room for %" PRIu64, needed,
			 spare);
}

void ask_for_prompt_turns(void)
{
	/* struct sched_attr, whose header cannot be included together with the C library's. */
	struct {
		uint32_t size, policy;
		uint64_t flags;
		int32_t nice;
		uint32_t priority;
		uint64_t runtime, deadline, period;
	} wish = { 0 };
	const uint64_t not_for_new_threads = 1;
	if (syscall(SYS_sched_getattr, 0, &wish, sizeof(wish), 0) != 0 || wish.policy != SCHED_OTHER)
		return;
	wish.flags |= wish.nice >= 0 ? not_for_new_threads : 0;
	/* Since Linux 6.12, any user's thread that asks for short turns gets them sooner when it wakes. */
	wish.runtime = 300 * NSEC_PER_USEC;
	/* Any other niceness is the user's choice. */
	if (wish.nice == 0 && has_capability(CAP_SYS_NICE))
		wish.nice = PROMPT_NICENESS;
	syscall(SYS_sched_setattr, 0, &wish, 0);
}
