/* Code that optimisers duplicate, or lay out with its rare path first. Each function is called 7 times. */
#define NOINLINE __attribute__((noinline))

volatile int sink;

NOINLINE void note(int value)
{
	sink = value;
}

/* The caller has decided its test, so each of the caller's branches gets its own start of it. */
static inline void settle(int kind, int amount)
{
	sink = amount;
	if (kind)
		note(amount);
	else
		sink = 0;
}

NOINLINE void pay(int amount)
{
	int kind = 0;
	if (amount > 2) {
		note(1);
		kind = 1;
	}
	settle(kind, amount);
}

/* Its loop's body comes to lie before its first instruction. */
static inline void count_down(int from)
{
	sink = from;
	if (sink > 3)
		note(from);
	else
		note(sink + 1);
	sink = -from;
}

NOINLINE void launch(volatile int *left)
{
	while (*left)
		count_down((*left)--);
}

NOINLINE void close_till(int open)
{
	if (open > 4)
		sink = sink * open;
	else
		__asm__ volatile("nop");
	note(9); /* each branch ends in its own copy */
}

int main(void)
{
	for (int i = 0; i < 7; i++) {
		pay(i);
		close_till(i);
	}
	launch(&(volatile int){ 7 });
	return 0;
}
