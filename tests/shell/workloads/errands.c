/*
 * Does things whose events can be counted exactly. Its arguments are a list of errands:
 *
 *	touch N    faults N pages in, in touch_pages()
 *	call N     calls getpgid(0) to getpgid(N - 1)
 *	store N    writes `watched` N times
 *	burn MS    uses that much CPU time, in burn()
 *	thread, child    does the next errand in a new thread or process, and waits for it
 *	serve      does the errands on each line of standard input, in a thread named "server", and answers each line
 *	relay      waits for a line, then starts that thread and ends the first one
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifndef BURN
#define BURN burn
#endif

static volatile long watched;

__attribute__((noinline)) static void touch_pages(volatile char *memory, long size, long page)
{
	for (long offset = 0; offset < size; offset += page)
		memory[offset] = 1;
}

static void touch(long count)
{
	long page = sysconf(_SC_PAGESIZE), size = count * page;
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	madvise(memory, size, MADV_NOHUGEPAGE);
	touch_pages(memory, size, page);
	munmap(memory, size);
}

static long cpu_milliseconds(void)
{
	struct timespec time;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

__attribute__((noinline)) static void BURN(long milliseconds)
{
	for (long end = cpu_milliseconds() + milliseconds; cpu_milliseconds() < end;)
		for (volatile int i = 0; i < 300000; i++)
			continue;
}

static void *run_errand(void *errand)
{
	char **words = errand;
	long count = strtol(words[1], NULL, 10);
	if (!strcmp(words[0], "touch"))
		touch(count);
	if (!strcmp(words[0], "burn"))
		BURN(count);
	for (long i = 0; i < count && !strcmp(words[0], "call"); i++)
		getpgid((pid_t)i);
	for (long i = 0; i < count && !strcmp(words[0], "store"); i++)
		watched = i;
	return NULL;
}

static void in_thread(void *(*run)(void *), void *argument)
{
	pthread_t thread;
	pthread_create(&thread, NULL, run, argument);
	pthread_join(thread, NULL);
}

static void run_errands(char **words)
{
	for (; words[0] && words[1]; words += 2) {
		if (!strcmp(words[0], "thread")) {
			in_thread(run_errand, ++words);
		} else if (strcmp(words[0], "child")) {
			run_errand(words);
		} else {
			words++;
			if (fork() == 0)
				_exit(run_errand(words) != NULL);
			wait(NULL);
		}
	}
}

static void *serve(void *unused)
{
	prctl(PR_SET_NAME, "server");
	for (char line[256]; fgets(line, sizeof(line), stdin);) {
		char *words[sizeof(line)] = { strtok(line, " \n") };
		for (int i = 0; words[i]; i++)
			words[i + 1] = strtok(NULL, " \n");
		run_errands(words);
		printf("%d\n", gettid());
		fflush(stdout);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t successor;
	if (argc == 2 && !strcmp(argv[1], "relay") && getchar() == '\n') {
		pthread_create(&successor, NULL, serve, NULL);
		syscall(SYS_exit, 0);
	}
	if (argc == 2 && !strcmp(argv[1], "serve"))
		in_thread(serve, NULL);
	else
		run_errands(argv + 1);
	return 0;
}
