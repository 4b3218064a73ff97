#include "util/export/export.h"

#include "util/base/file.h"

enum {
	SPILL_SIZE = 256 * 1024
};

static const struct export_format *const formats[] = { &folded_format, &flamegraph_format, &pprof_format,
						       &firefox_format };

struct error *export_format_named(const char *name, const struct export_format **format)
{
	struct suggestion suggestion = { .typed = name };
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		*format = formats[i];
		if (strcasecmp(formats[i]->name, name) == 0)
			return NULL;
		suggestion_consider(&suggestion, formats[i]->name);
	}
	return suggestion_error(&suggestion, "format");
}

const struct export_format *export_format_of_path(const char *path)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		for (const char *const *ending = formats[i]->endings; *ending; ending++)
			if (text_ends_with(path, *ending))
				return formats[i];
	return NULL;
}

static void write_text(struct export_output *output)
{
	if (!output->path) {
		outbuf_print(&output->text);
		return;
	}
	if (!output->fd && !output->error)
		output->error = file_create(output->path, 0666, &output->fd);
	if (!output->error)
		output->error = outbuf_flush(&output->text, output->fd, output->path);
	output->text.size = 0;
}

void export_output_spill(struct export_output *output)
{
	if (output->text.size >= SPILL_SIZE)
		write_text(output);
}

struct error *export_output_close(struct export_output *output)
{
	write_text(output);
	outbuf_deinit(&output->text);
	if (output->fd > 0)
		close(output->fd);
	return output->error;
}

struct error *export_check_path(const struct recording *recording, const char *path)
{
	struct stat input, output;
	if (path && !stat(recording->path, &input) && !stat(path, &output) && input.st_dev == output.st_dev &&
	    input.st_ino == output.st_ino)
		return error_new("%s is the recording itself: name another file for the output", path);
	return NULL;
}

struct error *export_write(const struct export_format *format, struct session *session,
			   const struct export_options *options, const char *path)
{
	TRY(export_check_path(session->recording, path));
	struct export_output output = { .path = path };
	TRY(format->write(session, options, &output));
	return export_output_close(&output);
}
