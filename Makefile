# make            build build/weft
# make demo       install what is missing, record a bundled workload and print its report
# make test       install what is missing and run every test (see docs/testing.md)
# make test-all   the same, and on more kernels
# make install    install under PREFIX (/usr/local), within DESTDIR; "make uninstall" undoes it
# make static     build build/static/weft, one file that needs no library
# make image      pack that as an OCI image, build/static/weft-image.tar
# make deb        build a Debian package in build/
# make fuzz       fuzz the readers of captures, traces and binaries for ten minutes
# make lint       check style, warnings and that each folder keeps to its layer
# make trials     plant causes in real servers, and see whether weft names them
# make bench      measure seeking, and what recording costs beside perf
# make soak       run the flight recorder for half an hour, and check that it does not grow
# make format     rewrite the C sources in the project's style
#
# Sources are found by wildcard. V=1 prints each command. ARCH=arm64 builds for that on x86-64.

VERSION := 0.1.0

.DEFAULT_GOAL := all

# Each architecture adds to ARCH_LIBS and ARCH_ARCHIVES, and describes itself in NAME_MACHINE and
# the like. Every build reads the captures of all, and records on ARCH.
ARCHITECTURES := $(patsubst user/arch/%/build.mk,%,$(wildcard user/arch/*/build.mk))
include $(ARCHITECTURES:%=user/arch/%/build.mk)
MACHINE := $(shell uname -m)
NATIVE_ARCH := $(strip $(foreach a,$(ARCHITECTURES),$(if $(filter $(MACHINE),$($(a)_MACHINE)),$(a))))
ARCH := $(NATIVE_ARCH)
ifeq ($(filter $(ARCH),$(ARCHITECTURES)),)
$(error weft does not build for $(or $(ARCH),$(MACHINE)). ARCH is one of: $(ARCHITECTURES))
endif
FOREIGN := $(filter-out $(NATIVE_ARCH),$(ARCH))
DEB_ARCH := $($(ARCH)_DEB)

# Variants (sanitized, -Werror) set OUT to a directory of their own and share GEN.
OUT := build$(FOREIGN:%=/%)
GEN := build$(FOREIGN:%=/%)/gen

CLANG ?= clang
BPFTOOL ?= $(shell PATH="$$PATH:/usr/sbin:/sbin" command -v bpftool || echo bpftool)
CFLAGS ?= -O2 -g

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wundef -Wvla \
	-Wformat-security -Wno-missing-field-initializers
# The last two make every architecture compute alike, so that it gives the same reports.
USER_FLAGS = -std=gnu11 -D_GNU_SOURCE -Iuser -Ibpf -Ibpf/arch/$(ARCH) -I$(GEN) $(WARNINGS) \
	-fsigned-char -ffp-contract=off
BPF_FLAGS = -target bpf -mcpu=v3 -std=gnu11 -O2 -g -D__TARGET_ARCH_$(ARCH) -Ivmlinux -Ibpf \
	-Ibpf/arch/$(ARCH) -idirafter $(SYSROOT)/usr/include/$($(ARCH)_TRIPLE) \
	-Wall -Wextra -Wno-unused-parameter -Wno-unknown-warning-option -Wno-default-const-init-unsafe
LIBS := -lbpf $(ARCH_LIBS) $($(ARCH)_NATIVE_LIBS) -ldw -lelf -liberty -llzma -lsqlite3 -lzstd -lz \
	-lncursesw -ltinfo -ljansson -lseccomp -lunistring -lpthread -lm

# $(call find_files,DIRECTORIES,GLOB)
find_files = $(if $(wildcard $(1)),$(sort $(shell find $(wildcard $(1)) -name '$(2)')))
objects = $(patsubst %.c,$(OUT)/obj/%.o,$(1))

# What only a recorder on another architecture has.
ELSEWHERE := $(foreach a,$(filter-out $(ARCH),$(ARCHITECTURES)),user/arch/$(a)/native/%)
USER_SOURCES := $(filter-out user/helpers/% user/static/% $(ELSEWHERE),$(call find_files,user,*.c))
BPF_SOURCES := $(call find_files,bpf,*.bpf.c)
# The walk over a runtime's frames is built once more, for another task: see bpf/runtimes/walker.h.
BPF_WALKS := $(wildcard bpf/runtimes/*/*.bpf.c)
BPF_OBJECTS := $(BPF_SOURCES:%.c=$(GEN)/%.o) $(BPF_WALKS:%.c=$(GEN)/%.other.o)
SKELETON := $(if $(BPF_SOURCES),$(GEN)/weft.skel.h)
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

include $(if $(FOREIGN),mk/cross.mk)

$(GEN)/tools.ok: scripts/check-build-tools
	$(call say,CHECK,'build tools')
	$(Q)CC='$(CC)' CLANG='$(CLANG)' BPFTOOL='$(BPFTOOL)' $<
	$(Q)touch $@

# $(call remember,TEXT) gives the target this text, and leaves it alone if it has that already.
remember = @mkdir -p $(@D) && text='$(subst ','\'',$(1))' && \
	{ echo "$$text" | cmp -s - $@ || echo "$$text" >$@; }

# Changes when a source comes or goes, so that no stale object stays linked in.
$(GEN)/sources: FORCE
	$(call remember,$(call find_files,bpf user tests,*.c))

# What is built depends on how. -Werror changes no object, so CI and a user can share a directory.
BUILT_WITH := $(filter-out -Werror,$(CC) $(USER_FLAGS) $(CPPFLAGS) $(CFLAGS) $(VARIANT_FLAGS) \
	$(LDFLAGS) $(VERSION))

$(OUT)/flags: FORCE
	$(call remember,$(BUILT_WITH))

$(GEN)/flags: FORCE
	$(call remember,$(CLANG) $(BPF_FLAGS))

$(GEN)/bpf/%.o: bpf/%.c $(GEN)/flags | $(GEN)/tools.ok
	$(call say,BPF,$<)
	$(Q)$(CLANG) $(BPF_FLAGS) -MMD -MP -c -o $@ $<

$(GEN)/bpf/%.other.o: bpf/%.c $(GEN)/flags | $(GEN)/tools.ok
	$(call say,BPF,$<)
	$(Q)$(CLANG) $(BPF_FLAGS) -DWALKS_OTHER -MMD -MP -c -o $@ $<

# bpftool's linker keeps BTF and leaves DWARF behind.
$(GEN)/weft.bpf.o: $(BPF_OBJECTS) $(GEN)/sources
	$(call say,LINK)
	$(Q)$(BPFTOOL) gen object $@ $(BPF_OBJECTS)

# clang-tidy follows calls into the skeleton, and there sees a leak of what libbpf frees.
$(GEN)/weft.skel.h: $(GEN)/weft.bpf.o
	$(call say,GEN)
	$(Q){ echo '/* NOLINTBEGIN */' && $(BPFTOOL) gen skeleton $< name weft_bpf && \
		echo '/* NOLINTEND */'; } >$@

$(OUT)/obj/%.o: %.c $(OUT)/flags | $(GEN)/tools.ok
	$(call say,CC,$<)
	$(Q)$(CC) $(USER_FLAGS) $(CPPFLAGS) $(CFLAGS) $(VARIANT_FLAGS) -MMD -MP -c -o $@ $<

VERSION_FLAG := -DWEFT_VERSION='"$(VERSION)"'
RECORD_OBJECTS := $(call objects,$(filter user/record/%,$(USER_SOURCES)))
$(RECORD_OBJECTS): | $(SKELETON)
$(RECORD_OBJECTS) $(OUT)/obj/user/main.o: USER_FLAGS += $(VERSION_FLAG)

# The compiler does not report what the assembler reads for EMBED_TEXT().
EMBEDDED := $(call find_files,web,*.*)
$(call objects,$(shell grep -l EMBED_TEXT $(USER_SOURCES))): $(EMBEDDED)

# "q" and not "r": sources in different directories may share a name.
$(LIBRARY): $(call objects,$(filter-out user/main.c,$(USER_SOURCES))) $(GEN)/sources
	$(call say,AR)
	$(Q)rm -f $@ && $(AR) qcs $@ $(filter %.o,$^)

$(OUT)/weft: $(OUT)/obj/user/main.o $(LIBRARY)
	$(call say,LINK)
	$(Q)$(LINK) $^ $(LIBS)

include mk/helpers.mk mk/static.mk mk/test.mk mk/lint.mk mk/install.mk

-include $(call find_files,$(OUT)/obj $(GEN),*.d)
