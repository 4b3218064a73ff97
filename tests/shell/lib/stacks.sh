# shellcheck shell=bash
# For the tests of script and export.

# Builds ./nested with frame pointers.
build_nested() {
	workload nested.c -O1 -fno-omit-frame-pointer -fno-shrink-wrap -pthread 2>/dev/null ||
		workload nested.c -O1 -fno-omit-frame-pointer -pthread
}

# collapse < SCRIPT-OUTPUT: folded stacks by the rules of FlameGraph's stackcollapse-perf, for names that need no tidying.
collapse() {
	awk '
		/^[^\t]/ { comm = $1; period = $(NF - 1); stack = ""; next }
		/^\t/ {
			name = $0
			sub(/^\t *[0-9a-f]+ /, "", name)
			binary = name
			sub(/(\+0x[0-9a-f]+)? \([^()]*\)$/, "", name)
			gsub(/^.*[(\/]|\)$/, "", binary)
			if (name == "[unknown]" && binary != name)
				name = "[" binary "]"
			stack = ";" name stack
			next
		}
		{ weight[comm stack] += period }
		END { for (stack in weight) printf "%s %.0f\n", stack, weight[stack] }' | LC_ALL=C sort
}

# recording_of FILE: writes the recording that lib/generated_samples.py makes of the lines on standard input.
recording_of() {
	needs python3
	python3 -B "$SUITE/lib/generated_samples.py" "$@"
}
