#include "util/tracepoint/formats.h"

#include <event-parse.h>

#include "util/base/hash.h"
#include "util/base/text.h"
#include "util/tracepoint/declarations.h"
#include "util/tracepoint/probe_arrays.h"
#include "util/tracepoint/tracefs.h"
#include "util/tracepoint/tracing_data.h"

enum {
	LONGEST_FORMAT = 1 << 20,
	/* The library takes time for each that grows with their number. */
	MOST_FORMATS = 1 << 14,
	LARGEST_SAMPLE = UINT16_MAX + 1,
	/* The library checks no bounds, and adds up a field's offset, its array's offset and that array's length. */
	INTERPRETER_REACH = 4 * LARGEST_SAMPLE,
};

#define PRINT_FORMAT_LABEL "\nprint fmt:"

struct tracepoint {
	struct tracepoint_formats *formats;
	struct tep_event *event;
	const char *name;
	const struct tracepoint_field *fields; /* the common ones first */
	size_t field_count, common_count;
	const struct printer *printer; /* NULL if the format did not compile */
};

struct tracepoint_formats {
	kernel_symbolizer *symbolize;
	pthread_mutex_t lock; /* over what follows */
	struct tep_handle *library;
	struct intmap by_id;
	struct arena arena;
	uint8_t *padded_sample;		/* zeroed between uses */
	struct intmap constant_strings; /* filled before the first format is compiled */
};

/* The library's tokenizer keeps its state in globals. */
static pthread_mutex_t parser_lock = PTHREAD_MUTEX_INITIALIZER;

struct tracepoint_formats *tracepoint_formats_new(kernel_symbolizer *symbolize)
{
	struct tracepoint_formats *formats = xnew(struct tracepoint_formats);
	formats->symbolize = symbolize;
	pthread_mutex_init(&formats->lock, NULL);
	formats->library = tep_alloc();
	if (!formats->library)
		die("out of memory");
	enum tep_endian host = tep_is_bigendian() ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN;
	tep_set_local_bigendian(formats->library, host);
	tep_set_file_bigendian(formats->library, host);
	tep_set_long_size(formats->library, sizeof(long));
	return formats;
}

void tracepoint_formats_free(struct tracepoint_formats *formats)
{
	if (!formats)
		return;
	tep_free(formats->library);
	intmap_deinit(&formats->by_id);
	intmap_deinit(&formats->constant_strings);
	arena_deinit(&formats->arena);
	pthread_mutex_destroy(&formats->lock);
	free(formats->padded_sample);
	free(formats);
}

typedef VECTOR(struct tracepoint_field) field_vector;

static bool add_fields(field_vector *fields, const struct tep_format_field *field, bool swap)
{
	for (size_t last_dynamic = SIZE_MAX; field; field = field->next) {
		if ((unsigned)field->offset >= LARGEST_SAMPLE || (unsigned)field->size >= LARGEST_SAMPLE)
			return false;
		vector_push(fields, (struct tracepoint_field){
					    .name = field->name,
					    .offset = field->offset,
					    .size = field->size,
					    .element_size = field->elementsize,
					    .is_signed = field->flags & TEP_FIELD_IS_SIGNED,
					    .is_pointer = field->flags & TEP_FIELD_IS_POINTER,
					    .is_array = (field->flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC)) ||
							!field->size,
					    .is_string = field->flags & TEP_FIELD_IS_STRING,
					    .is_dynamic = field->flags & TEP_FIELD_IS_DYNAMIC,
					    .is_relative = field->flags & TEP_FIELD_IS_RELATIVE,
					    .swap = swap,
				    });
		if (!vector_last(fields)->is_dynamic || vector_last(fields)->is_relative)
			continue;
		if (last_dynamic != SIZE_MAX)
			fields->items[last_dynamic].next_dynamic = field->offset;
		last_dynamic = fields->count - 1;
	}
	return true;
}

/* The library gets the name and the fields, without the print format. */
static struct tep_event *parse_fields(struct tep_handle *library, const char *system, const char *text, size_t length)
{
	auto_free char *declarations = xasprintf("%.*s\n", (int)length, text);
	CLEANUP(outbuf_deinit) struct outbuf checked = { 0 };
	if (!declarations_copy_checked(declarations, &checked))
		return NULL;
	outbuf_string(&checked, "print fmt: \"\"\n");
	LOCK_SCOPE(&parser_lock);
	tep_set_loglevel(TEP_LOG_NONE);
	struct tep_event *event = NULL;
	tep_parse_format(library, &event, checked.data, checked.size, system);
	return event;
}

/* The first format for an id stays: samples may already be printing through it. */
static const struct tracepoint *add_format(struct tracepoint_formats *formats, const char *system, struct span text)
{
	if (text.size > LONGEST_FORMAT)
		return NULL;
	struct tep_handle *library = formats->library;
	auto_free char *original = xstrndup((const char *)text.data, text.size);
	CLEANUP(outbuf_deinit) struct outbuf respelled = { 0 };
	respell_probe_arrays(original, &respelled);
	const char *whole = outbuf_cstring(&respelled);
	const char *label = strstr(whole, PRINT_FORMAT_LABEL);
	struct tep_event *event = label ? parse_fields(library, system, whole, label - whole) : NULL;
	if (!event)
		return NULL;
	const struct tracepoint *known = intmap_get(&formats->by_id, event->id);
	if (known)
		return known;

	auto_vector field_vector fields = { 0 };
	bool swap = tep_is_file_bigendian(library) != tep_is_local_bigendian(library);
	if (!add_fields(&fields, event->format.common_fields, swap))
		return NULL;
	size_t common_count = fields.count;
	if (!add_fields(&fields, event->format.fields, swap) || !fields.count)
		return NULL;

	struct tracepoint *tracepoint = arena_new(&formats->arena, struct tracepoint);
	*tracepoint = (struct tracepoint){
		.formats = formats,
		.event = event,
		.name = arena_printf(&formats->arena, "%s:%s", system, event->name),
		.fields = arena_memdup(&formats->arena, fields.items, fields.count * sizeof(*fields.items)),
		.field_count = fields.count,
		.common_count = common_count,
	};
	struct expression_scope scope = { &formats->arena, tracepoint->fields, fields.count, tep_get_long_size(library),
					  &formats->constant_strings };
	tracepoint->printer = printer_compile(&scope, label + strlen(PRINT_FORMAT_LABEL));
	event->flags |= TEP_EVENT_FL_FAILED; /* so that the library lists the fields */
	intmap_put(&formats->by_id, event->id)->pointer = tracepoint;
	return tracepoint;
}

/* Each line is: 0xADDRESS : "TEXT" */
static void add_constant_strings(struct tracepoint_formats *formats, struct span lines)
{
	auto_free char *copy = xstrndup(lines.size ? (const char *)lines.data : "", lines.size);
	for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
		char *end;
		uint64_t address = strtoull(line, &end, 16);
		const char *text = text_after(end, " : \"");
		if (!text || !text_ends_with(text, "\""))
			continue;
		end[strlen(end) - 1] = '\0';
		auto_free char *printable = text_printable(text);
		intmap_put(&formats->constant_strings, address)->pointer = arena_strdup(&formats->arena, printable);
	}
}

struct error *tracepoint_formats_load(struct tracepoint_formats *formats, struct span tracing_data)
{
	CLEANUP(tracing_data_deinit) struct tracing_data data;
	struct error *error = tracing_data_split(&data, tracing_data);
	if (!data.formats.count)
		return error;
	if (data.formats.count > MOST_FORMATS) {
		error_free(error);
		return error_new("it has the formats of more than %d tracepoints", MOST_FORMATS);
	}

	LOCK_SCOPE(&formats->lock);
	tep_set_file_bigendian(formats->library, data.big_endian ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	tep_set_long_size(formats->library, data.long_size);
	if (!formats->by_id.count)
		add_constant_strings(formats, data.printk_formats);
	vector_for_each(format, &data.formats)
		if (!add_format(formats, format->system, format->text) && !error)
			error = error_new("the format of a tracepoint in '%s' is damaged or too large", format->system);
	return error;
}

struct error *tracepoint_formats_load_live(struct tracepoint_formats *formats, const char *event,
					   const struct tracepoint **tracepoint)
{
	CLEANUP(outbuf_deinit) struct outbuf text = { 0 };
	TRY(tracefs_format_text(event, &text));
	auto_free char *system = xstrndup(event, strcspn(event, ":"));

	LOCK_SCOPE(&formats->lock);
	if (!formats->by_id.count) {
		CLEANUP(outbuf_deinit) struct outbuf strings = { 0 };
		error_discard(tracefs_read("printk_formats", &strings));
		add_constant_strings(formats, (struct span){ (const uint8_t *)strings.data, strings.size });
	}
	*tracepoint = add_format(formats, system, (struct span){ (const uint8_t *)outbuf_cstring(&text), text.size });
	if (!*tracepoint)
		return error_new("cannot understand the format of tracepoint '%s'", event);
	return NULL;
}

const struct tracepoint *tracepoint_formats_find(struct tracepoint_formats *formats, uint64_t id)
{
	LOCK_SCOPE(&formats->lock);
	return intmap_get(&formats->by_id, id);
}

const char *tracepoint_name(const struct tracepoint *tracepoint)
{
	return tracepoint->name;
}

uint64_t tracepoint_id(const struct tracepoint *tracepoint)
{
	return tracepoint->event->id;
}

const struct tracepoint_field *tracepoint_fields(const struct tracepoint *tracepoint, size_t *count)
{
	*count = tracepoint->field_count - tracepoint->common_count;
	return tracepoint->fields + tracepoint->common_count;
}

const struct tracepoint_field *tracepoint_find_field(const struct tracepoint *tracepoint, const char *name)
{
	return tracepoint_field_among(tracepoint->fields, tracepoint->field_count, name);
}

static void print_fields(const struct tracepoint *tracepoint, struct span raw, struct outbuf *out)
{
	struct tracepoint_formats *formats = tracepoint->formats;
	raw.size = MIN(raw.size, LARGEST_SAMPLE);
	LOCK_SCOPE(&formats->lock);
	if (!formats->padded_sample)
		formats->padded_sample = xcalloc(INTERPRETER_REACH, 1);
	struct tep_record record = { .data = formats->padded_sample, .size = (int)raw.size };
	if (raw.size)
		memcpy(record.data, raw.data, raw.size);
	struct trace_seq text;
	trace_seq_init(&text);
	trace_seq_puts(&text, "[FAILED TO PARSE]");
	tep_record_print_fields(&text, &record, tracepoint->event);
	if (text.buffer)
		outbuf_text_n(out, text.buffer, strnlen(text.buffer, text.len));
	trace_seq_destroy(&text);
	memset(record.data, 0, raw.size);
}

void tracepoint_print(const struct tracepoint *tracepoint, struct span raw, const void *kernel, struct outbuf *out)
{
	if (likely(tracepoint->printer))
		printer_run(tracepoint->printer, raw, &(struct kernel_names){ tracepoint->formats->symbolize, kernel },
			    out);
	else
		print_fields(tracepoint, raw, out);
}
