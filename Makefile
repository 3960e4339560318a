# Warpmill. `make` builds build/bin/warpmill and build/lib/; `make help` lists the other targets.

# For the makes that this one starts: every core, unless the user chose.
JOBS = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

ifneq ($(filter setup,$(MAKECMDGOALS)),)
# What make has already learnt of the machine is out of date after setup, so it starts afresh.
OTHER_GOALS := $(filter-out setup,$(MAKECMDGOALS))
.PHONY: $(MAKECMDGOALS)
setup:
	@mk/setup.sh
	$(if $(OTHER_GOALS),+@for goal in $(OTHER_GOALS); do \
		$(MAKE) --no-print-directory $(JOBS) $$goal || exit; done)
$(OTHER_GOALS): setup
	@:
else

BUILD ?= build
# CUDA programs do not depend on how the simulator is built, so every build shares them.
PROGRAMS ?= build/programs
CFLAGS ?= -O2 -g

PACKAGES := hwloc libzstd liblz4 libelf jansson inih
# No contraction: whether a multiply and an add fuse is the simulated program's business.
ALL_CFLAGS = -std=gnu17 -D_GNU_SOURCE -Isrc -fPIC -fvisibility=hidden -pthread -fopenmp \
	-fno-strict-aliasing -ffp-contract=off -fno-math-errno \
	-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wno-psabi \
	$(PACKAGE_CFLAGS) $(CFLAGS)
PACKAGE_CFLAGS := $(shell pkg-config --cflags $(PACKAGES) 2>/dev/null)
LDLIBS := $(shell pkg-config --libs $(PACKAGES) 2>/dev/null) -lsupc++ -lm -ldl

# A *.simd.c file is compiled once for each vector path (src/base/simd.h).
SIMD_PATHS := portable
ifdef QUICK
# Quick to compile, slow to run: that path alone, and no optimisation beyond what CFLAGS asks for.
ALL_CFLAGS += -DPORTABLE_ONLY
else
SIMD_CFLAGS := -O3 -fno-trapping-math
ifneq ($(filter x86_64-%,$(shell $(CC) -dumpmachine)),)
SIMD_PATHS += avx2 avx512
endif
endif
# Clang warns of a loop that it leaves scalar, which some paths and builds cannot help.
ifneq ($(findstring clang,$(shell $(CC) --version)),)
ALL_CFLAGS += -Wno-pass-failed
endif
SIMD_FLAGS_avx2 := -march=x86-64-v3
SIMD_FLAGS_avx512 := -march=x86-64-v4 -mprefer-vector-width=512

sources = $(sort $(shell find $(addprefix src/,$(1)) -name '*.c' 2>/dev/null))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(filter-out %.simd.c,$(1))) \
	$(foreach path,$(SIMD_PATHS),$(patsubst %.simd.c,$(BUILD)/obj/%.$(path).o,$(filter %.simd.c,$(1))))

SIMULATOR_OBJECTS := $(call objects,$(call sources,base config stats isa binary ptx noc mem core engine))
SIMULATOR := $(BUILD)/obj/libsimulator.a

.PHONY: all clean help need-libraries
.DELETE_ON_ERROR:
all: $(SIMULATOR)

$(BUILD)/obj/%.o: %.c | need-libraries
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -MMD -MP -c $< -o $@

define simd_rule
$(BUILD)/obj/%.$(1).o: %.simd.c | need-libraries
	@mkdir -p $$(@D)
	$$(CC) $$(ALL_CFLAGS) $$(SIMD_CFLAGS) $$(SIMD_FLAGS_$(1)) -DSIMD_PATH=$(1) -MMD -MP -c $$< -o $$@
endef
$(foreach path,$(SIMD_PATHS),$(eval $(call simd_rule,$(path))))

$(SIMULATOR): $(SIMULATOR_OBJECTS)
$(BUILD)/obj/%.a:
	@rm -f $@
	$(AR) qcs $@ $^

need-libraries:
	@pkg-config --exists $(PACKAGES) || { \
		echo "Warpmill needs pkg-config and $(PACKAGES): run 'make setup'." >&2; exit 1; }

help:
	@echo "make             builds $(BUILD)/bin/warpmill and $(BUILD)/lib/; needs no CUDA toolkit"
	@echo "make setup       installs what is missing (Debian and Ubuntu)"
	@echo "make demo        simulates an example"
	@echo "make test        runs every test, on a build that checks its invariants"
	@echo "make install     installs under PREFIX; make dist and make deb write packages"
	@echo "make fuzz        fuzzes the parsers"
	@echo "make lint        checks format, layering and static analysis"
	@echo "make bench       prints simulation speed by thread count"
	@echo "make study       runs a small sweep over the workloads of perf/"
	@echo "make gpu-config  measures this machine's GPU, and drafts a config of it"
	@echo "make docs        rewrites the generated reference pages"

clean:
	rm -rf $(BUILD)

include $(sort $(wildcard mk/*.mk))
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
endif
