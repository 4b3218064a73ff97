/* Mappings and futexes. */
#include <elf.h>
#include <linux/futex.h>
#include <stddef.h>
#include <sys/mman.h>

#include "util/syscall/rules.h"

static const struct constant protections[] = {
	EXACTLY(0, "NONE"),
	FLAG(PROT_, READ),
	FLAG(PROT_, WRITE),
	FLAG(PROT_, EXEC),
	BITS(0x8, "SEM"),
	{ 0x10, 0x10, "BTI", EM_AARCH64 },
	{ 0x20, 0x20, "MTE", EM_AARCH64 },
	FLAG(PROT_, GROWSDOWN),
	FLAG(PROT_, GROWSUP),
	{ 0 },
};

static const struct constant map_flags[] = {
	FIELD(MAP_TYPE, MAP_, SHARED),
	FIELD(MAP_TYPE, MAP_, PRIVATE),
	FIELD(MAP_TYPE, MAP_, SHARED_VALIDATE),
	{ 8, MAP_TYPE, "DROPPABLE", 0 },
	FLAG(MAP_, FIXED),
	FLAG(MAP_, ANONYMOUS),
	{ 0x40, 0x40, "32BIT", EM_X86_64 },
	FLAG(MAP_, GROWSDOWN),
	FLAG(MAP_, DENYWRITE),
	FLAG(MAP_, EXECUTABLE),
	FLAG(MAP_, LOCKED),
	FLAG(MAP_, NORESERVE),
	FLAG(MAP_, POPULATE),
	FLAG(MAP_, NONBLOCK),
	FLAG(MAP_, STACK),
	FLAG(MAP_, HUGETLB),
	FLAG(MAP_, SYNC),
	FLAG(MAP_, FIXED_NOREPLACE),
	{ 0 },
};

static const struct constant remap_flags[] = {
	FLAG(MREMAP_, MAYMOVE),
	FLAG(MREMAP_, FIXED),
	FLAG(MREMAP_, DONTUNMAP),
	{ 0 },
};

static const struct constant sync_flags[] = {
	FLAG(MS_, ASYNC),
	FLAG(MS_, INVALIDATE),
	FLAG(MS_, SYNC),
	{ 0 },
};

static const struct constant lock_flags[] = {
	FLAG(MCL_, CURRENT),
	FLAG(MCL_, FUTURE),
	FLAG(MCL_, ONFAULT),
	{ 0 },
};

static const struct constant memfd_flags[] = {
	FLAG(MFD_, CLOEXEC),	  FLAG(MFD_, ALLOW_SEALING), FLAG(MFD_, HUGETLB),
	BITS(0x8, "NOEXEC_SEAL"), BITS(0x10, "EXEC"),	     { 0 },
};

static const struct constant memory_advice[] = {
	VALUE(, MADV_NORMAL),
	VALUE(, MADV_RANDOM),
	VALUE(, MADV_SEQUENTIAL),
	VALUE(, MADV_WILLNEED),
	VALUE(, MADV_DONTNEED),
	VALUE(, MADV_FREE),
	VALUE(, MADV_REMOVE),
	VALUE(, MADV_DONTFORK),
	VALUE(, MADV_DOFORK),
	VALUE(, MADV_MERGEABLE),
	VALUE(, MADV_UNMERGEABLE),
	VALUE(, MADV_HUGEPAGE),
	VALUE(, MADV_NOHUGEPAGE),
	VALUE(, MADV_DONTDUMP),
	VALUE(, MADV_DODUMP),
	VALUE(, MADV_WIPEONFORK),
	VALUE(, MADV_KEEPONFORK),
	VALUE(, MADV_COLD),
	VALUE(, MADV_PAGEOUT),
	VALUE(, MADV_POPULATE_READ),
	VALUE(, MADV_POPULATE_WRITE),
	VALUE(, MADV_HWPOISON),
	EXACTLY(24, "MADV_DONTNEED_LOCKED"),
	EXACTLY(25, "MADV_COLLAPSE"),
	EXACTLY(102, "MADV_GUARD_INSTALL"),
	EXACTLY(103, "MADV_GUARD_REMOVE"),
	{ 0 },
};

#define FUTEX_COMMAND 0x7f

static const struct constant futex_operations[] = {
	FIELD(FUTEX_COMMAND, FUTEX_, WAIT),
	FIELD(FUTEX_COMMAND, FUTEX_, WAKE),
	FIELD(FUTEX_COMMAND, FUTEX_, REQUEUE),
	FIELD(FUTEX_COMMAND, FUTEX_, CMP_REQUEUE),
	FIELD(FUTEX_COMMAND, FUTEX_, WAKE_OP),
	FIELD(FUTEX_COMMAND, FUTEX_, LOCK_PI),
	FIELD(FUTEX_COMMAND, FUTEX_, UNLOCK_PI),
	FIELD(FUTEX_COMMAND, FUTEX_, TRYLOCK_PI),
	FIELD(FUTEX_COMMAND, FUTEX_, WAIT_BITSET),
	FIELD(FUTEX_COMMAND, FUTEX_, WAKE_BITSET),
	FIELD(FUTEX_COMMAND, FUTEX_, WAIT_REQUEUE_PI),
	FIELD(FUTEX_COMMAND, FUTEX_, CMP_REQUEUE_PI),
	FIELD(FUTEX_COMMAND, FUTEX_, LOCK_PI2),
	FLAG(FUTEX_, PRIVATE_FLAG),
	FLAG(FUTEX_, CLOCK_REALTIME),
	{ 0 },
};

static const struct constant futex_bitsets[] = {
	VALUE(FUTEX_BITSET_, MATCH_ANY),
	{ 0 },
};

static struct arg_style unless_anonymous(struct arg_style usual, const uint64_t *args)
{
	return args[3] & MAP_ANONYMOUS ? (struct arg_style){ ARG_HIDDEN, NULL } : usual;
}

static struct arg_style if_moved(struct arg_style usual, const uint64_t *args)
{
	return args[3] & (MREMAP_FIXED | MREMAP_DONTUNMAP) ? usual : (struct arg_style){ ARG_HIDDEN, NULL };
}

/* Callers leave rubbish in the registers that an operation does not use. */
static struct arg_style futex_timeout(struct arg_style usual, const uint64_t *args)
{
	switch (args[1] & FUTEX_COMMAND) {
	case FUTEX_WAIT:
	case FUTEX_WAIT_BITSET:
	case FUTEX_WAIT_REQUEUE_PI:
	case FUTEX_LOCK_PI:
	case FUTEX_LOCK_PI2:
		return usual;
	case FUTEX_REQUEUE:
	case FUTEX_CMP_REQUEUE:
	case FUTEX_CMP_REQUEUE_PI:
	case FUTEX_WAKE_OP:
		return (struct arg_style){ ARG_UNSIGNED, NULL };
	default:
		return (struct arg_style){ ARG_HIDDEN, NULL };
	}
}

static struct arg_style futex_second_word(struct arg_style usual, const uint64_t *args)
{
	switch (args[1] & FUTEX_COMMAND) {
	case FUTEX_REQUEUE:
	case FUTEX_CMP_REQUEUE:
	case FUTEX_CMP_REQUEUE_PI:
	case FUTEX_WAIT_REQUEUE_PI:
	case FUTEX_WAKE_OP:
		return usual;
	default:
		return (struct arg_style){ ARG_HIDDEN, NULL };
	}
}

static struct arg_style futex_third_value(struct arg_style usual, const uint64_t *args)
{
	switch (args[1] & FUTEX_COMMAND) {
	case FUTEX_WAIT_BITSET:
	case FUTEX_WAKE_BITSET:
		return (struct arg_style){ ARG_CONSTANTS, futex_bitsets };
	case FUTEX_CMP_REQUEUE:
	case FUTEX_CMP_REQUEUE_PI:
	case FUTEX_WAKE_OP:
		return usual;
	default:
		return (struct arg_style){ ARG_HIDDEN, NULL };
	}
}

const struct arg_rule memory_rules[] = {
	{ RULE_RESULT, "mmap mmap2 mremap brk shmat map_shadow_stack", ARG_HEX, NULL, NULL },
	{ "addr", "m* get_mempolicy ptrace", ARG_HEX, NULL, NULL },
	{ "start", "*", ARG_HEX, NULL, NULL },
	{ "brk", "*", ARG_HEX, NULL, NULL },
	{ "new_addr", "mremap", ARG_HEX, NULL, if_moved },
	{ "prot", "*", ARG_CONSTANTS, protections, NULL },
	{ "flags", "mmap mmap2", ARG_CONSTANTS, map_flags, NULL },
	{ "fd", "mmap mmap2", ARG_FD, NULL, unless_anonymous },
	{ "*off", "mmap mmap2", ARG_HEX, NULL, unless_anonymous },
	{ "flags", "mremap", ARG_CONSTANTS, remap_flags, NULL },
	{ "flags", "msync", ARG_CONSTANTS, sync_flags, NULL },
	{ "flags", "mlockall", ARG_CONSTANTS, lock_flags, NULL },
	{ "flags", "memfd_create", ARG_CONSTANTS, memfd_flags, NULL },
	{ "behavior", "*madvise", ARG_CONSTANTS, memory_advice, NULL },
	{ "op", "futex futex_time64", ARG_CONSTANTS, futex_operations, NULL },
	{ "utime", "futex futex_time64", ARG_TIMESPEC, NULL, futex_timeout },
	{ "uaddr2", "futex futex_time64", ARG_HEX, NULL, futex_second_word },
	{ "val3", "futex futex_time64", ARG_UNSIGNED, NULL, futex_third_value },
	{ 0 },
};
