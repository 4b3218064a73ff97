#include "util/ui/browser_state.h"

bool browser_annotate(struct browser *browser, uint32_t location)
{
	browser_say(browser, "Annotation is not supported in the browser: use perf annotate.");
	return false;
}
