/* The files that `perf archive` writes. An input that is not compressed is a tar file, which the target packs. */
#include <stdio.h>
#include <tar.h>
#include <zstd.h>

#include "tests/fuzz/fuzz.h"
#include "util/data/tarball.h"

enum {
	BLOCK_SIZE = 512,
	CHECKSUM_OFFSET = 148,
	CHECKSUM_SIZE = 8,
	MAGIC_OFFSET = 257,
};

/* A changed header would otherwise never get past its checksum. */
static void mend_checksum(uint8_t *block)
{
	if (memcmp(block + MAGIC_OFFSET, TMAGIC, strlen(TMAGIC)) != 0)
		return;
	memset(block + CHECKSUM_OFFSET, ' ', CHECKSUM_SIZE);
	unsigned sum = 0;
	for (size_t i = 0; i < BLOCK_SIZE; i++)
		sum += block[i];
	snprintf((char *)block + CHECKSUM_OFFSET, CHECKSUM_SIZE, "%06o", sum);
}

static void pack(const uint8_t *data, size_t size, int fd)
{
	auto_free uint8_t *tar = xmemdup(data, size);
	for (size_t at = 0; at + BLOCK_SIZE <= size; at += BLOCK_SIZE)
		mend_checksum(tar + at);
	size_t room = ZSTD_compressBound(size);
	auto_free void *packed = xmalloc(room);
	fuzz_require(!ftruncate(fd, 0) && pwrite(fd, packed, ZSTD_compress(packed, room, tar, size, 1), 0) > 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	auto_close int fd = fuzz_file(data, size);
	auto_free char *path = xasprintf("/proc/self/fd/%d", fd);
	if (!tarball_detect(path))
		pack(data, size, fd);
	fuzz_require(!error_discard(directory_create("outer/inner", 0700)));
	error_discard(tarball_unpack(path, "outer/inner"));
	/* This fails if anything was put beside the folder. */
	fuzz_require(!error_discard(directory_remove("outer/inner")) && !rmdir("outer"));
	return 0;
}
