/*
 * Hash tables. A zeroed table is empty. None is thread-safe. Never let the order of hashes reach the output.
 *
 * - intmap:   a 64-bit key to a number or a pointer.
 * - interner: any bytes to a dense id, counted from 0 in order of first sight, and back.
 * - idtable:  the index under the interner, for callers that keep their items in their own array.
 */
#pragma once

#include "util/base/arena.h"
#include "util/base/vector.h"

uint64_t hash_bytes(const void *data, size_t size);

static inline uint64_t hash_pair(uint64_t a, uint64_t b)
{
	unsigned __int128 product = (unsigned __int128)(a ^ 0x2d358dccaa6c78a5) * 0x9e3779b97f4a7c15;
	product = (unsigned __int128)((uint64_t)(product >> 64) ^ (uint64_t)product ^ b) * 0x8bb84b93962eacc9;
	return (uint64_t)(product >> 64) ^ (uint64_t)product;
}

static inline uint64_t hash_word(uint64_t word)
{
	unsigned __int128 product = (unsigned __int128)word * 0x9e3779b97f4a7c15;
	return (uint64_t)(product >> 64) ^ (uint64_t)product;
}

/* --- intmap --- */

struct intmap_entry {
	uint64_t key;
	union {
		uint64_t number;
		void *pointer;
	};
	bool used;
};

struct intmap {
	struct intmap_entry *entries;
	size_t count, capacity;
};

/* The entry, or NULL. Entries move on the next put or remove. */
static inline struct intmap_entry *intmap_find(const struct intmap *map, uint64_t key)
{
	if (!map->count)
		return NULL;
	size_t mask = map->capacity - 1;
	for (size_t i = hash_word(key) & mask; map->entries[i].used; i = (i + 1) & mask)
		if (map->entries[i].key == key)
			return &map->entries[i];
	return NULL;
}

/* The pointer stored under the key, or NULL. */
static inline void *intmap_get(const struct intmap *map, uint64_t key)
{
	const struct intmap_entry *entry = intmap_find(map, key);
	return entry ? entry->pointer : NULL;
}

/* The entry, added with a zero value if it is new. */
struct intmap_entry *intmap_put(struct intmap *map, uint64_t key);
bool intmap_remove(struct intmap *map, uint64_t key);
void intmap_deinit(struct intmap *map);

static inline struct intmap_entry *intmap_next_used(const struct intmap *map, size_t from)
{
	for (size_t i = from; i < map->capacity; i++)
		if (map->entries[i].used)
			return &map->entries[i];
	return NULL;
}

#define intmap_for_each(entry, map)                                                                                    \
	for (struct intmap_entry *entry = intmap_next_used(map, 0); entry;                                             \
	     entry = intmap_next_used(map, (size_t)(entry - (map)->entries) + 1))

/* --- idtable --- */

#define NO_ID UINT32_MAX

struct idtable {
	struct idtable_slot {
		uint32_t hash;
		uint32_t id_plus_one;
	} * slots;
	size_t count, capacity;
};

/*
 * A search visits the ids stored under a hash until the caller finds its item, or ends where a new id belongs:
 *
 *	struct idtable_search search = idtable_search(&table, hash);
 *	for (uint32_t id; (id = idtable_next(&search)) != NO_ID;)
 *		if (same(&items[id], wanted))
 *			return id;
 *	idtable_add(&table, &search, new_id);
 */
struct idtable_search {
	const struct idtable *table;
	uint32_t hash;
	size_t position;
};

static inline struct idtable_search idtable_search(const struct idtable *table, uint64_t hash)
{
	return (struct idtable_search){ table, (uint32_t)hash, (uint32_t)hash };
}

static inline uint32_t idtable_next(struct idtable_search *search)
{
	if (unlikely(!search->table->capacity))
		return NO_ID;
	for (;; search->position++) {
		struct idtable_slot slot = search->table->slots[search->position & (search->table->capacity - 1)];
		if (!slot.id_plus_one)
			return NO_ID;
		if (slot.hash == search->hash) {
			search->position++;
			return slot.id_plus_one - 1;
		}
	}
}

ALWAYS_INLINE void idtable_prefetch(const struct idtable *table, uint64_t hash)
{
	if (table->capacity)
		__builtin_prefetch(&table->slots[(uint32_t)hash & (table->capacity - 1)]);
}

void idtable_add(struct idtable *table, const struct idtable_search *search, uint32_t id);
void idtable_deinit(struct idtable *table);

/* --- interner --- */

struct interner {
	struct idtable index;
	VECTOR(struct span) keys; /* by id; each copy is aligned to 8, ends in a NUL and never moves */
	struct arena arena;
};

/* The key's id. It is new if it equals the count of keys before the call. */
uint32_t interner_add(struct interner *interner, const void *key, size_t size);
/* The key's id, or NO_ID. */
uint32_t interner_find(const struct interner *interner, const void *key, size_t size);
/* The one copy of the text, so that equal texts have equal pointers. */
const char *interner_string(struct interner *interner, const char *text, size_t length);
void interner_deinit(struct interner *interner);
