/* pprof's profile.proto, gzipped. A location is a site, and its address is the offset in its binary. */
#include <libdeflate.h>

#include "util/export/selection.h"

enum {
	GZIP_LEVEL = 2
};

enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE,
	PROFILE_MAPPING,
	PROFILE_LOCATION,
	PROFILE_FUNCTION,
	PROFILE_STRING_TABLE,
	PROFILE_TIME_NANOS = 9,
	PROFILE_DURATION_NANOS,
	PROFILE_PERIOD_TYPE,
	PROFILE_PERIOD,
	PROFILE_COMMENT,
	PROFILE_DEFAULT_SAMPLE_TYPE,
};
enum {
	VALUE_TYPE_TYPE = 1,
	VALUE_TYPE_UNIT
};
enum {
	SAMPLE_LOCATION_ID = 1,
	SAMPLE_VALUE,
	SAMPLE_LABEL
};
enum {
	LABEL_KEY = 1,
	LABEL_STR,
	LABEL_NUM
};
enum {
	MAPPING_ID = 1,
	MAPPING_MEMORY_START,
	MAPPING_MEMORY_LIMIT,
	MAPPING_FILE_OFFSET,
	MAPPING_FILENAME,
	MAPPING_BUILD_ID,
	MAPPING_HAS_FUNCTIONS,
	MAPPING_HAS_FILENAMES,
	MAPPING_HAS_LINE_NUMBERS,
	MAPPING_HAS_INLINE_FRAMES,
};
enum {
	LOCATION_ID = 1,
	LOCATION_MAPPING_ID,
	LOCATION_ADDRESS,
	LOCATION_LINE
};
enum {
	LINE_FUNCTION_ID = 1,
	LINE_LINE
};
enum {
	FUNCTION_ID = 1,
	FUNCTION_NAME,
	FUNCTION_SYSTEM_NAME,
	FUNCTION_FILENAME
};

struct mapping_summary {
	struct binary *binary;
	uint32_t id;
	uint64_t lowest, highest, samples;
	bool has_functions, has_lines;
};

struct pprof {
	const struct selection *selection;
	struct outbuf profile, message, part; /* three levels of nesting */
	struct interner strings, functions;
	uint32_t *location_ids; /* by site id, or 0 */
	uint32_t location_count;
	VECTOR(struct mapping_summary) mappings;
	struct intmap mappings_by_binary; /* to an id, which is an index plus one */
	named_frame_vector frames;
};

static void pprof_deinit(struct pprof *pprof)
{
	outbuf_deinit(&pprof->profile);
	outbuf_deinit(&pprof->message);
	outbuf_deinit(&pprof->part);
	interner_deinit(&pprof->strings);
	interner_deinit(&pprof->functions);
	free(pprof->location_ids);
	vector_deinit(&pprof->mappings);
	intmap_deinit(&pprof->mappings_by_binary);
	vector_deinit(&pprof->frames);
}

/* --- The protocol buffer encoding --- */

static inline void put_varint(struct outbuf *out, uint64_t number)
{
	char *start = outbuf_reserve(out, 10), *next = start;
	for (; number >= 0x80; number >>= 7)
		*next++ = (char)(number | 0x80);
	*next++ = (char)number;
	out->size += next - start;
}

static void put_number(struct outbuf *out, unsigned field, uint64_t number)
{
	if (!number)
		return;
	put_varint(out, field << 3);
	put_varint(out, number);
}

/* Moves `contents` into a field. */
static void put_nested(struct outbuf *out, unsigned field, struct outbuf *contents)
{
	put_varint(out, field << 3 | 2);
	put_varint(out, contents->size);
	outbuf_bytes(out, contents->data, contents->size);
	contents->size = 0;
}

/* --- The profile --- */

static uint32_t string_id(struct pprof *pprof, const char *text)
{
	return interner_add(&pprof->strings, text ?: "", text ? strlen(text) : 0);
}

static void put_value_type(struct pprof *pprof, unsigned field, const char *type, const char *unit)
{
	put_number(&pprof->message, VALUE_TYPE_TYPE, string_id(pprof, type));
	put_number(&pprof->message, VALUE_TYPE_UNIT, string_id(pprof, unit));
	put_nested(&pprof->profile, field, &pprof->message);
}

static void put_summary(struct pprof *pprof, const struct export_options *options)
{
	const struct selection *selection = pprof->selection;
	const struct recording *recording = selection->profile->session->recording;
	bool is_clock = event_is_clock(selection->event);
	const char *type = is_clock ? "cpu" : selection->event->name, *unit = is_clock ? "nanoseconds" : "count";
	put_value_type(pprof, PROFILE_SAMPLE_TYPE, "samples", "count");
	put_value_type(pprof, PROFILE_SAMPLE_TYPE, type, unit);
	put_value_type(pprof, PROFILE_PERIOD_TYPE, type, unit);

	struct outbuf *out = &pprof->profile;
	const struct profile_total *total = &selection->profile->totals[selection->event->index];
	uint64_t duration =
		recording->last_sample_time - MIN(recording->first_sample_time, recording->last_sample_time);
	auto_free char *title = export_title(recording, options);
	put_number(out, PROFILE_PERIOD, total->period / MAX(total->samples, 1));
	put_number(out, PROFILE_TIME_NANOS, recording_start_date(recording, duration));
	put_number(out, PROFILE_DURATION_NANOS, duration);
	put_number(out, PROFILE_COMMENT, string_id(pprof, title));
	put_number(out, PROFILE_DEFAULT_SAMPLE_TYPE, string_id(pprof, selection->by_period ? type : "samples"));
}

struct function_key {
	uint32_t name, system_name, file;
};

static uint32_t function_id(struct pprof *pprof, const char *name, const char *system_name, const char *file)
{
	struct function_key key = { string_id(pprof, name), string_id(pprof, system_name), string_id(pprof, file) };
	return interner_add(&pprof->functions, &key, sizeof(key)) + 1;
}

static struct mapping_summary *mapping_of(struct pprof *pprof, struct binary *binary)
{
	struct intmap_entry *known = intmap_put(&pprof->mappings_by_binary, (uintptr_t)binary);
	if (!known->number) {
		known->number = pprof->mappings.count + 1;
		vector_push(&pprof->mappings, (struct mapping_summary){ binary, known->number, .lowest = UINT64_MAX });
	}
	return &pprof->mappings.items[known->number - 1];
}

static void put_location(struct pprof *pprof, struct site *site)
{
	struct outbuf *location = &pprof->message;
	uint64_t address = site->offset - (site->is_return && site->offset);
	pprof->location_ids[site->id] = ++pprof->location_count;
	put_number(location, LOCATION_ID, pprof->location_count);
	put_number(location, LOCATION_ADDRESS, address);
	site_frames(pprof->selection->profile->session, site, SOURCE_LINES, &pprof->frames);
	const struct named_frame *outer = pprof->frames.items;
	if (site->binary) {
		struct mapping_summary *mapping = mapping_of(pprof, site->binary);
		mapping->lowest = MIN(mapping->lowest, address);
		mapping->highest = MAX(mapping->highest, address);
		mapping->has_functions |= outer->function != NULL;
		mapping->has_lines |= outer->file != NULL;
		put_number(location, LOCATION_MAPPING_ID, mapping->id);
	}
	/* A location without lines is left for pprof or a symbol server to name. */
	for (size_t left = outer->function ? pprof->frames.count : 0; left; left--) {
		const struct named_frame *frame = &pprof->frames.items[left - 1];
		const char *system_name = frame == outer ? site_symbol(site)->raw_name : NULL;
		put_number(&pprof->part, LINE_FUNCTION_ID,
			   function_id(pprof, frame->function, system_name, frame->file));
		put_number(&pprof->part, LINE_LINE, frame->line);
		put_nested(location, LOCATION_LINE, &pprof->part);
	}
	put_nested(&pprof->profile, PROFILE_LOCATION, location);
}

static void put_label(struct pprof *pprof, struct outbuf *labels, const char *key, unsigned field, uint64_t value)
{
	put_number(&pprof->part, LABEL_KEY, string_id(pprof, key));
	put_number(&pprof->part, field, value);
	put_nested(labels, SAMPLE_LABEL, &pprof->part);
}

static void put_samples(struct pprof *pprof)
{
	const struct profile *profile = pprof->selection->profile;
	const struct profile_context *context = NULL;
	CLEANUP(outbuf_deinit) struct outbuf labels = { 0 };
	vector_for_each(item, &pprof->selection->entries) {
		const struct profile_entry *entry = *item;
		struct site_stack stack = entry_stack(entry);
		for (uint32_t i = 0; i < stack.depth; i++)
			if (!pprof->location_ids[stack.sites[i]])
				put_location(pprof, profile_site(profile, stack.sites[i]));
		if (profile_site(profile, stack.sites[0])->binary)
			mapping_of(pprof, profile_site(profile, stack.sites[0])->binary)->samples += entry->samples;
		if (context != selection_context(pprof->selection, entry)) {
			context = selection_context(pprof->selection, entry);
			labels.size = 0;
			put_label(pprof, &labels, "comm", LABEL_STR, string_id(pprof, context->comm));
			put_label(pprof, &labels, "pid", LABEL_NUM, context->pid);
			put_label(pprof, &labels, "tid", LABEL_NUM, context->tid);
		}

		for (uint32_t i = 0; i < stack.depth; i++)
			put_varint(&pprof->part, pprof->location_ids[stack.sites[i]]);
		put_nested(&pprof->message, SAMPLE_LOCATION_ID, &pprof->part);
		put_varint(&pprof->part, entry->samples);
		put_varint(&pprof->part, entry->period);
		put_nested(&pprof->message, SAMPLE_VALUE, &pprof->part);
		outbuf_bytes(&pprof->message, labels.data, labels.size);
		put_nested(&pprof->profile, PROFILE_SAMPLE, &pprof->message);
	}
}

static bool is_program(const struct binary *binary)
{
	return binary->identity.kind == BINARY_FILE && !strstr(binary->short_name, ".so");
}

/* pprof takes the first mapping for the program. */
static int compare_mappings(const void *a, const void *b)
{
	const struct mapping_summary *first = a, *second = b;
	return COMPARE(is_program(second->binary), is_program(first->binary))
		       ?: COMPARE(second->samples, first->samples) ?: COMPARE(first->id, second->id);
}

static void put_mappings(struct pprof *pprof)
{
	struct outbuf *message = &pprof->message;
	vector_sort(&pprof->mappings, compare_mappings);
	vector_for_each(mapping, &pprof->mappings) {
		const struct binary_identity *identity = &mapping->binary->identity;
		bool by_file_offset = identity->kind == BINARY_FILE || identity->kind == BINARY_VDSO;
		char build_id[BUILD_ID_TEXT_SIZE];
		put_number(message, MAPPING_ID, mapping->id);
		put_number(message, MAPPING_MEMORY_START, by_file_offset ? 0 : MIN(identity->start, mapping->lowest));
		put_number(message, MAPPING_MEMORY_LIMIT, mapping->highest + 1);
		put_number(message, MAPPING_FILENAME, string_id(pprof, identity->path));
		put_number(message, MAPPING_BUILD_ID, string_id(pprof, build_id_text(&identity->build_id, build_id)));
		put_number(message, MAPPING_HAS_FUNCTIONS, mapping->has_functions);
		put_number(message, MAPPING_HAS_FILENAMES, mapping->has_lines);
		put_number(message, MAPPING_HAS_LINE_NUMBERS, mapping->has_lines);
		put_number(message, MAPPING_HAS_INLINE_FRAMES,
			   mapping->has_lines && pprof->selection->profile->session->options.inlines);
		put_nested(&pprof->profile, PROFILE_MAPPING, message);
	}
}

static void put_functions_and_strings(struct pprof *pprof)
{
	struct outbuf *message = &pprof->message;
	for (size_t i = 0; i < pprof->functions.keys.count; i++) {
		const struct function_key *function = (const void *)pprof->functions.keys.items[i].data;
		put_number(message, FUNCTION_ID, i + 1);
		put_number(message, FUNCTION_NAME, function->name);
		put_number(message, FUNCTION_SYSTEM_NAME, function->system_name);
		put_number(message, FUNCTION_FILENAME, function->file);
		put_nested(&pprof->profile, PROFILE_FUNCTION, message);
	}
	vector_for_each(string, &pprof->strings.keys) {
		outbuf_text_n(message, (const char *)string->data, string->size);
		put_nested(&pprof->profile, PROFILE_STRING_TABLE, message);
	}
}

static void put_gzipped(struct outbuf *out, const struct outbuf *bytes)
{
	struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(GZIP_LEVEL);
	if (!compressor)
		die("out of memory");
	size_t bound = libdeflate_gzip_compress_bound(compressor, bytes->size);
	char *room = outbuf_reserve(out, bound);
	out->size += libdeflate_gzip_compress(compressor, bytes->data, bytes->size, room, bound);
	libdeflate_free_compressor(compressor);
}

static struct error *write_pprof(struct session *session, const struct export_options *options,
				 struct export_output *output)
{
	CLEANUP(selection_deinit) struct selection selection = { 0 };
	TRY(selection_read(&selection, session, options, SOURCE_LINES));

	CLEANUP(pprof_deinit) struct pprof pprof = { .selection = &selection };
	pprof.location_ids = xcalloc(sites_count(session->sites), sizeof(*pprof.location_ids));
	string_id(&pprof, "");
	put_summary(&pprof, options);
	put_samples(&pprof);
	put_mappings(&pprof);
	put_functions_and_strings(&pprof);
	put_gzipped(&output->text, &pprof.profile);
	return NULL;
}

const struct export_format pprof_format = { "pprof", "profile.pb.gz", { ".pb.gz", ".pprof" }, write_pprof };
