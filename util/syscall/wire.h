/*
 * What the BPF program and the tracer agree on. The tracer hands over a plan for each system call:
 * whether to report it, and which arguments to copy. The program answers with records, each a
 * header followed by unaligned pieces of copied data.
 */
#pragma once

#ifdef __bpf__
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned int uint32_t;
typedef unsigned long long uint64_t;
#else
#include <stdint.h>
#endif

enum {
	WIRE_ARGS = 6,
	WIRE_CWD = WIRE_ARGS,	  /* stands for an argument in a piece that names the working directory */
	WIRE_ABIS = 2,		  /* the native one, then that of 32-bit tasks */
	WIRE_NUMBERS = 1024,	  /* the last stands for every higher number */
	WIRE_STEPS = 5,		  /* renameat: two descriptors, two paths and the working directory */
	WIRE_FD_SLOTS = 16,	  /* descriptor names that both sides remember for each thread */
	WIRE_PIECE_MAX = 4096,	  /* PATH_MAX */
	WIRE_STRINGS_MAX = 16384, /* of argv, after which no further string is begun */
	WIRE_COMM_SIZE = 16,
	WIRE_CPUS = 8192,
};

enum wire_copy {
	COPY_END,
	COPY_FD,	   /* the name of the open file */
	COPY_CWD,	   /* the name of the working directory, always in full */
	COPY_STRING,	   /* up to a NUL */
	COPY_STRINGS,	   /* each string of a NULL-terminated array */
	COPY_FIXED,	   /* `limit` bytes */
	COPY_COUNTED,	   /* as many bytes as the next argument says */
	COPY_IOVEC,	   /* the buffers of an array of iovecs, joined; the next argument is their count */
	COPY_MESSAGE_NAME, /* the address in a msghdr */
	COPY_ROOM,	   /* nothing: notes the int, `limit` bytes in, that bounds an address copied out later */
	/* The rest are copied when the call has succeeded. */
	COPY_OUT_FIXED,
	COPY_OUT_RESULT,  /* as many bytes as the call returned */
	COPY_OUT_COUNTED, /* as many bytes as the int that the next argument points to */
	COPY_OUT_IOVEC,
	COPY_OUT_MESSAGE_NAME,
};

struct wire_step {
	uint8_t copy; /* enum wire_copy */
	uint8_t arg;
	uint16_t limit;
};

enum {
	PLAN_SELECTED = 1,
	PLAN_EXECS = 2,
	PLAN_FORKS = 4,
	PLAN_RENAMES = 8,
	PLAN_HAS_OUTPUTS = 16,
	PLAN_ENTRY_LOST = 32, /* the program's own note on a call in progress */
};

struct wire_plan {
	uint32_t flags;
	struct wire_step steps[WIRE_STEPS];
};

/* Fixed before the program is loaded, so the verifier drops the code that a run does not need. */
struct wire_config {
	uint64_t wake_bytes;	/* the backlog at which to wake the tracer */
	uint32_t pid_namespace; /* the inode of the tracer's: every id is given as seen from it */
	uint8_t everyone;	/* trace all but the excluded, not only the wanted */
	uint8_t one_command;	/* a single thread is wanted: stop looking once it is found */
	uint8_t inherit;
	uint8_t emit_calls;
	uint8_t tally_calls;
	uint8_t copy_buffers;
	uint8_t some_cpus;
	uint8_t cpus[WIRE_CPUS / 8];
	struct wire_plan plans[WIRE_ABIS * WIRE_NUMBERS];
};

/* Shared while the program runs. */
struct wire_shared {
	uint64_t lost;
	uint64_t renames;
	uint32_t running;
	uint32_t sleeping; /* the tracer wants to be woken */
	uint32_t command_found;
};

/* The values of the `wanted` map, whose keys are ids. */
enum wire_want {
	WANT_PROCESS = 1,
	WANT_THREAD,
	WANT_COMMAND, /* from its first successful execve on */
	WANT_EXCLUDED,
};

enum wire_kind {
	RECORD_ENTER, /* values: the arguments */
	RECORD_EXIT,  /* values: the result; the time of entry, or 0 if it was not seen */
	RECORD_TALLY, /* values as RECORD_EXIT: a call that the kernel's tallies could not hold */
	RECORD_EXEC,  /* values: the thread's former id */
	RECORD_NAME,  /* only brings a PIECE_COMM */
	RECORD_GONE,
};

enum {
	RECORD_COMPAT = 1,     /* a call of the 32-bit ABI */
	RECORD_INCOMPLETE = 2, /* an argument was not resident: it comes with a later record */
	RECORD_TENTATIVE = 4,  /* an attempt to start the command: it counts only if it returns */
};

struct wire_record {
	uint64_t time;
	uint32_t pid;
	uint32_t tid;
	uint32_t number;
	uint16_t cpu;
	uint8_t kind;
	uint8_t flags;
};

enum {
	WIRE_EXIT_VALUES = 2,
	WIRE_EXEC_VALUES = 1
};

enum wire_form {
	PIECE_BYTES,
	PIECE_CUT,	/* bytes, of which there were more */
	PIECE_COMM,	/* the thread's name, sent when it changes */
	PIECE_FD_KNOWN, /* the file is the one last sent for slot fd % WIRE_FD_SLOTS */
	PIECE_FD_NEW,	/* a struct wire_file, then NUL-terminated names from the leaf up */
	PIECE_END,
};

struct wire_piece {
	uint8_t form;
	uint8_t arg;
	uint16_t size;
};

enum {
	FILE_DELETED = 1,
	FILE_PSEUDO = 2, /* in no directory: a socket, a pipe, an anonymous inode */
	FILE_CUT = 4,	 /* the names stop short of the root */
};

struct wire_file {
	uint64_t inode;
	uint32_t magic; /* of its file system */
	uint32_t flags;
};

struct wire_tally_key {
	uint32_t tid;
	uint16_t call; /* its position in `plans` */
	uint16_t error;
};

struct wire_tally {
	uint64_t calls;
	uint64_t total, min, max;
	uint64_t squares_low, squares_high;
};
