/* The system calls of one architecture: what each argument means, and which calls the user asked for. */
#pragma once

#include "arch/syscalls.h"
#include "util/base/error.h"
#include "util/base/hash.h"
#include "util/syscall/rules.h"
#include "util/syscall/wire.h"

struct arg_spec {
	const char *name;
	uint8_t name_length;
	uint8_t bits; /* of the register that count: 16, 32 or 64 */
	struct arg_style style;
	arg_refiner *refine;
};

enum syscall_trait {
	SYSCALL_EXECS = 1 << 0,
	SYSCALL_FORKS = 1 << 1,
	SYSCALL_RENAMES = 1 << 2,
	SYSCALL_NEVER_RETURNS = 1 << 3,
	SYSCALL_RESTORES_REGISTERS = 1 << 4, /* sigreturn: its exit has no number, and its result is no error */
	SYSCALL_TAKES_PATH = 1 << 5,
	SYSCALL_OPENS = 1 << 6,
	SYSCALL_DUPLICATES = 1 << 7,
	SYSCALL_CLOSES = 1 << 8,
	SYSCALL_CLOSES_RANGE = 1 << 9,
	SYSCALL_FCNTL = 1 << 10,
	SYSCALL_IOCTL = 1 << 11,
	SYSCALL_MAY_UNSHARE = 1 << 12,
};

struct syscall {
	const char *name;
	uint32_t id; /* dense */
	uint32_t number;
	uint16_t machine;
	bool compat; /* of the 32-bit ABI */
	bool selected;
	unsigned traits;
	unsigned arg_count;
	struct arg_spec args[WIRE_ARGS], result;
};

struct syscall_catalog {
	const struct syscall_arch *arch;
	struct syscall *by_number[WIRE_ABIS][WIRE_NUMBERS];
	struct intmap beyond; /* calls with higher numbers */
	uint32_t count;
	bool unknown_selected;
	struct arena arena;
};

/* Every call starts out selected. */
struct syscall_catalog *syscall_catalog_new(const struct syscall_arch *arch);
void syscall_catalog_free(struct syscall_catalog *catalog);
DEFINE_AUTO(syscall_catalog_free, struct syscall_catalog *)

/*
 * Selects by names and globs, where "file" stands for the calls that take a path. From a word that starts with '!'
 * on, the words exclude. No word selects nothing.
 */
struct error *syscall_catalog_select(struct syscall_catalog *catalog, const string_vector *words) MUST_CHECK;

const struct syscall *syscall_catalog_add_unknown(struct syscall_catalog *catalog, bool compat, uint32_t number);

/* A number that the tables lack is a call named "syscall_NUMBER". */
static inline const struct syscall *syscall_catalog_find(struct syscall_catalog *catalog, bool compat, uint32_t number)
{
	const struct syscall *call = number < WIRE_NUMBERS ? catalog->by_number[compat][number] : NULL;
	return likely(call) ? call : syscall_catalog_add_unknown(catalog, compat, number);
}

/* Whether the name fits one of the globs, which are separated by spaces. */
bool name_fits_any(const char *globs, const char *name);
