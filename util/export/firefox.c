/*
 * The Firefox Profiler's "processed profile", version 60: the first whose tables all threads share. The profiler
 * upgrades every older version when it loads one.
 */
#include "util/export/json.h"
#include "util/export/stack_tree.h"
#include "util/export/timeline.h"

enum category {
	CATEGORY_OTHER,
	CATEGORY_USER,
	CATEGORY_KERNEL,
	CATEGORY_JIT,
};

/* Rows of the tables. Members are indexes into other tables, or NO_ID. */
struct function_row {
	uint32_t name, library, source;
};

struct frame_row {
	uint32_t function, line, inline_depth, category;
};

struct thread_track {
	int32_t pid, tid;
	const char *name;
	VECTOR(const struct timed_sample *) samples;
};

struct firefox {
	struct timeline timeline;
	struct stack_tree tree; /* the stack table; labels are frames */
	uint32_t *stack_nodes;	/* by the timeline's stack id, plus one */
	struct interner strings, sources, libraries, functions, frames;
	VECTOR(struct thread_track) threads;
	struct intmap threads_by_id; /* to an index plus one */
	named_frame_vector site_frames;
	struct outbuf name;
};

static void firefox_deinit(struct firefox *firefox)
{
	timeline_deinit(&firefox->timeline);
	stack_tree_deinit(&firefox->tree);
	free(firefox->stack_nodes);
	interner_deinit(&firefox->strings);
	interner_deinit(&firefox->sources);
	interner_deinit(&firefox->libraries);
	interner_deinit(&firefox->functions);
	interner_deinit(&firefox->frames);
	vector_for_each(thread, &firefox->threads)
		vector_deinit(&thread->samples);
	vector_deinit(&firefox->threads);
	intmap_deinit(&firefox->threads_by_id);
	vector_deinit(&firefox->site_frames);
	outbuf_deinit(&firefox->name);
}

#define ROW(type, table, index) ((const type *)(const void *)(table).keys.items[index].data)

static uint32_t string_id(struct firefox *firefox, const char *text)
{
	return interner_add(&firefox->strings, text, strlen(text));
}

static enum category category_of(const struct site *site)
{
	if (site_is_kernel(site))
		return CATEGORY_KERNEL;
	if (!site->binary)
		return CATEGORY_OTHER;
	return site->binary->identity.kind == BINARY_JIT ? CATEGORY_JIT : CATEGORY_USER;
}

static void label_site(void *context, const struct session *session, struct site *site, label_vector *labels)
{
	struct firefox *firefox = context;
	uint32_t library =
		site->binary ? interner_add(&firefox->libraries, &site->binary, sizeof(site->binary)) : NO_ID;
	site_frames(session, site, SOURCE_LINES, &firefox->site_frames);
	vector_for_each(frame, &firefox->site_frames) {
		firefox->name.size = 0;
		if (!frame->function)
			put_nameless(&firefox->name, site);
		struct function_row function = { string_id(firefox, frame->function ?: outbuf_cstring(&firefox->name)),
						 library, NO_ID };
		if (frame->file) {
			uint32_t file = string_id(firefox, frame->file);
			function.source = interner_add(&firefox->sources, &file, sizeof(file));
		}
		struct frame_row row = { interner_add(&firefox->functions, &function, sizeof(function)),
					 frame->line ?: NO_ID, frame - firefox->site_frames.items, category_of(site) };
		vector_push(labels, interner_add(&firefox->frames, &row, sizeof(row)));
	}
}

static uint64_t thread_key(int32_t pid, int32_t tid)
{
	return (uint64_t)(uint32_t)pid << 32 | (uint32_t)tid;
}

/* A thread goes by the last name that it had. */
static void add_samples(struct firefox *firefox, const struct session *session)
{
	const struct timeline *timeline = &firefox->timeline;
	firefox->stack_nodes = xcalloc(timeline->stacks.count, sizeof(uint32_t));
	vector_for_each(sample, &timeline->samples) {
		uint32_t *node = &firefox->stack_nodes[sample->stack];
		if (!*node)
			*node = stack_tree_add(&firefox->tree, TREE_ROOT, session,
					       timeline->stacks.items[sample->stack]) +
				1;
		struct intmap_entry *known = intmap_put(&firefox->threads_by_id, thread_key(sample->pid, sample->tid));
		if (!known->number) {
			vector_push(&firefox->threads, (struct thread_track){ sample->pid, sample->tid });
			known->number = firefox->threads.count;
		}
		struct thread_track *thread = &firefox->threads.items[known->number - 1];
		thread->name = sample->comm;
		vector_push(&thread->samples, sample);
	}
}

static void put_index(struct outbuf *out, uint32_t index)
{
	if (index == NO_ID)
		outbuf_string(out, "null");
	else
		outbuf_unsigned(out, index, 0);
}

static void put_milliseconds(struct outbuf *out, uint64_t nanoseconds)
{
	outbuf_unsigned(out, nanoseconds / NSEC_PER_MSEC, 0);
	outbuf_char(out, '.');
	outbuf_unsigned_zeroes(out, nanoseconds % NSEC_PER_MSEC, 6);
}

static void put_constant_column(struct export_output *output, const char *name, size_t count, const char *value)
{
	JSON_COLUMN(output, ",", name, count, outbuf_string(out, value));
}

static void start_table(struct export_output *output, const char *before, const char *name, size_t count)
{
	outbuf_printf(&output->text, "%s\"%s\":{\"length\":%zu", before, name, count);
}

/* The typical time from one of a thread's samples to its next. */
static uint64_t sampling_interval(const struct timeline *timeline)
{
	const struct event_attr *attr = &timeline->event->attr;
	if (attr->freq)
		return NSEC_PER_SEC / MAX(attr->sample_freq, 1) ?: 1;
	return event_is_clock(timeline->event) && attr->sample_period ? attr->sample_period : NSEC_PER_MSEC;
}

static void write_meta(const struct firefox *firefox, const struct recording *recording,
		       const struct export_options *options, struct outbuf *out)
{
	static const char *const categories[][2] = { [CATEGORY_OTHER] = { "Other", "grey" },
						     [CATEGORY_USER] = { "User", "yellow" },
						     [CATEGORY_KERNEL] = { "Kernel", "orange" },
						     [CATEGORY_JIT] = { "JIT", "green" } };
	const struct timeline *timeline = &firefox->timeline;
	auto_free char *title = export_title(recording, options);
	outbuf_string(out,
		      "{\"meta\":{\"version\":24,\"preprocessedProfileVersion\":60,\"processType\":0,\"stackwalk\":1,"
		      "\"symbolicated\":true,\"symbolicationNotSupported\":true,\"usesOnlyOneStackType\":true,"
		      "\"sourceCodeIsNotOnSearchfox\":true,\"markerSchema\":[],\"interval\":");
	put_milliseconds(out, sampling_interval(timeline));
	outbuf_string(out, ",\"startTime\":");
	put_milliseconds(out, recording_start_date(recording, vector_last(&timeline->samples)->moment -
								      timeline->samples.items->moment));
	json_member(out, ",", "product", title);
	json_member(out, ",", "oscpu", recording->os_release ?: "");
	for (size_t i = 0; i < ARRAY_SIZE(categories); i++)
		outbuf_printf(out, "%s{\"name\":\"%s\",\"color\":\"%s\",\"subcategories\":[\"Other\"]}",
			      i ? "," : ",\"categories\":[", categories[i][0], categories[i][1]);
	outbuf_string(out, "]}");
}

static const struct binary *library_at(const struct firefox *firefox, size_t index)
{
	return *(const struct binary *const *)(const void *)firefox->libraries.keys.items[index].data;
}

static void put_library(struct outbuf *out, const struct binary *binary)
{
	/* Breakpad's id is the start of the build id, read as a little-endian GUID, and an age of 0. */
	static const uint8_t guid_order[16] = { 3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15 };
	const struct binary_identity *identity = &binary->identity;
	char build_id[BUILD_ID_TEXT_SIZE];
	json_member(out, "{", "name", binary->short_name);
	json_member(out, ",", "debugName", binary->short_name);
	json_member(out, ",", "path", identity->path);
	json_member(out, ",", "debugPath", identity->path);
	json_member(out, ",", "codeId", build_id_text(&identity->build_id, build_id));
	outbuf_string(out, ",\"arch\":\"\",\"breakpadId\":\"");
	for (size_t i = 0; i < sizeof(guid_order); i++)
		outbuf_printf(out, "%02X", identity->build_id.bytes[guid_order[i]]);
	outbuf_string(out, "0\"}");
}

static void write_code_tables(struct firefox *firefox, struct export_output *output)
{
	size_t count = firefox->functions.keys.count;
	start_table(output, "},\n", "funcTable", count);
	JSON_NUMBERS(output, ",", "name", count, ROW(struct function_row, firefox->functions, i)->name);
	JSON_NUMBERS(output, ",", "resource", count, (int32_t)ROW(struct function_row, firefox->functions, i)->library);
	JSON_COLUMN(output, ",", "source", count,
		    put_index(out, ROW(struct function_row, firefox->functions, i)->source));
	put_constant_column(output, "isJS", count, "false");
	put_constant_column(output, "relevantForJS", count, "false");
	put_constant_column(output, "lineNumber", count, "null");
	put_constant_column(output, "columnNumber", count, "null");

	count = firefox->libraries.keys.count;
	start_table(output, "},\n", "resourceTable", count);
	JSON_NUMBERS(output, ",", "lib", count, i);
	JSON_NUMBERS(output, ",", "name", count, string_id(firefox, library_at(firefox, i)->short_name));
	put_constant_column(output, "host", count, "null");
	put_constant_column(output, "type", count, "1");

	count = firefox->sources.keys.count;
	start_table(output, "},\n", "sources", count);
	JSON_NUMBERS(output, ",", "filename", count, *ROW(uint32_t, firefox->sources, i));
	put_constant_column(output, "uuid", count, "null");
	outbuf_string(
		&output->text,
		"},\"nativeSymbols\":{\"length\":0,\"libIndex\":[],\"address\":[],\"name\":[],\"functionSize\":[]");
}

static void write_shared(struct firefox *firefox, struct export_output *output)
{
	size_t count = firefox->tree.nodes.count;
	start_table(output, ",\n\"shared\":{", "stackTable", count);
	JSON_NUMBERS(output, ",", "frame", count, firefox->tree.nodes.items[i].label);
	JSON_COLUMN(output, ",", "prefix", count, put_index(out, firefox->tree.nodes.items[i].parent));

	count = firefox->frames.keys.count;
	start_table(output, "},\n", "frameTable", count);
	JSON_NUMBERS(output, ",", "func", count, ROW(struct frame_row, firefox->frames, i)->function);
	JSON_NUMBERS(output, ",", "inlineDepth", count, ROW(struct frame_row, firefox->frames, i)->inline_depth);
	JSON_NUMBERS(output, ",", "category", count, ROW(struct frame_row, firefox->frames, i)->category);
	JSON_COLUMN(output, ",", "line", count, put_index(out, ROW(struct frame_row, firefox->frames, i)->line));
	put_constant_column(output, "subcategory", count, "0");
	put_constant_column(output, "address", count, "-1");
	put_constant_column(output, "nativeSymbol", count, "null");
	put_constant_column(output, "innerWindowID", count, "0");
	put_constant_column(output, "column", count, "null");

	write_code_tables(firefox, output);
	JSON_STRINGS(output, "},\n", "stringArray", firefox->strings.keys.count, ROW(char, firefox->strings, i));
	outbuf_char(&output->text, '}');
}

static void write_thread(const struct firefox *firefox, const struct thread_track *thread, bool by_period,
			 struct export_output *output)
{
	const struct intmap_entry *leader = intmap_find(&firefox->threads_by_id, thread_key(thread->pid, thread->pid));
	const struct timed_sample *const *samples = thread->samples.items;
	uint64_t origin = firefox->timeline.samples.items->moment;
	json_member(&output->text, "\n{", "name", thread->name);
	json_member(&output->text, ",", "processName",
		    leader ? firefox->threads.items[leader->number - 1].name : thread->name);
	outbuf_printf(
		&output->text,
		",\"pid\":\"%d\",\"tid\":%d,\"isMainThread\":%s,\"processType\":\"default\",\"processStartupTime\":0,"
		"\"processShutdownTime\":null,\"registerTime\":0,\"unregisterTime\":null,\"pausedRanges\":[],"
		"\"markers\":{\"length\":0,\"data\":[],\"name\":[],\"startTime\":[],\"endTime\":[],\"phase\":[],\"category\":[]}",
		thread->pid, thread->tid, thread->pid == thread->tid ? "true" : "false");

	size_t count = thread->samples.count;
	start_table(output, ",", "samples", count);
	JSON_NUMBERS(output, ",", "stack", count, firefox->stack_nodes[samples[i]->stack] - 1);
	JSON_COLUMN(output, ",", "time", count, put_milliseconds(out, samples[i]->moment - origin));
	if (by_period)
		JSON_NUMBERS(output, ",", "weight", count, samples[i]->period);
	else
		outbuf_string(&output->text, ",\"weight\":null");
	outbuf_string(&output->text, ",\"weightType\":\"samples\"}}");
}

static struct error *write_firefox(struct session *session, const struct export_options *options,
				   struct export_output *output)
{
	if (!session->recording->timed)
		return error_new("%s has no timestamps, which the firefox format needs: record with -T",
				 session->recording->path);
	CLEANUP(firefox_deinit) struct firefox firefox = { .tree = { label_site, &firefox } };
	TRY(timeline_read(&firefox.timeline, session, options));
	add_samples(&firefox, session);

	/* The profiler turns a count of samples into time by itself. */
	bool by_period = options->weight == WEIGHT_PERIOD;
	write_meta(&firefox, session->recording, options, &output->text);
	JSON_COLUMN(output, ",\n", "libs", firefox.libraries.keys.count, put_library(out, library_at(&firefox, i)));
	write_shared(&firefox, output);
	JSON_COLUMN(output, ",\n", "threads", firefox.threads.count,
		    write_thread(&firefox, &firefox.threads.items[i], by_period, output));
	outbuf_string(&output->text, "}\n");
	return NULL;
}

const struct export_format firefox_format = { "firefox", "profile.json", { ".json" }, write_firefox };
