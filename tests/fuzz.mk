# make fuzz   builds each tests/fuzz/NAME.c with libFuzzer, ASan and UBSan, and gives it a quick, repeatable run.
#             FUZZ_SECONDS=600 searches for that long instead, and FUZZERS=NAME picks targets.

FUZZERS ?= $(sort $(basename $(notdir $(wildcard tests/fuzz/*.c))))

.PHONY: fuzz
ifeq ($(SANITIZE),fuzz)
ALL_CFLAGS += $(sanitize_address) -fsanitize=fuzzer-no-link
FUZZ_PROGRAMS := $(FUZZERS:%=$(BUILD)/fuzz-%)

$(FUZZ_PROGRAMS): $(BUILD)/fuzz-%: $(BUILD)/tests/fuzz/%.o $(call objects,$(LIBRARY_SOURCES))
	$(CC) $(ALL_CFLAGS) -fsanitize=fuzzer $(LDFLAGS) $^ -Wl,--as-needed $(LIBS) -o $@

-include $(FUZZERS:%=$(BUILD)/tests/fuzz/%.d)

fuzz: $(FUZZ_PROGRAMS)
	@FUZZ_SECONDS=$(FUZZ_SECONDS) PERF=$(CURDIR)/perf PERF_THREADS=1 tests/fuzz/run $^
else
fuzz: $(PERF)
	$(MAKE) SANITIZE=fuzz CC='$(CLANG)' fuzz
endif
