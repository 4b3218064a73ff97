#include "util/machine/site.h"

#include "util/base/hash.h"

enum {
	SHARD_BITS = 5,
	CHUNK_SITES = 1 << 12,
	MOST_CHUNKS = 1 << 15,
};

struct sites {
	/* Sites never move, so that others can be read while one is added. */
	_Atomic(struct site *) *chunks;
	_Atomic(uint32_t) count;
	struct shard {
		pthread_mutex_t lock;
		struct idtable index;
	} shards[1 << SHARD_BITS];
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

struct sites *sites_new(void)
{
	struct sites *sites = xnew(struct sites);
	sites->chunks = xcalloc(MOST_CHUNKS, sizeof(*sites->chunks));
	for (size_t i = 0; i < ARRAY_SIZE(sites->shards); i++)
		pthread_mutex_init(&sites->shards[i].lock, NULL);
	return sites;
}

void sites_free(struct sites *sites)
{
	for (size_t i = 0; i < ARRAY_SIZE(sites->shards); i++)
		idtable_deinit(&sites->shards[i].index);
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
	return atomic_load(&sites->chunks[id / CHUNK_SITES]) + id % CHUNK_SITES;
}

static uint32_t claim_id(struct sites *sites)
{
	uint32_t id = sites->count++;
	if (id / CHUNK_SITES >= MOST_CHUNKS)
		die("the recording has more than %d distinct addresses", MOST_CHUNKS * CHUNK_SITES);
	if (!sites->chunks[id / CHUNK_SITES]) {
		struct site *none = NULL, *chunk = xmalloc(CHUNK_SITES * sizeof(*chunk));
		if (!atomic_compare_exchange_strong(&sites->chunks[id / CHUNK_SITES], &none, chunk))
			free(chunk);
	}
	return id;
}

struct site *sites_get(struct sites *sites, struct binary *binary, uint64_t offset, uint8_t cpumode, bool is_return)
{
	uint64_t hash = hash_pair(offset, (uintptr_t)binary << 4 | cpumode << 1 | is_return);
	struct shard *shard = &sites->shards[hash >> (64 - SHARD_BITS)];
	LOCK_SCOPE(&shard->lock);
	struct idtable_search search = idtable_search(&shard->index, hash);
	for (uint32_t id; (id = idtable_next(&search)) != NO_ID;) {
		struct site *site = sites_at(sites, id);
		if (site->offset == offset && site->binary == binary && site->cpumode == cpumode &&
		    site->is_return == is_return)
			return site;
	}
	uint32_t id = claim_id(sites);
	struct site *site = sites_at(sites, id);
	*site = (struct site){
		.binary = binary, .offset = offset, .id = id, .cpumode = cpumode, .is_return = is_return
	};
	idtable_add(&shard->index, &search, id);
	return site;
}
