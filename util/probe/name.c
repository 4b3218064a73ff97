#include "util/probe/name.h"

#include <fnmatch.h>

#include "util/base/text.h"
#include "util/elf/demangle.h"

static const char identifier_bytes[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

/* --- Taking a name apart --- */

size_t operator_symbol_length(const char *start, size_t length, const char *at)
{
	static const char keyword[] = "operator";
	static const char *const longest_first[] = { "<<=", ">>=", "<=>", "->*", "()", "[]", "<<",
						     ">>",  "->",  "++",  "--",	 "&&", "||" };
	size_t size = sizeof(keyword) - 1;
	if (length < size || start[length - 1] != 'r' || memcmp(start + length - size, keyword, size) != 0 ||
	    (length > size && is_identifier_byte(start[length - size - 1])) || text_after(at, "%return"))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(longest_first); i++)
		if (text_after(at, longest_first[i]))
			return strlen(longest_first[i]);
	return *at && strchr("+-*/%<>=!&|^~,", *at) ? 1 + (at[1] == '=') : 0;
}

struct name_reader {
	const char *start, *next;
	struct outbuf plain, templated, signature, clone;
};

/* Steps over what never tells functions apart for a user. */
static bool skip_decoration(struct name_reader *reader)
{
	const char *next = reader->next, *tag = text_after(next, "[abi:") ? strchr(next, ']') : NULL;
	reader->next = tag ? tag + 1 : text_after(next, "(anonymous namespace)::") ?: next + (*next == ' ');
	return reader->next != next;
}

/* The length of what must not be taken for a bracket: an operator's symbol or Rust's arrow. */
static size_t symbol_length(const struct name_reader *reader)
{
	return operator_symbol_length(reader->start, reader->next - reader->start, reader->next)
		       ?: text_after(reader->next, "->") ? 2
							 : 0;
}

/* Copies from an opening bracket to its closing one. Inside parentheses, < and > can be comparisons. */
static void read_brackets(struct name_reader *reader, struct outbuf *out)
{
	int angles = 0, others = 0;
	do {
		if (skip_decoration(reader))
			continue;
		size_t length = symbol_length(reader);
		char byte = *reader->next;
		if (!length) {
			others += (byte == '(' || byte == '{') - (byte == ')' || byte == '}');
			angles += others ? 0 : (byte == '<') - (byte == '>');
		}
		outbuf_bytes(out, reader->next, length ?: 1);
		reader->next += length ?: 1;
	} while (*reader->next && (angles > 0 || others > 0));
}

/* A list of parameters, and the qualifiers after it. */
static void read_parameters(struct name_reader *reader)
{
	read_brackets(reader, &reader->signature);
	for (; *reader->next && !strchr(":[", *reader->next); reader->next++)
		outbuf_repeat(&reader->signature, *reader->next, *reader->next != ' ');
}

static void read_clone(struct name_reader *reader, const char *suffix)
{
	size_t length = strcspn(suffix, "]");
	outbuf_bytes(&reader->clone, suffix, length);
	reader->next = suffix + length + (suffix[length] == ']');
}

static void read_word(struct name_reader *reader, size_t symbol)
{
	size_t before = reader->plain.size;
	if (*reader->next == '{') {
		read_brackets(reader, &reader->plain);
	} else {
		size_t length = symbol ?: strspn(reader->next, identifier_bytes) ?: 1;
		outbuf_bytes(&reader->plain, reader->next, length);
		reader->next += length;
	}
	outbuf_bytes(&reader->templated, reader->plain.data + before, reader->plain.size - before);
}

static bool is_glob(const struct function_name *name)
{
	/* In `Box<int*>`, `operator*` and `<[u8] as Trait>::f` these characters stand for themselves. */
	return (strpbrk(name->plain, "*?[") && !strstr(name->plain, "operator") && !strpbrk(name->plain, "<{")) ||
	       strstr(name->templated, "<*>") || strstr(name->templated, "<*,") || strstr(name->templated, ",*>");
}

static const char *last_component(const char *plain)
{
	const char *last = plain;
	for (const char *at = plain; *at && !(at == last && text_after(at, "operator") && at[8] != '_'); at++)
		if (*at == '{' && strchr(at, '}'))
			at = strchr(at, '}');
		else if (text_after(at, "::"))
			last = ++at + 1;
	return last;
}

void function_name_init(struct function_name *name, const char *text)
{
	const char *thunk = strstr(text, "thunk to ");
	text = thunk ? thunk + strlen("thunk to ") : text;
	*name = (struct function_name){ .is_rooted = text_after(text, "::"), .is_thunk = thunk };
	struct name_reader reader = { text, text_after(text, "::") ?: text };
	while (*reader.next) {
		if (skip_decoration(&reader))
			continue;
		size_t symbol = symbol_length(&reader);
		const char *clone = text_after(reader.next, "[clone ");
		/* Rust puts "::" before arguments, and its <T as Trait>::f starts with a bracket that holds none. */
		reader.next += text_after(reader.next, "::<") ? 2 : 0;
		if (clone) {
			read_clone(&reader, clone);
		} else if (!symbol && *reader.next == '<' && reader.next > text) {
			read_brackets(&reader, &reader.templated);
		} else if (!symbol && *reader.next == '(' && *text != '<') {
			name->own_signature = reader.signature.size;
			read_parameters(&reader);
		} else {
			read_word(&reader, symbol);
		}
	}
	name->plain = outbuf_take(&reader.plain);
	name->templated = outbuf_take(&reader.templated);
	name->signature = outbuf_take(&reader.signature);
	name->clone = outbuf_take(&reader.clone);
	name->own = last_component(name->plain);
	name->is_glob = is_glob(name);
}

void function_name_deinit(struct function_name *name)
{
	free(name->plain);
	free(name->templated);
	free(name->signature);
	free(name->clone);
}

/* --- Matching --- */

/* <T as Trait>::f and <T>::f also go by T::f. */
static char *without_rust_trait(const char *name)
{
	if (*name != '<')
		return NULL;
	struct name_reader reader = { name, name };
	read_brackets(&reader, &reader.plain);
	outbuf_deinit(&reader.plain);
	const char *end = reader.next - 1, *trait = strstr(name, " as ");
	if (!text_after(end, ">::"))
		return NULL;
	return xasprintf("%.*s%s", (int)((trait && trait < end ? trait : end) - name - 1), name + 1, end + 1);
}

static bool selects_as_written(const struct function_name *typed, const char *qualified)
{
	CLEANUP(function_name_deinit) struct function_name name;
	function_name_init(&name, qualified);
	if (typed->is_thunk && !name.is_thunk)
		return false;
	const char *tail = text_equal(typed->plain, typed->templated) ? name.plain : name.templated;
	while (typed->is_glob ? fnmatch(typed->templated, tail, 0) != 0 : !text_equal(typed->templated, tail)) {
		tail = strstr(tail, "::");
		if (!tail || typed->is_rooted)
			return false;
		tail += 2;
	}
	return true;
}

bool function_name_selects(const struct function_name *typed, const char *qualified)
{
	auto_free char *inherent = without_rust_trait(qualified);
	return selects_as_written(typed, qualified) || (inherent && selects_as_written(typed, inherent));
}

bool function_name_selects_overload(const struct function_name *typed, const char *mangled)
{
	if (!*typed->signature)
		return true;
	auto_free char *text = mangled ? demangle_with_parameters(mangled) : NULL;
	CLEANUP(function_name_deinit) struct function_name actual;
	function_name_init(&actual, text ?: "");
	return text_after(actual.signature, typed->signature) ||
	       text_after(actual.signature + actual.own_signature, typed->signature);
}

/* The mangling has short codes for these parts of std. */
static bool may_be_abbreviated(const char *identifier)
{
	return text_after(identifier, "basic_") || text_equal(identifier, "std") || text_equal(identifier, "string") ||
	       text_equal(identifier, "allocator") || text_ends_with(identifier, "stream");
}

char *function_name_keyword(const struct function_name *typed)
{
	const char *own = typed->own + (*typed->own == '~');
	size_t length = strspn(own, identifier_bytes);
	char *keyword = xstrndup(own, length);
	if (may_be_abbreviated(keyword) || text_after(own, "operator") || text_after(own, "TLS"))
		*keyword = '\0';
	return keyword;
}

/* --- Mistyped names --- */

static size_t farthest(const char *typed)
{
	return MIN(1 + strlen(typed) / 4, 3);
}

bool name_is_near(const char *typed, const char *name)
{
	return text_distance(typed, name, farthest(typed)) <= farthest(typed);
}

void near_names_consider(struct near_names *near, const char *key, const char *name)
{
	size_t limit = farthest(near->typed);
	struct near_name found = { .distance = text_distance(near->typed, key, limit) };
	if (found.distance > limit || strlen(name) >= sizeof(found.name))
		return;
	memcpy(found.name, name, strlen(name));
	for (size_t i = 0; i < ARRAY_SIZE(near->best) && *found.name; i++) {
		struct near_name *slot = &near->best[i], displaced = *slot;
		int order = COMPARE(found.distance, slot->distance) ?: strcmp(found.name, slot->name);
		if (!order)
			return;
		if (!*slot->name || order < 0) {
			*slot = found;
			found = displaced;
		}
	}
}

void near_names_append(const struct near_names *near, struct outbuf *text)
{
	size_t count = 0;
	while (count < ARRAY_SIZE(near->best) && *near->best[count].name)
		count++;
	for (size_t i = 0; i < count; i++)
		outbuf_printf(text, "%s'%s'%s",
			      !i	      ? ": did you mean "
			      : i + 1 < count ? ", "
					      : " or ",
			      near->best[i].name, i + 1 < count ? "" : "?");
}
