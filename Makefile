# make            build build/weft
# make demo       install what is missing, record a bundled workload and print its report
# make test       install what is missing and run every test (see docs/testing.md)
# make install    install under PREFIX (/usr/local), within DESTDIR; "make uninstall" undoes it
# make deb        build a Debian package in build/
# make fuzz       fuzz the readers of captures, traces and binaries for ten minutes
# make lint       check style, warnings and the direction of includes
# make bench      measure seeking, and what recording costs beside perf
# make soak       run the flight recorder for ten minutes, and check that it does not grow
# make format     rewrite the C sources in the project's style
#
# Sources are found by wildcard. V=1 prints each command.

VERSION := 0.1.0

# Variants (sanitized, -Werror) set OUT to a directory of their own and share GEN.
OUT := build
GEN := build/gen

CLANG ?= clang
BPFTOOL ?= $(shell PATH="$$PATH:/usr/sbin:/sbin" command -v bpftool || echo bpftool)
CFLAGS ?= -O2 -g

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wundef -Wvla \
	-Wformat-security -Wno-missing-field-initializers
USER_FLAGS = -std=gnu11 -D_GNU_SOURCE -Iuser -Ibpf -I$(GEN) $(WARNINGS)
BPF_FLAGS = -target bpf -mcpu=v3 -std=gnu11 -O2 -g -D__TARGET_ARCH_x86 -Ivmlinux -Ibpf \
	-idirafter /usr/include/$(shell $(CC) -print-multiarch) -Wall -Wextra -Wno-unused-parameter
LIBS := -lbpf -lunwind-x86_64 -lZydis -ldw -lelf -liberty -llzma -lsqlite3 -lzstd -lz -lncursesw -ltinfo -lpthread -lm

# $(call find_files,DIRECTORIES,GLOB)
find_files = $(if $(wildcard $(1)),$(sort $(shell find $(wildcard $(1)) -name '$(2)')))
objects = $(patsubst %.c,$(OUT)/obj/%.o,$(1))

USER_SOURCES := $(call find_files,user,*.c)
BPF_SOURCES := $(wildcard bpf/*.bpf.c)
BPF_OBJECTS := $(BPF_SOURCES:%.c=$(GEN)/%.o)
SKELETON := $(if $(BPF_SOURCES),$(GEN)/weft.skel.h)
SYSCALL_TABLES := $(GEN)/syscalls_64.h $(GEN)/syscalls_32.h
LIBRARY := $(OUT)/libweft.a
WEFT := $(if $(wildcard user/main.c),$(OUT)/weft)

ifeq ($(V),1)
say = @mkdir -p $(@D)
else
say = @mkdir -p $(@D) && printf '  %-8s %s\n' $(1) $(or $(2),$@)
Q := @
endif

LINK = $(CC) $(CFLAGS) $(VARIANT_FLAGS) $(LDFLAGS) -Wl,--as-needed -o $@

# For the targets that run make again: every core, unless the caller chose.
JOBS = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:
.PHONY: all clean FORCE

all: $(LIBRARY) $(WEFT)

clean:
	rm -rf build

$(GEN)/tools.ok: scripts/check-build-tools
	$(call say,CHECK,'build tools')
	$(Q)CC='$(CC)' CLANG='$(CLANG)' BPFTOOL='$(BPFTOOL)' $<
	$(Q)touch $@

# Changes when a source comes or goes, so that no stale object stays linked in.
$(GEN)/sources: FORCE
	@mkdir -p $(@D)
	@echo $(call find_files,bpf user tests,*.c) | cmp -s - $@ || \
		echo $(call find_files,bpf user tests,*.c) >$@

$(GEN)/syscalls_%.h: scripts/syscall-table | $(GEN)/tools.ok
	$(call say,GEN)
	$(Q)CC='$(CC)' $< asm/unistd_$*.h >$@

$(GEN)/bpf/%.o: bpf/%.c | $(GEN)/tools.ok
	$(call say,BPF,$<)
	$(Q)$(CLANG) $(BPF_FLAGS) -MMD -MP -c -o $@ $<

# bpftool's linker keeps BTF and leaves DWARF behind.
$(GEN)/weft.bpf.o: $(BPF_OBJECTS) $(GEN)/sources
	$(call say,LINK)
	$(Q)$(BPFTOOL) gen object $@ $(BPF_OBJECTS)

# clang-tidy follows calls into the skeleton, and there sees a leak of what libbpf frees.
$(GEN)/weft.skel.h: $(GEN)/weft.bpf.o
	$(call say,GEN)
	$(Q){ echo '/* NOLINTBEGIN */' && $(BPFTOOL) gen skeleton $< name weft_bpf && \
		echo '/* NOLINTEND */'; } >$@

$(OUT)/obj/%.o: %.c | $(SYSCALL_TABLES)
	$(call say,CC,$<)
	$(Q)$(CC) $(USER_FLAGS) $(CPPFLAGS) $(CFLAGS) $(VARIANT_FLAGS) -MMD -MP -c -o $@ $<

VERSION_FLAG := -DWEFT_VERSION='"$(VERSION)"'
RECORD_OBJECTS := $(call objects,$(filter user/record/%,$(USER_SOURCES)))
$(RECORD_OBJECTS): | $(SKELETON)
$(RECORD_OBJECTS) $(OUT)/obj/user/main.o: USER_FLAGS += $(VERSION_FLAG)

# The compiler does not report what the assembler reads for EMBED_TEXT().
EMBEDDED := $(filter-out %.c %.h,$(call find_files,user,*.*))
$(call objects,$(shell grep -l EMBED_TEXT $(USER_SOURCES))): $(EMBEDDED)

# "q" and not "r": sources in different directories may share a name.
$(LIBRARY): $(call objects,$(filter-out user/main.c,$(USER_SOURCES))) $(GEN)/sources
	$(call say,AR)
	$(Q)rm -f $@ && $(AR) qcs $@ $(filter %.o,$^)

$(OUT)/weft: $(OUT)/obj/user/main.o $(LIBRARY)
	$(call say,LINK)
	$(Q)$(LINK) $^ $(LIBS)

include mk/test.mk mk/lint.mk mk/install.mk

.SECONDARY: $(SYSCALL_TABLES)
-include $(call find_files,$(OUT)/obj $(GEN),*.d)
