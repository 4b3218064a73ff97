#include "util/base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>

#include "util/base/place.h"
#include "util/base/text.h"

enum {
	LARGEST_FILE_READ = 1 << 30,
};

struct error *file_open_regular(const char *path, int *fd, struct stat *status)
{
	/* Merely opening a device can act on it, so look first, and again in case the path changed meanwhile. */
	struct stat found;
	if (stat(path, &found))
		return error_errno(errno, "cannot open %s", path);
	if (S_ISREG(found.st_mode)) {
		auto_close int opened = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
		if (opened < 0 || fstat(opened, &found))
			return error_errno(errno, "cannot open %s", path);
		if (S_ISREG(found.st_mode)) {
			*fd = take_fd(&opened);
			if (status)
				*status = found;
			return NULL;
		}
	}
	return error_new("%s is not a regular file", path);
}

struct error *mapped_file_from_fd(struct mapped_file *file, int fd, const char *path)
{
	*file = (struct mapped_file){ 0 };
	if (fstat(fd, &file->status))
		return error_errno(errno, "cannot read %s", path);
	if (!file->status.st_size)
		return NULL;
	void *data = mmap(NULL, file->status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (data == MAP_FAILED)
		return error_errno(errno, "cannot map %s", path);
	file->data = data;
	file->size = file->status.st_size;
	return NULL;
}

struct error *mapped_file_open(struct mapped_file *file, const char *path)
{
	auto_close int fd = -1;
	*file = (struct mapped_file){ 0 };
	TRY(file_open_regular(path, &fd, NULL));
	return mapped_file_from_fd(file, fd, path);
}

void mapped_pages_release(struct span part)
{
	size_t into_page = (uintptr_t)part.data % getpagesize();
	madvise((void *)(part.data - into_page), part.size + into_page, MADV_DONTNEED);
}

void mapped_file_close(struct mapped_file *file)
{
	if (file->data)
		munmap((void *)file->data, file->size);
	*file = (struct mapped_file){ 0 };
}

/* A signal's handler should not allocate. But this fault is in a read of file data, not in the allocator. */
static char *file_mapped_at(const void *address)
{
	auto_free char *maps = file_text("/proc/self/maps");
	for (char *next = maps, *line; (line = strsep(&next, "\n"));) {
		char *rest;
		uintptr_t start = strtoull(line, &rest, 16), end = strtoull(rest + 1, &rest, 16);
		const char *path = strchr(rest, '/');
		if (path && (uintptr_t)address - start < end - start)
			return text_printable(path);
	}
	return NULL;
}

static void report_shrunken_file(int number, siginfo_t *fault, void *context)
{
	static atomic_flag reporting = ATOMIC_FLAG_INIT;
	while (atomic_flag_test_and_set(&reporting))
		pause();
	char *path = file_mapped_at(fault->si_addr);
	if (path)
		die("%s was cut short while it was being read", path);
	die_by_signal(number);
}

static void patch_shrunken_file(int number, siginfo_t *fault, void *context)
{
	static atomic_flag warned = ATOMIC_FLAG_INIT;
	int interrupted = errno;
	auto_free char *path = atomic_flag_test_and_set(&warned) ? NULL : file_mapped_at(fault->si_addr);
	if (path)
		log_warning("%s was cut short while it was being read, so its last samples may lack names or stacks",
			    path);
	char *page = (char *)fault->si_addr - (uintptr_t)fault->si_addr % getpagesize();
	if (fault->si_code != BUS_ADRERR || mmap(page, getpagesize(), PROT_READ | PROT_WRITE,
						 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED)
		die_by_signal(number);
	errno = interrupted;
}

void mapped_file_report_shrinking(void)
{
	sigaction(SIGBUS, &(struct sigaction){ .sa_sigaction = report_shrunken_file, .sa_flags = SA_SIGINFO }, NULL);
}

void mapped_file_survive_shrinking(void)
{
	sigaction(SIGBUS, &(struct sigaction){ .sa_sigaction = patch_shrunken_file, .sa_flags = SA_SIGINFO }, NULL);
}

struct error *file_read(const char *path, struct outbuf *contents)
{
	auto_close int fd = -1;
	TRY(file_open_regular(path, &fd, NULL));
	for (size_t start = contents->size; contents->size - start <= LARGEST_FILE_READ;) {
		char *end = outbuf_reserve(contents, 4096);
		size_t room = contents->capacity - contents->size - 1;
		ssize_t got = read_all(fd, end, room);
		if (got < 0)
			return error_errno(errno, "cannot read %s", path);
		contents->size += got;
		if ((size_t)got < room)
			return NULL;
	}
	return error_new("%s is larger than 1 GiB", path);
}

PRINTF_LIKE(1, 0) static char *file_vtext(const char *path_format, va_list arguments)
{
	char path[PATH_MAX];
	CLEANUP(outbuf_deinit) struct outbuf contents = { 0 };
	if (vsnprintf(path, sizeof(path), path_format, arguments) >= PATH_MAX ||
	    error_discard(file_read(path, &contents)))
		return NULL;
	outbuf_cstring(&contents);
	return xstrdup(text_trim(contents.data));
}

char *file_text(const char *path_format, ...)
{
	va_list arguments;
	va_start(arguments, path_format);
	char *text = file_vtext(path_format, arguments);
	va_end(arguments);
	return text;
}

int64_t file_number(int64_t fallback, const char *path_format, ...)
{
	va_list arguments;
	va_start(arguments, path_format);
	auto_free char *text = file_vtext(path_format, arguments);
	va_end(arguments);
	int64_t number;
	return text && text_to_i64(text, &number) ? number : fallback;
}

struct error *directory_list(const char *path, string_vector *names)
{
	DIR *directory = opendir(path);
	if (!directory)
		return error_errno(errno, "cannot list %s", path);
	size_t first = names->count;
	for (const struct dirent *entry; (entry = readdir(directory));)
		if (!text_equal(entry->d_name, ".") && !text_equal(entry->d_name, ".."))
			vector_push(names, xstrdup(entry->d_name));
	closedir(directory);
	if (names->count > first)
		qsort(names->items + first, names->count - first, sizeof(*names->items), text_compare_items);
	return NULL;
}

struct error *directory_create(const char *path, mode_t mode)
{
	if (mkdir(path, mode) == 0 || errno == EEXIST)
		return NULL;
	const char *slash = strrchr(path, '/');
	if (errno == ENOENT && slash && slash != path) {
		auto_free char *parent = xstrndup(path, slash - path);
		TRY(directory_create(parent, mode));
		if (mkdir(path, mode) == 0 || errno == EEXIST)
			return NULL;
	}
	return error_errno(errno, "cannot create %s", path);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *position)
{
	return remove(path);
}

struct error *directory_remove(const char *path)
{
	if (nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT) && errno != ENOENT)
		return error_errno(errno, "cannot remove %s", path);
	return NULL;
}

struct error *file_refuse_planted_fifo(const char *path)
{
	struct stat found;
	if (lstat(path, &found) == 0 && S_ISFIFO(found.st_mode) && is_strangers(&found))
		return error_new("%s is a FIFO that belongs to another user", path);
	return NULL;
}

static struct error *open_output(const char *path, bool append, mode_t mode, int *fd)
{
	CLEANUP(place_deinit) struct place place = { 0 };
	TRY(place_find(&place, path));
	struct error *error = place_open(&place, append, mode, fd);
	if (!error || error->number != EEXIST)
		return error;
	/* Several runs that start together may append to one new file. */
	error_free(error);
	place_deinit(&place);
	TRY(place_find(&place, path));
	return place_open(&place, append, mode, fd);
}

struct error *file_create(const char *path, mode_t mode, int *fd)
{
	return open_output(path, false, mode, fd);
}

struct error *file_append(const char *path, mode_t mode, int *fd)
{
	return open_output(path, true, mode, fd);
}

bool is_pipe(int fd)
{
	struct stat status;
	return fstat(fd, &status) == 0 && S_ISFIFO(status.st_mode);
}

bool write_all(int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written = write(fd, (const char *)data + done, size - done);
		if (written < 0 && errno != EINTR)
			return false;
		done += MAX(written, 0);
	}
	return true;
}

ssize_t read_all(int fd, void *data, size_t size)
{
	size_t done = 0;
	while (done < size) {
		ssize_t got = read(fd, (char *)data + done, size - done);
		if (got == 0)
			break;
		if (got < 0 && errno != EINTR)
			return -1;
		done += MAX(got, 0);
	}
	return (ssize_t)done;
}
