/* The files that `perf archive` writes. */
#include "util/pipeline/archive.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	auto_close int fd = fuzz_file(data, size);
	auto_free char *path = xasprintf("/proc/self/fd/%d", fd);
	struct unpacked_archive archive = { 0 };
	error_discard(archive_unpack(path, &archive));
	archive_remove(&archive);
	return 0;
}
