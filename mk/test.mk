# Test programs and the targets that run them. T='WORD...' runs only the tests so named.

TEST_FLAGS := -Itests -DTEST_SOURCE_DIR='"$(CURDIR)/tests"'
# One build serves the sanitized tests and the fuzz targets. So it counts edges, which is cheap, and
# makes no call for each comparison.
SANITIZE := -O1 -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all \
	-fno-sanitize-coverage=trace-cmp,indirect-calls,stack-depth -fno-omit-frame-pointer
FUZZ_SECONDS := 600
KERNELS := 6.1 6.12
VM_SUITES = $(KERNELS:%=vm-%)

suite_objects = $(call objects,$(wildcard tests/$(1)/*.c))
HARNESS := $(call suite_objects,harness)
TEST_PROGRAMS := $(addprefix $(OUT)/tests/,unit replay live)
FUZZ_TARGETS := $(addprefix tests/fuzz/,capture import elf)
WORKLOADS := $(patsubst %.c,$(OUT)/%,$(wildcard tests/workloads/*.c)) \
	$(addprefix $(OUT)/tests/workloads/,calls_cxx calls_go)

.PHONY: test test-unit test-replay test-live test-sanitize test-fuzz test-vm test-programs \
	sanitized-programs fuzz workloads demo bench soak

$(OUT)/obj/tests/%.o: USER_FLAGS += $(TEST_FLAGS)

# Models are compared without their padding, which gcc can clear and clang cannot.
ifdef PLAIN_CC
$(OUT)/obj/tests/harness/models.o: private override CC := $(PLAIN_CC)
$(OUT)/obj/tests/harness/models.o: private override VARIANT_FLAGS :=
endif

$(OUT)/tests/unit: $(call suite_objects,unit)
$(OUT)/tests/replay: $(call suite_objects,replay)
$(OUT)/tests/live: $(call suite_objects,live) | $(WORKLOADS) $(OUT)/tests/bench/generate
$(TEST_PROGRAMS): $(HARNESS) $(LIBRARY) | $(WEFT)
	$(call say,LINK)
	$(Q)$(LINK) $(filter %.o,$^) $(LIBRARY) -ljansson $(LIBS)

$(OUT)/tests/bench/%: $(OUT)/obj/tests/bench/%.o $(LIBRARY)
	$(call say,LINK)
	$(Q)$(LINK) $^ $(LIBS)

$(FUZZ_TARGETS:%=$(OUT)/%): $(OUT)/obj/tests/fuzz/fuzz.o
$(FUZZ_TARGETS:%=$(OUT)/%): private LDFLAGS += -fsanitize=fuzzer
$(addprefix $(OUT)/,$(FUZZ_TARGETS) tests/fuzz/seed): $(OUT)/%: $(OUT)/obj/%.o $(LIBRARY)
	$(call say,LINK)
	$(Q)$(LINK) $(filter %.o,$^) $(LIBRARY) $(LIBS)

# Workloads are what gets traced, so they are never sanitized.
$(OUT)/tests/workloads/%_32: WORKLOAD_FLAGS := -m32 -static
$(OUT)/tests/workloads/syscalls_32: tests/workloads/syscalls.c
$(OUT)/tests/workloads/%: tests/workloads/%.c $(wildcard tests/workloads/*.h)
	$(call say,CC,$<)
	$(Q)$(CC) -std=gnu11 -D_GNU_SOURCE $(WARNINGS) $(filter -Werror,$(VARIANT_FLAGS)) -O2 -g \
		-pthread $(WORKLOAD_FLAGS) -o $@ $<

$(OUT)/tests/workloads/%: tests/workloads/%.cc
	$(call say,CXX,$<)
	$(Q)$(CXX) -Wall -Wextra $(filter -Werror,$(VARIANT_FLAGS)) -O2 -g -o $@ $<

$(OUT)/tests/workloads/%_go: tests/workloads/%_go.go
	$(call say,GO,$<)
	$(Q)GOCACHE=$(CURDIR)/$(GEN)/go CGO_ENABLED=0 go build -o $@ $<

workloads: $(WORKLOADS)
test-programs: $(TEST_PROGRAMS)

sanitized-programs: $(SYSCALL_TABLES) $(SKELETON) $(GEN)/sources
	$(Q)$(MAKE) OUT=build/sanitize CC='$(CLANG)' PLAIN_CC='$(CC)' VARIANT_FLAGS='$(SANITIZE)' \
		$(addprefix build/sanitize/,tests/unit tests/replay tests/fuzz/seed $(FUZZ_TARGETS))

RUN_TESTS = T='$(T)' scripts/run-tests

test-unit test-replay test-live: test-%: $(OUT)/tests/%
	$(Q)$(RUN_TESTS) $*

test-sanitize: sanitized-programs
	$(Q)$(RUN_TESTS) sanitize-unit sanitize-replay

test-fuzz: sanitized-programs
	$(Q)$(RUN_TESTS) fuzz

fuzz: sanitized-programs
	$(Q)T='$(T)' tests/fuzz/run $(FUZZ_SECONDS)

test-vm: $(OUT)/tests/live
	$(Q)$(RUN_TESTS) $(VM_SUITES)

test:
	$(Q)scripts/install-packages build test
	$(Q)$(MAKE) $(JOBS) test-programs sanitized-programs
	$(Q)$(RUN_TESTS) unit+replay sanitize-unit+sanitize-replay fuzz live $(VM_SUITES)

demo:
	$(Q)scripts/install-packages build
	$(Q)$(MAKE) $(JOBS) all $(OUT)/tests/workloads/demo
	$(OUT)/weft record -o $(OUT)/demo.data -- $(OUT)/tests/workloads/demo
	$(OUT)/weft report $(OUT)/demo.data

bench:
	$(Q)scripts/install-packages build bench
	$(Q)$(MAKE) $(JOBS) all $(addprefix $(OUT)/tests/workloads/,pingpong getppid call_loop) \
		$(OUT)/tests/bench/floor $(OUT)/tests/bench/generate
	$(Q)tests/bench/seek
	$(Q)tests/bench/export
	$(Q)tests/bench/why
	$(Q)tests/bench/overhead
	$(Q)tests/bench/stacks
	$(Q)tests/bench/reading
	$(Q)tests/bench/attach
	$(Q)tests/bench/top

soak: all $(OUT)/tests/workloads/stall
	$(Q)tests/bench/soak
