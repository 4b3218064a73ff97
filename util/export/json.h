/* JSON that is written a column at a time. */
#pragma once

#include "util/export/export.h"

/* Writes `"name":[...]` after `before`. The statement that follows the count writes item `i` to `out`. */
#define JSON_COLUMN(output, before, name, count, ...)                                                                  \
	do {                                                                                                           \
		struct outbuf *out = &(output)->text;                                                                  \
		outbuf_printf(out, "%s\"%s\":[", before, name);                                                        \
		for (size_t i = 0; i < (count); i++) {                                                                 \
			if (i)                                                                                         \
				outbuf_char(out, ',');                                                                 \
			__VA_ARGS__;                                                                                   \
			export_output_spill(output);                                                                   \
		}                                                                                                      \
		outbuf_char(out, ']');                                                                                 \
	} while (0)

#define JSON_NUMBERS(output, before, name, count, number)                                                              \
	JSON_COLUMN(output, before, name, count, outbuf_signed(out, number, 0))
#define JSON_STRINGS(output, before, name, count, text)                                                                \
	JSON_COLUMN(output, before, name, count, outbuf_json_string(out, text))

/* Writes `"name":"text"` after `before`. */
static inline void json_member(struct outbuf *out, const char *before, const char *name, const char *text)
{
	outbuf_printf(out, "%s\"%s\":", before, name);
	outbuf_json_string(out, text);
}
