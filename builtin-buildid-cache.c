#include "builtin.h"
#include "util/base/file.h"
#include "util/base/text.h"
#include "util/cli/options.h"
#include "util/data/recording.h"
#include "util/elf/cache.h"
#include "util/elf/image.h"

struct request {
	argument_vector add, remove, purge, update;
	const char *missing;
	bool list, purge_all, download;
	int target;
	char *root;
};

static void request_deinit(struct request *request)
{
	vector_deinit(&request->add);
	vector_deinit(&request->remove);
	vector_deinit(&request->purge);
	vector_deinit(&request->update);
	free(request->root);
}

/* A file that the user named. */
struct named_file {
	char *name; /* what the cache calls it */
	char *path; /* where we can open it */
	const struct request *request;
};

static struct error *open_identified(const struct named_file *file, struct elf_image **image)
{
	TRY(elf_image_open(file->path, image));
	return (*image)->build_id.size ? NULL
				       : error_new("%s has no build id: link it with -Wl,--build-id", file->name);
}

static struct error *add_file(const struct named_file *file)
{
	AUTO(elf_image_close) struct elf_image *image = NULL;
	TRY(open_identified(file, &image));
	return cache_add(file->request->root, file->name, image, file->request->download);
}

static struct error *remove_entries(const char *root, const struct build_id *id, const char *name, size_t *removed)
{
	CLEANUP(cache_entry_vector_deinit) cache_entry_vector entries = { 0 };
	cache_list(root, &entries);
	vector_for_each(entry, &entries) {
		if ((id && !build_id_equal(id, &entry->id)) || (name && !text_equal(name, entry->name)))
			continue;
		TRY(cache_remove(root, entry));
		char text[BUILD_ID_TEXT_SIZE];
		log_verbose("Removed %s %s", build_id_text(&entry->id, text), entry->name);
		++*removed;
	}
	return NULL;
}

static struct error *remove_file(const struct named_file *file)
{
	AUTO(elf_image_close) struct elf_image *image = NULL;
	TRY(open_identified(file, &image));
	size_t removed = 0;
	TRY(remove_entries(file->request->root, &image->build_id, NULL, &removed));
	if (!removed)
		log_warning("%s was not in the cache", file->name);
	return NULL;
}

static struct error *purge_file(const struct named_file *file)
{
	size_t removed = 0;
	TRY(remove_entries(file->request->root, NULL, file->name, &removed));
	if (!removed)
		log_warning("%s was not in the cache", file->name);
	return NULL;
}

/* Goes on after a failure, and gives the exit status. */
static int for_each_file(const struct request *request, const argument_vector *lists,
			 struct error *(*act)(const struct named_file *))
{
	CLEANUP(string_vector_deinit) string_vector words = { 0 };
	vector_for_each(list, lists)
		text_split(*list, ",", &words);
	int status = 0;
	vector_for_each(word, &words) {
		auto_free char *name = request->target ? xstrdup(*word) : cache_name_of(*word);
		auto_free char *path = request->target ? xasprintf("/proc/%d/%s/%s", request->target,
								   name[0] == '/' ? "root" : "cwd", name)
						       : xstrdup(name);
		status |= error_report(act(&(struct named_file){ name, path, request }));
	}
	return status;
}

static void list_entries(const char *root)
{
	CLEANUP(cache_entry_vector_deinit) cache_entry_vector entries = { 0 };
	CLEANUP(outbuf_deinit) struct outbuf out = { 0 };
	cache_list(root, &entries);
	vector_for_each(entry, &entries)
		cache_write_line(&out, &entry->id, entry->name);
	outbuf_print(&out);
}

static struct error *list_missing(const char *root, const char *path)
{
	AUTO(recording_close) struct recording *recording = NULL;
	TRY(recording_open(path, &recording));
	if (!recording->binaries.count)
		return error_new(
			"%s has no table of build ids: compare `perf buildid-list` with `perf buildid-cache -l`", path);
	CLEANUP(outbuf_deinit) struct outbuf out = { 0 };
	vector_for_each(binary, &recording->binaries)
		if (!cache_holds(root, &binary->build_id))
			cache_write_line(&out, &binary->build_id, binary->path);
	outbuf_print(&out);
	return NULL;
}

static struct error *option_debuginfod(void *target, const char *value, bool negated)
{
	*(bool *)target = true;
	if (value && !text_equal(value, "system"))
		setenv("DEBUGINFOD_URLS", value, 1);
	return NULL;
}

static int run_request(const struct request *request)
{
	int status = for_each_file(request, &request->add, add_file);
	status |= for_each_file(request, &request->remove, remove_file);
	status |= for_each_file(request, &request->purge, purge_file);
	if (request->purge_all)
		status |= error_report(remove_entries(request->root, NULL, NULL, &(size_t){ 0 }));
	status |= for_each_file(request, &request->update, add_file);
	if (request->missing)
		status |= error_report(list_missing(request->root, request->missing));
	if (request->list)
		list_entries(request->root);
	return status;
}

int cmd_buildid_cache(int argc, char **argv)
{
	CLEANUP(request_deinit) struct request request = { 0 };
	const struct option_spec options[] = {
		OPT_STRINGS('a', "add", &request.add, "FILES", "save these binaries, with their debug data, for good"),
		OPT_STRINGS('u', "update", &request.update, "FILES", "save them again, as after installing debug data"),
		OPT_STRINGS('r', "remove", &request.remove, "FILES",
			    "drop the saved copy of each file's present build"),
		OPT_STRINGS('p', "purge", &request.purge, "FILES", "drop every build that was saved under these paths"),
		OPT_BOOL('P', "purge-all", &request.purge_all, "drop everything"),
		OPT_BOOL('l', "list", &request.list, "print what the cache holds"),
		OPT_STRING('M', "missing", &request.missing, "RECORDING", "print what it lacks for a recording"),
		OPT_INT(0, "target-ns", &request.target, "PID", "take FILES as that process sees them"),
		OPT_CALLBACK(0, "debuginfod", option_debuginfod, &request.download, "URLS",
			     "download debug data when adding, from URLS or DEBUGINFOD_URLS",
			     .flags = OPTION_OPTIONAL_VALUE),
		OPT_IGNORED('f', "force", NULL, "no effect: a recording is read whoever owns it"),
		OPT_UNSUPPORTED('k', "kcore", "add the kernel's vmlinux with -a"),
		OPT_VERBOSE,
		OPT_END,
	};
	const struct command_line line = { "buildid-cache", "OPTIONS", options };
	options_parse(&line, &argc, argv);
	options_refuse_arguments(&line, argc, argv);
	if (!request.add.count && !request.update.count && !request.remove.count && !request.purge.count &&
	    !request.purge_all && !request.list && !request.missing)
		options_fail(&line, error_new("say what to do: one of -a, -u, -r, -p, -P, -l and -M"));
	if (!(request.root = cache_directory()))
		return error_report(error_new("HOME is not set: name the cache with perf --buildid-dir DIR"));
	return run_request(&request);
}
