# Installing, and the Debian package. DESTDIR stages an installation under another root.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
# weft looks for its helpers there, from where it is.
HELPERDIR = $(BINDIR)/../libexec/weft
MANDIR ?= $(PREFIX)/share/man
DOCDIR ?= $(PREFIX)/share/doc/weft
COMPLETIONDIR ?= $(PREFIX)/share/bash-completion/completions
UNITDIR ?= $(PREFIX)/lib/systemd/system

DEB := $(OUT)/weft_$(VERSION)_$(DEB_ARCH).deb
DEB_MAINTAINER ?= The weft contributors <weft@example.invalid>
DOCUMENTS := README.md COPYING COPYING.MIT $(wildcard docs/*.md docs/examples/* docs/images/*)

.PHONY: install uninstall deb

all: $(OUT)/weft.1

# It comes from the program's help, so a cross build takes that of this machine's.
ifeq ($(FOREIGN),)
$(OUT)/weft.1: packaging/manual-page packaging/help-to-roff.awk packaging/weft.1.in $(OUT)/weft \
		$(HELPERS)
	$(call say,GEN)
	$(Q)$< $(OUT)/weft >$@
else
$(OUT)/weft.1: $(OUT)/weft
	$(Q)$(MAKE) ARCH=$(NATIVE_ARCH) OUT=build build/weft.1
	$(Q)cp build/weft.1 $@
endif

# The documents keep their places in the tree, so that the links between them hold.
install: $(OUT)/weft $(OUT)/weft.1 $(HELPERS)
	install -D -m 755 $(OUT)/weft '$(DESTDIR)$(BINDIR)/weft'
	$(if $(HELPERS),install -D -m 755 -t '$(DESTDIR)$(HELPERDIR)' $(HELPERS))
	install -D -m 644 $(OUT)/weft.1 '$(DESTDIR)$(MANDIR)/man1/weft.1'
	install -D -m 644 packaging/completion.bash '$(DESTDIR)$(COMPLETIONDIR)/weft'
	sed 's|@BINDIR@|$(BINDIR)|g' packaging/weft-flight.service | \
		install -D -m 644 /dev/stdin '$(DESTDIR)$(UNITDIR)/weft-flight.service'
	$(Q)for file in $(DOCUMENTS); do \
		install -D -m 644 $$file '$(DESTDIR)$(DOCDIR)'/$$file || exit; \
	done

# DOCDIR may be shared, so only our files go, and then those of our directories that are empty.
uninstall:
	rm -f '$(DESTDIR)$(BINDIR)/weft' '$(DESTDIR)$(MANDIR)/man1/weft.1' \
		'$(DESTDIR)$(COMPLETIONDIR)/weft' '$(DESTDIR)$(UNITDIR)/weft-flight.service' \
		$(HELPER_NAMES:%='$(DESTDIR)$(HELPERDIR)/weft-%')
	$(Q)for file in $(DOCUMENTS); do rm -f '$(DESTDIR)$(DOCDIR)'/$$file || exit; done
	$(Q)for dir in '$(DESTDIR)$(DOCDIR)'/docs/examples '$(DESTDIR)$(DOCDIR)'/docs/images \
		'$(DESTDIR)$(DOCDIR)'/docs '$(DESTDIR)$(DOCDIR)' '$(DESTDIR)$(HELPERDIR)'; do \
		[ ! -d "$$dir" ] || rmdir --ignore-fail-on-non-empty "$$dir" || exit; \
	done

deb: $(OUT)/weft $(OUT)/weft.1
	$(call say,DEB,'$(DEB)')
	$(Q)MAKE='$(MAKE)' BINUTILS='$(BINUTILS)' SYSROOT='$(SYSROOT)' \
		packaging/build-deb '$(DEB)' $(VERSION) $(DEB_ARCH) '$(DEB_MAINTAINER)'
