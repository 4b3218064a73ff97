/* checksum() spends its time in two inlined copies of mix(), one of which runs three times as often. */
#include <stdint.h>
#include <stdio.h>
#include <time.h>

#define INLINE static inline __attribute__((always_inline))

static volatile uint64_t divisor = 7;

INLINE uint64_t divide(uint64_t number)
{
	return number / divisor; /* the slow line */
}

INLINE uint64_t mix(uint64_t sum, int rounds)
{
	for (int i = 0; i < rounds; i++)
		sum = divide(sum | UINT64_C(1) << 63) + i;
	return sum;
}

static __attribute__((noinline)) uint64_t checksum(uint64_t sum)
{
	sum = mix(sum, 30000); /* often */
	if (!sum)
		puts("zero");
	return mix(sum, 10000); /* seldom */
}

int main(void)
{
	uint64_t sum = 1;
	while (clock() < CLOCKS_PER_SEC * 3 / 10)
		sum = checksum(sum);
	return !sum;
}
