# One more build, by Clang in $(SANITIZED), under AddressSanitizer and UndefinedBehaviorSanitizer and
# with libFuzzer's coverage. It serves both the end-to-end tests and the harnesses in tests/fuzz/.

SANITIZED := $(BUILD)/sanitized
CLANG ?= clang
SANITIZER_CFLAGS := -O1 -g1 -DCHECKED -DSANITIZED -fsanitize=address,undefined,fuzzer-no-link \
	-fno-sanitize-recover=all $(filter -Werror,$(CFLAGS))
SANITIZER_RUNTIME = $(shell $(CLANG) -print-file-name=libclang_rt.asan-$$(uname -m).so)
# The sanitizers' shadow memory does not allow for all the address randomisation of newer kernels.
UNDER_SANITIZERS = BUILD=$(SANITIZED) PROGRAMS=$(PROGRAMS) NVCC=$(NVCC) setarch $$(uname -m) -R env

FUZZERS := $(patsubst tests/fuzz/%_fuzzer.c,$(BUILD)/fuzz/%,$(wildcard tests/fuzz/*_fuzzer.c))
COMMAND_PARTS := $(BUILD)/obj/libcommand.a
$(COMMAND_PARTS): $(call objects,$(filter-out src/cli/main.c,$(call sources,cli)))

$(FUZZERS): $(BUILD)/fuzz/%: $(BUILD)/obj/tests/fuzz/%_fuzzer.o $(BUILD)/obj/tests/fuzz/input.o \
		$(COMMAND_PARTS) $(RUNTIME_CORE) $(SIMULATOR)
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -fsanitize=fuzzer $^ $(LDLIBS) -o $@

.PHONY: sanitized fuzzers test-sanitizers fuzz
fuzzers: $(FUZZERS)

sanitized:
	+@$(MAKE) -s BUILD=$(SANITIZED) CC='$(CLANG)' QUICK=1 CFLAGS='$(SANITIZER_CFLAGS)' \
		LDFLAGS='-shared-libasan -Wl,-rpath,$(dir $(SANITIZER_RUNTIME))' all fuzzers

# A simulated program's leaks are its own, so only the harnesses look for leaks.
E2E_SANITIZED ?= '^programs\..*/timing' '^bad_input\.' '^mistakes\.(right|a_deadlock).*/timing'
test-sanitizers: sanitized
	$(UNDER_SANITIZERS) tests/fuzz/run.py --replay
	$(UNDER_SANITIZERS) SANITIZER_RUNTIME=$(SANITIZER_RUNTIME) \
		ASAN_OPTIONS=detect_leaks=0:abort_on_error=1 UBSAN_OPTIONS=abort_on_error=1 \
		tests/e2e/run.py $(E2E_SANITIZED)

# FUZZ passes arguments: make fuzz FUZZ='--seconds 60 ptx ini'
fuzz: sanitized | need-nvcc
	$(UNDER_SANITIZERS) tests/fuzz/run.py $(FUZZ)
