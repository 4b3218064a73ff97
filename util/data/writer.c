#include "util/data/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <zstd.h>

#include "util/base/arena.h"
#include "util/base/file.h"
#include "util/base/parallel.h"
#include "util/base/place.h"
#include "util/base/text.h"

enum {
	WRITTEN_FEATURES = FEATURE_PMU_CAPS + 1,
	LARGEST_RECORD = 65528,
	STRING_STEP = 64,
	FLUSH_SIZE = 256 << 10,
	LARGEST_ROUND = 4 << 20,
	/* Readers inflate a record into a buffer of the size that the header gives, after what was left of the last. */
	COMPRESSION_CHUNK = 512 << 10,
	INFLATION_BUFFER = 2 * COMPRESSION_CHUNK,
};

struct data_writer {
	int fd;
	char *name;
	bool is_pipe;
	struct place place; /* zeroed for a descriptor that was handed over */

	struct arena arena;
	VECTOR(struct written_event) events;
	struct outbuf features[WRITTEN_FEATURES];
	uint64_t present; /* one bit per feature */
	struct file_header header;
	bool begun;

	struct outbuf pending, packed;
	ZSTD_CCtx *compressor;
	int level;
	uint64_t round_interval, round_start, round_bytes;
	struct writer_totals totals;
};

size_t record_open(struct outbuf *out, uint32_t type, uint16_t misc)
{
	outbuf_bytes(out, &(struct record_header){ type, misc }, sizeof(struct record_header));
	return out->size - sizeof(struct record_header);
}

static void pad_from(struct outbuf *out, size_t start, size_t step)
{
	outbuf_repeat(out, '\0', ALIGN_UP(out->size - start, step) - (out->size - start));
}

void record_close(struct outbuf *out, size_t start)
{
	pad_from(out, start, 8);
	((struct record_header *)(out->data + start))->size = out->size - start;
}

void feature_put_string(struct outbuf *feature, const char *text)
{
	size_t length = strlen(text), size = ALIGN_UP(length + 1, STRING_STEP);
	outbuf_u32(feature, size);
	outbuf_bytes(feature, text, length);
	outbuf_repeat(feature, '\0', size - length);
}

struct data_writer *data_writer_to_pipe(int fd, const char *name)
{
	struct data_writer *writer = xnew(struct data_writer);
	writer->fd = fd;
	writer->name = xstrdup(name);
	writer->is_pipe = true;
	writer->round_interval = 100 * NSEC_PER_MSEC;
	return writer;
}

/* An earlier recording of that name is left alone until the new one has started. */
static struct error *open_file(struct data_writer *writer)
{
	struct place *place = &writer->place;
	const struct stat *found = &place->status;
	TRY(place_find(place, writer->name));
	writer->is_pipe = place->exists && !S_ISREG(found->st_mode);
	/* Whoever made an empty file for us may be holding it open. */
	bool is_made_for_us = place->exists && !found->st_size && found->st_uid == geteuid() && found->st_nlink == 1;
	if (!writer->is_pipe && !is_made_for_us && !place->is_open_file)
		return place_start_draft(place, &writer->fd);
	TRY(place_open(place, false, 0600, &writer->fd));
	return writer->is_pipe || !fchmod(writer->fd, 0600) ? NULL
							    : error_errno(errno, "cannot protect %s", writer->name);
}

struct error *data_writer_create(const char *path, struct data_writer **writer)
{
	if (text_equal(path, "-")) {
		if (isatty(STDOUT_FILENO))
			return error_new("will not write a recording to a terminal: redirect it, or give -o a file");
		*writer = data_writer_to_pipe(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3), "standard output");
		return NULL;
	}
	AUTO(data_writer_free) struct data_writer *created = data_writer_to_pipe(-1, path);
	TRY(open_file(created));
	*writer = take_pointer(created);
	return NULL;
}

void data_writer_free(struct data_writer *writer)
{
	place_deinit(&writer->place);
	close_on_exit(&writer->fd);
	free(writer->name);
	for (size_t i = 0; i < WRITTEN_FEATURES; i++)
		outbuf_deinit(&writer->features[i]);
	vector_deinit(&writer->events);
	arena_deinit(&writer->arena);
	outbuf_deinit(&writer->pending);
	outbuf_deinit(&writer->packed);
	ZSTD_freeCCtx(writer->compressor);
	free(writer);
}

bool data_writer_is_pipe(const struct data_writer *writer)
{
	return writer->is_pipe;
}

struct writer_totals data_writer_totals(const struct data_writer *writer)
{
	return writer->totals;
}

void data_writer_set_round_interval(struct data_writer *writer, uint64_t nanoseconds)
{
	writer->round_interval = nanoseconds;
}

/* --- Records --- */

static void emit(struct data_writer *writer, const void *bytes, size_t size)
{
	if (writer->totals.error_number)
		return;
	if (write_all(writer->fd, bytes, size))
		writer->totals.bytes += size;
	else
		writer->totals.error_number = errno;
}

/* The whole file is one zstd stream, flushed after each chunk so that what is on disk can be read. */
static void compress_chunk(struct data_writer *writer, const void *bytes, size_t size)
{
	ZSTD_inBuffer in = { bytes, size, 0 };
	struct outbuf *packed = &writer->packed;
	packed->size = 0;
	for (size_t left = 1; left;) {
		size_t start = record_open(packed, RECORD_COMPRESSED, 0),
		       room = LARGEST_RECORD - sizeof(struct record_header);
		ZSTD_outBuffer out = { outbuf_reserve(packed, room), room, 0 };
		left = ZSTD_compressStream2(writer->compressor, &out, &in, ZSTD_e_flush);
		if (ZSTD_isError(left))
			die("cannot compress %s: %s", writer->name, ZSTD_getErrorName(left));
		/* This record has no length of its own, so it cannot be padded. */
		packed->size += out.pos;
		((struct record_header *)(packed->data + start))->size = packed->size - start;
	}
	writer->totals.uncompressed += size;
	writer->totals.compressed += packed->size;
	emit(writer, packed->data, packed->size);
}

static void emit_records(struct data_writer *writer, const char *records, size_t size)
{
	if (!writer->compressor)
		emit(writer, records, size);
	/* Some readers want each chunk to hold whole records. */
	for (size_t start = 0, end = 0; writer->compressor && start < size; start = end) {
		while (end < size && end - start <= COMPRESSION_CHUNK - UINT16_MAX)
			end += ((const struct record_header *)(records + end))->size;
		compress_chunk(writer, records + start, end - start);
	}
}

void data_writer_flush(struct data_writer *writer)
{
	emit_records(writer, writer->pending.data, writer->pending.size);
	writer->pending.size = 0;
}

void data_writer_append(struct data_writer *writer, const void *records, size_t size)
{
	writer->round_bytes += size;
	if (writer->pending.size + size >= FLUSH_SIZE)
		data_writer_flush(writer);
	if (size >= FLUSH_SIZE / 2 && !writer->pending.size)
		emit_records(writer, records, size);
	else
		outbuf_bytes(&writer->pending, records, size);
}

uint64_t data_writer_append_plain(struct data_writer *writer, const void *bytes, size_t size)
{
	data_writer_flush(writer);
	uint64_t offset = writer->totals.bytes;
	writer->round_bytes += size;
	emit(writer, bytes, size);
	return offset;
}

void data_writer_end_round(struct data_writer *writer)
{
	uint64_t now = monotonic_nanoseconds();
	if (now - writer->round_start < writer->round_interval && writer->round_bytes < LARGEST_ROUND)
		return;
	/* Whoever reads a pipe holds records back until further rounds have passed, even empty ones. */
	if (!writer->round_bytes && !writer->is_pipe)
		return;
	struct record_header marker = { RECORD_FINISHED_ROUND, 0, sizeof(marker) };
	data_writer_append_plain(writer, &marker, sizeof(marker));
	writer->round_start = now;
	writer->round_bytes = 0;
}

/* --- Events and features --- */

void data_writer_add_event(struct data_writer *writer, const struct written_event *event)
{
	struct written_event copy = *event;
	copy.name = arena_strdup(&writer->arena, event->name);
	copy.group_name = arena_strdup(&writer->arena, event->group_name ?: "{anon_group}");
	copy.ids =
		event->id_count ? arena_memdup(&writer->arena, event->ids, event->id_count * sizeof(uint64_t)) : NULL;
	vector_push(&writer->events, copy);
}

struct outbuf *data_writer_feature(struct data_writer *writer, enum feature feature)
{
	writer->present |= BIT(feature);
	return &writer->features[feature];
}

void data_writer_add_build_id(struct data_writer *writer, const char *path, const struct build_id *id, uint16_t cpumode)
{
	struct outbuf *table = data_writer_feature(writer, FEATURE_BUILD_ID);
	size_t start = record_open(table, RECORD_BUILD_ID, cpumode | RECORD_MISC_BUILD_ID_SIZE);
	outbuf_u32(table, UINT32_MAX);
	outbuf_bytes(table, id->bytes, BUILD_ID_SIZE);
	outbuf_bytes(table, (uint8_t[4]){ id->size }, 4);
	outbuf_bytes(table, path, strlen(path) + 1);
	record_close(table, start);
	if (writer->begun && writer->is_pipe)
		data_writer_append_plain(writer, table->data + start, table->size - start);
}

void data_writer_compress(struct data_writer *writer, int level)
{
	writer->compressor = ZSTD_createCCtx();
	if (!writer->compressor)
		die("out of memory");
	writer->level = level;
	ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_compressionLevel, level);
}

static void describe_compression(struct data_writer *writer)
{
	enum {
		VERSION = 0,
		ZSTD = 1
	};
	if (!writer->compressor)
		return;
	const struct writer_totals *totals = &writer->totals;
	uint32_t ratio = totals->compressed ? (totals->uncompressed + totals->compressed / 2) / totals->compressed : 0;
	uint32_t words[] = { VERSION, ZSTD, writer->level, ratio, INFLATION_BUFFER };
	struct outbuf *feature = data_writer_feature(writer, FEATURE_COMPRESSION);
	feature->size = 0;
	outbuf_bytes(feature, words, sizeof(words));
}

/* Gives all attrs one size, which is the largest that any needs. */
static uint32_t level_attr_sizes(struct data_writer *writer)
{
	uint32_t size = offsetof(struct event_attr, config3);
	vector_for_each(event, &writer->events)
		size = MAX(size, event->attr.size);
	vector_for_each(event, &writer->events)
		event->attr.size = size;
	return size;
}

static void describe_events(struct data_writer *writer, uint32_t attr_size)
{
	struct outbuf *out = data_writer_feature(writer, FEATURE_EVENT_DESCRIPTIONS);
	uint32_t groups = 0;
	outbuf_u32(out, writer->events.count);
	outbuf_u32(out, attr_size);
	vector_for_each(event, &writer->events) {
		outbuf_bytes(out, &event->attr, attr_size);
		outbuf_u32(out, event->id_count);
		feature_put_string(out, event->name);
		outbuf_bytes(out, event->ids, event->id_count * sizeof(uint64_t));
		groups += event->group_size > 1;
	}
	if (!groups)
		return;
	out = data_writer_feature(writer, FEATURE_GROUPS);
	outbuf_u32(out, groups);
	vector_for_each(event, &writer->events) {
		if (event->group_size > 1) {
			feature_put_string(out, event->group_name);
			outbuf_u32(out, event - writer->events.items);
			outbuf_u32(out, event->group_size);
		}
	}
}

static void build_file_head(struct data_writer *writer, uint32_t attr_size, struct outbuf *out)
{
	struct file_header *header = &writer->header;
	*header = (struct file_header){ PERF_DATA_MAGIC, sizeof(*header), attr_size + sizeof(struct file_section) };
	outbuf_repeat(out, '\0', sizeof(*header));
	vector_for_each(event, &writer->events)
		outbuf_bytes(out, event->ids, event->id_count * sizeof(uint64_t));

	header->attrs = (struct file_section){ out->size, writer->events.count * header->attr_size };
	struct file_section ids = { sizeof(*header), 0 };
	vector_for_each(event, &writer->events) {
		ids = (struct file_section){ ids.offset + ids.size, event->id_count * sizeof(uint64_t) };
		outbuf_bytes(out, &event->attr, attr_size);
		outbuf_bytes(out, &ids, sizeof(ids));
	}

	outbuf_u64(out, EARLY_METADATA_MAGIC);
	for (unsigned feature = 0; feature < WRITTEN_FEATURES; feature++) {
		if (!(writer->present & BIT(feature)))
			continue;
		outbuf_u64(out, feature);
		outbuf_u64(out, writer->features[feature].size);
		outbuf_bytes(out, writer->features[feature].data, writer->features[feature].size);
		pad_from(out, 0, 8);
	}
	header->data.offset = out->size;
	memcpy(out->data, header, sizeof(*header));
}

static void put_feature_record(struct outbuf *out, uint64_t feature, const struct outbuf *bytes)
{
	size_t start = record_open(out, RECORD_FEATURE, 0);
	outbuf_u64(out, feature);
	outbuf_bytes(out, bytes->data, bytes->size);
	record_close(out, start);
}

/* In a pipe, this is where some readers look for a name, and many events' descriptions exceed one record. */
static void put_name_record(struct outbuf *out, const struct written_event *event)
{
	size_t start = record_open(out, RECORD_EVENT_UPDATE, 0);
	outbuf_u64(out, UPDATE_NAME);
	outbuf_u64(out, event->id_count ? event->ids[0] : 0);
	outbuf_bytes(out, event->name, strnlen(event->name, LARGEST_RECORD / 2));
	outbuf_char(out, '\0');
	record_close(out, start);
}

static bool fits_a_record(const struct outbuf *feature)
{
	return feature->size <= LARGEST_RECORD - sizeof(struct record_header) - sizeof(uint64_t);
}

static struct error *build_pipe_head(struct data_writer *writer, uint32_t attr_size, struct outbuf *out)
{
	outbuf_u64(out, PERF_DATA_MAGIC);
	outbuf_u64(out, PIPE_HEADER_SIZE);
	vector_for_each(event, &writer->events) {
		size_t start = record_open(out, RECORD_ATTR, 0);
		outbuf_bytes(out, &event->attr, attr_size);
		outbuf_bytes(out, event->ids, event->id_count * sizeof(uint64_t));
		if (out->size - start > LARGEST_RECORD)
			return error_new("%s is open on more threads and CPUs than a pipe can list: record to a file, "
					 "or use -a",
					 event->name);
		record_close(out, start);
	}
	for (unsigned feature = FEATURE_HOSTNAME; feature < WRITTEN_FEATURES; feature++)
		if ((writer->present & BIT(feature)) && fits_a_record(&writer->features[feature]))
			put_feature_record(out, feature, &writer->features[feature]);
	vector_for_each(event, &writer->events)
		put_name_record(out, event);

	const struct outbuf *tracing_data = &writer->features[FEATURE_TRACING_DATA];
	if (tracing_data->size) {
		/* hotspot's parser takes this record only without padding. */
		struct record_tracing_data record = { { RECORD_TRACING_DATA, 0, sizeof(record) },
						      ALIGN_UP(tracing_data->size, 8) };
		outbuf_bytes(out, &record, sizeof(record));
		outbuf_bytes(out, tracing_data->data, tracing_data->size);
		pad_from(out, out->size - tracing_data->size, 8);
	}
	outbuf_bytes(out, writer->features[FEATURE_BUILD_ID].data, writer->features[FEATURE_BUILD_ID].size);
	return NULL;
}

static struct error *write_failure(const struct data_writer *writer)
{
	int number = writer->totals.error_number;
	return number ? error_errno(number, "cannot write %s", writer->name) : NULL;
}

struct error *data_writer_begin(struct data_writer *writer)
{
	CLEANUP(outbuf_deinit) struct outbuf head = { 0 };
	uint32_t attr_size = level_attr_sizes(writer);
	describe_events(writer, attr_size);
	describe_compression(writer);
	if (writer->is_pipe)
		TRY(build_pipe_head(writer, attr_size, &head));
	else
		build_file_head(writer, attr_size, &head);
	emit(writer, head.data, head.size);
	writer->begun = true;
	writer->round_start = monotonic_nanoseconds();
	return write_failure(writer);
}

struct error *data_writer_publish(struct data_writer *writer)
{
	data_writer_flush(writer);
	TRY(write_failure(writer));
	struct place *place = &writer->place;
	if (!place->draft)
		return NULL;
	auto_free char *old = xasprintf("%s.old", place->name);
	struct stat found;
	if (fstatat(place->folder, place->name, &found, AT_SYMLINK_NOFOLLOW) == 0 && found.st_size &&
	    renameat(place->folder, place->name, place->folder, old))
		return error_errno(errno, "cannot rename %s to %s", writer->name, old);
	return place_publish(place);
}

static void write_file_tail(struct data_writer *writer)
{
	struct file_header header = writer->header;
	uint64_t data_end = writer->totals.bytes;
	describe_compression(writer);
	header.data.size = data_end - header.data.offset;
	header.features[0] = writer->present;

	CLEANUP(outbuf_deinit) struct outbuf table = { 0 }, sections = { 0 };
	uint64_t first_section = data_end + __builtin_popcountll(writer->present) * sizeof(struct file_section);
	for (unsigned feature = 0; feature < WRITTEN_FEATURES; feature++) {
		if (!(writer->present & BIT(feature)))
			continue;
		outbuf_u64(&table, first_section + sections.size);
		outbuf_u64(&table, writer->features[feature].size);
		outbuf_bytes(&sections, writer->features[feature].data, writer->features[feature].size);
	}
	outbuf_bytes(&table, sections.data, sections.size);
	emit(writer, table.data, table.size);
	if (!writer->totals.error_number && pwrite(writer->fd, &header, sizeof(header), 0) < 0)
		writer->totals.error_number = errno;
	/* The header then still says that records run to the end, so nothing else may follow them. */
	if (writer->totals.error_number && ftruncate(writer->fd, (off_t)data_end))
		log_verbose("cannot cut %s after its last whole record: %m", writer->name);
}

struct error *data_writer_finish(struct data_writer *writer)
{
	data_writer_flush(writer);
	if (!writer->is_pipe && !writer->totals.error_number)
		write_file_tail(writer);
	if (close(take_fd(&writer->fd)) && !writer->totals.error_number)
		writer->totals.error_number = errno;
	return write_failure(writer);
}
