/* Leaves three frames by a longjmp, on x86-64. Each call of `marker` must then have `catcher` as its caller. */
#define NOINLINE __attribute__((noinline))

static void *landing[5];
static volatile unsigned total;

static NOINLINE void marker(void)
{
	total++;
}

static NOINLINE void thrower(unsigned depth)
{
#ifdef __x86_64__
	if (!depth)
		__builtin_longjmp(landing, 1);
#endif
	if (depth)
		thrower(depth - 1);
	total++;
}

static NOINLINE void catcher(void)
{
#ifdef __x86_64__
	if (!__builtin_setjmp(landing))
		thrower(2 + total % 2);
#endif
	marker();
	total++;
}

void _start(void);

void _start(void)
{
	catcher();
	catcher();
#ifdef __x86_64__
	__asm__ volatile("syscall" : : "a"(60), "D"(0));
#endif
}
