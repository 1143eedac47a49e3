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

# Debian has no static Zydis. Its decoder needs only the headers of Zycore.
ARCH_ARCHIVES += libZydis.a
ZYDIS_PARTS := Decoder DecoderData Register SharedData Utils

$(OUT)/static/libZydis.a: $(shell $(CC) -print-file-name=libZydis.so)
	$(call say,FETCH,Zydis)
	$(Q)scripts/fetch-source libzydis-dev $(@D)/zydis
	$(Q)cd $(@D)/zydis && $(CC) -O2 -DNDEBUG -DZYDIS_STATIC_BUILD -Iinclude -Isrc \
		-c $(ZYDIS_PARTS:%=src/%.c)
	$(Q)rm -f $@ && $(AR) qcs $@ $(ZYDIS_PARTS:%=$(@D)/zydis/%.o)
