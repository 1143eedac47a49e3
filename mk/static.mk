# One file that needs no library, terminfo or locale: the objects of build/weft, and user/static/.

STATIC := $(if $(FOREIGN),build/static-$(ARCH),$(OUT)/static)
STATIC_OBJECTS := $(call objects,$(call find_files,user/static,*.c))
# What the others need, and would bring along as shared libraries.
STATIC_LIBS := -lunwind -lbz2 -llzma -lz

.PHONY: static image

static:
	$(Q)scripts/install-packages build static
	$(Q)$(MAKE) $(JOBS) $(STATIC)/weft

image: static
	$(Q)$(MAKE) $(STATIC)/weft-image.tar

$(STATIC)/weft-image.tar: packaging/build-image $(STATIC)/weft
	$(call say,IMAGE)
	$(Q)$< $@ $(STATIC)/weft $(VERSION) $(DEB_ARCH)

$(STATIC_OBJECTS) $(STATIC_OBJECTS:$(OUT)/obj/%.o=$(OUT)/tidy/%.c.ok): private USER_FLAGS += \
	-DXTERM_TERMINFO='"$(lastword $(shell infocmp -0 -Q2 -q xterm))"'

# It has a hashmap of its own, whose names only a shared library hides.
$(STATIC)/libbpf.a: $(shell $(CC) -print-file-name=libbpf.a 2>/dev/null)
	$(call say,GEN)
	$(Q)$(BINUTILS)objcopy $$($(BINUTILS)nm $< 2>/dev/null | \
		awk '/ T hashmap_/ { print "--redefine-sym", $$3 "=bpf_" $$3 }') $< $@

# The linker warns of each function that can load a module. None is loaded: see user/static/.
$(STATIC)/weft: $(OUT)/obj/user/main.o $(STATIC_OBJECTS) $(LIBRARY) $(STATIC)/libbpf.a \
		$(ARCH_ARCHIVES:%=$(STATIC)/%)
	$(call say,LINK)
	$(Q)$(LINK) -static -s -Wl,--wrap=newterm -L$(STATIC) $(filter %.o,$^) $(LIBRARY) \
		$(LIBS) $(STATIC_LIBS) 2>$@.log || { cat $@.log >&2; false; }
