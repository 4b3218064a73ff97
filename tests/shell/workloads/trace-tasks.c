/* Small scenes for a tracer, chosen by the first argument. */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	CLIENTS = 4,
	REQUESTS = 20
};

static void check(int good)
{
	if (!good)
		abort();
}

/* COUNT calls that succeed, and a tenth as many that fail. */
static void flood(long count)
{
	for (long i = 0; i < count; i++) {
		syscall(SYS_getppid);
		if (i % 10 == 0)
			fsync(-1);
	}
}

static void *echo(void *connection)
{
	int fd = (int)(long)connection;
	char byte;
	while (recv(fd, &byte, 1, 0) == 1)
		send(fd, &byte, 1, 0);
	close(fd);
	return NULL;
}

static void *ask(void *address)
{
	int fd = socket(AF_INET, SOCK_STREAM, 0);
	check(connect(fd, address, sizeof(struct sockaddr_in)) == 0);
	for (int i = 0; i < REQUESTS; i++) {
		char name[32];
		snprintf(name, sizeof(name), "page-%d", i);
		check(access(name, R_OK) && write(fd, name, 1) == 1 && read(fd, name, 1) == 1);
	}
	close(fd);
	return NULL;
}

static void serve(void)
{
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	socklen_t size = sizeof(address);
	pthread_t threads[2 * CLIENTS];
	int fd = socket(AF_INET, SOCK_STREAM, 0);
	check(!bind(fd, (void *)&address, size) && !getsockname(fd, (void *)&address, &size) && !listen(fd, CLIENTS));
	for (int i = 0; i < CLIENTS; i++) {
		pthread_create(&threads[i], NULL, ask, &address);
		pthread_create(&threads[CLIENTS + i], NULL, echo, (void *)(long)accept(fd, NULL, NULL));
	}
	for (int i = 0; i < 2 * CLIENTS; i++)
		pthread_join(threads[i], NULL);
}

static void *poll_for_stop(void *name)
{
	while (access(name, F_OK) && access("stop", F_OK))
		usleep(5000);
	return NULL;
}

/* Two threads that look for a file each, until "stop" appears. */
static void linger(void)
{
	pthread_t thread;
	pthread_create(&thread, NULL, poll_for_stop, "second-thread");
	poll_for_stop("first-thread");
	pthread_join(thread, NULL);
}

static void *exec_true(void *unused)
{
	execlp("true", "true", "from-a-thread", NULL);
	return unused;
}

static void exec_from_thread(void)
{
	pthread_t thread;
	pthread_create(&thread, NULL, exec_true, NULL);
	pthread_join(thread, NULL);
}

__attribute__((noinline)) static void inner_step(void)
{
	check(access("from-inner-step", F_OK));
	char *page = mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	*(volatile char *)page = 1;
	printf("%p\n", (void *)page);
}

__attribute__((noinline)) static void outer_step(void)
{
	inner_step();
	fflush(stdout);
}

int main(int argc, char **argv)
{
	check(argc > 1);
	if (!strcmp(argv[1], "flood"))
		flood(strtol(argv[2], NULL, 10));
	else if (!strcmp(argv[1], "serve"))
		serve();
	else if (!strcmp(argv[1], "linger"))
		linger();
	else if (!strcmp(argv[1], "exec"))
		exec_from_thread();
	else
		outer_step();
	return 0;
}
