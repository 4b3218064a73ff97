/* What an option table says about itself. */
#pragma once

#include "util/cli/options.h"

/* Answers --help, or --list-opts (an option and its help on each line, for completion), and exits. Ignores others. */
void usage_handle_request(const struct command_line *line, const char *option_name);
