/* Two levels of inlined calls under one real function. */
#define ALWAYS_INLINE static inline __attribute__((always_inline))

void shell(long count);

volatile unsigned long sink;

ALWAYS_INLINE void stir(long count)
{
	for (long i = 0; i < count; i++)
		sink += i * i;
}

ALWAYS_INLINE void knead(long count)
{
	sink ^= count;
	stir(count);
	sink ^= 5;
}

__attribute__((noinline)) void shell(long count)
{
	sink = 1;
	knead(count);
	sink++;
}

int main(int argc, char **argv)
{
	shell(100000000L * argc);
	return sink == 1;
}
