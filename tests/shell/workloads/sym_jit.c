/* Acts as a JIT: runs a copy of a loop in anonymous memory, and names it in /tmp/perf-PID.map. Prints its own id. */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum {
	CODE_SIZE = 256
};

static void count_down(volatile long *left)
{
	while (*left > 0)
		--*left;
}

int main(void)
{
	char *code = mmap(NULL, CODE_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[64];
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	FILE *map = fopen(path, "w");
	if (code == MAP_FAILED || !map)
		return 1;
	memcpy(code, (void *)count_down, CODE_SIZE);
	__builtin___clear_cache(code, code + CODE_SIZE);
	fprintf(map, "%p %x collected code\n%p %x JS:*hot /app.js:1:1\n", code, CODE_SIZE, code, CODE_SIZE);
	fclose(map);
	printf("%d\n", getpid());
	while (clock() < CLOCKS_PER_SEC / 2)
		((void (*)(volatile long *))code)(&(long){ 10000000 });
	return 0;
}
