#include "util/data/recording.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>

#include "util/base/text.h"
#include "util/data/metadata.h"

enum {
	/* Before features were added, the header ended here. */
	SHORTEST_FILE_HEADER = offsetof(struct file_header, features),
	MOST_LEADING_RECORDS = 1 << 22,
};

static void swap_record(void *context, struct record_header *record)
{
	const struct recording *recording = context;
	const struct event *event = NULL;
	if (record->type < RECORD_FIRST_TOOL_TYPE && recording->events.count) {
		const struct event *first = recording->events.items[0];
		uint64_t id = __builtin_bswap64(record_word(record, sample_id_position(&first->attr)));
		event = intmap_get(&recording->events_by_id, id);
		event = event ? event : first;
		sample_swap(&event->attr, record);
	}
	record_swap_body(record, event ? sample_id_size(&event->attr) : 0);
}

/* Reads the 16 bytes that files and pipes share, and gives the header's size. */
static struct error *read_magic(struct recording *recording, const void *bytes, size_t size, uint64_t *header_size)
{
	struct cursor in = cursor_over(bytes, size, false);
	uint64_t magic = cursor_u64(&in);
	if (!size)
		return error_new("%s is empty", recording->path);
	if (size >= 8 && memcmp(bytes, "PERFFILE", 8) == 0)
		return error_new("%s is in the format of perf before 3.3, which is not supported", recording->path);
	if (magic != PERF_DATA_MAGIC && magic != __builtin_bswap64(PERF_DATA_MAGIC))
		return error_new("%s is not a perf.data file", recording->path);
	in.swap = recording->swapped = magic != PERF_DATA_MAGIC;
	*header_size = cursor_u64(&in);
	recording->is_pipe = *header_size == PIPE_HEADER_SIZE;
	stream_init(&recording->stream, recording->path, recording->swapped ? swap_record : NULL, recording);
	return cursor_ok(&in) ? NULL : error_new("%s is cut short inside its header", recording->path);
}

static struct file_section read_section(struct cursor *in)
{
	uint64_t offset = cursor_u64(in);
	return (struct file_section){ offset, cursor_u64(in) };
}

static struct cursor section_bytes(struct cursor file, struct file_section section)
{
	cursor_seek(&file, section.offset);
	return cursor_slice(&file, section.size);
}

static struct error *read_header(struct recording *recording, struct cursor file)
{
	struct file_header *header = &recording->header;
	header->magic = cursor_u64(&file);
	header->size = cursor_u64(&file);
	header->attr_size = cursor_u64(&file);
	header->attrs = read_section(&file);
	header->data = read_section(&file);
	header->event_types = read_section(&file);
	for (size_t i = 0; header->size >= sizeof(*header) && i < ARRAY_SIZE(header->features); i++)
		header->features[i] = cursor_u64(&file);
	/* A 32-bit big-endian writer stores the bitmap as 32-bit words. Every writer sets this feature. */
	if (recording->swapped && !(header->features[0] & BIT(FEATURE_HOSTNAME)))
		for (size_t i = 0; i < ARRAY_SIZE(header->features); i++)
			header->features[i] = header->features[i] << 32 | header->features[i] >> 32;
	if (!cursor_ok(&file))
		return error_new("%s is cut short inside its header", recording->path);
	if (header->size < SHORTEST_FILE_HEADER ||
	    header->attr_size < PERF_ATTR_SIZE_VER0 + sizeof(struct file_section))
		return error_new("%s: its header is damaged", recording->path);
	return NULL;
}

static struct error *read_attrs(struct recording *recording, struct cursor file)
{
	const struct file_header *header = &recording->header;
	struct cursor attrs = section_bytes(file, header->attrs);
	/* Sections that overlap could otherwise list the whole file as ids again and again. */
	uint64_t id_bytes = 0;
	while (cursor_left(&attrs) >= header->attr_size) {
		size_t size = header->attr_size - sizeof(struct file_section);
		struct span attr = { cursor_bytes(&attrs, size), size };
		struct cursor ids = section_bytes(file, read_section(&attrs));
		id_bytes += cursor_left(&ids);
		if (!cursor_ok(&ids) || id_bytes > cursor_left(&file))
			cursor_fail(&attrs);
		else
			TRY(metadata_add_event(recording, attr, ids));
	}
	if (!cursor_ok(&attrs))
		return error_new("%s: its list of events, at offset %" PRIu64 ", is cut or damaged", recording->path,
				 header->attrs.offset);
	return NULL;
}

static void keep_section(struct recording *recording, uint64_t feature, struct cursor bytes)
{
	if (cursor_ok(&bytes) && feature < FEATURE_COUNT)
		recording->features[feature] = (struct span){ bytes.start, cursor_left(&bytes) };
}

static void read_early_metadata(struct recording *recording, struct cursor file)
{
	const struct file_header *header = &recording->header;
	uint64_t start = header->attrs.offset + header->attrs.size;
	struct cursor gap = section_bytes(file, (struct file_section){ start, header->data.offset - start });
	if (cursor_u64(&gap) != EARLY_METADATA_MAGIC)
		return;
	for (uint64_t feature; (feature = cursor_u64(&gap));) {
		uint64_t size = cursor_u64(&gap);
		keep_section(recording, feature, cursor_slice(&gap, size));
		cursor_skip(&gap, -size % 8);
	}
}

/* False if some of them lie outside the file. */
static bool read_features(struct recording *recording, struct cursor file)
{
	const struct file_header *header = &recording->header;
	struct cursor table = file;
	cursor_seek(&table, header->data.offset);
	cursor_skip(&table, header->data.size);
	bool whole = true;
	for (unsigned feature = 0; feature < FEATURE_COUNT; feature++) {
		if (!(header->features[feature / 64] & BIT(feature % 64)))
			continue;
		struct cursor bytes = section_bytes(file, read_section(&table));
		whole &= cursor_ok(&table) && cursor_ok(&bytes);
		if (cursor_ok(&table))
			keep_section(recording, feature, bytes);
	}
	return whole;
}

static struct error *read_file(struct recording *recording, const struct mapped_file *mapped)
{
	uint64_t header_size = 0;
	TRY(read_magic(recording, mapped->data, mapped->size, &header_size));
	recording->modified = mapped->status.st_mtime;
	if (recording->is_pipe) {
		stream_add_file(&recording->stream, mapped, header_size, mapped->size - header_size, 0);
		return NULL;
	}
	struct cursor file = cursor_over(mapped->data, mapped->size, recording->swapped);
	TRY(read_header(recording, file));
	TRY(read_attrs(recording, file));
	read_early_metadata(recording, file);
	struct file_section data = recording->header.data;
	data.offset = MIN(data.offset, mapped->size);
	uint64_t present = mapped->size - data.offset;
	if (!data.size || data.size > present)
		stream_add_file(&recording->stream, mapped, data.offset, present, data.size ? data.size - present : 1);
	else
		stream_add_file(&recording->stream, mapped, data.offset, data.size, !read_features(recording, file));
	return NULL;
}

static struct error *map_file(struct recording *recording, int fd, const char *path, struct mapped_file **file)
{
	*file = arena_new(&recording->arena, struct mapped_file);
	vector_push(&recording->files, *file);
	return fd < 0 ? mapped_file_open(*file, path) : mapped_file_from_fd(*file, fd, path);
}

/* `record --threads` writes the header and side-band records to `data`, and each thread's records to `data.N`. */
static struct error *read_directory(struct recording *recording)
{
	CLEANUP(string_vector_deinit) string_vector names = { 0 };
	auto_free char *main_path = xasprintf("%s/data", recording->path);
	struct mapped_file *file;
	TRY(map_file(recording, -1, main_path, &file));
	TRY(read_file(recording, file));
	TRY(directory_list(recording->path, &names));
	vector_for_each(name, &names) {
		if (!text_after(*name, "data."))
			continue;
		auto_free char *path = xasprintf("%s/%s", recording->path, *name);
		TRY(map_file(recording, -1, path, &file));
		stream_add_file(&recording->stream, file, 0, file->size, 0);
	}
	return NULL;
}

static struct error *read_pipe(struct recording *recording, int *fd)
{
	uint8_t header[PIPE_HEADER_SIZE];
	uint64_t header_size = 0;
	ssize_t got = read_all(*fd, header, sizeof(header));
	if (got < 0)
		return error_errno(errno, "cannot read %s", recording->path);
	TRY(read_magic(recording, header, got, &header_size));
	if (!recording->is_pipe)
		return error_new("%s was recorded to a file, and cannot be read through a pipe: name the file with -i",
				 recording->path);
	fcntl(*fd, F_SETPIPE_SZ, 1 << 20);
	stream_set_descriptor(&recording->stream, take_fd(fd), sizeof(header));
	return NULL;
}

static bool ends_leading_records(uint32_t type)
{
	return type == PERF_RECORD_SAMPLE || type == RECORD_FINISHED_ROUND || type == RECORD_FINISHED_INIT ||
	       type == RECORD_AUXTRACE || type == RECORD_STAT;
}

/* Events and their names may be spread over all the records before the first sample. */
static struct error *read_leading_records(struct recording *recording)
{
	auto_vector VECTOR(const struct record_header *) records = { 0 };
	for (const struct record_header *record;
	     records.count < MOST_LEADING_RECORDS && (record = recording_next(recording));) {
		vector_push(&records, record);
		TRY(metadata_read_record(recording, record));
		if (ends_leading_records(record->type))
			break;
	}
	stream_replay(&recording->stream, records.items, records.count);
	return NULL;
}

struct error *recording_open_fd(int given_fd, const char *name, struct recording **result)
{
	auto_close int fd = given_fd;
	AUTO(recording_close) struct recording *recording = xnew(struct recording);
	recording->path = arena_strdup(&recording->arena, name);
	struct stat status;
	if (fstat(fd, &status))
		return error_errno(errno, "cannot read %s", name);
	if (S_ISDIR(status.st_mode)) {
		TRY(read_directory(recording));
	} else if (S_ISREG(status.st_mode)) {
		struct mapped_file *file;
		TRY(map_file(recording, fd, name, &file));
		TRY(read_file(recording, file));
	} else {
		TRY(read_pipe(recording, &fd));
	}
	TRY(read_leading_records(recording));
	TRY(metadata_finish(recording));
	*result = take_pointer(recording);
	return NULL;
}

struct error *recording_open(const char *path, struct recording **recording)
{
	bool standard_input = text_equal(path, "-");
	if (!standard_input)
		TRY(file_refuse_planted_fifo(path));
	int fd = standard_input ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	if (fd < 0 && errno == ENOENT && text_equal(path, "perf.data"))
		return error_new("there is no perf.data here: run 'perf record' first, or name a recording with -i");
	if (fd < 0)
		return error_errno(errno, "cannot open %s", path);
	return recording_open_fd(fd, standard_input ? "standard input" : path, recording);
}

void recording_close(struct recording *recording)
{
	stream_deinit(&recording->stream);
	vector_for_each(event, &recording->events)
		vector_deinit(&(*event)->ids);
	vector_for_each(file, &recording->files)
		mapped_file_close(*file);
	vector_deinit(&recording->events);
	vector_deinit(&recording->binaries);
	vector_deinit(&recording->files);
	intmap_deinit(&recording->events_by_id);
	arena_deinit(&recording->arena);
	free(recording);
}
