/* nested THREADS MILLISECONDS: each thread spends that much CPU time in run > outer > middle > inner, the last two
 * inlined. */
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

static long budget_ms;

static inline __attribute__((always_inline)) void inner(volatile long *sum)
{
	for (long i = 0; i < 200000; i++)
		*sum += i;
}

static inline __attribute__((always_inline)) void middle(volatile long *sum)
{
	inner(sum);
	*sum += 1;
}

/* The call gives it a frame of its own, so that frame pointers find its caller. */
static __attribute__((noinline)) long outer(void)
{
	volatile long sum = 0;
	struct timespec used;
	middle(&sum);
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return used.tv_sec * 1000 + used.tv_nsec / 1000000;
}

static __attribute__((noinline)) void *run(void *unused)
{
	while (outer() < budget_ms)
		;
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[16];
	long count = argc == 3 ? strtol(argv[1], NULL, 10) : 0;
	if (count < 1 || count > 16)
		return 1;
	budget_ms = strtol(argv[2], NULL, 10);
	for (long i = 0; i < count; i++)
		if (pthread_create(&threads[i], NULL, run, NULL))
			return 1;
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
