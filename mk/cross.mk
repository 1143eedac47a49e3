# Building for another architecture than this machine's. Debian's compiler and libraries for it are
# unpacked in build/, since its cross compilers cannot be installed beside gcc-multilib.

CROSS := $(CURDIR)/build/cross-$(ARCH)
SYSROOT := $(CROSS)/sysroot
TRIPLE := $($(ARCH)_TRIPLE)

# Make reads all again once it has made this file. A package list that has changed fetches anew.
$(CROSS)/ready.mk: scripts/packages.txt scripts/fetch-cross
	$(call say,FETCH,'tools and libraries for $(ARCH)')
	$(Q)scripts/install-packages build static
	$(Q)scripts/fetch-cross $(CROSS) $(DEB_ARCH) $(TRIPLE)
	$(Q)echo 'CROSS_READY := 1' >$@

ifneq ($(MAKECMDGOALS),clean)
include $(CROSS)/ready.mk
endif

ifdef CROSS_READY
SYSROOT_FLAGS := --sysroot=$(SYSROOT) -B$(SYSROOT)/usr/lib/$(TRIPLE)
CC := $(CROSS)/bin/gcc $(SYSROOT_FLAGS)
CXX := $(CROSS)/bin/g++ $(SYSROOT_FLAGS)
BINUTILS := $(CROSS)/bin/
AR := $(BINUTILS)ar
CROSS_TIDY_FLAGS := --target=$(TRIPLE) --sysroot=$(SYSROOT)
endif

.PHONY: cross-tools
cross-tools:
	@:
