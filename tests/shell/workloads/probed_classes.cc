// Functions that the compiler wraps, or whose printed names hold spaces and brackets. Each runs once.
#include <string>

#define NOINLINE __attribute__((noinline))

volatile long sink;

struct Scale {
	virtual ~Scale() = default;
	long grams = 1;
};

struct Printer {
	virtual void print(int copies) = 0;
	virtual ~Printer() = default;
};

struct Till : Scale, Printer {
	void print(int copies) override;
	~Till() override;
	NOINLINE explicit operator unsigned() const;
	NOINLINE long total(int tax) &&;
};

void Till::print(int copies)
{
	sink = copies + grams;
}

Till::~Till()
{
	sink = grams;
}

Till::operator unsigned() const
{
	return grams;
}

long Till::total(int tax) &&
{
	return grams + tax;
}

NOINLINE std::string receipt(const std::string &heading)
{
	auto add = [](int cents) NOINLINE { sink += cents; };
	add(sink);
	add(sink + 1);
	return heading;
}

int main(int argc, char **)
{
	Till *till = new Till;
	Printer *volatile printer = till;
	printer->print(argc);
	sink = unsigned(*till) + std::move(*till).total(argc) + receipt("pears").size();
	delete printer;
}
