# The BPF program, which util/syscall/collector.c embeds. Stripping leaves its BTF and drops its DWARF.
LLVM_STRIP ?= llvm-strip
BPF_OBJECT := $(GENERATED_DIR)/collector.bpf.o

$(BPF_OBJECT): $(wildcard util/syscall/bpf/*.[ch]) util/syscall/wire.h
	@mkdir -p $(@D)
	$(CLANG) -target bpf -mcpu=v3 -O2 -g -Wall -Wextra $(WERROR) -I. \
		-idirafter /usr/include/$(shell $(CC) -print-multiarch) -c util/syscall/bpf/collector.bpf.c -o $@
	$(LLVM_STRIP) -g $@

$(BUILD)/util/syscall/collector.o: $(BPF_OBJECT)
$(BUILD)/util/syscall/collector.o: ALL_CFLAGS += -Wa,-I$(GENERATED_DIR)
