/* One system call as it was seen, whatever captured it, and how it reads as text or JSON. */
#pragma once

#include "util/base/outbuf.h"
#include "util/syscall/catalog.h"

#define MAX_ERRNO 4095

/* What an argument points to or, for a descriptor, the name of its file. */
struct arg_data {
	uint32_t offset, size; /* in `bytes` */
	bool cut;
};

struct call {
	const struct syscall *syscall;
	uint64_t args[WIRE_ARGS];
	uint64_t start, end;
	int64_t result;
	uint32_t cpu;
	bool entered; /* otherwise the arguments and the start are unknown */
	bool returned;
	uint8_t has_data; /* a bit for each of `data` */
	struct arg_data data[WIRE_CWD + 1];
	struct outbuf bytes;
};

static inline void call_set_data(struct call *call, unsigned arg, const void *data, size_t size, bool cut)
{
	call->data[arg] = (struct arg_data){ call->bytes.size, size, cut };
	call->has_data |= 1 << arg;
	outbuf_bytes(&call->bytes, data, size);
}

/* `data` is NULL if there is none. */
static inline struct span call_data(const struct call *call, unsigned arg)
{
	if (!(call->has_data & 1 << arg))
		return (struct span){ 0 };
	const char *bytes = call->bytes.data ? call->bytes.data + call->data[arg].offset : "";
	return (struct span){ (const uint8_t *)bytes, call->data[arg].size };
}

static inline int result_error(int64_t result)
{
	return result < 0 && result >= -MAX_ERRNO ? (int)-result : 0;
}

/* The errno that the call failed with, or 0. */
static inline int call_error(const struct call *call)
{
	return call->returned && !(call->syscall->traits & SYSCALL_RESTORES_REGISTERS) ? result_error(call->result) : 0;
}

/* `dfd: CWD, filename: /tmp/x`. With `only_outputs`, just what the call filled in. */
void call_format_arguments(struct outbuf *out, const struct call *call, bool only_outputs);
/* `3`, `-1 ENOENT (No such file or directory)`, or `?` if it has not returned. */
void call_format_result(struct outbuf *out, const struct call *call);
/* The members "args", "files", "result" and "error", each after a comma. */
void call_format_json(struct outbuf *out, const struct call *call);

/* The path of an argument from the root, with "." and ".." folded. False if its directory is not known. */
bool call_absolute_path(const struct call *call, unsigned arg, struct outbuf *path);
/* Whether a path or a descriptor of the call names a file that fits the glob. */
bool call_touches(const struct call *call, const char *glob);

/* "ENOENT", or the number. */
void format_errno_name(struct outbuf *out, int number);
/* In double quotes, with C's escapes. */
void format_quoted(struct outbuf *out, struct span text);
/* As it is if nothing in it could be taken for the text around it, and otherwise quoted and escaped. */
void format_path(struct outbuf *out, struct span path);
