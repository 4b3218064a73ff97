/*
 * Takes an exact number of page faults in each function of a known call tree, in two processes named alpha and beta.
 * Recorded with `-e page-faults:u -c 1`, every sum in a report can be predicted:
 *
 *	alpha, 1000: run 0 > parse 70 > { hash 110, walk 4 x 20 > hash 170 }, render 30 > { blend 130 > hash 410 }
 *	beta,   580: run 0 > render 30 > { blend 130 > hash 410 }, hash 10
 *
 * `blend` is inlined. An argument replaces the name beta.
 */
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define FUNCTION __attribute__((noinline)) static
#define FAULT(count)                                                                                                   \
	for (int i = 0; i < (count); i++) {                                                                            \
		madvise((void *)page, 1, MADV_DONTNEED);                                                               \
		*page = 1;                                                                                             \
	}

static volatile char *page;
static volatile int returns; /* keeps calls from becoming jumps */

FUNCTION void hash(int count)
{
	FAULT(count);
}

FUNCTION void walk(int depth)
{
	FAULT(20);
	if (depth > 1)
		walk(depth - 1);
	else
		hash(170);
	returns++;
}

FUNCTION void parse(void)
{
	FAULT(70);
	hash(110);
	walk(4);
	returns++;
}

__attribute__((always_inline)) static inline void blend(void)
{
	FAULT(130);
	hash(410);
	returns++;
}

FUNCTION void render(void)
{
	FAULT(30);
	blend();
}

/* The first round, under another name, takes the faults that loading and forking cause. */
FUNCTION void run(const char *name, int parent)
{
	*(void *volatile *)__builtin_frame_address(0) = NULL; /* call chains end at main */
	for (volatile int round = 0; round < 2; round++) {
		prctl(PR_SET_NAME, round ? name : "warm-up");
		if (parent)
			parse();
		else
			hash(10);
		render();
		prctl(PR_SET_NAME, "warm-up");
	}
	wait(NULL);
	if (page) /* the compiler must think that this can return */
		_exit(0);
}

int main(int argc, char **argv)
{
	page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int parent = fork() != 0;
	run(parent ? "alpha" : argc > 1 ? argv[1] : "beta", parent);
	return returns;
}
