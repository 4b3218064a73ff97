# make            builds ./perf, with objects in build/
# make deps       installs the Debian or Ubuntu packages that the build and the tests need
# make demo       records a program and prints its call graph
# make bench      times us beside upstream perf and other peers; CASES=REGEX picks cases
# make test       runs the unit tests and `perf test`
# make lint       runs clang-format, clang-tidy and shellcheck; `make format` rewrites the C files
# SANITIZE=address or SANITIZE=thread builds and tests build/address/perf or build/thread/perf instead.

-include config.mk

# Now rather than in a recipe: the rules below ask the compiler questions as they are read.
ifneq ($(filter deps,$(MAKECMDGOALS)),)
$(shell .ci/install-packages build test >&2)
$(if $(filter 0,$(.SHELLSTATUS)),,$(error the packages could not be installed))
endif

VERSION := 0.1.0
CFLAGS ?= -O2 -g
WERROR ?= -Werror
CLANG ?= clang

BUILD := build/$(or $(SANITIZE),release)
PERF := $(if $(SANITIZE),$(BUILD)/perf,perf)
# Generated headers do not depend on the compiler's flags. Include them as "generated/NAME".
GENERATED_DIR := build/generated

sanitize_address := -O1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
sanitize_thread := -O1 -fsanitize=thread
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wno-unused-parameter \
	-Wno-missing-field-initializers
LANGUAGE := -std=gnu11 -D_GNU_SOURCE -DPERF_VERSION='"$(VERSION)"' -I. -Ibuild -isystem /usr/include/traceevent
ALL_CFLAGS := $(LANGUAGE) $(WARNINGS) $(WERROR) -pthread -fno-strict-aliasing $(CPPFLAGS) $(CFLAGS) \
	$(sanitize_$(SANITIZE))

LIBS := -ldw -lelf -ltracefs -ltraceevent -lbpf -lslang -lopencsd_c_api -lopencsd -liberty \
	-lxxhash -ldeflate -lzstd -llzma -lm

LIBRARY_SOURCES := $(sort $(filter-out %.bpf.c,$(wildcard util/*/*.c arch/*.c arch/*/*.c)))
COMMAND_SOURCES := perf.c $(sort $(wildcard builtin-*.c))
UNIT_SOURCES := $(sort $(wildcard tests/unit/*.c))
objects = $(patsubst %.c,$(BUILD)/%.o,$(1))

.PHONY: all deps demo bench bench-serial bench-scale test unit lint format tidy clean
.DELETE_ON_ERROR:
all: $(PERF)

# A folder's build.mk adds its generated headers to GENERATED, and may add to LIBS and to CLEAN.
GENERATED :=
include $(sort $(wildcard util/*/build.mk arch/build.mk tests/*.mk))

$(BUILD)/%.o: %.c | $(GENERATED)
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -MMD -MP -c $< -o $@

$(PERF): $(call objects,$(COMMAND_SOURCES) $(LIBRARY_SOURCES))
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) $^ -Wl,--as-needed $(LIBS) -o $@

$(BUILD)/unit-tests: $(call objects,$(UNIT_SOURCES) $(LIBRARY_SOURCES))
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) $^ -Wl,--as-needed $(LIBS) -lcmocka -o $@

-include $(patsubst %.c,$(BUILD)/%.d,$(COMMAND_SOURCES) $(LIBRARY_SOURCES) $(UNIT_SOURCES))

test: $(PERF) $(BUILD)/unit-tests
	tests/run $(BUILD)/unit-tests ./$(PERF) $(TESTS)

unit: $(BUILD)/unit-tests
	$< $(SUITE)

C_FILES = $(sort $(wildcard *.[ch] util/*/*.[ch] arch/*.[ch] arch/*/*.[ch]) $(shell find tests -name '*.[ch]'))
FILES = $(filter %.c,$(C_FILES))

format:
	clang-format -i $(C_FILES)

tidy: $(GENERATED)
	printf '%s\n' $(filter-out %.bpf.c,$(FILES)) | \
		xargs -P "$$(nproc)" -n 4 sh -c 'clang-tidy --quiet "$$@" -- $(subst ",\",$(subst ',,$(LANGUAGE))) $(WARNINGS)' -

SCRIPTS = $(shell grep -rlIE '^(\#!.*[/ ](ba)?sh|\# shellcheck shell=.*)$$' .ci tests util arch Documentation)

lint: tidy
	clang-format --dry-run --Werror $(C_FILES)
	shellcheck -x -P SCRIPTDIR $(SCRIPTS)

deps:
	@:

demo: $(PERF)
	@tests/demo ./$(PERF)

BENCH_DIR ?= build/bench
bench: $(PERF)
	.ci/install-packages bench
	tests/bench/make-recordings $(BENCH_DIR)
	tests/bench/make-sweep-recordings $(BENCH_DIR)
	tests/bench/compare ./$(PERF) $(BENCH_DIR) '$(CASES)'

bench-serial: $(PERF)
	tests/bench/serial-share ./$(PERF) $(BENCH_DIR) '$(CASES)'

bench-scale: $(PERF)
	tests/bench/scale ./$(PERF) $(BENCH_DIR)/scale '$(CASES)'

clean:
	rm -rf build perf $(CLEAN)
