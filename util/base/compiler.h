/* Attributes and small macros that every layer uses. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define PRINTF_LIKE(format_index, first_argument) __attribute__((format(printf, format_index, first_argument)))
#define MUST_CHECK __attribute__((warn_unused_result))
#define PACKED __attribute__((packed))
/* A function that only prefetches needs this: gcc otherwise takes it to have no effect, and drops the calls. */
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define BIT(n) (UINT64_C(1) << (n))
#define ALIGN_UP(value, step) (((value) + (step)-1) / (step) * (step))
#define container_of(pointer, type, member) ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

/* These three evaluate their arguments twice. COMPARE gives -1, 0 or 1. */
#ifndef MIN
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#endif
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#define NSEC_PER_USEC UINT64_C(1000)
#define NSEC_PER_MSEC UINT64_C(1000000)
#define NSEC_PER_SEC UINT64_C(1000000000)

/* Words inside a recording can lie at any address. */
typedef uint64_t unaligned_u64 __attribute__((aligned(1)));
typedef uint32_t unaligned_u32 __attribute__((aligned(1)));
typedef uint16_t unaligned_u16 __attribute__((aligned(1)));

/* Bytes that someone else owns. */
struct span {
	const uint8_t *data;
	size_t size;
};

/* Extends the low `bits` bits of a number to 64. */
static inline uint64_t bits_extended(uint64_t number, unsigned bits, bool is_signed)
{
	unsigned shift = (64 - bits) & 63;
	return is_signed ? (uint64_t)((int64_t)(number << shift) >> shift) : number << shift >> shift;
}
