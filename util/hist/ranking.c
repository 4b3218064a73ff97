#include "util/hist/ranking.h"

void multisort_init(struct multisort *sort, size_t count)
{
	*sort = (struct multisort){
		.criterion = xmalloc(count * sizeof(*sort->criterion)),
		.packed = xcalloc(count, sizeof(*sort->packed)),
		.order = xmalloc(count * sizeof(*sort->order)),
		.count = count,
	};
	for (size_t i = 0; i < count; i++)
		sort->order[i].number = i;
}

static void sort_by_packed(struct multisort *sort)
{
	if (!sort->packed_bits)
		return;
	for (size_t i = 0; i < sort->count; i++)
		sort->order[i].key = sort->packed[sort->order[i].number];
	sort_by_key(sort->order, sort->count);
	sort->packed_bits = 0;
}

void multisort_apply(struct multisort *sort)
{
	uint64_t varying = 0;
	for (size_t i = 1; i < sort->count; i++)
		varying |= sort->criterion[i] ^ sort->criterion[0];
	if (!varying)
		return;
	unsigned low = __builtin_ctzll(varying), bits = 64 - __builtin_clzll(varying) - low;
	if (sort->packed_bits + bits > 64)
		sort_by_packed(sort);
	unsigned shift = sort->packed_bits;
	for (size_t i = 0; i < sort->count; i++)
		sort->packed[i] = (shift ? sort->packed[i] : 0) | (sort->criterion[i] & varying) >> low << shift;
	sort->packed_bits += bits;
}

const struct sort_item *multisort_finish(struct multisort *sort)
{
	sort_by_packed(sort);
	return sort->order;
}

void multisort_deinit(struct multisort *sort)
{
	free(sort->criterion);
	free(sort->packed);
	free(sort->order);
}

/* If each part lies in one class, as a function lies in one binary, counting the parts per class ranks the pairs. */
static uint32_t refine_by_nested_parts(uint32_t *classes, uint32_t class_count, const uint32_t *parts,
				       uint32_t part_count, size_t item_count)
{
	auto_free uint32_t *of_part =
		memset(xmalloc(part_count * sizeof(*of_part)), 0xff, part_count * sizeof(*of_part));
	auto_free uint32_t *next = xcalloc(class_count + 1, sizeof(*next));
	for (size_t i = 0; i < item_count; i++) {
		if (of_part[parts[i]] == NO_ID)
			next[(of_part[parts[i]] = classes[i]) + 1]++;
		else if (of_part[parts[i]] != classes[i])
			return NO_ID;
	}
	for (uint32_t i = 0; i < class_count; i++)
		next[i + 1] += next[i];
	for (uint32_t part = 0; part < part_count; part++)
		if (of_part[part] != NO_ID)
			of_part[part] = next[of_part[part]]++;
	for (size_t i = 0; i < item_count; i++)
		classes[i] = of_part[parts[i]];
	return next[class_count];
}

uint32_t classes_refine(uint32_t *classes, uint32_t class_count, const uint32_t *parts, uint32_t part_count,
			size_t item_count)
{
	uint32_t count = refine_by_nested_parts(classes, class_count, parts, part_count, item_count);
	if (count != NO_ID)
		return count;
	auto_free struct sort_item *pairs = xmalloc(item_count * sizeof(*pairs));
	for (size_t i = 0; i < item_count; i++)
		pairs[i] = (struct sort_item){ (uint64_t)classes[i] * part_count + parts[i], { i } };
	sort_by_key(pairs, item_count);
	count = 0;
	for (size_t i = 0; i < item_count; i++) {
		count += !i || pairs[i].key != pairs[i - 1].key;
		classes[pairs[i].number] = count - 1;
	}
	return count;
}

static int compare_texts(const void *a, const void *b)
{
	const struct sort_item *left = a, *right = b;
	return left->key != right->key ? COMPARE(left->key, right->key) : strcmp(left->pointer, right->pointer);
}

/* The first bytes as a number that orders as the text does. */
static uint64_t text_prefix(const char *text)
{
	uint64_t prefix = 0;
	for (int shift = 56; shift >= 0 && *text; shift -= 8)
		prefix |= (uint64_t)(uint8_t)*text++ << shift;
	return prefix;
}

/* Replaces each pointer to a text by the text's rank: 0 for NULL, and the same for equal texts. */
static void rank_texts(uint64_t *texts, size_t count)
{
	CLEANUP(intmap_deinit) struct intmap ranks = { 0 };
	auto_vector VECTOR(struct sort_item) distinct = { 0 };
	for (size_t i = 0; i < count; i++) {
		if (!texts[i] || intmap_find(&ranks, texts[i]))
			continue;
		const char *text = (const char *)(uintptr_t)texts[i];
		intmap_put(&ranks, texts[i]);
		vector_push(&distinct, (struct sort_item){ text_prefix(text), { .pointer = text } });
	}
	vector_sort(&distinct, compare_texts);
	uint64_t rank = 0;
	vector_for_each(item, &distinct) {
		rank += item == distinct.items || compare_texts(item - 1, item);
		intmap_find(&ranks, (uintptr_t)item->pointer)->number = rank;
	}
	for (size_t i = 0; i < count; i++)
		if (texts[i])
			texts[i] = intmap_find(&ranks, texts[i])->number;
}

static bool same_text(const char *a, const char *b)
{
	return a == b || (a && b && text_equal(a, b));
}

static bool same_value(const struct key_value *a, const struct key_value *b)
{
	return a->number == b->number && a->tag == b->tag && same_text(a->text, b->text) &&
	       same_text(a->detail, b->detail);
}

typedef VECTOR(uint32_t) item_vector;

/* Lists one item for each value, without reading texts, and sets kind_of[item] to that item's place in the list. */
static void find_kinds(const struct key_value *values, size_t count, item_vector *kinds, uint32_t *kind_of)
{
	CLEANUP(idtable_deinit) struct idtable table = { 0 };
	for (size_t i = 0; i < count; i++) {
		const struct key_value *value = &values[i];
		/* An address without a name seldom repeats, and sorting will find it if it does. */
		if (!value->text) {
			kind_of[i] = kinds->count;
			vector_push(kinds, i);
			continue;
		}
		uint64_t hash =
			hash_pair((uintptr_t)value->text + value->tag, value->number ^ (uintptr_t)value->detail);
		struct idtable_search search = idtable_search(&table, hash);
		uint32_t kind;
		while ((kind = idtable_next(&search)) != NO_ID)
			if (memcmp(&values[kinds->items[kind]], value, sizeof(*value)) == 0)
				break;
		if (kind == NO_ID) {
			idtable_add(&table, &search, kind = kinds->count);
			vector_push(kinds, i);
		}
		kind_of[i] = kind;
	}
}

static const struct sort_item *sort_kinds(struct multisort *sort, const struct key_value *values, const uint32_t *kinds)
{
	for (size_t i = 0; i < sort->count; i++)
		sort->criterion[i] = (uintptr_t)values[kinds[i]].detail;
	rank_texts(sort->criterion, sort->count);
	uint64_t tags = 0;
	for (size_t i = 0; i < sort->count; i++)
		tags |= values[kinds[i]].tag;
	for (size_t i = 0; i < sort->count; i++)
		sort->criterion[i] = sort->criterion[i] * (tags + 1) + values[kinds[i]].tag;
	multisort_apply(sort);
	for (size_t i = 0; i < sort->count; i++)
		sort->criterion[i] = values[kinds[i]].number;
	multisort_apply(sort);
	for (size_t i = 0; i < sort->count; i++)
		sort->criterion[i] = (uintptr_t)values[kinds[i]].text;
	rank_texts(sort->criterion, sort->count);
	multisort_apply(sort);
	return multisort_finish(sort);
}

void ranking_init(struct ranking *ranking, const struct key_value *values, size_t item_count)
{
	*ranking = (struct ranking){ .rank_of = xmalloc(item_count * sizeof(*ranking->rank_of)) };
	auto_vector item_vector kinds = { 0 };
	vector_reserve(&kinds, item_count);
	find_kinds(values, item_count, &kinds, ranking->rank_of);

	CLEANUP(multisort_deinit) struct multisort sort;
	multisort_init(&sort, kinds.count);
	const struct sort_item *order = sort_kinds(&sort, values, kinds.items);

	ranking->values = xmalloc(kinds.count * sizeof(*ranking->values));
	ranking->example = xmalloc(kinds.count * sizeof(*ranking->example));
	auto_free uint32_t *rank_of_kind = xmalloc(kinds.count * sizeof(*rank_of_kind));
	for (size_t i = 0; i < kinds.count; i++) {
		uint32_t item = kinds.items[order[i].number];
		if (!i || !same_value(&values[item], &ranking->values[ranking->count - 1])) {
			ranking->values[ranking->count] = values[item];
			ranking->example[ranking->count++] = item;
		}
		rank_of_kind[order[i].number] = ranking->count - 1;
	}
	for (size_t i = 0; i < item_count; i++)
		ranking->rank_of[i] = rank_of_kind[ranking->rank_of[i]];
}

void ranking_deinit(struct ranking *ranking)
{
	free(ranking->rank_of);
	free(ranking->values);
	free(ranking->example);
}

uint32_t ranking_find(const struct ranking *ranking, const struct key_value *value)
{
	for (uint32_t rank = 0; rank < ranking->count; rank++)
		if (same_value(&ranking->values[rank], value))
			return rank;
	return NO_ID;
}
