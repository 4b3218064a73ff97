# make fuzz   builds each tests/fuzz/NAME.c with libFuzzer, ASan and UBSan, and gives it a quick, repeatable run.
#             FUZZ_SECONDS=600 searches for that long instead, and FUZZERS=NAME picks targets.
# make damage has every command read 300 damaged recordings. RECORDINGS=FILES gives the ones to start from.

FUZZERS ?= $(sort $(basename $(notdir $(wildcard tests/fuzz/*.c))))

.PHONY: fuzz
ifeq ($(SANITIZE),fuzz)
ALL_CFLAGS += $(sanitize_address) -fsanitize=fuzzer-no-link
FUZZ_PROGRAMS := $(FUZZERS:%=$(BUILD)/fuzz-%)

$(FUZZ_PROGRAMS): $(BUILD)/fuzz-%: $(BUILD)/tests/fuzz/%.o $(call objects,$(LIBRARY_SOURCES))
	$(CC) $(ALL_CFLAGS) -fsanitize=fuzzer $(LDFLAGS) $^ -Wl,--as-needed $(LIBS) -o $@

$(BUILD)/fuzz-recording: $(call objects,$(wildcard builtin-*.c))

-include $(FUZZERS:%=$(BUILD)/tests/fuzz/%.d)

fuzz: $(FUZZ_PROGRAMS)
	@FUZZ_SECONDS=$(FUZZ_SECONDS) PERF=$(CURDIR)/perf tests/fuzz/run $^
else
fuzz: $(PERF)
	$(MAKE) SANITIZE=fuzz CC='$(CLANG)' fuzz
endif

.PHONY: damage
damage: $(PERF)
	mkdir -p $(BUILD)/damage
	cd $(BUILD)/damage && python3 -B $(CURDIR)/tests/shell/lib/damage.py $(CURDIR)/$(PERF) 300 $(abspath $(RECORDINGS))
