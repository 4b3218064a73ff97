#include "util/elf/capture.h"

#include <fcntl.h>
#include <inttypes.h>

#include "util/base/file.h"
#include "util/base/hash.h"
#include "util/base/parallel.h"
#include "util/base/text.h"
#include "util/elf/image.h"
#include "util/elf/kernel_symbols.h"
#include "util/elf/locate.h"

enum {
	/* Each holds a descriptor. */
	MOST_WAITING_COPIES = 256,
	MOST_JITS = 256,
};

struct job {
	struct cache_item item; /* its name is the job's */
	int fd;			/* or -1 for a list of kernel symbols */
	bool is_module;
};

struct jit {
	int32_t pid;
	int folder; /* the process's /tmp, which the descriptor keeps alive */
	char *file_name;
	uid_t owner;
	time_t born;
};

struct capture {
	char *root; /* NULL if nothing is to be saved */
	time_t started;
	pthread_t copier;
	struct kallsyms_text kallsyms; /* the copier's */

	pthread_mutex_t lock; /* for all below */
	pthread_cond_t changed;
	struct interner seen; /* build ids */
	VECTOR(struct job) jobs;
	size_t next_job;
	VECTOR(struct jit) jits;
	struct interner stand_in_names;
	cache_entry_vector stand_ins; /* by name */
	bool finishing, stored, warned;
};

static void note_outcome(struct capture *capture, const char *name, struct error *error)
{
	LOCK_SCOPE(&capture->lock);
	capture->stored |= !error;
	if (error)
		(capture->warned ? log_verbose : log_warning)("cannot save a copy of %s, so keep it unchanged: %s",
							      name, error->message);
	capture->warned |= error != NULL;
	error_free(error);
}

static struct error *store_symbols(struct capture *capture, const struct job *job)
{
	if (!capture->kallsyms.bytes.size)
		TRY(kallsyms_text_open(&capture->kallsyms, RUNNING_KALLSYMS));
	auto_free char *module = job->is_module ? module_name_of(job->item.name) : NULL;
	CLEANUP(kernel_symbols_deinit) struct kernel_symbols symbols;
	kernel_symbols_init(&symbols, capture->kallsyms.bytes, module);
	if (!symbols.lines.size || kernel_symbols_hidden(&symbols))
		return NULL;
	/* Upstream looks for modules in the kernel's list. */
	return cache_store_bytes(capture->root, &job->item, module ? symbols.lines : capture->kallsyms.bytes);
}

static bool take_job(struct capture *capture, struct job *job)
{
	LOCK_SCOPE(&capture->lock);
	while (capture->next_job == capture->jobs.count && !capture->finishing)
		pthread_cond_wait(&capture->changed, &capture->lock);
	if (capture->next_job == capture->jobs.count)
		return false;
	*job = capture->jobs.items[capture->next_job++];
	pthread_cond_broadcast(&capture->changed);
	return true;
}

static void *run_copier(void *argument)
{
	struct capture *capture = argument;
	for (struct job job; take_job(capture, &job);) {
		note_outcome(capture, job.item.name,
			     job.fd < 0 ? store_symbols(capture, &job)
					: cache_store_elf(capture->root, &job.item, job.fd));
		close_on_exit(&job.fd);
	}
	return NULL;
}

struct capture *capture_start(bool save)
{
	struct capture *capture = xnew(struct capture);
	capture->root = save ? cache_directory() : NULL;
	capture->started = time(NULL);
	if (capture->root)
		capture->copier = thread_start(run_copier, capture);
	return capture;
}

static bool is_wanted(struct capture *capture, const struct cache_item *item)
{
	if (!capture->root || !item->id.size)
		return false;
	LOCK_SCOPE(&capture->lock);
	size_t known = capture->seen.keys.count;
	return interner_add(&capture->seen, item->id.bytes, BUILD_ID_SIZE) == known &&
	       !cache_touch(capture->root, item);
}

static void add_job(struct capture *capture, struct job job)
{
	LOCK_SCOPE(&capture->lock);
	while (capture->jobs.count - capture->next_job >= MOST_WAITING_COPIES)
		pthread_cond_wait(&capture->changed, &capture->lock);
	job.item.name = arena_strdup(&capture->seen.arena, job.item.name);
	vector_push(&capture->jobs, job);
	pthread_cond_broadcast(&capture->changed);
}

static struct build_id build_id_of(int fd)
{
	AUTO(elf_image_close) struct elf_image *image = NULL;
	return error_discard(elf_image_from_fd(fd, "", &image)) ? (struct build_id){ 0 } : image->build_id;
}

static int open_if_mapped(const struct captured_mapping *mapping, const char *path)
{
	auto_close int fd = -1;
	if (error_discard(file_open_regular(path, &fd, NULL)))
		return -1;
	if (mapping->build_id.size) {
		struct build_id id = build_id_of(fd);
		return build_id_equal(&id, &mapping->build_id) ? take_fd(&fd) : -1;
	}
	return file_has_inode(fd, mapping->inode, mapping->inode_generation) ? take_fd(&fd) : -1;
}

static int open_mapping(const struct captured_mapping *mapping)
{
	CLEANUP(string_vector_deinit) string_vector paths = { 0 };
	vector_push(&paths,
		    xasprintf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, mapping->pid, mapping->start, mapping->end));
	vector_push(&paths, xasprintf("/proc/%d/root%s", mapping->pid, mapping->path));
	vector_push(&paths, xstrdup(mapping->path));
	/* Unlike map_files, this one needs no privilege. */
	if (mapping->inode || mapping->build_id.size)
		vector_push(&paths, xasprintf("/proc/%d/exe", mapping->pid));
	int fd = -1;
	for (size_t i = 0; i < paths.count && fd < 0; i++)
		fd = open_if_mapped(mapping, paths.items[i]);
	return fd;
}

static void add_stand_in(struct capture *capture, const char *name, struct build_id id)
{
	LOCK_SCOPE(&capture->lock);
	uint32_t index = interner_add(&capture->stand_in_names, name, strlen(name));
	if (index == capture->stand_ins.count)
		vector_push(&capture->stand_ins, (struct cache_entry){ id, xstrdup(name) });
	/* The file was rewritten between two runs, which a reader could not tell apart. No file has this id. */
	if (!build_id_equal(&capture->stand_ins.items[index].id, &id))
		capture->stand_ins.items[index].id = cache_key_from(name, strlen(name));
}

struct build_id capture_mapping(struct capture *capture, const struct captured_mapping *mapping)
{
	auto_close int fd = open_mapping(mapping);
	AUTO(elf_image_close) struct elf_image *image = NULL;
	if (fd < 0 || error_discard(elf_image_from_fd(fd, "", &image)))
		return (struct build_id){ 0 };
	struct cache_item item = { mapping->path, image->build_id, CACHE_CODE, CACHE_WHILE_ROOM };
	if (!item.id.size) {
		auto_free char *name = cache_stand_in_name(mapping->path, mapping->inode, mapping->inode_generation);
		item.id = cache_stand_in_of(&image->status);
		add_stand_in(capture, name, item.id);
	}
	if (is_wanted(capture, &item))
		add_job(capture, (struct job){ item, take_fd(&fd) });
	return image->build_id;
}

struct build_id capture_vdso(struct capture *capture)
{
	AUTO(elf_image_close) struct elf_image *image = NULL;
	if (error_discard(running_vdso_open(&image)))
		return (struct build_id){ 0 };
	struct cache_item item = { image->path, image->build_id, CACHE_VDSO, CACHE_WHILE_ROOM };
	if (is_wanted(capture, &item))
		note_outcome(capture, item.name, cache_store_bytes(capture->root, &item, image->bytes));
	return item.id;
}

static struct build_id capture_symbols(struct capture *capture, const char *name, struct build_id id, bool is_module)
{
	struct job job = { { name, id, CACHE_KALLSYMS, CACHE_WHILE_ROOM }, -1, is_module };
	if (is_wanted(capture, &job.item))
		add_job(capture, job);
	return id;
}

struct build_id capture_kernel(struct capture *capture)
{
	return capture_symbols(capture, KERNEL_NAME, running_kernel_build_id(), false);
}

struct build_id capture_module(struct capture *capture, const char *path)
{
	auto_free char *module = module_name_of(path);
	return capture_symbols(capture, path, running_module_build_id(module), true);
}

/* When the process started, or a little before. */
static time_t birth_of(int32_t pid)
{
	enum {
		FIELDS_AFTER_NAME = 20
	};
	auto_free char *line = file_text("/proc/%d/stat", pid);
	const char *field = line ? strrchr(line, ')') : NULL;
	for (int i = 0; field && i < FIELDS_AFTER_NAME; i++)
		field = strchr(field + 1, ' ');
	struct timespec uptime;
	clock_gettime(CLOCK_BOOTTIME, &uptime);
	return field ? time(NULL) - uptime.tv_sec + strtol(field, NULL, 10) / sysconf(_SC_CLK_TCK) - 2 : 0;
}

void capture_jit(struct capture *capture, int32_t pid)
{
	LOCK_SCOPE(&capture->lock);
	if (!capture->root || capture->jits.count == MOST_JITS)
		return;
	vector_for_each(jit, &capture->jits)
		if (jit->pid == pid)
			return;
	auto_free char *path = running_jit_map_path(pid), *process = xasprintf("/proc/%d", pid);
	struct stat status;
	if (!path || stat(process, &status))
		return;
	char *file_name = xstrdup(text_basename(path));
	*strrchr(path, '/') = '\0';
	int folder = open(path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	vector_push(&capture->jits, (struct jit){ pid, folder, file_name, status.st_uid, birth_of(pid) });
}

static void store_jit_map(struct capture *capture, const struct jit *jit)
{
	/* In /tmp, anyone may have put a file of that name, and so may an earlier process with the same id. */
	auto_close int found = openat(jit->folder, jit->file_name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	struct stat status;
	if (found < 0 || fstat(found, &status) || !S_ISREG(status.st_mode) || status.st_uid != jit->owner ||
	    status.st_mtime < jit->born || (uint64_t)status.st_size > cache_limit() / 4)
		return;
	auto_free char *path = xasprintf("/proc/self/fd/%d", found), *name = xasprintf("/tmp/perf-%d.map", jit->pid);
	CLEANUP(outbuf_deinit) struct outbuf text = { 0 };
	struct error *error = file_read(path, &text);
	struct cache_item item = { name, cache_key_from(text.data, text.size), CACHE_JIT_MAP, CACHE_WHILE_ROOM };
	if (!error)
		error = cache_store_bytes(capture->root, &item, (struct span){ (const uint8_t *)text.data, text.size });
	if (!error)
		add_stand_in(capture, name, item.id);
	note_outcome(capture, name, error);
}

void capture_finish(struct capture *capture, cache_entry_vector *stand_ins)
{
	if (!capture)
		return;
	vector_for_each(jit, &capture->jits) {
		if (stand_ins)
			store_jit_map(capture, jit);
		close_on_exit(&jit->folder);
		free(jit->file_name);
	}
	pthread_mutex_lock(&capture->lock);
	capture->finishing = true;
	pthread_cond_broadcast(&capture->changed);
	pthread_mutex_unlock(&capture->lock);
	if (capture->root)
		pthread_join(capture->copier, NULL);
	if (capture->stored)
		cache_trim(capture->root, capture->started - 1);
	while (stand_ins && capture->stand_ins.count)
		vector_push(stand_ins, vector_pop(&capture->stand_ins));
	cache_entry_vector_deinit(&capture->stand_ins);
	interner_deinit(&capture->stand_in_names);
	vector_deinit(&capture->jits);
	vector_deinit(&capture->jobs);
	interner_deinit(&capture->seen);
	kallsyms_text_close(&capture->kallsyms);
	free(capture->root);
	free(capture);
}
