# What x86-64 adds to the build.

x86_MACHINE := x86_64
x86_DEB := amd64
x86_TRIPLE := x86_64-linux-gnu
x86_NATIVE_LIBS := -lunwind-x86_64

ARCH_LIBS += -lZydis

# Debian has no static Zydis. Its decoder needs only the headers of Zycore.
ARCH_ARCHIVES += libZydis.a
ZYDIS_PARTS := Decoder DecoderData Register SharedData Utils

%/libZydis.a: $(shell $(CC) -print-file-name=libZydis.so 2>/dev/null)
	$(call say,FETCH,Zydis)
	$(Q)scripts/fetch-source libzydis-dev $(@D)/zydis
	$(Q)cd $(@D)/zydis && $(CC) -O2 -DNDEBUG -DZYDIS_STATIC_BUILD -Iinclude -Isrc \
		-c $(ZYDIS_PARTS:%=src/%.c)
	$(Q)rm -f $@ && $(AR) qcs $@ $(ZYDIS_PARTS:%=$(@D)/zydis/%.o)
