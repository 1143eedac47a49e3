# Test programs and the targets that run them. T='WORD...' runs only the tests so named.

TEST_FLAGS := -Itests -DTEST_SOURCE_DIR='"$(CURDIR)/tests"'
# One build serves the sanitized tests and the fuzz targets. So it counts edges, which is cheap, and
# makes no call for each comparison.
SANITIZE := -O1 -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all \
	-fno-sanitize-coverage=trace-cmp,indirect-calls,stack-depth -fno-omit-frame-pointer
FUZZ_SECONDS := 600
KERNELS := 6.1 6.12
CURRENT_CLANG := clang-22
# Each guest keeps one core busy, so they run in pairs.
pairs = $(shell echo $(1) | sed -E 's/([^ ]+) ([^ ]+)/\1+\2/g')
VM_SUITES = $(call pairs,$(KERNELS:%=vm-%))
KERNEL_SUITES := live+core-6.1,fleet
# Two queues of about equal length. The newest kernel's verifier is slow under emulation.
FIRST_QUEUE := live,fleet,fleet-current,core-rt,core-6.12,clang-6.1,clang-6.12,core-arm64-16k
SECOND_QUEUE := core-6.1,core-newest,clang-newest,clang-rt,absent-cpus,both-ways
# BRIEF=1 leaves out what takes most of an hour: all of arm64 but a part, Debian 13, and systemd.
ifdef BRIEF
ALL_KERNEL_SUITES := $(FIRST_QUEUE)+$(SECOND_QUEUE),core-arm64-6.1
else
ALL_KERNEL_SUITES := $(FIRST_QUEUE),service+$(SECOND_QUEUE),debian-13 \
	vm-arm64-6.1,host-trixie,core-arm64-64k+host-bookworm
endif

suite_objects = $(call objects,$(wildcard tests/$(1)/*.c))
HARNESS := $(call suite_objects,harness)
TEST_PROGRAMS := $(addprefix $(OUT)/tests/,unit replay live)
FUZZ_TARGETS := $(addprefix tests/fuzz/,capture import elf jvm pclntab perf_data perf_map python sites v8)
WORKLOADS := $(patsubst %.c,$(OUT)/%,$(wildcard tests/workloads/*.c)) \
	$(addprefix $(OUT)/tests/workloads/,call_chains_static calls_cxx calls_go escapes poller_static \
		service_static)

.PHONY: test test-all test-unit test-replay test-live test-sanitize test-fuzz test-fleet test-service test-vm \
	test-programs sanitized-programs threaded-program clang-program fetch-runtimes fetch-viewers fuzz \
	workloads demo trials bench soak

$(OUT)/obj/tests/%.o: USER_FLAGS += $(TEST_FLAGS)

# Models are compared without their padding, which gcc can clear and clang cannot.
ifdef PLAIN_CC
$(OUT)/obj/tests/harness/models.o: private override CC := $(PLAIN_CC)
$(OUT)/obj/tests/harness/models.o: private override VARIANT_FLAGS :=
endif

$(OUT)/tests/unit: $(call suite_objects,unit)
$(OUT)/tests/replay: $(call suite_objects,replay)
$(OUT)/tests/live: $(call suite_objects,live) | $(WORKLOADS) $(OUT)/tests/bench/generate \
	$(STATIC)/weft-image.tar
$(TEST_PROGRAMS): $(HARNESS) $(LIBRARY) | $(WEFT) $(HELPERS)
	$(call say,LINK)
	$(Q)$(LINK) $(filter %.o,$^) $(LIBRARY) $(LIBS)

# It drives a browser as tests do, and finds weft from where they are.
$(OUT)/tests/viewer-bench: $(OUT)/obj/tests/bench/viewer.o $(HARNESS) $(LIBRARY) | $(WEFT) $(HELPERS)
	$(call say,LINK)
	$(Q)$(LINK) $^ $(LIBS)

$(OUT)/tests/bench/%: $(OUT)/obj/tests/bench/%.o $(LIBRARY)
	$(call say,LINK)
	$(Q)$(LINK) $^ $(LIBS)

$(FUZZ_TARGETS:%=$(OUT)/%): $(OUT)/obj/tests/fuzz/fuzz.o
$(FUZZ_TARGETS:%=$(OUT)/%): private LDFLAGS += -fsanitize=fuzzer
$(addprefix $(OUT)/,$(FUZZ_TARGETS) tests/fuzz/seed): $(OUT)/%: $(OUT)/obj/%.o $(LIBRARY)
	$(call say,LINK)
	$(Q)$(LINK) $(filter %.o,$^) $(LIBRARY) $(LIBS)

# Workloads are what gets traced, so they are never sanitized.
WORKLOAD_FLAGS = -std=gnu11 -D_GNU_SOURCE $(WARNINGS) $(filter -Werror,$(VARIANT_FLAGS)) -O2 -g \
	-pthread $($(ARCH)_WORKLOAD_FLAGS)
WORKLOAD_HEADERS := $(call find_files,tests/workloads,*.h)
arm64_WORKLOAD_FLAGS := -mbranch-protection=standard

$(OUT)/tests/workloads/%: tests/workloads/%.c $(WORKLOAD_HEADERS) $(OUT)/flags
	$(call say,CC,$<)
	$(Q)$(CC) $(WORKLOAD_FLAGS) -o $@ $<

# arm64's compiler has no mode for 32 bits, but clang has every target.
ARMHF := $(CURDIR)/build/armhf
x86_CC_32 = $(CC) -m32
arm64_CC_32 = $(CLANG) --target=arm-linux-gnueabihf --sysroot=$(ARMHF) -fuse-ld=lld
arm64_FETCH_32 = DEB_ARCH=armhf scripts/fetch-root $(ARMHF) libc6-dev libgcc-12-dev

$(OUT)/tests/workloads/%_32: tests/workloads/%_32.c tests/workloads/%.c $(WORKLOAD_HEADERS) $(OUT)/flags
	$(call say,CC,$<)
	$(Q)$($(ARCH)_FETCH_32)
	$(Q)$($(ARCH)_CC_32) $(filter-out -m%,$(WORKLOAD_FLAGS)) -static -o $@ $<

$(OUT)/tests/workloads/%_static: tests/workloads/%.c $(WORKLOAD_HEADERS) $(OUT)/flags
	$(call say,CC,$<)
	$(Q)$(CC) -std=gnu11 -D_GNU_SOURCE -O2 -pthread $($(ARCH)_WORKLOAD_FLAGS) -static -o $@ $<

$(OUT)/tests/workloads/%: tests/workloads/%.cc $(OUT)/flags
	$(call say,CXX,$<)
	$(Q)$(CXX) -Wall -Wextra $(filter -Werror,$(VARIANT_FLAGS)) -O2 -g \
		$($(ARCH)_WORKLOAD_FLAGS) -o $@ $<

$(OUT)/tests/workloads/%_go: tests/workloads/%_go.go
	$(call say,GO,$<)
	$(Q)GOCACHE=$(CURDIR)/$(GEN)/go CGO_ENABLED=0 GOARCH=$(DEB_ARCH) go build -o $@ $<

workloads: $(WORKLOADS)
test-programs: $(TEST_PROGRAMS)

sanitized-programs: $(SKELETON) $(GEN)/sources
	$(Q)$(MAKE) OUT=build/sanitize CC='$(CLANG)' PLAIN_CC='$(CC)' VARIANT_FLAGS='$(SANITIZE)' \
		$(addprefix build/sanitize/,tests/unit tests/replay tests/fuzz/seed $(FUZZ_TARGETS))

# The recorder's threads, under ThreadSanitizer.
threaded-program: $(SKELETON) $(GEN)/sources
	$(Q)$(MAKE) OUT=build/threads CC='$(CLANG)' VARIANT_FLAGS='-O1 -fsanitize=thread' \
		build/threads/weft

# Only the recorder holds the BPF programs, so the rest is this build's.
CLANG_OBJECTS := $(RECORD_OBJECTS:$(OUT)/%=build/clang/%)
clang-program: $(OUT)/obj/user/main.o $(LIBRARY)
	$(Q)$(MAKE) OUT=build/clang GEN=build/clang/gen CLANG=$(CURRENT_CLANG) $(CLANG_OBJECTS)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o build/clang/weft $(CLANG_OBJECTS) $^ $(LIBS)

fetch-runtimes fetch-viewers: fetch-%:
	$(Q)scripts/$@ $(CURDIR)/build/$*

RUN_TESTS = T='$(T)' scripts/run-tests

test-unit test-replay test-live: test-%: $(OUT)/tests/%
	$(Q)$(RUN_TESTS) $*

test-sanitize: sanitized-programs threaded-program $(OUT)/tests/live
	$(Q)$(RUN_TESTS) sanitize-unit sanitize-replay record-sanitize record-threads

test-fuzz: sanitized-programs
	$(Q)$(RUN_TESTS) fuzz

test-fleet: $(WEFT) $(HELPERS) $(WORKLOADS)
	$(Q)$(RUN_TESTS) fleet fleet-current

test-service: all
	$(Q)$(RUN_TESTS) service

fuzz: sanitized-programs
	$(Q)T='$(T)' tests/fuzz/run $(FUZZ_SECONDS)

test-vm: $(OUT)/tests/live
	$(Q)$(RUN_TESTS) $(VM_SUITES)

test:
	$(Q)scripts/install-packages build static test
	$(Q)$(MAKE) $(JOBS) test-programs sanitized-programs threaded-program
	$(Q)$(RUN_TESTS) unit,sanitize-replay,fuzz+replay,sanitize-unit \
		record-sanitize+record-threads $(KERNEL_SUITES)

test-all:
	$(Q)scripts/install-packages build test test-all
	$(Q)$(MAKE) $(JOBS) fetch-runtimes fetch-viewers clang-program
	$(Q)$(MAKE) $(JOBS) ARCH=arm64 build/arm64/tests/live
	$(Q)$(MAKE) test KERNEL_SUITES='$(ALL_KERNEL_SUITES)'

demo:
	$(Q)scripts/install-packages build
	$(Q)$(MAKE) $(JOBS) all $(OUT)/tests/workloads/demo
	$(OUT)/weft record -o $(OUT)/demo.data -- $(OUT)/tests/workloads/demo
	$(OUT)/weft report $(OUT)/demo.data

trials:
	$(Q)scripts/install-packages build test trials
	$(Q)$(MAKE) $(JOBS) all
	$(Q)tests/trials/run $(T)

bench:
	$(Q)scripts/install-packages build bench
	$(Q)scripts/fetch-runtimes $(CURDIR)/build/runtimes
	$(Q)$(MAKE) $(JOBS) all $(addprefix $(OUT)/tests/workloads/,pingpong getppid call_loop deep_calls \
		mapper herd crowd talker demo) \
		$(addprefix $(OUT)/tests/bench/,floor generate) $(OUT)/tests/viewer-bench
	$(Q)tests/bench/seek
	$(Q)tests/bench/export
	$(Q)WEFT_TEST_VERBOSE=1 $(OUT)/tests/viewer-bench
	$(Q)tests/bench/why
	$(Q)tests/bench/overhead
	$(Q)tests/bench/servers
	$(Q)tests/bench/stacks
	$(Q)tests/bench/whole-stacks
	$(Q)tests/bench/reading
	$(Q)tests/bench/import
	$(Q)tests/fleet/run bench
	$(Q)tests/bench/attach
	$(Q)tests/bench/call-depth
	$(Q)tests/bench/mappings
	$(Q)tests/bench/crowds
	$(Q)tests/bench/connections
	$(Q)tests/bench/top

soak: all $(OUT)/tests/workloads/stall
	$(Q)tests/bench/soak
