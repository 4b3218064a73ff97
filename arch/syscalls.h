/*
 * The system calls of each architecture: their numbers, names and parameters, as the kernel declares
 * them. arch/generate-syscalls writes the tables; util/syscall gives the parameters their meaning.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct syscall_param {
	const char *type; /* in C: "unsigned int", "const char *" */
	const char *name;
};

struct syscall_prototype {
	const char *name;		    /* NULL for a number that is not in use */
	const struct syscall_param *params; /* ends with a NULL name */
};

struct syscall_abi {
	const struct syscall_prototype *calls; /* indexed by number */
	size_t count;
};

struct syscall_arch {
	uint16_t machine;	    /* EM_X86_64 or EM_AARCH64 */
	struct syscall_abi abis[2]; /* of 64-bit tasks, then of 32-bit tasks */
};

/* By the name that uname gives, or NULL. */
const struct syscall_arch *syscall_arch_find(const char *name);
