/*
 * The program whose path the generators follow. It needs no C library, so that it builds for any processor.
 * VARIANT gives a second program, with other code at the same addresses.
 */
#define NOINLINE __attribute__((noinline))

#ifndef VARIANT
#define VARIANT 0
#endif

enum call {
	GET_PID,
	EXIT,
};

static volatile unsigned total;

static inline __attribute__((always_inline)) void system_call(enum call call)
{
#if defined(__x86_64__)
	long number = call == EXIT ? 60 : 39;
	__asm__ volatile("syscall" : "+a"(number) : "D"(0) : "rcx", "r11", "memory");
#elif defined(__aarch64__)
	register long number __asm__("x8") = call == EXIT ? 93 : 172;
	register long argument __asm__("x0") = 0;
	__asm__ volatile("svc 0" : "+r"(argument) : "r"(number) : "memory");
#else
	/* The encoders of the 32-bit protocols have no exception packets, so only the exit is made. */
	if (call == EXIT)
		__asm__ volatile("movs r0, #0; movs r7, #1; svc 0");
#endif
}

#if VARIANT
static NOINLINE void only_in_variant(void)
{
	for (unsigned i = 0; i < total % 4 + 2; i++)
		total += i;
}
#endif

static NOINLINE void leaf(void)
{
	total = total * 5 + 1;
}

static NOINLINE void in_kernel(void)
{
	system_call(GET_PID);
	total++;
}

static NOINLINE void looping(void)
{
	for (unsigned i = 0; i < (total & 7) + 3; i++) {
		if (total & 16)
			total ^= i << 4;
		else
			leaf();
	}
}

static NOINLINE void recurse(unsigned depth)
{
	if (depth)
		recurse(depth - 1);
	else
		leaf();
	total++;
}

static void (*volatile const table[])(void) = { leaf, looping };

static NOINLINE void work(unsigned round)
{
#if VARIANT
	only_in_variant();
#endif
	table[round & 1]();
	recurse(round & 3);
	if (round % 32 == 5)
		in_kernel();
	total++;
}

void _start(void);

void _start(void)
{
	for (unsigned round = 0; round < 72; round++)
		work(round);
	system_call(EXIT);
}
