/*
 * A site is a place where a sample or a frame fell. There is one for each binary and offset, whichever processes
 * ran there, so its symbol and source are looked up once, on first use. Any thread may use any site.
 */
#pragma once

#include "util/dwarf/source.h"
#include "util/elf/binary.h"

struct site {
	struct binary *binary; /* NULL outside every mapping */
	uint64_t offset;       /* in the binary, or else the address */
	uint32_t id;	       /* dense, for indexing arrays; it differs from run to run, so never order by it */
	uint8_t cpumode;       /* PERF_RECORD_MISC_KERNEL and so on */
	bool is_return;	       /* a return address: the code meant is the call, which ends just before it */

	_Atomic(uint8_t) known; /* which of the next three have been looked up */
	_Atomic(const struct symbol *) symbol;
	_Atomic(const struct source_chain *) source[SOURCE_LINES + 1];
};

enum {
	SITE_KNOWS_SYMBOL = 1 << 2
};

const struct symbol *site_look_up_symbol(struct site *site);
const struct source_chain *site_look_up_source(struct site *site, enum source_detail detail);

/* Or NULL. */
static inline const struct symbol *site_symbol(struct site *site)
{
	return site->known & SITE_KNOWS_SYMBOL ? site->symbol : site_look_up_symbol(site);
}

/* Or NULL: see source_find(). */
static inline const struct source_chain *site_source(struct site *site, enum source_detail detail)
{
	return site->known & 1 << detail ? site->source[detail] : site_look_up_source(site, detail);
}

/* Demangled and not escaped, or NULL. */
static inline const char *site_symbol_name(struct site *site)
{
	const struct symbol *symbol = site_symbol(site);
	return symbol ? binary_symbol_name(site->binary, symbol) : NULL;
}

struct site_key {
	struct binary *binary;
	uint64_t offset;
	uint8_t cpumode;
	bool is_return;
};

static inline bool site_has_key(const struct site *site, struct site_key key)
{
	return site->offset == key.offset && site->binary == key.binary && site->cpumode == key.cpumode &&
	       site->is_return == key.is_return;
}

/*
 * Ids that one thread has set aside, `step` at a time, so that threads seldom meet when they add sites. Those left
 * over are sites that nothing refers to. A zeroed supply takes one at a time.
 */
struct site_supply {
	uint32_t step, next, end;
};

struct sites;

struct sites *sites_new(void);
void sites_free(struct sites *sites);
struct site *sites_get(struct sites *sites, struct site_supply *supply, struct site_key key);
/* Ids are below the count. */
uint32_t sites_count(const struct sites *sites);
struct site *sites_at(const struct sites *sites, uint32_t id);
