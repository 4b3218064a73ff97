/*
 * The kernel declares a probe's arrays in ways that libtraceevent cannot read: numbers as "s16 name[]" without a
 * length, and strings as "__data_loc char[][2] name". This respells a format with plain arrays and single strings,
 * and makes an array of characters print as one text.
 */
#pragma once

#include "util/base/outbuf.h"

void respell_probe_arrays(const char *format, struct outbuf *plain);
