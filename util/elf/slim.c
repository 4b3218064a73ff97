#include "util/elf/slim.h"

#include <errno.h>
#include <sys/sendfile.h>

#include "util/base/text.h"

static bool is_needless(const char *name, enum slimming slimming)
{
	static const char *const of_variables[] = { "loc", "mac", "pub", "gnu_pub", "names" };
	name = text_after(name, ".rela") ?: text_after(name, ".rel") ?: name;
	const char *kind = text_after(name, ".debug_") ?: text_after(name, ".zdebug_");
	if (!kind || slimming == SLIM_NOTHING)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(of_variables); i++)
		if (text_after(kind, of_variables[i]))
			return true;
	return slimming == SLIM_NO_DWARF && !text_equal(kind, "frame");
}

void slim_plan_init(struct slim_plan *plan, const struct elf_image *image, enum slimming slimming)
{
	enum {
		KEEP,
		DROP,
		KEEP_ANYWAY
	};
	size_t size = image->bytes.size;
	size_t header_size = image->word_size == 8 ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr);
	*plan = (struct slim_plan){ .file_size = size, .headers_offset = image->section_headers_offset };
	if (plan->headers_offset < size && image->sections.count <= (size - plan->headers_offset) / header_size)
		outbuf_bytes(&plan->headers, image->bytes.data + plan->headers_offset,
			     image->sections.count * header_size);

	auto_vector range_index parts = { 0 };
	range_index_add(&parts, 0, size, KEEP);
	range_index_add(&parts, plan->headers_offset, plan->headers_offset + plan->headers.size, KEEP_ANYWAY);
	for (size_t i = 0; i < plan->headers.size / header_size; i++) {
		const struct elf_section *section = elf_image_section_at(image, i);
		if (!section || !is_needless(section->name, slimming))
			continue;
		range_index_add(&parts, section->header.sh_offset, section->header.sh_offset + section->header.sh_size,
				DROP);
		uint32_t type = image->swap ? __builtin_bswap32(SHT_NOBITS) : SHT_NOBITS;
		memcpy(plan->headers.data + i * header_size + offsetof(Elf64_Shdr, sh_type), &type, sizeof(type));
	}
	range_index_seal(&parts);
	vector_for_each(part, &parts) {
		if (part->value == DROP)
			continue;
		vector_push(&plan->kept, *part);
		plan->kept_size += part->end - part->start;
	}
}

void slim_plan_deinit(struct slim_plan *plan)
{
	vector_deinit(&plan->kept);
	outbuf_deinit(&plan->headers);
}

bool slim_plan_copy(const struct slim_plan *plan, int from, int to)
{
	vector_for_each(part, &plan->kept) {
		off_t position = lseek(to, (off_t)part->start, SEEK_SET);
		while ((uint64_t)position < part->end) {
			errno = ENODATA;
			if (sendfile(to, from, &position, part->end - position) <= 0 && errno != EINTR)
				return false;
		}
	}
	ssize_t size = (ssize_t)plan->headers.size;
	return ftruncate(to, (off_t)plan->file_size) == 0 &&
	       (!size || pwrite(to, plan->headers.data, size, (off_t)plan->headers_offset) == size);
}
