/*
 * perf.data in every form, through the commands that read it. The input is a recording and one more byte, whose low
 * half picks the command and whose high half says how the recording arrives.
 */
#include <zstd.h>

#include "builtin.h"
#include "tests/fuzz/fuzz.h"
#include "util/abi/record.h"
#include "util/base/text.h"
#include "util/data/format.h"

enum {
	THROUGH_PIPE = 1 << 4,
	/* Changes to compressed bytes reach little, so the target compresses the records of a pipe itself. */
	COMPRESSED = 1 << 5,
	PIECE_SIZE = 301,
};

#define NAMES " --kallsyms kallsyms --ignore-vmlinux"

static const struct reader {
	int (*run)(int argc, char **argv);
	const char *line;
} readers[16] = {
	{ cmd_script, "script --header -I --show-mmap-events --show-task-events --show-lost-events" NAMES },
	{ cmd_script, "script -F +srcline,+misc,+insn,+dsoff --deltatime" NAMES },
	{ cmd_script, "script -F ip,sym,addr,data_src,weight,iregs,brstack,brstacksym,phys_addr" NAMES },
	{ cmd_script, "script --header -I --time 10%-90% --comms app" NAMES },
	{ cmd_report, "report --stdio" NAMES },
	{ cmd_report, "report --stdio --no-children -g folded -s pid,cpu,srcline,time,period" NAMES },
	{ cmd_report, "report --stdio --branch-history" NAMES },
	{ cmd_report, "report -D" NAMES },
	{ cmd_report, "report --mmaps" NAMES },
	{ cmd_export, "export --format pprof" NAMES },
	{ cmd_export, "export --format firefox" NAMES },
	{ cmd_export, "export --format flamegraph" NAMES },
	{ cmd_annotate, "annotate --stdio" NAMES },
	{ cmd_trace, "trace -S" },
	{ cmd_evlist, "evlist -v --trace-fields" },
	{ cmd_buildid_list, "buildid-list -H" },
};

static void compress_records(struct span recording, struct outbuf *out)
{
	size_t header_size = MIN(recording.size, PIPE_HEADER_SIZE), room = ZSTD_compressBound(recording.size);
	auto_free uint8_t *packed = xmalloc(room);
	size_t size = ZSTD_compress(packed, room, recording.data + header_size, recording.size - header_size, 1);
	outbuf_bytes(out, recording.data, header_size);
	for (size_t at = 0; at < size; at += PIECE_SIZE) {
		size_t length = MIN(size - at, PIECE_SIZE);
		struct record_header header = { RECORD_COMPRESSED, 0, sizeof(header) + length };
		outbuf_bytes(out, &header, sizeof(header));
		outbuf_bytes(out, packed + at, length);
	}
}

/* Every input fits in a pipe's buffer. */
static int filled_pipe(struct span bytes)
{
	int ends[2];
	if (pipe(ends) || !write_all(ends[1], bytes.data, bytes.size))
		die("cannot store the input");
	close(ends[1]);
	return ends[0];
}

static void read_with(const struct reader *reader, int fd)
{
	auto_free char *line = xasprintf("%s -i /proc/self/fd/%d", reader->line, fd);
	char *words[32] = { 0 }, *rest = line;
	int count = 0;
	while (rest)
		words[count++] = strsep(&rest, " ");
	reader->run(count, words);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (!size)
		return 0;
	uint8_t choice = data[size - 1];
	struct span recording = { data, size - 1 };
	CLEANUP(outbuf_deinit) struct outbuf packed = { 0 };
	if (choice & COMPRESSED) {
		compress_records(recording, &packed);
		recording = (struct span){ (const uint8_t *)packed.data, packed.size };
	}
	auto_close int fd = choice & THROUGH_PIPE ? filled_pipe(recording) : fuzz_file(recording.data, recording.size);
	read_with(&readers[choice % ARRAY_SIZE(readers)], fd);
	return 0;
}
