#include "util/elf/locate.h"

#include <fcntl.h>
#include <libdeflate.h>
#include <linux/fs.h>
#include <lzma.h>
#include <sys/ioctl.h>
#include <sys/utsname.h>
#include <time.h>

#include "util/base/cursor.h"
#include "util/base/file.h"
#include "util/base/text.h"
#include "util/elf/cache.h"
#include "util/elf/debuginfod.h"
#include "util/elf/kernel.h"

#define DEBUG_ROOT "/usr/lib/debug"

enum {
	LARGEST_MINI_DEBUG_DATA = 256 << 20
};

static bool unknown_or_equal(const char *recorded, const char *ours)
{
	return !recorded || text_equal(recorded, ours);
}

void locator_init(struct locator *locator, const struct binary_search_options *options)
{
	*locator = (struct locator){ .options = *options, .root = options->symfs ?: "" };
	if (options->archive)
		vector_push(&locator->caches, xstrdup(options->archive));
	if (options->symfs)
		vector_push(&locator->caches, xasprintf("%s/.debug", options->symfs));
	char *own = !options->symfs || getenv(CACHE_VARIABLE) ? cache_directory() : NULL;
	if (own)
		vector_push(&locator->caches, own);

	struct utsname host;
	struct timespec uptime;
	uname(&host);
	clock_gettime(CLOCK_BOOTTIME, &uptime);
	locator->same_host = !options->origin_unknown && unknown_or_equal(options->hostname, host.nodename) &&
			     unknown_or_equal(options->arch, host.machine);
	locator->same_kernel = locator->same_host && unknown_or_equal(options->os_release, host.release);
	locator->same_boot =
		locator->same_kernel && (!options->written || options->written >= time(NULL) - uptime.tv_sec);
}

void locator_deinit(struct locator *locator)
{
	string_vector_deinit(&locator->caches);
}

static char *archived_file(const struct locator *locator, const struct binary_identity *identity, const char *file_name)
{
	struct build_id key = cache_key_of(identity);
	return locator->options.archive ? cache_find(locator->options.archive, &key, file_name) : NULL;
}

/* What was put in an archive for a binary was checked then. */
static struct elf_image *open_archived(const struct locator *locator, const struct binary_identity *identity,
				       const char *file_name)
{
	auto_free char *path = archived_file(locator, identity, file_name);
	struct elf_image *image;
	return path && !error_discard(elf_image_open(path, &image)) ? image : NULL;
}

static char *saved_file(const struct locator *locator, const struct binary_identity *identity, const char *file_name)
{
	vector_for_each(cache, &locator->caches) {
		char *path = cache_find(*cache, &identity->build_id, file_name);
		if (path)
			return path;
	}
	return archived_file(locator, identity, file_name);
}

char *locate_saved_list(const struct locator *locator, const struct binary_identity *identity)
{
	return saved_file(locator, identity, CACHE_KALLSYMS);
}

bool locator_is_running(const struct locator *locator, const struct binary_identity *identity)
{
	if (identity->guest || locator->options.symfs)
		return false;
	if (!identity->build_id.size)
		return identity->kind == BINARY_KERNEL ? locator->same_kernel : locator->same_boot;
	auto_free char *module = identity->kind == BINARY_MODULE ? module_name_of(identity->path) : NULL;
	struct build_id running = module ? running_module_build_id(module) : running_kernel_build_id();
	return build_id_equal(&running, &identity->build_id);
}

/* --- Trying one path after another --- */

struct search {
	const struct build_id *id; /* of size 0 if any file will do, or any with this checksum */
	const uint32_t *checksum;
	const char *section;	    /* one that the file should have, or NULL */
	struct elf_image *found;    /* ends the search */
	struct elf_image *fallback; /* a file without that section, but with a symbol table */
	bool saw_other_build;
};

static void consider(struct search *search, struct elf_image *image)
{
	bool matches = search->id->size
			       ? build_id_equal(search->id, &image->build_id)
			       : !search->checksum ||
					 *search->checksum == libdeflate_crc32(0, image->bytes.data, image->bytes.size);
	if (matches && (!search->section || elf_image_section(image, search->section))) {
		search->found = image;
	} else if (matches && !search->fallback && elf_image_section_of_type(image, SHT_SYMTAB)) {
		search->fallback = image;
	} else {
		if (!matches)
			log_verbose("%s is of another build", image->path);
		search->saw_other_build |= !matches;
		elf_image_close(image);
	}
}

/* Takes over the path, which may be NULL. */
static void try_path(struct search *search, char *path)
{
	struct elf_image *image;
	if (path && !search->found && !error_discard(elf_image_open(path, &image)))
		consider(search, image);
	free(path);
}

static void try_caches(struct search *search, const struct locator *locator, const char *file_name)
{
	vector_for_each(cache, &locator->caches)
		if (!search->found)
			try_path(search, cache_find(*cache, search->id, file_name));
}

static void try_debug_root(struct search *search, const struct locator *locator, const char *suffix)
{
	char text[BUILD_ID_TEXT_SIZE];
	build_id_text(search->id, text);
	if (search->id->size)
		try_path(search,
			 xasprintf("%s" DEBUG_ROOT "/.build-id/%.2s/%s%s", locator->root, text, text + 2, suffix));
}

static void try_download(struct search *search, const struct locator *locator, enum download_kind kind)
{
	if (!search->found && !locator->options.offline)
		try_path(search, debuginfod_download(search->id, kind));
}

/* --- The file that ran --- */

bool file_has_inode(int fd, uint64_t inode, uint64_t generation)
{
	/* An overlay file system may set high bits of the number that the kernel recorded. */
	struct stat status;
	if (fstat(fd, &status) || (inode && (uint32_t)inode != (uint32_t)status.st_ino))
		return false;
	long found = 0;
	return !generation || ioctl(fd, FS_IOC_GETVERSION, &found) || !found || (uint32_t)found == (uint32_t)generation;
}

/* Without a build id, the inode and the clock are all that there is to go by. */
static bool has_changed(const struct locator *locator, const struct binary_identity *identity, int fd,
			const struct stat *status)
{
	struct build_id stand_in = cache_stand_in_of(status);
	if (identity->stand_in.size)
		return !build_id_equal(&stand_in, &identity->stand_in);
	return (locator->options.written && status->st_mtime > locator->options.written) ||
	       !file_has_inode(fd, identity->inode, identity->inode_generation);
}

static struct error *open_unidentified(const struct locator *locator, const struct binary_identity *identity,
				       const char *path, struct elf_image **image)
{
	bool trusted = locator->options.symfs;
	/* An inode that matches is evidence enough where the host is not named. */
	bool is_local = locator->same_host || (locator->options.origin_unknown && identity->inode);
	if (!trusted && (!is_local || identity->guest))
		return error_new(
			"it may have run on another machine, and the recording has no build id for it: name a copy of that machine's files with --symfs");
	auto_close int fd = -1;
	struct stat status;
	TRY(file_open_regular(path, &fd, &status));
	if (!trusted && has_changed(locator, identity, fd, &status))
		return error_new(
			"the file has changed since it ran, and the recording has no build id for it: record again, or use it as it is with --symfs /");
	return elf_image_from_fd(fd, path, image);
}

static struct error *locate_unidentified(const struct locator *locator, const struct binary_identity *identity,
					 struct elf_image **image)
{
	auto_free char *path = xasprintf("%s%s", locator->root, identity->path);
	struct error *error = open_unidentified(locator, identity, path, image);
	vector_for_each(cache, &locator->caches) {
		auto_free char *saved = error ? cache_find(*cache, &identity->stand_in, CACHE_CODE) : NULL;
		if (saved && !error_discard(elf_image_open(saved, image)))
			error_free(take_pointer(error));
	}
	if (error && identity->pid > 0 && !locator->options.written) {
		auto_free char *contained = xasprintf("/proc/%d/root%s", identity->pid, identity->path);
		if (!error_discard(open_unidentified(locator, identity, contained, image)))
			error_free(take_pointer(error));
	}
	return error;
}

static struct error *locate_file(const struct locator *locator, const struct binary_identity *identity,
				 struct elf_image **image)
{
	if (!identity->build_id.size)
		return locate_unidentified(locator, identity, image);
	struct search search = { .id = &identity->build_id };
	try_path(&search, xasprintf("%s%s", locator->root, identity->path));
	bool replaced = search.saw_other_build;
	if (locator->options.symfs)
		try_path(&search, xasprintf("%s/%s", locator->root, text_basename(identity->path)));
	try_caches(&search, locator, CACHE_CODE);
	if (identity->pid > 0 && !locator->options.symfs)
		try_path(&search, xasprintf("/proc/%d/root%s", identity->pid, identity->path));
	try_debug_root(&search, locator, identity->kind == BINARY_MODULE ? ".debug" : "");
	if (identity->kind == BINARY_FILE)
		try_download(&search, locator, DOWNLOAD_EXECUTABLE);
	if ((*image = search.found))
		return NULL;
	char text[BUILD_ID_TEXT_SIZE];
	return error_new("%s: add the file with build id %s by `perf buildid-cache -a FILE`",
			 replaced ? "the file has been replaced by another build" : "the file is not on this machine",
			 build_id_text(search.id, text));
}

static struct error *locate_vdso(const struct locator *locator, const struct binary_identity *identity,
				 struct elf_image **image)
{
	struct search search = { .id = &identity->build_id };
	struct elf_image *own;
	bool is_ours = locator->same_kernel && !identity->guest;
	if ((search.id->size || is_ours) && !error_discard(running_vdso_open(&own)))
		consider(&search, own);
	try_caches(&search, locator, CACHE_VDSO);
	*image = search.found;
	return *image ? NULL : error_new("it belongs to another kernel: run `perf archive` where it was recorded");
}

static struct error *open_named_vmlinux(const char *path, const struct build_id *id, struct elf_image **image)
{
	AUTO(elf_image_close) struct elf_image *named = NULL;
	TRY(elf_image_open(path, &named));
	char wanted[BUILD_ID_TEXT_SIZE], found[BUILD_ID_TEXT_SIZE];
	if (id->size && !build_id_equal(id, &named->build_id))
		return error_new("%s is not the kernel that ran: its build id is %s, not %s", path,
				 build_id_text(&named->build_id, found), build_id_text(id, wanted));
	*image = take_pointer(named);
	return NULL;
}

static struct error *locate_vmlinux(const struct locator *locator, const struct binary_identity *identity,
				    struct elf_image **image)
{
	static const char *const around_release[][2] = {
		{ "/boot/vmlinux-", "" },
		{ DEBUG_ROOT "/boot/vmlinux-", "" },
		{ DEBUG_ROOT "/boot/vmlinux-", ".debug" },
		{ DEBUG_ROOT "/lib/modules/", "/vmlinux" },
		{ "/lib/modules/", "/build/vmlinux" },
	};
	const struct binary_search_options *options = &locator->options;
	struct build_id id = identity->build_id;
	if (!id.size && locator_is_running(locator, identity))
		id = running_kernel_build_id();
	if (options->vmlinux && !options->ignore_vmlinux && !identity->guest)
		return open_named_vmlinux(options->vmlinux, &id, image);

	struct search search = { .id = &id, .section = ".symtab" };
	if (id.size && !options->ignore_vmlinux) {
		struct utsname host;
		uname(&host);
		for (size_t i = 0; i < ARRAY_SIZE(around_release); i++)
			try_path(&search, xasprintf("%s%s%s%s", locator->root, around_release[i][0],
						    options->os_release ?: host.release, around_release[i][1]));
		try_path(&search, xasprintf("%s/boot/vmlinux", locator->root));
		try_path(&search, xasprintf("%s/vmlinux", options->symfs ?: "."));
		try_debug_root(&search, locator, ".debug");
		try_caches(&search, locator, CACHE_CODE);
	}
	*image = search.found ?: search.fallback;
	if (search.found)
		elf_image_close(search.fallback);
	return *image ? NULL : error_new("no vmlinux of that build was found: name one with -k");
}

struct error *locate_code(const struct locator *locator, const struct binary_identity *identity,
			  struct elf_image **image)
{
	const struct binary_search_options *options = &locator->options;
	bool overridden = identity->kind == BINARY_KERNEL && (options->vmlinux || options->ignore_vmlinux);
	if (!overridden &&
	    (*image = open_archived(locator, identity, identity->kind == BINARY_VDSO ? CACHE_VDSO : CACHE_CODE)))
		return NULL;
	switch (identity->kind) {
	case BINARY_FILE:
	case BINARY_MODULE:
		return locate_file(locator, identity, image);
	case BINARY_VDSO:
		return locate_vdso(locator, identity, image);
	case BINARY_KERNEL:
		return locate_vmlinux(locator, identity, image);
	default:
		return error_new("this memory belongs to no file");
	}
}

/* --- Debug data --- */

static struct cursor section_cursor(struct elf_image *image, const char *name)
{
	struct span contents = elf_image_contents(image, elf_image_section(image, name));
	return cursor_over(contents.data, contents.size, image->swap);
}

static int directory_length(const char *path)
{
	return (int)(text_basename(path) - path);
}

struct elf_image *locate_debug_data(const struct locator *locator, const struct binary_identity *identity,
				    struct elf_image *code)
{
	struct elf_image *archived = open_archived(locator, identity, CACHE_DEBUG_DATA);
	if (archived)
		return archived;
	const char *recorded_path = identity->path;
	struct cursor link = section_cursor(code, ".gnu_debuglink");
	const char *name = cursor_string(&link), *root = locator->root;
	cursor_seek(&link, ALIGN_UP(cursor_position(&link), 4));
	uint32_t checksum = cursor_u32(&link);
	struct search search = { .id = &code->build_id, .checksum = &checksum, .section = ".debug_info" };

	try_debug_root(&search, locator, ".debug");
	if (name[0]) {
		int length = directory_length(recorded_path);
		try_path(&search, xasprintf("%.*s%s", directory_length(code->path), code->path, name));
		try_path(&search, xasprintf("%s%.*s%s", root, length, recorded_path, name));
		try_path(&search, xasprintf("%s%.*s.debug/%s", root, length, recorded_path, name));
		try_path(&search, xasprintf("%s" DEBUG_ROOT "%.*s%s", root, length, recorded_path, name));
	}
	if (search.id->size) {
		try_path(&search, xasprintf("%s%s.debug", root, recorded_path));
		try_path(&search, xasprintf("%s" DEBUG_ROOT "%s.debug", root, recorded_path));
		try_path(&search, xasprintf("%s" DEBUG_ROOT "%s", root, recorded_path));
		try_caches(&search, locator, CACHE_DEBUG_DATA);
		try_caches(&search, locator, CACHE_CODE); /* it may have been saved before it was stripped */
	}
	if (code->type != ET_REL)
		try_download(&search, locator, DOWNLOAD_DEBUG_DATA);
	if (!search.found)
		return search.fallback;
	elf_image_close(search.fallback);
	return search.found;
}

struct elf_image *locate_shared_debug_data(const struct locator *locator, struct elf_image *debug)
{
	struct cursor link = section_cursor(debug, ".gnu_debugaltlink");
	const char *name = cursor_string(&link);
	struct build_id id = build_id_from(link.next, cursor_left(&link));
	/* A stripped file may have kept the link. */
	if (!id.size || !elf_image_section(debug, ".debug_info"))
		return NULL;
	struct search search = { .id = &id };
	auto_free char *real = realpath(debug->path, NULL);
	if (name[0] == '/')
		try_path(&search, xasprintf("%s%s", locator->root, name));
	else if (real)
		try_path(&search, xasprintf("%.*s%s", directory_length(real), real, name));
	try_debug_root(&search, locator, ".debug");
	try_caches(&search, locator, CACHE_DEBUG_DATA);
	try_download(&search, locator, DOWNLOAD_DEBUG_DATA);
	if (!search.found)
		log_warning("part of the debug data of %s is in %s, which %s: inlined functions may lack names",
			    debug->path, name, search.saw_other_build ? "is of another build" : "is missing");
	return search.found;
}

static struct error *unpack_mini_debug_data(struct span packed, const char *name, struct elf_image **image)
{
	for (size_t room = MIN(8 * packed.size, LARGEST_MINI_DEBUG_DATA); room <= LARGEST_MINI_DEBUG_DATA; room *= 2) {
		auto_free uint8_t *buffer = xmalloc(room);
		uint64_t memory_limit = LARGEST_MINI_DEBUG_DATA;
		size_t used = 0, size = 0;
		lzma_ret result = lzma_stream_buffer_decode(&memory_limit, 0, NULL, packed.data, &used, packed.size,
							    buffer, &size, room);
		if (result == LZMA_OK)
			return elf_image_from_memory(take_pointer(buffer), size, name, image);
		if (result != LZMA_BUF_ERROR)
			return error_new("%s is damaged", name);
	}
	return error_new("%s is too large", name);
}

struct elf_image *locate_mini_debug_data(struct elf_image *code)
{
	struct span packed = elf_image_contents(code, elf_image_section(code, ".gnu_debugdata"));
	if (!packed.size)
		return NULL;
	auto_free char *name = xasprintf(".gnu_debugdata of %s", code->path);
	struct elf_image *image = NULL;
	struct error *error = unpack_mini_debug_data(packed, name, &image);
	if (error)
		log_warning("%s", error->message);
	error_free(error);
	return image;
}

/* --- JIT maps --- */

struct error *locate_jit_map(const struct locator *locator, const struct binary_identity *identity, char **path)
{
	const struct binary_search_options *options = &locator->options;
	if ((*path = saved_file(locator, identity, CACHE_JIT_MAP)))
		return NULL;
	if (!options->symfs && (!locator->same_host || identity->guest))
		return error_new("the JIT ran on another machine: run `perf archive` there");

	auto_free char *live = options->written ? NULL : running_jit_map_path(identity->pid);
	auto_free char *candidate = live ? take_pointer(live) : xasprintf("%s%s", locator->root, identity->path);
	struct statx status;
	if (statx(AT_FDCWD, candidate, AT_SYMLINK_NOFOLLOW, STATX_UID | STATX_BTIME, &status))
		return error_new(
			"the JIT wrote no %s: run node with --perf-basic-prof, java with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit, or python with -X perf",
			identity->path);
	if (!options->symfs && !options->force) {
		if (status.stx_uid != 0 && status.stx_uid != geteuid())
			return error_new("%s belongs to another user: use it anyway with -f", candidate);
		if (options->written && (status.stx_mask & STATX_BTIME) && status.stx_btime.tv_sec > options->written &&
		    !locator->same_boot)
			return error_new("%s is from a later process with that id: use it anyway with -f", candidate);
	}
	*path = take_pointer(candidate);
	return NULL;
}
