# Style and static checks. Each file's result is stamped, so a second run checks only what changed.

C_FILES := $(call find_files,bpf user vmlinux tests,*.[ch])
GO_FILES := $(call find_files,tests,*.go)
CXX_FILES := $(call find_files,tests,*.cc)
JS_FILES := $(call find_files,user,*.js)
SHELL_SCRIPTS = $(shell grep -rlE '^\#!/bin/(busybox )?sh' .ci packaging scripts tests) \
	packaging/completion.bash
TIDY_STAMPS := $(patsubst %,$(OUT)/tidy/%.ok,$(filter %.c,$(C_FILES)))

# The analyzer's default budget of 225,000 nodes a function costs minutes and finds little more.
TIDY = clang-tidy --quiet $< -- -fno-caret-diagnostics \
	-Xclang -analyzer-config -Xclang max-nodes=15000

# Where objects are compiled with -Werror. A directory that was built so already saves the work.
LINT_OUT := build/lint

.PHONY: format lint lint-awk lint-format lint-go lint-includes lint-js lint-shell lint-tidy

format:
	$(Q)clang-format -i $(C_FILES) $(CXX_FILES) $(JS_FILES)
	$(Q)gofmt -w $(GO_FILES)

lint:
	$(Q)scripts/install-packages build test lint
	$(Q)$(MAKE) $(JOBS) --keep-going --output-sync OUT=$(LINT_OUT) VARIANT_FLAGS='-Werror -g0' \
		lint-awk lint-format lint-go lint-includes lint-js lint-shell lint-tidy

lint-awk:
	$(Q)for file in $(call find_files,packaging scripts,*.awk); do \
		gawk --posix --lint=fatal -e 'BEGIN { exit } END { exit }' -f $$file || exit; \
	done

lint-format:
	$(Q)clang-format --dry-run --Werror $(C_FILES) $(CXX_FILES) $(JS_FILES)

# gofmt succeeds whatever it finds. Each file is a program of its own.
lint-go:
	$(Q)diff=$$(gofmt -d $(GO_FILES)) && test -z "$$diff" || { echo "$$diff"; exit 1; }
	$(Q)for file in $(GO_FILES); do \
		GOCACHE=$(CURDIR)/$(GEN)/go CGO_ENABLED=0 go vet $$file || exit; \
	done

lint-includes:
	$(Q)scripts/check-includes $(filter user/%,$(C_FILES))

# The scripts of one directory share a page, so tsc takes them together, and finds undefined names.
# NODE_PATH is where Debian keeps eslint's modules, which a Node.js from elsewhere does not know.
lint-js:
	$(Q)NODE_PATH=/usr/share/nodejs:/usr/lib/nodejs eslint --format unix --max-warnings 0 $(JS_FILES)
	$(Q)for dir in $(sort $(dir $(JS_FILES))); do \
		tsc --noEmit --allowJs --checkJs --strict --target es2020 $$dir*.js || exit; \
	done

lint-shell:
	$(Q)shellcheck $(SHELL_SCRIPTS)

lint-tidy: $(TIDY_STAMPS)

# A stamp depends on the file's object: that brings in its headers, and gcc's own warnings.
$(OUT)/tidy/%.c.ok: %.c $(OUT)/obj/%.o .clang-tidy
	$(call say,TIDY,$<)
	$(Q)$(TIDY) $(USER_FLAGS) $(TEST_FLAGS) $(VERSION_FLAG) && touch $@

$(OUT)/tidy/bpf/%.c.ok: bpf/%.c $(GEN)/bpf/%.o .clang-tidy
	$(call say,TIDY,$<)
	$(Q)$(TIDY) $(BPF_FLAGS) && touch $@

$(OUT)/tidy/tests/workloads/%.c.ok: tests/workloads/%.c $(OUT)/tests/workloads/% .clang-tidy
	$(call say,TIDY,$<)
	$(Q)$(TIDY) $(USER_FLAGS) $(if $(filter %_32,$*),-m32) && touch $@

# Named here so that make does not delete them as intermediate files.
lint-tidy: $(WORKLOADS) $(call objects,$(filter-out bpf/% tests/workloads/%,$(filter %.c,$(C_FILES))))
