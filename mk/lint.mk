# Style and static checks. Each file's result is stamped, so a second run checks only what changed.

C_FILES := $(call find_files,bpf user vmlinux tests,*.[ch])
EXAMPLE_C_FILES := $(call find_files,docs,*.c)
GO_FILES := $(call find_files,tests,*.go)
CXX_FILES := $(call find_files,tests,*.cc)
JAVA_FILES := $(call find_files,tests,*.java)
PYTHON_FILES := $(call find_files,docs tests,*.py)
JS_FILES := $(call find_files,web tests,*.js)
SHELL_SCRIPTS = $(shell grep -rlE '^\#!/bin/(busybox |ba)?sh' .ci docs/examples packaging scripts tests) \
	packaging/completion.bash $(wildcard tests/vm/*.sh)
TIDY_FILES := $(filter-out $(ELSEWHERE),$(filter %.c,$(C_FILES)))
TIDY_STAMPS := $(TIDY_FILES:%=$(OUT)/tidy/%.ok)

# The analyzer's default budget of 225,000 nodes a function costs minutes and finds little more.
TIDY = clang-tidy --quiet $< -- -fno-caret-diagnostics \
	-Xclang -analyzer-config -Xclang max-nodes=15000

BLACK := /usr/bin/python3 -m black --quiet --line-length 100

# Where objects are compiled with -Werror. A directory that was built so already saves the work.
LINT_OUT := build/lint

LINTS := $(addprefix lint-,arm64 awk format go java js layers python shell tidy)

.PHONY: format lint $(LINTS)

format:
	$(Q)clang-format -i $(C_FILES) $(EXAMPLE_C_FILES) $(CXX_FILES) $(JAVA_FILES) $(JS_FILES)
	$(Q)gofmt -w $(GO_FILES)
	$(Q)$(BLACK) $(PYTHON_FILES)

lint:
	$(Q)scripts/install-packages build test lint
	$(Q)$(MAKE) $(JOBS) --keep-going --output-sync OUT=$(LINT_OUT) VARIANT_FLAGS=-Werror $(LINTS)

lint-awk:
	$(Q)for file in $(call find_files,packaging scripts,*.awk); do \
		gawk --posix --lint=fatal -e 'BEGIN { exit } END { exit }' -f $$file || exit; \
	done

lint-format:
	$(Q)clang-format --dry-run --Werror $(C_FILES) $(EXAMPLE_C_FILES) $(CXX_FILES) \
		$(JAVA_FILES) $(JS_FILES)

# gofmt succeeds whatever it finds. Each file is a program of its own.
lint-go:
	$(Q)diff=$$(gofmt -d $(GO_FILES)) && test -z "$$diff" || { echo "$$diff"; exit 1; }
	$(Q)for file in $(GO_FILES); do \
		GOCACHE=$(CURDIR)/$(GEN)/go go vet $$file || exit; \
	done

lint-java:
	$(Q)javac -Xlint:all -Werror -d $(GEN)/java $(JAVA_FILES)

lint-layers:
	$(Q)scripts/check-layers $(filter bpf/% user/%,$(C_FILES))

# The scripts of one directory share a page, so tsc takes them together, and finds undefined names.
# NODE_PATH is where Debian keeps eslint's modules, which a Node.js from elsewhere does not know.
lint-js:
	$(Q)NODE_PATH=/usr/share/nodejs:/usr/lib/nodejs eslint --format unix --max-warnings 0 $(JS_FILES)
	$(Q)for dir in web/flame web/page; do \
		tsc --noEmit --allowJs --checkJs --strict --target es2020 web/shared/*.js $$dir/*.js || exit; \
	done

lint-python:
	$(Q)$(BLACK) --check --diff $(PYTHON_FILES)
	$(Q)/usr/bin/python3 -m flake8 --max-line-length 100 $(PYTHON_FILES)

lint-shell:
	$(Q)shellcheck --external-sources $(SHELL_SCRIPTS)

lint-tidy: $(TIDY_STAMPS)

# What this machine's build leaves out: these BPF files have all the headers of bpf/arch/ among them.
ARM64_TIDY_FILES := user/arch/arm64/native/native.c $(addprefix bpf/,families/calls/call.bpf.c \
	families/trap.bpf.c runtimes/jvm/jvm.bpf.c stacks/mapping.bpf.c stacks/stack.bpf.c)

lint-arm64:
	$(Q)$(MAKE) ARCH=arm64 OUT=build/arm64 $(ARM64_TIDY_FILES:%=build/arm64/tidy/%.ok)

# A stamp depends on the file's object: that brings in its headers, and gcc's own warnings.
$(OUT)/tidy/%.c.ok: %.c $(OUT)/obj/%.o .clang-tidy
	$(call say,TIDY,$<)
	$(Q)$(TIDY) $(CROSS_TIDY_FLAGS) $(USER_FLAGS) $(TEST_FLAGS) $(VERSION_FLAG) && touch $@

$(OUT)/tidy/bpf/%.c.ok: bpf/%.c $(GEN)/bpf/%.o .clang-tidy
	$(call say,TIDY,$<)
	$(Q)$(TIDY) $(BPF_FLAGS) && touch $@

$(OUT)/tidy/tests/workloads/%.c.ok: tests/workloads/%.c $(OUT)/tests/workloads/% .clang-tidy
	$(call say,TIDY,$<)
	$(Q)$(TIDY) $(USER_FLAGS) $(if $(filter %_32,$*),-m32) && touch $@

# Named here so that make does not delete them as intermediate files.
lint-tidy: $(WORKLOADS) $(call objects,$(filter-out bpf/% tests/workloads/%,$(TIDY_FILES)))
