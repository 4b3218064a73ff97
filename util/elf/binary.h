/*
 * A binary is something that code ran from: a file, the kernel, a module, the vdso or a JIT's memory. Making one
 * costs nothing; its file is found, checked against the build id and read on first use. Every function here may be
 * called from any thread, and what it returns lives as long as the `binaries`.
 *
 * A place in a binary is an *offset*, which does not depend on where a process mapped it:
 * - BINARY_FILE, BINARY_VDSO: the offset in the file, address - mapping start + pgoff;
 * - every other kind: the address at the time of the recording.
 */
#pragma once

#include <stdatomic.h>

#include "util/abi/build_id.h"
#include "util/base/error.h"
#include "util/base/vector.h"

enum binary_kind {
	BINARY_FILE,
	BINARY_VDSO,
	BINARY_KERNEL,
	BINARY_MODULE,
	BINARY_KERNEL_SYMBOL, /* one function that the kernel announced, such as a BPF program; `path` is its name */
	BINARY_JIT,	      /* anonymous executable memory; `path` is /tmp/perf-PID.map */
	BINARY_NO_CODE,	      /* [heap], [stack], //anon and the like: never opened */
};

/* What the recording says about a binary. */
struct binary_identity {
	enum binary_kind kind;
	const char *path; /* "[kernel.kallsyms]" for the kernel */
	struct build_id build_id;
	struct build_id stand_in;		  /* for a file without a build id: see cache_stand_in_of() */
	uint64_t device, inode, inode_generation; /* 0 where unknown; they tell rebuilt files apart */
	int32_t pid;				  /* BINARY_JIT; for a file, a process that mapped it, or 0 */
	uint64_t start, size;			  /* where the kernel, a module or a kernel symbol lay */
	const char *reference_symbol;		  /* BINARY_KERNEL: a symbol such as _text, or NULL, */
	uint64_t reference_address;		  /* and its address, which gives the KASLR slide */
	bool is_32_bit;		 /* BINARY_VDSO: a 64-bit kernel has one for each word size, under one name */
	const char *listed_path; /* the vmlinux or module file that the recorder found, or NULL */
	bool guest;		 /* it ran in a virtual machine: this host's files are not it */
};

struct binary_search_options {
	const char *symfs;    /* or NULL */
	const char *vmlinux;  /* -k, or NULL */
	const char *kallsyms; /* --kallsyms, or NULL */
	bool ignore_vmlinux;
	bool demangle;
	bool force; /* use JIT maps that belong to other users */
	/* From the recording's header, or NULL: where no build id is known, they tell whether it is foreign. */
	const char *hostname, *os_release, *arch;
	bool origin_unknown;	/* there is a recording, but it names no host: it may be from anywhere */
	int64_t written;	/* when the recording was last written, in seconds, or 0 if it is still being made */
	const char *archive;	/* the folder into which an archive was unpacked, or NULL */
	bool offline;		/* never wait for a debuginfod server */
	struct binaries *elder; /* or NULL: those of another recording, which outlive these and lend their kallsyms */
};

/* Data that higher layers keep per binary. */
enum binary_slot {
	BINARY_SLOT_SOURCE,
	BINARY_SLOT_CFI,
	BINARY_SLOT_COUNT,
};

struct binary {
	struct binary_identity identity;
	const char *short_name; /* for report's dso column: libc.so.6, [ext4], [JIT] tid 7 */
	atomic_uint prefetched; /* see util/pipeline/prefetch.h */
	struct binary_state *state;
};

struct symbol {
	uint64_t start, size; /* `start` is an offset */
	const char *raw_name;
	_Atomic(const char *) shown_name; /* read it through binary_symbol_name() */
};

/* The binaries of one recording. */
struct binaries;

struct binaries *binaries_new(const struct binary_search_options *options);
void binaries_free(struct binaries *binaries);
/* The one binary with this identity. Its strings are copied. */
struct binary *binaries_get(struct binaries *binaries, const struct binary_identity *identity);
/* Frees the binaries that were neither got nor kept since the last sweep. No other thread may use any meanwhile. */
void binaries_sweep(struct binaries *binaries);
void binary_keep(struct binary *binary);

/* Appends every binary made so far, in order of first sight. */
typedef VECTOR(struct binary *) binary_vector;
void binaries_list(struct binaries *binaries, binary_vector *list);

/* The path to show. The kernel and its modules go by "[NAME]", unless a file was listed or given with -k. */
const char *binary_long_name(struct binary *binary);
/* Reads the symbols now, so that a later look-up does not wait. */
void binary_load_symbols(struct binary *binary);
/* The symbol that covers the offset, or NULL. */
const struct symbol *binary_find_symbol(struct binary *binary, uint64_t offset);
/* Demangled on first use. Not yet escaped for a terminal. */
const char *binary_symbol_name(struct binary *binary, const struct symbol *symbol);
/* Why the binary has no names, with the fix, or NULL. */
const char *binary_problem(struct binary *binary);

/* The name as binary_symbol_name() would show it, for the caller to free, or NULL if that is the name as it is. */
char *binary_demangle(const struct binary *binary, const char *name);

/* The file that ran (for the kernel, its vmlinux), or NULL. See util/elf/image.h. */
struct elf_image *binary_image(struct binary *binary);
/* The file with its debug data, which may be the same one, or NULL. Finding it can mean a download. */
struct elf_image *binary_debug_image(struct binary *binary);
/* The file of debug data that this one shares with others through dwz, or NULL. */
struct elf_image *binary_shared_debug_image(struct binary *binary);
/* The lines of kallsyms or of a JIT map that the names come from, or none. */
struct span binary_symbol_list(struct binary *binary);

/* The address that the ELF file and its DWARF use for the offset. */
bool binary_link_address(struct binary *binary, uint64_t offset, uint64_t *address);
/* The bytes from the offset to the end of its segment. Empty if the code is not at hand. */
struct span binary_code(struct binary *binary, uint64_t offset);

/* The slot's data, made by `create` on first use and given to `destroy` at the end. */
void *binary_attachment(struct binary *binary, enum binary_slot slot, void *(*create)(struct binary *),
			void (*destroy)(void *));
