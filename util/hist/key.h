/*
 * A sort key is one way to tell samples apart, and one column of a report. It turns a subject into a value, and a
 * value into text. Samples whose values are equal under every key share a row.
 */
#pragma once

#include "util/hist/profile.h"

/* A site, or one of the functions in the chain of inlined calls at that site. */
struct location {
	struct site *site;
	uint32_t level; /* an index into the site's source chain, or WHOLE_SITE */
	bool inlined;
};

/* The site as a sample sees it: the symbol's name with the innermost line. */
#define WHOLE_SITE UINT32_MAX

/* What a key's value depends on. It is computed once for each of those. */
enum key_scope {
	KEY_CONTEXT,
	KEY_ENTRY,
	KEY_LOCATION, /* with children, each caller has a value of its own */
};

/* Settings that change values or their text. */
struct key_options {
	const char *parent;    /* the pattern of the parent key */
	uint64_t time_quantum; /* nanoseconds */
	bool nanoseconds;
	bool full_source_path;
};

struct catalog;

/* Only the members that the key's scope implies are set. */
struct key_subject {
	const struct catalog *catalog;
	const struct profile_context *context;
	const struct profile_entry *entry;
	struct location location;
};

/* Values order by their members in turn, NULL first. Texts are not escaped, and must last as long as the session. */
struct key_value {
	const char *text;
	uint64_t number;
	const char *detail;
	uint64_t tag; /* below 2^32 */
};

struct sort_key {
	const char *name;
	const char *alias; /* or NULL */
	const char *header;
	struct key_value (*value)(const struct key_subject *subject);
	void (*print)(const struct key_value *value, const struct key_options *options, struct outbuf *out);
	enum key_scope scope;
	uint8_t least_width;
	bool ragged; /* not padded when it ends a line */
	bool needs_ids, needs_cpu, needs_time, needs_trace, needs_stacks, needs_lines;
};

extern const struct sort_key key_comm, key_pid, key_tid, key_tgid, key_dso, key_symbol, key_inline, key_parent,
	key_line, key_symbol_offset;
/* All the keys that users can name, ended by NULL. */
extern const struct sort_key *const sort_keys[];
/* What the nodes of call graphs are told apart by, besides key_symbol. Their text comes from location_print(). */
extern const struct sort_key key_call_address, key_call_line;

/* For keys that are defined elsewhere. */
struct key_value key_value_of_binary(const struct site *site);
void key_print_text(const struct key_value *value, const struct key_options *options, struct outbuf *out);
void key_print_function(const struct key_value *value, const struct key_options *options, struct outbuf *out);

/* A frame of a call graph: its function or address, and with `line` its place in the source. */
void location_print(struct location location, bool line, const struct key_options *options, struct outbuf *out);
