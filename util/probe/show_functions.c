/* The list of functions. A large program has some hundred thousand long names, to demangle and to sort. */
#include "util/base/parallel.h"
#include "util/base/text.h"
#include "util/elf/demangle.h"
#include "util/probe/show.h"

enum {
	SYMBOLS_AT_A_TIME = 2048,
	FEWEST_TO_SORT_BY_KEY = 24,
	DEEPEST_KEY = 1024,
};

/* Up to eight bytes, as a number that orders as they do. */
static uint64_t key_of(const char *text)
{
	uint64_t key = 0;
	for (int i = 0; i < 8; i++) {
		key = key << 8 | (uint8_t)*text;
		text += *text != '\0';
	}
	return key;
}

static int compare_from(const void *a, const void *b, void *depth)
{
	return strcmp((const char *)((const struct sort_item *)a)->pointer + *(size_t *)depth,
		      (const char *)((const struct sort_item *)b)->pointer + *(size_t *)depth);
}

/* The texts agree in their first `depth` bytes, which strcmp() would compare again and again. */
static void sort_texts(struct sort_item *items, size_t count, size_t depth)
{
	if (count < FEWEST_TO_SORT_BY_KEY || depth == DEEPEST_KEY) {
		if (count > 1)
			qsort_r(items, count, sizeof(*items), compare_from, &depth);
		return;
	}
	for (size_t i = 0; i < count; i++)
		items[i].key = key_of((const char *)items[i].pointer + depth);
	sort_by_key(items, count);
	for (size_t first = 0, end; first < count; first = end) {
		for (end = first + 1; end < count && items[end].key == items[first].key;)
			end++;
		if ((uint8_t)items[first].key)
			sort_texts(items + first, end - first, depth + 8);
	}
}

void show_sorted(char *const *lines, size_t count, const char *indent, struct outbuf *out)
{
	auto_free struct sort_item *items = xcalloc(count + 1, sizeof(*items));
	for (size_t i = 0; i < count; i++)
		items[i].pointer = lines[i];
	sort_texts(items, count, 0);
	for (size_t i = 0; i < count; i++) {
		if (i && text_equal(items[i].pointer, items[i - 1].pointer))
			continue;
		outbuf_string(out, indent);
		outbuf_string(out, items[i].pointer);
		outbuf_char(out, '\n');
	}
}

struct function_listing {
	const struct target *target;
	const char *filter;
	bool demangled;
	char **names;	      /* by symbol; NULL for those left out */
	struct arena *arenas; /* by thread */
};

static void name_some(void *context, size_t index, unsigned thread)
{
	const struct function_listing *listing = context;
	const struct target *target = listing->target;
	CLEANUP(outbuf_deinit) struct outbuf text = { 0 };
	for (size_t i = index * SYMBOLS_AT_A_TIME; i < MIN((index + 1) * SYMBOLS_AT_A_TIME, target->symbols.count);
	     i++) {
		const struct target_symbol *symbol = &target->symbols.items[i];
		if (symbol->kind == SYMBOL_DATA)
			continue;
		auto_free char *plain = listing->demangled ? demangle_with_parameters(symbol->name) : NULL;
		if (!probe_filter_matches(listing->filter, plain ?: symbol->name) ||
		    target_refuses(target, symbol->address))
			continue;
		text.size = 0;
		outbuf_text(&text, plain ?: symbol->name);
		listing->names[i] = arena_memdup(&listing->arenas[thread], outbuf_cstring(&text), text.size + 1);
	}
}

void show_functions(struct target *target, const char *filter, bool demangled, struct outbuf *out)
{
	size_t count = target->symbols.count, kept = 0;
	auto_free char **names = xcalloc(count + 1, sizeof(*names));
	auto_free struct arena *arenas = xcalloc(parallel_width(), sizeof(*arenas));
	parallel_for(ALIGN_UP(count, SYMBOLS_AT_A_TIME) / SYMBOLS_AT_A_TIME, name_some,
		     &(struct function_listing){ target, filter, demangled, names, arenas });
	for (unsigned i = 0; i < parallel_width(); i++)
		arena_adopt(&target->arena, &arenas[i]);
	for (size_t i = 0; i < count; i++)
		if (names[i])
			names[kept++] = names[i];
	show_sorted(names, kept, "", out);
}
