#include "util/ui/turns.h"

#include "util/base/parallel.h"

enum {
	SPILL_SIZE = 1 << 16
};

void turns_deinit(struct turns *turns)
{
	vector_deinit(&turns->waiting);
}

void turns_spill(struct turns *turns, size_t number, struct outbuf *text)
{
	if (text->size >= SPILL_SIZE && number == turns->next)
		outbuf_print(text);
}

void turns_finish(struct turns *turns, size_t number, struct outbuf *text)
{
	LOCK_SCOPE(&turns->lock);
	vector_extend_to(&turns->waiting, number + 1);
	struct waiting_text *waiting = turns->waiting.items;
	if (number != turns->next) {
		waiting[number] = (struct waiting_text){ *text, true };
		*text = (struct outbuf){ 0 };
		return;
	}
	outbuf_print(text);
	while (++number < turns->waiting.count && waiting[number].whole) {
		outbuf_print(&waiting[number].text);
		outbuf_deinit(&waiting[number].text);
	}
	turns->next = number;
}
