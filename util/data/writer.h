/*
 * Writes perf.data (see format.h), as a file or in the pipe format:
 *
 *	create; add events and features; begin; publish; append records and end rounds; more features; finish
 *
 * The first failure sticks: later writes do nothing, and data_writer_finish() reports it.
 */
#pragma once

#include "util/abi/record.h"
#include "util/base/cleanup.h"
#include "util/base/outbuf.h"
#include "util/data/format.h"

struct data_writer;

/*
 * A file of mode 0600, which takes its name only at data_writer_publish(). The path "-", a FIFO and a device get the
 * pipe format.
 */
struct error *data_writer_create(const char *path, struct data_writer **writer) MUST_CHECK;
/* The pipe format, to a descriptor that the writer takes over. */
struct data_writer *data_writer_to_pipe(int fd, const char *name);
/* Removes a file that was never published. */
void data_writer_free(struct data_writer *writer);
DEFINE_AUTO(data_writer_free, struct data_writer *)

bool data_writer_is_pipe(const struct data_writer *writer);

/* The writer keeps copies. */
struct written_event {
	struct event_attr attr;
	const char *name;
	const uint64_t *ids;
	size_t id_count;
	uint32_t group_size;	/* in a group's leader, itself included; otherwise 0 */
	const char *group_name; /* or NULL */
};

void data_writer_add_event(struct data_writer *writer, const struct written_event *event);

/* The feature's bytes, for the caller to append to. A pipe carries only what is there at data_writer_begin(). */
struct outbuf *data_writer_feature(struct data_writer *writer, enum feature feature);
void feature_put_string(struct outbuf *feature, const char *text);
/* Adds to the table of build ids, also in a pipe. `cpumode` is PERF_RECORD_MISC_KERNEL or _USER. */
void data_writer_add_build_id(struct data_writer *writer, const char *path, const struct build_id *id,
			      uint16_t cpumode);

/* Compresses the records that follow data_writer_begin() with zstd, at a level from 1 to 22. */
void data_writer_compress(struct data_writer *writer, int level);
/* The least time between two round markers. It is 100 ms unless set. */
void data_writer_set_round_interval(struct data_writer *writer, uint64_t nanoseconds);

/* Writes all that comes before the records. */
struct error *data_writer_begin(struct data_writer *writer) MUST_CHECK;
/* Gives the file its name. An earlier file of that name becomes NAME.old. */
struct error *data_writer_publish(struct data_writer *writer) MUST_CHECK;

/* Appends whole records. */
void data_writer_append(struct data_writer *writer, const void *records, size_t size);
/* Appends bytes that are never compressed, such as an AUXTRACE record or its payload. Gives their offset. */
uint64_t data_writer_append_plain(struct data_writer *writer, const void *bytes, size_t size);
/*
 * Says that every ring has been emptied once more. If the interval is over, or much has been appended, this writes
 * FINISHED_ROUND and hands everything to the kernel, where it survives our death.
 */
void data_writer_end_round(struct data_writer *writer);
void data_writer_flush(struct data_writer *writer);

struct writer_totals {
	uint64_t bytes;			   /* all that was written */
	uint64_t uncompressed, compressed; /* the records that went into zstd, and what came out */
	int error_number;		   /* of the first failure, or 0 */
};

struct writer_totals data_writer_totals(const struct data_writer *writer);
/* Writes the features and the final header, and closes the descriptor. */
struct error *data_writer_finish(struct data_writer *writer) MUST_CHECK;

/* For building records: appends a header, and later pads the record to 8 and fills in its size. */
size_t record_open(struct outbuf *out, uint32_t type, uint16_t misc);
void record_close(struct outbuf *out, size_t start);
