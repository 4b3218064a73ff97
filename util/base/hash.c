#include "util/base/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
	FIRST_CAPACITY = 16
};

uint64_t hash_bytes(const void *data, size_t size)
{
	return XXH3_64bits(data, size);
}

static struct intmap_entry *intmap_slot(const struct intmap *map, uint64_t key)
{
	size_t mask = map->capacity - 1, i = hash_word(key) & mask;
	while (map->entries[i].used && map->entries[i].key != key)
		i = (i + 1) & mask;
	return &map->entries[i];
}

static void intmap_grow(struct intmap *map)
{
	struct intmap grown = { .count = map->count, .capacity = MAX(map->capacity * 2, FIRST_CAPACITY) };
	grown.entries = xcalloc(grown.capacity, sizeof(*grown.entries));
	intmap_for_each(entry, map)
		*intmap_slot(&grown, entry->key) = *entry;
	free(map->entries);
	*map = grown;
}

struct intmap_entry *intmap_put(struct intmap *map, uint64_t key)
{
	if (map->count * 3 >= map->capacity * 2)
		intmap_grow(map);
	struct intmap_entry *entry = intmap_slot(map, key);
	if (!entry->used) {
		*entry = (struct intmap_entry){ .key = key, .used = true };
		map->count++;
	}
	return entry;
}

bool intmap_remove(struct intmap *map, uint64_t key)
{
	const struct intmap_entry *entry = intmap_find(map, key);
	if (!entry)
		return false;
	/* Move later entries of the run back, so that no search stops early at the hole. */
	size_t mask = map->capacity - 1, hole = entry - map->entries;
	for (size_t i = (hole + 1) & mask; map->entries[i].used; i = (i + 1) & mask) {
		size_t home = hash_word(map->entries[i].key) & mask;
		if (((i - home) & mask) >= ((i - hole) & mask)) {
			map->entries[hole] = map->entries[i];
			hole = i;
		}
	}
	map->entries[hole].used = false;
	map->count--;
	return true;
}

void intmap_deinit(struct intmap *map)
{
	free(map->entries);
	*map = (struct intmap){ 0 };
}

static void idtable_place(struct idtable *table, struct idtable_slot slot)
{
	size_t mask = table->capacity - 1, i = slot.hash & mask;
	while (table->slots[i].id_plus_one)
		i = (i + 1) & mask;
	table->slots[i] = slot;
}

void idtable_add(struct idtable *table, const struct idtable_search *search, uint32_t id)
{
	if (++table->count * 2 > table->capacity) {
		struct idtable old = *table;
		table->capacity = MAX(old.capacity * 2, FIRST_CAPACITY);
		table->slots = xcalloc(table->capacity, sizeof(*table->slots));
		for (size_t i = 0; i < old.capacity; i++)
			if (old.slots[i].id_plus_one)
				idtable_place(table, old.slots[i]);
		free(old.slots);
	}
	idtable_place(table, (struct idtable_slot){ search->hash, id + 1 });
}

void idtable_deinit(struct idtable *table)
{
	free(table->slots);
	*table = (struct idtable){ 0 };
}

static uint32_t interner_search(const struct interner *interner, struct idtable_search *search, struct span key)
{
	for (uint32_t id; (id = idtable_next(search)) != NO_ID;) {
		struct span known = interner->keys.items[id];
		if (known.size == key.size && (!key.size || memcmp(known.data, key.data, key.size) == 0))
			return id;
	}
	return NO_ID;
}

uint32_t interner_find(const struct interner *interner, const void *key, size_t size)
{
	struct idtable_search search = idtable_search(&interner->index, hash_bytes(key, size));
	return interner_search(interner, &search, (struct span){ key, size });
}

uint32_t interner_add(struct interner *interner, const void *key, size_t size)
{
	struct idtable_search search = idtable_search(&interner->index, hash_bytes(key, size));
	uint32_t id = interner_search(interner, &search, (struct span){ key, size });
	if (id != NO_ID)
		return id;
	uint8_t *copy = arena_alloc(&interner->arena, size + 1);
	if (size)
		memcpy(copy, key, size);
	copy[size] = '\0';
	id = interner->keys.count;
	vector_push(&interner->keys, (struct span){ copy, size });
	idtable_add(&interner->index, &search, id);
	return id;
}

const char *interner_string(struct interner *interner, const char *text, size_t length)
{
	uint32_t id = interner_add(interner, text, length);
	return (const char *)interner->keys.items[id].data;
}

void interner_deinit(struct interner *interner)
{
	idtable_deinit(&interner->index);
	vector_deinit(&interner->keys);
	arena_deinit(&interner->arena);
}
