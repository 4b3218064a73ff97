# OpenCSD makes several calls for each instruction. Linked in, they skip the PLT, which saves a tenth of its time, and
# no command has to load the C++ library at its start.
ifneq ($(wildcard $(shell $(CC) -print-file-name=libopencsd_c_api.a)),)
LIBS := $(filter-out -lopencsd_c_api -lopencsd,$(LIBS)) -l:libopencsd_c_api.a -l:libopencsd.a -l:libstdc++.a -lm
endif
