#include "util/base/place.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/vfs.h>

#include "util/base/text.h"

enum {
	MOST_LINKS = 40,
};

bool is_strangers(const struct stat *file)
{
	const char *caller = getenv("SUDO_UID");
	int64_t uid;
	return file->st_uid != 0 && file->st_uid != geteuid() &&
	       !(caller && text_to_i64(caller, &uid) && uid == file->st_uid);
}

static struct error *cannot_create(const struct place *place, int number)
{
	return error_errno(number, "cannot create %s", place->path);
}

/* --- The walk --- */

struct walk {
	char *route;	   /* the path, with the links so far replaced by their targets */
	size_t start, end; /* of the current step in it */
	unsigned links;
	mode_t new_folders; /* the mode to create missing steps with, or 0 */
};

static void walk_deinit(struct walk *walk)
{
	free(walk->route);
}

/* Opens `name` and sets `status`. A link is opened itself, unless it is the kernel's. Gives -1 and sets errno. */
static int open_step(struct place *place, mode_t new_folders)
{
	int unmade = new_folders && mkdirat(place->folder, place->name, new_folders) ? errno : 0;
	/* Only with O_DIRECTORY does an automount take place. */
	auto_close int step = openat(place->folder, place->name, O_PATH | O_NOFOLLOW | O_CLOEXEC | O_DIRECTORY);
	if (step < 0 && errno == ENOTDIR)
		step = openat(place->folder, place->name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	if (step < 0 || fstat(step, &place->status)) {
		errno = errno == ENOENT && unmade ? unmade : errno;
		return -1;
	}
	struct statfs system;
	place->is_open_file =
		S_ISLNK(place->status.st_mode) && fstatfs(step, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
	if (place->is_open_file) {
		close(step);
		step = openat(place->folder, place->name, O_PATH | O_CLOEXEC);
		if (step < 0 || fstat(step, &place->status))
			return -1;
	}
	return take_fd(&step);
}

static struct error *follow_link(const struct place *place, struct walk *walk, int link)
{
	char target[PATH_MAX];
	if (is_strangers(&place->status))
		return error_new("will not write %s: %.*s is a link that belongs to another user", place->path,
				 (int)walk->end, walk->route);
	ssize_t length = readlinkat(link, "", target, sizeof(target));
	if (length <= 0 || ++walk->links > MOST_LINKS)
		return cannot_create(place, length <= 0 ? errno : ELOOP);
	auto_free char *old = walk->route;
	walk->start = target[0] == '/' ? 0 : walk->start;
	walk->route = xasprintf("%.*s%.*s%s", (int)walk->start, old, (int)length, target, old + walk->end);
	return NULL;
}

/* The root is a step of its own, and a final slash is followed by the step ".". */
static struct error *walk_to_end(struct place *place, const char *path, mode_t new_folders)
{
	CLEANUP(walk_deinit) struct walk walk = { xstrdup(path), .new_folders = new_folders };
	for (;;) {
		const char *rest = walk.route + walk.start;
		walk.end = walk.start + (*rest == '/' ? 1 : strcspn(rest, "/"));
		bool is_last = *rest != '/' && !walk.route[walk.end];
		free(place->name);
		place->name = *rest ? xstrndup(rest, walk.end - walk.start) : xstrdup(".");
		auto_close int step = open_step(place, walk.new_folders);
		if (step < 0)
			return is_last && errno == ENOENT ? NULL : cannot_create(place, errno);
		if (S_ISLNK(place->status.st_mode)) {
			TRY(follow_link(place, &walk, step));
		} else if (is_last) {
			place->exists = true;
			return NULL;
		} else {
			close_on_exit(&place->folder);
			place->folder = take_fd(&step);
			walk.start = walk.end + strspn(walk.route + walk.end, "/");
		}
	}
}

struct error *place_find(struct place *place, const char *path)
{
	*place = (struct place){ xstrdup(path), AT_FDCWD };
	TRY(*path ? walk_to_end(place, path, 0) : cannot_create(place, ENOENT));
	if (place->exists && S_ISFIFO(place->status.st_mode) && !place->is_open_file && is_strangers(&place->status))
		return error_new("will not write %s: it is a FIFO that belongs to another user", path);
	return NULL;
}

struct error *place_open_folder(const char *path, mode_t mode, int *fd)
{
	CLEANUP(place_deinit) struct place place = { xstrdup(path), AT_FDCWD };
	auto_free char *inside = xasprintf("%s/", *path ? path : ".");
	TRY(walk_to_end(&place, inside, mode));
	*fd = take_fd(&place.folder);
	return NULL;
}

void place_deinit(struct place *place)
{
	if (!place->path)
		return;
	if (place->draft)
		unlinkat(place->folder, place->draft, 0);
	close_on_exit(&place->folder);
	free(place->draft);
	free(place->name);
	free(place->path);
}

/* --- Writing --- */

struct error *refuse_overwriting(const char *recording, const char *output)
{
	struct stat read, written;
	if (!recording || !output || stat(recording, &read) || stat(output, &written) ||
	    read.st_dev != written.st_dev || read.st_ino != written.st_ino)
		return NULL;
	return error_new("%s is the recording itself: choose another name with -o", output);
}

/* As in /tmp, where anyone can make a file ahead of us, and then read and change what we put in it. */
static bool is_in_public_folder(const struct place *place)
{
	struct stat folder;
	return fstatat(place->folder, "", &folder, AT_EMPTY_PATH) == 0 && (folder.st_mode & S_IWOTH);
}

/* A FIFO waits for its reader, and Ctrl-C must end that wait even in a command that holds its signals back. */
static int open_interruptibly(const struct place *place, int flags)
{
	sigset_t ending, before;
	sigemptyset(&ending);
	if (S_ISFIFO(place->status.st_mode)) {
		sigaddset(&ending, SIGINT);
		sigaddset(&ending, SIGTERM);
	}
	pthread_sigmask(SIG_UNBLOCK, &ending, &before);
	int fd = openat(place->folder, place->name, flags);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return fd;
}

/* The name may have passed to another file since the walk, so opening must neither wait nor empty it. */
static struct error *open_existing(const struct place *place, int flags, int *fd)
{
	const struct stat *expected = &place->status;
	bool regular = S_ISREG(expected->st_mode);
	if (regular && is_strangers(expected) && is_in_public_folder(place))
		return error_new("will not write %s: it belongs to another user, in a folder that is open to all",
				 place->path);
	auto_close int opened =
		open_interruptibly(place, flags | (place->is_open_file ? 0 : O_NOFOLLOW) | (regular ? O_NONBLOCK : 0));
	struct stat found;
	if (opened < 0 || fstat(opened, &found))
		return cannot_create(place, errno);
	if (found.st_dev != expected->st_dev || found.st_ino != expected->st_ino || found.st_uid != expected->st_uid)
		return error_new("will not write %s: another file has just taken its place", place->path);
	if (regular && !(flags & O_APPEND) && ftruncate(opened, 0))
		return cannot_create(place, errno);
	*fd = take_fd(&opened);
	return NULL;
}

struct error *place_open(const struct place *place, bool append, mode_t mode, int *fd)
{
	int flags = O_WRONLY | O_CLOEXEC | O_NOCTTY | (append ? O_APPEND : 0);
	if (place->exists)
		return open_existing(place, flags, fd);
	*fd = openat(place->folder, place->name, flags | O_CREAT | O_EXCL, mode);
	return *fd < 0 ? cannot_create(place, errno) : NULL;
}

struct error *place_start_draft(struct place *place, int *fd)
{
	uint32_t unguessable[2] = { getpid() };
	if (getrandom(unguessable, sizeof(unguessable), GRND_NONBLOCK) < 0)
		log_verbose("the name of the draft of %s is not random: %m", place->path);
	auto_free char *name = xasprintf(".perf-%08x%08x", unguessable[0], unguessable[1]);
	*fd = openat(place->folder, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (*fd < 0)
		return cannot_create(place, errno);
	place->draft = take_pointer(name);
	return NULL;
}

struct error *place_publish(struct place *place)
{
	if (renameat(place->folder, place->draft, place->folder, place->name))
		return cannot_create(place, errno);
	free(take_pointer(place->draft));
	return NULL;
}
