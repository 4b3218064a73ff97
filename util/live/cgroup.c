#include "util/live/cgroup.h"

#include <errno.h>
#include <fcntl.h>
#include <mntent.h>
#include <stdio.h>

#include "util/live/event.h"

/* The unified hierarchy has the controller unless an old-style one has taken it. */
static char *find_hierarchy(void)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	if (!mounts)
		return NULL;
	char *found = NULL;
	for (const struct mntent *mount; (mount = getmntent(mounts));) {
		bool has_taken = text_equal(mount->mnt_type, "cgroup") && hasmntopt(mount, "perf_event");
		if (has_taken || (!found && text_equal(mount->mnt_type, "cgroup2"))) {
			free(found);
			found = xstrdup(mount->mnt_dir);
		}
	}
	endmntent(mounts);
	return found;
}

struct error *cgroup_open(const char *name, int *fd)
{
	auto_free char *root = find_hierarchy();
	if (!root)
		return error_new("no cgroup file system is mounted\nRun: sudo mount -t cgroup2 none /sys/fs/cgroup");
	auto_free char *path = xasprintf("%s/%s", root, text_after(name, root) ?: name);
	*fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return *fd < 0 ? error_errno(errno, "cannot open the cgroup %s", path) : NULL;
}

struct error *option_cgroups(void *target, const char *value, bool negated)
{
	struct event_selection *selection = target;
	const event_list *events = &selection->events;
	if (selection->placed == events->count)
		return error_new("it must follow an -e");
	auto_free char *names = xstrdup(value);
	bool one_for_all = !strchr(value, ',');
	char *rest = names;
	for (; rest && selection->placed < events->count; selection->placed++) {
		const char *name = text_trim(one_for_all ? rest : strsep(&rest, ","));
		events->items[selection->placed]->cgroup = *name ? xstrdup(name) : NULL;
	}
	return rest && !one_for_all ? error_new("it names more groups than there are events") : NULL;
}
