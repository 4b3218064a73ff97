// Inlined functions in each kind of scope. Most have no mangled name in the debug data.
#include <algorithm>
#include <map>
#include <string>
#include <vector>

#define ALWAYS_INLINE inline __attribute__((always_inline))

volatile long sink;

namespace bakery
{
template <class T> struct Oven {
	ALWAYS_INLINE void bake(T heat)
	{
		sink += heat;
	}
};

namespace
{
struct Timer {
	ALWAYS_INLINE void tick(long step)
	{
		sink ^= step;
	}
};
} // namespace

static ALWAYS_INLINE void rest(long time)
{
	sink -= time;
}
} // namespace bakery

extern "C" __attribute__((noinline)) void shell(long count)
{
	bakery::Oven<long>().bake(count);
	bakery::Timer().tick(count);
	[&]() __attribute__((always_inline))
	{
		sink |= count;
	}
	();
	bakery::rest(count);
}

int main(int argc, char **argv)
{
	std::map<std::string, std::vector<int>> lists;
	for (int i = 0; i < argc * 100; i++)
		lists[std::to_string(i % 7)].push_back(i * i % 13);
	for (auto &list : lists)
		std::sort(list.second.begin(), list.second.end(), [](int a, int b) { return a > b; });
	shell(lists.size());
}
