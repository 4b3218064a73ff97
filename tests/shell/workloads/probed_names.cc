// Functions whose names need more than an identifier.
#define NOINLINE __attribute__((noinline))

volatile long sink;

namespace store
{
int opened = 7;

struct Base {
	long serial = 41;
};

struct Till : Base {
	long sum = 0;
	NOINLINE void ring(int cents);
	NOINLINE void ring(const char *label);
	NOINLINE void operator+=(const int &cents);
};

void Till::ring(int cents)
{
	sum += cents + opened;
}

void Till::ring(const char *label)
{
	sink = *label;
}

void Till::operator+=(const int &cents)
{
	sum += cents;
}

namespace
{
inline __attribute__((always_inline)) void round_up(int cents)
{
	sink = cents;
}
} // namespace

template <typename Amount> NOINLINE void weigh(Amount grams)
{
	sink = grams;
}
} // namespace store

namespace phone
{
NOINLINE void ring(int times)
{
	sink = times;
}
} // namespace phone

int main(int argc, char **)
{
	store::Till till;
	char label[] = "pear";
	store::opened += argc;
	till.ring(250 + argc);
	till.ring(label);
	till += 30 + argc;
	store::round_up(98 + argc);
	store::weigh(500 + argc);
	store::weigh(600L + argc);
	phone::ring(argc + 1);
	sink = till.sum;
}
