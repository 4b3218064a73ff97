# make test-guest   runs the shell tests that call needs_guest under each of Debian's stock kernels.
#                   GUEST_KERNELS=6.12 picks kernels, and GUEST_TESTS=tests/shell/NAME.sh picks tests.

GUEST_KERNELS ?= 6.1 6.12
GUEST_TESTS ?= $(shell grep -lw needs_guest tests/shell/*.sh)

.PHONY: test-guest
test-guest: $(PERF)
	@GUEST_KERNELS='$(GUEST_KERNELS)' tests/guest-test $(PERF) $(GUEST_TESTS)
