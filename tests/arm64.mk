# make test-arm64   cross-builds build/arm64/perf, and runs the unit tests and some shell tests under qemu-user.

ARM64_ROOT := build/arm64-root
# qemu-user has no perf events, so these are tests that read generated recordings.
ARM64_TESTS ?= read-forms read-history script-fields diff hwtrace-bts hwtrace-etm unwind-arm64

$(ARM64_ROOT)/complete: .ci/packages/build
	.ci/install-packages build test arm64
	tests/arm64/fetch-libraries $(@D)
	touch $@

.PHONY: test-arm64
test-arm64: $(ARM64_ROOT)/complete
	$(MAKE) $(BPF_OBJECT)
	$(MAKE) BUILD=build/arm64 PERF=build/arm64/perf SANITIZE= \
		CC='aarch64-linux-gnu-gcc --sysroot=$(CURDIR)/$(ARM64_ROOT)' build/arm64/perf build/arm64/unit-tests
	tests/arm64/run $(ARM64_ROOT) build/arm64 $(ARM64_TESTS)
