$(BUILD)/util/export/flamegraph.o: $(wildcard util/export/page/*)
