/* A program whose variables have known values, in every kind of place that a compiler puts them. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sdt.h>

#define NOINLINE __attribute__((noinline))
/* Keeps the compiler from moving a store ahead of its line. */
#define BARRIER __asm__ volatile("" ::: "memory")

struct point {
	int x, y;
};

struct order {
	unsigned paid : 1, aisle : 5;
	int change : 4;
	char code[8], grade[2], size[2];
	const char *label;
	struct point corners[2];
	union {
		long weight;
		long volume;
	};
	struct order *next;
};

volatile long sink;
int orders_taken = 40;
short prices[4] = { 11, -22, 33, 44 };
int shelves[2][3] = { { 1, -2, 3 }, { 4, 5, -6 } };
char shop_name[] = "corner", motto[100] = "fresh";

NOINLINE int take_order(struct order *order, int count, char grade)
{
	orders_taken++;
	sink = order->weight + count + grade;
	return -count;
}

NOINLINE const char *label_of(const struct order *order)
{
	return order->label;
}

NOINLINE void relabel(struct order *order, const char *label)
{
	sink = 1;
	BARRIER;
	order->label = label;
	sink = strlen(label_of(order));
}

NOINLINE void move_to(struct point to, long a, long b, long c, long d, long e, long f, long g, long last)
{
	sink = to.x + to.y + a + b + c + d + e + f + g + last;
}

static inline __attribute__((always_inline)) void add_tax(int cents, int rate, int doubled)
{
	sink += cents * rate;
	(void)doubled;
}

NOINLINE void ring(int cents)
{
	sink = cents;
	add_tax(cents, 19, cents * 2);
	sink += cents;
	add_tax(cents, 7, cents * 2);
	sink += cents;
}

/* gcc inlines the test and moves the rest to complain.part.0. */
void complain(int level)
{
	if (__builtin_expect(level < 2, 1))
		return;
	fprintf(stderr, "level %d\n", level);
	fprintf(stderr, "sink %ld\n", sink);
	fprintf(stderr, "orders %d\n", orders_taken);
	fprintf(stderr, "shop %s\n", shop_name);
	fprintf(stderr, "price %d\n", prices[level & 3]);
}

/* gcc makes a clone, scale.constprop.0, that lacks `factor`. */
static NOINLINE void scale(int amount, int factor)
{
	sink = amount * factor;
}

int main(int argc, char **argv)
{
	char label[8];
	struct order second = { .weight = 77, .label = label };
	struct order first = {
		.paid = 1,
		.aisle = 21,
		.change = -3,
		.code = "A-17",
		.grade = { 'A', '+' },
		.size = "L",
		.label = label,
		.corners = { { 1, 2 }, { 3, -4 } },
		.weight = 900,
		.next = &second,
	};

	sink = (unsigned char)argv[0][0];
	strcpy(label, "pear");
	/* A probe cannot read a page that has not been touched yet. */
	sink = *(volatile short *)prices + *(volatile char *)shop_name + *(volatile int *)shelves;
	for (int i = 0; i < 2 + argc; i++) {
		sink = take_order(&first, 5 + i, (char)('A' + argc));
		sink = (unsigned char)*label_of(&first);
		ring(250 + i);
		complain(i + argc);
		scale(i, 3);
		DTRACE_PROBE3(shop, sale, i, first.weight, -9);
	}
	complain(orders_taken - 38);
	relabel(&second, shop_name);
	move_to((struct point){ argc, -argc }, argc, argc, argc, argc, argc, argc, argc, 70 + argc);
	return EXIT_SUCCESS;
}
