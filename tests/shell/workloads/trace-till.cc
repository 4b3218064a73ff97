// A method for `perf trace --probe`. With an argument, it rings until it is killed.
#include <unistd.h>

struct Till {
	int total = 0;
	void ring(int cents);
};

__attribute__((noinline)) void Till::ring(int cents)
{
	total += cents + access("receipt", F_OK);
}

int main(int argc, char **)
{
	Till till;
	do {
		for (volatile int cents = 125; cents < 500; cents = cents * 2)
			till.ring(cents);
	} while (argc > 1 && usleep(10000) == 0);
	return !till.total;
}
