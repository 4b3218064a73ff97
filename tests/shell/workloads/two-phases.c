/* Spins in first_phase() until SIGUSR1, and then in second_phase(), for five minutes at most. */
#include <signal.h>
#include <unistd.h>

static volatile sig_atomic_t switched;
static volatile unsigned long turns;

static void note_signal(int number)
{
	switched = 1;
}

__attribute__((noinline)) static void first_phase(void)
{
	while (!switched)
		turns++;
}

__attribute__((noinline)) static void second_phase(void)
{
	while (switched)
		turns++;
}

int main(void)
{
	signal(SIGUSR1, note_signal);
	alarm(300);
	first_phase();
	second_phase();
	return 0;
}
