#include "util/data/tarball.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/statvfs.h>
#include <tar.h>
#include <zstd.h>

#include "util/base/file.h"
#include "util/base/parallel.h"
#include "util/base/text.h"

enum {
	BLOCK_SIZE = 512,
	CHUNK_SIZE = 128 << 10,
	MOST_MEMBERS = 1 << 18,
	ENTRY_SIZE = 4096, /* what a file or folder is taken to cost on disk */
	/* Large copies of an idle stack come near this. Only runs of one byte go beyond it. */
	LARGEST_EXPANSION = 1 << 14,
};

/* What even the smallest archive may unpack to. What is cut from binaries is holes, which cost only time. */
#define FREE_BYTES BIT(28)
#define FREE_BYTES_WITH_HOLES BIT(34)

struct tar_header {
	char name[100], mode[8], user[8], group[8], size[12], modified[12], checksum[8], type, link[100];
	char magic[6], version[2], rest[247];
};
_Static_assert(sizeof(struct tar_header) == BLOCK_SIZE, "a header is one block");

static unsigned checksum_of(struct tar_header header)
{
	memset(header.checksum, ' ', sizeof(header.checksum));
	unsigned sum = 0;
	for (size_t i = 0; i < sizeof(header); i++)
		sum += ((const uint8_t *)&header)[i];
	return sum;
}

/* In octal or, where that has no room, in binary after a mark. */
static void put_number(char *field, size_t width, uint64_t number)
{
	bool octal = number >> (3 * (width - 1)) == 0;
	for (size_t i = width - octal; i--; number >>= octal ? 3 : 8)
		field[i] = (char)(octal ? '0' + number % 8 : number % 256);
	if (!octal)
		field[0] = (char)0x80;
}

static uint64_t get_number(const char *field, size_t width)
{
	bool octal = !(field[0] & 0x80);
	uint64_t number = 0;
	for (size_t i = !octal; i < width && (!octal || (field[i] >= '0' && field[i] <= '7')); i++)
		number = octal ? number << 3 | (field[i] - '0') : number << 8 | (uint8_t)field[i];
	return number;
}

/* --- Writing --- */

struct tarball {
	int fd;
	const char *name;
	ZSTD_CCtx *compressor;
	uint64_t position;
	struct error *error;
	uint8_t chunk[CHUNK_SIZE];
};

struct tarball *tarball_new(int fd, const char *name)
{
	struct tarball *tarball = xnew(struct tarball);
	tarball->fd = fd;
	tarball->name = name;
	if (!(tarball->compressor = ZSTD_createCCtx()))
		die("out of memory");
	ZSTD_CCtx_setParameter(tarball->compressor, ZSTD_c_checksumFlag, 1);
	ZSTD_CCtx_setParameter(tarball->compressor, ZSTD_c_nbWorkers, (int)parallel_width());
	return tarball;
}

void tarball_free(struct tarball *tarball)
{
	ZSTD_freeCCtx(tarball->compressor);
	error_free(tarball->error);
	free(tarball);
}

static void compress(struct tarball *tarball, ZSTD_inBuffer in, ZSTD_EndDirective directive)
{
	for (size_t pending = 1; !tarball->error && (directive == ZSTD_e_end ? pending : in.pos < in.size);) {
		ZSTD_outBuffer out = { tarball->chunk, sizeof(tarball->chunk) };
		pending = ZSTD_compressStream2(tarball->compressor, &out, &in, directive);
		if (ZSTD_isError(pending))
			tarball->error = error_new("cannot write %s: %s", tarball->name, ZSTD_getErrorName(pending));
		else if (!write_all(tarball->fd, out.dst, out.pos))
			tarball->error = error_errno(errno, "cannot write %s", tarball->name);
	}
}

void tarball_write(struct tarball *tarball, const void *data, size_t size)
{
	compress(tarball, (ZSTD_inBuffer){ data, size }, ZSTD_e_continue);
	tarball->position += size;
}

void tarball_write_zeroes(struct tarball *tarball, uint64_t size)
{
	static const uint8_t zeroes[8 * BLOCK_SIZE];
	for (; size; size -= MIN(size, sizeof(zeroes)))
		tarball_write(tarball, zeroes, MIN(size, sizeof(zeroes)));
}

void tarball_begin(struct tarball *tarball, const char *name, uint64_t size, int64_t modified)
{
	struct tar_header header = { .type = REGTYPE, .magic = TMAGIC, .version = { '0', '0' } };
	snprintf(header.name, sizeof(header.name), "%s", name);
	put_number(header.mode, sizeof(header.mode), 0600);
	put_number(header.user, sizeof(header.user), 0);
	put_number(header.group, sizeof(header.group), 0);
	put_number(header.size, sizeof(header.size), size);
	put_number(header.modified, sizeof(header.modified), MAX(modified, 0));
	put_number(header.checksum, sizeof(header.checksum), checksum_of(header));
	tarball_write_zeroes(tarball, -tarball->position % BLOCK_SIZE);
	tarball_write(tarball, &header, sizeof(header));
}

struct error *tarball_finish(struct tarball *tarball)
{
	tarball_write_zeroes(tarball, -tarball->position % BLOCK_SIZE + 2 * BLOCK_SIZE);
	compress(tarball, (ZSTD_inBuffer){ 0 }, ZSTD_e_end);
	return take_pointer(tarball->error);
}

/* --- Reading --- */

struct reader {
	const char *path;
	int fd;
	ZSTD_DCtx *decompressor;
	ZSTD_inBuffer in;
	bool frame_ended;
	uint64_t allowed, allowed_with_holes; /* the bytes that may still be unpacked */
	uint8_t packed[CHUNK_SIZE], chunk[CHUNK_SIZE];
};

static void reader_close(struct reader *reader)
{
	ZSTD_freeDCtx(reader->decompressor);
	close_on_exit(&reader->fd);
	free(reader);
}
DEFINE_AUTO(reader_close, struct reader *)

static struct error *reader_open(const char *path, struct reader **opened)
{
	struct reader *reader = *opened = xnew(struct reader);
	reader->path = path;
	reader->fd = -1;
	if (!(reader->decompressor = ZSTD_createDCtx()))
		die("out of memory");
	struct stat status;
	TRY(file_open_regular(path, &reader->fd, &status));
	reader->allowed = FREE_BYTES + LARGEST_EXPANSION * (uint64_t)status.st_size;
	reader->allowed_with_holes = FREE_BYTES_WITH_HOLES + LARGEST_EXPANSION * (uint64_t)status.st_size;
	return NULL;
}

static struct error *spend(const struct reader *reader, uint64_t *allowed, uint64_t size)
{
	if (size > *allowed)
		return error_new("%s expands over %d times, which no archive does", reader->path, LARGEST_EXPANSION);
	*allowed -= size;
	return NULL;
}

static struct error *decompress_some(struct reader *reader, ZSTD_outBuffer *out)
{
	size_t before = out->pos, hint = ZSTD_decompressStream(reader->decompressor, out, &reader->in);
	if (ZSTD_isError(hint))
		return error_new("%s is damaged: %s", reader->path, ZSTD_getErrorName(hint));
	reader->frame_ended = !hint;
	if (out->pos > before || reader->in.pos < reader->in.size || reader->frame_ended)
		return NULL;
	ssize_t got = read_all(reader->fd, reader->packed, sizeof(reader->packed));
	if (got <= 0)
		return got ? error_errno(errno, "cannot read %s", reader->path)
			   : error_new("%s is cut short", reader->path);
	reader->in = (ZSTD_inBuffer){ reader->packed, got };
	return NULL;
}

static struct error *read_exactly(struct reader *reader, void *data, size_t size)
{
	for (ZSTD_outBuffer out = { data, size }; out.pos < size;)
		TRY(decompress_some(reader, &out));
	return NULL;
}

static bool is_header(const struct tar_header *header)
{
	return get_number(header->checksum, sizeof(header->checksum)) == checksum_of(*header);
}

bool tarball_detect(const char *path)
{
	auto_close int fd = -1;
	uint32_t magic;
	return !error_discard(file_open_regular(path, &fd, NULL)) &&
	       read_all(fd, &magic, sizeof(magic)) == sizeof(magic) && le32toh(magic) == ZSTD_MAGICNUMBER;
}

static bool is_plain_name(const char *name)
{
	return name[0] && name[0] != '/' && !strstr(name, "..") &&
	       !name[strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-/")];
}

static struct error *copy_out(struct reader *reader, int fd, uint64_t size, const char *target)
{
	for (uint64_t done = 0; done < size; done += CHUNK_SIZE) {
		size_t length = MIN(size - done, CHUNK_SIZE);
		TRY(read_exactly(reader, reader->chunk, ALIGN_UP(length, BLOCK_SIZE)));
		bool is_hole = !reader->chunk[0] && !memcmp(reader->chunk, reader->chunk + 1, length - 1);
		if (is_hole)
			continue;
		TRY(spend(reader, &reader->allowed, length));
		if (lseek(fd, (off_t)done, SEEK_SET) < 0 || !write_all(fd, reader->chunk, length))
			return error_errno(errno, "cannot write %s", target);
	}
	return ftruncate(fd, (off_t)size) ? error_errno(errno, "cannot write %s", target) : NULL;
}

static struct error *unpack_member(struct reader *reader, const struct tar_header *header, const char *directory)
{
	auto_free char *name = xstrndup(header->name, sizeof(header->name));
	uint64_t size = get_number(header->size, sizeof(header->size));
	if (header->type == DIRTYPE)
		return NULL;
	if (header->type != REGTYPE || !is_plain_name(name))
		return error_new("%s holds '%s', which perf archive would not have put there", reader->path, name);
	TRY(spend(reader, &reader->allowed_with_holes, size));
	for (const char *step = name; step; step = strchr(step + 1, '/'))
		TRY(spend(reader, &reader->allowed, ENTRY_SIZE));
	struct statvfs space;
	if (statvfs(directory, &space) == 0 && space.f_blocks && size > (uint64_t)space.f_bavail * space.f_frsize)
		return error_new("there is no room to unpack %s in %s: set TMPDIR", reader->path, directory);

	auto_free char *target = xasprintf("%s/%s", directory, name);
	auto_free char *folder = xstrndup(target, strrchr(target, '/') - target);
	TRY(directory_create(folder, 0700));
	auto_close int fd = -1;
	TRY(file_create(target, 0600, &fd));
	TRY(copy_out(reader, fd, size, target));
	struct timespec modified = { .tv_sec = (time_t)get_number(header->modified, sizeof(header->modified)) };
	futimens(fd, (struct timespec[]){ modified, modified });
	return NULL;
}

/* The frame's checksum comes after the blocks that end the tar file. */
static struct error *read_to_checksum(struct reader *reader)
{
	while (!reader->frame_ended) {
		ZSTD_outBuffer out = { reader->chunk, sizeof(reader->chunk) };
		TRY(decompress_some(reader, &out));
		TRY(spend(reader, &reader->allowed, out.pos));
	}
	return NULL;
}

struct error *tarball_unpack(const char *path, const char *directory)
{
	AUTO(reader_close) struct reader *reader = NULL;
	TRY(reader_open(path, &reader));
	for (size_t count = 0; count < MOST_MEMBERS; count++) {
		struct tar_header header;
		TRY(read_exactly(reader, &header, sizeof(header)));
		if (count && !header.name[0])
			return read_to_checksum(reader);
		if (!is_header(&header))
			return count ? error_new("%s is damaged", path)
				     : error_new("%s is compressed, but is no archive: unpack it with zstd -d", path);
		TRY(unpack_member(reader, &header, directory));
	}
	return error_new("%s holds more than %d files", path, MOST_MEMBERS);
}
