#include "util/tracepoint/tracing_data.h"

#include "util/base/cursor.h"
#include "util/base/text.h"
#include "util/tracepoint/tracefs.h"

/*
 * The layout, in the byte order that it states. A "text" is a size and then that many bytes.
 *
 *	magic, version string, u8 big_endian, u8 long_size, u32 page_size
 *	"header_page", u64 text, "header_event", u64 text
 *	u32 count of ftrace's own formats, each a u64 text
 *	u32 count of systems, each a name string, a u32 count and that many u64 texts
 *	u32 text of kallsyms, u32 text of printk formats, and from version 0.6 a u64 text of command names
 */
static const char magic[10] = "\027\010\104tracing";
static const char ftrace_system[] = "ftrace";
static const bool host_is_big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;

static void put_string(struct outbuf *blob, const char *text)
{
	outbuf_bytes(blob, text, strlen(text) + 1);
}

/* No reader of samples needs these files, so one that is missing is left empty. */
static void put_optional_file(struct outbuf *blob, const char *path, size_t size_width)
{
	CLEANUP(outbuf_deinit) struct outbuf text = { 0 };
	error_discard(tracefs_read(path, &text));
	if (size_width == sizeof(uint64_t))
		outbuf_u64(blob, text.size);
	else
		outbuf_u32(blob, text.size);
	outbuf_bytes(blob, text.data, text.size);
}

static struct error *put_formats(struct outbuf *blob, const char *const *events, size_t count)
{
	outbuf_u32(blob, count);
	for (size_t i = 0; i < count; i++) {
		CLEANUP(outbuf_deinit) struct outbuf text = { 0 };
		TRY(tracefs_format_text(events[i], &text));
		outbuf_u64(blob, text.size);
		outbuf_bytes(blob, text.data, text.size);
	}
	return NULL;
}

static struct error *put_systems(struct outbuf *blob, const char *const *events, size_t count)
{
	auto_vector VECTOR(const char *) sorted = { 0 };
	vector_append(&sorted, events, count);
	vector_sort(&sorted, text_compare_items);
	size_t distinct = 0;
	vector_for_each(event, &sorted)
		if (!distinct || !text_equal(*event, sorted.items[distinct - 1]))
			sorted.items[distinct++] = *event;

	CLEANUP(outbuf_deinit) struct outbuf systems = { 0 };
	uint32_t system_count = 0;
	bool has_ftrace = false;
	for (size_t first = 0, end = 0; first < distinct; first = end) {
		auto_free char *system = xstrndup(sorted.items[first], strcspn(sorted.items[first], ":"));
		while (end < distinct && strncmp(sorted.items[end], sorted.items[first], strlen(system) + 1) == 0)
			end++;
		bool is_ftrace = text_equal(system, ftrace_system);
		if (!is_ftrace)
			put_string(&systems, system);
		TRY(put_formats(is_ftrace ? blob : &systems, sorted.items + first, end - first));
		has_ftrace |= is_ftrace;
		system_count += !is_ftrace;
	}
	if (!has_ftrace)
		outbuf_u32(blob, 0);
	outbuf_u32(blob, system_count);
	outbuf_bytes(blob, systems.data, systems.size);
	return NULL;
}

struct error *tracing_data_build(const char *const *events, size_t count, struct outbuf *blob)
{
	outbuf_bytes(blob, magic, sizeof(magic));
	put_string(blob, "0.6");
	outbuf_char(blob, host_is_big_endian);
	outbuf_char(blob, sizeof(long));
	outbuf_u32(blob, getpagesize());
	put_string(blob, "header_page");
	put_optional_file(blob, "events/header_page", sizeof(uint64_t));
	put_string(blob, "header_event");
	put_optional_file(blob, "events/header_event", sizeof(uint64_t));
	TRY(put_systems(blob, events, count));
	outbuf_u32(blob, 0);
	put_optional_file(blob, "printk_formats", sizeof(uint32_t));
	/* The command names of the whole machine are nobody's business, and the recording has its own. */
	outbuf_u64(blob, 0);
	return NULL;
}

static struct span take_text(struct cursor *cursor, size_t size_width)
{
	struct cursor text = cursor_slice(cursor, cursor_uint(cursor, size_width));
	return (struct span){ text.start, cursor_left(&text) };
}

static void take_formats(struct tracing_data *data, struct cursor *cursor, const char *system)
{
	for (uint32_t left = cursor_u32(cursor); left && cursor_ok(cursor); left--) {
		struct span text = take_text(cursor, sizeof(uint64_t));
		if (text.size)
			vector_push(&data->formats, (struct tracing_data_format){ system, text });
	}
}

struct error *tracing_data_split(struct tracing_data *data, struct span blob)
{
	*data = (struct tracing_data){ 0 };
	struct cursor cursor = cursor_over(blob.data, blob.size, false);
	const void *start = cursor_bytes(&cursor, sizeof(magic));
	if (!start || memcmp(start, magic, sizeof(magic)) != 0)
		return error_new("the tracing data does not start with its magic number");
	cursor_string(&cursor);
	data->big_endian = cursor_u8(&cursor);
	data->long_size = cursor_u8(&cursor) == 4 ? 4 : 8;
	cursor.swap = data->big_endian != host_is_big_endian;
	cursor_u32(&cursor);
	for (int header = 0; header < 2; header++) {
		cursor_string(&cursor);
		take_text(&cursor, sizeof(uint64_t));
	}

	take_formats(data, &cursor, ftrace_system);
	for (uint32_t left = cursor_u32(&cursor); left && cursor_ok(&cursor); left--)
		take_formats(data, &cursor, cursor_string(&cursor));
	if (!cursor_ok(&cursor))
		return error_new("the tracing data is cut short after %zu formats", data->formats.count);

	take_text(&cursor, sizeof(uint32_t));
	data->printk_formats = take_text(&cursor, sizeof(uint32_t));
	return NULL;
}

void tracing_data_deinit(struct tracing_data *data)
{
	vector_deinit(&data->formats);
}
