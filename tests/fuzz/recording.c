/*
 * perf.data in every form, through the commands that read it. The input is a recording and one more byte, whose two
 * high bits say how the recording arrives, and whose others pick the command.
 */
#include <zstd.h>

#include "builtin.h"
#include "tests/fuzz/fuzz.h"
#include "util/abi/record.h"
#include "util/base/text.h"
#include "util/data/format.h"

enum {
	THROUGH_PIPE = 1 << 6,
	/* Changes to compressed bytes reach little, so the target compresses the records of a pipe itself. */
	COMPRESSED = 1 << 7,
	PIECE_SIZE = 301,
};

#define NAMES " --kallsyms kallsyms --ignore-vmlinux"

/* Each command line goes on with the recording's path. */
static const struct reader {
	int (*run)(int argc, char **argv);
	const char *line;
} readers[] = {
	{ cmd_script, "script --header -I --show-mmap-events --show-task-events --show-lost-events" NAMES " -i" },
	{ cmd_script, "script -F +srcline,+misc,+insn,+dsoff --deltatime" NAMES " -i" },
	{ cmd_script, "script -F ip,sym,addr,data_src,weight,iregs,brstack,brstacksym,phys_addr" NAMES " -i" },
	{ cmd_script, "script --header -I --time 10%-90% --comms app" NAMES " -i" },
	{ cmd_report, "report --stdio" NAMES " -i" },
	{ cmd_report, "report --stdio --no-children -g folded -s pid,cpu,srcline,time,period" NAMES " -i" },
	{ cmd_report, "report --stdio --branch-history" NAMES " -i" },
	{ cmd_report, "report -D" NAMES " -i" },
	{ cmd_report, "report --mmaps" NAMES " -i" },
	{ cmd_export, "export --format pprof" NAMES " -i" },
	{ cmd_export, "export --format firefox" NAMES " -i" },
	{ cmd_export, "export --format flamegraph" NAMES " -i" },
	{ cmd_annotate, "annotate --stdio" NAMES " -i" },
	{ cmd_trace, "trace -S -i" },
	{ cmd_evlist, "evlist -v --trace-fields -i" },
	{ cmd_buildid_list, "buildid-list -H -i" },
	{ cmd_script, "script --itrace=i2g4l4be -F +flags,+callindent" NAMES " -i" },
	{ cmd_script, "script --call-ret-trace" NAMES " -i" },
	{ cmd_report, "report --stdio -s srcline_from,addr_to,mispredict,cycles" NAMES " -i" },
	{ cmd_report, "report --stdio --butterfly main" NAMES " -i" },
	{ cmd_report, "report --stats -i" },
	{ cmd_export, "export --format folded" NAMES " -i" },
	{ cmd_diff, "diff" NAMES " baseline" },
	{ cmd_stat, "stat report -i" },
	{ cmd_stat, "stat report --per-core -j -i" },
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
	auto_free char *line = xasprintf("%s /proc/self/fd/%d", reader->line, fd);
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
	read_with(&readers[choice % THROUGH_PIPE % ARRAY_SIZE(readers)], fd);
	return 0;
}
