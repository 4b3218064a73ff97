/* stack_shapes SHAPE: spends a fifth of a second in grind(), which main() reaches through launch() and that shape. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>

#ifndef FRAME
#define FRAME 64
#endif

#ifdef __clang__
#define KEEP __attribute__((noinline))
#else
#define KEEP __attribute__((noipa))
#endif

static volatile unsigned long sink;
static volatile sig_atomic_t stop;
/* Pushes the code away from the start of the file, where offsets and addresses happen to agree. */
static const volatile char padding[40000] = { 1 };

static KEEP void grind(const volatile char *byte)
{
	while (!stop)
		sink += *byte;
}

static KEEP void roomy(void)
{
	volatile char room[FRAME];
	/* The kernel's copy of the stack would end at a page that was never touched. */
	for (size_t i = 0; i < FRAME; i += 1024)
		room[i] = 1;
	grind(room);
	sink++;
}

static KEEP void aligned(size_t size)
{
	_Alignas(128) volatile char fixed[128];
	volatile char varying[size];
	fixed[0] = varying[0] = 1;
	grind(fixed);
	sink += varying[0];
}

static KEEP void recurse(int depth)
{
	volatile char room[FRAME];
	room[0] = 1;
	if (depth)
		recurse(depth - 1);
	else
		grind(room);
	sink += room[0];
}

static KEEP void handler(int number)
{
	roomy();
	sink++;
}

static KEEP void interrupted(void)
{
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handler }, NULL);
	raise(SIGUSR1);
	sink++;
}

static KEEP int compare(const void *a, const void *b)
{
	roomy();
	return *(const int *)a - *(const int *)b;
}

static KEEP void sorted(void)
{
	int numbers[] = { 3, 1, 2 };
	qsort(numbers, 3, sizeof(*numbers), compare);
	sink += numbers[0];
}

/* Its time goes to a PLT stub, the C library and the vdso. */
static KEEP void clocked(void)
{
	for (struct timespec now; !stop; sink += now.tv_nsec)
		clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
}

static KEEP void *launch(void *shape)
{
	if (strcmp(shape, "aligned") == 0)
		aligned(strlen(shape));
	else if (strcmp(shape, "deep") == 0)
		recurse(40);
	else if (strcmp(shape, "signal") == 0)
		interrupted();
	else if (strcmp(shape, "callback") == 0)
		sorted();
	else if (strcmp(shape, "vdso") == 0)
		clocked();
	else
		roomy();
	sink += padding[sink & 1023];
	return NULL;
}

static void end(int number)
{
	stop = 1;
}

int main(int argc, char **argv)
{
	char *shape = argc > 1 ? argv[1] : "plain";
	sigaction(SIGPROF, &(struct sigaction){ .sa_handler = end }, NULL);
	setitimer(ITIMER_PROF, &(struct itimerval){ .it_value.tv_usec = 200000 }, NULL);
	pthread_t thread;
	if (strcmp(shape, "thread") != 0)
		launch(shape);
	else if (pthread_create(&thread, NULL, launch, shape) == 0)
		pthread_join(thread, NULL);
	return 0;
}
