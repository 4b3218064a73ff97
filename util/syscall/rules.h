/*
 * What the parameters of system calls mean, as table rows. A parameter with no rule prints as its C
 * type suggests. Each rules-*.c holds the constants and the rules of one family of calls.
 */
#pragma once

#include <stdint.h>

/*
 * A name for the values whose `mask` bits equal `value`. Rows apply in order, each to bits that no
 * earlier row has named, so one table can mix flags with fields. A table ends with a NULL name.
 */
struct constant {
	uint64_t value;
	uint64_t mask;
	const char *name;
	uint16_t machine; /* if the row holds on only one architecture */
};

/* clang-format off */
#define BITS(value, name) { (value), (value), (name), 0 }
#define EXACTLY(value, name) { (value), UINT64_MAX, (name), 0 }
#define FLAG(prefix, name) BITS(prefix##name, #name)
#define VALUE(prefix, name) EXACTLY(prefix##name, #name)
#define FIELD(mask, prefix, name) { prefix##name, (mask), #name, 0 }
/* clang-format on */

enum arg_kind {
	ARG_HIDDEN,
	ARG_SIGNED,
	ARG_UNSIGNED,
	ARG_HEX,
	ARG_OCTAL,
	ARG_CONSTANTS,
	ARG_IOCTL,
	ARG_FD,
	ARG_DIRFD,
	/* The rest are pointers, to what is shown in their place if it could be copied. */
	ARG_PATH,
	ARG_STRING,
	ARG_STRINGS,
	ARG_BUFFER, /* the next argument is its size */
	ARG_IOVEC,  /* the next argument is their count */
	ARG_TIMESPEC,
	ARG_TIMESPEC32,
	ARG_SOCKADDR, /* the next argument is its size */
	ARG_MESSAGE,
	ARG_OPEN_HOW,
	ARG_CLONE_ARGS,
	/* These the call fills in. */
	ARG_OUT_PATH,
	ARG_OUT_BUFFER,
	ARG_OUT_IOVEC,
	ARG_OUT_MESSAGE,
	ARG_OUT_SOCKADDR, /* the next argument points to its size */
	ARG_OUT_FD_PAIR,
};

struct arg_style {
	enum arg_kind kind;
	const struct constant *constants;
};

/* For an argument whose meaning depends on the others: returns the style for this call. */
typedef struct arg_style arg_refiner(struct arg_style usual, const uint64_t *args);

#define RULE_RESULT "="

struct arg_rule {
	const char *param; /* a glob on its name, or RULE_RESULT */
	const char *calls; /* globs, separated by spaces */
	enum arg_kind kind;
	const struct constant *constants;
	arg_refiner *refine;
};

/* The first rule that fits is taken. Each table ends with a NULL param. */
extern const struct arg_rule file_rules[], ioctl_rules[], memory_rules[], net_rules[], process_rules[];

extern const struct constant open_flags[], file_modes[], resolve_flags[], clone_flags[], signals[], address_families[];
