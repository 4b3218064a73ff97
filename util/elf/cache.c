#include "util/elf/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/fs.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/statvfs.h>
#include <xxhash.h>

#include "util/base/file.h"
#include "util/base/place.h"
#include "util/base/sort.h"
#include "util/base/text.h"
#include "util/elf/image.h"
#include "util/elf/slim.h"

#define INDEX ".build-id"
/* An empty file that marks a folder as one that may be dropped. Its time is that of the last use. */
#define DROPPABLE "captured"

#define DEFAULT_LIMIT (UINT64_C(2) << 30)
#define LARGEST_WITH_DWARF (UINT64_C(64) << 20)
#define SPACE_TO_LEAVE (UINT64_C(256) << 20)

static const char *const file_names[] = { CACHE_CODE, CACHE_DEBUG_DATA, CACHE_VDSO, CACHE_KALLSYMS, CACHE_JIT_MAP };

char *cache_directory(void)
{
	const char *chosen = getenv(CACHE_VARIABLE), *home = getenv("HOME");
	if (chosen && chosen[0])
		return xstrdup(chosen);
	return home && home[0] ? xasprintf("%s/.debug", home) : NULL;
}

uint64_t cache_limit(void)
{
	const char *setting = getenv("PERF_BUILDID_LIMIT");
	uint64_t limit;
	return setting && text_to_size(setting, &limit) ? limit : DEFAULT_LIMIT;
}

char *cache_path(const char *root, const struct build_id *id, const char *file_name)
{
	char text[BUILD_ID_TEXT_SIZE] = "";
	build_id_text(id, text);
	return xasprintf("%s/" INDEX "/%.2s/%s%s%s", root, text, text + 2, file_name ? "/" : "", file_name ?: "");
}

char *cache_find(const char *root, const struct build_id *id, const char *file_name)
{
	if (!id->size)
		return NULL;
	auto_free char *path = cache_path(root, id, file_name);
	if (access(path, R_OK) == 0)
		return take_pointer(path);
	/* Before 2016 the link led to the file itself. */
	bool is_main_file = !text_equal(file_name, CACHE_DEBUG_DATA) && !text_equal(file_name, DROPPABLE);
	return errno == ENOTDIR && is_main_file ? cache_path(root, id, NULL) : NULL;
}

bool cache_holds(const char *root, const struct build_id *id)
{
	for (size_t i = 0; i < ARRAY_SIZE(file_names); i++) {
		auto_free char *path = cache_find(root, id, file_names[i]);
		if (path && !text_equal(file_names[i], CACHE_DEBUG_DATA))
			return true;
	}
	return false;
}

struct build_id cache_key_from(const void *data, size_t size)
{
	XXH128_canonical_t key;
	XXH128_canonicalFromHash(&key, XXH3_128bits(data, size));
	/* At full length, because some readers pad a shorter id. */
	struct build_id id = build_id_from(&key, sizeof(key));
	id.size = BUILD_ID_SIZE;
	return id;
}

struct build_id cache_stand_in_of(const struct stat *status)
{
	const uint64_t words[] = { status->st_ino, status->st_size, status->st_mtim.tv_sec, status->st_mtim.tv_nsec };
	return cache_key_from(words, sizeof(words));
}

char *cache_stand_in_name(const char *path, uint64_t inode, uint64_t inode_generation)
{
	return xasprintf("%s [inode %ju.%ju]", path, (uintmax_t)inode, (uintmax_t)inode_generation);
}

struct build_id cache_key_of(const struct binary_identity *identity)
{
	if (identity->build_id.size)
		return identity->build_id;
	auto_free char *text = cache_stand_in_name(identity->path, identity->inode, identity->inode_generation);
	return cache_key_from(text, strlen(text));
}

/* --- Folders --- */

static struct error *open_root(const char *root, int *fd)
{
	auto_close int folder = -1;
	struct stat status;
	TRY(place_open_folder(root, 0700, &folder));
	if (fstat(folder, &status) || (status.st_uid != 0 && status.st_uid != geteuid()))
		return error_new("will not write in %s: it belongs to another user", root);
	*fd = take_fd(&folder);
	return NULL;
}

/* Opens ROOT/PATH one step at a time, so that no link is followed. */
static struct error *open_folder(const char *root, const char *path, bool create, int *fd)
{
	auto_close int folder = -1;
	TRY(open_root(root, &folder));
	auto_free char *steps = xstrdup(path);
	char *rest;
	for (const char *step = strtok_r(steps, "/", &rest); step; step = strtok_r(NULL, "/", &rest)) {
		if (text_equal(step, ".."))
			return error_new("%s would lead out of %s", path, root);
		if (create)
			mkdirat(folder, step, 0755);
		auto_close int parent = folder;
		folder = openat(parent, step, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
		if (folder < 0)
			return error_errno(errno, "cannot open %s/%s", root, path);
	}
	*fd = take_fd(&folder);
	return NULL;
}

static char *folder_of(const char *name, const struct build_id *id)
{
	char text[BUILD_ID_TEXT_SIZE];
	return xasprintf("%s/%s", name + strspn(name, "/"), build_id_text(id, text));
}

/* Points the index at the folder, or with NULL takes the id out of it. */
static struct error *set_link(const char *root, const struct build_id *id, const char *folder)
{
	char text[BUILD_ID_TEXT_SIZE];
	auto_free char *shelf = xasprintf(INDEX "/%.2s", build_id_text(id, text));
	auto_close int fd = -1;
	TRY(open_folder(root, shelf, folder != NULL, &fd));
	unlinkat(fd, text + 2, 0);
	auto_free char *target = folder ? xasprintf("../../%s", folder) : NULL;
	if (target && symlinkat(target, fd, text + 2) && errno != EEXIST)
		return error_errno(errno, "cannot write in %s/%s", root, shelf);
	return NULL;
}

/* The name under which the id is filed, or NULL. */
static char *read_link(const char *root, const struct build_id *id)
{
	auto_free char *path = cache_path(root, id, NULL);
	char target[PATH_MAX] = "";
	const char *name = readlink(path, target, sizeof(target) - 1) > 0 ? text_after(target, "../..") : NULL;
	if (!name || name[0] != '/' || access(path, F_OK))
		return NULL;
	name += name[1] == '[';
	return xstrndup(name, MAX(strrchr(target, '/') - name, 0));
}

/* --- Storing --- */

/* A file under a temporary name in its folder, so that no reader sees half of it. */
struct draft {
	int folder, fd;
	char *path;
	char temporary[32];
	bool is_new;
};

static void draft_deinit(struct draft *draft)
{
	if (draft->folder >= 0)
		unlinkat(draft->folder, draft->temporary, 0);
	close_on_exit(&draft->folder);
	close_on_exit(&draft->fd);
	free(draft->path);
}

#define DRAFT_INIT                                                                                                     \
	{                                                                                                              \
		.folder = -1, .fd = -1                                                                                 \
	}

static struct error *draft_begin(struct draft *draft, const char *root, const struct cache_item *item)
{
	auto_free char *filed_as = read_link(root, &item->id);
	draft->is_new = !filed_as;
	draft->path = folder_of(filed_as ?: item->name, &item->id);
	snprintf(draft->temporary, sizeof(draft->temporary), "new-%d", gettid());
	TRY(open_folder(root, draft->path, true, &draft->folder));
	unlinkat(draft->folder, draft->temporary, 0);
	return NULL;
}

static struct error *draft_create(struct draft *draft, const char *root, uint64_t size)
{
	struct statvfs space;
	if (fstatvfs(draft->folder, &space) == 0 && space.f_blocks &&
	    (uint64_t)space.f_bavail * space.f_frsize < size + SPACE_TO_LEAVE)
		return error_new("the disk of %s is nearly full", root);
	/* The original may have been private. */
	draft->fd = openat(draft->folder, draft->temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	return draft->fd < 0 ? error_errno(errno, "cannot write in %s/%s", root, draft->path) : NULL;
}

static struct error *draft_commit(struct draft *draft, const char *root, const struct cache_item *item)
{
	if (renameat(draft->folder, draft->temporary, draft->folder, item->file_name))
		return error_errno(errno, "cannot write in %s/%s", root, draft->path);
	if (item->keeping == CACHE_FOR_GOOD)
		unlinkat(draft->folder, DROPPABLE, 0);
	else if (draft->is_new)
		mknodat(draft->folder, DROPPABLE, S_IFREG | 0600, 0);
	return draft->is_new ? set_link(root, &item->id, draft->path) : NULL;
}

struct error *cache_store_bytes(const char *root, const struct cache_item *item, struct span bytes)
{
	CLEANUP(draft_deinit) struct draft draft = DRAFT_INIT;
	TRY(draft_begin(&draft, root, item));
	TRY(draft_create(&draft, root, bytes.size));
	if (!write_all(draft.fd, bytes.data, bytes.size))
		return error_errno(errno, "cannot write in %s/%s", root, draft.path);
	return draft_commit(&draft, root, item);
}

/* A package manager replaces files and never rewrites them, so a second name keeps one of these safe, at no cost. */
static bool is_packaged(const char *path, const struct stat *status)
{
	bool in_system = text_after(path, "/usr/") || text_after(path, "/lib") || text_after(path, "/bin/") ||
			 text_after(path, "/sbin/");
	/* A link to a set-id program would outlive the program's security updates. */
	return in_system && !text_after(path, "/usr/local/") && !text_after(path, "/usr/src/") && status->st_uid == 0 &&
	       !(status->st_mode & (S_ISUID | S_ISGID));
}

static bool may_link(const struct cache_item *item, int fd)
{
	struct stat status;
	if (fstat(fd, &status))
		return false;
	/* Should it be rewritten after all, only a real build id would show that. */
	struct build_id stand_in = cache_stand_in_of(&status);
	return is_packaged(item->name, &status) && !build_id_equal(&stand_in, &item->id);
}

static struct error *copy_elf(struct draft *draft, const char *root, const struct cache_item *item, int fd)
{
	AUTO(elf_image_close) struct elf_image *image = NULL;
	TRY(elf_image_from_fd(fd, item->file_name, &image));
	bool bounded = item->keeping == CACHE_WHILE_ROOM;
	enum slimming slimming = bounded && image->bytes.size > LARGEST_WITH_DWARF ? SLIM_NO_DWARF : SLIM_NOTHING;
	CLEANUP(slim_plan_deinit) struct slim_plan plan = { 0 };
	slim_plan_init(&plan, image, slimming);
	if (bounded && plan.kept_size > cache_limit() / 4)
		return error_new("it would take more than a quarter of PERF_BUILDID_LIMIT");
	TRY(draft_create(draft, root, plan.kept_size));
	if ((slimming != SLIM_NOTHING || ioctl(draft->fd, FICLONE, fd)) && !slim_plan_copy(&plan, fd, draft->fd))
		return error_errno(errno, "cannot write in %s/%s", root, draft->path);

	struct stat after;
	struct build_id id = image->build_id.size ? image->build_id : cache_stand_in_of(&image->status);
	if (!build_id_equal(&id, &item->id) || fstat(fd, &after) ||
	    memcmp(&after.st_mtim, &image->status.st_mtim, sizeof(after.st_mtim)) != 0)
		return error_new("it was being rewritten");
	return NULL;
}

struct error *cache_store_elf(const char *root, const struct cache_item *item, int fd)
{
	CLEANUP(draft_deinit) struct draft draft = DRAFT_INIT;
	TRY(draft_begin(&draft, root, item));
	auto_free char *source = xasprintf("/proc/self/fd/%d", fd);
	if (!may_link(item, fd) || linkat(AT_FDCWD, source, draft.folder, draft.temporary, AT_SYMLINK_FOLLOW))
		TRY(copy_elf(&draft, root, item, fd));
	return draft_commit(&draft, root, item);
}

bool cache_touch(const char *root, const struct cache_item *item)
{
	auto_free char *path = cache_find(root, &item->id, item->file_name);
	auto_free char *mark = cache_path(root, &item->id, DROPPABLE);
	struct stat status;
	if (path && lstat(mark, &status) == 0 && status.st_uid == geteuid())
		utimensat(AT_FDCWD, mark, NULL, AT_SYMLINK_NOFOLLOW);
	return path;
}

/* --- Listing and removing --- */

void cache_entry_vector_deinit(cache_entry_vector *entries)
{
	vector_for_each(entry, entries)
		free(entry->name);
	vector_deinit(entries);
}

static bool parse_build_id(const char *text, struct build_id *id)
{
	size_t length = strlen(text);
	if (length % 2 || length >= BUILD_ID_TEXT_SIZE || strspn(text, "0123456789abcdef") != length)
		return false;
	*id = (struct build_id){ .size = length / 2 };
	for (size_t i = 0; i < id->size; i++)
		id->bytes[i] = strtoul((char[]){ text[2 * i], text[2 * i + 1], '\0' }, NULL, 16);
	return true;
}

static int compare_entries(const void *left, const void *right)
{
	const struct cache_entry *a = left, *b = right;
	return strcmp(a->name, b->name) ?: memcmp(a->id.bytes, b->id.bytes, BUILD_ID_SIZE);
}

void cache_list(const char *root, cache_entry_vector *entries)
{
	CLEANUP(string_vector_deinit) string_vector shelves = { 0 };
	auto_free char *index = xasprintf("%s/" INDEX, root);
	error_discard(directory_list(index, &shelves));
	vector_for_each(shelf, &shelves) {
		CLEANUP(string_vector_deinit) string_vector links = { 0 };
		auto_free char *path = xasprintf("%s/%s", index, *shelf);
		error_discard(directory_list(path, &links));
		vector_for_each(rest, &links) {
			auto_free char *text = xasprintf("%s%s", *shelf, *rest);
			struct cache_entry entry;
			if (parse_build_id(text, &entry.id) && (entry.name = read_link(root, &entry.id)))
				vector_push(entries, entry);
		}
	}
	vector_sort(entries, compare_entries);
}

struct error *cache_remove(const char *root, const struct cache_entry *entry)
{
	auto_close int parent = -1;
	TRY(open_folder(root, entry->name, false, &parent));
	TRY(set_link(root, &entry->id, NULL));
	char text[BUILD_ID_TEXT_SIZE];
	auto_free char *folder = xasprintf("/proc/self/fd/%d/%s", parent, build_id_text(&entry->id, text));
	TRY(error_wrap(directory_remove(folder), "%s in %s", entry->name, root));

	auto_free char *emptied = xasprintf("%s/%s", root, entry->name + strspn(entry->name, "/"));
	while (strlen(emptied) > strlen(root) && rmdir(emptied) == 0)
		*strrchr(emptied, '/') = '\0';
	return NULL;
}

/* What removing the entry would free: a file with another name elsewhere costs nothing. */
static uint64_t disk_use(const char *root, const struct build_id *id)
{
	uint64_t total = 0;
	for (size_t i = 0; i < ARRAY_SIZE(file_names); i++) {
		auto_free char *path = cache_path(root, id, file_names[i]);
		struct stat status;
		if (lstat(path, &status) == 0 && status.st_nlink == 1)
			total += (uint64_t)status.st_blocks * 512;
	}
	return total;
}

void cache_trim(const char *root, int64_t spare_from)
{
	CLEANUP(cache_entry_vector_deinit) cache_entry_vector entries = { 0 };
	cache_list(root, &entries);
	auto_vector VECTOR(struct sort_item) by_use = { 0 };
	uint64_t total = 0, limit = cache_limit();
	vector_for_each(entry, &entries) {
		auto_free char *mark = cache_path(root, &entry->id, DROPPABLE);
		struct stat status;
		if (lstat(mark, &status))
			continue;
		total += disk_use(root, &entry->id);
		if (status.st_mtime < spare_from)
			vector_push(&by_use, (struct sort_item){ .key = status.st_mtime, .pointer = entry });
	}
	sort_by_key(by_use.items, by_use.count);
	for (size_t i = 0; i < by_use.count && total > limit; i++) {
		const struct cache_entry *entry = by_use.items[i].pointer;
		uint64_t size = disk_use(root, &entry->id);
		if (size && !error_discard(cache_remove(root, entry)))
			total -= MIN(size, total);
	}
}
