#include "util/machine/site.h"

#include "util/base/hash.h"

enum {
	CHUNK_SITES = 1 << 12,
	MOST_CHUNKS = 1 << 15,
	FIRST_SLOTS = 1 << 10,
};

/* In place of an empty slot, once a larger table is to take over. */
#define CLOSED UINT64_MAX

/* A slot holds a hash above an id plus one. It is set once, so that finding and adding take no lock. */
struct table {
	struct table *smaller; /* threads may still be reading it */
	size_t mask;
	_Atomic(uint64_t) slots[];
};

struct sites {
	_Atomic(struct table *) table;
	struct site **chunks; /* sites never move, so that others can be read while one is added */
	char own_cache_line[64];
	pthread_mutex_t lock; /* for handing out ids, and growing */
	_Atomic(uint32_t) count;
};

static uint64_t code_offset(const struct site *site)
{
	return site->offset - (site->is_return && site->offset);
}

/* Threads that race here get the same answer, so the later store changes nothing. */
const struct symbol *site_look_up_symbol(struct site *site)
{
	const struct symbol *symbol = site->binary ? binary_find_symbol(site->binary, code_offset(site)) : NULL;
	atomic_store_explicit(&site->symbol, symbol, memory_order_release);
	site->known |= SITE_KNOWS_SYMBOL;
	return symbol;
}

const struct source_chain *site_look_up_source(struct site *site, enum source_detail detail)
{
	const struct source_chain *chain = site->binary ? source_find(site->binary, code_offset(site), detail) : NULL;
	atomic_store_explicit(&site->source[detail], chain, memory_order_release);
	site->known |= 1 << detail;
	return chain;
}

static struct table *table_new(size_t slot_count, struct table *smaller)
{
	struct table *table = xcalloc(1, sizeof(*table) + slot_count * sizeof(*table->slots));
	table->smaller = smaller;
	table->mask = slot_count - 1;
	return table;
}

struct sites *sites_new(void)
{
	struct sites *sites = xnew(struct sites);
	sites->chunks = xcalloc(MOST_CHUNKS, sizeof(*sites->chunks));
	sites->table = table_new(FIRST_SLOTS, NULL);
	pthread_mutex_init(&sites->lock, NULL);
	return sites;
}

void sites_free(struct sites *sites)
{
	for (struct table *table = sites->table, *smaller; table; table = smaller) {
		smaller = table->smaller;
		free(table);
	}
	for (size_t i = 0; i * CHUNK_SITES < sites->count; i++)
		free(sites->chunks[i]);
	free(sites->chunks);
	free(sites);
}

uint32_t sites_count(const struct sites *sites)
{
	return sites->count;
}

struct site *sites_at(const struct sites *sites, uint32_t id)
{
	return sites->chunks[id / CHUNK_SITES] + id % CHUNK_SITES;
}

static void grow(struct sites *sites)
{
	struct table *old = sites->table, *table = table_new((old->mask + 1) * 4, old);
	for (size_t i = 0; i <= old->mask; i++) {
		uint64_t slot = old->slots[i];
		if (!slot && atomic_compare_exchange_strong(&old->slots[i], &slot, CLOSED))
			continue;
		size_t place = slot >> 32;
		while (atomic_load_explicit(&table->slots[place & table->mask], memory_order_relaxed))
			place++;
		atomic_store_explicit(&table->slots[place & table->mask], slot, memory_order_relaxed);
	}
	sites->table = table;
}

static void refill(struct sites *sites, struct site_supply *supply)
{
	LOCK_SCOPE(&sites->lock);
	uint32_t first = sites->count, end = first + MAX(supply->step, 1);
	if (end > MOST_CHUNKS * CHUNK_SITES)
		die("the recording has more than %d distinct addresses", MOST_CHUNKS * CHUNK_SITES);
	for (uint32_t id = first; id < end; id++) {
		if (id % CHUNK_SITES == 0)
			sites->chunks[id / CHUNK_SITES] = xmalloc(CHUNK_SITES * sizeof(struct site));
		*sites_at(sites, id) = (struct site){ .id = id };
	}
	if (end > sites->table->mask / 2)
		grow(sites);
	sites->count = supply->end = end;
	supply->next = first;
}

/* NULL if the table is being replaced, or the site is new and the supply is empty. */
static struct site *find_or_add(struct sites *sites, struct site_supply *supply, struct site_key key, uint32_t hash)
{
	struct table *table = sites->table;
	for (size_t place = hash;; place++) {
		uint64_t slot = table->slots[place & table->mask];
		if (!slot) {
			if (supply->next == supply->end)
				return NULL;
			struct site *site = sites_at(sites, supply->next);
			site->binary = key.binary;
			site->offset = key.offset;
			site->cpumode = key.cpumode;
			site->is_return = key.is_return;
			if (atomic_compare_exchange_strong(&table->slots[place & table->mask], &slot,
							   (uint64_t)hash << 32 | (site->id + 1))) {
				supply->next++;
				return site;
			}
		}
		if (slot == CLOSED)
			return NULL;
		struct site *site = slot >> 32 == hash ? sites_at(sites, (uint32_t)slot - 1) : NULL;
		if (site && site_has_key(site, key))
			return site;
	}
}

struct site *sites_get(struct sites *sites, struct site_supply *supply, struct site_key key)
{
	uint32_t hash = hash_pair(key.offset, (uintptr_t)key.binary << 4 | key.cpumode << 1 | key.is_return);
	struct site *site;
	while (!(site = find_or_add(sites, supply, key, hash))) {
		if (supply->next == supply->end) {
			refill(sites, supply);
		} else {
			LOCK_SCOPE(&sites->lock); /* whoever grows the table holds it */
		}
	}
	return site;
}
