#include "util/live/synthesis.h"

#include <stdio.h>
#include <sys/mman.h>

#include "util/abi/sample.h"
#include "util/base/file.h"
#include "util/data/writer.h"
#include "util/elf/kernel.h"

enum {
	LONGEST_PATH = 4096
};

/* Appends the fixed part of a record, whose size need not be set, then a string if there is one, then the ending. */
static void put_record(const struct synthesis *synthesis, const void *fixed, size_t size, const char *text,
		       const struct sample *origin)
{
	struct outbuf *out = synthesis->out;
	size_t start = out->size;
	outbuf_bytes(out, fixed, size);
	if (text) {
		outbuf_bytes(out, text, strnlen(text, LONGEST_PATH - 1));
		outbuf_char(out, '\0');
	}
	record_close(out, start);
	out->size += sample_encode_id(origin, synthesis->attr, outbuf_reserve(out, sample_id_size(synthesis->attr)));
	record_close(out, start);
}

static void put_mapping(const struct synthesis *synthesis, const struct record_mmap2 *mapping, const char *path)
{
	put_record(synthesis, mapping, sizeof(*mapping), path,
		   &(struct sample){ .pid = mapping->pid, .tid = mapping->tid });
}

static void put_kernel_mapping(const struct synthesis *synthesis, uint64_t start, uint64_t size, uint64_t pgoff,
			       const char *path)
{
	struct record_mmap2 mapping = { { PERF_RECORD_MMAP2, PERF_RECORD_MISC_KERNEL }, -1, 0, start, size, pgoff };
	mapping.prot = PROT_READ | PROT_EXEC;
	mapping.flags = MAP_PRIVATE;
	put_mapping(synthesis, &mapping, path);
}

/* From a line such as "  01000000-023fbb1f : Kernel code", or 0. */
static uint64_t kernel_code_size(void)
{
	auto_free char *text = file_text("/proc/iomem");
	const char *line = text ? strstr(text, " : Kernel code") : NULL;
	while (line && line > text && line[-1] != '\n')
		line--;
	char *dash;
	uint64_t first = line ? strtoull(line, &dash, 16) : 0;
	return first && *dash == '-' ? strtoull(dash + 1, NULL, 16) + 1 - first : 0;
}

struct kernel_text {
	const char *first_symbol;
	uint64_t start, size;
};

/* The kernel takes 40 ms to list its symbols. The start comes early, and the size is usually known elsewhere. */
static struct kernel_text find_kernel_text(void)
{
	struct kernel_text text = { "_text" };
	FILE *symbols = fopen(RUNNING_KALLSYMS, "re");
	if (!symbols)
		return text;
	for (char line[1024]; !text.size && fgets(line, sizeof(line), symbols);) {
		char *rest;
		uint64_t address = strtoull(line, &rest, 16);
		const char *name = strlen(rest) > 3 ? text_trim(rest + 3) : "";
		if (!text.start && (text_equal(name, "_text") || text_equal(name, "_stext"))) {
			if (!address)
				break;
			text = (struct kernel_text){ name[1] == 's' ? "_stext" : "_text", address, kernel_code_size() };
		} else if (text.start && text_equal(name, "_etext")) {
			text.size = address - text.start;
		}
	}
	fclose(symbols);
	return text;
}

bool synthesize_kernel(const struct synthesis *synthesis)
{
	struct kernel_text text = find_kernel_text();
	auto_free char *path = xasprintf(KERNEL_NAME "%s", text.first_symbol);
	put_kernel_mapping(synthesis, text.start, text.size, text.start, path);
	CLEANUP(kernel_part_vector_deinit) kernel_part_vector modules = { 0 };
	running_modules(&modules);
	vector_for_each(module, &modules)
		if (module->start)
			put_kernel_mapping(synthesis, module->start, module->end - module->start, 0, module->name);
	return text.start;
}

void synthesize_comm(const struct synthesis *synthesis, pid_t pid, pid_t tid, const char *comm)
{
	struct record_comm record = { { PERF_RECORD_COMM }, pid, tid };
	put_record(synthesis, &record, sizeof(record), comm, &(struct sample){ .pid = pid, .tid = tid });
}

static void synthesize_thread(const struct synthesis *synthesis, pid_t pid, pid_t tid)
{
	auto_free char *comm = proc_comm(tid);
	pid_t parent = tid == pid ? (pid_t)proc_status_number(pid, "PPid") : pid;
	if (!comm || parent < 0)
		return;
	/* The flag says that the parent's mappings are not the child's. */
	struct record_task birth = { { PERF_RECORD_FORK, PERF_RECORD_MISC_FORK_EXEC }, pid, parent, tid, parent };
	put_record(synthesis, &birth, sizeof(birth), NULL, &(struct sample){ .pid = pid, .tid = tid });
	synthesize_comm(synthesis, pid, tid, comm);
}

/* Reads a number, and steps over the character after it. */
static uint64_t take_number(char **text, int base)
{
	uint64_t number = strtoull(*text, text, base);
	*text += **text != '\0';
	return number;
}

/* The kernel escapes a newline, but not a backslash, so a file may really have such a name. */
static void restore_newlines(char *path)
{
	static const char escape[] = "\\012";
	if (!strstr(path, escape) || access(path, F_OK) == 0)
		return;
	for (char *at = path; (at = strstr(at, escape));) {
		const char *rest = at + strlen(escape);
		*at++ = '\n';
		memmove(at, rest, strlen(rest) + 1);
	}
}

/* "55d0c8a24000-55d0c8a37000 r-xp 00004000 fe:00 1234    /usr/bin/dash" */
static void synthesize_mapping(const struct synthesis *synthesis, pid_t pid, char *line)
{
	struct record_mmap2 mapping = { { PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER }, pid, pid };
	mapping.start = take_number(&line, 16);
	mapping.length = take_number(&line, 16) - mapping.start;
	const char *mode = strsep(&line, " ");
	if (!line || strlen(mode) != 4 || (mode[2] != 'x' && !synthesis->data_mappings))
		return;
	mapping.header.misc |= mode[2] == 'x' ? 0 : PERF_RECORD_MISC_MMAP_DATA;
	mapping.prot =
		(mode[0] == 'r' ? PROT_READ : 0) | (mode[1] == 'w' ? PROT_WRITE : 0) | (mode[2] == 'x' ? PROT_EXEC : 0);
	mapping.flags = mode[3] == 's' ? MAP_SHARED : MAP_PRIVATE;
	mapping.pgoff = take_number(&line, 16);
	mapping.major = take_number(&line, 16);
	mapping.minor = take_number(&line, 16);
	mapping.inode = take_number(&line, 10);
	line += strspn(line, " ");
	restore_newlines(line);
	put_mapping(synthesis, &mapping, *line && !text_after(line, "[anon:") ? line : "//anon");
}

void synthesize_process(const struct synthesis *synthesis, pid_t pid, bool threads, bool mappings)
{
	auto_vector int_vector tids = { 0 };
	proc_list_tasks(pid, &tids);
	if (threads) {
		synthesize_thread(synthesis, pid, pid);
		vector_for_each(tid, &tids)
			if (*tid != pid)
				synthesize_thread(synthesis, pid, *tid);
	}
	/* A main thread that has ended lists no mappings, but the other threads do. */
	for (size_t i = 0; mappings && i < MIN(tids.count, 2); i++) {
		auto_free char *maps = file_text("/proc/%d/task/%d/maps", pid, tids.items[i]);
		mappings = !maps || !*maps;
		for (char *rest = maps, *line; (line = strsep(&rest, "\n"));)
			synthesize_mapping(synthesis, pid, line);
	}
}

void synthesize_lost(const struct synthesis *synthesis, const struct counter *counter, uint64_t count, uint64_t time)
{
	struct record_lost record = { { PERF_RECORD_LOST }, counter->id, count };
	struct sample origin = { .pid = counter->tid, .tid = counter->tid, .cpu = counter->cpu, .id = counter->id };
	origin.time = time;
	put_record(synthesis, &record, sizeof(record), NULL, &origin);
}

void synthesize_id_index(struct outbuf *out, const event_list *events)
{
	enum {
		WORDS_PER_ID = 4,
		IDS_PER_RECORD = 2000
	};
	auto_vector VECTOR(uint64_t) words = { 0 };
	vector_for_each(event, events) {
		vector_for_each(counter, &(*event)->counters) {
			uint64_t entry[WORDS_PER_ID] = { counter->id, counter_ring(counter), counter->cpu,
							 counter->tid };
			vector_append(&words, entry, WORDS_PER_ID);
		}
	}
	for (size_t done = 0, total = words.count / WORDS_PER_ID; done < total; done += IDS_PER_RECORD) {
		size_t start = record_open(out, RECORD_ID_INDEX, 0), count = MIN(total - done, IDS_PER_RECORD);
		outbuf_u64(out, count);
		outbuf_bytes(out, words.items + done * WORDS_PER_ID, count * WORDS_PER_ID * sizeof(uint64_t));
		record_close(out, start);
	}
}
