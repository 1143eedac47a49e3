# What x86-64 adds to the build.

ARCH_LIBS += -lunwind-x86_64 -lZydis
GENERATED += $(GEN)/syscalls_64.h $(GEN)/syscalls_32.h

ifeq ($(shell uname -m),x86_64)
ARCH := x86
DEB_ARCH := amd64
endif

$(GEN)/syscalls_%.h: scripts/syscall-table | $(GEN)/tools.ok
	$(call say,GEN)
	$(Q)CC='$(CC)' $< asm/unistd_$*.h >$@
