#include "util/pipeline/archive.h"

#include <errno.h>
#include <stdio.h>

#include "util/base/file.h"
#include "util/base/place.h"
#include "util/base/text.h"
#include "util/data/tarball.h"
#include "util/elf/cache.h"
#include "util/pipeline/hits.h"

#define RECORDING_NAME "perf.data"

struct packer {
	struct tarball *tarball;
	enum slimming slimming;
	int64_t modified;
	struct interner members;
};

/* False if the member is there already, as when one build has two paths. */
static bool begin_member(struct packer *packer, const struct build_id *key, const char *file_name, uint64_t size)
{
	auto_free char *name = cache_path(".", key, file_name);
	size_t known = packer->members.keys.count;
	if (interner_add(&packer->members, name, strlen(name)) < known)
		return false;
	tarball_begin(packer->tarball, name + strlen("./"), size, packer->modified);
	return true;
}

static void pack_part(struct packer *packer, const struct elf_image *image, const struct slim_plan *plan,
		      const struct range *part)
{
	uint64_t inside = part->start - plan->headers_offset;
	const void *bytes = inside < plan->headers.size ? (const void *)(plan->headers.data + inside)
							: image->bytes.data + part->start;
	tarball_write(packer->tarball, bytes, part->end - part->start);
}

static void pack_image(struct packer *packer, const struct build_id *key, const char *file_name,
		       const struct elf_image *image)
{
	if (!begin_member(packer, key, file_name, image->bytes.size))
		return;
	CLEANUP(slim_plan_deinit) struct slim_plan plan = { 0 };
	slim_plan_init(&plan, image, packer->slimming);
	uint64_t position = 0;
	vector_for_each(part, &plan.kept) {
		tarball_write_zeroes(packer->tarball, part->start - position);
		pack_part(packer, image, &plan, part);
		position = part->end;
	}
	tarball_write_zeroes(packer->tarball, plan.file_size - position);
}

static struct error *pack_binary(struct packer *packer, struct binary *binary)
{
	enum binary_kind kind = binary->identity.kind;
	struct build_id key = cache_key_of(&binary->identity);
	struct span list = binary_symbol_list(binary);
	if (list.size) {
		if (begin_member(packer, &key, kind == BINARY_JIT ? CACHE_JIT_MAP : CACHE_KALLSYMS, list.size))
			tarball_write(packer->tarball, list.data, list.size);
		return NULL;
	}
	const struct elf_image *code = binary_image(binary), *debug = binary_debug_image(binary);
	if (!code)
		return error_new("%s", binary_problem(binary) ?: "it lists no symbols");
	pack_image(packer, &key, kind == BINARY_VDSO ? CACHE_VDSO : CACHE_CODE, code);
	if (debug != code)
		pack_image(packer, &key, CACHE_DEBUG_DATA, debug);
	const struct elf_image *shared = packer->slimming == SLIM_NO_DWARF ? NULL : binary_shared_debug_image(binary);
	if (shared)
		pack_image(packer, &shared->build_id, CACHE_DEBUG_DATA, shared);
	return NULL;
}

/* It is read in pieces, because a mapping of it would all count as our memory. */
static struct error *pack_file(struct packer *packer, const char *path, const char *name)
{
	enum {
		PIECE_SIZE = 1 << 20
	};
	auto_close int fd = -1;
	struct stat status;
	TRY(file_open_regular(path, &fd, &status));
	auto_free void *piece = xmalloc(PIECE_SIZE);
	tarball_begin(packer->tarball, name, status.st_size, status.st_mtime);
	for (off_t left = status.st_size; left > 0; left -= PIECE_SIZE) {
		ssize_t size = MIN(left, PIECE_SIZE);
		if (read_all(fd, piece, size) != size)
			return error_new("%s changed while it was being read", path);
		tarball_write(packer->tarball, piece, size);
	}
	return NULL;
}

static struct error *pack_recording(struct packer *packer, const char *path)
{
	CLEANUP(string_vector_deinit) string_vector names = { 0 };
	if (error_discard(directory_list(path, &names)))
		return pack_file(packer, path, RECORDING_NAME);
	vector_for_each(name, &names) {
		auto_free char *file = xasprintf("%s/%s", path, *name),
			       *member = xasprintf(RECORDING_NAME "/%s", *name);
		if (text_after(*name, "data"))
			TRY(pack_file(packer, file, member));
	}
	return NULL;
}

static struct error *pack(struct session *session, struct packer *packer, size_t *binary_count)
{
	auto_vector binary_vector binaries = { 0 };
	TRY(hits_collect(session, &binaries));
	TRY(pack_recording(packer, session->archive.recording ?: session->recording->path));
	*binary_count = 0;
	vector_for_each(binary, &binaries) {
		struct error *error = pack_binary(packer, *binary);
		if (error)
			log_warning("the archive lacks %s: %s", (*binary)->identity.path, error->message);
		*binary_count += !error_discard(error);
	}
	return tarball_finish(packer->tarball);
}

static struct error *check_output(const char *input, const struct place *output)
{
	struct stat read;
	if (stat(input, &read) || !(S_ISREG(read.st_mode) || S_ISDIR(read.st_mode)))
		return error_new("cannot archive a pipe: save it to a file first");
	if (!output->exists)
		return NULL;
	TRY(refuse_overwriting(input, output->path));
	if (!S_ISREG(output->status.st_mode) || output->is_open_file)
		return error_new("will not replace %s, which is not a regular file", output->path);
	return NULL;
}

struct error *archive_write(struct session *session, const char *output, enum slimming slimming, size_t *binary_count)
{
	CLEANUP(place_deinit) struct place place = { 0 };
	auto_close int fd = -1;
	TRY(place_find(&place, output));
	TRY(check_output(session->recording->path, &place));
	TRY(place_start_draft(&place, &fd));
	AUTO(tarball_free) struct tarball *tarball = tarball_new(fd, output);
	struct packer packer = { tarball, slimming, session->recording->modified };
	struct error *error = pack(session, &packer, binary_count);
	interner_deinit(&packer.members);
	return error ?: place_publish(&place);
}

/* --- Reading --- */

static void remove_folder(void *folder)
{
	error_discard(directory_remove(folder));
}

struct error *archive_unpack(const char *path, struct unpacked_archive *archive)
{
	if (!tarball_detect(path))
		return NULL;
	/* Not /tmp, which is often held in memory. */
	const char *parent = getenv("TMPDIR");
	auto_free char *folder = xasprintf("%s/perf-archive-XXXXXX", parent && parent[0] ? parent : "/var/tmp");
	if (!mkdtemp(folder))
		return error_errno(errno, "cannot unpack %s in %s", path, folder);
	archive->recording = xasprintf("%s/" RECORDING_NAME, folder);
	archive->folder = take_pointer(folder);
	TRY(janitor_start(&archive->janitor, remove_folder, archive->folder));
	TRY(tarball_unpack(path, archive->folder));
	return access(archive->recording, F_OK) ? error_new("%s holds no " RECORDING_NAME, path) : NULL;
}

void archive_remove(struct unpacked_archive *archive)
{
	if (!archive->folder)
		return;
	remove_folder(archive->folder);
	janitor_finish(&archive->janitor);
	free(archive->folder);
	free(archive->recording);
	*archive = (struct unpacked_archive){ 0 };
}
